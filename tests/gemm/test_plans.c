/* What a plan says, and calls that a recipe cannot describe. */
#include <string.h>

#include "gemm/form.h"
#include "variants.h"

static const ptxelem_dtype types[] = {PTXELEM_BF16, PTXELEM_F32, PTXELEM_F64, PTXELEM_C64, PTXELEM_E4M3};

TEST_LOOP(a_plan_describes_the_call_and_writes_nothing, COUNT(types))
{
    recipe r = plain(types[_i], 300, 200, 100);
    trial t;
    trial_make(&t, &r);
    ck_assert(trial_upload(&t));
    for (int portable = 0; portable < 2; portable++) {
        ptxelem_plan plan, unplaced;
        OK(trial_call(&t, &(ptxelem_options){.plan_only = &plan, .portable = portable}));
        ck_assert_int_gt(plan.launch_count, 0);
        ck_assert_int_eq(test_part(plan.accumulator), test_part(summed_in(types[_i])));
        ck_assert(plan.bit_stable && plan.math == PTXELEM_MATH_DEFAULT);
        ck_assert_uint_le(plan.minimum_workspace, plan.preferred_workspace);
        r.portable = portable;
        OK(plan_recipe(&unplaced, &r));
        ck_assert_int_eq(unplaced.launch_count, plan.launch_count);
        for (int i = 0; i < plan.launch_count && i < PTXELEM_PLAN_LAUNCHES; i++) {
            ck_assert_str_eq(unplaced.launches[i].kernel, plan.launches[i].kernel);
            ck_assert(!portable || !strchr(plan.launches[i].target, 'a'));
        }
    }
    ck_assert_msg(trial_download(&t) && trial_is_unchanged(&t), "%s", t.failure);
    trial_free(&t);
}

TEST_LOOP_IF(a_large_f32_product_takes_the_mode_asked_for, PTXELEM_MATH_MAX_PERFORMANCE + 1, has_piece_kernels(),
             NO_PIECE_KERNELS)
{
    recipe r = plain(PTXELEM_F32, 4096, 4096, 4096);
    r.math = (ptxelem_math)_i;
    ptxelem_plan plan;
    OK(plan_recipe(&plan, &r));
    ck_assert_int_eq(plan.math, _i);
}

/* But for FP8, which may have to be widened. */
TEST_LOOP(small_products_need_no_workspace, COUNT(types) - 1)
{
    recipe r = plain(types[_i], 33, 17, 65);
    r.of[LEFT].spacing = r.of[RIGHT].spacing = SKEWED;
    ptxelem_plan plan;
    OK(plan_recipe(&plan, &r));
    ck_assert_uint_eq(plan.minimum_workspace, 0);
}

/* Odd strides make the large ones pack their operands. */
TEST_LOOP(a_plan_without_addresses_sizes_for_any_alignment, COUNT(types))
{
    recipe r = plain(types[_i], trials(1024, 48), trials(1024, 48), trials(512, 64));
    r.of[RIGHT].arrangement = BY_COLUMNS;
    r.data = SPARSE;
    ptxelem_plan unplaced, placed;
    OK(plan_recipe(&unplaced, &r));
    trial t;
    trial_make(&t, &r);
    ck_assert(trial_upload(&t));
    for (role which = LEFT; which <= RIGHT; which++) {
        ptxelem_tensor *x = &t.products->x[which].view;
        *x = ptxelem_slice(x, which == LEFT ? 1 : 0, 1, r.k, 1);
    }
    OK(trial_call(&t, &(ptxelem_options){.plan_only = &placed}));
    ck_assert_uint_le(placed.minimum_workspace, unplaced.minimum_workspace);
    trial_free(&t);
}

/* A workspace may start within a sector. The dry pass, which has none, must still choose as the live one does. */
TEST(only_an_operand_outside_scratch_counts_as_shifted)
{
    const pxe_sink sink = {.scratch = 0x10010, .scratch_used = 0x1000};
    pxe_gemm_matrix x = {.row_stride = 128, .column_stride = 4, .dtype = PTXELEM_F32};
    pxe_gemm_problem p = {.m = 8, .n = 8, .k = 32, .inner = 1, .outer = 1, .a = x, .b = x, .d = x};
    p.a.address = sink.scratch + 0x100;
    p.b.address = sink.scratch + sink.scratch_used;
    pxe_gemm_shape shape = pxe_gemm_shape_of(&sink, &p, PTXELEM_MATH_DEFAULT);
    ck_assert_int_eq(shape.a.skew, 0);
    ck_assert_int_eq(shape.b.skew, PXE_GEMM_SHIFTED_SKEW);
}

static double element(const test_tensor *x, int64_t index) { return (double)test_get(PTXELEM_F32, test_at(x, index)); }

/* The update of a blocked factorisation: a, b and d are blocks of one matrix, and c names d. */
TEST(blocks_of_one_matrix_may_be_operands)
{
    enum { SIDE = 40, PANEL = 9 };
    test_tensor x = test_output(PTXELEM_F32, 2, (int64_t[]){SIDE, SIDE}, NULL, 0);
    static double wanted[SIDE][SIDE];
    for (int i = 0; i < x.count; i++) {
        wanted[i / SIDE][i % SIDE] = (double)test_between(-9, 9);
        test_set(PTXELEM_F32, test_at(&x, i), wanted[i / SIDE][i % SIDE]);
    }
    test_upload(&x);
    ptxelem_tensor top = ptxelem_slice(&x.view, 0, 0, PANEL, 1), rest = ptxelem_slice(&x.view, 0, PANEL, SIDE, 1);
    ptxelem_tensor a = ptxelem_slice(&rest, 1, 0, PANEL, 1), b = ptxelem_slice(&top, 1, PANEL, SIDE, 1);
    ptxelem_tensor d = ptxelem_slice(&rest, 1, PANEL, SIDE, 1), c = d, alpha = ptxelem_integer(-1),
                   beta = ptxelem_real(1);
    OK(ptxelem_gemm(&d, &alpha, &a, &b, &beta, &c, NULL, NULL));
    test_download(&x);
    for (int i = PANEL; i < SIDE; i++)
        for (int j = PANEL; j < SIDE; j++)
            for (int l = 0; l < PANEL; l++) wanted[i][j] -= wanted[i][l] * wanted[l][j];
    for (int i = 0; i < x.count; i++) ck_assert_double_eq(element(&x, i), wanted[i / SIDE][i % SIDE]);
    test_free(&x);
}

