#include "level1/level1.h"
#include "tensor/dtype.h"

extern const pxe_reduction pxe_reduction_iamax, pxe_reduction_complex_iamax;
extern const pxe_reduction pxe_reduction_iamin, pxe_reduction_complex_iamin;

static ptxelem_status find(const pxe_reduction *of_reals, const pxe_reduction *of_complexes,
                           const ptxelem_tensor *index, const ptxelem_tensor *x, const ptxelem_options *options)
{
    PXE_TRY(pxe_level1_check(&(pxe_operand){x, "x", .written = false}, NULL, &options));
    const pxe_reduction *op = pxe_dtypes[x->dtype].class == PXE_COMPLEX ? of_complexes : of_reals;
    return pxe_level1_reduce(op, index, x, NULL, options);
}

ptxelem_status ptxelem_iamax(const ptxelem_tensor *index, const ptxelem_tensor *x, const ptxelem_options *options)
{
    return pxe_report("iamax", find(&pxe_reduction_iamax, &pxe_reduction_complex_iamax, index, x, options));
}

ptxelem_status ptxelem_iamin(const ptxelem_tensor *index, const ptxelem_tensor *x, const ptxelem_options *options)
{
    return pxe_report("iamin", find(&pxe_reduction_iamin, &pxe_reduction_complex_iamin, index, x, options));
}
