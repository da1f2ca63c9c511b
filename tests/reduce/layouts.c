/* The skeletons' boundaries, on a sum and an index at each element width, and then layouts at random. */
#include <string.h>

#include "reduce/trial.h"

static const trial probes[] = {
    {.op = SUM, .dtype = PTXELEM_U8},          {.op = MAX_INDEXED, .dtype = PTXELEM_I8},
    {.op = SUM, .dtype = PTXELEM_F16},         {.op = MIN_INDEXED, .dtype = PTXELEM_BF16},
    {.op = VAR_MEAN, .dtype = PTXELEM_BF16},   {.op = SUM, .dtype = PTXELEM_F32},
    {.op = MAX_INDEXED, .dtype = PTXELEM_F32}, {.op = MIN_INDEXED, .dtype = PTXELEM_F64},
    {.op = MEAN, .dtype = PTXELEM_C64},        {.op = SUM, .dtype = PTXELEM_C128},
};

static int64_t lanes_of(const trial *t) { return 16 / (int64_t)ptxelem_dtype_size(t->dtype); }

static ptxelem_plan run_layout(const char *variant, trial t, layout x)
{
    t.x = x;
    return variant ? run_on(variant, &t) : run_trial(&t);
}

TEST_LOOP(rows_at_every_offset, COUNT(probes))
{
    int64_t lanes = lanes_of(&probes[_i]);
    for (int64_t offset = 0; offset < lanes; offset++) {
        run_layout("rows", probes[_i], (layout){"r", .shape = {2 * lanes}, .offset = offset});
        run_layout("rows", probes[_i], (layout){"kr", .shape = {3, 3 * lanes + offset}, .offset = offset});
    }
    run_layout("rows", probes[_i], (layout){"r", .shape = {1001}, .offset = lanes - 1});
}
END_TEST

TEST_LOOP(rows_around_a_batch, COUNT(probes))
{
    trial t = probes[_i];
    int64_t lanes = lanes_of(&t);
    for (t.options.strategy = PTXELEM_STRATEGY_THREAD; t.options.strategy <= PTXELEM_STRATEGY_BLOCK;
         t.options.strategy++) {
        int64_t batch = 4 * lanes * (int64_t[]){1, 32, 256}[t.options.strategy - PTXELEM_STRATEGY_THREAD];
        for (int64_t more = -1; more <= 1; more++) run_layout("rows", t, (layout){"r", .shape = {batch + more}});
        run_layout("rows", t, (layout){"r", .shape = {3 * batch}, .offset = 1});
    }
}
END_TEST

TEST_LOOP(teams_of_every_size, COUNT(probes))
{
    for (int64_t parts = 1; parts <= 256; parts *= 2)
        run_layout("rows", probes[_i], (layout){"kr", .shape = {256 / parts + 1, 3 * parts * lanes_of(&probes[_i])}});
}
END_TEST

TEST_LOOP(many_runs, COUNT(probes))
{
    int64_t lanes = lanes_of(&probes[_i]);
    run_layout("rows", probes[_i], (layout){"rkrr", .shape = {9, 3, 14, 14}});
    run_layout("rows", probes[_i], (layout){"rkrkr", .shape = {3, 2, 5, 2, 2 * lanes + 1}, .offset = 1});
    run_layout("rows", probes[_i], (layout){"rkr", .shape = {7, 2, 4 * lanes}, {-8 * lanes, 4 * lanes, 1}});
}
END_TEST

/* In the narrow types, a run is shorter than a sector or even a vector. */
TEST_LOOP(many_short_runs, COUNT(probes))
{
    for (int64_t length = 8; length <= 13; length += 5)
        run_layout("rows", probes[_i], (layout){"rkr", .shape = {17, 67, length}, .offset = length % 2});
}
END_TEST

/* Four blocks fit a multiprocessor, and the plain choice would be a few more. */
TEST(no_few_blocks_are_left_for_a_second_wave)
{
    int64_t room = 4 * (int64_t)device_facts().multiprocessors;
    ptxelem_plan rows = run_layout("rows", probes[5], (layout){"kr", .shape = {4 * room + 2, 1139}});
    ck_assert_int_eq(rows.launches[0].grid[0], 2 * room + 1);
    ptxelem_plan columns = run_layout("columns", probes[5], (layout){"rk", .shape = {61, 256 * room + 256}});
    ck_assert_int_le(columns.launches[0].grid[0], room);
}
END_TEST

