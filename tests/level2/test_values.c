/* Zeros, infinities and the ends of the range. */
#include <math.h>

#include "trial.h"

TEST_LOOP(no_columns_still_scale_y, 2 * ROUTES)
{
    trial t;
    trial_make(&t, &(recipe){GEMV, PTXELEM_F32, 2, 0, .arrangement = (arrangement)(_i % 2), .route = (route)(_i / 2),
                             .alpha = INFINITY, .beta = 2});
    t.a.view.data = t.x.view.data = NULL;
    for (int i = 0; i < 2; i++) set(&t.y, i, 3);
    trial_run(&t);
    for (int i = 0; i < 2; i++) ck_assert(get(&t.y, i) == 6);
    trial_free(&t);
}

TEST_LOOP(nothing_to_write_launches_nothing, OPERATIONS)
{
    bool is_general = _i == GEMV || _i == GER;
    ptxelem_plan plan = {.launch_count = -1};
    try_recipe(&(recipe){(operation)_i, PTXELEM_F32, 0, is_general ? 3 : 0, .fill = is_general ? 0 : PTXELEM_LOWER,
                         .alpha = 1, .options.plan_only = &plan});
    ck_assert_int_eq(plan.launch_count, 0);
}

TEST(null_scalars_are_one_and_zero)
{
    trial t;
    trial_make(&t, &(recipe){GEMV, PTXELEM_F64, 33, 33, .alpha = 1});
    for (int i = 0; i < 33 * 33; i++) set(&t.a, i, 1);
    for (int i = 0; i < 33; i++) set(&t.x, i, 1);
    test_upload(&t.a);
    test_upload(&t.x);
    OK(ptxelem_gemv(&t.y.view, NULL, &t.a.view, &t.x.view, NULL, NULL));
    test_download(&t.y);
    for (int i = 0; i < 33; i++) ck_assert(get(&t.y, i) == 33);
    trial_free(&t);
}

TEST_LOOP(narrow_sums_are_made_in_f32, 2 * ROUTES)
{
    trial t;
    trial_make(&t, &(recipe){GEMV, PTXELEM_F16, 2, 8192, .arrangement = (arrangement)(_i % 2), .route = (route)(_i / 2),
                             .alpha = 1.0 / 1024});
    for (int i = 0; i < 2 * 8192; i++) set(&t.a, i, 16);
    for (int i = 0; i < 8192; i++) set(&t.x, i, 1);
    trial_run(&t);
    for (int i = 0; i < 2; i++) ck_assert(get(&t.y, i) == 128);
    trial_free(&t);
}

/* The rows above it have no term in an unknown, and not a term of 0 times it. */
TEST_LOOP(an_infinity_reaches_only_the_rows_below, 8)
{
    enum { N = 200, AT = 150 };
    trial t;
    trial_make(&t, &(recipe){_i & 4 ? TRSV : TRMV, PTXELEM_F32, N, N, .arrangement = (arrangement)(_i & 1),
                             .offset = _i & 2, .fill = PTXELEM_LOWER});
    set(&t.x, AT, INFINITY);
    trial_run(&t);
    for (int i = 0; i < N; i++) ck_assert_int_eq(isfinite(creall(get(&t.x, i))) != 0, i < AT);
    trial_free(&t);
}

TEST_LOOP(a_singular_triangle_gives_no_numbers, 2)
{
    enum { N = 300, AT = 70 };
    trial t;
    trial_make(&t, &(recipe){TRSV, _i ? PTXELEM_F64 : PTXELEM_F32, N, N, .fill = PTXELEM_LOWER});
    set(&t.a, AT * N + AT, 0);
    trial_run(&t);
    ck_assert(isinf(creall(get(&t.x, AT))));
    for (int i = 0; i < N; i++) ck_assert_int_eq(isfinite(creall(get(&t.x, i))) != 0, i < AT);
    trial_free(&t);
}

/* That NaN is how the blocks of a solve mark an unknown that has not arrived. */
TEST_LOOP(a_nan_with_every_bit_set_does_not_hang_a_solve, 2)
{
    enum { N = 260 };
    trial t;
    trial_make(&t, &(recipe){TRSV, _i ? PTXELEM_F64 : PTXELEM_F32, N, N, .fill = PTXELEM_LOWER});
    for (size_t i = 0; i < t.x.bytes; i++) t.x.host[i] = 0xff;
    trial_run(&t);
    for (int i = 0; i < N; i++) ck_assert(isnan(creall(get(&t.x, i))));
    trial_free(&t);
}

TEST_LOOP(a_divisor_needs_no_reciprocal, 4)
{
    static const long double scales[] = {0x1p-140L, 0x1p126L, 0x1p-1060L, 0x1p1022L};
    static const long double a[] = {3, 0, 1, 2}, b[] = {3, 2};
    trial t;
    trial_make(&t, &(recipe){TRSV, _i < 2 ? PTXELEM_F32 : PTXELEM_F64, 2, 2, .fill = PTXELEM_LOWER});
    for (int i = 0; i < COUNT(a); i++) set(&t.a, i, a[i] * scales[_i]);
    for (int i = 0; i < COUNT(b); i++) set(&t.x, i, b[i] * scales[_i]);
    trial_run(&t);
    ck_assert(get(&t.x, 0) == 1);
    ck_assert(get(&t.x, 1) == 0.5);
    trial_free(&t);
}

TEST_LOOP(a_full_symmetric_matrix_stays_symmetric, 2)
{
    enum { N = 70 };
    trial t;
    trial_make(&t, &(recipe){_i ? SYR2 : SYR, PTXELEM_F32, N, N, .alpha = 0.3F});
    for (int64_t i = 0; i < t.a.count; i++) set(&t.a, i, get(&t.a, i % N * N + i / N));
    trial_run(&t);
    trial_check(&t);
    for (int64_t i = 0; i < t.a.count; i++) ck_assert(get(&t.a, i) == get(&t.a, i % N * N + i / N));
    trial_free(&t);
}

/* A broadcast matrix and vector, so that no memory is needed for them. */
GPU_TEST(more_terms_than_32_bits_count)
{
    const int64_t n = ((int64_t)1 << 32) + 5;
    trial t;
    trial_make(&t, &(recipe){GEMV, PTXELEM_F64, 1, 1, .alpha = 1});
    set(&t.a, 0, 1);
    set(&t.x, 0, 1);
    test_upload(&t.a);
    test_upload(&t.x);
    ptxelem_tensor a = ptxelem_broadcast(&t.a.view, 2, (int64_t[]){1, n}), x = ptxelem_broadcast(&t.x.view, 1, &n);
    OK(ptxelem_gemv(&t.y.view, NULL, &a, &x, NULL, NULL));
    test_download(&t.y);
    ck_assert(get(&t.y, 0) == (long double)n);
    trial_free(&t);
}
