/* Particular values that GPU libraries have got wrong, through the public functions. */
#include "map/calls.h"

static const ptxelem_dtype floats[] = {PTXELEM_F16, PTXELEM_BF16, PTXELEM_F32, PTXELEM_F64};

TEST_LOOP(nan_is_not_lost, COUNT(floats))
{
    const ptxelem_tensor *x = VECTOR(floats[_i], NAN, -3, 7), *y = blank(floats[_i], 3);
    OK(ptxelem_clamp(y, x, REAL(0), REAL(5), NULL));
    HOLDS(y, NAN, 0, 5);
    OK(ptxelem_clamp(y, REAL(2), REAL(NAN), REAL(5), NULL));
    HOLDS(y, NAN, NAN, NAN);
    OK(ptxelem_clamp(y, REAL(2), REAL(0), x, NULL));
    HOLDS(y, NAN, -3, 2);
    OK(ptxelem_min(y, REAL(1), x, NULL));
    HOLDS(y, NAN, -3, 1);
    OK(ptxelem_max(y, x, REAL(1), NULL));
    HOLDS(y, NAN, 1, 7);
    OK(ptxelem_add_relu(y, x, x, NULL));
    HOLDS(y, NAN, 0, 14);
}

TEST_LOOP(zeros_keep_their_sign_and_subnormals_their_value, COUNT(floats))
{
    long double tiny = test_ulp(floats[_i], 0);
    const ptxelem_tensor *x = VECTOR(floats[_i], 0, -0.0L, tiny, -3 * tiny), *y = blank(floats[_i], 4);
    OK(ptxelem_multiply(y, x, REAL(1), NULL));
    HOLDS(y, 0, -0.0L, tiny, -3 * tiny);
    OK(ptxelem_negate(y, x, NULL));
    HOLDS(y, -0.0L, 0, -tiny, 3 * tiny);
    OK(ptxelem_add(y, x, REAL(-0.0), NULL));
    HOLDS(y, 0, -0.0L, tiny, -3 * tiny);
}

TEST(intermediates_are_not_narrowed)
{
    const ptxelem_tensor *big = VECTOR(PTXELEM_F16, 40000), *y = blank(PTXELEM_F16, 1);
    OK(ptxelem_addcmul(y, big, big, VECTOR(PTXELEM_F16, -1), REAL(2), NULL));
    HOLDS(y, -40000);
    OK(ptxelem_multiply(y, big, REAL(1e-8), NULL)); /* an immediate that f16 cannot hold */
    HOLDS(y, 4e-4L);
    OK(ptxelem_multiply(y, big, VECTOR(PTXELEM_F32, 1e-8L), NULL));
    HOLDS(y, 4e-4L);
}

TEST(the_order_of_evaluation_does_not_overflow)
{
    const ptxelem_tensor *y = blank(PTXELEM_F32, 2), *huge = VECTOR(PTXELEM_F32, 2e38L, 2e38L);
    OK(ptxelem_addcdiv(y, REAL(0), huge, huge, REAL(4), NULL));
    HOLDS(y, 4, 4);
    const ptxelem_tensor *b = VECTOR(PTXELEM_F32, 0x1p127L, 0x1p-140L), *c = VECTOR(PTXELEM_F32, 0x1p-140L, 0x1p127L);
    OK(ptxelem_addcmul(y, REAL(0), b, c, REAL(0x1p20), NULL));
    HOLDS(y, 0x1p7L, 0x1p7L);
    OK(ptxelem_addcmul(y, REAL(0), b, c, REAL(0x1p-20), NULL));
    HOLDS(y, 0x1p-33L, 0x1p-33L);
    OK(ptxelem_addcmul(y, REAL(0), REAL(0x1p70), REAL(0x1p70), REAL(0x1p-20), NULL));
    HOLDS(y, 0x1p120L, 0x1p120L);
    OK(ptxelem_addcdiv_backward(NULL, NULL, y, huge, huge, huge, NULL, NULL));
    HOLDS(y, -1, -1);
}

TEST(fma_rounds_once)
{
    const ptxelem_tensor *a = VECTOR(PTXELEM_F32, 1 + 0x1p-20L), *y = blank(PTXELEM_F32, 1);
    OK(ptxelem_fma(y, a, REAL(1 - 0x1p-20), REAL(-1), NULL));
    HOLDS(y, -0x1p-40L);
}

TEST(an_empty_tensor_launches_nothing)
{
    ptxelem_tensor empty = ptxelem_dense(NULL, PTXELEM_F32, 2, (int64_t[]){3, 0}), none = ptxelem_list(NULL, 0);
    ptxelem_plan plan = {.launch_count = 1};
    OK(ptxelem_addcmul(&empty, &empty, &empty, REAL(1), NULL, NULL));
    OK(ptxelem_addcmul(&empty, &empty, &empty, REAL(1), NULL, &(ptxelem_options){.plan_only = &plan}));
    ck_assert_int_eq(plan.launch_count, 0);
    OK(ptxelem_negate(&none, &none, NULL));
    ptxelem_tensor invalid = ptxelem_vector(NULL, PTXELEM_F32, -1, 1);
    REFUSED(ptxelem_negate(&none, &invalid, NULL), PTXELEM_INVALID_PROBLEM, PTXELEM_REASON_NEGATIVE_EXTENT,
            "x has an extent of -1");
}

