/* The reductions as the tests know them: how to call each, and what it should give, worked out in long double. */
#ifndef TEST_REDUCE_REFERENCE_H
#define TEST_REDUCE_REFERENCE_H

#include "support/support.h"

typedef enum {
    SUM,
    MEAN,
    PROD,
    MAX,
    MIN,
    MAX_INDEXED,
    MIN_INDEXED,
    MAX_ABS,
    ANY,
    ALL,
    VAR_MEAN,
    NORM_L1,
    NORM_L2,
    LOGSUMEXP,
    OPERATIONS
} operation;

extern const char *const operation_names[OPERATIONS];

static inline bool is_indexed(operation op) { return op == MAX_INDEXED || op == MIN_INDEXED; }
static inline bool is_complex(ptxelem_dtype dtype) { return test_part(dtype) != dtype; }
static inline bool is_integer(ptxelem_dtype dtype) { return dtype >= PTXELEM_I8 && dtype <= PTXELEM_U64; }

bool takes(operation op, ptxelem_dtype dtype);
ptxelem_dtype output_type(operation op, ptxelem_dtype dtype, bool wide);

/* The second output is indices or the mean. The variance has a correction of 1. */
ptxelem_status call(operation op, const ptxelem_tensor *first, const ptxelem_tensor *second, const ptxelem_tensor *x,
                    const ptxelem_axes *axes, const ptxelem_options *options);

/* An integer is exact, and is right once it wraps to the output's type. A float's bound leaves out its last rounding.
 */
typedef struct {
    long double value, bound;
} expectation;

/* `x` are the n > 0 elements of one result, or one part of them if they are complex. */
void expect(expectation results[2], operation op, ptxelem_dtype dtype, const long double *x, int64_t n);

#endif
