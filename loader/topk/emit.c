/* The launches of each method. */
#include "map/map.h"
#include "topk/topk.h"

/* The work on some of a problem's rows. */
typedef struct {
    pxe_sink *sink;
    const pxe_topk_problem *problem;
    int64_t rows;
    pxe_topk_choice choice;
    pxe_topk_arguments arguments;
    uintptr_t scratch; /* the first byte not yet in use */
} emitter;

static uintptr_t take_scratch(emitter *e, int64_t bytes)
{
    uintptr_t start = e->scratch;
    e->scratch += (uintptr_t)bytes;
    return start;
}

static pxe_topk_entries take_entries(emitter *e, int64_t length)
{
    if (length == 0) return (pxe_topk_entries){0, 0};
    return (pxe_topk_entries){take_scratch(e, e->rows * length * e->problem->kernels->entry_size), (uint64_t)length};
}

/* Copies the rows into scratch, with the axis innermost, and makes that the input. */
static ptxelem_status emit_packing(emitter *e, const pxe_layout *rows)
{
    const pxe_topk_problem *problem = e->problem;
    int64_t shape[PTXELEM_MAX_RANK], strides[PTXELEM_MAX_RANK], packed_strides[PTXELEM_MAX_RANK];
    int64_t size = problem->order.size, pitch = e->choice.packed_pitch;
    pxe_layout packed = *rows;
    shape[0] = problem->length;
    strides[0] = problem->axis.operands[PXE_TOPK_X].strides[0];
    packed_strides[0] = 1;
    for (int axis = 0; axis < rows->rank; pitch *= rows->extents[axis++]) {
        shape[axis + 1] = rows->extents[axis];
        strides[axis + 1] = rows->operands[PXE_TOPK_X].strides[axis];
        packed_strides[axis + 1] = packed.operands[PXE_TOPK_X].strides[axis] = pitch;
    }
    packed.operands[PXE_TOPK_X].address = take_scratch(e, pitch * size);
    pxe_describe_placement(&e->arguments.x, &packed, PXE_TOPK_X);
    e->arguments.x_step = size;

    const void *original = e->sink->lacks_addresses ? NULL : (const void *)rows->operands[PXE_TOPK_X].address;
    const void *copy = (const void *)packed.operands[PXE_TOPK_X].address;
    ptxelem_tensor from = ptxelem_strided(original, problem->dtype, rows->rank + 1, shape, strides);
    ptxelem_tensor to = ptxelem_strided(copy, problem->dtype, rows->rank + 1, shape, packed_strides);
    return pxe_map_emit_copy(e->sink, &to, &from);
}

static ptxelem_status emit_parts(emitter *e, const pxe_kernel *kernel, uint32_t shared_bytes)
{
    uint32_t blocks = (uint32_t)(e->rows * e->arguments.parts.count);
    return pxe_emit(e->sink, &(pxe_launch){kernel, &e->arguments, .grid = {blocks}, .shared_bytes = shared_bytes});
}

static ptxelem_status emit_teams(emitter *e)
{
    const pxe_topk_kernels *kernels = e->problem->kernels;
    const pxe_kernel *kernel = e->problem->length >> PXE_TOPK_PACKED_TAIL_BITS ? kernels->team : kernels->short_team;
    e->arguments.team = e->choice.team;
    uint32_t blocks = (uint32_t)pxe_ceil_div(e->rows << e->choice.team.log_lanes, kernel->threads);
    return pxe_emit(e->sink, &(pxe_launch){kernel, &e->arguments, .grid = {blocks}});
}

static ptxelem_status emit_sieves(emitter *e)
{
    const pxe_kernel *kernel = e->problem->kernels->sieve;
    e->arguments.parts = e->choice.stages[0].parts;
    uint32_t blocks = (uint32_t)pxe_ceil_div(e->rows, kernel->threads / WARP);
    return pxe_emit(e->sink, &(pxe_launch){kernel, &e->arguments, .grid = {blocks}});
}

static ptxelem_status emit_stages(emitter *e)
{
    const pxe_topk_kernels *kernels = e->problem->kernels;
    for (int i = 0; i < e->choice.stage_count; i++) {
        const pxe_topk_stage *stage = &e->choice.stages[i];
        e->arguments.parts = stage->parts;
        e->arguments.limits = stage->limits;
        e->arguments.source = e->arguments.destination;
        e->arguments.destination = take_entries(e, stage->handed_on);
        PXE_TRY(emit_parts(e, i == 0 ? kernels->select : kernels->select_entries, stage->shared_bytes));
    }
    return PTXELEM_OK;
}

