/* From the caller's views to a pxe_gemm_call, refusing all that is wrong with them. */
#include <inttypes.h>
#include <string.h>

#include "gemm/gemm.h"
#include "tensor/overlap.h"

#define BIT(name) (1U << PTXELEM_##name)
enum {
    FP8_TYPES = BIT(E4M3) | BIT(E5M2),
    TERM_TYPES = BIT(F16) | BIT(BF16) | BIT(F32),
    INPUT_TYPES = TERM_TYPES | FP8_TYPES | BIT(F64) | BIT(C64) | BIT(C128),
};

typedef struct {
    pxe_gemm_call *call;
    pxe_operand *operands;
    const ptxelem_options *options;
    const void *arrays[PXE_GEMM_OPERANDS]; /* of the operands that are indirect */
    ptxelem_tensor shape;                  /* of d, with the leading axis of an indirect call */
    ptxelem_dtype sum_type;
} checker;

static int64_t from_end(const ptxelem_tensor *x, int back) { return back <= x->rank ? x->shape[x->rank - back] : 1; }

static ptxelem_status check_tensor(checker *c, int index, int lowest_rank)
{
    pxe_operand *operand = &c->operands[index];
    if (c->arrays[index]) { /* its view stands for matrices that are somewhere else */
        PXE_TRY(pxe_require(operand->tensor, operand->name));
        ptxelem_tensor nowhere = *operand->tensor;
        nowhere.data = NULL;
        pxe_operand stand_in = {&nowhere, operand->name, .written = operand->written};
        PXE_TRY(pxe_check_in_memory(&stand_in, &(ptxelem_options){.plan_only = &(ptxelem_plan){0}}));
        operand->count = stand_in.count;
    } else {
        PXE_TRY(pxe_check_in_memory(operand, c->options));
    }
    PXE_TRY(pxe_check_full(operand));
    int rank = operand->tensor->rank;
    if (c->arrays[index] ? rank == 2 : rank >= lowest_rank) return PTXELEM_OK;
    return pxe_refuse(PTXELEM_REASON_INVALID_RANK, operand->name, rank, 2, "%s has rank %d; expected 2%s",
                      operand->name, rank, c->arrays[index] ? ", since it has an array" : " or more");
}

