/* Kernels follow one output, and scatter any that runs another way. A large problem is faster as a pass for each order.
 */
#ifndef PXE_MAP_PASSES_H
#define PXE_MAP_PASSES_H

#include "map/walk.h"

/* The problem has only the outputs of this pass, and the layout is its own. */
typedef ptxelem_status pxe_map_pass_visitor(const pxe_map_problem *pass, const pxe_layout *layout, bool is_last,
                                            void *context);

/* Visits passes that together write each output of a problem that is not empty. */
ptxelem_status pxe_map_visit_passes(const pxe_sink *sink, const pxe_map_problem *problem, pxe_map_pass_visitor *visit,
                                    void *context);

#endif
