/* Every kernel, layout and option against the reference. */
#include <string.h>

#include "trial.h"

static ptxelem_plan check_with_options(problem p)
{
    draw_options(&p);
    return check_problem(&p);
}

TEST_LOOP(every_kernel_on_both_targets, 2 * CELLS)
{
    test_seed((uint64_t)_i);
    static const struct {
        int64_t outer, classes, inner, offset;
        const char *variant;
    } shapes[] = {{5, 80, 1, 0, "rows"}, {3, 77, 1, 3, "rows"}, {2, 19, 7, 1, "strided"}, {2, 1028, 1, 0, "rows"}};
    for (int n = 0; n < COUNT(shapes); n++) {
        problem p = problem_of(_i / 2, shapes[n].outer, shapes[n].classes, shapes[n].inner);
        p.offset = shapes[n].offset;
        p.options.portable = _i % 2;
        ptxelem_plan plan = n == 0 ? check_with_options(p) : check_problem(&p);
        if (plan_has(&plan, "short")) {
            p.options.strategy = PTXELEM_STRATEGY_WARP;
            plan = check_with_options(p);
        }
        ck_assert(!has_strategies(p.f.kind) || plan_has(&plan, shapes[n].variant));
    }
}

TEST_LOOP(cross_entropy_in_registers, TYPES)
{
    test_seed((uint64_t)_i);
    int64_t most = _i == PTXELEM_F64 - PTXELEM_F16 ? 128 : 1024;
    for (int64_t classes = 4; classes <= most; classes *= 2) {
        problem p = problem_of(TYPES + _i, 7, classes - test_between(0, 1), 1);
        p.offset = test_between(0, 3);
        ptxelem_plan plan = check_with_options(p);
        ck_assert(plan_has(&plan, "short"));
    }
}

TEST_LOOP(cross_entropy_of_short_rows_and_of_images, 2 * TYPES)
{
    test_seed((uint64_t)_i);
    for (int turn = 0; turn < 3; turn++) {
        problem tiles = problem_of(TYPES + _i / 2, 2100, 5, 1);
        tiles.offset = turn;
        tiles.options = (ptxelem_options){.portable = _i % 2, .strategy = PTXELEM_STRATEGY_THREAD};
        ptxelem_plan plan = turn ? check_with_options(tiles) : check_problem(&tiles);
        ck_assert(plan_has(&plan, "tiles") && (turn || plan_has(&plan, "count")));

        problem image = problem_of(TYPES + _i / 2, 3, (int64_t[]){67, 5, 150}[turn], turn == 1 ? 200 : 18);
        image.options.portable = _i % 2;
        plan = check_with_options(image);
        ck_assert(plan_has(&plan, turn == 1 ? "short" : "columns"));
        image.options.strategy = PTXELEM_STRATEGY_THREAD;
        plan = check_with_options(image);
        ck_assert(plan_has(&plan, "columns"));
    }
}

TEST_LOOP(random_layouts_and_options, 4 * CELLS)
{
    test_seed((uint64_t)_i);
    int64_t classes = test_between(1, test_between(0, 1) ? 12 : 200);
    problem p = problem_of(_i % CELLS, test_between(1, 9), classes, test_between(0, 1) ? 1 : test_between(2, 6));
    p.scattered = test_between(0, 3);
    p.broadcasts = test_between(0, 3) == 0;
    p.has_bad_targets = test_between(0, 3) == 0;
    if (has_strategies(p.f.kind)) p.options.strategy = (int32_t)test_between(0, PTXELEM_STRATEGY_SPLIT);
    check_with_options(p);
}

/* More rows than a block counts for itself, and than one block takes. */
TEST_LOOP(many_rows, FORMULAS)
{
    test_seed((uint64_t)_i);
    problem p = problem_of(_i * TYPES + _i % TYPES, _i % 2 ? 1100 : 2, 3, _i % 2 ? 1 : 550);
    p.weighted = has_class_indices(p.f.kind);
    p.in_place = true;
    check_problem(&p);
}

/* Rows in several parts: in a cluster where there is one, and in two passes on the portable target. */
TEST_LOOP(long_rows, 2 * FORMULAS)
{
    test_seed((uint64_t)_i);
    problem p = problem_of(_i / 2 * TYPES + 2 + _i % 2, 2, 2801, 1);
    if (has_strategies(p.f.kind)) p.options.strategy = PTXELEM_STRATEGY_SPLIT;
    p.in_place = true;
    p.unwanted = _i % 4 == 3 ? 2 : 0;
    p.options.portable = _i % 2;
    ptxelem_plan plan = check_problem(&p);
    ck_assert(!has_strategies(p.f.kind) || plan.strategy == PTXELEM_STRATEGY_SPLIT);
}

