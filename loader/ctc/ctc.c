/* Checking a call, and describing its operands to the kernels. */
#include "ctc/ctc.h"

#include <inttypes.h>
#include <stdlib.h>

#include "loss/params.h"
#include "loss/total.h"
#include "tensor/dtype.h"
#include "tensor/layout.h"
#include "tensor/overlap.h"

enum { LOSS, GRAD, LOG_PROBS, TARGETS, INPUT_LENGTHS, TARGET_LENGTHS, INCOMING, OPERANDS };

static ptxelem_status check_tensor(pxe_operand *operand, int least_rank, int most_rank, const ptxelem_options *options)
{
    PXE_TRY(pxe_check_in_memory(operand, options));
    PXE_TRY(pxe_check_rank(operand, least_rank, most_rank));
    const ptxelem_tensor *x = operand->tensor;
    for (int axis = 0; axis < x->rank; axis++)
        if (x->shape[axis] >= PXE_INDEX_LIMIT)
            return pxe_refuse(PTXELEM_REASON_SIZE_OVERFLOW, operand->name, x->shape[axis], PXE_INDEX_LIMIT - 1,
                              "%s has extent %" PRId64 " on axis %d; expected less than 2^30", operand->name,
                              x->shape[axis], axis);
    return pxe_check_full(operand);
}

static ptxelem_status check_indices(pxe_operand *operand, int least_rank, const ptxelem_options *options)
{
    PXE_TRY(check_tensor(operand, least_rank, least_rank + 1, options));
    return pxe_check_index_dtype(operand);
}

static ptxelem_status check_samples(const pxe_operand *operand, int64_t given, int64_t samples)
{
    if (given == samples) return PTXELEM_OK;
    return pxe_refuse(PTXELEM_REASON_SHAPE_MISMATCH, operand->name, given, samples,
                      "%s has %" PRId64 " samples, but log_probs has %" PRId64, operand->name, given, samples);
}

static ptxelem_status check_inputs(pxe_ctc_problem *problem, pxe_operand *operands, int64_t blank,
                                   const ptxelem_options *options)
{
    PXE_TRY(check_tensor(&operands[LOG_PROBS], 2, 3, options));
    const ptxelem_tensor *x = operands[LOG_PROBS].tensor, *targets = operands[TARGETS].tensor;
    PXE_TRY(pxe_check_dtype_among(&operands[LOG_PROBS], PXE_FLOATS));
    problem->cell = pxe_ctc_cells;
    while ((int32_t)problem->cell->dtype != x->dtype) problem->cell++;
    int64_t samples = x->rank == 3 ? x->shape[1] : 1, classes = x->shape[x->rank - 1];
    if (blank < 0 || blank >= classes)
        return pxe_refuse(PTXELEM_REASON_INVALID_ARGUMENT, "blank", blank, classes - 1,
                          "blank is %" PRId64 "; expected one of the %" PRId64 " classes", blank, classes);

    PXE_TRY(check_indices(&operands[TARGETS], 1, options));
    if (targets->rank == 2) PXE_TRY(check_samples(&operands[TARGETS], targets->shape[0], samples));
    for (int k = INPUT_LENGTHS; k <= TARGET_LENGTHS; k++) {
        PXE_TRY(check_indices(&operands[k], 0, options));
        PXE_TRY(check_samples(&operands[k], operands[k].count, samples));
    }
    problem->is_concatenated = targets->rank == 1 && samples != 1;
    problem->arguments.extents = (pxe_ctc_extents){(uint32_t)x->shape[0], (uint32_t)samples, (uint32_t)classes,
                                                   (uint32_t)blank, (uint32_t)targets->shape[targets->rank - 1]};
    int64_t most_labels = PTXELEM_MAX_SIZE / pxe_max(x->shape[0], 1), labels = pxe_ctc_all_labels(problem);
    if (labels <= most_labels) return PTXELEM_OK;
    return pxe_refuse(PTXELEM_REASON_SIZE_OVERFLOW, "targets", labels, most_labels,
                      "targets has %" PRId64 " labels; expected at most %" PRId64 " with this many frames", labels,
                      most_labels);
}

static ptxelem_status check_outputs(pxe_operand *operands, const pxe_ctc_problem *problem, int32_t reduction,
                                    const ptxelem_options *options)
{
    ptxelem_tensor batch = {.rank = operands[LOG_PROBS].tensor->rank - 2,
                            .shape = {problem->arguments.extents.samples}};
    pxe_operand unreduced = {.tensor = &batch, .name = "the batch"};
    pxe_loss_form form = {(ptxelem_loss_reduction)reduction, problem->cell->dtype, &unreduced};
    PXE_TRY(pxe_loss_check_loss(&operands[LOSS], &form, options));
    PXE_TRY(pxe_loss_check_incoming(&operands[INCOMING], &form, options));
    if (operands[GRAD].tensor) {
        PXE_TRY(check_tensor(&operands[GRAD], 2, 3, options));
        PXE_TRY(pxe_check_dtype(&operands[GRAD], form.dtype));
        PXE_TRY(pxe_check_shape(&operands[GRAD], &operands[LOG_PROBS]));
    }
    return pxe_check_outputs_apart(operands, OPERANDS, 1 << GRAD, 1 << LOG_PROBS);
}

/* In bytes. An axis that is absent or has one element has a step of 0. An empty tensor's may wrap, and is not used. */
static int64_t step_of(const ptxelem_tensor *x, int axis)
{
    return axis < 0 || x->shape[axis] <= 1 ? 0 : (int64_t)((uint64_t)x->strides[axis] * pxe_dtypes[x->dtype].size);
}

