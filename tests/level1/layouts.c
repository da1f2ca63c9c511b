/* Every routine and type, through every kernel, and on random lengths, increments and alignments. */
#include <string.h>

#include "level1/trial.h"

const struct test_suite test_suite = {.name = "level1", .family = "level1"};

enum { CELLS = ROUTINES * TYPES };

static void run_on(const char *variant, const trial *t)
{
    ptxelem_plan plan = run_trial(t);
    ck_assert_msg(strstr(plan.launches[0].kernel, variant), "%s is no %s kernel", plan.launches[0].kernel, variant);
}

TEST_LOOP(every_kernel, CELLS)
{
    for (int portable = 0; portable < 2; portable++) {
        trial t = {(routine)(_i / TYPES), types[_i % TYPES], 203, {.inc = 1}, {.inc = 1}, .options.portable = portable};
        t.device_scalars = t.wide = portable;
        if (t.routine > ROT) t.options.strategy = PTXELEM_STRATEGY_WARP; /* the plan would gather so few elements */
        run_on(t.routine <= ROT ? "flat" : "rows", &t);

        t.x.inc = -2;
        if (t.routine > ROT) t.options.strategy = PTXELEM_STRATEGY_SPLIT;
        run_on(t.routine <= ROT ? "strided" : "gather", &t);
    }
}
END_TEST

static placement random_placement(bool written)
{
    static const int64_t increments[] = {1, 1, 1, 1, -1, -1, 2, -2, 3, -7, 0};
    int64_t inc = increments[test_between(0, COUNT(increments) - 1 - written)];
    return (placement){inc, test_between(0, 1) ? test_between(0, 8) : 0, test_between(0, 1)};
}

static trial random_trial(routine r, ptxelem_dtype dtype, int64_t n)
{
    trial t = {.routine = r, .dtype = dtype, .n = n};
    t.x = random_placement(writes_x(r));
    t.y = random_placement(writes_y(r));
    if (test_between(0, 2) == 0 && t.x.inc != 0) t.y.inc = t.x.inc, t.y.offset = t.x.offset;
    t.device_scalars = test_between(0, 1);
    t.wide = test_between(0, 1) || n > 50000; /* f16 could not hold the sum */
    t.conjugate_result = test_between(0, 1);
    return t;
}

TEST_LOOP(random_layouts, CELLS)
{
    test_seed((uint64_t)_i);
    for (int turn = 0; turn < 14; turn++) {
        int64_t n = turn < 3 ? turn : test_between(3, (int64_t)1 << turn);
        trial t = random_trial((routine)(_i / TYPES), types[_i % TYPES], n);
        run_trial(&t);
    }
}
END_TEST

/* Both vectors end with their allocations, and start and end at every place within an aligned vector. */
TEST_LOOP(dot_reads_only_its_vectors, TYPES)
{
    int64_t lanes = 16 / (int64_t)ptxelem_dtype_size(types[_i]);
    for (int64_t offset = 0; offset < lanes; offset++) {
        for (int64_t extra = 0; extra < lanes; extra++) {
            placement place = {extra % 2 ? -1 : 1, offset, false};
            run_on("rows", &(trial){DOTC, types[_i], 4 * lanes + extra, place, place, .wide = true,
                                    .options.strategy = PTXELEM_STRATEGY_WARP});
        }
    }
}
END_TEST

TEST_LOOP(long_vectors, ROUTINES)
{
    test_seed((uint64_t)_i);
    for (int k = 0; k < (test_on_gpu() ? 3 : 1); k++) {
        trial t =
            random_trial((routine)_i, types[(_i + k) % TYPES], test_between(70000, test_on_gpu() ? 200000 : 80000));
        if (k % 2 == 0) t.x = t.y = (placement){1, 1, false};
        run_trial(&t);
    }
}
END_TEST

/* A block takes 2048 elements in a round. */
TEST(a_sparse_dot_takes_longer_blocks)
{
    ptxelem_device device;
    OK(ptxelem_device_facts(&device, 0));
    int64_t rounds = device.multiprocessors + 5;
    trial t = {DOT, PTXELEM_F64, rounds * 2048 - 7, .x = {.inc = 4}, .y = {.inc = -1}};
    ck_assert_int_eq(run_trial(&t).launches[0].grid[0], (rounds + 3) / 4);
}
END_TEST

TEST_LOOP(short_vectors_take_one_launch_and_no_scratch, ROUTINES)
{
    for (int k = 0; k < TYPES; k++) {
        trial t = {(routine)_i, types[k], 4096, {.inc = 1}, {.inc = 1}, .options = {.no_allocate = 1}};
        run_trial(&t);
        if (types[k] != PTXELEM_F32 && types[k] != PTXELEM_F64) continue;
        t.options.no_allocate = 0;
        ptxelem_plan plan = run_trial(&t);
        ck_assert_int_eq(plan.launch_count, 1);
        ck_assert_uint_eq(plan.preferred_workspace, 0);
    }
}
END_TEST

/* 2^31 + 8 zeros of f16, but for a 1 at each end and a 2 just before the last. */
GPU_TEST(more_elements_than_32_bits_count)
{
    const int64_t n = ((int64_t)1 << 31) + 8;
    void *memory;
    OK(ptxelem_malloc(&memory, (size_t)n * 2, 0));
    ptxelem_tensor x = ptxelem_vector(memory, PTXELEM_F16, n, 1), reversed = ptxelem_vector(memory, PTXELEM_F16, n, -1);
    ptxelem_tensor zero = ptxelem_real(0);
    OK(ptxelem_fill(&x, &zero, NULL));
    const uint16_t two_and_one[] = {0x4000, 0x3c00};
    OK(ptxelem_memcpy(memory, &two_and_one[1], 2, NULL));
    OK(ptxelem_memcpy((uint16_t *)memory + n - 2, two_and_one, sizeof two_and_one, NULL));

    test_tensor sum = element_of(PTXELEM_F32, 0), index = element_of(PTXELEM_I64, 0);
    OK(ptxelem_dot(&sum.view, &x, &x, NULL));
    test_download(&sum);
    ck_assert(get(&sum, 0) == 6);
    OK(ptxelem_dot(&sum.view, &x, &reversed, NULL));
    test_download(&sum);
    ck_assert(get(&sum, 0) == 2);
    OK(ptxelem_iamax(&index.view, &x, NULL));
    test_download(&index);
    ck_assert(get(&index, 0) == n - 2);
    test_free(&sum);
    test_free(&index);
    OK(ptxelem_free(memory));
}
END_TEST
