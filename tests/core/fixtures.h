/* What the core and loader suites share: a small problem with a known answer, and more of the driver. */
#ifndef TEST_FIXTURES_H
#define TEST_FIXTURES_H

#include "core/driver.h"
#include "core/run.h"
#include "support/support.h"

#define AXES(...) ((const int64_t[]){__VA_ARGS__})

/* An assertion for inner loops. Check's own write to a file each time that they pass. */
#define REQUIRE(condition, ...)                                                                                        \
    do {                                                                                                               \
        if (!(condition)) ck_abort_msg(__VA_ARGS__);                                                                   \
    } while (0)

/* The last error's fields are these. */
#define BLAMES(wanted_operand, wanted_given, wanted_expected)                                                          \
    do {                                                                                                               \
        ck_assert_str_eq(ptxelem_last_error()->operand, wanted_operand);                                               \
        ck_assert_int_eq(ptxelem_last_error()->given, wanted_given);                                                   \
        ck_assert_int_eq(ptxelem_last_error()->expected, wanted_expected);                                             \
    } while (0)

/* ---- y = a*b + c on f32 vectors of small whole numbers, so that results are exact ---- */

typedef struct {
    test_tensor y, a, b, c;
} problem;

problem problem_new(int64_t n);
ptxelem_status problem_run(const problem *p, const ptxelem_options *options);
/* y is what `steps` rounds of x = x*b + c make of a. Poisons y again, for the next run. */
void problem_check(problem *p, int steps);
void problem_free(problem *p);

/* One step, y = x*b + c, within an operation's body. */
ptxelem_status problem_emit(pxe_sink *sink, const problem *p, const ptxelem_tensor *y, const ptxelem_tensor *x);

/* Two such steps as one operation, with the value between them in scratch. It would like twice the scratch that it
 * needs, and takes that if the budget allows. */
ptxelem_status problem_run_staged(const problem *p, const ptxelem_options *options);

/* ---- Driver functions that the library does not use. One that the driver lacks is NULL. ---- */

typedef struct {
    unsigned type, handle_types, location_type;
    int device;
    uint64_t reserved[2];
} allocation_properties; /* CUmemAllocationProp */

typedef struct {
    unsigned location_type;
    int device;
    unsigned flags;
} access_description; /* CUmemAccessDesc */

/* clang-format off */
#define EXTRA_DRIVER_FUNCTIONS(X) \
    X(cuCtxCreate_v2, CUcontext *, unsigned, CUdevice) \
    X(cuCtxDestroy_v2, CUcontext) \
    X(cuCtxSetCurrent, CUcontext) \
    X(cuCtxEnablePeerAccess, CUcontext, unsigned) \
    X(cuDevicePrimaryCtxReset_v2, CUdevice) \
    X(cuMemGetInfo_v2, size_t *, size_t *) \
    X(cuMemsetD8Async, void *, unsigned char, size_t, CUstream) \
    X(cuMemAllocManaged, void **, size_t, unsigned) \
    X(cuGraphGetNodes, CUgraph, void **, size_t *) \
    X(cuMemHostAlloc, void **, size_t, unsigned) \
    X(cuMemFreeHost, void *) \
    X(cuMemAllocAsync, void **, size_t, CUstream) \
    X(cuMemGetAllocationGranularity, size_t *, const allocation_properties *, unsigned) \
    X(cuMemAddressReserve, CUdeviceptr *, size_t, size_t, CUdeviceptr, unsigned long long) \
    X(cuMemAddressFree, CUdeviceptr, size_t) \
    X(cuMemCreate, unsigned long long *, size_t, const allocation_properties *, unsigned long long) \
    X(cuMemRelease, unsigned long long) \
    X(cuMemMap, CUdeviceptr, size_t, size_t, unsigned long long, unsigned long long) \
    X(cuMemUnmap, CUdeviceptr, size_t) \
    X(cuMemSetAccess, CUdeviceptr, size_t, const access_description *, size_t)
/* clang-format on */

typedef struct {
    PXE_DRIVER_FUNCTIONS(PXE_DECLARE_FUNCTION)
    EXTRA_DRIVER_FUNCTIONS(PXE_DECLARE_FUNCTION)
} whole_driver;

const whole_driver *driver(void);

#define CU(function, ...) ck_assert_uint_eq(driver()->function(__VA_ARGS__), CUDA_SUCCESS)

CUcontext current_context(void);
/* Makes the device's primary context current, as the CUDA runtime does. */
CUcontext use_primary_context(int device);

#endif
