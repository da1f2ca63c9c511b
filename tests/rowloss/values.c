/* Known values, special values, and gradients against differences of the loss. */
#include <math.h>

#include "trial.h"

enum { F32 = PTXELEM_F32 - PTXELEM_F16, F64 = PTXELEM_F64 - PTXELEM_F16, PLAIN = 1 * TYPES, SOFT = 3 * TYPES };

#define NEAR(got, wanted) ck_assert_ldouble_eq_tol(got, wanted, 1e-6L)

static void set_all(test_tensor *x, int count, const long double *values)
{
    ck_assert_int_eq(x->count, count);
    for (int i = 0; i < count; i++) set_element(x, i, values[i]);
}

static void fill(test_tensor *x, long double value)
{
    for (int64_t i = 0; i < x->count; i++) set_element(x, i, value);
}

TEST_LOOP(gradients_match_finite_differences, FORMULAS)
{
    const long double step = 0x1p-20L;
    problem p = problem_of(_i * TYPES + F64, 3, 4, 1);
    p.weighted = has_class_indices(p.f.kind) || p.f.kind == SOFT_CROSS_ENTROPY;
    trial t = trial_make(&p);
    long double largest = 0;
    for (int k = 0; k < gradient_count(p.f.kind); k++)
        for (int64_t i = 0; i < t.inputs[k].count; i++) {
            long double x = element(&t.inputs[k], i), losses[3];
            for (int side = 0; side < 3; side++) {
                set_element(&t.inputs[k], i, x + (long double[]){step, -step, 0}[side]);
                trial_run(&t);
                losses[side] = element(&t.loss, 0);
            }
            ck_assert_ldouble_eq_tol(element(&t.gradients[k], i), (losses[0] - losses[1]) / (2 * step), 1e-8L);
            largest = fmaxl(largest, fabsl(element(&t.gradients[k], i)));
        }
    ck_assert_ldouble_gt(largest, 0.01L);
    trial_free(&t);
}

/* The probabilities give the same loss, since a logit of -inf with no stake adds nothing. */
TEST_LOOP(masked_logits, 2 * TYPES)
{
    enum { CLASSES = 32768 };
    problem p = problem_of((_i < TYPES ? PLAIN : SOFT) + _i % TYPES, 1, CLASSES, 1);
    p.f.smoothing = 0;
    p.wide = true;
    trial t = trial_make(&p);
    fill(&t.inputs[0], -INFINITY);
    set_element(&t.inputs[0], CLASSES - 2, 0);
    set_element(&t.inputs[0], CLASSES - 1, 0);
    if (p.f.kind == CROSS_ENTROPY) {
        fill(&t.targets, CLASSES - 1);
    } else {
        fill(&t.inputs[1], 0);
        set_element(&t.inputs[1], CLASSES - 1, 1);
    }
    trial_check(&t);
    NEAR(element(&t.loss, 0), 0.693147L);
    trial_free(&t);
}

TEST_LOOP(large_logits_cancel, 3)
{
    problem p = problem_of(PLAIN + _i * TYPES + F32, 1, 2, 1);
    trial t = trial_make(&p);
    fill(&t.inputs[0], 3e8L);
    fill(&t.targets, 0);
    fill(&t.inputs[1], 0.5L);
    trial_check(&t);
    NEAR(element(&t.loss, 0), 0.693147L);
    trial_free(&t);
}

/* For nll, and for cross entropy with and without smoothing. An ignored row's logits do not matter. */
TEST_LOOP(all_targets_ignored, 3 * 3 * 2)
{
    problem p = problem_of(_i % 3 * TYPES + F32, _i < 9 ? 3 : 600, 5, 1);
    p.reduction = (ptxelem_loss_reduction)(_i / 3 % 3);
    trial t = trial_make(&p);
    fill(&t.targets, IGNORED);
    set_element(&t.inputs[0], 1, NAN);
    trial_run(&t);
    for (int64_t i = 0; i < t.loss.count; i++)
        ck_assert(p.reduction == PTXELEM_LOSS_MEAN ? isnan(element(&t.loss, i)) : element(&t.loss, i) == 0);
    for (int64_t i = 0; i < t.gradients[0].count; i++) ck_assert(element(&t.gradients[0], i) == 0);
    trial_free(&t);
}

TEST(smoothing_leaves_out_ignored_rows)
{
    problem p = problem_of(PLAIN + F32, 2, 2, 1);
    p.f.smoothing = 0.2;
    trial t = trial_make(&p);
    set_all(&t.inputs[0], 4, (long double[]){0, logl(3), 50, -50});
    set_all(&t.targets, 2, (long double[]){1, IGNORED});
    trial_check(&t);
    NEAR(element(&t.loss, 0), 0.397543L);
    trial_free(&t);
}

