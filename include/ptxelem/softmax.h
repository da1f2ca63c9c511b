/* Softmax and its relatives, over one axis, several or all. docs/softmax.md has the rules in full.
 *
 * The tensors have one shape and any strides, and the output may be exactly an input. x and dx are f16, bf16, f32 or
 * f64. y and dy have the same type or, if that has 16 bits, may be f32. `scale` is an immediate or one element in
 * device memory, and NULL is 1. The same call gives the same bits. */
#ifndef PTXELEM_SOFTMAX_H
#define PTXELEM_SOFTMAX_H

#include "reduce.h"

/* y = exp(scale*x) / sum exp(scale*x) */
PTXELEM_API ptxelem_status ptxelem_softmax(const ptxelem_tensor *y, const ptxelem_tensor *x, const ptxelem_axes *axes,
                                           const ptxelem_tensor *scale, const ptxelem_options *options);
/* y = scale*x - log(sum exp(scale*x)) */
PTXELEM_API ptxelem_status ptxelem_log_softmax(const ptxelem_tensor *y, const ptxelem_tensor *x,
                                               const ptxelem_axes *axes, const ptxelem_tensor *scale,
                                               const ptxelem_options *options);

/* dx = scale*y*(dy - sum dy*y), where y is the result of ptxelem_softmax */
PTXELEM_API ptxelem_status ptxelem_softmax_backward(const ptxelem_tensor *dx, const ptxelem_tensor *dy,
                                                    const ptxelem_tensor *y, const ptxelem_axes *axes,
                                                    const ptxelem_tensor *scale, const ptxelem_options *options);
/* dx = scale*(dy - exp(y)*sum dy), where y is the result of ptxelem_log_softmax */
PTXELEM_API ptxelem_status ptxelem_log_softmax_backward(const ptxelem_tensor *dx, const ptxelem_tensor *dy,
                                                        const ptxelem_tensor *y, const ptxelem_axes *axes,
                                                        const ptxelem_tensor *scale, const ptxelem_options *options);

#endif
