/* Facts about the driver's types, to be worked out once from our declarations and once from cuda.h. */
#ifndef TEST_DRIVER_LAYOUT_H
#define TEST_DRIVER_LAYOUT_H

#include <stddef.h>
#include <stdint.h>

/* clang-format off */
#define DRIVER_LAYOUT(X) \
    X(sizeof(CUdevice)) X(sizeof(CUdeviceptr)) X(sizeof(CUresult)) X((uintptr_t)CU_STREAM_PER_THREAD) \
    X(sizeof(CUdevice_attribute)) X(sizeof(CUpointer_attribute)) X(sizeof(CUjit_option)) \
    X(sizeof(CUfunction_attribute)) X(sizeof(CUmemPool_attribute)) \
    X(sizeof(CUstreamCaptureStatus)) X(sizeof(CUstreamCaptureMode)) \
    X(sizeof(CUlaunchAttribute)) X(_Alignof(CUlaunchAttribute)) X(offsetof(CUlaunchAttribute, id)) \
    X(offsetof(CUlaunchAttribute, value.programmaticStreamSerializationAllowed)) \
    X(offsetof(CUlaunchAttribute, value.clusterDim.x)) X(offsetof(CUlaunchAttribute, value.clusterDim.z)) \
    X(sizeof(CUlaunchConfig)) X(offsetof(CUlaunchConfig, gridDimX)) X(offsetof(CUlaunchConfig, gridDimY)) \
    X(offsetof(CUlaunchConfig, gridDimZ)) X(offsetof(CUlaunchConfig, blockDimX)) \
    X(offsetof(CUlaunchConfig, blockDimY)) X(offsetof(CUlaunchConfig, blockDimZ)) \
    X(offsetof(CUlaunchConfig, sharedMemBytes)) X(offsetof(CUlaunchConfig, hStream)) \
    X(offsetof(CUlaunchConfig, attrs)) X(offsetof(CUlaunchConfig, numAttrs)) \
    X(sizeof(CUmemPoolProps)) X(offsetof(CUmemPoolProps, allocType)) X(offsetof(CUmemPoolProps, handleTypes)) \
    X(offsetof(CUmemPoolProps, location.type)) X(offsetof(CUmemPoolProps, location.id))
/* clang-format on */

/* The facts by our declarations, in the list's order. */
size_t our_layout_fact(int number);

#endif
