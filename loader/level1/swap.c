#include "level1/level1.h"

extern const pxe_map_op pxe_map_swap;

static ptxelem_status swap(const ptxelem_tensor *x, const ptxelem_tensor *y, const ptxelem_options *options)
{
    pxe_operand vectors[] = {{x, "x", .written = true}, {y, "y", .written = true}};
    PXE_TRY(pxe_level1_check(&vectors[0], &vectors[1], &options));
    return pxe_map_single(&pxe_map_swap, (const ptxelem_tensor *[]){x, y, x, y}, true, options);
}

ptxelem_status ptxelem_swap(const ptxelem_tensor *x, const ptxelem_tensor *y, const ptxelem_options *options)
{
    return pxe_report("swap", swap(x, y, options));
}
