/* Calls as users make them, with the kernels that the cost model chooses. */
#include "trial.h"

static recipe drawn(routine which, ptxelem_dtype dtype, int64_t order, int64_t other)
{
    recipe r = plain(which, dtype, order, other);
    draw_structure(&r);
    draw_layouts(&r);
    draw_scalars(&r);
    r.workspace = (workspace_size)test_between(FROM_POOL, PREFERRED);
    return r;
}

/* A kernel with which syr2k is two products, or one of joined copies. */
static const pxe_gemm_variant *without_partners(ptxelem_dtype dtype)
{
    const pxe_gemm_variant *v = pxe_gemm_variants;
    while (v->a_type != dtype || v->loop != PXE_GEMM_SMALL || v->tile_m < 32 || v->a_may_have_structure) v++;
    return v;
}

TEST_LOOP(every_side_fill_and_layout_is_right, ROUTINES *COUNT(types))
{
    for (int bits = 0; bits < 32; bits++) {
        recipe r = plain((routine)(_i % ROUTINES), types[_i / ROUTINES], 19, 11);
        r.fill = bits & 1 ? PTXELEM_UPPER : PTXELEM_LOWER;
        r.side = bits & 2 ? PTXELEM_RIGHT : PTXELEM_LEFT;
        r.of[OUT].arrangement = bits & 4 ? BY_COLUMNS : BY_ROWS;
        r.of[A].arrangement = bits & 8 ? BY_COLUMNS : BY_ROWS;
        r.of[B].arrangement = bits & 16 ? BY_COLUMNS : BY_ROWS;
        r.has_unit_diagonal = r.routine == TRMM && bits & 16;
        try_recipe(r, NULL);
    }
}
END_TEST

TEST_LOOP(drawn_calls_are_right, ROUTINES *COUNT(types))
{
    test_seed((uint64_t)_i);
    for (int n = 0; n < trials(16, 8); n++) {
        int64_t most = n % 4 ? 70 : trials(400, 150);
        recipe r = drawn((routine)(_i % ROUTINES), types[_i / ROUTINES], test_between(1, most), test_between(1, most));
        if (n % 2) draw_batch(&r);
        r.portable = chance(20);
        r.math = (ptxelem_math)test_between(PTXELEM_MATH_DEFAULT, PTXELEM_MATH_MAX_PERFORMANCE);
        try_recipe(r, NULL);
    }
}
END_TEST

/* gemm would take such a batch for more rows of one product. */
TEST_LOOP(a_full_update_may_broadcast_either_factor, 8)
{
    recipe r = plain(_i & 4 ? SYRK : SYR2K, PTXELEM_F32, _i & 2 ? 1 : 12, 7);
    r.fill = PTXELEM_FULL;
    r.beta = 1.5;
    r.batch[1] = 3;
    r.of[_i & 1 ? A : B].shared_axes = 3;
    r.of[OUT].arrangement = _i & 1 ? BY_COLUMNS : BY_ROWS;
    try_recipe(r, NULL);
}
END_TEST

TEST_LOOP(empty_operands_succeed_and_no_terms_leave_beta_times_c, ROUTINES)
{
    for (int empty = 0; empty < 3; empty++) {
        recipe r = plain((routine)_i, PTXELEM_BF16, empty == 0 ? 0 : 9, empty == 1 ? 0 : 5);
        r.batch[1] = empty == 2 ? 0 : 2;
        r.beta = r.routine == TRMM ? 0 : 1.5;
        try_recipe(r, NULL);
    }
}
END_TEST

TEST_LOOP(a_zero_scalar_hides_what_it_multiplies, 2 * ROUTINES)
{
    for (int bits = 0; bits < 8; bits++) {
        recipe r = plain((routine)(_i / 2), _i % 2 ? PTXELEM_F16 : PTXELEM_F64, 37, 21);
        r.alpha = bits & 1;
        r.beta = r.routine == TRMM ? 0 : bits & 2;
        r.has_device_scalars = bits & 4;
        try_recipe(r, NULL);
    }
}
END_TEST

TEST_LOOP(many_small_matrices_take_one_launch_and_no_workspace, 3 * COUNT(types))
{
    for (int64_t order = 3; order <= 64; order = order < 8 ? 8 : 2 * order) {
        recipe r = plain((routine)(_i % 3), types[_i / 3], order, order);
        draw_structure(&r);
        r.batch[1] = 3 + trials(400000, 1200) / (order * order);
        r.workspace = MINIMUM;
        ptxelem_plan plan;
        try_recipe(r, &plan);
        ck_assert_int_eq(plan.launch_count, 1);
        ck_assert_uint_eq(plan.minimum_workspace, 0);
    }
}
END_TEST

TEST_LOOP(a_small_workspace_takes_the_work_in_parts, 4)
{
    recipe r = _i == 3 ? plain(SYR2K, PTXELEM_BF16, 40, 24) : plain(TRMM, PTXELEM_F64, 130, _i == 2 ? 40 : 300);
    r.side = _i == 1 ? PTXELEM_RIGHT : PTXELEM_LEFT;
    r.batch[0] = _i >= 2 ? 3 : 1;
    r.batch[1] = _i == 3 ? 19 : r.batch[0];
    if (_i == 3) r.force.variant = without_partners(r.dtype);
    r.workspace = MINIMUM;
    ptxelem_plan plan;
    try_recipe(r, &plan);
    ck_assert_uint_le(plan.minimum_workspace, 256 << 10);
    ck_assert_uint_gt(plan.preferred_workspace, 256 << 10);
}
END_TEST

