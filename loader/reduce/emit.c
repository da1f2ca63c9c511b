/* Turning a reduction into tasks: one that delivers the results, or several that leave partial states and a merge. */
#include "core/alignments.h"
#include "map/map.h"
#include "reduce/task.h"
#include "tensor/invalid.h"

/* Works through the results a piece at a time. `task` has the piece in hand. */
typedef struct {
    pxe_sink *sink;
    const pxe_reduce_problem *problem;
    pxe_task task;

    /* Slot s has a partial state for each result, in order. */
    uintptr_t partials;
    int64_t slot_bytes, slots;
    bool admits_late; /* the merge does */
} emitter;

/* ---- Layouts ---- */

static void copy_axis(pxe_layout *to, int to_axis, const pxe_layout *from, int from_axis)
{
    to->extents[to_axis] = from->extents[from_axis];
    for (int k = 0; k < from->operand_count; k++)
        to->operands[k].strides[to_axis] = from->operands[k].strides[from_axis];
}

static void make_dense(pxe_layout *layout, int operand, uintptr_t address, int64_t size)
{
    layout->operands[operand].address = address;
    layout->operands[operand].size = size;
    int64_t stride = 1;
    for (int axis = 0; axis < layout->rank; stride *= layout->extents[axis++])
        layout->operands[operand].strides[axis] = stride;
}

/* Puts the fastest axis of x first, and those along which it is broadcast last. */
static void follow_x(pxe_layout *layout)
{
    pxe_layout_simplify(layout, PXE_X);
    int broadcast = 0;
    while (broadcast < layout->rank && layout->operands[PXE_X].strides[broadcast] == 0) broadcast++;
    if (broadcast == 0 || broadcast == layout->rank) return;
    const pxe_layout sorted = *layout;
    for (int axis = 0; axis < layout->rank; axis++) copy_axis(layout, axis, &sorted, (axis + broadcast) % layout->rank);
}

static void put_first(pxe_layout *layout, pxe_lead lead)
{
    if (lead.count == 1) return;
    pxe_layout rest = *layout;
    copy_axis(layout, 0, &rest, lead.axis);
    layout->extents[0] = lead.count;
    layout->rank = 1;
    rest.extents[lead.axis] /= lead.count;
    for (int k = 0; k < rest.operand_count; k++) rest.operands[k].strides[lead.axis] *= lead.count;
    for (int axis = 0; axis < rest.rank; axis++)
        if (rest.extents[axis] > 1) copy_axis(layout, layout->rank++, &rest, axis);
}

/* Starts the task `index` indices further along a reduced axis. Y1 must be counting positions. */
static void skip(pxe_task *task, int axis, int64_t index)
{
    for (int k = 0; k < task->kept.operand_count; k++)
        task->kept.operands[k].address +=
            (uintptr_t)(index * task->reduced.operands[k].strides[axis] * task->reduced.operands[k].size);
}

/* Makes the deferred indices kept ones, with a slot of partial states each. */
static void defer(pxe_task *task, pxe_deferral deferral)
{
    pxe_layout *kept = &task->kept, *reduced = &task->reduced;
    for (int axis = deferral.axis; deferral.count > 1; axis++) {
        int64_t results = pxe_layout_count(kept), count = pxe_min(deferral.count, reduced->extents[axis]);
        int added = results == 1 ? 0 : kept->rank++;
        copy_axis(kept, added, reduced, axis);
        kept->extents[added] = count;
        kept->operands[PXE_Y0].strides[added] = results;

        reduced->extents[axis] /= count;
        for (int k = 0; k < reduced->operand_count; k++) reduced->operands[k].strides[axis] *= count;
        deferral.count /= count;
    }
    follow_x(kept);
    pxe_layout_simplify(reduced, PXE_Y1);
}

/* ---- Launches ---- */

static ptxelem_status emit_task(const emitter *e, const pxe_task *task, const pxe_deal *deal,
                                const pxe_reduce_delivery *delivery)
{
    return pxe_emit_task(e->sink, task, deal, delivery, &e->problem->constants);
}

static uintptr_t next_slot(const emitter *e) { return e->partials + (uintptr_t)(e->slots * e->slot_bytes); }

/* The emitter's task, with its results going to the next slot and its positions starting at 0. */
static pxe_task towards_scratch(const emitter *e)
{
    pxe_task task = e->task;
    make_dense(&task.kept, PXE_Y0, next_slot(e), task.cell->partial_bytes);
    task.kept.operands[PXE_Y1] = (pxe_strides){.size = 1};
    return task;
}

