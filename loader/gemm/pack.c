/* Bringing an operand into the type, the order and the alignment that a kernel takes. */
#include "gemm/launch.h"
#include "map/map.h"

/* Deals out the work, and launches it. */
static ptxelem_status convert(pxe_sink *sink, const pxe_kernel *kernel, const pxe_gemm_problem *p,
                              pxe_gemm_conversion arguments)
{
    /* To transpose, two lanes fill a sector of the result and the others read neighbouring rows. */
    int64_t padded = pxe_round_up(arguments.length, PXE_GEMM_PIECE_RUN), threads = padded / PXE_GEMM_CONVERSION_LANES;
    int64_t lanes = pxe_gemm_is_across(&arguments.from) ? 2 : pxe_min(threads & -threads, PXE_GEMM_THREADS);
    lanes = pxe_max(lanes, PXE_GEMM_THREADS / pxe_power_of_two_from(arguments.rows)); /* for few rows */
    int64_t across = pxe_ceil_div(threads, lanes), down = pxe_ceil_div(arguments.rows, PXE_GEMM_THREADS / lanes);
    int64_t inner = pxe_gemm_entries(p, &arguments.from, 0), entries = inner * pxe_gemm_entries(p, &arguments.from, 1);
    arguments.padded_length = (uint32_t)padded;
    arguments.lane_bits = pxe_log2(lanes);
    arguments.across = (uint32_t)across;
    arguments.by_across = pxe_divisor_for(across);
    arguments.down = (uint32_t)down;
    arguments.by_down = pxe_divisor_for(down);
    arguments.inner = (uint32_t)inner;
    arguments.by_inner = pxe_divisor_for(inner);
    uint32_t blocks = (uint32_t)pxe_min(entries * down * across, UINT32_MAX);
    return pxe_emit(sink, &(pxe_launch){kernel, &arguments, .grid = {blocks}});
}

static void move_to_scratch(pxe_sink *sink, const pxe_gemm_problem *p, pxe_gemm_matrix *x, int64_t rows, int64_t pitch,
                            bool is_across)
{
    int64_t entry = pitch * (is_across ? p->k : rows), inner = pxe_gemm_entries(p, x, 0);
    x->address = pxe_scratch(sink, (size_t)(inner * pxe_gemm_entries(p, x, 1) * entry));
    x->is_indirect = false;
    x->row_stride = is_across ? pxe_dtypes[x->dtype].size : pitch;
    x->column_stride = is_across ? pitch : pxe_dtypes[x->dtype].size;
    x->batch_strides[0] = x->batch_strides[0] ? entry : 0;
    x->batch_strides[1] = x->batch_strides[1] ? entry * inner : 0;
}

ptxelem_status pxe_gemm_pack(pxe_sink *sink, const pxe_gemm_problem *p, pxe_gemm_matrix *x, const pxe_gemm_side *side,
                             const pxe_gemm_variant *variant, uint8_t order, uint64_t gate)
{
    const pxe_gemm_matrix from = *x;
    bool converts = pxe_gemm_converts(variant, from.dtype);
    bool is_across = pxe_gemm_packed_order(side, order) == PXE_GEMM_ACROSS_K;
    int64_t length = is_across ? side->rows : p->k, lines = is_across ? p->k : side->rows;
    int64_t pitch = pxe_gemm_packed_pitch(variant, side, length);

    if (converts) x->dtype = from.dtype == PTXELEM_F32 ? PTXELEM_BF16 : PTXELEM_F16;
    move_to_scratch(sink, p, x, side->rows, pitch, is_across);
    if (converts || from.is_indirect) {
        pxe_gemm_conversion arguments = {from, x->address,      (uint64_t)pitch,
                                         gate, (uint32_t)lines, .length = (uint32_t)length};
        arguments.from.row_stride = is_across ? from.column_stride : from.row_stride;
        arguments.from.column_stride = is_across ? from.row_stride : from.column_stride;
        return convert(sink, (converts ? pxe_gemm_conversions : pxe_gemm_gathers)[from.dtype], p, arguments);
    }
    ptxelem_tensor to_view = pxe_gemm_view_of(p, x, side->rows), from_view = pxe_gemm_view_of(p, &from, side->rows);
    return pxe_map_emit_copy(sink, &to_view, &from_view);
}

ptxelem_status pxe_gemm_expand(pxe_sink *sink, pxe_gemm_problem *p, const pxe_gemm_choice *c)
{
    /* A step may start in the tile's first row and end past its last. Pieces are cut from the whole matrix. */
    const pxe_gemm_variant *v = c->variant;
    pxe_gemm_matrix *x = p->a.structure ? &p->a : &p->b;
    bool is_a = (x == &p->a) != c->is_transposed, is_symmetric = x->structure == PXE_GEMM_SYMMETRIC;
    bool reads_all =
        is_symmetric || !v->deals_triangles || v->math == PTXELEM_MATH_TENSOR_CORE || (is_a ? c->packs_a : c->packs_b);
    int64_t squares = pxe_ceil_div(p->k, PXE_GEMM_SQUARE), inner = pxe_gemm_entries(p, x, 0);
    pxe_gemm_expansion arguments = {
        .from = *x,
        .pitch = (uint64_t)pxe_gemm_line_pitch(x->dtype, p->k),
        .extent = p->k,
        .reach = reads_all ? INT32_MAX : (is_a ? v->tile_m << c->m_bits : v->tile_n << c->n_bits) + v->tile_k,
        .squares = (uint32_t)squares,
        .by_squares = pxe_divisor_for(squares),
        .inner = (uint32_t)inner,
        .by_inner = pxe_divisor_for(inner),
    };
    bool is_across = is_symmetric && (is_a ? v->a_order : v->b_order) == PXE_GEMM_ACROSS_K;
    move_to_scratch(sink, p, x, p->k, (int64_t)arguments.pitch, is_across);
    arguments.to = x->address;
    x->structure = PXE_GEMM_GENERAL;
    if (is_symmetric) x->fill = PTXELEM_FULL;
    uint32_t blocks = (uint32_t)pxe_min(inner * pxe_gemm_entries(p, x, 1) * squares * squares, UINT32_MAX);
    return pxe_emit(sink, &(pxe_launch){pxe_gemm_expansions[x->dtype], &arguments, .grid = {blocks}});
}
