/* y = a + 0.5*b*c on the GPU: allocate, compute, check, and ask which kernel ran and how fast. `make demo` runs it. */
#include <ptxelem.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { TIMED_CALLS = 50 };

static void require(ptxelem_status status)
{
    if (status == PTXELEM_OK) return;
    fprintf(stderr, "%s: %s\n", ptxelem_status_name(status), ptxelem_last_error()->message);
    exit(EXIT_FAILURE);
}

/* Numbers of 12 bits, so that a + 0.5*b*c is exact in f32 and the check can ask for equality. */
static float sample(int64_t index, int operand)
{
    uint32_t hash = (uint32_t)(index * 4 + operand) * 2654435761U;
    return (float)(hash >> 20) - 2048;
}

static ptxelem_tensor new_vector(int64_t n)
{
    void *data = NULL;
    require(ptxelem_malloc(&data, (size_t)n * sizeof(float), 0));
    return ptxelem_dense(data, PTXELEM_F32, 1, &n);
}

static ptxelem_tensor new_input(float *host, int64_t n, int operand)
{
    ptxelem_tensor x = new_vector(n);
    for (int64_t i = 0; i < n; i++) host[i] = sample(i, operand);
    require(ptxelem_memcpy(x.data, host, (size_t)n * sizeof(float), NULL));
    return x;
}

static double seconds_per_call(const ptxelem_tensor *y, const ptxelem_tensor *a, const ptxelem_tensor *b,
                               const ptxelem_tensor *c, const ptxelem_tensor *scale)
{
    ptxelem_event start = NULL, end = NULL;
    double seconds = 0;
    require(ptxelem_event_create(&start, 0));
    require(ptxelem_event_create(&end, 0));
    for (int call = -TIMED_CALLS; call < TIMED_CALLS; call++) { /* the first half wakes the GPU up */
        if (call == 0) require(ptxelem_event_record(start, NULL));
        require(ptxelem_addcmul(y, a, b, c, scale, NULL));
    }
    require(ptxelem_event_record(end, NULL));
    require(ptxelem_event_elapsed(&seconds, start, end));
    require(ptxelem_event_destroy(start));
    require(ptxelem_event_destroy(end));
    return seconds / TIMED_CALLS;
}

int main(void)
{
    ptxelem_device device;
    require(ptxelem_device_facts(&device, 0));
    bool simulated = strstr(device.name, "ptxsim") != NULL;
    int64_t n = simulated ? 100000 : 1 << 26;
    printf("device:    %s, compute capability %d.%d\n", device.name, device.capability / 10, device.capability % 10);

    float *host = malloc((size_t)n * sizeof(float));
    if (!host) {
        perror("malloc");
        return EXIT_FAILURE;
    }
    ptxelem_tensor a = new_input(host, n, 0), b = new_input(host, n, 1), c = new_input(host, n, 2);
    ptxelem_tensor y = new_vector(n), scale = ptxelem_real(0.5);

    /* With plan_only, the same call launches nothing and says what it would do. */
    ptxelem_plan plan;
    require(ptxelem_addcmul(&y, &a, &b, &c, &scale, &(ptxelem_options){.plan_only = &plan}));
    printf("kernel:    %s, from %s\n", plan.launches[0].kernel, plan.launches[0].file);

    require(ptxelem_addcmul(&y, &a, &b, &c, &scale, NULL));
    require(ptxelem_memcpy(host, y.data, (size_t)n * sizeof(float), NULL));
    long long wrong = 0;
    for (int64_t i = 0; i < n; i++) wrong += host[i] != sample(i, 0) + 0.5F * sample(i, 1) * sample(i, 2);
    printf("result:    y = a + 0.5*b*c on %lld f32 elements, %lld wrong\n", (long long)n, wrong);

    if (simulated) {
        puts("bandwidth: not measured; the kernel ran on the simulator, not on a GPU");
    } else {
        double seconds = seconds_per_call(&y, &a, &b, &c, &scale), bytes = 4.0 * (double)n * sizeof(float);
        printf("bandwidth: %.0f GB/s, %.1f us a call\n", bytes / seconds / 1e9, seconds * 1e6);
    }

    require(ptxelem_free(y.data));
    require(ptxelem_free(a.data));
    require(ptxelem_free(b.data));
    require(ptxelem_free(c.data));
    free(host);
    return wrong ? EXIT_FAILURE : EXIT_SUCCESS;
}
