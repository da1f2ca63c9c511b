/* Describing one call, running it, and holding the result against a reference in long double. */
#ifndef TEST_SOFTMAX_CASES_H
#define TEST_SOFTMAX_CASES_H

#include "support/support.h"

typedef enum { SOFTMAX, LOG_SOFTMAX, SOFTMAX_BACKWARD, LOG_SOFTMAX_BACKWARD, OPERATIONS } operation;

enum { TYPE_CHOICES = 6, CELLS = OPERATIONS * TYPE_CHOICES, MOST_AXES = 5 };

typedef struct {
    operation op;
    ptxelem_dtype x_type, y_type; /* also of dx and dy */
    int rank;
    int64_t shape[MOST_AXES];
    unsigned axes; /* bit i stands for axis i */

    /* The output first. Strides of NULL are row-major. */
    const int64_t *strides[3];
    int64_t offsets[3];
    bool in_place; /* the output is the first input */

    const double *scale;
    ptxelem_dtype scale_type;                         /* if set, the scale is in device memory */
    long double (*logit)(int64_t row, int64_t index); /* NULL for random ones */
    ptxelem_options options;
    int repeats; /* further calls, which must give the same bits */
} softmax_case;

/* A case with no shape yet: each number below CELLS gives another operation or choice of types. */
softmax_case case_of_cell(int cell);
void set_matrix(softmax_case *c, int64_t rows, int64_t columns, int axis);

/* Fails the test unless every element is within its bound. Gives the call's plan. */
ptxelem_plan check_case(const softmax_case *c);

/* The first launch is of this variant: "rows", for example. */
void expect_variant(const ptxelem_plan *plan, const char *variant);

ptxelem_device device_facts(void);

#endif
