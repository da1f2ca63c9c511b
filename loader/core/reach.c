#include "core/reach.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/uio.h>
#include <unistd.h>

/* What the driver knows about an address. The memory type is 0 if it knows nothing. */
typedef struct {
    unsigned memory_type;
    unsigned access; /* for the current context */
    CUdeviceptr start, mapping_start;
    size_t size, mapping_size;
} allocation;

/* Memory that was found in this call. Nothing is kept between calls, since memory may be freed at any time. */
typedef struct {
    struct region {
        uintptr_t low, high; /* within one allocation and one mapping */
        unsigned access;
    } regions[8];
    unsigned added;
} recent_regions;

/* Each attribute costs time in every call, so `device` is found only if it is not NULL. */
static inline ptxelem_status query(allocation *found, int *device, uintptr_t address)
{
    /* clang-format off */
    static CUpointer_attribute attributes[] = {
        CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_ACCESS_FLAGS, CU_POINTER_ATTRIBUTE_DEVICE_POINTER,
        CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE,
        CU_POINTER_ATTRIBUTE_MAPPING_BASE_ADDR, CU_POINTER_ATTRIBUTE_MAPPING_SIZE,
        CU_POINTER_ATTRIBUTE_IS_MANAGED, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
    CUdeviceptr as_kernels_see_it = 0;
    unsigned is_managed = 0;
    void *values[] = {
        &found->memory_type, &found->access, &as_kernels_see_it,
        &found->start, &found->size,
        &found->mapping_start, &found->mapping_size,
        &is_managed, device};
    /* clang-format on */
    *found = (allocation){0};
    PXE_TRY(PXE_CUDA(cuPointerGetAttributes, PXE_COUNT(attributes) - (device ? 0 : 2), attributes, values, address));
    if (as_kernels_see_it != address) found->access = 0;
    if (device && (found->memory_type != CU_MEMORYTYPE_DEVICE || is_managed)) *device = PXE_ANY_DEVICE;
    return PTXELEM_OK;
}

static bool is_mapped(const allocation *known, uintptr_t address)
{
    return address - known->mapping_start < known->mapping_size;
}

static inline const struct region *remember(recent_regions *recent, const allocation *found)
{
    uintptr_t end = found->start + found->size, mapping_end = found->mapping_start + found->mapping_size;
    struct region *region = &recent->regions[recent->added++ % PXE_COUNT(recent->regions)];
    region->low = found->start > found->mapping_start ? found->start : found->mapping_start;
    region->high = end < mapping_end ? end : mapping_end;
    region->access = found->memory_type ? found->access : 0;
    return region;
}

ptxelem_status pxe_device_of(int *device, const void *address)
{
    allocation found;
    PXE_TRY(pxe_open_driver());
    return query(&found, device, (uintptr_t)address);
}

/* Freed device memory is as unknown to the driver as malloc memory is, but the CPU cannot read it. */
static bool host_can_read(uintptr_t address)
{
    char byte = 0;
    struct iovec here = {&byte, 1}, there = {(void *)address, 1};
    return process_vm_readv(getpid(), &here, 1, &there, 1, 0) == 1 || errno != EFAULT;
}

static ptxelem_status reach_unknown(const ptxelem_device *device, ptxelem_stream stream, const pxe_operand *operand)
{
    if (device->reaches_host_memory && host_can_read(operand->low) && host_can_read(operand->high - 1))
        return PTXELEM_OK;
    CUstreamCaptureStatus capture = CU_STREAM_CAPTURE_STATUS_NONE; /* a graph's own memory does not exist yet */
    PXE_TRY(PXE_CUDA(cuStreamIsCapturing, stream, &capture));
    if (capture != CU_STREAM_CAPTURE_STATUS_NONE) return PTXELEM_OK;
    void *data = operand->tensor->data;
    return pxe_refuse(PTXELEM_REASON_UNREACHABLE_POINTER, operand->name, (int64_t)(uintptr_t)data, 0,
                      "%s is at %p, which the GPU cannot reach: it is host memory, or freed, or was never allocated",
                      operand->name, data);
}

static bool has_access(const pxe_operand *operand, unsigned access)
{
    unsigned needed =
        operand->written ? CU_POINTER_ATTRIBUTE_ACCESS_FLAG_READWRITE : CU_POINTER_ATTRIBUTE_ACCESS_FLAG_READ;
    return (access & needed) == needed;
}

static ptxelem_status check_access(const ptxelem_device *device, const pxe_operand *operand, const allocation *found)
{
    if (has_access(operand, found->access)) return PTXELEM_OK;
    int owner = PXE_ANY_DEVICE;
    PXE_TRY(pxe_device_of(&owner, operand->tensor->data));
    if (owner != PXE_ANY_DEVICE && owner != device->ordinal)
        return pxe_refuse(PTXELEM_REASON_WRONG_DEVICE, operand->name, owner, device->ordinal,
                          "%s is on device %d, but the call runs on device %d, which has no peer access to it",
                          operand->name, owner, device->ordinal);
    return pxe_refuse(PTXELEM_REASON_UNREACHABLE_POINTER, operand->name, (int64_t)(uintptr_t)operand->tensor->data, 0,
                      "%s is at %p, which this context has no right to %s", operand->name, operand->tensor->data,
                      operand->written ? "write" : "read");
}

__attribute__((cold)) static ptxelem_status reach_by_mappings(const ptxelem_device *device, ptxelem_stream stream,
                                                              const pxe_operand *operand, allocation *found)
{
    if (!found->memory_type) return reach_unknown(device, stream, operand);
    PXE_TRY(pxe_check_bounds(operand, "allocation", found->start, found->size));

    /* Virtual memory is one allocation made of many mappings, perhaps with holes. */
    for (uintptr_t next = operand->low; next < operand->high; next = found->mapping_start + found->mapping_size) {
        if (!is_mapped(found, next)) PXE_TRY(query(found, NULL, next));
        if (!found->memory_type)
            return pxe_refuse(PTXELEM_REASON_BUFFER_TOO_SMALL, operand->name, (int64_t)(next - operand->low),
                              (int64_t)(operand->high - operand->low),
                              "%s spans %" PRIuPTR " bytes, but only the first %" PRIuPTR " are mapped", operand->name,
                              operand->high - operand->low, next - operand->low);
        PXE_TRY(check_access(device, operand, found));
        if (found->mapping_start + found->mapping_size <= next) break; /* this kind of memory has no mappings */
    }
    return PTXELEM_OK;
}

static inline bool serves(const struct region *region, const pxe_operand *operand)
{
    return operand->high <= region->high && operand->low >= region->low && has_access(operand, region->access);
}

static inline ptxelem_status reach(const ptxelem_device *device, ptxelem_stream stream, const pxe_operand *operand,
                                   recent_regions *recent)
{
    if (!pxe_has_address(operand)) return PTXELEM_OK;
    size_t known = recent->added < PXE_COUNT(recent->regions) ? recent->added : PXE_COUNT(recent->regions);
    for (const struct region *region = recent->regions; region < recent->regions + known; region++)
        if (serves(region, operand)) return PTXELEM_OK;
    allocation found;
    PXE_TRY(query(&found, NULL, (uintptr_t)operand->tensor->data));
    return serves(remember(recent, &found), operand) ? PTXELEM_OK : reach_by_mappings(device, stream, operand, &found);
}

ptxelem_status pxe_reach(const pxe_scope *scope, ptxelem_stream stream, const pxe_operand *operand)
{
    recent_regions recent;
    recent.added = 0;
    return reach(&scope->context->device, stream, operand, &recent);
}

ptxelem_status pxe_enter_and_reach(pxe_scope *scope, ptxelem_stream stream, const pxe_operand *operands, size_t count)
{
    const pxe_operand *end = operands + count;
    while (operands < end && !pxe_has_address(operands)) operands++;
    recent_regions recent;
    recent.added = 0;
    int device = PXE_ANY_DEVICE;
    if (pxe_is_default_stream(stream) && operands < end) {
        allocation found;
        PXE_TRY(pxe_open_driver());
        PXE_TRY(query(&found, &device, (uintptr_t)operands->tensor->data));
        remember(&recent, &found);
    }
    PXE_TRY(pxe_enter_stream(scope, stream, device));
    if (scope->pushed) recent.added = 0; /* that told of another context */

    for (; operands < end; operands++) {
        ptxelem_status status = reach(&scope->context->device, stream, operands, &recent);
        if (status == PTXELEM_OK) continue;
        pxe_leave(scope);
        return status;
    }
    return PTXELEM_OK;
}
