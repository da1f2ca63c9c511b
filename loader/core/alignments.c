#include "core/alignments.h"

/* A choice turns on whether an operand is aligned, or in step with the others. So the stand-ins have none of them off
 * by an element, or one, or all but one, or all. Even the first is needed, since a view with a negative stride whose
 * element 0 is at NULL need not start aligned. */
ptxelem_status pxe_try_alignments(pxe_sink *sink, const pxe_layout *layout, const pxe_layout *inner,
                                  pxe_piece_visitor *visit, void *context)
{
    const pxe_sink before = *sink;
    pxe_layout stand_in = *layout;
    ptxelem_status status = PTXELEM_OK;
    for (int trial = 0; trial < 2 * (layout->operand_count + 1) && status == PTXELEM_OK; trial++) {
        for (int k = 0; k < layout->operand_count; k++) {
            bool is_off = (k == trial / 2) != (trial % 2 == 1);
            uintptr_t further = inner && k < inner->operand_count ? inner->operands[k].address : 0;
            stand_in.operands[k].address = (is_off ? (uintptr_t)layout->operands[k].size : 0) - further;
        }
        sink->only_loads = true;
        status = visit(&stand_in, context);
        *sink = before;
    }
    return status;
}
