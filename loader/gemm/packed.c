#include "gemm/packed.h"

int64_t pxe_gemm_line_pitch(ptxelem_dtype dtype, int64_t elements)
{
    /* Lines start on cache lines, unless they are shorter. */
    int64_t bytes = elements * pxe_dtypes[dtype].size;
    return pxe_round_up(bytes, bytes > LINE_BYTES ? LINE_BYTES : PXE_GEMM_VECTOR_BYTES);
}

int64_t pxe_gemm_packed_pitch(const pxe_gemm_variant *variant, const pxe_gemm_side *side, int64_t elements)
{
    int64_t size = variant->math == PTXELEM_MATH_TENSOR_CORE ? 2 * PXE_GEMM_PIECES : pxe_dtypes[variant->a_type].size;
    if (pxe_gemm_converts(variant, side->type) || side->is_indirect)
        return pxe_round_up(elements, PXE_GEMM_PIECE_RUN) * size;
    return pxe_gemm_line_pitch(side->type, elements);
}

uint8_t pxe_gemm_packed_order(const pxe_gemm_side *side, uint8_t wanted_order)
{
    return wanted_order == PXE_GEMM_ANY_ORDER ? side->order : wanted_order;
}

double pxe_gemm_packed_bytes(const pxe_gemm_variant *variant, const pxe_gemm_side *side, uint8_t wanted_order,
                             int64_t k)
{
    bool is_across = pxe_gemm_packed_order(side, wanted_order) == PXE_GEMM_ACROSS_K;
    int64_t pitch = pxe_gemm_packed_pitch(variant, side, is_across ? side->rows : k);
    return (double)side->entries * (double)(is_across ? k : side->rows) * (double)pitch;
}

double pxe_gemm_expanded_bytes(const pxe_gemm_side *side)
{
    return (double)side->entries * (double)side->rows * (double)pxe_gemm_line_pitch(side->type, side->rows);
}

pxe_gemm_side pxe_gemm_expanded_side(pxe_gemm_side side)
{
    bool is_symmetric = side.structure == PXE_GEMM_SYMMETRIC;
    side.fill = is_symmetric ? PTXELEM_FULL : side.fill;
    side.structure = PXE_GEMM_GENERAL;
    side.order = is_symmetric ? PXE_GEMM_ANY_ORDER : PXE_GEMM_ALONG_K; /* it is its own transpose */
    side.is_aligned = true;
    side.skew = 0;
    side.gap = 0;
    return side;
}
