#include "level3/level3.h"

ptxelem_status pxe_symm_forced(ptxelem_side side, const ptxelem_gemm_problem *given, const pxe_gemm_force *force,
                               const ptxelem_options *options)
{
    pxe_level3_call call;
    PXE_TRY(pxe_level3_check_symmetric(&call, side, given, options));
    return pxe_level3_run(&call, pxe_gemm_emit, force);
}

ptxelem_status ptxelem_symm(const ptxelem_tensor *c, ptxelem_side side, const ptxelem_tensor *alpha,
                            const ptxelem_tensor *a, const ptxelem_tensor *b, const ptxelem_tensor *beta,
                            const ptxelem_options *options)
{
    ptxelem_gemm_problem given = {c, alpha, a, b, .beta = beta};
    return pxe_report("symm", pxe_symm_forced(side, &given, NULL, options));
}
