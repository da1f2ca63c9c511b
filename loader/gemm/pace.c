#include "gemm/pace.h"

static const double DRAM_LATENCY = 950; /* clocks */

/* What the average step gains from those that are copied an element at a time. */
static double diagonal_copies(const pxe_gemm_rates *rates, const pxe_gemm_shape *shape, const pxe_gemm_variant *v,
                              double share)
{
    const pxe_gemm_side *side = shape->a.structure ? &shape->a : &shape->b;
    if (!side->structure || !v->splits) return 0; /* a direct kernel loads every element in the same way */
    double height = side == &shape->a ? v->tile_m : v->tile_n;
    double careful = v->teams > 1 ? 1 : fmin(fmax(height, v->tile_k) / (share * (double)shape->k), 1);
    double mirrored = side->structure == PXE_GEMM_SYMMETRIC ? (1 - careful) / 2 : 0;
    double against_grain = side->type == PTXELEM_F32 ? rates->mirrored_copy : rates->wide_mirrored_copy;
    if (v->loop == PXE_GEMM_SMALL) against_grain = side->type == PTXELEM_F32 ? rates->diagonal_copy : 0;
    return (careful * rates->diagonal_copy + mirrored * against_grain) * height * v->tile_k * v->teams;
}

/* Of a whole tile. */
static double epilogue_of(const pxe_gemm_model *model, const pxe_gemm_shape *shape, const pxe_gemm_choice *c)
{
    const pxe_gemm_variant *v = c->variant;
    const pxe_gemm_cost *cost = &model->costs[v->cost_row];
    double store = shape->d_is_across ? cost->d_across : shape->d_is_aligned ? cost->d_aligned : cost->d_unaligned;
    double extras = shape->terms * cost->term + shape->vectors * cost->vector + shape->has_gelu * cost->gelu;
    if (!is_boxed(shape, v))
        extras *= v->staged == PXE_GEMM_BY_TURNED_BOXES ? model->rates->unstaged : 1;
    else if (shape->d_is_across)
        store = cost->d_aligned + model->rates->turned_item * v->tile_m * v->tile_n;
    else if (c->width < v->tile_n)
        store += model->rates->trim_item;
    double line = (double)d_line_bytes(shape), apart = fmax(fmin(line + shape->d_gap, LINE_BYTES) / line - 1, 0);
    return store + extras + (1 + shape->terms) * apart / (1 + apart) * cost->d_apart;
}

/* The FMA tiles turn an operand that lies along k, an element at a time. */
static bool needs_alignment(const pxe_gemm_variant *v, uint8_t order)
{
    return !(v->loop == PXE_GEMM_TILES && uses_fma_units(v) && order == PXE_GEMM_ALONG_K);
}

/* Of a step's lines of a or b, on average, those that run past its edge. Along k, whole lines are left out instead. */
static double lines_cut(int64_t rows, int64_t tile, uint8_t order, int64_t k)
{
    if (order != PXE_GEMM_ACROSS_K) return 0;
    double of_last_box =
        rows % PXE_GEMM_GROUP_ROWS ? (double)PXE_GEMM_GROUP_ROWS / (double)pxe_ceil_div(rows, tile) : 0;
    return of_last_box + (double)tile * (1 - (double)k / (double)pxe_round_up(k, PXE_GEMM_GROUP_ROWS));
}

/* Of a step of the Hopper loop. */
static double slowdown_of_loads(const pxe_gemm_model *model, const pxe_gemm_shape *shape, const pxe_gemm_choice *c)
{
    const pxe_gemm_variant *v = c->variant;
    const pxe_gemm_side *a = &shape->a, *b = &shape->b;
    double cut =
        lines_cut(a->rows, v->tile_m, v->a_order, shape->k) + lines_cut(b->rows, c->width, v->b_order, shape->k);
    double slowdown = 1 + model->rates->cut_lines * cut / (v->tile_m + c->width);
    if (!c->m_bits && !c->n_bits) return slowdown * model->costs[v->cost_row].unpaired;
    if (bytes_read(shape, v) < L2_BYTES || (c->m_bits && c->n_bits)) return slowdown;
    int64_t readers = c->m_bits ? pxe_ceil_div(b->rows, c->width) : pxe_ceil_div(a->rows, v->tile_m);
    double share = (double)(c->m_bits ? v->tile_m : c->width) / (v->tile_m + c->width);
    return slowdown * (1 + model->rates->unshared * share / (double)readers);
}

