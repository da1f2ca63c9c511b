#include "map/tiles.h"

#include <string.h>

enum {
    TILE_VECTORS = 512,          /* that a block works on; twice as many if it only writes narrower ones */
    SHORT_VECTORS = 5120,        /* for each SM and prefetched input, up to which a problem is not long */
    BLOCKS_PER_SM = 4,           /* tiles shrink until there are this many */
    MAX_SHARED_BYTES = 36 << 10, /* halo and padding can add up to as much again */
};

/* The size, a multiple of `grain` and at most about `most`, that covers the extent in equal tiles. */
static int64_t even_tile(int64_t extent, int64_t most, int64_t grain)
{
    return pxe_round_up(pxe_ceil_div(extent, pxe_ceil_div(extent, pxe_max(most, grain))), grain);
}

/* Inputs that are prefetched, along x, come best a vector for each thread, unless the problem is long. */
static int64_t tile_elements(const pxe_sink *sink, const pxe_map_problem *problem, const pxe_layout *layout,
                             const pxe_map_source *sources)
{
    int64_t lanes = problem->row->lanes, least = problem->row->tiled->threads * lanes, staged_bytes = 0, prefetched = 0;
    for (int k = 0; k < layout->operand_count; k++) {
        staged_bytes += sources[k].mode & PXE_MAP_STAGED ? layout->operands[k].size : 0;
        prefetched += (sources[k].mode & PXE_MAP_PREFETCHED) != 0;
    }
    int64_t per_sm = pxe_layout_count(layout) / sink->device->multiprocessors;
    bool is_light = !prefetched && layout->operands[problem->leader].size * lanes < VECTOR_BYTES;
    int64_t elements = per_sm <= prefetched * SHORT_VECTORS * lanes ? least : (TILE_VECTORS << is_light) * lanes;
    while (elements * staged_bytes > MAX_SHARED_BYTES || (elements > per_sm / BLOCKS_PER_SM && elements > least))
        elements /= 2;
    return elements;
}

/* Sizes the tiles and lines. A tile that spans x is one line, if the output carries on from one y to the next. */
static void shape_tiles(pxe_map_strided *arguments, const pxe_layout *layout, const pxe_tiling *tiling, int leader,
                        int lanes, int64_t elements)
{
    int64_t nx = tiling->extent_x, ny = tiling->extent_y, sector = 2 * (int64_t)lanes;
    int64_t run = pxe_min((int64_t)PXE_MAP_RUN_VECTORS * lanes, (int64_t)1 << __builtin_ctzll((uint64_t)elements) / 2);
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
    int64_t tile_x = nx < lanes ? nx : spans_x ? pxe_round_up(covered_x, lanes) : even_tile(covered_x, most_x, sector);

    int64_t count_x = pxe_ceil_div(covered_x, tile_x), count_y = pxe_ceil_div(ny, tile_y);
    int64_t line_slots = is_one_line ? pxe_ceil_div(nx * tile_y + head_mask, lanes) : tile_x / lanes;
    arguments->lines =
        (pxe_map_lines){0, (uint32_t)line_slots, pxe_divisor_for(line_slots), .head_mask = (uint32_t)head_mask};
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
        .staged_vectors = tiling->staged_operands ? (uint32_t)pxe_ceil_div((tile_x + halo) * tile_y, lanes) : 0,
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
        if (!pxe_map_is_tensor(&problem->sources[k])) continue;
        bool is_staged = tiling->staged_operands >> k & 1;
        pxe_map_describe_walk(arguments, layout, k, is_staged ? &tiling->staged : &tiling->direct, lanes);
        if (is_staged)
            arguments->sources[k].mode |= PXE_MAP_STAGED;
        else if (!(tiling->gathered_operands >> k & 1) && pxe_map_may_prefetch(problem, layout, k))
            arguments->sources[k].mode |= PXE_MAP_PREFETCHED;
    }
    memmove(&arguments->walks[0], &arguments->walks[problem->leader], sizeof arguments->walks[0]);
    int64_t elements = tile_elements(sink, problem, layout, arguments->sources);
    shape_tiles(arguments, layout, tiling, problem->leader, lanes, elements);

    pxe_map_tiles *tiles = &arguments->tiles;
    int64_t padded_vectors = tiles->staged_vectors + (tiles->tile_x + tiles->halo) / (uint32_t)lanes * tiles->pad + 1;
    uint32_t shared_bytes = 0;
    for (int k = 0; k < layout->operand_count; k++) {
        arguments->stages[k] = shared_bytes;
        if (!(tiling->staged_operands >> k & 1)) continue;
        arguments->walks[k].dense_vectors = 0; /* they are not in the output's order */
        bool is_whole = tiles->tile_y % (uint32_t)lanes == 0 && arguments->walks[k].step == 1 &&
                        pxe_map_lines_are_aligned(layout, k, &tiling->staged, 2, lanes);
        if (!is_whole && layout->operands[k].size < PXE_MAP_ASYNC_BYTES)
            tiles->prefetched_vectors = tiles->staged_vectors;
        shared_bytes += (uint32_t)pxe_round_up(padded_vectors * lanes * layout->operands[k].size, 16);
    }
    arguments->singles = 0;
    tiles->planes = (uint32_t)(arguments->count / (tiling->extent_x * tiling->extent_y));
    tiles->depth = (uint32_t)even_tile(tiles->planes, tiling->depth, 1);
    tiles->by_depth = pxe_divisor_for(tiles->depth);
    uint32_t planes = (uint32_t)pxe_round_up(tiles->planes, tiles->depth);
    return (pxe_launch){kernel, arguments, .grid = {planes * tiles->count_x * tiles->count_y},
                        .shared_bytes = shared_bytes};
}
