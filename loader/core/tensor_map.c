#include "core/tensor_map.h"

#include "core/driver.h"

ptxelem_status pxe_encode_tensor_map(void *map, const pxe_tensor_map_shape *shape)
{
    static const unsigned types[] = {[1] = CU_TENSOR_MAP_DATA_TYPE_UINT8,
                                     [2] = CU_TENSOR_MAP_DATA_TYPE_UINT16,
                                     [4] = CU_TENSOR_MAP_DATA_TYPE_TFLOAT32};
    static const uint32_t every_element[PXE_TENSOR_MAP_RANK] = {1, 1, 1, 1};
    return PXE_CUDA(cuTensorMapEncodeTiled, map, types[shape->element_bytes], PXE_TENSOR_MAP_RANK,
                    (void *)(uintptr_t)shape->address, shape->extents, shape->strides, shape->box, every_element,
                    CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B, CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
                    CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
}
