/* The loss of one row and its gradients, in long double. */
#ifndef TEST_ROWLOSS_REFERENCE_H
#define TEST_ROWLOSS_REFERENCE_H

#include "support/support.h"

typedef enum {
    NLL,
    CROSS_ENTROPY,
    SOFT_CROSS_ENTROPY,
    COSINE,
    TRIPLET,
    MULTI_MARGIN,
    MULTILABEL_MARGIN,
    MULTILABEL_SOFT_MARGIN
} loss_kind;

enum { MOST_INPUTS = 3 };

typedef struct {
    loss_kind kind;
    double smoothing, margin, p, eps;
    bool swap;
} formula;

/* A value, and the size of the terms that it was made from, which bounds its error. */
typedef struct {
    long double value, size;
} estimate;

typedef struct {
    int64_t n;
    long double *x[MOST_INPUTS], *weights;
    int64_t *targets; /* one, or for MULTILABEL_MARGIN n. They are in range. */

    /* Results, which start as 0. */
    estimate loss, *gradients[MOST_INPUTS];
} reference_row;

void reference(reference_row *row, const formula *f);

#endif
