#include "map/tiles.h"

#include <stdlib.h>
#include <string.h>

enum {
    GOOD_RUN_BYTES = 128,        /* an input that is read in runs this long needs no tiles */
    REUSES = 8,                  /* of a broadcast element, which make up for as much as one neighbour read with it */
    GROUP_VECTORS = 256,         /* x and y take axes until they are this long, so that partial tiles are few */
    SMALLEST_PLANE = 128,        /* vectors. A smaller x-y plane is within one block of the strided kernel anyway. */
    TILE_VECTORS = 1024,         /* the most that a block works on */
    RUN_VECTORS = 16,            /* along x, where y is long enough to make up the tile */
    BLOCKS_PER_SM = 4,           /* tiles shrink until there are this many */
    MAX_SHARED_BYTES = 36 << 10, /* halo and padding can add up to as much again */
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

/* Deals out axes to x and y in turn, the shorter first. Gives false if y gets none. */
static bool group_axes(pxe_tiling *tiling, const pxe_layout *layout, int k, int shared_axes, int lanes)
{
    int y_axes[PTXELEM_MAX_RANK], x_count = 0, y_count = 0;
    uint32_t taken = 0;
    tiling->extent_x = tiling->extent_y = 1;
    for (;;) {
        int next_y = fastest_axis(layout, k, taken | ((2U << shared_axes) - 1));
        bool y_is_next =
            next_y == fastest_axis(layout, k, (taken & ~((1U << x_count) - 1)) | ((1U << shared_axes) - 1));
        bool x_can_grow = x_count < layout->rank && !(taken >> x_count & 1) && tiling->extent_x < GROUP_VECTORS * lanes;
        bool y_can_grow = next_y >= 0 && y_is_next && tiling->extent_y < GROUP_VECTORS * lanes;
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
    for (int axis = 0, position = x_count + y_count; axis < layout->rank; axis++)
        if (!(taken >> axis & 1)) tiling->direct.axes[position] = tiling->staged.axes[position] = axis, position++;
    return y_count > 0;
}

bool pxe_map_find_tiling(pxe_tiling *tiling, const pxe_map_problem *problem, const pxe_layout *layout)
{
    int lanes = problem->row->lanes;
    for (int k = 0; k < layout->operand_count && layout->rank > 1; k++) {
        int shared_axes =
            problem->operands[k].written ? -1 : pxe_map_shared_axes_before_turn(layout, k, GOOD_RUN_BYTES);
        if (shared_axes < 0 || !group_axes(tiling, layout, k, shared_axes, lanes)) continue;
        if (tiling->extent_x < lanes || tiling->extent_x * tiling->extent_y < (int64_t)SMALLEST_PLANE * lanes) continue;

        tiling->staged_operands = 0;
        for (int other = k; other < layout->operand_count; other++)
            if (fastest_axis(layout, other, 0) == tiling->staged.axes[0] &&
                pxe_map_shared_axes_before_turn(layout, other, GOOD_RUN_BYTES) >= 0)
                tiling->staged_operands |= 1U << other;
        return true;
    }
    return false;
}

/* The size, a multiple of `grain` and at most about `most`, that covers the extent in equal tiles. */
static int64_t even_tile(int64_t extent, int64_t most, int64_t grain)
{
    return pxe_round_up(pxe_ceil_div(extent, pxe_ceil_div(extent, pxe_max(most, grain))), grain);
}

static int64_t tile_elements(const pxe_sink *sink, const pxe_layout *layout, const pxe_tiling *tiling, int lanes,
                             int threads)
{
    int64_t staged_bytes = 0, elements = (int64_t)TILE_VECTORS * lanes;
    for (int k = 0; k < layout->operand_count; k++)
        if (tiling->staged_operands >> k & 1) staged_bytes += layout->operands[k].size;
    int64_t fair_share = pxe_layout_count(layout) / BLOCKS_PER_SM / sink->device->multiprocessors;
    while (elements * staged_bytes > MAX_SHARED_BYTES || (elements > fair_share && elements > (int64_t)threads * lanes))
        elements /= 2;
    return elements;
}

/* Sizes the tiles and lines. A tile that spans x is one line, if the output carries on from one y to the next. */
static void shape_tiles(pxe_map_strided *arguments, const pxe_layout *layout, const pxe_tiling *tiling, int leader,
                        int lanes, int64_t elements)
{
    int64_t nx = tiling->extent_x, ny = tiling->extent_y, sector = 2 * (int64_t)lanes;
    int64_t run = pxe_min((int64_t)RUN_VECTORS * lanes, (int64_t)1 << __builtin_ctzll((uint64_t)elements) / 2);
    const pxe_map_walk *output = &arguments->walks[leader];
    bool is_contiguous = output->step == 1 && output->row >= nx;
    bool is_one_line =
        is_contiguous && output->row >= nx * ny && nx % lanes && nx <= pxe_min(2 * run, elements / sector);
    bool has_heads = is_contiguous && !pxe_map_lines_are_aligned(layout, leader, &tiling->direct, nx, lanes);

    bool has_halo = has_heads && !is_one_line;
    int64_t head_mask = is_contiguous ? lanes - 1 : 0, halo = has_halo ? lanes : 0;
    int64_t covered_x = nx + (has_halo ? head_mask : 0);
    int64_t most_y =
        elements / (is_one_line ? nx : pxe_min(run, pxe_round_up(covered_x + halo, has_halo ? sector : lanes)));
    int64_t tile_y = ny <= most_y ? ny : even_tile(ny, most_y / sector * sector, sector);
    int64_t most_x = elements / tile_y / sector * sector;
    bool spans_x = is_one_line || pxe_round_up(covered_x, lanes) * tile_y <= elements;
    int64_t tile_x = spans_x ? pxe_round_up(covered_x, lanes) : even_tile(covered_x, most_x, sector);

    int64_t count_x = pxe_ceil_div(covered_x, tile_x), count_y = pxe_ceil_div(ny, tile_y);
    int64_t line_slots = is_one_line ? pxe_ceil_div(nx * tile_y + head_mask, lanes) : tile_x / lanes;
    arguments->lines = (pxe_map_lines){0, (uint32_t)line_slots, pxe_divisor_for(line_slots), (uint32_t)head_mask};
    arguments->tiles = (pxe_map_tiles){
        .extent_x = (uint32_t)nx,
        .by_extent_x = pxe_divisor_for(nx),
        .extent_y = (uint32_t)ny,
        .tile_x = (uint32_t)tile_x,
        .tile_y = (uint32_t)tile_y,
        .by_tile_y = pxe_divisor_for(tile_y),
        .count_x = (uint32_t)count_x,
        .by_count_x = pxe_divisor_for(count_x),
        .count_y = (uint32_t)count_y,
        .by_count_y = pxe_divisor_for(count_y),
        .halo = (uint32_t)halo,
        .pad = tile_y % 2 == 0,
        .staged_vectors = tiling->staged_operands ? (uint32_t)((tile_x + halo) / lanes * tile_y) : 0,
        .line_rows = is_one_line ? (uint32_t)tile_y : 1,
        .slots = (uint32_t)(is_one_line ? line_slots : line_slots * tile_y),
    };
}

pxe_launch pxe_map_tiled_launch(const pxe_sink *sink, const pxe_map_problem *problem, const pxe_layout *layout,
                                const pxe_tiling *tiling, pxe_map_strided *arguments)
{
    const pxe_kernel *kernel = problem->row->tiled;
    int lanes = problem->row->lanes;
    for (int k = 0; k < layout->operand_count; k++) {
        const pxe_axis_order *order = tiling->staged_operands >> k & 1 ? &tiling->staged : &tiling->direct;
        if (pxe_map_is_tensor(&problem->sources[k])) pxe_map_describe_walk(arguments, layout, k, order, lanes);
    }
    memmove(&arguments->walks[0], &arguments->walks[problem->leader], sizeof arguments->walks[0]);
    int64_t elements = tile_elements(sink, layout, tiling, lanes, kernel->threads);
    shape_tiles(arguments, layout, tiling, problem->leader, lanes, elements);

    pxe_map_tiles *tiles = &arguments->tiles;
    int64_t padded_vectors = tiles->staged_vectors + (tiles->tile_x + tiles->halo) / (uint32_t)lanes * tiles->pad + 1;
    uint32_t shared_bytes = 0;
    for (int k = 0; k < layout->operand_count; k++) {
        arguments->stages[k] = shared_bytes;
        if (!(tiling->staged_operands >> k & 1)) continue;
        arguments->sources[k].mode |= PXE_MAP_STAGED;
        arguments->walks[k].dense_vectors = 0; /* they are not in the output's order */
        if (tiles->tile_y % (uint32_t)lanes || !pxe_map_lines_are_aligned(layout, k, &tiling->staged, 2, lanes) ||
            arguments->walks[k].step != 1)
            tiles->prefetched_vectors = tiles->staged_vectors;
        shared_bytes += (uint32_t)pxe_round_up(padded_vectors * lanes * layout->operands[k].size, 16);
    }
    uint32_t planes = (uint32_t)(arguments->count / (tiling->extent_x * tiling->extent_y));
    return (pxe_launch){kernel, arguments, .grid = {planes * tiles->count_x * tiles->count_y},
                        .shared_bytes = shared_bytes};
}
