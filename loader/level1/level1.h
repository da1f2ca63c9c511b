/* BLAS level 1 checks that its operands are vectors, and hands them to a map or a reduction.
 * Routines with different kernels have different files, so that a program links only the kernels that it can call. */
#ifndef PXE_LEVEL1_H
#define PXE_LEVEL1_H

#include "map/map.h"
#include "ptxelem/level1.h"
#include "reduce/reduce.h"

/* Vectors of a BLAS type, with one type and one length. `second` may be NULL. Replaces NULL options too. */
ptxelem_status pxe_level1_check(pxe_operand *first, pxe_operand *second, const ptxelem_options **options);

/* Reduces a checked x, with its partner unless that is NULL, to one element. */
ptxelem_status pxe_level1_reduce(const pxe_reduction *op, const ptxelem_tensor *result, const ptxelem_tensor *x,
                                 const ptxelem_tensor *partner, const ptxelem_options *options);

/* Checks x, and reduces the real and imaginary parts of all its elements alike. */
ptxelem_status pxe_level1_norm(const pxe_reduction *op, const ptxelem_tensor *result, const ptxelem_tensor *x,
                               const ptxelem_options *options);

#endif
