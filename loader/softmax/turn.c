/* An input that runs another way than the output is first copied to run the same way. The copy goes through tiles, and
 * costs less than reading across memory would. */
#include "map/map.h"
#include "softmax/choose.h"

enum {
    FEWEST_TURNED = 1 << 18, /* elements, from which a copy pays for its launch */
    SHORTEST_TURNED = 16,    /* elements: strips read shorter rows well enough across neighbouring ones */
};

/* Kept axes count from 0, and reduced ones from PTXELEM_MAX_RANK. It is -1 if the tensor never moves. */
static int fastest_axis(const pxe_softmax_problem *problem, int k)
{
    int64_t across = pxe_finest_stride(&problem->kept, k), along = pxe_finest_stride(&problem->reduced, k);
    const pxe_layout *layout = across < along ? &problem->kept : &problem->reduced;
    for (int axis = 0; axis < layout->rank; axis++)
        if (llabs(layout->operands[k].strides[axis]) == pxe_min(across, along))
            return across < along ? axis : PTXELEM_MAX_RANK + axis;
    return -1;
}

unsigned pxe_softmax_choose_turned(const pxe_sink *sink, const pxe_softmax_problem *problem)
{
    int64_t length = pxe_layout_count(&problem->reduced);
    if (sink->options->strategy != PTXELEM_STRATEGY_AUTO || pxe_layout_count(&problem->kept) * length < FEWEST_TURNED)
        return 0;
    int wanted = fastest_axis(problem, 0);
    const pxe_layout *leading = wanted < PTXELEM_MAX_RANK ? &problem->kept : &problem->reduced;
    unsigned turned = 0;
    for (int k = 1; k < problem->reduced.operand_count; k++) {
        int own = fastest_axis(problem, k);
        bool is_near = length < SHORTEST_TURNED && (own == 0 || own >= PTXELEM_MAX_RANK);
        if (own != wanted && leading->operands[k].strides[0] != 0 && !is_near) turned |= 1U << k;
    }
    return turned;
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
