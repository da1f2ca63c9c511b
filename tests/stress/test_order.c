/* Whatever runs beside a call or just before it, the call gives the same bits. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "stress/rig.h"

enum { THREADS = 16, GRAPHS = 8, SEEDS = 4, SCRIBBLED_BYTES = 1 << 20 };

static uint64_t hashes[THREADS];

#ifdef __SANITIZE_THREAD__
/* Otherwise the simulator's one lock would order the threads, and hide the library's races. */
const char *__tsan_default_suppressions(void) { return "called_from_lib:libcuda.so.1\n"; }
#endif

/* Equal hashes would say little of a step that did nothing, or of a chain that had turned to NaN. */
static void check_that_steps_do_work(rig *r)
{
    size_t count = (size_t)(2 * r->n * r->n);
    float *values = malloc(count * sizeof *values);
    rig_reset(r);
    for (int which = 0; which < step_count; which++) {
        uint64_t before = rig_hash(r);
        rig_step(r, which);
        REQUIRE(rig_hash(r) != before, "%s changed nothing", steps[which].name);
        OK(ptxelem_memcpy(values, r->memory, count * sizeof *values, r->options.stream));
        for (size_t i = 0; i < count; i++) REQUIRE(isfinite(values[i]), "%s left %g", steps[which].name, values[i]);
        rig_stir(r);
    }
    free(values);
}

TEST(long_chains_are_mixed_with_another_librarys_kernels)
{
    for (int kind = 0; kind < 4; kind++) {
        int rounds = (int)sized(kind < 2 ? 400 : 100, 2);
        rig r = rig_new(kind < 2 ? small_n() : large_n(), kind % 2);
        if (r.options.workspace) check_that_steps_do_work(&r);
        uint64_t expected = calm_hash(&r, 1, rounds);
        rig_reset(&r);
        for (int round = 1; round <= rounds; round++) rig_round(&r, (uint64_t)round);
        REQUIRE(rig_hash(&r) == expected, "a chain with n = %d and %s differs from its calm run", (int)r.n,
                kind % 2 ? "a workspace" : "the pool");
        rig_free(&r);
    }
}

/* Threads with one seed want the same kernel at the same time. */
static uint64_t seed_of(int index) { return 1 + (uint64_t)(index % SEEDS); }

static rig rig_of_thread(int index) { return rig_new(index % 2 ? small_n() : large_n(), false); }

static void make_first_calls(int index)
{
    rig r = rig_of_thread(index);
    meet();
    for (uint64_t round = 0; round < (uint64_t)sized(20, 1); round++) rig_round(&r, seed_of(index) + round);
    hashes[index] = rig_hash(&r);

    CUcontext current = NULL;
    DRIVER(cuCtxGetCurrent, &current);
    REQUIRE(!current, "thread %d was left with a context", index);
    REQUIRE(ptxelem_device_facts(&(ptxelem_device){0}, -1 - index) == PTXELEM_NO_DEVICE, "a bad call was accepted");
    char ordinal[32];
    snprintf(ordinal, sizeof ordinal, "device %d;", -1 - index);
    meet();
    REQUIRE(strstr(ptxelem_last_error()->message, ordinal), "thread %d has another's error", index);
    rig_free(&r);
}

/* The threads also race to open the driver, to start the context and to make the pool. */
TEST(threads_make_their_first_calls_at_once)
{
    in_threads(THREADS, make_first_calls);
    for (int first = 0; first < SEEDS; first++) {
        rig r = rig_of_thread(first);
        uint64_t expected = calm_hash(&r, seed_of(first), (int)sized(20, 1));
        for (int i = first; i < THREADS; i += SEEDS) REQUIRE(hashes[i] == expected, "thread %d went wrong", i);
        rig_free(&r);
    }
}

static rig graph_rigs[GRAPHS];

/* Overwrites what earlier calls left on the stack: views, lists, groups, parameters and the kernels' arguments. */
__attribute__((noinline, no_sanitize("address"))) static void scribble(void)
{
    volatile char stack[SCRIBBLED_BYTES];
    for (size_t i = 0; i < sizeof stack; i++) stack[i] = -1;
}

__attribute__((noinline)) static ptxelem_graph capture_round(rig copy, uint64_t seed)
{
    ptxelem_graph graph = NULL;
    OK(ptxelem_capture_begin(copy.options.stream));
    rig_round(&copy, seed);
    OK(ptxelem_capture_end(&graph, copy.options.stream));
    explicit_bzero(&copy, sizeof copy);
    return graph;
}

static void capture_and_replay(int index)
{
    const rig *r = &graph_rigs[index];
    ptxelem_graph graph = capture_round(*r, (uint64_t)index);
    scribble();
    meet();
    for (int replay = 0; replay < sized(50, 2); replay++) {
        rig_fill_workspace(r, (unsigned char)(0xff + 0x81 * replay));
        OK(ptxelem_graph_launch(graph, r->options.stream));
    }
    hashes[index] = rig_hash(r);
    OK(ptxelem_graph_destroy(graph));
}

/* Kernels are first used within the captures. The graphs without a workspace allocate their own. */
TEST(graphs_are_captured_and_replayed_side_by_side)
{
    for (int i = 0; i < GRAPHS; i++) {
        graph_rigs[i] = rig_new(i % 2 ? small_n() : large_n(), i >= 2);
        OK(ptxelem_stream_synchronize(graph_rigs[i].options.stream));
    }
    in_threads(GRAPHS, capture_and_replay);
    for (int i = 0; i < GRAPHS; i++) {
        rig *r = &graph_rigs[i];
        r->is_calm = true;
        rig_reset(r);
        rig_fill_workspace(r, 0);
        for (int replay = 0; replay < sized(50, 2); replay++) rig_round(r, (uint64_t)i);
        REQUIRE(hashes[i] == rig_hash(r), "the replays of graph %d differ from plain calls", i);
        rig_free(r);
    }
}
