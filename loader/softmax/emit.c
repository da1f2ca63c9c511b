/* Filling in the kernels' arguments, and chaining their launches. */
#include <inttypes.h>

#include "core/alignments.h"
#include "softmax/choose.h"

static const pxe_softmax_states no_states = {0, 0};

typedef struct {
    pxe_sink *sink;
    const pxe_softmax_problem *problem;
    int64_t pieces; /* of each row */
    const pxe_layout *kept;
    pxe_softmax_choice choice;
    pxe_softmax_arguments *arguments;
} emitter;

static int row_lanes(const emitter *e) { return pxe_softmax_row_lanes(e->problem->cell, &e->choice); }

static void describe_rows(emitter *e)
{
    pxe_layout rows = *e->kept;
    rows.extents[0] /= row_lanes(e);
    pxe_describe_numbering(&e->arguments->rows, &rows);
    for (int k = 0; k < rows.operand_count; k++) {
        rows.operands[k].strides[0] *= row_lanes(e);
        pxe_describe_placement(&e->arguments->row_places[k], &rows, k);
    }
}

static bool stages_rows(const emitter *e) { return e->choice.variant == &e->problem->cell->rows; }

/* A cluster waits for its longest part, so staged parts are as even as whole warps allow. */
static int64_t part_length(const emitter *e, const pxe_softmax_choice *choice, int64_t count)
{
    return pxe_round_up(pxe_ceil_div(count, choice->parts), stages_rows(e) ? WARP : choice->members);
}

/* `count` is that of the vectors or strips in a row. */
static ptxelem_status emit_teams(emitter *e, const pxe_softmax_choice *choice, int64_t count, int64_t shared_bytes)
{
    int64_t block_rows = PXE_SOFTMAX_THREADS / choice->members;
    e->arguments->team = (pxe_softmax_team){
        .members = (uint32_t)choice->members,
        .member_shift = choice->interleaved ? pxe_log2(block_rows) : 0,
        .row_shift = choice->interleaved ? 0 : pxe_log2(choice->members),
        .block_rows = (uint32_t)block_rows,
        .parts = (uint32_t)choice->parts,
        .by_parts = pxe_divisor_for(choice->parts),
        .part_length = (uint32_t)part_length(e, choice, count),
        .batch = (uint32_t)pxe_softmax_staged_rounds(choice, count),
        .head_bits = pxe_log2(pxe_max(choice->boundary, choice->variant->lanes)),
        .cluster = choice->clustered ? (uint32_t)choice->parts : 1,
    };
    int64_t blocks = pxe_ceil_div(e->arguments->rows.count, block_rows) * choice->parts;
    return pxe_emit(e->sink, &(pxe_launch){
                                 .kernel = choice->variant->kernel,
                                 .arguments = e->arguments,
                                 .grid = {(uint32_t)pxe_min(blocks, UINT32_MAX)},
                                 .shared_bytes = (uint32_t)shared_bytes,
                                 .cluster = choice->clustered ? (uint32_t)choice->parts : 0,
                             });
}

/* For a piece of one axis. */
static void place_rows(emitter *e, const pxe_layout *piece)
{
    e->arguments->length = (uint32_t)piece->extents[0];
    for (int k = 0; k < e->problem->tensor_count; k++) {
        e->arguments->row_places[k].address = e->kept->operands[k].address + piece->operands[k].address;
        e->arguments->steps[k] = piece->operands[k].strides[0] * piece->operands[k].size;
    }
}

static ptxelem_status emit_rows(emitter *e, const pxe_layout *piece)
{
    int64_t length = piece->extents[0];
    place_rows(e, piece);
    for (int k = 0; k < e->problem->tensor_count; k++) {
        int64_t lowest = 0, highest = 0, size = piece->operands[k].size;
        pxe_layout_reach(e->kept, k, &lowest, &highest);
        uint64_t start = e->arguments->row_places[k].address;
        e->arguments->spans[k] =
            (pxe_softmax_span){start + (uint64_t)(lowest * size), start + (uint64_t)((highest + length) * size)};
    }
    return emit_teams(e, &e->choice, length / e->choice.variant->lanes, pxe_softmax_staged_bytes(&e->choice, length));
}

