/* The public helpers for devices, memory, streams, events and graphs: each is a driver call in the right context. */
#include "ptxelem/runtime.h"

#include "core/reach.h"

/* Enters a device that the caller named, for a call that fills in `result`. */
static ptxelem_status enter_named_device(pxe_scope *scope, int device, const void *result, const char *name)
{
    PXE_TRY(pxe_require(result, name));
    return pxe_enter_named_device(scope, device);
}

/* Enters the stream's context, for a call that needs `argument`. */
static ptxelem_status enter_with(pxe_scope *scope, ptxelem_stream stream, const void *argument, const char *name)
{
    PXE_TRY(pxe_require(argument, name));
    return pxe_enter_stream(scope, stream, PXE_ANY_DEVICE);
}

/* Enters the stream's context, or for a default stream that of the first address that is on a device. */
static ptxelem_status enter_near(pxe_scope *scope, ptxelem_stream stream, const void *first, const void *second)
{
    int device = PXE_ANY_DEVICE;
    PXE_TRY(pxe_device_of(&device, first));
    if (device == PXE_ANY_DEVICE) PXE_TRY(pxe_device_of(&device, second));
    return pxe_enter_stream(scope, stream, device);
}

static ptxelem_status count_devices(int *count)
{
    PXE_TRY(pxe_require(count, "count"));
    *count = 0;
    PXE_TRY(pxe_open_driver());
    return PXE_CUDA(cuDeviceGetCount, count);
}

ptxelem_status ptxelem_device_count(int *count) { return pxe_report("device_count", count_devices(count)); }

static ptxelem_status describe_device(ptxelem_device *facts, int device)
{
    PXE_TRY(pxe_require(facts, "facts"));
    PXE_TRY(pxe_open_driver());
    return pxe_query_device(facts, device);
}

ptxelem_status ptxelem_device_facts(ptxelem_device *facts, int device)
{
    return pxe_report("device_facts", describe_device(facts, device));
}

static ptxelem_status allocate(void **pointer, size_t bytes)
{
    CUdeviceptr address = 0;
    ptxelem_status status = bytes ? PXE_CUDA(cuMemAlloc_v2, &address, bytes) : PTXELEM_OK;
    if (status != PTXELEM_OK) pxe_explain(" for %zu bytes", bytes);
    *pointer = (void *)(uintptr_t)address;
    return status;
}

ptxelem_status ptxelem_malloc(void **pointer, size_t bytes, int device)
{
    PXE_RETURN_IN_SCOPE(enter_named_device(&scope, device, pointer, "pointer"), allocate(pointer, bytes));
}

ptxelem_status ptxelem_free(void *pointer)
{
    if (!pointer) return PTXELEM_OK;
    PXE_RETURN_IN_SCOPE(enter_near(&scope, NULL, pointer, pointer), PXE_CUDA(cuMemFree_v2, (uintptr_t)pointer));
}

static ptxelem_status copy(void *to, const void *from, size_t bytes, ptxelem_stream stream, bool wait)
{
    if (bytes) {
        PXE_TRY(pxe_require(to, "to"));
        PXE_TRY(pxe_require(from, "from"));
        PXE_TRY(PXE_CUDA(cuMemcpyAsync, (uintptr_t)to, (uintptr_t)from, bytes, stream));
    }
    return wait ? PXE_CUDA(cuStreamSynchronize, stream) : PTXELEM_OK;
}

ptxelem_status ptxelem_memcpy(void *to, const void *from, size_t bytes, ptxelem_stream stream)
{
    PXE_RETURN_IN_SCOPE(enter_near(&scope, stream, to, from), copy(to, from, bytes, stream, true));
}

ptxelem_status ptxelem_memcpy_async(void *to, const void *from, size_t bytes, ptxelem_stream stream)
{
    PXE_RETURN_IN_SCOPE(enter_near(&scope, stream, to, from), copy(to, from, bytes, stream, false));
}

ptxelem_status ptxelem_stream_create(ptxelem_stream *stream, int device)
{
    PXE_RETURN_IN_SCOPE(enter_named_device(&scope, device, stream, "stream"), PXE_CUDA(cuStreamCreate, stream, 0));
}

