/* Checking the call of a pointwise loss. */
#include "loss/pointwise.h"

#include <string.h>

#include "tensor/dtype.h"
#include "tensor/overlap.h"

/* The outputs that are sums have places of their own, before the operands of the map. */
enum { TOTAL, FOLDED, SUMS };

static ptxelem_status check_operands(pxe_operand *operands, const pxe_loss_group *group, const ptxelem_options *options)
{
    PXE_TRY(pxe_loss_check_some_output(operands, group->loss + 1));
    const pxe_operand *x = &operands[group->loss + 1];
    PXE_TRY(pxe_require(x->tensor, x->name));
    for (int k = 0; k < group->map.argument_count - 1; k++) {
        if (k == group->loss || (!operands[k].tensor && group->map.arguments[k].optional)) continue;
        PXE_TRY((&operands[k] == x ? pxe_check_in_memory : pxe_check_operand)(&operands[k], options));
        PXE_TRY(pxe_check_full(&operands[k]));
    }
    return pxe_check_dtype_among(x, PXE_FLOATS);
}

static void set_apart(pxe_operand *sum, pxe_operand *operand)
{
    *sum = *operand;
    *operand = (pxe_operand){.name = sum->name, .written = true};
}

/* The second gradient has the shape of its own input. If that is not the map's, the gradient is a sum. */
static ptxelem_status check_fold(pxe_operand *folded, pxe_operand *operands, const pxe_loss_group *group)
{
    pxe_operand *gradient = &operands[group->loss - 1];
    const pxe_operand *x = &operands[group->loss + 1], *input = &operands[group->fold.input];
    if (!group->fold.emit || !gradient->tensor) return PTXELEM_OK;
    PXE_TRY(pxe_check_shape(gradient, input));
    PXE_TRY(pxe_check_dtype(gradient, (ptxelem_dtype)x->tensor->dtype));
    size_t shape_bytes = (size_t)x->tensor->rank * sizeof x->tensor->shape[0];
    if (input->tensor->rank != x->tensor->rank || memcmp(input->tensor->shape, x->tensor->shape, shape_bytes) != 0)
        set_apart(folded, gradient);
    return PTXELEM_OK;
}

/* An unreduced loss, or else an incoming gradient for each element, may be wider than the inputs. */
static const pxe_map_row *find_row(const pxe_map_op *op, const pxe_operand *loss, const pxe_operand *incoming)
{
    int32_t dtype = loss[1].tensor->dtype, result = dtype;
    if (loss->tensor)
        result = loss->tensor->dtype;
    else if (incoming->tensor && incoming->count != 1)
        result = incoming->tensor->dtype;
    const pxe_map_row *row = op->rows;
    while (row->keys[PXE_MAP_KEY_T] != dtype || row->keys[PXE_MAP_KEY_U] != result) row++;
    return row;
}

/* Checks every operand against the first input, and then lets the first output lead if there is one. */
static ptxelem_status describe(pxe_map_problem *map, const pxe_operand *sums, int first_input)
{
    map->leader = first_input;
    PXE_TRY(pxe_map_describe(map));
    map->sources[first_input].mode = PXE_MAP_TENSOR; /* even if it is one element, so that it can lead */
    for (int k = first_input - 1; k >= 0; k--)
        if (map->operands[k].tensor) map->leader = k;

    for (const pxe_operand *sum = sums; sum < sums + SUMS; sum++)
        for (const pxe_operand *other = sum + 1; sum->tensor && other < map->operands + map->op->argument_count;
             other++)
            PXE_TRY(pxe_check_apart_or_same(sum, other));
    return PTXELEM_OK;
}

static double divisor_of(int32_t reduction, const pxe_operand *x)
{
    if (reduction == PTXELEM_LOSS_MEAN) return (double)x->count;
    return reduction == PTXELEM_LOSS_BATCHMEAN && x->tensor->rank ? (double)x->tensor->shape[0] : 1;
}

static pxe_loss_formula formula_of(const pxe_loss_kind *kind, const pxe_loss_settings *settings, double divisor)
{
    uint32_t flags = settings->given->flags;
    pxe_loss_formula formula = {
        .scale = 1 / divisor,
        .number = kind->formula + ((flags & ~(uint32_t)PTXELEM_LOSS_FULL) != 0),
        .is_full = flags & PTXELEM_LOSS_FULL,
    };
    if (kind->parameter) memcpy(&formula.parameter, (const char *)settings + kind->parameter, sizeof formula.parameter);
    return formula;
}

ptxelem_status pxe_loss_pointwise(const pxe_loss_kind *kind, const ptxelem_tensor *const *tensors,
                                  const ptxelem_loss_params *params, const ptxelem_options *options)
{
    const pxe_loss_group *group = kind->group;
    int count = group->map.argument_count;
    pxe_operand all[SUMS + PXE_MAP_MAX_OPERANDS], *operands = all + SUMS;
    pxe_operand *loss = &operands[group->loss], *x = loss + 1, *incoming = &operands[count - 1];
    all[TOTAL] = all[FOLDED] = (pxe_operand){.written = true};
    for (int k = 0; k < count; k++)
        operands[k] = (pxe_operand){tensors[k], group->map.arguments[k].name, .written = k <= group->loss};

    pxe_loss_settings settings;
    PXE_TRY(pxe_check_options(&options));
    PXE_TRY(pxe_check_strategy(options, 0));
    PXE_TRY(pxe_loss_check_params(&settings, params, &kind->takes));
    PXE_TRY(check_operands(operands, group, options));
    pxe_loss_form form = {(ptxelem_loss_reduction)settings.given->reduction, (ptxelem_dtype)x->tensor->dtype, x};
    PXE_TRY(pxe_loss_check_loss(loss, &form, options));
    PXE_TRY(pxe_loss_check_incoming(incoming, &form, options));
    PXE_TRY(check_fold(&all[FOLDED], operands, group));

    ptxelem_tensor scalar;
    if (form.reduction != PTXELEM_LOSS_NONE) {
        set_apart(&all[TOTAL], loss);
        if (incoming->tensor && incoming->tensor->rank) { /* like the loss, it may have more axes than x */
            scalar = *incoming->tensor;
            scalar.rank = 0;
            incoming->tensor = &scalar;
        }
    }

    pxe_map_source sources[PXE_MAP_MAX_OPERANDS];
    pxe_loss_problem problem = {
        .group = group,
        .map = {&group->map, find_row(&group->map, loss, incoming), operands, sources},
        .total = all[TOTAL].tensor,
        .divisor = divisor_of(form.reduction, x),
        .folded = all[FOLDED].tensor,
    };
    problem.formula = formula_of(kind, &settings, problem.divisor);
    PXE_TRY(describe(&problem.map, all, group->loss + 1));
    return pxe_run(&(pxe_job){
        .options = options,
        .operands = all,
        .operand_count = SUMS + (size_t)count,
        .body = all[FOLDED].count           ? group->fold.emit
                : x->count || problem.total ? pxe_loss_emit
                                            : NULL,
        .problem = &problem,
        .accumulator = problem.map.row->accumulator,
        .needs_slack = problem.folded,
    });
}
