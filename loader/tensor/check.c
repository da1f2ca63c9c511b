#include "tensor/check.h"

#include <inttypes.h>

#include "tensor/dtype.h"
#include "tensor/invalid.h"
#include "tensor/overlap.h"

static ptxelem_status check_immediate(const pxe_operand *operand)
{
    const ptxelem_tensor *x = operand->tensor;
    if (x->rank != 0)
        return pxe_refuse(PTXELEM_REASON_INVALID_RANK, operand->name, x->rank, 0,
                          "%s is an immediate of rank %d; expected 0", operand->name, x->rank);
    if (x->dtype != PTXELEM_F64 && x->dtype != PTXELEM_C128 && x->dtype != PTXELEM_I64 && x->dtype != PTXELEM_U64)
        return pxe_refuse(PTXELEM_REASON_TYPE_MISMATCH, operand->name, x->dtype, PTXELEM_F64,
                          "%s is an immediate of type %s; expected f64, c128, i64 or u64", operand->name,
                          ptxelem_dtype_name((ptxelem_dtype)x->dtype));
    return PTXELEM_OK;
}

static inline ptxelem_status check_address(pxe_operand *operand, pxe_span span)
{
    const ptxelem_tensor *x = operand->tensor;
    uintptr_t address = (uintptr_t)x->data, size = pxe_dtypes[x->dtype].size;
    if (!address)
        return pxe_refuse(PTXELEM_REASON_NULL_POINTER, operand->name, 0, 0,
                          "%s has %" PRId64 " elements, but its data pointer is NULL", operand->name, span.count);
    if (address & (size - 1))
        return pxe_refuse(PTXELEM_REASON_MISALIGNED, operand->name, (int64_t)address, (int64_t)size,
                          "%s is at %p; expected a multiple of %d for %s", operand->name, x->data, (int)size,
                          pxe_dtypes[x->dtype].name);
    operand->low = address + (uintptr_t)span.low;
    operand->high = address + (uintptr_t)span.high;
    if (operand->low > address || operand->high < address)
        return pxe_refuse(PTXELEM_REASON_UNREACHABLE_POINTER, operand->name, (int64_t)address, 0,
                          "%s is at %p, and from there its span leaves the address space", operand->name, x->data);
    return x->buffer ? pxe_check_bounds(operand, "buffer", (uintptr_t)x->buffer, x->buffer_bytes) : PTXELEM_OK;
}

ptxelem_status pxe_check_operand(pxe_operand *operand, const ptxelem_options *options)
{
    const ptxelem_tensor *x = operand->tensor;
    operand->count = 1;
    operand->low = operand->high = 0;
    PXE_TRY(pxe_require(x, operand->name));
    if (x->kind == PTXELEM_IMMEDIATE && !operand->written) return check_immediate(operand);

    pxe_span span;
    pxe_defect defect = pxe_measure(&span, x);
    if (defect.cause != PXE_VALID) return pxe_refuse_defect(operand->name, defect);
    operand->count = span.count;
    operand->is_packed = span.low == 0 && span.high == span.count * pxe_dtypes[x->dtype].size;
    if (span.count == 0) return PTXELEM_OK;
    if (x->data || !options->plan_only) PXE_TRY(check_address(operand, span));
    return operand->written ? pxe_check_distinct_elements(operand) : PTXELEM_OK;
}

static bool is_laid_out_alike(const ptxelem_tensor *x, const ptxelem_tensor *model)
{
    if (!x || x->kind != PTXELEM_MEMORY || x->dtype != model->dtype || x->rank != model->rank) return false;
    for (int axis = 0; axis < x->rank; axis++)
        if (x->shape[axis] != model->shape[axis] || x->strides[axis] != model->strides[axis]) return false;
    return true;
}

ptxelem_status pxe_check_operand_beside(pxe_operand *operand, const pxe_operand *output, const ptxelem_options *options)
{
    if (!pxe_has_address(output) || !is_laid_out_alike(operand->tensor, output->tensor) || !operand->tensor->data)
        return pxe_check_operand(operand, options);
    uintptr_t start = (uintptr_t)output->tensor->data;
    operand->count = output->count;
    operand->is_packed = output->is_packed;
    operand->is_like_output = true;
    return check_address(operand,
                         (pxe_span){output->count, (int64_t)(output->low - start), (int64_t)(output->high - start)});
}

