/* A copy as one step of another operation. It has its own file so that only those link the copy kernels. */
#include "map/map.h"

extern const pxe_map_op pxe_map_copy;

ptxelem_status pxe_map_emit_copy(pxe_sink *sink, const ptxelem_tensor *to, const ptxelem_tensor *from)
{
    return pxe_map_emit_step(sink, &pxe_map_copy, to, from);
}
