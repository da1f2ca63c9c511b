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

long double test_round(ptxelem_dtype dtype, long double value)
{
    if (isinf(value) && dtype == PTXELEM_E4M3) return NAN;
    if (!isfinite(value)) return value;
    long double spacing = test_ulp(dtype, value), rounded = rintl(value / spacing) * spacing;
    if (fabsl(rounded) <= format_of(dtype).largest) return rounded;
    return copysignl(ptxelem_dtype_size(dtype) == 1 ? format_of(dtype).largest : INFINITY, value);
}

typedef union {
    int8_t i8;
    int16_t i16;
    int32_t i32;
    int64_t i64;
    uint16_t u16;
    uint32_t u32;
    uint64_t u64;
    _Float16 f16;
    float f32;
    double f64;
} any_element;

long double test_get(ptxelem_dtype dtype, const void *element)
{
    any_element e = {.u64 = 0};
    memcpy(&e, element, ptxelem_dtype_size(test_part(dtype)));
    switch (test_part(dtype)) {
    case PTXELEM_F16: return (float)e.f16;
    case PTXELEM_BF16: return (any_element){.u32 = e.u32 << 16}.f32;
    case PTXELEM_F32: return e.f32;
    case PTXELEM_F64: return e.f64;
    case PTXELEM_E5M2: return (float)(any_element){.u16 = (uint16_t)(e.u16 << 8)}.f16;
    case PTXELEM_E4M3:
        if ((e.u16 & 0x7f) == 0x7f) return NAN;
        return 256.0L * (float)(any_element){.u16 = (uint16_t)((e.u16 & 0x80) << 8 | (e.u16 & 0x7f) << 7)}.f16;
    case PTXELEM_I8: return e.i8;
    case PTXELEM_I16: return e.i16;
    case PTXELEM_I32: return e.i32;
    case PTXELEM_I64: return e.i64;
    default: return e.u64;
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
    memcpy(element, &e, ptxelem_dtype_size(dtype));
}
