/* The real driver and the simulator, side by side in one process. */
#include <dlfcn.h>

#include "differential/differential.h"

static bool succeeded(const device *d, const char *function, CUresult result)
{
    const char *name = "an unknown error";
    if (result == CUDA_SUCCESS) return true;
    d->cuGetErrorName(result, &name);
    printf("%s failed on the %s with %s\n", function, d->control ? "simulator" : "GPU", name);
    return false;
}

#define CALL(d, function, ...) succeeded(d, #function, (d)->function(__VA_ARGS__))

bool open_device(device *d, const char *library)
{
    void *handle = library ? dlopen(library, RTLD_NOW | RTLD_LOCAL) : NULL;
    if (!handle) return false;
#define FIND(name, ...) *(void **)&d->name = dlsym(handle, #name);
    PXE_DRIVER_FUNCTIONS(FIND)
    PTXSIM_FUNCTIONS(FIND)
    d->control = dlsym(handle, PTXSIM_SYMBOL);
    if (d->control) d->control->pose->capability = 90;
    int major = 0;
    return d->cuInit(0) == CUDA_SUCCESS &&
           CALL(d, cuDeviceGetAttribute, &major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 0) && major >= 9;
}

void upload_operands(device *d)
{
    size_t bytes = (size_t)operand_column_count * sizeof(column);
    ck_assert(CALL(d, cuDevicePrimaryCtxRetain, &d->context, 0) && CALL(d, cuCtxSetCurrent, d->context) &&
              CALL(d, cuMemAlloc_v2, &d->operands, bytes) &&
              CALL(d, cuMemcpyHtoD_v2, d->operands, operand_columns, bytes));
}

static bool launch(const device *d, CUmodule module, CUdeviceptr memory, column *results, size_t bytes)
{
    CUfunction function = NULL;
    CUdeviceptr operands = d->operands, cells = memory + bytes;
    void *parameters[] = {&operand_columns[0][THREADS / 4 * 3], &operands, &memory, &cells};
    return CALL(d, cuModuleGetFunction, &function, module, "trials") && CALL(d, cuMemsetD8_v2, memory, 0, bytes) &&
           CALL(d, cuLaunchKernel, function, THREADS / BLOCK_THREADS, 1, 1, BLOCK_THREADS, 1, 1, 0, NULL, parameters,
                NULL) &&
           CALL(d, cuMemcpyDtoH_v2, results, memory, bytes);
}

bool run_batch(const device *d, const batch *b, column *results)
{
    char log[1024] = "";
    CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    void *values[] = {log, (void *)sizeof log};
    CUmodule module = NULL;
    CUdeviceptr memory = 0;
    size_t bytes = (size_t)b->result_count * sizeof(column);
    bool ran = CALL(d, cuCtxSetCurrent, d->context) &&
               CALL(d, cuModuleLoadDataEx, &module, b->text, COUNT(options), options, values) &&
               CALL(d, cuMemAlloc_v2, &memory, bytes + 2 * sizeof(column)) && launch(d, module, memory, results, bytes);
    if (!ran)
        printf("in the batch from %s to %s\n%s\n", b->trials[0].spelling, b->trials[b->trial_count - 1].spelling, log);
    if (memory) d->cuMemFree_v2(memory);
    if (module) d->cuModuleUnload(module);
    return ran;
}
