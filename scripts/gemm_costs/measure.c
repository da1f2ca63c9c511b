/* measure SEED COUNT < PRODUCTS: times every plausible choice on those products and on COUNT random ones. */
#include <math.h>
#include <stdlib.h>

#include "draw.h"
#include "ptxelem/runtime.h"

enum {
    POOL_BYTES = 1 << 30,    /* each of the inputs, the outputs and the workspace */
    ROTATED_BYTES = 1 << 28, /* calls go round operands of so many bytes, unless they are small enough to stay in L2 */
    CACHED_BYTES = 1 << 22,
    PATTERN = 250000, /* random elements, which repeat */
    MOST_CHOICES = 1 << 14,
    TIMED = 40, /* of a short product's candidates */
    FEWEST_TIMED = 5,
    TURN = 10,
    TIMED_OF_ONE_KERNEL = 2,
    TIMED_OF_HOPPER_KERNEL = 8, /* which has clusters, widths and rings to choose too */
};
static const double SHORT_MICROSECONDS = 12, LONGEST_MICROSECONDS = 3000, PLAUSIBLE_RATIO = 1.8;

typedef struct {
    sample sample;
    int calls;
    ptxelem_graph graph;
    ptxelem_event start, end;
} timing;

static ptxelem_device device;
static ptxelem_options options = {.workspace_bytes = POOL_BYTES};
static timing timings[TURN];
static char *inputs, *outputs;

static void fill_inputs(int dtype)
{
    static double values[PATTERN], elements[PATTERN];
    static int held;
    if (held == dtype) return;
    held = dtype;
    ptxelem_dtype part = dtype == PTXELEM_C64    ? PTXELEM_F32
                         : dtype == PTXELEM_C128 ? PTXELEM_F64
                                                 : (ptxelem_dtype)dtype;
    for (int i = 0; i < PATTERN; i++) values[i] = 2 * (drand48() + drand48() + drand48() - 1.5);
    require(ptxelem_from_doubles(elements, part, values, PATTERN));
    int64_t filled = (int64_t)PATTERN * pxe_dtypes[part].size;
    require(ptxelem_memcpy(inputs, elements, (size_t)filled, options.stream));
    for (; filled < POOL_BYTES; filled *= 2)
        require(ptxelem_memcpy(inputs + filled, inputs, (size_t)pxe_min(filled, POOL_BYTES - filled), options.stream));
}

/* Queues a warm-up and a timed run, so that the next candidate is captured while the GPU is busy. */
static void start_timing(timing *t)
{
    const product *p = &t->sample.of;
    size_t read = input_bytes(p), written = output_bytes(p);
    size_t sets = read + written < CACHED_BYTES ? 1 : ROTATED_BYTES / (read > written ? read : written) + 1;
    static size_t turn;
    options.math = p->math;
    options.portable = p->is_portable;
    require(ptxelem_capture_begin(options.stream));
    for (int i = 0; i < t->calls; i++, turn++) {
        call own;
        make_call(&own, p, inputs + turn % sets * read, outputs + turn % sets * written);
        require(run_call(&own, p, &t->sample.force, &options));
    }
    require(ptxelem_capture_end(&t->graph, options.stream));
    require(ptxelem_graph_launch(t->graph, options.stream));
    require(ptxelem_event_record(t->start, options.stream));
    require(ptxelem_graph_launch(t->graph, options.stream));
    require(ptxelem_event_record(t->end, options.stream));
}

static double end_timing(timing *t)
{
    double seconds = 0;
    require(ptxelem_event_elapsed(&seconds, t->start, t->end));
    require(ptxelem_graph_destroy(t->graph));
    t->sample.microseconds = seconds * 1e6 / t->calls;
    write_sample(stdout, t->sample);
    return t->sample.microseconds;
}

static int by_estimate(const void *a, const void *b)
{
    double first = ((const pxe_gemm_choice *)a)->clocks, second = ((const pxe_gemm_choice *)b)->clocks;
    return (first > second) - (first < second);
}