TEST_LOOP(columns_of_any_pitch, COUNT(probes))
{
    int64_t lanes = lanes_of(&probes[_i]);
    for (int64_t more = 0; more <= lanes; more++)
        run_layout(NULL, probes[_i], (layout){"rk", .shape = {9 + more, 2 * lanes + more}, .offset = more % 3});
    run_layout("columns", probes[_i], (layout){"rk", .shape = {2, 260 * lanes}});
    run_layout("columns", probes[_i], (layout){"krk", .shape = {5, 70, 6 * lanes}});
    run_layout("columns", probes[_i], (layout){"rkrk", .shape = {3, 2, 5, 4 * lanes}});
    run_layout(NULL, probes[_i], (layout){"rk", .shape = {300, 5 * lanes + 1}});
    run_layout(NULL, probes[_i], (layout){"rk", .shape = {12, 4 * lanes + 1}, {8 * lanes, 1}});
    run_layout(NULL, probes[_i], (layout){"rk", .shape = {12, 4 * lanes + 1}, {-5 * lanes, -1}});
}
END_TEST

TEST_LOOP(short_results, COUNT(probes))
{
    trial t = probes[_i];
    int64_t lanes = lanes_of(&t);
    t.options.strategy = PTXELEM_STRATEGY_THREAD;
    for (int64_t length = 1; length < 2 * lanes && length < 10; length += 1 + length / 5)
        run_layout("staged", t, (layout){"kr", .shape = {700 + length, length}, .offset = length});
    run_layout("staged", t, (layout){"krk", .shape = {300, 5, 3}, .offset = 1});
    if (lanes > 1) run_layout(lanes < 16 ? "staged" : "rows", t, (layout){"kr", .shape = {600, 7 * lanes + 1}});

    /* Enough results that a block takes a whole stretch. */
    if (lanes == 4)
        run_layout("staged", t, (layout){"kr", .shape = {(int64_t)device_facts().multiprocessors * 4400, 3}});
}
END_TEST

/* A thread has one result, and then with more than a wave of them each number up to the most. */
TEST_LOOP(results_of_one_batch, COUNT(probes))
{
    trial t = probes[_i];
    for (int64_t length = 1; length <= 4; length++) {
        int64_t results = length == 1 ? 300 : device_facts().multiprocessors * (length - 1) * 1537;
        t.scatters = length == 2;
        t.specials = length == 3;
        run_layout("few", t, (layout){"kr", .shape = {results, length}, {3 * length, 2}, .offset = length});
    }
    run_layout("few", t, (layout){"krkk", .shape = {7, 3, 5, 11}, {400, -2, 70, 6}});
}
END_TEST

/* Two vectors and then a gap as long, which a stage would copy, and which must not make a block's tile so narrow. */
TEST(short_lines_with_gaps)
{
    int64_t lines = (int64_t)device_facts().multiprocessors * 130;
    trial t = {.op = SUM, .dtype = PTXELEM_F16};
    run_layout("columns", t, (layout){"krk", .shape = {lines, 16, 16}, {512, 16, 1}});
    ptxelem_plan plan = run_layout("columns", t, (layout){"rkk", .shape = {200, lines / 10, 16}, {lines * 4, 32, 1}});
    ck_assert_int_le(plan.launches[0].grid[0], lines / 10 / 2);
}
END_TEST

TEST_LOOP(the_index_of_a_lone_element_is_filled_in, 4)
{
    trial t = {MAX_INDEXED, PTXELEM_F32, .narrow = _i & 1, .scatters = _i & 2, .second_alone = true, .specials = true};
    ptxelem_plan plan = run_layout(NULL, t, (layout){"krk", .shape = {37, 1, 9}});
    ck_assert_int_eq(strncmp(plan.launches[0].kernel, "fill", 4), 0);
}
END_TEST

/* From two batches to as many as a thread holds, and then a thread has two results of two. */
TEST_LOOP(many_gathered_results_of_a_few_batches, COUNT(probes) - 1)
{
    static const int64_t lengths[] = {5, 8, 9, 13, 16};
    int64_t results = (int64_t)device_facts().multiprocessors * 513;
    for (int n = 0; n < (lanes_of(&probes[_i]) > 2 ? COUNT(lengths) : 2); n++)
        run_layout("few", probes[_i], (layout){"rk", .shape = {lengths[n], results * (n ? 1 : 3)}, {7 * results, 2}});
}
END_TEST

