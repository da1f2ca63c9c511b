/* BLAS level 3, apart from gemm. docs/level3.md has the rules in full.
 *
 * Layout, transposition, `fill` and `unit_diagonal` belong to the views, which may have any strides and alignment.
 * Leading axes are a batch, and those of the inputs broadcast to those of the output. The matrices have one type: f32,
 * f64, or f16 or bf16 with f32 sums. alpha and beta are immediates, or one element in device memory of the type that is
 * summed in. A NULL alpha is 1 and a NULL beta is 0. If alpha is 0 nothing in the inputs reaches the output, and if
 * beta is 0 the output is not read. Neither the other triangle nor a unit diagonal is read or written. The same call
 * gives the same bits. */
#ifndef PTXELEM_LEVEL3_H
#define PTXELEM_LEVEL3_H

#include "options.h"

/* Where the square matrix stands in a product. */
typedef enum ptxelem_side { PTXELEM_LEFT = 0, PTXELEM_RIGHT = 1 } ptxelem_side;

/* c = alpha*a*b + beta*c, or on the right alpha*b*a + beta*c, for a symmetric a that is stored as its upper or lower
 * triangle or in full. */
PTXELEM_API ptxelem_status ptxelem_symm(const ptxelem_tensor *c, ptxelem_side side, const ptxelem_tensor *alpha,
                                        const ptxelem_tensor *a, const ptxelem_tensor *b, const ptxelem_tensor *beta,
                                        const ptxelem_options *options);

/* c = alpha*a*a' + beta*c, for a [..., n, k], on the triangle of c that is stored or, if c is full, on both. */
PTXELEM_API ptxelem_status ptxelem_syrk(const ptxelem_tensor *c, const ptxelem_tensor *alpha, const ptxelem_tensor *a,
                                        const ptxelem_tensor *beta, const ptxelem_options *options);
/* c = alpha*a*b' + alpha*b*a' + beta*c, likewise. */
PTXELEM_API ptxelem_status ptxelem_syr2k(const ptxelem_tensor *c, const ptxelem_tensor *alpha, const ptxelem_tensor *a,
                                         const ptxelem_tensor *b, const ptxelem_tensor *beta,
                                         const ptxelem_options *options);

/* b = alpha*a*b, or on the right alpha*b*a, for an upper or lower a. */
PTXELEM_API ptxelem_status ptxelem_trmm(const ptxelem_tensor *b, ptxelem_side side, const ptxelem_tensor *alpha,
                                        const ptxelem_tensor *a, const ptxelem_options *options);
/* b = alpha*inverse(a)*b, or on the right alpha*b*inverse(a), for an upper or lower a of f32 or f64. A singular a gives
 * infinities or NaN. */
PTXELEM_API ptxelem_status ptxelem_trsm(const ptxelem_tensor *b, ptxelem_side side, const ptxelem_tensor *alpha,
                                        const ptxelem_tensor *a, const ptxelem_options *options);

#endif
