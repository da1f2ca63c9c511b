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
    return d->cuInit(0) == CUDA_SUCCESS &&
           CALL(d, cuDeviceGetAttribute, &d->major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 0) && d->major >= 9;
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

static bool load(const device *d, CUmodule *module, const char *text)
{
    char log[1024] = "";
    CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    void *values[] = {log, (void *)sizeof log};
    bool loaded = CALL(d, cuCtxSetCurrent, d->context) &&
                  CALL(d, cuModuleLoadDataEx, module, text, COUNT(options), options, values);
    if (!loaded) puts(log);
    return loaded;
}

bool run_batch(const device *d, const batch *b, column *results)
{
    CUmodule module = NULL;
    CUdeviceptr memory = 0;
    size_t bytes = (size_t)b->result_count * sizeof(column);
    bool ran = load(d, &module, b->text) && CALL(d, cuMemAlloc_v2, &memory, bytes + 2 * sizeof(column)) &&
               launch(d, module, memory, results, bytes);
    if (!ran) printf("in the batch from %s to %s\n", b->trials[0].spelling, b->trials[b->trial_count - 1].spelling);
    if (memory) d->cuMemFree_v2(memory);
    if (module) d->cuModuleUnload(module);
    return ran;
}

static bool launch_tile(const device *d, CUmodule module, const tensor_shape *s, CUdeviceptr memory)
{
    _Alignas(64) uint8_t map[128] = {0};
    CUfunction function = NULL;
    void *tensor = (void *)(uintptr_t)(memory + IMAGE_BYTES + RESULT_BYTES);
    if (s->rank && !CALL(d, cuTensorMapEncodeTiled, (void *)map, s->data_type, s->rank, tensor, s->extents, s->strides,
                         s->box, (uint32_t[]){1, 1, 1, 1, 1}, 0, s->swizzle, 0, 0))
        return false;
    return CALL(d, cuModuleGetFunction, &function, module, "trial") &&
           CALL(d, cuLaunchKernel, function, 1, 1, 1, TILE_THREADS, 1, 1, IMAGE_BYTES + 8, NULL,
                (void *[]){map, &memory}, NULL);
}

bool run_tile_trial(const device *d, const tile_trial *t, uint8_t memory[TILE_BYTES])
{
    CUmodule module = NULL;
    CUdeviceptr copy = 0;
    bool ran = load(d, &module, t->text) && CALL(d, cuMemAlloc_v2, &copy, TILE_BYTES) &&
               CALL(d, cuMemcpyHtoD_v2, copy, memory, TILE_BYTES) && launch_tile(d, module, &t->shape, copy) &&
               CALL(d, cuMemcpyDtoH_v2, memory, copy, TILE_BYTES);
    if (copy) d->cuMemFree_v2(copy);
    if (module) d->cuModuleUnload(module);
    return ran;
}
