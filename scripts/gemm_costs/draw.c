#include "draw.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    int dtype, math;
    bool is_level3;
    int share; /* of 100 */
} kind;

static const kind KINDS[] = {
    {PTXELEM_E4M3, PTXELEM_MATH_DEFAULT, false, 5},        {PTXELEM_BF16, PTXELEM_MATH_DEFAULT, false, 28},
    {PTXELEM_BF16, PTXELEM_MATH_DEFAULT, true, 4},         {PTXELEM_F32, PTXELEM_MATH_DEFAULT, false, 11},
    {PTXELEM_F32, PTXELEM_MATH_MAX_PERFORMANCE, false, 5}, {PTXELEM_F32, PTXELEM_MATH_DEFAULT, true, 10},
    {PTXELEM_F64, PTXELEM_MATH_DEFAULT, false, 10},        {PTXELEM_F64, PTXELEM_MATH_DEFAULT, true, 10},
    {PTXELEM_C64, PTXELEM_MATH_DEFAULT, false, 9},         {PTXELEM_C128, PTXELEM_MATH_DEFAULT, false, 8},
};

static bool chance(double share) { return drand48() < share; }
static double power_between(double low, double high) { return exp2(low + (high - low) * drand48()); }

/* A multiple of 0 asks for a power of two, or one and a half times one. */
static int draw_side(double length, int multiple)
{
    int64_t side = (int64_t)fmin(length, 1 << 22) + 1;
    if (!multiple) return (int)pxe_round_up(side, pxe_max(pxe_power_of_two_from(side) / (chance(0.7) ? 1 : 4), 16));
    if (multiple > 1 && side > 256) multiple <<= lrand48() % 4;
    return (int)(side > 4 || multiple > 8 ? pxe_round_up(side, multiple) : side);
}

static double draw_bytes(void) { return power_between(chance(0.5) ? 10 : 17, 29); }

static void draw_layouts(product *p)
{
    for (size_t i = 0; i < PXE_COUNT(p->gaps); i++) {
        p->gaps[i] = chance(0.4) ? 0 : chance(0.5) ? 8 : 1 + (int)(lrand48() % 64);
        p->offsets[i] = chance(0.3) ? 1 + (int)(lrand48() % 15) : 0;
    }
}

static product draw_gemm(kind of)
{
    bool is_fp8 = pxe_dtypes[of.dtype].size == 1, is_narrow = pxe_dtypes[of.dtype].size <= 2;
    bool is_layer = is_narrow && chance(0.3); /* of about one round of Hopper's tiles, which has the most choices */
    bool is_round = chance(is_layer ? 0.6 : 0.25), is_odd = !is_layer && chance(0.75);
    double elements = (is_layer ? power_between(21, 25.5) : draw_bytes()) / pxe_dtypes[of.dtype].size;
    product p = {of.dtype, of.math, .batch = 1};
    if (chance(0.3) && (of.math || is_fp8)) p.math = is_fp8 ? PTXELEM_MATH_MAX_PERFORMANCE : PTXELEM_MATH_TENSOR_CORE;
    if (!is_fp8 && chance(is_layer ? 0.1 : 0.45)) p.batch = (int)power_between(1, log2(2 + elements / 48));

    double reach = chance(is_layer ? 0.8 : 0.6) ? 3 : 12;
    double m = power_between(0, reach), n = power_between(0, reach), k = power_between(0, reach);
    double scale = sqrt(elements / p.batch / (m * n + m * k + n * k));
    int *const sides[] = {&p.m, &p.n, &p.k};
    for (size_t i = 0; i < PXE_COUNT(sides); i++)
        *sides[i] = draw_side(scale * (double[]){m, n, k}[i], is_round                ? 0
                                                              : is_fp8                ? 16
                                                              : is_odd && chance(0.8) ? 1
                                                                                      : 8);
    p.shares_a = p.batch > 1 && chance(0.15);
    p.a_is_across = !is_fp8 && chance(0.45);
    p.b_is_across = !is_fp8 && chance(0.45);
    p.has_c = chance(0.25);
    p.has_bias = is_narrow && chance(0.25);
    p.has_gelu = p.has_bias && chance(0.4);
    if (!is_fp8 && !is_layer && chance(0.45)) draw_layouts(&p);
    return p;
}

static product draw_level3(kind of)
{
    double width = pow(power_between(-8, 8), drand48()); /* of the other matrices, for each row of the square one */
    double order = sqrt(draw_bytes() / pxe_dtypes[of.dtype].size / (0.5 + 2 * width));
    int multiple = chance(0.35) ? 0 : chance(0.75) ? 1 : 8, other = draw_side(order * width, multiple);
    product p = {of.dtype, .m = draw_side(order, multiple), .batch = 1};
    p.routine = SYRK + (int)(lrand48() % (ROUTINES - SYRK));
    p.n = is_update(&p) ? p.m : other;
    p.k = is_update(&p) ? other : p.m;
    p.is_upper = chance(0.5);
    p.a_is_across = chance(0.5);
    p.d_is_by_columns = chance(0.5);
    p.b_is_across = is_update(&p) ? p.a_is_across : !p.d_is_by_columns;
    p.has_c = p.routine != TRMM && chance(0.5);
    if (chance(0.45)) draw_layouts(&p);
    return p;
}

product draw_product(double progress)
{
    const kind *of = KINDS;
    for (int reached = of->share; reached <= 100 * progress; reached += of->share) of++;
    return of->is_level3 ? draw_level3(*of) : draw_gemm(*of);
}
