#include "loss/params.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "tensor/dtype.h"

typedef struct {
    double lowest, highest;
    const char *words;
} range;

static const range finite_number = {-DBL_MAX, DBL_MAX, "a finite number"},
                   not_negative = {0, DBL_MAX, "a finite number, 0 or more"},
                   positive = {DBL_TRUE_MIN, DBL_MAX, "a finite number above 0"},
                   norm = {DBL_TRUE_MIN, INFINITY, "a number above 0"}, fraction = {0, 1, "0 to 1"};

static const ptxelem_loss_params defaults;

double pxe_loss_real(const ptxelem_tensor *immediate)
{
    if (immediate->dtype == PTXELEM_I64) return (double)immediate->as.integer;
    return immediate->dtype == PTXELEM_U64 ? (double)immediate->as.natural : immediate->as.real[0];
}

static ptxelem_status check_taken(const ptxelem_tensor *given, const char *name, bool is_taken)
{
    if (!given || is_taken) return PTXELEM_OK;
    return pxe_refuse(PTXELEM_REASON_INVALID_ARGUMENT, name, 0, 0, "this loss takes no %s; expected NULL", name);
}

static ptxelem_status check_real(const pxe_operand *immediate)
{
    if (immediate->tensor->dtype != PTXELEM_C128) return PTXELEM_OK;
    return pxe_refuse(PTXELEM_REASON_TYPE_MISMATCH, immediate->name, PTXELEM_C128, PTXELEM_F64,
                      "%s is complex; expected a real number", immediate->name);
}

static ptxelem_status check_immediate(const ptxelem_tensor *given, const char *name, bool is_taken)
{
    PXE_TRY(check_taken(given, name, is_taken));
    if (given->kind != PTXELEM_IMMEDIATE)
        return pxe_refuse(PTXELEM_REASON_INVALID_ARGUMENT, name, given->kind, PTXELEM_IMMEDIATE,
                          "%s is not an immediate; expected one from ptxelem_real or ptxelem_integer", name);
    pxe_operand operand = {.tensor = given, .name = name};
    PXE_TRY(pxe_check_operand(&operand, &(ptxelem_options){0}));
    return check_real(&operand);
}

static ptxelem_status take_real(double *value, const ptxelem_tensor *given, const char *name, bool is_taken,
                                const range *allowed)
{
    if (!given) return PTXELEM_OK;
    PXE_TRY(check_immediate(given, name, is_taken));
    *value = pxe_loss_real(given);
    if (*value >= allowed->lowest && *value <= allowed->highest) return PTXELEM_OK;
    return pxe_refuse(PTXELEM_REASON_INVALID_ARGUMENT, name, 0, 0, "%s is %g; expected %s", name, *value,
                      allowed->words);
}

static ptxelem_status take_integer(int64_t *value, const ptxelem_tensor *given, const char *name, bool is_taken)
{
    if (!given) return PTXELEM_OK;
    PXE_TRY(check_immediate(given, name, is_taken));
    uint64_t bits[2] = {0, 0};
    PXE_TRY(pxe_encode_immediate(bits, given, PTXELEM_I64, name));
    *value = (int64_t)bits[0];
    return PTXELEM_OK;
}

static ptxelem_status check_choices(const ptxelem_loss_params *params, const pxe_loss_takes *takes)
{
    int highest = takes->fields & PXE_LOSS_BATCHMEAN ? PTXELEM_LOSS_BATCHMEAN : PTXELEM_LOSS_NONE;
    if (params->reduction < 0 || params->reduction > highest)
        return pxe_refuse(PTXELEM_REASON_INVALID_ARGUMENT, "params", params->reduction, highest,
                          "params.reduction is %d; expected 0 to %d for this loss", params->reduction, highest);
    if (params->flags & ~takes->flags)
        return pxe_refuse(PTXELEM_REASON_INVALID_ARGUMENT, "params", params->flags, takes->flags,
                          "params.flags is %#x, but this loss takes only those in %#x", params->flags, takes->flags);
    if (memcmp(params->reserved, defaults.reserved, sizeof defaults.reserved) != 0)
        return pxe_refuse(PTXELEM_REASON_INVALID_ARGUMENT, "params", 0, 0, "params.reserved is not zero");
    return PTXELEM_OK;
}

