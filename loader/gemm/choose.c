/* The cost model. Times are clocks of an H100; each kernel's own figures are in its row of the catalog. */
#include "gemm/choose.h"

#include <math.h>
#include <string.h>

/* Bytes in a clock, for each multiprocessor. */
static const double MEMORY_RATE = 13, L2_RATE = 30, PACK_RATE = 11;

static const double EXTRA_LAUNCH = 2600;
static const double OVERLAP_LOSS = 0.15;   /* the share of the lesser of two limits that still shows */
static const double SCATTERED_STORE = 1.5; /* for each element of a d that the kernel's rows cut across */
static const double CLUSTER_START = 300;

enum {
    LINE_BYTES = 128,         /* lines of a packed operand start on cache lines, unless they are shorter */
    FEWEST_PIECE_TERMS = 128, /* with fewer, the error of bf16 pieces is not reliably within twice that of f32 */
    MOST_STAGES = 16,
    RESERVED_SHARED_BYTES = 1024, /* that the driver takes for each block */
    REMEMBERED = 16,
};

typedef struct {
    const pxe_sink *sink;
    pxe_gemm_shape shape; /* the way round that is being tried */
    pxe_gemm_force force;
    size_t budget;
    pxe_gemm_choice best;
} search;

int64_t pxe_gemm_packed_pitch(const pxe_gemm_variant *variant, const pxe_gemm_side *side, int64_t elements)
{
    int64_t size = variant->math == PTXELEM_MATH_TENSOR_CORE ? 2 * PXE_GEMM_PIECES : pxe_dtypes[variant->a_type].size;
    if (pxe_gemm_converts(variant, side->type) || side->is_indirect)
        return pxe_round_up(elements, PXE_GEMM_PIECE_RUN) * size;
    return pxe_round_up(elements * size, elements * size > LINE_BYTES ? LINE_BYTES : PXE_GEMM_VECTOR_BYTES);
}

uint8_t pxe_gemm_packed_order(const pxe_gemm_side *side, uint8_t wanted_order)
{
    return wanted_order == PXE_GEMM_ANY_ORDER ? (uint8_t)side->order : wanted_order;
}

static bool takes_type(uint8_t own, uint16_t given)
{
    return own == given || (own == PTXELEM_F16 && pxe_dtypes[given].size == 1);
}

static bool can_take(const search *s, const pxe_gemm_variant *v)
{
    return takes_type(v->a_type, s->shape.a.type) && takes_type(v->b_type, s->shape.b.type) &&
           v->math <= s->shape.math && v->kernel &&
           (v->math != PTXELEM_MATH_TENSOR_CORE || s->shape.k >= FEWEST_PIECE_TERMS) &&
           v->shared_bytes <= s->sink->device->shared_bytes_per_block && pxe_can_run(s->sink, v->kernel);
}

static bool must_pack(const pxe_gemm_variant *v, const pxe_gemm_side *side, uint8_t order)
{
    return pxe_gemm_converts(v, side->type) || (order != PXE_GEMM_ANY_ORDER && order != side->order) ||
           (v->loop == PXE_GEMM_HOPPER && (!side->is_aligned || side->is_indirect));
}

/* Adds the scratch and the time. False if the operand cannot be packed for that kernel. */
static bool add_packing(pxe_gemm_choice *c, const search *s, const pxe_gemm_side *side, uint8_t order)
{
    bool converts = pxe_gemm_converts(c->variant, side->type);
    if (side->is_indirect && !converts && !pxe_gemm_gathers[side->type]) return false;
    bool is_across = pxe_gemm_packed_order(side, order) == PXE_GEMM_ACROSS_K;
    int64_t pitch = pxe_gemm_packed_pitch(c->variant, side, is_across ? side->rows : s->shape.k);
    double written = (double)side->entries * (double)(is_across ? s->shape.k : side->rows) * (double)pitch;
    double read = (double)side->entries * (double)side->rows * (double)s->shape.k * pxe_dtypes[side->type].size;
    c->scratch += (size_t)written + PXE_SCRATCH_ALIGNMENT;
    bool turns = is_across != (side->order == PXE_GEMM_ACROSS_K);
    c->clocks += EXTRA_LAUNCH + (turns ? 1.25 : 1) * (read + written) / (PACK_RATE * s->sink->device->multiprocessors);
    return written <= (double)PTXELEM_MAX_SIZE;
}