/* More blocks than are resident, so that they look ahead, with outputs that are evenly spaced and ones that are not. */
TEST_LOOP(many_short_blocks, 3)
{
    trial t = probes[(int[]){3, 5, 7}[_i]];
    int64_t lanes = lanes_of(&t), threads = (int64_t)device_facts().multiprocessors * 1100;
    run_layout("columns", t, (layout){"krk", .shape = {2, 3, threads / 2 * lanes}});
    run_layout("skewed", t, (layout){"krk", .shape = {threads / 40, 3, 40 * lanes + 1}});
    run_layout("skewed", t, (layout){"krk", .shape = {threads / 9, 2, 8 * lanes + 1}});
    t.scatters = true;
    run_layout("skewed", t, (layout){"krk", .shape = {2, 2, threads / 2 * lanes - 1}});
}
END_TEST

/* As in pooling: half of a block's threads have a vector of results each, and two batches of steps. */
TEST_LOOP(columns_of_two_batches_are_not_shared, 3)
{
    trial t = probes[(int[]){2, 5, 6}[_i]];
    int64_t lanes = lanes_of(&t), lines = (int64_t)device_facts().multiprocessors * 24 + 1;
    ptxelem_plan plan = run_layout("columns", t, (layout){"krk", .shape = {lines, 7, 12 * lanes}});
    ck_assert_int_eq(plan.launches[0].grid[0], (lines * 12 + 127) / 128);
}
END_TEST

TEST(many_short_rows_get_whole_batches)
{
    int64_t rows = (int64_t)device_facts().multiprocessors * 512;
    ptxelem_plan plan = run_layout("rows", probes[7], (layout){"kr", .shape = {rows, 48}});
    ck_assert_int_eq(plan.launches[0].grid[0], rows / 128); /* two threads with three batches each */
}
END_TEST

/* The last probe has one element to a vector anyway. */
TEST_LOOP(tiny_problems_are_gathered, COUNT(probes) - 1)
{
    run_layout("gather", probes[_i], (layout){"krk", .shape = {5, 5, 175}});
    run_layout("gather", probes[_i], (layout){"rk", .shape = {139, 19}});
    run_layout("gather", probes[_i], (layout){"r", .shape = {333}, .offset = 1});
}
END_TEST

/* One multiprocessor would take long over so many sectors, however few the elements. */
TEST(a_small_sparse_result_is_split)
{
    ck_assert_int_eq(run_layout("gather", probes[5], (layout){"r", .shape = {7001}, {9}}).launch_count, 2);
}
END_TEST

TEST(small_skewed_columns_are_gathered)
{
    int64_t steps = 200 * (int64_t)device_facts().multiprocessors;
    run_layout("gather", probes[2], (layout){"rk", .shape = {steps, 35}});
}
END_TEST

TEST_LOOP(long_columns, COUNT(probes))
{
    int64_t lanes = lanes_of(&probes[_i]);
    if (lanes > 1) run_layout("columns", probes[_i], (layout){"krk", .shape = {3, 4100, lanes > 8 ? 8 : lanes}});
    run_layout("columns", probes[_i], (layout){"rk", .shape = {3001, 3 * lanes}});
    run_layout(lanes > 1 ? "skewed" : "columns", probes[_i], (layout){"rk", .shape = {2100, 5 * lanes + 1}});
}
END_TEST

TEST_LOOP(short_results_in_another_order, COUNT(probes))
{
    trial t = probes[_i];
    t.scatters = true;
    t.options.strategy = PTXELEM_STRATEGY_THREAD;
    run_layout("staged", t, (layout){"kkkr", .shape = {3, 7, 190, lanes_of(&t) > 1 ? 3 : 1}, .offset = 1});
}
END_TEST

