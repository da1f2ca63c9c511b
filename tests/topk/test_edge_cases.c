/* Particular results, and bad input. */
#include <math.h>

#include "topk/problem.h"

static test_tensor vector_of(ptxelem_dtype dtype, int64_t length, const double *start, int given)
{
    test_tensor x = test_input(dtype, 1, &length, NULL, 0);
    for (int64_t i = 0; i < length; i++) test_set(dtype, test_at(&x, i), start[i % given]);
    test_upload(&x);
    return x;
}

/* With every strategy that can hold k. */
static void expect_indices(test_tensor x, bool smallest, int64_t k, const int64_t *wanted)
{
    for (int32_t strategy = PTXELEM_STRATEGY_AUTO; strategy <= PTXELEM_STRATEGY_SPLIT; strategy++) {
        if (strategy == PTXELEM_STRATEGY_THREAD && k > 8) continue;
        test_tensor indices = test_output(PTXELEM_I64, 1, &k, NULL, 0);
        OK(ptxelem_topk(NULL, &indices.view, &x.view, 0, k, &(ptxelem_topk_params){.smallest = smallest},
                        &(ptxelem_options){.strategy = strategy}));
        test_download(&indices);
        for (int64_t rank = 0; rank < k; rank++) ck_assert_int_eq(*(int64_t *)test_at(&indices, rank), wanted[rank]);
        test_free(&indices);
    }
    test_free(&x);
}

TEST(ties_go_to_the_lowest_indices)
{
    int64_t first[100];
    for (int i = 0; i < COUNT(first); i++) first[i] = i;
    expect_indices(vector_of(PTXELEM_F32, 65536, (double[]){1.5}, 1), false, COUNT(first), first);
}

TEST_LOOP(nans_rank_highest_and_tie, 4)
{
    static const double mixed[] = {INFINITY, -NAN, -INFINITY, NAN, 9};
    expect_indices(vector_of(all_types[_i], 1000, (double[]){NAN}, 1), false, 2, (int64_t[]){0, 1});
    expect_indices(vector_of(all_types[_i], 5, mixed, 5), false, 5, (int64_t[]){1, 3, 0, 4, 2});
    expect_indices(vector_of(all_types[_i], 5, mixed, 5), true, 5, (int64_t[]){2, 4, 0, 1, 3});
}

TEST_LOOP(zeros_of_both_signs_tie, 4)
{
    static const double zeros[] = {-0.0, 0.0, -1, -0.0, 1};
    expect_indices(vector_of(all_types[_i], 5, zeros, 5), false, 4, (int64_t[]){4, 0, 1, 3});
    expect_indices(vector_of(all_types[_i], 5, zeros, 5), true, 4, (int64_t[]){2, 0, 1, 3});
}

TEST(the_best_one_may_drop_its_axis)
{
    test_tensor x = vector_of(PTXELEM_I16, 4, (double[]){-7, 300, 5, 300}, 4);
    test_tensor value = test_output(PTXELEM_I16, 0, NULL, NULL, 0), index = test_output(PTXELEM_I32, 0, NULL, NULL, 0);
    OK(ptxelem_topk(&value.view, &index.view, &x.view, -1, 1, NULL, NULL));
    test_download(&value);
    test_download(&index);
    ck_assert_int_eq(*(int16_t *)test_at(&value, 0), 300);
    ck_assert_int_eq(*(int32_t *)test_at(&index, 0), 1);
    test_free(&x);
    test_free(&value);
    test_free(&index);
}

static ptxelem_tensor unplaced(ptxelem_dtype dtype, int64_t rows, int64_t length)
{
    return ptxelem_dense(NULL, dtype, 2, (int64_t[]){rows, length});
}

