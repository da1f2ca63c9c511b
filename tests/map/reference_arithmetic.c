#include "map/reference.h"

#define REAL(name, result)                                                                                             \
    static void name##_real(element e) { e.out[0] = (result); }
#define COMPLEX(name, result)                                                                                          \
    static void name##_complex(complex_element e) { e.out[0] = (result); }
#define BOTH(name, result) REAL(name, result) COMPLEX(name, result)

/* The same, for a result that is a sum of terms of this size. */
#define REAL_SUM(name, result, size)                                                                                   \
    static void name##_real(element e) { e.out[0] = (result), e.scale[0] = (size); }
#define COMPLEX_SUM(name, result, size)                                                                                \
    static void name##_complex(complex_element e) { e.out[0] = (result), e.scale[0] = (size); }

#define A e.in[0]
#define B e.in[1]
#define C e.in[2]
#define D e.in[3]

static real lesser(real a, real b) { return isnan(a) || a < b ? a : b; }
static real larger(real a, real b) { return isnan(a) || a > b ? a : b; }

/* clang-format off */
REAL(clamp, lesser(larger(A, B), C))
REAL(fma, fmal(A, B, C))
REAL_SUM(addcmul, A + D * B * C, fabsl(D * B * C))
REAL_SUM(addcdiv, A + D * (B / C), fabsl(D * (B / C)))
BOTH(where, A != 0 ? B : C)
BOTH(copy, A)
BOTH(scale, A * B)
REAL(add_scaled, C != 0 ? fmal(C, B, A) : A)
COMPLEX_SUM(add_scaled, C != 0 ? A + C * B : A, C != 0 ? cabsl(C * B) : 0)
REAL_SUM(axpby, C * B + (D != 0 ? D * A : 0), D != 0 ? fabsl(D * A) : 0)
COMPLEX_SUM(axpby, C * B + D * A, cabsl(C * B) + cabsl(D * A))
BOTH(negate, -A)
BOTH(square, A * A)
BOTH(reciprocal, 1 / A)
BOTH(add, A + B)
BOTH(subtract, A - B)
BOTH(divide, A / B)
REAL(min, lesser(A, B))
REAL(max, larger(A, B))
REAL(add_relu, larger(A + B, 0))
REAL(one_minus, 1 - A)
REAL_SUM(fuzzy_or, A + B - A * B, fabsl(B - A * B))
REAL(fuzzy_nand, fmal(-A, B, 1))
REAL_SUM(fuzzy_nor, 1 - (A + B - A * B), 0x1p-8L)
REAL_SUM(fuzzy_xor, A + B - 2 * A * B, fabsl(A - A * B) + fabsl(B - A * B))
REAL(equal, A == B)
REAL(not_equal, A != B)
REAL(less, A < B)
REAL(less_equal, A <= B)
REAL(greater, A > B)
REAL(greater_equal, A >= B)
/* clang-format on */

static void clamp_backward(element e)
{
    real dy = A, x = B, lo = C, hi = D;
    e.out[0] = x >= lo && x <= hi ? dy : 0;
    e.out[1] = x < lo && lo < hi ? dy : 0;
    e.out[2] = x > hi || hi < lo ? dy : 0;
}

static void fma_backward(element e) { e.out[0] = A * C, e.out[1] = A * B, e.out[2] = A; }
static void addcmul_backward(element e) { e.out[0] = A, e.out[1] = D * A * C, e.out[2] = D * A * B; }
static void addcdiv_backward(element e) { e.out[0] = A, e.out[1] = D * (A / C), e.out[2] = -D * (A / C) * (B / C); }
static void where_backward(element e) { e.out[0] = B != 0 ? A : 0, e.out[1] = B != 0 ? 0 : A; }

static void cast(element e)
{
    if (e.type == PTXELEM_MASK || e.source == PTXELEM_MASK) {
        e.out[0] = A != 0;
    } else if (test_is_float(e.type)) {
        e.out[0] = A * B;
        bool overflows = isinf(test_round(e.source == PTXELEM_F64 ? PTXELEM_F64 : PTXELEM_F32, e.out[0]));
        if (overflows && e.type != PTXELEM_F64) e.out[0] *= INFINITY; /* in the product, before any saturation */
    } else if (test_is_float(e.source)) {
        bool is_signed = e.type <= PTXELEM_I64;
        real top = ldexpl(1, 8 * (int)ptxelem_dtype_size(e.type) - is_signed);
        e.out[0] = isnan(A) ? 0 : fminl(fmaxl(truncl(A), is_signed ? -top : 0), top - 1);
    } else {
        uint64_t low_bits = 0;
        test_set(e.type, &low_bits, A);
        e.out[0] = test_get(e.type, &low_bits);
    }
}

/* Complex results are judged by their modulus, and need 3 ulp where the real operation needs none. */
const reference arithmetic_references[] = {
    {"clamp", clamp_real, .ulps = 0},
    {"fma", fma_real, .ulps = 0},
    {"addcmul", addcmul_real, .ulps = 1},
    {"addcdiv", addcdiv_real, .ulps = 1},
    {"where", where_real, .domain = WHOLE_RANGE, .complex_formula = where_complex},
    {"clamp_backward", clamp_backward, .ulps = 0},
    {"fma_backward", fma_backward, .ulps = 0},
    {"addcmul_backward", addcmul_backward, .ulps = 1},
    {"addcdiv_backward", addcdiv_backward, .ulps = 3},
    {"where_backward", where_backward, .domain = WHOLE_RANGE},
    {"fill", copy_real, .domain = WHOLE_RANGE, .complex_formula = copy_complex},
    {"copy", copy_real, .domain = WHOLE_RANGE, .complex_formula = copy_complex},
    {"cast", cast, .domain = WHOLE_RANGE, .complex_formula = copy_complex},
    {"scale", scale_real, .complex_formula = scale_complex},
    {"add_scaled", add_scaled_real, .complex_formula = add_scaled_complex},
    {"axpby", axpby_real, .ulps = 0.5, .complex_formula = axpby_complex},
    {"negate", negate_real, .complex_formula = negate_complex},
    {"square", square_real, .complex_formula = square_complex},
    {"reciprocal", reciprocal_real, .complex_formula = reciprocal_complex},
    {"add", add_real, .complex_formula = add_complex},
    {"subtract", subtract_real, .complex_formula = subtract_complex},
    {"multiply", scale_real, .complex_formula = scale_complex},
    {"divide", divide_real, .complex_formula = divide_complex},
    {"min", min_real, .ulps = 0},
    {"max", max_real, .ulps = 0},
    {"add_relu", add_relu_real, .ulps = 0},
    {"one_minus", one_minus_real, .ulps = 0},
    {"fuzzy_or", fuzzy_or_real, .ulps = 1, .domain = FINITE},
    {"fuzzy_nand", fuzzy_nand_real, .ulps = 0},
    {"fuzzy_nor", fuzzy_nor_real, .ulps = 2, .domain = FINITE},
    {"fuzzy_xor", fuzzy_xor_real, .ulps = 2, .domain = FINITE},
    {"equal", equal_real, .ulps = 0},
    {"not_equal", not_equal_real, .ulps = 0},
    {"less", less_real, .ulps = 0},
    {"less_equal", less_equal_real, .ulps = 0},
    {"greater", greater_real, .ulps = 0},
    {"greater_equal", greater_equal_real, .ulps = 0},
    {.name = NULL},
};
