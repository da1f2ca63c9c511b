#include "level1/level1.h"

extern const pxe_map_op pxe_map_add_scaled;

static bool is_zero_immediate(const ptxelem_tensor *alpha)
{
    if (alpha->kind != PTXELEM_IMMEDIATE) return false;
    if (alpha->dtype == PTXELEM_C128) return alpha->as.real[0] == 0 && alpha->as.real[1] == 0;
    return alpha->dtype == PTXELEM_F64 ? alpha->as.real[0] == 0 : alpha->as.integer == 0;
}

static ptxelem_status axpy(const ptxelem_tensor *y, const ptxelem_tensor *alpha, const ptxelem_tensor *x,
                           const ptxelem_options *options)
{
    pxe_operand vectors[] = {{y, "y", .written = true}, {x, "x", .written = false}};
    PXE_TRY(pxe_level1_check(&vectors[0], &vectors[1], &options));
    return pxe_map_single(&pxe_map_add_scaled, (const ptxelem_tensor *[]){y, y, x, alpha}, !is_zero_immediate(alpha),
                          options);
}

ptxelem_status ptxelem_axpy(const ptxelem_tensor *y, const ptxelem_tensor *alpha, const ptxelem_tensor *x,
                            const ptxelem_options *options)
{
    static const ptxelem_tensor one = {.dtype = PTXELEM_F64, .kind = PTXELEM_IMMEDIATE, .as.real = {1}};
    return pxe_report("axpy", axpy(y, alpha ? alpha : &one, x, options));
}