static ptxelem_status check_extent(const pxe_operand *x, int x_back, const pxe_operand *y, int y_back)
{
    int64_t given = from_end(x->tensor, x_back), expected = from_end(y->tensor, y_back);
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

/* The operand broadcasts to the batch axes of d and then `rows` and `columns`; or if it is written, has them. */
static ptxelem_status check_shape(const checker *c, int index, int64_t rows, int64_t columns, const char *model_name)
{
    ptxelem_tensor model = c->shape;
    model.shape[model.rank - 2] = rows;
    model.shape[model.rank - 1] = columns;
    pxe_operand operand = c->operands[index];
    operand.written &= !c->arrays[index];
    return pxe_check_shape(&operand, &(pxe_operand){.tensor = &model, .name = model_name});
}

static ptxelem_status check_type(const checker *c, int index, uint32_t with_f32_sums)
{
    return pxe_check_dtype_among(&c->operands[index], c->sum_type == PTXELEM_F32 ? with_f32_sums : 1U << c->sum_type);
}

static void describe(const checker *c, int slot, int index, uint8_t role)
{
    const ptxelem_tensor *x = c->operands[index].tensor;
    int64_t size = pxe_dtypes[x->dtype].size, strides[PTXELEM_MAX_RANK] = {0};
    for (int back = 1; back <= x->rank && c->operands[index].count; back++)
        strides[back - 1] = from_end(x, back) > 1 ? x->strides[x->rank - back] * size : 0;
    if (c->arrays[index]) strides[2] = sizeof(void *);

    bool is_b = index == PXE_GEMM_B;
    *pxe_gemm_matrix_at(&c->call->problem, slot) = (pxe_gemm_matrix){
        .row_stride = strides[!is_b],
        .column_stride = strides[is_b],
        .dtype = (uint8_t)x->dtype,
        .is_conjugate = x->conjugate != 0,
        .is_indirect = c->arrays[index] != NULL,
        .role = role,
    };
    pxe_strides *in_batch = &c->call->batch.operands[slot];
    in_batch->address = (uintptr_t)(c->arrays[index] ? c->arrays[index] : x->data);
    if (!in_batch->address) in_batch->address = PXE_GEMM_NOWHERE;
    memcpy(in_batch->strides, strides + 2, sizeof strides - 2 * sizeof *strides);
}

static void add_term(const checker *c, int index, uint8_t role)
{
    pxe_gemm_problem *p = &c->call->problem;
    describe(c, PXE_GEMM_MATRICES - (int)PXE_COUNT(p->terms) + p->term_count++, index, role);
}

static ptxelem_status check_scalar(const checker *c, pxe_level2_scalar *scalar, int index, double if_absent)
{
    pxe_operand *operand = &c->operands[index];
    if (!operand->tensor) {
        ptxelem_tensor value = ptxelem_real(if_absent);
        return pxe_encode_immediate(scalar->value, &value, c->sum_type, operand->name);
    }
    pxe_scalar_types types = {c->sum_type, c->sum_type, c->sum_type};
    PXE_TRY(pxe_check_scalar(scalar->value, &scalar->size, operand, &types, c->options));
    scalar->conjugate = scalar->size && operand->tensor->conjugate;
    return PTXELEM_OK;
}

static bool is_immediate_zero(const pxe_level2_scalar *scalar, ptxelem_dtype dtype)
{
    uint64_t magnitudes = dtype == PTXELEM_F32 || dtype == PTXELEM_C64 ? 0x7fffffff7fffffff : INT64_MAX;
    return !scalar->size && !((scalar->value[0] | scalar->value[1]) & magnitudes);
}

static ptxelem_status check_product(checker *c, int64_t count)
{
    pxe_operand *d = &c->operands[PXE_GEMM_D], *a = &c->operands[PXE_GEMM_A], *b = &c->operands[PXE_GEMM_B];
    PXE_TRY(check_tensor(c, PXE_GEMM_D, 2));
    PXE_TRY(check_tensor(c, PXE_GEMM_A, 2));
    PXE_TRY(check_tensor(c, PXE_GEMM_B, 2));
    PXE_TRY(pxe_check_dtype_among(a, INPUT_TYPES));
    bool is_fp8 = FP8_TYPES >> a->tensor->dtype & 1;
    PXE_TRY(pxe_check_dtype_among(b, is_fp8 ? FP8_TYPES : 1U << a->tensor->dtype));
    c->sum_type = pxe_gemm_sum_type(a->tensor->dtype);
    PXE_TRY(check_type(c, PXE_GEMM_D, TERM_TYPES | FP8_TYPES));
    PXE_TRY(check_extent(b, 2, a, 1));
    PXE_TRY(check_extent(a, 2, d, 2));
    PXE_TRY(check_extent(b, 1, d, 1));

    int64_t m = from_end(d->tensor, 2), n = from_end(d->tensor, 1), k = from_end(a->tensor, 1);
    c->shape = count >= 0 ? (ptxelem_tensor){.rank = 3, .shape = {count, m, n}} : *d->tensor;
    PXE_TRY(check_shape(c, PXE_GEMM_D, m, n, "the batch"));
    PXE_TRY(check_shape(c, PXE_GEMM_A, m, k, "d"));
    PXE_TRY(check_shape(c, PXE_GEMM_B, k, n, "d"));

    pxe_gemm_call *call = c->call;
    call->is_empty = !d->count || !count;
    call->problem =
        (pxe_gemm_problem){(uint32_t)m, (uint32_t)n, (uint32_t)k, 1, 1, INT32_MIN, INT32_MAX, .factor_count = 1};
    call->batch.rank = c->shape.rank - 2;
    call->batch.operand_count = PXE_GEMM_MATRICES;
    for (int axis = 0; axis < call->batch.rank; axis++) call->batch.extents[axis] = from_end(&c->shape, axis + 3);
    for (int slot = 0; slot < PXE_GEMM_MATRICES; slot++) call->batch.operands[slot] = (pxe_strides){.size = 1};
    describe(c, 0, PXE_GEMM_A, 0);
    describe(c, 1, PXE_GEMM_B, 0);
    describe(c, 3, PXE_GEMM_D, PXE_GEMM_DIRECT);

    pxe_gemm_problem *p = &call->problem;
    PXE_TRY(check_scalar(c, &p->factors[0], PXE_GEMM_ALPHA, 1));
    if (is_immediate_zero(&p->factors[0], c->sum_type)) p->k = 0;
    return check_scalar(c, &p->beta, PXE_GEMM_BETA, 0);
}

static ptxelem_status refuse_for_complex(const checker *c, const char *name, const char *what)
{
    if (pxe_dtypes[c->sum_type].class != PXE_COMPLEX) return PTXELEM_OK;
    return pxe_refuse(PTXELEM_REASON_UNSUPPORTED_TYPE, name, c->sum_type, 0, "a product of %s takes no %s",
                      pxe_dtypes[c->sum_type].name, what);
}

static ptxelem_status check_scale(checker *c, int index, int64_t rows, int64_t columns)
{
    pxe_operand *scale = &c->operands[index];
    pxe_gemm_problem *p = &c->call->problem;
    if (!scale->tensor) return PTXELEM_OK;
    PXE_TRY(pxe_check_operand(scale, c->options));
    if (scale->count == 1) return check_scalar(c, &p->factors[p->factor_count++], index, 1);
    PXE_TRY(refuse_for_complex(c, scale->name, "scale for each row or column"));
    PXE_TRY(pxe_check_full(scale));
    PXE_TRY(pxe_check_dtype(scale, c->sum_type));
    PXE_TRY(check_shape(c, index, rows, columns, index == PXE_GEMM_A_SCALE ? "a column of d" : "a row of d"));
    add_term(c, index, PXE_GEMM_FACTOR);
    return PTXELEM_OK;
}

static ptxelem_status check_addend(checker *c, int index)
{
    PXE_TRY(check_tensor(c, index, 0));
    PXE_TRY(check_type(c, index, TERM_TYPES));
    return check_shape(c, index, c->call->problem.m, c->call->problem.n, "d");
}

static ptxelem_status check_c(checker *c)
{
    bool is_read = !is_immediate_zero(&c->call->problem.beta, c->sum_type);
    bool is_given = c->operands[PXE_GEMM_C].tensor || c->arrays[PXE_GEMM_C];
    if (is_given) PXE_TRY(check_addend(c, PXE_GEMM_C));
    if (!is_read) return PTXELEM_OK;
    ptxelem_status status = is_given ? PTXELEM_OK : check_type(c, PXE_GEMM_D, TERM_TYPES);
    if (status != PTXELEM_OK) pxe_explain(", since it stands for c");
    add_term(c, is_given ? PXE_GEMM_C : PXE_GEMM_D, PXE_GEMM_TIMES_BETA);
    return status;
}

static ptxelem_status check_epilogue(checker *c, const ptxelem_epilogue *epilogue)
{
    pxe_gemm_problem *p = &c->call->problem;
    PXE_TRY(check_scale(c, PXE_GEMM_A_SCALE, p->m, 1));
    PXE_TRY(check_scale(c, PXE_GEMM_B_SCALE, 1, p->n));
    PXE_TRY(check_c(c));
    if (epilogue->bias) {
        PXE_TRY(check_addend(c, PXE_GEMM_BIAS));
        add_term(c, PXE_GEMM_BIAS, PXE_GEMM_ADDEND);
    }
    if (epilogue->before) {
        PXE_TRY(check_tensor(c, PXE_GEMM_BEFORE, 2));
        PXE_TRY(check_type(c, PXE_GEMM_BEFORE, TERM_TYPES | FP8_TYPES));
        PXE_TRY(check_shape(c, PXE_GEMM_BEFORE, p->m, p->n, "d"));
        describe(c, 2, PXE_GEMM_BEFORE, PXE_GEMM_DIRECT);
    }
    p->has_d_scale = epilogue->d_scale != NULL;
    if (p->has_d_scale) PXE_TRY(check_scalar(c, &p->d_scale, PXE_GEMM_D_SCALE, 1));

    if (epilogue->activation < 0 || epilogue->activation > PTXELEM_GELU_TANH)
        return pxe_refuse(PTXELEM_REASON_INVALID_ARGUMENT, "epilogue", epilogue->activation, PTXELEM_GELU_TANH,
                          "epilogue.activation is %d; expected 0 to %d", epilogue->activation, PTXELEM_GELU_TANH);
    if (epilogue->activation) PXE_TRY(refuse_for_complex(c, "epilogue", "activation"));
    p->activation = (uint8_t)epilogue->activation;
    for (size_t i = 0; i < PXE_COUNT(epilogue->reserved); i++)
        if (epilogue->reserved[i])
            return pxe_refuse(PTXELEM_REASON_INVALID_ARGUMENT, "epilogue", 0, 0, "epilogue.reserved is not zero");
    return PTXELEM_OK;
}

static ptxelem_status check_overlap(const pxe_operand *operands)
{
    for (int output = PXE_GEMM_D; output <= PXE_GEMM_BEFORE; output++)
        for (int other = output + 1; other < PXE_GEMM_OPERANDS && pxe_has_address(&operands[output]); other++)
            PXE_TRY(
                (other == PXE_GEMM_C ? pxe_check_apart_or_same : pxe_check_apart)(&operands[output], &operands[other]));
    return PTXELEM_OK;
}

ptxelem_status pxe_gemm_check(pxe_gemm_call *call, pxe_operand operands[PXE_GEMM_OPERANDS],
                              const ptxelem_gemm_problem *given, const ptxelem_gemm_arrays *arrays, int64_t count,
                              const ptxelem_options *options)
{
    static const ptxelem_epilogue none;
    static const char *const names[] = {"d",       "before",  "a",     "b",    "c",      "bias",
                                        "a_scale", "b_scale", "alpha", "beta", "d_scale"};
    const ptxelem_epilogue *e = given->epilogue ? given->epilogue : &none;
    const ptxelem_tensor *tensors[] = {given->d,   e->before,  given->a,     given->b,    given->c,  e->bias,
                                       e->a_scale, e->b_scale, given->alpha, given->beta, e->d_scale};
    for (int i = 0; i < PXE_GEMM_OPERANDS; i++)
        operands[i] = (pxe_operand){tensors[i], names[i], .written = i <= PXE_GEMM_BEFORE};

    checker c = {.call = call, .operands = operands, .options = options};
    if (arrays) {
        c.arrays[PXE_GEMM_D] = (const void *)arrays->d;
        c.arrays[PXE_GEMM_A] = (const void *)arrays->a;
        c.arrays[PXE_GEMM_B] = (const void *)arrays->b;
        c.arrays[PXE_GEMM_C] = (const void *)arrays->c;
    }
    PXE_TRY(check_product(&c, arrays ? count : -1));
    PXE_TRY(check_epilogue(&c, e));
    if (!call->is_empty) pxe_layout_simplify(&call->batch, 3);
    return check_overlap(operands);
}
