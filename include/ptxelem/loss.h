/* Losses, with their gradients from the same pass over memory. docs/losses.md has the rules in full.
 *
 * Definitions and defaults are PyTorch's. Any output may be NULL, but not all: `loss` alone is the forward pass, and
 * gradients alone the backward pass. A gradient has the shape and type of its input, and may be exactly that input.
 * Inputs are f16, bf16, f32 or f64, with any strides. The loss has their type or, if that has 16 bits, may be f32.
 * The same call gives the same bits. */
#ifndef PTXELEM_LOSS_H
#define PTXELEM_LOSS_H

#include "options.h"

/* The numbers are fixed. */
typedef enum ptxelem_loss_reduction {
    PTXELEM_LOSS_MEAN = 0,
    PTXELEM_LOSS_SUM = 1,
    PTXELEM_LOSS_NONE = 2,     /* a loss for each element or row; the others give one in all */
    PTXELEM_LOSS_BATCHMEAN = 3 /* kl_div: the sum over the extent of the first axis */
} ptxelem_loss_reduction;

typedef enum ptxelem_loss_flag {
    PTXELEM_LOSS_LOG_TARGET = 1,    /* kl_div: the target is a logarithm too */
    PTXELEM_LOSS_RATE_INPUT = 2,    /* poisson_nll: the input is the rate and not its logarithm */
    PTXELEM_LOSS_FULL = 4,          /* poisson_nll, gaussian_nll: add the term that is constant in the input */
    PTXELEM_LOSS_SWAP = 8,          /* triplet_margin: also measure the negative from the positive */
    PTXELEM_LOSS_ZERO_INFINITY = 16 /* ctc: an infinite loss and its gradient become 0 */
} ptxelem_loss_flag;

/* NULL or all zeros means the defaults. A loss refuses a field or a flag that it does not take. */
typedef struct ptxelem_loss_params {
    int32_t reduction; /* a ptxelem_loss_reduction */
    uint32_t flags;    /* any ptxelem_loss_flags */

    /* The gradient with respect to the loss, which multiplies those that are written. NULL is 1. It broadcasts to the
     * shape of the loss, so it is one value, such as a loss scale, unless the reduction is NONE. */
    const ptxelem_tensor *incoming;
    const ptxelem_tensor *weight, *pos_weight;

    /* Immediates, from ptxelem_real or ptxelem_integer. Each function gives the defaults of those that it takes. */
    const ptxelem_tensor *beta, *delta, *margin, *eps, *p, *label_smoothing;
    const ptxelem_tensor *ignore_index, *blank, *class_axis;

    uint64_t reserved[4]; /* must be zero */
} ptxelem_loss_params;

/* ---- Pointwise. Every other input broadcasts to the shape of x. Below, d is x - target and t is the target. ---- */

/* d^2 */
PTXELEM_API ptxelem_status ptxelem_mse_loss(const ptxelem_tensor *loss, const ptxelem_tensor *dx,
                                            const ptxelem_tensor *x, const ptxelem_tensor *target,
                                            const ptxelem_loss_params *params, const ptxelem_options *options);
/* |d| */
PTXELEM_API ptxelem_status ptxelem_l1_loss(const ptxelem_tensor *loss, const ptxelem_tensor *dx,
                                           const ptxelem_tensor *x, const ptxelem_tensor *target,
                                           const ptxelem_loss_params *params, const ptxelem_options *options);
/* d^2/(2*beta) if |d| < beta, else |d| - beta/2. Takes beta = 1. */
PTXELEM_API ptxelem_status ptxelem_smooth_l1_loss(const ptxelem_tensor *loss, const ptxelem_tensor *dx,
                                                  const ptxelem_tensor *x, const ptxelem_tensor *target,
                                                  const ptxelem_loss_params *params, const ptxelem_options *options);
/* d^2/2 if |d| < delta, else delta*(|d| - delta/2). Takes delta = 1. */
PTXELEM_API ptxelem_status ptxelem_huber_loss(const ptxelem_tensor *loss, const ptxelem_tensor *dx,
                                              const ptxelem_tensor *x, const ptxelem_tensor *target,
                                              const ptxelem_loss_params *params, const ptxelem_options *options);