TEST(adding_a_transpose_over_itself_is_refused)
{
    const ptxelem_tensor *flat = VECTOR(PTXELEM_F32, 1, 2, 3, 4);
    ptxelem_tensor x = ptxelem_reshape(flat, 2, (int64_t[]){2, 2}), turned = ptxelem_transpose(&x, PTXELEM_TRANSPOSE);
    REFUSED(ptxelem_add(&x, &x, &turned, NULL), PTXELEM_INVALID_PROBLEM, PTXELEM_REASON_OVERLAP, "add: y overlaps b");
    HOLDS(flat, 1, 2, 3, 4);
}

TEST(an_integer_does_not_pass_through_a_double)
{
    const ptxelem_tensor *y = blank(PTXELEM_I64, 2), *is_equal = blank(PTXELEM_MASK, 2);
    ptxelem_tensor odd = ptxelem_integer((1LL << 53) + 1), largest = ptxelem_unsigned(UINT64_MAX);
    OK(ptxelem_fill(y, &odd, NULL));
    HOLDS(y, 0x1p53L + 1, 0x1p53L + 1);
    OK(ptxelem_equal(is_equal, VECTOR(PTXELEM_I64, 0x1p53L, 0x1p53L + 1), &odd, NULL));
    HOLDS(is_equal, 0, 1);
    y = blank(PTXELEM_U64, 1);
    OK(ptxelem_fill(y, &largest, NULL));
    HOLDS(y, 0x1p64L - 1);
    REFUSED(ptxelem_fill(blank(PTXELEM_I8, 1), REAL(128), NULL), PTXELEM_INVALID_PROBLEM, PTXELEM_REASON_TYPE_MISMATCH,
            "value is 128, which i8 cannot hold");
}

TEST(a_comparison_rounds_its_immediate_like_the_tensor)
{
    const ptxelem_tensor *y = blank(PTXELEM_MASK, 2);
    OK(ptxelem_equal(y, VECTOR(PTXELEM_BF16, 0.1L, 0.2L), REAL(0.1), NULL));
    HOLDS(y, 1, 0);
}

TEST(updates_read_the_output)
{
    const ptxelem_tensor *y = VECTOR(PTXELEM_F32, NAN, 1), *x = VECTOR(PTXELEM_F32, 2, 3);
    OK(ptxelem_scale(y, y, REAL(0), NULL));
    HOLDS(y, NAN, 0);
    OK(ptxelem_axpby(y, x, REAL(2), REAL(0), NULL));
    HOLDS(y, 4, 6);
    OK(ptxelem_add_scaled(y, x, REAL(10), NULL));
    HOLDS(y, 24, 36);
    OK(ptxelem_axpby(y, x, REAL(1), REAL(0.5), NULL));
    HOLDS(y, 14, 21);
}

TEST_LOOP(complex_division_over_the_whole_range, 2)
{
    ptxelem_dtype dtype = _i ? PTXELEM_C128 : PTXELEM_C64;
    long double big = _i ? 0x1p1023L : 0x1p127L, tiny = test_ulp(dtype, 0);
    const ptxelem_tensor *y = blank(dtype, 5);
    OK(ptxelem_divide(y, VECTOR(dtype, big, big, tiny, tiny, big, -big, 1, -1, 3, 4),
                      VECTOR(dtype, big, big, tiny, -tiny, 1, 1, 0, 0, INFINITY, INFINITY), NULL));
    HOLDS(y, 1, 0, 0, 1, 0, -big, INFINITY, -INFINITY, 0, 0);
    y = blank(dtype, 1);
    OK(ptxelem_reciprocal(y, VECTOR(dtype, big, big), NULL));
    HOLDS(y, 0.5L / big, -0.5L / big);
}

TEST(complex_division_keeps_a_tiny_part)
{
    const ptxelem_tensor *y = blank(PTXELEM_C128, 1);
    OK(ptxelem_divide(y, VECTOR(PTXELEM_C128, 0x1p1023L, 0x1p-1023L), VECTOR(PTXELEM_C128, 0x1p677L, 0x1p-677L), NULL));
    HOLDS(y, 0x1p346L, -0x1p-1008L);
}

TEST(a_real_factor_does_not_spread_infinity)
{
    const ptxelem_tensor *x = VECTOR(PTXELEM_C64, INFINITY, 1), *y = blank(PTXELEM_C64, 1);
    OK(ptxelem_scale(y, x, REAL(2), NULL));
    HOLDS(y, INFINITY, 2);
    OK(ptxelem_scale(y, x, VECTOR(PTXELEM_F32, 3), NULL));
    HOLDS(y, INFINITY, 3);
}

