/* The layout simplifier that all families share: one index space, and each operand's strides over it. */
#ifndef PXE_LAYOUT_H
#define PXE_LAYOUT_H

#include "arguments.h"
#include "core/status.h"
#include "ptxelem/tensor.h"

enum { PXE_MAX_OPERANDS = 16 };

/* The most elements that one piece of a layout may have or span, so that kernels can index in 32 bits. */
#define PXE_INDEX_LIMIT ((int64_t)1 << 30)

typedef struct {
    uintptr_t address; /* of index 0 */
    int64_t size;      /* of an element, in bytes */
    int64_t strides[PTXELEM_MAX_RANK];
} pxe_strides;

/* Unlike a tensor's, axis 0 is the fastest. */
typedef struct {
    int rank, operand_count;
    int64_t extents[PTXELEM_MAX_RANK];
    pxe_strides operands[PXE_MAX_OPERANDS];
} pxe_layout;

/* Starts a layout with the shape of a checked tensor that is not empty, and no operands. */
void pxe_layout_start(pxe_layout *layout, const ptxelem_tensor *shape);

/* Adds a tensor that broadcasts to that shape. NULL, immediates and empty tensors get strides of 0. */
void pxe_layout_add(pxe_layout *layout, const ptxelem_tensor *x);

/* Drops extent-1 axes, makes the leader's strides positive and ascending, and merges the axes that are one run in
 * every operand. At least one axis is left. */
void pxe_layout_simplify(pxe_layout *layout, int leader);

int64_t pxe_layout_count(const pxe_layout *layout);

/* The offsets, in elements, of an operand's lowest and highest element. */
void pxe_layout_reach(const pxe_layout *layout, int operand, int64_t *lowest, int64_t *highest);

/* Whether the operand is one unbroken ascending run, in the order of the axes. */
bool pxe_layout_is_dense(const pxe_layout *layout, int operand);

/* Visits pieces that cover the layout, each within PXE_INDEX_LIMIT and of at most `most` indices. Pieces may have axes
 * of extent 1. */
typedef ptxelem_status pxe_piece_visitor(const pxe_layout *piece, void *context);
ptxelem_status pxe_layout_split_finely(const pxe_layout *layout, int64_t most, pxe_piece_visitor *visit, void *context);

static inline ptxelem_status pxe_layout_split(const pxe_layout *layout, pxe_piece_visitor *visit, void *context)
{
    return pxe_layout_split_finely(layout, PXE_INDEX_LIMIT, visit, context);
}

/* How many pieces those visit. */
int64_t pxe_layout_count_fine_pieces(const pxe_layout *layout, int64_t most);

static inline int64_t pxe_layout_count_pieces(const pxe_layout *layout)
{
    return pxe_layout_count_fine_pieces(layout, PXE_INDEX_LIMIT);
}

/* Lets a kernel divide by multiplying. The divisor is from 1 to 2^31. */
pxe_divisor pxe_divisor_for(int64_t divisor);

static inline int64_t pxe_min(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t pxe_max(int64_t a, int64_t b) { return a > b ? a : b; }
static inline int64_t pxe_ceil_div(int64_t a, int64_t b) { return (a + b - 1) / b; }
static inline int64_t pxe_round_up(int64_t a, int64_t b) { return pxe_ceil_div(a, b) * b; }
static inline uint32_t pxe_log2(int64_t power_of_two) { return (uint32_t)__builtin_ctzll((uint64_t)power_of_two); }

/* The least power of two that is n or more. */
static inline int64_t pxe_power_of_two_from(int64_t n)
{
    return n > 1 ? (int64_t)1 << (64 - __builtin_clzll((uint64_t)n - 1)) : 1;
}

#endif
