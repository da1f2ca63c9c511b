#include "core/driver.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

struct pxe_driver pxe_driver;
atomic_bool pxe_driver_has_started;

const char *pxe_result_name(CUresult result)
{
    const char *name = NULL;
    return pxe_driver.cuGetErrorName(result, &name) == CUDA_SUCCESS ? name : "an unknown error";
}

ptxelem_status pxe_driver_failed(const char *function, CUresult result)
{
    ptxelem_status status = PTXELEM_LAUNCH_FAILED;
    if (result == CUDA_ERROR_OUT_OF_MEMORY) status = PTXELEM_OUT_OF_MEMORY;
    if (result == CUDA_ERROR_NO_DEVICE || result == CUDA_ERROR_INVALID_DEVICE) status = PTXELEM_NO_DEVICE;
    return pxe_fail(status, PTXELEM_REASON_NONE, (int)result, "%s failed with %s", function, pxe_result_name(result));
}

static ptxelem_status find_functions(void *library)
{
#define PXE_LOCATE_FUNCTION(name, ...) {#name, offsetof(struct pxe_driver, name)},
    static const struct {
        const char *name;
        size_t offset;
    } functions[] = {PXE_DRIVER_FUNCTIONS(PXE_LOCATE_FUNCTION)};

    for (size_t i = 0; i < PXE_COUNT(functions); i++) {
        void *address = dlsym(library, functions[i].name);
        if (!address)
            return pxe_fail(PTXELEM_NO_DRIVER, PTXELEM_REASON_DRIVER_TOO_OLD, 0,
                            "the NVIDIA driver lacks %s; r525 (CUDA 12.0) or later is needed", functions[i].name);
        memcpy((char *)&pxe_driver + functions[i].offset, &address, sizeof address);
    }
    return PTXELEM_OK;
}

static ptxelem_status start(void)
{
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!library) return pxe_fail(PTXELEM_NO_DRIVER, PTXELEM_REASON_NONE, 0, "no NVIDIA driver: %s", dlerror());
    PXE_TRY(find_functions(library));

    CUresult result = pxe_driver.cuInit(0);
    if (result == CUDA_SUCCESS) return PTXELEM_OK;
    if (result == CUDA_ERROR_NO_DEVICE)
        return pxe_fail(PTXELEM_NO_DEVICE, PTXELEM_REASON_NONE, (int)result, "the NVIDIA driver finds no GPU");
    return pxe_fail(PTXELEM_NO_DRIVER, PTXELEM_REASON_NONE, (int)result, "the NVIDIA driver did not start: %s",
                    pxe_result_name(result));
}

ptxelem_status pxe_start_driver(void)
{
    static pthread_mutex_t starting = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&starting);
    ptxelem_status status = pxe_driver_has_started ? PTXELEM_OK : start();
    pxe_driver_has_started = status == PTXELEM_OK;
    pthread_mutex_unlock(&starting);
    return status;
}
