/* Trains a perceptron with two hidden layers to tell noisy patterns apart: bf16 products, f32 weights, and Adam.
 * It trains twice, with plain calls and then by replaying one CUDA graph, and the two must end with the same bits.
 * Built with NCCL, it runs a thread on each GPU and averages their gradients on the same stream. */
#include <math.h>

#include "example.h"

#ifdef WITH_NCCL
#include <nccl.h>
#include <pthread.h>
#endif

enum { LAYERS = 3, TENSORS = 2 * LAYERS, REPORTS = 5 }; /* a layer's weights [out, in], then its bias [out] */
static const double BETAS[2] = {0.9, 0.999}, EPS = 1e-8;

typedef struct {
    int64_t widths[LAYERS + 1], batch, batches; /* one more batch is kept for the test */
    int steps;
    double rate, signal; /* the second is the size of a pattern, beside noise of size 1 */
    bool is_timed;
} settings;

static const settings ON_A_GPU = {{784, 1024, 1024, 16}, 512, 64, 500, 1e-3, 0.2, true};
static const settings ON_THE_SIMULATOR = {{64, 32, 32, 8}, 64, 8, 25, 1e-2, 0.8, false};

typedef struct {
    settings is;
    int device;
    void *communicator; /* NCCL's, or NULL */
    ptxelem_options options;
    ptxelem_tensor samples, all_labels, labels, loss, guesses, is_right, total_right;
    ptxelem_tensor x[LAYERS + 1], dx[LAYERS + 1]; /* the batch, each layer's result, and their gradients */
    ptxelem_tensor p[TENSORS], narrow_p[TENSORS], g[TENSORS], m[TENSORS], v[TENSORS], spare[TENSORS];
    ptxelem_tensor step, betas, corrections;
    bool has_learnt;
} model;

#define LIST(tensors) ((ptxelem_tensor[]){ptxelem_list(tensors, TENSORS)})

/* ---- One step ---- */

static void forward(const model *t)
{
    require(ptxelem_cast(LIST(t->narrow_p), LIST(t->p), NULL, &t->options));
    for (int i = 0; i < LAYERS; i++) {
        ptxelem_tensor weights = ptxelem_transpose(&t->narrow_p[2 * i], PTXELEM_TRANSPOSE);
        ptxelem_epilogue then = {.bias = &t->p[2 * i + 1], .activation = i + 1 < LAYERS ? PTXELEM_RELU : 0};
        require(ptxelem_gemm(&t->x[i + 1], NULL, &t->x[i], &weights, NULL, NULL, &then, &t->options));
    }
}

static void backward(const model *t)
{
    const ptxelem_options *o = &t->options;
    require(ptxelem_cross_entropy(&t->loss, &t->dx[LAYERS], &t->x[LAYERS], &t->labels, NULL, o));
    for (int i = LAYERS - 1; i >= 0; i--) {
        const ptxelem_tensor *dy = &t->dx[i + 1], dy_transposed = ptxelem_transpose(dy, PTXELEM_TRANSPOSE);
        require(ptxelem_gemm(&t->g[2 * i], NULL, &dy_transposed, &t->x[i], NULL, NULL, NULL, o));
        require(ptxelem_sum(&t->g[2 * i + 1], dy, &(ptxelem_axes){1, {0}}, o));
        if (i == 0) break;
        require(ptxelem_gemm(&t->dx[i], NULL, dy, &t->narrow_p[2 * i], NULL, NULL, NULL, o));
        require(ptxelem_relu_backward(&t->dx[i], &t->dx[i], &t->x[i], o));
    }
}

/* The step count lives on the device, because a graph keeps the immediates that it was captured with. */
static void adam(const model *t)
{
    const ptxelem_options *o = &t->options;
    ptxelem_tensor first = ptxelem_slice(&t->corrections, 0, 0, 1, 1);
    ptxelem_tensor second = ptxelem_slice(&t->corrections, 0, 1, 2, 1);
    require(ptxelem_add(&t->step, &t->step, REAL(1), o));
    require(ptxelem_pow(&t->corrections, &t->betas, &t->step, o));
    require(ptxelem_one_minus(&t->corrections, &t->corrections, o));
    require(ptxelem_divide(&first, REAL(-t->is.rate), &first, o));
    require(ptxelem_rsqrt(&second, &second, o));

    require(ptxelem_axpby(LIST(t->m), LIST(t->g), REAL(1 - BETAS[0]), REAL(BETAS[0]), o));
    require(ptxelem_square(LIST(t->spare), LIST(t->g), o));
    require(ptxelem_axpby(LIST(t->v), LIST(t->spare), REAL(1 - BETAS[1]), REAL(BETAS[1]), o));
    require(ptxelem_sqrt(LIST(t->spare), LIST(t->v), o));
    require(ptxelem_fma(LIST(t->spare), LIST(t->spare), &second, REAL(EPS), o));
    require(ptxelem_addcdiv(LIST(t->p), LIST(t->p), LIST(t->m), LIST(t->spare), &first, o));
}

