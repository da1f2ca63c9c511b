#include "sample.h"

#include <stdlib.h>
#include <string.h>

#include "level3/level3.h"

enum { A, B, D };
enum { OPERAND_ALIGNMENT = 1024 };
static const uintptr_t IMAGINED_POOL = (uintptr_t)1 << 40; /* for a shape, which needs addresses but no memory */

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

static ptxelem_tensor matrices(const product *p, int operand, const char *data)
{
    const int64_t sides[][2] = {[A] = {p->m, p->k}, [B] = {p->k, p->n}, [D] = {p->m, p->n}};
    const bool are_by_rows[] = {[A] = !p->a_is_across, [B] = p->b_is_across, [D] = !p->d_is_by_columns};
    ptxelem_dtype dtype = operand == D ? output_type(p) : (ptxelem_dtype)p->dtype;
    bool is_by_rows = are_by_rows[operand];
    int64_t pitch = sides[operand][is_by_rows] + p->gaps[operand];
    return ptxelem_strided(
        (void *)((uintptr_t)data + (uintptr_t)p->offsets[operand] * pxe_dtypes[dtype].size), dtype, 3,
        (int64_t[]){operand == A && p->shares_a ? 1 : p->batch, sides[operand][0], sides[operand][1]},
        (int64_t[]){pitch * sides[operand][!is_by_rows], is_by_rows ? pitch : 1, is_by_rows ? 1 : pitch});
}

static size_t bytes_of(const product *p, int operand)
{
    ptxelem_tensor x = matrices(p, operand, NULL);
    int64_t elements = p->offsets[operand] + x.shape[0] * x.strides[0];
    return (size_t)pxe_round_up(elements * pxe_dtypes[x.dtype].size, OPERAND_ALIGNMENT);
}

static bool has_b(const product *p) { return p->routine != SYRK && p->routine != TRMM; }

size_t input_bytes(const product *p) { return bytes_of(p, A) + (has_b(p) ? bytes_of(p, B) : 0); }
size_t output_bytes(const product *p) { return bytes_of(p, D); }

void make_call(call *c, const product *p, char *inputs, char *output)
{
    c->a = matrices(p, A, inputs);
    c->b = matrices(p, B, inputs + bytes_of(p, A));
    c->d = matrices(p, D, output);
    if (is_update(p)) c->b = ptxelem_transpose(&c->b, PTXELEM_TRANSPOSE);
    if (p->routine != GEMM) (is_update(p) ? &c->d : &c->a)->fill = p->is_upper ? PTXELEM_UPPER : PTXELEM_LOWER;
    c->bias = ptxelem_vector(inputs, output_type(p), p->n, 1);
    c->one = ptxelem_real(1);
    c->epilogue =
        (ptxelem_epilogue){.bias = p->has_bias ? &c->bias : NULL, .activation = p->has_gelu ? PTXELEM_GELU_TANH : 0};
    c->problem = (ptxelem_gemm_problem){&c->d, NULL,        &c->a, has_b(p) ? &c->b : NULL, p->has_c ? &c->one : NULL,
                                        NULL,  &c->epilogue};
}

ptxelem_status run_call(const call *c, const product *p, const pxe_gemm_force *force, const ptxelem_options *options)
{
    if (is_update(p)) return pxe_syrk_forced(has_b(p), &c->problem, force, options);
    if (p->routine == GEMM) return pxe_gemm_forced(1, &c->problem, NULL, force, options);
    return (p->routine == SYMM ? pxe_symm_forced : pxe_trmm_forced)(PTXELEM_LEFT, &c->problem, force, options);
}

