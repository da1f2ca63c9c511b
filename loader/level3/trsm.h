/* The triangular solve: the table of kernels, and the choice among them. */
#ifndef PXE_TRSM_H
#define PXE_TRSM_H

#include "level3/level3.h"
#include "trsm_arguments.h"

/* A row of codegen/catalog/trsm, which says what the costs mean. */
typedef struct {
    const pxe_kernel *kernel;
    uint8_t dtype;
    int32_t rows, columns; /* of a tile */
    int32_t teams;         /* in a block, each with a tile */
    int32_t shared_bytes;
    int32_t chain_shared_bytes; /* when it solves more rows than a tile has, or 0 if it cannot */
    struct {
        double lone, busy, link, square;
    } cost;
} pxe_trsm_variant;

extern const pxe_trsm_variant pxe_trsm_variants[];
extern const int pxe_trsm_variant_count;

/* Overrides the cost model, for tests and tuning. A field that is 0 is left to it. */
typedef struct {
    const pxe_trsm_variant *variant;
    int64_t most_rows; /* that one launch solves */
} pxe_trsm_force;

/* The public function. `force` may be NULL. */
ptxelem_status pxe_trsm_forced(const ptxelem_tensor *b, ptxelem_side side, const ptxelem_tensor *alpha,
                               const ptxelem_tensor *a, const pxe_trsm_force *force, const ptxelem_options *options);

/* The kernel that solves `rows` rows of the problem in one launch, or NULL if they are better cut in two. */
const pxe_trsm_variant *pxe_trsm_choose(const pxe_sink *sink, const pxe_gemm_problem *p, int64_t rows,
                                        const pxe_trsm_force *force);

/* The rows above that cut. */
int64_t pxe_trsm_cut(int64_t rows);

/* Strips of a tile's width, in the whole batch. */
static inline int64_t pxe_trsm_chains(const pxe_trsm_variant *v, const pxe_gemm_problem *p)
{
    return pxe_ceil_div(p->n, v->columns) * p->inner * p->outer;
}

/* The scratch of one launch. */
int64_t pxe_trsm_board_bytes(const pxe_trsm_variant *v, const pxe_gemm_problem *p, int64_t rows);

#endif
