/* The deals and the loads for triangles, forced on the kernels that have them. */
#include <string.h>

#include "trial.h"

static bool has_structured_loads(const pxe_gemm_variant *v)
{
    return v->a_may_have_structure || v->b_may_have_structure;
}

/* Whether the variant is the first with its tile, loop and mode for elements of its size. */
static bool is_first_of_its_kind(const pxe_gemm_variant *v)
{
    for (const pxe_gemm_variant *w = pxe_gemm_variants; w < v; w++)
        if (w->deals_triangles && w->loop == v->loop && w->math == v->math && w->turns == v->turns &&
            w->tile_m == v->tile_m && w->tile_n == v->tile_n && w->tile_k == v->tile_k &&
            pxe_dtypes[w->a_type].size == pxe_dtypes[v->a_type].size)
            return false;
    return v->deals_triangles && !has_structured_loads(v);
}

/* False if this device cannot run it. */
static bool is_runnable(const pxe_gemm_variant *v)
{
    ptxelem_device device;
    OK(ptxelem_device_facts(&device, 0));
    pxe_sink sink = {.device = &device, .options = &(ptxelem_options){0}};
    return v->kernel && v->shared_bytes <= device.shared_bytes_per_block && pxe_can_run(&sink, v->kernel);
}

static recipe forced(const pxe_gemm_variant *v, routine which, int64_t order, int64_t other)
{
    recipe r = plain(which, (ptxelem_dtype)v->a_type, order, other);
    draw_structure(&r);
    draw_layouts(&r);
    draw_scalars(&r);
    if (r.alpha == 0) r.alpha = 2;
    if (r.fill == PTXELEM_FULL) r.fill = PTXELEM_UPPER;
    r.math = (ptxelem_math)v->math;
    r.force.variant = v;
    return r;
}

/* The square matrix becomes the kernel's a, or if `is_b` its b, in an order that the kernel reads. */
static void suit(recipe *r, bool is_b)
{
    uint8_t order = is_b ? r->force.variant->b_order : r->force.variant->a_order;
    r->force.is_transposed = is_b;
    if (order == PXE_GEMM_ANY_ORDER) return;
    r->of[A].arrangement = (order == PXE_GEMM_ALONG_K) == (r->side == PTXELEM_LEFT) ? BY_ROWS : BY_COLUMNS;
}

TEST(every_kernel_with_structured_loads_is_right_around_its_tile)
{
    int tried = 0;
    for (const pxe_gemm_variant *v = pxe_gemm_variants; v < pxe_gemm_variants + pxe_gemm_variant_count; v++) {
        for (int n = 0; has_structured_loads(v) && is_runnable(v) && n < trials(8, v->loop == PXE_GEMM_SMALL ? 8 : 4);
             n++, tried++) {
            bool is_b = v->b_may_have_structure && n % 2;
            int64_t height = pxe_max(is_b ? v->tile_n : v->tile_m, v->tile_k), width = is_b ? v->tile_m : v->tile_n;
            int64_t order = height * test_between(1, trials(4, height > 64 ? 2 : 4)) +
                            (chance(30) ? 0 : test_between(1 - height / 2, height / 2));
            recipe r = forced(v, n / 2 % 2 ? SYMM : TRMM, order, test_between(1, trials(2, 1) * width));
            suit(&r, is_b);
            if (v->teams > 1 || (test_on_gpu() && chance(25))) draw_batch(&r);
            r.force.splits = v->deals_triangles && chance(50) ? (int32_t)test_between(2, 4) : 1;
            ptxelem_plan plan;
            ck_assert_msg(try_recipe(r, &plan), "%s: %s", v->kernel->name, ptxelem_last_error()->message);
            ck_assert(launches(&plan, v->kernel->name) && !launches(&plan, "expand"));
        }
    }
    ck_assert_int_gt(tried, 0);
}
END_TEST

TEST(every_kernel_that_takes_partners_does_syr2k_in_one_product)
{
    int tried = 0;
    for (const pxe_gemm_variant *v = pxe_gemm_variants; v < pxe_gemm_variants + pxe_gemm_variant_count; v++) {
        for (int n = 0; v->a_may_have_structure && v->a_order == v->b_order && is_runnable(v) && n < 4; n++, tried++) {
            int64_t k = n % 2 ? test_between(1, 5) * v->tile_k : test_between(1, (n ? 5 : 1) * (int64_t)v->tile_k);
            recipe r = forced(v, SYR2K, test_between(1, v->tile_m + 9), k);
            if (v->teams > 1) draw_batch(&r);
            r.force.splits = n < 2 || !v->splits ? 1 : 3;
            ptxelem_plan plan;
            ck_assert_msg(try_recipe(r, &plan), "%s: %s", v->kernel->name, ptxelem_last_error()->message);
            int products = 0;
            for (int i = 0; i < plan.launch_count; i++) products += !strcmp(plan.launches[i].kernel, v->kernel->name);
            ck_assert_int_eq(products, 1);
        }
    }
    ck_assert_int_gt(tried, 0);
}
END_TEST

TEST(a_symmetric_matrix_is_written_out_in_the_order_that_the_kernel_reads)
{
    int tried = 0;
    for (const pxe_gemm_variant *v = pxe_gemm_variants; v < pxe_gemm_variants + pxe_gemm_variant_count; v++) {
        bool is_plain = v->loop == PXE_GEMM_TILES && v->deals_triangles && !has_structured_loads(v);
        if (!is_plain || v->a_type != PTXELEM_F64 || v->tile_m > 32) continue;
        recipe r = plain(SYMM, PTXELEM_F64, 50, 20);
        r.of[B].arrangement = v->b_order == PXE_GEMM_ALONG_K ? BY_COLUMNS : BY_ROWS;
        r.force = (pxe_gemm_force){v, .splits = 1};
        ptxelem_plan plan;
        ck_assert(try_recipe(r, &plan) && launches(&plan, "expand"));
        ck_assert_int_eq(plan.launch_count, 2);
        tried++;
    }
    ck_assert_int_gt(tried, 0);
}
END_TEST

