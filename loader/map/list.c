#include "map/list.h"

#include <inttypes.h>
#include <stdlib.h>

#include "map/walk.h"
#include "tensor/invalid.h"
#include "tensor/overlap.h"

enum { MAX_ITEMS = 1 << 20, MAX_BLOCKS = 1 << 30 };

typedef struct {
    pxe_map_problem problem;
    enum { EMPTY, IN_A_TABLE, ALONE } route;
    bool is_pending; /* the pass in hand has yet to put it in a table */
} item;

typedef struct {
    const pxe_map_op *op;
    size_t count;
    item *items;
    pxe_operand *operands; /* of all items, item by item */
    pxe_map_source *sources;
    pxe_map_list *table;
} lists;

static ptxelem_status check_lengths(const pxe_map_op *op, const ptxelem_tensor *const *tensors, int first_list)
{
    const char *first = op->arguments[first_list].name;
    int64_t count = tensors[first_list]->as.list.count;
    if (count < 0) return pxe_refuse_defect(first, (pxe_defect){PXE_NEGATIVE_COUNT, count, 0});
    if (count > MAX_ITEMS)
        return pxe_refuse(PTXELEM_REASON_SIZE_OVERFLOW, first, count, MAX_ITEMS,
                          "%s is a list of %" PRId64 " tensors; the limit is %d", first, count, MAX_ITEMS);
    for (int k = 0; k < op->argument_count; k++) {
        const ptxelem_tensor *x = tensors[k];
        const char *name = op->arguments[k].name;
        if (!x && op->arguments[k].optional) continue;
        PXE_TRY(pxe_require(x, name));
        if (x->kind != PTXELEM_LIST && op->arguments[k].role == PXE_MAP_OUTPUT)
            return pxe_refuse(PTXELEM_REASON_SHAPE_MISMATCH, name, x->kind, PTXELEM_LIST,
                              "%s is a list, so the output %s must be one too", first, name);
        if (x->kind != PTXELEM_LIST) continue;
        if (x->as.list.count != count)
            return pxe_refuse(PTXELEM_REASON_SHAPE_MISMATCH, name, x->as.list.count, count,
                              "%s is a list of %" PRId64 " tensors, but %s has %" PRId64, name, x->as.list.count, first,
                              count);
        if (count && !x->as.list.items) return pxe_refuse_defect(name, (pxe_defect){PXE_NULL_ARGUMENT, 0, 0});
    }
    return PTXELEM_OK;
}

static bool fits_a_table(const pxe_map_problem *problem)
{
    pxe_layout layout;
    pxe_map_lay_out(&layout, problem);
    return pxe_layout_count(&layout) <= PXE_INDEX_LIMIT && pxe_map_is_dense(&layout, problem);
}

static ptxelem_status check_items(const lists *l, const ptxelem_tensor *const *tensors, const ptxelem_options *options)
{
    size_t width = (size_t)l->op->argument_count;
    for (size_t i = 0; i < l->count; i++) {
        pxe_map_problem *problem = &l->items[i].problem;
        *problem =
            (pxe_map_problem){.op = l->op, .operands = l->operands + i * width, .sources = l->sources + i * width};
        for (size_t k = 0; k < width; k++) {
            const ptxelem_tensor *x = tensors[k];
            problem->operands[k].tensor = x && x->kind == PTXELEM_LIST ? &x->as.list.items[i] : x;
        }
        ptxelem_status status = pxe_map_check(problem, options);
        if (status != PTXELEM_OK) {
            pxe_explain(" (item %zu)", i);
            return status;
        }
        l->items[i].route = EMPTY;
        if (problem->operands[problem->leader].count) l->items[i].route = fits_a_table(problem) ? IN_A_TABLE : ALONE;
    }
    return PTXELEM_OK;
}

static int by_address(const void *a, const void *b)
{
    uintptr_t first = (*(const pxe_operand *const *)a)->low, second = (*(const pxe_operand *const *)b)->low;
    return (first > second) - (first < second);
}

/* Items run at the same time, so no output may overlap an operand of another item. `outputs` is room to sort in. */
static ptxelem_status check_across_items(const lists *l, const pxe_operand **outputs, uintptr_t *highest_so_far)
{
    size_t width = (size_t)l->op->argument_count, count = 0;
    bool is_sorted = true;
    for (const pxe_operand *x = l->operands; x < l->operands + l->count * width; x++) {
        if (!x->written || !pxe_has_address(x)) continue;
        is_sorted = is_sorted && (count == 0 || outputs[count - 1]->low <= x->low);
        outputs[count++] = x;
    }
    if (!is_sorted) qsort((void *)outputs, count, sizeof(const pxe_operand *), by_address);
    for (size_t i = 0; i < count; i++)
        highest_so_far[i] = i && highest_so_far[i - 1] > outputs[i]->high ? highest_so_far[i - 1] : outputs[i]->high;

    for (size_t index = 0; index < l->count * width && count; index++) {
        const pxe_operand *x = &l->operands[index];
        size_t first = 0; /* the first output at or after which one may reach x */
        for (size_t left = count; left > 1; left -= left / 2)
            first += highest_so_far[first + left / 2 - 1] <= x->low ? left / 2 : 0;
        for (size_t i = first; i < count && outputs[i]->low < x->high; i++) {
            size_t output_item = (size_t)(outputs[i] - l->operands) / width;
            ptxelem_status status = output_item == index / width ? PTXELEM_OK : pxe_check_apart(outputs[i], x);
            if (status == PTXELEM_OK) continue;
            pxe_explain(" (items %zu and %zu)", output_item, index / width);
            return status;
        }
    }
    return PTXELEM_OK;
}

