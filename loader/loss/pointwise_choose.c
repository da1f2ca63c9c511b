/* Choosing between the flat and the tiled kernel of a pointwise loss, and shaping the launch. */
#include <string.h>

#include "core/alignments.h"
#include "loss/pointwise.h"
#include "map/dense.h"
#include "map/passes.h"
#include "map/tiles.h"

/* A turn is one slot for each thread of a block. */
enum {
    LONE_TURNS = 2,     /* up to this many, one block is quicker than a cluster */
    MOST_TURNS = 4,     /* for one block; more would leave the GPU idle at the end */
    STORING_TURNS = 2,  /* likewise, if it stores */
    FEW_SUMS = 1 << 18, /* turns, beyond which the workspace counts for more than that */
    CLUSTER_BLOCKS = 8, /* the most that every GPU with clusters allows */
    CLUSTER_TURNS = 3,  /* for each of them, beyond which a second launch is quicker */
    BLOCKS_PER_SM = 24, /* blocks take more turns only while there are this many */
    SHORTEST_LINE = 2,  /* vectors. Shorter rows are not aligned one by one. */
    SMALL_BLOCKS = 4,   /* for each SM: up to here a thread takes one element */
    TURNED_BLOCKS = 1,  /* likewise, if an input is transposed */
};

static bool is_flat(const pxe_loss_problem *problem, const pxe_layout *piece, const pxe_map_source *sources)
{
    const pxe_loss_group *group = problem->group;
    for (int k = group->loss + 1; k < group->map.argument_count; k++)
        if (pxe_map_is_tensor(&sources[k]) != (k < group->first_optional)) return false;
    return problem->map.row->flat && pxe_map_is_dense(piece, &problem->map) &&
           pxe_map_outputs_agree(&problem->map, sources);
}

/* A sum that one tile holds stays there, rather than take a second launch and scratch. */
static bool is_small(const pxe_loss_pieces *pieces, int64_t count, bool is_turned)
{
    const pxe_map_row *row = pieces->problem->map.row;
    int64_t blocks = pxe_ceil_div(count, row->tiled->threads);
    if (pieces->problem->total && blocks > 1 && blocks <= row->lanes) return false;
    return blocks <= (int64_t)pieces->sink->device->multiprocessors * (is_turned ? TURNED_BLOCKS : SMALL_BLOCKS);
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
    int64_t most = map->operands[map->leader].written && turns <= FEW_SUMS ? STORING_TURNS : MOST_TURNS;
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
    const int64_t *strides = piece->operands[map->leader].strides;
    int64_t count = pxe_layout_count(piece), row = 1;
    for (int axis = 0; axis < piece->rank && (piece->extents[axis] == 1 || strides[axis] == row); axis++)
        row *= piece->extents[axis];
    tiling->direct = pxe_map_in_order;
    tiling->extent_x = row >= (int64_t)SHORTEST_LINE * map->row->lanes ? row : count;
    tiling->extent_y = count / tiling->extent_x;
    tiling->depth = 1;
    tiling->staged_operands = tiling->gathered_operands = 0;
}

static pxe_launch element_launch(const pxe_map_problem *map, const pxe_layout *piece, pxe_map_strided *arguments)
{
    const pxe_kernel *kernel = map->row->tiled;
    pxe_map_describe_elements(arguments, map, piece);
    arguments->tiles.slots = 0;
    return (pxe_launch){kernel, arguments, .grid = {(uint32_t)pxe_ceil_div(arguments->count, kernel->threads)}};
}

static pxe_launch tiled_launch(const pxe_loss_pieces *pieces, const pxe_layout *piece,
                               pxe_loss_pointwise_arguments *arguments)
{
    const pxe_map_problem *map = &pieces->problem->map;
    pxe_tiling tiling;
    bool is_turned = pxe_map_find_tiling(&tiling, map, piece);
    if (!is_turned) tile_by_rows(&tiling, map, piece);
    memset(arguments->map.walks, 0, (size_t)piece->operand_count * sizeof arguments->map.walks[0]);
    pxe_launch launch = is_small(pieces, arguments->map.count, is_turned)
                            ? element_launch(map, piece, &arguments->map)
                            : pxe_map_tiled_launch(pieces->sink, map, piece, &tiling, &arguments->map);
    launch.shared_bytes = (uint32_t)pxe_max(launch.shared_bytes, PXE_LOSS_SUM_BYTES);
    return launch;
}

static ptxelem_status emit_placed(const pxe_layout *piece, void *context)
{
    pxe_loss_pieces *pieces = context;
    const pxe_loss_problem *problem = pieces->problem;
    pxe_loss_pointwise_arguments arguments;
    pxe_map_place_sources(&arguments.map, &problem->map, piece);

    /* A small sum that takes a second launch anyway is over sooner with one element for each thread. */
    int64_t count = arguments.map.count;
    bool takes_flat = is_flat(problem, piece, arguments.map.sources) &&
                      (!problem->total || blocks_for_small_sum(pieces, count) || !is_small(pieces, count, false));
    pxe_launch launch = takes_flat ? flat_launch(pieces, &arguments) : tiled_launch(pieces, piece, &arguments);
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