/* The time of the busiest multiprocessor, for items of `steps` each. */
static double rounds_of(const search *s, const pxe_gemm_choice *c, int64_t items, int64_t steps, double slowdown)
{
    const pxe_gemm_variant *v = c->variant;
    int64_t blocks = pxe_ceil_div(items << (c->m_bits + c->n_bits), v->teams);
    double each = (double)pxe_ceil_div(blocks, s->sink->device->multiprocessors), rounds = ceil(each / v->resident);
    return (double)steps * slowdown * fmax(each * v->cost.step, rounds * v->cost.lone_step) + rounds * v->cost.tile;
}

static double longer_of(double x, double y) { return fmax(x, y) + OVERLAP_LOSS * fmin(x, y); }

static void consider(search *s, pxe_gemm_choice c)
{
    const pxe_gemm_variant *v = c.variant;
    const pxe_gemm_shape *shape = &s->shape;
    int64_t tile_m = v->tile_m << c.m_bits, tile_n = v->tile_n << c.n_bits, parts = c.tail * c.splits;
    if (c.whole + parts > INT32_MAX) return;
    double m = (double)shape->a.rows, n = (double)shape->b.rows, k = (double)shape->k, entries = (double)shape->entries;
    double multiprocessors = s->sink->device->multiprocessors, size = pxe_dtypes[v->a_type].size;

    double slowdown = (shape->a.is_aligned || c.packs_a ? 1 : v->cost.unaligned) *
                      (shape->b.is_aligned || c.packs_b ? 1 : v->cost.unaligned);
    double compute = rounds_of(s, &c, c.whole, pxe_ceil_div(shape->k, v->tile_k), slowdown) +
                     rounds_of(s, &c, parts, c.chunk / v->tile_k, slowdown);
    double from_memory =
        ((double)shape->a.entries * m + (double)shape->b.entries * n) * k * size + entries * m * n * shape->d_size;
    double from_l2 = entries * (m * ceil(n / (double)tile_n) + n * ceil(m / (double)tile_m)) * k * size;
    c.clocks += longer_of(compute, fmax(from_memory / MEMORY_RATE, from_l2 / L2_RATE) / multiprocessors);
    if (shape->d_is_across) c.clocks += SCATTERED_STORE * entries * m * n / multiprocessors;
    if (c.m_bits || c.n_bits) c.clocks += CLUSTER_START;
    if (parts) {
        int64_t sum_size = pxe_dtypes[pxe_gemm_sum_type(v->a_type)].size;
        double kept = (double)(parts * sum_size) * fmin(m, (double)tile_m) * fmin(n, (double)tile_n);
        c.scratch += (size_t)(parts * tile_m * tile_n * sum_size) + PXE_SCRATCH_ALIGNMENT;
        c.clocks += EXTRA_LAUNCH + 2 * kept / (L2_RATE * multiprocessors);
    }

    size_t excess = c.scratch > s->budget ? c.scratch : 0,
           best_excess = s->best.scratch > s->budget ? s->best.scratch : 0;
    if (!s->best.variant || excess < best_excess || (excess == best_excess && c.clocks < s->best.clocks)) s->best = c;
}