static pxe_gemm_call check_call(const call *c, const product *p, const ptxelem_options *options)
{
    pxe_level3_call checked;
    pxe_operand operands[PXE_GEMM_OPERANDS];
    if (p->routine == GEMM) require(pxe_gemm_check(&checked.product, operands, &c->problem, NULL, 0, options));
    if (is_update(p)) require(pxe_level3_check_update(&checked, has_b(p), &c->problem, options));
    if (p->routine == SYMM) require(pxe_level3_check_symmetric(&checked, PTXELEM_LEFT, &c->problem, options));
    if (p->routine == TRMM)
        require(pxe_level3_check_triangular(&checked, &c->d, PTXELEM_LEFT, NULL, &c->a, PXE_LEVEL3_TYPES, options));
    pxe_gemm_problem *problem = &checked.product.problem;
    if (is_update(p)) problem->a.relation = problem->b.relation = has_b(p) ? PXE_GEMM_PARTNERS : PXE_GEMM_TWINS;
    problem->b.is_output = p->routine == TRMM;
    return checked.product;
}

static ptxelem_status note_shape(pxe_sink *sink, const pxe_gemm_problem *problem, const void *context)
{
    pxe_gemm_problem normal = *problem;
    pxe_gemm_normalise(&normal);
    **(pxe_gemm_shape *const *)context = pxe_gemm_shape_of(sink, &normal, (ptxelem_math)sink->options->math);
    return PTXELEM_OK;
}

pxe_gemm_shape shape_of(const product *p)
{
    call c;
    pxe_gemm_shape shape, *result = &shape;
    ptxelem_options options = {.plan_only = &(ptxelem_plan){0}, .math = p->math};
    make_call(&c, p, (char *)IMAGINED_POOL, (char *)(2 * IMAGINED_POOL));
    pxe_gemm_call checked = check_call(&c, p, &options);
    require(pxe_gemm_each_piece(&(pxe_sink){.options = &options}, &checked, note_shape, (const void *)&result));
    return shape;
}

pxe_sink sink_for(const ptxelem_device *device, const product *p)
{
    static const ptxelem_options options[] = {{.portable = 0}, {.portable = 1}};
    return (pxe_sink){.device = device, .options = &options[p->is_portable != 0], .scratch_budget = SIZE_MAX};
}

/* A line is the kernel's name, the numbers of the product and of the force, and the time. */
typedef union {
    struct {
        product of;
        int32_t is_transposed, cluster, splits, tail, packs_all, is_alone, trim;
    } named;
    int all[sizeof(product) / sizeof(int) + 7];
} numbers;

static char *read_numbers(numbers *n, char *text)
{
    for (size_t i = 0; i < PXE_COUNT(n->all); i++) n->all[i] = (int)strtol(text, &text, 10);
    return text;
}

void write_sample(FILE *to, sample s)
{
    const pxe_gemm_force *f = &s.force;
    numbers n = {{s.of, f->is_transposed, f->cluster, f->splits, f->tail, f->packs_all, f->is_alone, f->trim}};
    fputs(f->variant->kernel->name, to);
    for (size_t i = 0; i < PXE_COUNT(n.all); i++) fprintf(to, " %d", n.all[i]);
    fprintf(to, " %.2f\n", s.microseconds);
}

bool read_product(product *p, FILE *from)
{
    char line[256];
    numbers n = {0};
    while (!n.named.of.dtype && fgets(line, sizeof line, from)) read_numbers(&n, line);
    *p = n.named.of;
    return p->dtype;
}

bool read_sample(sample *s, FILE *from)
{
    char line[256], *rest = NULL;
    if (!fgets(line, sizeof line, from)) return false;
    const char *name = strtok_r(line, " ", &rest);
    numbers n;
    double microseconds = strtod(read_numbers(&n, rest), NULL);
    *s = (sample){n.named.of,
                  {NULL, n.named.splits, n.named.cluster, n.named.is_transposed, n.named.tail, n.named.packs_all,
                   n.named.is_alone, n.named.trim},
                  microseconds};
    for (const pxe_gemm_variant *v = pxe_gemm_variants; v < pxe_gemm_variants + pxe_gemm_variant_count; v++)
        if (v->kernel && s->microseconds > 0 && strcmp(v->kernel->name, name) == 0) s->force.variant = v;
    return true;
}
