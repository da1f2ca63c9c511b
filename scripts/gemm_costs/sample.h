/* One timing of one GEMM kernel on dense operands: a line of the file that `measure` writes and `fit` reads. */
#ifndef GEMM_COSTS_SAMPLE_H
#define GEMM_COSTS_SAMPLE_H

#include <stdio.h>

#include "gemm/choose.h"

typedef struct {
    int dtype, math;
    int m, n, k, batch;
    int a_is_across, b_is_across; /* d is row-major */
    int shares_a;                 /* the batch has only one */
    int has_c, has_bias, has_gelu;
    int is_portable;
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

size_t input_bytes(const product *p);
size_t output_bytes(const product *p);
void make_call(call *c, const product *p, char *inputs, char *output);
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
