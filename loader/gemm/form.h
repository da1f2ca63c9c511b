/* The normal form of a problem, and the few facts about it that the choice of kernel depends on. */
#ifndef PXE_GEMM_FORM_H
#define PXE_GEMM_FORM_H

#include "gemm/gemm.h"

/* The skews at which lines start within a sector: some of them, because of the pitch, or all, because of the address.
 */
enum { PXE_GEMM_CUT_SKEW = 3, PXE_GEMM_SHIFTED_SKEW = 6 };

/* An operand of the product. These structs have no padding, so that they can be compared as bytes. */
typedef struct {
    int64_t rows;    /* m or n */
    int64_t entries; /* of the batch that differ from each other */
    int64_t gap;     /* bytes between lines, up to a cache line */
    uint8_t type, order;
    uint8_t skew;       /* the halvings of a cache line until it divides the pitch, or one of those above */
    uint8_t is_aligned; /* its lines are whole vectors that ascend, as the tensor copy engine needs */
    uint8_t is_indirect;
    uint8_t fill, structure, is_output;
} pxe_gemm_side;

typedef struct {
    pxe_gemm_side a, b;
    int64_t k, entries;
    int16_t d_skew, d_gap;
    int32_t vectors; /* the bias and the scales, which are seldom whole matrices */
    uint8_t d_size;
    uint8_t d_is_across; /* its columns are closer to contiguous than its rows */
    uint8_t d_is_aligned;
    uint8_t terms; /* c, and a second output */
    uint8_t has_gelu;
    uint8_t math;
    uint8_t d_fill;
    uint8_t relation; /* of a and b */
} pxe_gemm_shape;

/* Takes batch axes into m or n where the strides allow, and gives axes of extent 1 the strides that suit kernels. */
void pxe_gemm_normalise(pxe_gemm_problem *problem);

pxe_gemm_shape pxe_gemm_shape_of(const pxe_sink *sink, const pxe_gemm_problem *problem, ptxelem_math math);
pxe_gemm_shape pxe_gemm_transposed_shape(const pxe_gemm_shape *shape);

/* Whether the columns of the matrix, which for a and b is the way across k, are closer to contiguous than its rows. */
bool pxe_gemm_is_across(const pxe_gemm_matrix *x);
bool pxe_gemm_is_aligned(const pxe_gemm_matrix *x, int64_t rows, int64_t columns);

static inline bool pxe_gemm_is_nowhere(uint64_t address) { return address >= PXE_GEMM_NOWHERE / 2; }

static inline bool pxe_gemm_lacks_address(const pxe_gemm_problem *p)
{
    return pxe_gemm_is_nowhere(p->a.address) || pxe_gemm_is_nowhere(p->b.address) || pxe_gemm_is_nowhere(p->d.address);
}

/* Upper or lower if d is square and just that triangle is stored. */
uint8_t pxe_gemm_fill_of_d(const pxe_gemm_problem *problem);

/* a or b, which has that many rows, as a tensor of rank 4. */
ptxelem_tensor pxe_gemm_view_of(const pxe_gemm_problem *problem, const pxe_gemm_matrix *x, int64_t rows);

/* Entries along a batch axis that differ from each other. */
static inline int64_t pxe_gemm_entries(const pxe_gemm_problem *p, const pxe_gemm_matrix *x, int axis)
{
    return x->batch_strides[axis] ? (axis ? p->outer : p->inner) : 1;
}

#endif
