/* Checking a call, and laying out its rows. */
#include <inttypes.h>

#include "loss/total.h"
#include "rowloss/rowloss.h"
#include "tensor/dtype.h"
#include "tensor/overlap.h"

/* Positions among the operands. Those that a call lacks have no tensor. */
enum {
    LOSS,
    GRADIENTS,
    INPUTS = GRADIENTS + PXE_ROWLOSS_MAX_INPUTS,
    TARGETS = INPUTS + PXE_ROWLOSS_MAX_INPUTS,
    WEIGHT,
    INCOMING,
    OPERANDS
};
_Static_assert((int)OPERANDS == PXE_ROWLOSS_OPERANDS, "callers provide the array");

/* The first input gives the type, the rows and the classes. */
static ptxelem_status check_model(pxe_rowloss_problem *p, const pxe_operand *model)
{
    const ptxelem_tensor *x = model->tensor;
    PXE_TRY(pxe_check_dtype_among(model, PXE_FLOATS));
    PXE_TRY(pxe_check_rank(model, 1, PTXELEM_MAX_RANK));

    bool takes_axis = p->kind->takes.fields & PXE_LOSS_CLASS_AXIS;
    int64_t axis = p->settings.given->class_axis || (takes_axis && x->rank > 1) ? p->settings.class_axis : -1;
    p->axis = (int)pxe_max(INT32_MIN, pxe_min(axis, INT32_MAX));
    PXE_TRY(pxe_check_axis(&p->axis, "class_axis", model));
    p->accumulator = pxe_loss_accumulator(x->dtype);
    p->classes = x->shape[p->axis];
    p->rows = pxe_reduced_count(x, ~((pxe_axis_set)1 << p->axis));
    if (p->classes > PXE_INDEX_LIMIT || p->rows > PTXELEM_MAX_SIZE)
        return pxe_refuse(PTXELEM_REASON_SIZE_OVERFLOW, model->name, p->classes, PXE_INDEX_LIMIT,
                          "%s has %" PRId64 " rows of %" PRId64 " elements; expected at most 2^40 rows of 2^30",
                          model->name, p->rows, p->classes);
    return PTXELEM_OK;
}

static ptxelem_status check_like_model(pxe_operand *operand, const pxe_operand *model, const ptxelem_options *options)
{
    PXE_TRY(pxe_check_full_in_memory(operand, options));
    PXE_TRY(pxe_check_dtype(operand, (ptxelem_dtype)model->tensor->dtype));
    return pxe_check_shape(operand, model);
}

static ptxelem_status check_tensors(pxe_operand *operands, pxe_rowloss_problem *p, const ptxelem_options *options)
{
    const pxe_operand *model = &operands[INPUTS];
    PXE_TRY(pxe_check_full_in_memory(&operands[INPUTS], options));
    PXE_TRY(check_model(p, model));
    for (int k = 1; k < p->kind->input_count; k++) PXE_TRY(check_like_model(&operands[INPUTS + k], model, options));
    for (int k = 0; k < p->kind->gradient_count; k++) {
        if (!operands[GRADIENTS + k].tensor) continue;
        PXE_TRY(check_like_model(&operands[GRADIENTS + k], model, options));
        if (k > 0) PXE_TRY(pxe_check_shape(&operands[GRADIENTS + k], &operands[INPUTS + k]));
    }
    return PTXELEM_OK;
}

static ptxelem_status check_targets(pxe_operand *targets, const pxe_rowloss_problem *p, const pxe_operand *model,
                                    const pxe_operand *rows, const ptxelem_options *options)
{
    if (p->kind->targets == PXE_ROWLOSS_NO_TARGETS) return PTXELEM_OK;
    PXE_TRY(pxe_check_full_in_memory(targets, options));
    int32_t dtype = targets->tensor->dtype;
    bool has_signs = p->kind->targets == PXE_ROWLOSS_SIGNS;
    if (!has_signs || (dtype != model->tensor->dtype && dtype != (int32_t)p->accumulator)) {
        ptxelem_status status = pxe_check_indices(targets, NULL, p->classes);
        if (status != PTXELEM_OK && has_signs) pxe_explain(", or %s", pxe_dtypes[model->tensor->dtype].name);
        PXE_TRY(status);
    }
    return pxe_check_shape(targets, p->kind->targets == PXE_ROWLOSS_LABELS ? model : rows);
}

