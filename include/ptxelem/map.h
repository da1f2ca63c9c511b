/* Elementwise operations. docs/elementwise.md has the types of each and the rules in full.
 *
 * Inputs broadcast to the output's shape, and any of them may be an immediate. Operands may have any strides, and an
 * output may be exactly an input. A scalar such as `scale` is an immediate or one element in device memory.
 * If the outputs are lists, the operation is applied item by item, and an input that is not a list serves them all. */
#ifndef PTXELEM_MAP_H
#define PTXELEM_MAP_H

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

#endif
