/* CTC: a checked problem, the choice of kernels for it, and its launches. */
#ifndef PXE_CTC_H
#define PXE_CTC_H

#include "core/run.h"
#include "ctc_arguments.h"
#include "ptxelem/loss.h"

/* The kernels of one element type. */
typedef struct {
    ptxelem_dtype dtype;
    int entry_bytes;                              /* of one alpha or beta */
    int chunk;                                    /* frames that the recursion takes at a time */
    int items, lanes;                             /* classes for a thread of the gradient, and in a wide access */
    const pxe_kernel *recursions[PXE_CTC_WIDTHS]; /* the narrowest first */
    const pxe_kernel *retrace, *gradient, *wide_gradient;
} pxe_ctc_cell;

extern const pxe_ctc_cell pxe_ctc_cells[PXE_CTC_CELLS];
extern const pxe_kernel *const pxe_ctc_starts;

typedef struct {
    const pxe_ctc_cell *cell;
    pxe_ctc_arguments arguments; /* all but the scratch and the tiling */
    bool has_loss, has_grad, is_reduced, is_concatenated;
} pxe_ctc_problem;

/* The labels of all samples, padding included. */
static inline int64_t pxe_ctc_all_labels(const pxe_ctc_problem *problem)
{
    const pxe_ctc_extents *extents = &problem->arguments.extents;
    return (int64_t)extents->labels * (problem->is_concatenated ? 1 : extents->samples);
}

/* Alpha has a block for each sample, and so has beta if the gradient is wanted. */
static inline int64_t pxe_ctc_recursion_blocks(const pxe_ctc_problem *problem)
{
    return (int64_t)problem->arguments.extents.samples * (problem->has_grad ? 2 : 1);
}

const pxe_kernel *pxe_ctc_choose_recursion(const pxe_ctc_problem *problem, const ptxelem_device *device);
const pxe_kernel *pxe_ctc_choose_gradient(pxe_ctc_tiling *tiling, const pxe_ctc_problem *problem);

ptxelem_status pxe_ctc_emit(pxe_sink *sink, const void *checked);

#endif
