/* The definition itself, extreme log-probabilities, and lengths and labels that are out of range. */
#include <math.h>

#include "problem.h"

TEST(every_alignment_is_counted_once)
{
    for (int64_t frames = 1; frames <= 6; frames++)
        ctc_try((ctc_shape){PTXELEM_F64, frames, 8, 3, 3, .blank = frames % 3, .reduction = PTXELEM_LOSS_NONE,
                            .enumerated = true});
}

/* The loss's own derivative is the gradient without its exp(log_probs) term. */
TEST(gradient_matches_finite_differences)
{
    const double step = 0x1p-17;
    ctc_problem problem = ctc_make((ctc_shape){PTXELEM_F64, 7, 1, 4, 3, .reduction = PTXELEM_LOSS_SUM});
    ctc_run(&problem);
    problem.shape.outputs = LOSS_ALONE;
    for (int64_t i = 0; i < problem.grad.count; i++) {
        long double x = ctc_get(&problem.log_probs, i), slope = 0;
        for (int sign = -1; sign <= 1; sign += 2) {
            ctc_set(&problem.log_probs, i, x + sign * step);
            ctc_run(&problem);
            slope += sign * ctc_get(&problem.loss, 0) / (2 * step);
        }
        ctc_set(&problem.log_probs, i, x);
        ck_assert_ldouble_eq_tol(ctc_get(&problem.grad, i) - expl(x), slope, 1e-9L);
    }
    ctc_free(&problem);
}

TEST_LOOP(empty_and_impossible_targets, 2)
{
    ctc_problem problem =
        ctc_make((ctc_shape){PTXELEM_F32, 2, 2, 2, 2, .reduction = PTXELEM_LOSS_NONE, .zero_infinity = _i});
    for (int64_t i = 0; i < problem.log_probs.count; i++) ctc_set(&problem.log_probs, i, logl(0.5L));
    ctc_set(&problem.input_lengths, 1, 2);
    ctc_set(&problem.target_lengths, 1, 0);
    ctc_check(&problem);
    ck_assert_ldouble_eq(ctc_get(&problem.loss, 0), _i ? 0 : INFINITY); /* the target is [1, 1] */
    ck_assert_ldouble_eq_tol(ctc_get(&problem.loss, 1), 1.386294L, 1e-6L);
    ctc_free(&problem);
}

/* Neighbouring states then differ by far more than the range of any type. */
TEST_LOOP(log_probs_far_apart, 4)
{
    ctc_problem problem =
        ctc_make((ctc_shape){ctc_types[_i], 70, 3, 6, 33, .reduction = PTXELEM_LOSS_NONE, .wide_loss = true});
    for (int64_t i = 0; i < problem.log_probs.count; i++) ctc_set(&problem.log_probs, i, test_uniform(-3000, 0));
    ctc_check(&problem);
    ctc_free(&problem);
}

/* With equal emissions just under sqrt 2 times a power of two, the mantissas grow as fast as they can. */
TEST_LOOP(mantissas_stay_in_range, 2)
{
    ctc_problem problem = ctc_make((ctc_shape){PTXELEM_F32, 200, 1, 9, .labels = 60});
    for (int64_t i = 0; i < problem.log_probs.count; i++) ctc_set(&problem.log_probs, i, _i ? -1.04L : -1.039L);
    ctc_check(&problem);
    ctc_free(&problem);
}

TEST_LOOP(masked_classes, 3)
{
    const long double masks[] = {-INFINITY, -1e30L, -3e38L};
    ctc_problem problem = ctc_make((ctc_shape){PTXELEM_F32, 40, 1, 6, .labels = 8});
    for (int64_t i = 0; i < problem.log_probs.count; i += 7) ctc_set(&problem.log_probs, i, masks[_i]);
    ctc_check(&problem);
    ck_assert(isfinite(ctc_get(&problem.loss, 0)));
    ctc_free(&problem);
}

