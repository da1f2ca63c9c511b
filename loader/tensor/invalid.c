#include "tensor/invalid.h"

#include <inttypes.h>

#include "tensor/dtype.h"

static pxe_defect check_form(const ptxelem_tensor *x)
{
    if (!x) return (pxe_defect){PXE_NULL_ARGUMENT, 0, 0};
    if (x->kind == PTXELEM_INVALID && x->as.invalid.cause != PXE_VALID)
        return (pxe_defect){x->as.invalid.cause, x->as.invalid.given, x->as.invalid.expected};
    if (x->kind != PTXELEM_MEMORY) return (pxe_defect){PXE_BAD_KIND, x->kind, PTXELEM_MEMORY};
    if (!pxe_is_dtype(x->dtype)) return (pxe_defect){PXE_BAD_DTYPE, x->dtype, PXE_DTYPE_COUNT - 1};
    if (x->rank < 0 || x->rank > PTXELEM_MAX_RANK) return (pxe_defect){PXE_BAD_RANK, x->rank, PTXELEM_MAX_RANK};
    return (pxe_defect){PXE_VALID, 0, 0};
}

static int64_t saturating_product(int64_t a, int64_t b)
{
    int64_t product = 0;
    return __builtin_mul_overflow(a, b, &product) ? INT64_MAX : product;
}

pxe_defect pxe_measure(pxe_span *span, const ptxelem_tensor *x)
{
    pxe_defect defect = check_form(x);
    if (defect.cause != PXE_VALID) return defect;

    int64_t size = pxe_dtypes[x->dtype].size, count = 1, low = 0, high = size, widest = 0;
    for (int axis = 0; axis < x->rank; axis++) {
        int64_t extent = x->shape[axis];
        if (extent < 0) return (pxe_defect){PXE_NEGATIVE_EXTENT, extent, 0};
        count = saturating_product(count, extent);
        int64_t reach = saturating_product(saturating_product(extent - 1, x->strides[axis]), size);
        if (reach >= 0 && reach <= PTXELEM_MAX_SIZE)
            high += reach;
        else if (reach < 0 && reach >= -PTXELEM_MAX_SIZE)
            low += reach;
        else
            widest = reach < 0 ? saturating_product(reach, -1) : reach;
    }
    *span = count ? (pxe_span){count, low, high} : (pxe_span){0, 0, 0};
    if (count > PTXELEM_MAX_SIZE) return (pxe_defect){PXE_TOO_MANY_ELEMENTS, count, PTXELEM_MAX_SIZE};
    if (count && (widest || high - low > PTXELEM_MAX_SIZE))
        return (pxe_defect){PXE_SPAN_TOO_LARGE, widest ? widest : high - low, PTXELEM_MAX_SIZE};
    return defect;
}

#define D "%" PRId64

ptxelem_status pxe_refuse_defect(const char *name, pxe_defect defect)
{
    /* Each format takes the operand's name, then the given and the expected value. */
    static const struct {
        ptxelem_reason reason;
        const char *format;
    } causes[] = {
        [PXE_VALID] = {PTXELEM_REASON_INVALID_ARGUMENT, "%s is an invalid view"},
        [PXE_NULL_ARGUMENT] = {PTXELEM_REASON_NULL_POINTER, "%s is NULL, or was made from a NULL view, shape or list"},
        [PXE_BAD_KIND] = {PTXELEM_REASON_INVALID_ARGUMENT, "%s is, or was made from, a view of kind " D
                                                           " (1: immediate, 2: list); expected one in memory"},
        [PXE_BAD_DTYPE] = {PTXELEM_REASON_TYPE_MISMATCH, "%s has element type " D "; expected 1 to " D},
        [PXE_BAD_RANK] = {PTXELEM_REASON_INVALID_RANK, "%s has rank " D "; expected 0 to " D},
        [PXE_NEGATIVE_EXTENT] = {PTXELEM_REASON_NEGATIVE_EXTENT, "%s has an extent of " D "; expected 0 or more"},
        [PXE_TOO_MANY_ELEMENTS] = {PTXELEM_REASON_SIZE_OVERFLOW, "%s has " D " elements or more; the limit is " D},
        [PXE_SPAN_TOO_LARGE] = {PTXELEM_REASON_SIZE_OVERFLOW, "%s spans " D " bytes or more; the limit is " D},
        [PXE_BAD_CHOICE] = {PTXELEM_REASON_INVALID_ARGUMENT,
                            "%s was made with order or transposition " D "; expected 0 to " D},
        [PXE_SMALL_LEADING_DIMENSION] = {PTXELEM_REASON_STRIDE_MISMATCH,
                                         "%s has leading dimension " D "; expected " D " or more"},
        [PXE_NOT_A_MATRIX] = {PTXELEM_REASON_INVALID_RANK,
                              "%s is the transpose or diagonal of a view of rank " D "; expected " D " or more"},
        [PXE_BAD_AXIS] = {PTXELEM_REASON_INVALID_AXIS, "%s was made with axis " D " of a view of rank " D},
        [PXE_REPEATED_AXIS] = {PTXELEM_REASON_INVALID_AXIS, "%s is a permutation that names axis " D " twice"},
        [PXE_ZERO_STEP] = {PTXELEM_REASON_INVALID_ARGUMENT, "%s is a slice with step 0"},
        [PXE_BAD_START] = {PTXELEM_REASON_INVALID_ARGUMENT,
                           "%s is a slice that starts at " D " on an axis of extent " D},
        [PXE_BAD_STOP] = {PTXELEM_REASON_INVALID_ARGUMENT, "%s is a slice that stops at " D " on an axis of extent " D},
        [PXE_RESHAPE_COUNT] = {PTXELEM_REASON_SHAPE_MISMATCH, "%s is a reshape to " D " elements of a view with " D},
        [PXE_RESHAPE_NEEDS_COPY] = {PTXELEM_REASON_STRIDE_MISMATCH,
                                    "%s is a reshape that would take a copy: a stride is " D
                                    " and would have to be " D},
        [PXE_BROADCAST_RANK] = {PTXELEM_REASON_INVALID_RANK, "%s is a broadcast to rank " D " of a view of rank " D},
        [PXE_BROADCAST_EXTENT] = {PTXELEM_REASON_SHAPE_MISMATCH, "%s is a broadcast of extent " D " to extent " D},
        [PXE_NEGATIVE_COUNT] = {PTXELEM_REASON_NEGATIVE_EXTENT, "%s is a list of " D " tensors; expected 0 or more"},
    };
    size_t cause = (uint64_t)defect.cause < PXE_COUNT(causes) ? (size_t)defect.cause : PXE_VALID;
    return pxe_refuse(causes[cause].reason, name, defect.given, defect.expected, causes[cause].format, name,
                      defect.given, defect.expected);
}
