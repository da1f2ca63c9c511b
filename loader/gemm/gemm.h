/* Matrix products: the table of kernels, and the way in for operations that are built on them. */
#ifndef PXE_GEMM_H
#define PXE_GEMM_H

#include "core/run.h"
#include "gemm_arguments.h"
#include "ptxelem/gemm.h"
#include "tensor/dtype.h"
#include "tensor/layout.h"

/* Kernels add offsets within a tile to a row or a column, in 32 bits with a sign. */
#define PXE_GEMM_MAX_EXTENT (((int64_t)1 << 31) - (1 << 16))

/* Far above any real address. It stands in for the one that a plan was not given. */
#define PXE_GEMM_NOWHERE ((uint64_t)1 << 54)

/* A row of codegen/catalog/gemm/variant.py, which says what the fields mean. */
typedef struct {
    const pxe_kernel *kernel; /* NULL if this build has no target for it */
    uint8_t loop, a_type, b_type, math, a_order, b_order, staged;
    bool splits, can_halve, can_fetch_early, rereads_a, is_grouped, is_gram, deals_triangles, a_may_have_structure,
        b_may_have_structure;
    int32_t turns, most_trim, tile_m, tile_n, tile_k, part_k, teams, resident, shared_bytes, stage_bytes;
    int32_t cost_row;
    const char *cost_name;
} pxe_gemm_variant;

extern const pxe_gemm_variant pxe_gemm_variants[];
extern const int pxe_gemm_variant_count;
extern const pxe_kernel *const pxe_gemm_merges[PXE_DTYPE_COUNT], *const pxe_gemm_conversions[PXE_DTYPE_COUNT];

extern const pxe_kernel *const pxe_gemm_gathers[PXE_DTYPE_COUNT], *const pxe_gemm_expansions[PXE_DTYPE_COUNT];

static inline ptxelem_dtype pxe_gemm_sum_type(int32_t dtype)
{
    return pxe_dtypes[dtype].size < sizeof(float) ? PTXELEM_F32 : (ptxelem_dtype)dtype;
}

/* The bits of a cluster's blocks along m, n and k. */
typedef struct {
    uint8_t m, n, k;
} pxe_gemm_cluster;

enum { PXE_GEMM_CLUSTER_FORMS = 9 };
extern const pxe_gemm_cluster pxe_gemm_clusters[PXE_GEMM_CLUSTER_FORMS];

/* Overrides the cost model, for tests and tuning. A field that is 0 is left to it. */
typedef struct {
    const pxe_gemm_variant *variant;
    int32_t splits;
    int32_t cluster;       /* its form, from 1 */
    int32_t is_transposed; /* the variant works on the transpose of the problem */
    int32_t tail;          /* the tiles that are split; the last round of them if it is 0 */
    int32_t packs_all, is_alone;
    int32_t trim; /* columns left off each tile of the variant, which has all of them if this is 0 */
} pxe_gemm_force;

/* All three public functions. With `arrays`, there is one problem and `count` is the length of the arrays. */
ptxelem_status pxe_gemm_forced(int64_t count, const ptxelem_gemm_problem *problems, const ptxelem_gemm_arrays *arrays,
                               const pxe_gemm_force *force, const ptxelem_options *options);

/* ---- One checked product ---- */

enum {
    PXE_GEMM_D,
    PXE_GEMM_BEFORE,
    PXE_GEMM_A,
    PXE_GEMM_B,
    PXE_GEMM_C,
    PXE_GEMM_BIAS,
    PXE_GEMM_A_SCALE,
    PXE_GEMM_B_SCALE,
    PXE_GEMM_ALPHA,
    PXE_GEMM_BETA,
    PXE_GEMM_D_SCALE,
    PXE_GEMM_OPERANDS
};

enum { PXE_GEMM_SLOT_A, PXE_GEMM_SLOT_B, PXE_GEMM_SLOT_BEFORE, PXE_GEMM_SLOT_D, PXE_GEMM_SLOT_TERMS };
enum { PXE_GEMM_MATRICES = 8 };

typedef struct {
    pxe_gemm_problem problem; /* with no deal, and no batch until pxe_gemm_each_piece gives it one */
    pxe_layout batch;         /* strides in bytes, in the order of pxe_gemm_matrix_at */
    bool is_empty;
} pxe_gemm_call;

/* Checks a product and describes it. `arrays` and `count` are for an indirect one, or else NULL and 0. */
ptxelem_status pxe_gemm_check(pxe_gemm_call *call, pxe_operand operands[PXE_GEMM_OPERANDS],
                              const ptxelem_gemm_problem *given, const ptxelem_gemm_arrays *arrays, int64_t count,
                              const ptxelem_options *options);

/* a, b, before, d and the terms, by number. */
static inline pxe_gemm_matrix *pxe_gemm_matrix_at(pxe_gemm_problem *p, int index)
{
    pxe_gemm_matrix *const named[] = {&p->a, &p->b, &p->before, &p->d};
    return index < (int)PXE_COUNT(named) ? named[index] : &p->terms[index - (int)PXE_COUNT(named)];
}

/* Visits problems that cover the call, each with the two longest of its batch axes. */
typedef ptxelem_status pxe_gemm_visitor(pxe_sink *sink, const pxe_gemm_problem *problem, const void *context);
ptxelem_status pxe_gemm_each_piece(pxe_sink *sink, const pxe_gemm_call *call, pxe_gemm_visitor *visit,
                                   const void *context);

/* A plan without addresses also loads, and finds the scratch for, what misaligned operands would run. */
ptxelem_status pxe_gemm_visit_at_any_alignment(pxe_sink *sink, const pxe_gemm_problem *problem, pxe_gemm_visitor *visit,
                                               const void *context);

/* The fill of the transpose. */
static inline uint8_t pxe_gemm_other_fill(uint8_t fill) { return fill ? PTXELEM_UPPER + PTXELEM_LOWER - fill : fill; }

/* d' = b'*a', with all that goes with it. */
void pxe_gemm_transpose(pxe_gemm_problem *problem);

/* The launches of a problem whose d is not empty. `force` is a pxe_gemm_force, or NULL. */
ptxelem_status pxe_gemm_emit(pxe_sink *sink, const pxe_gemm_problem *problem, const void *force);

/* What it would take. The scratch is more than the sink has left only if there is no other way. */
typedef struct {
    size_t scratch;
    double clocks;
} pxe_gemm_outlook;

pxe_gemm_outlook pxe_gemm_outlook_of(const pxe_sink *sink, const pxe_gemm_problem *problem);

/* The launches of several calls that are independent of each other. `forced` is a grouped kernel, or NULL. */
ptxelem_status pxe_gemm_emit_group(pxe_sink *sink, const pxe_gemm_call *calls, size_t count,
                                   const pxe_gemm_variant *forced);

#endif
