/* Every kernel, at the sizes where it changes its ways, on every kind of row. */
#include "topk/problem.h"

static const ptxelem_dtype widths[] = {PTXELEM_I8, PTXELEM_BF16, PTXELEM_F32, PTXELEM_F64};

/* One small problem for each way of working, and the kernel that shows it was taken. */
static const struct {
    ptxelem_strategy strategy;
    int64_t rows, length, k;
    const char *kernel;
    bool unsorted;
} methods[] = {
    {PTXELEM_STRATEGY_THREAD, 5, 43, 7, "_team", false},     {PTXELEM_STRATEGY_WARP, 2, 600, 21, "_team", false},
    {PTXELEM_STRATEGY_BLOCK, 1, 9000, 50, "_select", false}, {PTXELEM_STRATEGY_BLOCK, 1, 9000, 300, "_select", false},
    {PTXELEM_STRATEGY_SPLIT, 1, 9000, 40, "_entry", false},  {PTXELEM_STRATEGY_SPLIT, 1, 16400, 4097, "_count", false},
    {PTXELEM_STRATEGY_SPLIT, 1, 9000, 4097, "_count", true},
};

static problem by_method(int method, ptxelem_dtype dtype)
{
    problem p = rows_of(dtype, methods[method].rows, methods[method].length, methods[method].k);
    p.options.strategy = methods[method].strategy;
    p.params.unsorted = methods[method].unsorted;
    return p;
}

static void solve_by_method(int method, const problem *p)
{
    ptxelem_plan plan = solve(p);
    ck_assert_int_eq(plan.strategy, methods[method].strategy);
    ck_assert(plan.bit_stable);
    ck_assert_msg(launches(&plan, methods[method].kernel), "no %s kernel was planned", methods[method].kernel);
}

/* Over the two targets, each type is taken in both directions. */
TEST_LOOP(every_type_on_both_targets, COUNT(methods) * TYPE_COUNT)
{
    test_seed((uint64_t)_i);
    for (int portable = 0; portable < 2; portable++) {
        problem p = by_method(_i / TYPE_COUNT, all_types[_i % TYPE_COUNT]);
        p.options.portable = portable;
        p.params.smallest = (_i / TYPE_COUNT + portable) % 2;
        p.pattern = (_i / TYPE_COUNT / 2 + _i + portable) % 2 ? RANDOM_BITS : EXTREMES;
        p.offset = test_between(0, 15);
        solve_by_method(_i / TYPE_COUNT, &p);
    }
}

TEST_LOOP(every_kind_of_row, COUNT(methods) * PATTERN_COUNT)
{
    int method = _i / PATTERN_COUNT;
    test_seed((uint64_t)_i);
    for (int smallest = 0; smallest < 2; smallest++) {
        problem p = by_method(method, smallest ? all_types[_i % TYPE_COUNT] : PTXELEM_F32);
        p.pattern = (pattern)(_i % PATTERN_COUNT);
        p.params.smallest = smallest;
        solve_by_method(method, &p);
    }
}

TEST_LOOP(the_kernels_for_very_long_axes, (COUNT(methods) - 2) * 3)
{
    int method = 2 + _i / 3;
    problem p = by_method(method, widths[_i % 3]);
    p.as_if_long = true;
    p.params.smallest = _i % 2;
    p.pattern = _i / 2 % 2 ? RANDOM_BITS : EXTREMES;
    solve_by_method(method, &p);
}

TEST_LOOP(repeats_give_the_same_bits, COUNT(methods) * 2)
{
    problem p = by_method(_i / 2, PTXELEM_BF16);
    p.pattern = BELL;
    p.params.unsorted = _i % 2;
    p.repeats = test_on_gpu() ? 100 : 1;
    solve(&p);
}

static const int64_t short_lengths[] = {1, 2, 7, 8, 9, 16, 17, 33, 64, 65, 129, 255, 256, 257, 513};

