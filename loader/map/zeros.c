/* Zeros as one step of another operation. It has its own file so that only those link the fill kernels. */
#include "map/map.h"

extern const pxe_map_op pxe_map_fill;

ptxelem_status pxe_map_emit_zeros(pxe_sink *sink, const ptxelem_tensor *y)
{
    ptxelem_tensor zero = ptxelem_integer(0);
    return pxe_map_emit_step(sink, &pxe_map_fill, y, &zero);
}
