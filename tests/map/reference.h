/* The reference formula of every elementwise operation, by hand and in long double. */
#ifndef TEST_MAP_REFERENCE_H
#define TEST_MAP_REFERENCE_H

#include <complex.h>
#include <math.h>

#include "support/support.h"

typedef long double real;
typedef long double complex number;

/* One element's problem. The arrays are in the order of the catalog row. */
typedef struct {
    const real *in;       /* the inputs, then the scalars */
    real *out;            /* the exact results: the harness rounds them */
    real *scale;          /* per output, preset to 0: raise it to the size of terms that may cancel */
    ptxelem_dtype type;   /* of the first output */
    ptxelem_dtype source; /* of the first input */
} element;

typedef struct {
    const number *in;
    number *out;
    real *scale;
} complex_element;

/* What test data to draw. */
typedef enum {
    ANY_VALUE,  /* moderate values, with zeros, ties, infinities and NaN among them */
    FINITE,     /* the same without infinities and NaN */
    WHOLE_RANGE /* any bits at all */
} domain;

typedef struct {
    const char *name;
    void (*formula)(element);

    /* The allowed error, in ulp of the arithmetic's type (f32 for narrow floats), at the larger of the result and
     * `scale`. Rounding to the output's type comes on top. 0 requires the exact result, rounded once. */
    double ulps;
    /* More, in ulp of a 16-bit output, for operations that take a cheaper route to one. */
    double narrow_ulps;

    domain domain;
    void (*complex_formula)(complex_element); /* for operations that do arithmetic on complex types */
} reference;

/* Each table ends with an entry that has no name. */
extern const reference arithmetic_references[], function_references[] __attribute__((weak));

#endif
