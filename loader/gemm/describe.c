#include "gemm/describe.h"

#include <inttypes.h>
#include <string.h>

ptxelem_status pxe_gemm_check_extent(const pxe_operand *x, int x_back, const pxe_operand *y, int y_back)
{
    int64_t given = pxe_gemm_from_end(x->tensor, x_back), expected = pxe_gemm_from_end(y->tensor, y_back);
    const char *axes[] = {"", "columns", "rows"};
    if (given != expected)
        return pxe_refuse(PTXELEM_REASON_SHAPE_MISMATCH, x->name, given, expected,
                          "%s has %" PRId64 " %s, but %s has %" PRId64 " %s", x->name, given, axes[x_back], y->name,
                          expected, axes[y_back]);
    if (given <= PXE_GEMM_MAX_EXTENT) return PTXELEM_OK;
    return pxe_refuse(PTXELEM_REASON_SIZE_OVERFLOW, x->name, given, PXE_GEMM_MAX_EXTENT,
                      "%s has %" PRId64 " %s; the limit is %" PRId64, x->name, given, axes[x_back],
                      PXE_GEMM_MAX_EXTENT);
}

void pxe_gemm_begin(pxe_gemm_call *call, const ptxelem_tensor *d, int64_t k)
{
    uint32_t m = (uint32_t)pxe_gemm_from_end(d, 2), n = (uint32_t)pxe_gemm_from_end(d, 1);
    call->problem = (pxe_gemm_problem){m, n, (uint32_t)k, 1, 1, INT32_MIN, INT32_MAX, .factor_count = 1};
    call->batch.rank = d->rank - 2;
    call->batch.operand_count = PXE_GEMM_MATRICES;
    for (int axis = 0; axis < call->batch.rank; axis++) call->batch.extents[axis] = pxe_gemm_from_end(d, axis + 3);
    for (int slot = 0; slot < PXE_GEMM_MATRICES; slot++) call->batch.operands[slot] = (pxe_strides){.size = 1};
}

void pxe_gemm_describe(pxe_gemm_call *call, int slot, const pxe_operand *operand, const void *array)
{
    const ptxelem_tensor *x = operand->tensor;
    int64_t size = pxe_dtypes[x->dtype].size, strides[PTXELEM_MAX_RANK] = {0};
    for (int back = 1; back <= x->rank && operand->count; back++)
        strides[back - 1] = pxe_gemm_from_end(x, back) > 1 ? x->strides[x->rank - back] * size : 0;
    if (array) strides[2] = sizeof(void *);

    bool is_b = slot == PXE_GEMM_SLOT_B;
    *pxe_gemm_matrix_at(&call->problem, slot) = (pxe_gemm_matrix){
        .row_stride = strides[!is_b],
        .column_stride = strides[is_b],
        .dtype = (uint8_t)x->dtype,
        .is_conjugate = x->conjugate != 0,
        .is_indirect = array != NULL,
    };
    pxe_strides *in_batch = &call->batch.operands[slot];
    in_batch->address = (uintptr_t)(array ? array : x->data);
    if (!in_batch->address) in_batch->address = PXE_GEMM_NOWHERE;
    memcpy(in_batch->strides, strides + 2, sizeof strides - 2 * sizeof *strides);
}

void pxe_gemm_describe_term(pxe_gemm_call *call, const pxe_operand *operand, const void *array, uint8_t role)
{
    pxe_gemm_problem *p = &call->problem;
    pxe_gemm_describe(call, PXE_GEMM_SLOT_TERMS + p->term_count, operand, array);
    p->terms[p->term_count++].role = role;
}

ptxelem_status pxe_gemm_check_scalar(pxe_level2_scalar *scalar, pxe_operand *operand, ptxelem_dtype sum_type,
                                     double if_absent, const ptxelem_options *options)
{
    if (!operand->tensor) {
        ptxelem_tensor value = ptxelem_real(if_absent);
        return pxe_encode_immediate(scalar->value, &value, sum_type, operand->name);
    }
    pxe_scalar_types types = {sum_type, sum_type, sum_type};
    PXE_TRY(pxe_check_scalar(scalar->value, &scalar->size, operand, &types, options));
    scalar->conjugate = scalar->size && operand->tensor->conjugate;
    return PTXELEM_OK;
}

static bool is_immediate_zero(const pxe_level2_scalar *scalar, ptxelem_dtype dtype)
{
    uint64_t magnitudes = dtype == PTXELEM_F32 || dtype == PTXELEM_C64 ? 0x7fffffff7fffffff : INT64_MAX;
    return !scalar->size && !((scalar->value[0] | scalar->value[1]) & magnitudes);
}

ptxelem_status pxe_gemm_check_scalars(pxe_gemm_problem *p, pxe_operand *alpha, pxe_operand *beta,
                                      const ptxelem_options *options)
{
    ptxelem_dtype sum_type = pxe_gemm_sum_type(p->a.dtype);
    PXE_TRY(pxe_gemm_check_scalar(&p->factors[0], alpha, sum_type, 1, options));
    if (is_immediate_zero(&p->factors[0], sum_type)) p->k = 0;
    return pxe_gemm_check_scalar(&p->beta, beta, sum_type, 0, options);
}

bool pxe_gemm_has_beta(const pxe_gemm_problem *p)
{
    return !is_immediate_zero(&p->beta, pxe_gemm_sum_type(p->a.dtype));
}

bool pxe_gemm_is_plain(const pxe_gemm_problem *p, uint8_t dtype)
{
    const pxe_gemm_matrix *c = p->terms;
    if (pxe_dtypes[dtype].size == 1) dtype = PTXELEM_BF16;
    bool has_one_factor = p->factor_count == 1 && !p->factors[0].size && !p->has_d_scale;
    if (!has_one_factor || is_immediate_zero(p->factors, pxe_gemm_sum_type(dtype))) return false;
    if (p->activation >= PTXELEM_GELU && pxe_dtypes[dtype].size > 2) return false;
    if (p->before.dtype || p->d.dtype != dtype || p->d.is_conjugate) return false;
    if (p->term_count != 1) return !p->term_count;
    bool is_added = c->role == PXE_GEMM_TIMES_BETA ? !p->beta.size && pxe_gemm_has_beta(p) : c->role == PXE_GEMM_ADDEND;
    return is_added && c->dtype == dtype && !c->is_conjugate;
}
