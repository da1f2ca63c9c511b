/* Choosing a kernel and its launch shape. */
#ifndef PXE_SOFTMAX_CHOOSE_H
#define PXE_SOFTMAX_CHOOSE_H

#include <stdlib.h>

#include "softmax/softmax.h"

typedef struct {
    const pxe_softmax_variant *variant;
    int64_t members;   /* threads of a block that share a row: a power of two */
    bool interleaved;  /* neighbouring threads have neighbouring rows, and a team's members lie apart */
    int64_t parts;     /* blocks that share a row, or each piece of a row that is past PXE_INDEX_LIMIT */
    bool clustered;    /* they are a cluster; otherwise their states pass through scratch */
    int64_t tile_rows; /* for the tiles kernel */
    int64_t batch;     /* if not 0, the rows kernel stages only this many vectors for each thread at a time */
    int64_t boundary;  /* if not 0, it starts its vectors at a multiple of this many elements in memory */
} pxe_softmax_choice;

/* The inputs that are worth copying into the output's order first: bit k stands for tensor k. */
unsigned pxe_softmax_choose_turned(const pxe_sink *sink, const pxe_softmax_problem *problem);

/* For the rows in `kept`, each in `pieces` pieces. Sets the sink's strategy. */
pxe_softmax_choice pxe_softmax_choose(pxe_sink *sink, const pxe_softmax_problem *problem, const pxe_layout *kept,
                                      int64_t pieces);

/* The launch that merges the `count` states of each row. It has no variant if they are so few that every part can
 * merge them for itself. */
pxe_softmax_choice pxe_softmax_choose_merge(const pxe_softmax_choice *choice, int64_t count);

/* The launches for those rows, each in one piece. `arguments` may be the start of a larger struct that the kernels
 * take. */
ptxelem_status pxe_softmax_emit_chosen(pxe_sink *sink, const pxe_softmax_problem *problem, const pxe_layout *kept,
                                       const pxe_softmax_choice *choice, pxe_softmax_arguments *arguments);

/* The least stride that moves, or the greatest number if none does. */
static inline int64_t pxe_finest_stride(const pxe_layout *layout, int k)
{
    int64_t finest = INT64_MAX;
    for (int axis = 0; axis < layout->rank; axis++)
        if (layout->operands[k].strides[axis]) finest = pxe_min(finest, llabs(layout->operands[k].strides[axis]));
    return finest;
}

/* The rows that one thread has side by side. */
static inline int pxe_softmax_row_lanes(const pxe_softmax_cell *cell, const pxe_softmax_choice *choice)
{
    return choice->variant == &cell->columns ? choice->variant->lanes : 1;
}

/* The rows that a block has, or shares with the other parts. */
static inline int64_t pxe_softmax_group_rows(const pxe_softmax_cell *cell, const pxe_softmax_choice *choice)
{
    if (choice->variant == &cell->tiles) return choice->tile_rows;
    return PXE_SOFTMAX_THREADS / choice->members * pxe_softmax_row_lanes(cell, choice);
}

/* Scratch for `count` states of each row, and for the one that they merge into. */
static inline size_t pxe_softmax_scratch_bytes(const pxe_softmax_cell *cell, int64_t rows, int64_t count)
{
    return (size_t)(rows * (count + 1) * cell->state_bytes);
}

/* The most that one thread takes of a row's `count` vectors or strips. */
static inline int64_t pxe_softmax_rounds(const pxe_softmax_choice *choice, int64_t count)
{
    return pxe_ceil_div(count, choice->parts * choice->members);
}

static inline int64_t pxe_softmax_staged_rounds(const pxe_softmax_choice *choice, int64_t count)
{
    return choice->batch ? choice->batch : pxe_softmax_rounds(choice, count);
}

/* Dynamic shared memory of the rows kernel, for rows of `length` elements. */
static inline int64_t pxe_softmax_staged_bytes(const pxe_softmax_choice *choice, int64_t length)
{
    int64_t rounds = pxe_softmax_staged_rounds(choice, length / choice->variant->lanes);
    return PXE_SOFTMAX_LADDER_BYTES + rounds * choice->variant->input_bytes * PXE_SOFTMAX_THREADS;
}

/* The bytes of one element of each tensor. */
static inline int64_t pxe_softmax_element_bytes(const pxe_softmax_problem *problem)
{
    return problem->reduced.operands[0].size + problem->cell->tiles.input_bytes;
}

#endif
