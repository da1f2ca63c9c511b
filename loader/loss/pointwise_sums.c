/* Summing a pointwise loss over the blocks of a launch, and over the launches of a problem too large for one. */
#include "loss/pointwise.h"
#include "tensor/dtype.h"

enum {
    MOST_STORED_VECTORS = 1 << 25
}; /* in a piece. Blocks that store are short, and each needs scratch for its sum. */

ptxelem_status pxe_loss_emit_summed(pxe_loss_pieces *pieces, const pxe_launch *launch,
                                    pxe_loss_pointwise_arguments *arguments)
{
    pxe_sink *sink = pieces->sink;
    ptxelem_dtype accumulator = pieces->problem->map.row->accumulator;
    pxe_loss_destination to = pieces->to;
    arguments->formula = pieces->problem->formula;
    arguments->total = to;
    if (!pieces->problem->total) return pxe_emit(sink, launch);
    pieces->to.address += pxe_dtypes[accumulator].size;
    if (launch->grid[0] == 1 || launch->cluster) return pxe_emit(sink, launch);

    size_t scratch_used = sink->scratch_used;
    pxe_loss_partials sums = pxe_loss_take_partials(sink, accumulator, launch->grid[0]);
    arguments->total = pxe_loss_destination_at(sums.address, accumulator, 1);
    PXE_TRY(pxe_emit(sink, launch));
    PXE_TRY(pxe_loss_finish(sink, to, accumulator, sums, (pxe_loss_partials){0}));
    sink->scratch_used = scratch_used;
    return PTXELEM_OK;
}

ptxelem_status pxe_loss_emit_pieces(pxe_sink *sink, const pxe_loss_problem *problem, const pxe_layout *layout,
                                    pxe_piece_visitor *visit, const void *context)
{
    pxe_loss_pieces pieces = {sink, problem, .context = context};
    if (!problem->total) return layout ? pxe_layout_split(layout, visit, &pieces) : PTXELEM_OK;

    const pxe_map_problem *map = &problem->map;
    bool stores = !problem->folded && map->operands[map->leader].written;
    int64_t most = stores ? (int64_t)MOST_STORED_VECTORS * map->row->lanes : PXE_INDEX_LIMIT;
    int64_t count = layout ? pxe_layout_count_fine_pieces(layout, most) : 0;
    pxe_loss_destination total =
        pxe_loss_destination_at((uintptr_t)problem->total->data, problem->total->dtype, problem->divisor);
    pieces.to = total;
    if (count == 1) return visit(layout, &pieces);

    ptxelem_dtype accumulator = problem->map.row->accumulator;
    pxe_loss_partials sums = pxe_loss_take_partials(sink, accumulator, count);
    pieces.to = pxe_loss_destination_at(sums.address, accumulator, 1);
    if (layout) PXE_TRY(pxe_layout_split_finely(layout, most, visit, &pieces));
    return pxe_loss_finish(sink, total, accumulator, sums, (pxe_loss_partials){0});
}
