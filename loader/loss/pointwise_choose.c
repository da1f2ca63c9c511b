/* Choosing among the flat, strided and tiled kernels of a pointwise loss, and shaping the launch. */
#include <string.h>

#include "core/alignments.h"
#include "loss/pointwise.h"
#include "map/costs.h"
#include "map/dense.h"
#include "map/passes.h"
#include "map/tiles.h"

/* A turn is one slot for each thread of a block. */
enum {
    LONE_TURNS = 2,     /* up to this many, one block is quicker than a cluster */
    MOST_TURNS = 4,     /* for one block; more would leave the GPU idle at the end */
    CLUSTER_BLOCKS = 8, /* the most that every GPU with clusters allows */
    CLUSTER_TURNS = 3,  /* for each of them, beyond which a second launch is quicker */
    BLOCKS_PER_SM = 24, /* blocks take more turns only while there are this many */
    SHORTEST_LINE = 2,  /* vectors. Shorter rows are not aligned one by one. */
};

enum {
    DENSE_ONES = 1024, /* elements for each SM, up to which a sum that takes two launches leaves the flat kernel */
    SMALL_FEW = 3800,  /* and up to which threads take single ones in any layout without a transpose */
    LONG_ROW = 512,    /* elements, from which ragged ends matter little to vectors */
};

static const double VECTOR_OVERHEAD = 0.9; /* of the tiled kernel, whose many registers allow few blocks */
static const double ELEMENT_OVERHEAD = 0.12;

static bool has_single_factors(const pxe_loss_problem *problem)
{
    for (int k = problem->group->first_optional; k < problem->group->map.argument_count; k++)
        if (pxe_map_is_tensor(&problem->map.sources[k])) return false;
    return true;
}

static bool is_flat(const pxe_loss_problem *problem, const pxe_layout *piece, const pxe_map_source *sources)
{
    for (int k = problem->group->loss + 1; k < problem->group->first_optional; k++)
        if (!pxe_map_is_tensor(&sources[k])) return false;
    return problem->map.row->flat && has_single_factors(problem) && pxe_map_is_dense(piece, &problem->map) &&
           pxe_map_outputs_agree(&problem->map, sources);
}

static bool is_small(const pxe_loss_pieces *pieces, int64_t count, int64_t most_per_sm)
{
    return count <= most_per_sm * pieces->sink->device->multiprocessors;
}

/* A small sum is kept to one block or cluster, and so to one launch and no scratch. Gives its blocks, or 0. */
static uint32_t blocks_for_small_sum(const pxe_loss_pieces *pieces, int64_t count)
{
    const pxe_map_row *row = pieces->problem->map.row;
    int64_t turns = pxe_ceil_div(count, (int64_t)row->flat->threads * row->lanes);
    if (!pieces->problem->total || turns > (int64_t)CLUSTER_BLOCKS * CLUSTER_TURNS) return 0;
    if (turns > LONE_TURNS && pxe_can_cluster(pieces->sink, row->flat))
        return turns > CLUSTER_BLOCKS / 2 ? CLUSTER_BLOCKS : CLUSTER_BLOCKS / 2;
    return turns <= MOST_TURNS;
}

/* Memory is quickest where blocks follow each other closely, and all the more if they store. */
static int64_t turns_for_each_block(const pxe_loss_pieces *pieces, int64_t turns)
{
    const pxe_map_problem *map = &pieces->problem->map;
    int64_t most = map->operands[map->leader].written ? pieces->problem->group->storing_turns : MOST_TURNS;
    return pxe_max(pxe_min(turns / BLOCKS_PER_SM / pieces->sink->device->multiprocessors, most), 1);
}

static pxe_launch flat_launch(const pxe_loss_pieces *pieces, pxe_loss_pointwise_arguments *arguments)
{
    const pxe_map_problem *map = &pieces->problem->map;
    const pxe_kernel *kernel = map->row->flat;
    uint32_t count = arguments->map.count, blocks = blocks_for_small_sum(pieces, count);
    bool takes_one_each =
        (int64_t)count <= (int64_t)kernel->threads * (blocks ? 1 : pieces->sink->device->multiprocessors);
    arguments->shares =
        takes_one_each ? (pxe_map_shares){.count = count} : pxe_map_place_vectors(map, arguments->map.sources, count);
    int64_t turns = pxe_ceil_div(pxe_map_count_slots(&arguments->shares, map->row->lanes), kernel->threads);
    arguments->cluster_blocks = blocks > 1 ? blocks : 0;
    if (!blocks) blocks = (uint32_t)pxe_ceil_div(turns, turns_for_each_block(pieces, turns));
    arguments->turns = (uint32_t)pxe_ceil_div(turns, blocks);
    return (pxe_launch){kernel, arguments, .grid = {blocks}, .cluster = arguments->cluster_blocks};
}

/* Tiles with nothing staged. x is a contiguous row of the leader if those are long enough, and otherwise everything. */
static void tile_by_rows(pxe_tiling *tiling, const pxe_map_problem *map, const pxe_layout *piece)
{
    int64_t count = pxe_layout_count(piece), row = pxe_map_contiguous_run(piece, map->leader, &pxe_map_in_order);
    tiling->direct = pxe_map_in_order;
    tiling->extent_x = row >= (int64_t)SHORTEST_LINE * map->row->lanes ? row : count;
    tiling->extent_y = count / tiling->extent_x;
    tiling->depth = 1;
    tiling->staged_operands = tiling->gathered_operands = 0;
}

