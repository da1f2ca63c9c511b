/* Particular inputs with known results, under every strategy. */
#include <math.h>

#include "reduce/trial.h"

enum { STRATEGIES = PTXELEM_STRATEGY_SPLIT + 1 };

typedef struct {
    long double first, second;
} outcome;

static test_tensor vector_of(ptxelem_dtype dtype, const long double *values, int count, int64_t n, long double rest)
{
    test_tensor x = test_input(dtype, 1, &n, NULL, 0);
    for (int64_t i = 0; i < n; i++) test_set(dtype, test_at(&x, i), i < count ? values[i] : rest);
    return x;
}

#define LIST(...) (const long double[]){__VA_ARGS__}, COUNT(((const long double[]){__VA_ARGS__}))
#define VECTOR(dtype, ...) vector_of(dtype, LIST(__VA_ARGS__), COUNT(((const long double[]){__VA_ARGS__})), 0)
#define FILLED(dtype, n, value) vector_of(dtype, NULL, 0, n, value)

static long double take_value(test_tensor *y)
{
    test_download(y);
    long double value = test_get((ptxelem_dtype)y->view.dtype, test_at(y, 0));
    test_free(y);
    return value;
}

/* Reduces all of x to its own type, and frees it. */
static outcome reduce(operation op, test_tensor x, int strategy)
{
    ptxelem_dtype dtype = output_type(op, (ptxelem_dtype)x.view.dtype, false);
    test_tensor first = test_output(dtype, 0, NULL, NULL, 0);
    test_tensor second = test_output(is_indexed(op) ? PTXELEM_I64 : dtype, 0, NULL, NULL, 0);
    bool has_second = is_indexed(op) || op == VAR_MEAN;
    test_upload(&x);
    OK(call(op, &first.view, has_second ? &second.view : NULL, &x.view, NULL,
            &(ptxelem_options){.strategy = strategy}));
    outcome result = {take_value(&first), take_value(&second)};
    test_free(&x);
    return result;
}

#define WITHIN_ULPS(dtype, got, expected, ulps)                                                                        \
    ck_assert_ldouble_le(fabsl((got) - (expected)), (ulps)*test_ulp(dtype, expected))

TEST_LOOP(nan_infinity_and_ties, STRATEGIES)
{
    for (ptxelem_dtype t = PTXELEM_F16; t <= PTXELEM_F64; t++) {
        ck_assert_ldouble_nan(reduce(MAX, VECTOR(t, 1, NAN, 9, NAN), _i).first);
        outcome best = reduce(MAX_INDEXED, VECTOR(t, 1, -NAN, 9, NAN), _i);
        ck_assert(isnan(best.first) && best.second == 1);
        ck_assert_ldouble_eq(reduce(MIN_INDEXED, VECTOR(t, -INFINITY, NAN, -NAN), _i).second, 1);
        best = reduce(MAX_INDEXED, VECTOR(t, -INFINITY), _i);
        ck_assert(best.first == -INFINITY && best.second == 0);
        ck_assert_ldouble_eq(reduce(MIN, VECTOR(t, INFINITY, INFINITY), _i).first, INFINITY);
        ck_assert_ldouble_eq(reduce(MAX_INDEXED, VECTOR(t, -1, -0.0L, 0), _i).second, 1);
        ck_assert_ldouble_eq(reduce(MIN_INDEXED, VECTOR(t, 1, 0, -0.0L), _i).second, 1);
        long double tiny = test_ulp(t, 0);
        best = reduce(MAX_INDEXED, VECTOR(t, 0, tiny, 2 * tiny, tiny), _i);
        ck_assert(best.first == 2 * tiny && best.second == 2);

        test_tensor x = vector_of(t, LIST(0, 0, 0, 1), 4096, 0);
        test_set(t, test_at(&x, 1024), 1);
        ck_assert_ldouble_eq(reduce(MAX_INDEXED, x, _i).second, 3);
    }
}
END_TEST

/* (1 + d)(1 - d) rounds to 1 in f32, so a product of pairs in that type would never move. */
TEST_LOOP(factors_close_to_one_keep_their_product, STRATEGIES)
{
    const int64_t pairs = 10000;
    const long double d = 0x1p-13L;
    test_tensor x = FILLED(PTXELEM_F32, 2 * pairs, 1 + d);
    for (int64_t i = 0; i < pairs; i++) test_set(PTXELEM_F32, test_at(&x, 2 * i), 1 - d);
    long double product = reduce(PROD, x, _i).first;
    WITHIN_ULPS(PTXELEM_F32, product, powl(1 - d * d, pairs), 1);
}
END_TEST

