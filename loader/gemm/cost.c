#include "gemm/cost.h"

#include "gemm/pace.h"

/* The samples of `make gemm-costs` are too short to reach the power limit, at which reads slow the clock. */
static const double REREAD = 0.006;  /* for each byte that a multiprocessor reads after another has */
static const double REREAD_A = 0.14; /* of the whole time, for a kernel that reads a twice from shared memory */
static const double BARE_GELU = 4;   /* of the time of an activation that no other warpgroup's products cover */
static const double WARMING = 2.5e5; /* a product of this length pays half of those */

/* The longer of two things that run at once, and a little of the shorter. */
static double longer_of(const pxe_gemm_model *model, double x, double y)
{
    double longer = fmax(x, y), shorter = fmin(x, y);
    return longer > 0 ? longer + model->rates->overlap_loss * shorter * (shorter / longer) * (shorter / longer) : 0;
}

/* The time of the busiest multiprocessor, for items of `steps` each. */
static double rounds_of(const pxe_gemm_model *model, const pxe_gemm_choice *c, pxe_gemm_pace p, int64_t items,
                        double steps)
{
    const pxe_gemm_variant *v = c->variant;
    if (!items) return 0;
    double mean = ceil((double)(items << pxe_gemm_cluster_bits(c)) / v->teams) / model->multiprocessors;
    double each = ceil(mean);
    double busy = steps * p.step + p.item, alone = steps * p.lone_step + p.lone_item;
    alone += model->costs[v->cost_row].spread * fmin(mean, 1);
    if (v->turns > 1) return alone + (each - 1) * longer_of(model, steps * p.step, p.item);

    /* Blocks that follow each other, or run side by side, hide some of each other's waits. */
    double waits = fmax(alone - busy, 0),
           shown = waits * waits / (1 + waits + (v->resident - 1) * busy * model->rates->hiding);
    if (v->loop == PXE_GEMM_HOPPER) shown = fmax(steps * (p.lone_step - v->resident * p.step), 0);
    return alone + (each - 1) * (busy * (each > v->resident ? 1 : model->rates->first_round) +
                                 (each > v->resident ? shown / v->resident : 0));
}

/* As rounds_of, for items that differ in length and come longest first. */
static double uneven_rounds_of(const pxe_gemm_model *model, const pxe_gemm_choice *c, pxe_gemm_pace p, double steps,
                               double share)
{
    const pxe_gemm_variant *v = c->variant;
    double longest = c->tail ? (double)c->chunk / v->tile_k : steps;
    double blocks = (double)((c->whole + c->tail) << pxe_gemm_cluster_bits(c)), total = blocks * steps * share;
    double each = (c->tail ? total / longest + blocks / 2 : blocks) / model->multiprocessors;
    double busiest = total / model->multiprocessors +
                     (c->tail ? model->rates->last_split * longest : model->rates->last_tile * steps * (share - 0.5));
    double together = v->loop == PXE_GEMM_HOPPER ? 1 : fmin(ceil(each), v->resident);
    busiest = fmax(busiest, longest * together);
    double empty = model->rates->split_item * (double)(c->tail * c->splits) / model->multiprocessors;
    return longer_of(model, busiest * p.step + floor(each) * p.item, longest * p.lone_step) + p.lone_item + empty;
}

static double packing(const pxe_gemm_model *model, const pxe_gemm_shape *shape, const pxe_gemm_variant *v,
                      const pxe_gemm_side *side, uint8_t order)
{
    const pxe_gemm_rates *rates = model->rates;
    double read = (double)side->entries * (double)side->rows * (double)shape->k * pxe_dtypes[side->type].size;
    double slowdown = pxe_gemm_packed_order(side, order) != side->order ? rates->transposing : 1;
    return rates->pack_launch +
           slowdown * (read + pxe_gemm_packed_bytes(v, side, order, shape->k)) / (rates->pack * model->multiprocessors);
}

