/* The launches of one product: packing, the main loop, and the merge of split tiles. */
#include "core/alignments.h"
#include "gemm/deal.h"
#include "gemm/describe.h"
#include "gemm/launch.h"
#include "map/map.h"

enum { EMPTY_TILE = 64 }; /* for the merge kernel, when there is nothing to sum */

typedef struct {
    pxe_gemm_problem problem;
    pxe_gemm_visitor *visit;
    const void *context;
} stand_in;

ptxelem_status pxe_gemm_add(pxe_gemm_launch *launch, int index, const pxe_gemm_choice *c)
{
    pxe_gemm_problem *p = &launch->problems[index];
    pxe_gemm_deal_tiles(launch, index, c, 0);
    p->deal.is_plain = pxe_gemm_is_plain(p, c->variant->a_type);
    p->deal.first_item = index ? launch->items : 0;
    p->deal.end_item = launch->items = p->deal.first_item + (uint32_t)(c->whole + c->tail * c->splits);
    return c->variant->loop == PXE_GEMM_HOPPER ? pxe_gemm_add_maps(launch, index, c) : PTXELEM_OK;
}

/* Blocks go wherever there is room, behind a running kernel or after a round that ends together, so some
 * multiprocessors would get several and others none. They ask for so much shared memory that none can hold more than
 * its share, or than its share of a round if all are alike. */
static int64_t shared_bytes_to_spread(const ptxelem_device *device, const pxe_gemm_launch *launch,
                                      const pxe_gemm_choice *c)
{
    int64_t each = pxe_ceil_div(launch->items, device->multiprocessors);
    bool are_alike = !c->tail && !c->variant->is_grouped && launch->triangle.pattern <= PXE_GEMM_FOLDED;
    return pxe_shared_bytes_to_admit(device,
                                     pxe_ceil_div(each, are_alike ? pxe_ceil_div(each, c->variant->resident) : 1));
}

ptxelem_status pxe_gemm_start(pxe_sink *sink, const pxe_gemm_launch *launch, const pxe_gemm_choice *c)
{
    const pxe_gemm_variant *v = c->variant;
    uint32_t cluster = 1U << pxe_gemm_cluster_bits(c);
    int64_t blocks =
        v->loop == PXE_GEMM_HOPPER ? pxe_min(launch->items, c->slots) * cluster : pxe_ceil_div(launch->items, v->teams);
    int64_t shared_bytes = v->shared_bytes + c->stages * pxe_gemm_stage_bytes(c) + pxe_gemm_exchange_bytes(c);
    if (v->loop == PXE_GEMM_TILES)
        shared_bytes = pxe_max(shared_bytes, shared_bytes_to_spread(sink->device, launch, c));
    if (v->math > sink->math) sink->math = v->math;
    return pxe_emit(sink, &(pxe_launch){
                              .kernel = v->kernel,
                              .arguments = launch,
                              .grid = {(uint32_t)blocks},
                              .shared_bytes = (uint32_t)shared_bytes,
                              .cluster = cluster > 1 ? cluster : 0,
                          });
}

static ptxelem_status merge(pxe_sink *sink, pxe_gemm_launch *launch, int64_t splits, ptxelem_dtype sum_type)
{
    pxe_gemm_problem *p = launch->problems;
    int64_t row_runs = pxe_ceil_div(pxe_min(p->n, p->deal.tile_n) * pxe_dtypes[sum_type].size, PXE_GEMM_VECTOR_BYTES);
    int64_t tile_runs = row_runs * pxe_min(p->m, p->deal.tile_m), runs = tile_runs * p->deal.tail;
    int64_t lanes = pxe_min(pxe_power_of_two_from(pxe_ceil_div(splits, PXE_GEMM_MERGE_DEPTH)), 32);
    if (runs * lanes > INT32_MAX)
        return pxe_refuse(PTXELEM_REASON_GRID_TOO_LARGE, "d", runs, INT32_MAX,
                          "with nothing to sum, d takes %lld threads, but a launch holds %d", (long long)runs,
                          INT32_MAX);
    launch->merge = (pxe_gemm_merge){
        .splits = (uint32_t)splits,
        .lane_bits = pxe_log2(lanes),
        .runs = (uint32_t)runs,
        .tile_runs = (uint16_t)tile_runs,
        .by_tile_runs = pxe_divisor_for(tile_runs),
        .row_runs = (uint32_t)row_runs,
        .by_row_runs = pxe_divisor_for(row_runs),
    };
    uint32_t blocks = (uint32_t)pxe_ceil_div(runs * lanes, PXE_GEMM_THREADS);
    return pxe_emit(sink, &(pxe_launch){pxe_gemm_merges[sum_type], launch, .grid = {blocks}});
}

