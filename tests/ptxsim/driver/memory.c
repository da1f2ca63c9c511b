/* Allocation, pools, copies and what is known about a pointer. */
#include "ptxsim/driver/driver.h"

enum { MEMORY_TYPE_HOST = 1 };

struct CUmemPoolHandle_st {
    object object;
    int device;
};

static uint64_t free_bytes(void) { return pose.memory_bytes - smaller(heap_bytes(), pose.memory_bytes); }

CUresult cuMemGetInfo_v2(size_t *unused, size_t *total)
{
    ENTER();
    CUcontext context;
    TRY(current_context(&context));
    *unused = free_bytes();
    *total = pose.memory_bytes;
    return CUDA_SUCCESS;
}

static CUresult reserve(allocation **fresh, memory_kind kind, size_t size, int device)
{
    if (!size) return ERROR_INVALID_VALUE;
    *fresh = size <= free_bytes() ? heap_reserve(kind, size, device) : NULL;
    return *fresh ? CUDA_SUCCESS : ERROR_OUT_OF_MEMORY;
}

static CUresult allocate(CUdeviceptr *address, memory_kind kind, size_t size)
{
    CUcontext context;
    allocation *fresh;
    TRY(current_context(&context));
    TRY(context->fault);
    TRY(check_no_capture());
    TRY(reserve(&fresh, kind, size, context->device));
    if (!heap_map(fresh)) {
        heap_release(fresh);
        return ERROR_OUT_OF_MEMORY;
    }
    fresh->context = context;
    *address = fresh->address;
    return CUDA_SUCCESS;
}

static CUresult release(CUdeviceptr address, bool is_pinned)
{
    allocation *a = heap_find(address);
    if (!a || !a->bytes || a->address != address || (a->kind == MEMORY_PINNED) != is_pinned) return ERROR_INVALID_VALUE;
    if (a->graph)
        heap_unmap(a); /* the next launch of its graph maps it again */
    else
        heap_release(a);
    return CUDA_SUCCESS;
}

CUresult cuMemAlloc_v2(CUdeviceptr *address, size_t size)
{
    ENTER();
    return allocate(address, MEMORY_DEVICE, size);
}

CUresult cuMemAllocManaged(CUdeviceptr *address, size_t size, unsigned flags)
{
    ENTER();
    return flags == 1 || flags == 2 ? allocate(address, MEMORY_MANAGED, size) : ERROR_INVALID_VALUE;
}

CUresult cuMemHostAlloc(void **pointer, size_t size, unsigned flags)
{
    ENTER();
    (void)flags;
    CUdeviceptr address = 0;
    TRY(allocate(&address, MEMORY_PINNED, size));
    *pointer = (void *)(uintptr_t)address;
    return CUDA_SUCCESS;
}

CUresult cuMemFree_v2(CUdeviceptr address)
{
    ENTER();
    TRY(check_no_capture());
    return address ? release(address, false) : CUDA_SUCCESS;
}

CUresult cuMemFreeHost(void *pointer)
{
    ENTER();
    TRY(check_no_capture());
    return release((uintptr_t)pointer, true);
}

CUresult cuMemPoolCreate(CUmemoryPool *pool, const CUmemPoolProps *properties)
{
    ENTER();
    TRY(check_no_capture());
    if (properties->allocType != CU_MEM_ALLOCATION_TYPE_PINNED ||
        properties->location.type != CU_MEM_LOCATION_TYPE_DEVICE || check_device(properties->location.id))
        return ERROR_INVALID_VALUE;
    *pool = create(POOL, sizeof **pool, NULL);
    (*pool)->device = properties->location.id;
    return CUDA_SUCCESS;
}

CUresult cuMemPoolSetAttribute(CUmemoryPool pool, CUmemPool_attribute attribute, void *value)
{
    ENTER();
    bool is_valid = !check_handle(pool, POOL) && attribute == CU_MEMPOOL_ATTR_RELEASE_THRESHOLD && value;
    return is_valid ? CUDA_SUCCESS : ERROR_INVALID_VALUE;
}

