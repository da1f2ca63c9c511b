/* Integer arithmetic. */
#include "ptxsim/ops/ops.h"

__extension__ typedef __int128 wide;

static wide widen(const type *t, uint64_t x) { return t->kind == KIND_SIGNED ? (wide)(int64_t)extend(t, x) : (wide)x; }
static uint64_t clamp_s32(wide x) { return (uint64_t)(x < INT32_MIN ? INT32_MIN : x > INT32_MAX ? INT32_MAX : x); }

LANE(add) { return a + b; }
LANE(subtract) { return a - b; }
LANE(add_saturating) { return clamp_s32(widen(f->type, a) + widen(f->type, b)); }
LANE(subtract_saturating) { return clamp_s32(widen(f->type, a) - widen(f->type, b)); }
LANE(negate) { return -a; }
LANE(absolute) { return a & sign_bit(f->type) ? -a : a; }
LANE(distance) { return c + (is_below(f->type, a, b) ? b - a : a - b); }

static uint64_t after_relu(const form *f, uint64_t x) { return has(f, MOD_RELU) && x & sign_bit(f->type) ? 0 : x; }
LANE(minimum) { return after_relu(f, is_below(f->type, a, b) ? a : b); }
LANE(maximum) { return after_relu(f, is_below(f->type, a, b) ? b : a); }

/* A product has no third source, which then reads as zero. */
LANE(multiply_low) { return a * b + c; }
LANE(multiply_wide) { return extend(f->type, a) * extend(f->type, b) + c; }

LANE(multiply_high)
{
    __extension__ unsigned __int128 product =
        (unsigned __int128)widen(f->type, a) * (unsigned __int128)widen(f->type, b);
    return (uint64_t)(product >> f->type->bits) + c;
}

LANE(multiply_24)
{
    type narrow = {.kind = f->type->kind, .bits = 24};
    return (extend(&narrow, a) * extend(&narrow, b) >> (has(f, MOD_HI) ? 16 : 0)) + c;
}

/* The manual leaves division by zero open. */
LANE(divide) { return b ? (uint64_t)(widen(f->type, a) / widen(f->type, b)) : UINT64_MAX; }
LANE(modulo) { return b ? (uint64_t)(widen(f->type, a) % widen(f->type, b)) : UINT64_MAX; }

LANE(add_carrying) { return a + b + c; }
LANE(carry_of_sum) { return (uint64_t)(((wide)a + b + c) >> f->type->bits); }

/* As in the hardware, a subtraction adds the complement, so the flag is set when nothing is borrowed. */
LANE(subtract_borrowing) { return a + ~b + c; }
LANE(carry_of_difference) { return a >= b; }
LANE(carry_of_borrowing) { return a > b || (a == b && c); }

static uint64_t half_product(const form *f, uint64_t a, uint64_t b)
{
    return (has(f, MOD_HI) ? multiply_high(f, a, b, 0, 0) : a * b) & low_bits(f->type->bits);
}
LANE(multiply_carrying) { return half_product(f, a, b) + c + d; }
LANE(carry_of_product) { return carry_of_sum(f, half_product(f, a, b), c, d, 0); }

static uint64_t piece(const type *t, uint64_t x, unsigned bits, unsigned index)
{
    return extend(&(type){.kind = t->kind, .bits = bits}, x >> bits * index);
}

LANE(dot_4)
{
    for (unsigned i = 0; i < 4; i++) c += piece(f->types[0], a, 8, i) * piece(f->types[1], b, 8, i);
    return c;
}

LANE(dot_2)
{
    for (unsigned i = 0; i < 2; i++) c += piece(f->types[0], a, 16, i) * piece(f->types[1], b, 8, i + 2 * f->choice);
    return c;
}

uint64_t combine(const form *f, uint64_t a, uint64_t b)
{
    switch (f->operation) {
    case OP_ADD: return a + b;
    case OP_MIN: return minimum(f, a, b, 0, 0);
    case OP_MAX: return maximum(f, a, b, 0, 0);
    case OP_AND: return a & b;
    case OP_OR: return a | b;
    case OP_XOR: return a ^ b;
    case OP_INC: return a >= b ? 0 : a + 1;
    case OP_DEC: return a == 0 || a > b ? b : a - 1;
    case OP_EXCH: return b;
    default: return a;
    }
}

#define WORDS "u32|s32|u64|s64"

const row integer_rows[] = {
    {"add " INTEGERS "|u16x2|s16x2", "t=tt", .lane = add},
    {"sub " INTEGERS, "t=tt", .lane = subtract},
    {"add sat s32", "t=tt", .lane = add_saturating},
    {"sub sat s32", "t=tt", .lane = subtract_saturating},
    {"neg " SIGNED, "t=t", .lane = negate},
    {"abs " SIGNED, "t=t", .lane = absolute},
    {"sad " INTEGERS, "t=ttt", .lane = distance},
    {"min " INTEGERS "|u16x2|s16x2", "t=tt", .lane = minimum},
    {"max " INTEGERS "|u16x2|s16x2", "t=tt", .lane = maximum},
    {"min relu s32|s16x2", "t=tt", .lane = minimum},
    {"max relu s32|s16x2", "t=tt", .lane = maximum},
    {"mul lo " INTEGERS, "t=tt", .lane = multiply_low},
    {"mul hi " INTEGERS, "t=tt", .lane = multiply_high},
    {"mul wide u16|s16|u32|s32", "w=tt", .lane = multiply_wide},
    {"mad lo " INTEGERS, "t=ttt", .lane = multiply_low},
    {"mad hi " INTEGERS, "t=ttt", .lane = multiply_high},
    {"mad wide u16|s16|u32|s32", "w=ttw", .lane = multiply_wide},
    {"mul24 lo|hi u32|s32", "t=tt", .lane = multiply_24},
    {"mad24 lo|hi u32|s32", "t=ttt", .lane = multiply_24},
    {"div " INTEGERS, "t=tt", .lane = divide},
    {"rem " INTEGERS, "t=tt", .lane = modulo},
    {"add cc " WORDS, "tc=tt", .lane = add, .second = carry_of_sum},
    {"addc " WORDS, "t=ttc", .lane = add_carrying},
    {"addc cc " WORDS, "tc=ttc", .lane = add_carrying, .second = carry_of_sum},
    {"sub cc " WORDS, "tc=tt", .lane = subtract, .second = carry_of_difference},
    {"subc " WORDS, "t=ttc", .lane = subtract_borrowing},
    {"subc cc " WORDS, "tc=ttc", .lane = subtract_borrowing, .second = carry_of_borrowing},
    {"mad lo|hi cc " WORDS, "tc=ttt", .lane = multiply_carrying, .second = carry_of_product},
    {"madc lo|hi " WORDS, "t=tttc", .lane = multiply_carrying},
    {"madc lo|hi cc " WORDS, "tc=tttc", .lane = multiply_carrying, .second = carry_of_product},
    {"dp4a u32|s32 u32|s32", "u=uuu", .lane = dot_4},
    {"dp2a lo|hi u32|s32 u32|s32", "u=uuu", .lane = dot_2},
    {0},
};
