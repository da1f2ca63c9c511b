#include "core/alignments.h"

typedef struct {
    pxe_layout layout;
    pxe_piece_visitor *visit;
    void *context;
} stand_in;

ptxelem_status pxe_rehearse(pxe_sink *sink, ptxelem_status (*body)(pxe_sink *sink, const void *problem),
                            const void *problem)
{
    const pxe_sink before = *sink;
    sink->only_loads = true;
    ptxelem_status status = body(sink, problem);
    *sink = before;
    return status;
}

static ptxelem_status visit_stand_in(pxe_sink *sink, const void *problem)
{
    (void)sink; /* the visitor's context has it */
    const stand_in *s = problem;
    return s->visit(&s->layout, s->context);
}

/* A choice turns on whether an operand is aligned, or in step with the others. So the stand-ins have none of them off
 * by an element, or one, or all but one, or all. Even the first is needed, since a view with a negative stride whose
 * element 0 is at NULL need not start aligned. */
ptxelem_status pxe_try_alignments(pxe_sink *sink, const pxe_layout *layout, const pxe_layout *inner,
                                  pxe_piece_visitor *visit, void *context)
{
    stand_in s = {*layout, visit, context};
    for (int trial = 0; trial < 2 * (layout->operand_count + 1); trial++) {
        for (int k = 0; k < layout->operand_count; k++) {
            bool is_off = (k == trial / 2) != (trial % 2 == 1);
            uintptr_t further = inner && k < inner->operand_count ? inner->operands[k].address : 0;
            s.layout.operands[k].address = (is_off ? (uintptr_t)layout->operands[k].size : 0) - further;
        }
        PXE_TRY(pxe_rehearse(sink, visit_stand_in, &s));
    }
    return PTXELEM_OK;
}
