/* Elementary functions and activations, in f16, bf16, f32 and f64. Operands follow the rules in map.h, and
 * docs/numerics.md has the error bounds. */
#ifndef PTXELEM_FUNCTIONS_H
#define PTXELEM_FUNCTIONS_H

#include "options.h"

/* ---- Elementary functions ---- */

/* y = |x| */
PTXELEM_API ptxelem_status ptxelem_abs(const ptxelem_tensor *y, const ptxelem_tensor *x,
                                       const ptxelem_options *options);
/* y = x rounded up to an integer */
PTXELEM_API ptxelem_status ptxelem_ceil(const ptxelem_tensor *y, const ptxelem_tensor *x,
                                        const ptxelem_options *options);
/* y = x rounded down to an integer */
PTXELEM_API ptxelem_status ptxelem_floor(const ptxelem_tensor *y, const ptxelem_tensor *x,
                                         const ptxelem_options *options);
/* y = x is neither infinite nor NaN. y is a mask. */
PTXELEM_API ptxelem_status ptxelem_is_finite(const ptxelem_tensor *y, const ptxelem_tensor *x,
                                             const ptxelem_options *options);
/* y = sqrt(x) */
PTXELEM_API ptxelem_status ptxelem_sqrt(const ptxelem_tensor *y, const ptxelem_tensor *x,
                                        const ptxelem_options *options);
/* y = 1/sqrt(x) */
PTXELEM_API ptxelem_status ptxelem_rsqrt(const ptxelem_tensor *y, const ptxelem_tensor *x,
                                         const ptxelem_options *options);
/* y = e^x */
PTXELEM_API ptxelem_status ptxelem_exp(const ptxelem_tensor *y, const ptxelem_tensor *x,
                                       const ptxelem_options *options);
/* y = log(x) */
PTXELEM_API ptxelem_status ptxelem_log(const ptxelem_tensor *y, const ptxelem_tensor *x,
                                       const ptxelem_options *options);
/* y = a^b, with the special cases of C99's pow */
PTXELEM_API ptxelem_status ptxelem_pow(const ptxelem_tensor *y, const ptxelem_tensor *a, const ptxelem_tensor *b,
                                       const ptxelem_options *options);

/* ---- Activations ---- */

/* y = max(x, 0). NaN passes through. */
PTXELEM_API ptxelem_status ptxelem_relu(const ptxelem_tensor *y, const ptxelem_tensor *x,
                                        const ptxelem_options *options);
/* y = x > 0 ? x : slope*x. A NULL slope is 0.01. */
PTXELEM_API ptxelem_status ptxelem_leaky_relu(const ptxelem_tensor *y, const ptxelem_tensor *x,
                                              const ptxelem_tensor *slope, const ptxelem_options *options);
/* y = clamp((x + 3)/6, 0, 1) */
PTXELEM_API ptxelem_status ptxelem_hard_sigmoid(const ptxelem_tensor *y, const ptxelem_tensor *x,
                                                const ptxelem_options *options);
/* y = x*hard_sigmoid(x) */
PTXELEM_API ptxelem_status ptxelem_hard_swish(const ptxelem_tensor *y, const ptxelem_tensor *x,
                                              const ptxelem_options *options);
/* y = tanh(x) */
PTXELEM_API ptxelem_status ptxelem_tanh(const ptxelem_tensor *y, const ptxelem_tensor *x,
                                        const ptxelem_options *options);
/* y = 1/(1 + e^-x) */
PTXELEM_API ptxelem_status ptxelem_sigmoid(const ptxelem_tensor *y, const ptxelem_tensor *x,
                                           const ptxelem_options *options);
/* y = x*sigmoid(x) */
PTXELEM_API ptxelem_status ptxelem_silu(const ptxelem_tensor *y, const ptxelem_tensor *x,
                                        const ptxelem_options *options);