ptxelem_status pxe_check_in_memory(pxe_operand *operand, const ptxelem_options *options)
{
    PXE_TRY(pxe_check_operand(operand, options));
    if (operand->tensor->kind == PTXELEM_MEMORY) return PTXELEM_OK;
    return pxe_refuse(PTXELEM_REASON_INVALID_ARGUMENT, operand->name, operand->tensor->kind, PTXELEM_MEMORY,
                      "%s is an immediate; expected a tensor in memory", operand->name);
}

ptxelem_status pxe_check_bounds(const pxe_operand *operand, const char *what, uintptr_t start, size_t size)
{
    if (operand->low < start)
        return pxe_refuse(PTXELEM_REASON_BUFFER_TOO_SMALL, operand->name, (int64_t)(operand->low - start), 0,
                          "%s reaches %" PRIuPTR " bytes below the start of its %s", operand->name,
                          start - operand->low, what);
    if (operand->high - start > size)
        return pxe_refuse(PTXELEM_REASON_BUFFER_TOO_SMALL, operand->name, (int64_t)size,
                          (int64_t)(operand->high - start), "%s needs %" PRIuPTR " bytes of its %s, which has %zu",
                          operand->name, operand->high - start, what, size);
    return PTXELEM_OK;
}

ptxelem_status pxe_check_full(const pxe_operand *operand)
{
    if (operand->tensor->fill == PTXELEM_FULL && !operand->tensor->unit_diagonal) return PTXELEM_OK;
    return pxe_refuse(PTXELEM_REASON_INVALID_ARGUMENT, operand->name, operand->tensor->fill, PTXELEM_FULL,
                      "%s is a triangle or has a unit diagonal; expected a full tensor", operand->name);
}

static ptxelem_status check_square(const pxe_operand *operand)
{
    const ptxelem_tensor *a = operand->tensor;
    const char *name = operand->name;
    int64_t rows = a->shape[a->rank - 2], columns = a->shape[a->rank - 1];
    if (rows != columns)
        return pxe_refuse(PTXELEM_REASON_SHAPE_MISMATCH, name, columns, rows,
                          "%s has %" PRId64 " rows and %" PRId64 " columns; expected a square matrix", name, rows,
                          columns);
    if (a->fill <= PTXELEM_LOWER) return PTXELEM_OK;
    return pxe_refuse(PTXELEM_REASON_INVALID_ARGUMENT, name, a->fill, PTXELEM_LOWER, "%s has fill %d; expected 0 to %d",
                      name, a->fill, PTXELEM_LOWER);
}

ptxelem_status pxe_check_triangular(const pxe_operand *operand)
{
    PXE_TRY(check_square(operand));
    if (operand->tensor->fill != PTXELEM_FULL) return PTXELEM_OK;
    return pxe_refuse(PTXELEM_REASON_INVALID_ARGUMENT, operand->name, PTXELEM_FULL, PTXELEM_LOWER,
                      "%s is a full matrix; expected its fill to be upper or lower", operand->name);
}

ptxelem_status pxe_check_symmetric(const pxe_operand *operand)
{
    PXE_TRY(check_square(operand));
    if (!operand->tensor->unit_diagonal) return PTXELEM_OK;
    return pxe_refuse(PTXELEM_REASON_INVALID_ARGUMENT, operand->name, operand->tensor->unit_diagonal, 0,
                      "%s has a unit diagonal; expected a symmetric matrix to store its own", operand->name);
}

ptxelem_status pxe_check_full_in_memory(pxe_operand *operand, const ptxelem_options *options)
{
    PXE_TRY(pxe_check_in_memory(operand, options));
    return pxe_check_full(operand);
}

ptxelem_status pxe_check_rank(const pxe_operand *operand, int least, int most)
{
    int rank = operand->tensor->rank;
    if (rank >= least && rank <= most) return PTXELEM_OK;
    bool is_open = most == PTXELEM_MAX_RANK;
    ptxelem_status status =
        pxe_refuse(PTXELEM_REASON_INVALID_RANK, operand->name, rank, is_open ? least : most,
                   "%s has rank %d; expected %d%s", operand->name, rank, least, is_open ? " or more" : "");
    if (!is_open && most > least) pxe_explain(" or %d", most);
    return status;
}