/* With no terms, the epilogue alone. Then not even an infinite scale reaches d. */
static ptxelem_status emit_epilogue(pxe_sink *sink, const pxe_gemm_problem *problem)
{
    pxe_gemm_launch launch;
    pxe_gemm_problem *p = launch.problems;
    *p = *problem;
    launch.gate = 0;
    if (pxe_gemm_is_across(&p->d)) pxe_gemm_transpose(p);
    p->factors[0] = (pxe_level2_scalar){0};
    int64_t tiles = pxe_ceil_div(p->m, EMPTY_TILE) * pxe_ceil_div(p->n, EMPTY_TILE) * p->inner * p->outer;
    pxe_gemm_deal_tiles(&launch, 0, &(pxe_gemm_choice){.tail = pxe_min(tiles, INT32_MAX)}, EMPTY_TILE);
    return merge(sink, &launch, 0, pxe_gemm_sum_type(p->a.dtype));
}

static ptxelem_status emit_choice(pxe_sink *sink, const pxe_gemm_problem *problem, const pxe_gemm_choice *c,
                                  uint64_t gate)
{
    const pxe_gemm_variant *v = c->variant;
    ptxelem_dtype sum_type = pxe_gemm_sum_type(v->a_type);
    pxe_gemm_launch launch;
    pxe_gemm_problem *p = launch.problems;
    *p = *problem;
    launch.gate = gate;
    if (c->is_transposed) pxe_gemm_transpose(p);
    if (c->packs_a || c->packs_b) {
        pxe_gemm_shape shape = pxe_gemm_shape_of(sink, p, v->math);
        if (c->packs_a) PXE_TRY(pxe_gemm_pack(sink, p, &p->a, &shape.a, v, v->a_order, gate));
        if (pxe_gemm_packs_once(&shape, c))
            p->b = p->a;
        else if (c->packs_b)
            PXE_TRY(pxe_gemm_pack(sink, p, &p->b, &shape.b, v, v->b_order, gate));
    }
    PXE_TRY(pxe_gemm_add(&launch, 0, c));
    if (!c->tail) return pxe_gemm_start(sink, &launch, c);
    p->deal.partials =
        pxe_scratch(sink, (size_t)(c->tail * c->splits * p->deal.tile_m * p->deal.tile_n * pxe_dtypes[sum_type].size));
    PXE_TRY(pxe_gemm_start(sink, &launch, c));
    return merge(sink, &launch, c->splits, sum_type);
}

/* Cutting the operands sets the gate if one has an element out of range. The default product then runs instead. */
static ptxelem_status emit_in_pieces(pxe_sink *sink, const pxe_gemm_problem *p, const pxe_gemm_choice *c)
{
    uintptr_t gate = pxe_scratch(sink, sizeof(uint32_t));
    ptxelem_tensor word = ptxelem_dense((void *)gate, PTXELEM_U32, 0, NULL), zero = ptxelem_integer(0);
    PXE_TRY(pxe_map_emit_copy(sink, &word, &zero));
    size_t used = sink->scratch_used;
    PXE_TRY(emit_choice(sink, p, c, gate));
    sink->scratch_used = used;

    pxe_gemm_shape shape = pxe_gemm_shape_of(sink, p, PTXELEM_MATH_DEFAULT);
    pxe_gemm_choice in_f32;
    PXE_TRY(pxe_gemm_choose(&in_f32, sink, &shape, NULL));
    return emit_choice(sink, p, &in_f32, gate + 1);
}