#ifdef WITH_NCCL
static void require_nccl(ncclResult_t result)
{
    if (result == ncclSuccess) return;
    fprintf(stderr, "NCCL: %s\n", ncclGetErrorString(result));
    exit(EXIT_FAILURE);
}

static void average_gradients(const model *t)
{
    require_nccl(ncclGroupStart());
    for (const ptxelem_tensor *g = t->g; g < t->g + TENSORS; g++)
        require_nccl(ncclAllReduce(g->data, g->data, (size_t)element_count(g), ncclFloat, ncclAvg, t->communicator,
                                   t->options.stream));
    require_nccl(ncclGroupEnd());
}
#else
#define average_gradients(t) ((void)0)
#endif

static void train_step(const model *t)
{
    forward(t);
    backward(t);
    average_gradients(t);
    adam(t);
}

/* ---- Setting up ---- */

/* Each class has a pattern. A sample is that plus noise, and every GPU has its own samples. */
static void make_data(model *t)
{
    int64_t count = (t->is.batches + 1) * t->is.batch, width = t->is.widths[0], classes = t->is.widths[LAYERS];
    double *values = host_memory(count * width, sizeof *values);
    int32_t *labels = host_memory(count, sizeof *labels);
    uint64_t seed = 1000 + (uint64_t)t->device;
    for (int64_t i = 0; i < count; i++) {
        labels[i] = (int32_t)((noise(&seed) + 1) / 2 * (double)classes);
        uint64_t pattern = (uint64_t)labels[i];
        for (int64_t k = 0; k < width; k++) values[i * width + k] = t->is.signal * noise(&pattern) + noise(&seed);
    }
    t->samples = new_tensor(t->device, PTXELEM_BF16, SHAPE(count, width));
    t->all_labels = new_tensor(t->device, PTXELEM_I32, SHAPE(count));
    upload(&t->samples, values);
    require(ptxelem_memcpy(t->all_labels.data, labels, (size_t)count * sizeof *labels, NULL));
    free(values);
    free(labels);
}

static void allocate(model *t)
{
    int d = t->device;
    for (int i = 0; i <= LAYERS; i++) {
        t->x[i] = new_tensor(d, PTXELEM_BF16, SHAPE(t->is.batch, t->is.widths[i]));
        if (i > 0) t->dx[i] = new_tensor(d, PTXELEM_BF16, SHAPE(t->is.batch, t->is.widths[i]));
    }
    for (int i = 0; i < TENSORS; i++) {
        int64_t shape[] = {t->is.widths[i / 2 + 1], t->is.widths[i / 2]};
        ptxelem_tensor *wide[] = {t->p, t->g, t->m, t->v, t->spare};
        for (int k = 0; k < 5; k++) wide[k][i] = new_tensor(d, PTXELEM_F32, 2 - i % 2, shape);
        t->narrow_p[i] = new_tensor(d, PTXELEM_BF16, 2 - i % 2, shape);
    }
    t->labels = new_tensor(d, PTXELEM_I32, SHAPE(t->is.batch));
    t->guesses = new_tensor(d, PTXELEM_I32, SHAPE(t->is.batch));
    t->is_right = new_tensor(d, PTXELEM_MASK, SHAPE(t->is.batch));
    t->total_right = new_tensor(d, PTXELEM_I64, 0, NULL);
    t->loss = new_tensor(d, PTXELEM_F32, 0, NULL);
    t->step = new_tensor(d, PTXELEM_F32, 0, NULL);
    t->betas = new_tensor(d, PTXELEM_F32, SHAPE(2));
    t->corrections = new_tensor(d, PTXELEM_F32, SHAPE(2));
    upload(&t->betas, BETAS);

    t->options.workspace_bytes = 16 << 20; /* so that the graph allocates nothing */
    require(ptxelem_malloc(&t->options.workspace, t->options.workspace_bytes, d));
    require(ptxelem_stream_create(&t->options.stream, d));
}

static void initialise(const model *t)
{
    uint64_t seed = 100;
    for (int i = 0; i < TENSORS; i++) {
        int64_t inputs = t->is.widths[i / 2];
        upload_noise(&t->p[i], 1 / sqrt((double)inputs), &seed);
    }
    require(ptxelem_fill(LIST(t->m), REAL(0), &t->options));
    require(ptxelem_fill(LIST(t->v), REAL(0), &t->options));
    require(ptxelem_fill(&t->step, REAL(0), &t->options));
}

/* ---- Training and testing ---- */

static void take_batch(const model *t, int64_t number)
{
    int64_t first = number * t->is.batch, end = first + t->is.batch;
    ptxelem_tensor samples = ptxelem_slice(&t->samples, 0, first, end, 1);
    ptxelem_tensor labels = ptxelem_slice(&t->all_labels, 0, first, end, 1);
    require(ptxelem_copy(&t->x[0], &samples, &t->options));
    require(ptxelem_copy(&t->labels, &labels, &t->options));
}