/* -weight*(t*log(x) + (1 - t)*log(1 - x)), with each logarithm at least -100. Takes weight. */
PTXELEM_API ptxelem_status ptxelem_bce_loss(const ptxelem_tensor *loss, const ptxelem_tensor *dx,
                                            const ptxelem_tensor *x, const ptxelem_tensor *target,
                                            const ptxelem_loss_params *params, const ptxelem_options *options);
/* -weight*(pos_weight*t*log(sigmoid(x)) + (1 - t)*log(sigmoid(-x))). Takes weight and pos_weight. */
PTXELEM_API ptxelem_status ptxelem_bce_with_logits_loss(const ptxelem_tensor *loss, const ptxelem_tensor *dx,
                                                        const ptxelem_tensor *x, const ptxelem_tensor *target,
                                                        const ptxelem_loss_params *params,
                                                        const ptxelem_options *options);
/* t*(log(t) - x), and 0 where t is 0. Takes LOG_TARGET and BATCHMEAN. */
PTXELEM_API ptxelem_status ptxelem_kl_div_loss(const ptxelem_tensor *loss, const ptxelem_tensor *dx,
                                               const ptxelem_tensor *x, const ptxelem_tensor *target,
                                               const ptxelem_loss_params *params, const ptxelem_options *options);
/* exp(x) - t*x, or with RATE_INPUT, x - t*log(x + eps). Takes FULL and eps = 1e-8. */
PTXELEM_API ptxelem_status ptxelem_poisson_nll_loss(const ptxelem_tensor *loss, const ptxelem_tensor *dx,
                                                    const ptxelem_tensor *x, const ptxelem_tensor *target,
                                                    const ptxelem_loss_params *params, const ptxelem_options *options);
/* (log(v) + d^2/v)/2, where v = max(var, eps). Takes FULL and eps = 1e-6. */
PTXELEM_API ptxelem_status ptxelem_gaussian_nll_loss(const ptxelem_tensor *loss, const ptxelem_tensor *dx,
                                                     const ptxelem_tensor *dvar, const ptxelem_tensor *x,
                                                     const ptxelem_tensor *target, const ptxelem_tensor *var,
                                                     const ptxelem_loss_params *params, const ptxelem_options *options);
/* max(0, margin - t*(x1 - x2)). Takes margin = 0. */
PTXELEM_API ptxelem_status ptxelem_margin_ranking_loss(const ptxelem_tensor *loss, const ptxelem_tensor *dx1,
                                                       const ptxelem_tensor *dx2, const ptxelem_tensor *x1,
                                                       const ptxelem_tensor *x2, const ptxelem_tensor *target,
                                                       const ptxelem_loss_params *params,
                                                       const ptxelem_options *options);
/* x where t is 1, and max(0, margin - x) where t is -1. Takes margin = 1. */
PTXELEM_API ptxelem_status ptxelem_hinge_embedding_loss(const ptxelem_tensor *loss, const ptxelem_tensor *dx,
                                                        const ptxelem_tensor *x, const ptxelem_tensor *target,
                                                        const ptxelem_loss_params *params,
                                                        const ptxelem_options *options);

/* ---- Per row: along class_axis where a loss takes that, and otherwise the last axis. Class indices are i64 or i32,
 * and one out of range makes its row's loss and gradient NaN. docs/row-losses.md has the shapes and types. ---- */

/* -weight[t]*x[t]. Takes weight, ignore_index = -100 and class_axis = 1, or 0 for a single row. */
PTXELEM_API ptxelem_status ptxelem_nll_loss(const ptxelem_tensor *loss, const ptxelem_tensor *dx,
                                            const ptxelem_tensor *x, const ptxelem_tensor *targets,
                                            const ptxelem_loss_params *params, const ptxelem_options *options);
/* The nll of log_softmax(logits). Targets are class indices, or probabilities with the shape of the logits. Takes what
 * nll takes, and label_smoothing = 0; with probabilities, no ignore_index. */
PTXELEM_API ptxelem_status ptxelem_cross_entropy(const ptxelem_tensor *loss, const ptxelem_tensor *grad,
                                                 const ptxelem_tensor *logits, const ptxelem_tensor *targets,
                                                 const ptxelem_loss_params *params, const ptxelem_options *options);