static int32_t cluster_form_of(const pxe_gemm_choice *c)
{
    const pxe_gemm_cluster *form = pxe_gemm_clusters;
    while (form->m != c->m_bits || form->n != c->n_bits || form->k != c->k_bits) form++;
    return (int32_t)(form - pxe_gemm_clusters) + 1;
}

static pxe_gemm_force force_of(const pxe_gemm_choice *c)
{
    return (pxe_gemm_force){c->variant,         (int32_t)pxe_max(c->splits, 1),
                            cluster_form_of(c), c->is_transposed,
                            (int32_t)c->tail,   c->packs_all,
                            c->is_alone,        c->variant->tile_n - c->width};
}

/* `timed` counts the choices of each row of costs, each way round. */
static bool is_worth_timing(const product *p, const pxe_gemm_choice *c, double fastest, int *timed)
{
    const pxe_gemm_variant *v = c->variant;
    if (c->clocks > PLAUSIBLE_RATIO * fastest * CLOCKS_PER_MICROSECOND || c->scratch > POOL_BYTES) return false;
    if (v->is_grouped && (p->routine != GEMM || c->scratch || c->is_transposed || c->m_bits || c->n_bits)) return false;
    int most = v->loop == PXE_GEMM_HOPPER ? TIMED_OF_HOPPER_KERNEL : TIMED_OF_ONE_KERNEL;
    return timed[2 * v->cost_row + c->is_transposed]++ < most;
}

/* False if the product is too large. */
static bool measure(const product *p)
{
    static pxe_gemm_choice list[MOST_CHOICES];
    if (input_bytes(p) > POOL_BYTES / 2 || output_bytes(p) > POOL_BYTES / 2) return false;
    pxe_gemm_shape shape = shape_of(p);
    pxe_sink sink = sink_for(&device, p);
    size_t count = pxe_gemm_list_choices(list, MOST_CHOICES, &sink, &shape);
    qsort(list, count, sizeof *list, by_estimate);
    double least = list->clocks / CLOCKS_PER_MICROSECOND;
    if (!count || least > LONGEST_MICROSECONDS) return false;

    fill_inputs(p->dtype);

    /* In turns, since the estimate of a new kernel may be far too low to be the measure of the others. */
    int left = (int)fmax(TIMED * fmin(sqrt(SHORT_MICROSECONDS / least), 1), FEWEST_TIMED);
    int timed[2 * PXE_GEMM_COST_ROWS] = {0};
    double fastest = INFINITY;
    for (const pxe_gemm_choice *c = list; c < list + count && left;) {
        int started = 0;
        for (; c < list + count && started < TURN && started < left; c++) {
            if (!is_worth_timing(p, c, fastest, timed)) continue;
            timings[started].sample = (sample){*p, force_of(c), 0};
            timings[started].calls = (int)fmin(2 + 120 / least, 16);
            start_timing(&timings[started++]);
        }
        for (int i = 0; i < started; i++) fastest = fmin(fastest, end_timing(&timings[i]));
        left -= started;
    }
    return fflush(stdout) == 0;
}

int main(int argc, char **argv)
{
    if (argc != 3) return fputs("usage: measure SEED COUNT < PRODUCTS\n", stderr), EXIT_FAILURE;
    srand48(strtol(argv[1], NULL, 10));
    long count = strtol(argv[2], NULL, 10);
    require(ptxelem_device_facts(&device, 0));
    require(ptxelem_malloc((void **)&inputs, POOL_BYTES, 0));
    require(ptxelem_malloc((void **)&outputs, POOL_BYTES, 0));
    require(ptxelem_malloc(&options.workspace, POOL_BYTES, 0));
    require(ptxelem_stream_create(&options.stream, 0));
    for (timing *t = timings; t < timings + TURN; t++) {
        require(ptxelem_event_create(&t->start, 0));
        require(ptxelem_event_create(&t->end, 0));
    }
    for (product p; read_product(&p, stdin);) measure(&p);
    for (long done = 0; done < count && !ferror(stdout);) {
        product p = draw_product((double)done / (double)count);
        done += measure(&p);
    }
    return ferror(stdout) ? EXIT_FAILURE : EXIT_SUCCESS;
}
