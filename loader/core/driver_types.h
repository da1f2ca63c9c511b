/* The driver's types, under the names that cuda.h gives them, so that the library builds without the toolkit. */
#ifndef PXE_DRIVER_TYPES_H
#define PXE_DRIVER_TYPES_H

#include <stddef.h>
#include <stdint.h>

#include "core/driver_api.h"

#define PXE_DEFINE_CONSTANT(name, value) name = (value),
enum { PXE_DRIVER_CONSTANTS(PXE_DEFINE_CONSTANT) };

typedef int CUdevice;
typedef unsigned long long CUdeviceptr;
typedef unsigned CUresult, CUdevice_attribute, CUpointer_attribute, CUjit_option, CUfunction_attribute,
    CUmemPool_attribute, CUstreamCaptureStatus, CUstreamCaptureMode, CUtensorMapDataType, CUtensorMapInterleave,
    CUtensorMapSwizzle, CUtensorMapL2promotion, CUtensorMapFloatOOBfill;

typedef struct CUtensorMap_st CUtensorMap;
typedef struct CUctx_st *CUcontext;
typedef struct CUmod_st *CUmodule;
typedef struct CUfunc_st *CUfunction;
typedef struct CUstream_st *CUstream;
typedef struct CUevent_st *CUevent;
typedef struct CUgraph_st *CUgraph;
typedef struct CUgraphExec_st *CUgraphExec;
typedef struct CUmemPoolHandle_st *CUmemoryPool;

#define CU_STREAM_PER_THREAD ((CUstream)2) /* the highest of the handles that name a default stream */

typedef struct {
    unsigned id;
    _Alignas(8) union {
        char pad[64];
        int programmaticStreamSerializationAllowed;
        struct {
            unsigned x, y, z;
        } clusterDim;
    } value;
} CUlaunchAttribute;

typedef struct {
    unsigned gridDimX, gridDimY, gridDimZ, blockDimX, blockDimY, blockDimZ, sharedMemBytes;
    CUstream hStream;
    CUlaunchAttribute *attrs;
    unsigned numAttrs;
} CUlaunchConfig;

typedef struct {
    unsigned allocType, handleTypes;
    struct {
        unsigned type;
        int id;
    } location;
    void *win32SecurityAttributes;
    unsigned char reserved[64];
} CUmemPoolProps;

#endif
