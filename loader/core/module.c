#include "core/module.h"

#include <limits.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "core/log.h"
#include "core/source.h"

void pxe_function_path(char *path, size_t size, const pxe_function *function)
{
    pxe_source_path(path, size, function->kernel, function->image, function->is_override);
}

/* cuModuleLoadData keeps the compiler's messages to itself, so a module that failed is compiled again for them. */
static void explain_with_jit_log(const char *text)
{
    char log[1536] = "";
    CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    void *values[] = {log, (void *)(sizeof log - 1)};
    CUmodule module = NULL;
    if (pxe_driver.cuModuleLoadDataEx(&module, text, PXE_COUNT(options), options, values) == CUDA_SUCCESS)
        pxe_driver.cuModuleUnload(module);
    if (*log) pxe_explain("\n%s", log);
}

static ptxelem_status load_failed(const pxe_function *function, const ptxelem_device *device, CUresult result)
{
    char path[PATH_MAX];
    pxe_function_path(path, sizeof path, function);
    bool too_new = result == CUDA_ERROR_UNSUPPORTED_PTX_VERSION;
    ptxelem_status status =
        pxe_fail(result == CUDA_ERROR_OUT_OF_MEMORY ? PTXELEM_OUT_OF_MEMORY : PTXELEM_MODULE_LOAD_FAILED,
                 too_new ? PTXELEM_REASON_DRIVER_TOO_OLD : PTXELEM_REASON_NONE, (int)result, "%s did not load: %s",
                 path, pxe_result_name(result));
    if (too_new)
        pxe_explain("; it is PTX %d.%d, which is too new for this driver (CUDA %d.%d)",
                    function->image->ptx_version / 10, function->image->ptx_version % 10, device->driver_version / 1000,
                    device->driver_version % 1000 / 10);
    return status;
}

static CUresult load_module(pxe_function *function, const ptxelem_device *device, const void *code)
{
    CUresult result = pxe_driver.cuModuleLoadData(&function->module, code);
    if (result != CUDA_SUCCESS) return result;
    result = pxe_driver.cuModuleGetFunction(&function->handle, function->module, function->kernel->name);
    if (result == CUDA_SUCCESS && function->kernel->large_shared)
        result = pxe_driver.cuFuncSetAttribute(function->handle, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                               device->shared_bytes_per_block);
    if (result != CUDA_SUCCESS) pxe_driver.cuModuleUnload(function->module);
    return result;
}

/* A cubin runs on its own generation of GPUs alone, and only under a driver as new as its ptxas. */
static CUresult load_cubin_or_text(pxe_function *function, const ptxelem_device *device, const char *text)
{
    const pxe_image *image = function->image;
    if (image->cubin && !function->is_override && image->capability / 10 == device->capability / 10) {
        CUresult result = load_module(function, device, image->cubin);
        pxe_log(PXE_LOG_INFO, "the cubin of %s for %s gave %s", function->kernel->name, image->target,
                pxe_result_name(result));
        if (result == CUDA_SUCCESS) return result;
    }
    return load_module(function, device, text);
}

/* The first image, from `image` on, that the device can run. */
static const pxe_image *next_image(const pxe_function *function, const ptxelem_device *device, const pxe_image *image)
{
    for (; image < function->kernel->images + function->kernel->image_count; image++) {
        bool fits = image->exact ? device->capability == image->capability : device->capability >= image->capability;
        if (fits && (image->portable || !function->portable)) return image;
    }
    return NULL;
}

bool pxe_has_image(const pxe_kernel *kernel, const ptxelem_device *device, bool portable)
{
    /* CUDA 12.0 brought PTX 8.0, and 12.1 brought 8.1; 13.0 brought 9.0. */
    int newest = (device->driver_version / 1000 - 4) * 10 + (device->driver_version % 1000 != 0);
    const pxe_image *image =
        next_image(&(pxe_function){.kernel = kernel, .portable = portable}, device, kernel->images);
    return image && image->ptx_version <= newest;
}

