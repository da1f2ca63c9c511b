/* What can be wrong with a view. A helper stores the cause in the view that it returns; an operation reports it. */
#ifndef PXE_INVALID_H
#define PXE_INVALID_H

#include "core/status.h"
#include "ptxelem/tensor.h"

typedef enum {
    PXE_VALID,
    PXE_NULL_ARGUMENT,
    PXE_BAD_KIND,
    PXE_BAD_DTYPE,
    PXE_BAD_RANK,
    PXE_NEGATIVE_EXTENT,
    PXE_TOO_MANY_ELEMENTS,
    PXE_SPAN_TOO_LARGE,
    PXE_BAD_CHOICE,
    PXE_SMALL_LEADING_DIMENSION,
    PXE_NOT_A_MATRIX,
    PXE_BAD_AXIS,
    PXE_REPEATED_AXIS,
    PXE_ZERO_STEP,
    PXE_BAD_START,
    PXE_BAD_STOP,
    PXE_RESHAPE_COUNT,
    PXE_RESHAPE_NEEDS_COPY,
    PXE_BROADCAST_RANK,
    PXE_BROADCAST_EXTENT,
    PXE_NEGATIVE_COUNT,
} pxe_cause;

typedef struct {
    int64_t cause, given, expected;
} pxe_defect;

/* The elements of a view in memory, and their byte offsets from element 0: [low, high). Empty views span nothing. */
typedef struct {
    int64_t count, low, high;
} pxe_span;

/* Measures a view in memory, or says what is wrong with it. */
pxe_defect pxe_measure(pxe_span *span, const ptxelem_tensor *x);

static inline ptxelem_tensor pxe_invalid_view(pxe_defect defect)
{
    return (ptxelem_tensor){.kind = PTXELEM_INVALID, .as.invalid = {defect.cause, defect.given, defect.expected}};
}

ptxelem_status pxe_refuse_defect(const char *name, pxe_defect defect);

#endif