TEST_LOOP_IF(strided_rows_across_a_cluster, FORMULAS, test_has_clusters(), "needs clusters")
{
    test_seed((uint64_t)_i);
    problem p = problem_of(_i * TYPES + _i % TYPES, 1, 600, 7);
    ptxelem_plan plan = check_with_options(p);
    ck_assert(!has_strategies(p.f.kind) || plan.launches[0].cluster > 1);
}

/* Vectors start at a cache line, so a head has up to 63 elements. The targets are at and around its end. */
TEST_LOOP(long_heads, TYPES)
{
    enum { ROWS = 6 };
    problem p = problem_of(TYPES + _i, ROWS, 4201, 1);
    p.offset = 1;
    trial t = trial_make(&p);
    int64_t size = (int64_t)ptxelem_dtype_size(p.dtype);
    for (int64_t row = 0; row < ROWS; row++) {
        int64_t head = (-(int64_t)(uintptr_t)t.gradients[0].view.data / size - row * p.classes) & (128 / size - 1);
        set_element(&t.targets, row, head ? head - row % 2 : 0);
    }
    trial_check(&t);
    trial_free(&t);
}

/* The most rows that a block counts for itself, and some fewer. */
TEST_LOOP(blocks_count_the_targets, 2 * 3)
{
    problem p = problem_of(TYPES + 2, (int64_t[]){256, 257, 512}[_i / 2], 4, 1);
    p.weighted = _i % 2;
    ptxelem_plan plan = check_problem(&p);
    ck_assert(!plan_has(&plan, "count"));
}

TEST_LOOP(nll_without_a_gradient_divides_last, 2 * TYPES)
{
    problem p = problem_of(_i / 2, 3, 5, 301);
    p.weighted = _i % 2;
    p.unwanted = 2;
    ck_assert_int_eq(check_problem(&p).launch_count, 2);
}

/* A warp reads 32 labels at a time. What follows the end of a list does not count, and a team takes several rows. */
TEST_LOOP(lists_around_a_warp, 4)
{
    const int64_t lengths[] = {31, 32, 0, 33, 64, 70, INT32_MAX};
    problem p = problem_of(12 * TYPES + 2, _i & 2 ? 14 : 21, _i & 2 ? 300 : 70, 1);
    p.reduction = PTXELEM_LOSS_NONE;
    p.in_place = _i & 1;
    trial t = trial_make(&p);
    for (int64_t i = 0; i < t.targets.count; i++) {
        int64_t row = i / p.classes, past = i % p.classes - lengths[row % COUNT(lengths)];
        bool ends_well = row / COUNT(lengths) != 1;
        set_element(&t.targets, i, past < 0 ? test_between(0, 49) : past == 0 && ends_well ? -1 : p.classes);
    }
    trial_check(&t);
    trial_free(&t);
}

/* The teams of one warp have lists of every length, and some that end badly. Fewer rows would have a warp each. */
TEST_LOOP(teams_share_a_warp, 5)
{
    ptxelem_device device;
    OK(ptxelem_device_facts(&device, 0));
    test_seed((uint64_t)_i);
    int64_t rows = 75 + 16L * device.multiprocessors;
    problem p = problem_of(12 * TYPES + _i % TYPES, rows, (int64_t[]){3, 7, 13, 30, 61}[_i], 1);
    p.reduction = PTXELEM_LOSS_NONE;
    trial t = trial_make(&p);
    for (int64_t i = 0; i < t.targets.count; i++) {
        int64_t row = i / p.classes, past = i % p.classes - row % (p.classes + 1);
        set_element(&t.targets, i, past < 0 ? test_between(0, p.classes - 1) : past == 0 && row % 5 ? -1 : p.classes);
    }
    ptxelem_plan plan;
    OK(trial_call(&t, &(ptxelem_options){.plan_only = &plan}));
    ck_assert_int_lt(plan.launches[0].grid[0] * plan.launches[0].threads, 32 * p.outer);
    trial_check(&t);
    trial_free(&t);
}

/* Whole and half powers up to 4 are multiplied out. The gradient takes p - 1, and the distance 1/p. */
TEST_LOOP(triplets_in_any_norm, TYPES)
{
    static const double powers[] = {0.5, 1.5, 2.25, 3, 4, 4.5, 5.5};
    for (int n = 0; n < COUNT(powers); n++) {
        problem p = problem_of((7 + n % 2) * TYPES + _i, 5, n % 3 ? 50 : 9, 1);
        p.f.p = powers[n];
        check_problem(&p);
    }
}

