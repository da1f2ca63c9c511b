/* Operands: first every pair of edge values, and then random ones that lean towards ties, underflow and overflow. */
#include <string.h>

#include "differential/differential.h"

enum { EDGES = 48, MAX_COLUMNS = 160 };

column operand_columns[MAX_COLUMNS];
int operand_column_count;

int bits_of(const char *type)
{
    if (strcmp(type, "pred") == 0) return 1;
    int element = *type == 'e' ? 8 : (int)strtol(type + strcspn(type, "123456789"), NULL, 10);
    return strchr(type, 'x') ? 2 * element : element;
}

static uint64_t ones(int count) { return (unsigned)count >= 64 ? UINT64_MAX : (UINT64_C(1) << count) - 1; }

/* Random in the upper of its `bits`, and then all zeros, all ones, or one place from either. */
static uint64_t round_digits(int bits)
{
    return ((test_bits() << test_between(0, bits)) + (uint64_t)test_between(-1, 1) * (test_bits() & 1)) & ones(bits);
}

static uint64_t integer_value(int bits, int edge)
{
    static const uint64_t magnitudes[EDGES / 2 - 2] = {
        0,  1,  2,   7,   8,   15,  16,     24,     31,        32,         33,
        63, 64, 127, 128, 255, 256, 0x7fff, 0xffff, 0x1000001, 0x7fffffff, 0xffffffff,
    };
    if (edge >= EDGES - 4) return ones(bits - 1) + (uint64_t)(edge - (EDGES - 3));
    if (edge >= 0) return edge % 2 ? ~magnitudes[edge / 2] : magnitudes[edge / 2];
    switch (test_between(0, 3)) {
    case 0: return (uint64_t)test_between(0, 70);
    case 1: return (round_digits(bits) >> test_between(0, bits - 1)) * (test_bits() & 1 ? 1 : UINT64_MAX);
    default: return test_bits();
    }
}

static uint64_t float_value(int bits, int digits, int edge)
{
    uint64_t unit = UINT64_C(1) << digits, top = ones(bits - 1 - digits), one = top / 2 * unit, infinity = top * unit;
    if (edge >= 0) {
        const uint64_t magnitudes[EDGES / 2] = {
            0,
            1,
            unit / 2,
            unit - 1,
            unit,
            unit + 1,
            2 * unit - 1, /* about the subnormals */
            one - unit,
            one - 2,
            one - 1,
            one,
            one + 1,
            one + unit / 2,
            one + unit + unit / 4, /* 0.5 to 2.5 */
            one + 7 * unit,
            one + 15 * unit,
            one + 31 * unit - 1,
            one + 32 * unit,
            one + 63 * unit, /* integers end */
            infinity - unit,
            infinity - 1,
            infinity,
            infinity + 1,
            infinity + unit / 2 + unit / 8,
        };
        return (magnitudes[edge / 2] & ones(bits - 1)) | (uint64_t)(edge % 2) << (bits - 1);
    }
    static const int64_t ranges[][2] = {{-2, 2}, {-2, 8}, {-26, 17}, {-8, 65}, {-151, -124}, {124, 129}};
    int64_t choice = test_between(0, COUNT(ranges) + 1);
    if (choice == COUNT(ranges)) return test_bits();
    int64_t exponent = choice < COUNT(ranges) ? (int64_t)top / 2 + test_between(ranges[choice][0], ranges[choice][1])
                                              : test_between(0, 2);
    uint64_t mantissa = test_bits() & 1 ? round_digits(digits) : test_bits() & ones(digits);
    return test_bits() << (bits - 1) | ((uint64_t)exponent & top) * unit | mantissa;
}

static uint64_t element_value(const char *type, int bits, int edge)
{
    if (*type == 'f') return float_value(bits, bits == 16 ? 10 : bits == 32 ? 23 : 52, edge) & ones(bits);
    if (strncmp(type, "bf", 2) == 0) return float_value(bits, 7, edge) & ones(bits);
    return integer_value(bits, edge) & ones(bits);
}

static uint64_t value_for(const operand_kind *kind, int thread)
{
    int bits = bits_of(kind->type), blocks_left = (THREADS - 1 - thread) / BLOCK_THREADS;
    if (bits == 1) return blocks_left < 2 ? (uint64_t)blocks_left : test_bits() & 1; /* two blocks are unanimous */

    int edge = kind->place == 0 ? thread / EDGES : kind->place == 1 ? thread % EDGES : (int)test_between(0, EDGES - 1);
    if (thread >= EDGES * EDGES) edge = -1;
    if (!strchr(kind->type, 'x')) return element_value(kind->type, bits, edge);
    return element_value(kind->type, bits / 2, edge) | element_value(kind->type, bits / 2, -1) << bits / 2;
}

int operand_column(operand_kind kind)
{
    static operand_kind kinds[MAX_COLUMNS];
    if (strchr("us", *kind.type) && !strchr(kind.type, 'x')) *kind.type = 'b';
    for (int i = 0; i < operand_column_count; i++)
        if (strcmp(kinds[i].type, kind.type) == 0 && kinds[i].place == kind.place && kinds[i].mask == kind.mask &&
            kinds[i].is_divisor == kind.is_divisor)
            return i;

    ck_assert_int_lt(operand_column_count, MAX_COLUMNS);
    kinds[operand_column_count] = kind;
    for (int thread = 0; thread < THREADS; thread++) {
        uint64_t value = value_for(&kind, thread) & (kind.mask ? kind.mask : UINT64_MAX);
        operand_columns[operand_column_count][thread] = kind.is_divisor && !value ? 3 : value;
    }
    return operand_column_count++;
}