/* On the batch that training never sees. */
static double accuracy(const model *t)
{
    take_batch(t, t->is.batches);
    forward(t);
    require(ptxelem_argmax(&t->guesses, &t->x[LAYERS], &(ptxelem_axes){1, {1}}, &t->options));
    require(ptxelem_equal(&t->is_right, &t->guesses, &t->labels, &t->options));
    require(ptxelem_sum(&t->total_right, &t->is_right, NULL, &t->options));
    int64_t right = 0;
    require(ptxelem_memcpy(&right, t->total_right.data, sizeof right, t->options.stream));
    return (double)right / (double)t->is.batch;
}

/* From the start, by replaying the graph if there is one. Gives the microseconds that a step took, near the end. */
static double train(const model *t, ptxelem_graph graph)
{
    ptxelem_stream stream = t->options.stream;
    int done = 0, steps = t->is.steps / REPORTS;
    double us = 0;
    initialise(t);
    for (int report = 0; report < REPORTS; report++) {
        ptxelem_event start = start_clock(t->device, stream);
        for (int i = 0; i < steps; i++) {
            take_batch(t, done++ % t->is.batches);
            graph ? require(ptxelem_graph_launch(graph, stream)) : train_step(t);
        }
        us = stop_clock(start, t->device, stream) / steps;
        if (graph && t->device == 0)
            printf("step %3d: loss %.4f, test accuracy %5.1f%%\n", done, value_of(&t->loss), 100 * accuracy(t));
    }
    return us;
}

/* All the parameters, on the host. */
static double *snapshot(const model *t, size_t *bytes)
{
    int64_t starts[TENSORS + 1] = {0};
    for (int i = 0; i < TENSORS; i++) starts[i + 1] = starts[i] + element_count(&t->p[i]);
    double *values = host_memory(starts[TENSORS], sizeof *values);
    for (int i = 0; i < TENSORS; i++) download(values + starts[i], &t->p[i]);
    *bytes = (size_t)starts[TENSORS] * sizeof *values;
    return values;
}

/* This also loads the kernels. A load may wait for the GPU, which must not happen while ranks wait for each other. */
static void prepare(model *t)
{
    allocate(t);
    make_data(t);
    initialise(t);
    accuracy(t);
    backward(t);
    adam(t);
}

static void *run(void *data)
{
    model *t = data;
    size_t bytes = 0;
    double plain_us = train(t, NULL), *plain = snapshot(t, &bytes);

    ptxelem_graph graph = NULL;
    require(ptxelem_capture_begin(t->options.stream));
    train_step(t);
    require(ptxelem_capture_end(&graph, t->options.stream));
    double graph_us = train(t, graph), *replayed = snapshot(t, &bytes);
    require(ptxelem_graph_destroy(graph));

    bool agree = memcmp(plain, replayed, bytes) == 0;
    t->has_learnt = agree && accuracy(t) > 0.9;
    if (t->device == 0) {
        printf("%d replays and %d plain steps give %s\n", t->is.steps, t->is.steps,
               agree ? "the same bits" : "DIFFERENT weights");
        if (t->is.is_timed) printf("a step takes %.0f us as a graph, and %.0f us as plain calls\n", graph_us, plain_us);
    }
    free(plain);
    free(replayed);
    return NULL;
}

#ifdef WITH_NCCL
static bool run_on_every_gpu(settings is)
{
    enum { MAX_RANKS = 16 };
    static model models[MAX_RANKS];
    ncclComm_t communicators[MAX_RANKS];
    pthread_t threads[MAX_RANKS];
    int ranks = 0, learnt = 0;
    require(ptxelem_device_count(&ranks));
    if (ranks > MAX_RANKS) ranks = MAX_RANKS;
    require_nccl(ncclCommInitAll(communicators, ranks, NULL));
    printf("NCCL ranks: %d\n", ranks);
    for (int i = 0; i < ranks; i++) {
        models[i] = (model){.is = is, .device = i, .communicator = communicators[i]};
        prepare(&models[i]);
    }
    for (int i = 0; i < ranks; i++)
        if (pthread_create(&threads[i], NULL, run, &models[i]) != 0) abort();
    for (int i = 0; i < ranks; i++) learnt += pthread_join(threads[i], NULL) == 0 && models[i].has_learnt;
    for (int i = 0; i < ranks; i++) require_nccl(ncclCommDestroy(communicators[i]));
    return learnt == ranks;
}
#endif

int main(void)
{
    settings is = greet() ? ON_THE_SIMULATOR : ON_A_GPU;
    printf("layers of %lld, %lld, %lld and %lld, in batches of %lld\n", (long long)is.widths[0],
           (long long)is.widths[1], (long long)is.widths[2], (long long)is.widths[3], (long long)is.batch);
#ifdef WITH_NCCL
    return run_on_every_gpu(is) ? EXIT_SUCCESS : EXIT_FAILURE;
#else
    model t = {.is = is};
    prepare(&t);
    run(&t);
    return t.has_learnt ? EXIT_SUCCESS : EXIT_FAILURE;
#endif
}
