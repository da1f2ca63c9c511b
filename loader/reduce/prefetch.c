/* Choosing what a reduction's blocks bring into L2 before they load it. */
#include "reduce/measures.h"

enum {
    LARGEST_SHARE = 32 << 10, /* bytes that a block of rows sends for at once */
    FEW_GAPS = 16,            /* x is as good as dense if its gaps are at most this many times smaller */
    LEAD_BYTES = 1 << 20,     /* by which blocks of columns prefetch a dense x, beyond the last step of their results */
    LONGEST_LEAD = 10 << 20,  /* in all */
    AHEAD_BLOCKS = 2,         /* for each multiprocessor, from a block to the one that it otherwise prefetches for */
    SHORT_PIECE_BYTES = 1024, /* a contiguous piece of x under this shares many of its cache lines with the gaps */
};

/* The task is all of x, which has next to no gaps, and blocks go through it from its lowest address up. */
static bool goes_through_span(const pxe_task *task)
{
    int64_t bytes = pxe_layout_count(&task->kept) * pxe_layout_count(&task->reduced) * element_size(task);
    int64_t gaps = (int64_t)task->span.bytes - bytes;
    return !pxe_task_is_paired(task) && task->kept.operands[PXE_X].address == task->span.low && gaps >= 0 &&
           gaps <= bytes / FEW_GAPS;
}

/* Among the axes that step past a piece of so many elements, the nearest. */
static void find_next_axis(int64_t *pitch, int64_t *extent, const pxe_layout *layout, int64_t piece)
{
    for (int axis = 0; axis < layout->rank; axis++) {
        int64_t stride = llabs(layout->operands[PXE_X].strides[axis]);
        if (layout->extents[axis] > 1 && stride >= piece && stride < *pitch)
            *pitch = stride, *extent = layout->extents[axis];
    }
}

/* A prefetch brings a whole cache line, where a load takes only its sectors. */
static bool would_bring_gaps(const pxe_task *task)
{
    for (int64_t piece = 1, extent = 0; piece * element_size(task) < SHORT_PIECE_BYTES; piece *= extent) {
        int64_t pitch = INT64_MAX;
        find_next_axis(&pitch, &extent, &task->kept, piece);
        find_next_axis(&pitch, &extent, &task->reduced, piece);
        if (pitch > piece) return pitch < INT64_MAX && (pitch - piece) * element_size(task) >= SECTOR_BYTES;
    }
    return false;
}

/* A share must be what its own block reads: L2 has two halves, and another block may need it in the other. */
static void prefetch_rows(pxe_deal *deal, const pxe_sink *sink, const pxe_task *task)
{
    int64_t share = 0;
    if (task->kept.rank == 1 && task->reduced.rank == 1 && goes_through_span(task)) {
        if (deal->items == 1 && deal->splits <= resident_blocks(sink, deal))
            share = deal->chunk * VECTOR_BYTES;
        else if (deal->splits == 1)
            share = deal->tile * kept_stride(task, 0) * element_size(task);
    }
    if (share > 0 && share <= LARGEST_SHARE)
        deal->share = share;
    else
        deal->prefetched = deal->parts * deal->variant->depth;
}

/* Blocks that load one batch leave memory idle while they deliver, so each prefetches for a later one. */
static void prefetch_columns(pxe_deal *deal, const pxe_sink *sink, const pxe_task *task)
{
    if (rounds_of(deal, 1) > 1 || deal->items <= resident_blocks(sink, deal) * deal->tile) return;
    int64_t lowest = 0, highest = 0, bytes = (int64_t)task->span.bytes;
    pxe_layout_reach(&task->reduced, PXE_X, &lowest, &highest);
    int64_t lead = highest * element_size(task) + LEAD_BYTES;
    if (deal->splits == 1 && goes_through_span(task) && lead <= pxe_min(LONGEST_LEAD, bytes / 4)) {
        deal->share = pxe_ceil_div(bytes, pxe_ceil_div(deal->items, deal->tile));
        deal->lead = lead;
    } else {
        deal->ahead = deal->tile * AHEAD_BLOCKS * sink->device->multiprocessors;
    }
}

void pxe_choose_prefetch(pxe_deal *deal, const pxe_sink *sink, const pxe_task *task)
{
    if (would_bring_gaps(task)) return;
    if (deal->variant == &task->cell->rows) prefetch_rows(deal, sink, task);
    if (deal->width > 1) prefetch_columns(deal, sink, task);

    /* A block's own share has its first batch, and a prefetch brings more than the sector that a sparse load takes. */
    deal->asks_early = (deal->share == 0 || deal->lead > 0) && !is_sparse(task, deal);
}

/* An early start lets the next kernel prefetch, which counts for little after several waves. After three blocks in four
 * places, it would crowd the next one's blocks together. */
bool pxe_choose_late_admission(const pxe_sink *sink, const pxe_task *task, const pxe_deal *deal)
{
    int64_t blocks = pxe_ceil_div(deal->items, deal->tile) * deal->splits, room = resident_blocks(sink, deal);
    return deal->variant == &task->cell->rows && (blocks > 2 * room || (2 * blocks > room && 4 * blocks <= 3 * room));
}