TEST(nothing_to_do_is_no_launch)
{
    static const int64_t cases[][3] = {{0, 9, 4}, {3, 9, 0}, {3, 0, 0}};
    for (int i = 0; i < COUNT(cases); i++) {
        ptxelem_tensor x = unplaced(PTXELEM_F32, cases[i][0], cases[i][1]);
        ptxelem_tensor values = unplaced(PTXELEM_F32, cases[i][0], cases[i][2]);
        ptxelem_plan plan;
        OK(ptxelem_topk(&values, NULL, &x, 1, cases[i][2], NULL, &(ptxelem_options){.plan_only = &plan}));
        ck_assert_int_eq(plan.launch_count, 0);
        if (cases[i][0] * cases[i][1] == 0) OK(ptxelem_topk(&values, NULL, &x, 1, cases[i][2], NULL, NULL));
    }
}

#define INVALID(call, reason, text) REFUSED(call, PTXELEM_INVALID_PROBLEM, PTXELEM_REASON_##reason, text)
#define UNSUPPORTED(call, reason, text) REFUSED(call, PTXELEM_UNSUPPORTED, PTXELEM_REASON_##reason, text)

TEST(bad_arguments_are_refused_and_nothing_is_written)
{
    test_tensor input = test_input(PTXELEM_F32, 2, (int64_t[]){3, 10}, NULL, 0);
    test_tensor values = test_output(PTXELEM_F32, 2, (int64_t[]){3, 4}, NULL, 0);
    test_tensor indices = test_output(PTXELEM_I64, 2, (int64_t[]){3, 4}, NULL, 0);
    const ptxelem_tensor *x = &input.view, *v = &values.view, *i = &indices.view;

    INVALID(ptxelem_topk(NULL, NULL, x, 1, 4, NULL, NULL), NULL_POINTER, "topk: values and indices are both NULL");
    INVALID(ptxelem_topk(v, i, NULL, 1, 4, NULL, NULL), NULL_POINTER, "x is NULL");
    INVALID(ptxelem_topk(v, i, x, 2, 4, NULL, NULL), INVALID_AXIS, "axis 2 is out of range for x, of rank 2");
    INVALID(ptxelem_topk(v, i, x, -3, 4, NULL, NULL), INVALID_AXIS, "expected -2 to 1");
    INVALID(ptxelem_topk(v, i, x, 1, -1, NULL, NULL), INVALID_ARGUMENT, "k is -1");
    INVALID(ptxelem_topk(v, i, x, 0, 4, NULL, NULL), AXIS_SHORTER_THAN_K, "extent 3 on axis 0; expected at least k, 4");
    ck_assert_int_eq(ptxelem_last_error()->given, 3);
    ck_assert_int_eq(ptxelem_last_error()->expected, 4);
    INVALID(ptxelem_topk(v, i, x, 1, 5, NULL, NULL), SHAPE_MISMATCH, "values has extent 4 on axis 1; expected 5");
    INVALID(ptxelem_topk(v, i, x, 1, 4, &(ptxelem_topk_params){.reserved = {0, 0, 1}}, NULL), INVALID_ARGUMENT,
            "params.reserved");

    ptxelem_tensor other = ptxelem_slice(i, 1, 0, 3, 1);
    INVALID(ptxelem_topk(v, &other, x, 1, 4, NULL, NULL), SHAPE_MISMATCH, "indices has extent 3 on axis 1; expected 4");
    other = *i;
    other.dtype = PTXELEM_U32;
    INVALID(ptxelem_topk(v, &other, x, 1, 4, NULL, NULL), TYPE_MISMATCH, "indices has type u32; expected i64 or i32");
    INVALID(ptxelem_topk(&other, NULL, x, 1, 4, NULL, NULL), TYPE_MISMATCH, "values has type u32");
    other = *v;
    other.dtype = PTXELEM_I32;
    INVALID(ptxelem_topk(v, &other, x, 1, 4, NULL, NULL), OVERLAP, "values");
    other = ptxelem_slice(x, 1, 0, 4, 1);
    INVALID(ptxelem_topk(&other, i, x, 1, 4, NULL, NULL), OVERLAP, "values");
    INVALID(ptxelem_topk(x, NULL, x, 1, 10, NULL, NULL), OVERLAP, "values");
    other = ptxelem_real(1);
    INVALID(ptxelem_topk(v, i, &other, 0, 1, NULL, NULL), INVALID_ARGUMENT, "x is an immediate");

    static const ptxelem_dtype unordered[] = {PTXELEM_E4M3, PTXELEM_C64, PTXELEM_MASK};
    for (int t = 0; t < COUNT(unordered); t++) {
        other = ptxelem_slice(x, 0, 0, 1, 1);
        other.dtype = unordered[t];
        UNSUPPORTED(ptxelem_topk(NULL, i, &other, 1, 4, NULL, NULL), UNSUPPORTED_TYPE, "expected one of f16,");
    }

    test_unchanged(&input);
    test_unchanged(&values);
    test_unchanged(&indices);
    test_free(&input);
    test_free(&values);
    test_free(&indices);
}

