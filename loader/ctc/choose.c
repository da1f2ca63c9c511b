/* The choice of kernels and launch shapes. */
#include <stdlib.h>

#include "ctc/ctc.h"
#include "tensor/dtype.h"
#include "tensor/layout.h"

enum {
    RESIDENT_THREADS = 512, /* of the recursion on a multiprocessor, as its registers allow */
    LEAST_LOG_MEMBERS = 2,  /* in a team of the gradient */
    MOST_LOG_MEMBERS = 5,
    ACCESSES_PER_MEMBER = 4, /* a team grows until a member has no more than these */
    LABELS_PER_MEMBER = 8,
};

/* The lengths are on the GPU, so for concatenated targets this is a guess. Any choice gives the right result. */
static int64_t likely_longest_target(const pxe_ctc_problem *problem)
{
    const pxe_ctc_extents *extents = &problem->arguments.extents;
    int64_t labels = extents->labels;
    if (problem->is_concatenated) labels = pxe_min(labels, pxe_ceil_div(2 * labels, extents->samples));
    return pxe_min(labels, extents->frames);
}

/* A target wider than the block takes several strips, and blocks that are not all resident take several waves. Either
 * way the frames are run through again, so the narrowest kernel with the fewest runs wins. */
const pxe_kernel *pxe_ctc_choose_recursion(const pxe_ctc_problem *problem, const ptxelem_device *device)
{
    int64_t blanks = likely_longest_target(problem) + 1, fewest_runs = INT64_MAX;
    const pxe_kernel *best = NULL;
    for (int width = 0; width < PXE_CTC_WIDTHS; width++) {
        const pxe_kernel *kernel = problem->cell->recursions[width];
        int64_t resident = (int64_t)device->multiprocessors * (RESIDENT_THREADS / kernel->threads);
        int64_t runs =
            pxe_ceil_div(blanks, kernel->threads) * pxe_ceil_div(pxe_ctc_recursion_blocks(problem), resident);
        if (runs >= fewest_runs) continue;
        fewest_runs = runs;
        best = kernel;
    }
    return best;
}

static bool has_aligned_rows(const pxe_ctc_scores *scores, const pxe_ctc_cell *cell)
{
    int size = pxe_dtypes[cell->dtype].size;
    uint64_t offsets = scores->address | (uint64_t)scores->frame_step | (uint64_t)scores->sample_step;
    return scores->class_step == size && offsets % (uint64_t)(size * cell->lanes) == 0;
}

/* An axis of one element has a step of 0, and is no one's neighbour. */
static bool is_closer(int64_t step, int64_t other) { return step != 0 && (other == 0 || llabs(step) < llabs(other)); }

const pxe_kernel *pxe_ctc_choose_gradient(pxe_ctc_tiling *tiling, const pxe_ctc_problem *problem)
{
    const pxe_ctc_cell *cell = problem->cell;
    const pxe_ctc_extents *extents = &problem->arguments.extents;
    const pxe_ctc_scores *grad = &problem->arguments.grad;
    bool is_wide = extents->classes % (uint32_t)cell->lanes == 0 && has_aligned_rows(grad, cell) &&
                   has_aligned_rows(&problem->arguments.log_probs, cell);
    int64_t lanes = is_wide ? cell->lanes : 1;

    /* Where rows lie closer than classes do, small teams let a warp span several rows. */
    bool frames_are_inner = is_closer(grad->frame_step, grad->sample_step);
    bool is_transposed = is_closer(frames_are_inner ? grad->frame_step : grad->sample_step, grad->class_step);
    int64_t members = pxe_max(is_transposed ? 1 : pxe_ceil_div(extents->classes / lanes, ACCESSES_PER_MEMBER),
                              pxe_ceil_div(likely_longest_target(problem), LABELS_PER_MEMBER));
    uint32_t log_members = LEAST_LOG_MEMBERS;
    while (log_members < MOST_LOG_MEMBERS && 1 << log_members < members) log_members++;

    int64_t tiles = pxe_ceil_div(extents->classes, (int64_t)cell->items << log_members);
    uint32_t inner = frames_are_inner ? extents->frames : extents->samples;
    *tiling = (pxe_ctc_tiling){
        .teams = (uint32_t)(tiles * extents->frames * extents->samples),
        .log_members = log_members,
        .tile = (uint32_t)pxe_round_up(pxe_ceil_div(extents->classes, tiles), lanes << log_members),
        .tiles = (uint32_t)tiles,
        .by_tiles = pxe_divisor_for(tiles),
        .inner = inner,
        .by_inner = pxe_divisor_for(inner),
        .frames_are_inner = frames_are_inner,
    };
    return is_wide ? cell->wide_gradient : cell->gradient;
}
