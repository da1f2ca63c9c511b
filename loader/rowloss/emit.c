#include "rowloss/emit.h"

#include <string.h>

#include "tensor/dtype.h"

enum { MOST_ROWS_COUNTED_IN_BLOCKS = 512 };

static uint64_t bits_of(double value, ptxelem_dtype accumulator)
{
    uint64_t bits = 0;
    float narrow = (float)value;
    if (accumulator == PTXELEM_F64)
        memcpy(&bits, &value, sizeof value);
    else
        memcpy(&bits, &narrow, sizeof narrow);
    return bits;
}

static pxe_rowloss_constants constants_of(const pxe_rowloss_problem *p)
{
    const pxe_loss_settings *s = &p->settings;
    const ptxelem_tensor *incoming = s->given->incoming;
    ptxelem_dtype type = p->accumulator;
    return (pxe_rowloss_constants){
        .incoming = bits_of(incoming && incoming->kind == PTXELEM_IMMEDIATE ? pxe_loss_real(incoming) : 1, type),
        .share = bits_of(s->given->reduction == PTXELEM_LOSS_MEAN && !p->count ? 1 / (double)p->rows : 1, type),
        .margin = bits_of(s->margin, type),
        .eps = bits_of(s->eps, type),
        .p = bits_of(s->p, type),
        .swap = bits_of(s->given->flags & PTXELEM_LOSS_SWAP ? 1 : 0, type),
        .keep = bits_of(1 - s->label_smoothing, type),
        .spread = bits_of(s->label_smoothing / (double)p->classes, type),
        .per_class = bits_of(1 / (double)p->classes, type),
    };
}

static int64_t first_step(const pxe_layout *layout, int k)
{
    return layout->operands[k].strides[0] * layout->operands[k].size;
}

static pxe_rowloss_elements row_elements(const pxe_softmax_problem *walk, int position)
{
    int k = walk->tensor_count + position;
    return (pxe_rowloss_elements){first_step(&walk->kept, k), (uint32_t)walk->kept.operands[k].size};
}

static ptxelem_status encode_sign(uint64_t *sign, int64_t value, const ptxelem_tensor *target)
{
    uint64_t bits[2] = {0, 0};
    ptxelem_tensor immediate = ptxelem_integer(value);
    PXE_TRY(pxe_encode_immediate(bits, &immediate, (ptxelem_dtype)target->dtype, "target"));
    *sign = bits[0];
    return PTXELEM_OK;
}

static ptxelem_status describe_task(pxe_rowloss_task *task, const pxe_rowloss_problem *p)
{
    const pxe_softmax_problem *walk = &p->walk;
    *task = (pxe_rowloss_task){
        .classes = (uint32_t)p->classes,
        .divisor = p->divisor,
        .ignore_index = p->settings.ignore_index,
        .x_step = first_step(&walk->reduced, walk->output_count),
        .dx_step = first_step(&walk->reduced, 0),
        .targets = row_elements(walk, 0),
        .incoming = row_elements(walk, 1),
        .losses = row_elements(walk, 2),
    };
    for (int k = 0; k < walk->output_count; k++) task->gradients |= p->call->gradients[k] ? 1U << k : 0;
    const ptxelem_tensor *weight = p->settings.given->weight;
    if (weight) {
        task->weights_address = (uintptr_t)weight->data;
        task->weights.size = pxe_dtypes[weight->dtype].size;
        task->weights.step = weight->rank && weight->shape[0] > 1 ? weight->strides[0] * task->weights.size : 0;
    }
    if (p->kind->targets == PXE_ROWLOSS_LABELS) task->label_step = first_step(&walk->reduced, walk->tensor_count);
    if (p->kind->targets != PXE_ROWLOSS_SIGNS) return PTXELEM_OK;
    PXE_TRY(encode_sign(&task->alike, 1, p->call->targets));
    return encode_sign(&task->unlike, -1, p->call->targets);
}

pxe_loss_partials pxe_rowloss_open_total(pxe_rowloss_emitter *e, int64_t groups)
{
    ptxelem_dtype accumulator = e->problem->accumulator;
    pxe_loss_partials partials = pxe_loss_take_partials(e->sink, accumulator, e->sums && groups > 1 ? groups : 0);
    e->arguments.task.total =
        e->sums && groups == 1 ? e->total : pxe_loss_destination_at(partials.address, accumulator, 1);
    return partials;
}

ptxelem_status pxe_rowloss_close_total(const pxe_rowloss_emitter *e, pxe_loss_partials partials)
{
    if (partials.count == 0) return PTXELEM_OK;
    return pxe_loss_finish(e->sink, e->total, e->problem->accumulator, partials, e->divisors);
}

