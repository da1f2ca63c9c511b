/* The runtime helpers, the order of dependent calls, and graph capture. */
#include "core/fixtures.h"

#define NULL_REFUSED(call, text) REFUSED(call, PTXELEM_INVALID_PROBLEM, PTXELEM_REASON_NULL_POINTER, text)

TEST(devices_are_counted_and_described)
{
    int count = 0;
    ptxelem_device device;
    OK(ptxelem_device_count(&count));
    OK(ptxelem_device_facts(&device, count - 1));
    ck_assert(device.ordinal == count - 1 && device.capability >= 80 && device.driver_version >= 12000 && *device.name);
    ck_assert(device.multiprocessors > 0 && device.shared_bytes_per_block >= 48 << 10 && device.memory_bytes > 0);

    void *memory = NULL;
    REFUSED(ptxelem_device_facts(&device, count), PTXELEM_NO_DEVICE, PTXELEM_REASON_NONE, "there is no device");
    REFUSED(ptxelem_malloc(&memory, 4, count), PTXELEM_NO_DEVICE, PTXELEM_REASON_NONE, "malloc: there is no device");
    REFUSED(ptxelem_malloc(&memory, 4, -1), PTXELEM_NO_DEVICE, PTXELEM_REASON_NONE, "there is no device -1");
}

TEST(memory_is_allocated_and_copied)
{
    char *first = NULL, *second = NULL, back[6] = "";
    OK(ptxelem_malloc((void **)&first, 6, 0));
    OK(ptxelem_malloc((void **)&second, 6, 0));
    OK(ptxelem_memcpy(first, "hello", 6, NULL));
    OK(ptxelem_memcpy_async(second, first, 6, NULL));
    OK(ptxelem_memcpy(back, second, 6, NULL));
    ck_assert_str_eq(back, "hello");
    OK(ptxelem_free(first));
    OK(ptxelem_free(second));

    OK(ptxelem_malloc((void **)&first, 0, 0));
    ck_assert_ptr_null(first);
    REFUSED(ptxelem_malloc((void **)&second, (size_t)1 << 44, 0), PTXELEM_OUT_OF_MEMORY, PTXELEM_REASON_NONE,
            "for 17592186044416 bytes");
    ck_assert_int_eq(ptxelem_last_error()->cuda_result, CUDA_ERROR_OUT_OF_MEMORY);
    ck_assert_ptr_null(second);
}

TEST(runtime_helpers_handle_null)
{
    double seconds = 0;
    NULL_REFUSED(ptxelem_device_count(NULL), "device_count: count is NULL");
    NULL_REFUSED(ptxelem_device_facts(NULL, 0), "device_facts: facts is NULL");
    NULL_REFUSED(ptxelem_malloc(NULL, 4, 0), "malloc: pointer is NULL");
    NULL_REFUSED(ptxelem_memcpy(NULL, &seconds, 4, NULL), "memcpy: to is NULL");
    NULL_REFUSED(ptxelem_memcpy_async(&seconds, NULL, 4, NULL), "memcpy_async: from is NULL");
    NULL_REFUSED(ptxelem_stream_create(NULL, 0), "stream_create: stream is NULL");
    NULL_REFUSED(ptxelem_stream_wait(NULL, NULL), "stream_wait: event is NULL");
    NULL_REFUSED(ptxelem_event_create(NULL, 0), "event_create: event is NULL");
    NULL_REFUSED(ptxelem_event_record(NULL, NULL), "event_record: event is NULL");
    NULL_REFUSED(ptxelem_event_elapsed(&seconds, NULL, NULL), "event_elapsed: start is NULL");
    NULL_REFUSED(ptxelem_capture_begin(NULL), "capture_begin: stream is NULL");
    NULL_REFUSED(ptxelem_capture_end(NULL, NULL), "capture_end: graph is NULL");
    NULL_REFUSED(ptxelem_graph_launch(NULL, NULL), "graph_launch: graph is NULL");
    OK(ptxelem_memcpy(NULL, NULL, 0, NULL));
    OK(ptxelem_free(NULL));
    OK(ptxelem_stream_destroy(NULL));
    OK(ptxelem_event_destroy(NULL));
    OK(ptxelem_graph_destroy(NULL));
}

static ptxelem_options on_new_stream(void)
{
    ptxelem_options options = {0};
    OK(ptxelem_stream_create(&options.stream, 0));
    return options;
}

/* Large enough on a GPU for a kernel to be running still when the next one is launched. */
static int64_t busy_size(void) { return test_on_gpu() ? 1 << 19 : 1100; }

TEST(an_event_orders_two_streams)
{
    problem p = problem_new(busy_size());
    ptxelem_options first = on_new_stream(), second = on_new_stream();
    ptxelem_event start = NULL, between = NULL;
    OK(ptxelem_event_create(&start, 0));
    OK(ptxelem_event_create(&between, 0));
    OK(ptxelem_event_record(start, first.stream));
    OK(problem_run(&p, &first));
    for (int step = 1; step < 20; step++) OK(ptxelem_fma(&p.y.view, &p.y.view, &p.b.view, &p.c.view, &first));
    OK(ptxelem_event_record(between, first.stream));
    OK(ptxelem_stream_wait(second.stream, between));
    OK(ptxelem_fma(&p.y.view, &p.y.view, &p.b.view, &p.c.view, &second));
    OK(ptxelem_stream_synchronize(second.stream));
    problem_check(&p, 21);

    double seconds = -1;
    OK(ptxelem_event_elapsed(&seconds, start, between));
    ck_assert(seconds >= 0);
    OK(ptxelem_event_destroy(start));
    OK(ptxelem_event_destroy(between));
    OK(ptxelem_stream_destroy(first.stream));
    OK(ptxelem_stream_destroy(second.stream));
    problem_free(&p);
}

