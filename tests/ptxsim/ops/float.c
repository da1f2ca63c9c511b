/* Correctly rounded floating arithmetic. The host's rounding mode is the instruction's while it runs. */
#include <float.h>
#include <math.h>

#include "ptxsim/ops/ops.h"

uint64_t float_result(const form *f, const type *t, uint64_t x)
{
    if (has(f, MOD_FTZ)) x = flushed(t, x);
    if (has(f, MOD_SAT)) return is_nan(t, x) || x & sign_bit(t) ? 0 : smaller(x, encode(t, 1, ROUND_NEAREST));
    return has(f, MOD_RELU) && x & sign_bit(t) ? 0 : x;
}

/* Only f64 passes a NaN's payload on. */
static uint64_t nan_from(const type *t, uint64_t first, uint64_t second, uint64_t third)
{
    if (t != &F64) return default_nan(t);
    uint64_t chosen = is_nan(t, first) ? first : is_nan(t, second) ? second : third;
    return is_nan(t, chosen) ? quieted(t, chosen) : default_nan(t);
}

static uint64_t finish(const form *f, uint64_t x, uint64_t a, uint64_t b, uint64_t c)
{
    if (is_nan(f->type, x)) x = nan_from(f->type, b, c, a);
    return f->modifiers ? float_result(f, f->type, x) : x;
}

bool underflows(const form *f, const type *t, double value)
{
    return magnitude_of(t, encode(t, 2 * value, f->rounding)) < UINT64_C(2) << t->mantissa_bits;
}

static float single(const form *f, uint64_t x) { return as_f32(float_source(f, &F32, x)); }
static double value_of(const form *f, uint64_t x) { return decode(f->type, float_source(f, f->type, x)); }

/* The sum, rounded to odd, so that rounding it again to a half type is as good as rounding once. */
static uint64_t half_sum(const form *f, double x, double y)
{
    double sum = x + y, y_part = sum - x, lost = (x - (sum - y_part)) + (y - y_part);
    if (isfinite(sum) && lost != 0 && !(f64_bits(sum) & 1)) sum = nextafter(sum, lost > 0 ? INFINITY : -INFINITY);
    return encode(f->type, sum, ROUND_NEAREST);
}

#define ARITHMETIC(name, in_f32, in_f64, in_halves)                                                                    \
    LANE(name)                                                                                                         \
    {                                                                                                                  \
        uint64_t result = 0;                                                                                           \
        if (f->type == &F32) {                                                                                         \
            UNUSED float x = single(f, a), y = single(f, b), z = single(f, c);                                         \
            result = f32_bits(in_f32);                                                                                 \
            if (magnitude_of(&F32, result) != f32_bits(FLT_MIN)) return finish(f, result, a, b, c);                    \
        }                                                                                                              \
        UNUSED double x = value_of(f, a), y = value_of(f, b), z = value_of(f, c);                                      \
        if (f->type != &F32) result = f->type == &F64 ? f64_bits(in_f64) : (in_halves);                                \
        if (has(f, MOD_FTZ) && underflows(f, f->type, in_f64)) result &= sign_bit(f->type);                            \
        return finish(f, result, a, b, c);                                                                             \
    }

ARITHMETIC(add, x + y, x + y, half_sum(f, x, y))
ARITHMETIC(subtract, x - y, x - y, half_sum(f, x, -y))
ARITHMETIC(multiply, (x * y), (x * y), encode(f->type, (x * y), ROUND_NEAREST))
ARITHMETIC(fused, fmaf(x, y, z), fma(x, y, z), half_sum(f, (x * y), z))
ARITHMETIC(divide, x / y, x / y, 0)
ARITHMETIC(reciprocal, 1 / x, 1 / x, 0)
ARITHMETIC(square_root, sqrtf(x), sqrt(x), 0)

uint64_t add_floats(const form *f, uint64_t a, uint64_t b) { return add(f, a, b, 0, 0); }

/* The hardware does these two as additions, so they do not keep a NaN's bits. */
LANE(negate) { return finish(f, a ^ sign_bit(f->type), a, 0, 0); }
LANE(absolute) { return finish(f, magnitude_of(f->type, a), a, 0, 0); }
LANE(copy_sign) { return (a & sign_bit(f->type)) | magnitude_of(f->type, b); }

