/* The search over kernels, orientations, copies, clusters and splits, for the choice that cost.c finds fastest. */
#include "gemm/choose.h"

#include <math.h>
#include <string.h>

#include "gemm/cost.h"
#include "gemm/deal.h"

enum {
    FEWEST_PIECE_TERMS = 128, /* with fewer, the error of bf16 pieces is not reliably within twice that of f32 */
    MOST_STAGES = 16,
    FEWEST_WIDE_STEPS = 8,
    SMALL_SIDE = 128,
    FEWEST_EARLY_BYTES = 2 << 20,
    MOST_EARLY_BYTES = 8 << 20,
    MOST_STREAMED_BYTES = 17 << 20, /* a third of the L2 of an H100 */
    MOST_SPLIT_ROUNDS = 8,
    REMEMBERED = 128,
};

const pxe_gemm_cluster pxe_gemm_clusters[PXE_GEMM_CLUSTER_FORMS] = {
    {0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {2, 0, 0}, {0, 2, 0}, {1, 1, 0}, {2, 1, 0}, {1, 2, 0},
};

typedef struct {
    const pxe_sink *sink;
    pxe_gemm_shape shape; /* the way round that is being tried */
    pxe_gemm_force force;
    size_t budget;
    pxe_gemm_model model;
    pxe_gemm_choice best;
    pxe_gemm_choice start; /* what comes before the kernel that is being tried */
    pxe_gemm_choice *list; /* NULL, or where the next choice is noted */
    size_t room;
    double least; /* that any choice of the kernel that is being tried takes */
} search;

static bool takes_type(uint8_t own, uint8_t given)
{
    return own == given || (own == PTXELEM_F16 && pxe_dtypes[given].size == 1);
}

/* The kernels for triangular and symmetric operands and for partners take others only if they are forced to. */
static bool takes_structure(const search *s, const pxe_gemm_variant *v)
{
    if (v->is_gram)
        return s->shape.relation == PXE_GEMM_TWINS && s->shape.d_fill == PTXELEM_LOWER && s->shape.a.rows <= v->tile_m;
    if (s->shape.relation == PXE_GEMM_PARTNERS) return v->a_may_have_structure && v->a_order == v->b_order;
    if (s->shape.a.structure) return v->a_may_have_structure;
    if (s->shape.b.structure) return v->b_may_have_structure;
    return !(v->a_may_have_structure || v->b_may_have_structure) || (s->force.variant && !s->start.expands);
}

static bool can_take(const search *s, const pxe_gemm_variant *v)
{
    return takes_type(v->a_type, s->shape.a.type) && takes_type(v->b_type, s->shape.b.type) &&
           v->math <= s->shape.math && v->kernel && takes_structure(s, v) &&
           (v->math != PTXELEM_MATH_TENSOR_CORE || s->shape.k >= FEWEST_PIECE_TERMS) &&
           v->shared_bytes <= s->sink->device->shared_bytes_per_block && pxe_can_run(s->sink, v->kernel);
}

static bool must_pack(const pxe_gemm_variant *v, const pxe_gemm_side *side, uint8_t order)
{
    bool is_turned = order != side->order && order != PXE_GEMM_ANY_ORDER && side->order != PXE_GEMM_ANY_ORDER;
    return pxe_gemm_converts(v, side->type) || is_turned || (v->loop == PXE_GEMM_HOPPER && !side->is_aligned);
}

/* Whether a copy could be worth its time. */
static bool may_pack(const search *s, const pxe_gemm_variant *v, const pxe_gemm_side *side)
{
    return side->is_output || (!side->is_aligned && !side->structure && v->loop != PXE_GEMM_HOPPER &&
                               (!s->force.variant || s->force.packs_all));
}

/* Adds the scratch. False if the operand cannot be packed for that kernel. */
static bool add_packing(pxe_gemm_choice *c, const search *s, const pxe_gemm_side *side, uint8_t order)
{
    bool converts = pxe_gemm_converts(c->variant, side->type);
    if (side->structure) return false;
    if (side->is_indirect && !converts && !pxe_gemm_gathers[side->type]) return false;
    double bytes = pxe_gemm_packed_bytes(c->variant, side, order, s->shape.k);
    if (bytes > (double)PTXELEM_MAX_SIZE) return false;
    c->scratch += (size_t)bytes + PXE_SCRATCH_ALIGNMENT;
    return true;
}

/* An operand that is d itself must be copied, unless no item writes what another has yet to read. */
static bool is_safe_in_place(const search *s, const pxe_gemm_choice *c)
{
    if (!c->whole) return true;
    if (s->shape.b.is_output && !c->packs_b) return s->shape.a.rows <= c->variant->tile_m && !c->m_bits;
    if (s->shape.a.is_output && !c->packs_a) return s->shape.b.rows <= c->width && !c->n_bits;
    return true;
}

/* Whether one block reads each line of the larger operand, in long runs, and starts while all of the kernel ahead is
 * still running: beside one of its blocks, or on a multiprocessor that it left idle. */
static bool can_stream_ahead(const pxe_gemm_shape *shape, const pxe_gemm_choice *c, int64_t items)
{
    const pxe_gemm_variant *v = c->variant;
    bool is_read_once = (shape->a.rows <= v->tile_m && shape->b.order != PXE_GEMM_ACROSS_K) ||
                        (shape->b.rows <= c->width && shape->a.order != PXE_GEMM_ACROSS_K);
    return is_read_once && (!pxe_gemm_fills_multiprocessor(c) || 2 * items <= c->slots / v->resident);
}

/* One round of blocks, whose operands probably come from DRAM, and fit in L2 beside those of the kernel ahead. */
static bool is_worth_fetching_early(const pxe_gemm_shape *shape, const pxe_gemm_choice *c)
{
    double terms = (double)shape->entries * (double)(shape->a.rows + shape->b.rows) * (double)shape->k;
    double bytes = terms * pxe_dtypes[shape->a.type].size;
    int64_t items = c->whole + c->tail * c->splits;
    return c->variant->can_fetch_early && !c->packs_a && !c->packs_b && items <= c->slots &&
           bytes >= FEWEST_EARLY_BYTES &&
           bytes <= (can_stream_ahead(shape, c, items) ? MOST_STREAMED_BYTES : MOST_EARLY_BYTES);
}

static bool is_beaten(const search *s, double least)
{
    return s->best.variant && s->best.scratch <= s->budget && least > s->best.clocks && !s->list;
}

/* With a block to each multiprocessor. A cluster lies in one group of them, and on an H100 those of 4 and 8 leave a
 * multiprocessor in 11 unused. */
static int64_t clusters_at_once(const search *s, const pxe_gemm_choice *c)
{
    int64_t all = s->sink->device->multiprocessors;
    return pxe_max((pxe_gemm_is_wide_cluster(c) ? all - all / 11 : all) >> pxe_gemm_cluster_bits(c), 1);
}

static int32_t stages_of(const search *s, const pxe_gemm_choice *c)
{
    const pxe_gemm_variant *v = c->variant;
    if (v->loop != PXE_GEMM_HOPPER) return 0;
    int64_t share = pxe_shared_bytes_of_one(s->sink->device, c->is_alone ? 1 : v->resident);
    return (int32_t)pxe_min((share - v->shared_bytes - pxe_gemm_exchange_bytes(c)) / pxe_gemm_stage_bytes(c),
                            MOST_STAGES);
}

static void weigh(search *s, pxe_gemm_choice c)
{
    const pxe_gemm_variant *v = c.variant;
    int64_t parts = c.tail * c.splits, tile = (int64_t)v->tile_m * c.width << (c.m_bits + c.n_bits);
    if (c.whole + parts > INT32_MAX || !is_safe_in_place(s, &c)) return;
    if (parts)
        c.scratch += (size_t)(parts * tile * pxe_dtypes[pxe_gemm_sum_type(v->a_type)].size) + PXE_SCRATCH_ALIGNMENT;
    c.stages = stages_of(s, &c);
    c.fetches_early = is_worth_fetching_early(&s->shape, &c);
    c.clocks += pxe_gemm_estimate(&s->model, &s->shape, &c);
    if (s->room) {
        *s->list++ = c;
        s->room--;
    }

    size_t excess = c.scratch > s->budget ? c.scratch : 0,
           best_excess = s->best.scratch > s->budget ? s->best.scratch : 0;
    if (!s->best.variant || excess < best_excess || (excess == best_excess && c.clocks < s->best.clocks)) s->best = c;
}

static void consider(search *s, pxe_gemm_choice c)
{
    const pxe_gemm_variant *v = c.variant;
    bool has_room = v->loop == PXE_GEMM_HOPPER && v->resident > 1 && !v->is_grouped &&
                    c.whole + c.tail * c.splits <= c.slots / v->resident;
    bool may_share = s->force.variant ? !s->force.is_alone : !pxe_gemm_is_wide_cluster(&c);
    if (!has_room || may_share) weigh(s, c);
    c.is_alone = true;
    if (has_room && (!s->force.variant || s->force.is_alone)) weigh(s, c);
}

/* Cuts each tile of the tail into as many chunks as are wanted, or as whole steps allow. */
static void consider_split(search *s, pxe_gemm_choice c, int64_t wanted)
{
    c.chunk = pxe_ceil_div(pxe_ceil_div(s->shape.k, c.variant->tile_k), wanted) * c.variant->tile_k;
    c.splits = pxe_ceil_div(s->shape.k, c.chunk);
    consider(s, c);
}

/* The tiles of a triangle differ in length, so all of them are split or none, into chunks of one length. */
static void try_triangle_splits(search *s, pxe_gemm_choice c, int64_t steps, int64_t forced)
{
    const pxe_gemm_variant *v = c.variant;
    if (!v->deals_triangles || !(v->a_may_have_structure || v->b_may_have_structure)) return;
    c.tail = c.whole;
    c.whole = 0;
    int64_t most = forced ? forced : pxe_min(MOST_SPLIT_ROUNDS * c.slots / c.tail, steps);
    for (int64_t wanted = pxe_max(forced, 2); wanted <= most; wanted += 1 + wanted / 4) consider_split(s, c, wanted);
}

/* The tiles that would leave part of the device idle in the last round can be split along k, to fill it. */
static void try_splits(search *s, pxe_gemm_choice c)
{
    const pxe_gemm_variant *v = c.variant;
    int64_t tiles = s->shape.entries * pxe_gemm_count_tiles(&s->shape, &c);
    int64_t steps = pxe_ceil_div(s->shape.k, v->tile_k), forced = pxe_min(s->force.splits, steps);
    c.slots = clusters_at_once(s, &c) * v->resident * v->teams;
    c.whole = tiles;
    if (c.k_bits && tiles > c.slots) return;
    if (forced <= 1) consider(s, c);
    if (!v->splits || c.k_bits || is_beaten(s, s->least + s->model.rates->merge_launch)) return;
    if (pxe_gemm_triangular_side(&s->shape)) {
        try_triangle_splits(s, c, steps, forced);
        return;
    }

    if (forced > 1) {
        c.tail = s->force.tail ? pxe_min(s->force.tail, tiles) : (tiles - 1) % c.slots + 1;
        c.whole = tiles - c.tail;
        consider_split(s, c, forced);
    }
    if (forced) return;

    /* A round fills every slot, or, once they have been full, gives each multiprocessor one block. Before that, the
     * whole tiles could crowd onto a few. */
    int64_t round = pxe_max(c.slots / v->resident, 1), tails[] = {tiles % c.slots, tiles % round};
    /* After whole rounds, a second one of parts gains nothing on average, and doubles the scratch. */
    int64_t most_parts = v->loop == PXE_GEMM_TILES && tiles <= c.slots ? 2 * c.slots : c.slots;
    for (int i = 0; i < 1 + (tails[1] != tails[0] && tiles > c.slots) && tails[i]; i++) {
        c.tail = tails[i];
        c.whole = tiles - c.tail;
        for (int64_t wanted = pxe_min(most_parts / c.tail, steps); wanted > 1;) {
            consider_split(s, c, wanted);
            int64_t rounds = pxe_ceil_div(wanted * c.tail, round);
            wanted = rounds > 1 ? rounds * 3 / 4 * round / c.tail : wanted / 2;
        }
    }
}

static bool has_triangle(const pxe_gemm_shape *shape) { return shape->a.fill || shape->b.fill || shape->d_fill; }

/* Narrower tiles may cover d with no more of them, or with no more rounds. The deals for triangles take only whole
 * ones. */
static void try_widths(search *s, pxe_gemm_choice c)
{
    const pxe_gemm_variant *v = c.variant;
    const pxe_gemm_shape *shape = &s->shape;
    int32_t most_trim = has_triangle(shape) ? 0 : v->most_trim;
    c.width = v->tile_n - (int32_t)pxe_min(pxe_round_up(s->force.trim, PXE_GEMM_WIDTH_STEP), most_trim);
    try_splits(s, c);
    if (s->force.variant || !most_trim) return;

    int64_t round = clusters_at_once(s, &c);
    int64_t down = shape->entries * pxe_ceil_div(shape->a.rows, v->tile_m << c.m_bits);
    int64_t across = pxe_ceil_div(shape->b.rows, v->tile_n << c.n_bits);
    const int64_t counts[] = {across, pxe_round_up(down * across, round) / down};
    for (size_t i = 0; i < PXE_COUNT(counts); i++) {
        int64_t width = pxe_round_up(pxe_ceil_div(shape->b.rows, counts[i] << c.n_bits), PXE_GEMM_WIDTH_STEP);
        width = pxe_max(width, v->tile_n - most_trim);
        if (width == c.width) continue;
        c.width = (int32_t)width;
        try_splits(s, c);
    }
}

/* More than half of a cluster must have work. A wide one gains only in one long round. */
static bool is_worth_sharing(const search *s, const pxe_gemm_choice *c)
{
    const pxe_gemm_variant *v = c->variant;
    const int64_t m = s->shape.a.rows, n = s->shape.b.rows;
    if (c->m_bits && (2 * m <= v->tile_m << c->m_bits || 2 * n <= v->tile_n)) return false;
    if (c->n_bits && (2 * n <= (v->tile_n - v->most_trim) << c->n_bits || 2 * m <= v->tile_m)) return false;
    if (!pxe_gemm_is_wide_cluster(c)) return true;
    int64_t tiles =
        s->shape.entries * pxe_ceil_div(m, v->tile_m << c->m_bits) * pxe_ceil_div(n, v->tile_n << c->n_bits);
    return !has_triangle(&s->shape) && s->shape.k >= (int64_t)FEWEST_WIDE_STEPS * v->tile_k &&
           tiles <= clusters_at_once(s, c);
}

static void try_clusters(search *s, pxe_gemm_choice c)
{
    const pxe_gemm_variant *v = c.variant;
    int count = v->loop == PXE_GEMM_HOPPER && s->sink->device->has_clusters ? PXE_GEMM_CLUSTER_FORMS : 1;
    for (int form = 0; form < count; form++) {
        c.m_bits = pxe_gemm_clusters[form].m;
        c.n_bits = pxe_gemm_clusters[form].n;
        c.k_bits = pxe_gemm_clusters[form].k;
        if (c.k_bits && !(v->can_halve && s->shape.k > v->tile_k && !has_triangle(&s->shape))) continue;
        if (s->force.cluster ? s->force.cluster == form + 1 : is_worth_sharing(s, &c)) try_widths(s, c);
    }
}

static void try_variant(search *s, const pxe_gemm_variant *v, bool is_transposed, bool packs_all)
{
    const pxe_gemm_side *a = &s->shape.a, *b = &s->shape.b;
    pxe_gemm_choice c = s->start;
    c.variant = v;
    c.is_transposed = is_transposed;
    c.packs_all = packs_all;
    c.packs_a = must_pack(v, a, v->a_order) || (packs_all && may_pack(s, v, a));
    c.packs_b = must_pack(v, b, v->b_order) || (packs_all && may_pack(s, v, b));
    s->least = c.clocks + pxe_gemm_estimate_least(&s->model, &s->shape, &c);
    if (is_beaten(s, s->least)) return;
    if (c.packs_a && !add_packing(&c, s, a, v->a_order)) return;
    if (c.packs_b && !pxe_gemm_packs_once(&s->shape, &c) && !add_packing(&c, s, b, v->b_order)) return;
    if (v->math == PTXELEM_MATH_TENSOR_CORE) c.scratch += PXE_SCRATCH_ALIGNMENT; /* for the gate */
    try_clusters(s, c);
}

static void try_all(search *s)
{
    /* The table runs from large tiles to small ones, and the sooner a good choice comes, the more are passed over. */
    bool is_small = pxe_min(s->shape.a.rows, s->shape.b.rows) < SMALL_SIDE;
    for (int turn = 0; turn < 2; turn++) {
        for (int i = 0; i < pxe_gemm_variant_count; i++) {
            const pxe_gemm_variant *v = &pxe_gemm_variants[is_small ? pxe_gemm_variant_count - 1 - i : i];
            bool is_wanted =
                s->force.variant ? v == s->force.variant && turn == s->force.is_transposed : !v->is_grouped || s->list;
            if (!is_wanted || !can_take(s, v)) continue;
            if (!s->force.packs_all) try_variant(s, v, turn, false);
            if (may_pack(s, v, &s->shape.a) || may_pack(s, v, &s->shape.b)) try_variant(s, v, turn, true);
        }
        s->shape = pxe_gemm_transposed_shape(&s->shape);
    }
}

/* Any kernel can take a triangular or symmetric operand once that is written out. */
static void try_all_forms(search *s)
{
    try_all(s);
    pxe_gemm_side *side = s->shape.a.structure ? &s->shape.a : &s->shape.b;
    if (!side->structure) return;
    double bytes = pxe_gemm_expanded_bytes(side);
    if (bytes > (double)PTXELEM_MAX_SIZE) return;
    s->start = (pxe_gemm_choice){.expands = true,
                                 .scratch = (size_t)bytes + PXE_SCRATCH_ALIGNMENT,
                                 .clocks = pxe_gemm_estimate_expansion(&s->model, side)};
    *side = pxe_gemm_expanded_side(*side);
    try_all(s);
}

pxe_gemm_circumstances pxe_gemm_circumstances_of(const pxe_sink *sink)
{
    const ptxelem_device *device = sink->device;
    size_t taken = (size_t)pxe_round_up((int64_t)sink->scratch_used, PXE_SCRATCH_ALIGNMENT);
    size_t budget = sink->scratch_budget > taken ? sink->scratch_budget - taken : 0;
    return (pxe_gemm_circumstances){(int64_t)budget, device->multiprocessors, device->capability, device->has_clusters,
                                    sink->options->portable};
}

ptxelem_status pxe_gemm_choose(pxe_gemm_choice *choice, const pxe_sink *sink, const pxe_gemm_shape *shape,
                               const pxe_gemm_force *force)
{
    /* The search takes longer than a launch, and programs repeat their shapes. */
    typedef struct {
        pxe_gemm_shape shape;
        pxe_gemm_circumstances given;
    } question;
    static _Thread_local struct {
        uint32_t hashes[REMEMBERED], count;
        question asked[REMEMBERED];
        pxe_gemm_choice answers[REMEMBERED];
    } memory;

    const ptxelem_device *device = sink->device;
    question q = {*shape, pxe_gemm_circumstances_of(sink)};
    uint32_t hash = (uint32_t)((shape->a.rows * 1021 + shape->b.rows) * 1021 + shape->k);
    for (uint32_t i = 0; !force && i < REMEMBERED; i++) {
        if (memory.hashes[i] != hash || memcmp(&memory.asked[i], &q, sizeof q) != 0) continue;
        *choice = memory.answers[i];
        return PTXELEM_OK;
    }

    search s = {sink, *shape, force ? *force : (pxe_gemm_force){0}, (size_t)q.given.budget,
                .model = pxe_gemm_model_of(device)};
    try_all_forms(&s);
    *choice = s.best;
    if (!choice->variant)
        return pxe_refuse(force ? PTXELEM_REASON_UNSUPPORTED_OPTION : PTXELEM_REASON_UNSUPPORTED_DEVICE, "", 0, 0,
                          "no kernel of this build can run the product on %s, of compute capability %d.%d",
                          device->name, device->capability / 10, device->capability % 10);
    if (!force) {
        uint32_t oldest = memory.count++ % REMEMBERED;
        memory.hashes[oldest] = hash;
        memory.asked[oldest] = q;
        memory.answers[oldest] = *choice;
    }
    return PTXELEM_OK;
}

size_t pxe_gemm_list_choices(pxe_gemm_choice *list, size_t room, const pxe_sink *sink, const pxe_gemm_shape *shape)
{
    search s = {sink, *shape, .model = pxe_gemm_model_of(sink->device), .list = list, .room = room};
    try_all_forms(&s);
    return room - s.room;
}

bool pxe_gemm_choose_member(pxe_gemm_choice *choice, const pxe_sink *sink, const pxe_gemm_shape *shape,
                            const pxe_gemm_variant *variant)
{
    search s = {sink, *shape, .force = {.splits = 1, .cluster = 1}, .model = pxe_gemm_model_of(sink->device)};
    if (can_take(&s, variant)) try_variant(&s, variant, false, false);
    *choice = s.best;
    return choice->variant && !choice->scratch;
}
