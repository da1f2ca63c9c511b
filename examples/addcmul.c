/* y = a + 0.5*b*c on the GPU: allocate, compute, check, and ask which kernel ran and how fast. */
#include "example.h"

enum { TIMED_CALLS = 50 };

/* Numbers of 12 bits, so that a + 0.5*b*c is exact in f32 and the check can ask for equality. */
static float sample(int64_t index, int operand)
{
    uint32_t hash = (uint32_t)(index * 4 + operand) * 2654435761U;
    return (float)(hash >> 20) - 2048;
}

static ptxelem_tensor new_input(float *host, int64_t n, int operand)
{
    ptxelem_tensor x = new_tensor(0, PTXELEM_F32, SHAPE(n));
    for (int64_t i = 0; i < n; i++) host[i] = sample(i, operand);
    require(ptxelem_memcpy(x.data, host, (size_t)n * sizeof(float), NULL));
    return x;
}

int main(void)
{
    bool simulated = greet();
    int64_t n = simulated ? 100000 : 1 << 26;
    float *host = host_memory(n, sizeof *host);
    ptxelem_tensor a = new_input(host, n, 0), b = new_input(host, n, 1), c = new_input(host, n, 2);
    ptxelem_tensor y = new_tensor(0, PTXELEM_F32, SHAPE(n)), scale = ptxelem_real(0.5);

    /* With plan_only, the same call launches nothing and says what it would do. */
    ptxelem_plan plan;
    require(ptxelem_addcmul(&y, &a, &b, &c, &scale, &(ptxelem_options){.plan_only = &plan}));
    printf("kernel: %s, from %s\n", plan.launches[0].kernel, plan.launches[0].file);

    require(ptxelem_addcmul(&y, &a, &b, &c, &scale, NULL));
    require(ptxelem_memcpy(host, y.data, (size_t)n * sizeof(float), NULL));
    long long wrong = 0;
    for (int64_t i = 0; i < n; i++) wrong += host[i] != sample(i, 0) + 0.5F * sample(i, 1) * sample(i, 2);
    printf("result: y = a + 0.5*b*c on %lld f32 elements, %lld wrong\n", (long long)n, wrong);
    free(host);

    if (!simulated) {
        ptxelem_event start = NULL;
        for (int call = -TIMED_CALLS; call < TIMED_CALLS; call++) { /* the first half wakes the GPU up */
            if (call == 0) start = start_clock(0, NULL);
            require(ptxelem_addcmul(&y, &a, &b, &c, &scale, NULL));
        }
        double us = stop_clock(start, 0, NULL) / TIMED_CALLS, bytes = 4.0 * (double)n * sizeof(float);
        printf("speed:  %.0f GB/s, %.1f us a call\n", bytes / us / 1e3, us);
    }
    return wrong ? EXIT_FAILURE : EXIT_SUCCESS;
}
