/* How to cut the rows and the classes so that the work fits in the scratch. */
#include <math.h>

#include "linear_loss/linear_loss.h"
#include "tensor/dtype.h"

static const double DEFAULT_BYTES = 1e9;
static const double NARROW_SHARE = 1.9; /* of a narrow dw's bytes: room for half of its sums, and for logits */

/* Times, as rows of logits that could be computed in them: of reading w, and of reading and writing its gradient. */
static const double WEIGHT_COST = 256, SUMS_COST = 1024;

enum {
    ROW_MULTIPLE = 256, /* whole tiles of GEMM */
    CLASS_MULTIPLE = 64,
    MOST_SLABS = 8,
    PIECES = 8, /* of scratch, each of which is aligned */
};

size_t pxe_linear_loss_budget(const pxe_sink *sink, const pxe_linear_loss *p)
{
    if (sink->scratch_budget != SIZE_MAX) return sink->scratch_budget;
    int64_t narrow = pxe_linear_loss_is_narrow(p, p->dw) ? p->entropy.classes * p->features : 0;
    return (size_t)fmax(DEFAULT_BYTES, NARROW_SHARE * (double)narrow * pxe_dtypes[p->x->dtype].size);
}

int64_t pxe_linear_loss_pitch(const pxe_linear_loss *p)
{
    return pxe_round_up(p->entropy.classes, LINE_BYTES / pxe_dtypes[p->x->dtype].size);
}

/* A row has its logits, a one for the sum that is dbias, and a partial loss with its share of a shorter list. */
static int64_t row_bytes(const pxe_linear_loss *p)
{
    return (pxe_linear_loss_pitch(p) + 1) * pxe_dtypes[p->x->dtype].size +
           (int64_t)2 * pxe_dtypes[p->entropy.accumulator].size;
}

static pxe_linear_loss_cuts cuts_of(const pxe_linear_loss *p, int64_t chunk_rows, int64_t slab_classes)
{
    int64_t bytes = chunk_rows * row_bytes(p) + (int64_t)PIECES * PXE_SCRATCH_ALIGNMENT, rows = p->entropy.rows;
    if (chunk_rows < rows) {
        int64_t sums = pxe_linear_loss_is_narrow(p, p->dw) * p->features + pxe_linear_loss_is_narrow(p, p->dbias);
        int64_t losses = 2 * pxe_ceil_div(rows, ROW_MULTIPLE); /* of the chunks, or of the blocks that count */
        bytes += (slab_classes * sums + losses) * pxe_dtypes[p->entropy.accumulator].size;
    }
    return (pxe_linear_loss_cuts){chunk_rows, slab_classes, (size_t)bytes};
}

pxe_linear_loss_cuts pxe_linear_loss_choose(const pxe_linear_loss *p, size_t budget)
{
    int64_t rows = p->entropy.rows, classes = pxe_max(p->entropy.classes, 1);
    pxe_linear_loss_cuts best = cuts_of(p, rows, classes);
    if (best.bytes <= budget || rows <= ROW_MULTIPLE) return best;

    double least = INFINITY;
    for (int64_t slabs = 1; slabs <= (pxe_linear_loss_is_narrow(p, p->dw) ? MOST_SLABS : 1); slabs++) {
        int64_t slab_classes = pxe_min(pxe_round_up(pxe_ceil_div(classes, slabs), CLASS_MULTIPLE), classes);
        pxe_linear_loss_cuts smallest = cuts_of(p, ROW_MULTIPLE, slab_classes);
        if (smallest.bytes > budget) {
            if (smallest.bytes < best.bytes) best = smallest;
            continue;
        }
        int64_t most_rows = ROW_MULTIPLE * (1 + (int64_t)(budget - smallest.bytes) / row_bytes(p) / ROW_MULTIPLE);
        int64_t chunks = pxe_ceil_div(rows, most_rows);
        double cost = (double)slabs * ((double)rows + (double)chunks * WEIGHT_COST) + (double)chunks * SUMS_COST;
        if (cost < least) best = cuts_of(p, pxe_round_up(pxe_ceil_div(rows, chunks), ROW_MULTIPLE), slab_classes);
        least = fmin(least, cost);
    }
    return best;
}
