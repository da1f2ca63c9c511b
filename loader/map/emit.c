/* Choosing among the flat, strided and tiled kernels. */
#include <stdlib.h>
#include <string.h>

#include "core/alignments.h"
#include "map/passes.h"
#include "map/tiles.h"

enum {
    SHORTEST_LINE = 2,    /* vectors. An output's rows of at least this are lines, even if they have ragged ends. */
    SMALL_PER_SM = 768,   /* elements, up to which a thread takes one: the launch is then over before vectors pay */
    FEW_PER_SM = 5120,    /* up to which it takes a few, rather than have some threads work through ragged edges */
    SPARSE_BYTES = 16,    /* between an output's elements, from which one is traffic enough for a thread */
    SPARSE_PER_SM = 8192, /* such elements, from which a thread's several streams cost more than its fixed work */
};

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

/* Without vectors, neighbouring threads take neighbouring elements, so that a warp's access touches the fewest sectors.
 * A thread takes them as `singles`, or if that is 0 as the lanes of a vector. */
static ptxelem_status emit_spaced(pxe_sink *sink, const pxe_map_problem *problem, pxe_map_strided *arguments,
                                  int64_t singles)
{
    const pxe_kernel *kernel = problem->row->strided;
    for (pxe_map_walk *walk = arguments->walks; walk < arguments->walks + problem->op->argument_count; walk++)
        walk->wide_limit = walk->dense_vectors = walk->broadcasts = 0;
    int64_t threads =
        pxe_round_up(pxe_ceil_div(arguments->count, singles ? singles : problem->row->lanes), kernel->threads);
    arguments->spacing = singles ? 0 : (uint32_t)threads;
    arguments->lines =
        (pxe_map_lines){.length = singles ? (uint32_t)pxe_min(threads, arguments->count) : arguments->count};
    return emit_threads(sink, kernel, arguments, threads);
}

/* A vector of the leader would be stored to such an output in several passes over the same lines. */
static bool has_sparse_follower(const pxe_map_problem *problem, const pxe_layout *piece)
{
    for (int k = problem->leader + 1; k < piece->operand_count && problem->op->arguments[k].role == PXE_MAP_OUTPUT;
         k++) {
        int64_t step = llabs(piece->operands[k].strides[0]);
        if (step > 1 && step * piece->operands[k].size >= 2 * (int64_t)SPARSE_BYTES) return true;
    }
    return false;
}

static ptxelem_status emit_strided(pxe_sink *sink, const pxe_map_problem *problem, const pxe_layout *piece,
                                   pxe_map_strided *arguments, int64_t singles)
{
    static const pxe_axis_order in_order = {{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}};
    int lanes = problem->row->lanes;
    for (int k = 0; k < piece->operand_count; k++)
        if (pxe_map_is_tensor(&problem->sources[k])) pxe_map_describe_walk(arguments, piece, k, &in_order, lanes);

    /* Threads follow the first output. If it was left out, it lends its walk to the one that leads in its place. */
    const pxe_map_walk *output = memmove(&arguments->walks[0], &arguments->walks[problem->leader], sizeof *output);
    bool is_sparse = output->step * piece->operands[problem->leader].size >= SPARSE_BYTES && output->step != 1 &&
                     arguments->count >= (int64_t)SPARSE_PER_SM * sink->device->multiprocessors;
    if (piece->rank == 1 && has_sparse_follower(problem, piece)) singles = 1;
    if (singles || output->step != 1) return emit_spaced(sink, problem, arguments, is_sparse ? 1 : singles);
    int64_t length = pxe_min(output->row, arguments->count), head_mask = lanes - 1;
    bool has_heads = !pxe_map_lines_are_aligned(piece, problem->leader, &in_order, length, lanes);
    if (output->row < (uint32_t)(SHORTEST_LINE * lanes) && (has_heads || length % lanes))
        return emit_spaced(sink, problem, arguments, 0);

    int64_t slots = pxe_ceil_div(length + (has_heads ? head_mask : 0), lanes);
    arguments->spacing = 1;
    arguments->lines = (pxe_map_lines){(uint32_t)length, (uint32_t)slots, pxe_divisor_for(slots), (uint32_t)head_mask};
    return emit_threads(sink, problem->row->strided, arguments, arguments->count / length * slots);
}

/* The vectors at the ends of the first output are not whole. */
static bool is_ragged(const pxe_map_problem *problem, const pxe_layout *piece)
{
    const pxe_strides *y = &piece->operands[problem->leader];
    return ((int64_t)(y->address / (uintptr_t)y->size) | pxe_layout_count(piece)) & (problem->row->lanes - 1);
}

/* The single elements for each thread of a small problem, and otherwise 0. */
static int64_t singles_for(const pxe_sink *sink, const pxe_map_problem *problem, const pxe_layout *piece)
{
    int64_t count = pxe_layout_count(piece), multiprocessors = sink->device->multiprocessors;
    if (sink->options->strategy == PTXELEM_STRATEGY_BLOCK) return 0;
    if (sink->options->strategy == PTXELEM_STRATEGY_THREAD || count <= SMALL_PER_SM * multiprocessors) return 1;
    bool takes_few = problem->row->lanes >= PXE_MAP_FEW && count <= FEW_PER_SM * multiprocessors;
    return takes_few && is_ragged(problem, piece) ? PXE_MAP_FEW : 0;
}

static ptxelem_status emit_placed(const pxe_layout *piece, void *context)
{
    pxe_sink *sink = ((emitter *)context)->sink;
    const pxe_map_problem *problem = ((emitter *)context)->problem;
    pxe_map_strided arguments;
    pxe_map_place_sources(&arguments, problem, piece);
    if (pxe_map_is_dense(piece, problem) && pxe_map_is_aligned(problem, arguments.sources))
        return emit_flat(sink, problem, arguments.sources, arguments.count);

    memset(arguments.walks, 0, (size_t)piece->operand_count * sizeof arguments.walks[0]);
    pxe_tiling tiling;
    int64_t singles = singles_for(sink, problem, piece);
    if (singles == 1 || !pxe_map_find_tiling(&tiling, problem, piece))
        return emit_strided(sink, problem, piece, &arguments, singles);
    pxe_launch launch = pxe_map_tiled_launch(sink, problem, piece, &tiling, &arguments);
    return pxe_emit(sink, &launch);
}

static ptxelem_status emit_piece(const pxe_layout *piece, void *context)
{
    return pxe_visit_at_any_alignment(((emitter *)context)->sink, piece, NULL, emit_placed, context);
}

static ptxelem_status emit_pass(const pxe_map_problem *pass, const pxe_layout *layout, bool is_last, void *sink)
{
    (void)is_last;
    return pxe_layout_split(layout, emit_piece, &(emitter){sink, pass});
}

ptxelem_status pxe_map_emit(pxe_sink *sink, const void *context)
{
    const pxe_map_problem *problem = context;
    int64_t count = problem->operands[problem->leader].count;
    if (count <= PXE_INDEX_LIMIT && pxe_map_is_one_run(problem) && pxe_map_is_aligned(problem, problem->sources))
        return emit_flat(sink, problem, problem->sources, count);
    return pxe_map_visit_passes(sink, problem, emit_pass, sink);
}
