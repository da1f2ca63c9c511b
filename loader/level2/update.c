/* The rank updates: ger, syr and syr2. */
#include "level2/choose.h"

typedef struct {
    const ptxelem_tensor *a, *x, *y;
    const pxe_kernel *kernel;
    pxe_level2_scalar alpha;
} update_call;

static ptxelem_status emit(pxe_sink *sink, const void *problem)
{
    const update_call *call = problem;
    pxe_level2_form a = pxe_level2_form_of(call->a, (ptxelem_triangle)call->a->fill);
    pxe_level2_choice choice = pxe_level2_choose_update(&a);
    a.matrix.is_wide = choice.is_wide;
    pxe_level2_vector along = pxe_level2_vector_of(a.lines_are_rows ? call->y : call->x, a.is_reversed);
    pxe_level2_vector across = pxe_level2_vector_of(a.lines_are_rows ? call->x : call->y, a.is_reversed);
    pxe_level2_update arguments = {
        .matrix = a.matrix,
        .alpha = call->alpha,
        .a = a.address,
        .x = along.address,
        .y = across.address,
        .x_stride = along.stride,
        .y_stride = across.stride,
    };
    return pxe_level2_launch(sink, call->kernel, &arguments, &arguments.deal, &choice);
}

static ptxelem_status update(update_call call, const ptxelem_tensor *alpha, pxe_level2_structure structure,
                             const pxe_level2_kernels kernels, const ptxelem_options *options)
{
    pxe_operand operands[] = {{.tensor = call.a, .name = "a", .written = true},
                              {.tensor = call.x, .name = "x"},
                              {.tensor = call.y, .name = "y"},
                              {.tensor = alpha, .name = "alpha"}};
    PXE_TRY(pxe_level2_check_matrix(&operands[0], structure, kernels, &options));
    PXE_TRY(pxe_level2_check_vector(&operands[1], &operands[0], PXE_LEVEL2_ROWS, false, options));
    PXE_TRY(pxe_level2_check_vector(&operands[2], &operands[0], PXE_LEVEL2_COLUMNS, false, options));
    call.kernel = kernels[call.a->dtype];
    call.alpha = pxe_level2_one(call.a->dtype);
    PXE_TRY(pxe_level2_check_scalar(&call.alpha, &operands[3], call.a->dtype, options));
    return pxe_level2_run(operands, PXE_COUNT(operands), emit, &call, options);
}

ptxelem_status ptxelem_ger(const ptxelem_tensor *a, const ptxelem_tensor *alpha, const ptxelem_tensor *x,
                           const ptxelem_tensor *y, const ptxelem_options *options)
{
    update_call call = {.a = a, .x = x, .y = y};
    return pxe_report("ger", update(call, alpha, PXE_LEVEL2_GENERAL, pxe_ger_kernels, options));
}

ptxelem_status ptxelem_syr(const ptxelem_tensor *a, const ptxelem_tensor *alpha, const ptxelem_tensor *x,
                           const ptxelem_options *options)
{
    update_call call = {.a = a, .x = x, .y = x};
    return pxe_report("syr", update(call, alpha, PXE_LEVEL2_SYMMETRIC, pxe_ger_kernels, options));
}

ptxelem_status ptxelem_syr2(const ptxelem_tensor *a, const ptxelem_tensor *alpha, const ptxelem_tensor *x,
                            const ptxelem_tensor *y, const ptxelem_options *options)
{
    update_call call = {.a = a, .x = x, .y = y};
    return pxe_report("syr2", update(call, alpha, PXE_LEVEL2_SYMMETRIC, pxe_syr2_kernels, options));
}
