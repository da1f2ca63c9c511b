/* Choosing among the flat, strided and tiled kernels. */
#include <stdlib.h>
#include <string.h>

#include "core/alignments.h"
#include "map/costs.h"
#include "map/dense.h"
#include "map/passes.h"
#include "map/tiles.h"

enum {
    SHORTEST_LINE = 96,  /* elements. An output's rows of at least this are lines, even if they have ragged ends. */
    SPARSE_BYTES = 16,   /* between an output's elements, from which one is traffic enough for a thread */
    CLOSE_BYTES = 4,     /* between an input's elements, up to which a long vector can gather them */
    RESIDENT_BLOCKS = 8, /* on a multiprocessor */
};

/* Elements for each SM, up to which threads take single ones. A small launch is over before vectors pay. */
enum {
    FLAT_ONES = 768,
    FLAT_ONES_PER_LANE = 192, /* if that is less */
    SPARSE_FEW = 2048,        /* a few at a time, unless an output is twice as sparse as that */
    RAGGED_FEW = 5120,        /* a few at a time, where vectors would have ragged edges */
};

typedef struct {
    pxe_sink *sink;
    const pxe_map_problem *problem;
} emitter;

static ptxelem_status emit_threads(pxe_sink *sink, const pxe_kernel *kernel, const void *arguments, int64_t threads)
{
    return pxe_emit(sink, &(pxe_launch){kernel, arguments, .grid = {(uint32_t)pxe_ceil_div(threads, kernel->threads)}});
}

static bool is_small(const pxe_sink *sink, int64_t count, int64_t most_per_sm)
{
    int32_t strategy = sink->options->strategy;
    if (strategy != PTXELEM_STRATEGY_AUTO) return strategy == PTXELEM_STRATEGY_THREAD;
    return count <= most_per_sm * sink->device->multiprocessors;
}

static ptxelem_status emit_flat(pxe_sink *sink, const pxe_map_problem *problem, const pxe_map_source *sources,
                                int64_t count)
{
    /* At another alignment, several outputs may not agree. */
    if (sink->options->plan_only && problem->operands[1].written) PXE_TRY(pxe_preload(sink, problem->row->strided));
    int64_t lanes = problem->row->lanes, most = pxe_min(FLAT_ONES, FLAT_ONES_PER_LANE * lanes);
    pxe_map_flat arguments;
    for (int k = 0; k < problem->op->argument_count; k++) arguments.sources[k] = sources[k];
    arguments.shares = is_small(sink, count, most) ? (pxe_map_shares){.count = (uint32_t)count}
                                                   : pxe_map_place_vectors(problem, sources, count);
    return emit_threads(sink, problem->row->flat, &arguments, pxe_map_count_slots(&arguments.shares, (int)lanes));
}

/* After a grid that fills over half a wave, the next one's blocks would crowd onto the multiprocessors that fall free
 * first, and wait there for each other's scattered stores. Shared memory keeps each to its even share. */
static uint32_t bytes_to_spread(const ptxelem_device *device, int64_t blocks)
{
    int64_t share = pxe_ceil_div(blocks, device->multiprocessors);
    if (device->capability < 90 || 2 * share <= RESIDENT_BLOCKS || share >= RESIDENT_BLOCKS) return 0;
    return (uint32_t)pxe_shared_bytes_to_admit(device, share);
}

static ptxelem_status emit_singles(pxe_sink *sink, const pxe_map_problem *problem, const pxe_layout *piece,
                                   pxe_map_strided *arguments, pxe_singles singles)
{
    pxe_launch launch = pxe_map_singles_launch(problem->row->strided, problem, piece, singles, arguments);
    for (int k = 0; k < piece->operand_count; k++)
        if (problem->operands[k].written && llabs(piece->operands[k].strides[0]) > 1)
            launch.shared_bytes = bytes_to_spread(sink->device, launch.grid[0]);
    return pxe_emit(sink, &launch);
}

/* The two operands' vectors start at the same elements. */
static bool are_in_step(const pxe_layout *piece, int k, int leader, int lanes)
{
    const pxe_strides *own = &piece->operands[k], *first = &piece->operands[leader];
    int64_t apart = (int64_t)(own->address / (uintptr_t)own->size - first->address / (uintptr_t)first->size);
    for (int axis = 1; axis < piece->rank; axis++) apart |= own->strides[axis] - first->strides[axis];
    return (apart & (lanes - 1)) == 0;
}

