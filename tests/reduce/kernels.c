/* Every operation and type, through each of its kernels, on both targets. */
#include "reduce/trial.h"

static void run_kernels(trial t)
{
    int64_t lanes = 16 / (int64_t)ptxelem_dtype_size(t.dtype);
    t.x = (layout){"kr", .shape = {3, 21 * lanes + 1}, .offset = 1};
    run_on("rows", &t);
    t.x = (layout){"rk", .shape = {19, 2 * lanes}};
    run_on("columns", &t);
    t.x = (layout){"rk", .shape = {19, 2 * lanes + 1}};
    run_on(lanes > 1 ? "skewed" : "columns", &t);
    t.x = (layout){"kr", .shape = {70, 3}, {7, -2}, .offset = 1};
    if (t.options.strategy == PTXELEM_STRATEGY_AUTO) run_on("few", &t);

    t.options.strategy = PTXELEM_STRATEGY_THREAD; /* the plan stages only large problems */
    t.x = (layout){"kr", .shape = {515, lanes > 2 ? 5 : 3}, {lanes > 1 ? 0 : 6, lanes > 1 ? 0 : 2}, .offset = 1};
    run_on("staged", &t);

    t.x = (layout){"kr", .shape = {5, 45}, {100, -2}};
    t.options.strategy = PTXELEM_STRATEGY_SPLIT;
    ck_assert_int_eq(run_on("gather", &t).launch_count, 2);
}

TEST_LOOP(every_kernel, OPERATIONS)
{
    for (ptxelem_dtype dtype = PTXELEM_F16; dtype <= PTXELEM_MASK; dtype++) {
        if (!takes((operation)_i, dtype)) continue;
        /* The plan gives each thread one batch of so small a problem. A thread to each result takes many. */
        for (int variation = 0; variation < 3; variation++) {
            ptxelem_options options = {.portable = variation == 1,
                                       .strategy = variation == 2 ? PTXELEM_STRATEGY_THREAD : 0};
            run_kernels((trial){(operation)_i, dtype, .options = options, .narrow = variation == 1});
        }
    }
}
END_TEST

TEST_LOOP(special_values, OPERATIONS)
{
    for (ptxelem_dtype dtype = PTXELEM_F16; dtype <= PTXELEM_MASK; dtype++) {
        if (!takes((operation)_i, dtype)) continue;
        trial t = {(operation)_i, dtype, .x = {"kr", .shape = {40, 35}}, .specials = true};
        run_trial(&t);
        t.x = (layout){"rk", .shape = {3, 200}};
        run_trial(&t);
        t.x = (layout){"rk", .shape = {11, 16}};
        t.options.strategy = PTXELEM_STRATEGY_SPLIT;
        run_trial(&t);
    }
}
END_TEST

TEST_LOOP(a_zero_keeps_its_sign, 2)
{
    for (ptxelem_dtype dtype = PTXELEM_F16; dtype <= PTXELEM_F64; dtype++) {
        trial t = {_i ? MAX_INDEXED : MIN_INDEXED, dtype, .zero_wins = true};
        run_kernels(t);
        t.x = (layout){"rkr", .shape = {5, 30, 21}, .offset = 1};
        for (t.options.strategy = 0; t.options.strategy <= PTXELEM_STRATEGY_SPLIT; t.options.strategy++) run_trial(&t);
    }
}
END_TEST

TEST_LOOP_IF(clusters, OPERATIONS, test_has_clusters(), "needs clusters")
{
    for (ptxelem_dtype dtype = PTXELEM_F16; dtype <= PTXELEM_MASK; dtype++) {
        if (!takes((operation)_i, dtype)) continue;
        int64_t length = (40 << 10) / (int64_t)ptxelem_dtype_size(dtype) + 3;
        ptxelem_plan plan = run_on("rows", &(trial){(operation)_i, dtype, .x = {"kr", .shape = {2, length}}});
        ck_assert_int_gt(plan.launches[0].cluster, 1);
    }
    ptxelem_plan plan =
        run_trial(&(trial){(operation)_i, PTXELEM_BF16, .x = {"kr", .shape = {3, 65536}}, .repeats = 20});
    if (test_on_gpu()) ck_assert_int_eq(plan.launches[0].cluster, 8);
}
END_TEST
