/* Tensor maps, with the checks that cuda.h documents. */
#include "ptxsim/machine/tensor_map.h"

#include "ptxsim/driver/driver.h"

enum { FIRST_FLOAT = 6, FLOAT32_FTZ = 10, TFLOAT32_FTZ = 12 }; /* of CUtensorMapDataType */
enum { LAST_INTERLEAVE = 2, LAST_PROMOTION = 3, FILL_NAN = 1 };
static const uint8_t element_bytes[] = {1, 2, 4, 4, 8, 8, 2, 4, 8, 2, 4, 4, 4};

static bool is_valid(const tensor_map *map, unsigned rank, const uint32_t *steps)
{
    uint64_t row_bytes = map->box[0] * map->strides[0];
    for (unsigned axis = 0; axis < rank; axis++) {
        if (!map->extents[axis] || map->extents[axis] > UINT64_C(1) << 32) return false;
        if (axis && (map->strides[axis] % 16 || map->strides[axis] >> 40)) return false;
        if (!map->box[axis] || map->box[axis] > 256 || !steps[axis] || steps[axis] > 8) return false;
    }
    return map->address % 16 == 0 && row_bytes % 16 == 0 && (map->swizzle == 16 || row_bytes <= map->swizzle);
}

CUresult cuTensorMapEncodeTiled(CUtensorMap *result, unsigned data_type, uint32_t rank, void *address,
                                const uint64_t *extents, const uint64_t *strides, const uint32_t *box,
                                const uint32_t *steps, unsigned interleave, unsigned swizzle, unsigned promotion,
                                unsigned fill)
{
    ENTER();
    TRY(current_context(&(CUcontext){NULL}));
    if (pose.capability < 90) return ERROR_NOT_SUPPORTED;
    if (!result || (uintptr_t)result % TENSOR_MAP_ALIGNMENT || data_type >= COUNT(element_bytes) || !rank ||
        rank > MAX_RANK || interleave > LAST_INTERLEAVE || (interleave && rank < 3) ||
        swizzle > CU_TENSOR_MAP_SWIZZLE_128B || promotion > LAST_PROMOTION || fill > FILL_NAN ||
        (fill && data_type < FIRST_FLOAT))
        return ERROR_INVALID_VALUE;
    tensor_map map = {(uintptr_t)address, .swizzle = 16U << swizzle, .mark = TENSOR_MAP_MARK,
                      .is_tf32 = data_type == CU_TENSOR_MAP_DATA_TYPE_TFLOAT32};
    bool skips = false;
    for (unsigned axis = 0; axis < rank; axis++) {
        map.extents[axis] = extents[axis];
        map.strides[axis] = axis ? strides[axis - 1] : element_bytes[data_type];
        map.box[axis] = box[axis];
        skips |= axis && steps[axis] > 1;
    }
    if (!is_valid(&map, rank, steps)) return ERROR_INVALID_VALUE;
    if (skips || interleave || fill || data_type == FLOAT32_FTZ || data_type == TFLOAT32_FTZ)
        return ERROR_NOT_SUPPORTED;
    memcpy(memset(result, 0, TENSOR_MAP_BYTES), &map, sizeof map);
    return CUDA_SUCCESS;
}
