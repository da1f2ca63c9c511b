/* Choosing launch shapes. A team of threads takes a task: one tile of the results, and one split of their terms. */
#ifndef PXE_LEVEL2_CHOOSE_H
#define PXE_LEVEL2_CHOOSE_H

#include "level2/level2.h"

typedef struct {
    int64_t width, height; /* of a team, in threads along a line and across lines: powers of two */
    int64_t tile, tiles;   /* results in a tile; tiles in an entry of the batch */
    int64_t chunk, splits; /* likewise for terms. For a triangle, tile and chunk are powers of two. */
    int64_t entries;
    int64_t ahead;    /* if not 0, a tile of lines prefetches the one this many further on */
    bool admits_late; /* the merge holds the next kernel back until this one has ended */
    bool is_wide;     /* an update takes its lines by vectors */
    bool is_deep;     /* a product by single elements takes the deep kernel */
    pxe_level2_start start;
} pxe_level2_choice;

/* For gemv and trmv. The scratch that it needs does not depend on alignment. */
pxe_level2_choice pxe_level2_choose_product(const pxe_sink *sink, const pxe_level2_form *a, int64_t entries);
pxe_level2_choice pxe_level2_choose_symv(const pxe_sink *sink, const pxe_level2_form *a);
/* For gemv, and for symv, whose matrix is a triangle. False if vectors are faster, whatever the alignment. */
bool pxe_level2_choose_singles(pxe_level2_choice *choice, const pxe_sink *sink, const pxe_level2_form *a,
                               int64_t entries);
pxe_level2_choice pxe_level2_choose_merge(int64_t results, int64_t slots, int64_t entries);
pxe_level2_choice pxe_level2_choose_update(const pxe_level2_form *a);

/* The least power of two that is at least n, but no more than `most`. */
static inline int64_t pxe_level2_power_for(int64_t n, int64_t most) { return pxe_min(pxe_power_of_two_from(n), most); }

/* The most whose partial sums fit the sink's budget, and at least 1. */
int64_t pxe_level2_affordable_splits(const pxe_sink *sink, const pxe_level2_form *a, int64_t entries);

/* Partial sums from one slot to the next, such that each slot starts a sector. */
static inline int64_t pxe_level2_slot_pitch(int64_t results) { return pxe_round_up(results, 8); }

/* Fills in `deal`, which is a part of `arguments`, and emits the launch. */
ptxelem_status pxe_level2_launch(pxe_sink *sink, const pxe_kernel *kernel, const void *arguments, pxe_level2_deal *deal,
                                 const pxe_level2_choice *choice);

#endif
