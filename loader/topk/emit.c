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

/* An operand as a tensor, with `length` elements along the axis. */
static ptxelem_tensor view_of(const pxe_layout *rows, int k, int64_t length, int64_t step)
{
    static const ptxelem_dtype of_size[] = {PTXELEM_U8, PTXELEM_U16, PTXELEM_U32, PTXELEM_U64};
    const pxe_strides *own = &rows->operands[k];
    int64_t shape[PTXELEM_MAX_RANK] = {length}, strides[PTXELEM_MAX_RANK] = {step};
    for (int axis = 0; axis < rows->rank; axis++)
        shape[axis + 1] = rows->extents[axis], strides[axis + 1] = own->strides[axis];
    return ptxelem_strided((const void *)own->address, of_size[pxe_log2(own->size)], rows->rank + 1, shape, strides);
}

/* Copies an operand between the caller's memory and its rows in `packed`, if it has any there. */
static ptxelem_status emit_packing(const emitter *e, const pxe_layout *given, const pxe_layout *packed, int k)
{
    if (!e->choice.pitches[k]) return PTXELEM_OK;
    int64_t length = k == PXE_TOPK_X ? e->problem->length : e->problem->k;
    ptxelem_tensor outer = view_of(given, k, length, e->problem->axis.operands[k].strides[0]);
    ptxelem_tensor inner = view_of(packed, k, length, 1);
    if (e->sink->lacks_addresses) outer.data = NULL;
    return k == PXE_TOPK_X ? pxe_map_emit_copy(e->sink, &inner, &outer) : pxe_map_emit_copy(e->sink, &outer, &inner);
}

/* Gives the operands that have a pitch their rows in scratch, with the axis innermost. */
static pxe_layout pack(emitter *e, const pxe_layout *given)
{
    pxe_layout rows = *given;
    for (int k = 0; k < PXE_TOPK_OPERANDS; k++) {
        int64_t stride = e->choice.pitches[k];
        if (!stride) continue;
        for (int axis = 0; axis < rows.rank; stride *= rows.extents[axis++]) rows.operands[k].strides[axis] = stride;
        rows.operands[k].address = take_scratch(e, stride * rows.operands[k].size);
    }
    return rows;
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

static int64_t step_of(const emitter *e, int k)
{
    const pxe_strides *given = &e->problem->axis.operands[k];
    return (e->choice.pitches[k] ? 1 : given->strides[0]) * given->size;
}

static void describe(emitter *e, const pxe_layout *rows)
{
    pxe_topk_arguments *arguments = &e->arguments;
    const pxe_strides *operands = e->problem->axis.operands;
    *arguments = (pxe_topk_arguments){
        .order = e->problem->order,
        .x_step = step_of(e, PXE_TOPK_X),
        .results = {(uint64_t)e->problem->k, step_of(e, PXE_TOPK_VALUES), step_of(e, PXE_TOPK_INDICES),
                    (uint32_t)operands[PXE_TOPK_VALUES].size, (uint32_t)operands[PXE_TOPK_INDICES].size},
    };
    pxe_describe_numbering(&arguments->rows, rows);
    pxe_describe_placement(&arguments->x, rows, PXE_TOPK_X);
    pxe_describe_placement(&arguments->values, rows, PXE_TOPK_VALUES);
    pxe_describe_placement(&arguments->indices, rows, PXE_TOPK_INDICES);
}

static ptxelem_status emit_method(emitter *e)
{
    if (e->choice.method == PXE_TOPK_TEAM) return emit_teams(e);
    if (e->choice.method == PXE_TOPK_SIEVE) return emit_sieves(e);
    if (e->choice.method == PXE_TOPK_SELECT) return emit_stages(e);
    PXE_TRY(emit_radix_selection(e));
    return e->choice.method == PXE_TOPK_RADIX ? emit_merge_sort(e) : emit_placing(e);
}

static ptxelem_status emit_rows(const pxe_layout *given, void *context)
{
    emitter *e = context;
    PXE_TRY(pxe_topk_choose(&e->choice, e->sink, e->problem, given));
    e->rows = pxe_layout_count(given);
    e->sink->strategy = e->choice.strategy;
    e->sink->scratch_used = 0;
    e->scratch = pxe_scratch(e->sink, (size_t)(e->choice.packed_bytes + e->choice.method_bytes));
    pxe_layout rows = pack(e, given);
    describe(e, &rows);

    PXE_TRY(emit_packing(e, given, &rows, PXE_TOPK_X));
    PXE_TRY(emit_method(e));
    PXE_TRY(emit_packing(e, given, &rows, PXE_TOPK_VALUES));
    return emit_packing(e, given, &rows, PXE_TOPK_INDICES);
}

ptxelem_status pxe_topk_emit(pxe_sink *sink, const void *problem)
{
    emitter e;
    e.sink = sink;
    e.problem = problem;
    return pxe_layout_split(&e.problem->rows, emit_rows, &e);
}
