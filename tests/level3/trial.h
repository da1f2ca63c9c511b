/* One call of symm, syrk, syr2k or trmm on small integers. No sum of them is rounded, so each result must be the exact
 * one, rounded once. Whatever must not be read is NaN, and whatever must not be written is checked.
 *
 *   LEVEL3_TRACE=1    print each trial before it runs */
#ifndef TEST_LEVEL3_TRIAL_H
#define TEST_LEVEL3_TRIAL_H

#include "level3/level3.h"
#include "support/support.h"

typedef enum { SYMM, TRMM, SYRK, SYR2K, ROUTINES } routine;
typedef enum { OUT, A, B, MATRICES } role;
typedef enum { BY_ROWS, BY_COLUMNS, SCATTERED } arrangement;
typedef enum { FROM_POOL, MINIMUM, PREFERRED } workspace_size;

typedef struct {
    arrangement arrangement;
    bool is_skewed;  /* its lines are an odd number of elements apart, and start off a 16-byte boundary */
    int shared_axes; /* a bit for each batch axis that it is broadcast along */
} form;

typedef struct {
    routine routine;
    ptxelem_dtype dtype;
    int64_t order; /* of the square matrix */
    int64_t other; /* the other extent of the output, or the k of an update */
    int64_t batch[2];
    ptxelem_side side;
    ptxelem_triangle fill;
    bool has_unit_diagonal;
    form of[MATRICES];
    double alpha, beta;
    bool has_device_scalars;

    ptxelem_math math;
    bool portable;
    workspace_size workspace;
    pxe_gemm_force force;
} recipe;

typedef struct {
    recipe is;
    test_tensor x[MATRICES], scalars[2];
    int16_t *values[MATRICES]; /* row-major, with the part that is not stored filled in */
    ptxelem_options options;
    ptxelem_plan plan;
} trial;

extern const ptxelem_dtype types[4];

bool chance(int percent);
bool is_update(routine which);

/* One lower matrix on the left, all by rows and aligned, with alpha 1 and beta 0. */
recipe plain(routine which, ptxelem_dtype dtype, int64_t order, int64_t other);
void draw_structure(recipe *r);
void draw_layouts(recipe *r);
void draw_batch(recipe *r);
void draw_scalars(recipe *r);

/* Fills and uploads. */
void trial_make(trial *t, const recipe *r);
ptxelem_status trial_call(const trial *t, const ptxelem_options *options);
/* Downloads the output and checks everything. */
void trial_check(trial *t);
void trial_free(trial *t);

/* All of that. False if the library will not force the recipe's choice. */
bool try_recipe(recipe r, ptxelem_plan *plan_or_null);

/* Whether one of the first launches has this in its kernel's name. */
bool launches(const ptxelem_plan *plan, const char *text);

static inline int trials(int on_gpu, int on_simulator) { return test_on_gpu() ? on_gpu : on_simulator; }

#endif
