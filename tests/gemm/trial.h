/* One call of gemm on seeded data, held against a reference in higher precision.
 *
 * Trials run on many threads, where Check cannot fail a test, so a step that fails returns false and leaves a message.
 *
 *   GEMM_KERNELS='*bf16*'   only the variants whose kernels match this pattern
 *   GEMM_TRIALS=100         how many random trials each variant gets
 *   GEMM_TRACE=1            print each trial before it runs, to find one that hangs
 *   GEMM_SEPARATE=1         give each operand an allocation of its own on a GPU too, for compute-sanitizer */
#ifndef TEST_GEMM_TRIAL_H
#define TEST_GEMM_TRIAL_H

#include <complex.h>
#include <stdio.h>

#include "gemm/gemm.h"
#include "support/support.h"

typedef long double complex number;

/* Outputs come first and scalars last. */
typedef enum { OUT, BEFORE, LEFT, RIGHT, ADDEND, BIAS, A_SCALE, B_SCALE, D_SCALE, ALPHA, BETA, ROLES } role;

/* Every operand has these four axes, of which its view leaves out some leading ones. */
enum { OUTER, INNER, ROW, COLUMN, AXES };
enum { ALL_AXES = (1 << AXES) - 1, BATCH_AXES = 1 << OUTER | 1 << INNER };
typedef struct {
    int64_t on[AXES];
} position;

typedef enum { BY_ROWS, BY_COLUMNS, SCATTERED } arrangement;
typedef enum {
    ALIGNED,  /* rows or columns are padded to a multiple of 16 bytes */
    TIGHT,    /* they are not padded */
    SKEWED,   /* their stride is odd, and the first is off a 16-byte boundary */
    STAGGERED /* they are padded, but each entry of the batch starts an element further from a boundary */
} spacing;

typedef struct {
    ptxelem_dtype dtype; /* none for an operand that is NULL */
    arrangement arrangement;
    spacing spacing;
    int shared_axes;       /* a bit for each axis that it is broadcast along */
    bool has_zero_strides; /* on those axes, in place of an extent of 1 */
    bool conjugate, is_immediate, has_array;
    bool points_nowhere; /* its array has only NULL */
    int exponent;        /* its values are multiplied by 2 to this */
} form;

typedef enum {
    INTEGERS, /* so small that nothing is rounded before d is */
    SPARSE,   /* integers, and so few that even a bf16 d is exact */
    SPECIAL,  /* integers, with some infinities and NaNs in a and b */
    UNIFORM,
    POSITIVE,
    WIDE,    /* of very different magnitudes */
    LOPSIDED /* one product is so large that a short accumulator drops the rest */
} data;

typedef enum { FROM_POOL, MINIMUM, PREFERRED } workspace_size;

typedef struct recipe {
    int64_t m, n, k;
    int batch_rank;
    int64_t batch[2]; /* the last batch_rank of these count */
    form of[ROLES];
    data data;
    number alpha, beta;
    ptxelem_activation activation;

    int group;                        /* if not 0, a grouped call of so many products */
    void (*vary)(struct recipe *own); /* makes each product after the first from a copy of this recipe */
    bool is_indirect;

    pxe_gemm_force force;
    ptxelem_math math;
    workspace_size workspace;
    bool portable, captures, repeats;
    bool checks_by_vector; /* for a product too large to repeat; it must be exact, and have no epilogue */
    uint64_t seed;
} recipe;

typedef struct {
    ptxelem_tensor view;
    ptxelem_dtype part;
    int64_t parts, part_bytes;
    int64_t shape[AXES], steps[AXES];             /* steps are in bytes, and 0 where it is broadcast */
    size_t bytes, origin;                         /* of the allocation, and where in it element 0 is */
    unsigned char *host, *device, *after, *again; /* the last two are downloads, after one call and after two */
    void **array;
} operand;

typedef struct {
    recipe is;
    operand x[ROLES];
    ptxelem_epilogue epilogue;
} product;

enum { TEXT_BYTES = 1536 };

/* Device memory that a trial may borrow until it has downloaded. */
typedef struct {
    unsigned char *start;
    size_t bytes, used;
} arena;

typedef struct {
    recipe is;
    arena arena; /* what does not fit gets an allocation of its own */
    int count;
    product *products;
    ptxelem_options options;
    ptxelem_plan plan;
    bool was_refused;               /* a forced choice was not allowed */
    double worst, root_mean_square; /* of d's errors, as shares of the magnitudes that were summed */
    char failure[TEXT_BYTES];
} trial;

/* ---- recipes.c ---- */

extern const char *const role_names[ROLES];
ptxelem_dtype summed_in(ptxelem_dtype input);
bool is_complex(ptxelem_dtype dtype);
bool chance(int percent);

/* d = a*b, all by rows and aligned. */
recipe plain(ptxelem_dtype input, int64_t m, int64_t n, int64_t k);
void add_scalar(recipe *r, role which, bool is_immediate);
/* Each of these draws one side of a recipe at random. */
void draw_layouts(recipe *r);
void draw_batch(recipe *r);
void draw_epilogue(recipe *r);
void draw_data(recipe *r);
void draw_arrays(recipe *r);
void shrink(recipe *r);
void describe(FILE *to, const recipe *r);

/* ---- operands.c ---- */

/* With NULL data. */
void product_lay_out(product *p, const recipe *r);
/* The host's copies. Padding, outputs and whatever must not be read are NaN. */
void product_fill(product *p);
position shape_of(const recipe *r, role which);
/* Steps through all the positions of a shape, from zeros. False after the last. */
bool advance(position *at, const int64_t *shape);
size_t offset_of(const operand *x, position at);
/* An element as its view gives it, from the host's copy or from `after`. */
number get(const operand *x, const unsigned char *copy, position at);
number read_element(const operand *x, const unsigned char *element);
void set(operand *x, position at, number value);

/* ---- trial.c ---- */

bool fail_trial(trial *t, const char *format, ...) __attribute__((format(printf, 2, 3)));
void trial_lay_out(trial *t, const recipe *r);
/* Lays out and fills. The host's copies may then be changed. */
void trial_make(trial *t, const recipe *r);
bool trial_upload(trial *t);
ptxelem_gemm_problem problem_of(product *p);
ptxelem_status trial_call(trial *t, const ptxelem_options *options);
bool trial_download(trial *t);
/* Uploads, calls and downloads. */
bool trial_run(trial *t);
void trial_free(trial *t);

/* The status of a plan for the recipe, with no memory behind it. */
ptxelem_status plan_recipe(ptxelem_plan *result, const recipe *r);

/* ---- reference.c ---- */

bool trial_check(trial *t);
/* Nothing differs from the host's copies. trial_check first brings into them the elements that are right. */
bool trial_is_unchanged(trial *t);

/* ---- pool.c ---- */

typedef struct {
    bool was_refused;
    double worst, root_mean_square;
} outcome;

/* Runs and checks them all, and then fails the test if any failed. Gives how many were not refused. */
int try_all(const recipe *recipes, int count, outcome *outcomes_or_null);
void try_recipe(recipe r);
/* Runs and checks a trial that has been made, and fails the test if it fails. */
void try_trial(trial *t);

/* So many on a GPU, and so many on the simulator. */
int trials(int on_gpu, int on_simulator);

#endif
