/* A copy as one step of another operation. It has its own file so that only those link the copy kernels. */
#include "map/map.h"

extern const pxe_map_op pxe_map_copy;

ptxelem_status pxe_map_emit_copy(pxe_sink *sink, const ptxelem_tensor *to, const ptxelem_tensor *from)
{
    pxe_operand operands[PXE_MAP_MAX_OPERANDS] = {{.tensor = to}, {.tensor = from}};
    pxe_map_source sources[PXE_MAP_MAX_OPERANDS];
    pxe_map_problem copy = {.op = &pxe_map_copy, .operands = operands, .sources = sources};
    PXE_TRY(pxe_map_check_step(&copy, sink->options));
    return pxe_map_emit(sink, &copy);
}
