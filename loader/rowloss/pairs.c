/* multilabel_margin keeps tables for each row in hand: in shared memory if they fit, and otherwise in scratch. */
#include "rowloss/emit.h"

enum {
    THREAD_CLASSES = 8, /* at most, unless a team is the whole block */
    FEWEST_MEMBERS = 4, /* if there are classes for them: smaller teams leave shared memory room for too few */
    SPARE_MEMBERS = 4,  /* for each class, while blocks are few: a warp's accesses then span fewer rows */
    SHARED_BLOCKS = 16, /* for each SM, at most */
    SCRATCH_BLOCKS = 2, /* likewise, when each needs scratch */
};

static ptxelem_status emit_piece(const pxe_layout *piece, void *context)
{
    pxe_rowloss_emitter *e = context;
    pxe_sink *sink = e->sink;
    const pxe_kernel *kernel = e->problem->cell->pairs;
    int64_t rows = pxe_layout_count(piece), classes = e->problem->classes, sms = sink->device->multiprocessors;
    int64_t members = 1;
    while (members < pxe_min(pxe_ceil_div(classes, PXE_ROWLOSS_PAIRS_DEPTH), kernel->threads) &&
           (members < FEWEST_MEMBERS || members * THREAD_CLASSES < classes || rows * members < sms * kernel->threads))
        members *= 2;
    while (members < pxe_min(SPARE_MEMBERS * classes, WARP) && 2 * rows * members <= sms * kernel->threads)
        members *= 2;
    int64_t teams = pxe_ceil_div(kernel->threads, members), bytes = pxe_round_up(classes * PXE_ROWLOSS_TABLE_BYTES, 8);
    bytes |= 8; /* so that the teams of a warp start in different banks */
    int64_t blocks = pxe_min(pxe_ceil_div(rows, teams), SHARED_BLOCKS * sms);
    int64_t shared_bytes = PXE_ROWLOSS_LADDER_BYTES + teams * bytes;
    uintptr_t tables = 0;
    sink->strategy = members == 1      ? PTXELEM_STRATEGY_THREAD
                     : members <= WARP ? PTXELEM_STRATEGY_WARP
                                       : PTXELEM_STRATEGY_BLOCK;

    if (shared_bytes > sink->device->shared_bytes_per_block) {
        bytes = pxe_round_up(bytes, PXE_SCRATCH_ALIGNMENT);
        size_t left = sink->scratch_budget > sink->scratch_used ? sink->scratch_budget - sink->scratch_used : 0;
        size_t sum_bytes = e->sums ? ptxelem_dtype_size(e->problem->accumulator) : 0;
        int64_t affordable = (int64_t)(left / ((size_t)(teams * bytes) + sum_bytes));
        blocks = pxe_max(pxe_min(pxe_min(blocks, SCRATCH_BLOCKS * sms), affordable), 1);
        tables = pxe_scratch(sink, (size_t)(blocks * teams * bytes));
        shared_bytes = PXE_ROWLOSS_LADDER_BYTES;
    }
    e->arguments.tables = (pxe_rowloss_tables){tables, (uint64_t)bytes, (uint32_t)members};
    return pxe_rowloss_launch(e, piece, kernel, blocks, shared_bytes);
}

ptxelem_status pxe_rowloss_emit_pairs(pxe_sink *sink, const void *problem)
{
    pxe_rowloss_emitter e;
    PXE_TRY(pxe_rowloss_start(&e, sink, problem));
    e.arguments.task.ignore_index = -1; /* ends a list */
    return pxe_rowloss_visit(&e, &e.problem->walk.kept, emit_piece);
}
