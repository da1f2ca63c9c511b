/* The losses that compare vectors. */
#include <math.h>

#include "rowloss/rowloss.h"

ptxelem_status ptxelem_cosine_embedding_loss(const ptxelem_tensor *loss, const ptxelem_tensor *dx1,
                                             const ptxelem_tensor *dx2, const ptxelem_tensor *x1,
                                             const ptxelem_tensor *x2, const ptxelem_tensor *target,
                                             const ptxelem_loss_params *params, const ptxelem_options *options)
{
    static const pxe_rowloss_kind kind = {
        .name = "cosine_embedding_loss",
        .takes = {.fields = PXE_LOSS_MARGIN},
        .gradient_count = 2,
        .input_count = 2,
        .gradient_names = {"dx1", "dx2"},
        .input_names = {"x1", "x2"},
        .targets = PXE_ROWLOSS_SIGNS,
        .kernels = pxe_rowloss_cosine_embedding,
        .body = pxe_rowloss_emit_walks,
    };
    return pxe_rowloss(&kind, &(pxe_rowloss_call){loss, {dx1, dx2}, {x1, x2}, target, params}, options);
}

static ptxelem_status adapt_to_norm(const pxe_rowloss_cell **kernels, const pxe_loss_settings *settings)
{
    if (settings->margin <= 0)
        return pxe_refuse(PTXELEM_REASON_INVALID_ARGUMENT, "margin", 0, 0, "margin is %g; expected a number above 0",
                          settings->margin);
    if (settings->p != 2) *kernels = isinf(settings->p) ? pxe_rowloss_max_triplet_margin : pxe_rowloss_p_triplet_margin;
    return PTXELEM_OK;
}

ptxelem_status ptxelem_triplet_margin_loss(const ptxelem_tensor *loss, const ptxelem_tensor *danchor,
                                           const ptxelem_tensor *dpositive, const ptxelem_tensor *dnegative,
                                           const ptxelem_tensor *anchor, const ptxelem_tensor *positive,
                                           const ptxelem_tensor *negative, const ptxelem_loss_params *params,
                                           const ptxelem_options *options)
{
    static const pxe_rowloss_kind kind = {
        .name = "triplet_margin_loss",
        .takes = {PXE_LOSS_MARGIN | PXE_LOSS_EPS | PXE_LOSS_P, PTXELEM_LOSS_SWAP, .margin = 1, .eps = 1e-6, .p = 2},
        .gradient_count = 3,
        .input_count = 3,
        .gradient_names = {"danchor", "dpositive", "dnegative"},
        .input_names = {"anchor", "positive", "negative"},
        .kernels = pxe_rowloss_triplet_margin,
        .adapt = adapt_to_norm,
        .body = pxe_rowloss_emit_walks,
    };
    pxe_rowloss_call call = {loss, {danchor, dpositive, dnegative}, {anchor, positive, negative}, NULL, params};
    return pxe_rowloss(&kind, &call, options);
}
