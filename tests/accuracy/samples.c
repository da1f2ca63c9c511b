/* The inputs at which functions are measured. */
#include <stdlib.h>
#include <string.h>

#include "accuracy/accuracy.h"

int64_t dense_count(void)
{
    const char *given = getenv("ACCURACY_SAMPLES");
    return given ? strtoll(given, NULL, 10) : test_on_gpu() ? 1 << 17 : 1 << 14;
}

static real either_sign(real value) { return test_bits() & 1 ? value : -value; }

/* Of full precision in every type. */
static real between(real low, real high) { return low + (high - low) * (real)test_bits() * 0x1p-64L; }

static real any_value(ptxelem_dtype type)
{
    uint64_t bits = test_bits();
    return test_get(type, &bits);
}

static real near(real value) { return value * (1 + ldexpl(between(-1, 1), -(int)test_between(1, 54))); }

/* |log x| at the largest x. */
static real log_range(ptxelem_dtype type)
{
    return type == PTXELEM_F16 ? 11.09L : type == PTXELEM_F64 ? 709.78L : 88.72L;
}

/* Roots, kinks, seams between methods, and the edges of overflow and underflow. */
static const real landmarks[] = {0.0625L,     0.34657359L, 0.41421356L, 0.625L,      0.70710678L,
                                 0.75179152L, 0.75246142L, 1,           1.27846454L, 1.41421356L,
                                 1.5L,        3,           20,          87.336544L,  88.722839L,
                                 103.97208L,  708.39642L,  709.78271L,  745.13322L};

static real draw_x(ptxelem_dtype type)
{
    switch (test_between(0, 7)) {
    case 0: return any_value(type);
    case 1: return either_sign(ldexpl(test_ulp(type, 0), (int)test_between(0, 60)) * between(1, 2));
    case 2: return either_sign(ldexpl(between(1, 2), (int)test_between(-30, 10)));
    case 3: return either_sign(near(landmarks[test_between(0, COUNT(landmarks) - 1)]));
    case 4: return 1.2L * log_range(type) * between(-1, 1);
    case 5: return sqrtl(2.5L * log_range(type)) * between(-1, 1);
    case 6: return between(-5, 5);
    default: return between(-1.5L, 1.5L);
    }
}

/* Mostly one that spreads the results over the type's whole range, since a large one magnifies the error of log. */
static real draw_power(ptxelem_dtype type, real base)
{
    real power = 1.2L * log_range(type) * between(-1, 1) / logl(fabsl(base));
    switch (test_between(0, 7)) {
    case 0: return any_value(type);
    case 1: return (real)test_between(-20, 20) / 2;
    default: return base < 0 ? rintl(power) : power;
    }
}

enum { SPECIALS = 36 };

static real special(ptxelem_dtype type, int64_t index)
{
    real tiny = test_ulp(type, 0), epsilon = test_ulp(type, 1), top_spacing = test_ulp(type, INFINITY);
    real largest = top_spacing * (2 / epsilon - 1), largest_odd = 2 / epsilon - 1;
    real sizes[SPECIALS / 2] = {
        0,    INFINITY, NAN, tiny, tiny / epsilon, largest,         largest_odd,     largest_odd + 1, 0.5L, 1,
        1.5L, 2,        3,   20,   1 + epsilon,    1 - epsilon / 2, 3 - 2 * epsilon, 3 * tiny};
    return index % 2 ? -sizes[index / 2] : sizes[index / 2];
}

samples draw_samples(signature takes, ptxelem_dtype input_type, ptxelem_dtype output_type, int64_t count)
{
    bool is_exhaustive = ptxelem_dtype_size(input_type) == 2;
    int64_t specials = takes == OF_BASE_AND_POWER ? SPECIALS * SPECIALS : SPECIALS;
    count = specials + (is_exhaustive ? 1 << 16 : count);
    count += -count & (SAMPLE_MULTIPLE - 1);

    samples s = {.y = test_output(output_type, 1, &count, NULL, 0), .input_count = takes == OF_X ? 1 : 2};
    for (int k = 0; k < s.input_count; k++) s.inputs[k] = test_input(input_type, 1, &count, NULL, 0);
    for (int64_t i = 0; i < count; i++) {
        void *x = test_at(&s.inputs[takes == OF_DY_AND_X], i);
        if (i < specials)
            test_set(input_type, x, special(input_type, i % SPECIALS));
        else if (is_exhaustive)
            memcpy(x, &(uint16_t){(uint16_t)i}, 2);
        else
            test_set(input_type, x, draw_x(input_type));

        if (takes == OF_DY_AND_X) test_set(input_type, test_at(&s.inputs[0], i), either_sign(between(1, 2)));
        if (takes == OF_BASE_AND_POWER)
            test_set(input_type, test_at(&s.inputs[1], i),
                     i < specials ? special(input_type, i / SPECIALS)
                                  : draw_power(input_type, test_get(input_type, x)));
    }
    for (int k = 0; k < s.input_count; k++) test_upload(&s.inputs[k]);
    return s;
}
