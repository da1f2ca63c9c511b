/* Choosing a product by single elements. It has far fewer instructions outside its loop than one by vectors, and any
 * number of threads can share a sum, so it is the faster until its instructions for each element begin to count.
 * Each launch shape gets an estimate of its time, with figures fitted on an H100. */
#include <stdlib.h>

#include "level2/choose.h"

enum {
    RESIDENT_THREADS = 1024, /* on a multiprocessor */
    COLD_BYTES = 4 << 20,    /* of a matrix, from which it is likely to come from memory */
    FEW_BLOCKS = 48,         /* which do not crowd the next kernel's together */
    FEW_ROUNDS = 4,          /* after which a prefetch has gained nothing */
    MOST_ROUNDS = 64,
    MOST_SYMV_ROWS = 900, /* beyond which it pays to read the triangle once */
    SYMV_WIDTH = 8,       /* neither side of the diagonal is read in long runs if a team is wider */
};

/* In nanoseconds, beyond what any launch takes. */
static const double ROUND_NS = 387, MERGE_NS = 1010, DEEP_NS = 20, VECTORS_NS = 1470;
/* A multiprocessor's time for a warp, and then for each of its terms, cache lines of a, and bytes in an element. */
static const double WARP_NS = 19.5, TERM_NS = 1.31, LINE_NS = 0.235, BYTE_NS = 0.262;
static const double BYTES_PER_NS = 3100;
static const double RUN_BYTES = 9.7; /* what memory loses for each run that a team reads */
static const double OVERLAP = 0.775; /* how much of the shorter times the longest hides */

typedef struct {
    const pxe_sink *sink;
    const pxe_level2_form *a;
    int64_t entries, results, terms, size;
    int64_t resident;   /* threads, on the whole GPU */
    bool is_along_rows; /* a warp's lanes lie along the terms, and not along the results */
    bool is_cold;
    double memory_ns;
    pxe_level2_choice best;
    double best_ns;
} search;

static int64_t depth_of(const pxe_level2_choice *c)
{
    return c->is_deep ? PXE_LEVEL2_DEEP_DEPTH : PXE_LEVEL2_SHALLOW_DEPTH;
}
static int64_t block_of(const pxe_level2_choice *c)
{
    return c->is_deep ? PXE_LEVEL2_DEEP_THREADS : PXE_LEVEL2_SHALLOW_THREADS;
}
static int64_t threads_of(const pxe_level2_choice *c)
{
    return c->entries * c->tiles * c->splits * c->width * c->height;
}

/* n / power, rounded up. */
static int64_t shares(int64_t n, int64_t power) { return (n + power - 1) >> pxe_log2(power); }
static int64_t rounds_of(const pxe_level2_choice *c) { return shares(c->chunk, c->height * depth_of(c)); }

static double larger(double a, double b) { return a > b ? a : b; }

static double estimate(const search *s, const pxe_level2_choice *c)
{
    int64_t threads = threads_of(c), blocks = shares(threads, block_of(c));
    int64_t on_one = pxe_min(pxe_ceil_div(blocks, s->sink->device->multiprocessors) * block_of(c), threads);
    double warps = (double)on_one / WARP, rounds = (double)rounds_of(c);
    bool has_half = depth_of(c) * s->size > PXE_LEVEL2_ROOMY_BYTES;
    double waiting = rounds * ROUND_NS * larger(1, (double)(on_one << has_half) / RESIDENT_THREADS);

    int64_t pitch = llabs(s->a->matrix.pitch), along = s->is_along_rows ? c->height : c->width;
    int64_t spanned = pxe_max(shares(WARP, along) * pxe_min(pitch, LINE_BYTES), pxe_max(WARP * s->size, LINE_BYTES));
    double loading = (double)s->terms / (double)(c->splits * c->height) *
                     (LINE_NS * (double)spanned / LINE_BYTES + BYTE_NS * (double)s->size);
    double working = warps * (WARP_NS + rounds * (double)depth_of(c) * TERM_NS + loading);

    double moving = s->is_cold ? s->memory_ns : 0;
    if (along * s->size < pitch) moving *= 1 + RUN_BYTES / (double)(along * s->size);
    return OVERLAP * larger(larger(waiting, working), moving) + (1 - OVERLAP) * (waiting + working + moving) +
           (c->splits > 1) * MERGE_NS + c->is_deep * DEEP_NS;
}

static void weigh(search *s, const pxe_level2_choice *c)
{
    if (rounds_of(c) > MOST_ROUNDS) return;
    double ns = estimate(s, c);
    if (ns < s->best_ns) s->best = *c, s->best_ns = ns;
}

/* Enough for a quarter of the GPU's threads, for half and for all. */
static void weigh_splits(search *s, const pxe_level2_choice *whole)
{
    int64_t most = pxe_min(rounds_of(whole), pxe_level2_affordable_splits(s->sink, s->a, s->entries));
    for (int64_t threads = s->resident / 4; threads <= s->resident; threads *= 2) {
        int64_t splits = pxe_min(threads / threads_of(whole), most);
        if (splits < 2) continue;
        pxe_level2_choice c = *whole;
        c.chunk = pxe_ceil_div(rounds_of(whole), splits) * c.height * depth_of(&c);
        c.splits = pxe_ceil_div(s->terms, c.chunk);
        weigh(s, &c);
    }
}

