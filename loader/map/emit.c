/* Choosing among the flat, strided and tiled kernels. */
#include <string.h>

#include "map/tiles.h"

/* An output's rows become lines of their own, each aligned afresh, if they hold at least this many vectors. */
enum { SHORTEST_LINE = 2 };

typedef struct {
    pxe_sink *sink;
    const pxe_map_problem *problem;
} emitter;

static ptxelem_status emit_threads(pxe_sink *sink, const pxe_kernel *kernel, const void *arguments, int64_t threads)
{
    return pxe_emit(sink, &(pxe_launch){kernel, arguments, .grid = {(uint32_t)pxe_ceil_div(threads, kernel->threads)}});
}

static ptxelem_status emit_flat(pxe_sink *sink, const pxe_map_problem *problem, const pxe_map_source *sources,
                                int64_t count)
{
    if (sink->options->plan_only) PXE_TRY(pxe_preload(sink, problem->row->strided));
    pxe_map_flat arguments;
    arguments.count = (uint32_t)count;
    for (int k = 0; k < problem->op->argument_count; k++) arguments.sources[k] = sources[k];
    return emit_threads(sink, problem->row->flat, &arguments, pxe_ceil_div(count, problem->row->lanes));
}

/* Whether an input is read an element at a time anyway, by so few threads that most multiprocessors would be idle. */
static bool is_a_small_gather(const ptxelem_device *device, const pxe_map_problem *problem,
                              const pxe_map_strided *arguments)
{
    if (2 * (int64_t)arguments->count >
        (int64_t)device->multiprocessors * problem->row->strided->threads * problem->row->lanes)
        return false;
    for (int k = 0; k < problem->op->argument_count; k++)
        if (arguments->walks[k].step != 0 && arguments->walks[k].step != 1) return true;
    return false;
}

/* Without vectors, neighbouring threads take neighbouring elements, so that a warp's access touches the fewest sectors.
 */
static ptxelem_status emit_spaced(pxe_sink *sink, const pxe_map_problem *problem, pxe_map_strided *arguments)
{
    const pxe_kernel *kernel = problem->row->strided;
    for (pxe_map_walk *walk = arguments->walks; walk < arguments->walks + problem->op->argument_count; walk++)
        walk->wide_limit = walk->dense_vectors = walk->broadcasts = 0;
    int64_t one_each = pxe_min(arguments->count, (int64_t)sink->device->multiprocessors * kernel->threads);
    int64_t threads = pxe_max(one_each, pxe_ceil_div(arguments->count, problem->row->lanes));
    arguments->spacing = (uint32_t)pxe_round_up(threads, kernel->threads);
    arguments->lines = (pxe_map_lines){.length = arguments->count};
    return emit_threads(sink, kernel, arguments, threads);
}

static ptxelem_status emit_strided(pxe_sink *sink, const pxe_map_problem *problem, const pxe_layout *piece,
                                   pxe_map_strided *arguments)
{
    static const pxe_axis_order in_order = {{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}};
    int lanes = problem->row->lanes;
    for (int k = 0; k < piece->operand_count; k++)
        if (pxe_map_is_tensor(&problem->sources[k])) pxe_map_describe_walk(arguments, piece, k, &in_order, lanes);

    /* Threads follow the first output. If it was left out, it lends its walk to the one that leads in its place. */
    const pxe_map_walk *output = memmove(&arguments->walks[0], &arguments->walks[problem->leader], sizeof *output);
    bool by_rows = output->step == 1 && output->row >= (uint32_t)(SHORTEST_LINE * lanes);
    if (!by_rows || is_a_small_gather(sink->device, problem, arguments)) return emit_spaced(sink, problem, arguments);

    int64_t length = pxe_min(output->row, arguments->count), head_mask = lanes - 1;
    bool has_heads = !pxe_map_lines_are_aligned(piece, problem->leader, &in_order, length, lanes);
    int64_t slots = pxe_ceil_div(length + (has_heads ? head_mask : 0), lanes);
    arguments->spacing = 1;
    arguments->lines = (pxe_map_lines){(uint32_t)length, (uint32_t)slots, pxe_divisor_for(slots), (uint32_t)head_mask};
    return emit_threads(sink, problem->row->strided, arguments, arguments->count / length * slots);
}

static ptxelem_status emit_piece(const pxe_layout *piece, void *context)
{
    pxe_sink *sink = ((emitter *)context)->sink;
    const pxe_map_problem *problem = ((emitter *)context)->problem;
    pxe_map_strided arguments;
    pxe_map_place_sources(&arguments, problem, piece);
    if (pxe_map_is_dense(piece, problem) && pxe_map_is_aligned(problem, arguments.sources))
        return emit_flat(sink, problem, arguments.sources, arguments.count);

    memset(arguments.walks, 0, (size_t)piece->operand_count * sizeof arguments.walks[0]);
    pxe_tiling tiling;
    if (!pxe_map_find_tiling(&tiling, problem, piece)) return emit_strided(sink, problem, piece, &arguments);
    pxe_launch launch = pxe_map_tiled_launch(sink, problem, piece, &tiling, &arguments);
    return pxe_emit(sink, &launch);
}

ptxelem_status pxe_map_emit(pxe_sink *sink, const void *context)
{
    const pxe_map_problem *problem = context;
    int64_t count = problem->operands[problem->leader].count;
    if (count <= PXE_INDEX_LIMIT && pxe_map_is_one_run(problem) && pxe_map_is_aligned(problem, problem->sources))
        return emit_flat(sink, problem, problem->sources, count);

    pxe_layout layout;
    pxe_map_lay_out(&layout, problem);
    return pxe_layout_split(&layout, emit_piece, &(emitter){sink, problem});
}
