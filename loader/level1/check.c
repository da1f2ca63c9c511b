#include <inttypes.h>

#include "level1/level1.h"
#include "tensor/dtype.h"

static ptxelem_status check_vector(pxe_operand *vector, const ptxelem_options *options)
{
    PXE_TRY(pxe_check_operand(vector, options));
    int32_t rank = vector->tensor->rank;
    if (rank != 1)
        return pxe_refuse(PTXELEM_REASON_INVALID_RANK, vector->name, rank, 1, "%s has rank %d; expected a vector",
                          vector->name, rank);
    return pxe_check_dtype_among(vector, PXE_FLOATS | PXE_COMPLEXES);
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
