/* Reductions. docs/reductions.md has the types of each and the rules in full.
 *
 * An output has the shape of x with each reduced axis 1, or with those axes dropped. Its type is that of x, or the
 * wider one that x is accumulated in. Indices are i64 or i32, and row-major over the reduced axes. Operands may have
 * any strides. NaN passes through, ties go to the lowest index, and the same call gives the same bits. */
#ifndef PTXELEM_REDUCE_H
#define PTXELEM_REDUCE_H

#include "options.h"

/* The axes to reduce, in any order. A negative axis counts from the last. NULL stands for all of them. */
typedef struct ptxelem_axes {
    int count;
    int axes[PTXELEM_MAX_RANK];
} ptxelem_axes;

/* ---- Sums and products. Integers wrap around. ---- */

PTXELEM_API ptxelem_status ptxelem_sum(const ptxelem_tensor *y, const ptxelem_tensor *x, const ptxelem_axes *axes,
                                       const ptxelem_options *options);
PTXELEM_API ptxelem_status ptxelem_prod(const ptxelem_tensor *y, const ptxelem_tensor *x, const ptxelem_axes *axes,
                                        const ptxelem_options *options);
/* The mean of integers is rounded toward zero. */
PTXELEM_API ptxelem_status ptxelem_mean(const ptxelem_tensor *y, const ptxelem_tensor *x, const ptxelem_axes *axes,
                                        const ptxelem_options *options);
/* Adds the sum of x to the one element of `total` atomically, so that many streams can add to it at once. */
PTXELEM_API ptxelem_status ptxelem_shared_sum(const ptxelem_tensor *total, const ptxelem_tensor *x,
                                              const ptxelem_options *options);

/* ---- Extremes. Either of `values` and `indices` may be NULL. ---- */

PTXELEM_API ptxelem_status ptxelem_reduce_max(const ptxelem_tensor *values, const ptxelem_tensor *indices,
                                              const ptxelem_tensor *x, const ptxelem_axes *axes,
                                              const ptxelem_options *options);
PTXELEM_API ptxelem_status ptxelem_reduce_min(const ptxelem_tensor *values, const ptxelem_tensor *indices,
                                              const ptxelem_tensor *x, const ptxelem_axes *axes,
                                              const ptxelem_options *options);
PTXELEM_API ptxelem_status ptxelem_argmax(const ptxelem_tensor *indices, const ptxelem_tensor *x,
                                          const ptxelem_axes *axes, const ptxelem_options *options);
PTXELEM_API ptxelem_status ptxelem_argmin(const ptxelem_tensor *indices, const ptxelem_tensor *x,
                                          const ptxelem_axes *axes, const ptxelem_options *options);
/* y = max |x| */
PTXELEM_API ptxelem_status ptxelem_max_abs(const ptxelem_tensor *y, const ptxelem_tensor *x, const ptxelem_axes *axes,
                                           const ptxelem_options *options);

/* ---- Truth. y is a mask, and an element is true unless it is zero. ---- */

PTXELEM_API ptxelem_status ptxelem_any(const ptxelem_tensor *y, const ptxelem_tensor *x, const ptxelem_axes *axes,
                                       const ptxelem_options *options);
PTXELEM_API ptxelem_status ptxelem_all(const ptxelem_tensor *y, const ptxelem_tensor *x, const ptxelem_axes *axes,
                                       const ptxelem_options *options);

/* ---- Statistics and norms ---- */

/* var = sum (x - mean)^2 / max(n - correction, 0). Either output may be NULL. */
PTXELEM_API ptxelem_status ptxelem_var_mean(const ptxelem_tensor *var, const ptxelem_tensor *mean,
                                            const ptxelem_tensor *x, const ptxelem_axes *axes, double correction,
                                            const ptxelem_options *options);
/* y = sum |x| */
PTXELEM_API ptxelem_status ptxelem_norm_l1(const ptxelem_tensor *y, const ptxelem_tensor *x, const ptxelem_axes *axes,
                                           const ptxelem_options *options);
/* y = sqrt(sum x^2), which overflows or underflows only if y itself does */
PTXELEM_API ptxelem_status ptxelem_norm_l2(const ptxelem_tensor *y, const ptxelem_tensor *x, const ptxelem_axes *axes,
                                           const ptxelem_options *options);
/* y = log(sum exp(x)), likewise */
PTXELEM_API ptxelem_status ptxelem_logsumexp(const ptxelem_tensor *y, const ptxelem_tensor *x, const ptxelem_axes *axes,
                                             const ptxelem_options *options);

/* ---- An operation chosen at run time. A program that calls this links them all. ---- */

/* The numbers are fixed. */
typedef enum ptxelem_reduction {
    PTXELEM_REDUCE_SUM = 0,
    PTXELEM_REDUCE_PROD = 1,
    PTXELEM_REDUCE_MEAN = 2,
    PTXELEM_REDUCE_MAX = 3,
    PTXELEM_REDUCE_MIN = 4,
    PTXELEM_REDUCE_MAX_ABS = 5,
    PTXELEM_REDUCE_ANY = 6,
    PTXELEM_REDUCE_ALL = 7,
    PTXELEM_REDUCE_NORM_L1 = 8,
    PTXELEM_REDUCE_NORM_L2 = 9,
    PTXELEM_REDUCE_LOGSUMEXP = 10
} ptxelem_reduction;

/* Only MAX and MIN have indices. */
PTXELEM_API ptxelem_status ptxelem_reduce(const ptxelem_tensor *values, const ptxelem_tensor *indices,
                                          ptxelem_reduction op, const ptxelem_tensor *x, const ptxelem_axes *axes,
                                          const ptxelem_options *options);

#endif
