#include "map/problem.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "catalog.h"
#include "map/values.h"

#define DECLARE(name) extern const pxe_map_op pxe_map_##name;
#define ADDRESS(name) &pxe_map_##name,
PXE_MAP_UNITS(DECLARE)
const pxe_map_op *const map_ops[] = {PXE_MAP_UNITS(ADDRESS)};
const int map_op_count = COUNT(map_ops);

static bool is_output(const problem *p, int k) { return p->op->arguments[k].role == PXE_MAP_OUTPUT; }

/* The public function of an update passes its output as the first input too. */
static form form_of(const problem *p, int k)
{
    bool is_updated = k == 1 && strcmp(p->op->arguments[0].name, p->op->arguments[1].name) == 0;
    return is_updated ? AS_OUTPUT_ITSELF : p->operands[k].form;
}

void store_in_order(problem *p, int k, const int *axes)
{
    int64_t stride = 1;
    for (int i = p->rank - 1; i >= 0; i--) {
        int axis = axes ? axes[i] : i;
        p->operands[k].strides[axis] = stride;
        stride *= p->shape[axis];
    }
}

problem plain_problem(const pxe_map_op *op, const pxe_map_row *row, int rank, const int64_t *shape)
{
    problem p = {.op = op, .row = row, .rank = rank, .strategy = PTXELEM_STRATEGY_BLOCK};
    for (int axis = 0; axis < rank; axis++) p.shape[axis] = shape[axis];
    for (int k = 0; k < op->argument_count; k++) {
        store_in_order(&p, k, NULL);
        if (op->arguments[k].role == PXE_MAP_SCALAR) p.operands[k].form = row->types[k] ? AS_IMMEDIATE : LEFT_OUT;
    }
    return p;
}

problem named_problem(const char *name, ptxelem_dtype dtype, int rank, const int64_t *shape)
{
    int i = 0, r = 0;
    while (strcmp(map_ops[i]->name, name) != 0) ck_assert_int_lt(++i, map_op_count);
    while (map_ops[i]->rows[r].keys[0] != dtype) ck_assert_int_lt(++r, map_ops[i]->row_count);
    return plain_problem(map_ops[i], &map_ops[i]->rows[r], rank, shape);
}

/* Without a tensor among them, the inputs of such a key would not settle the row. */
static bool is_decided_by_outputs(const problem *p, int k)
{
    uint8_t key = p->op->arguments[k].key;
    return key == PXE_MAP_KEY_MASK || key == p->op->arguments[0].key || p->op->arguments[k - 1].key == key;
}

void vary_form(problem *p, int k)
{
    const pxe_map_argument *argument = &p->op->arguments[k];
    if (!p->row->types[k]) return;
    form chosen = (form)test_between(AS_IMMEDIATE, LEFT_OUT);
    bool fits_output = argument->role == PXE_MAP_INPUT && p->row->types[k] == p->row->types[0];
    if ((chosen == AS_OTHER_TYPE && !p->row->other_types[k]) || (chosen == LEFT_OUT && !argument->optional) ||
        (chosen == AS_OUTPUT_ITSELF && (!fits_output || p->operands[0].form == LEFT_OUT)) ||
        (chosen != AS_OUTPUT_ITSELF && argument->role == PXE_MAP_INPUT && !is_decided_by_outputs(p, k)))
        chosen = AS_ELEMENT;
    p->operands[k].form = chosen;
}

/* A problem's operands as they were made. */
typedef struct {
    const problem *p;
    const reference *reference;
    int64_t count;
    test_tensor tensors[PXE_MAP_MAX_OPERANDS];
    ptxelem_tensor views[PXE_MAP_MAX_OPERANDS];
    number *values[PXE_MAP_MAX_OPERANDS]; /* of an input or scalar, at every index of the shape */
} instance;

static void make_tensor(instance *in, int k, domain from)
{
    const problem *p = in->p;
    const operand_plan *plan = &p->operands[k];
    ptxelem_dtype dtype = plan->form == AS_OTHER_TYPE ? p->row->other_types[k] : p->row->types[k];
    test_tensor *x = &in->tensors[k];
    *x = (is_output(p, k) ? test_output : test_input)(dtype, plan->form == AS_TENSOR ? p->rank : 0, p->shape,
                                                      plan->strides, plan->offset);
    x->view.conjugate = plan->conjugate;
    in->views[k] = x->view;
    if (is_output(p, k)) return;
    for (int64_t i = 0; i < x->count; i++) set_number(x, i, draw_number(dtype, from));
    test_upload(x);
    for (int axis = 0; axis < x->view.rank; axis++) /* half the time, leave broadcasting to the library */
        if (plan->strides[axis] == 0 && test_between(0, 1)) in->views[k].shape[axis] = 1;
}

static void make_operand(instance *in, int k, domain from)
{
    const problem *p = in->p;
    form how = form_of(p, k);
    number single = p->op->arguments[k].default_value;
    const test_tensor *source = NULL;
    if (how == AS_IMMEDIATE) {
        single = draw_number(p->row->immediate_types[k], from);
        in->views[k] = as_immediate(p->row->immediate_types[k], single);
        if (p->row->types[k] == PTXELEM_MASK) single = single != 0;
    } else if (how == AS_OUTPUT_ITSELF) {
        source = &in->tensors[0];
        in->views[k] = source->view;
    } else if (how != LEFT_OUT) {
        make_tensor(in, k, from);
        source = &in->tensors[k];
    }
    if (is_output(p, k)) return;
    in->values[k] = malloc((size_t)(in->count + 1) * sizeof(number));
    for (int64_t i = 0; i < in->count; i++)
        in->values[k][i] = source && source->count ? get_number(source, i % source->count) : single;
}

