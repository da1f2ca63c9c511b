/* One call of a routine on random vectors, checked against a reference in long double. */
#ifndef LEVEL1_TRIAL_H
#define LEVEL1_TRIAL_H

#include <complex.h>

#include "support/support.h"

typedef long double complex number;

typedef enum { AXPY, SCAL, COPY, SWAP, ROT, DOT, DOTU, DOTC, NRM2, ASUM, IAMAX, IAMIN, ROUTINES } routine;

enum { TYPES = 6 };
extern const ptxelem_dtype types[TYPES];

typedef struct {
    int64_t inc, offset;
    bool conjugate;
} placement;

typedef struct {
    routine routine;
    ptxelem_dtype dtype;
    int64_t n;
    placement x, y;
    bool device_scalars;
    bool wide; /* f32 for the sum of a 16-bit type, i64 for an index */
    bool conjugate_result;
    ptxelem_options options;
} trial;

/* A routine ignores the operands that it does not take. `first` is alpha or c, and `second` is s. */
typedef struct {
    const ptxelem_tensor *result, *x, *y, *first, *second;
} operands;

ptxelem_status call(routine r, operands given, const ptxelem_options *options);

bool writes_x(routine r);
bool writes_y(routine r);
bool takes_y(routine r);
ptxelem_dtype result_type(routine r, ptxelem_dtype dtype, bool wide);

/* Elements as the view shows them. */
number get(const test_tensor *x, int64_t index);
void set(test_tensor *x, int64_t index, number value);

/* Uploaded, and with guard bands. */
test_tensor vector_of(ptxelem_dtype dtype, int64_t n, int64_t inc, const number *values);
test_tensor element_of(ptxelem_dtype dtype, number value);

ptxelem_plan run_trial(const trial *t);

#endif
