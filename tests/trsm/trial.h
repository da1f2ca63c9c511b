/* A solve on the device, held against its equations and against substitution on the host. */
#ifndef TEST_TRSM_TRIAL_H
#define TEST_TRSM_TRIAL_H

#include "level3/trsm.h"
#include "support/support.h"

typedef enum { BY_COLUMNS, BY_ROWS, SCATTERED, LAYOUTS } layout;

typedef enum {
    DOMINANT, /* well conditioned */
    GRADED,   /* the same, with rows scaled over twelve orders of magnitude */
    RANDOM,   /* its condition grows exponentially with its size */
    KAHAN,    /* likewise, and with no small element to show it */
    EXTREME,  /* some divisors have no normal reciprocal */
} triangle;

/* The equations are a*x = alpha*b for an m x n b. On the right, the library gets the transposes of a and b. */
typedef struct {
    ptxelem_dtype dtype;
    int64_t m, n;
    bool is_upper, is_unit, is_right;
    layout a_layout, b_layout;
    int64_t offset;   /* of a and b, in elements */
    int64_t batch[3]; /* the extents that are not 0 */
    bool shares_a;    /* along the first of those axes */
    triangle kind;
    double alpha;
    bool has_alpha, is_alpha_in_memory;
    pxe_trsm_force force;
    ptxelem_options options;
} recipe;

typedef struct {
    recipe is;
    int64_t entries;
    test_tensor a, b, alpha;
    double *given; /* b before the call, in row-major order */
} trial;

/* Fills the host's copies. What the library may not read is NaN. */
void trial_make(trial *t, const recipe *r);
void trial_upload(const trial *t);
ptxelem_status trial_call(const trial *t);
/* Uploads, calls and downloads. */
void trial_solve(trial *t);
/* Each residual is within the bound of substitution. Returns the largest, over that of netlib's order of work. */
double trial_check(const trial *t);
void trial_free(trial *t);

/* All of that. */
double trial_run(const recipe *r);

/* Draws the side, the triangle, the layouts and alpha. */
recipe trial_draw(ptxelem_dtype dtype, int64_t m, int64_t n);

#endif
