#include "level1/level1.h"

extern const pxe_reduction pxe_reduction_norm_l1;

ptxelem_status ptxelem_asum(const ptxelem_tensor *result, const ptxelem_tensor *x, const ptxelem_options *options)
{
    return pxe_report("asum", pxe_level1_norm(&pxe_reduction_norm_l1, result, x, options));
}
