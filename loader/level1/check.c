#include <inttypes.h>

#include "level1/level1.h"
#include "tensor/dtype.h"

static ptxelem_status check_vector(pxe_operand *vector, const ptxelem_options *options)
{
    PXE_TRY(pxe_check_operand(vector, options));
    int32_t rank = vector->tensor->rank, dtype = vector->tensor->dtype;
    if (rank != 1)
        return pxe_refuse(PTXELEM_REASON_INVALID_RANK, vector->name, rank, 1, "%s has rank %d; expected a vector",
                          vector->name, rank);
    const pxe_dtype *type = &pxe_dtypes[dtype];
    if (type->class == PXE_COMPLEX || (type->class == PXE_FLOAT && type->size > 1)) return PTXELEM_OK;
    return pxe_refuse(PTXELEM_REASON_UNSUPPORTED_TYPE, vector->name, dtype, 0,
                      "%s has type %s; expected one of f16, bf16, f32, f64, c64, c128", vector->name, type->name);
}

ptxelem_status pxe_level1_check(pxe_operand *first, pxe_operand *second, const ptxelem_options **options)
{
    PXE_TRY(pxe_check_options(options));
    PXE_TRY(check_vector(first, *options));
    if (!second) return PTXELEM_OK;
    PXE_TRY(check_vector(second, *options));
    PXE_TRY(pxe_check_dtype(second, (ptxelem_dtype)first->tensor->dtype));
    if (second->count == first->count) return PTXELEM_OK;
    return pxe_refuse(PTXELEM_REASON_SHAPE_MISMATCH, second->name, second->count, first->count,
                      "%s has %" PRId64 " elements, but %s has %" PRId64, second->name, second->count, first->name,
                      first->count);
}
