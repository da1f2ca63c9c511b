#include "sample.h"

#include <stdlib.h>
#include <string.h>

enum { OPERAND_ALIGNMENT = 1024 };

const double CLOCKS_PER_MICROSECOND = 1755;

void require(ptxelem_status status)
{
    if (status == PTXELEM_OK) return;
    fprintf(stderr, "%s\n", ptxelem_last_error()->message);
    exit(EXIT_FAILURE);
}

static ptxelem_dtype output_type(const product *p)
{
    return pxe_dtypes[p->dtype].size == 1 ? PTXELEM_BF16 : (ptxelem_dtype)p->dtype;
}

static size_t bytes_of(const product *p, int dtype, int64_t rows, int64_t columns)
{
    return (size_t)pxe_round_up(rows * columns * p->batch * pxe_dtypes[dtype].size, OPERAND_ALIGNMENT);
}

size_t input_bytes(const product *p) { return bytes_of(p, p->dtype, p->m, p->k) + bytes_of(p, p->dtype, p->k, p->n); }
size_t output_bytes(const product *p) { return bytes_of(p, (int)output_type(p), p->m, p->n); }

static ptxelem_tensor matrices(char *data, int dtype, int64_t batch, int64_t rows, int64_t columns, bool is_by_rows)
{
    return ptxelem_strided(data, (ptxelem_dtype)dtype, 3, (int64_t[]){batch, rows, columns},
                           (int64_t[]){rows * columns, is_by_rows ? columns : 1, is_by_rows ? 1 : rows});
}

void make_call(call *c, const product *p, char *inputs, char *output)
{
    c->a = matrices(inputs, p->dtype, p->shares_a ? 1 : p->batch, p->m, p->k, !p->a_is_across);
    c->b = matrices(inputs ? inputs + bytes_of(p, p->dtype, p->m, p->k) : NULL, p->dtype, p->batch, p->k, p->n,
                    p->b_is_across);
    c->d = matrices(output, (int)output_type(p), p->batch, p->m, p->n, true);
    c->bias = ptxelem_vector(inputs, output_type(p), p->n, 1);
    c->one = ptxelem_real(1);
    c->epilogue =
        (ptxelem_epilogue){.bias = p->has_bias ? &c->bias : NULL, .activation = p->has_gelu ? PTXELEM_GELU_TANH : 0};
    c->problem = (ptxelem_gemm_problem){&c->d, NULL, &c->a, &c->b, p->has_c ? &c->one : NULL, NULL, &c->epilogue};
}

static ptxelem_status note_shape(pxe_sink *sink, const pxe_gemm_problem *problem, const void *context)
{
    pxe_gemm_problem normal = *problem;
    pxe_gemm_normalise(&normal);
    **(pxe_gemm_shape *const *)context = pxe_gemm_shape_of(&normal, (ptxelem_math)sink->options->math);
    return PTXELEM_OK;
}

pxe_gemm_shape shape_of(const product *p)
{
    call c;
    pxe_gemm_call checked;
    pxe_operand operands[PXE_GEMM_OPERANDS];
    pxe_gemm_shape shape, *result = &shape;
    ptxelem_options options = {.plan_only = &(ptxelem_plan){0}, .math = p->math};
    make_call(&c, p, NULL, NULL);
    require(pxe_gemm_check(&checked, operands, &c.problem, NULL, 0, &options));
    require(pxe_gemm_each_piece(&(pxe_sink){.options = &options}, &checked, note_shape, (const void *)&result));
    return shape;
}

pxe_sink sink_for(const ptxelem_device *device, const product *p)
{
    static const ptxelem_options options[] = {{.portable = 0}, {.portable = 1}};
    return (pxe_sink){.device = device, .options = &options[p->is_portable != 0], .scratch_budget = SIZE_MAX};
}

static char *read_numbers(int *const *numbers, size_t count, char *text)
{
    for (size_t i = 0; i < count; i++) *numbers[i] = (int)strtol(text, &text, 10);
    return text;
}

/* A line is the kernel's name, these numbers, and the time. The product's come first. */
#define NUMBERS_OF(s)                                                                                                  \
    {                                                                                                                  \
        &(s).of.dtype, &(s).of.math, &(s).of.m, &(s).of.n, &(s).of.k, &(s).of.batch, &(s).of.shares_a,                 \
            &(s).of.a_is_across, &(s).of.b_is_across, &(s).of.has_c, &(s).of.has_bias, &(s).of.has_gelu,               \
            &(s).of.is_portable, &(s).force.is_transposed, &(s).force.cluster, &(s).force.splits, &(s).force.tail,     \
            &(s).force.packs_all, &(s).force.is_alone, &(s).force.trim                                                 \
    }

void write_sample(FILE *to, sample s)
{
    int *const numbers[] = NUMBERS_OF(s);
    fputs(s.force.variant->kernel->name, to);
    for (size_t i = 0; i < PXE_COUNT(numbers); i++) fprintf(to, " %d", *numbers[i]);
    fprintf(to, " %.2f\n", s.microseconds);
}

bool read_product(product *p, FILE *from)
{
    char line[256];
    sample s = {0};
    int *const numbers[] = NUMBERS_OF(s);
    while (!s.of.dtype && fgets(line, sizeof line, from)) read_numbers(numbers, sizeof *p / sizeof(int), line);
    *p = s.of;
    return p->dtype;
}

bool read_sample(sample *s, FILE *from)
{
    char line[256], *rest = NULL;
    if (!fgets(line, sizeof line, from)) return false;
    *s = (sample){0};
    const char *name = strtok_r(line, " ", &rest);
    int *const numbers[] = NUMBERS_OF(*s);
    s->microseconds = strtod(read_numbers(numbers, PXE_COUNT(numbers), rest), NULL);
    for (const pxe_gemm_variant *v = pxe_gemm_variants; v < pxe_gemm_variants + pxe_gemm_variant_count; v++)
        if (v->kernel && s->microseconds > 0 && strcmp(v->kernel->name, name) == 0) s->force.variant = v;
    return true;
}
