/* Elementwise operations. docs/elementwise.md has the types of each and the rules in full.
 *
 * Inputs broadcast to the output's shape, and any of them may be an immediate. Operands may have any strides, and an
 * output may be exactly an input. A scalar such as `scale` is an immediate or one element in device memory.
 * If the outputs are lists, the operation is applied item by item, and an input that is not a list serves them all. */
#ifndef PTXELEM_MAP_H
#define PTXELEM_MAP_H

#include "functions.h"
#include "options.h"

/* ---- Ternary ---- */

/* y = min(max(x, lo), hi) */
PTXELEM_API ptxelem_status ptxelem_clamp(const ptxelem_tensor *y, const ptxelem_tensor *x, const ptxelem_tensor *lo,
                                         const ptxelem_tensor *hi, const ptxelem_options *options);
/* y = a*b + c, rounded once */
PTXELEM_API ptxelem_status ptxelem_fma(const ptxelem_tensor *y, const ptxelem_tensor *a, const ptxelem_tensor *b,
                                       const ptxelem_tensor *c, const ptxelem_options *options);
/* y = a + scale*b*c. A NULL scale is 1. */
PTXELEM_API ptxelem_status ptxelem_addcmul(const ptxelem_tensor *y, const ptxelem_tensor *a, const ptxelem_tensor *b,
                                           const ptxelem_tensor *c, const ptxelem_tensor *scale,
                                           const ptxelem_options *options);
/* y = a + scale*(b/c). A NULL scale is 1. */
PTXELEM_API ptxelem_status ptxelem_addcdiv(const ptxelem_tensor *y, const ptxelem_tensor *a, const ptxelem_tensor *b,
                                           const ptxelem_tensor *c, const ptxelem_tensor *scale,
                                           const ptxelem_options *options);
/* y = cond ? a : b, for every element type. cond is a mask. */
PTXELEM_API ptxelem_status ptxelem_where(const ptxelem_tensor *y, const ptxelem_tensor *cond, const ptxelem_tensor *a,
                                         const ptxelem_tensor *b, const ptxelem_options *options);

/* ---- Gradients of the ternary operations ----
 * Any output may be NULL. Each has the whole broadcast shape: sum it over the axes that its operand was broadcast on.
 */

PTXELEM_API ptxelem_status ptxelem_clamp_backward(const ptxelem_tensor *dx, const ptxelem_tensor *dlo,
                                                  const ptxelem_tensor *dhi, const ptxelem_tensor *dy,
                                                  const ptxelem_tensor *x, const ptxelem_tensor *lo,
                                                  const ptxelem_tensor *hi, const ptxelem_options *options);
PTXELEM_API ptxelem_status ptxelem_fma_backward(const ptxelem_tensor *da, const ptxelem_tensor *db,
                                                const ptxelem_tensor *dc, const ptxelem_tensor *dy,
                                                const ptxelem_tensor *a, const ptxelem_tensor *b,
                                                const ptxelem_options *options);
PTXELEM_API ptxelem_status ptxelem_addcmul_backward(const ptxelem_tensor *da, const ptxelem_tensor *db,
                                                    const ptxelem_tensor *dc, const ptxelem_tensor *dy,
                                                    const ptxelem_tensor *b, const ptxelem_tensor *c,
                                                    const ptxelem_tensor *scale, const ptxelem_options *options);
PTXELEM_API ptxelem_status ptxelem_addcdiv_backward(const ptxelem_tensor *da, const ptxelem_tensor *db,
                                                    const ptxelem_tensor *dc, const ptxelem_tensor *dy,
                                                    const ptxelem_tensor *b, const ptxelem_tensor *c,
                                                    const ptxelem_tensor *scale, const ptxelem_options *options);
PTXELEM_API ptxelem_status ptxelem_where_backward(const ptxelem_tensor *da, const ptxelem_tensor *db,
                                                  const ptxelem_tensor *dy, const ptxelem_tensor *cond,
                                                  const ptxelem_options *options);

/* ---- Moving and converting ---- */

/* y = value, for every element type */
PTXELEM_API ptxelem_status ptxelem_fill(const ptxelem_tensor *y, const ptxelem_tensor *value,
                                        const ptxelem_options *options);
/* y = x, for every element type. With a permuted view, this is a transpose. */
PTXELEM_API ptxelem_status ptxelem_copy(const ptxelem_tensor *y, const ptxelem_tensor *x,
                                        const ptxelem_options *options);
/* y = scale*x in y's type, rounded once. The scale may be NULL, and must be unless both types are real floats.
 * Floats become integers towards zero, saturating, with NaN as 0. Integers keep their low bits. */
PTXELEM_API ptxelem_status ptxelem_cast(const ptxelem_tensor *y, const ptxelem_tensor *x, const ptxelem_tensor *scale,
                                        const ptxelem_options *options);

/* ---- Arithmetic, real and complex. A complex operation takes a real or a complex alpha and beta. ---- */

/* y = alpha*x */
PTXELEM_API ptxelem_status ptxelem_scale(const ptxelem_tensor *y, const ptxelem_tensor *x, const ptxelem_tensor *alpha,
                                         const ptxelem_options *options);