/* Only PTX that is too new for the driver gives way to the next image. A mistake in an edited file is reported. */
static ptxelem_status load_best_image(pxe_function *function, const ptxelem_device *device)
{
    const pxe_kernel *kernel = function->kernel;
    const pxe_image *image = next_image(function, device, kernel->images);
    if (!image) {
        const pxe_image *lowest = &kernel->images[kernel->image_count - 1];
        return pxe_refuse(PTXELEM_REASON_UNSUPPORTED_DEVICE, "", device->capability, lowest->capability,
                          "%s has compute capability %d.%d, but this build has %s only from %s on", device->name,
                          device->capability / 10, device->capability % 10, kernel->name, lowest->target);
    }
    for (;;) {
        char *text = NULL;
        PXE_TRY(pxe_text_to_load(&text, &function->is_override, kernel, image));
        function->image = image;
        CUresult result = load_cubin_or_text(function, device, text);
        image = result == CUDA_ERROR_UNSUPPORTED_PTX_VERSION ? next_image(function, device, image + 1) : NULL;
        ptxelem_status status = PTXELEM_OK;
        if (result != CUDA_SUCCESS && !image) {
            status = load_failed(function, device, result);
            explain_with_jit_log(text);
        }
        free(text);
        if (!image) return status;
        pxe_log(PXE_LOG_INFO, "the driver is too old for %s on %s; trying %s", kernel->name, function->image->target,
                image->target);
    }
}

static const pxe_function *find(const pxe_function *function, const pxe_kernel *kernel, bool portable)
{
    while (function && (function->kernel != kernel || function->portable != portable)) function = function->next;
    return function;
}

__attribute__((cold, noinline)) static ptxelem_status add(const pxe_function **function,
                                                          _Atomic(pxe_function *) *bucket, const ptxelem_device *device,
                                                          const pxe_kernel *kernel, bool portable)
{
    pxe_function *fresh = malloc(sizeof *fresh);
    if (!fresh) return pxe_fail(PTXELEM_OUT_OF_MEMORY, PTXELEM_REASON_NONE, 0, "out of host memory");
    *fresh = (pxe_function){.kernel = kernel, .portable = portable, .next = *bucket};
    ptxelem_status status = load_best_image(fresh, device);
    if (status != PTXELEM_OK) {
        free(fresh);
        return status;
    }

    /* If another thread has loaded it meanwhile, both stay: unloading one would spoil a capture that is under way. */
    while (!atomic_compare_exchange_weak(bucket, &fresh->next, fresh)) continue;
    char path[PATH_MAX];
    pxe_function_path(path, sizeof path, fresh);
    pxe_log(PXE_LOG_INFO, "loaded %s", path);
    *function = fresh;
    return PTXELEM_OK;
}

ptxelem_status pxe_load(const pxe_function **function, pxe_modules *modules, const ptxelem_device *device,
                        const pxe_kernel *kernel, bool portable)
{
    _Atomic(pxe_function *) *bucket = &modules->buckets[(uintptr_t)kernel / 8 % PXE_COUNT(modules->buckets)];
    *function = find(*bucket, kernel, portable);
    return *function ? PTXELEM_OK : add(function, bucket, device, kernel, portable);
}

ptxelem_status pxe_unload_modules(pxe_modules *modules)
{
    for (size_t i = 0; i < PXE_COUNT(modules->buckets); i++) {
        for (pxe_function *function; (function = modules->buckets[i]); free(function)) {
            PXE_TRY(PXE_CUDA(cuModuleUnload, function->module));
            modules->buckets[i] = function->next;
        }
    }
    return PTXELEM_OK;
}

void pxe_forget_modules(pxe_modules *modules)
{
    for (size_t i = 0; i < PXE_COUNT(modules->buckets); i++) {
        for (pxe_function *function = atomic_exchange(&modules->buckets[i], NULL), *next; function; function = next) {
            next = function->next;
            free(function);
        }
    }
}
