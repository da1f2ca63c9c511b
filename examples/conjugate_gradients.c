/* Solves a*x = b by conjugate gradients. Every scalar stays on the device, so an iteration never waits for the host,
 * and one captured graph serves them all. Iterations past convergence, or with b = 0, change nothing. */
#include "example.h"

static const double TOLERANCE = 1e-12; /* of |r|/|b| */

typedef struct {
    ptxelem_tensor a, b, x, r, p, ap;             /* r is the residual, p the direction, and ap is a*p */
    ptxelem_tensor rr, next_rr, pap, small, step; /* scalars; the iteration stops once rr <= small */
    ptxelem_tensor is_active;
    ptxelem_options options;
} solver;

static void start(const solver *s)
{
    const ptxelem_options *o = &s->options;
    require(ptxelem_fill(&s->x, REAL(0), o));
    require(ptxelem_copy(&s->r, &s->b, o));
    require(ptxelem_copy(&s->p, &s->b, o));
    require(ptxelem_dot(&s->rr, &s->r, &s->r, o));
    require(ptxelem_scale(&s->small, &s->rr, REAL(TOLERANCE * TOLERANCE), o));
}

/* step = top/bottom, or 0 after convergence, when that may be 0/0. */
static void choose_step(const solver *s, const ptxelem_tensor *top, const ptxelem_tensor *bottom)
{
    require(ptxelem_divide(&s->step, top, bottom, &s->options));
    require(ptxelem_where(&s->step, &s->is_active, &s->step, REAL(0), &s->options));
}

static void iterate(const solver *s)
{
    const ptxelem_options *o = &s->options;
    require(ptxelem_greater(&s->is_active, &s->rr, &s->small, o));
    require(ptxelem_symv(&s->ap, NULL, &s->a, &s->p, NULL, o));
    require(ptxelem_dot(&s->pap, &s->p, &s->ap, o));
    choose_step(s, &s->rr, &s->pap);
    require(ptxelem_axpy(&s->x, &s->step, &s->p, o));
    require(ptxelem_negate(&s->step, &s->step, o));
    require(ptxelem_axpy(&s->r, &s->step, &s->ap, o));

    require(ptxelem_dot(&s->next_rr, &s->r, &s->r, o));
    choose_step(s, &s->next_rr, &s->rr);
    require(ptxelem_axpby(&s->p, &s->r, REAL(1), &s->step, o));
    require(ptxelem_copy(&s->rr, &s->next_rr, o));
}

/* |b - a*x|, worked out afresh. */
static double residual(const solver *s)
{
    require(ptxelem_copy(&s->ap, &s->b, &s->options));
    require(ptxelem_symv(&s->ap, REAL(-1), &s->a, &s->x, REAL(1), &s->options));
    require(ptxelem_nrm2(&s->step, &s->ap, &s->options));
    return value_of(&s->step);
}

/* Gaussian-process regression: a is the covariance exp(-|i - j|/4) of n points on a line, plus noise on the diagonal.
 */
static solver new_solver(int64_t n)
{
    solver s = {.a = new_tensor(0, PTXELEM_F64, SHAPE(n, n)), .is_active = new_tensor(0, PTXELEM_MASK, 0, NULL)};
    ptxelem_tensor *vectors[] = {&s.b, &s.x, &s.r, &s.p, &s.ap};
    ptxelem_tensor *scalars[] = {&s.rr, &s.next_rr, &s.pap, &s.small, &s.step};
    for (int i = 0; i < 5; i++) {
        *vectors[i] = new_tensor(0, PTXELEM_F64, SHAPE(n));
        *scalars[i] = new_tensor(0, PTXELEM_F64, 0, NULL);
    }
    require(ptxelem_stream_create(&s.options.stream, 0));

    double *points = host_memory(n, sizeof *points);
    for (int64_t i = 0; i < n; i++) points[i] = (double)i / 4;
    upload(&s.x, points);
    free(points);
    ptxelem_tensor column = ptxelem_reshape(&s.x, SHAPE(n, 1)), diagonal = ptxelem_diagonal(&s.a, 0);
    require(ptxelem_subtract(&s.a, &column, &s.x, &s.options));
    require(ptxelem_abs(&s.a, &s.a, &s.options));
    require(ptxelem_negate(&s.a, &s.a, &s.options));
    require(ptxelem_exp(&s.a, &s.a, &s.options));
    require(ptxelem_add(&diagonal, &diagonal, REAL(1), &s.options));
    s.a.fill = PTXELEM_LOWER; /* so symv reads half of it */

    /* With a workspace the graph allocates nothing. symv needs the most. */
    ptxelem_plan plan;
    require(ptxelem_symv(&s.ap, NULL, &s.a, &s.p, NULL, &(ptxelem_options){.plan_only = &plan}));
    s.options.workspace_bytes = plan.preferred_workspace;
    require(ptxelem_malloc(&s.options.workspace, plan.preferred_workspace, 0));
    return s;
}

int main(void)
{
    enum { ROUNDS = 4, ITERATIONS = 15 }; /* about 40 in all are enough */
    bool simulated = greet();
    int64_t n = simulated ? 60 : 16384;
    solver s = new_solver(n);
    ptxelem_stream stream = s.options.stream;
    ptxelem_graph iteration = NULL;
    require(ptxelem_capture_begin(stream));
    iterate(&s);
    require(ptxelem_capture_end(&iteration, stream));

    upload_noise(&s.b, 1, &(uint64_t){1});
    start(&s);
    double size_of_b = residual(&s), left = 1, us = 0;
    for (int round = 1; round <= ROUNDS; round++) {
        ptxelem_event clock = start_clock(0, stream);
        for (int i = 0; i < ITERATIONS; i++) require(ptxelem_graph_launch(iteration, stream));
        us = stop_clock(clock, 0, stream) / ITERATIONS;
        left = residual(&s) / size_of_b;
        printf("iteration %d: |b - a*x|/|b| = %.1e\n", round * ITERATIONS, left);
    }
    if (!simulated) printf("%.0f us an iteration, for %lld unknowns in f64\n", us, (long long)n);

    require(ptxelem_fill(&s.b, REAL(0), &s.options));
    start(&s);
    for (int i = 0; i < 3; i++) require(ptxelem_graph_launch(iteration, stream));
    double left_of_zero = residual(&s);
    printf("with b = 0: |b - a*x| = %g\n", left_of_zero);
    return left <= 2 * TOLERANCE && left_of_zero == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
