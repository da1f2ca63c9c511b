/* The library holds no more memory as time goes on, and gets by when there is none. */
#include <dlfcn.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ptxsim/ptxsim.h"
#include "stress/rig.h"

enum { STREAMS = 4, CONTEXT_THREADS = 4, MAX_HOARDED = 1 << 16 };

typedef struct {
    int64_t host, device;
} usage;

/* Of the whole process, the driver included, and of the whole device. */
static usage measure(void)
{
    size_t unused = 0, total = 0;
    ck_assert_uint_eq(driver()->cuCtxSynchronize(), CUDA_SUCCESS);
    DRIVER(cuMemGetInfo_v2, &unused, &total);
    struct mallinfo2 heap = mallinfo2();
    return (usage){(int64_t)(heap.uordblks + heap.hblkhd), (int64_t)(total - unused)};
}

static usage growth_since(usage before, int64_t count, const char *what)
{
    usage now = measure(), growth = {now.host - before.host, now.device - before.device};
    printf("stress: %lld %s took %lld more bytes on the host and %lld on the device\n", (long long)count, what,
           (long long)growth.host, (long long)growth.device);
    return growth;
}

static void take_turns(rig *rigs, int64_t rounds)
{
    for (int64_t round = 0; round < rounds; round++)
        for (int i = 0; i < STREAMS; i++) rig_round(&rigs[i], (uint64_t)round);
}

TEST(a_million_mixed_calls_leave_memory_flat)
{
    int64_t rounds = sized(1000000, 400) / (STREAMS * step_count) + 1;
    rig rigs[STREAMS];
    use_primary_context(0);
    for (int i = 0; i < STREAMS; i++) rigs[i] = rig_new(small_n(), i % 2);
    take_turns(rigs, rounds / 20 + 1); /* for the modules, the pool and the driver's own queues */
    usage before = measure();
    take_turns(rigs, rounds);
    usage growth = growth_since(before, rounds * STREAMS * step_count, "calls");

    ck_assert_int_le(growth.device, 0);
    ck_assert_int_lt(growth.host, rounds * STREAMS * 16); /* less than if one step leaked the smallest block */
    for (int i = 2; i < STREAMS; i++) ck_assert_uint_eq(rig_hash(&rigs[i]), rig_hash(&rigs[i - 2]));
    for (int i = 0; i < STREAMS; i++) rig_free(&rigs[i]);
}

static int step_with_scratch(void)
{
    int which = 0;
    while (strcmp(steps[which].name, "ctc") != 0) which++;
    return which;
}

/* Every context takes scratch from the one pool, and runs one more step besides. */
static uint64_t work_briefly(rig *r, int which)
{
    rig_step(r, step_with_scratch());
    rig_stir(r);
    rig_step(r, which);
    return rig_hash(r);
}

static uint64_t *brief_hashes;
static int contexts_per_thread;

/* The rig's memory, stream and module are left for the context to take with it. */
static void go_through_contexts(int index)
{
    for (int turn = 0; turn < contexts_per_thread; turn++) {
        int which = (turn * CONTEXT_THREADS + index) % step_count;
        CUcontext context = NULL;
        DRIVER(cuCtxCreate_v2, &context, 0, 0);
        rig r = rig_new(small_n(), false);
        REQUIRE(work_briefly(&r, which) == brief_hashes[which], "%s went wrong in a new context", steps[which].name);
        DRIVER(cuCtxDestroy_v2, context);
    }
}

TEST(contexts_come_and_go)
{
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", "1", 1); /* a context with one queue is made sooner */
    use_primary_context(0);
    brief_hashes = malloc((size_t)step_count * sizeof *brief_hashes);
    rig r = rig_new(small_n(), false);
    for (int which = 0; which < step_count; which++) {
        rig_reset(&r);
        brief_hashes[which] = work_briefly(&r, which);
    }
    usage before = measure();
    contexts_per_thread = (int)sized(200, 28) / CONTEXT_THREADS;
    in_threads(CONTEXT_THREADS, go_through_contexts);
    usage growth = growth_since(before, contexts_per_thread * CONTEXT_THREADS, "contexts");

    ck_assert_int_le(growth.device, sized(32 << 20, 0)); /* what the pool may keep */
    rig_reset(&r);
    ck_assert_uint_eq(work_briefly(&r, 0), brief_hashes[0]);
    rig_free(&r);
    free(brief_hashes);
}

static void *hoard[MAX_HOARDED];
static int hoarded;

/* With plain allocations, down to the last byte that can be had. */
static void fill_device(void)
{
    for (size_t bytes = (size_t)1 << 36; bytes; bytes /= 2) {
        ptxelem_status status;
        while ((status = ptxelem_malloc(&hoard[hoarded], bytes, 0)) == PTXELEM_OK)
            REQUIRE(++hoarded < MAX_HOARDED, "the device does not fill up");
        REQUIRE(status == PTXELEM_OUT_OF_MEMORY, "%s", ptxelem_last_error()->message);
    }
}

/* Each step either gives what it gave with memory to spare, or is refused and writes nothing. */
static int count_refusals(rig *r, const uint64_t *expected)
{
    int refusals = 0;
    for (int which = 0; which < step_count; which++) {
        rig_reset(r);
        uint64_t before = rig_hash(r);
        ptxelem_status status = steps[which].call(r);
        REQUIRE(status == PTXELEM_OK || status == PTXELEM_OUT_OF_MEMORY, "%s", ptxelem_last_error()->message);
        REQUIRE(rig_hash(r) == (status == PTXELEM_OK ? expected[which] : before), "%s gave \"%s\", and wrong bits",
                steps[which].name, ptxelem_status_name(status));
        refusals += status != PTXELEM_OK;
    }
    return refusals;
}

static uint64_t *hash_each_step(rig *r)
{
    uint64_t *hashes = malloc((size_t)step_count * sizeof *hashes);
    for (int which = 0; which < step_count; which++) {
        rig_reset(r);
        rig_step(r, which);
        hashes[which] = rig_hash(r);
    }
    return hashes;
}

TEST(a_full_device_costs_a_status_and_nothing_more)
{
    use_primary_context(0);
    const ptxsim_control *sim = dlsym(dlopen("libcuda.so.1", RTLD_NOW), PTXSIM_SYMBOL);
    if (sim) sim->pose->memory_bytes = 4 << 20;
    rig pooled = rig_new(large_n(), false), provided = rig_new(large_n(), true);
    uint64_t *expected = hash_each_step(&pooled);
    OK(ptxelem_release(0));
    uint64_t expected_round = calm_hash(&provided, 1, 1);

    /* Loaded kernels and a workspace are all that a call needs. */
    fill_device();
    ck_assert_uint_eq(calm_hash(&provided, 1, 1), expected_round);
    int without_scratch = count_refusals(&pooled, expected);
    ck_assert_int_gt(without_scratch, 0);

    /* Now the steps' kernels must be loaded too. */
    OK(ptxelem_release(0));
    rig_reset(&pooled);
    fill_device();
    int without_kernels = count_refusals(&pooled, expected);
    ck_assert_int_ge(without_kernels, without_scratch);
    printf("stress: of %d steps on a full device, %d were refused, and %d with no kernels loaded\n", step_count,
           without_scratch, without_kernels);

    while (hoarded) OK(ptxelem_free(hoard[--hoarded]));
    ck_assert_int_eq(count_refusals(&pooled, expected), 0);
    free(expected);
    rig_free(&pooled);
    rig_free(&provided);
}