TEST_LOOP(integers_at_the_ends_of_their_range, STRATEGIES)
{
    ck_assert_ldouble_eq(reduce(MAX_INDEXED, FILLED(PTXELEM_I8, 999, -128), _i).second, 0);
    ck_assert_ldouble_eq(reduce(MIN_INDEXED, FILLED(PTXELEM_U64, 99, UINT64_MAX), _i).second, 0);
    ck_assert_ldouble_eq(reduce(SUM, VECTOR(PTXELEM_I64, 0x1p53L, 1), _i).first, 0x1p53L + 1);
    ck_assert_ldouble_eq(reduce(MEAN, VECTOR(PTXELEM_I8, -128, -127), _i).first, -127);
    ck_assert_ldouble_eq(reduce(MEAN, FILLED(PTXELEM_U32, 70, UINT32_MAX), _i).first, UINT32_MAX);
}
END_TEST

TEST_LOOP(accumulators_are_wide, STRATEGIES)
{
    ck_assert_ldouble_eq(reduce(MEAN, FILLED(PTXELEM_F16, 70000, 1), _i).first, 1);

    test_tensor x = FILLED(PTXELEM_F16, 2 * 8192, 1), y = test_output(PTXELEM_F16, 1, (int64_t[]){2}, NULL, 0);
    ptxelem_tensor matrix = ptxelem_reshape(&x.view, 2, (int64_t[]){8192, 2});
    test_upload(&x);
    OK(ptxelem_sum(&y.view, &matrix, &(ptxelem_axes){1, {0}}, &(ptxelem_options){.strategy = _i}));
    test_download(&y);
    for (int i = 0; i < 2; i++) ck_assert_ldouble_eq(test_get(PTXELEM_F16, test_at(&y, i)), 8192);
    test_free(&x);
    test_free(&y);
}
END_TEST

TEST_LOOP(norms_keep_their_range, STRATEGIES)
{
    static const struct {
        ptxelem_dtype dtype;
        long double unit;
    } cases[] = {
        {PTXELEM_F32, 1e25L},     {PTXELEM_F32, 1e-30L},     {PTXELEM_F32, 0x1p-149L},  {PTXELEM_F32, 0x1.8p125L},
        {PTXELEM_F64, 1e200L},    {PTXELEM_F64, 1e-200L},    {PTXELEM_F64, 0x1p-1074L}, {PTXELEM_F64, 0x1.8p1021L},
        {PTXELEM_BF16, 0x1p100L}, {PTXELEM_BF16, 0x1p-100L}, {PTXELEM_F16, 8192},
    };
    for (int i = 0; i < COUNT(cases); i++) {
        ptxelem_dtype t = cases[i].dtype;
        long double norm =
            reduce(NORM_L2, vector_of(t, LIST(3 * cases[i].unit, 0, -4 * cases[i].unit), 50, 0), _i).first;
        WITHIN_ULPS(t, norm, 5 * cases[i].unit, 2);
    }
    long double norm = reduce(NORM_L2, vector_of(PTXELEM_F32, LIST(1e-30L), 101, 1e30L), _i).first;
    WITHIN_ULPS(PTXELEM_F32, norm, 1e31L, 4);
}
END_TEST

TEST_LOOP(logsumexp_keeps_its_range, STRATEGIES)
{
    for (ptxelem_dtype t = PTXELEM_F32; t <= PTXELEM_F64; t++) {
        ck_assert_ldouble_eq(reduce(LOGSUMEXP, FILLED(t, 100, -INFINITY), _i).first, -INFINITY);
        ck_assert_ldouble_eq(reduce(LOGSUMEXP, FILLED(t, 100, INFINITY), _i).first, INFINITY);
        ck_assert_ldouble_eq(reduce(LOGSUMEXP, VECTOR(t, 0x1p127L, -0x1p127L), _i).first, 0x1p127L);
        long double y = reduce(LOGSUMEXP, VECTOR(t, -5000, -5000), _i).first;
        WITHIN_ULPS(t, y, logl(2) - 5000, 1);

        test_tensor masked = FILLED(t, 32768, -INFINITY);
        for (int i = 32766; i < 32768; i++) test_set(t, test_at(&masked, i), 0);
        y = reduce(LOGSUMEXP, masked, _i).first;
        WITHIN_ULPS(t, y, logl(2), 4);
    }
}
END_TEST

