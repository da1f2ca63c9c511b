/* Refusals, the workspace, and capture. */
#include "problem.h"

enum { LOSS, GRAD, LOG_PROBS, TARGETS, INPUT_LENGTHS, TARGET_LENGTHS, OPERANDS };

static const ctc_shape small = {PTXELEM_F32, 6, 3, 5, 2, .zero_infinity = true};

/* Calls with one operand replaced, or with none if `which` is OPERANDS. */
static ptxelem_status call(const ctc_problem *p, int which, ptxelem_tensor other, const ptxelem_loss_params *params)
{
    ptxelem_tensor x[OPERANDS + 1] = {p->loss.view,    p->grad.view,          p->log_probs.view,
                                      p->targets.view, p->input_lengths.view, p->target_lengths.view};
    x[which] = other;
    return ptxelem_ctc_loss(&x[LOSS], &x[GRAD], &x[LOG_PROBS], &x[TARGETS], &x[INPUT_LENGTHS], &x[TARGET_LENGTHS],
                            params, &p->options);
}

static ptxelem_status call_with(const ctc_problem *p, ptxelem_loss_params params)
{
    return call(p, OPERANDS, p->loss.view, &params);
}

static ptxelem_tensor retyped(ptxelem_tensor x, ptxelem_dtype dtype)
{
    x.dtype = (int32_t)dtype;
    return x;
}

#define INVALID(call, reason, text) REFUSED(call, PTXELEM_INVALID_PROBLEM, PTXELEM_REASON_##reason, text)

TEST(bad_calls_write_nothing)
{
    ctc_problem p = ctc_make(small);
    test_upload(&p.log_probs);
    const ptxelem_tensor *x = &p.log_probs.view, *targets = &p.targets.view, *lengths = &p.input_lengths.view;
    INVALID(call(&p, LOG_PROBS, ptxelem_reshape(x, 1, (int64_t[]){-1}), NULL), INVALID_RANK, "rank 1; expected 2 or 3");
    REFUSED(call(&p, LOG_PROBS, retyped(*x, PTXELEM_I32), NULL), PTXELEM_UNSUPPORTED, PTXELEM_REASON_UNSUPPORTED_TYPE,
            "log_probs has type i32");
    INVALID(call(&p, GRAD, retyped(p.grad.view, PTXELEM_F16), NULL), TYPE_MISMATCH, "grad has type f16; expected f32");
    INVALID(call(&p, GRAD, ptxelem_slice(&p.grad.view, 2, 0, 4, 1), NULL), SHAPE_MISMATCH, "grad has extent 4");
    INVALID(call(&p, GRAD, ptxelem_slice(x, 0, 5, -1, -1), NULL), OVERLAP, "log_probs");
    INVALID(call(&p, LOSS, ptxelem_dense(x->data, PTXELEM_F32, 0, NULL), NULL), OVERLAP, "log_probs");
    INVALID(call(&p, TARGETS, retyped(*targets, PTXELEM_F64), NULL), TYPE_MISMATCH, "expected i64 or i32");
    INVALID(call(&p, TARGETS, ptxelem_slice(targets, 0, 0, 2, 1), NULL), SHAPE_MISMATCH, "targets has 2 samples");
    INVALID(call(&p, TARGETS, ptxelem_vector(targets->data, PTXELEM_I64, 1 << 30, 0), NULL), SIZE_OVERFLOW, "2^30");
    INVALID(call(&p, TARGET_LENGTHS, ptxelem_slice(lengths, 0, 0, 1, 1), NULL), SHAPE_MISMATCH, "log_probs has 3");
    INVALID(call(&p, INPUT_LENGTHS, ptxelem_integer(6), NULL), INVALID_ARGUMENT, "input_lengths is an immediate");
    INVALID(ptxelem_ctc_loss(NULL, NULL, x, targets, lengths, lengths, NULL, NULL), NULL_POINTER, "every output");
    INVALID(ptxelem_ctc_loss(&p.loss.view, NULL, x, NULL, lengths, lengths, NULL, NULL), NULL_POINTER, "targets");

    ptxelem_tensor five = ptxelem_integer(5), negative = ptxelem_integer(-1);
    INVALID(call_with(&p, (ptxelem_loss_params){.blank = &five}), INVALID_ARGUMENT, "blank is 5");
    INVALID(call_with(&p, (ptxelem_loss_params){.blank = &negative}), INVALID_ARGUMENT, "blank is -1");
    INVALID(call_with(&p, (ptxelem_loss_params){.margin = &five}), INVALID_ARGUMENT, "takes no margin");
    INVALID(call_with(&p, (ptxelem_loss_params){.reduction = PTXELEM_LOSS_NONE}), SHAPE_MISMATCH, "loss has rank 0");
    p.options.strategy = PTXELEM_STRATEGY_WARP;
    REFUSED(call_with(&p, (ptxelem_loss_params){0}), PTXELEM_UNSUPPORTED, PTXELEM_REASON_UNSUPPORTED_OPTION,
            "strategy");
    test_unchanged(&p.loss);
    test_unchanged(&p.grad);
    test_unchanged(&p.log_probs);
    ctc_free(&p);
}

