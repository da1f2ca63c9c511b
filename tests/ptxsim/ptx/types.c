#include "ptxsim/ptx/types.h"

#include <math.h>

#define INTEGER(name, kind, bits)                                                                                      \
    {                                                                                                                  \
        name, kind, bits, 0, 0, NULL                                                                                   \
    }
#define FLOAT(name, exponent, mantissa)                                                                                \
    {                                                                                                                  \
        name, KIND_FLOAT, 1 + (exponent) + (mantissa), exponent, mantissa, NULL                                        \
    }
#define PAIR(name, kind, bits, half)                                                                                   \
    {                                                                                                                  \
        name, kind, bits, 0, 0, half                                                                                   \
    }

const type PRED = INTEGER("pred", KIND_PREDICATE, 1), B32 = INTEGER("b32", KIND_BITS, 32),
           B64 = INTEGER("b64", KIND_BITS, 64), U32 = INTEGER("u32", KIND_UNSIGNED, 32);
const type F16 = FLOAT("f16", 5, 10), BF16 = FLOAT("bf16", 8, 7), F32 = FLOAT("f32", 8, 23), F64 = FLOAT("f64", 11, 52),
           E4M3 = FLOAT("e4m3", 4, 3), E5M2 = FLOAT("e5m2", 5, 2);
const type TF32 = FLOAT("tf32", 8, 23); /* an f32 whose low 13 bits do not count */
static const type U16 = INTEGER("u16", KIND_UNSIGNED, 16), S16 = INTEGER("s16", KIND_SIGNED, 16);

static const type *const named[] = {&PRED, &B32, &B64, &U16, &S16, &U32, &F16, &BF16, &F32, &F64, &TF32, &E4M3, &E5M2};
static const type others[] = {
    INTEGER("s32", KIND_SIGNED, 32),        INTEGER("u64", KIND_UNSIGNED, 64),
    INTEGER("s64", KIND_SIGNED, 64),        INTEGER("b8", KIND_BITS, 8),
    INTEGER("u8", KIND_UNSIGNED, 8),        INTEGER("s8", KIND_SIGNED, 8),
    INTEGER("b16", KIND_BITS, 16),          PAIR("f16x2", KIND_FLOAT, 32, &F16),
    PAIR("bf16x2", KIND_FLOAT, 32, &BF16),  PAIR("e4m3x2", KIND_FLOAT, 16, &E4M3),
    PAIR("e5m2x2", KIND_FLOAT, 16, &E5M2),  PAIR("s16x2", KIND_SIGNED, 32, &S16),
    PAIR("u16x2", KIND_UNSIGNED, 32, &U16),
};

const type *find_type(span name)
{
    for (size_t i = 0; i < COUNT(named); i++)
        if (*name.at == *named[i]->name && is_text(name, named[i]->name)) return named[i];
    for (size_t i = 0; i < COUNT(others); i++)
        if (*name.at == *others[i].name && is_text(name, others[i].name)) return &others[i];
    return NULL;
}

/* The exponent of the smallest subnormal. */
static int lowest_place(const type *t) { return 2 - (1 << (t->exponent_bits - 1)) - (int)t->mantissa_bits; }

double decode_narrow(const type *t, uint64_t x)
{
    uint64_t magnitude = magnitude_of(t, x), binade = magnitude >> t->mantissa_bits;
    double value = is_nan(t, x) ? NAN : INFINITY;
    if (magnitude <= largest_of(t)) {
        uint64_t above_lowest = binade ? binade - 1 : 0;
        double place = as_f64((uint64_t)(1023 + lowest_place(t) + (int)above_lowest) << 52);
        value = (double)(int64_t)(magnitude - (above_lowest << t->mantissa_bits)) * place;
    }
    return x & sign_bit(t) ? -value : value;
}

uint64_t encode_scaled(const type *t, bool negative, uint64_t digits, int exponent, rounding mode)
{
    uint64_t sign = negative ? sign_bit(t) : 0;
    if (!digits) return sign;
    int place = exponent + 63 - __builtin_clzll(digits) - (int)t->mantissa_bits;
    if (place < lowest_place(t)) place = lowest_place(t);

    int dropped = place - exponent;
    uint64_t kept = dropped <= 0 ? digits << -dropped : dropped < 64 ? digits >> dropped : 0;
    uint64_t rest = dropped <= 0 ? 0 : dropped <= 64 ? digits << (64 - dropped) : 1, half = UINT64_C(1) << 63;
    bool nearest = mode == ROUND_NEAREST;
    bool outwards = mode == (negative ? ROUND_DOWN : ROUND_UP);
    if (nearest ? rest > half || (rest == half && kept & 1) : outwards && rest) kept++;

    uint64_t magnitude = ((uint64_t)(place - lowest_place(t)) << t->mantissa_bits) + kept;
    return sign | smaller(magnitude, largest_of(t) + (nearest || outwards));
}

uint64_t encode(const type *t, double value, rounding mode)
{
    if (isnan(value)) return default_nan(t);
    uint64_t bits = f64_bits(value), binade = bits >> 52 & 0x7ff;
    if (t == &F64) return bits;
    if (isinf(value)) return (value < 0 ? sign_bit(t) : 0) | (largest_of(t) + 1);
    uint64_t digits = (bits & low_bits(52)) | (uint64_t)(binade != 0) << 52;
    return encode_scaled(t, bits >> 63, digits, (int)larger(binade, 1) - 1075, mode);
}