/* 1 - cos(x1, x2) where t is 1, and max(0, cos(x1, x2) - margin) where t is -1. Takes margin = 0. */
PTXELEM_API ptxelem_status ptxelem_cosine_embedding_loss(const ptxelem_tensor *loss, const ptxelem_tensor *dx1,
                                                         const ptxelem_tensor *dx2, const ptxelem_tensor *x1,
                                                         const ptxelem_tensor *x2, const ptxelem_tensor *target,
                                                         const ptxelem_loss_params *params,
                                                         const ptxelem_options *options);
/* max(0, |anchor - positive + eps| - |anchor - negative + eps| + margin), in the p-norm. Takes SWAP, margin = 1, p = 2
 * and eps = 1e-6. */
PTXELEM_API ptxelem_status ptxelem_triplet_margin_loss(const ptxelem_tensor *loss, const ptxelem_tensor *danchor,
                                                       const ptxelem_tensor *dpositive, const ptxelem_tensor *dnegative,
                                                       const ptxelem_tensor *anchor, const ptxelem_tensor *positive,
                                                       const ptxelem_tensor *negative,
                                                       const ptxelem_loss_params *params,
                                                       const ptxelem_options *options);
/* The sum over i != t of weight[t]*max(0, margin - x[t] + x[i])^p, over the number of classes. Takes weight,
 * margin = 1 and p = 1. */
PTXELEM_API ptxelem_status ptxelem_multi_margin_loss(const ptxelem_tensor *loss, const ptxelem_tensor *dx,
                                                     const ptxelem_tensor *x, const ptxelem_tensor *targets,
                                                     const ptxelem_loss_params *params, const ptxelem_options *options);
/* The sum over targets t and other classes i of max(0, 1 - x[t] + x[i]), over the number of classes. A row's targets
 * end at its first -1. */
PTXELEM_API ptxelem_status ptxelem_multilabel_margin_loss(const ptxelem_tensor *loss, const ptxelem_tensor *dx,
                                                          const ptxelem_tensor *x, const ptxelem_tensor *targets,
                                                          const ptxelem_loss_params *params,
                                                          const ptxelem_options *options);
/* The mean of bce_with_logits over the classes. Takes weight. */
PTXELEM_API ptxelem_status ptxelem_multilabel_soft_margin_loss(const ptxelem_tensor *loss, const ptxelem_tensor *dx,
                                                               const ptxelem_tensor *x, const ptxelem_tensor *targets,
                                                               const ptxelem_loss_params *params,
                                                               const ptxelem_options *options);

/* ---- Linear cross entropy ---- */

/* The cross entropy of x*w' + bias, for x [rows, features], w [classes, features] and an optional bias [classes],
 * without holding all those logits. It takes the targets and parameters of cross entropy, but no class_axis. The bias
 * and the gradients have the type of x or, if that has 16 bits, may be f32. Of the gradients, only dx may be its input.
 * docs/linear-cross-entropy.md has the rules in full. */
PTXELEM_API ptxelem_status ptxelem_linear_cross_entropy(const ptxelem_tensor *loss, const ptxelem_tensor *dx,
                                                        const ptxelem_tensor *dw, const ptxelem_tensor *dbias,
                                                        const ptxelem_tensor *x, const ptxelem_tensor *w,
                                                        const ptxelem_tensor *bias, const ptxelem_tensor *targets,
                                                        const ptxelem_loss_params *params,
                                                        const ptxelem_options *options);

/* ---- Connectionist temporal classification ---- */

/* log_probs is [frames, batch, classes] or [frames, classes]. targets is [batch, longest], or all targets in one
 * vector. They and the lengths, one for each sample, are i64 or i32 in device memory. As in PyTorch, the gradient is
 * that of the logits behind log_probs. Takes ZERO_INFINITY and blank = 0. docs/ctc.md has the rules in full. */
PTXELEM_API ptxelem_status ptxelem_ctc_loss(const ptxelem_tensor *loss, const ptxelem_tensor *grad,
                                            const ptxelem_tensor *log_probs, const ptxelem_tensor *targets,
                                            const ptxelem_tensor *input_lengths, const ptxelem_tensor *target_lengths,
                                            const ptxelem_loss_params *params, const ptxelem_options *options);

#endif
