/* Bad input gets an error that names the cause, and nothing is written. */
#include "trial.h"

enum { ORDER = 6, OTHER = 4, ROW = 2, COLUMN = 3 };

#define REFUSES(change, status, reason, text)                                                                          \
    do {                                                                                                               \
        trial t = good;                                                                                                \
        change;                                                                                                        \
        REFUSED(trial_call(&t, &t.options), PTXELEM_##status, PTXELEM_REASON_##reason, text);                          \
        test_unchanged(&good.x[OUT]);                                                                                  \
    } while (0)

static void make(trial *good, routine which, ptxelem_side side)
{
    recipe r = plain(which, PTXELEM_F32, ORDER, OTHER);
    r.batch[1] = 3;
    r.side = side;
    trial_make(good, &r);
}

TEST_LOOP(every_routine_refuses_bad_operands, ROUTINES)
{
    trial good;
    make(&good, (routine)_i, PTXELEM_LEFT);
    role square = is_update((routine)_i) ? OUT : A, full = square == OUT ? A : OUT;
    REFUSES(t.x[A].view.data = NULL, INVALID_PROBLEM, NULL_POINTER, "a ");
    REFUSES(t.x[A].view.rank = 1, INVALID_PROBLEM, INVALID_RANK, "a has rank 1; expected 2 or more");
    REFUSES(t.x[A].view.dtype = PTXELEM_F16, INVALID_PROBLEM, TYPE_MISMATCH, "f16");
    REFUSES(t.x[OUT].view.dtype = PTXELEM_I32, UNSUPPORTED, UNSUPPORTED_TYPE, "i32");
    REFUSES(t.x[square].view.shape[COLUMN]--, INVALID_PROBLEM, SHAPE_MISMATCH,
            "6 rows and 5 columns; expected a square");
    REFUSES(t.x[square].view.fill = 3, INVALID_PROBLEM, INVALID_ARGUMENT, "has fill 3");
    REFUSES(t.x[full].view.fill = PTXELEM_UPPER, INVALID_PROBLEM, INVALID_ARGUMENT, "");
    REFUSES(t.x[full].view.shape[ROW]--, INVALID_PROBLEM, SHAPE_MISMATCH, "5 rows");
    REFUSES(t.x[A].view.shape[1] = 2, INVALID_PROBLEM, SHAPE_MISMATCH, "a has extent 2");
    REFUSES(t.x[A].view.data = t.x[OUT].view.data, INVALID_PROBLEM, OVERLAP, "");
    REFUSES(t.x[OUT].view.strides[ROW] = 1, INVALID_PROBLEM, OVERLAP, "");
    REFUSES(t.scalars[0].view = ptxelem_dense(t.x[OUT].view.data, PTXELEM_F32, 0, NULL), INVALID_PROBLEM, OVERLAP,
            "alpha");
    REFUSES(t.scalars[0].view = ptxelem_dense(t.x[A].view.data, PTXELEM_F64, 0, NULL), INVALID_PROBLEM, TYPE_MISMATCH,
            "alpha");
    REFUSES(t.options.strategy = PTXELEM_STRATEGY_WARP, UNSUPPORTED, UNSUPPORTED_OPTION, "only AUTO");
    if (_i == TRMM)
        REFUSES(t.x[A].view.fill = PTXELEM_FULL, INVALID_PROBLEM, INVALID_ARGUMENT, "trmm: a is a full matrix");
    else
        REFUSES(t.x[square].view.unit_diagonal = 1, INVALID_PROBLEM, INVALID_ARGUMENT, "has a unit diagonal");
    if (good.x[B].device) {
        REFUSES(t.x[B].view.shape[COLUMN]--, INVALID_PROBLEM, SHAPE_MISMATCH, "b has 3 columns, but ");
        REFUSES(t.x[B].view.shape[1] = 2, INVALID_PROBLEM, SHAPE_MISMATCH, "b has extent 2");
        REFUSES(t.x[B].view.data = t.x[OUT].view.data, INVALID_PROBLEM, OVERLAP, "");
    }
    trial_free(&good);
}
END_TEST

TEST_LOOP(the_side_must_suit_the_shapes, 2)
{
    trial good;
    make(&good, _i ? TRMM : SYMM, PTXELEM_RIGHT);
    REFUSES(t.is.side = PTXELEM_LEFT, INVALID_PROBLEM, SHAPE_MISMATCH, "a has 6 rows, but ");
    REFUSES(t.is.side = (ptxelem_side)2, INVALID_PROBLEM, INVALID_ARGUMENT, "side is 2");
    trial_free(&good);
}
END_TEST

TEST(a_missing_operand_is_named)
{
    trial t;
    make(&t, SYR2K, PTXELEM_LEFT);
    const ptxelem_tensor *c = &t.x[OUT].view, *a = &t.x[A].view;
    REFUSED(ptxelem_syr2k(c, NULL, a, NULL, NULL, NULL), PTXELEM_INVALID_PROBLEM, PTXELEM_REASON_NULL_POINTER,
            "syr2k: b is NULL");
    REFUSED(ptxelem_syrk(NULL, NULL, a, NULL, NULL), PTXELEM_INVALID_PROBLEM, PTXELEM_REASON_NULL_POINTER,
            "syrk: c is NULL");
    REFUSED(ptxelem_trmm(a, PTXELEM_LEFT, NULL, NULL, NULL), PTXELEM_INVALID_PROBLEM, PTXELEM_REASON_NULL_POINTER,
            "trmm: a is NULL");
    trial_free(&t);
}
END_TEST

TEST(trmm_says_how_much_workspace_it_needs)
{
    trial good;
    recipe r = plain(TRMM, PTXELEM_F32, 300, 8);
    trial_make(&good, &r);
    REFUSES(t.options.no_allocate = true, WORKSPACE_TOO_SMALL, WORKSPACE_TOO_SMALL, "are needed");
    trial_free(&good);
}
END_TEST

TEST_LOOP(a_plan_without_addresses_has_room_for_any_alignment, ROUTINES)
{
    recipe r = plain((routine)_i, PTXELEM_BF16, 200, 72);
    r.of[OUT].is_skewed = r.of[A].is_skewed = r.of[B].is_skewed = true;
    trial real;
    trial_make(&real, &r);
    trial unplaced = real;
    for (role x = OUT; x < MATRICES; x++) unplaced.x[x].view.data = NULL;
    OK(trial_call(&unplaced, &(ptxelem_options){.plan_only = &unplaced.plan}));
    OK(trial_call(&real, &(ptxelem_options){.plan_only = &real.plan}));
    ck_assert_uint_ge(unplaced.plan.minimum_workspace, real.plan.minimum_workspace);
    ck_assert_uint_ge(unplaced.plan.preferred_workspace, real.plan.preferred_workspace);
    ck_assert(real.plan.bit_stable && real.plan.accumulator == PTXELEM_F32);
    test_unchanged(&real.x[OUT]);
    trial_free(&real);
}
END_TEST