ptxelem_status ptxelem_stream_synchronize(ptxelem_stream stream)
{
    PXE_RETURN_IN_SCOPE(pxe_enter_stream(&scope, stream, PXE_ANY_DEVICE), PXE_CUDA(cuStreamSynchronize, stream));
}

ptxelem_status ptxelem_stream_wait(ptxelem_stream stream, ptxelem_event event)
{
    PXE_RETURN_IN_SCOPE(enter_with(&scope, stream, event, "event"), PXE_CUDA(cuStreamWaitEvent, stream, event, 0));
}

ptxelem_status ptxelem_stream_destroy(ptxelem_stream stream)
{
    if (!stream) return PTXELEM_OK;
    PXE_RETURN_IN_SCOPE(pxe_enter_stream(&scope, stream, PXE_ANY_DEVICE), PXE_CUDA(cuStreamDestroy_v2, stream));
}

ptxelem_status ptxelem_event_create(ptxelem_event *event, int device)
{
    PXE_RETURN_IN_SCOPE(enter_named_device(&scope, device, event, "event"), PXE_CUDA(cuEventCreate, event, 0));
}

ptxelem_status ptxelem_event_record(ptxelem_event event, ptxelem_stream stream)
{
    PXE_RETURN_IN_SCOPE(enter_with(&scope, stream, event, "event"), PXE_CUDA(cuEventRecord, event, stream));
}

/* Events and graphs know their own context, so the calls that take nothing else enter none. */

static ptxelem_status time_between(double *seconds, ptxelem_event start, ptxelem_event end)
{
    PXE_TRY(pxe_require(seconds, "seconds"));
    PXE_TRY(pxe_require(start, "start"));
    PXE_TRY(pxe_require(end, "end"));
    PXE_TRY(pxe_open_driver());
    float milliseconds = 0;
    PXE_TRY(PXE_CUDA(cuEventSynchronize, end));
    PXE_TRY(PXE_CUDA(cuEventElapsedTime, &milliseconds, start, end));
    *seconds = milliseconds / 1e3;
    return PTXELEM_OK;
}

ptxelem_status ptxelem_event_elapsed(double *seconds, ptxelem_event start, ptxelem_event end)
{
    return pxe_report("event_elapsed", time_between(seconds, start, end));
}

ptxelem_status ptxelem_event_destroy(ptxelem_event event)
{
    if (!event) return PTXELEM_OK;
    ptxelem_status status = pxe_open_driver();
    return pxe_report("event_destroy", status != PTXELEM_OK ? status : PXE_CUDA(cuEventDestroy_v2, event));
}

ptxelem_status ptxelem_capture_begin(ptxelem_stream stream)
{
    PXE_RETURN_IN_SCOPE(enter_with(&scope, stream, stream, "stream"),
                        PXE_CUDA(cuStreamBeginCapture_v2, stream, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL));
}

static ptxelem_status finish_capture(ptxelem_graph *graph, ptxelem_stream stream)
{
    CUgraph captured = NULL;
    *graph = NULL;
    PXE_TRY(PXE_CUDA(cuStreamEndCapture, stream, &captured));
    ptxelem_status status = PXE_CUDA(cuGraphInstantiateWithFlags, graph, captured, 0);
    pxe_driver.cuGraphDestroy(captured);
    return status;
}

ptxelem_status ptxelem_capture_end(ptxelem_graph *graph, ptxelem_stream stream)
{
    PXE_RETURN_IN_SCOPE(enter_with(&scope, stream, graph, "graph"), finish_capture(graph, stream));
}

ptxelem_status ptxelem_graph_launch(ptxelem_graph graph, ptxelem_stream stream)
{
    PXE_RETURN_IN_SCOPE(enter_with(&scope, stream, graph, "graph"), PXE_CUDA(cuGraphLaunch, graph, stream));
}

ptxelem_status ptxelem_graph_destroy(ptxelem_graph graph)
{
    if (!graph) return PTXELEM_OK;
    ptxelem_status status = pxe_open_driver();
    return pxe_report("graph_destroy", status != PTXELEM_OK ? status : PXE_CUDA(cuGraphExecDestroy, graph));
}