static ptxelem_status emit_partials(emitter *e, const pxe_task *task, const pxe_deal *deal)
{
    int64_t split_bytes = pxe_layout_count(&task->kept) * task->cell->partial_bytes;
    pxe_reduce_delivery delivery = {
        .modes = {PXE_REDUCE_PARTIAL},
        .slot_bytes = (uint64_t)split_bytes,
        .position_step = (uint64_t)task->reduced.operands[PXE_Y1].strides[0],
    };
    e->admits_late = pxe_choose_late_admission(e->sink, task, deal);
    e->slots += deal->splits * split_bytes / e->slot_bytes;
    return emit_task(e, task, deal, &delivery);
}

static ptxelem_status emit_some(emitter *e, const pxe_task *task, int64_t most_splits, int64_t unsplit)
{
    pxe_deal deal = pxe_choose_deal(e->sink, task, (pxe_partials){most_splits, unsplit});
    return emit_partials(e, task, &deal);
}

/* `given` is bound for the next slot. */
static ptxelem_status emit_deferred(emitter *e, const pxe_task *given, pxe_deferral deferral, int64_t most)
{
    pxe_task task = *given;
    int64_t extent = task.reduced.extents[deferral.axis], left_over = extent % pxe_min(deferral.count, extent);
    defer(&task, deferral);
    PXE_TRY(emit_some(e, &task, (most - 1) / deferral.count, deferral.count));
    if (left_over == 0) return PTXELEM_OK;

    task = *given;
    task.kept.operands[PXE_Y0].address = next_slot(e);
    skip(&task, deferral.axis, extent - left_over);
    task.reduced.extents[deferral.axis] = left_over;
    return emit_some(e, &task, 1, 1);
}

/* A result with too many elements for one kernel goes in pieces, each a range of positions. */
static ptxelem_status emit_long(emitter *e, int64_t most)
{
    const pxe_layout *reduced = &e->task.reduced;
    int cut = 0;
    int64_t inner = 1;
    while (inner * reduced->extents[cut] <= PXE_INDEX_LIMIT) inner *= reduced->extents[cut++];
    int64_t extent = reduced->extents[cut], indices = PXE_INDEX_LIMIT / inner, cuts = pxe_ceil_div(extent, indices);
    int64_t pieces = pxe_layout_count(reduced) / (inner * extent) * cuts;

    for (int64_t piece = 0; piece < pieces; piece++) {
        pxe_task task = towards_scratch(e);
        int64_t first = piece % cuts * indices, outer = piece / cuts;
        skip(&task, cut, first);
        for (int axis = cut + 1; axis < reduced->rank; outer /= reduced->extents[axis++])
            skip(&task, axis, outer % reduced->extents[axis]);
        task.reduced.extents[cut] = pxe_min(indices, extent - first);
        task.reduced.rank = cut + 1;
        pxe_deferral deferral = pxe_choose_deferral(e->sink, &task, most / pieces);
        PXE_TRY(deferral.count > 1 ? emit_deferred(e, &task, deferral, most / pieces)
                                   : emit_some(e, &task, most / pieces, pieces));
    }
    return PTXELEM_OK;
}

/* With no slots it delivers the identity. */
static ptxelem_status emit_merge(const emitter *e)
{
    pxe_task task = e->task;
    make_dense(&task.kept, PXE_X, e->partials, task.cell->partial_bytes);
    task.reduced.rank = 1;
    task.reduced.extents[0] = e->slots;
    pxe_deal deal = pxe_choose_merge(e->sink, &task);
    pxe_reduce_delivery delivery = e->problem->delivery;
    delivery.slot_bytes = (uint64_t)e->slot_bytes;
    delivery.admits_late = e->admits_late;
    return emit_task(e, &task, &deal, &delivery);
}

static ptxelem_strategy strategy_of(const pxe_deal *deal)
{
    if (deal->splits > 1) return PTXELEM_STRATEGY_SPLIT;
    if (deal->parts == 1) return PTXELEM_STRATEGY_THREAD;
    return deal->parts <= 32 ? PTXELEM_STRATEGY_WARP : PTXELEM_STRATEGY_BLOCK;
}

static int64_t scratch_room(const pxe_sink *sink)
{
    size_t budget = sink->scratch_budget < PTXELEM_MAX_SIZE ? sink->scratch_budget : PTXELEM_MAX_SIZE;
    return pxe_max((int64_t)budget - (int64_t)sink->scratch_used, 0);
}

