#include "reduce/axes.h"

#include <inttypes.h>

#include "tensor/dtype.h"

static bool has(pxe_axis_set set, int axis) { return set >> axis & 1; }

ptxelem_status pxe_check_axis(int *axis, const char *name, const pxe_operand *x)
{
    int rank = x->tensor->rank;
    if (*axis >= -rank && *axis < rank) {
        *axis += *axis < 0 ? rank : 0;
        return PTXELEM_OK;
    }
    ptxelem_status status = pxe_refuse(PTXELEM_REASON_INVALID_AXIS, name, *axis, rank - 1,
                                       "axis %d is out of range for %s, of rank %d", *axis, x->name, rank);
    if (rank > 0) pxe_explain("; expected %d to %d", -rank, rank - 1);
    return status;
}

ptxelem_status pxe_check_axes(pxe_axis_set *set, const ptxelem_axes *axes, const pxe_operand *x)
{
    *set = axes ? 0 : ((pxe_axis_set)1 << x->tensor->rank) - 1;
    if (!axes) return PTXELEM_OK;
    if (axes->count < 0 || axes->count > PTXELEM_MAX_RANK)
        return pxe_refuse(PTXELEM_REASON_INVALID_AXIS, "axes", axes->count, x->tensor->rank,
                          "axes.count is %d; expected 0 to %d", axes->count, x->tensor->rank);
    for (int i = 0; i < axes->count; i++) {
        int axis = axes->axes[i];
        PXE_TRY(pxe_check_axis(&axis, "axes", x));
        if (has(*set, axis))
            return pxe_refuse(PTXELEM_REASON_INVALID_AXIS, "axes", axes->axes[i], 0,
                              "axes names axis %d twice; expected each axis once at most", axis);
        *set |= (pxe_axis_set)1 << axis;
    }
    return PTXELEM_OK;
}

int64_t pxe_reduced_count(const ptxelem_tensor *x, pxe_axis_set set)
{
    int64_t count = 1;
    for (int axis = 0; axis < x->rank; axis++)
        if (has(set, axis) && __builtin_mul_overflow(count, x->shape[axis], &count)) count = PTXELEM_MAX_SIZE + 1;
    return pxe_min(count, PTXELEM_MAX_SIZE + 1);
}

ptxelem_status pxe_check_reduced_shape(ptxelem_tensor *view, const pxe_operand *output, const pxe_operand *x,
                                       pxe_axis_set set, int64_t k)
{
    const ptxelem_tensor *y = output->tensor;
    int rank = x->tensor->rank, lower_rank = k == 1 ? rank - __builtin_popcount(set) : rank;
    if (y->rank != rank && y->rank != lower_rank) {
        ptxelem_status status = pxe_refuse(PTXELEM_REASON_SHAPE_MISMATCH, output->name, y->rank, rank,
                                           "%s has rank %d; expected %d", output->name, y->rank, rank);
        if (lower_rank != rank) pxe_explain(", or %d without the reduced axes", lower_rank);
        return status;
    }

    *view = *y;
    view->rank = rank;
    for (int axis = 0, own = 0; axis < rank; axis++) {
        int64_t expected = has(set, axis) ? k : x->tensor->shape[axis];
        view->shape[axis] = expected;
        view->strides[axis] = 0;
        if (has(set, axis) && y->rank != rank) continue;
        if (y->shape[own] != expected)
            return pxe_refuse(PTXELEM_REASON_SHAPE_MISMATCH, output->name, y->shape[own], expected,
                              "%s has extent %" PRId64 " on axis %d; expected %" PRId64 ", as axis %d of %s is %s",
                              output->name, y->shape[own], own, expected, axis, x->name,
                              has(set, axis) ? "reduced" : "kept");
        view->strides[axis] = y->strides[own++];
    }
    return PTXELEM_OK;
}

ptxelem_status pxe_check_indices(const pxe_operand *indices, const pxe_operand *values, int64_t length)
{
    const int64_t longest = (int64_t)INT32_MAX + 1;
    PXE_TRY(pxe_check_index_dtype(indices));
    if (indices->tensor->dtype == PTXELEM_I32 && length > longest)
        return pxe_refuse(PTXELEM_REASON_SIZE_OVERFLOW, indices->name, length, longest,
                          "%s has type i32, but must index %" PRId64 " elements; expected i64, or %" PRId64 " at most",
                          indices->name, length, longest);
    return values && values->tensor ? pxe_check_shape(indices, values) : PTXELEM_OK;
}

void pxe_layout_part(pxe_layout *kept, pxe_layout *reduced, const pxe_layout *whole, pxe_axis_set set)
{
    kept->rank = reduced->rank = 0;
    kept->operand_count = reduced->operand_count = whole->operand_count;
    for (int k = 0; k < whole->operand_count; k++) {
        kept->operands[k].size = reduced->operands[k].size = whole->operands[k].size;
        kept->operands[k].address = whole->operands[k].address;
        reduced->operands[k].address = 0;
    }
    for (int axis = 0; axis < whole->rank; axis++) {
        pxe_layout *part = has(set, whole->rank - 1 - axis) ? reduced : kept;
        for (int k = 0; k < whole->operand_count; k++)
            part->operands[k].strides[part->rank] = whole->operands[k].strides[axis];
        part->extents[part->rank++] = whole->extents[axis];
    }
}

void pxe_describe_numbering(pxe_numbering *numbering, const pxe_layout *layout)
{
    *numbering = (pxe_numbering){.count = (uint32_t)pxe_layout_count(layout)};
    for (int axis = 0; axis + 1 < layout->rank; axis++)
        numbering->digits[numbering->inner_axes++] =
            (pxe_digit){(uint32_t)layout->extents[axis], pxe_divisor_for(layout->extents[axis])};
}

void pxe_describe_placement(pxe_placement *placement, const pxe_layout *layout, int operand)
{
    const pxe_strides *x = &layout->operands[operand];
    *placement = (pxe_placement){.address = x->address};
    if (layout->rank > 0) placement->outer_stride = x->strides[layout->rank - 1] * x->size;
    for (int axis = 0; axis + 1 < layout->rank; axis++) placement->strides[axis] = x->strides[axis] * x->size;
}
