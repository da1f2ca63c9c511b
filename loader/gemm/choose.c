/* The cost model. Times are clocks of an H100; each kernel's own figures are in its row of the catalog. */
#include "gemm/choose.h"

#include <math.h>
#include <string.h>

#include "gemm/deal.h"

/* Bytes in a clock, for each multiprocessor. */
static const double MEMORY_RATE = 13, L2_RATE = 30, PACK_RATE = 11;

static const double EXTRA_LAUNCH = 2600;
static const double OVERLAP_LOSS = 0.15;   /* the share of the lesser of two limits that still shows */
static const double SCATTERED_STORE = 1.5; /* for each element of a d that the kernel's rows cut across */
static const double CLUSTER_START = 300;
static const double DIAGONAL_COPY = 0.2; /* for each element that is copied with regard to the diagonal */

enum {
    LINE_BYTES = 128,         /* lines of a packed operand start on cache lines, unless they are shorter */
    FEWEST_PIECE_TERMS = 128, /* with fewer, the error of bf16 pieces is not reliably within twice that of f32 */
    MOST_STAGES = 16,
    MOST_SPLIT_ROUNDS = 8,
    RESERVED_SHARED_BYTES = 1024, /* that the driver takes for each block */
    REMEMBERED = 16,
};

typedef struct {
    const pxe_sink *sink;
    pxe_gemm_shape shape; /* the way round that is being tried */
    pxe_gemm_force force;
    size_t budget;
    pxe_gemm_choice best;
    pxe_gemm_choice start; /* what comes before the kernel that is being tried */
} search;

int64_t pxe_gemm_line_pitch(ptxelem_dtype dtype, int64_t elements)
{
    int64_t bytes = elements * pxe_dtypes[dtype].size;
    return pxe_round_up(bytes, bytes > LINE_BYTES ? LINE_BYTES : PXE_GEMM_VECTOR_BYTES);
}

int64_t pxe_gemm_packed_pitch(const pxe_gemm_variant *variant, const pxe_gemm_side *side, int64_t elements)
{
    int64_t size = variant->math == PTXELEM_MATH_TENSOR_CORE ? 2 * PXE_GEMM_PIECES : pxe_dtypes[variant->a_type].size;
    if (pxe_gemm_converts(variant, side->type) || side->is_indirect)
        return pxe_round_up(elements, PXE_GEMM_PIECE_RUN) * size;
    return pxe_gemm_line_pitch(side->type, elements);
}

uint8_t pxe_gemm_packed_order(const pxe_gemm_side *side, uint8_t wanted_order)
{
    return wanted_order == PXE_GEMM_ANY_ORDER ? (uint8_t)side->order : wanted_order;
}

static bool takes_type(uint8_t own, uint16_t given)
{
    return own == given || (own == PTXELEM_F16 && pxe_dtypes[given].size == 1);
}

/* The kernels for triangular and symmetric operands take others only if they are forced to. */
static bool takes_structure(const search *s, const pxe_gemm_variant *v)
{
    if (v->is_gram) return s->shape.has_twins && s->shape.d_fill == PTXELEM_LOWER && s->shape.a.rows <= v->tile_m;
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
    return pxe_gemm_converts(v, side->type) || (order != PXE_GEMM_ANY_ORDER && order != side->order) ||
           (v->loop == PXE_GEMM_HOPPER && (!side->is_aligned || side->is_indirect));
}

/* Whether a copy could be worth its time. */
static bool may_pack(const search *s, const pxe_gemm_variant *v, const pxe_gemm_side *side)
{
    return side->is_output ||
           (!side->is_aligned && !side->structure && v->loop != PXE_GEMM_HOPPER && !s->force.variant);
}

