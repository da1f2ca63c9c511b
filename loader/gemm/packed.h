/* How an operand lies once it is copied into scratch. */
#ifndef PXE_GEMM_PACKED_H
#define PXE_GEMM_PACKED_H

#include "gemm/form.h"

/* Whether the variant takes operands of that type only after a conversion kernel. */
static inline bool pxe_gemm_converts(const pxe_gemm_variant *variant, int32_t dtype)
{
    return variant->math == PTXELEM_MATH_TENSOR_CORE || pxe_dtypes[dtype].size != pxe_dtypes[variant->a_type].size;
}

/* Bytes from one line in scratch to the next, for an operand as it is and as the variant takes it. */
int64_t pxe_gemm_line_pitch(ptxelem_dtype dtype, int64_t elements);
int64_t pxe_gemm_packed_pitch(const pxe_gemm_variant *variant, const pxe_gemm_side *side, int64_t elements);

/* Of all its entries. */
double pxe_gemm_packed_bytes(const pxe_gemm_variant *variant, const pxe_gemm_side *side, uint8_t wanted_order,
                             int64_t k);

/* Of a triangular or symmetric operand that is written out as a plain one, and what it then is. */
double pxe_gemm_expanded_bytes(const pxe_gemm_side *side);
pxe_gemm_side pxe_gemm_expanded_side(pxe_gemm_side side);

/* The order in which a packed operand is contiguous. */
uint8_t pxe_gemm_packed_order(const pxe_gemm_side *side, uint8_t wanted_order);

#endif
