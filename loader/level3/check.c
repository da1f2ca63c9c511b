/* From the caller's views to a pxe_level3_call, refusing all that is wrong with them. */
#include "gemm/describe.h"
#include "level3/level3.h"
#include "tensor/overlap.h"

enum { OUTPUT = PXE_LEVEL3_OUTPUT, A = PXE_LEVEL3_A, B = PXE_LEVEL3_B };

typedef ptxelem_status structure_check(const pxe_operand *operand);

static ptxelem_status begin(pxe_level3_call *call, const char *output, const ptxelem_gemm_problem *given,
                            const ptxelem_options *options)
{
    const ptxelem_tensor *tensors[] = {given->d, given->a, given->b, given->alpha, given->beta};
    const char *names[] = {output, "a", "b", "alpha", "beta"};
    for (int i = 0; i < PXE_LEVEL3_OPERANDS; i++)
        call->operands[i] = (pxe_operand){tensors[i], names[i], .written = i == OUTPUT};
    call->options = options;
    PXE_TRY(pxe_check_options(&call->options));
    return pxe_check_strategy(call->options, 0);
}

static ptxelem_status check_matrix(pxe_level3_call *call, int index, structure_check *check_structure, uint32_t types)
{
    pxe_operand *x = &call->operands[index];
    PXE_TRY(pxe_check_in_memory(x, call->options));
    PXE_TRY(pxe_check_rank(x, 2, PTXELEM_MAX_RANK));
    PXE_TRY(check_structure(x));
    return index == OUTPUT ? pxe_check_dtype_among(x, types)
                           : pxe_check_dtype(x, (ptxelem_dtype)call->operands[OUTPUT].tensor->dtype);
}

/* The input's leading axes broadcast to the output's. */
static ptxelem_status check_batch(const pxe_level3_call *call, int index)
{
    const pxe_operand *output = &call->operands[OUTPUT], *x = &call->operands[index];
    ptxelem_tensor model = *output->tensor;
    for (int back = 1; back <= 2; back++) model.shape[model.rank - back] = pxe_gemm_from_end(x->tensor, back);
    return pxe_check_shape(x, &(pxe_operand){.tensor = &model, .name = output->name});
}

/* Describes output = alpha*left*right + beta*output, with `right` as the caller has it. */
static ptxelem_status describe(pxe_level3_call *call, const pxe_operand *left, const pxe_operand *right)
{
    pxe_gemm_call *product = &call->product;
    pxe_operand *operands = call->operands;
    pxe_gemm_begin(product, operands[OUTPUT].tensor, pxe_gemm_from_end(left->tensor, 1));
    product->is_empty = !operands[OUTPUT].count;
    pxe_gemm_describe(product, PXE_GEMM_SLOT_A, left, NULL);
    pxe_gemm_describe(product, PXE_GEMM_SLOT_B, right, NULL);
    pxe_gemm_describe(product, PXE_GEMM_SLOT_D, &operands[OUTPUT], NULL);
    PXE_TRY(pxe_gemm_check_scalars(&product->problem, &operands[PXE_LEVEL3_ALPHA], &operands[PXE_LEVEL3_BETA],
                                   call->options));
    if (pxe_gemm_has_beta(&product->problem))
        pxe_gemm_describe_term(product, &operands[OUTPUT], NULL, PXE_GEMM_TIMES_BETA);
    if (!product->is_empty) pxe_layout_simplify(&product->batch, PXE_GEMM_SLOT_D);
    for (int other = OUTPUT + 1; other < PXE_LEVEL3_OPERANDS; other++)
        PXE_TRY(pxe_check_apart(&operands[OUTPUT], &operands[other]));
    return PTXELEM_OK;
}

