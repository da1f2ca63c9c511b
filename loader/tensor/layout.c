#include "tensor/layout.h"

#include <stdlib.h>

#include "tensor/dtype.h"

/* Long axes are split at a multiple of this, so that both halves keep the alignment of the whole. */
enum { SPLIT_GRAIN = 1024 };

void pxe_layout_start(pxe_layout *layout, const ptxelem_tensor *shape)
{
    layout->rank = shape->rank;
    layout->operand_count = 0;
    for (int axis = 0; axis < shape->rank; axis++) layout->extents[axis] = shape->shape[shape->rank - 1 - axis];
}

void pxe_layout_add(pxe_layout *layout, const ptxelem_tensor *x)
{
    pxe_strides *operand = &layout->operands[layout->operand_count++];
    bool in_memory = x && x->kind == PTXELEM_MEMORY;
    operand->address = in_memory ? (uintptr_t)x->data : 0;
    operand->size = in_memory ? pxe_dtypes[x->dtype].size : 0;
    int rank = layout->rank, given = 0;
    bool is_empty = false; /* then no check has looked at its strides */
    for (int from = in_memory ? x->rank : 0; from-- > 0; given++) {
        operand->strides[given] = x->shape[from] != 1 ? x->strides[from] : 0;
        is_empty |= x->shape[from] == 0;
    }
    for (int axis = is_empty ? 0 : given; axis < rank; axis++) operand->strides[axis] = 0;
}

static void advance(pxe_layout *layout, int axis, int64_t index)
{
    for (int k = 0; k < layout->operand_count; k++) {
        pxe_strides *operand = &layout->operands[k];
        operand->address += (uintptr_t)(index * operand->strides[axis] * operand->size);
    }
}

static void flip(pxe_layout *layout, int axis)
{
    advance(layout, axis, layout->extents[axis] - 1);
    for (int k = 0; k < layout->operand_count; k++) layout->operands[k].strides[axis] *= -1;
}

static void swap(int64_t *values, int a, int b)
{
    int64_t held = values[a];
    values[a] = values[b];
    values[b] = held;
}

static void swap_axes(pxe_layout *layout, int a, int b)
{
    if (a == b) return;
    swap(layout->extents, a, b);
    for (int k = 0; k < layout->operand_count; k++) swap(layout->operands[k].strides, a, b);
}

static bool continues(const pxe_layout *layout, int inner, int outer)
{
    for (int k = 0; k < layout->operand_count; k++) {
        const int64_t *strides = layout->operands[k].strides;
        if (strides[outer] != strides[inner] * layout->extents[inner]) return false;
    }
    return true;
}

void pxe_layout_simplify(pxe_layout *layout, int leader)
{
    const int64_t *order = layout->operands[leader].strides;
    int sorted = 0;
    for (int axis = 0; axis < layout->rank; axis++) {
        if (layout->extents[axis] == 1) continue;
        if (order[axis] < 0) flip(layout, axis);
        swap_axes(layout, sorted, axis);
        for (int at = sorted++; at > 0 && order[at - 1] > order[at]; at--) swap_axes(layout, at - 1, at);
    }

    layout->rank = 1;
    for (int axis = 1; axis < sorted; axis++) {
        if (continues(layout, layout->rank - 1, axis))
            layout->extents[layout->rank - 1] *= layout->extents[axis];
        else
            swap_axes(layout, layout->rank++, axis);
    }
    if (sorted == 0) {
        layout->extents[0] = 1;
        for (int k = 0; k < layout->operand_count; k++) layout->operands[k].strides[0] = 0;
    }
}

int64_t pxe_layout_count(const pxe_layout *layout)
{
    int64_t count = 1;
    for (int axis = 0; axis < layout->rank; axis++) count *= layout->extents[axis];
    return count;
}

void pxe_layout_reach(const pxe_layout *layout, int operand, int64_t *lowest, int64_t *highest)
{
    *lowest = *highest = 0;
    for (int axis = 0; axis < layout->rank; axis++) {
        int64_t reach = (layout->extents[axis] - 1) * layout->operands[operand].strides[axis];
        *(reach < 0 ? lowest : highest) += reach;
    }
}

bool pxe_layout_is_dense(const pxe_layout *layout, int operand)
{
    int64_t run = 1;
    for (int axis = 0; axis < layout->rank; axis++) {
        if (layout->extents[axis] > 1 && layout->operands[operand].strides[axis] != run) return false;
        run *= layout->extents[axis];
    }
    return true;
}

/* The axis that does most to put the layout over the limit, or -1 if it is within it. */
static int axis_to_split(const pxe_layout *layout, int64_t most)
{
    for (int k = 0; k < layout->operand_count; k++) {
        int widest_axis = 0;
        int64_t span = 0, widest = 0;
        for (int axis = 0; axis < layout->rank; axis++) {
            int64_t reach = (layout->extents[axis] - 1) * llabs(layout->operands[k].strides[axis]);
            span += reach;
            if (reach > widest) widest = reach, widest_axis = axis;
        }
        if (span >= PXE_INDEX_LIMIT) return widest_axis;
    }
    if (pxe_layout_count(layout) <= most) return -1;
    int outermost = layout->rank - 1;
    while (layout->extents[outermost] == 1) outermost--;
    return outermost;
}

static ptxelem_status split_in_two(const pxe_layout *layout, int axis, int64_t most, pxe_piece_visitor *visit,
                                   void *context)
{
    int64_t extent = layout->extents[axis], half = extent / 2;
    if (half > SPLIT_GRAIN) half = pxe_round_up(half, SPLIT_GRAIN);
    pxe_layout piece = *layout;
    piece.extents[axis] = half;
    PXE_TRY(pxe_layout_split_finely(&piece, most, visit, context));
    piece.extents[axis] = extent - half;
    advance(&piece, axis, half);
    return pxe_layout_split_finely(&piece, most, visit, context);
}

ptxelem_status pxe_layout_split_finely(const pxe_layout *layout, int64_t most, pxe_piece_visitor *visit, void *context)
{
    int axis = axis_to_split(layout, most);
    return axis < 0 ? visit(layout, context) : split_in_two(layout, axis, most, visit, context);
}

static ptxelem_status count_piece(const pxe_layout *piece, void *count)
{
    (void)piece;
    ++*(int64_t *)count;
    return PTXELEM_OK;
}

int64_t pxe_layout_count_fine_pieces(const pxe_layout *layout, int64_t most)
{
    int64_t count = 0;
    (void)pxe_layout_split_finely(layout, most, count_piece, &count);
    return count;
}

pxe_divisor pxe_divisor_for(int64_t divisor)
{
    uint32_t shift = 31 + (divisor > 1 ? 64 - (uint32_t)__builtin_clzll((uint64_t)divisor - 1) : 0);
    return (pxe_divisor){(uint32_t)pxe_ceil_div((int64_t)1 << shift, divisor), shift};
}
