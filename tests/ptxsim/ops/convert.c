/* Conversions. The first type is the result's. */
#include <math.h>

#include "ptxsim/ops/ops.h"

static uint64_t highest_of(const type *t) { return low_bits(t->bits - (t->kind == KIND_SIGNED)); }
static uint64_t lowest_of(const type *t) { return t->kind == KIND_SIGNED ? ~highest_of(t) : 0; }
static bool is_negative(const type *t, uint64_t x) { return t->kind == KIND_SIGNED && x & sign_bit(t); }

static uint64_t clamp(const type *to, const type *from, uint64_t x)
{
    x = extend(from, x);
    if (!is_negative(from, x)) return smaller(x, highest_of(to));
    return to->kind == KIND_SIGNED ? larger(x, lowest_of(to)) : 0;
}

LANE(resize) { return extend(f->type, extend(f->types[1], a)); }
LANE(resize_saturating) { return clamp(f->type, f->types[1], a); }

LANE(pack_saturating)
{
    unsigned bits = f->type->bits;
    uint64_t high = clamp(f->type, f->types[1], a) & low_bits(bits),
             low = clamp(f->type, f->types[1], b) & low_bits(bits);
    return (c << bits | high) << bits | low;
}

LANE(integer_to_float)
{
    bool negative = is_negative(f->types[1], a);
    a = extend(f->types[1], a);
    return float_result(f, f->type, encode_scaled(f->type, negative, negative ? -a : a, 0, f->rounding));
}

/* Here .ftz bears on f32 alone, and is a multiplication by one. */
static uint64_t after_ftz(const form *f, const type *t, uint64_t x)
{
    return t != &F32 || !has(f, MOD_FTZ) ? x : is_nan(t, x) ? default_nan(t) : flushed(t, x);
}

LANE(float_to_integer)
{
    const type *to = f->type, *from = f->types[1];
    double x = nearbyint(decode(from, after_ftz(f, from, a)));
    if (isnan(x)) return from == &F64 || to->bits == 64 ? extend(to, sign_bit(to)) : 0;
    if (x >= (double)sign_bit(to) * (to->kind == KIND_SIGNED ? 1 : 2)) return highest_of(to);
    if (x <= (double)(int64_t)lowest_of(to)) return lowest_of(to);
    return x < 0 ? (uint64_t)(int64_t)x : (uint64_t)x;
}

/* A NaN keeps its sign and payload on the way to or from f64, and from bf16 to f32, which is a shift. */
static uint64_t convert_nan(const type *to, const type *from, uint64_t x)
{
    if (from == &BF16 && to == &F32) return x << 16;
    if (to != &F64 && from != &F64) return default_nan(to);
    uint64_t payload = (x & low_bits(from->mantissa_bits)) << (52 - from->mantissa_bits) >> (52 - to->mantissa_bits);
    return quieted(to, (x & sign_bit(from) ? sign_bit(to) : 0) | infinity_of(to) | payload);
}

static uint64_t convert_float(const form *f, uint64_t x)
{
    const type *to = f->type, *from = element_of(f->types[1]);
    x = after_ftz(f, from, x & low_bits(from->bits));
    double value = decode(from, x);
    if (has(f, MOD_INTEGRAL)) value = nearbyint(value);
    uint64_t result = isnan(value) ? convert_nan(to, from, x) : encode(to, value, f->rounding);
    if (has(f, MOD_SATFINITE) && !isnan(value))
        result = (result & sign_bit(to)) | smaller(magnitude_of(to, result), largest_of(to));
    if (has(f, MOD_FTZ) && underflows(f, to, value)) result &= sign_bit(to);
    return float_result(f, to, result);
}

LANE(float_to_float) { return convert_float(f, a); }
LANE(two_to_pair) { return convert_float(f, a) << f->type->bits | convert_float(f, b); }
LANE(pair_to_pair) { return two_to_pair(f, a >> f->types[1]->bits / 2, a, 0, 0); }

enum { TF32_UNIT = 1 << 13 };

/* .rna adds half a unit to whatever is finite, and cuts the rest. */
LANE(to_tf32_ties_away)
{
    return (magnitude_of(&F32, a) < infinity_of(&F32) ? a + TF32_UNIT / 2 : a) & -(uint64_t)TF32_UNIT;
}

uint64_t round_to_tf32(uint64_t x)
{
    return (is_nan(&F32, x) ? default_nan(&F32) : x + TF32_UNIT / 2 - 1 + (x / TF32_UNIT & 1)) & -(uint64_t)TF32_UNIT;
}

LANE(to_tf32)
{
    a = f->rounding == ROUND_NEAREST || is_nan(&F32, a) ? round_to_tf32(a) : a & -(uint64_t)TF32_UNIT;
    return has(f, MOD_RELU) && a & sign_bit(&F32) ? 0 : a;
}