/* The single elements for each thread that operand k calls for, or 0 if vectors serve it. */
static int64_t singles_for(const pxe_sink *sink, const pxe_map_problem *problem, const pxe_layout *piece,
                           const pxe_map_walk *walk, int k)
{
    int lanes = problem->row->lanes;
    int64_t count = pxe_layout_count(piece), row = pxe_min(walk->row, count);
    int64_t step_bytes = llabs(walk->step) * piece->operands[k].size;
    if (problem->operands[k].written && walk->step != 1)
        return step_bytes >= (is_small(sink, count, SPARSE_FEW) ? 2 * SPARSE_BYTES : SPARSE_BYTES) ? 1 : PXE_MAP_FEW;
    bool is_ragged = row % lanes || (walk->step && !pxe_map_lines_are_aligned(piece, k, &pxe_map_in_order, row, lanes));
    bool is_forced = sink->options->strategy == PTXELEM_STRATEGY_BLOCK;
    int64_t shortest = is_forced ? 2 * lanes : SHORTEST_LINE;
    if (k == problem->leader && is_ragged && row < count && row < shortest) return PXE_MAP_FEW;
    if (is_forced) return 0;
    if (problem->operands[k].written && !are_in_step(piece, k, problem->leader, lanes)) return PXE_MAP_FEW;

    /* Where a vector has only a few lanes, as many single elements take no more threads. */
    bool is_close = step_bytes <= CLOSE_BYTES && (llabs(walk->step) <= 1 || lanes > 2 * PXE_MAP_FEW);
    if (lanes < PXE_MAP_FEW || (walk->step != 1 && !is_close)) return PXE_MAP_FEW;
    if (walk->step == 0 || (walk->step == 1 && !is_ragged)) return 0;
    return lanes == PXE_MAP_FEW || is_small(sink, count, RAGGED_FEW) ? PXE_MAP_FEW : 0;
}

static ptxelem_status emit_strided(pxe_sink *sink, const pxe_map_problem *problem, const pxe_layout *piece,
                                   pxe_map_strided *arguments)
{
    int lanes = problem->row->lanes;
    int64_t singles = 0;
    for (int k = 0; k < piece->operand_count; k++) {
        if (!pxe_map_is_tensor(&problem->sources[k])) continue;
        pxe_map_describe_walk(arguments, piece, k, &pxe_map_in_order, lanes);
        int64_t wanted = singles_for(sink, problem, piece, &arguments->walks[k], k);
        if (!singles || wanted == 1) singles = wanted;
    }
    if (singles) return emit_singles(sink, problem, piece, arguments, (pxe_singles){.each = singles});

    /* Threads follow the first output. If it was left out, it lends its walk to the one that leads in its place. */
    const pxe_map_walk *output = memmove(&arguments->walks[0], &arguments->walks[problem->leader], sizeof *output);
    int64_t length = pxe_min(output->row, arguments->count), head_mask = lanes - 1;
    bool has_heads = !pxe_map_lines_are_aligned(piece, problem->leader, &pxe_map_in_order, length, lanes);
    int64_t slots = pxe_ceil_div(length + (has_heads ? head_mask : 0), lanes);
    arguments->singles = 0;
    arguments->lines =
        (pxe_map_lines){(uint32_t)length, (uint32_t)slots, pxe_divisor_for(slots), .head_mask = (uint32_t)head_mask};
    return emit_threads(sink, problem->row->strided, arguments, arguments->count / length * slots);
}

static ptxelem_status emit_placed(const pxe_layout *piece, void *context)
{
    pxe_sink *sink = ((emitter *)context)->sink;
    const pxe_map_problem *problem = ((emitter *)context)->problem;
    pxe_map_strided arguments;
    pxe_map_place_sources(&arguments, problem, piece);
    if (pxe_map_is_dense(piece, problem) && pxe_map_outputs_agree(problem, arguments.sources))
        return emit_flat(sink, problem, arguments.sources, arguments.count);

    memset(arguments.walks, 0, (size_t)piece->operand_count * sizeof arguments.walks[0]);
    if (is_small(sink, arguments.count, PXE_MAP_ONES_PER_SM))
        return emit_singles(sink, problem, piece, &arguments, (pxe_singles){.each = 1});
    pxe_tiling tiling;
    if (!pxe_map_find_tiling(&tiling, problem, piece)) return emit_strided(sink, problem, piece, &arguments);
    if (sink->options->strategy == PTXELEM_STRATEGY_AUTO) {
        pxe_singles singles = pxe_map_weigh_tiles(sink, problem, piece, &tiling, (pxe_overheads){0, 0});
        if (singles.each) return emit_singles(sink, problem, piece, &arguments, singles);
    }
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
    emitter e = {sink, pass};
    return pass->is_one_piece ? emit_piece(layout, &e) : pxe_layout_split(layout, emit_piece, &e);
}

bool pxe_map_is_one_piece(const pxe_map_problem *problem)
{
    uint64_t sizes = (uint64_t)problem->operands[problem->leader].count;
    for (int k = 0; k < problem->op->argument_count; k++) sizes |= problem->operands[k].high - problem->operands[k].low;
    return sizes < PXE_INDEX_LIMIT;
}

ptxelem_status pxe_map_emit(pxe_sink *sink, const void *context)
{
    const pxe_map_problem *problem = context;
    int64_t count = problem->operands[problem->leader].count;
    if (count <= PXE_INDEX_LIMIT && pxe_map_is_one_run(problem) && pxe_map_outputs_agree(problem, problem->sources))
        return emit_flat(sink, problem, problem->sources, count);
    return pxe_map_visit_passes(sink, problem, emit_pass, sink);
}
