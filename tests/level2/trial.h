/* One call of any level 2 operation on random data, held against a reference in long double. */
#ifndef TEST_LEVEL2_TRIAL_H
#define TEST_LEVEL2_TRIAL_H

#include <complex.h>

#include "support/support.h"

typedef long double complex number;

typedef enum { GEMV, SYMV, TRMV, TRSV, GER, SYR, SYR2, OPERATIONS } operation;
typedef enum { BY_ROWS, BY_COLUMNS, SCATTERED } arrangement;
typedef enum { IMMEDIATE, IN_MEMORY, IN_MEMORY_AS_REAL_ARITHMETIC } scalar_place;
/* Small matrices are taken by single elements, so the other kernels of gemv and symv have to be asked for. */
typedef enum { AS_CHOSEN, DEEPLY, BY_VECTORS, ROUTES } route;

/* Zeros give the plainest call, but for alpha. */
typedef struct {
    operation op;
    ptxelem_dtype dtype;
    int64_t rows, columns;
    int batch_rank;
    int64_t batch[2];
    bool shares_a, shares_x; /* a is broadcast on the last axis of the batch, and x on all */
    arrangement arrangement; /* SCATTERED also scatters the vectors */
    int64_t padding, offset; /* of a, in elements */
    int64_t x_offset;
    ptxelem_triangle fill;
    bool unit_diagonal;
    bool conjugates_a, conjugates_x, conjugates_y, conjugates_scalars;
    bool ill_conditioned;
    number alpha, beta;
    scalar_place scalars;
    route route;
    ptxelem_options options;
} recipe;

typedef struct {
    recipe is;
    test_tensor a, x, y, alpha, beta;
    test_tensor *output;
    number *before; /* the output's elements as they were */
} trial;

/* Whatever must not be read is NaN. The host's copies may be changed before trial_run. */
void trial_make(trial *t, const recipe *given);
ptxelem_status trial_call(const trial *t);
/* Uploads, calls and downloads, and requires that nothing but the output has changed. */
void trial_run(trial *t);
void trial_check(const trial *t);
void trial_free(trial *t);

/* All of those in turn. */
void try_recipe(const recipe *r);

/* An element as its view gives it, by its row-major index. */
number get(const test_tensor *x, int64_t index);
void set(const test_tensor *x, int64_t index, number value);

bool has_type(operation op, ptxelem_dtype dtype);
bool is_stored(const recipe *r, int64_t row, int64_t column);
ptxelem_dtype real_arithmetic(ptxelem_dtype dtype);

/* Sums with more terms than this are given eighths, so that they are exact and one lost term shows. */
enum { MOST_ROUNDED_TERMS = 400 };

#endif