static pxe_ctc_scores scores_of(const ptxelem_tensor *x)
{
    return (pxe_ctc_scores){(uintptr_t)x->data, step_of(x, 0), x->rank == 3 ? step_of(x, 1) : 0,
                            step_of(x, x->rank - 1)};
}

static pxe_ctc_list list_of(const ptxelem_tensor *x)
{
    return (pxe_ctc_list){(uintptr_t)x->data, step_of(x, x->rank - 1), pxe_dtypes[x->dtype].size};
}

/* The kernel counts elements in 32 bits, from the lowest. */
static ptxelem_status describe_losses(pxe_ctc_losses *losses, const pxe_operand *loss, double divisor)
{
    const ptxelem_tensor *y = loss->tensor;
    int64_t stride = loss->count > 1 ? y->strides[0] : 0, span = llabs(stride) * (loss->count - 1);
    if (span > UINT32_MAX)
        return pxe_refuse(PTXELEM_REASON_SIZE_OVERFLOW, loss->name, span, UINT32_MAX,
                          "loss spans %" PRId64 " elements; expected less than 2^32", span);
    losses->to = pxe_loss_destination_at(loss->low, y->dtype, divisor);
    losses->start = stride < 0 ? (uint32_t)span : 0;
    losses->stride = (uint32_t)stride;
    return PTXELEM_OK;
}

static ptxelem_status describe(pxe_ctc_problem *problem, const pxe_operand *operands, const ptxelem_loss_params *params)
{
    pxe_ctc_arguments *arguments = &problem->arguments;
    const ptxelem_tensor *targets = operands[TARGETS].tensor, *incoming = params->incoming;
    bool is_mean = params->reduction == PTXELEM_LOSS_MEAN;
    double divisor = is_mean ? arguments->extents.samples : 1;
    problem->is_reduced = params->reduction != PTXELEM_LOSS_NONE;
    problem->has_loss = operands[LOSS].tensor && operands[LOSS].count;
    problem->has_grad = operands[GRAD].tensor && operands[GRAD].count;

    if (problem->has_grad) arguments->grad = scores_of(operands[GRAD].tensor);
    arguments->log_probs = scores_of(operands[LOG_PROBS].tensor);
    arguments->targets = (pxe_ctc_targets){list_of(targets), step_of(targets, targets->rank - 2), .starts = 0};
    arguments->input_lengths = list_of(operands[INPUT_LENGTHS].tensor);
    arguments->target_lengths = list_of(operands[TARGET_LENGTHS].tensor);
    arguments->losses.per_label = is_mean;
    arguments->losses.zero_infinity = (params->flags & PTXELEM_LOSS_ZERO_INFINITY) != 0;
    bool is_immediate = incoming && incoming->kind == PTXELEM_IMMEDIATE;
    if (incoming && !is_immediate) arguments->incoming.values = list_of(incoming);
    if (problem->has_grad) arguments->incoming.scale = (is_immediate ? pxe_loss_real(incoming) : 1) / divisor;
    return problem->has_loss ? describe_losses(&arguments->losses, &operands[LOSS], divisor) : PTXELEM_OK;
}

static ptxelem_status run(pxe_operand *operands, const ptxelem_loss_params *params, const ptxelem_options *options)
{
    static const pxe_loss_takes takes = {.fields = PXE_LOSS_BLANK, .flags = PTXELEM_LOSS_ZERO_INFINITY};
    pxe_loss_settings settings;
    pxe_ctc_problem problem = {NULL};
    PXE_TRY(pxe_check_options(&options));
    PXE_TRY(pxe_check_strategy(options, 0));
    PXE_TRY(pxe_loss_check_params(&settings, params, &takes));
    PXE_TRY(pxe_loss_check_some_output(operands, LOG_PROBS));
    operands[INCOMING].tensor = settings.given->incoming;
    PXE_TRY(check_inputs(&problem, operands, settings.blank, options));
    PXE_TRY(check_outputs(operands, &problem, settings.given->reduction, options));
    PXE_TRY(describe(&problem, operands, settings.given));
    return pxe_run(&(pxe_job){
        .options = options,
        .operands = operands,
        .operand_count = OPERANDS,
        .body = problem.has_loss || problem.has_grad ? pxe_ctc_emit : NULL,
        .problem = &problem,
        .accumulator = pxe_loss_accumulator(problem.cell->dtype),
    });
}

ptxelem_status ptxelem_ctc_loss(const ptxelem_tensor *loss, const ptxelem_tensor *grad, const ptxelem_tensor *log_probs,
                                const ptxelem_tensor *targets, const ptxelem_tensor *input_lengths,
                                const ptxelem_tensor *target_lengths, const ptxelem_loss_params *params,
                                const ptxelem_options *options)
{
    pxe_operand operands[OPERANDS] = {
        [LOSS] = {loss, "loss", .written = true},
        [GRAD] = {grad, "grad", .written = true},
        [LOG_PROBS] = {.tensor = log_probs, .name = "log_probs"},
        [TARGETS] = {.tensor = targets, .name = "targets"},
        [INPUT_LENGTHS] = {.tensor = input_lengths, .name = "input_lengths"},
        [TARGET_LENGTHS] = {.tensor = target_lengths, .name = "target_lengths"},
    };
    return pxe_report("ctc_loss", run(operands, params, options));
}