/* The outputs' fastest axis is x's slowest or lies within a stretch, and is taken whole, not at all, or in parts. */
TEST_LOOP(short_results_follow_the_outputs, COUNT(probes))
{
    static const int64_t extents[] = {3, 37, 96};
    for (int i = 0; i < COUNT(extents); i++) {
        int64_t n = extents[i];
        run_layout(NULL, probes[_i], (layout){"kkr", .shape = {21, n, 3}, {1, 21, 21 * n}});
        run_layout(NULL, probes[_i], (layout){"kkkr", .shape = {30, 6, n, 2}, {12 * n, 1, 6, 6 * n}});
        run_layout(NULL, probes[_i], (layout){"kkr", .shape = {21, n, 16}, {1, 21, 21 * n}});
    }
    int64_t planes = (int64_t)device_facts().multiprocessors * lanes_of(&probes[_i]) * 14; /* enough to be staged */
    trial t = probes[_i];
    t.options.no_allocate = 1;
    if (lanes_of(&t) == 4) run_layout("staged", t, (layout){"kkkr", .shape = {planes, 6, 32, 5}, {960, 1, 6, 192}});
}
END_TEST

static const char *last_kernel(const ptxelem_plan *plan) { return plan->launches[plan->launch_count - 1].kernel; }

TEST_LOOP(many_scattered_results_are_copied_from_scratch, COUNT(probes))
{
    trial t = probes[_i];
    int64_t rows = 2 * (int64_t)device_facts().multiprocessors + 3;
    layout x = {"kkr", .shape = {1031, rows, 2}, {_i % 2 ? -2 : 2, 2062, 1}};
    ptxelem_plan plan = run_layout(NULL, t, x);
    ck_assert_uint_eq(plan.minimum_workspace, 0);
    ck_assert_int_eq(strncmp(last_kernel(&plan), "copy_", 5), 0);

    t.options.no_allocate = 1;
    ck_assert_int_eq(run_layout(NULL, t, x).launch_count, 1);
}
END_TEST

/* Whole batches, a half one and a part of either, with one thread to a result and with a team. */
TEST_LOOP(every_count_of_steps, 2 * 3)
{
    trial t = probes[_i / 2];
    t.options.strategy = _i % 2 ? PTXELEM_STRATEGY_WARP : PTXELEM_STRATEGY_THREAD;
    for (int64_t count = 1; count <= 13; count++) {
        int64_t steps = _i % 2 ? 32 * count - 7 : count;
        run_layout("columns", t, (layout){"rk", .shape = {steps, 64}});
        run_layout("skewed", t, (layout){"rk", .shape = {steps, 67}, .offset = count});
        run_layout("gather", t, (layout){"rk", .shape = {steps, 3}, {7, 2}});
        run_layout("rows", t, (layout){"kr", .shape = {3, (steps + 1) * lanes_of(&t)}});
    }
}
END_TEST

TEST_LOOP(only_many_results_are_staged, COUNT(probes) - 1)
{
    for (int64_t length = 7; length < 32 && length < 8 * lanes_of(&probes[_i]); length += 12) {
        int64_t many = (int64_t)device_facts().multiprocessors * (length <= 16 ? 10001 : 1701);
        run_layout("staged", probes[_i], (layout){"kr", .shape = {many, length}, .offset = 1});
        ptxelem_plan plan = run_layout(NULL, probes[_i], (layout){"kr", .shape = {513, length}, .offset = 1});
        ck_assert_ptr_null(strstr(plan.launches[0].kernel, "staged"));
    }
}
END_TEST

TEST_LOOP(longer_runs_are_staged_in_a_large_problem, 2)
{
    trial t = probes[3 + 3 * _i];
    int64_t length = 31 * lanes_of(&t) + 1, rows = (int64_t)device_facts().multiprocessors * 270;
    run_layout("staged", t, (layout){"kr", .shape = {rows, length}, .offset = 1});
    run_layout("rows", t, (layout){"kr", .shape = {rows / 2, length}, .offset = 1});
}
END_TEST