/* The tiles that would leave part of the device idle in the last round can be split along k, to fill it. */
static void try_splits(search *s, pxe_gemm_choice c)
{
    const pxe_gemm_variant *v = c.variant;
    int64_t tiles = s->shape.entries * pxe_ceil_div(s->shape.a.rows, v->tile_m << c.m_bits) *
                    pxe_ceil_div(s->shape.b.rows, v->tile_n << c.n_bits);
    int64_t steps = pxe_ceil_div(s->shape.k, v->tile_k), forced = pxe_min(s->force.splits, steps);
    c.slots = pxe_max((int64_t)s->sink->device->multiprocessors * v->resident * v->teams >> (c.m_bits + c.n_bits), 1);
    c.whole = tiles;
    if (forced <= 1) consider(s, c);

    c.tail = forced > 1 ? (tiles - 1) % c.slots + 1 : tiles % c.slots;
    c.whole = tiles - c.tail;
    int64_t wanted = forced ? forced : pxe_min(c.slots / pxe_max(c.tail, 1), steps);
    for (; wanted > 1 && c.tail; wanted = forced ? 0 : wanted / 2) {
        c.chunk = pxe_ceil_div(steps, wanted) * v->tile_k;
        c.splits = pxe_ceil_div(s->shape.k, c.chunk);
        consider(s, c);
    }
}

static int32_t stages_of(const search *s, const pxe_gemm_variant *v)
{
    if (v->loop != PXE_GEMM_HOPPER) return 0;
    int32_t share =
        (s->sink->device->shared_bytes_per_block + RESERVED_SHARED_BYTES) / v->resident - RESERVED_SHARED_BYTES;
    return s->force.stages ? s->force.stages
                           : (int32_t)pxe_min((share - v->shared_bytes) / v->stage_bytes, MOST_STAGES);
}

static void try_variant(search *s, const pxe_gemm_variant *v, bool is_transposed, bool packs_unaligned)
{
    const pxe_gemm_side *a = &s->shape.a, *b = &s->shape.b;
    pxe_gemm_choice c = {v, is_transposed, must_pack(v, a, v->a_order) || (packs_unaligned && !a->is_aligned),
                         must_pack(v, b, v->b_order) || (packs_unaligned && !b->is_aligned), .stages = stages_of(s, v)};
    if ((c.packs_a && !add_packing(&c, s, a, v->a_order)) || (c.packs_b && !add_packing(&c, s, b, v->b_order))) return;
    if (v->math == PTXELEM_MATH_TENSOR_CORE) { /* the gate, and the product that it holds back */
        c.scratch += PXE_SCRATCH_ALIGNMENT;
        c.clocks += 2 * EXTRA_LAUNCH;
    }
    int clusters = v->loop == PXE_GEMM_HOPPER && s->sink->device->has_clusters ? 3 : 1;
    for (int cluster = 0; cluster < clusters; cluster++) {
        c.m_bits = cluster & 1;
        c.n_bits = (uint32_t)cluster >> 1;
        bool has_work = (!c.m_bits || a->rows > v->tile_m) && (!c.n_bits || b->rows > v->tile_n);
        if (s->force.cluster ? s->force.cluster == cluster + 1 : has_work) try_splits(s, c);
    }
}

static void try_all(search *s)
{
    for (int turn = 0; turn < 2; turn++) {
        for (const pxe_gemm_variant *v = pxe_gemm_variants; v < pxe_gemm_variants + pxe_gemm_variant_count; v++) {
            bool is_wanted =
                s->force.variant ? v == s->force.variant && turn == s->force.is_transposed : !v->is_grouped;
            if (!is_wanted || !can_take(s, v)) continue;
            try_variant(s, v, turn, false);
            bool is_aligned = s->shape.a.is_aligned && s->shape.b.is_aligned;
            if (!is_aligned && v->loop != PXE_GEMM_HOPPER && !s->force.variant) try_variant(s, v, turn, true);
        }
        s->shape = pxe_gemm_transposed_shape(&s->shape);
    }
}

