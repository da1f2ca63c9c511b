/* Facts about element types, and their values on the host. */
#ifndef PXE_DTYPE_H
#define PXE_DTYPE_H

#include "core/status.h"
#include "ptxelem/tensor.h"

enum { PXE_DTYPE_COUNT = PTXELEM_MASK + 1 };

/* Sets of types, in which each has the bit 1 << dtype. */
enum {
    PXE_FLOATS = 1 << PTXELEM_F16 | 1 << PTXELEM_BF16 | 1 << PTXELEM_F32 | 1 << PTXELEM_F64,
    PXE_COMPLEXES = 1 << PTXELEM_C64 | 1 << PTXELEM_C128,
    PXE_INTEGERS = (2 << PTXELEM_U64) - (1 << PTXELEM_I8)
};

typedef enum { PXE_NO_CLASS, PXE_FLOAT, PXE_COMPLEX, PXE_SIGNED, PXE_UNSIGNED, PXE_BOOLEAN } pxe_dtype_class;

typedef struct {
    char name[8];
    uint8_t size;
    uint8_t class; /* a pxe_dtype_class */
    uint8_t exponent_bits, mantissa_bits;
} pxe_dtype;

extern const pxe_dtype pxe_dtypes[PXE_DTYPE_COUNT];

static inline bool pxe_is_dtype(int64_t dtype) { return dtype > PTXELEM_NO_DTYPE && dtype < PXE_DTYPE_COUNT; }

/* An immediate as an element of `dtype`, zero-extended. Refuses a value that an integer type cannot hold. */
ptxelem_status pxe_encode_immediate(uint64_t bits[2], const ptxelem_tensor *immediate, ptxelem_dtype dtype,
                                    const char *name);

#endif
