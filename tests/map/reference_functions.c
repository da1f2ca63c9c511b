/* Elementary functions, activations and their gradients. tests/accuracy holds them to the same bounds. */
#include <float.h>

#include "map/reference.h"

/* ---- Pieces ---- */

/* e^z magnifies the error of z by |z|, which is more than long double has to spare over double. */
typedef __float128 wide;

static real exp_of(wide z)
{
    real rounded = (real)z;
    return isfinite(rounded) ? expl(rounded) * (1 + (real)(z - rounded)) : expl(rounded);
}

static real logistic(wide z) { return 1 / (1 + exp_of(-z)); }

static real normal_density(real x) { return exp_of(-(wide)x * x / 2) / sqrtl(2 * M_PIl); }

static real normal_distribution(real x)
{
    real t = -x * M_SQRT1_2l;
    real correction = x < 0 && x > -100 ? exp_of((wide)t * t - (wide)x * x / 2) : 1; /* for the rounding of t */
    return erfcl(t) / 2 * correction;
}

/* sqrt(8/pi) (1 + cubic_weight 0.044715 x^2) x */
static wide gelu_tanh_argument(real x, int cubic_weight)
{
    wide root = (wide)1.5957691216057308 - 9.96930880911092e-17;
    return root * (1 + (wide)x * x * cubic_weight * 44715 / 1000000) * x;
}

/* A factor that has decayed to 0 beats an infinite one. */
static real damped(real factor, real damping) { return damping == 0 ? copysignl(0, factor) : factor * damping; }

static real ramp(real x) { return x <= -3 ? 0 : x >= 3 ? 1 : (x + 3) / 6; }

static ptxelem_dtype arithmetic(element e) { return e.type == PTXELEM_F64 ? PTXELEM_F64 : PTXELEM_F32; }

/* dx = dy*slope, where the slope is rounded first and may be subnormal, or the sum of terms of size `terms`. */
static void chain(element e, real slope, real terms)
{
    e.out[0] = e.in[0] * slope;
    if (isfinite(e.in[0])) e.scale[0] = fabsl(e.in[0]) * fmaxl(terms, e.type == PTXELEM_F64 ? DBL_MIN : FLT_MIN);
}

/* The gradient of x logistic(z), where w is x times the derivative of z. Its two terms cancel near x = -1. */
static void gated_gradient(element e, wide z, real w)
{
    real gate = logistic(z);
    chain(e, gate + damped(w, gate * logistic(-z)), gate);
}

/* ---- Formulas ---- */

#define FORMULA(name, value)                                                                                           \
    static void name##_formula(element e)                                                                              \
    {                                                                                                                  \
        real x = e.in[0];                                                                                              \
        e.out[0] = (value);                                                                                            \
    }

FORMULA(abs, fabsl(x))
FORMULA(ceil, ceill(x))
FORMULA(floor, floorl(x))
FORMULA(is_finite, isfinite(x) ? 1 : 0)
FORMULA(sqrt, sqrtl(x))
FORMULA(rsqrt, 1 / sqrtl(x))
FORMULA(exp, expl(x))
FORMULA(log, logl(x))
FORMULA(pow, powl(x, e.in[1]))
FORMULA(relu, x <= 0 ? 0 : x)
FORMULA(leaky_relu, x > 0 ? x : e.in[1] * x)
FORMULA(hard_sigmoid, ramp(x))
FORMULA(hard_swish, damped(x, ramp(x)))
FORMULA(tanh, tanhl(x))
FORMULA(sigmoid, logistic(x))
FORMULA(silu, damped(x, logistic(x)))
FORMULA(gelu, damped(x, normal_distribution(x)))
FORMULA(gelu_tanh, damped(x, logistic(gelu_tanh_argument(x, 1))))

/* As in PyTorch, beta*x is rounded before it is used. */
/* A product of doubles is not exact in long double, and would be rounded twice. */
static real rounded_product(element e, real a, real b)
{
    return e.type == PTXELEM_F64 ? (double)a * (double)b : test_round(arithmetic(e), a * b);
}

