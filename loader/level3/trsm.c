/* The triangular solve. A triangle is one launch, or two smaller triangles with a GEMM between them. */
#include "level3/trsm.h"

#include "level2/level2.h"

typedef struct {
    pxe_sink *sink;
    const pxe_gemm_problem *p;
    const pxe_trsm_force *force;
} solver;

/* Rows of b, with their triangle on the diagonal of a. */
typedef struct {
    int64_t first, count;
} rows;

/* The general matrix whose first element is that one of x. */
static pxe_gemm_matrix from_element(pxe_gemm_matrix x, int64_t row, int64_t column)
{
    x.address += (uint64_t)(row * x.row_stride + column * x.column_stride);
    x.fill = PTXELEM_FULL;
    x.structure = PXE_GEMM_GENERAL;
    return x;
}

/* The kernels solve a lower triangle. An upper one is that with its rows and columns in reverse. */
static ptxelem_status substitute(const solver *s, const pxe_trsm_variant *v, rows r, bool scales)
{
    const pxe_gemm_problem *p = s->p;
    bool is_upper = p->a.fill == PTXELEM_UPPER;
    int64_t corner = is_upper ? r.first + r.count - 1 : r.first;
    int64_t strips = pxe_ceil_div(p->n, v->columns), chains = pxe_trsm_chains(v, p);
    int64_t tiles = chains * pxe_ceil_div(r.count, v->rows);
    if (tiles > INT32_MAX)
        return pxe_refuse(PTXELEM_REASON_GRID_TOO_LARGE, "b", tiles, INT32_MAX,
                          "b has %lld tiles, but a launch holds %d", (long long)tiles, INT32_MAX);
    pxe_trsm_solve arguments = {
        .a = from_element(p->a, corner, corner),
        .b = from_element(p->d, corner, 0),
        .alpha = p->factors[0],
        .scales = scales,
        .has_unit_diagonal = p->a.structure == PXE_GEMM_UNIT_TRIANGULAR,
        .m = (uint32_t)r.count,
        .n = p->n,
        .strips = (uint32_t)strips,
        .by_strips = pxe_divisor_for(strips),
        .inner = p->inner,
        .by_inner = pxe_divisor_for(p->inner),
        .chains = (uint32_t)chains,
        .by_chains = pxe_divisor_for(chains),
    };
    if (is_upper) {
        arguments.a.row_stride *= -1;
        arguments.a.column_stride *= -1;
        arguments.b.row_stride *= -1;
    }

    size_t used = s->sink->scratch_used;
    int64_t board_bytes = pxe_trsm_board_bytes(v, p, r.count);
    if (board_bytes) PXE_TRY(pxe_level2_take_board(s->sink, &arguments.board, board_bytes));
    s->sink->scratch_used = used;
    return pxe_emit(s->sink, &(pxe_launch){v->kernel, &arguments, .grid = {(uint32_t)pxe_ceil_div(tiles, v->teams)},
                                           (uint32_t)(board_bytes ? v->chain_shared_bytes : v->shared_bytes)});
}

/* b[unknown] = beta*b[unknown] - a[unknown, known]*b[known] */
static ptxelem_status eliminate(const solver *s, rows unknown, rows known, pxe_level2_scalar beta)
{
    pxe_gemm_problem update = *s->p;
    update.m = (uint32_t)unknown.count;
    update.k = (uint32_t)known.count;
    update.a = from_element(update.a, unknown.first, known.first);
    update.b = from_element(update.b, 0, known.first);
    update.d = update.terms[0] = from_element(update.d, unknown.first, 0);
    update.terms[0].role = PXE_GEMM_TIMES_BETA;
    update.term_count = 1;
    update.beta = beta;
    update.factors[0] = (pxe_level2_scalar){0};
    ptxelem_tensor minus_one = ptxelem_real(-1);
    PXE_TRY(pxe_encode_immediate(update.factors[0].value, &minus_one, update.a.dtype, "alpha"));
    return pxe_gemm_emit(s->sink, &update, NULL);
}

/* If `scales`, the first launch to write a row multiplies it by alpha. The last is always a substitution, which writes
 * zeros if alpha is 0, whatever the GEMMs have left. */
static ptxelem_status solve(const solver *s, rows r, bool scales)
{
    const pxe_trsm_variant *v = pxe_trsm_choose(s->sink, s->p, r.count, s->force);
    if (v) return substitute(s, v, r, scales);
    if (r.count == 1)
        return pxe_refuse(PTXELEM_REASON_UNSUPPORTED_DEVICE, "", 0, 0, "no kernel of trsm fits on %s",
                          s->sink->device->name);

    int64_t cut = pxe_trsm_cut(r.count);
    rows top = {r.first, cut}, bottom = {r.first + cut, r.count - cut};
    bool is_upper = s->p->a.fill == PTXELEM_UPPER;
    rows earlier = is_upper ? bottom : top, later = is_upper ? top : bottom;
    PXE_TRY(solve(s, earlier, scales));
    PXE_TRY(eliminate(s, later, earlier, scales ? s->p->factors[0] : pxe_level2_one(s->p->a.dtype)));
    return solve(s, later, false);
}

static ptxelem_status emit(pxe_sink *sink, const pxe_gemm_problem *p, const void *force)
{
    if (!p->k) return pxe_gemm_emit(sink, p, NULL); /* alpha is 0, and a product of nothing writes zeros */
    return solve(&(solver){sink, p, force}, (rows){0, p->m}, true);
}

ptxelem_status pxe_trsm_forced(const ptxelem_tensor *b, ptxelem_side side, const ptxelem_tensor *alpha,
                               const ptxelem_tensor *a, const pxe_trsm_force *force, const ptxelem_options *options)
{
    pxe_level3_call call;
    PXE_TRY(pxe_level3_check_triangular(&call, b, side, alpha, a, PXE_LEVEL3_SOLVED_TYPES, options));
    return pxe_level3_run(&call, emit, force);
}

ptxelem_status ptxelem_trsm(const ptxelem_tensor *b, ptxelem_side side, const ptxelem_tensor *alpha,
                            const ptxelem_tensor *a, const ptxelem_options *options)
{
    return pxe_report("trsm", pxe_trsm_forced(b, side, alpha, a, NULL, options));
}
