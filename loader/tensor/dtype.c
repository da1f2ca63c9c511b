#include "tensor/dtype.h"

#include <math.h>
#include <string.h>

const pxe_dtype pxe_dtypes[PXE_DTYPE_COUNT] = {
    [PTXELEM_NO_DTYPE] = {"none", 0, PXE_NO_CLASS, 0, 0}, [PTXELEM_MASK] = {"mask", 1, PXE_BOOLEAN, 0, 0},
    [PTXELEM_F16] = {"f16", 2, PXE_FLOAT, 5, 10},         [PTXELEM_BF16] = {"bf16", 2, PXE_FLOAT, 8, 7},
    [PTXELEM_F32] = {"f32", 4, PXE_FLOAT, 8, 23},         [PTXELEM_F64] = {"f64", 8, PXE_FLOAT, 11, 52},
    [PTXELEM_E4M3] = {"e4m3", 1, PXE_FLOAT, 4, 3},        [PTXELEM_E5M2] = {"e5m2", 1, PXE_FLOAT, 5, 2},
    [PTXELEM_C64] = {"c64", 8, PXE_COMPLEX, 0, 0},        [PTXELEM_C128] = {"c128", 16, PXE_COMPLEX, 0, 0},
    [PTXELEM_I8] = {"i8", 1, PXE_SIGNED, 0, 0},           [PTXELEM_U8] = {"u8", 1, PXE_UNSIGNED, 0, 0},
    [PTXELEM_I16] = {"i16", 2, PXE_SIGNED, 0, 0},         [PTXELEM_U16] = {"u16", 2, PXE_UNSIGNED, 0, 0},
    [PTXELEM_I32] = {"i32", 4, PXE_SIGNED, 0, 0},         [PTXELEM_U32] = {"u32", 4, PXE_UNSIGNED, 0, 0},
    [PTXELEM_I64] = {"i64", 8, PXE_SIGNED, 0, 0},         [PTXELEM_U64] = {"u64", 8, PXE_UNSIGNED, 0, 0},
};

size_t ptxelem_dtype_size(ptxelem_dtype dtype) { return pxe_is_dtype(dtype) ? pxe_dtypes[dtype].size : 0; }

const char *ptxelem_dtype_name(ptxelem_dtype dtype) { return pxe_dtypes[pxe_is_dtype(dtype) ? dtype : 0].name; }

/* A long double holds every double and every 64-bit integer, so each conversion below rounds once. */
_Static_assert(sizeof(long double) > sizeof(double), "long double must hold a 64-bit integer");

static uint64_t encode_narrow(long double value, ptxelem_dtype dtype)
{
    int mantissa_bits = pxe_dtypes[dtype].mantissa_bits, exponent_bits = pxe_dtypes[dtype].exponent_bits;
    uint64_t sign = (uint64_t)(signbit(value) != 0) << (exponent_bits + mantissa_bits);
    uint64_t nan = (1U << (exponent_bits + mantissa_bits)) - 1;
    uint64_t infinity = dtype == PTXELEM_E4M3 ? nan : nan >> mantissa_bits << mantissa_bits;
    if (isnan(value)) return nan;
    if (isinf(value)) return sign | infinity;

    /* Codes count up evenly through each binade, so a mantissa that rounds up carries into the exponent. */
    int lowest_exponent = 2 - (1 << (exponent_bits - 1));
    int exponent = value == 0 || ilogbl(value) < lowest_exponent ? lowest_exponent : ilogbl(value);
    uint64_t code = ((uint64_t)(exponent - lowest_exponent) << mantissa_bits) +
                    (uint64_t)rintl(scalbnl(fabsl(value), mantissa_bits - exponent));
    uint64_t highest = pxe_dtypes[dtype].size == 1 ? infinity - 1 : infinity; /* FP8 saturates */
    return sign | (code < highest ? code : highest);
}

static double decode_narrow(uint64_t bits, ptxelem_dtype dtype)
{
    int mantissa_bits = pxe_dtypes[dtype].mantissa_bits, exponent_bits = pxe_dtypes[dtype].exponent_bits;
    int top = (1 << exponent_bits) - 1, one = 1 << mantissa_bits;
    int field = (int)(bits >> mantissa_bits) & top, mantissa = (int)bits & (one - 1);
    double magnitude = ldexp(field ? one + mantissa : mantissa, (field ? field : 1) - top / 2 - mantissa_bits);
    if (field == top && dtype != PTXELEM_E4M3) magnitude = mantissa ? NAN : INFINITY;
    if (field == top && mantissa == one - 1) magnitude = NAN;
    return bits >> (exponent_bits + mantissa_bits) ? -magnitude : magnitude;
}