/* How much longer d takes to write than its bytes would. Stores that cover part of a sector are the slow ones. */
static double write_slowdown(const pxe_gemm_model *model, const pxe_gemm_shape *shape, const pxe_gemm_choice *c)
{
    const pxe_gemm_variant *v = c->variant;
    const pxe_gemm_cost *cost = &model->costs[v->cost_row];
    double line = (double)d_line_bytes(shape);
    double run = (shape->d_is_across ? v->tile_m : c->width) * shape->d_size;
    if (v->staged && !shape->d_is_across) run = fmin(run, PXE_GEMM_LINE);
    bool cuts = line > run && (run < SECTOR_BYTES || shape->d_skew == PXE_GEMM_CUT_SKEW);
    double across = is_boxed(shape, v) ? model->rates->turned_write : cost->write_across;
    return cost->write * (shape->d_is_across ? across : 1) *
           (1 + cuts * model->rates->cut / (run + model->rates->cut)) *
           (1 + fmin(shape->d_gap * model->rates->gap_write, model->rates->longest_gap_write) / line);
}

static double bytes_from_l2(const pxe_gemm_shape *shape, const pxe_gemm_choice *c)
{
    const pxe_gemm_variant *v = c->variant;
    double m = (double)shape->a.rows, n = (double)shape->b.rows;
    double lines = m / ceil(m / (v->tile_m << c->m_bits)) + n / ceil(n / (c->width << c->n_bits));
    double terms = passes_of(shape) * (double)shape->k * share_of_terms(shape, c) / (v->is_gram ? 2 : 1);
    return (double)(c->whole + c->tail) * lines * terms * pxe_dtypes[v->a_type].size;
}

/* The FMA units draw less power than the tensor cores, so with them only an operand that is turned counts. */
static double costly_rereads(const pxe_gemm_shape *shape, const pxe_gemm_choice *c)
{
    const pxe_gemm_variant *v = c->variant;
    if (v->loop == PXE_GEMM_HOPPER) return 0;
    double bytes = fmax(bytes_from_l2(shape, c) - bytes_read(shape, v), 0);
    if (!uses_fma_units(v)) return bytes;
    int32_t turned = (v->a_order != PXE_GEMM_ACROSS_K) * v->tile_m + (v->b_order != PXE_GEMM_ACROSS_K) * v->tile_n;
    return bytes * turned / (v->tile_m + v->tile_n);
}

/* What a multiprocessor would lose at the power limit, beyond the clocks of a short product. */
static double heat_of(const pxe_gemm_model *model, const pxe_gemm_shape *shape, const pxe_gemm_choice *c, double clocks)
{
    const pxe_gemm_variant *v = c->variant;
    bool is_bare = shape->has_gelu && v->loop == PXE_GEMM_HOPPER && v->turns == 1;
    double gelus = is_bare ? (double)(c->whole << pxe_gemm_cluster_bits(c)) * model->costs[v->cost_row].gelu : 0;
    return (REREAD * costly_rereads(shape, c) + BARE_GELU * gelus) / model->multiprocessors +
           v->rereads_a * REREAD_A * clocks;
}

typedef struct {
    double start, slowdown; /* the time until DRAM flows, and how much longer reads then take than it needs */
} reading;

/* If the Hopper loop reads each line of a thin product once, the tile matters less than how many blocks there are. */
static reading reading_of(const pxe_gemm_model *model, const pxe_gemm_shape *shape, const pxe_gemm_choice *c,
                          double blocks)
{
    const pxe_gemm_variant *v = c->variant;
    const pxe_gemm_rates *rates = model->rates;
    const pxe_gemm_cost *cost = &model->costs[v->cost_row];
    if (!v->can_fetch_early || pxe_min(shape->a.rows, shape->b.rows) > PXE_GEMM_GROUP_ROWS ||
        (shape->a.rows > v->tile_m && shape->b.rows > c->width))
        return (reading){cost->memory_start * (c->fetches_early ? rates->early : 1),
                         c->is_alone ? cost->deep_memory : cost->memory};
    double idle = 1 - blocks / (ceil(blocks / model->multiprocessors) * model->multiprocessors);
    double start = c->fetches_early                   ? rates->fetched_stream_start
                   : pxe_gemm_fills_multiprocessor(c) ? rates->lone_stream_start
                                                      : rates->stream_start;
    return (reading){start, rates->stream * (1 + rates->idle_stream * idle)};
}

