/* A random CTC problem, which a test may alter before it is run and held against the reference. */
#ifndef CTC_PROBLEM_H
#define CTC_PROBLEM_H

#include "support/support.h"

typedef enum { NO_INCOMING, IMMEDIATE, ONE_IN_MEMORY, PER_SAMPLE } ctc_incoming;
typedef enum { BOTH, LOSS_ALONE, GRAD_ALONE } ctc_outputs;

/* Zeros are plain choices. */
typedef struct {
    ptxelem_dtype dtype;
    int64_t frames, samples, classes, labels; /* sample 0 has all the frames and labels, and the others fewer */
    int64_t blank;
    ptxelem_loss_reduction reduction;
    ctc_incoming incoming;
    ctc_outputs outputs;
    bool concatenated, unbatched, zero_infinity, in_place, portable;
    bool scattered;     /* every operand has random strides, offsets and types of index */
    bool wide_loss;     /* the loss and the incoming gradient are f32, for 16-bit inputs */
    bool short_targets; /* those of the other samples have at most one label */
    bool enumerated;    /* the reference tries every path */
    bool has_masks;     /* log-probabilities below -4000 are all equal, and too large for the reference to resolve */
} ctc_shape;

typedef struct {
    ctc_shape shape;
    test_tensor loss, grad, log_probs, targets, input_lengths, target_lengths, incoming;
    ptxelem_options options;
} ctc_problem;

extern const ptxelem_dtype ctc_types[4];

ctc_problem ctc_make(ctc_shape shape);
void ctc_free(ctc_problem *problem);

/* Uploads the inputs, calls the library and downloads the outputs. */
void ctc_run(ctc_problem *problem);
/* Runs it, and fails the test unless every output is right and no input has changed. */
void ctc_check(ctc_problem *problem);
/* Makes, checks and frees. */
void ctc_try(ctc_shape shape);

static inline long double ctc_get(const test_tensor *x, int64_t index)
{
    return test_get((ptxelem_dtype)x->view.dtype, test_at(x, index));
}

static inline void ctc_set(const test_tensor *x, int64_t index, long double value)
{
    test_set((ptxelem_dtype)x->view.dtype, test_at(x, index), value);
}

static inline int64_t ctc_index(const ctc_shape *shape, int64_t frame, int64_t sample, int64_t class)
{
    return (frame * shape->samples + sample) * shape->classes + class;
}

#endif
