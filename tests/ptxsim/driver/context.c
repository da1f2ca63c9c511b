/* Devices and contexts. */
#include "ptxsim/driver/driver.h"

static CUcontext primaries[MAX_DEVICES];
static _Thread_local CUcontext stack[64];
static _Thread_local int depth;

CUresult cuInit(unsigned flags)
{
    ENTER();
    if (flags || pose.devices > MAX_DEVICES) return ERROR_INVALID_VALUE;
    is_started = pose.devices > 0;
    return is_started ? CUDA_SUCCESS : ERROR_NO_DEVICE;
}

CUresult cuDriverGetVersion(int *version)
{
    ENTER();
    *version = pose.driver_version;
    return CUDA_SUCCESS;
}

CUresult check_device(CUdevice device) { return device >= 0 && device < pose.devices ? 0 : ERROR_INVALID_DEVICE; }

CUresult cuDeviceGetCount(int *count)
{
    ENTER();
    *count = pose.devices;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal)
{
    ENTER();
    TRY(check_device(ordinal));
    *device = ordinal;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int size, CUdevice device)
{
    ENTER();
    TRY(check_device(device));
    snprintf(name, (size_t)size, "ptxsim simulator");
    return CUDA_SUCCESS;
}

int shared_bytes_per_block(void)
{
    int c = pose.capability;
    return (c < 80 ? 64 : c == 80 || c == 87 ? 163 : c >= 90 && c < 120 ? 227 : 99) << 10;
}

bool has_clusters(void) { return pose.clusters && pose.capability >= 90; }

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device)
{
    ENTER();
    TRY(check_device(device));
    switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: *value = pose.multiprocessors; break;
    case CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE: *value = 1 << 20; break;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: *value = pose.capability / 10; break;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: *value = pose.capability % 10; break;
    case CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS: *value = pose.pageable_memory; break;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN: *value = shared_bytes_per_block(); break;
    case CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH: *value = has_clusters(); break;
    default: return ERROR_INVALID_VALUE;
    }
    return CUDA_SUCCESS;
}

CUresult cuDeviceTotalMem_v2(size_t *bytes, CUdevice device)
{
    ENTER();
    TRY(check_device(device));
    *bytes = pose.memory_bytes;
    return CUDA_SUCCESS;
}

CUresult cuDeviceCanAccessPeer(int *can, CUdevice device, CUdevice peer)
{
    ENTER();
    TRY(check_device(device));
    TRY(check_device(peer));
    *can = pose.peer_access && device != peer;
    return CUDA_SUCCESS;
}

static void end_context(object *context)
{
    for (int kind = 0; kind < OBJECT_KINDS; kind++)
        for (object *o = objects[kind]; o; o = o->next)
            if (o->context == (CUcontext)context) destroy(o, o->kind);
    heap_release_context(context);
}

static CUcontext start_context(CUcontext context, CUdevice device)
{
    static unsigned long long last_id;
    if (!context) context = create(CONTEXT, sizeof *context, NULL);
    context->object.is_alive = true;
    context->object.finish = end_context;
    context->device = device;
    context->id = ++last_id;
    context->reachable_devices = 1U << device;
    context->fault = CUDA_SUCCESS;
    return context;
}

static CUresult check_context(CUcontext context)
{
    if (!context || context->object.kind != CONTEXT) return ERROR_INVALID_CONTEXT;
    return context->object.is_alive ? CUDA_SUCCESS : ERROR_CONTEXT_IS_DESTROYED;
}

static CUcontext top(void) { return depth ? stack[depth - 1] : NULL; }
int context_depth(void) { return depth; }

CUresult current_context(CUcontext *context)
{
    *context = top();
    return check_context(*context);
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device)
{
    ENTER();
    TRY(check_device(device));
    if (check_context(primaries[device])) primaries[device] = start_context(primaries[device], device);
    *context = primaries[device];
    primaries[device]->retains++;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxReset_v2(CUdevice device)
{
    ENTER();
    TRY(check_device(device));
    destroy(primaries[device], CONTEXT);
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease_v2(CUdevice device)
{
    ENTER();
    TRY(check_device(device));
    if (!primaries[device] || !primaries[device]->retains) return ERROR_INVALID_CONTEXT;
    return --primaries[device]->retains ? CUDA_SUCCESS : cuDevicePrimaryCtxReset_v2(device);
}

CUresult cuCtxCreate_v2(CUcontext *context, unsigned flags, CUdevice device)
{
    ENTER();
    (void)flags;
    TRY(check_device(device));
    *context = start_context(NULL, device);
    return cuCtxPushCurrent_v2(*context);
}

CUresult cuCtxDestroy_v2(CUcontext context)
{
    ENTER();
    if (check_context(context) || context == primaries[context->device]) return ERROR_INVALID_CONTEXT;
    if (top() == context) depth--;
    return destroy(context, CONTEXT);
}

CUresult cuCtxGetCurrent(CUcontext *context)
{
    ENTER();
    *context = top();
    return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext context)
{
    ENTER();
    if (depth) depth--;
    return context ? cuCtxPushCurrent_v2(context) : CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent_v2(CUcontext context)
{
    ENTER();
    if (check_context(context) == ERROR_INVALID_CONTEXT) return ERROR_INVALID_CONTEXT;
    if (depth == (int)COUNT(stack)) return ERROR_OUT_OF_MEMORY;
    stack[depth++] = context;
    return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent_v2(CUcontext *context)
{
    ENTER();
    if (!depth) return ERROR_INVALID_CONTEXT;
    if (context) *context = top();
    depth--;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetDevice(CUdevice *device)
{
    ENTER();
    TRY(check_context(top()));
    *device = top()->device;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetId(CUcontext context, unsigned long long *id)
{
    ENTER();
    if (!context) context = top();
    TRY(check_context(context));
    *id = context->id;
    return CUDA_SUCCESS;
}

CUresult cuCtxSynchronize(void)
{
    ENTER();
    TRY(check_context(top()));
    EACH_OBJECT (CUstream, stream, STREAM)
        if (stream->object.context == top() && stream->capture)
            return spoil_capture(stream->capture, ERROR_STREAM_CAPTURE_UNSUPPORTED);
    return top()->fault;
}

CUresult cuCtxEnablePeerAccess(CUcontext peer, unsigned flags)
{
    ENTER();
    TRY(check_context(top()));
    TRY(check_context(peer));
    if (flags) return ERROR_INVALID_VALUE;
    if (!pose.peer_access || peer->device == top()->device) return ERROR_PEER_ACCESS_UNSUPPORTED;
    if (top()->reachable_devices >> peer->device & 1) return ERROR_PEER_ACCESS_ALREADY_ENABLED;
    top()->reachable_devices |= 1U << peer->device;
    return CUDA_SUCCESS;
}