static void softplus_formula(element e)
{
    real x = e.in[0], beta = e.in[1], z = rounded_product(e, beta, x);
    e.out[0] = z > e.in[2] ? x : (z > 0 ? x : 0) + log1pl(expl(-fabsl(z))) / beta;
    if (beta != 0) e.scale[0] = (e.type == PTXELEM_F64 ? DBL_MIN : FLT_MIN) / fabsl(beta);
}

#define GRADIENT(name, value)                                                                                          \
    static void name##_backward_formula(element e)                                                                     \
    {                                                                                                                  \
        real dy = e.in[0], x = e.in[1];                                                                                \
        e.out[0] = (value);                                                                                            \
    }

GRADIENT(relu, x <= 0 ? 0 : dy)
GRADIENT(leaky_relu, x > 0 ? dy : e.in[2] * dy)
GRADIENT(hard_sigmoid, fabsl(x) < 3 ? dy / 6 : 0)
GRADIENT(hard_swish, x <= -3 ? 0 : x < 3 ? (x + 1.5L) / 3 * dy : dy)

static void tanh_backward_formula(element e) { chain(e, (1 - e.in[1]) * (1 + e.in[1]), 0); }

static void sigmoid_backward_formula(element e) { chain(e, e.in[1] * (1 - e.in[1]), 0); }

static void silu_backward_formula(element e) { gated_gradient(e, e.in[1], e.in[1]); }

static void gelu_tanh_backward_formula(element e)
{
    gated_gradient(e, gelu_tanh_argument(e.in[1], 1), (real)gelu_tanh_argument(e.in[1], 3));
}

/* The kernel does not cancel near the root, but this formula does, by what long double has to spare. */
static void gelu_backward_formula(element e)
{
    real x = e.in[1], distribution = normal_distribution(x);
    chain(e, distribution + damped(x, normal_density(x)), distribution / 128);
}

static void softplus_backward_formula(element e)
{
    real z = rounded_product(e, e.in[2], e.in[1]);
    chain(e, z > e.in[3] ? 1 : logistic(z), 0);
}

#define ROW(op, wide_bound, narrow_bound, values)                                                                      \
    {                                                                                                                  \
        .name = #op, .formula = op##_formula, .ulps = (wide_bound), .narrow_ulps = (narrow_bound), .domain = (values)  \
    }

const reference function_references[] = {
    ROW(abs, 0, 0, WHOLE_RANGE),
    ROW(ceil, 0, 0, ANY_VALUE),
    ROW(floor, 0, 0, ANY_VALUE),
    ROW(is_finite, 0, 0, ANY_VALUE),
    ROW(sqrt, 0.5, 0.01, ANY_VALUE),
    ROW(rsqrt, 2, 0.01, ANY_VALUE),
    ROW(exp, 2, 0.02, ANY_VALUE),
    ROW(log, 2, 0.02, ANY_VALUE),
    ROW(pow, 4, 0.2, ANY_VALUE),
    ROW(relu, 0, 0, ANY_VALUE),
    ROW(leaky_relu, 0.5, 0, ANY_VALUE),
    ROW(hard_sigmoid, 2, 0, ANY_VALUE),
    ROW(hard_swish, 3, 0, ANY_VALUE),
    ROW(tanh, 2, 0.02, ANY_VALUE),
    ROW(sigmoid, 3, 0.02, ANY_VALUE),
    ROW(silu, 4, 0.02, ANY_VALUE),
    ROW(gelu, 5, 0.1, ANY_VALUE),
    ROW(gelu_tanh, 4, 0.02, ANY_VALUE),
    ROW(softplus, 5, 0.03, FINITE),
    ROW(relu_backward, 0, 0, ANY_VALUE),
    ROW(leaky_relu_backward, 0.5, 0, ANY_VALUE),
    ROW(hard_sigmoid_backward, 2, 0, ANY_VALUE),
    ROW(hard_swish_backward, 3, 0, ANY_VALUE),
    ROW(tanh_backward, 2, 0, ANY_VALUE),
    ROW(sigmoid_backward, 3, 0, ANY_VALUE),
    ROW(silu_backward, 6, 0.02, FINITE),
    ROW(gelu_backward, 6, 0.1, FINITE),
    ROW(gelu_tanh_backward, 6, 0.02, FINITE),
    ROW(softplus_backward, 4, 0.02, FINITE),
    {0},
};