/* What memory delivers from between the lines of an operand that the kernel reads where it is. */
static double bytes_in_gaps(const pxe_gemm_model *model, const pxe_gemm_shape *shape, const pxe_gemm_side *side)
{
    double lines = (double)side->entries * (double)(side->order == PXE_GEMM_ACROSS_K ? shape->k : side->rows);
    return lines * fmin((double)side->gap, model->rates->longest_gap_read);
}

/* The time that DRAM and L2 need. They are only as busy as the multiprocessors that have work can keep them. */
static double traffic_of(const pxe_gemm_model *model, const pxe_gemm_shape *shape, const pxe_gemm_choice *c)
{
    const pxe_gemm_variant *v = c->variant;
    const pxe_gemm_rates *rates = model->rates;
    double m = (double)shape->a.rows, n = (double)shape->b.rows;
    double read = bytes_read(shape, v), written = bytes_written(shape);
    read += (c->packs_a ? 0 : bytes_in_gaps(model, shape, &shape->a)) +
            (c->packs_b ? 0 : bytes_in_gaps(model, shape, &shape->b));
    double stored = written * (c->whole ? write_slowdown(model, shape, c) : 1);
    double blocks = ceil((double)((c->whole + c->tail * c->splits) << pxe_gemm_cluster_bits(c)) / v->teams);
    reading pace = reading_of(model, shape, c, blocks);
    double loaded = (read + shape->terms * written) * pace.slowdown * (1 + rates->skew * skew_of(shape, c, m, n));
    double rate = fmin(rates->memory * model->multiprocessors,
                       rates->lone_memory * blocks * (pxe_gemm_fills_multiprocessor(c) ? 1 : rates->shallow));
    double from_l2 = bytes_from_l2(shape, c);
    return longer_of(model, read + written < L2_BYTES ? 0 : pace.start + (loaded + stored) / rate,
                     rates->l2_start + (from_l2 + stored * rates->l2_write) / (rates->l2 * model->multiprocessors));
}

/* The copy engine asks for each line by itself, and L2 serves the requests for one cache line in turn. */
static double queueing_for(const pxe_gemm_model *model, const pxe_gemm_shape *shape, const pxe_gemm_choice *c,
                           const pxe_gemm_side *side, bool is_packed)
{
    double length = (double)(side->order == PXE_GEMM_ACROSS_K ? side->rows : shape->k) * pxe_dtypes[side->type].size;
    if (c->variant->loop != PXE_GEMM_HOPPER || is_packed || length >= LINE_BYTES) return 0;
    int64_t tile = side == &shape->a ? c->variant->tile_m << c->m_bits : c->width << c->n_bits;
    double readers = (double)(c->whole + c->tail) / (double)(side->entries * pxe_ceil_div(side->rows, tile));
    return model->rates->hot * readers * LINE_BYTES / fmax(length, VECTOR_BYTES);
}

static double merging(const pxe_gemm_model *model, const pxe_gemm_shape *shape, const pxe_gemm_choice *c)
{
    const pxe_gemm_variant *v = c->variant;
    const pxe_gemm_rates *rates = model->rates;
    double m = (double)shape->a.rows, n = (double)shape->b.rows;
    double sums = (double)c->tail * fmin(m, v->tile_m << c->m_bits) * fmin(n, c->width << c->n_bits);
    double partials =
        share_of_terms(shape, c) * sums * (double)c->splits * pxe_dtypes[pxe_gemm_sum_type(v->a_type)].size;
    double merged = fmin(sums, (double)shape->entries * m * n) * (shape->d_is_across ? rates->merge_across : 1);
    return rates->merge_launch + rates->merge_depth * log2((double)c->splits) +
           rates->merge_term * (shape->terms + shape->vectors + 2 * shape->has_gelu) +
           (partials / rates->partials + merged * rates->merge) / model->multiprocessors;
}

