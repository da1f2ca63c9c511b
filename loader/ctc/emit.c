/* The launches: where the targets start, the recursions, the gradient, and the sum of the losses. */
#include <inttypes.h>

#include "ctc/ctc.h"
#include "loss/params.h"
#include "loss/total.h"
#include "tensor/layout.h"

static uintptr_t take(pxe_sink *sink, int64_t count, int64_t size) { return pxe_scratch(sink, (size_t)(count * size)); }

static ptxelem_status emit_recursion(pxe_sink *sink, pxe_ctc_arguments *arguments, const pxe_ctc_problem *problem)
{
    const pxe_ctc_cell *cell = problem->cell;
    const pxe_ctc_extents *extents = &arguments->extents;
    const pxe_kernel *kernel = pxe_ctc_choose_recursion(problem, sink->device);
    int64_t blocks = pxe_ctc_recursion_blocks(problem);
    if (problem->is_concatenated) {
        arguments->targets.starts = take(sink, extents->samples, sizeof(uint32_t));
        PXE_TRY(pxe_emit(sink, &(pxe_launch){pxe_ctc_starts, arguments, .grid = {1}}));
    }
    if (problem->has_grad) {
        arguments->scratch.summaries = take(sink, extents->samples, sizeof(pxe_ctc_summary));
        int64_t label_bytes = 2 * (int64_t)extents->frames * cell->entry_bytes + PXE_CTC_NOTE_BYTES;
        arguments->scratch.tables = take(sink, pxe_ctc_all_labels(problem), label_bytes);
    }
    if (extents->labels >= kernel->threads)
        arguments->scratch.columns =
            take(sink, blocks * pxe_round_up(extents->frames + 1, cell->chunk), cell->entry_bytes);
    return pxe_emit(sink, &(pxe_launch){kernel, arguments, .grid = {(uint32_t)blocks}});
}

static ptxelem_status emit_gradient(pxe_sink *sink, pxe_ctc_arguments *arguments, const pxe_ctc_problem *problem)
{
    const pxe_kernel *kernel = pxe_ctc_choose_gradient(&arguments->tiling, problem);
    int64_t teams = (int64_t)arguments->tiling.tiles * arguments->extents.frames * arguments->extents.samples;
    if (teams > INT32_MAX)
        return pxe_refuse(PTXELEM_REASON_GRID_TOO_LARGE, "grad", teams, INT32_MAX,
                          "grad has %" PRId64 " tiles; expected at most %d", teams, INT32_MAX);
    if (!arguments->grad.address || !arguments->log_probs.address) PXE_TRY(pxe_preload(sink, problem->cell->gradient));
    PXE_TRY(pxe_emit(sink, &(pxe_launch){problem->cell->retrace, arguments, .grid = {arguments->extents.samples}}));
    int64_t blocks = pxe_ceil_div(teams << arguments->tiling.log_members, kernel->threads);
    return pxe_emit(sink, &(pxe_launch){kernel, arguments, .grid = {(uint32_t)blocks}});
}

ptxelem_status pxe_ctc_emit(pxe_sink *sink, const void *checked)
{
    const pxe_ctc_problem *problem = checked;
    pxe_ctc_arguments arguments = problem->arguments;
    ptxelem_dtype accumulator = pxe_loss_accumulator(problem->cell->dtype);
    int64_t samples = arguments.extents.samples;

    bool needs_sum = problem->has_loss && problem->is_reduced && samples != 1;
    pxe_loss_partials losses = {0, 0}, no_divisors = {0, 0};
    if (needs_sum && samples) {
        losses = pxe_loss_take_partials(sink, accumulator, samples);
        arguments.losses.to = pxe_loss_destination_at(losses.address, accumulator, 1);
        arguments.losses.stride = 1;
    }
    if (samples) PXE_TRY(emit_recursion(sink, &arguments, problem));
    if (problem->has_grad) PXE_TRY(emit_gradient(sink, &arguments, problem));
    return needs_sum ? pxe_loss_finish(sink, problem->arguments.losses.to, accumulator, losses, no_divisors)
                     : PTXELEM_OK;
}