static void make_instance(instance *in, const problem *p)
{
    *in = (instance){.p = p, .reference = find_reference(p->op->name), .count = 1};
    for (int axis = 0; axis < p->rank; axis++) in->count *= p->shape[axis];
    domain from = in->reference->domain;
    if (from == ANY_VALUE && test_part(p->row->keys[0]) != p->row->keys[0]) from = FINITE;

    bool is_filled = false;
    for (int k = 0; k < p->op->argument_count; k++) {
        if (form_of(p, k) == AS_OUTPUT_ITSELF && !is_filled) {
            for (int64_t i = 0; i < in->count; i++) set_number(&in->tensors[0], i, draw_number(p->row->types[0], from));
            test_upload(&in->tensors[0]);
            is_filled = true;
        }
        make_operand(in, k, from);
    }
}

static void describe(const problem *p)
{
    printf("%s, %s and %s%s, shape", p->op->name, ptxelem_dtype_name(p->row->keys[0]),
           ptxelem_dtype_name(p->row->keys[1]), p->portable ? ", portable" : "");
    for (int axis = 0; axis < p->rank; axis++) printf(" %ld", p->shape[axis]);
    for (int k = 0; k < p->op->argument_count; k++) {
        const operand_plan *plan = &p->operands[k];
        printf("\n    %s: form %d, offset %ld, strides", p->op->arguments[k].name, plan->form, plan->offset);
        for (int axis = 0; axis < p->rank; axis++) printf(" %ld", plan->strides[axis]);
    }
    printf("\n");
}

static void check_element(const instance *in, int outputs, int64_t index)
{
    const problem *p = in->p;
    number inputs[PXE_MAP_MAX_OPERANDS];
    for (int k = outputs; k < p->op->argument_count; k++) inputs[k - outputs] = in->values[k][index];
    expectation expected[PXE_MAP_MAX_OPERANDS];
    expect(expected, in->reference, p->op, p->row, inputs);

    for (int k = 0; k < outputs; k++) {
        if (p->operands[k].form == LEFT_OUT) continue;
        number got = get_number(&in->tensors[k], index);
        if (is_acceptable(&expected[k], p->row->types[k], got)) continue;
        describe(p);
        for (int i = 0; i < p->op->argument_count - outputs; i++)
            printf("    input %d: %.18Lg %+.18Lgi\n", i, creall(inputs[i]), cimagl(inputs[i]));
        ck_abort_msg("%s: %s[%ld] is %.18Lg %+.18Lgi; expected %.18Lg %+.18Lgi", p->op->name, p->op->arguments[k].name,
                     index, creall(got), cimagl(got), creall(expected[k].exact), cimagl(expected[k].exact));
    }
}

static void check_and_free(instance *in)
{
    int outputs = 0;
    for (; outputs < in->p->op->argument_count && is_output(in->p, outputs); outputs++)
        if (in->p->operands[outputs].form != LEFT_OUT) test_download(&in->tensors[outputs]);
    for (int64_t i = 0; i < in->count; i++) check_element(in, outputs, i);
    for (int k = 0; k < in->p->op->argument_count; k++) {
        if (in->tensors[k].device) test_free(&in->tensors[k]);
        free(in->values[k]);
    }
}

static ptxelem_plan plan_and_run(const problem *p, const ptxelem_tensor *views)
{
    const ptxelem_tensor *arguments[PXE_MAP_MAX_OPERANDS];
    for (int k = 0; k < p->op->argument_count; k++) arguments[k] = p->operands[k].form == LEFT_OUT ? NULL : &views[k];
    ptxelem_plan plan;
    if (pxe_map(p->op, arguments,
                &(ptxelem_options){.strategy = p->strategy, .portable = p->portable, .plan_only = &plan}) ||
        pxe_map(p->op, arguments, &(ptxelem_options){.strategy = p->strategy, .portable = p->portable}) ||
        ptxelem_stream_synchronize(NULL)) {
        describe(p);
        ck_abort_msg("%s", ptxelem_last_error()->message);
    }
    return plan;
}

ptxelem_plan check_problem(const problem *p)
{
    instance in;
    make_instance(&in, p);
    ptxelem_plan plan = plan_and_run(p, in.views);
    if (p->variant && strcmp(strrchr(plan.launches[0].kernel, '_') + 1, p->variant) != 0) {
        describe(p);
        ck_abort_msg("%s was chosen; expected the %s kernel", plan.launches[0].kernel, p->variant);
    }
    check_and_free(&in);
    return plan;
}

int64_t check_as_lists(const problem *problems, int count)
{
    int width = problems->op->argument_count;
    instance *instances = malloc((size_t)count * sizeof *instances);
    ptxelem_tensor *items = malloc((size_t)(count * width) * sizeof *items), lists[PXE_MAP_MAX_OPERANDS] = {0};
    for (int i = 0; i < count; i++) {
        make_instance(&instances[i], &problems[i]);
        for (int k = 0; k < width; k++) items[k * count + i] = instances[i].views[k];
    }
    for (int k = 0; k < width; k++) lists[k] = ptxelem_list(items + (ptrdiff_t)k * count, count);
    ptxelem_plan plan = plan_and_run(problems, lists);
    for (int i = 0; i < count; i++) check_and_free(&instances[i]);
    free(instances);
    free(items);
    return plan.launch_count;
}
