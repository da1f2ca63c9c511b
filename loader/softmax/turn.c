/* An input that runs another way than the output is first copied to run the same way. The copy goes through tiles, and
 * costs less than reading across memory would. */
#include <stdlib.h>

#include "map/map.h"
#include "softmax/choose.h"
#include "tensor/dtype.h"

enum { COPY_GRAIN = 256 }; /* bytes, so that the next piece of scratch needs no padding */

/* Dense, with its axes in the order of the model's. */
static ptxelem_tensor dense_like(const ptxelem_tensor *model, uintptr_t address, ptxelem_dtype dtype)
{
    int64_t strides[PTXELEM_MAX_RANK];
    for (int axis = 0; axis < model->rank; axis++) {
        strides[axis] = 1;
        for (int inner = 0; inner < model->rank; inner++)
            if (llabs(model->strides[inner]) < llabs(model->strides[axis])) strides[axis] *= model->shape[inner];
        if (model->strides[axis] < 0) strides[axis] = -strides[axis];
        if (strides[axis] < 0)
            address -= (uintptr_t)(strides[axis] * (model->shape[axis] - 1) * pxe_dtypes[dtype].size);
    }
    return ptxelem_strided((const void *)address, dtype, model->rank, model->shape, strides);
}

static bool can_borrow_output(const pxe_softmax_call *call)
{
    const ptxelem_tensor *output = call->tensors[0];
    for (int k = 1; k < call->count; k++)
        if (call->tensors[k]->data == output->data && output->data) return false;
    return output->dtype == call->tensors[1]->dtype;
}

static ptxelem_status emit_turned(pxe_sink *sink, const pxe_softmax_call *given, unsigned turned)
{
    pxe_softmax_call call = *given;
    ptxelem_tensor copies[PXE_SOFTMAX_MAX_TENSORS];
    const ptxelem_tensor *output = call.tensors[0];
    ptxelem_dtype dtype = call.problem.cell->input_type;
    int64_t count = pxe_layout_count(&call.problem.kept) * pxe_layout_count(&call.problem.reduced);
    size_t bytes = (size_t)pxe_round_up(count * pxe_dtypes[dtype].size, COPY_GRAIN);
    bool is_output_free = can_borrow_output(&call);
    for (int k = 1; k < call.count; k++) {
        if (!(turned >> k & 1)) continue;
        if (!is_output_free && sink->scratch_used + bytes > sink->scratch_budget) break;
        copies[k] = is_output_free ? *output : dense_like(output, pxe_scratch(sink, bytes), dtype);
        is_output_free = false;
        PXE_TRY(pxe_map_emit_copy(sink, &copies[k], call.tensors[k]));
        call.tensors[k] = &copies[k];
    }
    pxe_softmax_lay_out(&call);
    return pxe_softmax_emit(sink, &call.problem);
}

ptxelem_status pxe_softmax_emit_call(pxe_sink *sink, const void *context)
{
    const pxe_softmax_call *call = context;
    unsigned turned = pxe_softmax_choose_turned(sink, &call->problem);
    return turned ? emit_turned(sink, call, turned) : pxe_softmax_emit(sink, &call->problem);
}
