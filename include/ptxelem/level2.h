/* BLAS level 2. docs/level2.md has the rules in full.
 *
 * Layout, transposition, conjugation, `fill` and `unit_diagonal` belong to the views, which may have any strides. The
 * matrix and the vectors have one type: f32, f64, or f16 or bf16 with f32 arithmetic. alpha and beta are immediates or
 * one element in device memory, of that type or the arithmetic's; a NULL alpha is 1 and a NULL beta is 0. If alpha is 0
 * the inputs are not read, and if beta is 0 the output is not. Neither the other triangle nor a unit diagonal is read
 * or written. The same call gives the same bits. */
#ifndef PTXELEM_LEVEL2_H
#define PTXELEM_LEVEL2_H

#include "options.h"

/* y = alpha*a*x + beta*y, for a [..., m, k], x [..., k] and y [..., m]. The leading axes of a and x broadcast to those
 * of y. Complex types too. */
PTXELEM_API ptxelem_status ptxelem_gemv(const ptxelem_tensor *y, const ptxelem_tensor *alpha, const ptxelem_tensor *a,
                                        const ptxelem_tensor *x, const ptxelem_tensor *beta,
                                        const ptxelem_options *options);
/* The same for one symmetric matrix, stored as its upper or lower triangle or in full. */
PTXELEM_API ptxelem_status ptxelem_symv(const ptxelem_tensor *y, const ptxelem_tensor *alpha, const ptxelem_tensor *a,
                                        const ptxelem_tensor *x, const ptxelem_tensor *beta,
                                        const ptxelem_options *options);

/* x = a*x, for an upper or lower a. Complex types too. */
PTXELEM_API ptxelem_status ptxelem_trmv(const ptxelem_tensor *x, const ptxelem_tensor *a,
                                        const ptxelem_options *options);
/* x = inverse(a)*x, for an upper or lower a of f32 or f64. A singular a gives infinities or NaN. */
PTXELEM_API ptxelem_status ptxelem_trsv(const ptxelem_tensor *x, const ptxelem_tensor *a,
                                        const ptxelem_options *options);

/* a += alpha*x*y' */
PTXELEM_API ptxelem_status ptxelem_ger(const ptxelem_tensor *a, const ptxelem_tensor *alpha, const ptxelem_tensor *x,
                                       const ptxelem_tensor *y, const ptxelem_options *options);
/* a += alpha*x*x', on the triangle that is stored or, if a is full, on both */
PTXELEM_API ptxelem_status ptxelem_syr(const ptxelem_tensor *a, const ptxelem_tensor *alpha, const ptxelem_tensor *x,
                                       const ptxelem_options *options);
/* a += alpha*x*y' + alpha*y*x', likewise */
PTXELEM_API ptxelem_status ptxelem_syr2(const ptxelem_tensor *a, const ptxelem_tensor *alpha, const ptxelem_tensor *x,
                                        const ptxelem_tensor *y, const ptxelem_options *options);

#endif
