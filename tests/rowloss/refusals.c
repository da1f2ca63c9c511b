/* Bad calls are refused by name, and write nothing. */
#include "trial.h"

#define INVALID(call, reason, text) REFUSED(call, PTXELEM_INVALID_PROBLEM, PTXELEM_REASON_##reason, text)

static ptxelem_tensor retyped(ptxelem_tensor x, ptxelem_dtype dtype)
{
    x.dtype = (int32_t)dtype;
    return x;
}

TEST(bad_cross_entropies)
{
    problem p = problem_of(TYPES + 2, 4, 6, 1);
    trial t = trial_make(&p);
    trial_run(&t);
    const ptxelem_tensor *loss = &t.loss.view, *dx = &t.gradients[0].view, *x = &t.inputs[0].view,
                         *to = &t.targets.view;
    ptxelem_tensor fewer = ptxelem_slice(to, 0, 0, 3, 1), narrower = ptxelem_slice(dx, 1, 0, 5, 1);
    ptxelem_tensor bytes = retyped(*to, PTXELEM_U8), halves = retyped(*dx, PTXELEM_F16),
                   whole = retyped(*x, PTXELEM_I32);
    ptxelem_tensor three = ptxelem_integer(3), reversed = ptxelem_slice(x, 1, 5, -1, -1);
    ptxelem_tensor weight = ptxelem_dense(x->data, PTXELEM_F32, 1, (int64_t[]){5});
    ptxelem_tensor first = ptxelem_dense(x->data, PTXELEM_F32, 0, NULL);

    INVALID(ptxelem_cross_entropy(NULL, NULL, x, to, NULL, NULL), NULL_POINTER, "every output is NULL");
    INVALID(ptxelem_cross_entropy(loss, dx, NULL, to, NULL, NULL), NULL_POINTER, "logits");
    INVALID(ptxelem_cross_entropy(loss, dx, x, NULL, NULL, NULL), NULL_POINTER, "targets");
    INVALID(ptxelem_cross_entropy(loss, dx, x, &three, NULL, NULL), INVALID_ARGUMENT, "targets is an immediate");
    INVALID(ptxelem_cross_entropy(loss, NULL, &first, to, NULL, NULL), INVALID_RANK, "logits has rank 0");
    INVALID(ptxelem_cross_entropy(loss, dx, x, &fewer, NULL, NULL), SHAPE_MISMATCH, "targets has extent 3");
    INVALID(ptxelem_cross_entropy(loss, &narrower, x, to, NULL, NULL), SHAPE_MISMATCH, "grad has extent 5");
    INVALID(ptxelem_cross_entropy(loss, dx, x, &bytes, NULL, NULL), TYPE_MISMATCH, "expected i64 or i32");
    INVALID(ptxelem_cross_entropy(loss, &halves, x, to, NULL, NULL), TYPE_MISMATCH, "grad has type f16");
    INVALID(ptxelem_cross_entropy(loss, &reversed, x, to, NULL, NULL), OVERLAP, "grad");
    INVALID(ptxelem_cross_entropy(&first, dx, x, to, NULL, NULL), OVERLAP, "loss");
    INVALID(ptxelem_cross_entropy(loss, dx, x, to, &(ptxelem_loss_params){.class_axis = &three}, NULL), INVALID_AXIS,
            "axis 3");
    INVALID(ptxelem_cross_entropy(loss, dx, x, to, &(ptxelem_loss_params){.weight = &weight}, NULL), SHAPE_MISMATCH,
            "weight has extent 5");
    INVALID(ptxelem_cross_entropy(loss, dx, x, to, &(ptxelem_loss_params){.label_smoothing = &three}, NULL),
            INVALID_ARGUMENT, "label_smoothing is 3");
    INVALID(ptxelem_cross_entropy(loss, dx, x, x, &(ptxelem_loss_params){.ignore_index = &three}, NULL),
            INVALID_ARGUMENT, "ignore_index");
    REFUSED(ptxelem_cross_entropy(loss, NULL, &whole, to, NULL, NULL), PTXELEM_UNSUPPORTED,
            PTXELEM_REASON_UNSUPPORTED_TYPE, "logits has type i32");
    REFUSED(ptxelem_nll_loss(loss, dx, x, to, NULL, &(ptxelem_options){.strategy = PTXELEM_STRATEGY_WARP}),
            PTXELEM_UNSUPPORTED, PTXELEM_REASON_UNSUPPORTED_OPTION, "strategy");
    test_unchanged(&t.loss);
    test_unchanged(&t.gradients[0]);
    test_unchanged(&t.inputs[0]);
    trial_free(&t);
}

TEST(bad_margins)
{
    ptxelem_plan plan;
    const ptxelem_options planning = {.plan_only = &plan};
    ptxelem_tensor x = ptxelem_dense(NULL, PTXELEM_F32, 2, (int64_t[]){4, 6}), row = ptxelem_slice(&x, 0, 0, 1, 1);
    ptxelem_tensor targets = ptxelem_dense(NULL, PTXELEM_I64, 1, (int64_t[]){4}),
                   halves = retyped(targets, PTXELEM_F16);
    ptxelem_tensor three = ptxelem_real(3), zero = ptxelem_real(0);
    ptxelem_tensor endless = ptxelem_dense(NULL, PTXELEM_F32, 2, (int64_t[]){4, ((int64_t)1 << 30) + 1});

    INVALID(ptxelem_multi_margin_loss(NULL, &x, &x, &targets, &(ptxelem_loss_params){.p = &three}, &planning),
            INVALID_ARGUMENT, "p is 3; expected 1 or 2");
    INVALID(ptxelem_multi_margin_loss(NULL, &endless, &endless, &targets, NULL, &planning), SIZE_OVERFLOW, "2^30");
    INVALID(ptxelem_multilabel_margin_loss(NULL, &x, &x, &targets, NULL, &planning), SHAPE_MISMATCH, "targets");
    INVALID(ptxelem_triplet_margin_loss(NULL, &x, NULL, NULL, &x, &x, &x, &(ptxelem_loss_params){.margin = &zero},
                                        &planning),
            INVALID_ARGUMENT, "margin is 0");
    INVALID(ptxelem_cosine_embedding_loss(NULL, NULL, &x, &x, &row, &targets, NULL, &planning), SHAPE_MISMATCH, "dx2");
    INVALID(ptxelem_cosine_embedding_loss(NULL, &x, NULL, &x, &x, &halves, NULL, &planning), TYPE_MISMATCH, "or f32");
}
