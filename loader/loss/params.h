/* The checks that all losses share: their parameters, the loss itself and the incoming gradient. */
#ifndef PXE_LOSS_PARAMS_H
#define PXE_LOSS_PARAMS_H

#include "ptxelem/loss.h"
#include "tensor/check.h"

typedef enum {
    PXE_LOSS_WEIGHT = 1 << 0,
    PXE_LOSS_POS_WEIGHT = 1 << 1,
    PXE_LOSS_BETA = 1 << 2,
    PXE_LOSS_DELTA = 1 << 3,
    PXE_LOSS_MARGIN = 1 << 4,
    PXE_LOSS_EPS = 1 << 5,
    PXE_LOSS_P = 1 << 6,
    PXE_LOSS_LABEL_SMOOTHING = 1 << 7,
    PXE_LOSS_IGNORE_INDEX = 1 << 8,
    PXE_LOSS_BLANK = 1 << 9,
    PXE_LOSS_CLASS_AXIS = 1 << 10,
    PXE_LOSS_BATCHMEAN = 1 << 11, /* not a field: that reduction */
} pxe_loss_field;

/* What one kind of loss takes, and the defaults that differ from kind to kind. */
typedef struct {
    uint32_t fields; /* pxe_loss_fields */
    uint32_t flags;  /* ptxelem_loss_flags */
    double margin, eps, p;
} pxe_loss_takes;

/* Checked parameters, with defaults for those left out. */
typedef struct {
    const ptxelem_loss_params *given; /* never NULL */
    double beta, delta, margin, eps, p, label_smoothing;
    int64_t ignore_index, blank, class_axis;
} pxe_loss_settings;

/* The caller checks the weights, and any limit that depends on a shape or is its kind's alone. */
ptxelem_status pxe_loss_check_params(pxe_loss_settings *settings, const ptxelem_loss_params *params,
                                     const pxe_loss_takes *takes);

/* Refuses a call whose first `count` operands, its outputs, are all NULL. */
ptxelem_status pxe_loss_check_some_output(const pxe_operand *outputs, int count);

/* The operand has the inputs' type, or the one that they are computed in. */
ptxelem_status pxe_loss_check_dtype(const pxe_operand *operand, ptxelem_dtype dtype);

/* What the loss and the incoming gradient must agree with. */
typedef struct {
    ptxelem_loss_reduction reduction;
    ptxelem_dtype dtype;          /* of the inputs */
    const pxe_operand *unreduced; /* a name and a shape: those of the loss without a reduction */
} pxe_loss_form;

/* Both do the whole of pxe_check_operand and pass a NULL tensor. Overlap is left to the caller. Either may have the
 * inputs' type or the one that they are computed in; an incoming immediate is real. */
ptxelem_status pxe_loss_check_loss(pxe_operand *loss, const pxe_loss_form *form, const ptxelem_options *options);
ptxelem_status pxe_loss_check_incoming(pxe_operand *incoming, const pxe_loss_form *form,
                                       const ptxelem_options *options);

/* The value of a checked immediate that is not complex. */
double pxe_loss_real(const ptxelem_tensor *immediate);

static inline ptxelem_dtype pxe_loss_accumulator(int32_t dtype)
{
    return dtype == PTXELEM_F64 ? PTXELEM_F64 : PTXELEM_F32;
}

#endif
