#include "level3/level3.h"

static size_t scratch_of(const pxe_sink *sink, const pxe_gemm_problem *p)
{
    return pxe_gemm_outlook_of(sink, p).scratch;
}

/* Alignment bears on the scratch, and so on the parts. */
static ptxelem_status emit_trmm(pxe_sink *sink, const pxe_gemm_problem *p, const void *parts)
{
    return pxe_gemm_visit_at_any_alignment(sink, p, pxe_level3_emit_in_parts, parts);
}

ptxelem_status pxe_trmm_forced(ptxelem_side side, const ptxelem_gemm_problem *given, const pxe_gemm_force *force,
                               const ptxelem_options *options)
{
    pxe_level3_call call;
    PXE_TRY(pxe_level3_check_triangular(&call, given->d, side, given->alpha, given->a, PXE_LEVEL3_TYPES, options));
    call.product.problem.b.is_output = true;
    pxe_level3_parts parts = {scratch_of, pxe_gemm_emit, force, .cuts_columns = true};
    return pxe_level3_run(&call, emit_trmm, &parts);
}

ptxelem_status ptxelem_trmm(const ptxelem_tensor *b, ptxelem_side side, const ptxelem_tensor *alpha,
                            const ptxelem_tensor *a, const ptxelem_options *options)
{
    ptxelem_gemm_problem given = {b, alpha, .a = a};
    return pxe_report("trmm", pxe_trmm_forced(side, &given, NULL, options));
}
