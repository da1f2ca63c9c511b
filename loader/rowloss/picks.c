/* nll reads one element of each row. Its gradient is a fill, and then one element of each row. */
#include <stdlib.h>

#include "map/map.h"
#include "rowloss/emit.h"

enum {
    /* A thread writes its whole row, and there is no fill, up to: */
    SIDE_BY_SIDE_BYTES = 256, /* where neighbouring rows are neighbours in memory */
    SMALL_CLASSES = 32,       /* and otherwise, for so few rows that a launch costs more */
    SMALL_ROWS = 1024,
    SCATTERED_STORES = 1280, /* of a block, which take as long as that launch */
};

static bool writes_whole_rows(const pxe_rowloss_problem *p)
{
    bool is_side_by_side = p->walk.kept.operands[0].strides[0] < llabs(p->walk.reduced.operands[0].strides[0]);
    int64_t row_bytes = p->classes * p->walk.kept.operands[0].size;
    if (p->classes <= 1 || (is_side_by_side && row_bytes <= SIDE_BY_SIDE_BYTES)) return true;
    int64_t stores = p->classes * pxe_min(p->rows, p->cell->picks->threads);
    return p->classes <= SMALL_CLASSES && p->rows <= SMALL_ROWS && stores <= SCATTERED_STORES;
}

static ptxelem_status emit_piece(const pxe_layout *rows, void *context)
{
    pxe_rowloss_emitter *e = context;
    const pxe_kernel *kernel = e->problem->cell->picks;
    return pxe_rowloss_launch(e, rows, kernel, pxe_ceil_div(pxe_layout_count(rows), kernel->threads), 0);
}

/* For a gradient that is about to overwrite the input. Later launches leave the loss alone. */
static ptxelem_status emit_loss_alone(pxe_rowloss_emitter *e)
{
    e->arguments.task.gradients = 0;
    PXE_TRY(pxe_rowloss_visit(e, &e->problem->walk.kept, emit_piece));
    e->arguments.task.gradients = 1;
    e->arguments.task.losses.size = 0;
    e->sums = false;
    return PTXELEM_OK;
}

/* With no gradient to scale, the blocks add up their weights beside their losses, and the last launch divides. */
static ptxelem_status emit_mean(pxe_sink *sink, const pxe_rowloss_problem *p, int64_t blocks)
{
    pxe_rowloss_emitter e;
    PXE_TRY(pxe_rowloss_describe(&e, sink, p));
    e.divisors = pxe_loss_take_partials(sink, p->accumulator, blocks);
    e.arguments.weight_sums = pxe_loss_destination_at(e.divisors.address, p->accumulator, 1);
    return emit_piece(&p->walk.kept, &e);
}

ptxelem_status pxe_rowloss_emit_picks(pxe_sink *sink, const void *problem)
{
    const pxe_rowloss_problem *p = problem;
    const pxe_rowloss_call *call = p->call;
    const ptxelem_tensor *dx = call->gradients[0];
    int64_t blocks = pxe_ceil_div(p->rows, p->cell->picks->threads);
    sink->strategy = PTXELEM_STRATEGY_THREAD;
    if (p->count && !dx && blocks > 1 && p->rows <= PXE_INDEX_LIMIT) return emit_mean(sink, p, blocks);

    pxe_rowloss_emitter e;
    PXE_TRY(pxe_rowloss_start(&e, sink, p));
    e.arguments.whole_rows = writes_whole_rows(p);
    if (dx && !e.arguments.whole_rows) {
        if (call->loss && dx->data && dx->data == call->inputs[0]->data) PXE_TRY(emit_loss_alone(&e));
        PXE_TRY(pxe_map_emit_zeros(sink, dx));
    }
    return pxe_rowloss_visit(&e, &p->walk.kept, emit_piece);
}
