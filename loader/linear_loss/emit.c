/* The launches. A chunk's logits go to scratch, where cross entropy replaces them by their gradient. */
#include "gemm/describe.h"
#include "linear_loss/linear_loss.h"
#include "loss/total.h"
#include "map/map.h"

typedef struct {
    int64_t first, end;
} range;

typedef struct {
    pxe_sink *sink;
    const pxe_linear_loss *p;
    pxe_rowloss_problem entropy;
    pxe_linear_loss_cuts cuts;
    ptxelem_tensor logits, ones, dw_sums, dbias_sums; /* in scratch; sums that are not needed have no type */
    pxe_loss_partials losses;                         /* of the chunks, if they are to be added up */
} emitter;

/* A matrix in scratch. */
static ptxelem_tensor take(pxe_sink *sink, int32_t dtype, int64_t rows, int64_t columns, int64_t pitch)
{
    uintptr_t address = pxe_scratch(sink, (size_t)(rows * pitch * pxe_dtypes[dtype].size));
    return ptxelem_strided((void *)address, (ptxelem_dtype)dtype, 2, (int64_t[]){rows, columns}, (int64_t[]){pitch, 1});
}

static ptxelem_tensor rows_of(const ptxelem_tensor *x, range r) { return ptxelem_slice(x, 0, r.first, r.end, 1); }

static pxe_operand operand_of(const ptxelem_tensor *x) { return (pxe_operand){.tensor = x, .count = 1}; }

/* d = a*b + addend, which may be NULL. */
static ptxelem_status multiply(pxe_sink *sink, const ptxelem_tensor *d, const ptxelem_tensor *a,
                               const ptxelem_tensor *b, const ptxelem_tensor *addend)
{
    if (!d->shape[0] || !d->shape[1]) return PTXELEM_OK;
    pxe_gemm_call call;
    pxe_operand operands[] = {operand_of(a), operand_of(b), operand_of(d), operand_of(addend)}, absent = {.name = ""};
    pxe_gemm_begin(&call, d, a->shape[1]);
    pxe_gemm_describe(&call, PXE_GEMM_SLOT_A, &operands[0], NULL);
    pxe_gemm_describe(&call, PXE_GEMM_SLOT_B, &operands[1], NULL);
    pxe_gemm_describe(&call, PXE_GEMM_SLOT_D, &operands[2], NULL);
    if (addend) pxe_gemm_describe_term(&call, &operands[3], NULL, PXE_GEMM_ADDEND);
    PXE_TRY(pxe_gemm_check_scalars(&call.problem, &absent, &absent, sink->options));
    pxe_layout_simplify(&call.batch, PXE_GEMM_SLOT_D);
    return pxe_gemm_each_piece(sink, &call, pxe_gemm_emit, NULL);
}

/* Replaces `*x`, which may be NULL, an immediate or the same for all rows, by its part in `room`. */
static void narrow_to(const ptxelem_tensor **x, ptxelem_tensor *room, int full_rank, range rows)
{
    if (!*x || (*x)->kind != PTXELEM_MEMORY || (*x)->rank < full_rank || (*x)->shape[0] == 1) return;
    *room = rows_of(*x, rows);
    *x = room;
}

static ptxelem_status emit_entropy(emitter *e, const ptxelem_tensor *logits, range rows, bool writes_loss)
{
    const pxe_linear_loss *p = e->p;
    pxe_rowloss_problem chunk = e->entropy;
    pxe_rowloss_call call = *chunk.call;
    ptxelem_loss_params params = *chunk.settings.given;
    ptxelem_tensor loss, targets, incoming;
    call.inputs[0] = logits;
    call.gradients[0] = p->dx || p->dw || p->dbias ? logits : NULL;
    narrow_to(&call.targets, &targets, 1, rows);
    narrow_to(&call.inputs[1], &targets, 2, rows);
    narrow_to(&params.incoming, &incoming, 1, rows);
    narrow_to(&call.loss, &loss, 1, rows);
    if (e->losses.count) {
        int64_t offset = rows.first / e->cuts.chunk_rows * pxe_dtypes[chunk.accumulator].size;
        loss = ptxelem_dense((void *)(e->losses.address + (uintptr_t)offset), chunk.accumulator, 0, NULL);
        call.loss = &loss;
    }
    if (!writes_loss) call.loss = NULL;
    chunk.call = &call;
    chunk.settings.given = &params;
    pxe_rowloss_lay_out(&chunk);

    size_t used = e->sink->scratch_used;
    PXE_TRY(chunk.kind->body(e->sink, &chunk));
    e->sink->scratch_used = used;
    return PTXELEM_OK;
}

/* Adds a*b to a slab of a gradient. With `room` for its sums, only the last chunk writes the gradient itself. */
static ptxelem_status accumulate(const emitter *e, const ptxelem_tensor *gradient, const ptxelem_tensor *room,
                                 const ptxelem_tensor *a, const ptxelem_tensor *b, range rows, range classes)
{
    ptxelem_tensor slab = rows_of(gradient, classes);
    ptxelem_tensor sums = room->dtype ? rows_of(room, (range){0, slab.shape[0]}) : slab;
    return multiply(e->sink, rows.end == e->entropy.rows ? &slab : &sums, a, b, rows.first ? &sums : NULL);
}

