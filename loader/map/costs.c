#include "map/costs.h"

#include <math.h>
#include <stdlib.h>

/* Nanoseconds of a multiprocessor, fitted on an H100 to random layouts. */
static const double ELEMENT = 0.11;     /* for each thread's turn, even an idle one */
static const double TERM = 0.021;       /* more, for each term of an operand's walk */
static const double LOADED_LINE = 0.34; /* that a warp's access touches */
static const double RAGGED_LINE = 1.5;  /* of a patch, if it does not start with a sector of the output */
static const double SHORT_LINE = 0.42;  /* of a patch, if it does not fill one */
static const double GAPPED_LINE = 1.5;  /* of a patch, if the output has gaps */
static const double SECTOR = 0.41;      /* that a block fetches */

static const double TILES_START = 650;      /* the second phase of the last tiles */
static const double TILE_ROW = 0.35;        /* for each line along x */
static const double VECTOR = 0.3;           /* of each operand */
static const double WHOLE_VECTOR = 0.12;    /* instead, if it has one lane */
static const double HALO_VECTOR = 0.87;     /* more, if the output's lines are ragged */
static const double NARROW_VECTOR = 0.53;   /* more, if it is staged through registers */
static const double NARROW_LANES = 1.5;     /* and again, if its warp goes lane by lane */
static const double SHARED_VECTOR = 3;      /* more, if all blocks stage the same few, from one part of L2 */
static const double VECTOR_TERM = 0.055;    /* more, for each term of its walk */
static const double LANE_TERM = 0.05;       /* for each lane and term, if a warp has to locate its lanes one by one */
static const double ASTRAY_LANE = 0.19;     /* for each lane of an output whose rows are out of step with vectors */
static const double SHORT_ROW_LANE = 0.024; /* for each lane, if a vector covers several values of y */
static const double STAGED_SECTOR = 0.66;
static const double GATHERED_SECTOR = 0.81;
static const double LONE_STORE = 1; /* of an element, where the output has gaps */

/* Factors for an output beyond L2, since memory serves long runs best. */
static const double LARGE_IN_ORDER = 1.35, LARGE_PATCHES = 1.8;

enum {
    NARROWEST_PATCH = 8,
    LONGEST_PATCHED = 1 << 24, /* along x, so that a patch's indices fit in 32 bits */
    USUAL_TILE_X = 32,
    RESIDENT_BYTES = 32 << 10, /* an input of so few stays in L1 */
};

static bool is_resident(const pxe_layout *layout, int k)
{
    int64_t bytes = layout->operands[k].size;
    for (int axis = 0; axis < layout->rank; axis++)
        bytes *= layout->operands[k].strides[axis] ? layout->extents[axis] : 1;
    return bytes <= RESIDENT_BYTES;
}

/* Whether the operand's lines of `length` indices lie a multiple of `grain` elements apart. */
static bool lines_are_even(const pxe_layout *layout, int k, const pxe_axis_order *order, int64_t length, int64_t grain)
{
    return (pxe_map_line_offsets(layout, k, order, length) & (grain - 1)) == 0;
}

static double sectors_for_each_index(const pxe_layout *layout, int k, const pxe_box *box)
{
    return (double)pxe_map_pieces_in(box, layout, k, SECTOR_BYTES) / (double)box->indices;
}

/* For each index. A patch as wide as a warp stands for the output's order. */
static double cost_of_singles(const pxe_map_problem *problem, const pxe_layout *layout, const pxe_tiling *tiling,
                              int64_t width, double overhead)
{
    int64_t few = pxe_min(problem->row->lanes, PXE_MAP_FEW), height = WARP / width;
    int64_t indices = problem->row->tiled->threads * few, nx = tiling->extent_x, lines = pxe_layout_count(layout) / nx;
    int64_t across = pxe_min(problem->row->tiled->threads / height, nx);
    bool is_patch = width < WARP;
    pxe_box warp = is_patch ? pxe_map_patch_of(layout, tiling, width, height) : pxe_map_run_of(layout, WARP);
    pxe_box block =
        is_patch ? pxe_map_patch_of(layout, tiling, across, indices / across) : pxe_map_run_of(layout, indices);

    double turn = WARP * (ELEMENT + overhead), fetching = 0;
    for (int k = 0; k < layout->operand_count; k++) {
        if (!pxe_map_is_tensor(&problem->sources[k])) continue;
        turn += WARP * TERM * pxe_map_count_terms(layout, k, is_patch ? &tiling->direct : &pxe_map_in_order);
        int64_t in_sector = SECTOR_BYTES / layout->operands[k].size;
        if (!problem->operands[k].written) {
            turn += LOADED_LINE * (double)pxe_map_pieces_in(&warp, layout, k, LINE_BYTES);
            if (!is_resident(layout, k)) fetching += SECTOR * sectors_for_each_index(layout, k, &block);
        } else if (is_patch) {
            bool is_ragged = !lines_are_even(layout, k, &tiling->direct, nx, pxe_min(width, in_sector));
            double line = RAGGED_LINE * is_ragged + SHORT_LINE * (width < in_sector);
            turn += (line + GAPPED_LINE * (llabs(layout->operands[k].strides[0]) > 1)) * (double)height;
        }
    }
    int64_t turns = is_patch ? pxe_round_up(nx, width) * pxe_round_up(lines, height * few) : nx * lines;
    return turn / WARP * (double)turns / (double)(nx * lines) + fetching;
}