/* Deferring starts at a size that grows with the GPU, so only a few types are tried. */
TEST_LOOP(deferred_indices, 2)
{
    trial t = {.op = _i ? MAX_INDEXED : SUM, .dtype = _i ? PTXELEM_F64 : PTXELEM_F32};
    int64_t multiprocessors = device_facts().multiprocessors;
    int64_t n = (multiprocessors < 32 ? 32 : multiprocessors) * lanes_of(&t) * 1024; /* too many to gather */
    ck_assert_int_eq(run_layout("columns", t, (layout){"rk", .shape = {n / 12 * 4 + 4, 3}}).launch_count, 2);
    ck_assert_int_eq(run_layout("skewed", t, (layout){"rk", .shape = {n / 12 * 4 + 7, 3}, .offset = 1}).launch_count,
                     3);
    ck_assert_int_eq(run_layout("skewed", t, (layout){"rkr", .shape = {n / 15 + 1, 5, 3}}).launch_count, 2);
    ck_assert_int_eq(run_layout("columns", t, (layout){"rkrk", .shape = {3, 2, n / 72 * 4 + 4, 3}}).launch_count, 2);
    run_layout(_i ? "columns" : "rows", t, (layout){"rr", .shape = {32, n / 32 + 1}, {1, 32}});

    /* The fastest axis is neither the first nor the last, with one result and with two. */
    int64_t last = n / 96 + 1;
    run_layout(_i ? "columns" : "rows", t, (layout){"rrr", .shape = {3, 32, last}, {32, 1, 96}});
    run_layout(_i ? "columns" : "rows", t, (layout){"rkrr", .shape = {3, 2, 16, last}, {16, 48 * last, 1, 48}});
}
END_TEST

/* Once the fastest axis is deferred, the results are short and packed closely, but are partial states. */
TEST(deferred_results_are_not_staged)
{
    int64_t rows = 90 * (int64_t)device_facts().multiprocessors + 2000;
    ptxelem_plan plan = run_layout(NULL, probes[1], (layout){"krr", .shape = {rows, 3, 65}, {195, 1, 3}});
    ck_assert_int_eq(plan.launch_count, 2);
}
END_TEST

TEST_LOOP(split_by_the_plan, COUNT(probes))
{
    trial t = probes[_i];
    t.options.portable = 1; /* which has no clusters */
    int64_t lanes = lanes_of(&t);
    ck_assert_int_eq(run_layout("rows", t, (layout){"r", .shape = {8000 * lanes + 1}}).strategy,
                     PTXELEM_STRATEGY_SPLIT);
    ck_assert_int_eq(run_layout("columns", t, (layout){"rk", .shape = {4001, 2 * lanes}}).strategy,
                     PTXELEM_STRATEGY_SPLIT);
    ck_assert_int_eq(run_layout("gather", t, (layout){"r", .shape = {15000}, {3}}).strategy, PTXELEM_STRATEGY_SPLIT);
}
END_TEST

TEST_LOOP(every_strategy, COUNT(probes))
{
    static const layout layouts[] = {
        {"kr", .shape = {3, 333}},        {"rk", .shape = {77, 16}}, {"rk", .shape = {70, 19}},
        {"kr", .shape = {3, 90}, {1, 7}}, {"kr", .shape = {2, 1}},   {"", .shape = {0}},
    };
    trial t = probes[_i];
    for (t.options.strategy = PTXELEM_STRATEGY_THREAD; t.options.strategy <= PTXELEM_STRATEGY_SPLIT;
         t.options.strategy++)
        for (int i = 0; i < COUNT(layouts); i++)
            ck_assert_int_eq(run_layout(NULL, t, layouts[i]).strategy, t.options.strategy);
}
END_TEST

static layout random_layout(char *axes)
{
    layout x = {axes, .offset = test_between(0, 1) * test_between(0, 17)};
    int rank = (int)test_between(1, 5);
    int64_t room = 6000;
    for (int axis = 0; axis < rank; axis++) x.shape[axis] = 1, axes[axis] = "kr"[test_bits() & 1];
    for (int i = 0, axis = (int)test_between(0, rank - 1); i < rank; i++, axis = (axis + 1) % rank) {
        x.shape[axis] = test_between(1, 1 + room / ((int64_t)1 << test_between(0, i + 1 < rank ? 10 : 4)));
        if (test_between(0, 3) == 0 && x.shape[axis] > 8) x.shape[axis] &= ~7;
        room /= x.shape[axis];
    }
    if (test_bits() & 1) {
        test_scatter_strides(x.strides, rank, x.shape);
        if (test_between(0, 2) == 0) x.strides[test_between(0, rank - 1)] = 0;
    }
    return x;
}

