/* One call on seeded data, with every result compared to the reference. */
#ifndef TEST_REDUCE_TRIAL_H
#define TEST_REDUCE_TRIAL_H

#include "reduce/reference.h"

enum { MOST_AXES = 6 };

typedef struct {
    const char *axes; /* a letter for each: k if it is kept and r if it is reduced */
    int64_t shape[MOST_AXES];
    int64_t strides[MOST_AXES]; /* all 0 for row-major */
    int64_t offset;             /* elements past an aligned address */
} layout;

typedef struct {
    operation op;
    ptxelem_dtype dtype;
    layout x;
    ptxelem_options options;
    bool narrow;       /* the outputs have the type of x, and indices are i32 */
    bool drops;        /* the outputs lack the reduced axes */
    bool scatters;     /* the outputs have random strides */
    bool second_alone; /* the first output is NULL */
    bool specials;     /* some elements are NaN, infinite, zero or the ends of their range */
    bool zero_wins;    /* for an indexed operation on floats: the best elements are zeros of either sign */
    int repeats;       /* further calls, which must give the same bits */
} trial;

ptxelem_plan run_trial(const trial *t);

/* As run_trial, and the first kernel's name must end with `variant`. The plan gathers a tiny problem, which is then
 * run again with a warp to each result, to reach the kernel with vectors. */
ptxelem_plan run_on(const char *variant, const trial *t);

ptxelem_device device_facts(void);

#endif