static ptxelem_status emit_placed(const pxe_layout *kept, void *context)
{
    emitter *e = context;
    pxe_sink *sink = e->sink;
    int64_t results = pxe_layout_count(kept), length = e->problem->length;
    size_t scratch_before = sink->scratch_used;
    e->task.kept = *kept;
    if (length > 0) put_first(&e->task.kept, pxe_choose_lead(&e->task));
    e->partials = pxe_scratch(sink, 0);
    e->slot_bytes = results * e->task.cell->partial_bytes;
    e->slots = 0;
    e->admits_late = false;
    int64_t most = pxe_min(scratch_room(sink) / e->slot_bytes, PXE_INDEX_LIMIT / results);

    sink->strategy = length ? PTXELEM_STRATEGY_SPLIT : PTXELEM_STRATEGY_THREAD;
    if (length > PXE_INDEX_LIMIT) {
        PXE_TRY(emit_long(e, most));
    } else if (length > 0) {
        pxe_deferral deferral = pxe_choose_deferral(sink, &e->task, most);
        if (deferral.count > 1) {
            pxe_task task = towards_scratch(e);
            PXE_TRY(emit_deferred(e, &task, deferral, most));
        } else {
            pxe_deal deal = pxe_choose_deal(sink, &e->task, (pxe_partials){most, 0});
            sink->strategy = strategy_of(&deal);
            if (deal.splits == 1 || deal.clustered) return emit_task(e, &e->task, &deal, &e->problem->delivery);
            pxe_task task = towards_scratch(e);
            PXE_TRY(emit_partials(e, &task, &deal));
        }
    }
    pxe_scratch(sink, (size_t)(e->slots * e->slot_bytes));
    sink->scratch_used = scratch_before;
    return emit_merge(e);
}

static ptxelem_status emit_results(const pxe_layout *kept, void *context)
{
    return pxe_visit_at_any_alignment(((emitter *)context)->sink, kept, NULL, emit_placed, context);
}

static void lay_out(pxe_layout *kept, pxe_layout *reduced, const pxe_reduce_problem *problem)
{
    pxe_layout whole;
    pxe_layout_start(&whole, problem->x);
    pxe_layout_add(&whole, problem->length ? problem->x : NULL);
    for (int k = 0; k < PXE_REDUCE_OUTPUTS; k++)
        pxe_layout_add(&whole, problem->delivery.modes[k] == PXE_REDUCE_UNWANTED ? NULL : &problem->outputs[k]);
    if (problem->partner && problem->length) pxe_layout_add(&whole, problem->partner);
    pxe_layout_part(kept, reduced, &whole, problem->axes);
    follow_x(kept);
    if (problem->length == 0) return;

    /* Indices fix the order of the elements. Otherwise it is that of memory. */
    if (!problem->op->indexed) follow_x(reduced);
    make_dense(reduced, PXE_Y1, 0, 1);
    pxe_layout_simplify(reduced, PXE_Y1);
    kept->operands[PXE_X].address += reduced->operands[PXE_X].address;
    if (problem->partner) kept->operands[PXE_PARTNER].address += reduced->operands[PXE_PARTNER].address;
}

/* Gives each output a place in scratch, in the order of x, unless there is no room. */
static bool turn_outputs(pxe_sink *sink, pxe_reduce_problem *problem)
{
    size_t scratch_used = sink->scratch_used;
    for (int k = 0; k < PXE_REDUCE_OUTPUTS; k++) {
        ptxelem_tensor *y = &problem->outputs[k];
        if (problem->delivery.modes[k] == PXE_REDUCE_UNWANTED || pxe_map_take_copy(sink, y, y, problem->x)) continue;
        sink->scratch_used = scratch_used;
        return false;
    }
    return true;
}

/* The index of a lone element is 0, whatever x holds. */
static bool needs_no_elements(const pxe_sink *sink, const pxe_reduce_problem *problem)
{
    return problem->op->indexed && problem->length == 1 && problem->delivery.modes[0] == PXE_REDUCE_UNWANTED &&
           sink->options->strategy == PTXELEM_STRATEGY_AUTO;
}

ptxelem_status pxe_reduce_emit(pxe_sink *sink, const void *problem)
{
    const pxe_reduce_problem *given = problem;
    if (needs_no_elements(sink, given)) {
        sink->strategy = PTXELEM_STRATEGY_THREAD;
        return pxe_map_emit_zeros(sink, &given->outputs[1]);
    }

    emitter e;
    e.sink = sink;
    e.problem = given;
    e.task.cell = e.problem->cell;
    pxe_span span;
    pxe_measure(&span, e.problem->x);
    e.task.span =
        (pxe_reduce_span){(uintptr_t)e.problem->x->data + (uintptr_t)span.low, (uint64_t)(span.high - span.low)};

    pxe_layout kept;
    lay_out(&kept, &e.task.reduced, e.problem);
    e.task.kept = kept;
    if (!pxe_choose_turn(sink, &e.task)) return pxe_layout_split(&kept, emit_results, &e);

    pxe_reduce_problem turned = *given;
    if (!turn_outputs(sink, &turned)) return pxe_layout_split(&kept, emit_results, &e);
    lay_out(&kept, &e.task.reduced, &turned);
    PXE_TRY(pxe_layout_split(&kept, emit_results, &e));
    for (int k = 0; k < PXE_REDUCE_OUTPUTS; k++)
        if (given->delivery.modes[k] != PXE_REDUCE_UNWANTED)
            PXE_TRY(pxe_map_emit_copy(sink, &given->outputs[k], &turned.outputs[k]));
    return PTXELEM_OK;
}
