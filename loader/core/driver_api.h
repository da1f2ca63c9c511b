/* The constants and functions that the loader uses from the CUDA driver, as lists, so that a test can hold them
 * against cuda.h. Functions go by their exact exported names. All are in CUDA 12.0 (driver r525). */
#ifndef PXE_DRIVER_API_H
#define PXE_DRIVER_API_H

/* clang-format off */
#define PXE_DRIVER_CONSTANTS(X) \
    X(CUDA_SUCCESS, 0) \
    X(CUDA_ERROR_OUT_OF_MEMORY, 2) \
    X(CUDA_ERROR_NO_DEVICE, 100) \
    X(CUDA_ERROR_INVALID_DEVICE, 101) \
    X(CUDA_ERROR_UNSUPPORTED_PTX_VERSION, 222) \
    X(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 16) \
    X(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, 38) \
    X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75) \
    X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76) \
    X(CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS, 88) \
    X(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 97) \
    X(CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH, 120) \
    X(CU_POINTER_ATTRIBUTE_MEMORY_TYPE, 2) \
    X(CU_POINTER_ATTRIBUTE_DEVICE_POINTER, 3) \
    X(CU_POINTER_ATTRIBUTE_IS_MANAGED, 8) \
    X(CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, 9) \
    X(CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, 11) \
    X(CU_POINTER_ATTRIBUTE_RANGE_SIZE, 12) \
    X(CU_POINTER_ATTRIBUTE_ACCESS_FLAGS, 16) \
    X(CU_POINTER_ATTRIBUTE_MAPPING_SIZE, 18) \
    X(CU_POINTER_ATTRIBUTE_MAPPING_BASE_ADDR, 19) \
    X(CU_POINTER_ATTRIBUTE_ACCESS_FLAG_READ, 1) \
    X(CU_POINTER_ATTRIBUTE_ACCESS_FLAG_READWRITE, 3) \
    X(CU_MEMORYTYPE_DEVICE, 2) \
    X(CU_JIT_ERROR_LOG_BUFFER, 5) \
    X(CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, 6) \
    X(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 8) \
    X(CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, 4) \
    X(CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION, 6) \
    X(CU_TENSOR_MAP_DATA_TYPE_UINT8, 0) \
    X(CU_TENSOR_MAP_DATA_TYPE_UINT16, 1) \
    X(CU_TENSOR_MAP_DATA_TYPE_TFLOAT32, 11) \
    X(CU_TENSOR_MAP_INTERLEAVE_NONE, 0) \
    X(CU_TENSOR_MAP_SWIZZLE_128B, 3) \
    X(CU_TENSOR_MAP_L2_PROMOTION_L2_128B, 2) \
    X(CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE, 0) \
    X(CU_STREAM_CAPTURE_STATUS_NONE, 0) \
    X(CU_STREAM_CAPTURE_MODE_THREAD_LOCAL, 1) \
    X(CU_STREAM_CAPTURE_MODE_RELAXED, 2) \
    X(CU_MEM_ALLOCATION_TYPE_PINNED, 1) \
    X(CU_MEM_LOCATION_TYPE_DEVICE, 1) \
    X(CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, 4)

#define PXE_DRIVER_FUNCTIONS(X) \
    X(cuInit, unsigned) \
    X(cuDriverGetVersion, int *) \
    X(cuGetErrorName, CUresult, const char **) \
    X(cuDeviceGetCount, int *) \
    X(cuDeviceGetName, char *, int, CUdevice) \
    X(cuDeviceGetAttribute, int *, CUdevice_attribute, CUdevice) \
    X(cuDeviceTotalMem_v2, size_t *, CUdevice) \
    X(cuDevicePrimaryCtxRetain, CUcontext *, CUdevice) \
    X(cuCtxGetCurrent, CUcontext *) \
    X(cuCtxGetDevice, CUdevice *) \
    X(cuCtxGetId, CUcontext, unsigned long long *) \
    X(cuCtxSynchronize, void) \
    X(cuCtxPushCurrent_v2, CUcontext) \
    X(cuCtxPopCurrent_v2, CUcontext *) \
    X(cuPointerGetAttributes, unsigned, CUpointer_attribute *, void **, CUdeviceptr) \
    X(cuModuleLoadData, CUmodule *, const void *) \
    X(cuModuleLoadDataEx, CUmodule *, const void *, unsigned, CUjit_option *, void **) \
    X(cuModuleGetFunction, CUfunction *, CUmodule, const char *) \
    X(cuModuleUnload, CUmodule) \
    X(cuFuncSetAttribute, CUfunction, CUfunction_attribute, int) \
    X(cuLaunchKernelEx, const CUlaunchConfig *, CUfunction, void **, void **) \
    X(cuTensorMapEncodeTiled, CUtensorMap *, CUtensorMapDataType, uint32_t, void *, const uint64_t *, \
      const uint64_t *, const uint32_t *, const uint32_t *, CUtensorMapInterleave, CUtensorMapSwizzle, \
      CUtensorMapL2promotion, CUtensorMapFloatOOBfill) \
    X(cuMemAlloc_v2, CUdeviceptr *, size_t) \
    X(cuMemFree_v2, CUdeviceptr) \
    X(cuMemcpyAsync, CUdeviceptr, CUdeviceptr, size_t, CUstream) \
    X(cuMemPoolCreate, CUmemoryPool *, const CUmemPoolProps *) \
    X(cuMemPoolSetAttribute, CUmemoryPool, CUmemPool_attribute, void *) \
    X(cuMemPoolDestroy, CUmemoryPool) \
    X(cuMemAllocFromPoolAsync, CUdeviceptr *, size_t, CUmemoryPool, CUstream) \
    X(cuMemFreeAsync, CUdeviceptr, CUstream) \
    X(cuStreamCreate, CUstream *, unsigned) \
    X(cuStreamGetCtx, CUstream, CUcontext *) \
    X(cuStreamSynchronize, CUstream) \
    X(cuStreamWaitEvent, CUstream, CUevent, unsigned) \
    X(cuStreamDestroy_v2, CUstream) \
    X(cuStreamIsCapturing, CUstream, CUstreamCaptureStatus *) \
    X(cuStreamBeginCapture_v2, CUstream, CUstreamCaptureMode) \
    X(cuStreamEndCapture, CUstream, CUgraph *) \
    X(cuThreadExchangeStreamCaptureMode, CUstreamCaptureMode *) \
    X(cuEventCreate, CUevent *, unsigned) \
    X(cuEventRecord, CUevent, CUstream) \
    X(cuEventSynchronize, CUevent) \
    X(cuEventElapsedTime, float *, CUevent, CUevent) \
    X(cuEventDestroy_v2, CUevent) \
    X(cuGraphInstantiateWithFlags, CUgraphExec *, CUgraph, unsigned long long) \
    X(cuGraphLaunch, CUgraphExec, CUstream) \
    X(cuGraphExecDestroy, CUgraphExec) \
    X(cuGraphDestroy, CUgraph)
/* clang-format on */

#endif
