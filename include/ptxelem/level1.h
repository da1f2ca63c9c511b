/* BLAS level 1. docs/level1.md has the rules in full. BLAS's copy is ptxelem_copy.
 *
 * A vector has rank 1 and any increment; ptxelem_vector makes one. The vectors of a call have one length and one type:
 * f32, f64, c64, c128, or f16 or bf16 with f32 arithmetic. A scalar is an immediate or one element in device memory.
 * A result is one element in device memory. The same call gives the same bits. */
#ifndef PTXELEM_LEVEL1_H
#define PTXELEM_LEVEL1_H

#include "options.h"

/* y += alpha*x. A NULL alpha is 1. If alpha is 0, x is not read. */
PTXELEM_API ptxelem_status ptxelem_axpy(const ptxelem_tensor *y, const ptxelem_tensor *alpha, const ptxelem_tensor *x,
                                        const ptxelem_options *options);
/* x *= alpha. A complex x takes a real or a complex alpha. */
PTXELEM_API ptxelem_status ptxelem_scal(const ptxelem_tensor *x, const ptxelem_tensor *alpha,
                                        const ptxelem_options *options);
/* x, y = y, x */
PTXELEM_API ptxelem_status ptxelem_swap(const ptxelem_tensor *x, const ptxelem_tensor *y,
                                        const ptxelem_options *options);
/* x, y = c*x + s*y, c*y - s*x, for real c and s */
PTXELEM_API ptxelem_status ptxelem_rot(const ptxelem_tensor *x, const ptxelem_tensor *y, const ptxelem_tensor *c,
                                       const ptxelem_tensor *s, const ptxelem_options *options);

/* ---- Sums. The result of f16 or bf16 vectors may be f32. ---- */

/* result = the sum of x*y. dotu is the same, under BLAS's name for complex vectors. */
PTXELEM_API ptxelem_status ptxelem_dot(const ptxelem_tensor *result, const ptxelem_tensor *x, const ptxelem_tensor *y,
                                       const ptxelem_options *options);
PTXELEM_API ptxelem_status ptxelem_dotu(const ptxelem_tensor *result, const ptxelem_tensor *x, const ptxelem_tensor *y,
                                        const ptxelem_options *options);
/* result = the sum of conj(x)*y */
PTXELEM_API ptxelem_status ptxelem_dotc(const ptxelem_tensor *result, const ptxelem_tensor *x, const ptxelem_tensor *y,
                                        const ptxelem_options *options);
/* result = the Euclidean norm, which is real. Nothing overflows or underflows on the way. */
PTXELEM_API ptxelem_status ptxelem_nrm2(const ptxelem_tensor *result, const ptxelem_tensor *x,
                                        const ptxelem_options *options);
/* result = the sum of |re x| + |im x|, which is real */
PTXELEM_API ptxelem_status ptxelem_asum(const ptxelem_tensor *result, const ptxelem_tensor *x,
                                        const ptxelem_options *options);

/* ---- The first index, from 0, of the largest or smallest |re x| + |im x|, as i32 or i64. NaN wins both. ---- */

PTXELEM_API ptxelem_status ptxelem_iamax(const ptxelem_tensor *index, const ptxelem_tensor *x,
                                         const ptxelem_options *options);
PTXELEM_API ptxelem_status ptxelem_iamin(const ptxelem_tensor *index, const ptxelem_tensor *x,
                                         const ptxelem_options *options);

#endif