/* The loss and dx come with the last slab, and dx last of all, since it may be x. */
static ptxelem_status emit_chunk(emitter *e, range rows, range classes)
{
    const pxe_linear_loss *p = e->p;
    bool is_last_slab = classes.end == e->entropy.classes;
    range in_scratch = {0, rows.end - rows.first};
    ptxelem_tensor x = rows_of(p->x, rows), logits = rows_of(&e->logits, in_scratch);
    ptxelem_tensor turned_w = ptxelem_transpose(p->w, PTXELEM_TRANSPOSE);
    PXE_TRY(multiply(e->sink, &logits, &x, &turned_w, p->bias));
    if (in_scratch.end) PXE_TRY(emit_entropy(e, &logits, rows, is_last_slab));

    ptxelem_tensor turned = ptxelem_transpose(&logits, PTXELEM_TRANSPOSE), slab = rows_of(&turned, classes);
    if (p->dw) PXE_TRY(accumulate(e, p->dw, &e->dw_sums, &slab, &x, rows, classes));
    if (p->dbias) {
        ptxelem_tensor column = ptxelem_reshape(p->dbias, 2, (int64_t[]){e->entropy.classes, 1});
        ptxelem_tensor ones = rows_of(&e->ones, in_scratch);
        PXE_TRY(accumulate(e, &column, &e->dbias_sums, &slab, &ones, rows, classes));
    }
    if (!p->dx || !is_last_slab) return PTXELEM_OK;
    ptxelem_tensor dx = rows_of(p->dx, rows);
    return multiply(e->sink, &dx, &logits, p->w, NULL);
}

static ptxelem_status prepare(emitter *e)
{
    const pxe_linear_loss *p = e->p;
    pxe_sink *sink = e->sink;
    ptxelem_dtype wide = e->entropy.accumulator;
    int64_t rows = e->cuts.chunk_rows, slab = e->cuts.slab_classes;
    /* All that the cuts allow for is claimed, so that a workspace of the planned size leads to the same cuts. */
    pxe_scratch(sink, e->cuts.bytes);
    sink->scratch_used = 0;

    e->logits = take(sink, p->x->dtype, rows, e->entropy.classes, pxe_linear_loss_pitch(p));
    e->ones = take(sink, p->x->dtype, rows, 1, 1);
    if (!rows) return PTXELEM_OK;
    ptxelem_tensor one = ptxelem_real(1);
    if (p->dbias) PXE_TRY(pxe_map_emit_copy(sink, &e->ones, &one));
    if (rows >= e->entropy.rows) return PTXELEM_OK;

    if (pxe_linear_loss_is_narrow(p, p->dw)) e->dw_sums = take(sink, wide, slab, p->features, p->features);
    if (pxe_linear_loss_is_narrow(p, p->dbias)) e->dbias_sums = take(sink, wide, slab, 1, 1);
    if (e->entropy.call->loss && e->entropy.settings.given->reduction != PTXELEM_LOSS_NONE)
        e->losses = pxe_loss_take_partials(sink, wide, pxe_ceil_div(e->entropy.rows, rows));
    if (!e->entropy.count) return PTXELEM_OK;
    pxe_rowloss_lay_out(&e->entropy);
    return pxe_rowloss_emit_divisor(sink, &e->entropy);
}

/* Each chunk's loss is already its share of a mean. No rows sum to 0, and their mean is NaN. */
static ptxelem_status add_losses(const emitter *e)
{
    const ptxelem_tensor *loss = e->entropy.call->loss;
    int32_t reduction = e->entropy.settings.given->reduction;
    if (!loss || reduction == PTXELEM_LOSS_NONE || (e->entropy.rows && !e->losses.count)) return PTXELEM_OK;
    double divisor = e->entropy.rows || reduction == PTXELEM_LOSS_SUM ? 1 : 0;
    return pxe_loss_finish(e->sink, pxe_loss_destination_at((uintptr_t)loss->data, loss->dtype, divisor),
                           e->entropy.accumulator, e->losses, (pxe_loss_partials){0, 0});
}

/* With no rows or no classes there is still one chunk and one slab, whose products write zeros. */
ptxelem_status pxe_linear_loss_emit(pxe_sink *sink, const void *problem)
{
    const pxe_linear_loss *p = problem;
    sink->scratch_budget = pxe_linear_loss_budget(sink, p);
    emitter e = {sink, p, p->entropy, .cuts = pxe_linear_loss_choose(p, sink->scratch_budget)};
    PXE_TRY(prepare(&e));
    range classes = {0, 0};
    do {
        classes = (range){classes.end, pxe_min(classes.end + e.cuts.slab_classes, p->entropy.classes)};
        range rows = {0, 0};
        do {
            rows = (range){rows.end, pxe_min(rows.end + e.cuts.chunk_rows, p->entropy.rows)};
            PXE_TRY(emit_chunk(&e, rows, classes));
        } while (rows.end < p->entropy.rows);
    } while (classes.end < p->entropy.classes);
    return add_losses(&e);
}
