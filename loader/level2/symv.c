#include "level2/product.h"

/* Splits leave sums of columns and tiles leave sums of lines. A result has those of one kind from the diagonal on, and
 * those of the other up to it. With the first kind first, its slots are one run. */
static void reserve_slots(pxe_sink *sink, pxe_product *product, const pxe_level2_choice *choice)
{
    pxe_level2_partials *partials = pxe_product_reserve(sink, product, choice->splits + choice->tiles);
    bool splits_first = product->a.matrix.side > 0;
    partials->last = (uint32_t)(splits_first ? choice->splits : choice->tiles);
    partials->split_slot = splits_first ? 0 : partials->last;
    partials->tile_slot = splits_first ? partials->last : 0;
    partials->first_shift = pxe_log2(splits_first ? choice->chunk : choice->tile);
    partials->last_shift = pxe_log2(splits_first ? choice->tile : choice->chunk);
}

static ptxelem_status emit(pxe_sink *sink, const void *problem)
{
    const pxe_product_call *call = problem;
    pxe_product product;
    pxe_product_describe(&product, call, call->a->fill == PTXELEM_UPPER ? PTXELEM_UPPER : PTXELEM_LOWER);
    pxe_level2_choice choice;
    if (pxe_level2_choose_singles(&choice, sink, &product.a, 1))
        return pxe_product_launch_singles(sink, &product,
                                          choice.is_deep ? pxe_symv_deep_kernels : pxe_symv_shallow_kernels, &choice);

    choice = pxe_level2_choose_symv(sink, &product.a);
    if (choice.tiles * choice.splits > 1) reserve_slots(sink, &product, &choice);
    return pxe_product_launch(sink, &product, pxe_symv_kernels, &choice);
}

ptxelem_status ptxelem_symv(const ptxelem_tensor *y, const ptxelem_tensor *alpha, const ptxelem_tensor *a,
                            const ptxelem_tensor *x, const ptxelem_tensor *beta, const ptxelem_options *options)
{
    const ptxelem_tensor *tensors[] = {y, a, x, alpha, beta};
    return pxe_report("symv", pxe_product_run(tensors, PXE_LEVEL2_SYMMETRIC, pxe_symv_kernels, emit, options));
}
