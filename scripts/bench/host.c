/* What the library costs the host.
 *   host         time per call beside a bare launch, and for a list of tensors
 *   host first   time to the first axpy and the first gemm in this process, and the GPU memory held after them */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "core/driver.h"
#include "ptxelem.h"

enum {
    SIDE = 64,
    COUNT = SIDE * SIDE,
    BATCH = 200, /* calls between waits: far fewer than the driver's queue holds */
    ROUNDS = 101,
    LIST_ITEMS = 400,
    LIST_ELEMENTS = 20000,
    LIST_BATCH = 20,
    PRODUCT_SIDE = 1024,
};

typedef struct {
    ptxelem_tensor y, a, b, c, row, low, high, scale, lists[3];
    ptxelem_options options;
    CUfunction bare_kernel;
    bool has_dependent_launch;
} bench;

typedef struct {
    const char *name;
    void (*call)(const bench *);
    bool without_context;
} contender;

static void require(ptxelem_status status)
{
    if (status == PTXELEM_OK) return;
    fprintf(stderr, "%s: %s\n", ptxelem_status_name(status), ptxelem_last_error()->message);
    exit(EXIT_FAILURE);
}

static double now_us(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e6 + (double)time.tv_nsec / 1e3;
}

static int ascending(const void *a, const void *b)
{
    double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

static double median(double samples[ROUNDS])
{
    qsort(samples, ROUNDS, sizeof *samples, ascending);
    return samples[ROUNDS / 2];
}

static float element(int64_t index) { return (float)(1 + index % 97); }

static ptxelem_tensor new_matrix(int64_t rows, int64_t cols)
{
    static float values[LIST_ELEMENTS];
    for (int64_t i = 0; i < rows * cols; i++) values[i] = element(i);
    void *data = NULL;
    size_t bytes = (size_t)(rows * cols) * sizeof(float);
    require(ptxelem_malloc(&data, bytes, 0));
    require(ptxelem_memcpy(data, values, bytes, NULL));
    return ptxelem_dense(data, PTXELEM_F32, 2, (int64_t[]){rows, cols});
}

static bench new_bench(void)
{
    bench b = {.low = ptxelem_real(0), .high = ptxelem_real(6), .scale = ptxelem_real(2)};
    b.y = new_matrix(SIDE, SIDE);
    b.a = new_matrix(SIDE, SIDE);
    b.b = new_matrix(SIDE, SIDE);
    b.c = new_matrix(SIDE, SIDE);
    b.row = new_matrix(1, SIDE);
    return b;
}

static void enter_primary_context(void)
{
    CUcontext context = NULL;
    require(PXE_CUDA(cuDevicePrimaryCtxRetain, &context, 0));
    require(PXE_CUDA(cuCtxPushCurrent_v2, context));
}

/* The bare kernel takes the arguments of a small map, and is launched as the library's kernels are. */
static void load_bare_kernel(bench *b)
{
    ptxelem_device device;
    require(ptxelem_device_facts(&device, 0));
    b->has_dependent_launch = device.capability >= 90;
    char ptx[512];
    snprintf(ptx, sizeof ptx,
             ".version 7.8\n.target sm_%d\n.address_size 64\n"
             ".visible .entry bare(.param .u64 y, .param .u64 a, .param .u64 b, .param .u64 c)\n{\n%s\nret;\n}\n",
             b->has_dependent_launch ? 90 : 80, b->has_dependent_launch ? "griddepcontrol.wait;" : "");
    CUmodule module = NULL;
    require(PXE_CUDA(cuModuleLoadData, &module, ptx));
    require(PXE_CUDA(cuModuleGetFunction, &b->bare_kernel, module, "bare"));
}

static void launch_bare(const bench *b, bool is_dependent)
{
    CUlaunchAttribute attribute = {CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
                                   {.programmaticStreamSerializationAllowed = 1}};
    CUlaunchConfig config = {4, 1, 1, 256, 1, 1, 0, b->options.stream, &attribute, is_dependent};
    void *parameters[] = {(void *)&b->y.data, (void *)&b->a.data, (void *)&b->b.data, (void *)&b->c.data};
    require(PXE_CUDA(cuLaunchKernelEx, &config, b->bare_kernel, parameters, NULL));
}

static void bare(const bench *b) { launch_bare(b, b->has_dependent_launch); }
static void bare_without_attribute(const bench *b) { launch_bare(b, false); }
static void clamp(const bench *b) { require(ptxelem_clamp(&b->y, &b->a, &b->low, &b->high, &b->options)); }
static void addcmul(const bench *b) { require(ptxelem_addcmul(&b->y, &b->a, &b->b, &b->c, &b->scale, &b->options)); }

static void broadcast(const bench *b)
{
    require(ptxelem_addcmul(&b->y, &b->a, &b->b, &b->row, &b->scale, &b->options));
}

static void list(const bench *b)
{
    require(ptxelem_addcdiv(&b->lists[0], &b->lists[0], &b->lists[1], &b->lists[2], &b->scale, &b->options));
}

/* Gives the host's time per call, and the time per call until the GPU has finished. */
static double time_batch(double *finished_us, const bench *b, const contender *who, int calls)
{
    CUcontext context = NULL;
    if (who->without_context) require(PXE_CUDA(cuCtxPopCurrent_v2, &context));
    double start = now_us();
    for (int i = 0; i < calls; i++) who->call(b);
    double queued = now_us();
    if (who->without_context) require(PXE_CUDA(cuCtxPushCurrent_v2, context));
    require(ptxelem_stream_synchronize(b->options.stream));
    *finished_us = (now_us() - start) / calls;
    return (queued - start) / calls;
}

static void time_small_calls(const bench *b)
{
    static const contender contenders[] = {
        {"bare launch", bare, false},
        {"bare launch, not a dependent one", bare_without_attribute, false},
        {"clamp, immediate bounds", clamp, false},
        {"addcmul", addcmul, false},
        {"addcmul, row broadcast", broadcast, false},
        {"clamp, no current context", clamp, true},
        {"addcmul, no current context", addcmul, true},
    };
    double host[PXE_COUNT(contenders)][ROUNDS], finished[PXE_COUNT(contenders)][ROUNDS];
    for (int round = 0; round < ROUNDS; round++)
        for (size_t k = 0; k < PXE_COUNT(contenders); k++)
            host[k][round] = time_batch(&finished[k][round], b, &contenders[k], BATCH);

    printf("%-36s%8s%11s%8s\n", b->options.stream ? "us per call, on a real stream" : "us per call, on the NULL stream",
           "host", "over bare", "in all");
    for (size_t k = 0; k < PXE_COUNT(contenders); k++)
        printf("  %-34s%8.2f%+11.2f%8.2f\n", contenders[k].name, median(host[k]), median(host[k]) - median(host[0]),
               median(finished[k]));
}

static void time_list(bench *b)
{
    static ptxelem_tensor items[PXE_COUNT(b->lists)][LIST_ITEMS];
    for (size_t k = 0; k < PXE_COUNT(b->lists); k++) {
        for (int i = 0; i < LIST_ITEMS; i++) items[k][i] = new_matrix(1, LIST_ELEMENTS);
        b->lists[k] = ptxelem_list(items[k], LIST_ITEMS);
    }
    double host[ROUNDS], finished[ROUNDS];
    for (int round = 0; round < ROUNDS; round++)
        host[round] = time_batch(&finished[round], b, &(contender){.call = list}, LIST_BATCH);
    printf("addcdiv on a list of %d x %d f32, each its own allocation: %.1f us of host time, %.1f us in all\n",
           LIST_ITEMS, LIST_ELEMENTS, median(host), median(finished));
}

static int time_calls(void)
{
    bench b = new_bench();
    enter_primary_context();
    load_bare_kernel(&b);
    time_small_calls(&b);
    require(ptxelem_stream_create(&b.options.stream, 0));
    time_small_calls(&b);
    time_list(&b);
    return EXIT_SUCCESS;
}

static double free_megabytes(void)
{
    CUresult (*memory_info)(size_t *, size_t *) = NULL;
    void *address = dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuMemGetInfo_v2");
    if (!address) require(pxe_fail(PTXELEM_NO_DRIVER, PTXELEM_REASON_NONE, 0, "%s", dlerror()));
    memcpy((void *)&memory_info, (void *)&address, sizeof address);
    size_t free_bytes = 0, total_bytes = 0;
    require(pxe_driver_status("cuMemGetInfo_v2", memory_info(&free_bytes, &total_bytes)));
    return (double)free_bytes / (1 << 20);
}

/* Filled from the host, so that no kernel is loaded. */
static ptxelem_tensor new_bf16_ones(int64_t side)
{
    enum { ONE = 0x3f80 };
    static uint16_t ones[PRODUCT_SIDE * PRODUCT_SIDE];
    for (int64_t i = 0; i < side * side; i++) ones[i] = ONE;
    void *data = NULL;
    require(ptxelem_malloc(&data, (size_t)(side * side) * sizeof *ones, 0));
    require(ptxelem_memcpy(data, ones, (size_t)(side * side) * sizeof *ones, NULL));
    return ptxelem_dense(data, PTXELEM_BF16, 2, (int64_t[]){side, side});
}

static void note_cubin(const ptxelem_kernel *kernel, void *has_cubin) { *(bool *)has_cubin |= kernel->has_cubin; }

static void print_kernels(const ptxelem_plan *plan)
{
    for (int i = 0; i < plan->launch_count && i < PTXELEM_PLAN_LAUNCHES; i++) {
        bool has_cubin = false;
        require(ptxelem_each_kernel(plan->launches[i].kernel, note_cubin, &has_cubin));
        printf(" %s%s", plan->launches[i].kernel, has_cubin ? " (cubin)" : "");
    }
}

static int time_first_results(void)
{
    double start = now_us();
    ptxelem_tensor x = new_matrix(1, COUNT), y = new_matrix(1, COUNT), alpha = ptxelem_real(2);
    x = ptxelem_vector(x.data, PTXELEM_F32, COUNT, 1);
    y = ptxelem_vector(y.data, PTXELEM_F32, COUNT, 1);
    double started_us = now_us() - start;
    ptxelem_tensor a = new_bf16_ones(PRODUCT_SIDE), d = new_bf16_ones(PRODUCT_SIDE);
    ptxelem_tensor b = ptxelem_transpose(&a, PTXELEM_TRANSPOSE);
    enter_primary_context();
    double free_before = free_megabytes();

    start = now_us();
    require(ptxelem_axpy(&y, &alpha, &x, NULL));
    require(ptxelem_stream_synchronize(NULL));
    double axpy_us = now_us() - start;
    require(ptxelem_gemm(&d, NULL, &a, &b, NULL, NULL, NULL, NULL));
    require(ptxelem_stream_synchronize(NULL));
    double both_us = now_us() - start, held = free_before - free_megabytes();

    static float sums[COUNT];
    static uint16_t products[PRODUCT_SIDE * PRODUCT_SIDE];
    uint16_t expected = 0;
    size_t wrong = 0;
    require(ptxelem_memcpy(sums, y.data, sizeof sums, NULL));
    require(ptxelem_memcpy(products, d.data, sizeof products, NULL));
    require(ptxelem_from_doubles(&expected, PTXELEM_BF16, &(double){PRODUCT_SIDE}, 1));
    for (int i = 0; i < COUNT; i++) wrong += sums[i] != 3 * element(i);
    for (size_t i = 0; i < PXE_COUNT(products); i++) wrong += products[i] != expected;
    if (wrong) {
        fprintf(stderr, "axpy and gemm gave %zu wrong elements\n", wrong);
        return EXIT_FAILURE;
    }

    printf("first axpy %.2f ms + first gemm %.2f ms = %.2f ms, with %.1f MB of GPU memory held\n", axpy_us / 1e3,
           (both_us - axpy_us) / 1e3, both_us / 1e3, held);
    ptxelem_plan plans[2];
    require(ptxelem_axpy(&y, &alpha, &x, &(ptxelem_options){.plan_only = &plans[0]}));
    require(ptxelem_gemm(&d, NULL, &a, &b, NULL, NULL, NULL, &(ptxelem_options){.plan_only = &plans[1]}));
    printf("  CUDA itself started in %.0f ms; kernels:", started_us / 1e3);
    print_kernels(&plans[0]);
    print_kernels(&plans[1]);
    putchar('\n');
    return EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
    if (argc == 1) return time_calls();
    if (argc == 2 && strcmp(argv[1], "first") == 0) return time_first_results();
    fprintf(stderr, "usage: %s [first]\n", argv[0]);
    return EXIT_FAILURE;
}