/* Leaves the arguments ready for one more pass, which will find the threshold settled. */
static ptxelem_status emit_radix_selection(emitter *e)
{
    const pxe_topk_kernels *kernels = e->problem->kernels;
    const pxe_topk_order *order = &e->problem->order;
    int64_t row_bytes = (e->choice.counting_passes + 1) * (int64_t)sizeof(pxe_topk_ledger);
    uintptr_t ledgers = take_scratch(e, e->rows * row_bytes);
    ptxelem_tensor zero = ptxelem_unsigned(0);
    ptxelem_tensor words = ptxelem_vector((const void *)ledgers, PTXELEM_U64, e->rows * row_bytes / 8, 1);
    PXE_TRY(pxe_map_emit_copy(e->sink, &words, &zero));

    pxe_topk_pass *pass = &e->arguments.pass;
    *pass = (pxe_topk_pass){ledgers, (uint64_t)e->choice.gathered, (uint32_t)row_bytes, .is_first = 1,
                            .digit = (uint32_t)(8 * kernels->entry_size - PXE_TOPK_DIGIT_BITS)};
    e->arguments.parts = e->choice.stages[0].parts;
    for (int i = 0; i < e->choice.counting_passes; i++) {
        PXE_TRY(emit_parts(e, kernels->count, 0));
        pass->ledgers += sizeof(pxe_topk_ledger);
        pass->is_first = 0;
        pass->last_digit = pass->digit;
        pass->digit =
            pass->digit == order->lowest_key_digit ? order->highest_tail_digit : pass->digit - PXE_TOPK_DIGIT_BITS;
    }
    return PTXELEM_OK;
}

static ptxelem_status emit_placing(emitter *e)
{
    e->arguments.tallies = take_scratch(e, e->rows * e->arguments.parts.count * (int64_t)sizeof(uint64_t));
    PXE_TRY(emit_parts(e, e->problem->kernels->tally, 0));
    return emit_parts(e, e->problem->kernels->place, 0);
}

/* Gathers and sorts, dropping from each run whatever lies past k. There are two tiles at least. */
static ptxelem_status emit_merge_sort(emitter *e)
{
    pxe_topk_arguments *arguments = &e->arguments;
    arguments->destination = take_entries(e, e->choice.gathered);
    PXE_TRY(emit_parts(e, e->problem->kernels->gather, 0));

    uint32_t tiles = (uint32_t)(e->choice.gathered / PXE_TOPK_TILE);
    pxe_topk_entries spare = take_entries(e, e->choice.gathered);
    arguments->parts = (pxe_topk_parts){.count = tiles, .by_count = pxe_divisor_for(tiles)};
    arguments->source = arguments->destination;
    PXE_TRY(emit_parts(e, e->problem->kernels->sort, 0));
    for (uint32_t spacing = 1; spacing < tiles; spacing *= 2) {
        arguments->runs = (pxe_topk_runs){spacing, (uint32_t)pxe_ceil_div(e->problem->k, PXE_TOPK_TILE)};
        arguments->destination = 2 * spacing < tiles ? spare : take_entries(e, 0);
        PXE_TRY(emit_parts(e, e->problem->kernels->merge, 0));
        spare = arguments->source;
        arguments->source = arguments->destination;
    }
    return PTXELEM_OK;
}

static void describe(pxe_topk_arguments *arguments, const pxe_topk_problem *problem, const pxe_layout *rows)
{
    const pxe_strides *x = &problem->axis.operands[PXE_TOPK_X], *values = &problem->axis.operands[PXE_TOPK_VALUES],
                      *indices = &problem->axis.operands[PXE_TOPK_INDICES];
    *arguments = (pxe_topk_arguments){
        .order = problem->order,
        .x_step = x->strides[0] * x->size,
        .results = {(uint64_t)problem->k, values->strides[0] * values->size, indices->strides[0] * indices->size,
                    (uint32_t)values->size, (uint32_t)indices->size},
    };
    pxe_describe_numbering(&arguments->rows, rows);
    pxe_describe_placement(&arguments->x, rows, PXE_TOPK_X);
    pxe_describe_placement(&arguments->values, rows, PXE_TOPK_VALUES);
    pxe_describe_placement(&arguments->indices, rows, PXE_TOPK_INDICES);
}

static ptxelem_status emit_rows(const pxe_layout *rows, void *context)
{
    emitter *e = context;
    PXE_TRY(pxe_topk_choose(&e->choice, e->sink, e->problem, rows));
    describe(&e->arguments, e->problem, rows);
    e->rows = pxe_layout_count(rows);
    e->sink->strategy = e->choice.strategy;
    e->sink->scratch_used = 0;
    int64_t packed_bytes = e->rows * e->choice.packed_pitch * e->problem->order.size;
    e->scratch = pxe_scratch(e->sink, (size_t)(packed_bytes + e->choice.method_bytes));

    if (packed_bytes) PXE_TRY(emit_packing(e, rows));
    if (e->choice.method == PXE_TOPK_TEAM) return emit_teams(e);
    if (e->choice.method == PXE_TOPK_SIEVE) return emit_sieves(e);
    if (e->choice.method == PXE_TOPK_SELECT) return emit_stages(e);
    PXE_TRY(emit_radix_selection(e));
    return e->choice.method == PXE_TOPK_RADIX ? emit_merge_sort(e) : emit_placing(e);
}

ptxelem_status pxe_topk_emit(pxe_sink *sink, const void *problem)
{
    emitter e;
    e.sink = sink;
    e.problem = problem;
    return pxe_layout_split(&e.problem->rows, emit_rows, &e);
}
