/* Checking a call, and finding the kernels for its types. */
#include "softmax/softmax.h"

#include "tensor/dtype.h"
#include "tensor/overlap.h"

/* Nothing broadcasts, so every tensor is held to the rule for outputs. */
static ptxelem_status check_same_shape(pxe_operand operand, const pxe_operand *model)
{
    operand.written = true;
    return pxe_check_shape(&operand, model);
}

static ptxelem_status find_cell(const pxe_softmax_cell **found, const pxe_softmax_op *op, const pxe_operand *output,
                                const pxe_operand *input)
{
    int32_t from = input->tensor->dtype, to = output->tensor->dtype;
    const pxe_softmax_cell *end = op->cells + op->cell_count;
    PXE_TRY(pxe_check_dtype_among(input, PXE_FLOATS));
    for (*found = op->cells; *found < end; ++*found)
        if ((int32_t)(*found)->input_type == from && (int32_t)(*found)->output_type == to) return PTXELEM_OK;

    ptxelem_status status = pxe_check_dtype(output, (ptxelem_dtype)from);
    for (const pxe_softmax_cell *cell = op->cells; cell < end; cell++)
        if ((int32_t)cell->input_type == from && cell->output_type != cell->input_type)
            pxe_explain(" or %s", pxe_dtypes[cell->output_type].name);
    return status;
}

/* In memory, the scale has the type of any of the tensors, or is f32. */
static ptxelem_status check_scale(pxe_softmax_problem *problem, pxe_operand *operand, const ptxelem_options *options)
{
    const pxe_softmax_cell *cell = problem->cell;
    ptxelem_dtype own = cell->input_type == PTXELEM_F32 ? cell->output_type : cell->input_type;
    problem->scale.conjugate = 0;
    return pxe_check_scalar(problem->scale.value, &problem->scale.size, operand,
                            &(pxe_scalar_types){cell->accumulator, own, PTXELEM_F32}, options);
}

void pxe_softmax_lay_out(pxe_softmax_call *call)
{
    pxe_softmax_problem *problem = &call->problem;
    problem->output_count = 1;
    problem->tensor_count = call->count;
    problem->maps = true;
    problem->adds_rows = false;
    pxe_layout whole;
    pxe_layout_start(&whole, call->tensors[0]);
    for (int k = 0; k < call->count; k++) pxe_layout_add(&whole, call->tensors[k]);
    pxe_layout_part(&problem->kept, &problem->reduced, &whole, call->set);
    pxe_layout_simplify(&problem->kept, 0);
    pxe_layout_simplify(&problem->reduced, 0);
}

static ptxelem_status run(const pxe_softmax_op *op, const ptxelem_tensor *const *tensors, const ptxelem_axes *axes,
                          const ptxelem_tensor *scale, const ptxelem_options *options)
{
    static const ptxelem_tensor one = {.kind = PTXELEM_IMMEDIATE, .dtype = PTXELEM_F64, .as.real = {1, 0}};
    PXE_TRY(pxe_check_options(&options));

    int count = op->tensor_count;
    pxe_operand operands[PXE_SOFTMAX_MAX_TENSORS + 1] = {{NULL}};
    for (int k = 0; k < count; k++) {
        operands[k] = (pxe_operand){.tensor = tensors[k], .name = op->tensor_names[k], .written = k == 0};
        PXE_TRY(pxe_check_full_in_memory(&operands[k], options));
    }
    operands[count] = (pxe_operand){.tensor = scale ? scale : &one, .name = "scale"};

    const pxe_operand *output = &operands[0], *model = &operands[count - 1];
    pxe_softmax_call call;
    pxe_softmax_problem *problem = &call.problem;
    call.count = count;
    call.set = 0;
    for (int k = 0; k < count; k++) call.tensors[k] = tensors[k];
    PXE_TRY(pxe_check_axes(&call.set, axes, model));
    PXE_TRY(find_cell(&problem->cell, op, output, model));
    for (int k = 1; k < count; k++) PXE_TRY(pxe_check_dtype(&operands[k], problem->cell->input_type));
    for (int k = 0; k < count - 1; k++) PXE_TRY(check_same_shape(operands[k], model));
    PXE_TRY(check_scale(problem, &operands[count], options));
    for (int k = 1; k < count; k++) PXE_TRY(pxe_check_apart_or_same(output, &operands[k]));
    PXE_TRY(pxe_check_apart(output, &operands[count]));

    if (output->count) pxe_softmax_lay_out(&call);
    return pxe_run(&(pxe_job){
        .options = options,
        .operands = operands,
        .operand_count = (size_t)count + 1,
        .body = output->count ? pxe_softmax_emit_call : NULL,
        .problem = &call,
        .accumulator = problem->cell->accumulator,
    });
}

ptxelem_status pxe_softmax(const pxe_softmax_op *op, const ptxelem_tensor *const *tensors, const ptxelem_axes *axes,
                           const ptxelem_tensor *scale, const ptxelem_options *options)
{
    return pxe_report(op->name, run(op, tensors, axes, scale, options));
}
