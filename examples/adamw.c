/* AdamW in one pass over memory, beside the same update as separate calls. The gradients are bf16 and the rest f32.
 * The operation is in examples/ops, so run this with `make demo EXAMPLE=adamw OPS=examples/ops`. */
#include <math.h>

#include "example.h"

enum { MAX_TENSORS = 64, CHECKED_STEPS = 3, TIMED_STEPS = 20 };
static const double RATE = 1e-3, BETA1 = 0.9, BETA2 = 0.999, EPS = 1e-8, DECAY = 0.01;

/* Each is a list, of rows of one matrix. */
typedef struct {
    ptxelem_tensor p, m, v, g, spare;
    ptxelem_tensor all_of_p;
} state;

static void fused(const state *s, int step)
{
    const ptxelem_tensor *operands[] = {
        &s->p,      &s->m,      &s->v,       &s->p,       &s->m,     &s->v,       &s->g,
        REAL(step), REAL(RATE), REAL(BETA1), REAL(BETA2), REAL(EPS), REAL(DECAY),
    };
    require(ptxelem_custom("adamw", sizeof operands / sizeof operands[0], operands, NULL));
}

static void separate(const state *s, int step)
{
    double first = 1 - pow(BETA1, step), second = 1 - pow(BETA2, step);
    require(ptxelem_cast(&s->spare, &s->g, NULL, NULL));
    require(ptxelem_axpby(&s->m, &s->spare, REAL(1 - BETA1), REAL(BETA1), NULL));
    require(ptxelem_square(&s->spare, &s->spare, NULL));
    require(ptxelem_axpby(&s->v, &s->spare, REAL(1 - BETA2), REAL(BETA2), NULL));
    require(ptxelem_sqrt(&s->spare, &s->v, NULL));
    require(ptxelem_fma(&s->spare, &s->spare, REAL(1 / sqrt(second)), REAL(EPS), NULL));
    require(ptxelem_scale(&s->p, &s->p, REAL(1 - RATE * DECAY), NULL));
    require(ptxelem_addcdiv(&s->p, &s->p, &s->m, &s->spare, REAL(-RATE / first), NULL));
}

/* Every row starts as the same noise, of that size. */
static ptxelem_tensor new_matrix(ptxelem_dtype dtype, int64_t count, int64_t length, double size, uint64_t seed)
{
    ptxelem_tensor row = new_tensor(0, dtype, SHAPE(length)), all = new_tensor(0, dtype, SHAPE(count, length));
    upload_noise(&row, size, &seed);
    require(ptxelem_copy(&all, &row, NULL));
    return all;
}

static ptxelem_tensor list_of_rows(ptxelem_tensor rows[MAX_TENSORS], ptxelem_tensor matrix)
{
    for (int64_t i = 0; i < matrix.shape[0]; i++) rows[i] = ptxelem_slice(&matrix, 0, i, i + 1, 1);
    return ptxelem_list(rows, matrix.shape[0]);
}

static state new_state(ptxelem_tensor rows[5][MAX_TENSORS], int64_t count, int64_t length)
{
    state s = {.all_of_p = new_matrix(PTXELEM_F32, count, length, 1, 1)};
    s.p = list_of_rows(rows[0], s.all_of_p);
    s.m = list_of_rows(rows[1], new_matrix(PTXELEM_F32, count, length, 0.1, 2));
    s.v = list_of_rows(rows[2], new_tensor(0, PTXELEM_F32, SHAPE(count, length)));
    s.g = list_of_rows(rows[3], new_matrix(PTXELEM_BF16, count, length, 1, 4));
    s.spare = list_of_rows(rows[4], new_tensor(0, PTXELEM_F32, SHAPE(count, length)));
    require(ptxelem_fill(&s.v, REAL(1e-3), NULL));
    return s;
}

static double time_steps(void (*update)(const state *, int), const state *s)
{
    update(s, CHECKED_STEPS + 1); /* so that the GPU is busy when the clock starts */
    ptxelem_event start = start_clock(0, NULL);
    for (int i = 0; i < TIMED_STEPS; i++) update(s, CHECKED_STEPS + 2 + i);
    return stop_clock(start, 0, NULL) / TIMED_STEPS;
}

int main(void)
{
    bool simulated = greet();
    int64_t count = simulated ? 3 : MAX_TENSORS, length = simulated ? 1001 : 1 << 20;
    static ptxelem_tensor rows[2][5][MAX_TENSORS];
    state a = new_state(rows[0], count, length), b = new_state(rows[1], count, length);
    for (int step = 1; step <= CHECKED_STEPS; step++) {
        fused(&a, step);
        separate(&b, step);
    }

    ptxelem_tensor largest = new_tensor(0, PTXELEM_F32, 0, NULL);
    require(ptxelem_subtract(&b.all_of_p, &b.all_of_p, &a.all_of_p, NULL));
    require(ptxelem_max_abs(&largest, &b.all_of_p, NULL, NULL));
    double difference = value_of(&largest);
    printf("%lld tensors of %lld parameters: after %d steps the two ways differ by %.1e at most\n", (long long)count,
           (long long)length, CHECKED_STEPS, difference);

    if (!simulated) {
        double fused_us = time_steps(fused, &a), separate_us = time_steps(separate, &b);
        printf("one pass:       %6.0f us, %.0f GB/s\n", fused_us, 26.0 * (double)(count * length) / fused_us / 1e3);
        printf("separate calls: %6.0f us, %.2f times as long\n", separate_us, separate_us / fused_us);
    }
    return difference <= 1e-3 * RATE ? EXIT_SUCCESS : EXIT_FAILURE;
}