static ptxelem_status check_weight(pxe_operand *weight, const pxe_rowloss_problem *p, const ptxelem_options *options)
{
    if (!weight->tensor) return PTXELEM_OK;
    PXE_TRY(pxe_check_full_in_memory(weight, options));
    if (weight->tensor->dtype != (int32_t)p->accumulator)
        PXE_TRY(pxe_check_dtype(weight, (ptxelem_dtype)p->call->inputs[0]->dtype));
    ptxelem_tensor classes = {.rank = 1, .shape = {p->classes}};
    return pxe_check_shape(weight, &(pxe_operand){.tensor = &classes, .name = "a row"});
}

/* A gradient may be exactly one of the inputs. */
static ptxelem_tensor without_axis(const ptxelem_tensor *x, int axis)
{
    ptxelem_tensor rows = *x;
    rows.rank = x->rank - 1;
    for (int later = axis; later < rows.rank; later++) {
        rows.shape[later] = x->shape[later + 1];
        rows.strides[later] = x->strides[later + 1];
    }
    return rows;
}

static ptxelem_status check_operands(pxe_operand *operands, pxe_rowloss_problem *p, const ptxelem_options *options)
{
    const pxe_operand *model = &operands[INPUTS];
    PXE_TRY(pxe_loss_check_some_output(operands, INPUTS));
    PXE_TRY(check_tensors(operands, p, options));
    ptxelem_tensor shape = without_axis(model->tensor, p->axis);
    pxe_operand rows = {.tensor = &shape, .name = "the loss of each row"};
    pxe_loss_form form = {p->settings.given->reduction, (ptxelem_dtype)model->tensor->dtype, &rows};
    PXE_TRY(check_targets(&operands[TARGETS], p, model, &rows, options));
    PXE_TRY(check_weight(&operands[WEIGHT], p, options));
    PXE_TRY(pxe_loss_check_loss(&operands[LOSS], &form, options));
    PXE_TRY(pxe_loss_check_incoming(&operands[INCOMING], &form, options));
    return pxe_check_outputs_apart(operands, OPERANDS, ~(1U << LOSS), (1 << TARGETS) - (1 << INPUTS));
}

/* A gradient that is not wanted has a stand-in, which is never written. The classes keep their order. */
void pxe_rowloss_lay_out(pxe_rowloss_problem *p)
{
    const pxe_rowloss_call *call = p->call;
    pxe_softmax_problem *walk = &p->walk;
    const ptxelem_tensor *wanted = NULL;
    for (int k = 0; k < p->kind->gradient_count && !wanted; k++) wanted = call->gradients[k];
    walk->cell = &p->cell->walks;
    walk->maps = wanted;
    walk->adds_rows = call->loss && p->settings.given->reduction != PTXELEM_LOSS_NONE;
    walk->output_count = p->kind->gradient_count;
    walk->tensor_count = walk->output_count + p->kind->input_count;

    pxe_layout whole;
    pxe_layout_start(&whole, call->inputs[0]);
    const ptxelem_tensor *stand_in = wanted ? wanted : call->inputs[0];
    for (int k = 0; k < walk->output_count; k++)
        pxe_layout_add(&whole, call->gradients[k] ? call->gradients[k] : stand_in);
    for (int k = 0; k < p->kind->input_count; k++) pxe_layout_add(&whole, call->inputs[k]);
    bool has_lists = p->kind->targets == PXE_ROWLOSS_LABELS;
    if (has_lists) pxe_layout_add(&whole, call->targets);
    pxe_layout_part(&walk->kept, &walk->reduced, &whole, (pxe_axis_set)1 << p->axis);

    if (!has_lists) pxe_layout_add(&walk->kept, call->targets);
    pxe_layout_add(&walk->kept, p->settings.given->incoming);
    pxe_layout_add(&walk->kept, p->settings.given->reduction == PTXELEM_LOSS_NONE ? call->loss : NULL);
    pxe_layout_simplify(&walk->kept, 0);
}

