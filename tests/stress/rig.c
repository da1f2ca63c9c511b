#include "stress/rig.h"

#include <pthread.h>
#include <stdlib.h>

const struct test_suite test_suite = {.name = "stress", .forks = true};

enum { STIR_THREADS = 256, MAX_STEPS = 64, MAX_THREADS = 16 };

/* It starts from the end, which is what the kernel before it is likely to write last. */
static const char stir_ptx[] = ".version 7.0\n"
                               ".target sm_80\n"
                               ".address_size 64\n"
                               ".visible .entry stir(.param .u64 state, .param .u32 words, .param .u32 refilled)\n"
                               "{\n"
                               "    .reg .pred %is_past, %is_refilled;\n"
                               "    .reg .u32 %words, %refilled, %block, %threads, %i, %word, %digest, %high;\n"
                               "    .reg .u64 %word_ptr, %digest_ptr;\n"
                               "    .reg .f32 %value;\n"
                               "    ld.param.u64 %word_ptr, [state];\n"
                               "    ld.param.u32 %words, [words];\n"
                               "    ld.param.u32 %refilled, [refilled];\n"
                               "    mov.u32 %block, %ctaid.x;\n"
                               "    mov.u32 %threads, %ntid.x;\n"
                               "    mov.u32 %i, %tid.x;\n"
                               "    mad.lo.u32 %i, %block, %threads, %i;\n"
                               "    setp.ge.u32 %is_past, %i, %words;\n"
                               "    @%is_past ret;\n"
                               "    sub.u32 %i, %words, %i;\n"
                               "    sub.u32 %i, %i, 1;\n"
                               "    mad.wide.u32 %word_ptr, %i, 4, %word_ptr;\n"
                               "    mad.wide.u32 %digest_ptr, %words, 4, %word_ptr;\n"
                               "    ld.global.u32 %word, [%word_ptr];\n"
                               "    ld.global.u32 %digest, [%digest_ptr];\n"
                               "    add.u32 %word, %word, %i;\n"
                               "    add.u32 %digest, %digest, %word;\n"
                               "    mul.lo.u32 %digest, %digest, 0x9e3779b1;\n"
                               "    shr.u32 %high, %digest, 15;\n"
                               "    xor.b32 %digest, %digest, %high;\n"
                               "    mul.lo.u32 %digest, %digest, 0x2c1b3c6d;\n"
                               "    st.global.u32 [%digest_ptr], %digest;\n"
                               "    cvt.rn.f32.s32 %value, %digest;\n"
                               "    mul.rn.f32 %value, %value, 0f30000000;\n" /* 2^-31 */
                               "    setp.lt.u32 %is_refilled, %i, %refilled;\n"
                               "    @%is_refilled st.global.f32 [%word_ptr], %value;\n"
                               "    ret;\n"
                               "}\n";

int64_t sized(int64_t on_a_gpu, int64_t on_the_simulator)
{
    ptxelem_device device;
    OK(ptxelem_device_facts(&device, 0));
    return test_is_gpu(&device) ? on_a_gpu : on_the_simulator;
}

int64_t small_n(void) { return sized(64, 16); }
int64_t large_n(void) { return sized(1024, 32); }

/* The driver's own calls need the context to be current. The library's do not, so it is not left so. */
#define IN_CONTEXT(r, ...)                                                                                             \
    do {                                                                                                               \
        CUcontext popped = NULL;                                                                                       \
        DRIVER(cuCtxPushCurrent_v2, (r)->context);                                                                     \
        DRIVER(__VA_ARGS__);                                                                                           \
        DRIVER(cuCtxPopCurrent_v2, &popped);                                                                           \
    } while (0)

static ptxelem_tensor square(const void *data, ptxelem_dtype dtype, int64_t n)
{
    return ptxelem_dense(data, dtype, 2, AXES(n, n));
}

static void start_at_first_matrix(rig *r)
{
    r->x = square(r->memory, PTXELEM_F32, r->n);
    r->y = square(r->memory + 4 * r->n * r->n, PTXELEM_F32, r->n);
}

rig rig_new(int64_t n, bool has_workspace)
{
    size_t area = (size_t)(n * n), line = 4 * (size_t)n;
    rig r = {.n = n, .state_bytes = 10 * area + 2 * line};
    OK(ptxelem_stream_create(&r.options.stream, 0));
    OK(ptxelem_malloc((void **)&r.memory, 2 * r.state_bytes + 4 * area + line, 0));
    r.options.workspace_bytes = has_workspace ? 64 * area + (size_t)sized(4 << 20, 64 << 10) : 0;
    OK(ptxelem_malloc(&r.options.workspace, r.options.workspace_bytes, 0));
    r.half = square(r.memory + 8 * area, PTXELEM_BF16, n);
    r.picks = ptxelem_vector(r.memory + 10 * area, PTXELEM_I32, n, 1);
    r.scalar = ptxelem_dense(r.memory + 10 * area + line, PTXELEM_F32, 0, NULL);
    r.weights = square(r.memory + 2 * r.state_bytes, PTXELEM_F32, n);
    r.counting = (int32_t *)(r.memory + 2 * r.state_bytes + 4 * area);

    int32_t *counting = malloc(line);
    for (int32_t i = 0; i < n; i++) counting[i] = i;
    OK(ptxelem_memcpy(r.counting, counting, line, r.options.stream));
    free(counting);

    DRIVER(cuStreamGetCtx, r.options.stream, &r.context);
    IN_CONTEXT(&r, cuModuleLoadData, &r.module, stir_ptx);
    IN_CONTEXT(&r, cuModuleGetFunction, &r.stir, r.module, "stir");
    rig_reset(&r);
    return r;
}

