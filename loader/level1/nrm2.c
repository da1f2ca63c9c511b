#include "level1/level1.h"

extern const pxe_reduction pxe_reduction_norm_l2;

ptxelem_status ptxelem_nrm2(const ptxelem_tensor *result, const ptxelem_tensor *x, const ptxelem_options *options)
{
    return pxe_report("nrm2", pxe_level1_norm(&pxe_reduction_norm_l2, result, x, options));
}
