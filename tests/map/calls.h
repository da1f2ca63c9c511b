/* Shorthands for tests that call the public functions on a few literal values. */
#ifndef TEST_MAP_CALLS_H
#define TEST_MAP_CALLS_H

#include <math.h>

#include "support/support.h"

#define VALUES(...) (const long double[]){__VA_ARGS__}, COUNT(((const long double[]){__VA_ARGS__}))

/* A vector that holds these values, or for a complex type these parts. It lasts until many more have been made. */
#define VECTOR(dtype, ...) vector_of(dtype, VALUES(__VA_ARGS__))
const ptxelem_tensor *vector_of(ptxelem_dtype dtype, const long double *values, int count);

/* A vector of NaN or all-ones elements. */
const ptxelem_tensor *blank(ptxelem_dtype dtype, int64_t count);

/* The vector holds exactly these values, rounded to its type, with the same signs of zero. */
#define HOLDS(x, ...) holds(x, VALUES(__VA_ARGS__), __FILE__, __LINE__)
void holds(const ptxelem_tensor *x, const long double *values, int count, const char *file, int line);

#define REAL(value) (&(ptxelem_tensor[]){ptxelem_real(value)}[0])

#endif
