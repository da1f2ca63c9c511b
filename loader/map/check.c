/* Checking an elementwise call, and finding the row of kernels for its types. */
#include "map/map.h"
#include "tensor/dtype.h"
#include "tensor/overlap.h"

static ptxelem_status check_operands(pxe_map_problem *problem, const ptxelem_options *options)
{
    const pxe_map_argument *argument = problem->op->arguments;
    const pxe_operand *leader = NULL, *end = problem->operands + problem->op->argument_count;
    for (pxe_operand *operand = problem->operands; operand < end; operand++, argument++) {
        *operand = (pxe_operand){operand->tensor, argument->name, .written = argument->role == PXE_MAP_OUTPUT};
        if (!operand->tensor && argument->optional) continue;
        PXE_TRY(leader ? pxe_check_operand_beside(operand, leader, options) : pxe_check_operand(operand, options));
        PXE_TRY(pxe_check_full(operand));
        if (!leader && operand->written) leader = operand;
    }
    problem->leader = leader ? (int)(leader - problem->operands) : -1;
    if (leader) return PTXELEM_OK;
    return pxe_refuse(PTXELEM_REASON_NULL_POINTER, problem->op->arguments[0].name, 0, 0, "every output is NULL");
}

/* The operand that decides a key's type: the first output or tensor, else one element, else an immediate. */
static inline const pxe_operand *deciding_operand(const pxe_map_problem *problem, pxe_map_key key)
{
    const pxe_operand *best = NULL;
    for (int k = 0; k < problem->op->argument_count; k++) {
        const pxe_map_argument *argument = &problem->op->arguments[k];
        const pxe_operand *operand = &problem->operands[k];
        if (argument->key != key || argument->role == PXE_MAP_SCALAR || !operand->tensor) continue;
        if (operand->written || operand->count != 1) return operand;
        if (!best || (best->tensor->kind == PTXELEM_IMMEDIATE && operand->tensor->kind == PTXELEM_MEMORY))
            best = operand;
    }
    return best;
}

/* Lists the types that `key` can have, given the type of T if that is not none. */
static ptxelem_status refuse_type(const pxe_map_op *op, const pxe_operand *operand, pxe_map_key key, int32_t main_type)
{
    uint32_t allowed = 0;
    for (const pxe_map_row *row = op->rows; row < op->rows + op->row_count; row++)
        if (!main_type || row->keys[PXE_MAP_KEY_T] == main_type) allowed |= 1U << row->keys[key];
    ptxelem_status status = pxe_check_dtype_among(operand, allowed & ~(1U << operand->tensor->dtype));
    if (main_type) pxe_explain(" to go with %s", pxe_dtypes[main_type].name);
    return status;
}

/* The type that x is cast from. Complex and FP8 types have no cast from most types that an immediate can have. */
static int32_t source_type(const ptxelem_tensor *x, int32_t main_type)
{
    if (x->kind != PTXELEM_IMMEDIATE) return x->dtype;
    if (pxe_dtypes[main_type].class == PXE_COMPLEX) return main_type;
    return main_type == PTXELEM_E4M3 || main_type == PTXELEM_E5M2 ? PTXELEM_F64 : x->dtype;
}

static ptxelem_status find_row(pxe_map_problem *problem)
{
    const pxe_map_op *op = problem->op;
    const pxe_operand *t = deciding_operand(problem, PXE_MAP_KEY_T);
    const pxe_operand *u = op->rows->keys[PXE_MAP_KEY_U] ? deciding_operand(problem, PXE_MAP_KEY_U) : NULL;
    int32_t second_type = u ? source_type(u->tensor, t->tensor->dtype) : PTXELEM_NO_DTYPE;
    bool has_main_type = false;
    for (const pxe_map_row *row = op->rows; row < op->rows + op->row_count; row++) {
        if (row->keys[PXE_MAP_KEY_T] != t->tensor->dtype) continue;
        has_main_type = true;
        problem->row = row;
        if (!u || row->keys[PXE_MAP_KEY_U] == second_type) return PTXELEM_OK;
    }
    return has_main_type ? refuse_type(op, u, PXE_MAP_KEY_U, t->tensor->dtype) : refuse_type(op, t, PXE_MAP_KEY_T, 0);
}

static ptxelem_status describe_immediate(pxe_map_source *source, const ptxelem_tensor *x, ptxelem_dtype dtype,
                                         const char *name)
{
    uint64_t bits[2] = {0, 0};
    PXE_TRY(pxe_encode_immediate(bits, x, dtype, name));
    *source = (pxe_map_source){bits[0], bits[1], PXE_MAP_IMMEDIATE};
    return PTXELEM_OK;
}

