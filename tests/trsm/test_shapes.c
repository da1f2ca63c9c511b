/* Every kernel around the sizes of its tile, and then whatever the library chooses. */
#include "support/coverage.h"
#include "trial.h"

const struct test_suite test_suite = {"trsm", .family = "trsm"};

static recipe for_variant(const pxe_trsm_variant *v, int64_t m, int64_t n, triangle kind)
{
    recipe r = trial_draw(v->dtype, m, n);
    r.force = (pxe_trsm_force){v, m};
    r.kind = kind;
    r.is_unit &= kind != EXTREME;
    return r;
}

static bool fits(int32_t shared_bytes)
{
    ptxelem_device device;
    OK(ptxelem_device_facts(&device, 0));
    return shared_bytes <= device.shared_bytes_per_block;
}

static ptxelem_plan solve_and_plan(const recipe *r)
{
    ptxelem_plan plan;
    trial t;
    trial_make(&t, r);
    trial_solve(&t);
    trial_check(&t);
    t.is.options.plan_only = &plan;
    OK(trial_call(&t));
    trial_free(&t);
    return plan;
}

static void solve_chains(const pxe_trsm_variant *v)
{
    const int64_t heights[] = {v->rows + 1, 2 * (int64_t)v->rows, 4 * v->rows - 5};
    for (int turn = 0; turn < 2 * COUNT(heights); turn++) {
        recipe r = for_variant(v, heights[turn / 2], test_between(1, 2 * v->columns + 1), turn == 3 ? EXTREME : 0);
        r.options.portable = turn & 1;
        r.batch[0] = turn < 2 ? 3 : 0;
        ptxelem_plan plan = solve_and_plan(&r);
        ck_assert_int_eq(plan.launch_count, 2);
        ck_assert_str_eq(plan.launches[1].kernel, v->kernel->name);
    }
}

TEST_LOOP(every_kernel_solves, pxe_trsm_variant_count)
{
    const pxe_trsm_variant *v = &pxe_trsm_variants[_i];
    test_seed((uint64_t)_i);
    if (!fits(v->shared_bytes)) coverage_leave_out(v->kernel);
    const int64_t heights[] = {1, 3, v->rows / 2 + 1, v->rows - 1, v->rows};
    for (int turn = 0; turn < 4 * COUNT(heights) && fits(v->shared_bytes); turn++) {
        int64_t n = turn % 3 ? test_between(1, v->columns) : v->columns + 1;
        recipe r = for_variant(v, heights[turn / 4], n, turn % 5 == 4 ? EXTREME : DOMINANT);
        r.options.portable = turn & 1;
        r.batch[0] = turn % 6 == 1 ? v->teams + 1 : 0;
        trial_run(&r);
    }
    if (v->chain_shared_bytes && fits(v->chain_shared_bytes)) solve_chains(v);
}

TEST_LOOP(gemms_join_the_parts, 24)
{
    test_seed((uint64_t)_i);
    recipe r = trial_draw(_i & 1 ? PTXELEM_F64 : PTXELEM_F32, test_between(33, 200), test_between(1, 50));
    r.force.most_rows = 32 << (_i >> 1) % 3;
    r.batch[0] = _i % 5 == 0 ? 2 : 0;
    trial_run(&r);
}

TEST_LOOP(random_problems, 60)
{
    test_seed((uint64_t)_i);
    int64_t m = test_between(1, 8 << _i % 6), n = test_between(1, 4 << _i % 5);
    recipe r = trial_draw(test_bits() & 1 ? PTXELEM_F64 : PTXELEM_F32, m, n);
    for (int axis = 0; axis < _i / 6 % 4 && m * n < 1000; axis++) r.batch[axis] = test_between(1, 3);
    r.shares_a = r.batch[0] && test_bits() & 1;
    r.options.no_allocate = _i % 7 == 0;
    trial_run(&r);
}

TEST_LOOP_IF(large_problems, 10, test_on_gpu(), "needs a GPU")
{
    static const int64_t shapes[][3] = {{2048, 16}, {1501, 1027}, {600, 200, 3}, {33, 50001}, {5, 3, 70001}};
    test_seed((uint64_t)_i);
    recipe r = trial_draw(_i & 1 ? PTXELEM_F64 : PTXELEM_F32, shapes[_i / 2][0], shapes[_i / 2][1]);
    r.batch[0] = shapes[_i / 2][2];
    r.a_layout = r.b_layout = _i & 2 ? BY_ROWS : BY_COLUMNS;
    trial_run(&r);
}

TEST_LOOP(math_modes_reach_the_gemms, 3)
{
    ptxelem_device device;
    OK(ptxelem_device_facts(&device, 0));
    recipe r = {PTXELEM_F32, 384, 32 * (int64_t)device.multiprocessors, .options.math = _i}; /* enough to fill it */
    r.force.most_rows = pxe_trsm_cut(r.m);
    ptxelem_plan plan = solve_and_plan(&r);
    if (_i == PTXELEM_MATH_TENSOR_CORE)
        ck_assert_int_le(plan.math, _i); /* pieces are used only where they are faster */
    else
        ck_assert_int_eq(plan.math, _i);
}

TEST(a_plan_without_addresses_sizes_the_workspace)
{
    trial t;
    trial_make(&t, &(recipe){PTXELEM_F32, 300, 5, .kind = DOMINANT});
    ptxelem_plan plan;
    trial nowhere = t;
    nowhere.a.view.data = nowhere.b.view.data = NULL;
    nowhere.is.options.plan_only = &plan;
    OK(trial_call(&nowhere));
    ck_assert_uint_eq(plan.minimum_workspace, 0);
    ck_assert_uint_gt(plan.preferred_workspace, 0);

    test_tensor room = test_output(PTXELEM_U8, 1, (int64_t[]){(int64_t)plan.preferred_workspace}, NULL, 0);
    t.is.options = (ptxelem_options){.workspace = room.view.data, .workspace_bytes = plan.preferred_workspace};
    for (int turn = 0; turn < 2; turn++) { /* the second finds what the first has left there */
        for (int64_t k = 0; k < t.b.count; k++) test_set(PTXELEM_F32, test_at(&t.b, k), t.given[k] = -t.given[k]);
        trial_solve(&t);
        trial_check(&t);
    }
    test_download(&room);
    test_free(&room);
    trial_free(&t);
}
