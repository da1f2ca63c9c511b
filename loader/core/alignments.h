/* A plan without addresses loads the kernels, and sizes the scratch, for every alignment that the call may have. */
#ifndef PXE_ALIGNMENTS_H
#define PXE_ALIGNMENTS_H

#include "core/run.h"
#include "tensor/layout.h"

/* Runs a body while the sink only loads, and leaves the sink as it was. */
ptxelem_status pxe_rehearse(pxe_sink *sink, ptxelem_status (*body)(pxe_sink *sink, const void *problem),
                            const void *problem);

/* Visits stand-ins for the layout, while the sink only loads. If the same operands have further axes, in `inner`, an
 * operand starts at the sum of its two addresses. */
ptxelem_status pxe_try_alignments(pxe_sink *sink, const pxe_layout *layout, const pxe_layout *inner,
                                  pxe_piece_visitor *visit, void *context);

/* Visits the layout, after its stand-ins if the call lacks addresses. */
static inline ptxelem_status pxe_visit_at_any_alignment(pxe_sink *sink, const pxe_layout *layout,
                                                        const pxe_layout *inner, pxe_piece_visitor *visit,
                                                        void *context)
{
    if (sink->lacks_addresses) PXE_TRY(pxe_try_alignments(sink, layout, inner, visit, context));
    return visit(layout, context);
}

#endif
