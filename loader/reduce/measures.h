/* What the rules in choose.c, order.c and prefetch.c all look at. */
#ifndef PXE_REDUCE_MEASURES_H
#define PXE_REDUCE_MEASURES_H

#include <stdlib.h>

#include "reduce/task.h"

enum {
    NARROW_BYTES = 64, /* a shorter run or line is widened by deferring, if the problem is large */
    SMALL_BYTES =
        16 << 10, /* of x for each multiprocessor, under which nothing is deferred, nor staged in the outputs' order */
};

static inline int64_t element_size(const pxe_task *task) { return task->kept.operands[PXE_X].size; }
static inline int64_t kept_stride(const pxe_task *task, int axis) { return task->kept.operands[PXE_X].strides[axis]; }
static inline int64_t reduced_stride(const pxe_task *task, int axis)
{
    return task->reduced.operands[PXE_X].strides[axis];
}

static inline int64_t bytes_per_index(const pxe_task *task)
{
    return element_size(task) * (1 + pxe_task_is_paired(task));
}

/* Each element that a warp loads has a sector to itself, or each run of a few, such as a complex number's parts. */
static inline bool is_sparse(const pxe_task *task, const pxe_deal *deal)
{
    int64_t size = element_size(task), run_bytes = task->reduced.extents[0] * reduced_stride(task, 0) * size;
    int axis = task->reduced.rank > 1 && llabs(run_bytes) < SECTOR_BYTES;
    return deal->parts_first && llabs(reduced_stride(task, axis)) * size >= SECTOR_BYTES << axis;
}

static inline bool is_under(const pxe_sink *sink, const pxe_task *task, int64_t bytes_per_multiprocessor)
{
    int64_t bytes = pxe_layout_count(&task->kept) * pxe_layout_count(&task->reduced) * bytes_per_index(task);
    return bytes < bytes_per_multiprocessor * sink->device->multiprocessors;
}

static inline int64_t resident_blocks(const pxe_sink *sink, const pxe_deal *deal)
{
    return (int64_t)sink->device->multiprocessors * deal->variant->resident;
}

static inline int64_t rounds_of(const pxe_deal *deal, int64_t splits)
{
    return pxe_ceil_div(deal->steps, splits * deal->parts * deal->variant->depth);
}

#endif
