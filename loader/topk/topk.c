/* Checking a call, and saying how its elements are ordered. */
#include "topk/topk.h"

#include <inttypes.h>
#include <string.h>

#include "tensor/dtype.h"
#include "tensor/overlap.h"

/* A 32-bit tail must also count the places before a row in its first vector. */
#define LONGEST_NARROW ((int64_t)UINT32_MAX - 16)

static ptxelem_status check_params(const ptxelem_topk_params **params)
{
    static const ptxelem_topk_params defaults;
    if (!*params) *params = &defaults;
    if (memcmp((*params)->reserved, defaults.reserved, sizeof defaults.reserved) == 0) return PTXELEM_OK;
    return pxe_refuse(PTXELEM_REASON_INVALID_ARGUMENT, "params", 0, 0, "params.reserved is not zero");
}

static ptxelem_status check_input(pxe_operand *x, const ptxelem_options *options)
{
    PXE_TRY(pxe_check_full_in_memory(x, options));
    return pxe_check_dtype_among(x, PXE_FLOATS | PXE_INTEGERS);
}

static ptxelem_status check_k(int64_t k, int axis, int64_t length)
{
    if (k < 0) return pxe_refuse(PTXELEM_REASON_INVALID_ARGUMENT, "k", k, 0, "k is %" PRId64 "; expected 0 or more", k);
    if (k <= length) return PTXELEM_OK;
    return pxe_refuse(PTXELEM_REASON_AXIS_SHORTER_THAN_K, "x", length, k,
                      "x has extent %" PRId64 " on axis %d; expected at least k, %" PRId64, length, axis, k);
}

/* Adds the output to the layout, or a blank if it was left out. */
static ptxelem_status check_output(pxe_layout *layout, pxe_operand *output, const pxe_operand *x, int axis, int64_t k,
                                   const ptxelem_options *options)
{
    ptxelem_tensor view;
    if (output->tensor) {
        PXE_TRY(pxe_check_operand(output, options));
        PXE_TRY(pxe_check_full(output));
        PXE_TRY(pxe_check_reduced_shape(&view, output, x, (pxe_axis_set)1 << axis, k));
        PXE_TRY(pxe_check_apart(output, x));
    }
    pxe_layout_add(layout, output->tensor ? &view : NULL);
    return PTXELEM_OK;
}

/* The kernels hold an element at the top of a word of `word_bits`. */
static pxe_topk_order order_of(const pxe_dtype *dtype, bool smallest, int word_bits, int64_t length)
{
    int padding = word_bits - 8 * dtype->size, length_bits = 64 - __builtin_clzll((uint64_t)length);
    uint64_t sign = (uint64_t)1 << (word_bits - 1), all = 2 * sign - 1, unit = (uint64_t)1 << padding;
    pxe_topk_order order = {
        .length = (uint64_t)length,
        .negative_below = sign,
        .nan = all,
        .direction = 1,
        .bias = dtype->class == PXE_UNSIGNED ? 0 : sign,
        .size = dtype->size,
        .lowest_key_digit = (uint32_t)(word_bits + padding),
        .highest_tail_digit = (uint32_t)((length_bits - 1) / PXE_TOPK_DIGIT_BITS * PXE_TOPK_DIGIT_BITS),
    };
    if (dtype->class == PXE_FLOAT) {
        uint64_t infinity = sign - (unit << dtype->mantissa_bits);
        order.negative_below = sign + infinity + 1;
        order.nan = infinity + unit;
    }
    if (smallest) {
        order.direction = all;
        order.bias = all - (unit - 1) - order.bias;
    }
    return order;
}

ptxelem_status pxe_topk(const ptxelem_tensor *values, const ptxelem_tensor *indices, const ptxelem_tensor *x, int axis,
                        int64_t k, const ptxelem_topk_params *params, const ptxelem_options *options,
                        int64_t longest_narrow)
{
    pxe_operand operands[] = {
        {values, "values", .written = true}, {indices, "indices", .written = true}, {x, "x", .written = false}};
    pxe_operand *value_output = &operands[0], *index_output = &operands[1], *input = &operands[2];
    PXE_TRY(pxe_check_options(&options));
    PXE_TRY(check_params(&params));
    if (!values && !indices)
        return pxe_refuse(PTXELEM_REASON_NULL_POINTER, "values", 0, 0, "values and indices are both NULL");
    PXE_TRY(check_input(input, options));
    PXE_TRY(pxe_check_axis(&axis, "axis", input));
    int64_t length = x->shape[axis];
    PXE_TRY(check_k(k, axis, length));

    pxe_layout whole;
    pxe_layout_start(&whole, x);
    pxe_layout_add(&whole, x);
    PXE_TRY(check_output(&whole, value_output, input, axis, k, options));
    PXE_TRY(check_output(&whole, index_output, input, axis, k, options));
    if (values) PXE_TRY(pxe_check_dtype(value_output, x->dtype));
    if (indices) PXE_TRY(pxe_check_indices(index_output, value_output, length));
    PXE_TRY(pxe_check_apart(value_output, index_output));

    pxe_topk_problem problem;
    bool has_work = k > 0 && input->count > 0;
    if (has_work) {
        const pxe_dtype *dtype = &pxe_dtypes[x->dtype];
        problem.kernels = &pxe_topk_widths[length > longest_narrow ? PXE_TOPK_WIDTHS - 1 : __builtin_ctz(dtype->size)];
        problem.order = order_of(dtype, params->smallest, 8 * problem.kernels->entry_size / 2, length);
        problem.length = length;
        problem.k = k;
        problem.unsorted = params->unsorted;
        pxe_layout_part(&problem.rows, &problem.axis, &whole, (pxe_axis_set)1 << axis);
        pxe_layout_simplify(&problem.rows, PXE_TOPK_X);
    }
    return pxe_run(&(pxe_job){
        .options = options,
        .operands = operands,
        .operand_count = PXE_COUNT(operands),
        .body = has_work ? pxe_topk_emit : NULL,
        .problem = &problem,
        .accumulator = x->dtype,
    });
}

ptxelem_status ptxelem_topk(const ptxelem_tensor *values, const ptxelem_tensor *indices, const ptxelem_tensor *x,
                            int axis, int64_t k, const ptxelem_topk_params *params, const ptxelem_options *options)
{
    return pxe_report("topk", pxe_topk(values, indices, x, axis, k, params, options, LONGEST_NARROW));
}
