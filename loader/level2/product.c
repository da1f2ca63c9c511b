#include "level2/product.h"

#include "reduce/axes.h"

enum { Y, A, X, ALPHA, BETA, OPERANDS };
enum { NO_SLOTS_SHIFT = 63 };

/* The leading axes alone. */
static ptxelem_tensor batch_of(const ptxelem_tensor *x, int operand)
{
    ptxelem_tensor batch = *x;
    batch.rank -= operand == A ? 2 : 1;
    return batch;
}

static ptxelem_status check_batch(const pxe_operand *operands)
{
    ptxelem_tensor model = batch_of(operands[Y].tensor, Y);
    for (int k = A; k <= X; k++) {
        ptxelem_tensor own = batch_of(operands[k].tensor, k);
        ptxelem_status status = pxe_check_shape(&(pxe_operand){.tensor = &own, .name = operands[k].name},
                                                &(pxe_operand){.tensor = &model, .name = operands[Y].name});
        if (status == PTXELEM_OK) continue;
        pxe_explain(", in the axes of the batch");
        return status;
    }
    return PTXELEM_OK;
}

ptxelem_status pxe_product_run(const ptxelem_tensor *const tensors[5], pxe_level2_structure structure,
                               const pxe_level2_kernels kernels,
                               ptxelem_status (*body)(pxe_sink *sink, const void *call), const ptxelem_options *options)
{
    static const char *const names[OPERANDS] = {"y", "a", "x", "alpha", "beta"};
    pxe_operand operands[OPERANDS];
    for (int k = 0; k < OPERANDS; k++)
        operands[k] = (pxe_operand){.tensor = tensors[k], .name = names[k], .written = k == Y};

    bool is_batch = structure == PXE_LEVEL2_BATCH;
    PXE_TRY(pxe_level2_check_matrix(&operands[A], structure, kernels, &options));
    PXE_TRY(pxe_level2_check_vector(&operands[Y], &operands[A], PXE_LEVEL2_ROWS, is_batch, options));
    PXE_TRY(pxe_level2_check_vector(&operands[X], &operands[A], PXE_LEVEL2_COLUMNS, is_batch, options));
    PXE_TRY(check_batch(operands));

    int32_t dtype = tensors[A]->dtype;
    pxe_product_call call = {tensors[Y], tensors[A], tensors[X], .alpha = pxe_level2_one(dtype)};
    PXE_TRY(pxe_level2_check_scalar(&call.alpha, &operands[ALPHA], dtype, options));
    PXE_TRY(pxe_level2_check_scalar(&call.beta, &operands[BETA], dtype, options));
    if (operands[A].count == 0) call.alpha = (pxe_level2_scalar){.size = 0}; /* even an infinite one adds nothing */
    return pxe_level2_run(operands, OPERANDS, body, &call, options);
}

static void describe_batch(pxe_product *product, const pxe_product_call *call)
{
    pxe_level2_product *arguments = &product->arguments;
    const ptxelem_tensor batches[] = {batch_of(call->y, Y), batch_of(call->a, A), batch_of(call->x, X)};
    pxe_placement *placements[] = {&arguments->y, &arguments->a, &arguments->x};
    pxe_layout layout;
    pxe_layout_start(&layout, &batches[Y]);
    for (int k = Y; k <= X; k++) {
        pxe_layout_add(&layout, &batches[k]);
        layout.operands[k].address = placements[k]->address;
    }
    pxe_layout_simplify(&layout, A);
    product->entries = pxe_layout_count(&layout);
    if (product->entries > INT32_MAX) return; /* the launch refuses it */
    pxe_describe_numbering(&arguments->entries, &layout);
    for (int k = Y; k <= X; k++) pxe_describe_placement(placements[k], &layout, k);
}

