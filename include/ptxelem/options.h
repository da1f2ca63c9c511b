/* The last argument of every operation, and the plan that it can ask for. */
#ifndef PTXELEM_OPTIONS_H
#define PTXELEM_OPTIONS_H

#include "tensor.h"

/* A CUstream or cudaStream_t from anywhere. NULL is CUDA's legacy default stream. */
typedef struct CUstream_st *ptxelem_stream;

/* How matrix products of f32 are computed. Other operations give the same bits in every mode. */
typedef enum ptxelem_math {
    PTXELEM_MATH_DEFAULT = 0,
    PTXELEM_MATH_TENSOR_CORE = 1,
    PTXELEM_MATH_MAX_PERFORMANCE = 2
} ptxelem_math;

/* What works on one result of a reduction. For an elementwise operation that is not dense and aligned, THREAD gives
 * each thread one element, and BLOCK takes vectors and tiles however small the tensors are. */
typedef enum ptxelem_strategy {
    PTXELEM_STRATEGY_AUTO = 0,
    PTXELEM_STRATEGY_THREAD = 1,
    PTXELEM_STRATEGY_WARP = 2,
    PTXELEM_STRATEGY_BLOCK = 3,
    PTXELEM_STRATEGY_SPLIT = 4
} ptxelem_strategy;

#define PTXELEM_PLAN_LAUNCHES 8

typedef struct ptxelem_launch {
    const char *kernel; /* "addcmul_bf16_flat" */
    const char *target; /* "sm_90a" */
    char file[128];     /* "ptx/sm_90a/map/addcmul_bf16_flat.ptx" */
    uint32_t grid[3];
    uint32_t threads;      /* per block */
    uint32_t cluster;      /* blocks per cluster, or 0 */
    uint32_t shared_bytes; /* dynamic shared memory per block */
} ptxelem_launch;

/* What a call would do. */
typedef struct ptxelem_plan {
    int64_t launch_count;
    ptxelem_launch launches[PTXELEM_PLAN_LAUNCHES]; /* the first ones */
    size_t minimum_workspace;                       /* bytes */
    size_t preferred_workspace;
    ptxelem_math math;
    ptxelem_strategy strategy;
    ptxelem_dtype accumulator; /* the type that the arithmetic is done in */
    int bit_stable;            /* the same call gives the same bits every time */
    uint64_t reserved[4];
} ptxelem_plan;

/* NULL or all zeros means the defaults. */
typedef struct ptxelem_options {
    ptxelem_stream stream;
    void *workspace; /* device memory, 16-byte aligned, with any contents; NULL takes from the library's pool */
    size_t workspace_bytes;
    ptxelem_plan *plan_only; /* check, choose and load the kernels, fill this in, and launch nothing */
    int32_t no_allocate;     /* never take from the pool */
    int32_t math;            /* a ptxelem_math */
    int32_t strategy;        /* a ptxelem_strategy */
    int32_t portable;        /* run the portable kernels even where the GPU has its own */
    uint64_t reserved[4];    /* must be zero */
} ptxelem_options;

#endif
