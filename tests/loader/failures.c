/* One program that uses the whole loader, run again and again with each of its driver calls failing in turn. */
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "loader/machine.h"

enum { N = 8, BYTES = N * sizeof(float), CUDA_ERROR_UNKNOWN = 999, NOTHING_FAILED = 77 };

static CUcontext callers_context;
static bool failure_seen;

static bool has_failed(const char *function) { return sim()->failed() && !strcmp(sim()->failed(), function); }

/* Calls that only tidy up, or that probe for a context that may be gone. */
static bool failure_may_go_unreported(void)
{
    return has_failed("cuCtxGetId") || has_failed("cuCtxPopCurrent_v2") || has_failed("cuGraphDestroy") ||
           has_failed("cuThreadExchangeStreamCaptureMode");
}

/* A call fails only in the step where the driver did, says so, and leaves the caller's context current. */
static bool must_repeat(ptxelem_status status)
{
    const ptxelem_error *error = ptxelem_last_error();
    if (failure_seen || !sim()->failed()) {
        OK(status);
        return false;
    }
    failure_seen = true;
    if (status == PTXELEM_OK)
        ck_assert_msg(failure_may_go_unreported(), "%s failed unnoticed", sim()->failed());
    else
        ck_assert_msg(error->status == status && error->cuda_result == CUDA_ERROR_UNKNOWN &&
                          strstr(error->message, "CUDA_ERROR_UNKNOWN"),
                      "%s failed, and the message is: %s", sim()->failed(), error->message);
    if (has_failed("cuCtxPopCurrent_v2")) CU(cuCtxPopCurrent_v2, &(CUcontext){NULL}); /* nothing else could undo it */
    if (!has_failed("cuInit")) ck_assert_msg(current_context() == callers_context, "after %s failed", sim()->failed());
    return status != PTXELEM_OK;
}

#define STEP(call)                                                                                                     \
    while (must_repeat(call)) continue

static ptxelem_graph capture(const problem *p, const ptxelem_options *options)
{
    ptxelem_graph graph = NULL;
    while (!graph) {
        STEP(ptxelem_capture_begin(options->stream));
        STEP(problem_run(p, options));
        while (must_repeat(ptxelem_capture_end(&graph, options->stream)))
            if (has_failed("cuGraphInstantiateWithFlags")) break; /* the capture is over */
    }
    return graph;
}

static void yields(const problem *p, float expected)
{
    float host[N] = {0};
    STEP(ptxelem_memcpy(host, p->y.view.data, BYTES, NULL));
    for (int i = 0; i < N; i++) REQUIRE(host[i] == expected, "y is %g; expected %g", host[i], expected);
}

static void use_everything(void)
{
    int count = 0;
    ptxelem_device device;
    STEP(ptxelem_device_count(&count));
    STEP(ptxelem_device_facts(&device, 0));

    void *y = NULL, *x = NULL;
    STEP(ptxelem_malloc(&y, BYTES, 0));
    STEP(ptxelem_malloc(&x, BYTES, 0));
    STEP(ptxelem_memcpy(x, (float[N]){3, 3, 3, 3, 3, 3, 3, 3}, BYTES, NULL));
    problem p = {.y = {.view = ptxelem_vector(y, PTXELEM_F32, N, 1), .count = N}};
    p.a.view = p.b.view = p.c.view = ptxelem_vector(x, PTXELEM_F32, N, 1);
    STEP(problem_run(&p, NULL));
    yields(&p, 12);

    ptxelem_options options = {0};
    ptxelem_event event = NULL;
    double seconds = 0;
    STEP(ptxelem_stream_create(&options.stream, 0));
    STEP(ptxelem_event_create(&event, 0));
    STEP(problem_run_staged(&p, &options));
    STEP(ptxelem_event_record(event, options.stream));
    STEP(ptxelem_stream_wait(options.stream, event));
    STEP(ptxelem_event_elapsed(&seconds, event, event));
    yields(&p, 39);

    ptxelem_graph graph = capture(&p, &options);
    STEP(ptxelem_graph_launch(graph, options.stream));
    STEP(ptxelem_stream_synchronize(options.stream));
    yields(&p, 12);

    STEP(ptxelem_graph_destroy(graph));
    STEP(ptxelem_event_destroy(event));
    STEP(ptxelem_stream_destroy(options.stream));
    STEP(ptxelem_free(y));
    STEP(ptxelem_free(x));
}