/* Every alignment crosses the masks: those of a whole frame, and of a class but for a few frames. */
TEST_LOOP(unavoidable_masks_leave_the_gradient_right, 16)
{
    const long double masks[][2] = {{-65504, -60000}, {-1e9L, -1e30L}, {-6e6L, -1e30L}, {-1e16L, -1e300L}};
    int type = _i / 4;
    test_seed((uint64_t)_i);
    ctc_shape shape = {ctc_types[type],
                       190,
                       3,
                       5,
                       _i % 4 ? 70 : 131,
                       .reduction = PTXELEM_LOSS_NONE,
                       .wide_loss = true,
                       .concatenated = _i % 4 == 1,
                       .in_place = _i % 4 == 2,
                       .portable = _i % 2,
                       .has_masks = true};
    ctc_problem problem = ctc_make(shape);
    for (int64_t i = 0; i < problem.log_probs.count; i++) {
        int64_t frame = i / (shape.samples * shape.classes), class = i % shape.classes;
        if (frame % 9 == 1 || (class == 2 && frame % 20)) ctc_set(&problem.log_probs, i, masks[type][_i / 2 % 2]);
    }
    ctc_check(&problem);
    ck_assert(isfinite(ctc_get(&problem.loss, 0)) && ctc_get(&problem.loss, 0) > 1e6);
    ctc_free(&problem);
}

/* Alignments then differ by a few units in a loss of about 1e8. */
TEST(huge_log_probs_that_differ_a_little)
{
    ctc_problem problem = ctc_make((ctc_shape){PTXELEM_F32, 50, 4, 4, 12, .scattered = true, .blank = 2});
    for (int64_t i = 0; i < problem.log_probs.count; i++) ctc_set(&problem.log_probs, i, test_uniform(-2, 0) - 2e6);
    ctc_check(&problem);
    ctc_free(&problem);
}

TEST(frames_past_the_end_may_hold_anything)
{
    ctc_problem problem = ctc_make((ctc_shape){PTXELEM_F32, 20, 1, 4, .labels = 3});
    ctc_set(&problem.input_lengths, 0, 9);
    for (int64_t i = ctc_index(&problem.shape, 9, 0, 0); i < problem.log_probs.count; i++)
        ctc_set(&problem.log_probs, i, NAN);
    ctc_check(&problem);
    ck_assert(isfinite(ctc_get(&problem.loss, 0)));
    ctc_free(&problem);
}

/* Even the first label at the last frame, which is in no alignment. */
TEST_LOOP(nan_is_never_lost, 4)
{
    ctc_problem problem =
        ctc_make((ctc_shape){ctc_types[_i], 63, 2, 50, 40, .reduction = PTXELEM_LOSS_NONE, .zero_infinity = true});
    int64_t first_label = (int64_t)ctc_get(&problem.targets, 0);
    ctc_set(&problem.log_probs, ctc_index(&problem.shape, 62, 0, first_label), _i % 2 ? INFINITY : NAN);
    ctc_run(&problem);
    ck_assert_ldouble_nan(ctc_get(&problem.loss, 0));
    ck_assert_ldouble_nan(ctc_get(&problem.grad, 0));
    ck_assert(isfinite(ctc_get(&problem.loss, 1)));
    ctc_free(&problem);
}

TEST_LOOP(out_of_range_is_nan, 2)
{
    enum { FRAMES = 50, CLASSES = 30, LABELS = 35, BLANK = 2 };
    const int64_t wraps_to_one = ((int64_t)1 << 32) + 1;
    ctc_problem p;
    const struct {
        const test_tensor *operand;
        int64_t index, value;
    } faults[] = {
        {&p.targets, 0, -1},
        {&p.targets, 17, CLASSES},
        {&p.targets, LABELS - 1, BLANK},
        {&p.targets, 3, wraps_to_one},
        {&p.input_lengths, 0, -1},
        {&p.input_lengths, 0, FRAMES + 1},
        {&p.input_lengths, 0, wraps_to_one},
        {&p.target_lengths, 0, -1},
        {&p.target_lengths, 0, _i ? 3 * LABELS + 1 : LABELS + 1},
        {&p.target_lengths, 0, wraps_to_one},
        {&p.target_lengths, 0, INT64_MIN},
    };
    for (int k = 0; k < COUNT(faults); k++) {
        p = ctc_make((ctc_shape){PTXELEM_F32, FRAMES, 3, CLASSES, LABELS, BLANK, PTXELEM_LOSS_NONE, .concatenated = _i,
                                 .zero_infinity = true});
        ctc_set(faults[k].operand, faults[k].index, faults[k].value);
        ctc_check(&p);
        ck_assert_ldouble_nan(ctc_get(&p.loss, 0));
        ctc_free(&p);
    }
}