TEST_LOOP(a_few_rows_are_added_up_in_one_block, 3)
{
    problem p = problem_of((int[]){1, 4, 10}[_i] * TYPES + 2, 29, (int64_t[]){27, 64, 30}[_i], 1);
    ck_assert_int_eq(check_problem(&p).launch_count, 1);
}

TEST(a_team_takes_many_lists)
{
    ptxelem_device device;
    OK(ptxelem_device_facts(&device, 0));
    problem p = problem_of(12 * TYPES + 2, device.multiprocessors * 600L, 6, 1);
    p.reduction = PTXELEM_LOSS_NONE;
    ck_assert_int_lt(check_problem(&p).launches[0].grid[0] * 32, p.outer);
}

TEST(more_targets_than_one_block_counts)
{
    problem p = problem_of(2, 2049, 2, 1);
    p.weighted = true;
    ptxelem_plan plan = check_problem(&p);
    ck_assert(plan_has(&plan, "count") && plan.launches[0].grid[0] == 2);
}

/* With no gradient to write, many rows pass through in batches. */
TEST_LOOP(streamed_rows, test_on_gpu() ? 2 : 9)
{
    enum { BLOCK_ROWS = 16 };
    static const int formulas[] = {1, 4, 2, 3, 5, 8, 9, 10, 13};
    ptxelem_device device;
    OK(ptxelem_device_facts(&device, 0));
    int64_t blocks = (int64_t)3 * device.multiprocessors;
    problem p = problem_of(formulas[_i] * TYPES + (_i == 2 ? 3 : _i == 3 ? 1 : 2), blocks * BLOCK_ROWS + 1, 701, 1);
    p.unwanted = ~1U;
    p.reduction = PTXELEM_LOSS_NONE;
    p.offset = _i % 2;
    ck_assert_int_eq(check_problem(&p).launches[0].grid[0], blocks + 1);
}

TEST_LOOP(a_transposed_input_is_copied_into_its_gradient, 2)
{
    enum { ROWS = 512, CLASSES = 513 };
    problem p = problem_of((_i ? 4 : 1) * TYPES + 1, ROWS, CLASSES, 1);
    trial t = trial_make(&p);
    t.inputs[_i].view.strides[0] = 1;
    t.inputs[_i].view.strides[1] = ROWS;
    ptxelem_plan plan;
    OK(trial_call(&t, &(ptxelem_options){.plan_only = &plan}));
    ck_assert_int_eq(strncmp(plan.launches[0].kernel, "copy_", 5), 0);
    ck_assert(plan_has(&plan, "rows"));
    trial_check(&t);
    trial_free(&t);
}

TEST_LOOP(any_workspace_from_the_minimum_will_do, 3)
{
    problem p = problem_of((int[]){2, 4, 12}[_i] * TYPES + 2, 3, _i == 2 ? 12000 : 32000, 1);
    p.options.portable = true;
    trial t = trial_make(&p);
    ptxelem_plan plan;
    OK(trial_call(&t, &(ptxelem_options){.plan_only = &plan, .portable = true}));
    ck_assert_uint_lt(plan.minimum_workspace, plan.preferred_workspace);
    test_tensor workspace = test_output(PTXELEM_U8, 1, (int64_t[]){(int64_t)plan.preferred_workspace}, NULL, 0);
    test_upload(&workspace);
    t.p.options.workspace = workspace.view.data;
    const size_t sizes[] = {plan.minimum_workspace, plan.preferred_workspace - 1, plan.preferred_workspace};
    for (int n = 0; n < COUNT(sizes); n++) {
        t.p.options.workspace_bytes = sizes[n];
        trial_check(&t);
    }
    test_download(&workspace);
    test_free(&workspace);
    trial_free(&t);
}

TEST_LOOP(repeats_give_the_same_bits, FORMULAS)
{
    problem p = problem_of(_i * TYPES + 2, test_on_gpu() ? 700 : 40, 50, 1);
    trial t = trial_make(&p);
    trial_run(&t);
    for (int repeat = 0; repeat < 2; repeat++) {
        OK(trial_call(&t, NULL));
        test_unchanged(&t.loss);
        for (int k = 0; k < gradient_count(p.f.kind); k++) test_unchanged(&t.gradients[k]);
    }
    trial_free(&t);
}