static ptxelem_status emit_normal(pxe_sink *sink, const pxe_gemm_problem *p, const void *force)
{
    pxe_gemm_shape shape = pxe_gemm_shape_of(sink, p, (ptxelem_math)sink->options->math);
    pxe_gemm_choice c;
    PXE_TRY(pxe_gemm_choose(&c, sink, &shape, force));
    size_t used = sink->scratch_used;
    /* All that the search allowed for is claimed, so that a workspace of the planned size leads to the same choice. */
    if (c.scratch) pxe_scratch(sink, c.scratch);
    sink->scratch_used = used;
    pxe_gemm_problem expanded;
    if (c.expands) {
        expanded = *p;
        p = &expanded;
        PXE_TRY(pxe_gemm_expand(sink, &expanded, &c));
    }
    ptxelem_status status =
        c.variant->math == PTXELEM_MATH_TENSOR_CORE ? emit_in_pieces(sink, p, &c) : emit_choice(sink, p, &c, 0);
    sink->scratch_used = used;
    return status;
}

static ptxelem_status emit_stand_in(pxe_sink *sink, const void *problem)
{
    const stand_in *s = problem;
    return s->visit(sink, &s->problem, s->context);
}

/* a and b are each aligned, off by an element, or off by a vector. To d only the first two differ. */
static ptxelem_status try_alignments(pxe_sink *sink, const stand_in *given)
{
    for (int trial = 0; trial < 3 * 3 * 2; trial++) {
        stand_in s = *given;
        pxe_gemm_matrix *const varied[] = {&s.problem.a, &s.problem.b, &s.problem.d};
        for (int i = 0, ways = trial; i < (int)PXE_COUNT(varied); i++, ways /= 3) {
            const uint64_t offsets[] = {0, pxe_dtypes[varied[i]->dtype].size, VECTOR_BYTES};
            if (pxe_gemm_is_nowhere(varied[i]->address)) varied[i]->address = PXE_GEMM_NOWHERE + offsets[ways % 3];
        }
        PXE_TRY(pxe_rehearse(sink, emit_stand_in, &s));
    }
    return emit_stand_in(sink, given);
}

ptxelem_status pxe_gemm_visit_at_any_alignment(pxe_sink *sink, const pxe_gemm_problem *p, pxe_gemm_visitor *visit,
                                               const void *context)
{
    if (sink->varies_alignments || !pxe_gemm_lacks_address(p)) return visit(sink, p, context);
    sink->varies_alignments = true;
    ptxelem_status status = try_alignments(sink, &(stand_in){*p, visit, context});
    sink->varies_alignments = false;
    return status;
}

ptxelem_status pxe_gemm_emit(pxe_sink *sink, const pxe_gemm_problem *problem, const void *force)
{
    pxe_gemm_problem p = *problem;
    pxe_gemm_normalise(&p);
    if (!p.k) return emit_epilogue(sink, &p);
    return pxe_gemm_visit_at_any_alignment(sink, &p, emit_normal, force);
}

pxe_gemm_outlook pxe_gemm_outlook_of(const pxe_sink *sink, const pxe_gemm_problem *problem)
{
    pxe_gemm_problem p = *problem;
    pxe_gemm_normalise(&p);
    pxe_gemm_shape shape = pxe_gemm_shape_of(sink, &p, (ptxelem_math)sink->options->math);
    pxe_gemm_choice c;
    if (!p.k || pxe_gemm_choose(&c, sink, &shape, NULL) != PTXELEM_OK) return (pxe_gemm_outlook){0};
    return (pxe_gemm_outlook){c.scratch, c.clocks};
}
