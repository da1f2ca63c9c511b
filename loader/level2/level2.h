/* What the operations of BLAS level 2 share: their kernels, their checks, and the normal form of a matrix. */
#ifndef PXE_LEVEL2_H
#define PXE_LEVEL2_H

#include <stdlib.h>

#include "core/run.h"
#include "level2_arguments.h"
#include "ptxelem/level2.h"
#include "tensor/dtype.h"
#include "tensor/layout.h"

/* By element type, and NULL where there is none. */
typedef const pxe_kernel *pxe_level2_kernels[PXE_DTYPE_COUNT];

extern const pxe_level2_kernels pxe_gemv_dots_kernels, pxe_gemv_axpys_kernels, pxe_gemv_merge_kernels;
extern const pxe_level2_kernels pxe_symv_kernels, pxe_ger_kernels, pxe_syr2_kernels, pxe_trsv_kernels;
extern const pxe_level2_kernels pxe_gemv_shallow_kernels, pxe_gemv_deep_kernels;
extern const pxe_level2_kernels pxe_symv_shallow_kernels, pxe_symv_deep_kernels;
extern const pxe_kernel pxe_kernel_trsv_b128_clear;

static inline ptxelem_dtype pxe_level2_arithmetic(int32_t dtype)
{
    return dtype == PTXELEM_F16 || dtype == PTXELEM_BF16 ? PTXELEM_F32 : (ptxelem_dtype)dtype;
}

/* Takes scratch for the tickets and the unknowns of a solve in one launch, and emits what sets its every bit. */
ptxelem_status pxe_level2_take_board(pxe_sink *sink, uint64_t *board, int64_t bytes);

/* ---- Checks ---- */

typedef enum {
    PXE_LEVEL2_BATCH,     /* full, with any leading axes */
    PXE_LEVEL2_GENERAL,   /* full */
    PXE_LEVEL2_SYMMETRIC, /* square, with any fill and a stored diagonal */
    PXE_LEVEL2_TRIANGULAR /* square, and upper or lower */
} pxe_level2_structure;

/* Also replaces NULL options with the defaults. `kernels` says which types the operation has. */
ptxelem_status pxe_level2_check_matrix(pxe_operand *a, pxe_level2_structure structure, const pxe_level2_kernels kernels,
                                       const ptxelem_options **options);

typedef enum { PXE_LEVEL2_ROWS = -2, PXE_LEVEL2_COLUMNS = -1 } pxe_level2_axis;

static inline int64_t pxe_level2_extent(const ptxelem_tensor *a, pxe_level2_axis axis)
{
    return a->shape[a->rank + axis];
}

/* The vector has the type of a, an element for each of its rows or columns, and leading axes only if `is_batch`. */
ptxelem_status pxe_level2_check_vector(pxe_operand *x, const pxe_operand *a, pxe_level2_axis axis, bool is_batch,
                                       const ptxelem_options *options);

/* `scalar` comes in as the immediate that an operand with no tensor stands for. */
ptxelem_status pxe_level2_check_scalar(pxe_level2_scalar *scalar, pxe_operand *operand, int32_t dtype,
                                       const ptxelem_options *options);

/* The immediate 1. The immediate 0 is all zeros. */
pxe_level2_scalar pxe_level2_one(int32_t dtype);

/* Refuses overlap of the first operand, which is the output, with any other. Then runs the body, if there is an
 * element to write. */
ptxelem_status pxe_level2_run(const pxe_operand *operands, size_t count,
                              ptxelem_status (*body)(pxe_sink *sink, const void *problem), const void *problem,
                              const ptxelem_options *options);

/* ---- Normal form ---- */

/* The last two axes of a tensor, as lines that ascend in memory. */
typedef struct {
    pxe_level2_matrix matrix;
    int32_t dtype;
    uint64_t address;
    bool lines_are_rows;
    bool is_reversed; /* on both axes, so its vectors must be too */
} pxe_level2_form;

/* Short lines that lie far apart. A prefetch of one brings in more than its loads would. */
static inline bool pxe_level2_has_stray_lines(const pxe_level2_matrix *m)
{
    const int64_t most = 2 * (int64_t)SECTOR_BYTES;
    return m->columns < most && m->columns * m->step < most &&
           llabs(m->pitch) > pxe_max(most, 2 * m->columns * m->step);
}

typedef struct {
    uint64_t address;
    int64_t stride; /* in bytes */
} pxe_level2_vector;

pxe_level2_form pxe_level2_form_of(const ptxelem_tensor *a, ptxelem_triangle fill);

/* The last axis of a tensor. */
pxe_level2_vector pxe_level2_vector_of(const ptxelem_tensor *x, bool is_reversed);

#endif