/* Orders numbers as integers, with -0 below +0. */
static uint64_t rank(const type *t, uint64_t x) { return x & sign_bit(t) ? ~x & low_bits(t->bits) : x | sign_bit(t); }

uint64_t pick_float(const form *f, uint64_t a, uint64_t b, bool wants_larger)
{
    const type *t = f->type;
    uint64_t sign = 0;
    if (has(f, MOD_XORSIGN)) {
        sign = (a ^ b) & sign_bit(t);
        a = magnitude_of(t, a);
        b = magnitude_of(t, b);
    }
    bool a_is_nan = is_nan(t, a), b_is_nan = is_nan(t, b);
    if (has(f, MOD_NAN) ? a_is_nan || b_is_nan : a_is_nan && b_is_nan) return nan_from(t, b, a, 0);
    bool takes_b = a_is_nan || (!b_is_nan && (rank(t, a) < rank(t, b)) == wants_larger);
    return sign | float_source(f, t, takes_b ? b : a);
}

LANE(minimum) { return pick_float(f, a, b, false); }
LANE(maximum) { return pick_float(f, a, b, true); }

const row float_rows[] = {
    {"add " ROUNDINGS "? ftz? sat? f32", "t=tt", .lane = add},
    {"add " ROUNDINGS "? f64", "t=tt", .lane = add},
    {"add rn? ftz? sat? " HALVES, "t=tt", .lane = add},
    {"add rn? " BRAIN_HALVES, "t=tt", .lane = add},
    {"sub " ROUNDINGS "? ftz? sat? f32", "t=tt", .lane = subtract},
    {"sub " ROUNDINGS "? f64", "t=tt", .lane = subtract},
    {"sub rn? ftz? sat? " HALVES, "t=tt", .lane = subtract},
    {"sub rn? " BRAIN_HALVES, "t=tt", .lane = subtract},
    {"mul " ROUNDINGS "? ftz? sat? f32", "t=tt", .lane = multiply},
    {"mul " ROUNDINGS "? f64", "t=tt", .lane = multiply},
    {"mul rn? ftz? sat? " HALVES, "t=tt", .lane = multiply},
    {"mul rn? " BRAIN_HALVES, "t=tt", .lane = multiply},
    {"fma " ROUNDINGS " ftz? sat? f32", "t=ttt", .lane = fused},
    {"fma " ROUNDINGS " f64", "t=ttt", .lane = fused},
    {"fma rn ftz? sat|relu? " HALVES, "t=ttt", .lane = fused},
    {"fma rn relu? " BRAIN_HALVES, "t=ttt", .lane = fused},
    {"mad " ROUNDINGS " f32|f64", "t=ttt", .lane = fused},
    {"div " ROUNDINGS " ftz? f32", "t=tt", .lane = divide},
    {"div " ROUNDINGS " f64", "t=tt", .lane = divide},
    {"rcp " ROUNDINGS " ftz? f32", "t=t", .lane = reciprocal},
    {"rcp " ROUNDINGS " f64", "t=t", .lane = reciprocal},
    {"sqrt " ROUNDINGS " ftz? f32", "t=t", .lane = square_root},
    {"sqrt " ROUNDINGS " f64", "t=t", .lane = square_root},
    {"neg ftz? f32|" HALVES, "t=t", .lane = negate},
    {"neg f64|" BRAIN_HALVES, "t=t", .lane = negate},
    {"abs ftz? f32|" HALVES, "t=t", .lane = absolute},
    {"abs f64|" BRAIN_HALVES, "t=t", .lane = absolute},
    {"copysign f32|f64", "t=tt", .lane = copy_sign},
    {"min ftz? NaN? f32|" HALVES, "t=tt", .lane = minimum},
    {"min NaN? " BRAIN_HALVES, "t=tt", .lane = minimum},
    {"min NaN? xorsign abs f32|" HALVES "|" BRAIN_HALVES, "t=tt", .lane = minimum},
    {"min f64", "t=tt", .lane = minimum},
    {"max ftz? NaN? f32|" HALVES, "t=tt", .lane = maximum},
    {"max NaN? " BRAIN_HALVES, "t=tt", .lane = maximum},
    {"max NaN? xorsign abs f32|" HALVES "|" BRAIN_HALVES, "t=tt", .lane = maximum},
    {"max f64", "t=tt", .lane = maximum},
    {0},
};