TEST(each_row_has_its_own_incoming_gradient)
{
    problem p = problem_of(PLAIN + F32, 2, 2, 1);
    p.reduction = PTXELEM_LOSS_NONE;
    p.incoming = ROW_INCOMING;
    trial t = trial_make(&p);
    fill(&t.inputs[0], 0);
    fill(&t.targets, 0);
    set_all(&t.incoming, 2, (long double[]){0, 2});
    trial_run(&t);
    for (int i = 0; i < 4; i++) ck_assert(element(&t.gradients[0], i) == ((long double[]){0, 0, -1, 1})[i]);
    trial_free(&t);
}

TEST_LOOP(a_bad_index_spoils_only_its_row, 4 * FORMULAS)
{
    test_seed((uint64_t)_i);
    problem p = problem_of(_i / 4 * TYPES + _i % TYPES, 24, _i % 2 ? 64 : 3, 1);
    draw_options(&p);
    p.has_bad_targets = true;
    check_problem(&p);
}

TEST_LOOP(nan_reaches_the_loss, FORMULAS)
{
    problem p = problem_of(_i * TYPES + F32, 1, 70, 1);
    trial t = trial_make(&p);
    fill(&t.targets, p.f.kind == COSINE ? -1 : 2);
    set_element(&t.inputs[0], p.f.kind == NLL ? 2 : 33, NAN);
    trial_run(&t);
    ck_assert(isnan(element(&t.loss, 0)));
    trial_free(&t);
}

/* A distance of 0 has no gradient, and the two negatives tie. */
TEST_LOOP(coinciding_embeddings, 6)
{
    problem p = problem_of((4 + _i) * TYPES + F32, 2, 9, 1);
    p.f.eps = 0;
    p.f.margin = 30;
    trial t = trial_make(&p);
    fill(&t.inputs[0], 0);
    fill(&t.inputs[1], 0);
    fill(&t.inputs[2], 0.5L);
    fill(&t.targets, 1);
    trial_check(&t);
    trial_free(&t);
}

TEST_LOOP(no_rows, 3 * FORMULAS)
{
    problem p = problem_of(_i / 3 * TYPES + _i % TYPES, 0, 4, 1);
    p.reduction = (ptxelem_loss_reduction)(_i % 3);
    check_problem(&p);
}

TEST(rows_with_no_elements)
{
    test_tensor loss = test_output(PTXELEM_F32, 0, NULL, NULL, 0);
    ptxelem_tensor x = ptxelem_dense(NULL, PTXELEM_F32, 2, (int64_t[]){3, 0});
    test_upload(&loss);
    OK(ptxelem_triplet_margin_loss(&loss.view, &x, NULL, NULL, &x, &x, &x, NULL, NULL));
    test_download(&loss);
    NEAR(element(&loss, 0), 1); /* the margin */
    test_free(&loss);
}

/* x is [[0, ln 3], [0, 0]]. */
TEST(class_axis_and_ignore_index)
{
    problem p = problem_of(PLAIN + F32, 2, 2, 1);
    trial t = trial_make(&p);
    set_all(&t.inputs[0], 4, (long double[]){0, logl(3), 0, 0});
    set_all(&t.targets, 2, (long double[]){0, 1});
    trial_run(&t);
    ptxelem_tensor x = ptxelem_reshape(&t.inputs[0].view, 2, (int64_t[]){2, 2});
    ptxelem_tensor row = ptxelem_dense(x.data, PTXELEM_F32, 1, (int64_t[]){2});
    ptxelem_tensor targets = ptxelem_reshape(&t.targets.view, 1, (int64_t[]){2});
    ptxelem_tensor target = ptxelem_dense(targets.data, PTXELEM_I64, 0, NULL);
    ptxelem_tensor zero = ptxelem_integer(0), last = ptxelem_integer(-1);
    const struct {
        const ptxelem_tensor *x, *targets;
        ptxelem_loss_params params;
        long double loss;
    } calls[] = {
        {&x, &targets, {.class_axis = &last}, logl(4 * 2) / 2},
        {&x, &targets, {.class_axis = &zero}, logl(2 * 4) / 2},
        {&x, &targets, {.ignore_index = &zero}, logl(2)},
        {&x, &targets, {.class_axis = &zero, .ignore_index = &zero}, logl(4)},
        {&row, &target, {0}, logl(4)},
    };
    for (int n = 0; n < COUNT(calls); n++) {
        OK(ptxelem_cross_entropy(&t.loss.view, NULL, calls[n].x, calls[n].targets, &calls[n].params, NULL));
        test_download(&t.loss);
        NEAR(element(&t.loss, 0), calls[n].loss);
    }
    trial_free(&t);
}