static uint64_t encode_float(long double value, ptxelem_dtype dtype)
{
    uint64_t bits = 0;
    if (dtype == PTXELEM_F32)
        memcpy(&bits, &(float){(float)value}, sizeof(float));
    else if (dtype == PTXELEM_F64)
        memcpy(&bits, &(double){(double)value}, sizeof(double));
    else
        bits = encode_narrow(value, dtype);
    return bits;
}

static double decode_float(uint64_t bits, ptxelem_dtype dtype)
{
    union {
        uint64_t bits;
        float f32;
        double f64;
    } element = {bits};
    if (dtype == PTXELEM_F32) return element.f32;
    return dtype == PTXELEM_F64 ? element.f64 : decode_narrow(bits, dtype);
}

static ptxelem_status encode_integer(uint64_t *bits, long double value, ptxelem_dtype dtype, const char *name)
{
    const pxe_dtype *type = &pxe_dtypes[dtype];
    uint64_t all_ones = UINT64_MAX >> (64 - 8 * type->size);
    long double highest = type->class == PXE_SIGNED ? all_ones >> 1 : all_ones;
    long double lowest = type->class == PXE_SIGNED ? -highest - 1 : 0;
    if (!(value >= lowest && value <= highest && value == truncl(value)))
        return pxe_refuse(PTXELEM_REASON_TYPE_MISMATCH, name, 0, dtype,
                          "%s is %.20Lg, which %s cannot hold; expected a whole number from %.0Lf to %.0Lf", name,
                          value, type->name, lowest, highest);
    *bits = (value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value) & all_ones;
    return PTXELEM_OK;
}

ptxelem_status pxe_encode_immediate(uint64_t bits[2], const ptxelem_tensor *immediate, ptxelem_dtype dtype,
                                    const char *name)
{
    long double real = immediate->dtype == PTXELEM_I64   ? (long double)immediate->as.integer
                       : immediate->dtype == PTXELEM_U64 ? (long double)immediate->as.natural
                                                         : immediate->as.real[0];
    double imaginary = 0;
    if (immediate->dtype == PTXELEM_C128) {
        if (pxe_dtypes[dtype].class != PXE_COMPLEX)
            return pxe_refuse(PTXELEM_REASON_TYPE_MISMATCH, name, immediate->dtype, dtype,
                              "%s is a complex number; expected %s", name, pxe_dtypes[dtype].name);
        imaginary = immediate->conjugate ? -immediate->as.real[1] : immediate->as.real[1];
    }

    bits[1] = 0;
    if (dtype == PTXELEM_C64) {
        bits[0] = encode_float(real, PTXELEM_F32) | encode_float(imaginary, PTXELEM_F32) << 32;
    } else if (dtype == PTXELEM_C128) {
        bits[0] = encode_float(real, PTXELEM_F64);
        bits[1] = encode_float(imaginary, PTXELEM_F64);
    } else if (dtype == PTXELEM_MASK) {
        bits[0] = real != 0;
    } else if (pxe_dtypes[dtype].class == PXE_FLOAT) {
        bits[0] = encode_float(real, dtype);
    } else {
        return encode_integer(bits, real, dtype, name);
    }
    return PTXELEM_OK;
}

static ptxelem_status check_conversion(const void *elements, ptxelem_dtype dtype, const double *values, size_t count)
{
    if (!pxe_is_dtype(dtype) || pxe_dtypes[dtype].class != PXE_FLOAT)
        return pxe_refuse(PTXELEM_REASON_UNSUPPORTED_TYPE, "dtype", dtype, 0,
                          "dtype is %s; expected f16, bf16, f32, f64, e4m3 or e5m2", ptxelem_dtype_name(dtype));
    if (count == 0) return PTXELEM_OK;
    PXE_TRY(pxe_require(elements, "elements"));
    return pxe_require(values, "values");
}

ptxelem_status ptxelem_from_doubles(void *elements, ptxelem_dtype dtype, const double *values, size_t count)
{
    PXE_TRY(pxe_report("from_doubles", check_conversion(elements, dtype, values, count)));
    size_t size = pxe_dtypes[dtype].size;
    for (size_t i = 0; i < count; i++)
        memcpy((char *)elements + i * size, &(uint64_t){encode_float(values[i], dtype)}, size);
    return PTXELEM_OK;
}

ptxelem_status ptxelem_to_doubles(double *values, const void *elements, ptxelem_dtype dtype, size_t count)
{
    PXE_TRY(pxe_report("to_doubles", check_conversion(elements, dtype, values, count)));
    size_t size = pxe_dtypes[dtype].size;
    for (size_t i = 0; i < count; i++) {
        uint64_t bits = 0;
        memcpy(&bits, (const char *)elements + i * size, size);
        values[i] = decode_float(bits, dtype);
    }
    return PTXELEM_OK;
}
