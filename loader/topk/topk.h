/* Top-k. An element's value and index make one entry, greater for a better element and never equal to another, so
 * every method below finds the same k entries in the same order. */
#ifndef PXE_TOPK_H
#define PXE_TOPK_H

#include "core/run.h"
#include "ptxelem/topk.h"
#include "reduce/axes.h"
#include "topk_arguments.h"

/* The kernels for one element width. The widest also serve narrower elements on an axis that needs 64-bit indices. */
typedef struct {
    int entry_size;
    int items;           /* that a thread takes from a batch */
    int lanes;           /* elements in a vector */
    int resident_blocks; /* on a multiprocessor, as far as registers go */
    const pxe_kernel *team, *sieve, *select, *count, *gather, *tally, *place;
    const pxe_kernel *short_team; /* for an axis whose length fits PXE_TOPK_PACKED_TAIL_BITS */
    const pxe_kernel *select_entries, *sort, *merge;
} pxe_topk_kernels;

extern const pxe_topk_kernels pxe_topk_widths[PXE_TOPK_WIDTHS]; /* 1, 2, 4 and 8 bytes */

enum { PXE_TOPK_X, PXE_TOPK_VALUES, PXE_TOPK_INDICES, PXE_TOPK_OPERANDS };

/* A checked call. */
typedef struct {
    const pxe_topk_kernels *kernels;
    pxe_topk_order order;
    int64_t length, k;
    bool unsorted;
    pxe_layout rows, axis; /* the other axes, and the one; operands are numbered as above */
} pxe_topk_problem;

/* As ptxelem_topk. An axis longer than `longest_narrow` gets 64-bit indices in its entries. */
ptxelem_status pxe_topk(const ptxelem_tensor *values, const ptxelem_tensor *indices, const ptxelem_tensor *x, int axis,
                        int64_t k, const ptxelem_topk_params *params, const ptxelem_options *options,
                        int64_t longest_narrow);

/* The body of a problem that has rows. */
ptxelem_status pxe_topk_emit(pxe_sink *sink, const void *problem);

/* ---- Choosing ---- */

typedef enum {
    PXE_TOPK_TEAM,     /* some lanes of a warp take a row */
    PXE_TOPK_SIEVE,    /* a warp takes a longer one */
    PXE_TOPK_SELECT,   /* blocks keep the best of their parts; each later stage does so with what the last one kept */
    PXE_TOPK_RADIX,    /* passes over x settle a threshold, and what reaches it is sorted in scratch */
    PXE_TOPK_UNSORTED, /* they settle it exactly, and what reaches it is written as it comes */
} pxe_topk_method;

enum { PXE_TOPK_MAX_STAGES = 4 };

typedef struct {
    pxe_topk_parts parts;
    pxe_topk_limits limits;
    uint32_t shared_bytes;
    int64_t handed_on; /* entries a row, for the next stage */
} pxe_topk_stage;

typedef struct {
    pxe_topk_method method;
    ptxelem_strategy strategy;
    pxe_topk_team team;
    int stage_count;
    pxe_topk_stage stages[PXE_TOPK_MAX_STAGES]; /* a sieve and radix selection have only the first one's parts */
    int counting_passes;
    int64_t gathered;     /* entries a row that may reach the threshold; whole tiles, if they are to be sorted */
    int64_t method_bytes; /* of scratch */
    int64_t packed_bytes; /* and of that for the copies below */
    int64_t pitches[PXE_TOPK_OPERANDS]; /* elements between the rows of a copy in scratch, or 0 if there is none */
} pxe_topk_choice;

/* For some of the problem's rows. Refuses a forced strategy that cannot run. */
ptxelem_status pxe_topk_choose(pxe_topk_choice *choice, const pxe_sink *sink, const pxe_topk_problem *problem,
                               const pxe_layout *rows);

#endif
