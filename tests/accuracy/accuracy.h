/* Measuring a function's worst error against its reference formula. */
#ifndef TEST_ACCURACY_H
#define TEST_ACCURACY_H

#include "map/reference.h"

enum { SAMPLE_MULTIPLE = 256 };

typedef enum { OF_X, OF_DY_AND_X, OF_BASE_AND_POWER } signature;

typedef struct {
    test_tensor y, inputs[2];
    int input_count;
} samples;

/* How many samples a dense test takes: $ACCURACY_SAMPLES, or what suits the device. */
int64_t dense_count(void);

/* For a 16-bit type, x takes every value and `count` is ignored. Otherwise the special values come first, then samples
 * from all binades and from where functions change their method, cross zero, overflow or underflow. */
samples draw_samples(signature takes, ptxelem_dtype input_type, ptxelem_dtype output_type, int64_t count);

/* Compares y with the formula, frees the samples, and gives the worst error in ulp of y's type. Where the bound is
 * exceeded, *failure gets a message. `scalars` are the two values that follow the inputs. */
double worst_error(samples *s, const reference *formula, const real scalars[2], const char **failure);

/* The row of that name in a table, or NULL. */
const reference *find_reference(const reference *table, const char *name);

#endif