TEST_LOOP(short_rows_at_every_team_size, COUNT(short_lengths))
{
    static const int64_t ks[] = {1, 8, 9, 16, 17, 33, 64, 65, 129, 256};
    int64_t length = short_lengths[_i];
    for (int i = 0; i < COUNT(ks) && ks[i] <= length; i++) {
        problem p = rows_of(widths[(_i + i) % 4], 1 + 300 / length, length, ks[i]);
        p.options.strategy = length > 256 ? PTXELEM_STRATEGY_WARP : PTXELEM_STRATEGY_AUTO;
        solve(&p);
    }
    problem whole = rows_of(PTXELEM_F32, 3, length, length);
    solve(&whole);
}

/* The longest axis whose index shares a register with a narrow key, and the next. */
TEST_LOOP(teams_at_the_end_of_packed_entries, 8)
{
    bool is_packed = _i % 2;
    problem p = rows_of(widths[_i / 2 % 2], 1, 65536 - is_packed, 20);
    p.options = (ptxelem_options){.strategy = PTXELEM_STRATEGY_WARP, .portable = _i / 4};
    p.params.smallest = _i / 4;
    p.pattern = FEW_DISTINCT;
    ptxelem_plan plan = solve(&p);
    ck_assert_int_eq(launches(&plan, "_packed"), is_packed);
}

/* With rows enough to fill the device, a team has fewer lanes than its row could use. */
TEST(many_short_rows)
{
    ptxelem_device device;
    OK(ptxelem_device_facts(&device, 0));
    problem p = rows_of(PTXELEM_F16, 256 * device.multiprocessors + 1, 70, 5);
    ptxelem_plan plan = solve(&p);
    ck_assert_int_eq(plan.launches[0].grid[0], 8 * device.multiprocessors + 1);
}

/* More rows than blocks could take at once, and not a whole number of blocks of them. */
static problem sieved_rows(ptxelem_dtype dtype, int64_t length, int64_t k)
{
    ptxelem_device device;
    OK(ptxelem_device_facts(&device, 0));
    return rows_of(dtype, 4 * device.multiprocessors + 1, length, k);
}

TEST_LOOP(sieves_on_every_kind_of_row, PATTERN_COUNT *COUNT(widths))
{
    static const int64_t sizes[][2] = {{257, 9}, {512, 1}, {513, 32}, {1024, 8}, {1100, 17}};
    test_seed((uint64_t)_i);
    for (int i = _i % 3; i < COUNT(sizes); i += 3) {
        problem p =
            sieved_rows(i % 2 ? all_types[_i % TYPE_COUNT] : widths[_i % COUNT(widths)], sizes[i][0], sizes[i][1]);
        p.pattern = (pattern)(_i / COUNT(widths));
        p.params.smallest = (int32_t)test_between(0, 1);
        p.options.portable = (int32_t)test_between(0, 1);
        p.offset = test_between(0, 1) ? test_between(1, 15) : 0;
        ptxelem_plan plan = solve(&p);
        ck_assert(launches(&plan, "_sieve"));
    }
}

TEST_LOOP(sieves_on_scattered_rows, COUNT(widths))
{
    test_seed((uint64_t)_i);
    problem p = sieved_rows(widths[_i], 2049, test_between(1, 32));
    p.scattered = true;
    p.as_if_long = _i == 1;
    ptxelem_plan plan = solve(&p);
    ck_assert(launches(&plan, "_sieve"));
}

/* Around a vector, a batch, the buffer's capacity, and each way of finding a threshold and of ranking. */
static const int64_t block_sizes[][2] = {
    {1, 1},       {3, 2},       {17, 17},     {160, 160},    {161, 161}, {300, 100},  {1023, 1},
    {1025, 192},  {1025, 193},  {2047, 256},  {2049, 257},   {4095, 16}, {4096, 165}, {4097, 1024},
    {8192, 2048}, {8193, 2049}, {4096, 4096}, {13000, 4096}, {30000, 3},
};