/* As high as the terms can use, and in one split. */
static pxe_level2_choice highest(const search *s, bool is_deep, int64_t width)
{
    pxe_level2_choice c = {.width = width,
                           .tile = width,
                           .tiles = shares(s->results, width),
                           .chunk = pxe_max(s->terms, 1),
                           .splits = 1,
                           .entries = s->entries,
                           .is_deep = is_deep};
    c.height = pxe_level2_power_for(shares(s->terms, depth_of(&c)), shares(block_of(&c), width));
    return c;
}

/* Narrower teams are more, and can be higher. Lower ones suit a problem with threads to spare. */
static void weigh_teams(search *s, bool is_deep, int64_t widest)
{
    bool is_symv = s->a->matrix.side != 0;
    int64_t narrowest = pxe_min(widest, pxe_max(1, VECTOR_BYTES / s->size));
    for (int64_t width = widest; width >= narrowest; width /= 2) {
        pxe_level2_choice c = highest(s, is_deep, width);
        bool reads_lines = width == widest || is_symv || width * s->size >= LINE_BYTES;
        if (!reads_lines && (2 * width * c.height <= block_of(&c) || threads_of(&c) > 4 * s->resident)) break;
        weigh(s, &c);
        if (is_symv) continue;
        if (2 * threads_of(&c) <= s->resident && (width == widest || width * s->size >= 2 * SECTOR_BYTES))
            weigh_splits(s, &c);
        for (int cuts = 0; cuts < 2 + s->is_along_rows && c.height > 1; cuts++) {
            c.height /= 2;
            if (4 * threads_of(&c) < s->resident || (cuts && s->is_along_rows && c.height * s->size < SECTOR_BYTES))
                break;
            weigh(s, &c);
        }
    }
}

static bool is_complex(const search *s) { return s->a->dtype == PTXELEM_C64 || s->a->dtype == PTXELEM_C128; }

/* What the memory's time is multiplied by for the kernels that take vectors. It is below 1 for short aligned rows,
 * where single elements are slower than their estimate. */
static double slowness_of_vectors(const search *s)
{
    const pxe_level2_matrix *m = &s->a->matrix;
    int64_t line = m->columns * s->size;
    bool is_even = m->pitch % VECTOR_BYTES == 0;
    if (pxe_level2_has_stray_lines(m)) return 2.4;
    if (s->is_along_rows && is_even && line >= LINE_BYTES / 2 && line <= LINE_BYTES) return 0.9;
    if (is_complex(s)) return 1.3;
    return !is_even && s->size == 2 ? 1.3 : 1.11;
}

/* From memory, these are slower than vectors, whatever their estimate: teams that read parts of sectors, complex sums
 * in splits, and more than a wave of deep blocks with elements of up to 4 bytes. */
static bool is_overrated(const search *s, const pxe_level2_choice *c)
{
    if (!s->is_cold || s->a->matrix.side) return false;
    if (!s->is_along_rows && c->width < s->results && c->width * s->size < SECTOR_BYTES) return true;
    if (c->splits > 1) return is_complex(s);
    return c->is_deep && s->size <= 4 && threads_of(c) > s->resident;
}

bool pxe_level2_choose_singles(pxe_level2_choice *choice, const pxe_sink *sink, const pxe_level2_form *a,
                               int64_t entries)
{
    const pxe_level2_matrix *m = &a->matrix;
    search s = {sink,
                a,
                entries,
                .results = a->lines_are_rows ? m->lines : m->columns,
                .terms = a->lines_are_rows ? m->columns : m->lines,
                .size = pxe_dtypes[a->dtype].size,
                .resident = (int64_t)sink->device->multiprocessors * RESIDENT_THREADS,
                .is_along_rows = a->lines_are_rows && !m->side};
    /* Within these limits nothing below overflows, and the teams fit one launch. */
    if ((double)entries * (double)s.results > INT32_MAX / 2 || s.terms > INT32_MAX || m->columns * s.size > INT32_MAX)
        return false;
    if (m->side && s.results > MOST_SYMV_ROWS) return false;

    int64_t line = m->columns * s.size,
            touched = pxe_max(line, pxe_min(llabs(m->pitch), pxe_max(line, SECTOR_BYTES) + SECTOR_BYTES));
    double lines = (double)entries * (double)m->lines;
    s.is_cold = lines * (double)line >= COLD_BYTES;
    s.memory_ns = lines * (double)touched / BYTES_PER_NS;
    s.best_ns = VECTORS_NS + s.memory_ns * slowness_of_vectors(&s);

    /* One round of a few threads cannot be bettered, and a call so small should not wait for a search. */
    int64_t widest = s.is_along_rows ? 1 : pxe_level2_power_for(s.results, m->side ? SYMV_WIDTH : WARP);
    pxe_level2_choice first = highest(&s, false, widest);
    if (rounds_of(&first) == 1 && 8 * threads_of(&first) <= s.resident) {
        s.best = first;
    } else {
        weigh_teams(&s, false, widest);
        if (s.terms > 4 * PXE_LEVEL2_DEEP_DEPTH) weigh_teams(&s, true, widest);
        if (!s.best.splits || is_overrated(&s, &s.best)) return false;
    }

    *choice = s.best;
    int64_t threads = threads_of(choice);
    choice->start.prefetches = s.is_cold && threads <= 3 * s.resident / 2 && !pxe_level2_has_stray_lines(m) &&
                               (rounds_of(choice) <= FEW_ROUNDS || threads > s.resident / 2);
    /* Blocks that start early with nothing to prefetch only crowd together. */
    bool is_crowded = threads > FEW_BLOCKS * block_of(choice) && threads <= 3 * s.resident / 4;
    choice->start.admits_late = s.is_cold ? !choice->start.prefetches && 2 * threads <= s.resident : is_crowded;
    return true;
}