static ptxelem_tensor reversed(const ptxelem_tensor *x) { return ptxelem_slice(x, 0, x->shape[0] - 1, -1, -1); }

/* Each call reads, back to front, what the one before wrote, and overwrites what that one read: the first blocks of a
 * kernel that started early would meet the last blocks of the one ahead of it. */
enum { CHAIN_ROUNDS = 16, CHAIN_STEPS = 1 + 2 * CHAIN_ROUNDS };

static ptxelem_status run_chain(const problem *p, const ptxelem_tensor *spare, const ptxelem_options *options)
{
    ptxelem_tensor y = reversed(&p->y.view), b = reversed(&p->b.view), c = reversed(&p->c.view), back = reversed(spare);
    PXE_TRY(problem_run(p, options));
    for (int round = 0; round < CHAIN_ROUNDS; round++) {
        PXE_TRY(ptxelem_fma(spare, &y, &b, &c, options));
        PXE_TRY(ptxelem_fma(&p->y.view, &back, &p->b.view, &p->c.view, options));
    }
    return PTXELEM_OK;
}

/* Ends the capture whatever became of the work in it, so that a failure here leaves the other tests alone. */
static void replay_twice(problem *p, int steps, ptxelem_status captured, ptxelem_stream stream)
{
    ptxelem_graph graph = NULL;
    ptxelem_error error = *ptxelem_last_error();
    ptxelem_status ended = ptxelem_capture_end(&graph, stream);
    ck_assert_msg(captured == PTXELEM_OK, "%s", error.message);
    OK(ended);
    test_unchanged(&p->y);
    for (int replay = 0; replay < 2; replay++) {
        OK(ptxelem_graph_launch(graph, stream));
        OK(ptxelem_stream_synchronize(stream));
        problem_check(p, steps);
    }
    OK(ptxelem_graph_destroy(graph));
    OK(ptxelem_stream_destroy(stream));
}

TEST_LOOP(each_call_of_a_chain_sees_the_one_before, 2)
{
    int64_t n = _i ? busy_size() : 300;
    problem p = problem_new(n);
    test_tensor spare = test_input(PTXELEM_F32, 1, &n, NULL, 0);
    ptxelem_options options = on_new_stream();
    OK(run_chain(&p, &spare.view, NULL));
    problem_check(&p, CHAIN_STEPS);
    OK(run_chain(&p, &spare.view, &options));
    problem_check(&p, CHAIN_STEPS);
    OK(ptxelem_capture_begin(options.stream));
    replay_twice(&p, CHAIN_STEPS, run_chain(&p, &spare.view, &options), options.stream);
    test_free(&spare);
    problem_free(&p);
}

TEST(a_first_use_can_be_captured)
{
    CUcontext fresh = NULL; /* it has no kernel loaded */
    CU(cuCtxCreate_v2, &fresh, 0, 0);
    problem p = problem_new(1000);
    ptxelem_options options = on_new_stream();
    OK(ptxelem_capture_begin(options.stream));
    replay_twice(&p, 1, problem_run(&p, &options), options.stream);
    problem_free(&p);
    CU(cuCtxDestroy_v2, fresh);
}

TEST_LOOP(scratch_can_be_captured, 2)
{
    problem p = problem_new(1000);
    ptxelem_options options = on_new_stream();
    options.workspace_bytes = _i ? 4000 : 0;
    OK(ptxelem_malloc(&options.workspace, options.workspace_bytes, 0));
    OK(ptxelem_capture_begin(options.stream));
    replay_twice(&p, 2, problem_run_staged(&p, &options), options.stream);
    OK(ptxelem_free(options.workspace));
    problem_free(&p);
}

TEST(with_a_workspace_a_graph_has_only_the_launches)
{
    problem p = problem_new(1000);
    ptxelem_options options = on_new_stream();
    options.workspace_bytes = 4000;
    OK(ptxelem_malloc(&options.workspace, options.workspace_bytes, 0));
    OK(ptxelem_capture_begin(options.stream));
    ptxelem_status captured = problem_run_staged(&p, &options);

    CUgraph graph = NULL;
    size_t nodes = 0;
    CU(cuStreamEndCapture, options.stream, &graph);
    OK(captured);
    CU(cuGraphGetNodes, graph, NULL, &nodes);
    ck_assert_uint_eq(nodes, 2);
    CU(cuGraphDestroy, graph);
    OK(ptxelem_stream_destroy(options.stream));
    OK(ptxelem_free(options.workspace));
    problem_free(&p);
}

static ptxelem_status run_chain_in_new_memory(const problem *p, const ptxelem_options *options)
{
    ptxelem_tensor spare = p->a.view;
    if (driver()->cuMemAllocAsync(&spare.data, p->a.bytes, options->stream)) return PTXELEM_OUT_OF_MEMORY;
    PXE_TRY(run_chain(p, &spare, options));
    return PXE_CUDA(cuMemFreeAsync, (uintptr_t)spare.data, options->stream);
}

TEST(memory_allocated_inside_a_capture_is_accepted)
{
    problem p = problem_new(300);
    ptxelem_options options = on_new_stream();
    use_primary_context(0);
    OK(ptxelem_capture_begin(options.stream));
    replay_twice(&p, CHAIN_STEPS, run_chain_in_new_memory(&p, &options), options.stream);
    CU(cuCtxSetCurrent, NULL);
    problem_free(&p);
}