/* How much longer a block of the Hopper loop waits for its lines because others want them too. */
static double crowding_of(const pxe_gemm_model *model, const pxe_gemm_shape *shape, const pxe_gemm_choice *c,
                          double fill, double skew)
{
    const pxe_gemm_rates *rates = model->rates;
    const double by_size[] = {rates->busy, rates->busy_pair, rates->busy_four, rates->busy_eight};
    double busy = c->m_bits == 1 && c->n_bits == 1 ? rates->busy_square : by_size[c->m_bits + c->n_bits];
    busy *= 1 + rates->busy_skew * skew;
    if (c->is_alone && !pxe_gemm_is_wide_cluster(c)) {
        int64_t pairs = c->m_bits ? pxe_ceil_div(shape->a.rows, c->variant->tile_m << 1)
                                  : pxe_ceil_div(shape->b.rows, c->width << 1);
        busy += c->m_bits || c->n_bits ? rates->deep_pair * (1 - 1 / (double)pairs) : rates->deep_unpaired;
    }
    return 1 + fill * fill * busy;
}

/* A direct kernel loads nothing ahead but its first step, so each later one that starts a cache line waits for DRAM. */
static double least_cold_step(const pxe_gemm_shape *shape, const pxe_gemm_variant *v)
{
    if (v->splits || v->tile_k * pxe_dtypes[v->a_type].size < LINE_BYTES) return 0;
    return DRAM_LATENCY * fmax(1 - v->tile_k / (double)shape->k, 0);
}

pxe_gemm_pace pxe_gemm_pace_of(const pxe_gemm_model *model, const pxe_gemm_shape *shape, const pxe_gemm_choice *c,
                               bool is_split)
{
    const pxe_gemm_variant *v = c->variant;
    const pxe_gemm_cost *cost = &model->costs[v->cost_row];
    double m = fmin((double)shape->a.rows, v->tile_m), n = fmin((double)shape->b.rows, c->width);
    double lines = (m + n) / (v->tile_m + c->width);
    double loaded = lines * (double)shape->k / (double)pxe_round_up(shape->k, v->tile_k);
    bool a_is_off = !shape->a.is_aligned && !c->packs_a && needs_alignment(v, v->a_order);
    bool b_is_off = !shape->b.is_aligned && !c->packs_b && needs_alignment(v, v->b_order);
    double slowdown = (a_is_off ? cost->a_unaligned : 1) * (b_is_off ? cost->b_unaligned : 1) *
                      (pxe_gemm_packed_order(&shape->a, v->a_order) == PXE_GEMM_ACROSS_K ? cost->a_across : 1) *
                      (pxe_gemm_packed_order(&shape->b, v->b_order) == PXE_GEMM_ACROSS_K ? cost->b_across : 1) *
                      (1 + cost->skew * lines * skew_of(shape, c, m, n)) * (1 + cost->loads * loaded) /
                      (1 + cost->loads);
    if (v->part_k && !is_split)
        slowdown *= (double)pxe_round_up(shape->k, v->part_k) / (double)pxe_round_up(shape->k, v->tile_k);
    slowdown *= 1 + diagonal_copies(model->rates, shape, v, share_of_terms(shape, c)) / cost->step;
    double blocks = (double)((c->whole + c->tail * c->splits) << pxe_gemm_cluster_bits(c));
    double fill = fmin(blocks / model->multiprocessors, 1), crowding = 1;
    if (v->loop == PXE_GEMM_HOPPER) {
        slowdown *= slowdown_of_loads(model, shape, c);
        crowding = crowding_of(model, shape, c, fill, skew_of(shape, c, m, n));
    }
    if (a_is_off || b_is_off) crowding *= cost->lone_unaligned;
    double left_out = (double)v->tile_m * (v->tile_n - c->width) / cost->step;

    double epilogue = is_split ? 0 : epilogue_of(model, shape, c) * (1 + m * n / v->tile_m / v->tile_n) / 2;
    epilogue *= c->k_bits ? model->rates->half_epilogue : 1;
    bool is_cold = bytes_read(shape, v) + bytes_written(shape) >= L2_BYTES && !c->fetches_early;
    double lone_step = slowdown * crowding * cost->lone_step * (1 - model->rates->lone_trim * left_out);
    if (c->is_alone)
        lone_step *= cost->deep;
    else if (is_cold)
        lone_step = fmax(lone_step * cost->cold, least_cold_step(shape, v));
    return (pxe_gemm_pace){slowdown * cost->step * (1 - model->rates->trim * left_out), lone_step,
                           cost->item + epilogue / v->resident,
                           cost->lone_item + c->is_alone * (fill > 0.5) * cost->deep_start + epilogue};
}
