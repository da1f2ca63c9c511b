/* One timing of one GEMM kernel on one product: a line of the file that `measure` writes and `fit` reads. */
#ifndef GEMM_COSTS_SAMPLE_H
#define GEMM_COSTS_SAMPLE_H

#include <stdio.h>

#include "gemm/choose.h"

typedef enum { GEMM, SYRK, SYR2K, SYMM, TRMM, ROUTINES } routine;

/* An update has n equal to m, and the other routines of level 3 have k equal to it. */
typedef struct {
    int dtype, math;
    int m, n, k, batch;
    int shares_a; /* the batch has only one */
    int a_is_across, b_is_across;
    int has_c, has_bias, has_gelu;
    int is_portable;
    int routine, is_upper, d_is_by_columns;
    int gaps[3], offsets[3]; /* of a, b and d: the elements between its lines, and before the first */
} product;

typedef struct {
    product of;
    pxe_gemm_force force;
    double microseconds;
} sample;

/* The views of a call, which point at each other. */
typedef struct {
    ptxelem_tensor d, a, b, bias, one;
    ptxelem_epilogue epilogue;
    ptxelem_gemm_problem problem;
} call;

extern const double CLOCKS_PER_MICROSECOND;

static inline bool is_update(const product *p) { return p->routine == SYRK || p->routine == SYR2K; }

size_t input_bytes(const product *p);
size_t output_bytes(const product *p);
void make_call(call *c, const product *p, char *inputs, char *output);
ptxelem_status run_call(const call *c, const product *p, const pxe_gemm_force *force, const ptxelem_options *options);
pxe_gemm_shape shape_of(const product *p);

/* What the library's search is given on that device, when scratch has no limit. */
pxe_sink sink_for(const ptxelem_device *device, const product *p);

/* False at the end. A line that does not start with a number is left out. */
bool read_product(product *p, FILE *from);

void write_sample(FILE *to, sample s);
/* False at the end. A kernel that no longer exists leaves no variant. */
bool read_sample(sample *s, FILE *from);

/* Ends the program with the library's message. */
void require(ptxelem_status status);

#endif
