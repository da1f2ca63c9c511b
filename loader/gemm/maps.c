/* What the Hopper loop needs besides the problem: tensor maps, the shape of its ring, and how to store each output. */
#include "core/tensor_map.h"
#include "gemm/launch.h"

enum { STREAM_BYTES = 2 << 20 };

/* The map starts at the array of pointers, and its batch axes become the two parts of a distance from there. */
static void reach_everywhere(pxe_tensor_map_shape *shape)
{
    const uint64_t part = (uint64_t)1 << PXE_GEMM_NEAR_BITS;
    shape->address -= shape->address % PXE_GEMM_VECTOR_BYTES;
    shape->strides[1] = PXE_GEMM_VECTOR_BYTES;
    shape->extents[2] = part / PXE_GEMM_VECTOR_BYTES;
    shape->strides[2] = part;
    shape->extents[3] = UINT64_MAX / part + 1;
}

/* `x` is `lines` lines of `length` elements, and a box is `box_lines` of them, as wide as the swizzle. */
static ptxelem_status describe(pxe_tensor_map *map, const pxe_gemm_problem *p, const pxe_gemm_matrix *x, int64_t lines,
                               int64_t length, int64_t box_lines)
{
    int64_t pitch = pxe_gemm_is_across(x) ? x->column_stride : x->row_stride;
    pxe_tensor_map_shape shape = {
        .address = x->address,
        .element_bytes = pxe_dtypes[x->dtype].size,
        .extents = {(uint64_t)length, (uint64_t)lines},
        .strides = {(uint64_t)pitch},
        .box = {PXE_GEMM_LINE / pxe_dtypes[x->dtype].size, (uint32_t)box_lines, 1, 1},
    };
    for (int axis = 0; axis < 2; axis++) {
        shape.extents[2 + axis] = (uint64_t)pxe_gemm_entries(p, x, axis);
        shape.strides[1 + axis] = (uint64_t)(x->batch_strides[axis] ? x->batch_strides[axis] : pitch);
    }
    if (x->is_indirect) reach_everywhere(&shape);
    return pxe_encode_tensor_map(map, &shape);
}

/* A map that no tile uses is left as zeros. */
static ptxelem_status describe_operand(pxe_tensor_map *map, pxe_tensor_map *edge_map, const pxe_gemm_problem *p,
                                       const pxe_gemm_matrix *x, const pxe_gemm_choice *c)
{
    const pxe_gemm_variant *v = c->variant;
    int64_t rows = x == &p->a ? p->m : p->n, tile = x == &p->a ? v->tile_m : c->width;
    *map = *edge_map = (pxe_tensor_map){0};
    if (pxe_gemm_is_across(x)) return describe(map, p, x, p->k, rows, v->tile_k);
    int64_t length = v->math == PTXELEM_MATH_TENSOR_CORE ? x->row_stride / pxe_dtypes[x->dtype].size : p->k;
    if (rows % tile && !v->is_grouped) PXE_TRY(describe(edge_map, p, x, rows, length, rows % tile));
    return rows >= tile || v->is_grouped ? describe(map, p, x, rows, length, tile) : PTXELEM_OK;
}

/* Of an operand that has one tile to meet: whether it is read only once, and is too large to be likely to be in L2.
 * A line of the cache that two boxes share is read twice. */
static bool is_stream(const pxe_gemm_problem *p, const pxe_gemm_matrix *x, int64_t rows, const pxe_gemm_choice *c)
{
    int64_t entries = pxe_gemm_entries(p, x, 0) * pxe_gemm_entries(p, x, 1);
    int64_t pitch = pxe_gemm_is_across(x) ? x->column_stride : x->row_stride;
    bool is_in_l2 = c->fetches_early || (x == &p->a ? c->packs_a : c->packs_b);
    return !c->variant->is_grouped && pitch % PXE_GEMM_LINE == 0 && !is_in_l2 &&
           entries == (int64_t)p->inner * p->outer && entries * rows * p->k >= STREAM_BYTES / pxe_dtypes[x->dtype].size;
}