ptxelem_status pxe_rowloss_launch(pxe_rowloss_emitter *e, const pxe_layout *rows, const pxe_kernel *kernel,
                                  int64_t blocks, int64_t shared_bytes)
{
    pxe_describe_numbering(&e->arguments.walk.rows, rows);
    for (int k = 0; k < rows->operand_count; k++) pxe_describe_placement(&e->arguments.walk.row_places[k], rows, k);
    pxe_loss_partials partials = pxe_rowloss_open_total(e, blocks);
    PXE_TRY(pxe_emit(e->sink, &(pxe_launch){kernel, &e->arguments, {(uint32_t)blocks}, (uint32_t)shared_bytes, 0}));
    return pxe_rowloss_close_total(e, partials);
}

typedef struct {
    pxe_rowloss_emitter *emitter;
    pxe_piece_visitor *visit;
} pieces;

/* Each piece's sum goes after the one before. */
static ptxelem_status visit_piece(const pxe_layout *piece, void *context)
{
    pxe_rowloss_emitter *e = ((pieces *)context)->emitter;
    size_t scratch_used = e->sink->scratch_used;
    PXE_TRY(((pieces *)context)->visit(piece, e));
    e->sink->scratch_used = scratch_used;
    e->total.address += pxe_dtypes[e->problem->accumulator].size;
    return PTXELEM_OK;
}

ptxelem_status pxe_rowloss_visit(pxe_rowloss_emitter *e, const pxe_layout *rows, pxe_piece_visitor *visit)
{
    if (pxe_layout_count(rows) <= PXE_INDEX_LIMIT) return visit(rows, e);
    pieces all = {e, visit};
    pxe_loss_destination total = e->total;
    pxe_loss_partials partials = pxe_rowloss_open_total(e, pxe_layout_count_pieces(rows));
    e->total = e->arguments.task.total;
    PXE_TRY(pxe_layout_split(rows, visit_piece, &all));
    e->total = total;
    return pxe_rowloss_close_total(e, partials);
}

static ptxelem_status count_targets(const pxe_layout *targets, void *context)
{
    pxe_rowloss_emitter *e = context;
    int64_t blocks = pxe_ceil_div(pxe_layout_count(targets), PXE_ROWLOSS_COUNT_ROWS);
    return pxe_rowloss_launch(e, targets, e->problem->count, blocks, 0);
}

static void aim_at_loss(pxe_rowloss_emitter *e)
{
    const ptxelem_tensor *loss = e->problem->call->loss;
    e->sums = e->problem->walk.adds_rows;
    if (e->sums) e->total = pxe_loss_destination_at((uintptr_t)loss->data, loss->dtype, 1);
}

/* The targets are read in their own order. */
static ptxelem_status emit_divisor(pxe_rowloss_emitter *e)
{
    const pxe_rowloss_problem *p = e->problem;
    pxe_layout targets = p->walk.kept;
    targets.operands[0] = targets.operands[p->walk.tensor_count];
    targets.operand_count = 1;
    pxe_layout_simplify(&targets, 0);

    e->arguments.task.divisor = pxe_loss_take_partials(e->sink, p->accumulator, 1).address;
    e->sums = true;
    e->total = pxe_loss_destination_at(e->arguments.task.divisor, p->accumulator, 1);
    size_t scratch_used = e->sink->scratch_used;
    PXE_TRY(pxe_rowloss_visit(e, &targets, count_targets));
    e->sink->scratch_used = scratch_used;
    aim_at_loss(e);
    return PTXELEM_OK;
}

ptxelem_status pxe_rowloss_describe(pxe_rowloss_emitter *e, pxe_sink *sink, const pxe_rowloss_problem *problem)
{
    *e = (pxe_rowloss_emitter){.sink = sink, .problem = problem, .arguments.constants = constants_of(problem)};
    aim_at_loss(e);
    return describe_task(&e->arguments.task, problem);
}

ptxelem_status pxe_rowloss_emit_divisor(pxe_sink *sink, pxe_rowloss_problem *p)
{
    pxe_rowloss_emitter e;
    PXE_TRY(pxe_rowloss_describe(&e, sink, p));
    PXE_TRY(emit_divisor(&e));
    p->count = NULL;
    p->divisor = e.arguments.task.divisor;
    return PTXELEM_OK;
}

ptxelem_status pxe_rowloss_start(pxe_rowloss_emitter *e, pxe_sink *sink, const pxe_rowloss_problem *problem)
{
    PXE_TRY(pxe_rowloss_describe(e, sink, problem));
    e->arguments.task.counts = problem->count && problem->rows <= MOST_ROWS_COUNTED_IN_BLOCKS;
    return problem->count && !e->arguments.task.counts ? emit_divisor(e) : PTXELEM_OK;
}