/* Two products would often be faster, but in 16 bits they take workspace. */
TEST(a_syr2k_needs_no_workspace)
{
    for (int64_t n = 1001; n < 100000; n *= 7) {
        for (int64_t k = 8; k < 5000; k *= 8) {
            ptxelem_tensor c = ptxelem_matrix(NULL, PTXELEM_BF16, n, n, n, PTXELEM_ROW_MAJOR);
            ptxelem_tensor a = ptxelem_matrix(NULL, PTXELEM_BF16, n, k, k + 5, PTXELEM_ROW_MAJOR);
            ptxelem_plan plan;
            c.fill = PTXELEM_LOWER;
            OK(ptxelem_syr2k(&c, NULL, &a, &a, NULL, &(ptxelem_options){.plan_only = &plan}));
            ck_assert_uint_eq(plan.minimum_workspace, 0);
        }
    }
}
END_TEST

/* Of syr2k, or of trmm, which has no use for b. The matrices come in batches of three. */
static ptxelem_plan plan_at(bool is_trmm, ptxelem_dtype dtype, int64_t n, int64_t k, char *const addresses[3])
{
    ptxelem_tensor square = ptxelem_dense(addresses[0], dtype, 3, (int64_t[]){3, n, n});
    ptxelem_tensor a = ptxelem_dense(addresses[1], dtype, 3, (int64_t[]){3, n, k}), b = a;
    square.fill = PTXELEM_UPPER;
    b.data = addresses[2];
    ptxelem_plan plan;
    ptxelem_options options = {.plan_only = &plan, .portable = 1};
    OK(is_trmm ? ptxelem_trmm(&a, PTXELEM_LEFT, NULL, &square, &options)
               : ptxelem_syr2k(&square, NULL, &a, &b, NULL, &options));
    return plan;
}

/* Alignment can decide between one product and two, and whether to copy or to split. */
TEST_LOOP(a_plan_without_addresses_has_room_for_operands_off_by_an_element_or_a_vector, 4)
{
    enum { MOST = 512 };
    bool is_trmm = _i & 1;
    ptxelem_dtype dtype = _i & 2 ? PTXELEM_F64 : PTXELEM_BF16;
    test_tensor memory[3];
    for (int i = 0; i < 3; i++) memory[i] = test_input(dtype, 1, (int64_t[]){4 * MOST * MOST}, NULL, 0);
    for (int64_t n = 16; n <= MOST; n += n / 32 * 8 + 8) {
        for (int64_t k = 16; k <= MOST; k *= 2) {
            ptxelem_plan blind = plan_at(is_trmm, dtype, n, k, (char *[3]){NULL});
            for (int ways = 0; ways < 27; ways++) {
                char *addresses[3];
                for (int i = 0, rest = ways; i < 3; i++, rest /= 3)
                    addresses[i] = (char *)memory[i].view.data + (size_t[]){0, ptxelem_dtype_size(dtype), 16}[rest % 3];
                ptxelem_plan placed = plan_at(is_trmm, dtype, n, k, addresses);
                ck_assert_uint_le(placed.minimum_workspace, blind.minimum_workspace);
                ck_assert_uint_le(placed.preferred_workspace, blind.preferred_workspace);
            }
        }
    }
    for (int i = 0; i < 3; i++) test_free(&memory[i]);
}
END_TEST

TEST_LOOP(a_syr2k_in_full_precision_is_one_launch_unless_the_kernel_takes_no_partners, 4)
{
    recipe r = plain(SYR2K, _i & 1 ? PTXELEM_F32 : PTXELEM_F64, 40, 12);
    r.beta = 1.5;
    if (_i & 2) r.force = (pxe_gemm_force){without_partners(r.dtype), .splits = 1};
    ptxelem_plan plan;
    ck_assert(try_recipe(r, &plan));
    ck_assert_int_eq(plan.launch_count, _i & 2 ? 2 : 1);
}
END_TEST

/* These sums are too long for bf16 and f16 to hold either half. */
TEST_LOOP(a_narrow_syr2k_rounds_once, 8)
{
    recipe r = plain(SYR2K, _i & 1 ? PTXELEM_F16 : PTXELEM_BF16, _i & 2 ? 24 : 130, _i & 2 ? 900 : 64);
    if (_i & 4) r.force.variant = without_partners(r.dtype);
    r.alpha = 1 + 1.0 / 32;
    r.beta = 1.5;
    try_recipe(r, NULL);
}
END_TEST

TEST_LOOP_IF(large_and_odd_sizes_are_right, ROUTINES *COUNT(types), test_on_gpu(), "needs a GPU")
{
    test_seed((uint64_t)_i);
    routine which = (routine)(_i % ROUTINES);
    const int64_t shapes[][2] = {{1031, 517}, {is_update(which) ? 61 : 1540, is_update(which) ? 20011 : 13}};
    for (int n = 0; n < COUNT(shapes); n++) {
        recipe r = drawn(which, types[_i / ROUTINES], shapes[n][0], shapes[n][1]);
        r.alpha = -0.5;
        for (form *f = r.of; f < r.of + MATRICES; f++) f->arrangement = chance(50) ? BY_ROWS : BY_COLUMNS;
        try_recipe(r, NULL);
    }
}
END_TEST

TEST_LOOP_IF(large_products_follow_the_math_mode, 2 * ROUTINES, test_on_gpu(), "needs a GPU")
{
    recipe r = plain((routine)(_i % ROUTINES), PTXELEM_F32, 1030, 900);
    r.math = _i / ROUTINES ? PTXELEM_MATH_MAX_PERFORMANCE : PTXELEM_MATH_TENSOR_CORE;
    ptxelem_plan plan;
    try_recipe(r, &plan);
    ck_assert_int_le(plan.math, r.math);
    if (r.math == PTXELEM_MATH_MAX_PERFORMANCE) ck_assert_int_eq(plan.math, r.math);
}
END_TEST
