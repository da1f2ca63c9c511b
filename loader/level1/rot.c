#include "level1/level1.h"

extern const pxe_map_op pxe_map_rot;

static ptxelem_status rot(const ptxelem_tensor *x, const ptxelem_tensor *y, const ptxelem_tensor *c,
                          const ptxelem_tensor *s, const ptxelem_options *options)
{
    pxe_operand vectors[] = {{x, "x", .written = true}, {y, "y", .written = true}};
    PXE_TRY(pxe_level1_check(&vectors[0], &vectors[1], &options));
    return pxe_map_single(&pxe_map_rot, (const ptxelem_tensor *[]){x, y, x, y, c, s}, true, options);
}

ptxelem_status ptxelem_rot(const ptxelem_tensor *x, const ptxelem_tensor *y, const ptxelem_tensor *c,
                           const ptxelem_tensor *s, const ptxelem_options *options)
{
    return pxe_report("rot", rot(x, y, c, s, options));
}