/* For a large problem with no transposed input. */
static bool vectors_pay(const pxe_map_problem *map, const pxe_layout *piece, const pxe_map_source *sources,
                        bool is_lean)
{
    int64_t lanes = map->row->lanes, row = piece->extents[0];
    bool are_whole =
        lanes > PXE_MAP_FEW && (row % lanes == 0 || row >= LONG_ROW) && pxe_map_outputs_agree(map, sources);
    for (int k = 0; k < piece->operand_count; k++) {
        int64_t step = piece->operands[k].strides[0];
        if (step == 0 || step == 1) continue;
        if (map->operands[k].written) return false;
        are_whole = false;
    }
    return are_whole || !is_lean;
}

/* Tiles, if `each` is 0. A sum that one tile holds stays there, rather than take a second launch and scratch. */
static pxe_singles choose_singles(pxe_tiling *tiling, const pxe_loss_pieces *pieces, const pxe_layout *piece,
                                  const pxe_map_strided *arguments, bool is_lean)
{
    const pxe_map_problem *map = &pieces->problem->map;
    int64_t count = arguments->count, blocks = pxe_ceil_div(count, map->row->tiled->threads);
    bool is_one_tile = pieces->problem->total && blocks > 1 && blocks <= map->row->lanes;
    if (!is_one_tile && is_small(pieces, count, PXE_MAP_ONES_PER_SM)) return (pxe_singles){.each = 1};

    bool is_turned = pxe_map_find_tiling(tiling, map, piece);
    if (!is_turned) tile_by_rows(tiling, map, piece);
    if (is_one_tile) return (pxe_singles){.each = 0};
    pxe_overheads overheads = {VECTOR_OVERHEAD, is_lean ? 0 : ELEMENT_OVERHEAD};
    if (is_turned) return pxe_map_weigh_tiles(pieces->sink, map, piece, tiling, overheads);
    bool takes_tiles = !is_small(pieces, count, SMALL_FEW) && vectors_pay(map, piece, arguments->sources, is_lean);
    return (pxe_singles){.each = takes_tiles ? 0 : PXE_MAP_FEW};
}

static pxe_launch strided_launch(const pxe_loss_pieces *pieces, const pxe_layout *piece, pxe_map_strided *arguments)
{
    const pxe_map_problem *map = &pieces->problem->map;
    bool is_lean = map->row->strided && has_single_factors(pieces->problem);
    memset(arguments->walks, 0, (size_t)piece->operand_count * sizeof arguments->walks[0]);
    pxe_tiling tiling;
    pxe_singles singles = choose_singles(&tiling, pieces, piece, arguments, is_lean);
    if (singles.each && is_lean) return pxe_map_singles_launch(map->row->strided, map, piece, singles, arguments);
    pxe_launch launch = singles.each ? pxe_map_singles_launch(map->row->tiled, map, piece, singles, arguments)
                                     : pxe_map_tiled_launch(pieces->sink, map, piece, &tiling, arguments);
    launch.shared_bytes = (uint32_t)pxe_max(launch.shared_bytes, PXE_LOSS_SUM_BYTES);
    return launch;
}

static ptxelem_status emit_placed(const pxe_layout *piece, void *context)
{
    pxe_loss_pieces *pieces = context;
    const pxe_loss_problem *problem = pieces->problem;
    pxe_loss_pointwise_arguments arguments;
    pxe_map_place_sources(&arguments.map, &problem->map, piece);

    /* A small sum that takes a second launch anyway is over sooner with single elements. */
    int64_t count = arguments.map.count;
    bool takes_flat = is_flat(problem, piece, arguments.map.sources) &&
                      (!problem->total || blocks_for_small_sum(pieces, count) || !is_small(pieces, count, DENSE_ONES));
    pxe_launch launch = takes_flat ? flat_launch(pieces, &arguments) : strided_launch(pieces, piece, &arguments.map);
    return pxe_loss_emit_summed(pieces, &launch, &arguments);
}

static ptxelem_status emit_piece(const pxe_layout *piece, void *context)
{
    return pxe_visit_at_any_alignment(((pxe_loss_pieces *)context)->sink, piece, NULL, emit_placed, context);
}

/* The sum may overwrite an input of one element, so the last pass makes it. */
static ptxelem_status emit_pass(const pxe_map_problem *pass, const pxe_layout *layout, bool is_last, void *context)
{
    const pxe_loss_pieces *whole = context;
    pxe_loss_problem problem = *whole->problem;
    problem.map = *pass;
    if (!is_last) problem.total = NULL;
    return pxe_loss_emit_pieces(whole->sink, &problem, layout, emit_piece, NULL);
}

ptxelem_status pxe_loss_emit(pxe_sink *sink, const void *problem)
{
    const pxe_map_problem *map = &((const pxe_loss_problem *)problem)->map;
    if (map->operands[map->leader].count == 0) return pxe_loss_emit_pieces(sink, problem, NULL, emit_piece, NULL);
    return pxe_map_visit_passes(sink, map, emit_pass, &(pxe_loss_pieces){.sink = sink, .problem = problem});
}
