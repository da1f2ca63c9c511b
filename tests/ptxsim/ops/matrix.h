/* A warp's share of a matrix product, for mma and wgmma. */
#ifndef PTXSIM_MATRIX_H
#define PTXSIM_MATRIX_H

#include "ptxsim/ops/ops.h"

enum { MAX_ROWS = 16, MAX_COLUMNS = 256, MAX_DEPTH = 32 };

typedef struct {
    double a[MAX_ROWS][MAX_DEPTH];
    double b[MAX_DEPTH * MAX_COLUMNS]; /* in rows of n */
} factors;

/* The value of every bit pattern of a type of 8 or 16 bits, or NULL for a wider one. */
const float *values_of(const type *t);

/* The element in the low bits. A tf32 is cut, not rounded. */
static inline double element(const type *t, const float *table, uint64_t bits)
{
    return table ? table[bits & low_bits(t->bits)] : t == &F64 ? as_f64(bits) : as_f32(bits >> 13 << 13);
}

/* Faults unless all 32 lanes are there. */
void need_whole_warp(const warp *w, uint32_t mask);
void read_a(factors *x, const warp *w, const form *f, const operand *a);
/* d = a b + c, where `c` may be NULL. */
void multiply(warp *w, const form *f, const operand *d, const factors *x, const operand *c);

#endif