TEST_LOOP(syrk_makes_one_copy_for_both_factors, 2)
{
    const pxe_gemm_variant *v = pxe_gemm_variants;
    while (v->a_type != PTXELEM_F32 || v->loop != PXE_GEMM_TILES || v->math || v->a_order != _i || v->b_order != _i)
        v++;
    recipe r = plain(SYRK, PTXELEM_F32, 50, 20);
    r.of[A].arrangement = _i == PXE_GEMM_ALONG_K ? BY_COLUMNS : BY_ROWS;
    r.force = (pxe_gemm_force){v, .splits = 1};
    ptxelem_plan plan;
    ck_assert(try_recipe(r, &plan) && launches(&plan, "copy"));
    ck_assert_int_eq(plan.launch_count, 2);
}
END_TEST

static bool has_gram_kernels(void)
{
    for (const pxe_gemm_variant *v = pxe_gemm_variants; v < pxe_gemm_variants + pxe_gemm_variant_count; v++)
        if (v->is_gram && is_runnable(v)) return true;
    return false;
}

TEST_IF(every_kernel_for_one_triangular_tile_is_right, has_gram_kernels(), "they need more shared memory")
{
    int tried = 0;
    for (const pxe_gemm_variant *v = pxe_gemm_variants; v < pxe_gemm_variants + pxe_gemm_variant_count; v++) {
        for (int n = 0; v->is_gram && is_runnable(v) && n < trials(12, 6); n++, tried++) {
            recipe r = forced(v, SYRK, n % 2 ? v->tile_m : test_between(1, v->tile_m), test_between(1, 10 * v->tile_k));
            r.force.is_transposed = r.fill == PTXELEM_UPPER;
            r.force.splits = (int32_t)test_between(1, 3);
            if (chance(20)) draw_batch(&r);
            ck_assert_msg(try_recipe(r, NULL), "%s: %s", v->kernel->name, ptxelem_last_error()->message);
        }
    }
    ck_assert_int_gt(tried, 0);
}
END_TEST

TEST_LOOP(every_kind_of_tile_keeps_to_a_triangle, 3)
{
    int tried = 0;
    for (const pxe_gemm_variant *v = pxe_gemm_variants; v < pxe_gemm_variants + pxe_gemm_variant_count; v++) {
        if (!is_first_of_its_kind(v) || !is_runnable(v) || (!test_on_gpu() && (v - pxe_gemm_variants) % 3 != _i))
            continue;
        int64_t side = pxe_max(v->tile_m, v->tile_n), fewest_terms = v->math == PTXELEM_MATH_TENSOR_CORE ? 128 : 1;
        for (int n = 0; n < 2; n++, tried++) {
            int64_t order = pxe_max(side + test_between(1, trials(2 * (int)side, 40)), fewest_terms);
            recipe r = forced(v, n ? TRMM : SYRK, order, (n ? 0 : fewest_terms) + test_between(1, trials(150, 20)));
            r.force.is_transposed = chance(50);
            r.force.splits = r.routine == SYRK && chance(50) ? 2 : 1;
            if (v->loop == PXE_GEMM_HOPPER && test_has_clusters()) r.force.cluster = (int32_t)test_between(1, 3);
            ck_assert_msg(try_recipe(r, NULL), "%s: %s", v->kernel->name, ptxelem_last_error()->message);
        }
    }
    ck_assert_int_gt(tried, 0);
}
END_TEST

/* The kernel that takes a tile in each block, with that ratio of its sides and the least area. */
static const pxe_gemm_variant *smallest_with_ratio(int ratio)
{
    const pxe_gemm_variant *best = NULL;
    for (const pxe_gemm_variant *v = pxe_gemm_variants; v < pxe_gemm_variants + pxe_gemm_variant_count; v++)
        if (v->deals_triangles && v->loop != PXE_GEMM_HOPPER && !v->math && v->tile_m == ratio * v->tile_n &&
            is_runnable(v) && (!best || v->tile_m < best->tile_m))
            best = v;
    return best;
}

TEST_LOOP(an_update_launches_just_the_tiles_that_meet_its_triangle, 4)
{
    const pxe_gemm_variant *v = smallest_with_ratio(1 + _i / 2);
    ck_assert_ptr_nonnull(v);
    for (int64_t order = 5; order < trials(20, 6) * v->tile_m; order += v->tile_n + 1) {
        recipe r = plain(SYRK, (ptxelem_dtype)v->a_type, order, 3);
        r.fill = _i % 2 ? PTXELEM_UPPER : PTXELEM_LOWER;
        r.force = (pxe_gemm_force){v, .splits = 1};
        uint32_t meeting = 0;
        for (int64_t top = 0; top < order; top += v->tile_m)
            for (int64_t left = 0; left < order; left += v->tile_n)
                meeting += r.fill == PTXELEM_LOWER ? left < top + v->tile_m : top < left + v->tile_n;
        ptxelem_plan plan;
        ck_assert(try_recipe(r, &plan));
        ck_assert_uint_eq(plan.launches[plan.launch_count - 1].grid[0], meeting);
    }
}
END_TEST
