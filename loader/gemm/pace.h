/* For the cost model: measures of a product, and how long one block takes over its parts. */
#ifndef PXE_GEMM_PACE_H
#define PXE_GEMM_PACE_H

#include <math.h>

#include "gemm/cost.h"
#include "gemm/deal.h"

static const double L2_BYTES = 4 << 20;  /* a problem that is smaller is taken to be in L2 */
static const double SECOND_READ = 0.058; /* the share of a symmetric operand that L2 does not keep */

/* One block's work on an item. */
typedef struct {
    double step, lone_step; /* its share of a full multiprocessor's time, and its time when it has one to itself */
    double item, lone_item; /* the same, for what is not steps */
} pxe_gemm_pace;

pxe_gemm_pace pxe_gemm_pace_of(const pxe_gemm_model *model, const pxe_gemm_shape *shape, const pxe_gemm_choice *c,
                               bool is_split);

/* The share of the terms that is summed, if tiles end at the diagonal of a triangular operand. */
static inline double share_of_terms(const pxe_gemm_shape *shape, const pxe_gemm_choice *c)
{
    const pxe_gemm_variant *v = c->variant;
    const pxe_gemm_side *triangle = v->deals_triangles ? pxe_gemm_triangular_side(shape) : NULL;
    int64_t height = pxe_max(triangle == &shape->a ? v->tile_m << c->m_bits : v->tile_n << c->n_bits, v->tile_k);
    return triangle ? fmin(0.5 + 0.5 * (double)height / (double)shape->k, 1) : 1;
}

static inline double passes_of(const pxe_gemm_shape *shape) { return shape->relation == PXE_GEMM_PARTNERS ? 2 : 1; }

static inline double bytes_read(const pxe_gemm_shape *shape, const pxe_gemm_variant *v)
{
    const pxe_gemm_side *a = &shape->a, *b = &shape->b, *square = a->structure ? a : b;
    double rows = (double)a->entries * (double)a->rows / (a->fill ? 2 : 1);
    if (shape->relation != PXE_GEMM_TWINS) rows += (double)b->entries * (double)b->rows / (b->fill ? 2 : 1);
    if (square->structure == PXE_GEMM_SYMMETRIC && square->rows > v->tile_k)
        rows += (double)square->entries * (double)square->rows / 2 * (v->loop == PXE_GEMM_SMALL ? SECOND_READ : 1);
    return passes_of(shape) * rows * (double)shape->k * pxe_dtypes[v->a_type].size;
}

static inline double bytes_written(const pxe_gemm_shape *shape)
{
    return (double)shape->entries * (double)shape->a.rows * (double)shape->b.rows * shape->d_size /
           (shape->d_fill ? 2 : 1);
}

/* The mean skew of the lines that the kernel reads, where so many are of a and so many of b. */
static inline double skew_of(const pxe_gemm_shape *shape, const pxe_gemm_choice *c, double of_a, double of_b)
{
    return ((c->packs_a ? 0 : shape->a.skew * of_a) + (c->packs_b ? 0 : shape->b.skew * of_b)) / (of_a + of_b);
}

static inline int64_t d_line_bytes(const pxe_gemm_shape *shape)
{
    return (shape->d_is_across ? shape->a.rows : shape->b.rows) * shape->d_size;
}

/* Whether d goes out in whole vectors by way of shared memory. Its c and bias are then likely to come in that way. */
static inline bool is_boxed(const pxe_gemm_shape *shape, const pxe_gemm_variant *v)
{
    return v->staged == PXE_GEMM_BY_TURNED_BOXES && shape->d_size == 2 && shape->d_is_aligned &&
           d_line_bytes(shape) % VECTOR_BYTES == 0;
}

static inline bool uses_fma_units(const pxe_gemm_variant *v)
{
    return !v->math && (v->a_type == PTXELEM_F32 || v->a_type == PTXELEM_C64);
}

#endif