LANE(to_finite_tf32_ties_away)
{
    uint64_t rounded = to_tf32_ties_away(f, a, 0, 0, 0);
    return magnitude_of(&F32, rounded) < infinity_of(&F32) ? rounded : rounded - TF32_UNIT;
}

LANE(to_generic) { return a + window_of(f->space); }
LANE(from_generic) { return a - window_of(f->space); }

#define ANY_INTEGER "u8|s8|" INTEGERS
#define TO_INTEGRAL "rni|rzi|rmi|rpi"
#define FP8_PAIRS "e4m3x2|e5m2x2"

const row convert_rows[] = {
    {"cvt " ANY_INTEGER " " ANY_INTEGER, "T=S", .lane = resize},
    /* .sat is allowed only where the result's type lacks some of the source's values. */
    {"cvt sat u8 s8|" INTEGERS, "T=S", .lane = resize_saturating},
    {"cvt sat s8 u8|" INTEGERS, "T=S", .lane = resize_saturating},
    {"cvt sat u16 s8|" SIGNED "|u32|u64", "T=S", .lane = resize_saturating},
    {"cvt sat s16 " UNSIGNED "|s32|s64", "T=S", .lane = resize_saturating},
    {"cvt sat u32 s8|" SIGNED "|u64", "T=S", .lane = resize_saturating},
    {"cvt sat s32 u32|u64|s64", "T=S", .lane = resize_saturating},
    {"cvt sat u64 s8|" SIGNED, "T=S", .lane = resize_saturating},
    {"cvt sat s64 u64", "T=S", .lane = resize_saturating},
    {"cvt pack sat u16|s16 s32", "u=ss", .lane = pack_saturating},
    {"cvt pack sat u8|s8 s32 b32", "u=uuu", .lane = pack_saturating},
    {"cvt " ROUNDINGS " f16|f32|f64 " ANY_INTEGER, "T=S", .lane = integer_to_float},
    {"cvt " ROUNDINGS " bf16 " INTEGERS, "t=s", .lane = integer_to_float},
    {"cvt " TO_INTEGRAL " sat~ " ANY_INTEGER " f16|f32|f64", "T=S", .lane = float_to_integer},
    {"cvt " TO_INTEGRAL " ftz sat~ " ANY_INTEGER " f32", "T=S", .lane = float_to_integer},
    {"cvt " TO_INTEGRAL " " INTEGERS " bf16", "t=s", .lane = float_to_integer},
    {"cvt " TO_INTEGRAL " ftz? sat? f32 f32", "T=S", .lane = float_to_float},
    {"cvt " TO_INTEGRAL " f64 f64", "T=S", .lane = float_to_float},
    {"cvt " TO_INTEGRAL " f16 f16", "T=S", .lane = float_to_float},
    {"cvt " TO_INTEGRAL " bf16 bf16", "T=S", .lane = float_to_float},
    {"cvt ftz sat? f32 f32", "T=S", .lane = float_to_float},
    {"cvt sat f32 f32|f16", "T=S", .lane = float_to_float},
    {"cvt sat f64 f64", "T=S", .lane = float_to_float},
    {"cvt f32|f64 f16|bf16", "T=S", .lane = float_to_float},
    {"cvt ftz? f64 f32", "T=S", .lane = float_to_float},
    {"cvt " ROUNDINGS " ftz? sat? f32 f64", "T=S", .lane = float_to_float},
    {"cvt " ROUNDINGS " f16|bf16 f32|f64", "T=S", .lane = float_to_float},
    {"cvt " ROUNDINGS " sat f16 f32", "T=S", .lane = float_to_float},
    {"cvt rn|rz relu f16|bf16 f32", "T=S", .lane = float_to_float},
    {"cvt rn|rz relu? satfinite f16|bf16 f32", "T=S", .lane = float_to_float},
    {"cvt rn f16 bf16", "T=S", .lane = float_to_float},
    {"cvt rn bf16 f16", "T=S", .lane = float_to_float},
    {"cvt rn|rz relu? satfinite? f16x2|bf16x2 f32", "t=ss", .lane = two_to_pair},
    {"cvt rn satfinite relu? " FP8_PAIRS " f32", "t=ss", .lane = two_to_pair},
    {"cvt rn satfinite relu? " FP8_PAIRS " f16x2", "t=s", .lane = pair_to_pair},
    {"cvt rn relu? f16x2 " FP8_PAIRS, "t=s", .lane = pair_to_pair},
    {"cvt rna tf32 f32", "u=s", .lane = to_tf32_ties_away},
    {"cvt rna satfinite tf32 f32", "u=s", .lane = to_finite_tf32_ties_away},
    {"cvt rn|rz relu? tf32 f32", "u=s", .lane = to_tf32},
    {"cvta global|shared|shared::cluster|const|param u64", "t=t", .lane = to_generic, .traits = NO_RESULT},
    {"cvta to global|shared|shared::cluster|const|param u64", "t=t", .lane = from_generic, .traits = NO_RESULT},
    {0},
};
