#include "gemm/deal.h"

#include <math.h>

enum { FEWEST_BANDS = 8 }; /* of tiles that differ in length, so that the longest do come first */

/* The deal is a walk over a rectangle of tiles, which codegen/templates/gemm/triangles.ptx.j2 may then reshape. */
typedef struct {
    int64_t down, across, tiles;
    int64_t lines, first_count, slope;
    uint8_t pattern;
    bool is_turned;
} layout;

const pxe_gemm_side *pxe_gemm_triangular_side(const pxe_gemm_shape *shape)
{
    const pxe_gemm_side *side = shape->a.fill ? &shape->a : &shape->b;
    return side->fill && side->structure != PXE_GEMM_SYMMETRIC ? side : NULL;
}

/* Lines run the short way of a tile. Their counts of tiles go up or down in even steps, so pairs of them are alike. */
static layout fold(int64_t n, int64_t tile_m, int64_t tile_n, bool is_lower)
{
    bool is_turned = tile_n > tile_m, grows = is_lower != is_turned;
    int64_t ratio = pxe_max(tile_m, tile_n) / pxe_min(tile_m, tile_n);
    int64_t lines = pxe_ceil_div(n, pxe_max(tile_m, tile_n)), longest = pxe_ceil_div(n, pxe_min(tile_m, tile_n));
    int64_t pairs = (lines - 1) / 2, first = grows ? ratio : longest, slope = grows ? ratio : -ratio;
    int64_t last = pxe_min(first + (lines - 1) * slope, longest);
    int64_t tiles = (lines - 1) * first + slope * (lines - 1) * (lines - 2) / 2 + last;
    int64_t across = pairs ? 2 * first + (2 * pairs - 1) * slope : 1;
    return (layout){pxe_max(pairs, 1), across, tiles, pairs, first, slope, PXE_GEMM_FOLDED, is_turned};
}

static layout lay_out(const pxe_gemm_shape *shape, const pxe_gemm_choice *c, int64_t tile_m, int64_t tile_n)
{
    int64_t down = pxe_ceil_div(shape->a.rows, tile_m), across = pxe_ceil_div(shape->b.rows, tile_n);
    /* Neighbouring clusters' loads of the same lines are merged on the way to L2, so they share the operand that the
     * blocks of one cluster do not. */
    bool shares_a = c->m_bits > c->n_bits;
    layout plain = {shares_a ? across : down, shares_a ? down : across, down * across, .is_turned = shares_a};
    if (!c->variant || !c->variant->deals_triangles || plain.tiles == 1) return plain;
    const pxe_gemm_side *triangle = pxe_gemm_triangular_side(shape);
    if (triangle) {
        bool is_turned = triangle == &shape->b;
        int64_t lines = is_turned ? across : down;
        uint8_t pattern = triangle->fill == PTXELEM_LOWER ? PXE_GEMM_LOWER_TERMS : PXE_GEMM_UPPER_TERMS;
        return (layout){lines, plain.tiles / lines, plain.tiles, lines, .pattern = pattern, .is_turned = is_turned};
    }
    bool nests = tile_m % tile_n == 0 || tile_n % tile_m == 0;
    return shape->d_fill && nests ? fold(shape->a.rows, tile_m, tile_n, shape->d_fill == PTXELEM_LOWER) : plain;
}

int64_t pxe_gemm_count_tiles(const pxe_gemm_shape *shape, const pxe_gemm_choice *c)
{
    return lay_out(shape, c, c->variant->tile_m << c->m_bits, c->width << c->n_bits).tiles;
}

void pxe_gemm_deal_tiles(pxe_gemm_launch *launch, int index, const pxe_gemm_choice *c, int64_t side)
{
    pxe_gemm_problem *p = &launch->problems[index];
    const pxe_gemm_variant *v = c->variant;
    int64_t tile_m = v ? v->tile_m << c->m_bits : side, tile_n = v ? c->width << c->n_bits : side;
    pxe_gemm_shape shape = pxe_gemm_shape_of(&(pxe_sink){0}, p, PTXELEM_MATH_DEFAULT); /* for its sides and fills */
    layout l = lay_out(&shape, c, tile_m, tile_n);
    bool is_sloped = v && l.pattern > PXE_GEMM_FOLDED;

    /* Bands are as high as makes the tiles of one round a square of d. */
    double aspect = l.is_turned ? (double)tile_m / (double)tile_n : (double)tile_n / (double)tile_m;
    int64_t height = (int64_t)(1.5 * sqrt((double)c->slots * aspect));
    if (is_sloped) height = pxe_min(height, l.down / FEWEST_BANDS);
    height = pxe_max(pxe_power_of_two_from(height + 1) / 2, 1);
    /* Each band reads all of the other operand, so a low one is not left over. */
    if (!is_sloped && l.down < 2 * height) height = pxe_power_of_two_from(l.down);
    int64_t last_band = (l.down - 1) / height, last_height = l.down - last_band * height;
    bool is_dealt_at_once = is_sloped && (v->loop == PXE_GEMM_HOPPER || c->whole <= c->slots);
    int64_t period = is_dealt_at_once && !c->tail ? c->slots / v->resident : 0;
    p->deal = (pxe_gemm_deal){
        .whole = (uint32_t)c->whole,
        .tail = (uint32_t)c->tail,
        .by_tail = pxe_divisor_for(pxe_max(c->tail, 1)),
        .chunk = (uint32_t)c->chunk,
        .tiles = (uint32_t)l.tiles,
        .by_tiles = pxe_divisor_for(l.tiles),
        .by_inner = pxe_divisor_for(p->inner),
        .tile_m = (uint16_t)tile_m,
        .tile_n = (uint16_t)tile_n,
        .across = (uint32_t)l.across,
        .band_bits = (uint8_t)pxe_log2(height),
        .by_band = pxe_divisor_for(pxe_min(height * l.across, INT32_MAX)),
        .is_turned = l.is_turned,
        .last_band = (uint32_t)last_band,
        .last_height = (uint32_t)last_height,
        .by_last_height = pxe_divisor_for(last_height),
    };
    launch->triangle = (pxe_gemm_triangle){
        .pattern = l.pattern,
        .lines = (uint32_t)l.lines,
        .first_count = (uint32_t)l.first_count,
        .slope = (int32_t)l.slope,
        .step_mask = is_sloped ? (uint32_t)-v->tile_k : 0,
        .period = (uint32_t)period,
        .by_period = pxe_divisor_for(pxe_max(period, 1)),
    };
}