/* Of a stream that is too large to prefetch whole, one run of each line keeps memory busy from the end of one kernel
 * until the next is under way. A block that fits beside one of the kernel ahead would ask for that too soon. */
static uint32_t early_terms(const pxe_gemm_problem *p, const pxe_gemm_matrix *x, bool is_stream,
                            const pxe_gemm_choice *c)
{
    if (x->is_indirect) return 0;
    if (c->fetches_early) return p->k;
    return is_stream && pxe_gemm_fills_multiprocessor(c) ? (uint32_t)PXE_GEMM_RUN_BYTES / pxe_dtypes[x->dtype].size : 0;
}

static uint8_t way_to_store(const pxe_gemm_problem *p, const pxe_gemm_matrix *x, const pxe_gemm_variant *v)
{
    int64_t size = pxe_dtypes[x->dtype].size;
    bool can_mask = v->deals_triangles || (p->below == INT32_MIN && p->above == INT32_MAX);
    bool has_staging = v->staged && (size == 2 || (size == 1 && pxe_dtypes[v->a_type].size == 1));
    if (!has_staging || !can_mask) return PXE_GEMM_DIRECT;
    bool is_across = pxe_gemm_is_across(x);
    bool has_whole_vectors =
        pxe_gemm_is_aligned(x, p->m, p->n) && (is_across ? p->m : p->n) * size % PXE_GEMM_VECTOR_BYTES == 0;
    if (x == &p->d && size == 2 && has_whole_vectors) return is_across ? PXE_GEMM_BY_TURNED_BOXES : PXE_GEMM_BY_BOXES;
    return x->column_stride == size ? PXE_GEMM_BY_ROWS : PXE_GEMM_DIRECT;
}

ptxelem_status pxe_gemm_add_maps(pxe_gemm_launch *launch, int index, const pxe_gemm_choice *c)
{
    pxe_gemm_problem *p = &launch->problems[index];
    pxe_gemm_maps *maps = &launch->maps[index];
    pxe_gemm_ring *ring = &launch->ring;
    *ring = (pxe_gemm_ring){.stages = (uint32_t)c->stages,
                            .width = (uint32_t)c->width,
                            .stage_bytes = (uint32_t)pxe_gemm_stage_bytes(c),
                            .k_bits = c->k_bits,
                            .m_bits = c->m_bits,
                            .n_bits = c->n_bits};
    PXE_TRY(describe_operand(&maps->a, &launch->edge_maps[0], p, &p->a, c));
    PXE_TRY(describe_operand(&maps->b, &launch->edge_maps[1], p, &p->b, c));

    ring->streams[0] = p->deal.tile_n >= p->n && is_stream(p, &p->a, p->m, c);
    ring->streams[1] = p->deal.tile_m >= p->m && is_stream(p, &p->b, p->n, c);
    ring->early_terms[0] = early_terms(p, &p->a, ring->streams[0], c);
    ring->early_terms[1] = early_terms(p, &p->b, ring->streams[1], c);
    ring->sharers[0] = (uint32_t)pxe_ceil_div(p->n, c->width);
    ring->sharers[1] = (uint32_t)pxe_ceil_div(p->m, c->variant->tile_m);
    for (uint32_t block = 0; block < 1U << c->n_bits; block++) ring->first_sharers[0] |= 1U << (block << c->m_bits);
    ring->first_sharers[1] = (1U << (1U << c->m_bits)) - 1;

    p->before.role = way_to_store(p, &p->before, c->variant);
    p->d.role = way_to_store(p, &p->d, c->variant);
    if (p->d.role == PXE_GEMM_BY_BOXES) return describe(&maps->d, p, &p->d, p->m, p->n, PXE_GEMM_WARP_ROWS);
    maps->d = (pxe_tensor_map){0};
    return PTXELEM_OK;
}
