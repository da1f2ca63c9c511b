#include "level1/level1.h"

extern const pxe_reduction pxe_reduction_dot;

static ptxelem_status dot(const ptxelem_tensor *result, const ptxelem_tensor *x, const ptxelem_tensor *y,
                          bool conjugates_x, const ptxelem_options *options)
{
    pxe_operand vectors[] = {{x, "x", .written = false}, {y, "y", .written = false}};
    PXE_TRY(pxe_level1_check(&vectors[0], &vectors[1], &options));
    if (!conjugates_x) return pxe_level1_reduce(&pxe_reduction_dot, result, x, y, options);
    ptxelem_tensor conjugate = ptxelem_conjugate(x);
    return pxe_level1_reduce(&pxe_reduction_dot, result, &conjugate, y, options);
}

ptxelem_status ptxelem_dot(const ptxelem_tensor *result, const ptxelem_tensor *x, const ptxelem_tensor *y,
                           const ptxelem_options *options)
{
    return pxe_report("dot", dot(result, x, y, false, options));
}

ptxelem_status ptxelem_dotu(const ptxelem_tensor *result, const ptxelem_tensor *x, const ptxelem_tensor *y,
                            const ptxelem_options *options)
{
    return pxe_report("dotu", dot(result, x, y, false, options));
}

ptxelem_status ptxelem_dotc(const ptxelem_tensor *result, const ptxelem_tensor *x, const ptxelem_tensor *y,
                            const ptxelem_options *options)
{
    return pxe_report("dotc", dot(result, x, y, true, options));
}
