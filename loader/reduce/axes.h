/* What all operations along axes share: checking the axes and the outputs, and parting kept axes from reduced ones. */
#ifndef PXE_REDUCE_AXES_H
#define PXE_REDUCE_AXES_H

#include "ptxelem/reduce.h"
#include "reduce_arguments.h"
#include "tensor/check.h"
#include "tensor/layout.h"

/* Bit i stands for axis i of a tensor. */
typedef uint32_t pxe_axis_set;

/* Makes a negative axis count from the first. The argument is called `name`. */
ptxelem_status pxe_check_axis(int *axis, const char *name, const pxe_operand *x);

/* NULL is every axis. */
ptxelem_status pxe_check_axes(pxe_axis_set *set, const ptxelem_axes *axes, const pxe_operand *x);

/* The elements of x that go into one result. It stops growing past PTXELEM_MAX_SIZE, as only an empty x can make it. */
int64_t pxe_reduced_count(const ptxelem_tensor *x, pxe_axis_set set);

/* The output has the shape of x with extent k on each axis of the set or, if k is 1, without those axes.
 * `view` becomes the output at the rank of x, ready for pxe_layout_add. */
ptxelem_status pxe_check_reduced_shape(ptxelem_tensor *view, const pxe_operand *output, const pxe_operand *x,
                                       pxe_axis_set set, int64_t k);

/* The type is i64, or i32 if that can count to `length` - 1. The shape is that of `values`, unless it was left out. */
ptxelem_status pxe_check_indices(const pxe_operand *indices, const pxe_operand *values, int64_t length);

/* Parts a layout that has not been simplified. Each part is a layout of its own, to simplify or split as it needs.
 * The addresses of `reduced` start at 0, so an element's address is the sum of its addresses in the two. */
void pxe_layout_part(pxe_layout *kept, pxe_layout *reduced, const pxe_layout *whole, pxe_axis_set set);

/* For reduce/offsets.ptx.j2, which finds an index of a layout from its number. The layout has under 2^31 indices. */
void pxe_describe_numbering(pxe_numbering *numbering, const pxe_layout *layout);
void pxe_describe_placement(pxe_placement *placement, const pxe_layout *layout, int operand);

#endif
