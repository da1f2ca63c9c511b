/* Choosing a product by single elements. It has far fewer instructions outside its loop than one by vectors, and any
 * number of threads can share a sum, so it is the faster until its instructions for each element begin to count. */
#include "level2/choose.h"

enum {
    RESIDENT_THREADS = 1024, /* on a multiprocessor */
    BUSY_THREADS = 192,      /* for each multiprocessor, below which they wait for memory round after round */
    LEAST_HEIGHT = 16,       /* to which the threads along a row are cut back, when there are more than fit */
    SHALLOW_ROUNDS = 2,
    MERGE_ROUNDS = 3, /* what a second launch costs */
    MOST_ROUNDS = 16,
    COLD_BYTES = 4 << 20, /* of a matrix, from which it is likely to come from memory */
    FEW_BLOCKS = 48,      /* which do not crowd the next kernel's together */
    MOST_SYMV_ROWS = 1024,
};

typedef struct {
    pxe_level2_choice choice;
    int64_t results, terms, size;
    int64_t busy, resident; /* threads, on the whole GPU */
    bool is_along_rows;     /* neighbouring terms are closer in memory than neighbouring results */
    int64_t depth, threads; /* terms in a batch; threads in a block */
} draft;

static int64_t rounds(const draft *d) { return pxe_max(1, pxe_ceil_div(d->terms, d->choice.height * d->depth)); }

static int64_t all_threads(const draft *d)
{
    const pxe_level2_choice *c = &d->choice;
    return c->entries * c->tiles * c->width * c->height;
}

/* As high as the terms can use. */
static void shape(draft *d, int64_t width)
{
    pxe_level2_choice *c = &d->choice;
    c->width = c->tile = width;
    c->height = pxe_level2_power_for(pxe_ceil_div(d->terms, d->depth), d->threads / width);
    c->tiles = pxe_ceil_div(d->results, width);
}

static void spread(draft *d, bool is_deep, int64_t width)
{
    pxe_level2_choice *c = &d->choice;
    c->is_deep = is_deep;
    d->depth = is_deep ? PXE_LEVEL2_DEEP_DEPTH : PXE_LEVEL2_SHALLOW_DEPTH;
    d->threads = is_deep ? PXE_LEVEL2_DEEP_THREADS : PXE_LEVEL2_SHALLOW_THREADS;
    shape(d, width);
    while (rounds(d) > 1 && all_threads(d) < d->busy * d->threads / PXE_LEVEL2_SHALLOW_THREADS &&
           c->width > pxe_max(1, SECTOR_BYTES / d->size))
        shape(d, c->width / 2);
    while (d->is_along_rows && all_threads(d) > d->resident && c->height > LEAST_HEIGHT) c->height /= 2;
}

bool pxe_level2_choose_singles(pxe_level2_choice *choice, const pxe_sink *sink, const pxe_level2_form *a,
                               int64_t entries)
{
    const pxe_level2_matrix *m = &a->matrix;
    int64_t multiprocessors = sink->device->multiprocessors;
    draft d = {.choice = {.entries = entries, .splits = 1},
               .results = a->lines_are_rows ? m->lines : m->columns,
               .terms = a->lines_are_rows ? m->columns : m->lines,
               .size = pxe_dtypes[a->dtype].size,
               .busy = multiprocessors * BUSY_THREADS,
               .resident = multiprocessors * RESIDENT_THREADS,
               .is_along_rows = a->lines_are_rows && !m->side};
    double elements = (double)entries * (double)d.results * (double)d.terms, bytes = elements * (double)d.size;
    if (elements > (double)(d.resident * (d.size < 4 ? 8 : 32)) || (m->side && d.results > MOST_SYMV_ROWS))
        return false;

    int64_t width = d.is_along_rows ? 1 : pxe_level2_power_for(d.results, m->side ? 4 : WARP);
    spread(&d, false, width);
    if (rounds(&d) > SHALLOW_ROUNDS && all_threads(&d) <= d.resident / 2) spread(&d, true, width);
    pxe_level2_choice *c = &d.choice;
    c->chunk = pxe_max(d.terms, 1);
    if (!m->side && rounds(&d) > MERGE_ROUNDS && all_threads(&d) < 2 * d.busy) {
        if (!d.is_along_rows || d.size < 8) return false;
        int64_t splits = pxe_min(d.resident / all_threads(&d), pxe_level2_affordable_splits(sink, a, entries));
        c->chunk = pxe_min(pxe_ceil_div(rounds(&d), splits) * c->height * d.depth, d.terms);
        c->splits = pxe_ceil_div(d.terms, c->chunk);
    }
    if (c->chunk > MOST_ROUNDS * c->height * d.depth) return false;
    bool is_cold = bytes >= COLD_BYTES;
    c->start.prefetches = is_cold && rounds(&d) <= 4;
    c->start.admits_late = !is_cold && all_threads(&d) * c->splits > FEW_BLOCKS * d.threads;
    *choice = *c;
    return true;
}
