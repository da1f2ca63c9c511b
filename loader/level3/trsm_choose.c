/* The cost model of trsm. Times are clocks of an H100; each kernel's own figures are in its row of the catalog. */
#include <math.h>

#include "gemm/form.h"
#include "level2_arguments.h"
#include "level3/trsm.h"

/* For each multiprocessor in a clock: terms of a GEMM, and bytes of memory. */
static const double GEMM_RATE = 100, MEMORY_RATE = 13;

static const double LAUNCH = 2400, BOARD_LAUNCH = 1200;
static const double F32_GEMM_LAUNCH = 13000, F64_GEMM_LAUNCH = 8500; /* what a GEMM takes beyond those rates */
static const double SCATTERED = 1.6;      /* for a kernel with a lane for each row, if the rows of b are contiguous */
static const double PART_STORES = 6.7;    /* what each byte of its tile then adds, as no store fills a sector */
static const double PASSING_SHARE = 0.35; /* of a block's time, what does not shrink with its rows */

enum {
    CUT_MULTIPLE = 128, /* whole tiles, of these kernels and of GEMM's */
    FEWEST_CUT_ROWS = 32,
    MOST_BOARD_BYTES = 16 << 20,
};

typedef struct {
    const pxe_sink *sink;
    const pxe_gemm_problem *p;
    pxe_trsm_force force;
} search;

int64_t pxe_trsm_cut(int64_t rows)
{
    return pxe_round_up(pxe_ceil_div(rows, 2), pxe_min(pxe_power_of_two_from(rows) / 2, CUT_MULTIPLE));
}

int64_t pxe_trsm_board_bytes(const pxe_trsm_variant *v, const pxe_gemm_problem *p, int64_t rows)
{
    int64_t posted = (rows - 1) / v->rows * pxe_trsm_chains(v, p);
    return posted ? PXE_LEVEL2_BOARD_HEAD + posted * v->rows * v->columns * pxe_dtypes[v->dtype].size : 0;
}

static bool can_take(const search *s, const pxe_trsm_variant *v, int64_t rows)
{
    const pxe_sink *sink = s->sink;
    if (v->dtype != s->p->a.dtype || (s->force.variant && v != s->force.variant)) return false;
    if (rows <= v->rows) return v->shared_bytes <= sink->device->shared_bytes_per_block;
    size_t bytes = (size_t)pxe_trsm_board_bytes(v, s->p, rows);
    return v->chain_shared_bytes && v->chain_shared_bytes <= sink->device->shared_bytes_per_block &&
           bytes <= MOST_BOARD_BYTES && sink->scratch_used + bytes <= sink->scratch_budget;
}

static double launch_clocks(const search *s, const pxe_trsm_variant *v, int64_t rows)
{
    double tiles = (double)pxe_ceil_div(rows, v->rows), chains = (double)pxe_trsm_chains(v, s->p);
    double multiprocessors = s->sink->device->multiprocessors;
    if (rows <= v->rows) {
        bool is_scattered = v->teams > 1 && s->p->n > 1 && !pxe_gemm_is_across(&s->p->d);
        double others = (ceil(chains / v->teams / multiprocessors) - 1) * (is_scattered ? SCATTERED : 1);
        double bytes = (double)(v->rows * pxe_min(s->p->n, v->columns) * pxe_dtypes[v->dtype].size);
        double lone = v->cost.lone + is_scattered * PART_STORES * bytes;
        return LAUNCH + (PASSING_SHARE + (1 - PASSING_SHARE) * (double)rows / v->rows) * (lone + others * v->cost.busy);
    }
    double path = (tiles - 1) * v->cost.link;
    double work = chains * tiles * (v->cost.busy + (tiles - 1) / 2 * v->cost.square) / multiprocessors;
    return LAUNCH + BOARD_LAUNCH + v->cost.lone + path + work;
}

static double update_clocks(const search *s, int64_t rows)
{
    const pxe_gemm_problem *p = s->p;
    double half = (double)rows / 2, n = p->n, size = pxe_dtypes[p->a.dtype].size;
    double entry = fmax(half * half * n / GEMM_RATE, half * (half + 3 * n) * size / MEMORY_RATE);
    double launch = p->a.dtype == PTXELEM_F32 ? F32_GEMM_LAUNCH : F64_GEMM_LAUNCH;
    return launch + entry * p->inner * p->outer / s->sink->device->multiprocessors;
}

/* The least time for so many rows. The larger part of a cut stands for both. */
static double least_clocks(const search *s, int64_t rows, const pxe_trsm_variant **best)
{
    double least = INFINITY;
    *best = NULL;
    if (s->force.most_rows && rows > s->force.most_rows) return least;
    for (const pxe_trsm_variant *v = pxe_trsm_variants; v < pxe_trsm_variants + pxe_trsm_variant_count; v++) {
        double clocks = can_take(s, v, rows) ? launch_clocks(s, v, rows) : INFINITY;
        if (clocks < least) *best = v;
        least = fmin(least, clocks);
    }
    if (rows <= FEWEST_CUT_ROWS || s->force.most_rows) return least;
    const pxe_trsm_variant *part = NULL;
    double in_parts = 2 * least_clocks(s, pxe_trsm_cut(rows), &part) + update_clocks(s, rows);
    if (in_parts < least) *best = NULL;
    return fmin(least, in_parts);
}

const pxe_trsm_variant *pxe_trsm_choose(const pxe_sink *sink, const pxe_gemm_problem *p, int64_t rows,
                                        const pxe_trsm_force *force)
{
    const pxe_trsm_variant *best = NULL;
    least_clocks(&(search){sink, p, force ? *force : (pxe_trsm_force){0}}, rows, &best);
    return best;
}
