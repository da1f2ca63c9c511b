#include "map/list.h"

#include <inttypes.h>
#include <stdlib.h>

#include "map/table.h"
#include "tensor/invalid.h"
#include "tensor/overlap.h"

enum { MAX_ITEMS = 1 << 20 };

typedef struct {
    const pxe_map_op *op;
    size_t count;
    pxe_map_item *items;
    pxe_operand *operands; /* of all items, item by pxe_map_item */
    pxe_map_source *sources;
} lists;

static ptxelem_status check_lengths(const pxe_map_op *op, const ptxelem_tensor *const *tensors, int first_list,
                                    const ptxelem_options *options)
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
        if (x->kind != PTXELEM_LIST) { /* checked with each item too, but there may be none */
            PXE_TRY(pxe_check_operand(&(pxe_operand){.tensor = x, .name = name}, options));
            continue;
        }
        if (x->as.list.count != count)
            return pxe_refuse(PTXELEM_REASON_SHAPE_MISMATCH, name, x->as.list.count, count,
                              "%s is a list of %" PRId64 " tensors, but %s has %" PRId64, name, x->as.list.count, first,
                              count);
        if (count && !x->as.list.items) return pxe_refuse_defect(name, (pxe_defect){PXE_NULL_ARGUMENT, 0, 0});
    }
    return PTXELEM_OK;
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
        pxe_map_route(&l->items[i]);
    }
    return PTXELEM_OK;
}

static ptxelem_status emit_lists(pxe_sink *sink, const void *context)
{
    const lists *l = context;
    return pxe_map_emit_items(sink, l->items, l->count);
}

static ptxelem_status run(const lists *l, const ptxelem_options *options)
{
    bool has_work = false;
    for (const pxe_map_item *next = l->items; next < l->items + l->count && !has_work; next++)
        has_work = next->route != PXE_MAP_EMPTY;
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
    PXE_TRY(check_lengths(op, tensors, first_list, options));
    size_t count = (size_t)tensors[first_list]->as.list.count, operands = count * (size_t)op->argument_count;

    /* One block holds all the arrays. Every part is a multiple of 8 bytes. */
    size_t operand_bytes = sizeof(pxe_operand) + sizeof(pxe_map_source) + PXE_SORTING_BYTES;
    lists l = {op, count, .items = malloc(1 + count * sizeof(pxe_map_item) + operands * operand_bytes)};
    if (!l.items) return pxe_fail(PTXELEM_OUT_OF_MEMORY, PTXELEM_REASON_NONE, 0, "out of host memory");
    l.operands = (pxe_operand *)(l.items + count);
    l.sources = (pxe_map_source *)(l.operands + operands);

    ptxelem_status status = check_items(&l, tensors, options);
    if (status == PTXELEM_OK)
        status = pxe_check_items_apart(l.operands, count, (size_t)op->argument_count, l.sources + operands);
    if (status == PTXELEM_OK) status = run(&l, options);
    free(l.items);
    return status;
}
