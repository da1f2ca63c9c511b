/* One launch's worth of a reduction: choosing a kernel for it, and filling in that kernel's arguments. */
#ifndef PXE_REDUCE_TASK_H
#define PXE_REDUCE_TASK_H

#include "reduce/reduce.h"

/* A task's operands. Along reduced axes Y1 is no tensor: it counts the positions that become indices. */
enum { PXE_X, PXE_Y0, PXE_Y1, PXE_PARTNER };

/* Both layouts are simplified and within PXE_INDEX_LIMIT indices, and all addresses are in `kept`. */
typedef struct {
    pxe_layout kept, reduced;
    const pxe_reduce_cell *cell;
    pxe_reduce_span span; /* of all of x */
} pxe_task;

static inline bool pxe_task_is_paired(const pxe_task *task) { return task->kept.operand_count > PXE_PARTNER; }

/* Of a paired task. */
pxe_reduce_partner pxe_task_partner(const pxe_task *task);

/* A kernel, and how the work is dealt out to it. The words are those of pxe_reduce_deal. */
typedef struct {
    const pxe_reduce_variant *variant;
    int64_t items, steps, tile, parts, splits, chunk, ahead;
    int64_t share, lead;   /* block b prefetches `share` bytes of x's span, from lead + b*share */
    int64_t run_steps;     /* rows: the steps of one run */
    int64_t prefetched;    /* rows: the steps that a block asks for while it waits */
    int64_t stretch_bytes; /* staged: from one tile's first element to the next's */
    int64_t width;         /* columns: the results over which x is contiguous */
    bool is_aligned;       /* columns: every line is whole, aligned vectors */
    bool asks_early;       /* threads prefetch their first batch while they wait */
    bool parts_first;      /* neighbouring threads share an item */
    bool clustered;        /* the splits of a tile are a cluster, and leave no partial states */
} pxe_deal;

/* What a task may leave in scratch. */
typedef struct {
    int64_t most_splits;
    int64_t unsplit; /* the partial states for each of the call's results that it leaves even if it is not split */
} pxe_partials;

pxe_deal pxe_choose_deal(pxe_sink *sink, const pxe_task *task, pxe_partials partials);

/* The last step of that. */
void pxe_choose_prefetch(pxe_deal *deal, const pxe_sink *sink, const pxe_task *task);

/* Whether the merge after this deal holds the next kernel back until the deal's blocks have ended. */
bool pxe_choose_late_admission(const pxe_sink *sink, const pxe_task *task, const pxe_deal *deal);

/* For a task whose x is partial states. */
pxe_deal pxe_choose_merge(const pxe_sink *sink, const pxe_task *task);

/* Some layouts are read well only if a part of the reduced indices is kept apart, for the merge kernel to finish. */
typedef struct {
    int axis;      /* of the reduced layout */
    int64_t count; /* the fastest indices of that axis, or all of it and of the later ones; 1 for none */
} pxe_deferral;

pxe_deferral pxe_choose_deferral(const pxe_sink *sink, const pxe_task *task, int64_t most_partials);

/* With few elements to each result, stores that each cover a part of a sector cost more than loads that do. Then the
 * fastest indices of the outputs come first, and x's order follows. */
typedef struct {
    int axis;      /* of the kept layout */
    int64_t count; /* a divisor of its extent; 1 for none */
} pxe_lead;

pxe_lead pxe_choose_lead(const pxe_task *task);

/* Whether the results go to scratch in the order of x, and are then copied to outputs that run another way. */
bool pxe_choose_turn(const pxe_sink *sink, const pxe_task *task);

/* Whether each run or line that the task's axes lead to starts at a multiple of `bytes`. */
bool pxe_task_is_aligned(const pxe_task *task, int kept_from, int reduced_from, int64_t bytes);

ptxelem_status pxe_emit_task(pxe_sink *sink, const pxe_task *task, const pxe_deal *deal,
                             const pxe_reduce_delivery *delivery, const pxe_reduce_constants *constants);

#endif
