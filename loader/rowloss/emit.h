/* What the bodies of all row losses share: the kernels' arguments, the mean's divisor, and adding up the rows. */
#ifndef PXE_ROWLOSS_EMIT_H
#define PXE_ROWLOSS_EMIT_H

#include "loss/total.h"
#include "rowloss/rowloss.h"

typedef struct {
    pxe_sink *sink;
    const pxe_rowloss_problem *problem;
    pxe_rowloss_arguments arguments;
    bool sums;                  /* the launches at hand add up their rows */
    pxe_loss_destination total; /* and the sum goes here */
    pxe_loss_partials divisors; /* of that sum, if the launch at hand leaves any */
} pxe_rowloss_emitter;

/* Fills in the task and the constants. A mean that divides by the targets' weights is still a sum. */
ptxelem_status pxe_rowloss_describe(pxe_rowloss_emitter *e, pxe_sink *sink, const pxe_rowloss_problem *problem);

/* The same, and emits whatever finds the divisor of such a mean. */
ptxelem_status pxe_rowloss_start(pxe_rowloss_emitter *e, pxe_sink *sink, const pxe_rowloss_problem *problem);

/* Visits the rows, in pieces if kernels could not number them all. The visitor's context is the emitter. */
ptxelem_status pxe_rowloss_visit(pxe_rowloss_emitter *e, const pxe_layout *rows, pxe_piece_visitor *visit);

/* Before and after launches in which `groups` blocks each deliver a sum. */
pxe_loss_partials pxe_rowloss_open_total(pxe_rowloss_emitter *e, int64_t groups);
ptxelem_status pxe_rowloss_close_total(const pxe_rowloss_emitter *e, pxe_loss_partials partials);

/* One launch over the rows, with those two around it. */
ptxelem_status pxe_rowloss_launch(pxe_rowloss_emitter *e, const pxe_layout *rows, const pxe_kernel *kernel,
                                  int64_t blocks, int64_t shared_bytes);

#endif
