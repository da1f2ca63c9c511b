/* From checked views to a pxe_gemm_call, for every operation that is a product. */
#ifndef PXE_GEMM_DESCRIBE_H
#define PXE_GEMM_DESCRIBE_H

#include "gemm/gemm.h"

/* Counting back from the end, 1 is the columns and 2 is the rows. An axis that x lacks has extent 1. */
static inline int64_t pxe_gemm_from_end(const ptxelem_tensor *x, int back)
{
    return back <= x->rank ? x->shape[x->rank - back] : 1;
}

/* The two axes have one extent, and a kernel can index it. */
ptxelem_status pxe_gemm_check_extent(const pxe_operand *x, int x_back, const pxe_operand *y, int y_back);

/* Starts a call whose output has the shape of d, with no operands. */
void pxe_gemm_begin(pxe_gemm_call *call, const ptxelem_tensor *d, int64_t k);

/* `array` is for an operand that is indirect, or else NULL. */
void pxe_gemm_describe(pxe_gemm_call *call, int slot, const pxe_operand *operand, const void *array);
void pxe_gemm_describe_term(pxe_gemm_call *call, const pxe_operand *operand, const void *array, uint8_t role);

ptxelem_status pxe_gemm_check_scalar(pxe_level2_scalar *scalar, pxe_operand *operand, ptxelem_dtype sum_type,
                                     double if_absent, const ptxelem_options *options);

/* For a problem that has its a. An alpha that is an immediate 0 leaves it no terms to sum. */
ptxelem_status pxe_gemm_check_scalars(pxe_gemm_problem *problem, pxe_operand *alpha, pxe_operand *beta,
                                      const ptxelem_options *options);

/* Whether beta is anything but an immediate 0. */
bool pxe_gemm_has_beta(const pxe_gemm_problem *problem);

/* Whether codegen/templates/gemm/plain.ptx.j2 can finish the problem, in a kernel of that type. */
bool pxe_gemm_is_plain(const pxe_gemm_problem *p, uint8_t dtype);

#endif
