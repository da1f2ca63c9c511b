/* Running many trials. On a GPU every core fills and checks, but one trial at a time has the device, so that a fault
 * is laid to the trial that made it. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "trial.h"

enum { MAX_THREADS = 16, FAILURES_SHOWN = 3, ARENA_BYTES = 1 << 30 };

typedef struct {
    const recipe *recipes;
    outcome *outcomes;
    int count;
    atomic_int next, refused, failed;
} queue;

static pthread_mutex_t device = PTHREAD_MUTEX_INITIALIZER;

static arena shared_arena;

/* On a GPU, getting memory and giving it back would take far longer than the trials. */
static void keep_memory(void)
{
    if (shared_arena.bytes || !test_on_gpu() || getenv("GEMM_SEPARATE")) return;
    OK(ptxelem_malloc((void **)&shared_arena.start, ARENA_BYTES, 0));
    shared_arena.bytes = ARENA_BYTES;
}

int trials(int on_gpu, int on_simulator) { return test_on_gpu() ? on_gpu : on_simulator; }

static void print(const trial *t)
{
    flockfile(stdout);
    if (t->failure[0]) printf("FAILED %s\n  in", t->failure);
    for (int i = 0; i < t->plan.launch_count && i < PTXELEM_PLAN_LAUNCHES; i++) {
        const ptxelem_launch *l = &t->plan.launches[i];
        printf(" %s/%s<%u,%u,%u>", l->target, l->kernel, l->grid[0], l->grid[1], l->grid[2]);
    }
    if (t->plan.launch_count == 0 && t->is.force.variant) printf(" %s", t->is.force.variant->kernel->name);
    fputs(": ", stdout);
    describe(stdout, &t->is);
    putchar('\n');
    funlockfile(stdout);
}

static void *work(void *shared)
{
    queue *q = shared;
    for (int i; (i = q->next++) < q->count;) {
        trial t;
        trial_make(&t, &q->recipes[i]);
        t.arena = shared_arena;
        pthread_mutex_lock(&device);
        if (getenv("GEMM_TRACE")) print(&t);
        bool has_run = trial_run(&t);
        if (!has_run && !t.was_refused && q->failed++ < FAILURES_SHOWN) print(&t);
        pthread_mutex_unlock(&device);

        if (has_run && !trial_check(&t) && q->failed++ < FAILURES_SHOWN) print(&t);
        q->refused += t.was_refused;
        if (q->outcomes) q->outcomes[i] = (outcome){t.was_refused, t.worst, t.root_mean_square};
        pthread_mutex_lock(&device);
        trial_free(&t);
        pthread_mutex_unlock(&device);
    }
    return NULL;
}

int try_all(const recipe *recipes, int count, outcome *outcomes)
{
    queue q = {.recipes = recipes, .outcomes = outcomes, .count = count};
    keep_memory();
    pthread_t threads[MAX_THREADS];
    long wanted = test_on_gpu() ? sysconf(_SC_NPROCESSORS_ONLN) : 1;
    int started = 0;
    while (started < wanted && started < count && started < MAX_THREADS)
        ck_assert_int_eq(pthread_create(&threads[started++], NULL, work, &q), 0);
    while (started > 0) pthread_join(threads[--started], NULL);
    ck_assert_msg(q.failed == 0, "%d of %d trials failed", q.failed, count);
    return count - q.refused;
}

void try_trial(trial *t)
{
    if (trial_run(t) && trial_check(t)) return;
    print(t);
    ck_abort_msg("%s", t->failure);
}

void try_recipe(recipe r) { ck_assert_int_eq(try_all(&r, 1, NULL), 1); }
