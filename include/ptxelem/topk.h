/* The k best elements along an axis. docs/topk.md has the rules in full. */
#ifndef PTXELEM_TOPK_H
#define PTXELEM_TOPK_H

#include "options.h"

/* NULL or all zeros means the largest elements, best first. */
typedef struct ptxelem_topk_params {
    int32_t smallest;     /* take the smallest elements */
    int32_t unsorted;     /* any order will do; it is still the same on every run */
    uint64_t reserved[3]; /* must be zero */
} ptxelem_topk_params;

/* Both outputs have the shape of x with k on `axis`, and strides of their own; either may be NULL. `values` has the
 * type of x, and `indices` is i64 or i32. NaN ranks above every number, -0 ties with +0, and the lowest index wins a
 * tie. */
PTXELEM_API ptxelem_status ptxelem_topk(const ptxelem_tensor *values, const ptxelem_tensor *indices,
                                        const ptxelem_tensor *x, int axis, int64_t k, const ptxelem_topk_params *params,
                                        const ptxelem_options *options);

#endif