static int run_with_failure(int nth, bool from_another_device)
{
    sim()->pose->devices = 2;
    if (from_another_device) callers_context = use_primary_context(1);
    sim()->fail(NULL, nth, CUDA_ERROR_UNKNOWN);
    use_everything();

    ptxsim_counts left = sim()->counts();
    ck_assert_msg(left.allocations == has_failed("cuMemFreeAsync") && left.graphs == has_failed("cuGraphDestroy") &&
                      left.modules == 1 && left.pools == 1 && left.streams + left.events + left.graph_execs == 0 &&
                      left.context_depth == from_another_device,
                  "something leaks when call %d, %s, fails", nth, failure_seen ? sim()->failed() : "none");
    return failure_seen ? EXIT_SUCCESS : NOTHING_FAILED;
}

TEST_LOOP(any_driver_call_can_fail_with_no_leak_and_a_working_next_call, 2)
{
    int nth = 0, status = 0;
    do {
        nth++;
        pid_t child = fork(); /* so that every run meets the paths of a first use */
        if (child == 0) exit(run_with_failure(nth, _i));
        REQUIRE(child > 0 && waitpid(child, &status, 0) == child, "could not fork");
        REQUIRE(WIFEXITED(status), "a crash when call %d fails", nth);
    } while (WEXITSTATUS(status) == EXIT_SUCCESS);
    if (WEXITSTATUS(status) != NOTHING_FAILED) _exit(EXIT_FAILURE); /* Check reports the child's message */
    ck_assert_int_gt(nth, 100);
}

TEST(driver_errors_map_to_statuses)
{
    problem p = problem_new(N);
    sim()->fail("cuModuleLoadData", 1, CUDA_ERROR_OUT_OF_MEMORY);
    REFUSED(problem_run(&p, NULL), PTXELEM_OUT_OF_MEMORY, PTXELEM_REASON_NONE, "did not load");
    sim()->fail("cuMemAllocFromPoolAsync", 1, CUDA_ERROR_OUT_OF_MEMORY);
    REFUSED(problem_run_staged(&p, NULL), PTXELEM_OUT_OF_MEMORY, PTXELEM_REASON_NONE, "for 64 bytes of scratch");
    sim()->fail("cuLaunchKernelEx", 1, CUDA_ERROR_UNKNOWN);
    REFUSED(problem_run(&p, NULL), PTXELEM_LAUNCH_FAILED, PTXELEM_REASON_NONE,
            "cuLaunchKernelEx failed with CUDA_ERROR_UNKNOWN for fma_f32_flat");
    test_unchanged(&p.y);
    problem_free(&p);
}

/* A first call allocates a record of the context, one of the kernel, and the kernel's text. */
TEST_LOOP(a_host_allocation_can_fail, 3)
{
    ptxelem_plan plan;
    ptxelem_tensor x = ptxelem_vector(NULL, PTXELEM_F32, N, 1);
    failing_allocation = _i + 1;
    ptxelem_status status = ptxelem_fma(&x, &x, &x, &x, &(ptxelem_options){.plan_only = &plan});
    failing_allocation = 0;
    REFUSED(status, PTXELEM_OUT_OF_MEMORY, PTXELEM_REASON_NONE, "fma: out of host memory");
    ck_assert_ptr_null(current_context());
    OK(ptxelem_fma(&x, &x, &x, &x, &(ptxelem_options){.plan_only = &plan}));
}