TEST_LOOP(variance_is_stable, STRATEGIES)
{
    enum { N = 3001 };
    for (int has_outlier = 0; has_outlier < 2; has_outlier++) {
        long double values[N];
        for (int i = 0; i < N; i++) values[i] = test_round(PTXELEM_F32, 1e6 + test_uniform(-1, 1));
        if (has_outlier) values[0] = 0;
        expectation expected[2];
        expect(expected, VAR_MEAN, PTXELEM_F32, values, N);
        outcome got = reduce(VAR_MEAN, vector_of(PTXELEM_F32, values, N, N, 0), _i);
        ck_assert_ldouble_eq_tol(got.first, expected[0].value, 1e-5L * expected[0].value);
        WITHIN_ULPS(PTXELEM_F32, got.second, expected[1].value, 1);
    }
    outcome constant = reduce(VAR_MEAN, FILLED(PTXELEM_F32, 777, 0x1.234p127L), _i);
    ck_assert(constant.first == 0 && constant.second == 0x1.234p127L);
    ck_assert_ldouble_eq(reduce(VAR_MEAN, VECTOR(PTXELEM_F32, 1e30L, -1e30L, 1), _i).first, INFINITY);
}
END_TEST

TEST(variance_takes_any_correction)
{
    static const long double expected[][2] = {{0, 1.25L}, {1.5L, 2}, {-1, 1}, {4, INFINITY}, {9, INFINITY}};
    test_tensor x = VECTOR(PTXELEM_F64, 1, 2, 3, 4);
    test_upload(&x);
    for (int i = 0; i < COUNT(expected); i++) {
        test_tensor var = test_output(PTXELEM_F64, 0, NULL, NULL, 0);
        OK(ptxelem_var_mean(&var.view, NULL, &x.view, NULL, (double)expected[i][0], NULL));
        ck_assert_ldouble_eq(take_value(&var), expected[i][1]);
    }
    test_free(&x);
}
END_TEST

TEST(an_empty_axis_gives_the_identity)
{
    static const long double identities[OPERATIONS] = {
        [MEAN] = NAN, [PROD] = 1, [ALL] = 1, [VAR_MEAN] = NAN, [LOGSUMEXP] = -INFINITY,
    };
    ptxelem_tensor x = ptxelem_dense(NULL, PTXELEM_BF16, 2, (int64_t[]){300, 0});
    for (operation op = SUM; op < OPERATIONS; op++) {
        if (op >= MAX && op <= MIN_INDEXED) continue;
        test_tensor y = test_output(output_type(op, PTXELEM_BF16, false), 1, (int64_t[]){300}, NULL, 0);
        for (int i = 0; i < 300; i++) test_set((ptxelem_dtype)y.view.dtype, test_at(&y, i), 7);
        test_upload(&y);
        OK(call(op, &y.view, NULL, &x, &(ptxelem_axes){1, {1}}, NULL));
        test_download(&y);
        for (int i = 0; i < 300; i++) {
            long double got = test_get((ptxelem_dtype)y.view.dtype, test_at(&y, i));
            ck_assert_msg(isnan(identities[op]) ? isnan(got) : got == identities[op], "%s", operation_names[op]);
        }
        test_free(&y);
    }

    ptxelem_plan plan;
    ptxelem_tensor nothing = ptxelem_dense(NULL, PTXELEM_BF16, 1, (int64_t[]){0});
    OK(ptxelem_reduce_max(&nothing, NULL, &x, &(ptxelem_axes){1, {0}}, NULL));
    OK(ptxelem_sum(&nothing, &x, &(ptxelem_axes){1, {0}}, &(ptxelem_options){.plan_only = &plan}));
    ck_assert_int_eq(plan.launch_count, 0);
}
END_TEST

TEST_LOOP(conjugated_views, 4)
{
    test_tensor x = FILLED(PTXELEM_C64, 5, 1), y = test_output(PTXELEM_C64, 0, NULL, NULL, 0);
    for (int i = 0; i < 5; i++) ((float *)test_at(&x, i))[1] = 2;
    test_upload(&x);
    x.view.conjugate = _i & 1, y.view.conjugate = _i >> 1 & 1;
    OK(ptxelem_sum(&y.view, &x.view, NULL, NULL));
    test_download(&y);
    const float *sum = test_at(&y, 0);
    ck_assert(sum[0] == 5 && sum[1] == (_i == 1 || _i == 2 ? -10 : 10));
    test_free(&x);
    test_free(&y);
}
END_TEST

