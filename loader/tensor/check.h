/* The checks that an operand gets in every family. They need no GPU. */
#ifndef PXE_CHECK_H
#define PXE_CHECK_H

#include "core/status.h"
#include "ptxelem/options.h"

typedef struct {
    const ptxelem_tensor *tensor; /* NULL for an optional operand that was left out */
    const char *name;
    bool written;

    /* Filled in by pxe_check_operand. */
    int64_t count;       /* elements; an immediate has one */
    bool is_packed;      /* it spans just as many elements, upwards from element 0 */
    bool is_like_output; /* pxe_check_operand_beside found it so */
    uintptr_t low, high; /* the bytes spanned; equal if it is empty, an immediate, or planned without an address */
} pxe_operand;

static inline bool pxe_has_address(const pxe_operand *operand) { return operand->low != operand->high; }

/* The operand is one valid view, or if it is only read, an immediate. An output does not overlap itself. */
ptxelem_status pxe_check_operand(pxe_operand *operand, const ptxelem_options *options);

/* pxe_check_operand, in less time if the operand has the type, shape and strides of `output`, which is checked. */
ptxelem_status pxe_check_operand_beside(pxe_operand *operand, const pxe_operand *output,
                                        const ptxelem_options *options);

/* pxe_check_operand, for one that cannot be an immediate. */
ptxelem_status pxe_check_in_memory(pxe_operand *operand, const ptxelem_options *options);

/* The operand lies within `size` bytes at `start`, which a message calls its `what`. */
ptxelem_status pxe_check_bounds(const pxe_operand *operand, const char *what, uintptr_t start, size_t size);

/* The view is a plain tensor, and not a triangle of a matrix. */
ptxelem_status pxe_check_full(const pxe_operand *operand);

/* pxe_check_in_memory and then pxe_check_full. */
ptxelem_status pxe_check_full_in_memory(pxe_operand *operand, const ptxelem_options *options);

/* `most` is `least`, one more, or PTXELEM_MAX_RANK. */
ptxelem_status pxe_check_rank(const pxe_operand *operand, int least, int most);

/* For an operand of rank 2 or more: its matrices are square, and upper or lower. */
ptxelem_status pxe_check_triangular(const pxe_operand *operand);

/* Likewise: they are square, with any fill and a stored diagonal. */
ptxelem_status pxe_check_symmetric(const pxe_operand *operand);

ptxelem_status pxe_check_dtype(const pxe_operand *operand, ptxelem_dtype expected);

/* It is i64 or i32. */
ptxelem_status pxe_check_index_dtype(const pxe_operand *operand);

/* Refuses the operand's type as unsupported unless `allowed` has its bit, 1 << dtype. */
ptxelem_status pxe_check_dtype_among(const pxe_operand *operand, uint32_t allowed);

/* The operand, already checked, has one element. */
ptxelem_status pxe_check_one_element(const pxe_operand *operand);

typedef struct {
    ptxelem_dtype arithmetic, expected, other;
} pxe_scalar_types;

/* Checks a scalar. An immediate gives `value` its bits in the type `arithmetic`, and `size` 0. One element in memory,
 * of the type `expected` or `other`, gives its address and its bytes. */
ptxelem_status pxe_check_scalar(uint64_t value[2], uint32_t *size, pxe_operand *operand, const pxe_scalar_types *types,
                                const ptxelem_options *options);

/* The operand broadcasts to the shape of `model`, as in NumPy. An output must have that shape exactly. */
ptxelem_status pxe_check_shape(const pxe_operand *operand, const pxe_operand *model);

#endif