/* y += alpha*x. With an alpha of 0, x is not read. */
PTXELEM_API ptxelem_status ptxelem_add_scaled(const ptxelem_tensor *y, const ptxelem_tensor *x,
                                              const ptxelem_tensor *alpha, const ptxelem_options *options);
/* y = alpha*x + beta*y. With a beta of 0, what y held does not matter. */
PTXELEM_API ptxelem_status ptxelem_axpby(const ptxelem_tensor *y, const ptxelem_tensor *x, const ptxelem_tensor *alpha,
                                         const ptxelem_tensor *beta, const ptxelem_options *options);
PTXELEM_API ptxelem_status ptxelem_negate(const ptxelem_tensor *y, const ptxelem_tensor *x,
                                          const ptxelem_options *options);
PTXELEM_API ptxelem_status ptxelem_square(const ptxelem_tensor *y, const ptxelem_tensor *x,
                                          const ptxelem_options *options);
PTXELEM_API ptxelem_status ptxelem_reciprocal(const ptxelem_tensor *y, const ptxelem_tensor *x,
                                              const ptxelem_options *options);
PTXELEM_API ptxelem_status ptxelem_add(const ptxelem_tensor *y, const ptxelem_tensor *a, const ptxelem_tensor *b,
                                       const ptxelem_options *options);
PTXELEM_API ptxelem_status ptxelem_subtract(const ptxelem_tensor *y, const ptxelem_tensor *a, const ptxelem_tensor *b,
                                            const ptxelem_options *options);
PTXELEM_API ptxelem_status ptxelem_multiply(const ptxelem_tensor *y, const ptxelem_tensor *a, const ptxelem_tensor *b,
                                            const ptxelem_options *options);
PTXELEM_API ptxelem_status ptxelem_divide(const ptxelem_tensor *y, const ptxelem_tensor *a, const ptxelem_tensor *b,
                                          const ptxelem_options *options);

/* ---- Extremes, which pass NaN through ---- */

PTXELEM_API ptxelem_status ptxelem_min(const ptxelem_tensor *y, const ptxelem_tensor *a, const ptxelem_tensor *b,
                                       const ptxelem_options *options);
PTXELEM_API ptxelem_status ptxelem_max(const ptxelem_tensor *y, const ptxelem_tensor *a, const ptxelem_tensor *b,
                                       const ptxelem_options *options);
/* y = max(a + b, 0) */
PTXELEM_API ptxelem_status ptxelem_add_relu(const ptxelem_tensor *y, const ptxelem_tensor *a, const ptxelem_tensor *b,
                                            const ptxelem_options *options);

/* ---- Comparisons of floats, i32 or i64. y is a mask, and gets 0 or 1. ---- */

PTXELEM_API ptxelem_status ptxelem_equal(const ptxelem_tensor *y, const ptxelem_tensor *a, const ptxelem_tensor *b,
                                         const ptxelem_options *options);
PTXELEM_API ptxelem_status ptxelem_not_equal(const ptxelem_tensor *y, const ptxelem_tensor *a, const ptxelem_tensor *b,
                                             const ptxelem_options *options);
PTXELEM_API ptxelem_status ptxelem_less(const ptxelem_tensor *y, const ptxelem_tensor *a, const ptxelem_tensor *b,
                                        const ptxelem_options *options);
PTXELEM_API ptxelem_status ptxelem_less_equal(const ptxelem_tensor *y, const ptxelem_tensor *a, const ptxelem_tensor *b,
                                              const ptxelem_options *options);
PTXELEM_API ptxelem_status ptxelem_greater(const ptxelem_tensor *y, const ptxelem_tensor *a, const ptxelem_tensor *b,
                                           const ptxelem_options *options);
PTXELEM_API ptxelem_status ptxelem_greater_equal(const ptxelem_tensor *y, const ptxelem_tensor *a,
                                                 const ptxelem_tensor *b, const ptxelem_options *options);

/* ---- Fuzzy logic ---- */

/* y = 1 - x */
PTXELEM_API ptxelem_status ptxelem_one_minus(const ptxelem_tensor *y, const ptxelem_tensor *x,
                                             const ptxelem_options *options);
/* y = a + b - a*b */
PTXELEM_API ptxelem_status ptxelem_fuzzy_or(const ptxelem_tensor *y, const ptxelem_tensor *a, const ptxelem_tensor *b,
                                            const ptxelem_options *options);
/* y = 1 - a*b */
PTXELEM_API ptxelem_status ptxelem_fuzzy_nand(const ptxelem_tensor *y, const ptxelem_tensor *a, const ptxelem_tensor *b,
                                              const ptxelem_options *options);
/* y = 1 - (a + b - a*b) */
PTXELEM_API ptxelem_status ptxelem_fuzzy_nor(const ptxelem_tensor *y, const ptxelem_tensor *a, const ptxelem_tensor *b,
                                             const ptxelem_options *options);
/* y = a + b - 2*a*b */
PTXELEM_API ptxelem_status ptxelem_fuzzy_xor(const ptxelem_tensor *y, const ptxelem_tensor *a, const ptxelem_tensor *b,
                                             const ptxelem_options *options);

#endif
