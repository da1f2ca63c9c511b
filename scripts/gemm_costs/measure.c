/* measure SEED COUNT < PRODUCTS: times every plausible choice on those products and on COUNT random ones. */
#include <math.h>
#include <stdlib.h>

#include "ptxelem/runtime.h"
#include "sample.h"

enum {
    POOL_BYTES = 1 << 30,    /* each of the inputs, the outputs and the workspace */
    ROTATED_BYTES = 1 << 28, /* calls go round operands of so many bytes, unless they are small enough to stay in L2 */
    CACHED_BYTES = 1 << 22,
    PATTERN = 250000, /* random elements, which repeat */
    MOST_CHOICES = 1 << 14,
    TIMED = 48, /* of a product's candidates */
    TURN = 10,
    TIMED_OF_ONE_KERNEL = 2,
    TIMED_OF_HOPPER_KERNEL = 8, /* which has clusters, widths and rings to choose too */
};
static const double LONGEST_MICROSECONDS = 3000, PLAUSIBLE_RATIO = 1.8;

/* A type comes up as often as it is listed. */
static const int kinds[][2] = {
    {PTXELEM_BF16}, {PTXELEM_BF16}, {PTXELEM_BF16}, {PTXELEM_BF16}, {PTXELEM_BF16},
    {PTXELEM_BF16}, {PTXELEM_E4M3}, {PTXELEM_F32},  {PTXELEM_F32},  {PTXELEM_F64},
    {PTXELEM_F64},  {PTXELEM_C64},  {PTXELEM_C128}, {PTXELEM_E4M3}, {PTXELEM_F32, PTXELEM_MATH_MAX_PERFORMANCE},
};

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

static bool chance(double share) { return drand48() < share; }
static double power_between(double low, double high) { return exp2(low + (high - low) * drand48()); }

/* A multiple of 0 asks for a power of two, or one and a half times one. */
static int draw_side(double length, int multiple)
{
    int64_t side = (int64_t)fmin(length, 1 << 22) + 1;
    if (!multiple) return (int)pxe_round_up(side, pxe_max(pxe_power_of_two_from(side) / (chance(0.7) ? 1 : 4), 16));
    if (multiple > 1 && side > 256) multiple <<= lrand48() % 4;
    return (int)(side > 4 || multiple > 8 ? pxe_round_up(side, multiple) : side);
}

static product draw_product(const int kind[2])
{
    bool is_fp8 = pxe_dtypes[kind[0]].size == 1, is_narrow = pxe_dtypes[kind[0]].size <= 2;
    bool is_layer = is_narrow && chance(0.45); /* of about one round of Hopper's tiles, which has the most choices */
    bool is_round = chance(is_layer ? 0.6 : 0.25), is_odd = !is_layer && chance(0.65);
    double bytes = is_layer ? power_between(21, 25.5) : power_between(chance(0.6) ? 10 : 20, 29);
    double elements = bytes / pxe_dtypes[kind[0]].size;
    product p = {kind[0], kind[1], .batch = 1};
    if (chance(0.3) && (kind[1] || is_fp8)) p.math = is_fp8 ? PTXELEM_MATH_MAX_PERFORMANCE : PTXELEM_MATH_TENSOR_CORE;
    if (!is_fp8 && chance(is_layer ? 0.1 : 0.45)) p.batch = (int)power_between(1, log2(2 + elements / 48));

    double reach = chance(is_layer ? 0.8 : 0.6) ? 3 : 12;
    double m = power_between(0, reach), n = power_between(0, reach), k = power_between(0, reach);
    double scale = sqrt(elements / p.batch / (m * n + m * k + n * k));
    int *const sides[] = {&p.m, &p.n, &p.k};
    for (size_t i = 0; i < PXE_COUNT(sides); i++)
        *sides[i] = draw_side(scale * (double[]){m, n, k}[i], is_round                ? 0
                                                              : is_fp8                ? 16
                                                              : is_odd && chance(0.8) ? 1
                                                                                      : 8);
    p.shares_a = p.batch > 1 && chance(0.15);
    p.a_is_across = !is_fp8 && chance(0.45);
    p.b_is_across = !is_fp8 && chance(0.45);
    p.has_c = chance(0.25);
    p.has_bias = is_narrow && chance(0.25);
    p.has_gelu = p.has_bias && chance(0.4);
    return p;
}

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
        require(pxe_gemm_forced(1, &own.problem, NULL, &t->sample.force, &options));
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
static bool is_worth_timing(const pxe_gemm_choice *c, double fastest, int *timed)
{
    const pxe_gemm_variant *v = c->variant;
    if (c->clocks > PLAUSIBLE_RATIO * fastest * CLOCKS_PER_MICROSECOND || c->scratch > POOL_BYTES) return false;
    if (v->is_grouped && (c->scratch || c->is_transposed || c->m_bits || c->n_bits)) return false;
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
    int left = least > 600 ? TIMED / 8 : least > 100 ? TIMED / 2 : TIMED, timed[2 * PXE_GEMM_COST_ROWS] = {0};
    double fastest = INFINITY;
    for (const pxe_gemm_choice *c = list; c < list + count && left;) {
        int started = 0;
        for (; c < list + count && started < TURN && started < left; c++) {
            if (!is_worth_timing(c, fastest, timed)) continue;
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
    long each = strtol(argv[2], NULL, 10) / (long)PXE_COUNT(kinds);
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
    for (size_t kind = 0; kind < PXE_COUNT(kinds); kind++) {
        for (long done = 0; done < each && !ferror(stdout);) {
            product p = draw_product(kinds[kind]);
            done += measure(&p);
        }
    }
    return ferror(stdout) ? EXIT_FAILURE : EXIT_SUCCESS;
}
