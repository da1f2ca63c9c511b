/* f32 in the TENSOR_CORE mode, beside DEFAULT on the same data. */
#include "variants.h"

static const struct {
    const char *name;
    data data;
    int a_exponent, b_exponent;
} families[] = {
    {"uniform", UNIFORM, 0, 0},       {"positive", POSITIVE, 0, 0},      {"wide", WIDE, 0, 0},
    {"huge a", POSITIVE, 127, -100},  {"tiny b", UNIFORM, 100, -120},    {"subnormal a", UNIFORM, -132, 100},
    {"tiny sums", UNIFORM, -60, -60}, {"wide and tiny", WIDE, -43, -43}, {"wide and huge", WIDE, 27, 27},
    {"special", SPECIAL, 0, 0},
};
static const int64_t depths[] = {1, 7, FEWEST_PIECE_TERMS, 200, 1000, 16384};

enum { MAX_SIDES = 32 };

/* DEFAULT, TENSOR_CORE as the cost model has it, and then each of that mode's own kernels. */
static int all_sides(recipe *sides, recipe r)
{
    int count = 0;
    sides[count++] = r;
    r.math = PTXELEM_MATH_TENSOR_CORE;
    sides[count++] = r;
    r.force.splits = 1;
    for (int i = 0; i < runnable_count() && count < MAX_SIDES; i++) {
        r.force.variant = runnable(i);
        if (r.force.variant->math == PTXELEM_MATH_TENSOR_CORE && is_allowed(&r)) sides[count++] = r;
    }
    return count;
}

TEST_LOOP_IF(tensor_core_error_is_within_twice_the_default, COUNT(families), has_piece_kernels(), NO_PIECE_KERNELS)
{
    for (int depth = 0; depth < trials(COUNT(depths), 4); depth++) {
        recipe r = plain(PTXELEM_F32, trials(64, 24), trials(64, 24), depths[depth]), sides[MAX_SIDES];
        r.data = families[_i].data;
        r.of[LEFT].exponent = families[_i].a_exponent;
        r.of[RIGHT].exponent = families[_i].b_exponent;
        r.of[RIGHT].arrangement = BY_COLUMNS;
        outcome errors[MAX_SIDES];
        int count = all_sides(sides, r);
        ck_assert(count > 2 || r.k < FEWEST_PIECE_TERMS);
        ck_assert_int_eq(try_all(sides, count, errors), count);
        for (int i = 1; i < count; i++)
            ck_assert_msg(errors[i].worst <= 2 * errors->worst &&
                              errors[i].root_mean_square <= 2 * errors->root_mean_square,
                          "%s data, k %d, on %s: the worst error is %.3g and the rms %.3g; DEFAULT has %.3g and %.3g",
                          families[_i].name, (int)r.k, i > 1 ? sides[i].force.variant->kernel->name : "any kernel",
                          errors[i].worst, errors[i].root_mean_square, errors->worst, errors->root_mean_square);
    }
}
