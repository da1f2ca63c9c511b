/* One call of linear cross entropy, held against its definition. */
#ifndef TEST_LINEAR_LOSS_TRIAL_H
#define TEST_LINEAR_LOSS_TRIAL_H

#include "support/support.h"

enum { LOSS, DX, DW, DBIAS, OUTPUTS, X = OUTPUTS, W, BIAS, TARGETS, WEIGHT, INCOMING, TENSORS };
enum { IGNORED = -100 };

typedef enum { NO_INCOMING, IMMEDIATE_INCOMING, INCOMING_IN_MEMORY } incoming_form;

typedef struct {
    ptxelem_dtype dtype;
    int64_t rows, features, classes;
    ptxelem_loss_reduction reduction;
    incoming_form incoming;
    double smoothing;
    unsigned absent; /* a bit for each of the outputs, the bias and the weight */
    unsigned wide;   /* and for each that has the type of the arithmetic */
    bool has_probabilities, is_scattered, is_in_place;
    ptxelem_options options;
} recipe;

typedef struct {
    recipe is;
    test_tensor at[TENSORS];
} trial;

/* Draws all but the sizes and the options. */
recipe trial_draw(ptxelem_dtype dtype, int64_t rows, int64_t features, int64_t classes);

/* Fills the host's copies. */
void trial_make(trial *t, const recipe *r);
ptxelem_status trial_call(const trial *t);
ptxelem_plan trial_plan(const trial *t);
/* Uploads, calls, downloads and compares. */
void trial_check(trial *t);
void trial_free(trial *t);

#endif
