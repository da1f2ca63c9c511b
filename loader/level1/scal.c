#include "level1/level1.h"

extern const pxe_map_op pxe_map_scale;

static ptxelem_status scal(const ptxelem_tensor *x, const ptxelem_tensor *alpha, const ptxelem_options *options)
{
    PXE_TRY(pxe_level1_check(&(pxe_operand){x, "x", .written = true}, NULL, &options));

    /* A message must call the output x. */
    pxe_map_op op = pxe_map_scale;
    pxe_map_argument arguments[] = {op.arguments[0], op.arguments[1], op.arguments[2]};
    arguments[0].name = "x";
    op.arguments = arguments;
    return pxe_map_single(&op, (const ptxelem_tensor *[]){x, x, alpha}, true, options);
}

ptxelem_status ptxelem_scal(const ptxelem_tensor *x, const ptxelem_tensor *alpha, const ptxelem_options *options)
{
    return pxe_report("scal", scal(x, alpha, options));
}
