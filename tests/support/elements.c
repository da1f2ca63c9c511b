#include <float.h>
#include <math.h>
#include <string.h>

#include "support/support.h"

typedef struct {
    int digits, min_exponent; /* as in float.h */
    long double largest;
} format;

static format format_of(ptxelem_dtype dtype)
{
    switch (test_part(dtype)) {
    case PTXELEM_F16: return (format){11, -13, 65504};
    case PTXELEM_BF16: return (format){8, -125, 0x1.fep127L};
    case PTXELEM_F32: return (format){FLT_MANT_DIG, FLT_MIN_EXP, FLT_MAX};
    case PTXELEM_F64: return (format){DBL_MANT_DIG, DBL_MIN_EXP, DBL_MAX};
    case PTXELEM_E4M3: return (format){4, -5, 448};
    case PTXELEM_E5M2: return (format){3, -13, 57344};
    default: return (format){0, 0, 0};
    }
}

ptxelem_dtype test_part(ptxelem_dtype dtype)
{
    if (dtype == PTXELEM_C64) return PTXELEM_F32;
    return dtype == PTXELEM_C128 ? PTXELEM_F64 : dtype;
}

bool test_is_float(ptxelem_dtype dtype) { return dtype == test_part(dtype) && format_of(dtype).digits; }

long double test_ulp(ptxelem_dtype dtype, long double value)
{
    format f = format_of(dtype);
    int exponent = f.min_exponent;
    if (value != 0) frexpl(fminl(fabsl(value), f.largest), &exponent);
    return ldexpl(1, (exponent > f.min_exponent ? exponent : f.min_exponent) - f.digits);
}

typedef union {
    int8_t i8;
    int16_t i16;
    int32_t i32;
    int64_t i64;
    uint8_t u8;
    uint16_t u16;
    uint32_t u32;
    uint64_t u64;
    _Float16 f16;
    float f32;
    double f64;
} any_element;

/* Adding a power of two whose last place is the type's spacing drops the places below that. */
long double test_round(ptxelem_dtype dtype, long double value)
{
    if (test_part(dtype) == PTXELEM_F64) return (double)value;
    if (test_part(dtype) == PTXELEM_F32) return (float)value;
    if (!isfinite(value)) return dtype == PTXELEM_E4M3 && isinf(value) ? NAN : value;
    format f = format_of(dtype);
    long double size = fabsl(value);
    uint32_t binade = (any_element){.f32 = (float)(size < f.largest ? size : f.largest)}.u32 >> 23;
    uint32_t lowest = (uint32_t)(f.min_exponent - FLT_MIN_EXP + 1);
    float power = (any_element){.u32 = (binade > lowest ? binade : lowest) << 23}.f32;
    long double shift = power * (2 / LDBL_EPSILON) / (long double)(1 << f.digits), rounded = size + shift - shift;
    if (rounded > f.largest) rounded = ptxelem_dtype_size(dtype) == 1 ? f.largest : INFINITY;
    return signbit(value) ? -rounded : rounded;
}

/* The compiler's own conversion is a slow call. */
static float widen_half(uint16_t bits)
{
    bool is_finite = (bits & 0x7c00) != 0x7c00;
    any_element e = {.u32 = (bits & 0x8000U) << 16 | (bits & 0x7fffU) << 13 | (is_finite ? 0 : 0x7f800000U)};
    return e.f32 * 0x1p112F;
}

#define READ(field) (memcpy(&e.field, element, sizeof e.field), e.field)

long double test_get(ptxelem_dtype dtype, const void *element)
{
    any_element e;
    switch (test_part(dtype)) {
    case PTXELEM_F16: return widen_half(READ(u16));
    case PTXELEM_BF16: return (any_element){.u32 = (uint32_t)READ(u16) << 16}.f32;
    case PTXELEM_F32: return READ(f32);
    case PTXELEM_F64: return READ(f64);
    case PTXELEM_E5M2: return widen_half((uint16_t)(READ(u8) << 8));
    case PTXELEM_E4M3:
        if ((READ(u8) & 0x7f) == 0x7f) return NAN;
        return 256 * widen_half((uint16_t)((e.u8 & 0x80) << 8 | (e.u8 & 0x7f) << 7));
    case PTXELEM_I8: return READ(i8);
    case PTXELEM_I16: return READ(i16);
    case PTXELEM_I32: return READ(i32);
    case PTXELEM_I64: return READ(i64);
    case PTXELEM_U16: return READ(u16);
    case PTXELEM_U32: return READ(u32);
    case PTXELEM_U64: return READ(u64);
    default: return READ(u8);
    }
}

void test_set(ptxelem_dtype dtype, void *element, long double value)
{
    any_element e = {.u64 = 0};
    dtype = test_part(dtype);
    if (test_is_float(dtype)) value = test_round(dtype, value);
    switch (dtype) {
    case PTXELEM_F16: e.f16 = (_Float16)(float)value; break;
    case PTXELEM_BF16: e.u32 = (any_element){.f32 = (float)value}.u32 >> 16; break;
    case PTXELEM_F32: e.f32 = (float)value; break;
    case PTXELEM_F64: e.f64 = (double)value; break;
    case PTXELEM_E5M2: e.u16 = (any_element){.f16 = (_Float16)(float)value}.u16 >> 8; break;
    case PTXELEM_E4M3:
        e.f16 = (_Float16)(float)(value / 256);
        e.u16 = isnan(value) ? 0x7f : (uint16_t)((e.u16 >> 8 & 0x80) | (e.u16 >> 7 & 0x7f));
        break;
    default: e.u64 = value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value;
    }
    test_copy(element, &e, ptxelem_dtype_size(dtype));
}
