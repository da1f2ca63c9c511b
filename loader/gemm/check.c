/* From the caller's views to a pxe_gemm_call, refusing all that is wrong with them. */
#include "gemm/describe.h"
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

static void describe(const checker *c, int slot, int index)
{
    pxe_gemm_describe(c->call, slot, &c->operands[index], c->arrays[index]);
}

static void add_term(const checker *c, int index, uint8_t role)
{
    pxe_gemm_describe_term(c->call, &c->operands[index], c->arrays[index], role);
}

static ptxelem_status check_scale_scalar(const checker *c, pxe_level2_scalar *scalar, int index)
{
    return pxe_gemm_check_scalar(scalar, &c->operands[index], c->sum_type, 1, c->options);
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
    PXE_TRY(pxe_gemm_check_extent(b, 2, a, 1));
    PXE_TRY(pxe_gemm_check_extent(a, 2, d, 2));
    PXE_TRY(pxe_gemm_check_extent(b, 1, d, 1));

    int64_t m = pxe_gemm_from_end(d->tensor, 2), n = pxe_gemm_from_end(d->tensor, 1),
            k = pxe_gemm_from_end(a->tensor, 1);
    c->shape = count >= 0 ? (ptxelem_tensor){.rank = 3, .shape = {count, m, n}} : *d->tensor;
    PXE_TRY(check_shape(c, PXE_GEMM_D, m, n, "the batch"));
    PXE_TRY(check_shape(c, PXE_GEMM_A, m, k, "d"));
    PXE_TRY(check_shape(c, PXE_GEMM_B, k, n, "d"));

    pxe_gemm_begin(c->call, &c->shape, k);
    c->call->is_empty = !d->count || !count;
    describe(c, PXE_GEMM_SLOT_A, PXE_GEMM_A);
    describe(c, PXE_GEMM_SLOT_B, PXE_GEMM_B);
    describe(c, PXE_GEMM_SLOT_D, PXE_GEMM_D);
    return pxe_gemm_check_scalars(&c->call->problem, &c->operands[PXE_GEMM_ALPHA], &c->operands[PXE_GEMM_BETA],
                                  c->options);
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
    if (scale->count == 1) return check_scale_scalar(c, &p->factors[p->factor_count++], index);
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
    bool is_read = pxe_gemm_has_beta(&c->call->problem);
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
        describe(c, PXE_GEMM_SLOT_BEFORE, PXE_GEMM_BEFORE);
    }
    p->has_d_scale = epilogue->d_scale != NULL;
    if (p->has_d_scale) PXE_TRY(check_scale_scalar(c, &p->d_scale, PXE_GEMM_D_SCALE));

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
    if (!call->is_empty) pxe_layout_simplify(&call->batch, PXE_GEMM_SLOT_D);
    return pxe_check_outputs_apart(operands, PXE_GEMM_OPERANDS, ~0U, 1 << PXE_GEMM_C);
}