/* Each call reads what the last wrote and overwrites what it read, and may start before that one ends. b shifts the
 * columns by one, so a stale element shows. */
TEST_LOOP(a_chain_of_calls_waits_for_each_result, 3)
{
    ptxelem_dtype dtype = (ptxelem_dtype[]){PTXELEM_BF16, PTXELEM_F32, PTXELEM_F64}[_i];
    int64_t heights[] = {3, trials(64, 9), 1000}, n = trials(512, 16), steps = trials(40, 4);
    test_tensor shift = test_input(dtype, 2, (int64_t[]){n, n}, NULL, 0);
    memset(shift.host, 0, shift.bytes);
    for (int64_t i = 0; i < n; i++) test_set(dtype, test_at(&shift, i * n + (i + 1) % n), 1);
    test_upload(&shift);
    ptxelem_options options = {0};
    OK(ptxelem_stream_create(&options.stream, 0));
    for (int h = 0; h < trials(3, 2); h++) {
        test_tensor x[2];
        for (int i = 0; i < 2; i++) x[i] = test_output(dtype, 2, (int64_t[]){heights[h], n}, NULL, 0);
        for (int64_t i = 0; i < x->count; i++) test_set(dtype, test_at(x, i), (long double)(i % 251));
        test_upload(x);
        for (int step = 0; step < steps; step++)
            OK(ptxelem_gemm(&x[1 - step % 2].view, NULL, &x[step % 2].view, &shift.view, NULL, NULL, NULL, &options));
        OK(ptxelem_stream_synchronize(options.stream));
        test_download(x);
        for (int64_t i = 0; i < x->count; i++)
            if (test_get(dtype, test_at(x, i - i % n + (i + steps) % n)) != (long double)(i % 251))
                ck_abort_msg("element %d of %d rows went astray", (int)i, (int)heights[h]);
        for (int i = 0; i < 2; i++) test_free(&x[i]);
    }
    OK(ptxelem_stream_destroy(options.stream));
    test_free(&shift);
}

/* More axes than a kernel has, none of which merge, since a and b are broadcast on every other one. */
TEST(a_batch_may_have_many_axes)
{
    enum { RANK = 7, K = 3 };
    int64_t shape[RANK] = {2, 3, 2, 4, 2, 2, 5}, strides[RANK];
    test_scatter_strides(strides, RANK, shape);
    test_tensor d = test_output(PTXELEM_F32, RANK, shape, strides, 0);
    test_tensor x[] = {test_input(PTXELEM_F32, RANK, (int64_t[]){2, 1, 2, 1, 2, 2, K}, NULL, 0),
                       test_input(PTXELEM_F32, RANK - 1, (int64_t[]){3, 1, 4, 1, K, 5}, NULL, 0)};
    for (test_tensor *one = x; one < x + 2; one++) {
        for (int i = 0; i < one->count; i++) test_set(PTXELEM_F32, test_at(one, i), (long double)test_between(-99, 99));
        test_upload(one);
    }
    OK(ptxelem_gemm(&d.view, NULL, &x[0].view, &x[1].view, NULL, NULL, NULL, NULL));
    test_download(&d);
    x[0].view = ptxelem_broadcast(&x[0].view, RANK, (int64_t[]){2, 3, 2, 4, 2, 2, K});
    x[1].view = ptxelem_broadcast(&x[1].view, RANK, (int64_t[]){2, 3, 2, 4, 2, K, 5});
    for (int i = 0; i < d.count; i++) {
        double wanted = 0;
        for (int l = 0; l < K; l++)
            wanted += element(&x[0], i / 5 * K + l) * element(&x[1], (i / 10 * K + l) * 5 + i % 5);
        ck_assert_double_eq(element(&d, i), wanted);
    }
    test_free(&d);
    test_free(&x[0]);
    test_free(&x[1]);
}

TEST(the_preferred_workspace_is_enough_for_the_preferred_launches)
{
    test_tensor a = test_input(PTXELEM_BF16, 2, (int64_t[]){16, 65536}, NULL, 0);
    test_tensor d = test_output(PTXELEM_BF16, 2, (int64_t[]){16, 16}, NULL, 0);
    ptxelem_tensor b = ptxelem_transpose(&a.view, PTXELEM_TRANSPOSE);
    ptxelem_plan pooled, given;
    OK(ptxelem_gemm(&d.view, NULL, &a.view, &b, NULL, NULL, NULL, &(ptxelem_options){.plan_only = &pooled}));
    ck_assert_uint_gt(pooled.preferred_workspace, 0);
    ptxelem_options options = {.workspace = a.device, pooled.preferred_workspace, .plan_only = &given};
    OK(ptxelem_gemm(&d.view, NULL, &a.view, &b, NULL, NULL, NULL, &options));
    ck_assert_str_eq(given.launches[0].kernel, pooled.launches[0].kernel);
    ck_assert_uint_eq(given.launches[0].grid[0], pooled.launches[0].grid[0]);
    test_free(&a);
    test_free(&d);
}
