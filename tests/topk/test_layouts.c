/* Any axis, any strides, and the scratch that some of them want. */
#include "topk/problem.h"

static int64_t draw_size(int most_bits)
{
    int64_t low = (int64_t)1 << test_between(0, most_bits - 1);
    return test_between(low, 2 * low);
}

TEST_LOOP(random_layouts, 150)
{
    test_seed((uint64_t)_i);
    problem p = {all_types[test_between(0, TYPE_COUNT - 1)], .rank = (int)test_between(1, MAX_TEST_RANK)};
    p.axis = (int)test_between(0, p.rank - 1);
    int64_t length = draw_size(14), rows = 1;
    for (int axis = 0; axis < p.rank; axis++) {
        p.shape[axis] = axis == p.axis ? length : rows * length > 3000 ? 1 : test_between(1, 4);
        if (axis != p.axis) rows *= p.shape[axis];
    }
    p.k = _i % 4 ? 1 + (draw_size(9) - 1) % length : test_between(1, length);
    p.pattern = (pattern)test_between(0, PATTERN_COUNT - 1);
    p.offset = test_between(0, 15);
    p.scattered = test_between(0, 3);
    p.narrow_indices = test_between(0, 1);
    p.no_values = _i % 7 == 1;
    p.no_indices = _i % 7 == 2;
    p.params.smallest = (int32_t)test_between(0, 1);
    p.params.unsorted = _i % 7 == 3;

    int32_t strategy = (int32_t)test_between(PTXELEM_STRATEGY_AUTO, PTXELEM_STRATEGY_SPLIT);
    static const int64_t most_k[] = {INT64_MAX, 8, 256, 2048, INT64_MAX};
    p.options.strategy = p.k <= most_k[strategy] ? strategy : PTXELEM_STRATEGY_AUTO;
    solve(&p);
}

TEST_LOOP(columns_are_packed_first_if_there_is_room, 2)
{
    problem p = {PTXELEM_F32, .rank = 3, .axis = 1, .shape = {2, 3301, 10}, .k = 20};
    p.options.no_allocate = _i;
    ptxelem_plan plan = solve(&p);
    ck_assert_int_eq(launches(&plan, "copy_"), !_i);
    ck_assert_uint_eq(plan.minimum_workspace, 0);
}

TEST_LOOP(many_results_across_rows_are_copied_from_scratch, 3)
{
    problem p = {PTXELEM_BF16, .rank = 3, .axis = 1, .shape = {2, 1050, 263}, .k = 1003, .no_values = _i == 1};
    p.options.no_allocate = _i == 2;
    ptxelem_plan plan = solve(&p);
    ck_assert_int_eq(plan.launch_count, ((int64_t[]){4, 3, 1}[_i]));
    ck_assert_uint_eq(plan.minimum_workspace, 0);
}

TEST(a_broadcast_axis_is_all_ties)
{
    test_tensor x = test_input(PTXELEM_I32, 2, (int64_t[]){3, 5000}, (int64_t[]){1, 0}, 0);
    test_tensor indices = test_output(PTXELEM_I32, 2, (int64_t[]){3, 10}, NULL, 0);
    OK(ptxelem_topk(NULL, &indices.view, &x.view, -1, 10, NULL, NULL));
    test_download(&indices);
    for (int64_t i = 0; i < indices.count; i++) ck_assert_int_eq(*(int32_t *)test_at(&indices, i), i % 10);
    test_free(&x);
    test_free(&indices);
}

static const int64_t scratch_users[][2] = {{30000, 10}, {30000, 5000}, {30000, 14000}};

/* Exactly the bytes that the plan asks for will do, whatever they hold, and none beyond them is written. */
TEST_LOOP(the_planned_workspace_is_enough, COUNT(scratch_users) * 2)
{
    problem p = rows_of(PTXELEM_F32, 1, scratch_users[_i / 2][0], scratch_users[_i / 2][1]);
    ptxelem_plan plan = solve(&p);
    ck_assert_uint_gt(plan.preferred_workspace, 0);
    int64_t bytes = (int64_t)(_i % 2 ? plan.minimum_workspace : plan.preferred_workspace);
    test_tensor workspace = test_output(PTXELEM_U8, 1, &bytes, NULL, 0);
    p.options = (ptxelem_options){.workspace = workspace.view.data, .workspace_bytes = (size_t)bytes, .no_allocate = 1};
    ptxelem_plan within = solve(&p);
    if (_i % 2 == 0) ck_assert_int_eq(within.launch_count, plan.launch_count);
    test_download(&workspace);
    test_free(&workspace);
}
