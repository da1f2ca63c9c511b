#include <float.h>
#include <math.h>

#include "fuzz/fuzz.h"

static const uint8_t *next, *end;

void choices_start(const uint8_t *bytes, size_t size)
{
    next = bytes;
    end = size ? bytes + size : bytes;
}

static int next_byte(void) { return next < end ? *next++ : 0; }

int below(int count)
{
    int value = next_byte();
    if (count > 64) value |= next_byte() << 8;
    return count > 0 ? value % count : 0;
}

bool one_in(int count) { return below(count) == count - 1; }

int64_t wild_integer(void)
{
    if (!one_in(2)) return one_in(4) ? -1 - below(4) : below(20);
    uint64_t value = (uint64_t)1 << (one_in(2) ? PICK(int, 31, 32, 63, 62, 40, 30, 16) : below(64));
    value += (uint64_t)PICK(int, 0, -1, 1, -2, 3);
    return (int64_t)(one_in(4) ? 0 - value : value);
}

double wild_real(void)
{
    if (one_in(3)) return (double)wild_integer();
    return PICK(double, 1, 0, -0.0, 0.5, -1, 2, 1e-45, 1e39, -1e300, DBL_MIN / 4, DBL_MAX, INFINITY, -INFINITY, NAN);
}

int wild_choice(int count) { return one_in(4) ? (int)wild_integer() : below(count); }