static size_t workspace_for(ctc_shape shape)
{
    ptxelem_plan plan;
    ctc_problem problem = ctc_make(shape);
    problem.options.plan_only = &plan;
    ctc_run(&problem);
    ctc_free(&problem);
    ck_assert(plan.bit_stable);
    return plan.minimum_workspace;
}

TEST(workspace_does_not_grow_with_classes)
{
    ctc_shape large = small;
    large.classes = 3000;
    ck_assert_uint_eq(workspace_for(large), workspace_for(small));
}

/* The workspace ends where its allocation does. The targets are padded, so that their size is known beforehand. */
TEST(the_planned_workspace_is_enough)
{
    ctc_shape shape = {PTXELEM_F64, 31, 1, 5, 512, .outputs = LOSS_ALONE};
    for (int turn = 0; turn < 2; turn++, shape = small) {
        ctc_problem problem = ctc_make(shape);
        size_t bytes = workspace_for(shape);
        test_tensor workspace = test_input(PTXELEM_U8, 1, (int64_t[]){(int64_t)bytes}, NULL, 0);
        problem.options = (ptxelem_options){.workspace = workspace.view.data, .workspace_bytes = bytes};
        ctc_check(&problem);
        problem.options.workspace_bytes--;
        REFUSED(call_with(&problem, (ptxelem_loss_params){0}), PTXELEM_WORKSPACE_TOO_SMALL,
                PTXELEM_REASON_WORKSPACE_TOO_SMALL, "are needed");
        test_free(&workspace);
        ctc_free(&problem);
    }
}

TEST(a_replay_reads_the_lengths_afresh)
{
    ctc_problem problem = ctc_make(small);
    ptxelem_graph graph = NULL;
    OK(ptxelem_stream_create(&problem.options.stream, 0));
    OK(ptxelem_capture_begin(problem.options.stream));
    OK(call_with(&problem, (ptxelem_loss_params){.flags = PTXELEM_LOSS_ZERO_INFINITY}));
    OK(ptxelem_capture_end(&graph, problem.options.stream));
    ptxelem_stream stream = problem.options.stream;
    problem.options.stream = NULL;

    ctc_set(&problem.target_lengths, 0, 1);
    ctc_check(&problem);
    ptxelem_tensor zero = ptxelem_real(0);
    OK(ptxelem_copy(&problem.grad.view, &zero, &(ptxelem_options){.stream = stream}));
    OK(ptxelem_graph_launch(graph, stream));
    OK(ptxelem_stream_synchronize(stream));
    test_unchanged(&problem.loss);
    test_unchanged(&problem.grad);
    OK(ptxelem_graph_destroy(graph));
    OK(ptxelem_stream_destroy(stream));
    ctc_free(&problem);
}