/* Adds an item whose tensors are all dense. Gives its blocks. */
static uint32_t add_to_table(pxe_map_list *table, const pxe_map_problem *problem, uint32_t first_block)
{
    uint32_t at = table->items++;
    int64_t count = problem->operands[problem->leader].count, lanes = problem->row->lanes;
    table->first_blocks[at] = first_block;
    table->counts[at] = (uint32_t)count;
    for (int k = 0; k < problem->op->argument_count; k++) {
        const pxe_map_source *source = &problem->sources[k];
        table->values[k][at] = pxe_map_is_tensor(source) ? problem->operands[k].low : source->value;
        table->imaginaries[k][at] = source->imaginary;
        table->modes[k][at] = (uint8_t)source->mode;
    }
    /* Threads follow the alignment of the first output, or of the one that leads in its place. */
    table->values[0][at] = table->values[problem->leader][at];
    int64_t head = pxe_has_address(&problem->operands[problem->leader]) ? lanes - 1 : 0;
    return (uint32_t)pxe_ceil_div(count + head, lanes * problem->row->list->threads);
}

/* Launches every pending item from `first` on that has the same kernel as it. */
static ptxelem_status emit_tables(pxe_sink *sink, const lists *l, const item *first)
{
    const pxe_map_row *row = first->problem.row;
    pxe_launch launch = {row->list, l->table, .grid = {0}};
    l->table->items = 0;
    for (item *next = l->items + (first - l->items); next < l->items + l->count; next++) {
        if (!next->is_pending || next->problem.row->list != row->list) continue;
        if (l->table->items == row->list_capacity || launch.grid[0] > MAX_BLOCKS) {
            PXE_TRY(pxe_emit(sink, &launch));
            l->table->items = launch.grid[0] = 0;
        }
        launch.grid[0] += add_to_table(l->table, &next->problem, launch.grid[0]);
        next->is_pending = false;
    }
    return pxe_emit(sink, &launch);
}

static ptxelem_status emit_lists(pxe_sink *sink, const void *context)
{
    const lists *l = context;
    for (item *next = l->items; next < l->items + l->count; next++) {
        next->is_pending = next->route == IN_A_TABLE;
        if (next->route == ALONE) PXE_TRY(pxe_map_emit(sink, &next->problem));
    }
    for (const item *next = l->items; next < l->items + l->count; next++)
        if (next->is_pending) PXE_TRY(emit_tables(sink, l, next));
    return PTXELEM_OK;
}

static ptxelem_status run(const lists *l, const ptxelem_options *options)
{
    bool has_work = false;
    for (const item *next = l->items; next < l->items + l->count && !has_work; next++) has_work = next->route != EMPTY;
    return pxe_run(&(pxe_job){
        .options = options,
        .operands = l->operands,
        .operand_count = l->count * (size_t)l->op->argument_count,
        .body = has_work ? emit_lists : NULL,
        .problem = l,
        .accumulator = l->count ? l->items[0].problem.row->accumulator : PTXELEM_NO_DTYPE,
    });
}

ptxelem_status pxe_map_lists(const pxe_map_op *op, const ptxelem_tensor *const *tensors, int first_list,
                             const ptxelem_options *options)
{
    PXE_TRY(check_lengths(op, tensors, first_list));
    size_t count = (size_t)tensors[first_list]->as.list.count, operands = count * (size_t)op->argument_count;

    /* One block holds the table and all the arrays. Every part is a multiple of 8 bytes. */
    size_t operand_bytes = sizeof(pxe_operand) + sizeof(pxe_map_source) + sizeof(void *) + sizeof(uintptr_t);
    lists l = {op, count, .table = malloc(sizeof(pxe_map_list) + count * sizeof(item) + operands * operand_bytes)};
    if (!l.table) return pxe_fail(PTXELEM_OUT_OF_MEMORY, PTXELEM_REASON_NONE, 0, "out of host memory");
    l.items = (item *)(l.table + 1);
    l.operands = (pxe_operand *)(l.items + count);
    l.sources = (pxe_map_source *)(l.operands + operands);
    const pxe_operand **outputs = (const pxe_operand **)(l.sources + operands);

    ptxelem_status status = check_items(&l, tensors, options);
    if (status == PTXELEM_OK) status = check_across_items(&l, outputs, (uintptr_t *)(outputs + operands));
    if (status == PTXELEM_OK) status = run(&l, options);
    free(l.table);
    return status;
}