/* Slots lie `pitch` apart along the longest axis, so the strips are that axis cut down to `pitch`, with the others. */
static ptxelem_status emit_strips(emitter *e, const pxe_layout *piece)
{
    pxe_layout strips = *piece;
    int axis = 0;
    for (int other = 1; other < strips.rank; other++)
        if (strips.extents[other] > strips.extents[axis]) axis = other;
    int64_t extent = strips.extents[axis], pitch = pxe_ceil_div(extent, e->choice.variant->slots);
    if (strips.rank == 1) pitch = pxe_min(extent, pxe_round_up(pitch, e->choice.members));
    strips.extents[axis] = pitch;

    pxe_describe_numbering(&e->arguments->strips, &strips);
    for (int k = 0; k < e->problem->tensor_count; k++) {
        pxe_describe_placement(&e->arguments->strip_places[k], &strips, k);
        e->arguments->steps[k] = pitch * strips.operands[k].strides[axis] * strips.operands[k].size;
    }
    e->arguments->slots.pitch = (uint32_t)pitch;
    e->arguments->slots.filled = (uint32_t)(extent / pitch);
    e->arguments->slots.longer = (uint32_t)(extent % pitch);
    strips.operands[0] = (pxe_strides){.size = 1};
    strips.operands[0].strides[axis] = 1;
    pxe_describe_placement(&e->arguments->slots.starts, &strips, 0);
    int64_t arrival_bytes = (int64_t)PXE_SOFTMAX_THREADS * row_lanes(e) * e->problem->cell->state_bytes;
    return emit_teams(e, &e->choice, e->arguments->strips.count, e->choice.clustered ? arrival_bytes : 0);
}

static ptxelem_status emit_piece(const pxe_layout *piece, void *context)
{
    emitter *e = context;
    PXE_TRY(stages_rows(e) ? emit_rows(e, piece) : emit_strips(e, piece));
    e->arguments->states_out.address += (uint64_t)(e->choice.parts * row_lanes(e) * e->problem->cell->state_bytes);
    return PTXELEM_OK;
}

/* Offsets have 64 bits, so only a layout with too many indices needs pieces. */
static ptxelem_status visit_pieces(const pxe_layout *layout, pxe_piece_visitor *visit, emitter *e)
{
    return pxe_layout_count(layout) > PXE_INDEX_LIMIT ? pxe_layout_split(layout, visit, e) : visit(layout, e);
}

static ptxelem_status emit_pass(emitter *e, pxe_softmax_states in, pxe_softmax_states out)
{
    e->arguments->states_in = in;
    e->arguments->states_out = out;
    return visit_pieces(&e->problem->reduced, emit_piece, e);
}

/* The same kernel, given rows with no elements. */
static ptxelem_status emit_merge(emitter *e, const pxe_softmax_choice *merge, pxe_softmax_states in,
                                 pxe_softmax_states out)
{
    e->arguments->states_in = in;
    e->arguments->states_out = out;
    e->arguments->length = e->arguments->strips.count = 0;
    return emit_teams(e, merge, 0, stages_rows(e) ? PXE_SOFTMAX_LADDER_BYTES : 0);
}

/* Finishes the rows from their states. With nothing to map, it need not read them. */
static ptxelem_status emit_last_pass(emitter *e, pxe_softmax_states states)
{
    return e->problem->maps ? emit_pass(e, states, no_states) : emit_merge(e, &e->choice, states, no_states);
}

/* Reduces each part to a state, perhaps merges those, and reads the rows again to map them. */
static ptxelem_status emit_two_passes(emitter *e)
{
    const pxe_softmax_cell *cell = e->problem->cell;
    int64_t rows = pxe_layout_count(e->kept), count = e->pieces * e->choice.parts;
    size_t scratch_used = e->sink->scratch_used;
    pxe_softmax_states states = {pxe_scratch(e->sink, pxe_softmax_scratch_bytes(cell, rows, count)), (uint32_t)count};
    e->sink->scratch_used = scratch_used;

    PXE_TRY(emit_pass(e, no_states, states));
    pxe_softmax_choice merge = pxe_softmax_choose_merge(&e->choice, count);
    if (!merge.variant) return emit_last_pass(e, states);
    pxe_softmax_states merged = {states.address + (uint64_t)(rows * count * cell->state_bytes), 1};
    PXE_TRY(emit_merge(e, &merge, states, merged));
    return emit_last_pass(e, merged);
}

