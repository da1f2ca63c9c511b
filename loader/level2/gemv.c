/* gemv, and trmv as the same product over a triangle. */
#include "level2/product.h"

/* A result of a triangle has terms only in the splits up to the diagonal, or in those from it on. */
static void keep_to_triangle(pxe_level2_partials *partials, const pxe_level2_form *a, int64_t chunk)
{
    if ((a->matrix.side > 0) == a->lines_are_rows) {
        partials->last = 0;
        partials->last_shift = pxe_log2(chunk);
    } else {
        partials->first_shift = pxe_log2(chunk);
    }
}

static ptxelem_status emit(pxe_sink *sink, const void *problem)
{
    const pxe_product_call *call = problem;
    pxe_product product;
    pxe_product_describe(&product, call, (ptxelem_triangle)call->a->fill);
    bool is_dots = product.a.lines_are_rows, is_triangle = product.a.matrix.side != 0;
    pxe_level2_choice choice;
    if (!is_triangle && pxe_level2_choose_singles(&choice, sink, &product.a, product.entries))
        return pxe_product_launch_singles(sink, &product,
                                          choice.is_deep ? pxe_gemv_deep_kernels : pxe_gemv_shallow_kernels, &choice);

    if (is_dots) product.arguments.matrix.is_wide &= product.x_is_wide;
    choice = pxe_level2_choose_product(sink, &product.a, product.entries);
    if (choice.ahead) /* never as far as the last tile, which may be short */
        product.arguments.ahead = (pxe_level2_ahead){choice.ahead * choice.tile * product.a.matrix.pitch,
                                                     (uint32_t)(choice.tiles - choice.ahead - 1)};

    /* trmv works in place, which is safe without scratch only within one block. */
    if (choice.splits > 1 || (is_triangle && choice.tiles > 1)) {
        pxe_level2_partials *partials = pxe_product_reserve(sink, &product, choice.splits);
        if (is_triangle) keep_to_triangle(partials, &product.a, choice.chunk);
    }
    return pxe_product_launch(sink, &product, is_dots ? pxe_gemv_dots_kernels : pxe_gemv_axpys_kernels, &choice);
}

ptxelem_status ptxelem_gemv(const ptxelem_tensor *y, const ptxelem_tensor *alpha, const ptxelem_tensor *a,
                            const ptxelem_tensor *x, const ptxelem_tensor *beta, const ptxelem_options *options)
{
    const ptxelem_tensor *tensors[] = {y, a, x, alpha, beta};
    return pxe_report("gemv", pxe_product_run(tensors, PXE_LEVEL2_BATCH, pxe_gemv_dots_kernels, emit, options));
}

static ptxelem_status trmv(const ptxelem_tensor *x, const ptxelem_tensor *a, const ptxelem_options *options)
{
    pxe_operand operands[] = {{.tensor = x, .name = "x", .written = true}, {.tensor = a, .name = "a"}};
    PXE_TRY(pxe_level2_check_matrix(&operands[1], PXE_LEVEL2_TRIANGULAR, pxe_gemv_dots_kernels, &options));
    PXE_TRY(pxe_level2_check_vector(&operands[0], &operands[1], PXE_LEVEL2_ROWS, false, options));
    pxe_product_call call = {x, a, x, .alpha = pxe_level2_one(a->dtype)};
    if (a->unit_diagonal) call.beta = call.alpha;
    return pxe_level2_run(operands, PXE_COUNT(operands), emit, &call, options);
}

ptxelem_status ptxelem_trmv(const ptxelem_tensor *x, const ptxelem_tensor *a, const ptxelem_options *options)
{
    return pxe_report("trmv", trmv(x, a, options));
}