void rig_reset(rig *r)
{
    start_at_first_matrix(r);
    IN_CONTEXT(r, cuMemsetD8Async, r->memory, 0, 2 * r->state_bytes, r->options.stream);
    rig_stir(r);
    ptxelem_tensor one_nth = ptxelem_real(1 / (double)r->n);
    OK(ptxelem_scale(&r->weights, &r->x, &one_nth, &r->options));
    OK(ptxelem_cast(&r->half, &r->y, NULL, &r->options));
    rig_stir(r);
}

void rig_free(rig *r)
{
    OK(ptxelem_stream_synchronize(r->options.stream));
    IN_CONTEXT(r, cuModuleUnload, r->module);
    OK(ptxelem_free(r->options.workspace));
    OK(ptxelem_free(r->memory));
    OK(ptxelem_stream_destroy(r->options.stream));
}

static void wait_if_calm(const rig *r)
{
    if (r->is_calm) OK(ptxelem_stream_synchronize(r->options.stream));
}

void rig_stir(const rig *r)
{
    char *state = r->memory;
    uint32_t words = (uint32_t)(r->state_bytes / 4), refilled = (uint32_t)(2 * r->n * r->n);
    CUlaunchConfig config = {words / STIR_THREADS + 1, 1, 1, STIR_THREADS, 1, 1, .hStream = r->options.stream};
    void *parameters[] = {(void *)&state, &words, &refilled};
    IN_CONTEXT(r, cuLaunchKernelEx, &config, r->stir, parameters, NULL);
    wait_if_calm(r);
}

void rig_fill_workspace(const rig *r, unsigned char byte)
{
    const ptxelem_options *o = &r->options;
    if (o->workspace) IN_CONTEXT(r, cuMemsetD8Async, o->workspace, byte, o->workspace_bytes, o->stream);
}

void rig_step(rig *r, int which)
{
    REQUIRE(steps[which].call(r) == PTXELEM_OK, "%s: %s", steps[which].name, ptxelem_last_error()->message);
    wait_if_calm(r);
    ptxelem_tensor written = r->y;
    r->y = r->x;
    r->x = written;
}

void rig_round(rig *r, uint64_t seed)
{
    int order[MAX_STEPS] = {0};
    REQUIRE(step_count <= MAX_STEPS, "there are too many steps");
    test_seed(seed);
    for (int i = 0; i < step_count; i++) {
        int64_t j = test_between(0, i);
        order[i] = order[j];
        order[j] = i;
    }
    start_at_first_matrix(r);
    for (int i = 0; i < step_count;) {
        for (int64_t run = test_between(1, 4); run > 0 && i < step_count; run--) rig_step(r, order[i++]);
        rig_stir(r);
    }
}

uint64_t rig_hash(const rig *r)
{
    uint64_t *words = malloc(2 * r->state_bytes), hash = 0;
    OK(ptxelem_memcpy(words, r->memory, 2 * r->state_bytes, r->options.stream));
    for (size_t i = 0; i < 2 * r->state_bytes / sizeof *words; i++)
        hash = ((hash ^ hash >> 32) + words[i]) * 0x9e3779b97f4a7c15ULL;
    free(words);
    return hash;
}

uint64_t calm_hash(rig *r, uint64_t seed, int count)
{
    r->is_calm = true;
    rig_reset(r);
    rig_fill_workspace(r, 0);
    for (int i = 0; i < count; i++) rig_round(r, seed + (uint64_t)i);
    r->is_calm = false;
    return rig_hash(r);
}

static pthread_barrier_t meeting;
static void (*thread_work)(int index);

void meet(void) { pthread_barrier_wait(&meeting); }

static void *start_thread(void *index)
{
    meet();
    thread_work((int)(intptr_t)index);
    return NULL;
}

/* Each test has a process of its own, so any thread may fail it. */
void in_threads(int count, void (*work)(int index))
{
    pthread_t threads[MAX_THREADS];
    ck_assert_int_le(count, MAX_THREADS);
    driver(); /* looks up the functions, and starts nothing */
    thread_work = work;
    pthread_barrier_init(&meeting, NULL, (unsigned)count);
    for (intptr_t i = 0; i < count; i++)
        ck_assert_int_eq(pthread_create(&threads[i], NULL, start_thread, (void *)i), 0);
    for (int i = 0; i < count; i++) pthread_join(threads[i], NULL);
    pthread_barrier_destroy(&meeting);
}
