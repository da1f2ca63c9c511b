#include "gemm/launch.h"

ptxelem_status pxe_gemm_add_maps(pxe_gemm_launch *launch, int index, const pxe_gemm_choice *choice)
{
    (void)launch, (void)index, (void)choice;
    return PTXELEM_UNSUPPORTED;
}