ptxelem_status pxe_check_index_dtype(const pxe_operand *operand)
{
    int32_t dtype = operand->tensor->dtype;
    if (dtype == PTXELEM_I64 || dtype == PTXELEM_I32) return PTXELEM_OK;
    return pxe_refuse(PTXELEM_REASON_TYPE_MISMATCH, operand->name, dtype, PTXELEM_I64,
                      "%s has type %s; expected i64 or i32", operand->name, pxe_dtypes[dtype].name);
}

ptxelem_status pxe_check_dtype(const pxe_operand *operand, ptxelem_dtype expected)
{
    int32_t given = operand->tensor->dtype;
    if (given == (int32_t)expected) return PTXELEM_OK;
    return pxe_refuse(PTXELEM_REASON_TYPE_MISMATCH, operand->name, given, expected, "%s has type %s; expected %s",
                      operand->name, pxe_dtypes[given].name, pxe_dtypes[expected].name);
}

ptxelem_status pxe_check_dtype_among(const pxe_operand *operand, uint32_t allowed)
{
    int32_t given = operand->tensor->dtype;
    if (allowed >> given & 1) return PTXELEM_OK;
    ptxelem_status status = pxe_refuse(PTXELEM_REASON_UNSUPPORTED_TYPE, operand->name, given, 0,
                                       "%s has type %s; expected one of", operand->name, pxe_dtypes[given].name);
    for (int dtype = 0, listed = 0; dtype < PXE_DTYPE_COUNT; dtype++)
        if (allowed >> dtype & 1) pxe_explain("%s %s", listed++ ? "," : "", pxe_dtypes[dtype].name);
    return status;
}

ptxelem_status pxe_check_one_element(const pxe_operand *operand)
{
    if (operand->count == 1) return PTXELEM_OK;
    return pxe_refuse(PTXELEM_REASON_SHAPE_MISMATCH, operand->name, operand->count, 1,
                      "%s has %" PRId64 " elements; expected 1", operand->name, operand->count);
}

ptxelem_status pxe_check_scalar(uint64_t value[2], uint32_t *size, pxe_operand *operand, const pxe_scalar_types *types,
                                const ptxelem_options *options)
{
    PXE_TRY(pxe_check_operand(operand, options));
    PXE_TRY(pxe_check_full(operand));
    const ptxelem_tensor *x = operand->tensor;
    value[0] = value[1] = *size = 0;
    if (x->kind == PTXELEM_IMMEDIATE) return pxe_encode_immediate(value, x, types->arithmetic, operand->name);
    PXE_TRY(pxe_check_one_element(operand));
    value[0] = (uintptr_t)x->data;
    *size = pxe_dtypes[x->dtype].size;
    if (x->dtype == (int32_t)types->other) return PTXELEM_OK;
    ptxelem_status status = pxe_check_dtype(operand, types->expected);
    if (status != PTXELEM_OK && types->other != types->expected) pxe_explain(" or %s", pxe_dtypes[types->other].name);
    return status;
}

ptxelem_status pxe_check_shape(const pxe_operand *operand, const pxe_operand *model)
{
    const ptxelem_tensor *x = operand->tensor, *y = model->tensor;
    if (x->rank > y->rank || (operand->written && x->rank != y->rank))
        return pxe_refuse(PTXELEM_REASON_SHAPE_MISMATCH, operand->name, x->rank, y->rank,
                          "%s has rank %d, but %s has rank %d", operand->name, x->rank, model->name, y->rank);
    for (int axis = 0; axis < x->rank; axis++) {
        int64_t given = x->shape[axis], expected = y->shape[axis + y->rank - x->rank];
        if (given == expected || (given == 1 && !operand->written)) continue;
        return pxe_refuse(PTXELEM_REASON_SHAPE_MISMATCH, operand->name, given, expected,
                          "%s has extent %" PRId64 " on axis %d, but %s has %" PRId64 "; expected %" PRId64 "%s",
                          operand->name, given, axis, model->name, expected, expected,
                          operand->written || expected == 1 ? "" : " or 1");
    }
    return PTXELEM_OK;
}
