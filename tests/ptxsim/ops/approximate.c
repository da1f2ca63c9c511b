/* Approximate instructions. Each result is moved about within the error that the manual allows, by a hash of the seed
 * and the sources, so that a kernel cannot lean on one GPU's tables but still gives the same answer twice. */
#include <math.h>

#include "ptxsim/ops/ops.h"

#define ESTIMATE(name) static estimate name(UNUSED const form *f, double x, UNUSED double y)

static double spacing(const type *t, double value)
{
    int lowest = 2 - (1 << (t->exponent_bits - 1)), binade = isnormal(value) ? ilogb(value) : lowest;
    return ldexp(1, (binade > lowest ? binade : lowest) - (int)t->mantissa_bits);
}

static estimate relative(double value, double exponent) { return (estimate){value, fabs(value) * exp2(exponent)}; }
static estimate in_ulps(double value, double ulps) { return (estimate){value, ulps * spacing(&F32, value)}; }

ESTIMATE(reciprocal) { return f->type == &F64 ? relative(1 / x, -19) : in_ulps(1 / x, 1); }
ESTIMATE(square_root) { return relative(sqrt(x), -23); }
ESTIMATE(reciprocal_root) { return relative(1 / sqrt(x), f->type == &F32 ? -22.9 : has(f, MOD_FTZ) ? -19 : -51); }
ESTIMATE(logarithm) { return x > 0.5 && x < 2 ? (estimate){log2(x), 0x1p-22} : relative(log2(x), -22); }

ESTIMATE(quotient)
{
    bool reciprocal_underflows = !has(f, MOD_FULL) && fabs(y) > 0x1p126;
    return in_ulps(reciprocal_underflows ? x * copysign(0, y) : x / y, 2);
}

ESTIMATE(power_of_two)
{
    if (f->type != &F32) return relative(exp2(x), f->type == &F16 ? -9.9 : -7);
    return in_ulps((float)exp2(x), 2); /* from the correctly rounded result */
}

ESTIMATE(hyperbolic_tangent)
{
    if (f->type != &F32) return (estimate){tanh(x), exp2(-10.987)};
    return fabs(x) < 0x1p-126 ? (estimate){x, 0} : relative(tanh(x), -11);
}

/* The manual promises nothing beyond 100 pi. */
static double wave_error(double x)
{
    return fabs(x) <= 2 * M_PI ? exp2(-20.5) : fabs(x) <= 100 * M_PI ? exp2(-14.7) : 2;
}
ESTIMATE(sine) { return (estimate){sin(x), wave_error(x)}; }
ESTIMATE(cosine) { return (estimate){cos(x), wave_error(x)}; }

/* The two f64 instructions with .ftz work on the upper words alone. */
static uint64_t kept_bits(const form *f) { return f->type == &F64 && has(f, MOD_FTZ) ? ~low_bits(32) : UINT64_MAX; }

static estimate aim(const form *f, uint64_t a, uint64_t b)
{
    const type *t = f->type;
    return f->row->estimate(f, decode(t, float_source(f, t, a & kept_bits(f))), decode(t, float_source(f, t, b)));
}

static uint64_t rounded(const form *f, double value)
{
    if (isnan(value) && ~kept_bits(f)) return UINT64_C(0x7fffffff) << 32;
    return float_result(f, f->type, encode(f->type, value, ROUND_NEAREST)) & kept_bits(f);
}

static bool is_bounded_by_one(const form *f)
{
    return f->row->estimate == hyperbolic_tangent || f->row->estimate == sine || f->row->estimate == cosine;
}

/* Zeros, infinities and exact powers of two are left alone, as the hardware leaves them. */
LANE(disturb)
{
    estimate e = aim(f, a, b);
    uint64_t nearest = rounded(f, e.value);
    if (!isnormal(e.value) || !(f64_bits(e.value) & low_bits(52))) return nearest;
    double share = (double)(int64_t)scramble(scramble(machine.seed ^ scramble(a)) + b) * 0x1p-63;
    uint64_t moved = rounded(f, e.value + share * e.error);
    double result = decode(f->type, moved);
    bool is_plausible = result * e.value > 0 && !(is_bounded_by_one(f) && fabs(result) > 1);
    return is_plausible && fabs(result - e.value) <= e.error ? moved : nearest;
}

static bool element_is_within_error(const form *f, uint64_t a, uint64_t b, uint64_t result)
{
    estimate e = aim(f, a, b);
    double given = decode(f->type, result);
    if (isnan(e.value) || isnan(given)) return isnan(e.value) && isnan(given);
    if (isinf(e.value)) return given == e.value;
    /* Where the type has run out of range or of digits, the ends of the interval count as they would be rounded. */
    double margin = fabs(e.value) < decode(f->type, UINT64_C(1) << f->type->mantissa_bits) ? spacing(f->type, 0) : 0;
    if (fabs(given - e.value) <= e.error + margin || result == rounded(f, e.value)) return true;
    return (given == 0 || isinf(given)) &&
           (result == rounded(f, e.value - e.error) || result == rounded(f, e.value + e.error));
}

bool is_within_error(const form *f, uint64_t a, uint64_t b, uint64_t result)
{
    if (!f->by_halves) return element_is_within_error(f, a, b, result);
    return element_is_within_error(f, a & 0xffff, 0, result & 0xffff) &&
           element_is_within_error(f, a >> 16, 0, result >> 16);
}

const row approximate_rows[] = {
    {"rcp approx ftz? f32", "t=t", .lane = disturb, .estimate = reciprocal},
    {"rcp approx ftz f64", "t=t", .lane = disturb, .estimate = reciprocal},
    {"div approx|full ftz? f32", "t=tt", .lane = disturb, .estimate = quotient},
    {"sqrt approx ftz? f32", "t=t", .lane = disturb, .estimate = square_root},
    {"rsqrt approx ftz? f32|f64", "t=t", .lane = disturb, .estimate = reciprocal_root},
    {"lg2 approx ftz? f32", "t=t", .lane = disturb, .estimate = logarithm},
    {"ex2 approx f32|" HALVES, "t=t", .lane = disturb, .estimate = power_of_two},
    {"ex2 approx ftz f32|" BRAIN_HALVES, "t=t", .lane = disturb, .estimate = power_of_two},
    {"tanh approx f32|" HALVES, "t=t", .lane = disturb, .estimate = hyperbolic_tangent},
    {"sin approx ftz? f32", "t=t", .lane = disturb, .estimate = sine},
    {"cos approx ftz? f32", "t=t", .lane = disturb, .estimate = cosine},
    {0},
};