static ptxelem_status plan_one_row(int64_t length, int64_t k, ptxelem_dtype index_type, ptxelem_strategy strategy)
{
    ptxelem_plan plan;
    ptxelem_tensor x = unplaced(PTXELEM_F32, 1, length), indices = unplaced(index_type, 1, k);
    return ptxelem_topk(NULL, &indices, &x, 1, k, NULL, &(ptxelem_options){.plan_only = &plan, .strategy = strategy});
}

TEST(a_strategy_that_cannot_run_is_refused)
{
    const int64_t long_axis = (int64_t)1 << 31;
    UNSUPPORTED(plan_one_row(1000, 9, PTXELEM_I64, PTXELEM_STRATEGY_THREAD), UNSUPPORTED_OPTION,
                "k is 9, but the registers of one thread hold 8");
    UNSUPPORTED(plan_one_row(1000, 257, PTXELEM_I64, PTXELEM_STRATEGY_WARP), UNSUPPORTED_OPTION, "one warp hold 256");
    UNSUPPORTED(plan_one_row(long_axis, 1, PTXELEM_I64, PTXELEM_STRATEGY_WARP), UNSUPPORTED_OPTION,
                "2147483647 at most");
    UNSUPPORTED(plan_one_row(long_axis, long_axis, PTXELEM_I64, PTXELEM_STRATEGY_BLOCK), SHARED_MEMORY_EXCEEDED,
                "for k = 2147483648");
}

TEST(the_longest_axes_can_be_planned)
{
    const int64_t most_for_i32 = (int64_t)1 << 31, longest = PTXELEM_MAX_SIZE / 8;
    OK(plan_one_row(most_for_i32, 1, PTXELEM_I32, PTXELEM_STRATEGY_AUTO));
    INVALID(plan_one_row(most_for_i32 + 1, 1, PTXELEM_I32, PTXELEM_STRATEGY_AUTO), SIZE_OVERFLOW, "expected i64");
    for (int64_t k = 1; k <= longest; k *= 2) OK(plan_one_row(longest, k, PTXELEM_I64, PTXELEM_STRATEGY_AUTO));
}

TEST(too_little_workspace_is_refused)
{
    int64_t length = 30000;
    test_tensor x = test_input(PTXELEM_F32, 1, &length, NULL, 0), y = test_output(PTXELEM_F32, 1, &length, NULL, 0);
    ptxelem_plan plan;
    OK(ptxelem_topk(&y.view, NULL, &x.view, 0, length, NULL, &(ptxelem_options){.plan_only = &plan}));
    REFUSED(ptxelem_topk(&y.view, NULL, &x.view, 0, length, NULL, &(ptxelem_options){.no_allocate = 1}),
            PTXELEM_WORKSPACE_TOO_SMALL, PTXELEM_REASON_WORKSPACE_TOO_SMALL, "the workspace has 0 bytes");
    ck_assert_int_eq(ptxelem_last_error()->expected, (int64_t)plan.minimum_workspace);
    test_unchanged(&y);
    test_free(&x);
    test_free(&y);
}
