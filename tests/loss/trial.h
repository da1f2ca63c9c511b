/* One call of a pointwise loss on random data, held against the reference element by element. */
#ifndef TEST_LOSS_TRIAL_H
#define TEST_LOSS_TRIAL_H

#include "loss/reference.h"

typedef struct {
    enum { DENSE, ABSENT, IMMEDIATE, SCATTERED, TRANSPOSED, PADDED } form;
    uint32_t broadcast; /* a bit for each axis on which an input has extent 1 */
    int offset;
    bool wide; /* a loss or an incoming gradient is f32 although the inputs are narrow */
} placing;

typedef struct {
    const loss_kind *kind;
    ptxelem_dtype dtype;
    int rank;
    int64_t shape[PTXELEM_MAX_RANK];
    int reduction;
    uint32_t flags;
    double parameter; /* 0 leaves it out */
    placing places[PLACES];
    bool in_place; /* the gradient overwrites x */
    bool portable;
} trial;

/* Loss and gradients of dense tensors, with the mean and without weights. */
trial dense_trial(int kind, ptxelem_dtype dtype, int rank, const int64_t *shape);

/* Runs it twice, for the same bits, with just the workspace that its plan asks for. Gives the plan. */
ptxelem_plan run_trial(const trial *t);

extern const ptxelem_dtype floats[4];

#endif
