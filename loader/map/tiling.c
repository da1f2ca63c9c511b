#include "map/tiling.h"

#include <stdlib.h>

enum {
    REUSES = 8,            /* of a broadcast element, which make up for as much as one neighbour read with it */
    GROUP_VECTORS = 256,   /* x and y take axes until they are this long, so that partial tiles are few */
    SMALLEST_PLANE = 128,  /* vectors. A smaller x-y plane is within one block of the strided kernel anyway. */
    DEPTH = 64,            /* values of z that run at the same time, where they share the lines of a gathered input */
    STEPS_PER_SECTOR = 2,  /* of a gather */
    STEPS_PER_VECTOR = 4,  /* that working through a tile takes as long as */
    STEPS_PER_STORE = 6,   /* likewise, to part of a sector */
    STARTING_STEPS = 3072, /* for each SM: so many take as long as a tile's second phase */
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

/* The pieces of memory, of `grain` bytes, that operand k has at so many neighbouring indices. */
static int64_t pieces_touched(const pxe_layout *layout, int k, int64_t indices, int64_t grain)
{
    int64_t size = layout->operands[k].size, run = size, runs = 1;
    for (int64_t axis = 0, left = indices; axis < layout->rank && left > 1; axis++) {
        int64_t extent = pxe_min(layout->extents[axis], left), step = llabs(layout->operands[k].strides[axis]) * size;
        left = pxe_ceil_div(left, extent);
        if (step < grain)
            run += (extent - 1) * step;
        else
            runs *= extent;
    }
    return pxe_min(runs * pxe_ceil_div(run, grain), indices);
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
    for (int other = 0; other < layout->operand_count; other++) {
        if (!(turned >> other & 1)) continue;
        tiling->saved_lines += pieces_touched(layout, other, WARP, LINE_BYTES);
        if (fastest_axis(layout, other, 0) == tiling->staged.axes[0])
            tiling->staged_operands |= 1U << other;
        else
            tiling->saved_lines -= lines_in_tile(layout, other, tiling, lanes);
    }
    tiling->gathered_operands = turned & ~tiling->staged_operands;
    return tiling->extent_x >= lanes && tiling->extent_x * tiling->extent_y >= (int64_t)SMALLEST_PLANE * lanes;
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
        if (!is_found || candidate.saved_lines > tiling->saved_lines) *tiling = candidate;
        is_found = true;
    }
    return is_found;
}

/* Whether the operand turns onto y, if only after axes that it shares with the output. */
static bool turns_onto_y(const pxe_layout *layout, int k, const pxe_tiling *tiling)
{
    if (tiling->staged_operands >> k & 1) return true;
    int shared_axes = tiling->gathered_operands >> k & 1 ? pxe_map_shared_axes_before_turn(layout, k, LINE_BYTES) : -1;
    return shared_axes >= 0 && fastest_axis(layout, k, (1U << shared_axes) - 1) == tiling->staged.axes[0];
}

/* A gather takes a step for each line of L1 that a warp touches, and more for each sector that a block fetches. If the
 * output has gaps, a tile stores to a sector once for each lane, where single elements do so once. */
bool pxe_map_tiles_pay(const pxe_sink *sink, const pxe_map_problem *problem, const pxe_layout *layout,
                       const pxe_tiling *tiling)
{
    int64_t lanes = problem->row->lanes, indices = problem->row->strided->threads * pxe_min(lanes, PXE_MAP_FEW);
    int64_t saved = -STEPS_PER_VECTOR * indices / pxe_max(lanes, 2);
    if (layout->operands[problem->leader].strides[0] != 1)
        saved -= STEPS_PER_STORE * (indices - pieces_touched(layout, problem->leader, indices, SECTOR_BYTES));
    for (int k = 0; k < layout->operand_count; k++) {
        if (!turns_onto_y(layout, k, tiling)) continue;
        saved += indices / WARP * pieces_touched(layout, k, WARP, LINE_BYTES);
        saved += STEPS_PER_SECTOR * pieces_touched(layout, k, indices, SECTOR_BYTES);
    }
    return pxe_layout_count(layout) / indices * saved > (int64_t)STARTING_STEPS * sink->device->multiprocessors;
}
