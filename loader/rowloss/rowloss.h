/* Losses with one value for each row. A row is the classes of one sample, or the features of one embedding. */
#ifndef PXE_ROWLOSS_H
#define PXE_ROWLOSS_H

#include "loss/params.h"
#include "rowloss_arguments.h"
#include "softmax/softmax.h"

enum { PXE_ROWLOSS_MAX_INPUTS = 3, PXE_ROWLOSS_OPERANDS = 4 + 2 * PXE_ROWLOSS_MAX_INPUTS };

/* The kernels of one element type. A loss has only some. */
typedef struct {
    pxe_softmax_cell walks;
    const pxe_kernel *picks, *count, *pairs;
} pxe_rowloss_cell;

/* Generated: for f16, bf16, f32 and f64. */
typedef pxe_rowloss_cell pxe_rowloss_kernels[4];
extern const pxe_rowloss_kernels pxe_rowloss_nll, pxe_rowloss_cross_entropy, pxe_rowloss_smoothed_cross_entropy,
    pxe_rowloss_soft_cross_entropy, pxe_rowloss_cosine_embedding, pxe_rowloss_triplet_margin,
    pxe_rowloss_p_triplet_margin, pxe_rowloss_max_triplet_margin, pxe_rowloss_multi_margin,
    pxe_rowloss_multilabel_margin, pxe_rowloss_multilabel_soft_margin;

typedef enum {
    PXE_ROWLOSS_NO_TARGETS,
    PXE_ROWLOSS_CLASSES, /* a class index for each row */
    PXE_ROWLOSS_SIGNS,   /* 1 or -1 for each row */
    PXE_ROWLOSS_LABELS,  /* a list of class indices for each row */
} pxe_rowloss_targets;

typedef struct pxe_rowloss_problem pxe_rowloss_problem;

typedef struct {
    const char *name;
    pxe_loss_takes takes;
    int gradient_count, input_count;
    const char *gradient_names[PXE_ROWLOSS_MAX_INPUTS], *input_names[PXE_ROWLOSS_MAX_INPUTS];
    pxe_rowloss_targets targets;
    const pxe_rowloss_cell *kernels;
    const pxe_rowloss_cell *counters; /* if the mean divides by the weights of the targets, these have `count` */

    /* Optional: refuses settings that this kind does not take, or picks other kernels for them. */
    ptxelem_status (*adapt)(const pxe_rowloss_cell **kernels, const pxe_loss_settings *settings);
    ptxelem_status (*body)(pxe_sink *sink, const void *problem);
} pxe_rowloss_kind;

typedef struct {
    const ptxelem_tensor *loss, *gradients[PXE_ROWLOSS_MAX_INPUTS], *inputs[PXE_ROWLOSS_MAX_INPUTS], *targets;
    const ptxelem_loss_params *params;
} pxe_rowloss_call;

/* The whole of a public function. */
ptxelem_status pxe_rowloss(const pxe_rowloss_kind *kind, const pxe_rowloss_call *call, const ptxelem_options *options);

/* A checked call. */
struct pxe_rowloss_problem {
    const pxe_rowloss_kind *kind;
    const pxe_rowloss_call *call;
    pxe_loss_settings settings;
    const pxe_rowloss_cell *cell;
    const pxe_kernel *count; /* if the mean's divisor comes from the targets */
    uintptr_t divisor;       /* or its address, once it has been found */
    ptxelem_dtype accumulator;
    int axis;
    int64_t rows, classes;
    pxe_softmax_problem walk; /* after the tensors, `kept` has the targets, the incoming gradient and the losses */
};

/* Checks a call, whose options have been checked, and fills in all but `walk`. The loss is the first operand. */
ptxelem_status pxe_rowloss_check(pxe_rowloss_problem *p, pxe_operand operands[PXE_ROWLOSS_OPERANDS],
                                 const pxe_rowloss_kind *kind, const pxe_rowloss_call *call,
                                 const ptxelem_options *options);

/* Cross entropy, of classes or of probabilities as the type of the targets says. Puts them in the call. */
const pxe_rowloss_kind *pxe_rowloss_aim_cross_entropy(pxe_rowloss_call *call, const ptxelem_tensor *targets);

/* Fills in `walk` from the call, which has at least one row. */
void pxe_rowloss_lay_out(pxe_rowloss_problem *p);

/* Finds the divisor of a mean of weights, so that the rows can be taken a part at a time. */
ptxelem_status pxe_rowloss_emit_divisor(pxe_sink *sink, pxe_rowloss_problem *p);

/* The bodies. */
ptxelem_status pxe_rowloss_emit_walks(pxe_sink *sink, const void *problem);
ptxelem_status pxe_rowloss_emit_picks(pxe_sink *sink, const void *problem);
ptxelem_status pxe_rowloss_emit_pairs(pxe_sink *sink, const void *problem);

#endif
