/* Products of different sizes in one launch. Those that no grouped kernel takes run one after another. */
#include "gemm/launch.h"

/* A product with this many rounds of tiles loses little by itself, and gains from clusters and a tile that suits it. */
enum { ROUNDS_ALONE = 8 };

typedef struct {
    pxe_gemm_launch *launch;
    pxe_gemm_choice *last;
    int *count;                      /* of the problems gathered in the launch */
    const pxe_gemm_variant *variant; /* that is gathering; NULL for the rest */
    const pxe_gemm_force *force;
} gathering;

static const pxe_gemm_variant *variant_for(pxe_gemm_choice *c, const pxe_sink *sink, const pxe_gemm_problem *p,
                                           const pxe_gemm_force *force)
{
    pxe_gemm_shape shape = pxe_gemm_shape_of(p, (ptxelem_math)sink->options->math);
    const pxe_gemm_variant *forced = force ? force->variant : NULL;
    for (const pxe_gemm_variant *v = pxe_gemm_variants; v < pxe_gemm_variants + pxe_gemm_variant_count; v++) {
        if (!v->is_grouped || (forced && v != forced) || !pxe_gemm_choose_member(c, sink, &shape, v, !forced)) continue;
        return forced || c->whole < ROUNDS_ALONE * c->slots ? v : NULL;
    }
    return NULL;
}

static ptxelem_status flush(pxe_sink *sink, const gathering *g)
{
    int count = *g->count;
    *g->count = 0;
    return count ? pxe_gemm_start(sink, g->launch, g->last) : PTXELEM_OK;
}

static ptxelem_status gather(pxe_sink *sink, const pxe_gemm_problem *problem, const void *context)
{
    const gathering *g = context;
    pxe_gemm_problem *p = &g->launch->problems[*g->count];
    pxe_gemm_choice c;
    *p = *problem;
    pxe_gemm_normalise(p);
    if (variant_for(&c, sink, p, g->force) != g->variant) return PTXELEM_OK;
    if (!g->variant) {
        if (!g->force || !g->force->variant || !g->force->variant->is_grouped || !p->k)
            return pxe_gemm_emit(sink, problem, g->force);
        return pxe_refuse(PTXELEM_REASON_UNSUPPORTED_OPTION, "", 0, 0, "the forced kernel cannot take the product");
    }
    if (c.is_transposed) pxe_gemm_transpose(p);
    *g->last = c;
    PXE_TRY(pxe_gemm_add(g->launch, (*g->count)++, &c));
    return *g->count == g->variant->capacity ? flush(sink, g) : PTXELEM_OK;
}

static ptxelem_status note_variant(pxe_sink *sink, const pxe_gemm_problem *problem, const void *context)
{
    const gathering *g = context;
    pxe_gemm_problem p = *problem;
    pxe_gemm_normalise(&p);
    const pxe_gemm_variant *v = variant_for(g->last, sink, &p, g->force);
    g->count[v ? v - pxe_gemm_variants : pxe_gemm_variant_count]++;
    return PTXELEM_OK;
}

static ptxelem_status visit_all(pxe_sink *sink, const pxe_gemm_call *calls, size_t count, pxe_gemm_visitor *visit,
                                const gathering *g)
{
    for (size_t i = 0; i < count; i++)
        if (!calls[i].is_empty) PXE_TRY(pxe_gemm_each_piece(sink, &calls[i], visit, g));
    return PTXELEM_OK;
}

ptxelem_status pxe_gemm_emit_group(pxe_sink *sink, const pxe_gemm_call *calls, size_t count,
                                   const pxe_gemm_force *force)
{
    pxe_gemm_launch launch;
    pxe_gemm_choice last;
    int takers[PXE_GEMM_VARIANTS + 1] = {0}, gathered = 0;
    launch.gate = 0;
    PXE_TRY(visit_all(sink, calls, count, note_variant, &(gathering){.last = &last, .count = takers, .force = force}));
    for (int i = 0; i <= pxe_gemm_variant_count; i++) {
        if (!takers[i]) continue;
        gathering g = {&launch, &last, &gathered, i < pxe_gemm_variant_count ? &pxe_gemm_variants[i] : NULL, force};
        PXE_TRY(visit_all(sink, calls, count, gather, &g));
        PXE_TRY(flush(sink, &g));
    }
    return PTXELEM_OK;
}