TEST_LOOP(random_layouts, 400)
{
    test_seed((uint64_t)_i);
    trial t = {.op = (operation)test_between(0, OPERATIONS - 1)};
    do t.dtype = (ptxelem_dtype)test_between(PTXELEM_F16, PTXELEM_MASK);
    while (!takes(t.op, t.dtype));
    char axes[MOST_AXES] = "";
    t.x = random_layout(axes);
    if (t.op == PROD && test_is_float(t.dtype)) memset(t.x.strides, 0, sizeof t.x.strides); /* repeats would overflow */

    int64_t results = 1;
    for (int axis = 0; axes[axis]; axis++) results *= axes[axis] == 'k' ? t.x.shape[axis] : 1;
    if (results < 100 && test_bits() & 1) t.options.strategy = (int32_t)test_between(0, PTXELEM_STRATEGY_SPLIT);
    uint64_t flags = test_bits();
    t.options.portable = (int32_t)(flags & 1);
    t.narrow = flags & 2, t.drops = flags & 4, t.scatters = flags & 8;
    t.second_alone = (flags & 48) == 0, t.specials = (flags & 192) == 0;
    run_trial(&t);
}
END_TEST

/* Large enough to be deferred or staged, with a few short axes and the axes in any order in memory. */
TEST_LOOP(random_large_permutations, 60)
{
    test_seed((uint64_t)_i);
    trial t = probes[test_between(0, COUNT(probes) - 1)];
    char axes[MOST_AXES] = "";
    int rank = (int)test_between(2, 4), order[4] = {0, 1, 2, 3};
    int64_t room = device_facts().multiprocessors * test_between(1100, 3200) * lanes_of(&t), stride = 1;
    for (int i = 1; i < rank; i++) {
        int other = (int)test_between(0, i);
        order[i] = order[other];
        order[other] = i;
    }
    t.x = (layout){axes, .offset = test_between(0, 1)};
    for (int i = 0, longest = (int)test_between(0, rank - 1); i < rank; i++) {
        int axis = (longest + 1 + i) % rank;
        axes[axis] = "krr"[test_between(0, 2)];
        t.x.shape[axis] = axis == longest ? room + 1 : test_between(2, test_bits() & 1 ? 5 : 100);
        room /= t.x.shape[axis];
    }
    for (int i = 0; i < rank; stride *= t.x.shape[order[i++]]) t.x.strides[order[i]] = stride;
    run_trial(&t);
}
END_TEST

/* So many partial states are too many for an even share of the workspace, or leave none of it spare. */
TEST_LOOP(the_preferred_workspace_gives_the_launches_of_the_pool, 40)
{
    test_seed((uint64_t)_i);
    int64_t shape[] = {test_between(64, 5000), test_between(2, 3000), test_between(2, 4000)};
    int64_t strides[] = {shape[1], 1, shape[0] * shape[1]};
    ptxelem_tensor x =
        ptxelem_strided(NULL, PTXELEM_U8, 3, shape, _i % 2 ? strides : (int64_t[]){1, shape[0], strides[2]});
    ptxelem_tensor y = ptxelem_dense(NULL, PTXELEM_I64, 3, (int64_t[]){1, _i % 4 ? 1 : shape[1], 1});
    const ptxelem_axes axes = {_i % 4 ? 3 : 2, {0, 2, 1}};
    ptxelem_plan pooled, given;
    OK(call(MAX_INDEXED, NULL, &y, &x, &axes, &(ptxelem_options){.plan_only = &pooled}));
    ptxelem_options options = {.workspace_bytes = pooled.preferred_workspace, .plan_only = &given, .no_allocate = 1};
    OK(ptxelem_malloc(&options.workspace, options.workspace_bytes, 0));
    OK(call(MAX_INDEXED, NULL, &y, &x, &axes, &options));
    OK(ptxelem_free(options.workspace));
    ck_assert_int_eq(given.launch_count, pooled.launch_count);
    for (int n = 0; n < given.launch_count && n < PTXELEM_PLAN_LAUNCHES; n++) {
        ck_assert_str_eq(given.launches[n].kernel, pooled.launches[n].kernel);
        ck_assert_int_eq(given.launches[n].grid[0], pooled.launches[n].grid[0]);
    }
}
END_TEST

TEST_LOOP(repeats_give_the_same_bits, PTXELEM_STRATEGY_SPLIT + 1)
{
    static const layout layouts[] = {{"kr", .shape = {2, 9001}}, {"rk", .shape = {601, 21}}};
    for (int i = 0; i < COUNT(layouts); i++)
        run_trial(
            &(trial){VAR_MEAN, PTXELEM_F32, layouts[i], .options.strategy = _i, .repeats = test_on_gpu() ? 100 : 2});
}
END_TEST
