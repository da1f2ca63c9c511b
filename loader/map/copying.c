/* A copy as one step of another operation. It has its own file so that only those link the copy kernels. */
#include <stdlib.h>

#include "map/map.h"
#include "tensor/dtype.h"
#include "tensor/layout.h"

extern const pxe_map_op pxe_map_copy;

ptxelem_status pxe_map_emit_copy(pxe_sink *sink, const ptxelem_tensor *to, const ptxelem_tensor *from)
{
    return pxe_map_emit_step(sink, &pxe_map_copy, to, from);
}

/* Axes along which the model is broadcast are the slowest. */
static bool is_faster(const ptxelem_tensor *model, int axis, int other)
{
    uint64_t own = (uint64_t)llabs(model->strides[axis]) - 1, theirs = (uint64_t)llabs(model->strides[other]) - 1;
    return own == theirs ? axis > other : own < theirs;
}

bool pxe_map_take_copy(pxe_sink *sink, ptxelem_tensor *copy, const ptxelem_tensor *x, const ptxelem_tensor *model)
{
    int64_t strides[PTXELEM_MAX_RANK], size = pxe_dtypes[x->dtype].size, bytes = size, offset = 0;
    for (int axis = 0; axis < x->rank; axis++) {
        bytes *= x->shape[axis];
        strides[axis] = 1;
        for (int inner = 0; inner < x->rank; inner++)
            if (is_faster(model, inner, axis)) strides[axis] *= x->shape[inner];
        if (model->strides[axis] >= 0) continue;
        offset += strides[axis] * (x->shape[axis] - 1) * size;
        strides[axis] = -strides[axis];
    }
    bytes = pxe_round_up(bytes, PXE_SCRATCH_ALIGNMENT); /* so that the next piece needs no padding */
    if (sink->scratch_used + (size_t)bytes > sink->scratch_budget) return false;
    uintptr_t address = pxe_scratch(sink, (size_t)bytes) + (uintptr_t)offset;
    ptxelem_tensor dense = ptxelem_strided((const void *)address, x->dtype, x->rank, x->shape, strides);
    dense.conjugate = x->conjugate;
    *copy = dense;
    return true;
}
