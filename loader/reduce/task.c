#include "reduce/measures.h"

static int64_t stride_bits(const pxe_layout *layout, int from)
{
    int64_t bits = 0;
    for (int axis = from; axis < layout->rank; axis++) bits |= layout->operands[PXE_X].strides[axis];
    return bits;
}

bool pxe_task_is_aligned(const pxe_task *task, int kept_from, int reduced_from, int64_t bytes)
{
    const pxe_strides *x = &task->kept.operands[PXE_X];
    int64_t strides = stride_bits(&task->kept, kept_from) | stride_bits(&task->reduced, reduced_from);
    return ((x->address | (uintptr_t)strides * (uintptr_t)x->size) & (uintptr_t)(bytes - 1)) == 0;
}

pxe_reduce_partner pxe_task_partner(const pxe_task *task)
{
    const pxe_strides *kept = task->kept.operands, *partner = &task->reduced.operands[PXE_PARTNER];
    return (pxe_reduce_partner){(int64_t)(kept[PXE_PARTNER].address - kept[PXE_X].address),
                                partner->strides[0] * partner->size};
}

static void describe_reduced(pxe_reduce_arguments *arguments, const pxe_layout *reduced)
{
    pxe_describe_numbering(&arguments->reduced, reduced);
    pxe_describe_placement(&arguments->x_reduced, reduced, PXE_X);
}

static void describe_runs(pxe_reduce_arguments *arguments, const pxe_task *task, const pxe_deal *deal)
{
    const pxe_layout *reduced = &task->reduced;
    int64_t length = reduced->extents[0], lanes = deal->variant->lanes;
    arguments->runs = (pxe_reduce_runs){
        .length = (uint32_t)length,
        .steps = (uint32_t)deal->run_steps,
        .by_steps = pxe_divisor_for(deal->run_steps),
        .whole_from = !pxe_task_is_aligned(task, 0, 1, lanes * reduced->operands[PXE_X].size),
        .whole_to = reduced->rank == 1 ? (uint32_t)(length / lanes) : 0,
        .prefetched = (uint32_t)deal->prefetched,
        .cluster = deal->clustered ? (uint32_t)deal->splits : 1,
    };

    pxe_layout runs;
    runs.rank = reduced->rank - 1;
    runs.operands[PXE_X] = reduced->operands[PXE_X];
    for (int axis = 0; axis < runs.rank; axis++) {
        runs.extents[axis] = reduced->extents[axis + 1];
        runs.operands[PXE_X].strides[axis] = reduced->operands[PXE_X].strides[axis + 1];
    }
    describe_reduced(arguments, &runs);
}

static bool is_evenly_spaced(const pxe_layout *layout, int k)
{
    const int64_t *strides = layout->operands[k].strides;
    for (int axis = 1; axis < layout->rank; axis++)
        if (strides[axis] != strides[axis - 1] * layout->extents[axis - 1]) return false;
    return true;
}

static pxe_reduce_columns describe_columns(const pxe_task *task, const pxe_deal *deal, bool is_final)
{
    const pxe_strides *y = &task->kept.operands[PXE_Y0];
    int64_t lanes = deal->variant->lanes, line_items = pxe_ceil_div(deal->width, lanes);
    int64_t team = pxe_min(pxe_min(WARP, deal->parts), pxe_max(PXE_REDUCE_THREADS / (deal->tile * lanes), 1));
    return (pxe_reduce_columns){
        .width = (uint32_t)deal->width,
        .line_items = (uint32_t)line_items,
        .by_line_items = pxe_divisor_for(line_items),
        .parts_first = deal->parts_first,
        .pitch = (uint32_t)(deal->tile | (deal->parts <= PXE_REDUCE_SPARE_ITEMS)), /* odd, if there is room */
        .team_bits = (uint32_t)(63 - __builtin_clzll((uint64_t)team)),
        .is_plain = is_final && deal->parts == 1 && is_evenly_spaced(&task->kept, PXE_Y0) &&
                    is_evenly_spaced(&task->kept, PXE_Y1),
        .y_steps = {y[0].strides[0] * y[0].size, y[1].strides[0] * y[1].size},
    };
}

static pxe_reduce_shares describe_shares(const pxe_task *task, const pxe_deal *deal)
{
    uint64_t within = (uint64_t)(VECTOR_BYTES - 1), start = (task->span.low + (uint64_t)deal->lead + within) & ~within;
    uint64_t end = (task->span.low + task->span.bytes) & ~within;
    return (pxe_reduce_shares){start, deal->share && start < end ? end - start : 0, (uint32_t)deal->share};
}

ptxelem_status pxe_emit_task(pxe_sink *sink, const pxe_task *task, const pxe_deal *deal,
                             const pxe_reduce_delivery *delivery, const pxe_reduce_constants *constants)
{
    int64_t tiles = pxe_ceil_div(deal->items, deal->tile);
    pxe_reduce_arguments arguments;
    arguments.deal = (pxe_reduce_deal){
        .items = (uint32_t)deal->items,
        .steps = (uint32_t)deal->steps,
        .tile = (uint32_t)deal->tile,
        .by_tile = pxe_divisor_for(deal->tile),
        .parts = (uint32_t)deal->parts,
        .by_parts = pxe_divisor_for(deal->parts),
        .splits = (uint32_t)deal->splits,
        .by_splits = pxe_divisor_for(deal->splits),
        .tiles = (uint32_t)tiles,
        .by_tiles = pxe_divisor_for(tiles),
        .chunk = (uint32_t)deal->chunk,
        .ahead = (uint32_t)deal->ahead,
        .asks_early = deal->asks_early,
    };
    arguments.span = task->span;
    arguments.shares = describe_shares(task, deal);
    if (pxe_task_is_paired(task) && deal->variant != &task->cell->merge) arguments.partner = pxe_task_partner(task);
    arguments.delivery = *delivery;
    arguments.constants = *constants;
    pxe_describe_numbering(&arguments.kept, &task->kept);
    pxe_describe_placement(&arguments.x, &task->kept, PXE_X);
    pxe_describe_placement(&arguments.y[0], &task->kept, PXE_Y0);
    pxe_describe_placement(&arguments.y[1], &task->kept, PXE_Y1);

    if (deal->variant == &task->cell->rows) {
        describe_runs(&arguments, task, deal);
    } else {
        if (deal->variant != &task->cell->merge) describe_reduced(&arguments, &task->reduced);
        if (deal->variant == &task->cell->staged)
            arguments.stretch_bytes = (uint32_t)deal->stretch_bytes;
        else if (deal->variant != &task->cell->few)
            arguments.columns = describe_columns(task, deal, delivery->modes[0] != PXE_REDUCE_PARTIAL);
    }
    return pxe_emit(sink, &(pxe_launch){
                              .kernel = deal->variant->kernel,
                              .arguments = &arguments,
                              .grid = {(uint32_t)pxe_min(tiles * deal->splits, UINT32_MAX)},
                              .cluster = deal->clustered ? (uint32_t)deal->splits : 0,
                          });
}