CUresult cuMemPoolDestroy(CUmemoryPool pool)
{
    ENTER();
    return destroy(pool, POOL) ? ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

static CUresult allocate_in_order(CUdeviceptr *address, size_t size, CUmemoryPool pool, CUstream handle)
{
    CUcontext context;
    CUstream stream = handle;
    allocation *fresh;
    TRY(find_stream(&stream, &context));
    CUgraph capture = stream ? stream->capture : NULL;
    if (!capture) TRY(check_no_capture());
    TRY(reserve(&fresh, MEMORY_DEVICE, size, pool ? pool->device : context->device));
    fresh->graph = capture;
    CUresult result = submit(handle, (node){NODE_ALLOCATE, .to = fresh->address});
    if (result)
        heap_release(fresh);
    else
        *address = fresh->address;
    return result;
}

CUresult cuMemAllocAsync(CUdeviceptr *address, size_t size, CUstream stream)
{
    ENTER();
    return allocate_in_order(address, size, NULL, stream);
}

CUresult cuMemAllocFromPoolAsync(CUdeviceptr *address, size_t size, CUmemoryPool pool, CUstream stream)
{
    ENTER();
    return check_handle(pool, POOL) ? ERROR_INVALID_VALUE : allocate_in_order(address, size, pool, stream);
}

CUresult cuMemFreeAsync(CUdeviceptr address, CUstream handle)
{
    ENTER();
    CUcontext context;
    CUstream stream = handle;
    TRY(find_stream(&stream, &context));
    const allocation *a = heap_find(address);
    if (!stream || !stream->capture)
        TRY(check_no_capture());
    else if (!a || !a->graph)
        return ERROR_INVALID_VALUE;
    return submit(handle, (node){NODE_FREE, .to = address});
}

/* NULL unless the whole range is in one allocation, or is host memory. */
static uint8_t *bytes_at(uint64_t address, uint64_t size)
{
    const allocation *a = heap_find(address);
    if (a) return a->bytes && size <= a->size - (address - a->address) ? a->bytes + (address - a->address) : NULL;
    return host_can_read(address) && host_can_read(address + size - 1) ? (uint8_t *)(uintptr_t)address : NULL;
}

CUresult run_memory_work(const node *work)
{
    if (work->kind == NODE_FREE) return release(work->to, false);
    if (work->kind == NODE_ALLOCATE) {
        allocation *a = heap_find(work->to);
        return !a || a->bytes ? ERROR_INVALID_VALUE : heap_map(a) ? CUDA_SUCCESS : ERROR_OUT_OF_MEMORY;
    }
    if (!work->size) return CUDA_SUCCESS;
    uint8_t *to = bytes_at(work->to, work->size);
    const uint8_t *from = work->kind == NODE_COPY ? bytes_at(work->from, work->size) : to;
    if (!to || !from) return ERROR_INVALID_VALUE;
    if (work->kind == NODE_COPY)
        memmove(to, from, work->size);
    else
        memset(to, (int)work->from, work->size);
    return CUDA_SUCCESS;
}

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream)
{
    ENTER();
    return submit(stream, (node){NODE_COPY, .to = to, .from = from, .size = size});
}

CUresult cuMemcpy(CUdeviceptr to, CUdeviceptr from, size_t size)
{
    ENTER();
    return cuMemcpyAsync(to, from, size, NULL);
}

CUresult cuMemcpyHtoD_v2(CUdeviceptr to, const void *from, size_t size)
{
    ENTER();
    return cuMemcpy(to, (uintptr_t)from, size);
}

CUresult cuMemcpyDtoH_v2(void *to, CUdeviceptr from, size_t size)
{
    ENTER();
    return cuMemcpy((uintptr_t)to, from, size);
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char byte, size_t size, CUstream stream)
{
    ENTER();
    if (size && !heap_find(to)) return ERROR_INVALID_VALUE;
    return submit(stream, (node){NODE_FILL, .to = to, .from = byte, .size = size});
}

CUresult cuMemsetD8_v2(CUdeviceptr to, unsigned char byte, size_t size)
{
    ENTER();
    return cuMemsetD8Async(to, byte, size, NULL);
}

static unsigned access_to(const allocation *a)
{
    CUcontext context;
    if (!a->bytes || current_context(&context)) return 0;
    bool is_reached = a->kind != MEMORY_DEVICE || context->reachable_devices >> a->device & 1;
    return is_reached ? CU_POINTER_ATTRIBUTE_ACCESS_FLAG_READWRITE : 0;
}

static CUresult describe(void *value, CUpointer_attribute attribute, const allocation *a, CUdeviceptr address)
{
    unsigned *word = value;
    CUdeviceptr *wide = value;
    switch (attribute) {
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
        *word = !a->bytes ? 0 : a->kind == MEMORY_PINNED ? MEMORY_TYPE_HOST : CU_MEMORYTYPE_DEVICE;
        break;
    case CU_POINTER_ATTRIBUTE_IS_MANAGED: *word = a->kind == MEMORY_MANAGED; break;
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL: *word = (unsigned)a->device; break;
    case CU_POINTER_ATTRIBUTE_ACCESS_FLAGS: *word = access_to(a); break;
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER: *wide = access_to(a) ? address : 0; break;
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
    case CU_POINTER_ATTRIBUTE_MAPPING_BASE_ADDR: *wide = a->address; break;
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
    case CU_POINTER_ATTRIBUTE_MAPPING_SIZE: *(size_t *)value = a->size; break;
    default: return ERROR_INVALID_VALUE;
    }
    return CUDA_SUCCESS;
}

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute *attributes, void **values, CUdeviceptr address)
{
    ENTER();
    static const allocation unknown;
    const allocation *a = heap_find(address);
    for (unsigned i = 0; i < count; i++) TRY(describe(values[i], attributes[i], a && a->bytes ? a : &unknown, address));
    return CUDA_SUCCESS;
}