/* If a vector runs past the end of the operand's row, its warp goes lane by lane. */
static double share_by_lanes(int64_t row, int64_t lanes) { return fmin((double)(WARP * lanes) / (double)row, 1); }

/* For each vector of a tile. */
static double cost_of_locating(const pxe_map_problem *problem, const pxe_layout *layout, const pxe_tiling *tiling,
                               int k, bool has_halo)
{
    const pxe_axis_order *order = tiling->staged_operands >> k & 1 ? &tiling->staged : &tiling->direct;
    int64_t lanes = problem->row->lanes, row = pxe_map_contiguous_run(layout, k, order);
    double terms = pxe_map_count_terms(layout, k, order), whole = VECTOR_TERM * terms;
    double by_lanes = LANE_TERM * terms * (double)lanes;
    if (k == problem->leader && row >= tiling->extent_x) return whole;
    if (row == 1) return layout->operands[k].strides[order->axes[0]] ? whole + by_lanes : whole;
    if (problem->operands[k].written && !lines_are_even(layout, k, order, row, lanes))
        return whole + by_lanes + ASTRAY_LANE * (double)lanes;
    return whole + (row % lanes || has_halo ? by_lanes * share_by_lanes(row, lanes) : 0);
}

/* For each index. */
static double cost_of_tiles(const pxe_map_problem *problem, const pxe_layout *layout, const pxe_tiling *tiling,
                            double overhead)
{
    int64_t lanes = problem->row->lanes, least = problem->row->tiled->threads * lanes;
    int64_t nx = pxe_max(tiling->extent_x, lanes); /* shorter rows share vectors */
    pxe_box tile = pxe_map_patch_of(layout, tiling, USUAL_TILE_X, least / USUAL_TILE_X);
    bool has_halo = layout->operands[problem->leader].strides[0] == 1 && tiling->extent_x >= lanes &&
                    !lines_are_even(layout, problem->leader, &tiling->direct, nx, lanes);
    double vector = overhead, element = TILE_ROW / (double)nx;
    for (int k = 0; k < layout->operand_count; k++) {
        if (!pxe_map_is_tensor(&problem->sources[k])) continue;
        int64_t step = llabs(layout->operands[k].strides[0]);
        vector += lanes == 1 ? WHOLE_VECTOR : VECTOR;
        bool is_staged = tiling->staged_operands >> k & 1;
        vector += cost_of_locating(problem, layout, tiling, k, has_halo && !is_staged);
        if (is_staged) {
            if (layout->operands[k].size < PXE_MAP_ASYNC_BYTES && tiling->extent_y % lanes)
                vector += NARROW_VECTOR + NARROW_LANES * share_by_lanes(tiling->extent_y, lanes);
            if (is_resident(layout, k)) vector += SHARED_VECTOR;
            element += STAGED_SECTOR * sectors_for_each_index(layout, k, &tile);
        } else if (problem->operands[k].written) {
            element += step == 1 ? 0 : LONE_STORE;
        } else if ((step > 1 || tiling->gathered_operands >> k & 1) && !is_resident(layout, k)) {
            element += GATHERED_SECTOR * sectors_for_each_index(layout, k, &tile);
        }
    }
    if (has_halo) vector += HALO_VECTOR;
    if (tiling->extent_x < lanes) vector += SHORT_ROW_LANE * (double)lanes;
    int64_t vectors = pxe_ceil_div(nx + (has_halo ? 2 * lanes - 1 : 0), lanes);
    int64_t plane = tiling->extent_x * tiling->extent_y;
    return vector * (double)vectors / (double)nx * (double)pxe_max(least, plane) / (double)plane + element;
}

pxe_singles pxe_map_weigh_tiles(const pxe_sink *sink, const pxe_map_problem *problem, const pxe_layout *layout,
                                const pxe_tiling *tiling, pxe_overheads overheads)
{
    int64_t size = layout->operands[problem->leader].size;
    bool outgrows_cache = pxe_layout_count(layout) * size > sink->device->l2_bytes;
    /* With shorter lines, patches that lie far apart would each store a part of one sector. */
    bool has_patches = tiling->extent_x * size >= SECTOR_BYTES && tiling->extent_x <= LONGEST_PATCHED;
    pxe_singles best = {0, NULL, 0};
    double least = cost_of_tiles(problem, layout, tiling, overheads.vector) +
                   TILES_START * sink->device->multiprocessors / (double)pxe_layout_count(layout);
    for (int64_t width = WARP; width >= NARROWEST_PATCH; width /= 2) {
        if (width < WARP && (width > tiling->extent_x || !has_patches)) continue;
        double cost = cost_of_singles(problem, layout, tiling, width, overheads.element);
        if (outgrows_cache) cost *= width < WARP ? LARGE_PATCHES : LARGE_IN_ORDER;
        if (cost >= least) continue;
        least = cost;
        best = (pxe_singles){PXE_MAP_FEW, width < WARP ? tiling : NULL, width};
    }
    return best;
}
