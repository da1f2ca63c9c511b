#include <inttypes.h>

#include "level2/level2.h"
#include "tensor/overlap.h"

static ptxelem_status check_tensor(pxe_operand *operand, int rank, bool is_batch, const ptxelem_options *options)
{
    PXE_TRY(pxe_check_in_memory(operand, options));
    return pxe_check_rank(operand, rank, is_batch ? PTXELEM_MAX_RANK : rank);
}

static ptxelem_status check_type(const pxe_operand *a, const pxe_level2_kernels kernels)
{
    uint32_t allowed = 0;
    for (int dtype = 0; dtype < PXE_DTYPE_COUNT; dtype++) allowed |= kernels[dtype] ? 1U << dtype : 0;
    return pxe_check_dtype_among(a, allowed);
}

ptxelem_status pxe_level2_check_matrix(pxe_operand *a, pxe_level2_structure structure, const pxe_level2_kernels kernels,
                                       const ptxelem_options **options)
{
    PXE_TRY(pxe_check_options(options));
    PXE_TRY(pxe_check_strategy(*options, 0));
    PXE_TRY(check_tensor(a, 2, structure == PXE_LEVEL2_BATCH, *options));
    PXE_TRY(check_type(a, kernels));
    if (structure == PXE_LEVEL2_SYMMETRIC) return pxe_check_symmetric(a);
    return structure == PXE_LEVEL2_TRIANGULAR ? pxe_check_triangular(a) : pxe_check_full(a);
}

ptxelem_status pxe_level2_check_vector(pxe_operand *x, const pxe_operand *a, pxe_level2_axis axis, bool is_batch,
                                       const ptxelem_options *options)
{
    PXE_TRY(check_tensor(x, 1, is_batch, options));
    PXE_TRY(pxe_check_full(x));
    PXE_TRY(pxe_check_dtype(x, (ptxelem_dtype)a->tensor->dtype));
    int64_t given = x->tensor->shape[x->tensor->rank - 1], expected = pxe_level2_extent(a->tensor, axis);
    if (given == expected) return PTXELEM_OK;
    return pxe_refuse(PTXELEM_REASON_SHAPE_MISMATCH, x->name, given, expected,
                      "%s has length %" PRId64 ", but %s has %" PRId64 " %s", x->name, given, a->name, expected,
                      axis == PXE_LEVEL2_ROWS ? "rows" : "columns");
}

/* The other type that a scalar in memory may have. */
static int32_t second_type(int32_t dtype)
{
    if (dtype == PTXELEM_C64) return PTXELEM_F32;
    return dtype == PTXELEM_C128 ? PTXELEM_F64 : (int32_t)pxe_level2_arithmetic(dtype);
}

pxe_level2_scalar pxe_level2_one(int32_t dtype)
{
    static const uint64_t f32_one = 0x3f800000, f64_one = 0x3ff0000000000000;
    return (pxe_level2_scalar){.value = {second_type(dtype) == PTXELEM_F32 ? f32_one : f64_one}};
}

ptxelem_status pxe_level2_check_scalar(pxe_level2_scalar *scalar, pxe_operand *operand, int32_t dtype,
                                       const ptxelem_options *options)
{
    if (!operand->tensor) return PTXELEM_OK;
    pxe_scalar_types types = {pxe_level2_arithmetic(dtype), (ptxelem_dtype)dtype, (ptxelem_dtype)second_type(dtype)};
    PXE_TRY(pxe_check_scalar(scalar->value, &scalar->size, operand, &types, options));
    scalar->conjugate = scalar->size && operand->tensor->conjugate;
    return PTXELEM_OK;
}

ptxelem_status pxe_level2_run(const pxe_operand *operands, size_t count,
                              ptxelem_status (*body)(pxe_sink *sink, const void *problem), const void *problem,
                              const ptxelem_options *options)
{
    for (size_t k = 1; k < count; k++) PXE_TRY(pxe_check_apart(&operands[0], &operands[k]));
    return pxe_run(&(pxe_job){
        .options = options,
        .operands = operands,
        .operand_count = count,
        .body = operands[0].count ? body : NULL,
        .problem = problem,
        .accumulator = pxe_level2_arithmetic(operands[0].tensor->dtype),
    });
}