/* The launches before the main loop, and what comes with pieces. */
static double preparing(const pxe_gemm_model *model, const pxe_gemm_shape *shape, const pxe_gemm_choice *c)
{
    const pxe_gemm_variant *v = c->variant;
    double clocks = 0;
    if (c->packs_a) clocks += packing(model, shape, v, &shape->a, v->a_order);
    if (c->packs_b && !pxe_gemm_packs_once(shape, c)) clocks += packing(model, shape, v, &shape->b, v->b_order);
    if (v->math == PTXELEM_MATH_TENSOR_CORE) clocks += model->rates->gate;
    return clocks;
}

double pxe_gemm_estimate(const pxe_gemm_model *model, const pxe_gemm_shape *shape, const pxe_gemm_choice *c)
{
    const pxe_gemm_variant *v = c->variant;
    double steps = passes_of(shape) * ceil((double)shape->k / v->tile_k), share = share_of_terms(shape, c);
    int64_t parts = c->tail * c->splits;

    double compute = 0;
    if (share < 1) compute = uneven_rounds_of(model, c, pxe_gemm_pace_of(model, shape, c, parts), steps, share);
    if (share == 1 && c->whole)
        compute =
            rounds_of(model, c, pxe_gemm_pace_of(model, shape, c, false), c->whole, ceil(steps / (1 << c->k_bits)));
    if (share == 1 && parts)
        compute += rounds_of(model, c, pxe_gemm_pace_of(model, shape, c, true), parts,
                             passes_of(shape) * (double)c->chunk / v->tile_k);
    double traffic = traffic_of(model, shape, c);
    if (share < 1)
        traffic *= 1 + model->rates->thinning * fmin((double)c->slots / (double)(c->whole + c->tail), 1) /
                           (double)pxe_max(c->splits, 1);
    double clocks = longer_of(model, compute, traffic);

    clocks += heat_of(model, shape, c, clocks) * clocks * clocks / (clocks * clocks + WARMING * WARMING);
    if (c->m_bits || c->n_bits) clocks += model->costs[v->cost_row].pair_start;
    if (pxe_gemm_is_wide_cluster(c)) clocks += model->rates->wide_start;
    if (c->k_bits) clocks += model->rates->exchange_start + model->rates->exchange * pxe_gemm_exchange_bytes(c);
    clocks += fmax(queueing_for(model, shape, c, &shape->a, c->packs_a),
                   queueing_for(model, shape, c, &shape->b, c->packs_b));
    if (share < 1) clocks += model->rates->uneven_end;
    clocks += preparing(model, shape, c);
    return parts ? clocks + merging(model, shape, c) : clocks;
}

double pxe_gemm_estimate_least(const pxe_gemm_model *model, const pxe_gemm_shape *shape, const pxe_gemm_choice *c)
{
    const pxe_gemm_variant *v = c->variant;
    int64_t tiles = shape->entries * pxe_ceil_div(shape->a.rows, v->tile_m) * pxe_ceil_div(shape->b.rows, v->tile_n);
    const pxe_gemm_cost *cost = &model->costs[v->cost_row];
    double share = shape->a.fill || shape->b.fill || shape->d_fill ? 0.4 : 0.8;
    double steps = share * (double)tiles * (double)shape->k / v->tile_k / v->teams;
    steps *= (double)(v->tile_n - v->most_trim) / v->tile_n;
    return preparing(model, shape, c) +
           fmax(cost->lone_item, steps * fmin(cost->step, cost->lone_step) / model->multiprocessors);
}

double pxe_gemm_estimate_expansion(const pxe_gemm_model *model, const pxe_gemm_side *side)
{
    bool is_symmetric = side->structure == PXE_GEMM_SYMMETRIC;
    double bytes = pxe_gemm_expanded_bytes(side);
    double side_of_squares = (double)pxe_round_up(side->rows, PXE_GEMM_SQUARE);
    double copied = (double)side->entries * side_of_squares * side_of_squares * (is_symmetric ? 1 : 0.6);
    double clocks = fmax(copied * model->rates->expansion_copy, bytes * (is_symmetric ? 2 : 1.1) / model->rates->pack);
    return model->rates->expansion_launch * model->rates->pack_launch + clocks / model->multiprocessors;
}
