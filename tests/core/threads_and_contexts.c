/* A call finds its context from any thread, and leaves the caller's current one as it was. */
#include <pthread.h>

#include "core/fixtures.h"

enum { N = 1000, THREADS = 4 };

typedef struct {
    problem p;
    ptxelem_options options;
    pthread_barrier_t *start;
    ptxelem_status status;
    CUcontext left_current;
} errand;

/* Check's assertions belong to the main thread, so this one only takes notes. */
static void *run_errand(void *data)
{
    errand *e = data;
    pthread_barrier_wait(e->start);
    for (int call = 0; call < 5 && e->status == PTXELEM_OK; call++) e->status = problem_run_staged(&e->p, &e->options);
    pxe_driver.cuCtxGetCurrent(&e->left_current);
    return NULL;
}

static void run_in_new_threads(bool own_streams)
{
    errand errands[THREADS];
    pthread_t threads[THREADS];
    pthread_barrier_t start;
    pthread_barrier_init(&start, NULL, THREADS);
    for (int i = 0; i < THREADS; i++) {
        errands[i] = (errand){.p = problem_new(N), .start = &start};
        if (own_streams) OK(ptxelem_stream_create(&errands[i].options.stream, 0));
    }
    for (int i = 0; i < THREADS; i++) ck_assert_int_eq(pthread_create(&threads[i], NULL, run_errand, &errands[i]), 0);
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    pthread_barrier_destroy(&start);
    for (int i = 0; i < THREADS; i++) {
        ck_assert_int_eq(errands[i].status, PTXELEM_OK);
        ck_assert_ptr_null(errands[i].left_current);
        problem_check(&errands[i].p, 2);
        problem_free(&errands[i].p);
        OK(ptxelem_stream_destroy(errands[i].options.stream));
    }
}

TEST(new_threads_need_no_set_up) { run_in_new_threads(false); }

TEST(threads_race_to_load_a_kernel)
{
    CUcontext fresh = NULL;
    CU(cuCtxCreate_v2, &fresh, 0, 0);
    run_in_new_threads(true);
    CU(cuCtxDestroy_v2, fresh);
}

TEST(two_contexts_take_turns)
{
    CUcontext contexts[2], popped = NULL;
    problem problems[2];
    ptxelem_stream streams[2];
    for (int i = 0; i < 2; i++) {
        CU(cuCtxCreate_v2, &contexts[i], 0, 0);
        problems[i] = problem_new(N);
        OK(ptxelem_stream_create(&streams[i], 0));
        CU(cuCtxPopCurrent_v2, &popped);
    }
    for (int turn = 0; turn < 4; turn++) {
        int mine = turn % 2, other = 1 - mine;
        CU(cuCtxSetCurrent, contexts[mine]);
        OK(problem_run(&problems[mine], NULL));
        problem_check(&problems[mine], 1);

        /* A real stream brings its own context. */
        OK(problem_run_staged(&problems[other], &(ptxelem_options){.stream = streams[other]}));
        OK(ptxelem_stream_synchronize(streams[other]));
        ck_assert_ptr_eq(current_context(), contexts[mine]);
        CU(cuCtxSetCurrent, contexts[other]);
        problem_check(&problems[other], 2);
    }
    for (int i = 0; i < 2; i++) {
        CU(cuCtxSetCurrent, contexts[i]);
        problem_free(&problems[i]);
        OK(ptxelem_stream_destroy(streams[i]));
        CU(cuCtxDestroy_v2, contexts[i]);
    }
}

static void works_from_scratch(void)
{
    CUcontext before = current_context();
    problem p = problem_new(N);
    OK(problem_run(&p, NULL));
    problem_check(&p, 1);
    OK(problem_run_staged(&p, NULL));
    problem_check(&p, 2);
    problem_free(&p);
    ck_assert_ptr_eq(current_context(), before);
}

TEST(a_context_can_take_the_handle_of_a_destroyed_one)
{
    for (int round = 0; round < 3; round++) {
        CUcontext context = NULL;
        CU(cuCtxCreate_v2, &context, 0, 0);
        works_from_scratch();
        CU(cuCtxDestroy_v2, context);
    }
}

/* A reset frees all of the context's memory, so no test may keep any for a later one. */
TEST_LOOP(the_primary_context_can_be_reset_between_calls, 2)
{
    CU(cuCtxSetCurrent, _i ? use_primary_context(0) : NULL);
    works_from_scratch();
    CU(cuDevicePrimaryCtxReset_v2, 0);
    works_from_scratch();
    CU(cuCtxSetCurrent, NULL);
}
