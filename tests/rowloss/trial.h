/* Describing one call, making its operands, running it, and holding the results against the reference. */
#ifndef TEST_ROWLOSS_TRIAL_H
#define TEST_ROWLOSS_TRIAL_H

#include "reference.h"

enum { FORMULAS = 14, TYPES = 4, CELLS = FORMULAS * TYPES, IGNORED = -100, IMMEDIATE_GAIN = 3 };

typedef enum { NO_INCOMING, IMMEDIATE_INCOMING, SCALAR_INCOMING, ROW_INCOMING } incoming_form;

typedef struct {
    formula f;
    ptxelem_dtype dtype;
    int64_t outer, classes, inner; /* the shape. Kinds with no class_axis get it with the last two axes swapped. */
    ptxelem_loss_reduction reduction;
    incoming_form incoming;
    bool weighted, short_indices;
    bool wide;       /* the loss, the weights and the incoming gradient have the type of the arithmetic */
    bool scattered;  /* random strides and offsets */
    bool broadcasts; /* the targets, or the last input, are the same for each outer index */
    int64_t offset;  /* of inputs and gradients */
    bool in_place;
    unsigned unwanted; /* bit 0 is the loss, and the others are the gradients */
    bool has_bad_targets;
    ptxelem_options options;
} problem;

typedef struct {
    problem p;
    test_tensor loss, gradients[MOST_INPUTS], inputs[MOST_INPUTS], targets, weights, incoming;
} trial;

/* Each number below CELLS gives another formula or type. */
problem problem_of(int cell, int64_t outer, int64_t classes, int64_t inner);
int gradient_count(loss_kind kind);
bool has_class_indices(loss_kind kind);
bool has_strategies(loss_kind kind);
/* Draws the reduction, the weights, the incoming gradient, the types and the outputs that are wanted. */
void draw_options(problem *p);

/* Random operands on the host. */
trial trial_make(const problem *p);
ptxelem_status trial_call(const trial *t, const ptxelem_options *options);
/* Uploads, calls and downloads. */
void trial_run(trial *t);
/* Also compares with the reference. */
void trial_check(trial *t);
void trial_free(trial *t);

/* All of that. Gives the call's plan. */
ptxelem_plan check_problem(const problem *p);
bool plan_has(const ptxelem_plan *plan, const char *variant);

long double element(const test_tensor *x, int64_t index);
void set_element(test_tensor *x, int64_t index, long double value);

#endif
