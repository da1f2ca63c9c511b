/* Comparisons and tests. */
#include "ptxsim/ops/ops.h"

static bool compare(const form *f, const type *t, uint64_t a, uint64_t b)
{
    if (t->kind != KIND_FLOAT) return f->relations & (a == b ? IS_EQUAL : is_below(t, a, b) ? IS_LESS : IS_GREATER);
    double x = decode(t, float_source(f, t, a)), y = decode(t, float_source(f, t, b));
    return f->relations & (x == y ? IS_EQUAL : x < y ? IS_LESS : x > y ? IS_GREATER : IS_UNORDERED);
}

static uint64_t joined(const form *f, bool holds, uint64_t c) { return f->operation ? combine(f, holds, c) : holds; }

LANE(holds) { return joined(f, compare(f, f->type, a, b), c); }
LANE(fails) { return joined(f, !compare(f, f->type, a, b), c); }
LANE(low_holds) { return holds(f, a & 0xffff, b & 0xffff, c, 0); }
LANE(high_holds) { return holds(f, a >> 16, b >> 16, c, 0); }

/* All ones for an integer result, and 1.0 for a floating one. */
LANE(set)
{
    const type *from = element_of(f->types[1]);
    uint64_t truth = f->type->kind == KIND_FLOAT ? encode(f->type, 1, ROUND_NEAREST) : UINT64_MAX;
    if (from == f->types[1]) return compare(f, from, a, b) ? truth : 0;
    return (compare(f, from, a & 0xffff, b & 0xffff) ? truth & 0xffff : 0) |
           (compare(f, from, a >> 16, b >> 16) ? truth << 16 : 0);
}

LANE(select_by_sign) { return (f->types[1] == &F32 ? as_f32(float_source(f, &F32, c)) >= 0 : !(c >> 31)) ? a : b; }

/* The manual counts zero as normal. */
LANE(test_class)
{
    uint64_t magnitude = magnitude_of(f->type, a), infinity = infinity_of(f->type);
    bool is_finite = magnitude < infinity, is_subnormal = magnitude && !(a & infinity);
    return (bool[]){
        is_finite,   magnitude == infinity, magnitude <= infinity, magnitude > infinity, is_finite && !is_subnormal,
        is_subnormal}[f->choice];
}

#define ORDERS "eq|ne|lt|le|gt|ge"
#define FLOAT_ORDERS ORDERS "|equ|neu|ltu|leu|gtu|geu|num|nan"

const row compare_rows[] = {
    {"setp eq|ne " BITS, "p|=tt", .lane = holds, .second = fails},
    {"setp eq|ne and|or|xor " BITS, "p|=ttp", .lane = holds, .second = fails},
    {"setp " ORDERS " " INTEGERS, "p|=tt", .lane = holds, .second = fails},
    {"setp " ORDERS " and|or|xor " INTEGERS, "p|=ttp", .lane = holds, .second = fails},
    {"setp lo|ls|hi|hs " UNSIGNED, "p|=tt", .lane = holds, .second = fails},
    {"setp lo|ls|hi|hs and|or|xor " UNSIGNED, "p|=ttp", .lane = holds, .second = fails},
    {"setp " FLOAT_ORDERS " f32|f64", "p|=tt", .lane = holds, .second = fails},
    {"setp " FLOAT_ORDERS " and|or|xor f32|f64", "p|=ttp", .lane = holds, .second = fails},
    {"setp " FLOAT_ORDERS " ftz f32", "p|=tt", .lane = holds, .second = fails},
    {"setp " FLOAT_ORDERS " and|or|xor ftz f32", "p|=ttp", .lane = holds, .second = fails},
    {"setp " FLOAT_ORDERS " f16|bf16", "p=tt", .lane = holds},
    {"setp " FLOAT_ORDERS " and|or|xor f16|bf16", "p=ttp", .lane = holds},
    {"setp " FLOAT_ORDERS " f16x2|bf16x2", "p|=tt", .lane = low_holds, .second = high_holds},
    {"setp " FLOAT_ORDERS " and|or|xor f16x2|bf16x2", "p|=ttp", .lane = low_holds, .second = high_holds},
    {"set " ORDERS " u32|s32|f32 u32|s32|u64|s64", "t=ss", .lane = set},
    {"set " FLOAT_ORDERS " u32|s32|f32 f32|f64", "t=ss", .lane = set},
    {"set " FLOAT_ORDERS " u32|s32|f16x2 f16x2", "t=ss", .lane = set},
    {"set " FLOAT_ORDERS " u32|s32|bf16x2 bf16x2", "t=ss", .lane = set},
    {"slct b32|u32|s32|f32|b64|u64|s64|f64 s32|f32", "t=tts", .lane = select_by_sign},
    {"testp finite|infinite|number|notanumber|normal|subnormal f32|f64", "p=t", .lane = test_class},
    {0},
};
