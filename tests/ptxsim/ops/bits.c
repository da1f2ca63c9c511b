/* Moves, logic, shifts and bit fields. */
#include "ptxsim/ops/ops.h"

LANE(move) { return a; }
LANE(select_by) { return c ? a : b; }
LANE(pack_2) { return a | b << f->type->bits / 2; }
LANE(pack_4) { return a | (b | (c | d << f->type->bits / 4) << f->type->bits / 4) << f->type->bits / 4; }
LANE(upper_half) { return a >> f->type->bits / 2; }

WHOLE(unpack_4)
{
    uint64_t pieces[4][WARP_SIZE];
    for (unsigned n = 0; n < 4; n++)
        EACH_LANE (lane, mask) pieces[n][lane] = lane_of(source(w, in, 0), lane) >> n * in->form->type->bits / 4;
    for (unsigned n = 0; n < 4; n++) write_lanes(w, in->destinations[n], mask, pieces[n]);
}

LANE(bit_and) { return a & b; }
LANE(bit_or) { return a | b; }
LANE(bit_xor) { return a ^ b; }
LANE(bit_not) { return ~a; }
LANE(is_zero) { return !a; }

LANE(truth_table)
{
    uint64_t result = 0;
    for (unsigned i = 0; i < 8; i++)
        if (d >> i & 1) result |= (i & 4 ? a : ~a) & (i & 2 ? b : ~b) & (i & 1 ? c : ~c);
    return result;
}

LANE(shift_left) { return b < 64 ? a << b : 0; }

LANE(shift_right)
{
    if (f->type->kind == KIND_SIGNED) return (uint64_t)((int64_t)extend(f->type, a) >> smaller(b, 63));
    return b < 64 ? a >> b : 0;
}

static unsigned within_word(const form *f, uint64_t x)
{
    return (unsigned)(has(f, MOD_CLAMP) ? smaller(x, 32) : x & 31);
}
LANE(funnel_left) { return (b << 32 | a) << within_word(f, c) >> 32; }
LANE(funnel_right) { return (b << 32 | a) >> within_word(f, c); }
LANE(bit_mask) { return low_bits(within_word(f, b)) << within_word(f, a); }

LANE(extend_from)
{
    unsigned bits = within_word(f, b);
    return bits ? extend(&(type){.kind = f->type->kind, .bits = bits}, a) : 0;
}

LANE(permute)
{
    uint64_t bytes = b << 32 | a, result = 0;
    for (unsigned i = 0; i < 4; i++, c >>= 4) {
        uint64_t byte = bytes >> 8 * (c & 7) & 0xff;
        result |= (c & 8 ? (byte >> 7) * 0xff : byte) << 8 * i;
    }
    return result;
}

LANE(permute_by_mode)
{
    static const uint16_t selectors[][4] = {
        {0x3210, 0x4321, 0x5432, 0x6543}, {0x5670, 0x6701, 0x7012, 0x0123}, {0x0000, 0x1111, 0x2222, 0x3333},
        {0x3210, 0x3211, 0x3222, 0x3333}, {0x0000, 0x1110, 0x2210, 0x3210}, {0x1010, 0x3232, 0x1010, 0x3232},
    };
    return permute(f, a, b, selectors[f->choice][c & 3], 0);
}

LANE(extract_field)
{
    unsigned start = b & 0xff, length = c & 0xff;
    if (!length) return 0;
    return extend(&(type){.kind = f->type->kind, .bits = (unsigned)smaller(length, 64)},
                  shift_right(f, a, start, 0, 0));
}

LANE(insert_field)
{
    uint64_t field = shift_left(f, low_bits(d & 0xff), c & 0xff, 0, 0);
    return (b & ~field) | (shift_left(f, a, c & 0xff, 0, 0) & field);
}

LANE(count_ones) { return (uint64_t)__builtin_popcountll(a); }
LANE(leading_zeros) { return a ? (unsigned)__builtin_clzll(a) - (64 - f->type->bits) : f->type->bits; }

LANE(highest_bit)
{
    if (f->type->kind == KIND_SIGNED && a & sign_bit(f->type)) a = ~extend(f->type, a);
    if (!a) return UINT32_MAX;
    uint64_t zeros = leading_zeros(f, a, 0, 0, 0);
    return has(f, MOD_SHIFTAMT) ? zeros : f->type->bits - 1 - zeros;
}

LANE(reverse)
{
    uint64_t result = 0;
    for (unsigned i = 0; i < f->type->bits; i++) result = result << 1 | (a >> i & 1);
    return result;
}

const row bit_rows[] = {
    {"mov pred|" BITS "|" INTEGERS "|f32|f64", "t=t", .lane = move},
    {"mov " BITS, "t=2", .lane = pack_2},
    {"mov " BITS, "2=t", .lane = move, .second = upper_half},
    {"mov b32|b64", "t=4", .lane = pack_4},
    {"mov b32|b64", "4=t", .whole = unpack_4},
    {"selp " BITS "|" INTEGERS "|f32|f64", "t=ttp", .lane = select_by, .traits = SELECTS},
    {"and pred|" BITS, "t=tt", .lane = bit_and},
    {"or pred|" BITS, "t=tt", .lane = bit_or},
    {"xor pred|" BITS, "t=tt", .lane = bit_xor},
    {"not pred|" BITS, "t=t", .lane = bit_not},
    {"cnot " BITS, "t=t", .lane = is_zero},
    {"lop3 b32", "t=tttk", .lane = truth_table},
    {"shl " BITS, "t=tu", .lane = shift_left},
    {"shr " BITS "|" INTEGERS, "t=tu", .lane = shift_right},
    {"shf l wrap|clamp b32", "t=ttu", .lane = funnel_left},
    {"shf r wrap|clamp b32", "t=ttu", .lane = funnel_right},
    {"bmsk wrap|clamp b32", "t=uu", .lane = bit_mask},
    {"szext wrap|clamp u32|s32", "t=tu", .lane = extend_from},
    {"prmt b32", "t=ttt", .lane = permute},
    {"prmt f4e|b4e|rc8|ecl|ecr|rc16 b32", "t=ttt", .lane = permute_by_mode},
    {"bfe u32|s32|u64|s64", "t=tuu", .lane = extract_field},
    {"bfi b32|b64", "t=ttuu", .lane = insert_field},
    {"popc b32|b64", "u=t", .lane = count_ones},
    {"clz b32|b64", "u=t", .lane = leading_zeros},
    {"bfind shiftamt? u32|s32|u64|s64", "u=t", .lane = highest_bit},
    {"brev b32|b64", "t=t", .lane = reverse},
    {0},
};
