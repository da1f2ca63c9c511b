#include "level1/level1.h"
#include "tensor/dtype.h"

ptxelem_status pxe_level1_reduce(const pxe_reduction *op, const ptxelem_tensor *result, const ptxelem_tensor *x,
                                 const ptxelem_tensor *partner, const ptxelem_options *options)
{
    pxe_operand output = {result, op->indexed ? "index" : "result", .written = true};
    PXE_TRY(pxe_check_operand(&output, options));
    PXE_TRY(pxe_check_one_element(&output));

    ptxelem_tensor element = *result;
    element.rank = 0;
    pxe_reduce_call call = {.op = op, .x = x, .partner = partner};
    call.outputs[op->indexed] = &element;
    call.names[op->indexed] = output.name;
    return pxe_reduce(&call, options);
}

ptxelem_status pxe_level1_norm(const pxe_reduction *op, const ptxelem_tensor *result, const ptxelem_tensor *x,
                               const ptxelem_options *options)
{
    PXE_TRY(pxe_level1_check(&(pxe_operand){x, "x", .written = false}, NULL, &options));
    if (pxe_dtypes[x->dtype].class != PXE_COMPLEX) return pxe_level1_reduce(op, result, x, NULL, options);

    ptxelem_tensor parts = *x;
    parts.dtype = x->dtype == PTXELEM_C64 ? PTXELEM_F32 : PTXELEM_F64;
    parts.rank = 2;
    parts.shape[1] = 2;
    parts.strides[0] = x->shape[0] > 1 ? 2 * x->strides[0] : 0;
    parts.strides[1] = 1;
    return pxe_level1_reduce(op, result, &parts, NULL, options);
}
