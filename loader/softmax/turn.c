/* An input that runs another way than the output is first copied to run the same way. The copy goes through tiles, and
 * costs less than reading across memory would. */
#include "map/map.h"
#include "softmax/choose.h"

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
    bool is_output_free = can_borrow_output(&call);
    for (int k = 1; k < call.count; k++) {
        if (!(turned >> k & 1)) continue;
        copies[k] = *output;
        if (!is_output_free && !pxe_map_take_copy(sink, &copies[k], call.tensors[k], output)) break;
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
