/* The rules of the stand-in driver that a correct loader never meets. */
#include <stdio.h>

#include "sim/simulated.h"

#define RETURNS(call, name) ck_assert_str_eq(pxe_result_name(pxe_driver.call), name)

static CUresult launch(const char *directives, const char *body, unsigned threads, unsigned shared_bytes, bool early)
{
    char text[256];
    snprintf(text, sizeof text, ".version 8.0\n.target sm_90\n.address_size 64\n.entry k() %s { %s }", directives,
             body);
    CUmodule module = NULL;
    CUfunction function = NULL;
    OK(PXE_CUDA(cuModuleLoadData, &module, text));
    OK(PXE_CUDA(cuModuleGetFunction, &function, module, "k"));
    CUlaunchAttribute attribute = {CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
                                   {.programmaticStreamSerializationAllowed = 1}};
    CUlaunchConfig config = {1, 1, 1, threads, 1, 1, shared_bytes, NULL, &attribute, early};
    return pxe_driver.cuLaunchKernelEx(&config, function, NULL, NULL);
}

TEST(launches_must_fit_their_kernels)
{
    const ptxsim_control *sim = start_simulator();
    ck_assert(launch(".reqntid 64", "", 32, 0, false) && !launch(".reqntid 64", "", 64, 0, false));
    ck_assert(launch("", "", 1025, 0, false) && !launch("", "", 1024, 0, false));
    ck_assert(launch("", ".shared .b8 x[16];", 1, 48 << 10, false) && !launch("", "", 1, 48 << 10, false));
    ck_assert(launch("", "", 1, 0, true) && !launch("", "griddepcontrol.wait;", 1, 0, true));
    ck_assert_int_eq(sim->counts().launches, 4);
}

TEST(modules_must_fit_the_device)
{
    start_simulator();
    CUmodule module = NULL;
    RETURNS(cuModuleLoadData(&module, ".version 9.0 .target sm_90a .address_size 64"), "CUDA_SUCCESS");
    RETURNS(cuModuleLoadData(&module, ".version 9.0 .target sm_100 .address_size 64"), "CUDA_ERROR_INVALID_PTX");
    RETURNS(cuModuleLoadData(&module, ".version 9.1 .target sm_80 .address_size 64"),
            "CUDA_ERROR_UNSUPPORTED_PTX_VERSION");
}

TEST(memory_starts_poisoned_and_ends_when_freed)
{
    const ptxsim_control *sim = start_simulator();
    CUdeviceptr address = 0;
    uint64_t value = 0;
    OK(PXE_CUDA(cuMemAlloc_v2, &address, sizeof value));
    OK(PXE_CUDA(cuMemcpyAsync, (uintptr_t)&value, address, sizeof value, NULL));
    ck_assert_uint_eq(value, UINT64_MAX);
    ck_assert_int_eq(sim->counts().allocations, 1);
    RETURNS(cuMemcpyAsync((uintptr_t)&value, address + 1, sizeof value, NULL), "CUDA_ERROR_INVALID_VALUE");
    OK(PXE_CUDA(cuMemFree_v2, address));
    ck_assert_int_eq(sim->counts().allocations, 0);
    RETURNS(cuMemcpyAsync((uintptr_t)&value, address, 1, NULL), "CUDA_ERROR_INVALID_VALUE");
    RETURNS(cuMemFree_v2(address), "CUDA_ERROR_INVALID_VALUE");
}

TEST(allocating_during_a_capture_spoils_it)
{
    start_simulator();
    CUstream stream = NULL;
    CUgraph graph = NULL;
    CUdeviceptr address = 0;
    OK(PXE_CUDA(cuStreamCreate, &stream, 0));
    OK(PXE_CUDA(cuStreamBeginCapture_v2, stream, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL));
    RETURNS(cuMemAlloc_v2(&address, 1), "CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED");
    RETURNS(cuStreamEndCapture(stream, &graph), "CUDA_ERROR_STREAM_CAPTURE_INVALIDATED");
    RETURNS(cuMemAlloc_v2(&address, 1), "CUDA_SUCCESS");
}

TEST(the_nth_call_fails_once)
{
    const ptxsim_control *sim = start_simulator();
    int count = 0;
    ck_assert(!sim->fail("cuNothing", 1, CUDA_ERROR_OUT_OF_MEMORY));
    ck_assert(sim->fail("cuDeviceGetCount", 2, CUDA_ERROR_OUT_OF_MEMORY));
    RETURNS(cuDeviceGetCount(&count), "CUDA_SUCCESS");
    ck_assert_ptr_null(sim->failed());
    RETURNS(cuDeviceGetCount(&count), "CUDA_ERROR_OUT_OF_MEMORY");
    ck_assert_str_eq(sim->failed(), "cuDeviceGetCount");
    RETURNS(cuDeviceGetCount(&count), "CUDA_SUCCESS");
}
