/* The steps from a choice to its launches. */
#ifndef PXE_GEMM_LAUNCH_H
#define PXE_GEMM_LAUNCH_H

#include "gemm/choose.h"

/* Copies or converts a or b into scratch, and points `x` at that. `gate` is for a conversion to pieces. */
ptxelem_status pxe_gemm_pack(pxe_sink *sink, const pxe_gemm_problem *problem, pxe_gemm_matrix *x,
                             const pxe_gemm_side *side, const pxe_gemm_variant *variant, uint8_t order, uint64_t gate);

/* Writes out the triangular or symmetric operand in scratch, as far as the choice reads it, and points it at that. */
ptxelem_status pxe_gemm_expand(pxe_sink *sink, pxe_gemm_problem *problem, const pxe_gemm_choice *choice);

/* Readies problem `index` of a launch, whose operands suit the kernel, and adds its items to the launch's. */
ptxelem_status pxe_gemm_add(pxe_gemm_launch *launch, int index, const pxe_gemm_choice *choice);

/* The part of that which only the Hopper loop has. */
ptxelem_status pxe_gemm_add_maps(pxe_gemm_launch *launch, int index, const pxe_gemm_choice *choice);

ptxelem_status pxe_gemm_start(pxe_sink *sink, const pxe_gemm_launch *launch, const pxe_gemm_choice *choice);

#endif
