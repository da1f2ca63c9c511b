/* The pointwise losses by their definitions, in long double, and how to call each. */
#ifndef TEST_LOSS_REFERENCE_H
#define TEST_LOSS_REFERENCE_H

#include "support/support.h"

/* The places of a call's tensors. A loss with one gradient has no second, and no third input. */
enum { LOSS, GRADIENT, SECOND_GRADIENT, X, SECOND, THIRD, WEIGHT, POS_WEIGHT, INCOMING, PLACES };

typedef struct {
    long double value;
    long double size; /* of the terms that make it up, which rounding errors scale with */
} estimate;

typedef struct {
    long double at[PLACES], parameter;
    uint32_t flags;
} point;

typedef struct {
    const char *name;
    __typeof__(ptxelem_mse_loss) *with_one_gradient;
    __typeof__(ptxelem_gaussian_nll_loss) *with_two_gradients;
    void (*formula)(estimate outputs[X], const point *p); /* before the weight and the incoming gradient */
    double (*draw)(int place, uint32_t flags);
    size_t parameter; /* its offset in ptxelem_loss_params, or 0 */
    double default_parameter;
    uint32_t flags;
    int weights;      /* 1 for weight, 2 for pos_weight too */
    int second_input; /* the place of the input that the second gradient belongs to */
} loss_kind;

enum { MSE, L1, SMOOTH_L1, HUBER, BCE, BCE_WITH_LOGITS, KL_DIV, POISSON, GAUSSIAN, RANKING, HINGE, KINDS };
extern const loss_kind kinds[KINDS];

bool has_place(const loss_kind *kind, int place);

/* Puts the weights, the incoming gradient and the parameter, any of which may be NULL, into `params`. */
ptxelem_status call_loss(const loss_kind *kind, const ptxelem_tensor *const tensors[PLACES],
                         const ptxelem_tensor *parameter, ptxelem_loss_params params, const ptxelem_options *options);

#endif
