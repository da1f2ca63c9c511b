/* What the simulator keeps in the 128 opaque bytes of a CUtensorMap. */
#ifndef PTXSIM_TENSOR_MAP_H
#define PTXSIM_TENSOR_MAP_H

#include "ptxsim/ptx/base.h"

enum { MAX_RANK = 5, TENSOR_MAP_BYTES = 128, TENSOR_MAP_ALIGNMENT = 64, TENSOR_MAP_MARK = 0x70616d74 };

typedef struct {
    uint64_t address, extents[MAX_RANK], strides[MAX_RANK]; /* strides are in bytes; the first is an element's size */
    uint32_t box[MAX_RANK];
    uint32_t swizzle; /* the bytes that it spans, which are 16 for none */
    uint32_t mark;
    bool is_tf32;
} tensor_map;

_Static_assert(sizeof(tensor_map) <= TENSOR_MAP_BYTES, "it must fit in a CUtensorMap");

/* A swizzle flips the address bits from 4 on by those from 7 on. */
static inline uint64_t swizzled(uint64_t address, uint32_t swizzle)
{
    return address ^ (address >> 3 & (swizzle - 16));
}

#endif