/* Adds the scratch and the time. False if the operand cannot be packed for that kernel. */
static bool add_packing(pxe_gemm_choice *c, const search *s, const pxe_gemm_side *side, uint8_t order)
{
    bool converts = pxe_gemm_converts(c->variant, side->type);
    if (side->structure) return false;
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

/* The share of the terms that is summed, if tiles end at the diagonal of a triangular operand. */
static double share_of_terms(const search *s, const pxe_gemm_choice *c)
{
    const pxe_gemm_variant *v = c->variant;
    const pxe_gemm_side *triangle = v->deals_triangles ? pxe_gemm_triangular_side(&s->shape) : NULL;
    int64_t height = pxe_max(triangle == &s->shape.a ? v->tile_m << c->m_bits : v->tile_n << c->n_bits, v->tile_k);
    return triangle ? fmin(0.5 + 0.5 * (double)height / (double)s->shape.k, 1) : 1;
}

/* As rounds_of, for items that differ in length and come longest first. */
static double uneven_rounds_of(const search *s, const pxe_gemm_choice *c, double share, double slowdown)
{
    const pxe_gemm_variant *v = c->variant;
    double multiprocessors = s->sink->device->multiprocessors, steps = (double)pxe_ceil_div(s->shape.k, v->tile_k);
    double longest = c->tail ? (double)c->chunk / v->tile_k : steps;
    double blocks = (double)((c->whole + c->tail) << (c->m_bits + c->n_bits)), total = blocks * steps * share;
    double items = c->tail ? total / longest + blocks / 2 : blocks;
    double busiest = total / multiprocessors + (c->tail ? longest / 2 : steps * (share - 0.5));
    return slowdown * fmax(fmax(busiest, longest) * v->cost.step, longest * v->cost.lone_step) +
           ceil(items / multiprocessors / v->resident) * v->cost.tile;
}

/* How much longer the average step is for those that are copied an element at a time. */
static double structure_slowdown(const search *s, const pxe_gemm_variant *v, double share)
{
    const pxe_gemm_side *side = s->shape.a.structure ? &s->shape.a : &s->shape.b;
    if (!side->structure) return 1;
    double height = side == &s->shape.a ? v->tile_m : v->tile_n;
    double careful = fmin(fmax(height, v->tile_k) / (share * (double)s->shape.k), 1);
    if (side->structure == PXE_GEMM_SYMMETRIC && v->loop == PXE_GEMM_TILES) careful = (1 + careful) / 2;
    return 1 + careful * DIAGONAL_COPY * height * v->tile_k * v->teams / v->cost.step;
}

/* An operand that is d itself must be copied, unless no item writes what another has yet to read. */
static bool is_safe_in_place(const search *s, const pxe_gemm_choice *c)
{
    if (!c->whole) return true;
    if (s->shape.b.is_output && !c->packs_b) return s->shape.a.rows <= c->variant->tile_m && !c->m_bits;
    if (s->shape.a.is_output && !c->packs_a) return s->shape.b.rows <= c->variant->tile_n && !c->n_bits;
    return true;
}

static void consider(search *s, pxe_gemm_choice c)
{
    const pxe_gemm_variant *v = c.variant;
    const pxe_gemm_shape *shape = &s->shape;
    int64_t tile_m = v->tile_m << c.m_bits, tile_n = v->tile_n << c.n_bits, parts = c.tail * c.splits;
    if (c.whole + parts > INT32_MAX || !is_safe_in_place(s, &c)) return;
    double m = (double)shape->a.rows, n = (double)shape->b.rows, k = (double)shape->k, entries = (double)shape->entries;
    double multiprocessors = s->sink->device->multiprocessors, size = pxe_dtypes[v->a_type].size;

    double slowdown = (shape->a.is_aligned || c.packs_a ? 1 : v->cost.unaligned) *
                      (shape->b.is_aligned || c.packs_b ? 1 : v->cost.unaligned);
    double share = share_of_terms(s, &c);
    slowdown *= structure_slowdown(s, v, share);
    double compute = share < 1 ? uneven_rounds_of(s, &c, share, slowdown)
                               : rounds_of(s, &c, c.whole, pxe_ceil_div(shape->k, v->tile_k), slowdown) +
                                     rounds_of(s, &c, parts, c.chunk / v->tile_k, slowdown);
    double a_share = shape->a.fill ? 0.5 : 1,
           b_share = shape->has_twins ? 0
                     : shape->b.fill  ? 0.5
                                      : 1,
           d_share = shape->d_fill ? 0.5 : 1;
    double from_memory = ((double)shape->a.entries * m * a_share + (double)shape->b.entries * n * b_share) * k * size +
                         entries * m * n * shape->d_size * d_share;
    double all_tiles = entries * ceil(m / (double)tile_m) * ceil(n / (double)tile_n);
    double from_l2 = entries * (m * ceil(n / (double)tile_n) + n * ceil(m / (double)tile_m)) * k * size * share *
                     (double)(c.whole + c.tail) / all_tiles / (v->is_gram ? 2 : 1);
    c.clocks += longer_of(compute, fmax(from_memory / MEMORY_RATE, from_l2 / L2_RATE) / multiprocessors);
    if (shape->d_is_across) c.clocks += SCATTERED_STORE * entries * m * n / multiprocessors;
    if (c.m_bits || c.n_bits) c.clocks += CLUSTER_START;
    if (parts) {
        int64_t sum_size = pxe_dtypes[pxe_gemm_sum_type(v->a_type)].size;
        double kept = share * (double)(parts * sum_size) * fmin(m, (double)tile_m) * fmin(n, (double)tile_n);
        c.scratch += (size_t)(parts * tile_m * tile_n * sum_size) + PXE_SCRATCH_ALIGNMENT;
        c.clocks += EXTRA_LAUNCH + 2 * kept / (L2_RATE * multiprocessors);
    }

    size_t excess = c.scratch > s->budget ? c.scratch : 0,
           best_excess = s->best.scratch > s->budget ? s->best.scratch : 0;
    if (!s->best.variant || excess < best_excess || (excess == best_excess && c.clocks < s->best.clocks)) s->best = c;
}

/* The tiles of a triangle differ in length, so all of them are split or none, into chunks of one length. */
static void try_triangle_splits(search *s, pxe_gemm_choice c, int64_t steps, int64_t forced)
{
    const pxe_gemm_variant *v = c.variant;
    if (!v->deals_triangles || !(v->a_may_have_structure || v->b_may_have_structure)) return;
    c.tail = c.whole;
    c.whole = 0;
    int64_t most = forced ? forced : pxe_min(MOST_SPLIT_ROUNDS * c.slots / c.tail, steps);
    for (int64_t wanted = pxe_max(forced, 2); wanted <= most; wanted += 1 + wanted / 4) {
        c.chunk = pxe_ceil_div(steps, wanted) * v->tile_k;
        c.splits = pxe_ceil_div(s->shape.k, c.chunk);
        consider(s, c);
    }
}

/* The tiles that would leave part of the device idle in the last round can be split along k, to fill it. */
static void try_splits(search *s, pxe_gemm_choice c)
{
    const pxe_gemm_variant *v = c.variant;
    int64_t tiles = s->shape.entries * pxe_gemm_count_tiles(&s->shape, &c);
    int64_t steps = pxe_ceil_div(s->shape.k, v->tile_k), forced = pxe_min(s->force.splits, steps);
    c.slots = pxe_max((int64_t)s->sink->device->multiprocessors * v->resident * v->teams >> (c.m_bits + c.n_bits), 1);
    c.whole = tiles;
    if (forced <= 1) consider(s, c);
    if (pxe_gemm_triangular_side(&s->shape)) {
        try_triangle_splits(s, c, steps, forced);
        return;
    }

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

static void try_variant(search *s, const pxe_gemm_variant *v, bool is_transposed, bool packs_all)
{
    const pxe_gemm_side *a = &s->shape.a, *b = &s->shape.b;
    pxe_gemm_choice c = s->start;
    c.variant = v;
    c.is_transposed = is_transposed;
    c.packs_a = must_pack(v, a, v->a_order) || (packs_all && may_pack(s, v, a));
    c.packs_b = must_pack(v, b, v->b_order) || (packs_all && may_pack(s, v, b));
    c.stages = stages_of(s, v);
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
            if (may_pack(s, v, &s->shape.a) || may_pack(s, v, &s->shape.b)) try_variant(s, v, turn, true);
        }
        s->shape = pxe_gemm_transposed_shape(&s->shape);
    }
}

