/* Linear cross entropy: GEMMs around the fused cross entropy, on a chunk of rows at a time. */
#ifndef PXE_LINEAR_LOSS_H
#define PXE_LINEAR_LOSS_H

#include "rowloss/rowloss.h"

/* A checked call. */
typedef struct {
    const ptxelem_tensor *dx, *dw, *dbias, *x, *w, *bias; /* a gradient with no elements is NULL */
    int64_t features;
    pxe_rowloss_problem entropy; /* of all the rows, with a stand-in for their logits */
} pxe_linear_loss;

/* A narrow dw or dbias is summed over the chunks in scratch. If that cannot hold the sums of all classes, there is a
 * pass over the rows for each slab of them. */
typedef struct {
    int64_t chunk_rows, slab_classes;
    size_t bytes; /* of scratch, without what the GEMMs can use */
} pxe_linear_loss_cuts;

/* The most scratch to take, of what the sink offers. */
size_t pxe_linear_loss_budget(const pxe_sink *sink, const pxe_linear_loss *p);

/* The fastest within that budget, or else those that need least. */
pxe_linear_loss_cuts pxe_linear_loss_choose(const pxe_linear_loss *p, size_t budget);

/* Elements from one row of logits to the next. */
int64_t pxe_linear_loss_pitch(const pxe_linear_loss *p);

static inline bool pxe_linear_loss_is_narrow(const pxe_linear_loss *p, const ptxelem_tensor *gradient)
{
    return gradient && gradient->dtype != (int32_t)p->entropy.accumulator;
}

ptxelem_status pxe_linear_loss_emit(pxe_sink *sink, const void *problem);

#endif
