/* The public function, and its checks beyond those of cross entropy. */
#include "gemm/describe.h"
#include "linear_loss/linear_loss.h"
#include "tensor/overlap.h"

/* Those of cross entropy come last. The first of them is the loss. */
enum { DX, DW, DBIAS, X, W, BIAS, LOSS, OPERANDS = LOSS + PXE_ROWLOSS_OPERANDS };

static ptxelem_status check_tensor(pxe_operand *operand, int rank, const ptxelem_options *options)
{
    PXE_TRY(pxe_check_full_in_memory(operand, options));
    return pxe_check_rank(operand, rank, rank);
}

/* A gradient or the bias. */
static ptxelem_status check_optional(pxe_operand *operand, const pxe_operand *model, int32_t dtype,
                                     const ptxelem_options *options)
{
    if (!operand->tensor) return PTXELEM_OK;
    PXE_TRY(check_tensor(operand, model->tensor->rank, options));
    PXE_TRY(pxe_loss_check_dtype(operand, (ptxelem_dtype)dtype));
    return pxe_check_shape(operand, model);
}

static ptxelem_status check_layer(pxe_operand *operands, const ptxelem_options *options)
{
    pxe_operand *x = &operands[X], *w = &operands[W];
    PXE_TRY(check_tensor(x, 2, options));
    PXE_TRY(pxe_check_dtype_among(x, PXE_FLOATS));
    PXE_TRY(check_tensor(w, 2, options));
    int32_t dtype = x->tensor->dtype;
    PXE_TRY(pxe_check_dtype(w, (ptxelem_dtype)dtype));
    PXE_TRY(pxe_gemm_check_extent(w, 1, x, 1));
    PXE_TRY(pxe_gemm_check_extent(x, 2, x, 2));
    pxe_operand classes = {&(ptxelem_tensor){.rank = 1, .shape = {w->tensor->shape[0]}}, .name = "a row of logits"};
    PXE_TRY(check_optional(&operands[BIAS], &classes, dtype, options));
    PXE_TRY(check_optional(&operands[DX], x, dtype, options));
    PXE_TRY(check_optional(&operands[DW], w, dtype, options));
    return check_optional(&operands[DBIAS], &classes, dtype, options);
}

static ptxelem_status run(pxe_operand *operands, const ptxelem_tensor *targets, const ptxelem_loss_params *params,
                          const ptxelem_options *options)
{
    PXE_TRY(pxe_check_options(&options));
    PXE_TRY(pxe_check_strategy(options, 0));
    PXE_TRY(check_layer(operands, options));
    pxe_linear_loss p = {.x = operands[X].tensor, .w = operands[W].tensor, .bias = operands[BIAS].tensor};
    p.features = p.x->shape[1];
    p.dx = operands[DX].count ? operands[DX].tensor : NULL;
    p.dw = operands[DW].count ? operands[DW].tensor : NULL;
    p.dbias = operands[DBIAS].count ? operands[DBIAS].tensor : NULL;

    /* Cross entropy checks the rest, against logits that are nowhere and that their gradient replaces. */
    ptxelem_tensor logits =
        ptxelem_dense((void *)PXE_GEMM_NOWHERE, p.x->dtype, 2, (int64_t[]){p.x->shape[0], p.w->shape[0]});
    bool has_gradient = operands[DX].tensor || operands[DW].tensor || operands[DBIAS].tensor;
    pxe_rowloss_call call = {operands[LOSS].tensor, {has_gradient ? &logits : NULL}, {&logits}, .params = params};
    pxe_rowloss_kind kind = *pxe_rowloss_aim_cross_entropy(&call, targets);
    kind.takes.fields &= ~(uint32_t)PXE_LOSS_CLASS_AXIS;
    kind.input_names[0] = "x*w'";
    PXE_TRY(pxe_rowloss_check(&p.entropy, &operands[LOSS], &kind, &call, options));
    for (int k = LOSS; k < OPERANDS; k++)
        if (operands[k].tensor == &logits) operands[k] = (pxe_operand){0};
    PXE_TRY(pxe_check_outputs_apart(operands, OPERANDS, 1 << DX, 1 << X));

    return pxe_run(&(pxe_job){
        .options = options,
        .operands = operands,
        .operand_count = OPERANDS,
        .body = p.dx || p.dw || p.dbias || operands[LOSS].count ? pxe_linear_loss_emit : NULL,
        .problem = &p,
        .accumulator = p.entropy.accumulator,
    });
}

ptxelem_status ptxelem_linear_cross_entropy(const ptxelem_tensor *loss, const ptxelem_tensor *dx,
                                            const ptxelem_tensor *dw, const ptxelem_tensor *dbias,
                                            const ptxelem_tensor *x, const ptxelem_tensor *w,
                                            const ptxelem_tensor *bias, const ptxelem_tensor *targets,
                                            const ptxelem_loss_params *params, const ptxelem_options *options)
{
    pxe_operand operands[OPERANDS] = {
        [DX] = {dx, "dx", .written = true},
        [DW] = {dw, "dw", .written = true},
        [DBIAS] = {dbias, "dbias", .written = true},
        [X] = {.tensor = x, .name = "x"},
        [W] = {.tensor = w, .name = "w"},
        [BIAS] = {.tensor = bias, .name = "bias"},
        [LOSS] = {.tensor = loss},
    };
    return pxe_report("linear_cross_entropy", run(operands, targets, params, options));
}
