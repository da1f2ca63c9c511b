#include "map/tiling.h"

#include <stdlib.h>

enum {
    REUSES = 8,           /* of a broadcast element, which make up for as much as one neighbour read with it */
    GROUP_VECTORS = 256,  /* x and y take axes until they are this long, so that partial tiles are few */
    SMALLEST_PLANE = 128, /* vectors. A smaller x-y plane is within one block of the strided kernel anyway. */
    DEPTH = 64,           /* values of z that run at the same time, where they share the lines of a gathered input */
};

/* The axis outside `taken` on which the operand moves least, but moves, or -1. */
static int fastest_axis(const pxe_layout *layout, int k, uint32_t taken)
{
    const int64_t *strides = layout->operands[k].strides;
    int fastest = -1;
    for (int axis = 0; axis < layout->rank; axis++) {
        if (taken >> axis & 1 || layout->extents[axis] == 1 || strides[axis] == 0) continue;
        if (fastest < 0 || llabs(strides[axis]) < llabs(strides[fastest])) fastest = axis;
    }
    return fastest;
}

int pxe_map_shared_axes_before_turn(const pxe_layout *layout, int k, int64_t good_run_bytes)
{
    int64_t run_bytes = layout->operands[k].size;
    for (int axis = 0; axis < layout->rank && run_bytes < good_run_bytes; axis++) {
        int64_t extent = layout->extents[axis];
        bool moves = extent > 1 && layout->operands[k].strides[axis] != 0;
        if (moves && fastest_axis(layout, k, (1U << axis) - 1) != axis) return axis;
        run_bytes *= moves ? extent : pxe_max(extent / REUSES, 1);
    }
    return -1;
}

/* Deals out axes to x and y in turn, the shorter first. Gives false if y gets none. The fastest axis of an input that
 * is gathered, if it is not -1, comes first in z. */
static bool group_axes(pxe_tiling *tiling, const pxe_layout *layout, int k, int gathered_axis, int lanes)
{
    int shared_axes = pxe_map_shared_axes_before_turn(layout, k, LINE_BYTES);
    int y_axes[PTXELEM_MAX_RANK], x_count = 0, y_count = 0;
    uint32_t taken = 0;
    tiling->extent_x = tiling->extent_y = 1;
    for (;;) {
        int next_y = fastest_axis(layout, k, taken | ((2U << shared_axes) - 1));
        bool y_is_next =
            next_y == fastest_axis(layout, k, (taken & ~((1U << x_count) - 1)) | ((1U << shared_axes) - 1));
        bool x_can_grow = x_count < layout->rank && !(taken >> x_count & 1) && tiling->extent_x < GROUP_VECTORS * lanes;
        bool y_can_grow = next_y >= 0 && y_is_next && tiling->extent_y < GROUP_VECTORS * lanes &&
                          (next_y != gathered_axis || tiling->extent_y < PXE_MAP_RUN_VECTORS * lanes);
        if (x_count <= shared_axes ||
            (x_can_grow && (!y_can_grow || (y_count && tiling->extent_x < tiling->extent_y)))) {
            tiling->extent_x *= layout->extents[x_count];
            taken |= 1U << x_count++;
        } else if (y_can_grow) {
            tiling->extent_y *= layout->extents[next_y];
            taken |= 1U << (y_axes[y_count++] = next_y);
        } else {
            break;
        }
    }

    for (int i = 0; i < x_count; i++) tiling->direct.axes[i] = tiling->staged.axes[y_count + i] = i;
    for (int i = 0; i < y_count; i++) tiling->direct.axes[x_count + i] = tiling->staged.axes[i] = y_axes[i];
    int position = x_count + y_count;
    tiling->axes_in_x = x_count;
    tiling->depth = 1;
    if (gathered_axis >= 0 && !(taken >> gathered_axis & 1)) {
        tiling->direct.axes[position] = tiling->staged.axes[position] = gathered_axis, position++;
        taken |= 1U << gathered_axis;
        tiling->depth = pxe_min(layout->extents[gathered_axis], DEPTH);
    }
    for (int axis = 0; axis < layout->rank; axis++)
        if (!(taken >> axis & 1)) tiling->direct.axes[position] = tiling->staged.axes[position] = axis, position++;
    return y_count > 0;
}

/* Gives the axes from `first` on, in order, as much as it takes to hold so many indices. */
static void fill_box(pxe_box *box, const pxe_layout *layout, const int *axes, int first, int64_t indices)
{
    for (int position = first; position < layout->rank; position++) {
        int64_t extent = box->extents[axes[position]] = pxe_min(layout->extents[axes[position]], indices);
        indices = extent < indices ? pxe_ceil_div(indices, extent) : 1;
    }
}

