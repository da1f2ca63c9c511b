/* Choosing between the flat and the tiled kernel of a pointwise loss, and shaping the launch. */
#include <string.h>

#include "core/alignments.h"
#include "loss/pointwise.h"
#include "map/passes.h"
#include "map/tiles.h"

/* A turn is one vector for each thread of a block. */
enum {
    LONE_TURNS = 2,     /* up to this many, one block is quicker than a cluster */
    MOST_TURNS = 4,     /* for one block; more would leave the GPU idle at the end */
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
           pxe_map_is_aligned(&problem->map, sources);
}

/* A small sum is kept to one block or cluster, and so to one launch and no scratch. */
static pxe_launch flat_launch(const pxe_loss_pieces *pieces, pxe_loss_pointwise_arguments *arguments)
{
    const pxe_map_row *row = pieces->problem->map.row;
    int64_t turns = pxe_ceil_div(arguments->map.count, (int64_t)row->flat->threads * row->lanes);
    int64_t each = pxe_max(pxe_min(turns / BLOCKS_PER_SM / pieces->sink->device->multiprocessors, MOST_TURNS), 1);
    pxe_launch launch = {row->flat, arguments, .grid = {(uint32_t)pxe_ceil_div(turns, each)}};
    if (pieces->problem->total && turns <= (int64_t)CLUSTER_BLOCKS * CLUSTER_TURNS) {
        if (turns > LONE_TURNS && pxe_can_cluster(pieces->sink, row->flat))
            launch.grid[0] = launch.cluster = turns > CLUSTER_BLOCKS / 2 ? CLUSTER_BLOCKS : CLUSTER_BLOCKS / 2;
        else if (turns <= MOST_TURNS)
            launch.grid[0] = 1;
    }
    arguments->turns = (uint32_t)pxe_ceil_div(turns, launch.grid[0]);
    arguments->cluster_blocks = launch.cluster;
    return launch;
}

/* Tiles with nothing staged. x is a contiguous row of the leader if those are long enough, and otherwise everything. */
static void tile_by_rows(pxe_tiling *tiling, const pxe_map_problem *map, const pxe_layout *piece)
{
    const int64_t *strides = piece->operands[map->leader].strides;
    int64_t count = pxe_layout_count(piece), row = 1;
    for (int axis = 0; axis < piece->rank && (piece->extents[axis] == 1 || strides[axis] == row); axis++)
        row *= piece->extents[axis];
    for (int axis = 0; axis < piece->rank; axis++) tiling->direct.axes[axis] = axis;
    tiling->extent_x = row >= (int64_t)SHORTEST_LINE * map->row->lanes ? row : count;
    tiling->extent_y = count / tiling->extent_x;
    tiling->staged_operands = 0;
}

/* A sum that one tile holds stays there, rather than take a second launch and scratch. */
static bool is_small(const pxe_loss_pieces *pieces, int64_t count, bool is_turned)
{
    const pxe_map_row *row = pieces->problem->map.row;
    int64_t blocks = pxe_ceil_div(count, row->tiled->threads);
    if (pieces->problem->total && blocks > 1 && blocks <= row->lanes) return false;
    return blocks <= (int64_t)pieces->sink->device->multiprocessors * (is_turned ? TURNED_BLOCKS : SMALL_BLOCKS);
}

static pxe_launch element_launch(const pxe_map_problem *map, const pxe_layout *piece, const pxe_axis_order *order,
                                 pxe_map_strided *arguments)
{
    const pxe_kernel *kernel = map->row->tiled;
    for (int k = 0; k < piece->operand_count; k++)
        if (pxe_map_is_tensor(&map->sources[k])) pxe_map_describe_walk(arguments, piece, k, order, map->row->lanes);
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
                            ? element_launch(map, piece, &tiling.direct, &arguments->map)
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
    pxe_launch launch = {NULL};
    if (is_flat(problem, piece, arguments.map.sources)) launch = flat_launch(pieces, &arguments);

    /* A small sum that takes a second launch anyway is over sooner with one element for each thread. */
    bool is_split = problem->total && launch.grid[0] > 1 && !launch.cluster;
    if (!launch.kernel || (is_split && is_small(pieces, arguments.map.count, false)))
        launch = tiled_launch(pieces, piece, &arguments);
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
