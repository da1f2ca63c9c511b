/* Products of different sizes in one launch. Those of one kind, which is a type and a layout, can share a kernel. */
#include "core/alignments.h"
#include "gemm/launch.h"

enum { NO_KIND = INT32_MAX };

typedef struct {
    const pxe_gemm_variant *forced;
    int32_t kind, next_kind; /* that is being gathered, and the lowest above it that has been seen */
    int count;
    pxe_gemm_shape shapes[PXE_GEMM_GROUP];
    pxe_gemm_launch launch;
} gathering;

/* Only the Hopper loop cannot take operands that are not aligned. */
static int32_t kind_of(const pxe_gemm_shape *shape)
{
    int32_t types = shape->a.type * PXE_DTYPE_COUNT + shape->b.type, orders = 2 * shape->a.order + shape->b.order;
    bool suits_hopper = pxe_dtypes[shape->a.type].size < sizeof(float) && shape->a.is_aligned && shape->b.is_aligned;
    return shape->k ? (types * 4 + orders) * 2 + suits_hopper : 0;
}

static ptxelem_status emit_alone(pxe_sink *sink, const void *problem) { return pxe_gemm_emit(sink, problem, NULL); }

/* For a plan without addresses: what the member would run alone, or in another group. */
static ptxelem_status try_other_company(pxe_sink *sink, const pxe_gemm_problem *p, const pxe_gemm_shape *shape)
{
    pxe_gemm_choice unused;
    for (const pxe_gemm_variant *v = pxe_gemm_variants; v < pxe_gemm_variants + pxe_gemm_variant_count; v++)
        if (v->is_grouped && pxe_gemm_choose_member(&unused, sink, shape, v)) PXE_TRY(pxe_preload(sink, v->kernel));
    return pxe_rehearse(sink, emit_alone, p);
}

static ptxelem_status flush(pxe_sink *sink, gathering *g)
{
    int count = g->count;
    g->count = 0;
    const pxe_gemm_variant *v = !g->kind ? NULL : g->forced ? g->forced : pxe_gemm_choose_group(sink, g->shapes, count);
    pxe_gemm_choice choices[PXE_GEMM_GROUP];
    int64_t items = 0;
    for (int i = 0; i < count && v; i++) {
        bool fits =
            pxe_gemm_choose_member(&choices[i], sink, &g->shapes[i], v) && (items += choices[i].whole) <= INT32_MAX;
        if (!fits && g->forced)
            return pxe_refuse(PTXELEM_REASON_UNSUPPORTED_OPTION, "", 0, 0, "the forced kernel cannot take the product");
        if (!fits) v = NULL;
    }
    for (int i = 0; i < count; i++)
        PXE_TRY(v ? pxe_gemm_add(&g->launch, i, &choices[i]) : pxe_gemm_emit(sink, &g->launch.problems[i], NULL));
    return v && count ? pxe_gemm_start(sink, &g->launch, choices) : PTXELEM_OK;
}

static ptxelem_status gather(pxe_sink *sink, const pxe_gemm_problem *problem, const void *context)
{
    gathering *g = *(gathering *const *)context;
    pxe_gemm_problem *p = &g->launch.problems[g->count];
    *p = *problem;
    pxe_gemm_normalise(p);
    if (!g->forced && pxe_gemm_is_across(&p->d)) pxe_gemm_transpose(p);
    g->shapes[g->count] = pxe_gemm_shape_of(sink, p, (ptxelem_math)sink->options->math);
    int32_t kind = kind_of(&g->shapes[g->count]);
    if (g->kind == 0 && kind && pxe_gemm_lacks_address(p)) PXE_TRY(try_other_company(sink, p, &g->shapes[g->count]));
    if (kind > g->kind && kind < g->next_kind) g->next_kind = kind;
    return kind == g->kind && ++g->count == PXE_GEMM_GROUP ? flush(sink, g) : PTXELEM_OK;
}

ptxelem_status pxe_gemm_emit_group(pxe_sink *sink, const pxe_gemm_call *calls, size_t count,
                                   const pxe_gemm_variant *forced)
{
    gathering state, *g = &state;
    g->forced = forced;
    g->count = 0;
    g->launch.gate = 0;
    for (g->kind = 0; g->kind != NO_KIND; g->kind = g->next_kind) {
        g->next_kind = NO_KIND;
        for (size_t i = 0; i < count; i++)
            if (!calls[i].is_empty) PXE_TRY(pxe_gemm_each_piece(sink, &calls[i], gather, (const void *)&g));
        PXE_TRY(flush(sink, g));
    }
    return PTXELEM_OK;
}