TEST(no_axes_works_in_place)
{
    test_tensor x = FILLED(PTXELEM_F32, 1001, -3);
    test_upload(&x);
    OK(ptxelem_norm_l2(&x.view, &x.view, &(ptxelem_axes){0}, NULL));
    test_download(&x);
    for (int i = 0; i < 1001; i++) ck_assert_ldouble_eq(test_get(PTXELEM_F32, test_at(&x, i)), 3);
    test_free(&x);
}
END_TEST

TEST(streams_add_to_a_shared_sum)
{
    ptxelem_stream streams[3];
    for (int s = 0; s < COUNT(streams); s++) OK(ptxelem_stream_create(&streams[s], 0));
    for (ptxelem_dtype dtype = PTXELEM_F16; dtype <= PTXELEM_MASK; dtype++) {
        if (!takes(SUM, dtype)) continue;
        bool adds_narrow = dtype == PTXELEM_F16 || ptxelem_dtype_size(dtype) >= 4;
        for (int wide = !adds_narrow; wide < 2; wide++) {
            test_tensor x = FILLED(dtype, 300, 1);
            test_tensor total = test_output(output_type(SUM, dtype, wide), 1, (int64_t[]){1}, NULL, 0);
            test_set((ptxelem_dtype)total.view.dtype, test_at(&total, 0), 5);
            test_upload(&x);
            test_upload(&total);
            for (int s = 0; s < COUNT(streams); s++) {
                ptxelem_options options = {.stream = streams[s], .strategy = s ? 0 : PTXELEM_STRATEGY_SPLIT};
                OK(ptxelem_shared_sum(&total.view, &x.view, &options));
            }
            for (int s = 0; s < COUNT(streams); s++) OK(ptxelem_stream_synchronize(streams[s]));

            ptxelem_plan plan;
            OK(ptxelem_shared_sum(&total.view, &x.view, &(ptxelem_options){.plan_only = &plan}));
            ck_assert(!plan.bit_stable);
            ck_assert_ldouble_eq(take_value(&total), 905);
            test_free(&x);
        }
    }
    for (int s = 0; s < COUNT(streams); s++) OK(ptxelem_stream_destroy(streams[s]));
}
END_TEST

TEST(an_operation_can_be_chosen_at_run_time)
{
    const long double expected[] = {-1, -12, -0.5L, 3, -4, 4, 1, 1, 7, 5, logl(expl(3) + expl(-4))};
    test_tensor x = VECTOR(PTXELEM_F32, 3, -4);
    test_upload(&x);
    for (ptxelem_reduction op = PTXELEM_REDUCE_SUM; op <= PTXELEM_REDUCE_LOGSUMEXP; op++) {
        bool is_truth = op == PTXELEM_REDUCE_ANY || op == PTXELEM_REDUCE_ALL;
        test_tensor y = test_output(is_truth ? PTXELEM_MASK : PTXELEM_F32, 0, NULL, NULL, 0);
        OK(ptxelem_reduce(&y.view, NULL, op, &x.view, NULL, NULL));
        ck_assert_ldouble_eq_tol(take_value(&y), expected[op], 1e-6L);
        if (op != PTXELEM_REDUCE_MAX && op != PTXELEM_REDUCE_MIN) continue;
        test_tensor index = test_output(PTXELEM_I32, 0, NULL, NULL, 0);
        OK(ptxelem_reduce(NULL, &index.view, op, &x.view, NULL, NULL));
        ck_assert_ldouble_eq(take_value(&index), op == PTXELEM_REDUCE_MIN);
    }
    test_free(&x);
}
END_TEST

/* Each sum reads what the one before has just written, with nothing but dependent launch between them. */
TEST(a_chain_of_calls_keeps_its_order)
{
    const int calls = test_on_gpu() ? 200 : 4;
    test_tensor x = FILLED(PTXELEM_I32, 50000, 1);
    test_upload(&x);
    for (int i = 0; i < calls; i++) {
        ptxelem_tensor from = ptxelem_slice(&x.view, 0, i % 2, 49999 + i % 2, 1);
        ptxelem_tensor to = ptxelem_slice(&x.view, 0, i % 2 ? 0 : 49999, i % 2 ? 1 : 50000, 1);
        OK(ptxelem_sum(&to, &from, NULL, &(ptxelem_options){.strategy = i % 4 < 2 ? 0 : PTXELEM_STRATEGY_SPLIT}));
    }
    ck_assert_ldouble_eq(take_value(&x), 1 + 49998 * calls);
}
END_TEST
