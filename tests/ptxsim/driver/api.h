/* The driver functions that the simulator has beyond those of the loader, for tests. */
#ifndef PTXSIM_API_H
#define PTXSIM_API_H

#include "core/driver_types.h"

/* clang-format off */
#define PTXSIM_FUNCTIONS(X) \
    X(cuDeviceGet, CUdevice *, int) \
    X(cuDeviceCanAccessPeer, int *, CUdevice, CUdevice) \
    X(cuDevicePrimaryCtxRelease_v2, CUdevice) \
    X(cuDevicePrimaryCtxReset_v2, CUdevice) \
    X(cuCtxCreate_v2, CUcontext *, unsigned, CUdevice) \
    X(cuCtxDestroy_v2, CUcontext) \
    X(cuCtxSetCurrent, CUcontext) \
    X(cuCtxEnablePeerAccess, CUcontext, unsigned) \
    X(cuMemGetInfo_v2, size_t *, size_t *) \
    X(cuMemAllocManaged, CUdeviceptr *, size_t, unsigned) \
    X(cuMemHostAlloc, void **, size_t, unsigned) \
    X(cuMemFreeHost, void *) \
    X(cuMemAllocAsync, CUdeviceptr *, size_t, CUstream) \
    X(cuMemcpy, CUdeviceptr, CUdeviceptr, size_t) \
    X(cuMemcpyHtoD_v2, CUdeviceptr, const void *, size_t) \
    X(cuMemcpyDtoH_v2, void *, CUdeviceptr, size_t) \
    X(cuMemsetD8_v2, CUdeviceptr, unsigned char, size_t) \
    X(cuMemsetD8Async, CUdeviceptr, unsigned char, size_t, CUstream) \
    X(cuLaunchKernel, CUfunction, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, CUstream, \
      void **, void **) \
    X(cuGraphGetNodes, CUgraph, struct CUgraphNode_st **, size_t *) \
    X(cuGraphNodeGetType, struct CUgraphNode_st *, unsigned *)
/* clang-format on */

struct CUgraphNode_st;

#endif
