#include "map/table.h"

#include <string.h>

#include "map/dense.h"

/* How far down the list to look for items that can share a launch. */
enum { SEARCHED_ITEMS = 8 * PXE_MAP_MAX_LIST_ITEMS };

typedef struct {
    pxe_map_item *items[PXE_MAP_MAX_LIST_ITEMS];
    uint32_t count;
} group;

void pxe_map_route(pxe_map_item *item)
{
    const pxe_map_problem *problem = &item->problem;
    int64_t count = problem->operands[problem->leader].count;
    item->route = count == 0 ? PXE_MAP_EMPTY : PXE_MAP_ALONE;
    if (count == 0 || count > PXE_INDEX_LIMIT || !pxe_map_is_one_run(problem)) return;

    /* Threads follow the alignment of the first output, or of the one that leads in its place. */
    item->route = PXE_MAP_IN_A_TABLE;
    if (problem->leader != 0) problem->sources[0].value = problem->sources[problem->leader].value;
}

/* Items of one launch may differ only in their sizes and in each source's `value`. */
static bool can_share_a_launch(const pxe_map_problem *a, const pxe_map_problem *b)
{
    bool same = a->row->list == b->row->list;
    for (int k = 0; k < a->op->argument_count; k++)
        same &= a->sources[k].mode == b->sources[k].mode && a->sources[k].imaginary == b->sources[k].imaginary;
    return same;
}

static void gather(group *g, pxe_map_item *first, const pxe_map_item *end)
{
    g->items[0] = first;
    g->count = 1;
    for (pxe_map_item *item = first + 1; item < end && item - first < SEARCHED_ITEMS; item++) {
        if (item->is_pending && can_share_a_launch(&first->problem, &item->problem)) g->items[g->count++] = item;
        if (g->count == PXE_MAP_MAX_LIST_ITEMS) break;
    }
}

/* In a plan, operands without data are taken to be at different addresses, unless they are one view. */
static bool equal(const pxe_map_problem *a, int k, const pxe_map_problem *b, int twin)
{
    if (a->sources[k].value != b->sources[twin].value) return false;
    bool is_known = a->sources[k].value || (a->sources[k].mode & PXE_MAP_OTHER) == PXE_MAP_IMMEDIATE;
    return is_known || a->operands[k].tensor == b->operands[twin].tensor;
}

/* Whether in every item operand k has the value of operand `twin`, or if that is k itself, the first item's value. */
static bool always_equal(const group *g, int k, int twin)
{
    for (uint32_t i = 0; i < g->count; i++)
        if (!equal(&g->items[i]->problem, k, &g->items[twin == k ? 0 : i]->problem, twin)) return false;
    return true;
}

/* An operand that is shared by all items needs no column, and one that is done in place shares its output's. */
static uint32_t assign_columns(uint32_t *columns, const group *g, int operand_count)
{
    uint32_t record_bytes = sizeof(uint64_t);
    for (int k = 0; k < operand_count; k++) {
        int twin = 0;
        while (twin < k && !always_equal(g, k, twin)) twin++;
        columns[k] = twin < k ? columns[twin] : 0;
        if (twin < k || always_equal(g, k, k)) continue;
        columns[k] = record_bytes;
        record_bytes += sizeof(uint64_t);
    }
    return record_bytes;
}

/* Launches as many of the group's items as fit. */
static ptxelem_status emit_table(pxe_sink *sink, const group *g)
{
    const pxe_map_problem *first = &g->items[0]->problem;
    const pxe_map_row *row = first->row;
    int operand_count = first->op->argument_count;
    pxe_map_list arguments;
    memcpy(arguments.sources, first->sources, (size_t)operand_count * sizeof *first->sources);
    uint32_t record_bytes = assign_columns(arguments.columns, g, operand_count);
    uint32_t count = (uint32_t)pxe_min(g->count, (row->table_words - 1U) * 8 / (record_bytes + 4));
    uint32_t per_block = (uint32_t)row->lanes * row->list->threads;
    arguments.items = (pxe_map_items){count, (uint32_t)pxe_round_up(4 * (int64_t)count, 8), record_bytes};

    char *table = (char *)arguments.table, *record = table + arguments.items.records;
    uint32_t blocks = 0;
    for (size_t i = 0; i < count; i++, record += record_bytes) {
        const pxe_map_problem *problem = &g->items[i]->problem;
        uint32_t elements = (uint32_t)problem->operands[problem->leader].count;
        memcpy(table + 4 * i, &blocks, sizeof blocks);
        memcpy(record, (uint32_t[]){elements, blocks}, 2 * sizeof blocks);
        for (int k = 0; k < operand_count; k++)
            if (arguments.columns[k])
                memcpy(record + arguments.columns[k], &problem->sources[k].value, sizeof(uint64_t));
        blocks += (elements + row->lanes - 1 + per_block - 1) / per_block; /* the first vector may start early */
        g->items[i]->is_pending = false;
    }
    return pxe_emit(sink, &(pxe_launch){row->list, &arguments, .grid = {blocks}});
}

ptxelem_status pxe_map_emit_items(pxe_sink *sink, pxe_map_item *items, size_t count)
{
    for (pxe_map_item *item = items; item < items + count; item++) {
        item->is_pending = item->route == PXE_MAP_IN_A_TABLE;
        if (item->route == PXE_MAP_ALONE) PXE_TRY(pxe_map_emit(sink, &item->problem));
    }
    for (pxe_map_item *item = items; item < items + count; item++) {
        if (!item->is_pending) continue;
        group g;
        gather(&g, item, items + count);
        PXE_TRY(emit_table(sink, &g));
    }
    return PTXELEM_OK;
}
