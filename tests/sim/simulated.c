#include "sim/simulated.h"

#include <dlfcn.h>
#include <stdio.h>

const struct test_suite test_suite = {.name = "sim", .forks = true};

const ptxsim_control *start_simulator(void)
{
    OK(pxe_open_driver());
    const ptxsim_control *sim = dlsym(dlopen("libcuda.so.1", RTLD_NOW), PTXSIM_SYMBOL);
    ck_assert_msg(sim, "this suite needs the simulator in place of the driver");
    CUcontext context = NULL;
    OK(PXE_CUDA(cuCtxGetCurrent, &context));
    if (!context) {
        OK(PXE_CUDA(cuDevicePrimaryCtxRetain, &context, 0));
        OK(PXE_CUDA(cuCtxPushCurrent_v2, context));
    }
    sim->set_quiet(true);
    return sim;
}

const char *probe_text(const char *body)
{
    static char text[4096];
    snprintf(
        text, sizeof text,
        ".version 8.0\n.target sm_90\n.address_size 64\n"
        ".visible .entry probe(.param .u64 data) { .shared .align 16 .b8 tile[256];\n"
        ".reg .pred %%p<2>; .reg .b16 %%h<2>; .reg .b32 %%r<4>, %%thread, %%slot; .reg .b64 %%d<4>, %%data, %%own;\n"
        "mov.u32 %%thread, %%tid.x; ld.param.u64 %%data, [data]; mad.wide.u32 %%own, %%thread, 4, %%data; "
        "mov.u32 %%slot, tile; mad.lo.u32 %%slot, %%thread, 4, %%slot;\n"
        "%s\n}\n",
        body);
    return text;
}

const char *run_probe(const char *body, unsigned blocks, unsigned threads, uint32_t words[WORDS])
{
    const ptxsim_control *sim = start_simulator();
    CUmodule module = NULL;
    CUfunction function = NULL;
    CUdeviceptr data = 0;
    size_t bytes = WORDS * sizeof *words;
    sim->clear_fault();
    ck_assert_msg(pxe_driver.cuModuleLoadData(&module, probe_text(body)) == CUDA_SUCCESS, "refused: %s", body);
    OK(PXE_CUDA(cuModuleGetFunction, &function, module, "probe"));
    OK(PXE_CUDA(cuMemAlloc_v2, &data, bytes));
    OK(PXE_CUDA(cuMemcpyAsync, data, (uintptr_t)words, bytes, NULL));
    CUlaunchConfig config = {blocks, 1, 1, threads, 1, 1, 0, NULL, NULL, 0};
    OK(PXE_CUDA(cuLaunchKernelEx, &config, function, (void *[]){&data}, NULL));
    bool is_usable = pxe_driver.cuMemcpyAsync((uintptr_t)words, data, bytes, NULL) == CUDA_SUCCESS;
    ck_assert_int_eq(is_usable, !*sim->fault());
    OK(PXE_CUDA(cuMemFree_v2, data));
    OK(PXE_CUDA(cuModuleUnload, module));
    return sim->fault();
}
