/* Descriptors for the tensor copy engine. */
#ifndef PXE_TENSOR_MAP_H
#define PXE_TENSOR_MAP_H

#include "core/status.h"

enum { PXE_TENSOR_MAP_RANK = 4 };

/* Axis 0 is contiguous, and a box is 128 bytes along it, swizzled. What lies outside reads as 0 and is not written. */
typedef struct {
    uint64_t address;
    uint32_t element_bytes; /* elements of 4 bytes are f32, and arrive as tf32 */
    uint64_t extents[PXE_TENSOR_MAP_RANK];
    uint64_t strides[PXE_TENSOR_MAP_RANK - 1]; /* of the other axes, in bytes */
    uint32_t box[PXE_TENSOR_MAP_RANK];
} pxe_tensor_map_shape;

/* `map` is 128 bytes, aligned to 64. */
ptxelem_status pxe_encode_tensor_map(void *map, const pxe_tensor_map_shape *shape);

#endif
