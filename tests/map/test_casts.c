/* Rounding in casts, at every tie. Each test runs on both targets, since the portable one has FP8 in software. */
#include "map/calls.h"

static const ptxelem_dtype narrow[] = {PTXELEM_E4M3, PTXELEM_E5M2, PTXELEM_F16, PTXELEM_BF16};

/* Casts, requires each element to be its value rounded once, and frees x. */
static void check_cast(test_tensor *x, ptxelem_dtype to, bool portable)
{
    test_upload(x);
    test_tensor y = test_output(to, 1, &x->count, NULL, 0);
    OK(ptxelem_cast(&y.view, &x->view, NULL, &(ptxelem_options){.portable = portable}));
    test_download(&y);
    for (int64_t i = 0; i < x->count; i++) {
        long double given = test_get((ptxelem_dtype)x->view.dtype, test_at(x, i));
        long double got = test_get(to, test_at(&y, i)), wanted = test_round(to, given);
        if (isnan(wanted) ? !isnan(got) : got != wanted || signbit(got) != signbit(wanted))
            ck_abort_msg("%La to %s gave %La; expected %La", given, ptxelem_dtype_name(to), got, wanted);
    }
    test_free(&y);
    test_free(x);
}

TEST_LOOP(every_narrow_value_to_every_narrow_type, 2 * COUNT(narrow))
{
    ptxelem_dtype from = narrow[_i / 2];
    for (int to = 0; to < COUNT(narrow); to++) {
        test_tensor x = test_input(from, 1, (int64_t[]){1LL << 8 * ptxelem_dtype_size(from)}, NULL, 0);
        for (int64_t bits = 0; bits < x.count; bits++)
            test_set(x.count == 256 ? PTXELEM_U8 : PTXELEM_U16, test_at(&x, bits), bits);
        check_cast(&x, narrow[to], _i % 2);
    }
}

TEST_LOOP(wide_values_round_once_on_both_sides_of_a_tie, 2 * COUNT(narrow))
{
    static const ptxelem_dtype wide[] = {PTXELEM_F32, PTXELEM_F64, PTXELEM_I32, PTXELEM_U64};
    ptxelem_dtype to = narrow[_i / 2];
    bool is_fp8 = ptxelem_dtype_size(to) == 1;
    for (int from = 0; from < (is_fp8 ? 2 : COUNT(wide)); from++) {
        test_tensor x = test_input(wide[from], 1, (int64_t[]){3 * (int64_t)(is_fp8 ? 256 : 2048)}, NULL, 0);
        for (int64_t i = 0; i < x.count; i++) {
            int64_t bits = is_fp8 ? i / 3 : i / 3 * 32 + i / 3 % 32;
            long double below = test_get(to, &bits), tie = below + copysignl(test_ulp(to, below) / 2, below);
            if (!test_is_float(wide[from]) && !(tie > 1 && tie < INT32_MAX)) tie = 1;
            long double nudge = test_is_float(wide[from]) ? test_ulp(wide[from], tie) : 1;
            test_set(wide[from], test_at(&x, i), tie + (long double)(i % 3 - 1) * nudge);
        }
        check_cast(&x, to, _i % 2);
    }
}

TEST_LOOP(fp8_saturates_finite_values_only, 2)
{
    const ptxelem_options options = {.portable = _i};
    const ptxelem_tensor *y = blank(PTXELEM_E4M3, 4);
    OK(ptxelem_cast(y, VECTOR(PTXELEM_F32, 464, 465, -2000, INFINITY), NULL, &options));
    HOLDS(y, 448, 448, -448, NAN);
    y = blank(PTXELEM_E5M2, 4);
    OK(ptxelem_cast(y, VECTOR(PTXELEM_F64, 1e300L, -INFINITY, NAN, 3), REAL(2), &options));
    HOLDS(y, 57344, -INFINITY, NAN, 6);
}

TEST(integers_saturate_from_floats_and_wrap_from_integers)
{
    const ptxelem_tensor *x = VECTOR(PTXELEM_F64, -1e30L, -1.9L, NAN, 255.9L, INFINITY), *y = blank(PTXELEM_U8, 5);
    OK(ptxelem_cast(y, x, NULL, NULL));
    HOLDS(y, 0, 0, 0, 255, 255);
    const ptxelem_tensor *whole = blank(PTXELEM_I64, 5);
    OK(ptxelem_cast(whole, x, NULL, NULL));
    HOLDS(whole, INT64_MIN, -1, 0, 255, INT64_MAX);
    OK(ptxelem_cast(y, whole, NULL, NULL));
    HOLDS(y, 0, 255, 0, 255, 255);
    y = blank(PTXELEM_MASK, 5);
    OK(ptxelem_cast(y, x, NULL, NULL));
    HOLDS(y, 1, 1, 1, 1, 1);
}

TEST(an_immediate_is_cast_to_every_type)
{
    const ptxelem_tensor threes[] = {ptxelem_real(3), ptxelem_integer(3), ptxelem_unsigned(3)};
    for (ptxelem_dtype to = PTXELEM_F16; to <= PTXELEM_MASK; to++) {
        for (int i = 0; i < COUNT(threes); i++) {
            const ptxelem_tensor *y = blank(to, 1);
            OK(ptxelem_cast(y, &threes[i], NULL, NULL));
            if (test_part(to) != to)
                HOLDS(y, 3, 0);
            else
                HOLDS(y, to == PTXELEM_MASK ? 1 : 3);
        }
    }
}
