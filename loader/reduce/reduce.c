/* Checking a reduction's call. */
#include "reduce/reduce.h"

#include <math.h>

#include "tensor/dtype.h"
#include "tensor/overlap.h"

static ptxelem_status find_row(const pxe_reduce_row **row, const pxe_reduction *op, const pxe_operand *x)
{
    uint32_t others = 0;
    for (*row = op->rows; *row < op->rows + op->row_count; ++*row) {
        if ((*row)->dtype == x->tensor->dtype) return PTXELEM_OK;
        others |= 1U << (*row)->dtype;
    }
    return pxe_check_dtype_among(x, others);
}

static ptxelem_status choose_mode(uint32_t *mode, const pxe_operand *y, const pxe_reduction *op,
                                  const pxe_reduce_row *row)
{
    int32_t dtype = y->tensor->dtype;
    const char *given = pxe_dtypes[dtype].name, *wide = pxe_dtypes[row->wide].name;
    if (dtype == row->wide) {
        *mode = op->adds ? PXE_REDUCE_ADD_WIDE : PXE_REDUCE_WIDE;
        return PTXELEM_OK;
    }
    if (dtype != row->narrow) {
        ptxelem_status status = pxe_check_dtype(y, row->narrow);
        if (row->wide != row->narrow) pxe_explain(" or %s", wide);
        return status;
    }
    if (op->adds && !row->adds_narrow)
        return pxe_refuse(PTXELEM_REASON_NO_ATOMIC_ADD, y->name, dtype, row->wide,
                          "%s has type %s, which has no atomic add on every GPU; expected %s", y->name, given, wide);
    *mode = op->adds ? PXE_REDUCE_ADD_NARROW : PXE_REDUCE_NARROW;
    return PTXELEM_OK;
}

/* `operands` are the outputs, x and its partner. */
static ptxelem_status check_output(pxe_reduce_problem *problem, pxe_operand *operands, int k, const pxe_reduce_row *row,
                                   const ptxelem_options *options)
{
    pxe_operand *y = &operands[k];
    const pxe_operand *x = &operands[PXE_REDUCE_OUTPUTS];
    PXE_TRY(pxe_check_operand(y, options));
    PXE_TRY(pxe_check_full(y));
    if (k == 1 && problem->op->indexed) {
        PXE_TRY(pxe_check_indices(y, &operands[0], problem->length));
        problem->delivery.modes[k] = y->tensor->dtype == PTXELEM_I64 ? PXE_REDUCE_WIDE : PXE_REDUCE_NARROW;
    } else {
        PXE_TRY(choose_mode(&problem->delivery.modes[k], y, problem->op, row));
    }

    if (!problem->op->adds) {
        PXE_TRY(pxe_check_reduced_shape(&problem->outputs[k], y, x, problem->axes, 1));
    } else {
        PXE_TRY(pxe_check_one_element(y));
        problem->outputs[k] = *y->tensor;
        problem->outputs[k].rank = 0;
    }
    if (k == 1) PXE_TRY(pxe_check_apart(y, &operands[0]));
    if (problem->partner) PXE_TRY(pxe_check_apart_or_same(y, x + 1));
    return pxe_check_apart_or_same(y, x);
}

static ptxelem_status check_some_output(const pxe_reduce_call *call)
{
    if (call->outputs[0] || call->outputs[1]) return PTXELEM_OK;
    if (!call->names[0] || !call->names[1]) return pxe_require(NULL, call->names[!call->names[0]]);
    return pxe_refuse(PTXELEM_REASON_NULL_POINTER, call->names[0], 0, 0, "%s and %s are both NULL", call->names[0],
                      call->names[1]);
}

static ptxelem_status refuse_empty_axis(const pxe_reduce_problem *problem)
{
    int axis = 0;
    while (problem->x->shape[axis] != 0 || !(problem->axes >> axis & 1)) axis++;
    return pxe_refuse(PTXELEM_REASON_AXIS_SHORTER_THAN_K, "x", 0, 1,
                      "x has extent 0 on axis %d, and there is no result for no elements; expected 1 or more", axis);
}

ptxelem_status pxe_reduce(const pxe_reduce_call *call, const ptxelem_options *options)
{
    pxe_operand operands[] = {
        {call->outputs[0], call->names[0], .written = true},
        {call->outputs[1], call->names[1], .written = true},
        {call->x, "x", .written = false},
        {call->partner, "y", .written = false},
    };
    pxe_operand *x = &operands[PXE_REDUCE_OUTPUTS];
    PXE_TRY(pxe_check_options(&options));
    PXE_TRY(check_some_output(call));
    PXE_TRY(pxe_check_full_in_memory(x, options));
    if (call->partner) PXE_TRY(pxe_check_full_in_memory(x + 1, options));
    const pxe_reduce_row *row;
    PXE_TRY(find_row(&row, call->op, x));
    if (!isfinite(call->correction))
        return pxe_refuse(PTXELEM_REASON_INVALID_ARGUMENT, "correction", 0, 0,
                          "correction is %g; expected a finite number", call->correction);

    pxe_reduce_problem problem = {.op = call->op, .cell = row->cell, .x = call->x, .partner = call->partner};
    PXE_TRY(pxe_check_axes(&problem.axes, call->axes, x));
    problem.length = pxe_reduced_count(call->x, problem.axes);
    if (problem.length == 0 && row->needs_elements) return refuse_empty_axis(&problem);
    for (int k = 0; k < PXE_REDUCE_OUTPUTS; k++)
        if (call->outputs[k]) PXE_TRY(check_output(&problem, operands, k, row, options));

    const pxe_operand *y = &operands[call->outputs[0] ? 0 : 1];
    problem.constants = (pxe_reduce_constants){
        .keep = row->keep,
        .flip = row->flip,
        .bias = row->bias,
        .divisor = call->op->divides ? fmax((double)problem.length - call->correction, 0) : 1,
        .conjugates = !call->x->conjugate != !y->tensor->conjugate,
    };
    if (call->partner && !call->partner->conjugate != !call->x->conjugate) { /* x*conj(p) is conj(conj(x)*p) */
        problem.constants.flip = UINT64_C(1) << 63;
        problem.constants.conjugates ^= 1;
    }
    return pxe_run(&(pxe_job){
        .options = options,
        .operands = operands,
        .operand_count = PXE_COUNT(operands),
        .body = y->count ? pxe_reduce_emit : NULL,
        .problem = &problem,
        .accumulator = row->accumulator,
        .order_dependent = call->op->adds,
        .needs_slack = true,
    });
}
