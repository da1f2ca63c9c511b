/* measure SEED COUNT: times every plausible kernel on COUNT random products, and prints the samples. */
#include <math.h>
#include <stdlib.h>

#include "ptxelem/runtime.h"
#include "sample.h"

enum {
    POOL_BYTES = 1 << 30,    /* each of the inputs, the outputs and the workspace */
    ROTATED_BYTES = 1 << 28, /* calls go round operands of so many bytes, unless they are small enough to stay in L2 */
    CACHED_BYTES = 1 << 22,
    PATTERN = 250000, /* random elements, which repeat */
    MOST_CANDIDATES = 4096,
    TIMED = 48, /* of a product's candidates */
    TIMED_OF_ONE_KERNEL = 3,
};
static const double LONGEST_MICROSECONDS = 600, PLAUSIBLE_RATIO = 2.5;

/* A type comes up as often as it is listed. */
static const int kinds[][2] = {
    {PTXELEM_BF16}, {PTXELEM_BF16}, {PTXELEM_BF16}, {PTXELEM_BF16},
    {PTXELEM_F32},  {PTXELEM_F32},  {PTXELEM_F64},  {PTXELEM_F64},
    {PTXELEM_C64},  {PTXELEM_C128}, {PTXELEM_E4M3}, {PTXELEM_F32, PTXELEM_MATH_MAX_PERFORMANCE},
};

typedef struct {
    sample sample;
    double estimate;
} candidate;

static ptxelem_device device;
static ptxelem_options options = {.workspace_bytes = POOL_BYTES};
static ptxelem_event start, end;
static char *inputs, *outputs;

static bool chance(double share) { return drand48() < share; }
static double power_between(double low, double high) { return exp2(low + (high - low) * drand48()); }

static int draw_side(double typical, double spread, int multiple)
{
    int64_t side = (int64_t)fmin(typical * power_between(-spread, spread), 1 << 22) + 1;
    if (multiple > 1 && side > 256) multiple <<= lrand48() % 4;
    return (int)(side > 4 || multiple > 8 ? pxe_round_up(side, multiple) : side);
}

static product draw_product(const int kind[2])
{
    bool is_fp8 = pxe_dtypes[kind[0]].size == 1;
    product p = {kind[0], kind[1], .batch = is_fp8 || chance(0.65) ? 1 : (int)power_between(1, 17)};
    if (chance(0.3) && (kind[1] || is_fp8)) p.math = is_fp8 ? PTXELEM_MATH_MAX_PERFORMANCE : PTXELEM_MATH_TENSOR_CORE;
    double typical = sqrt(power_between(chance(0.5) ? 12 : 21, 28.5) / (3.0 * p.batch * pxe_dtypes[p.dtype].size));
    double spread = power_between(-0.5, 2.7);
    int multiple = is_fp8 ? 16 : chance(0.65) ? 8 : 1;
    p.m = draw_side(typical, spread, multiple);
    p.n = draw_side(typical, spread, multiple);
    p.k = draw_side(typical, spread, multiple);
    p.a_is_across = !is_fp8 && chance(0.4);
    p.b_is_across = !is_fp8 && chance(0.4);
    p.has_c = chance(0.2);
    p.has_gelu = pxe_dtypes[p.dtype].size <= 2 && chance(0.15);
    return p;
}