ptxelem_status pxe_gemm_choose(pxe_gemm_choice *choice, const pxe_sink *sink, const pxe_gemm_shape *shape,
                               const pxe_gemm_force *force)
{
    /* The search takes longer than a launch, and programs repeat their shapes. */
    typedef struct {
        pxe_gemm_shape shape;
        int64_t facts[5];
    } question;
    static _Thread_local struct {
        question asked;
        pxe_gemm_choice choice;
    } answers[REMEMBERED];

    const ptxelem_device *device = sink->device;
    size_t budget = sink->scratch_budget > sink->scratch_used ? sink->scratch_budget - sink->scratch_used : 0;
    question q = {
        *shape,
        {(int64_t)budget, device->multiprocessors, device->capability, device->has_clusters, sink->options->portable}};
    uint64_t hash =
        (uint64_t)((shape->a.rows * 31 + shape->b.rows) * 31 + shape->k + shape->math) * 0x9e3779b97f4a7c15 >> 32;
    if (!force && memcmp(&answers[hash % REMEMBERED].asked, &q, sizeof q) == 0) {
        *choice = answers[hash % REMEMBERED].choice;
        return PTXELEM_OK;
    }

    search s = {sink, *shape, force ? *force : (pxe_gemm_force){0}, budget, .best = {0}};
    try_all(&s);
    *choice = s.best;
    if (!choice->variant)
        return pxe_refuse(force ? PTXELEM_REASON_UNSUPPORTED_OPTION : PTXELEM_REASON_UNSUPPORTED_DEVICE, "", 0, 0,
                          "no kernel of this build can run the product on %s, of compute capability %d.%d",
                          device->name, device->capability / 10, device->capability % 10);
    if (!force) {
        answers[hash % REMEMBERED].asked = q;
        answers[hash % REMEMBERED].choice = *choice;
    }
    return PTXELEM_OK;
}

bool pxe_gemm_choose_member(pxe_gemm_choice *choice, const pxe_sink *sink, const pxe_gemm_shape *shape,
                            const pxe_gemm_variant *variant)
{
    search s = {sink, *shape, .force = {.splits = 1, .cluster = 1}};
    if (can_take(&s, variant)) try_variant(&s, variant, false, false);
    *choice = s.best;
    return choice->variant && !choice->scratch;
}

static double volume_of(const pxe_gemm_shape *shape)
{
    return (double)shape->entries * (double)(shape->a.rows + 64) * (double)(shape->b.rows + 64) *
           (double)(shape->k + 64);
}

/* A group takes as long as its share of the device, and half of its longest item; or that item, if that is more. */
static double group_clocks(const pxe_sink *sink, const pxe_gemm_shape *shapes, int count, const pxe_gemm_variant *v)
{
    double work = 0, longest = 0;
    for (const pxe_gemm_shape *s = shapes; s < shapes + count; s++) {
        double items = (double)(s->entries * pxe_ceil_div(s->a.rows, v->tile_m) * pxe_ceil_div(s->b.rows, v->tile_n));
        double steps = (double)pxe_ceil_div(s->k, v->tile_k) * (s->a.is_aligned ? 1 : v->cost.unaligned) *
                       (s->b.is_aligned ? 1 : v->cost.unaligned);
        work += items * (steps * v->cost.step + v->cost.tile / v->resident) / sink->device->multiprocessors;
        longest = fmax(longest, steps * v->cost.lone_step + v->cost.tile);
    }
    return EXTRA_LAUNCH + fmax(longest, work + longest / 2);
}

const pxe_gemm_variant *pxe_gemm_choose_group(const pxe_sink *sink, const pxe_gemm_shape *shapes, int count)
{
    /* To search for each problem would take longer than to run it, so the largest stands for all. */
    const pxe_gemm_shape *largest = shapes;
    double volume = 0;
    for (const pxe_gemm_shape *s = shapes; s < shapes + count; s++) {
        volume += volume_of(s);
        if (volume_of(s) > volume_of(largest)) largest = s;
    }
    pxe_gemm_choice c;
    if (count < 2 || pxe_gemm_choose(&c, sink, largest, NULL) != PTXELEM_OK) return NULL;
    double least = c.clocks * volume / volume_of(largest) + count * EXTRA_LAUNCH / 2;

    const pxe_gemm_variant *best = NULL;
    for (const pxe_gemm_variant *v = pxe_gemm_variants; v < pxe_gemm_variants + pxe_gemm_variant_count; v++) {
        if (!v->is_grouped || !pxe_gemm_choose_member(&c, sink, largest, v)) continue;
        double clocks = group_clocks(sink, shapes, count, v);
        if (clocks < least) best = v;
        least = fmin(least, clocks);
    }
    return best;
}
