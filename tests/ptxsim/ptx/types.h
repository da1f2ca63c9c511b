/* PTX's types, and exact conversions between their bits and numbers. */
#ifndef PTXSIM_TYPES_H
#define PTXSIM_TYPES_H

#include "ptxsim/ptx/base.h"

typedef enum { KIND_BITS, KIND_UNSIGNED, KIND_SIGNED, KIND_FLOAT, KIND_PREDICATE } type_kind;
typedef enum { ROUND_NEAREST, ROUND_TO_ZERO, ROUND_DOWN, ROUND_UP } rounding;

typedef struct type {
    const char *name;
    type_kind kind;
    unsigned bits;
    unsigned exponent_bits, mantissa_bits;
    const struct type *half; /* the element of a packed pair */
} type;

extern const type PRED, B32, B64, U32, F16, BF16, F32, F64, TF32, E4M3, E5M2;

const type *find_type(span name);

static inline const type *element_of(const type *t) { return t->half ? t->half : t; }
static inline uint64_t sign_bit(const type *t) { return UINT64_C(1) << (t->bits - 1); }

/* The low bits of x, extended to 64 as the type's sign says. */
static inline uint64_t extend(const type *t, uint64_t x)
{
    unsigned spare = 64 - t->bits;
    return t->kind == KIND_SIGNED ? (uint64_t)((int64_t)(x << spare) >> spare) : x << spare >> spare;
}

static inline uint64_t infinity_of(const type *t) { return low_bits(t->exponent_bits) << t->mantissa_bits; }
static inline uint64_t largest_of(const type *t) { return t == &E4M3 ? 0x7e : infinity_of(t) - 1; }
static inline uint64_t magnitude_of(const type *t, uint64_t x) { return x & (sign_bit(t) - 1); }
static inline bool is_nan(const type *t, uint64_t x)
{
    return magnitude_of(t, x) > (t == &E4M3 ? 0x7e : infinity_of(t));
}

/* The NaN that the hardware makes when it has no payload to pass on. */
static inline uint64_t default_nan(const type *t) { return t == &F64 ? 0xfff8000000000000U : sign_bit(t) - 1; }
static inline uint64_t quieted(const type *t, uint64_t x) { return x | UINT64_C(1) << (t->mantissa_bits - 1); }
static inline uint64_t flushed(const type *t, uint64_t x) { return x & infinity_of(t) ? x : x & sign_bit(t); }

static inline float as_f32(uint64_t x)
{
    return (union {
               uint32_t bits;
               float value;
           }){(uint32_t)x}
        .value;
}
static inline double as_f64(uint64_t x)
{
    return (union {
               uint64_t bits;
               double value;
           }){x}
        .value;
}
static inline uint64_t f32_bits(float x)
{
    return (union {
               float value;
               uint32_t bits;
           }){x}
        .bits;
}
static inline uint64_t f64_bits(double x)
{
    return (union {
               double value;
               uint64_t bits;
           }){x}
        .bits;
}

double decode_narrow(const type *t, uint64_t x);

static inline double decode(const type *t, uint64_t x)
{
    return t == &F32 ? as_f32(x) : t == &F64 ? as_f64(x) : decode_narrow(t, x);
}

/* Both round once, whatever the host's rounding mode. The first takes digits * 2^exponent. */
uint64_t encode_scaled(const type *t, bool negative, uint64_t digits, int exponent, rounding mode);
uint64_t encode(const type *t, double value, rounding mode);

#endif
