/* Every kernel of every operation, on both targets, with one small case each. */
#include "map/problem.h"
#include "tensor/layout.h"

const struct test_suite test_suite = {.name = "map", .family = "map"};

static void misalign(problem *p)
{
    for (int k = 0; k < p->op->argument_count; k++) {
        p->operands[k].offset = test_between(0, p->row->lanes);
        p->operands[k].conjugate = test_between(0, 1);
    }
}

static void vary_last(problem *p)
{
    int last = p->op->argument_count - 1;
    if (p->op->arguments[last].role != PXE_MAP_OUTPUT) vary_form(p, last);
}

static int last_input(const problem *p)
{
    int k = p->op->argument_count - 1;
    while (p->op->arguments[k].role == PXE_MAP_SCALAR) k--;
    return k;
}

static void check_row(const pxe_map_op *op, const pxe_map_row *row, bool portable)
{
    int64_t lanes = row->lanes;
    problem flat = plain_problem(op, row, 1, (int64_t[]){33 * lanes + lanes / 2});
    flat.variant = "flat";
    flat.portable = portable;
    check_problem(&flat);
    misalign(&flat);
    for (int y = 1; y < op->argument_count && op->arguments[y].role == PXE_MAP_OUTPUT; y++)
        flat.operands[y].offset = flat.operands[0].offset;
    vary_last(&flat);
    check_problem(&flat);

    problem strided = plain_problem(op, row, 2, (int64_t[]){3, 5 * lanes + 1});
    strided.variant = "strided";
    strided.portable = portable;
    strided.operands[0].strides[0] += 2;
    misalign(&strided);
    vary_last(&strided);
    check_problem(&strided);
    strided.strategy = PTXELEM_STRATEGY_THREAD;
    check_problem(&strided);

    /* A thread that takes several single elements keeps the values that they share. */
    problem few = plain_problem(op, row, 1, (int64_t[]){row->strided->threads * (pxe_min(lanes, PXE_MAP_FEW) - 1) + 9});
    few.variant = "strided";
    few.portable = portable;
    few.operands[0].strides[0] = 2;
    misalign(&few);
    vary_last(&few);
    check_problem(&few);

    if (row->tiled) {
        problem tiled = plain_problem(op, row, 2, (int64_t[]){43, 3 * lanes + 1});
        tiled.variant = "tiled";
        tiled.portable = portable;
        store_in_order(&tiled, last_input(&tiled), (int[]){1, 0});
        check_problem(&tiled);
    }

    problem items[] = {plain_problem(op, row, 1, (int64_t[]){4 * lanes + 1}),
                       plain_problem(op, row, 1, (int64_t[]){2 * lanes})};
    items[0].portable = portable;
    misalign(&items[0]);
    for (int k = 0; k < op->argument_count; k++) { /* make the two alike enough to share a launch */
        items[1].operands[k].conjugate = items[0].operands[k].conjugate;
        if (items[0].operands[k].form == AS_IMMEDIATE && row->types[k] == PTXELEM_C128)
            items[0].operands[k].form = items[1].operands[k].form = AS_ELEMENT;
    }
    ck_assert_int_eq(check_as_lists(items, COUNT(items)), 1);
}

TEST_LOOP(every_kernel, map_op_count)
{
    const pxe_map_op *op = map_ops[_i];
    for (const pxe_map_row *row = op->rows; row < op->rows + op->row_count; row++) {
        check_row(op, row, false);
        check_row(op, row, true);
    }
}