/* y = x*(1 + erf(x/sqrt(2)))/2 */
PTXELEM_API ptxelem_status ptxelem_gelu(const ptxelem_tensor *y, const ptxelem_tensor *x,
                                        const ptxelem_options *options);
/* y = x*(1 + tanh(sqrt(2/pi)*(x + 0.044715*x^3)))/2 */
PTXELEM_API ptxelem_status ptxelem_gelu_tanh(const ptxelem_tensor *y, const ptxelem_tensor *x,
                                             const ptxelem_options *options);
/* y = beta*x > threshold ? x : log(1 + e^(beta*x))/beta. A NULL beta is 1, and a NULL threshold is 20. */
PTXELEM_API ptxelem_status ptxelem_softplus(const ptxelem_tensor *y, const ptxelem_tensor *x,
                                            const ptxelem_tensor *beta, const ptxelem_tensor *threshold,
                                            const ptxelem_options *options);

/* ---- Gradients: dx from the incoming gradient dy, and the activation's input x or output y ---- */

/* dx = x <= 0 ? 0 : dy */
PTXELEM_API ptxelem_status ptxelem_relu_backward(const ptxelem_tensor *dx, const ptxelem_tensor *dy,
                                                 const ptxelem_tensor *x, const ptxelem_options *options);
/* dx = x > 0 ? dy : slope*dy */
PTXELEM_API ptxelem_status ptxelem_leaky_relu_backward(const ptxelem_tensor *dx, const ptxelem_tensor *dy,
                                                       const ptxelem_tensor *x, const ptxelem_tensor *slope,
                                                       const ptxelem_options *options);
/* dx = |x| < 3 ? dy/6 : 0 */
PTXELEM_API ptxelem_status ptxelem_hard_sigmoid_backward(const ptxelem_tensor *dx, const ptxelem_tensor *dy,
                                                         const ptxelem_tensor *x, const ptxelem_options *options);
/* dx = x <= -3 ? 0 : x < 3 ? dy*(x/3 + 1/2) : dy */
PTXELEM_API ptxelem_status ptxelem_hard_swish_backward(const ptxelem_tensor *dx, const ptxelem_tensor *dy,
                                                       const ptxelem_tensor *x, const ptxelem_options *options);
/* dx = dy*(1 - y^2) */
PTXELEM_API ptxelem_status ptxelem_tanh_backward(const ptxelem_tensor *dx, const ptxelem_tensor *dy,
                                                 const ptxelem_tensor *y, const ptxelem_options *options);
/* dx = dy*y*(1 - y) */
PTXELEM_API ptxelem_status ptxelem_sigmoid_backward(const ptxelem_tensor *dx, const ptxelem_tensor *dy,
                                                    const ptxelem_tensor *y, const ptxelem_options *options);
/* dx = dy*silu'(x) */
PTXELEM_API ptxelem_status ptxelem_silu_backward(const ptxelem_tensor *dx, const ptxelem_tensor *dy,
                                                 const ptxelem_tensor *x, const ptxelem_options *options);
/* dx = dy*gelu'(x) */
PTXELEM_API ptxelem_status ptxelem_gelu_backward(const ptxelem_tensor *dx, const ptxelem_tensor *dy,
                                                 const ptxelem_tensor *x, const ptxelem_options *options);
/* dx = dy*gelu_tanh'(x) */
PTXELEM_API ptxelem_status ptxelem_gelu_tanh_backward(const ptxelem_tensor *dx, const ptxelem_tensor *dy,
                                                      const ptxelem_tensor *x, const ptxelem_options *options);
/* dx = beta*x > threshold ? dy : dy*sigmoid(beta*x) */
PTXELEM_API ptxelem_status ptxelem_softplus_backward(const ptxelem_tensor *dx, const ptxelem_tensor *dy,
                                                     const ptxelem_tensor *x, const ptxelem_tensor *beta,
                                                     const ptxelem_tensor *threshold, const ptxelem_options *options);

#endif
