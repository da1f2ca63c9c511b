/* Matrix products. docs/gemm.md has the rules in full.
 *
 * Layout, transposition and conjugation belong to the views, which may have any strides and alignment.
 *
 *   a and b                    summed in   d and `before`                  c and bias
 *   f16, or bf16               f32         f16, bf16, f32, e4m3 or e5m2    f16, bf16 or f32
 *   e4m3 or e5m2, in any pair  f32         the same                        the same
 *   f32                        f32         the same                        the same
 *   f64, c64 or c128           that type   that type                       that type
 *
 * alpha and beta are immediates, or one element in device memory of the type that is summed in. A NULL alpha is 1 and a
 * NULL beta is 0. If beta is 0, c is not read; if alpha is 0, nothing in a or b reaches d. The same call gives the same
 * bits. */
#ifndef PTXELEM_GEMM_H
#define PTXELEM_GEMM_H

#include "options.h"

typedef enum ptxelem_activation {
    PTXELEM_NO_ACTIVATION = 0,
    PTXELEM_RELU = 1,
    PTXELEM_GELU = 2,
    PTXELEM_GELU_TANH = 3
} ptxelem_activation;

/* before = alpha*a_scale*b_scale*(a*b) + beta*c + bias
 * d = d_scale*activation(before)
 *
 * NULL or all zeros means none of it. The scales have the type that is summed in. Complex types take neither an
 * activation nor a scale for each row or column. */
typedef struct ptxelem_epilogue {
    const ptxelem_tensor *a_scale; /* a scalar, or [..., m, 1] for one to each row of a */
    const ptxelem_tensor *b_scale; /* a scalar, or [..., 1, n] for one to each column of b */
    const ptxelem_tensor *bias;    /* broadcasts to d: [n] has a value for each column, and [m, 1] for each row */
    const ptxelem_tensor *before;  /* a second output, of the shape of d */
    const ptxelem_tensor *d_scale; /* a scalar */
    int32_t activation;            /* a ptxelem_activation */
    uint32_t reserved[5];          /* must be zero */
} ptxelem_epilogue;

/* d = epilogue(alpha*a*b + beta*c), for a [..., m, k], b [..., k, n] and d [..., m, n]. The leading axes of a and b,
 * and all axes of c, broadcast to those of d. c may be d itself, which is what a NULL c means. */
PTXELEM_API ptxelem_status ptxelem_gemm(const ptxelem_tensor *d, const ptxelem_tensor *alpha, const ptxelem_tensor *a,
                                        const ptxelem_tensor *b, const ptxelem_tensor *beta, const ptxelem_tensor *c,
                                        const ptxelem_epilogue *epilogue, const ptxelem_options *options);

/* The arguments of one ptxelem_gemm. */
typedef struct ptxelem_gemm_problem {
    const ptxelem_tensor *d, *alpha, *a, *b, *beta, *c;
    const ptxelem_epilogue *epilogue;
} ptxelem_gemm_problem;

/* Products of any sizes, run side by side. No output may overlap an operand of another product. */
PTXELEM_API ptxelem_status ptxelem_gemm_grouped(int64_t count, const ptxelem_gemm_problem *problems,
                                                const ptxelem_options *options);

/* Arrays in device memory, each with the address of element 0 of `count` matrices. */
typedef struct ptxelem_gemm_arrays {
    void *const *d;
    const void *const *a, *const *b, *const *c;
} ptxelem_gemm_arrays;

/* `count` products of one size. An operand that has an array takes only its type, shape and strides from its view in
 * `problem`, which has rank 2 and may have NULL data. One that has none is shared by all products, or has a leading
 * axis of `count`, as must an output. The matrices that the arrays point to cannot be checked. */
PTXELEM_API ptxelem_status ptxelem_gemm_indirect(int64_t count, const ptxelem_gemm_problem *problem,
                                                 const ptxelem_gemm_arrays *arrays, const ptxelem_options *options);

#endif
