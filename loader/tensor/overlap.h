/* Deciding whether strided views share a byte. The question is NP-complete, so the search is bounded, and a case
 * that it cannot decide is refused like a real overlap. */
#ifndef PXE_OVERLAP_H
#define PXE_OVERLAP_H

#include "tensor/check.h"

static inline bool pxe_spans_meet(const pxe_operand *a, const pxe_operand *b)
{
    return a->low < b->high && b->low < a->high;
}

/* No two indices of the operand name the same element. */
ptxelem_status pxe_check_distinct_elements(const pxe_operand *output);

/* The two share no byte. */
ptxelem_status pxe_check_apart(const pxe_operand *output, const pxe_operand *other);

/* The two share no byte, or `other` is only read and is exactly the output, so that the work can be done in place. */
ptxelem_status pxe_check_apart_or_same(const pxe_operand *output, const pxe_operand *other);

/* No operand that is written shares a byte with another. One of the set `outputs` may yet be exactly one of the set
 * `inputs`. A set has the bit 1 << k for operand k. */
ptxelem_status pxe_check_outputs_apart(const pxe_operand *operands, int count, uint32_t outputs, uint32_t inputs);

enum { PXE_SORTING_BYTES = sizeof(void *) + sizeof(uintptr_t) };

/* For items that run at the same time, each with `width` operands: no output overlaps an operand of another item.
 * `room` has PXE_SORTING_BYTES for every operand. */
ptxelem_status pxe_check_items_apart(const pxe_operand *operands, size_t items, size_t width, void *room);

#endif