/* Every entry of the batch starts a vector. */
static bool is_aligned(const pxe_placement *placement, const pxe_numbering *entries)
{
    uint64_t bits = placement->address | (uint64_t)placement->outer_stride;
    for (uint32_t axis = 0; axis < entries->inner_axes; axis++) bits |= (uint64_t)placement->strides[axis];
    return bits % PXE_LEVEL2_VECTOR_BYTES == 0;
}

void pxe_product_describe(pxe_product *product, const pxe_product_call *call, ptxelem_triangle fill)
{
    pxe_level2_form a = pxe_level2_form_of(call->a, fill);
    pxe_level2_vector y = pxe_level2_vector_of(call->y, a.is_reversed);
    pxe_level2_vector x = pxe_level2_vector_of(call->x, a.is_reversed);
    product->a = a;
    product->entries = 1;
    pxe_level2_product *arguments = &product->arguments;
    *arguments = (pxe_level2_product){
        .matrix = a.matrix,
        .alpha = call->alpha,
        .beta = call->beta,
        /* conj(a)*x is conj(a*conj(x)), which leaves the matrix as it is */
        .conjugate = {.x = !call->a->conjugate != !call->x->conjugate, call->a->conjugate, call->y->conjugate},
        .results = (uint64_t)pxe_level2_extent(call->a, PXE_LEVEL2_ROWS),
        .x_stride = x.stride,
        .y_stride = y.stride,
        .y.address = y.address,
        .a.address = a.address,
        .x.address = x.address,
    };
    if (call->y->rank > 1) describe_batch(product, call);
    arguments->matrix.is_wide &= is_aligned(&arguments->a, &arguments->entries);
    product->x_is_wide = x.stride == a.matrix.step && is_aligned(&arguments->x, &arguments->entries);
}

pxe_level2_partials *pxe_product_reserve(pxe_sink *sink, pxe_product *product, int64_t slots)
{
    int64_t pitch = pxe_level2_slot_pitch((int64_t)product->arguments.results);
    int64_t size = pxe_dtypes[pxe_level2_arithmetic(product->a.dtype)].size;
    product->arguments.partials = (pxe_level2_partials){
        .address = pxe_scratch(sink, (size_t)(product->entries * slots * pitch * size)),
        .pitch = (uint64_t)pitch,
        .slots = (uint32_t)slots,
        .first_shift = NO_SLOTS_SHIFT,
        .last_shift = NO_SLOTS_SHIFT,
        .last = (uint32_t)slots - 1,
    };
    return &product->arguments.partials;
}

ptxelem_status pxe_product_launch(pxe_sink *sink, pxe_product *product, const pxe_level2_kernels kernels,
                                  const pxe_level2_choice *choice)
{
    pxe_level2_product *arguments = &product->arguments;
    PXE_TRY(pxe_level2_launch(sink, kernels[product->a.dtype], arguments, &arguments->deal, choice));
    if (!arguments->partials.slots) return PTXELEM_OK;
    arguments->partials.admits_late = choice->admits_late;
    pxe_level2_choice merge =
        pxe_level2_choose_merge((int64_t)arguments->results, arguments->partials.slots, product->entries);
    return pxe_level2_launch(sink, pxe_gemv_merge_kernels[product->a.dtype], arguments, &arguments->deal, &merge);
}

ptxelem_status pxe_product_launch_singles(pxe_sink *sink, pxe_product *product, const pxe_level2_kernels kernels,
                                          const pxe_level2_choice *choice)
{
    /* The kernel's lines are rows. A symmetric matrix is its own transpose, and is turned to have the lower triangle.
     */
    pxe_level2_matrix *m = &product->arguments.matrix;
    if (m->side ? m->side < 0 : !product->a.lines_are_rows)
        *m = (pxe_level2_matrix){.lines = m->columns, .columns = m->lines, .pitch = m->step, .step = m->pitch};
    product->arguments.start = choice->start;
    if (choice->splits > 1) pxe_product_reserve(sink, product, choice->splits);
    return pxe_product_launch(sink, product, kernels, choice);
}