ptxelem_status pxe_loss_check_params(pxe_loss_settings *settings, const ptxelem_loss_params *params,
                                     const pxe_loss_takes *takes)
{
    *settings = (pxe_loss_settings){
        .given = params ? params : &defaults,
        .beta = 1,
        .delta = 1,
        .margin = takes->margin,
        .eps = takes->eps,
        .p = takes->p,
        .ignore_index = -100,
        .class_axis = 1,
    };
    if (!params) return PTXELEM_OK;
    uint32_t fields = takes->fields;
    PXE_TRY(check_choices(params, takes));
    PXE_TRY(check_taken(params->weight, "weight", fields & PXE_LOSS_WEIGHT));
    PXE_TRY(check_taken(params->pos_weight, "pos_weight", fields & PXE_LOSS_POS_WEIGHT));
    PXE_TRY(take_real(&settings->beta, params->beta, "beta", fields & PXE_LOSS_BETA, &not_negative));
    PXE_TRY(take_real(&settings->delta, params->delta, "delta", fields & PXE_LOSS_DELTA, &positive));
    PXE_TRY(take_real(&settings->margin, params->margin, "margin", fields & PXE_LOSS_MARGIN, &finite_number));
    PXE_TRY(take_real(&settings->eps, params->eps, "eps", fields & PXE_LOSS_EPS, &not_negative));
    PXE_TRY(take_real(&settings->p, params->p, "p", fields & PXE_LOSS_P, &norm));
    PXE_TRY(take_real(&settings->label_smoothing, params->label_smoothing, "label_smoothing",
                      fields & PXE_LOSS_LABEL_SMOOTHING, &fraction));
    PXE_TRY(
        take_integer(&settings->ignore_index, params->ignore_index, "ignore_index", fields & PXE_LOSS_IGNORE_INDEX));
    PXE_TRY(take_integer(&settings->blank, params->blank, "blank", fields & PXE_LOSS_BLANK));
    return take_integer(&settings->class_axis, params->class_axis, "class_axis", fields & PXE_LOSS_CLASS_AXIS);
}

ptxelem_status pxe_loss_check_some_output(const pxe_operand *outputs, int count)
{
    for (int k = 0; k < count; k++)
        if (outputs[k].tensor) return PTXELEM_OK;
    return pxe_refuse(PTXELEM_REASON_NULL_POINTER, outputs[0].name, 0, 0, "every output is NULL");
}

ptxelem_status pxe_loss_check_dtype(const pxe_operand *operand, ptxelem_dtype dtype)
{
    ptxelem_dtype wide = pxe_loss_accumulator(dtype);
    if (operand->tensor->dtype == (int32_t)wide) return PTXELEM_OK;
    ptxelem_status status = pxe_check_dtype(operand, dtype);
    if (status != PTXELEM_OK && wide != dtype) pxe_explain(" or %s", pxe_dtypes[wide].name);
    return status;
}

static ptxelem_status check_against_form(pxe_operand *operand, const pxe_loss_form *form,
                                         const ptxelem_options *options)
{
    if (!operand->tensor) return PTXELEM_OK;
    PXE_TRY(pxe_check_operand(operand, options));
    if (operand->tensor->kind == PTXELEM_IMMEDIATE) return check_real(operand);
    PXE_TRY(pxe_check_full(operand));
    PXE_TRY(pxe_loss_check_dtype(operand, form->dtype));
    if (form->reduction == PTXELEM_LOSS_NONE) return pxe_check_shape(operand, form->unreduced);
    if (operand->count == 1) return PTXELEM_OK;
    return pxe_refuse(PTXELEM_REASON_SHAPE_MISMATCH, operand->name, operand->count, 1,
                      "%s has %" PRId64 " elements; expected 1, since the loss is reduced", operand->name,
                      operand->count);
}

ptxelem_status pxe_loss_check_loss(pxe_operand *loss, const pxe_loss_form *form, const ptxelem_options *options)
{
    *loss = (pxe_operand){loss->tensor, "loss", .written = true};
    return check_against_form(loss, form, options);
}

ptxelem_status pxe_loss_check_incoming(pxe_operand *incoming, const pxe_loss_form *form, const ptxelem_options *options)
{
    *incoming = (pxe_operand){incoming->tensor, "incoming", .written = false};
    return check_against_form(incoming, form, options);
}
