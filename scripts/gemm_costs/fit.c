/* fit < samples > costs.tsv: moves the cost model's figures, one at a time, until it ranks and predicts the samples. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "gemm/cost.h"
#include "sample.h"

enum {
    MOST_SAMPLES = 1 << 19,
    RATES = sizeof(pxe_gemm_rates) / sizeof(double),
    FIGURES = sizeof(pxe_gemm_cost) / sizeof(double),
    SWEEPS = 24,
};

/* The loss of a product is its estimates' squared error, most of all for the kernels that are nearly the fastest, and
 * the time that would be lost by choosing on them. A figure that the samples say little of stays where it was. */
static const double CHOICE_WEIGHT = 0.3, CHOICE_SOFTNESS = 0.05, INERTIA = 0.01;

/* The figures that stand for a rate of the hardware are held more firmly, so that they serve beyond the samples. */
static const pxe_gemm_cost FIRMNESS = {
    .step = 15, .unpaired = 4, .a_across = 4, .b_across = 4, .memory = 30, .write = 10, .write_across = 5};

static const double BOOST = 1980.0 / 1755; /* the highest clock of an H100, beside the one that figures count */
static const double PEAK_MEMORY_RATE = 13.7, BOLDNESS_WEIGHT = 20;

static const ptxelem_device H100 = {.capability = 90,
                                    .driver_version = 13000,
                                    .multiprocessors = 132,
                                    .shared_bytes_per_block = 232448,
                                    .has_clusters = 1};

static struct row {
    sample sample;
    pxe_gemm_shape shape;   /* as the kernel takes it */
    pxe_gemm_side expanded; /* the operand that is written out first, if one is */
    pxe_gemm_choice choice;
    double measured, estimated, trial; /* logarithms of clocks */
} rows[MOST_SAMPLES];

static int starts[MOST_SAMPLES + 1], product_count;    /* where each product's rows begin */
static bool has_row[PXE_GEMM_COST_ROWS][MOST_SAMPLES]; /* whether a product has a kernel with a row of costs */
static pxe_gemm_rates rates;
static pxe_gemm_cost costs[PXE_GEMM_COST_ROWS];
static const pxe_gemm_variant *owners[PXE_GEMM_COST_ROWS]; /* a kernel that has each */
static const pxe_gemm_model model = {&rates, costs, 132};

static void read_rows(void)
{
    int count = 0;
    for (struct row *r = rows; count < MOST_SAMPLES && read_sample(&r->sample, stdin); r = &rows[count]) {
        if (!r->sample.force.variant) continue;
        r->shape = shape_of(&r->sample.of);
        pxe_sink sink = sink_for(&H100, &r->sample.of);
        if (pxe_gemm_choose(&r->choice, &sink, &r->shape, &r->sample.force) != PTXELEM_OK) continue;
        pxe_gemm_side *structured = r->shape.a.structure ? &r->shape.a : &r->shape.b;
        r->expanded = *structured;
        if (r->choice.expands) *structured = pxe_gemm_expanded_side(*structured);
        if (r->choice.is_transposed) r->shape = pxe_gemm_transposed_shape(&r->shape);
        r->measured = log(r->sample.microseconds * CLOCKS_PER_MICROSECOND);
        r->trial = r->estimated = log(r->choice.clocks);
        if (!count || memcmp(&r->sample.of, &r[-1].sample.of, sizeof r->sample.of) != 0)
            starts[product_count++] = count;
        starts[product_count] = ++count;
        has_row[r->choice.variant->cost_row][product_count - 1] = true;
    }
}

static const struct row *least(int number, bool by_estimate)
{
    const struct row *best = &rows[starts[number]];
    for (const struct row *r = best; r < &rows[starts[number + 1]]; r++)
        if (best->choice.variant->is_grouped ||
            (!r->choice.variant->is_grouped && (by_estimate ? r->trial < best->trial : r->measured < best->measured)))
            best = r;
    return best;
}

static double loss_of(int number)
{
    double fastest = least(number, false)->measured, chosen = least(number, true)->trial;
    double error = 0, weights = 0, regret = 0, odds = 0;
    for (const struct row *r = &rows[starts[number]]; r < &rows[starts[number + 1]]; r++) {
        double behind = r->measured - fastest, weight = 1 / (1 + 4 * fmax(behind, 0)), miss = r->trial - r->measured;
        double chance = !r->choice.variant->is_grouped && r->trial - chosen < 10 * CHOICE_SOFTNESS
                            ? exp((chosen - r->trial) / CHOICE_SOFTNESS)
                            : 0;
        error += weight * miss * miss;
        weights += weight;
        regret += chance * behind * (1 + 4 * behind);
        odds += chance;
    }
    return error / weights + CHOICE_WEIGHT * regret / fmax(odds, 1);
}

/* Of the products that have a kernel with that cost row, or of all if it is -1. */
static double total_loss(int cost_row, bool keeps)
{
    double total = 0;
    for (int number = 0; number < product_count; number++) {
        if (cost_row >= 0 && !has_row[cost_row][number]) continue;
        struct row *first = &rows[starts[number]], *end = &rows[starts[number + 1]];
        for (struct row *r = first; r < end; r++) {
            if (cost_row >= 0 && r->choice.variant->cost_row != cost_row) continue;
            double before = r->choice.expands ? pxe_gemm_estimate_expansion(&model, &r->expanded) : 0;
            r->trial = log(before + pxe_gemm_estimate(&model, &r->shape, &r->choice));
        }
        total += loss_of(number);
        for (struct row *r = first; r < end; r++) r->trial = r->estimated = keeps ? r->trial : r->estimated;
    }
    return total;
}