/* No rows sum to 0, and their mean is NaN. */
static ptxelem_status emit_no_rows(pxe_sink *sink, const void *problem)
{
    const pxe_rowloss_problem *p = problem;
    const ptxelem_tensor *loss = p->call->loss;
    double divisor = p->settings.given->reduction == PTXELEM_LOSS_SUM ? 1 : 0;
    pxe_loss_partials none = {0, 0};
    pxe_loss_destination to = pxe_loss_destination_at((uintptr_t)loss->data, loss->dtype, divisor);
    return pxe_loss_finish(sink, to, p->accumulator, none, none);
}

ptxelem_status pxe_rowloss_check(pxe_rowloss_problem *p, pxe_operand operands[PXE_ROWLOSS_OPERANDS],
                                 const pxe_rowloss_kind *kind, const pxe_rowloss_call *call,
                                 const ptxelem_options *options)
{
    p->kind = kind;
    p->call = call;
    const pxe_rowloss_cell *kernels = kind->kernels;
    PXE_TRY(pxe_loss_check_params(&p->settings, call->params, &kind->takes));
    if (kind->adapt) PXE_TRY(kind->adapt(&kernels, &p->settings));
    if (!kernels->walks.rows.kernel) PXE_TRY(pxe_check_strategy(options, 0));

    const ptxelem_loss_params *given = p->settings.given;
    operands[LOSS] = (pxe_operand){call->loss, "loss", .written = true};
    operands[TARGETS] = (pxe_operand){call->targets, .name = kind->targets == PXE_ROWLOSS_SIGNS ? "target" : "targets"};
    operands[WEIGHT] = (pxe_operand){given->weight, .name = "weight"};
    operands[INCOMING] = (pxe_operand){given->incoming, .name = "incoming"};
    for (int k = 0; k < PXE_ROWLOSS_MAX_INPUTS; k++) {
        operands[GRADIENTS + k] = (pxe_operand){call->gradients[k], kind->gradient_names[k], .written = true};
        operands[INPUTS + k] = (pxe_operand){.tensor = call->inputs[k], .name = kind->input_names[k]};
    }
    PXE_TRY(check_operands(operands, p, options));

    int type = call->inputs[0]->dtype - PTXELEM_F16;
    p->cell = &kernels[type];
    p->count = kind->counters && given->reduction == PTXELEM_LOSS_MEAN ? kind->counters[type].count : NULL;
    p->divisor = 0;
    return PTXELEM_OK;
}

static ptxelem_status run(const pxe_rowloss_kind *kind, const pxe_rowloss_call *call, const ptxelem_options *options)
{
    pxe_rowloss_problem p;
    pxe_operand operands[OPERANDS];
    PXE_TRY(pxe_check_options(&options));
    PXE_TRY(pxe_rowloss_check(&p, operands, kind, call, options));
    if (p.rows) pxe_rowloss_lay_out(&p);
    return pxe_run(&(pxe_job){
        .options = options,
        .operands = operands,
        .operand_count = OPERANDS,
        .body = p.rows                 ? kind->body
                : operands[LOSS].count ? emit_no_rows
                                       : NULL,
        .problem = &p,
        .accumulator = p.accumulator,
    });
}

ptxelem_status pxe_rowloss(const pxe_rowloss_kind *kind, const pxe_rowloss_call *call, const ptxelem_options *options)
{
    return pxe_report(kind->name, run(kind, call, options));
}
