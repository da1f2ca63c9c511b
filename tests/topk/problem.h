/* A top-k call on generated data, held against a stable sort. */
#ifndef TEST_TOPK_PROBLEM_H
#define TEST_TOPK_PROBLEM_H

#include "support/support.h"

/* What each row holds. */
typedef enum {
    RANDOM_BITS, /* so every sign and size of number, and some NaNs */
    BELL,        /* as scores usually are: the best few have most bits in common */
    ASCENDING,
    DESCENDING,
    ALL_EQUAL,
    FEW_DISTINCT,
    EXTREMES, /* zeros, infinities and NaNs of both signs, and the ends of an integer's range */
    ALL_WORST,
    PATTERN_COUNT
} pattern;

enum { TYPE_COUNT = 12, MAX_TEST_RANK = 4 };
extern const ptxelem_dtype all_types[TYPE_COUNT];

typedef struct {
    ptxelem_dtype dtype;
    int rank, axis;
    int64_t shape[MAX_TEST_RANK], k;
    pattern pattern;
    int64_t offset; /* of x from an aligned address, in elements */
    bool scattered; /* every operand has random strides */
    bool narrow_indices, no_values, no_indices;
    bool as_if_long; /* run the kernels for an axis of over 2^32 elements */
    int repeats;     /* further runs, which must give the same bits */
    ptxelem_topk_params params;
    ptxelem_options options;
} problem;

/* Row-major, along the last axis. */
problem rows_of(ptxelem_dtype dtype, int64_t rows, int64_t length, int64_t k);

/* Fails the test unless every result is right and nothing else was written. Gives the call's plan. */
ptxelem_plan solve(const problem *p);

/* Whether one of the plan's launches has this in its name. */
bool launches(const ptxelem_plan *plan, const char *name);

#endif
