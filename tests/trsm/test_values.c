/* Ill-conditioned and singular triangles, special values, and refusals. */
#include <math.h>
#include <string.h>

#include "trial.h"

enum { WAYS = 3 };

/* As the library likes, in one launch, and in small parts with GEMMs between them. */
static recipe in_way(int way, ptxelem_dtype dtype, int64_t m, int64_t n)
{
    recipe r = trial_draw(dtype, m, n);
    r.force.most_rows = (int64_t[WAYS]){0, m, 32}[way];
    return r;
}

TEST_LOOP(the_residual_is_within_four_times_the_references, 2 * WAYS * (KAHAN + 1))
{
    test_seed((uint64_t)_i);
    recipe r = in_way(_i / 2 % WAYS, _i & 1 ? PTXELEM_F64 : PTXELEM_F32, 300, 7);
    r.kind = (triangle)(_i / 2 / WAYS);
    r.is_unit = false;
    ck_assert_double_le(trial_run(&r), 4);
}

TEST_LOOP(alpha_0_gives_zeros_whatever_a_and_b_hold, 2 * WAYS)
{
    recipe r = in_way(_i / 2, _i & 2 ? PTXELEM_F64 : PTXELEM_F32, 140, 9);
    r.has_alpha = true;
    r.is_alpha_in_memory = _i & 1;
    r.alpha = 0;
    trial t;
    trial_make(&t, &r);
    memset(t.a.host, 0xff, t.a.bytes);
    memset(t.b.host, 0xff, t.b.bytes);
    trial_solve(&t);
    for (int64_t k = 0; k < t.b.count; k++) ck_assert(test_get(r.dtype, test_at(&t.b, k)) == 0);
    trial_free(&t);
}

/* A zero on the diagonal, or an element of b with every bit set, like an unknown that is yet to be posted. */
TEST_LOOP(infinity_and_nan_spread_only_to_later_rows, 4 * WAYS)
{
    enum { M = 140, N = 3, ROW = 41, COLUMN = 1 };
    bool is_singular = _i & 1;
    recipe r = in_way(_i / 4, _i & 2 ? PTXELEM_F64 : PTXELEM_F32, M, N);
    r.is_upper = r.is_unit = false;
    trial t;
    trial_make(&t, &r);
    if (is_singular)
        test_set(r.dtype, test_at(&t.a, ROW * M + ROW), 0);
    else
        memset(test_at(&t.b, ROW * N + COLUMN), 0xff, ptxelem_dtype_size(r.dtype));
    trial_solve(&t);
    for (int64_t k = 0; k < t.b.count; k++) {
        bool is_reached = k / N >= ROW && (is_singular || k % N == COLUMN);
        ck_assert_int_eq(!isfinite(test_get(r.dtype, test_at(&t.b, k))), is_reached);
    }
    trial_free(&t);
}

TEST_LOOP(the_same_call_gives_the_same_bits, WAYS)
{
    trial t[2];
    for (int turn = 0; turn < 2; turn++) {
        test_seed(1);
        recipe r = in_way(_i, PTXELEM_F32, test_on_gpu() ? 900 : 150, test_on_gpu() ? 300 : 10);
        trial_make(&t[turn], &r);
        trial_solve(&t[turn]);
    }
    ck_assert_mem_eq(t[0].b.host, t[1].b.host, t[0].b.bytes);
    trial_free(&t[0]);
    trial_free(&t[1]);
}

TEST(empty_problems_launch_nothing)
{
    for (int64_t m = 0; m <= 3; m += 3) {
        ptxelem_tensor a = ptxelem_matrix(NULL, PTXELEM_F32, m, m, 3, PTXELEM_ROW_MAJOR);
        ptxelem_tensor b = ptxelem_matrix(NULL, PTXELEM_F32, m, 3 - m, 3, PTXELEM_ROW_MAJOR);
        a.fill = PTXELEM_LOWER;
        ptxelem_plan plan;
        OK(ptxelem_trsm(&b, PTXELEM_LEFT, NULL, &a, &(ptxelem_options){.plan_only = &plan}));
        ck_assert_int_eq(plan.launch_count, 0);
    }
}

TEST(bad_input_is_refused_and_nothing_is_written)
{
    trial t;
    trial_make(&t, &(recipe){PTXELEM_F32, 6, 4, .alpha = 2, .has_alpha = true, .is_alpha_in_memory = true});
    trial_upload(&t);
    REFUSED_AFTER(bad.a.view.fill = PTXELEM_FULL, INVALID_PROBLEM, INVALID_ARGUMENT, "trsm: a is a full matrix");
    REFUSED_AFTER(bad.a.view.shape[1] = 5, INVALID_PROBLEM, SHAPE_MISMATCH, "6 rows and 5 columns");
    REFUSED_AFTER(bad.b.view.shape[0] = 5, INVALID_PROBLEM, SHAPE_MISMATCH, "a has 6 rows, but b has 5 rows");
    REFUSED_AFTER(bad.a.view.dtype = bad.b.view.dtype = PTXELEM_BF16, UNSUPPORTED, UNSUPPORTED_TYPE, "b has type bf16");
    REFUSED_AFTER(bad.a.view.dtype = PTXELEM_F16, INVALID_PROBLEM, TYPE_MISMATCH, "a has type f16; expected f32");
    REFUSED_AFTER(bad.b.view.data = t.a.view.data, INVALID_PROBLEM, OVERLAP, "b");
    REFUSED_AFTER(bad.b.view.strides[1] = 0, INVALID_PROBLEM, OVERLAP, "b");
    REFUSED_AFTER(bad.alpha.view.data = t.b.view.data, INVALID_PROBLEM, OVERLAP, "alpha");
    REFUSED(ptxelem_trsm(&t.b.view, 2, NULL, &t.a.view, NULL), PTXELEM_INVALID_PROBLEM, PTXELEM_REASON_INVALID_ARGUMENT,
            "side is 2");
    test_unchanged(&t.a);
    test_unchanged(&t.b);
    trial_free(&t);
}
