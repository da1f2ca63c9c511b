/* The losses that run on the kernels of softmax, which also chooses among those. */
#include "core/alignments.h"
#include "map/map.h"
#include "rowloss/emit.h"
#include "softmax/choose.h"

static int64_t groups_of(const pxe_softmax_cell *cell, const pxe_softmax_choice *choice, int64_t rows)
{
    return pxe_ceil_div(rows, pxe_softmax_group_rows(cell, choice));
}

/* The states of two passes must fit beside the partial sums. */
static bool has_room(const pxe_rowloss_emitter *e, const pxe_softmax_choice *choice, int64_t rows)
{
    if (choice->clustered || choice->parts == 1) return true;
    const pxe_softmax_cell *cell = e->problem->walk.cell;
    int64_t groups = groups_of(cell, choice, rows), sum_bytes = (int64_t)ptxelem_dtype_size(e->problem->accumulator);
    int64_t taken = pxe_round_up((int64_t)e->sink->scratch_used, PXE_SCRATCH_ALIGNMENT);
    if (e->sums && groups > 1) taken += pxe_round_up(groups * sum_bytes, PXE_SCRATCH_ALIGNMENT);
    return (size_t)taken + pxe_softmax_scratch_bytes(cell, rows, choice->parts) <= e->sink->scratch_budget;
}

static ptxelem_status emit_placed(const pxe_layout *rows, void *context)
{
    pxe_rowloss_emitter *e = context;
    pxe_sink *sink = e->sink;
    const pxe_softmax_problem *walk = &e->problem->walk;
    int64_t count = pxe_layout_count(rows);
    pxe_softmax_choice choice = pxe_softmax_choose(sink, walk, rows, 1);
    if (!has_room(e, &choice, count)) {
        size_t budget = sink->scratch_budget;
        sink->scratch_budget = 0;
        choice = pxe_softmax_choose(sink, walk, rows, 1);
        sink->scratch_budget = budget;
    }
    pxe_loss_partials partials = pxe_rowloss_open_total(e, groups_of(walk->cell, &choice, count));
    PXE_TRY(pxe_softmax_emit_chosen(sink, walk, rows, &choice, &e->arguments.walk));
    return pxe_rowloss_close_total(e, partials);
}

static ptxelem_status emit_piece(const pxe_layout *rows, void *context)
{
    pxe_rowloss_emitter *e = context;
    return pxe_visit_at_any_alignment(e->sink, rows, &e->problem->walk.reduced, emit_placed, e);
}

static ptxelem_status emit_laid_out(pxe_sink *sink, const pxe_rowloss_problem *problem)
{
    pxe_rowloss_emitter e;
    PXE_TRY(pxe_rowloss_start(&e, sink, problem));
    return pxe_rowloss_visit(&e, &e.problem->walk.kept, emit_piece);
}

static bool is_free(const pxe_rowloss_problem *p, const ptxelem_tensor *gradient)
{
    for (int k = 0; k < p->kind->input_count && gradient; k++)
        if (gradient->data && gradient->data == p->call->inputs[k]->data) return false;
    return gradient;
}

/* An input that runs another way than the gradients is first copied into its own, which costs less than reading across
 * memory would. */
ptxelem_status pxe_rowloss_emit_walks(pxe_sink *sink, const void *problem)
{
    const pxe_rowloss_problem *given = problem;
    unsigned turned = pxe_softmax_choose_turned(sink, &given->walk) >> given->walk.output_count;
    if (!turned) return emit_laid_out(sink, given);

    pxe_rowloss_problem p = *given;
    pxe_rowloss_call call = *given->call;
    for (int k = 0; k < p.kind->gradient_count; k++) {
        if (!(turned >> k & 1) || !is_free(given, call.gradients[k])) continue;
        PXE_TRY(pxe_map_emit_copy(sink, call.gradients[k], call.inputs[k]));
        call.inputs[k] = call.gradients[k];
    }
    p.call = &call;
    pxe_rowloss_lay_out(&p);
    return emit_laid_out(sink, &p);
}
