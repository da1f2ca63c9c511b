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
    sim->pose->clusters = true;
    return sim;
}

const char *probe_text(const char *body)
{
    static char text[4096];
    snprintf(
        text, sizeof text,
        ".version 8.0\n.target sm_90a\n.address_size 64\n"
        ".visible .entry probe(.param .u64 data, .param .align 64 .b8 map[128]) { .shared .align 16 .b8 tile[256];\n"
        ".reg .pred %%p<2>; .reg .b16 %%h<2>; .reg .b32 %%r<4>, %%thread, %%slot; .reg .b64 %%d<4>, %%data, %%own;\n"
        "mov.u32 %%thread, %%tid.x; ld.param.u64 %%data, [data]; mad.wide.u32 %%own, %%thread, 4, %%data; "
        "mov.u32 %%slot, tile; mad.lo.u32 %%slot, %%thread, 4, %%slot;\n"
        "%s\n}\n",
        body);
    return text;
}

static const char *run_grid(const char *body, unsigned blocks, bool is_cluster, unsigned threads, uint32_t words[WORDS])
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
    _Alignas(64) uint8_t map[128];
    OK(PXE_CUDA(cuTensorMapEncodeTiled, (void *)map, 2, 2, (void *)(uintptr_t)data, (uint64_t[]){14, 16},
                (uint64_t[]){64}, (uint32_t[]){8, 4}, (uint32_t[]){1, 1}, 0, 0, 0, 0));
    CUlaunchAttribute attribute = {CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, {.clusterDim = {blocks, 1, 1}}};
    CUlaunchConfig config = {blocks, 1, 1, threads, 1, 1, 0, NULL, &attribute, is_cluster};
    OK(PXE_CUDA(cuLaunchKernelEx, &config, function, (void *[]){&data, map}, NULL));
    bool is_usable = pxe_driver.cuMemcpyAsync((uintptr_t)words, data, bytes, NULL) == CUDA_SUCCESS;
    ck_assert_int_eq(is_usable, !*sim->fault());
    OK(PXE_CUDA(cuMemFree_v2, data));
    OK(PXE_CUDA(cuModuleUnload, module));
    return sim->fault();
}

const char *run_probe(const char *body, unsigned blocks, unsigned threads, uint32_t words[WORDS])
{
    return run_grid(body, blocks, false, threads, words);
}

const char *run_cluster_probe(const char *body, unsigned blocks, unsigned threads, uint32_t words[WORDS])
{
    return run_grid(body, blocks, true, threads, words);
}

static const char *run_with(const rule *r, const char *filling, unsigned blocks, unsigned threads)
{
    char text[3072];
    int before = (int)strcspn(r->body, "~");
    snprintf(text, sizeof text, "%.*s%s%s", before, r->body, filling, r->body + before + 1);
    return run_cluster_probe(text, blocks, threads, (uint32_t[WORDS]){0});
}

int count_faults(const rule *r, unsigned blocks, unsigned threads)
{
    const ptxsim_control *sim = start_simulator();
    int count = 0;
    sim->set_step_limit(10000);
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        sim->set_seed(seed);
        const char *fault = run_with(r, r->wrong, blocks, threads);
        if (*fault) {
            CONTAINS(fault, r->fault);
            CONTAINS(fault, "probe, line 7: ");
            count++;
        }
        ck_assert_str_eq(run_with(r, r->right, blocks, threads), "");
    }
    return count;
}