/* The clocks that the arithmetic of one step takes at the H100's peak rate. */
static double least_step(const pxe_gemm_variant *v)
{
    double products = (double)v->teams * v->tile_m * v->tile_n * v->tile_k, size = pxe_dtypes[v->a_type].size;
    if (v->math == PTXELEM_MATH_TENSOR_CORE) return 6 * products / 2048;
    if (size < sizeof(float) || v->math) return products * size / 4096;
    return products * (pxe_dtypes[v->a_type].class == PXE_COMPLEX ? 4 : 1) / 128 / (v->is_gram ? 2 : 1);
}

/* How many times the hardware's peak rate the figures come to, for arithmetic or for memory. */
static double boldness(const pxe_gemm_cost *cost, const pxe_gemm_variant *v)
{
    double step = cost->step * fmin(cost->a_across, 1) * fmin(cost->b_across, 1);
    double memory = fmin(fmin(cost->memory, cost->deep_memory), cost->write * fmin(cost->write_across, 1));
    return fmax(least_step(v) / BOOST / step, 1) * fmax(rates.memory / memory / PEAK_MEMORY_RATE, 1);
}

/* What the figures of a row cost, if they promise more than the hardware has. */
static double penalty(int cost_row)
{
    return cost_row < 0 ? 0 : BOLDNESS_WEIGHT * log(boldness(&costs[cost_row], owners[cost_row]));
}

/* The samples are too short to show how the Hopper loop streams behind the kernel ahead. And for the per cent or two
 * that they credit to an order of the operands, the search would copy a large one into it. */
static bool is_held(const double *figure, int cost_row)
{
    if (cost_row < 0) return figure >= &rates.stream && figure <= &rates.fetched_stream_start;
    const pxe_gemm_cost *cost = &costs[cost_row];
    return owners[cost_row]->loop == PXE_GEMM_HOPPER && (figure == &cost->a_across || figure == &cost->b_across);
}

static void improve(double *figures, const double *given, int count, int cost_row, double stride)
{
    double loss = total_loss(cost_row, false);
    if (loss == 0) return; /* no sample has the row */
    loss += penalty(cost_row);
    for (int i = 0; i < count; i++) {
        if (is_held(&figures[i], cost_row)) continue;
        for (int way = -1; way <= 1; way += 2) {
            double held = figures[i], before = log(held / given[i]), after = before + way * stride;
            figures[i] = given[i] * exp(after);
            double tried =
                rates.memory <= PEAK_MEMORY_RATE ? total_loss(cost_row, false) + penalty(cost_row) : INFINITY;
            double inertia = INERTIA * (1 + (cost_row < 0 ? 0 : ((const double *)&FIRMNESS)[i]));
            if (tried + inertia * after * after < loss + inertia * before * before) {
                loss = tried;
                break;
            }
            figures[i] = held;
        }
    }
    total_loss(cost_row, true);
}

static void report(const char *when)
{
    double lost = 0, worst = 0;
    for (int number = 0; number < product_count; number++) {
        double behind = least(number, true)->measured - least(number, false)->measured;
        lost += behind / product_count;
        worst = fmax(worst, behind);
    }
    fprintf(stderr, "%s: on %d products the choice takes %.3f times the fastest on average, and %.2f at worst\n", when,
            product_count, exp(lost), exp(worst));
}

static void print_row(const char *name, const double *figures, int count)
{
    fputs(name, stdout);
    for (int i = 0; i < count; i++) printf(figures[i] < 100 ? "\t%.3g" : "\t%.0f", figures[i]);
    putchar('\n');
}

int main(void)
{
    rates = pxe_gemm_fitted_rates;
    memcpy(costs, pxe_gemm_fitted_costs, sizeof costs);
    for (int i = 0; i < pxe_gemm_variant_count; i++) owners[pxe_gemm_variants[i].cost_row] = &pxe_gemm_variants[i];
    read_rows();
    if (!product_count) return fputs("fit: there are no samples\n", stderr), EXIT_FAILURE;
    report("before");
    for (int sweep = 0; sweep < SWEEPS; sweep++) {
        double stride = 0.4 * pow(0.89, sweep) / (1 + 2 * (sweep % 2));
        improve((double *)&rates, (const double *)&pxe_gemm_fitted_rates, RATES, -1, stride / 2);
        for (int row = 0; row < PXE_GEMM_COST_ROWS; row++)
            improve((double *)&costs[row], (const double *)&pxe_gemm_fitted_costs[row], FIGURES, row, stride);
    }
    report("after");

    puts("# For an H100. `make gemm-costs` fits it anew, and costs.py names the columns.");
    print_row("rates", (const double *)&rates, RATES);
    for (int row = 0; row < PXE_GEMM_COST_ROWS; row++)
        print_row(owners[row]->cost_name, (const double *)&costs[row], FIGURES);
    return ferror(stdout) ? EXIT_FAILURE : EXIT_SUCCESS;
}
