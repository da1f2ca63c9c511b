/* The losses of log-probabilities. */
#include "rowloss/rowloss.h"
#include "tensor/dtype.h"

enum { NLL_FIELDS = PXE_LOSS_WEIGHT | PXE_LOSS_IGNORE_INDEX | PXE_LOSS_CLASS_AXIS };

ptxelem_status ptxelem_nll_loss(const ptxelem_tensor *loss, const ptxelem_tensor *dx, const ptxelem_tensor *x,
                                const ptxelem_tensor *targets, const ptxelem_loss_params *params,
                                const ptxelem_options *options)
{
    static const pxe_rowloss_kind kind = {
        .name = "nll_loss",
        .takes = {.fields = NLL_FIELDS},
        .gradient_count = 1,
        .input_count = 1,
        .gradient_names = {"dx"},
        .input_names = {"x"},
        .targets = PXE_ROWLOSS_CLASSES,
        .kernels = pxe_rowloss_nll,
        .counters = pxe_rowloss_nll,
        .body = pxe_rowloss_emit_picks,
    };
    return pxe_rowloss(&kind, &(pxe_rowloss_call){loss, {dx}, {x}, targets, params}, options);
}

static ptxelem_status adapt_to_smoothing(const pxe_rowloss_cell **kernels, const pxe_loss_settings *settings)
{
    if (settings->label_smoothing > 0) *kernels = pxe_rowloss_smoothed_cross_entropy;
    return PTXELEM_OK;
}

const pxe_rowloss_kind *pxe_rowloss_aim_cross_entropy(pxe_rowloss_call *call, const ptxelem_tensor *targets)
{
    static const pxe_rowloss_kind of_classes = {
        .name = "cross_entropy",
        .takes = {.fields = NLL_FIELDS | PXE_LOSS_LABEL_SMOOTHING},
        .gradient_count = 1,
        .input_count = 1,
        .gradient_names = {"grad"},
        .input_names = {"logits"},
        .targets = PXE_ROWLOSS_CLASSES,
        .kernels = pxe_rowloss_cross_entropy,
        .counters = pxe_rowloss_nll,
        .adapt = adapt_to_smoothing,
        .body = pxe_rowloss_emit_walks,
    };
    static const pxe_rowloss_kind of_probabilities = {
        .name = "cross_entropy",
        .takes = {.fields = PXE_LOSS_WEIGHT | PXE_LOSS_CLASS_AXIS | PXE_LOSS_LABEL_SMOOTHING},
        .gradient_count = 1,
        .input_count = 2,
        .gradient_names = {"grad"},
        .input_names = {"logits", "targets"},
        .kernels = pxe_rowloss_soft_cross_entropy,
        .body = pxe_rowloss_emit_walks,
    };
    bool are_probabilities = targets && pxe_is_dtype(targets->dtype) && pxe_dtypes[targets->dtype].class == PXE_FLOAT;
    *(are_probabilities ? &call->inputs[1] : &call->targets) = targets;
    return are_probabilities ? &of_probabilities : &of_classes;
}

ptxelem_status ptxelem_cross_entropy(const ptxelem_tensor *loss, const ptxelem_tensor *grad,
                                     const ptxelem_tensor *logits, const ptxelem_tensor *targets,
                                     const ptxelem_loss_params *params, const ptxelem_options *options)
{
    pxe_rowloss_call call = {loss, {grad}, {logits}, .params = params};
    return pxe_rowloss(pxe_rowloss_aim_cross_entropy(&call, targets), &call, options);
}
