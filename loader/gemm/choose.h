/* The choice of kernel and launch for a product, by an estimate of its time. */
#ifndef PXE_GEMM_CHOOSE_H
#define PXE_GEMM_CHOOSE_H

#include "gemm/packed.h"

typedef struct {
    const pxe_gemm_variant *variant;
    bool is_transposed;              /* what follows is of the transposed problem */
    bool packs_a, packs_b;           /* into scratch, in the type and the order that the kernel takes */
    bool packs_all;                  /* even what the kernel could read where it is, if that is misaligned */
    bool fetches_early;              /* the blocks share out a prefetch of a and b, before they wait */
    bool is_alone;                   /* a block takes the shared memory of two, for a deeper ring */
    bool expands;                    /* a triangular or symmetric operand is first written out as a plain one */
    uint32_t m_bits, n_bits, k_bits; /* of the cluster */
    int32_t width;                   /* of a tile, which may be less than the variant's */
    int32_t stages;
    int64_t slots;         /* items that the device works on at once */
    int64_t whole, tail;   /* tiles that are not split, and that are */
    int64_t splits, chunk; /* of each tail tile, and the terms in one */
    size_t scratch;
    double clocks;
} pxe_gemm_choice;

/* What a choice depends on, beside the shapes. */
typedef struct {
    int64_t budget, multiprocessors, capability, has_clusters, portable;
} pxe_gemm_circumstances;

pxe_gemm_circumstances pxe_gemm_circumstances_of(const pxe_sink *sink);

/* The fastest that fits in the sink's scratch, or else the one that needs least. */
ptxelem_status pxe_gemm_choose(pxe_gemm_choice *choice, const pxe_sink *sink, const pxe_gemm_shape *shape,
                               const pxe_gemm_force *force);

/* For tuning: all that the search would estimate, and the grouped kernels too. Returns how many. */
size_t pxe_gemm_list_choices(pxe_gemm_choice *list, size_t room, const pxe_sink *sink, const pxe_gemm_shape *shape);

/* The variant as it is for a member of a group, if it can take the problem without packing. */
bool pxe_gemm_choose_member(pxe_gemm_choice *choice, const pxe_sink *sink, const pxe_gemm_shape *shape,
                            const pxe_gemm_variant *variant);

/* The grouped kernel that is fastest for problems of one type and layout, or NULL if they are faster one by one. */
const pxe_gemm_variant *pxe_gemm_choose_group(const pxe_sink *sink, const pxe_gemm_shape *shapes, int count);

static inline uint32_t pxe_gemm_cluster_bits(const pxe_gemm_choice *c) { return c->m_bits + c->n_bits + c->k_bits; }

static inline bool pxe_gemm_is_wide_cluster(const pxe_gemm_choice *c) { return pxe_gemm_cluster_bits(c) > 1; }

/* No other block fits on its multiprocessor, not even one of the kernel ahead. */
static inline bool pxe_gemm_fills_multiprocessor(const pxe_gemm_choice *c)
{
    return c->variant->resident == 1 || c->is_alone;
}

/* The shared memory in which a block receives the sums of half its tile. */
static inline int32_t pxe_gemm_exchange_bytes(const pxe_gemm_choice *c)
{
    return c->k_bits ? c->variant->tile_m / 2 * c->width * (int32_t)sizeof(float) : 0;
}

static inline int32_t pxe_gemm_stage_bytes(const pxe_gemm_choice *c)
{
    return c->variant->stage_bytes - (c->variant->tile_n - c->width) * PXE_GEMM_LINE;
}

/* Whether a and b are one matrix, and one copy of it serves both. */
static inline bool pxe_gemm_packs_once(const pxe_gemm_shape *shape, const pxe_gemm_choice *c)
{
    return shape->relation == PXE_GEMM_TWINS && c->packs_a && c->packs_b && c->variant->a_order == c->variant->b_order;
}

#endif