pxe_box pxe_map_run_of(const pxe_layout *layout, int64_t indices)
{
    pxe_box box = {.indices = indices};
    fill_box(&box, layout, pxe_map_in_order.axes, 0, indices);
    return box;
}

pxe_box pxe_map_patch_of(const pxe_layout *layout, const pxe_tiling *tiling, int64_t width, int64_t height)
{
    pxe_box box = {.indices = pxe_min(width, tiling->extent_x) * height};
    fill_box(&box, layout, tiling->direct.axes, 0, width);
    fill_box(&box, layout, tiling->direct.axes, tiling->axes_in_x, height);
    return box;
}

int64_t pxe_map_pieces_in(const pxe_box *box, const pxe_layout *layout, int k, int64_t grain)
{
    int64_t size = layout->operands[k].size, run = size, runs = 1;
    for (int axis = 0; axis < layout->rank; axis++) {
        int64_t step = llabs(layout->operands[k].strides[axis]) * size;
        if (step < grain)
            run += (box->extents[axis] - 1) * step;
        else
            runs *= box->extents[axis];
    }
    return pxe_min(runs * (((run - 1) >> pxe_log2(grain)) + 1), box->indices);
}

/* The cache lines that a warp touches to gather one lane of its vectors in a tile. It covers two values of y. */
static int64_t lines_in_tile(const pxe_layout *layout, int k, const pxe_tiling *tiling, int lanes)
{
    const pxe_strides *x = &layout->operands[k];
    int64_t along_x = pxe_min(llabs(x->strides[0]) * x->size * lanes, LINE_BYTES);
    int64_t along_y = llabs(x->strides[tiling->staged.axes[0]]) * x->size;
    int64_t lines = pxe_ceil_div(WARP * along_x, LINE_BYTES);
    if (along_y == LINE_BYTES) return lines * 3 / 4; /* neighbouring lines come sooner */
    return along_y < LINE_BYTES ? lines / 2 : lines;
}

/* The tiles that suit input k, and the others in `turned` that run the same way. The rest of those are gathered. */
static bool tile_for(pxe_tiling *tiling, const pxe_layout *layout, int k, uint32_t turned, int lanes)
{
    int gathered_axis = -1;
    for (int other = 0; other < layout->operand_count && gathered_axis < 0; other++)
        if (turned >> other & 1 && fastest_axis(layout, other, 0) != fastest_axis(layout, k, 0))
            gathered_axis = fastest_axis(layout, other, 0);
    if (!group_axes(tiling, layout, k, gathered_axis, lanes)) return false;

    tiling->staged_operands = 0;
    tiling->saved_lines = 0;
    pxe_box warp = pxe_map_run_of(layout, WARP);
    for (int other = 0; other < layout->operand_count; other++) {
        if (!(turned >> other & 1)) continue;
        tiling->saved_lines += pxe_map_pieces_in(&warp, layout, other, LINE_BYTES);
        if (fastest_axis(layout, other, 0) == tiling->staged.axes[0])
            tiling->staged_operands |= 1U << other;
        else
            tiling->saved_lines -= lines_in_tile(layout, other, tiling, lanes);
    }
    tiling->gathered_operands = turned & ~tiling->staged_operands;
    return tiling->extent_x * tiling->extent_y >= (int64_t)SMALLEST_PLANE * lanes;
}

/* A vector that is longer than x covers several values of y, so the leader must then have no gaps in a plane. */
static bool holds_vectors(const pxe_map_problem *problem, const pxe_layout *layout, const pxe_tiling *tiling)
{
    return tiling->extent_x >= problem->row->lanes ||
           pxe_map_contiguous_run(layout, problem->leader, &tiling->direct) >= tiling->extent_x * tiling->extent_y;
}

bool pxe_map_find_tiling(pxe_tiling *tiling, const pxe_map_problem *problem, const pxe_layout *layout)
{
    uint32_t turned = 0;
    for (int k = 0; k < layout->operand_count && layout->rank > 1; k++)
        if (!problem->operands[k].written && pxe_map_shared_axes_before_turn(layout, k, LINE_BYTES) >= 0)
            turned |= 1U << k;
    bool is_found = false;
    for (int k = 0; k < layout->operand_count; k++) {
        pxe_tiling candidate;
        if (!(turned >> k & 1) || !tile_for(&candidate, layout, k, turned, problem->row->lanes)) continue;
        if (!holds_vectors(problem, layout, &candidate)) continue;
        if (!is_found || candidate.saved_lines > tiling->saved_lines) *tiling = candidate;
        is_found = true;
    }
    return is_found;
}