static bool is_one_element(const pxe_operand *operand)
{
    for (int axis = 0; axis < operand->tensor->rank; axis++)
        if (operand->tensor->shape[axis] != 1 && operand->tensor->strides[axis] != 0) return false;
    return operand->count > 0;
}

/* Checks one operand's type and shape, and says where the kernel finds it. */
static inline ptxelem_status describe(const pxe_map_problem *problem, int k)
{
    const pxe_operand *operand = &problem->operands[k];
    const ptxelem_tensor *x = operand->tensor;
    const pxe_map_row *row = problem->row;
    pxe_map_source *source = &problem->sources[k];

    if (!x && (operand->written || !row->types[k])) {
        *source = (pxe_map_source){.mode = PXE_MAP_IMMEDIATE};
        return PTXELEM_OK;
    }
    if (!row->types[k])
        return pxe_refuse(PTXELEM_REASON_UNSUPPORTED_TYPE, operand->name, 0, 0, "%s must be NULL from %s to %s",
                          operand->name, pxe_dtypes[row->keys[1]].name, pxe_dtypes[row->keys[0]].name);
    if (!x) {
        ptxelem_tensor default_value = ptxelem_real(problem->op->arguments[k].default_value);
        return describe_immediate(source, &default_value, row->immediate_types[k], operand->name);
    }
    if (x->kind == PTXELEM_IMMEDIATE) return describe_immediate(source, x, row->immediate_types[k], operand->name);

    if (problem->op->arguments[k].role == PXE_MAP_SCALAR)
        PXE_TRY(pxe_check_one_element(operand));
    else if (k != problem->leader && !operand->is_like_output)
        PXE_TRY(pxe_check_shape(operand, &problem->operands[problem->leader]));

    *source = (pxe_map_source){.value = (uintptr_t)x->data, .mode = PXE_MAP_TENSOR};
    if (!operand->written && is_one_element(operand))
        source->mode = x->dtype == row->other_types[k] ? PXE_MAP_OTHER : PXE_MAP_ELEMENT;
    if (source->mode != PXE_MAP_OTHER && x->dtype != row->types[k]) PXE_TRY(pxe_check_dtype(operand, row->types[k]));
    if (x->conjugate && pxe_dtypes[x->dtype].class == PXE_COMPLEX) source->mode |= PXE_MAP_CONJUGATE;
    return PTXELEM_OK;
}

/* Most operands are so: a tensor of the right type that is the leader, or is laid out like it. */
static bool is_plain(const pxe_map_problem *problem, int k)
{
    const pxe_operand *operand = &problem->operands[k];
    return (operand->is_like_output || (k == problem->leader && operand->written)) && operand->count > 1 &&
           operand->tensor->dtype == problem->row->types[k] && !operand->tensor->conjugate &&
           problem->op->arguments[k].role != PXE_MAP_SCALAR;
}

static ptxelem_status describe_all(const pxe_map_problem *problem)
{
    for (int k = 0, count = problem->op->argument_count; k < count; k++) {
        if (is_plain(problem, k))
            problem->sources[k] = (pxe_map_source){(uintptr_t)problem->operands[k].tensor->data, 0, PXE_MAP_TENSOR};
        else
            PXE_TRY(describe(problem, k));
    }
    return PTXELEM_OK;
}

ptxelem_status pxe_map_describe(const pxe_map_problem *problem)
{
    int count = problem->op->argument_count;
    PXE_TRY(describe_all(problem));
    for (int output = 0; output < count && problem->operands[output].written; output++)
        for (int k = output + 1; k < count; k++)
            if (pxe_spans_meet(&problem->operands[output], &problem->operands[k]))
                PXE_TRY(pxe_check_apart_or_same(&problem->operands[output], &problem->operands[k]));
    return PTXELEM_OK;
}

ptxelem_status pxe_map_check(pxe_map_problem *problem, const ptxelem_options *options)
{
    PXE_TRY(check_operands(problem, options));
    PXE_TRY(find_row(problem));
    return pxe_map_describe(problem);
}

ptxelem_status pxe_map_check_step(pxe_map_problem *problem, const ptxelem_options *options)
{
    PXE_TRY(check_operands(problem, options));
    PXE_TRY(find_row(problem));
    return describe_all(problem);
}
