/* Which tiles a problem has, how many terms each sums, and the order in which kernels take them. */
#ifndef PXE_GEMM_DEAL_H
#define PXE_GEMM_DEAL_H

#include "gemm/choose.h"

/* The operand whose zeros shorten the sums, or NULL. */
const pxe_gemm_side *pxe_gemm_triangular_side(const pxe_gemm_shape *shape);

/* Of one batch entry. */
int64_t pxe_gemm_count_tiles(const pxe_gemm_shape *shape, const pxe_gemm_choice *choice);

/* Fills in the deal of problem `index`. A choice with no variant has plain tiles of `side` by `side`. */
void pxe_gemm_deal_tiles(pxe_gemm_launch *launch, int index, const pxe_gemm_choice *choice, int64_t side);

#endif
