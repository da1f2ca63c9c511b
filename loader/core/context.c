#include "core/context.h"

#include <pthread.h>
#include <stdlib.h>

#include "core/log.h"

/* Records are added and reused but never freed, so readers need no lock. */
static _Atomic(pxe_context *) contexts;
static pthread_mutex_t adding = PTHREAD_MUTEX_INITIALIZER;

/* Retained for the life of the process: releasing one could destroy the caller's memory. */
static _Atomic(CUcontext) primaries[PXE_MAX_DEVICES];

static ptxelem_status check_ordinal(int device)
{
    int count = 0;
    PXE_TRY(PXE_CUDA(cuDeviceGetCount, &count));
    if (count > PXE_MAX_DEVICES) count = PXE_MAX_DEVICES;
    if (device >= 0 && device < count) return PTXELEM_OK;
    return pxe_fail(PTXELEM_NO_DEVICE, PTXELEM_REASON_NONE, 0, "there is no device %d; expected 0 to %d", device,
                    count - 1);
}

ptxelem_status pxe_query_device(ptxelem_device *facts, int device)
{
    PXE_TRY(check_ordinal(device));
    ptxelem_device found = {.ordinal = device};
    int major = 0, minor = 0;
    const struct {
        int *value;
        CUdevice_attribute attribute;
    } queries[] = {
        {&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR},
        {&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR},
        {&found.multiprocessors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT},
        {&found.shared_bytes_per_block, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN},
        {&found.l2_bytes, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE},
        {&found.has_clusters, CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH},
        {&found.reaches_host_memory, CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS},
    };
    for (size_t i = 0; i < PXE_COUNT(queries); i++)
        PXE_TRY(PXE_CUDA(cuDeviceGetAttribute, queries[i].value, queries[i].attribute, device));
    PXE_TRY(PXE_CUDA(cuDeviceGetName, found.name, sizeof found.name, device));
    PXE_TRY(PXE_CUDA(cuDeviceTotalMem_v2, &found.memory_bytes, device));
    PXE_TRY(PXE_CUDA(cuDriverGetVersion, &found.driver_version));
    found.capability = 10 * major + minor;
    *facts = found;
    return PTXELEM_OK;
}

static pxe_context *find(unsigned long long id)
{
    pxe_context *context = contexts;
    while (context && context->id != id) context = context->next;
    return context;
}

/* A handle that comes back with a new id was destroyed or reset, and its modules went with it. */
static pxe_context *add(CUcontext handle, unsigned long long id, const ptxelem_device *device)
{
    pxe_context *context = contexts;
    while (context && context->handle != handle) context = context->next;
    bool is_new = !context;
    if (is_new) context = calloc(1, sizeof *context);
    if (!context) return NULL;

    pxe_forget_modules(&context->modules);
    context->handle = handle;
    context->device = *device;
    context->id = id;
    if (is_new) {
        context->next = contexts;
        contexts = context;
    }
    pxe_log(PXE_LOG_INFO, "context %llu is on device %d, %s, compute capability %d.%d", id, device->ordinal,
            device->name, device->capability / 10, device->capability % 10);
    return context;
}

/* Makes the record for a context, which must be current. */
__attribute__((cold, noinline)) static ptxelem_status remember(pxe_context **context, CUcontext handle,
                                                               unsigned long long id)
{
    CUdevice ordinal = 0;
    ptxelem_device device;
    PXE_TRY(PXE_CUDA(cuCtxGetDevice, &ordinal));
    PXE_TRY(pxe_query_device(&device, ordinal));
    pthread_mutex_lock(&adding);
    *context = find(id);
    if (!*context) *context = add(handle, id, &device);
    pthread_mutex_unlock(&adding);
    return *context ? PTXELEM_OK : pxe_fail(PTXELEM_OUT_OF_MEMORY, PTXELEM_REASON_NONE, 0, "out of host memory");
}

static ptxelem_status enter(pxe_scope *scope, CUcontext handle, unsigned long long id, CUcontext current)
{
    scope->pushed = handle != current;
    if (scope->pushed) PXE_TRY(PXE_CUDA(cuCtxPushCurrent_v2, handle));
    scope->context = find(id);
    ptxelem_status status = scope->context ? PTXELEM_OK : remember(&scope->context, handle, id);
    if (status != PTXELEM_OK) pxe_leave(scope);
    return status;
}

static bool is_alive(CUcontext handle, unsigned long long *id)
{
    return handle && pxe_driver.cuCtxGetId(handle, id) == CUDA_SUCCESS;
}

ptxelem_status pxe_enter_device(pxe_scope *scope, int device)
{
    CUcontext current = NULL;
    unsigned long long id = 0;
    PXE_TRY(pxe_open_driver());
    PXE_TRY(PXE_CUDA(cuCtxGetCurrent, &current));
    if (is_alive(current, &id)) {
        PXE_TRY(enter(scope, current, id, current));
        if (device == PXE_ANY_DEVICE || scope->context->device.ordinal == device) return PTXELEM_OK;
    }

    if (device == PXE_ANY_DEVICE) device = 0;
    CUcontext primary = device >= 0 && device < PXE_MAX_DEVICES ? primaries[device] : NULL;
    if (!is_alive(primary, &id)) { /* not yet retained, or reset since */
        PXE_TRY(check_ordinal(device));
        PXE_TRY(PXE_CUDA(cuDevicePrimaryCtxRetain, &primary, device));
        primaries[device] = primary;
        PXE_TRY(PXE_CUDA(cuCtxGetId, primary, &id));
    }
    return enter(scope, primary, id, current);
}

ptxelem_status pxe_enter_named_device(pxe_scope *scope, int device)
{
    if (device >= 0) return pxe_enter_device(scope, device);
    return pxe_fail(PTXELEM_NO_DEVICE, PTXELEM_REASON_NONE, 0, "there is no device %d; expected 0 or more", device);
}

ptxelem_status pxe_enter_stream(pxe_scope *scope, ptxelem_stream stream, int device)
{
    if (pxe_is_default_stream(stream)) return pxe_enter_device(scope, device);

    CUcontext current = NULL, owner = NULL;
    unsigned long long id = 0;
    PXE_TRY(pxe_open_driver());
    PXE_TRY(PXE_CUDA(cuCtxGetCurrent, &current));
    PXE_TRY(PXE_CUDA(cuStreamGetCtx, stream, &owner));
    PXE_TRY(PXE_CUDA(cuCtxGetId, owner, &id));
    return enter(scope, owner, id, current);
}

void pxe_leave(const pxe_scope *scope)
{
    CUcontext popped = NULL;
    if (scope->pushed) pxe_driver.cuCtxPopCurrent_v2(&popped);
}
