/* Drawing test values, and judging results against a reference. Every value is handled as a complex number. */
#ifndef TEST_MAP_VALUES_H
#define TEST_MAP_VALUES_H

#include "map/map.h"
#include "map/reference.h"

const reference *find_reference(const char *name);

/* A value that the type holds exactly. */
number draw_number(ptxelem_dtype dtype, domain from);
ptxelem_tensor as_immediate(ptxelem_dtype dtype, number value);

/* Through the view, so conjugated if it is. */
number get_number(const test_tensor *x, int64_t index);
void set_number(test_tensor *x, int64_t index, number value);

typedef struct {
    number exact;
    real tolerance; /* before rounding to the output's type */
} expectation;

/* Fills in one expectation per output. */
void expect(expectation *expected, const reference *r, const pxe_map_op *op, const pxe_map_row *row,
            const number *inputs);

bool is_acceptable(const expectation *expected, ptxelem_dtype dtype, number got);

#endif