TEST(a_missing_type_is_unsupported_and_the_others_are_named)
{
    const ptxelem_tensor *whole = blank(PTXELEM_I32, 2), *single = blank(PTXELEM_F32, 2);
    REFUSED(ptxelem_add(whole, whole, whole, NULL), PTXELEM_UNSUPPORTED, PTXELEM_REASON_UNSUPPORTED_TYPE,
            "add: y has type i32; expected one of f16, bf16, f32, f64, c64, c128");
    REFUSED(ptxelem_cast(single, blank(PTXELEM_C64, 2), NULL, NULL), PTXELEM_UNSUPPORTED,
            PTXELEM_REASON_UNSUPPORTED_TYPE, "u16, u32, u64, mask to go with f32");
    REFUSED(ptxelem_cast(whole, single, REAL(2), NULL), PTXELEM_UNSUPPORTED, PTXELEM_REASON_UNSUPPORTED_TYPE,
            "scale must be NULL from f32 to i32");
    REFUSED(ptxelem_less(single, single, single, NULL), PTXELEM_INVALID_PROBLEM, PTXELEM_REASON_TYPE_MISMATCH,
            "y has type f32; expected mask");
    REFUSED(ptxelem_fma_backward(NULL, NULL, NULL, single, single, single, NULL), PTXELEM_INVALID_PROBLEM,
            PTXELEM_REASON_NULL_POINTER, "every output is NULL");
    REFUSED(ptxelem_fma_backward(single, single, NULL, REAL(1), REAL(1), REAL(1), NULL), PTXELEM_INVALID_PROBLEM,
            PTXELEM_REASON_OVERLAP, "da overlaps db");
}

TEST(lists_share_other_inputs_and_are_checked_whole)
{
    const ptxelem_tensor *first = VECTOR(PTXELEM_F32, 1, 2), *second = VECTOR(PTXELEM_F32, 3, 4);
    ptxelem_tensor items[] = {*first, *second}, swapped[] = {*second, *first}, twice[] = {*first, *first};
    ptxelem_tensor ys = ptxelem_list(items, 2), one = ptxelem_list(items, 1);
    OK(ptxelem_multiply(&ys, &ys, VECTOR(PTXELEM_F32, 10, 100), NULL));

    ptxelem_tensor bad = ptxelem_list(swapped, 2);
    REFUSED(ptxelem_copy(&ys, &bad, NULL), PTXELEM_INVALID_PROBLEM, PTXELEM_REASON_OVERLAP, "(items 1 and 0)");
    bad = ptxelem_list(twice, 2);
    REFUSED(ptxelem_fill(&bad, REAL(0), NULL), PTXELEM_INVALID_PROBLEM, PTXELEM_REASON_OVERLAP, "y overlaps y");
    REFUSED(ptxelem_add(&ys, &ys, second, NULL), PTXELEM_INVALID_PROBLEM, PTXELEM_REASON_OVERLAP, "y overlaps b");
    REFUSED(ptxelem_copy(&ys, &one, NULL), PTXELEM_INVALID_PROBLEM, PTXELEM_REASON_SHAPE_MISMATCH,
            "x is a list of 1 tensors, but y has 2");
    REFUSED(ptxelem_copy(first, &one, NULL), PTXELEM_INVALID_PROBLEM, PTXELEM_REASON_SHAPE_MISMATCH,
            "the output y must be one too");
    twice[1] = *blank(PTXELEM_F64, 2);
    REFUSED(ptxelem_negate(&ys, &bad, NULL), PTXELEM_INVALID_PROBLEM, PTXELEM_REASON_TYPE_MISMATCH,
            "x has type f64; expected f32 (item 1)");
    HOLDS(first, 10, 200);
    HOLDS(second, 30, 400);
}

TEST_LOOP(a_list_without_data_is_planned_like_one_with, 2)
{
    enum { ITEMS = 1000, LISTS = 4 };
    static ptxelem_tensor items[LISTS][ITEMS];
    float *data = blank(PTXELEM_F32, (int64_t)LISTS * ITEMS)->data;
    ptxelem_plan plans[2];
    for (int has_data = 0; has_data < 2; has_data++) {
        ptxelem_tensor lists[LISTS];
        for (ptrdiff_t k = 0; k < LISTS; k++) {
            for (int i = 0; i < ITEMS; i++)
                items[k][i] = ptxelem_vector(has_data ? data + k * ITEMS + i : NULL, PTXELEM_F32, 1, 1);
            lists[k] = ptxelem_list(items[k], ITEMS);
        }
        const ptxelem_tensor *a = &lists[_i]; /* first in place, then not */
        OK(ptxelem_addcmul(lists, a, &lists[2], &lists[3], NULL, &(ptxelem_options){.plan_only = &plans[has_data]}));
    }
    ck_assert_int_eq(plans[0].launch_count, plans[1].launch_count);
    ck_assert_uint_eq(plans[0].launches[0].grid[0], plans[1].launches[0].grid[0]);
}
