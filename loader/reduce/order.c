/* Choosing the order in which a reduction takes its elements and its results. */
#include <stdlib.h>

#include "reduce/measures.h"

enum {
    SHORTEST_DEFERRED = 64,      /* elements left for each partial state */
    LONGEST_LED = 8,             /* elements for each result, up to which stores decide the order of results */
    FEWEST_TURNED = 512,         /* results for each multiprocessor, from which a copy to scattered outputs pays */
    FEWEST_TURNED_IF_LED = 2048, /* the same, where a lead is the other way */
    TURNED_BYTES = 64,           /* of x for each result and such output, up to which it pays for its traffic */
};

/* The order of indices may have put the fastest axis of x late. What is left must be numbered evenly, so the axes
 * after it go too. */
static pxe_deferral defer_fastest_axis(const pxe_task *task)
{
    int64_t count = 1;
    for (int axis = task->reduced.rank - 1; axis > 0; axis--) {
        count *= task->reduced.extents[axis];
        if (reduced_stride(task, axis) == 1) return (pxe_deferral){axis, count};
    }
    return (pxe_deferral){0, 1};
}

pxe_deferral pxe_choose_deferral(const pxe_sink *sink, const pxe_task *task, int64_t most_partials)
{
    const pxe_deferral none = {0, 1};
    if (sink->options->strategy != PTXELEM_STRATEGY_AUTO || is_under(sink, task, SMALL_BYTES)) return none;
    int last = task->reduced.rank - 1;
    int64_t size = element_size(task), width = task->kept.extents[0], run = task->reduced.extents[0];

    int64_t rows = 1; /* that make whole vectors */
    while (rows * width * size % VECTOR_BYTES) rows *= 2;

    pxe_deferral deferral = none;
    if (kept_stride(task, 0) == 1 && reduced_stride(task, 0) == width && width * size < NARROW_BYTES &&
        (last == 0 || (rows > 1 && run % rows == 0)))
        deferral.count = rows; /* several rows as one */
    else if (last > 0 && reduced_stride(task, 0) == 1 && run * size < NARROW_BYTES && kept_stride(task, 0) == run)
        deferral.count = run; /* short runs side by side */
    else
        deferral = defer_fastest_axis(task);
    bool pays = pxe_layout_count(&task->reduced) / deferral.count >= SHORTEST_DEFERRED;
    return pays && deferral.count < most_partials ? deferral : none;
}

pxe_lead pxe_choose_lead(const pxe_task *task)
{
    const pxe_layout *kept = &task->kept;
    const pxe_strides *y = &kept->operands[kept->operands[PXE_Y0].size ? PXE_Y0 : PXE_Y1];
    pxe_lead lead = {0, 1};
    int64_t longest = element_size(task) >= 8 ? 2 * LONGEST_LED : LONGEST_LED; /* a warp still loads whole sectors */
    if (pxe_layout_count(&task->reduced) > longest || llabs(y->strides[0]) * y->size < SECTOR_BYTES) return lead;
    while (lead.axis < kept->rank && llabs(y->strides[lead.axis]) != 1) lead.axis++;
    if (lead.axis == kept->rank || kept->rank == PTXELEM_MAX_RANK) return lead;

    /* A longer lead scatters the loads of a whole warp, which only the shortest results can afford. */
    int64_t extent = kept->extents[lead.axis], sector = SECTOR_BYTES / y->size;
    for (lead.count = pxe_min(sector, extent); lead.count < 2 * sector; lead.count++)
        if (extent % lead.count == 0) return lead;
    return pxe_layout_count(&task->reduced) <= LONGEST_LED / 2 ? (pxe_lead){lead.axis, extent} : (pxe_lead){0, 1};
}

/* The output is contiguous only along an axis that comes too late for a warp's stores to fill sectors. */
static bool is_scattered(const pxe_layout *kept, int k)
{
    int64_t before = 1;
    for (int axis = 0; axis < kept->rank && kept->operands[k].size; before *= kept->extents[axis++])
        if (llabs(kept->operands[k].strides[axis]) == 1) return before > kept->operands[k].size;
    return false;
}

bool pxe_choose_turn(const pxe_sink *sink, const pxe_task *task)
{
    int64_t results = pxe_layout_count(&task->kept), length = pxe_layout_count(&task->reduced);
    if (sink->options->strategy != PTXELEM_STRATEGY_AUTO || length == 0) return false;
    int64_t fewest = pxe_choose_lead(task).count > 1 ? FEWEST_TURNED_IF_LED : FEWEST_TURNED;
    if (results < fewest * sink->device->multiprocessors) return false;
    int scattered = is_scattered(&task->kept, PXE_Y0) + is_scattered(&task->kept, PXE_Y1);
    return length <= scattered * TURNED_BYTES / element_size(task);
}