static ptxelem_status emit_tiles(emitter *e)
{
    const pxe_layout *row = &e->problem->reduced;
    int64_t tile_bytes = e->choice.tile_rows * row->extents[0] * pxe_softmax_element_bytes(e->problem);
    place_rows(e, row);
    e->arguments->tile_rows = (uint32_t)e->choice.tile_rows;
    return pxe_emit(e->sink, &(pxe_launch){
                                 .kernel = e->choice.variant->kernel,
                                 .arguments = e->arguments,
                                 .grid = {(uint32_t)pxe_ceil_div(e->arguments->rows.count, e->choice.tile_rows)},
                                 .shared_bytes = (uint32_t)(tile_bytes +
                                                            (int64_t)e->problem->tensor_count * PXE_SOFTMAX_TILE_SLACK),
                             });
}

static ptxelem_status emit_short(emitter *e)
{
    place_rows(e, &e->problem->reduced);
    return emit_teams(e, &e->choice, e->arguments->length, 0);
}

static ptxelem_status emit_chosen(emitter *e)
{
    describe_rows(e);
    const pxe_softmax_cell *cell = e->problem->cell;
    const pxe_softmax_variant *variant = e->choice.variant;
    if (variant == &cell->tiles) return emit_tiles(e);
    if (variant == &cell->short_rows || variant == &cell->warp8 || variant == &cell->warp16) return emit_short(e);

    /* At another alignment, a planned call may need the kernel that takes any. */
    if (e->sink->options->plan_only) PXE_TRY(pxe_preload(e->sink, cell->strided.kernel));
    if (e->problem->reduced.extents[0] == 0) return emit_merge(e, &e->choice, no_states, no_states);
    bool in_one_pass = e->choice.clustered || e->pieces * e->choice.parts == 1;
    return in_one_pass ? emit_pass(e, no_states, no_states) : emit_two_passes(e);
}

ptxelem_status pxe_softmax_emit_chosen(pxe_sink *sink, const pxe_softmax_problem *problem, const pxe_layout *kept,
                                       const pxe_softmax_choice *choice, pxe_softmax_arguments *arguments)
{
    return emit_chosen(&(emitter){sink, problem, 1, kept, *choice, arguments});
}

static ptxelem_status emit_placed(const pxe_layout *kept, void *context)
{
    emitter *e = context;
    e->kept = kept;
    e->choice = pxe_softmax_choose(e->sink, e->problem, kept, e->pieces);
    return emit_chosen(e);
}

static ptxelem_status emit_kept(const pxe_layout *kept, void *context)
{
    emitter *e = context;
    return pxe_visit_at_any_alignment(e->sink, kept, &e->problem->reduced, emit_placed, e);
}

ptxelem_status pxe_softmax_emit(pxe_sink *sink, const void *problem)
{
    pxe_softmax_arguments arguments = {.scale = ((const pxe_softmax_problem *)problem)->scale};
    emitter e = {.sink = sink, .problem = problem, .arguments = &arguments};
    int64_t length = pxe_layout_count(&e.problem->reduced);
    e.pieces = length <= PXE_INDEX_LIMIT ? 1 : pxe_layout_count_pieces(&e.problem->reduced);

    int32_t strategy = sink->options->strategy;
    if (e.pieces > 1 && strategy != PTXELEM_STRATEGY_AUTO && strategy != PTXELEM_STRATEGY_SPLIT)
        return pxe_refuse(PTXELEM_REASON_UNSUPPORTED_OPTION, "options", length, PXE_INDEX_LIMIT,
                          "options.strategy is %d, but a row has %" PRId64 " elements; expected %" PRId64
                          " at most, unless it is split",
                          strategy, length, PXE_INDEX_LIMIT);
    return visit_pieces(&e.problem->kept, emit_kept, &e);
}
