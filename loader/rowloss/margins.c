/* The losses that are a mean over the classes. */
#include "rowloss/rowloss.h"

static ptxelem_status check_power(const pxe_rowloss_cell **kernels, const pxe_loss_settings *settings)
{
    (void)kernels;
    if (settings->p == 1 || settings->p == 2) return PTXELEM_OK;
    return pxe_refuse(PTXELEM_REASON_INVALID_ARGUMENT, "p", 0, 0, "p is %g; expected 1 or 2", settings->p);
}

ptxelem_status ptxelem_multi_margin_loss(const ptxelem_tensor *loss, const ptxelem_tensor *dx, const ptxelem_tensor *x,
                                         const ptxelem_tensor *targets, const ptxelem_loss_params *params,
                                         const ptxelem_options *options)
{
    static const pxe_rowloss_kind kind = {
        .name = "multi_margin_loss",
        .takes = {.fields = PXE_LOSS_WEIGHT | PXE_LOSS_MARGIN | PXE_LOSS_P, .margin = 1, .p = 1},
        .gradient_count = 1,
        .input_count = 1,
        .gradient_names = {"dx"},
        .input_names = {"x"},
        .targets = PXE_ROWLOSS_CLASSES,
        .kernels = pxe_rowloss_multi_margin,
        .adapt = check_power,
        .body = pxe_rowloss_emit_walks,
    };
    return pxe_rowloss(&kind, &(pxe_rowloss_call){loss, {dx}, {x}, targets, params}, options);
}

ptxelem_status ptxelem_multilabel_margin_loss(const ptxelem_tensor *loss, const ptxelem_tensor *dx,
                                              const ptxelem_tensor *x, const ptxelem_tensor *targets,
                                              const ptxelem_loss_params *params, const ptxelem_options *options)
{
    static const pxe_rowloss_kind kind = {
        .name = "multilabel_margin_loss",
        .gradient_count = 1,
        .input_count = 1,
        .gradient_names = {"dx"},
        .input_names = {"x"},
        .targets = PXE_ROWLOSS_LABELS,
        .kernels = pxe_rowloss_multilabel_margin,
        .body = pxe_rowloss_emit_pairs,
    };
    return pxe_rowloss(&kind, &(pxe_rowloss_call){loss, {dx}, {x}, targets, params}, options);
}

ptxelem_status ptxelem_multilabel_soft_margin_loss(const ptxelem_tensor *loss, const ptxelem_tensor *dx,
                                                   const ptxelem_tensor *x, const ptxelem_tensor *targets,
                                                   const ptxelem_loss_params *params, const ptxelem_options *options)
{
    static const pxe_rowloss_kind kind = {
        .name = "multilabel_soft_margin_loss",
        .takes = {.fields = PXE_LOSS_WEIGHT},
        .gradient_count = 1,
        .input_count = 2,
        .gradient_names = {"dx"},
        .input_names = {"x", "targets"},
        .kernels = pxe_rowloss_multilabel_soft_margin,
        .body = pxe_rowloss_emit_walks,
    };
    return pxe_rowloss(&kind, &(pxe_rowloss_call){loss, {dx}, {x, targets}, NULL, params}, options);
}