/* For the square matrix a on one side of operand `other`, which has the shape of the output. */
static ptxelem_status check_sided(pxe_level3_call *call, ptxelem_side side, int other, uint8_t structure)
{
    if (side != PTXELEM_LEFT && side != PTXELEM_RIGHT)
        return pxe_refuse(PTXELEM_REASON_INVALID_ARGUMENT, "side", side, PTXELEM_RIGHT,
                          "side is %d; expected %d for the left or %d for the right", side, PTXELEM_LEFT,
                          PTXELEM_RIGHT);
    const pxe_operand *a = &call->operands[A], *b = &call->operands[other];
    int back = side == PTXELEM_LEFT ? 2 : 1;
    PXE_TRY(pxe_gemm_check_extent(a, back, &call->operands[OUTPUT], back));
    PXE_TRY(pxe_gemm_check_extent(b, 3 - back, &call->operands[OUTPUT], 3 - back));
    PXE_TRY(pxe_gemm_check_extent(b, back, &call->operands[OUTPUT], back));
    PXE_TRY(check_batch(call, A));
    PXE_TRY(side == PTXELEM_LEFT ? describe(call, a, b) : describe(call, b, a));

    pxe_gemm_problem *p = &call->product.problem;
    if (side == PTXELEM_RIGHT) {
        pxe_strides *batches = call->product.batch.operands, held = batches[PXE_GEMM_SLOT_A];
        batches[PXE_GEMM_SLOT_A] = batches[PXE_GEMM_SLOT_B];
        batches[PXE_GEMM_SLOT_B] = held;
        pxe_gemm_transpose(p);
    }
    p->a.fill = side == PTXELEM_LEFT ? a->tensor->fill : pxe_gemm_other_fill(a->tensor->fill);
    p->a.structure = p->a.fill ? structure : PXE_GEMM_GENERAL;
    return PTXELEM_OK;
}

ptxelem_status pxe_level3_check_triangular(pxe_level3_call *call, const ptxelem_tensor *b, ptxelem_side side,
                                           const ptxelem_tensor *alpha, const ptxelem_tensor *a, uint32_t types,
                                           const ptxelem_options *options)
{
    PXE_TRY(begin(call, "b", &(ptxelem_gemm_problem){.d = b, .alpha = alpha, .a = a}, options));
    PXE_TRY(check_matrix(call, OUTPUT, pxe_check_full, types));
    PXE_TRY(check_matrix(call, A, pxe_check_triangular, types));
    return check_sided(call, side, OUTPUT, a->unit_diagonal ? PXE_GEMM_UNIT_TRIANGULAR : PXE_GEMM_TRIANGULAR);
}

ptxelem_status pxe_level3_check_symmetric(pxe_level3_call *call, ptxelem_side side, const ptxelem_gemm_problem *given,
                                          const ptxelem_options *options)
{
    PXE_TRY(begin(call, "c", given, options));
    PXE_TRY(check_matrix(call, OUTPUT, pxe_check_full, PXE_LEVEL3_TYPES));
    PXE_TRY(check_matrix(call, A, pxe_check_symmetric, PXE_LEVEL3_TYPES));
    PXE_TRY(check_matrix(call, B, pxe_check_full, PXE_LEVEL3_TYPES));
    PXE_TRY(check_batch(call, B));
    return check_sided(call, side, B, PXE_GEMM_SYMMETRIC);
}

ptxelem_status pxe_level3_check_update(pxe_level3_call *call, bool has_b, const ptxelem_gemm_problem *given,
                                       const ptxelem_options *options)
{
    PXE_TRY(begin(call, "c", given, options));
    PXE_TRY(check_matrix(call, OUTPUT, pxe_check_symmetric, PXE_LEVEL3_TYPES));
    int last = has_b ? B : A;
    for (int index = A; index <= last; index++) {
        PXE_TRY(check_matrix(call, index, pxe_check_full, PXE_LEVEL3_TYPES));
        PXE_TRY(pxe_gemm_check_extent(&call->operands[index], 2, &call->operands[OUTPUT], 2));
        PXE_TRY(pxe_gemm_check_extent(&call->operands[index], 1, &call->operands[A], 1));
        PXE_TRY(check_batch(call, index));
    }
    pxe_operand right = call->operands[last];
    ptxelem_tensor turned = ptxelem_transpose(right.tensor, PTXELEM_TRANSPOSE);
    right.tensor = &turned;
    PXE_TRY(describe(call, &call->operands[A], &right));
    if (given->d->fill == PTXELEM_UPPER) call->product.problem.below = 0;
    if (given->d->fill == PTXELEM_LOWER) call->product.problem.above = 1;
    return PTXELEM_OK;
}

typedef struct {
    const pxe_gemm_call *product;
    pxe_gemm_visitor *visit;
    const void *context;
} work;

static ptxelem_status emit(pxe_sink *sink, const void *problem)
{
    const work *w = problem;
    return pxe_gemm_each_piece(sink, w->product, w->visit, w->context);
}

ptxelem_status pxe_level3_run(const pxe_level3_call *call, pxe_gemm_visitor *visit, const void *context)
{
    return pxe_run(&(pxe_job){
        .options = call->options,
        .operands = call->operands,
        .operand_count = PXE_LEVEL3_OPERANDS,
        .body = call->product.is_empty ? NULL : emit,
        .problem = &(work){&call->product, visit, context},
        .accumulator = pxe_gemm_sum_type(call->product.problem.a.dtype),
    });
}