static void fill_inputs(int dtype)
{
    static double values[PATTERN], elements[PATTERN];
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

static double time_of(const candidate *c)
{
    const product *p = &c->sample.of;
    size_t read = input_bytes(p), written = output_bytes(p), calls = (size_t)fmin(2 + 150 / c->estimate, 24);
    size_t sets = read + written < CACHED_BYTES ? 1 : ROTATED_BYTES / (read > written ? read : written) + 1;
    static size_t turn;
    options.math = p->math;
    require(ptxelem_capture_begin(options.stream));
    for (size_t i = 0; i < calls; i++, turn++) {
        call own;
        make_call(&own, p, inputs + turn % sets * read, outputs + turn % sets * written);
        require(pxe_gemm_forced(1, &own.problem, NULL, &c->sample.force, &options));
    }
    ptxelem_graph graph = NULL;
    require(ptxelem_capture_end(&graph, options.stream));
    double seconds = 0;
    require(ptxelem_graph_launch(graph, options.stream));
    require(ptxelem_event_record(start, options.stream));
    require(ptxelem_graph_launch(graph, options.stream));
    require(ptxelem_event_record(end, options.stream));
    require(ptxelem_event_elapsed(&seconds, start, end));
    require(ptxelem_graph_destroy(graph));
    return seconds * 1e6 / (double)calls;
}

/* Adds the kernel without splits, and with the most that fill the device, half as many and a quarter. */
static int add_candidates(candidate *list, int count, sample s, const pxe_gemm_shape *shape)
{
    pxe_gemm_choice c;
    const pxe_gemm_variant *v = s.force.variant;
    if (v->a_may_have_structure || v->b_may_have_structure || !choose(&c, &device, shape, &s.force)) return count;
    if (v->is_grouped && (c.scratch || c.is_transposed || s.force.cluster > 1)) return count;
    int64_t tail = c.whole % c.slots,
            most = tail && !v->is_grouped ? pxe_min(c.slots / tail, pxe_ceil_div(shape->k, v->tile_k)) : 1;
    for (int64_t splits = most * 2; splits >= most / 4 && splits > 1 && count < MOST_CANDIDATES; splits /= 2) {
        s.force.splits = splits > most ? 1 : (int32_t)splits;
        if (choose(&c, &device, shape, &s.force) && c.scratch <= POOL_BYTES)
            list[count++] = (candidate){s, c.clocks / CLOCKS_PER_MICROSECOND};
    }
    return count;
}

static int by_estimate(const void *a, const void *b)
{
    double first = ((const candidate *)a)->estimate, second = ((const candidate *)b)->estimate;
    return (first > second) - (first < second);
}

/* False if the product is too large. */
static bool measure(const product *p)
{
    static candidate list[MOST_CANDIDATES];
    if (input_bytes(p) > POOL_BYTES / 2 || output_bytes(p) > POOL_BYTES / 2) return false;
    pxe_gemm_shape shape = shape_of(p);
    int count = 0, timed[2 * PXE_GEMM_VARIANTS] = {0};
    for (const pxe_gemm_variant *v = pxe_gemm_variants; v < pxe_gemm_variants + pxe_gemm_variant_count; v++)
        for (int form = 0; form < (v->loop == PXE_GEMM_HOPPER ? 6 : 2); form++)
            count = add_candidates(list, count, (sample){*p, .force = {v, 1, 1 + form / 2, .is_transposed = form % 2}},
                                   &shape);
    qsort(list, (size_t)count, sizeof *list, by_estimate);
    if (!count || list->estimate > LONGEST_MICROSECONDS) return false;

    int left = list->estimate > 100 ? TIMED / 3 : TIMED;
    for (candidate *c = list; c < list + count && left && c->estimate < PLAUSIBLE_RATIO * list->estimate; c++) {
        const pxe_gemm_force *force = &c->sample.force;
        if (timed[2 * (force->variant - pxe_gemm_variants) + force->is_transposed]++ >= TIMED_OF_ONE_KERNEL) continue;
        c->sample.microseconds = time_of(c);
        write_sample(stdout, &c->sample);
        left--;
    }
    return fflush(stdout) == 0;
}

int main(int argc, char **argv)
{
    if (argc != 3) return fputs("usage: measure SEED COUNT\n", stderr), EXIT_FAILURE;
    srand48(strtol(argv[1], NULL, 10));
    long each = strtol(argv[2], NULL, 10) / (long)PXE_COUNT(kinds) + 1;
    require(ptxelem_device_facts(&device, 0));
    require(ptxelem_malloc((void **)&inputs, POOL_BYTES, 0));
    require(ptxelem_malloc((void **)&outputs, POOL_BYTES, 0));
    require(ptxelem_malloc(&options.workspace, POOL_BYTES, 0));
    require(ptxelem_stream_create(&options.stream, 0));
    require(ptxelem_event_create(&start, 0));
    require(ptxelem_event_create(&end, 0));
    for (size_t kind = 0; kind < PXE_COUNT(kinds); kind++) {
        fill_inputs(kinds[kind][0]);
        for (long done = 0; done < each && !ferror(stdout);) {
            product p = draw_product(kinds[kind]);
            done += measure(&p);
        }
    }
    return ferror(stdout) ? EXIT_FAILURE : EXIT_SUCCESS;
}
