/* The updates of rank k and 2k. */
#include "gemm/describe.h"
#include "gemm/packed.h"
#include "level3/level3.h"
#include "map/map.h"

/* A full c that is not read is computed as its lower triangle, and stored twice. */
static pxe_gemm_problem with_mirror(const pxe_gemm_problem *problem)
{
    pxe_gemm_problem p = *problem;
    if (pxe_gemm_fill_of_d(&p) != PTXELEM_FULL || pxe_gemm_has_beta(&p)) return p;
    p.above = 1;
    p.before = p.d;
    p.before.row_stride = p.d.column_stride;
    p.before.column_stride = p.d.row_stride;
    return p;
}

static ptxelem_status emit_syrk(pxe_sink *sink, const pxe_gemm_problem *problem, const void *force)
{
    pxe_gemm_problem p = with_mirror(problem);
    p.a.relation = p.b.relation = PXE_GEMM_TWINS;
    return pxe_gemm_emit(sink, &p, force);
}

/* Matrices in scratch, one for each entry of the batch, that are contiguous in the same way as `model`. */
static pxe_gemm_matrix lay_out(const pxe_gemm_problem *p, const pxe_gemm_matrix *model, uint8_t dtype, int64_t columns)
{
    bool is_across = pxe_gemm_is_across(model);
    int64_t size = pxe_dtypes[dtype].size, pitch = pxe_gemm_line_pitch(dtype, is_across ? p->m : columns);
    int64_t entry = pitch * (is_across ? columns : p->m);
    return (pxe_gemm_matrix){
        .row_stride = is_across ? size : pitch,
        .column_stride = is_across ? pitch : size,
        .batch_strides = {entry, entry * p->inner},
        .dtype = dtype,
    };
}

/* A narrow c is rounded once. So either a and b are joined for one product, or the first product is kept in f32. */
static bool joins(const pxe_gemm_problem *p) { return p->k <= p->m / 2; }

static pxe_gemm_matrix scratch_matrix(const pxe_gemm_problem *p)
{
    return joins(p) ? lay_out(p, &p->a, p->a.dtype, 3 * (int64_t)p->k) : lay_out(p, &p->d, PTXELEM_F32, p->n);
}

static size_t scratch_of(const pxe_sink *sink, const pxe_gemm_problem *p)
{
    (void)sink;
    if (pxe_gemm_sum_type(p->d.dtype) == p->d.dtype) return 0;
    return (size_t)(scratch_matrix(p).batch_strides[1] * p->outer);
}

/* a*b' + b*a' is [a b] times [b a]', and both are parts of [a b a]. */
static ptxelem_status emit_joined(pxe_sink *sink, pxe_gemm_problem *p, pxe_gemm_matrix joined, const void *force)
{
    pxe_gemm_matrix parts[] = {joined, joined, joined};
    for (size_t i = 0; i < PXE_COUNT(parts); i++) {
        parts[i].address += i * p->k * (uint64_t)joined.column_stride;
        ptxelem_tensor to = pxe_gemm_view_of(p, &parts[i], p->m),
                       from = pxe_gemm_view_of(p, i == 1 ? &p->b : &p->a, p->m);
        PXE_TRY(pxe_map_emit_copy(sink, &to, &from));
    }
    p->a = parts[0];
    p->b = parts[1];
    p->k *= 2;
    return pxe_gemm_emit(sink, p, force);
}

/* The first product goes to `between`, and the second adds to it. */
static ptxelem_status emit_in_turn(pxe_sink *sink, pxe_gemm_problem *p, pxe_gemm_matrix between, const void *force)
{
    pxe_gemm_problem first = *p;
    first.a = p->b;
    first.b = p->a;
    first.d = between;
    first.before = (pxe_gemm_matrix){0};
    PXE_TRY(pxe_gemm_emit(sink, &first, force));
    p->terms[0] = between;
    p->terms[0].role = PXE_GEMM_ADDEND;
    p->term_count = 1;
    return pxe_gemm_emit(sink, p, force);
}

static ptxelem_status emit_by_plain_kernels(pxe_sink *sink, const pxe_gemm_problem *problem, const void *force)
{
    pxe_gemm_problem p = with_mirror(problem);
    size_t used = sink->scratch_used, bytes = scratch_of(sink, &p);
    if (!bytes) return emit_in_turn(sink, &p, p.d, force);
    pxe_gemm_matrix scratch = scratch_matrix(&p);
    scratch.address = pxe_scratch(sink, bytes);
    PXE_TRY((joins(&p) ? emit_joined : emit_in_turn)(sink, &p, scratch, force));
    sink->scratch_used = used;
    return PTXELEM_OK;
}

/* Two launches may be faster, on a kernel that does not take partners, as those of the math modes. But they need room
 * for one part of the batch. */
static bool prefers_one_launch(const pxe_sink *sink, const pxe_gemm_problem *whole, const pxe_gemm_problem *half)
{
    size_t all = scratch_of(sink, half), part = all / half->inner / half->outer;
    if (part < PXE_LEVEL3_LEAST_SCRATCH) part = PXE_LEVEL3_LEAST_SCRATCH;
    if (all > sink->scratch_budget && part > sink->scratch_budget) return true;
    return pxe_gemm_outlook_of(sink, whole).clocks <= 2 * pxe_gemm_outlook_of(sink, half).clocks;
}

static ptxelem_status emit_placed_syr2k(pxe_sink *sink, const pxe_gemm_problem *problem, const void *force)
{
    pxe_gemm_problem half = with_mirror(problem), whole = half;
    whole.a.relation = whole.b.relation = PXE_GEMM_PARTNERS;
    const pxe_gemm_variant *forced = force ? ((const pxe_gemm_force *)force)->variant : NULL;
    bool is_at_once = forced ? forced->a_may_have_structure : prefers_one_launch(sink, &whole, &half);
    bool is_short = problem->k <= PXE_GEMM_MAX_EXTENT / 2; /* kernels count the terms of both halves */
    if ((is_at_once && is_short) || !problem->k) return pxe_gemm_emit(sink, &whole, force);
    return pxe_level3_emit_in_parts(sink, problem,
                                    &(pxe_level3_parts){scratch_of, emit_by_plain_kernels, .context = force});
}

static ptxelem_status emit_syr2k(pxe_sink *sink, const pxe_gemm_problem *problem, const void *force)
{
    return pxe_gemm_visit_at_any_alignment(sink, problem, emit_placed_syr2k, force);
}

ptxelem_status pxe_syrk_forced(bool has_b, const ptxelem_gemm_problem *given, const pxe_gemm_force *force,
                               const ptxelem_options *options)
{
    pxe_level3_call call;
    PXE_TRY(pxe_level3_check_update(&call, has_b, given, options));
    return pxe_level3_run(&call, has_b ? emit_syr2k : emit_syrk, force);
}

ptxelem_status ptxelem_syrk(const ptxelem_tensor *c, const ptxelem_tensor *alpha, const ptxelem_tensor *a,
                            const ptxelem_tensor *beta, const ptxelem_options *options)
{
    ptxelem_gemm_problem given = {c, alpha, a, .beta = beta};
    return pxe_report("syrk", pxe_syrk_forced(false, &given, NULL, options));
}

ptxelem_status ptxelem_syr2k(const ptxelem_tensor *c, const ptxelem_tensor *alpha, const ptxelem_tensor *a,
                             const ptxelem_tensor *b, const ptxelem_tensor *beta, const ptxelem_options *options)
{
    ptxelem_gemm_problem given = {c, alpha, a, b, .beta = beta};
    return pxe_report("syr2k", pxe_syrk_forced(true, &given, NULL, options));
}
