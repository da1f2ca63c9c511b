/* What the operations of BLAS level 3 share: their checks, which put each in the form of a product. */
#ifndef PXE_LEVEL3_H
#define PXE_LEVEL3_H

#include "gemm/gemm.h"
#include "ptxelem/level3.h"

enum {
    PXE_LEVEL3_SOLVED_TYPES = 1U << PTXELEM_F32 | 1U << PTXELEM_F64,
    PXE_LEVEL3_TYPES = PXE_LEVEL3_SOLVED_TYPES | 1U << PTXELEM_F16 | 1U << PTXELEM_BF16,
};

enum { PXE_LEVEL3_OUTPUT, PXE_LEVEL3_A, PXE_LEVEL3_B, PXE_LEVEL3_ALPHA, PXE_LEVEL3_BETA, PXE_LEVEL3_OPERANDS };

/* In the product, alpha is factors[0], and k is 0 if that is an immediate 0. */
typedef struct {
    pxe_operand operands[PXE_LEVEL3_OPERANDS];
    const ptxelem_options *options; /* never NULL */
    pxe_gemm_call product;
} pxe_level3_call;

/* For trmm and trsm, as b = alpha*a*b; a call on the right is transposed into one on the left. So a is m x m with its
 * fill and structure, d is the m x n output, and b is the transpose of d. `types` has a bit for each that is allowed.
 */
ptxelem_status pxe_level3_check_triangular(pxe_level3_call *call, const ptxelem_tensor *b, ptxelem_side side,
                                           const ptxelem_tensor *alpha, const ptxelem_tensor *a, uint32_t types,
                                           const ptxelem_options *options);

/* For symm, which is also brought to the left. */
ptxelem_status pxe_level3_check_symmetric(pxe_level3_call *call, ptxelem_side side, const ptxelem_gemm_problem *given,
                                          const ptxelem_options *options);

/* For syrk and syr2k, as c = alpha*a*b' + beta*c on the stored part of c. syrk has no b, and a stands for it. */
ptxelem_status pxe_level3_check_update(pxe_level3_call *call, bool has_b, const ptxelem_gemm_problem *given,
                                       const ptxelem_options *options);

/* Unless the output is empty, visits problems that cover the batch. */
ptxelem_status pxe_level3_run(const pxe_level3_call *call, pxe_gemm_visitor *visit, const void *context);

enum { PXE_LEVEL3_LEAST_SCRATCH = 256 << 10 }; /* smaller parts would save little memory, for many launches */

/* Work that needs less scratch for fewer entries of the batch, or for fewer columns of a d that is also b. */
typedef struct {
    size_t (*scratch_of)(const pxe_sink *sink, const pxe_gemm_problem *problem);
    pxe_gemm_visitor *emit;
    const void *context;
    bool cuts_columns;
} pxe_level3_parts;

/* A visitor whose context is that. It cuts the problem until the parts fit in the sink's scratch. */
ptxelem_status pxe_level3_emit_in_parts(pxe_sink *sink, const pxe_gemm_problem *problem, const void *context);

/* The public functions, with the cost model overridden for tests and tuning. The output is given->d. */
ptxelem_status pxe_symm_forced(ptxelem_side side, const ptxelem_gemm_problem *given, const pxe_gemm_force *force,
                               const ptxelem_options *options);
ptxelem_status pxe_trmm_forced(ptxelem_side side, const ptxelem_gemm_problem *given, const pxe_gemm_force *force,
                               const ptxelem_options *options);
ptxelem_status pxe_syrk_forced(bool has_b, const ptxelem_gemm_problem *given, const pxe_gemm_force *force,
                               const ptxelem_options *options);

#endif