/* Any kernel can take a triangular or symmetric operand once that is written out. */
static void try_expanded(search *s, pxe_gemm_side *side)
{
    double rows = (double)side->entries * (double)side->rows;
    double bytes = rows * (double)pxe_gemm_line_pitch(side->type, side->rows);
    if (bytes > (double)PTXELEM_MAX_SIZE) return;
    bool is_symmetric = side->structure == PXE_GEMM_SYMMETRIC;
    double side_of_squares = (double)pxe_round_up(side->rows, PXE_GEMM_SQUARE);
    double copied = (double)side->entries * side_of_squares * side_of_squares * (is_symmetric ? 1 : 0.6);
    double clocks = fmax(copied * DIAGONAL_COPY, bytes * (is_symmetric ? 2 : 1.1) / PACK_RATE);
    s->start = (pxe_gemm_choice){.expands = true,
                                 .scratch = (size_t)bytes + PXE_SCRATCH_ALIGNMENT,
                                 .clocks = EXTRA_LAUNCH + clocks / s->sink->device->multiprocessors};
    side->fill = is_symmetric ? PTXELEM_FULL : side->fill;
    side->structure = PXE_GEMM_GENERAL;
    side->order = PXE_GEMM_ALONG_K;
    side->is_aligned = true;
    try_all(s);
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
    if (shape->a.structure || shape->b.structure) try_expanded(&s, shape->a.structure ? &s.shape.a : &s.shape.b);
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