TEST_LOOP(blocks_at_their_boundaries, COUNT(block_sizes) * 2)
{
    test_seed((uint64_t)_i);
    problem p = rows_of(widths[(_i / 2 + 2 * _i) % 4], 2, block_sizes[_i / 2][0], block_sizes[_i / 2][1]);
    p.options.strategy = _i % 2 ? PTXELEM_STRATEGY_SPLIT : PTXELEM_STRATEGY_BLOCK;
    p.offset = _i % 3;
    solve(&p);
}

TEST_LOOP(a_row_may_start_anywhere_in_a_vector, 16)
{
    problem p = rows_of(PTXELEM_U8, 1, 4090, 4);
    p.offset = _i;
    p.pattern = _i % 2 ? ASCENDING : DESCENDING;
    solve(&p);
}

/* Whole tiles and part tiles, odd numbers of runs, and runs that are cut off at k. */
static const int64_t sorted_sizes[][2] = {{4097, 4097},  {6144, 6144},   {16388, 4097},  {16389, 4097},
                                          {10241, 6145}, {18500, 18500}, {20000, 10000}, {40000, 6144}};

TEST_LOOP(large_k_at_its_boundaries, COUNT(sorted_sizes) * 2)
{
    problem p = rows_of(widths[(_i / 2 + 2) % 4], 2, sorted_sizes[_i / 2][0], sorted_sizes[_i / 2][1]);
    p.params.unsorted = _i % 2;
    ptxelem_plan plan = solve(&p);
    ck_assert_int_eq(plan.strategy, PTXELEM_STRATEGY_SPLIT);
}

static const struct {
    int64_t length, k;
    bool unsorted, takes_block;
} middling_sizes[] = {{3000, 1024, true, true},   {2049, 1025, true, false},  {40000, 1100, true, false},
                      {9000, 2048, false, true},  {2049, 2049, false, false}, {9000, 2100, false, false},
                      {12288, 1025, false, false}};

TEST_LOOP(a_lone_row_is_spared_the_sort_of_one_block, COUNT(middling_sizes) * COUNT(widths))
{
    int size = _i / COUNT(widths);
    problem p = rows_of(widths[_i % COUNT(widths)], 1, middling_sizes[size].length, middling_sizes[size].k);
    p.params.unsorted = middling_sizes[size].unsorted;
    p.pattern = (pattern)(_i % PATTERN_COUNT);
    ptxelem_plan plan = solve(&p);
    ck_assert_int_eq(launches(&plan, "_select"), middling_sizes[size].takes_block);
    if (p.params.unsorted) ck_assert_uint_lt(plan.preferred_workspace, 32 << 10);
}

/* A block that is forced takes any k that its shared memory holds. */
TEST(a_block_beyond_its_usual_k)
{
    problem p = rows_of(PTXELEM_F32, 1, 15000, 4200);
    p.options.strategy = PTXELEM_STRATEGY_BLOCK;
    ck_assert_int_eq(solve(&p).launch_count, 1);
}

TEST_LOOP(a_long_row_is_split_unasked, PATTERN_COUNT)
{
    problem p = rows_of(PTXELEM_F32, 1, 100000, 100);
    p.pattern = (pattern)_i;
    ck_assert_int_eq(solve(&p).strategy, PTXELEM_STRATEGY_SPLIT);
}

TEST(what_many_parts_keep_is_split_again)
{
    problem p = rows_of(PTXELEM_F32, 1, 393000, 2048);
    p.options.strategy = PTXELEM_STRATEGY_SPLIT;
    ck_assert_int_eq(solve(&p).launch_count, 3);
}

/* With k below a tile, and above. */
TEST_LOOP(one_row_with_k_in_the_thousands_takes_radix_selection, 2)
{
    problem p = rows_of(_i ? PTXELEM_F16 : PTXELEM_F32, 1, 50001, _i ? 2702 : 1600);
    p.pattern = _i ? BELL : FEW_DISTINCT;
    ptxelem_plan plan = solve(&p);
    ck_assert(launches(&plan, "_count"));
}
