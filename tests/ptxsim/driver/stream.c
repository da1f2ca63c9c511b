/* Streams and events. Time is a count of instructions, and says nothing about any GPU. */
#include "ptxsim/driver/driver.h"

enum { STREAM_NON_BLOCKING = 1, EVENT_DISABLE_TIMING = 2 };

struct CUevent_st {
    object object;
    bool is_timed, is_recorded;
    int64_t time;
    CUgraph capture; /* that it was last recorded in */
};

CUresult find_stream(CUstream *stream, CUcontext *context)
{
    static _Thread_local struct CUstream_st per_thread = {.is_blocking = true};
    if ((uintptr_t)*stream <= (uintptr_t)CU_STREAM_PER_THREAD) {
        *stream = *stream == CU_STREAM_PER_THREAD ? &per_thread : NULL;
        return current_context(context);
    }
    TRY(check_handle(*stream, STREAM));
    *context = (*stream)->object.context;
    return CUDA_SUCCESS;
}

CUresult cuStreamCreate(CUstream *stream, unsigned flags)
{
    ENTER();
    CUcontext context;
    TRY(current_context(&context));
    if (flags > STREAM_NON_BLOCKING) return ERROR_INVALID_VALUE;
    *stream = create(STREAM, sizeof **stream, context);
    (*stream)->is_blocking = !flags;
    return CUDA_SUCCESS;
}

CUresult cuStreamDestroy_v2(CUstream stream)
{
    ENTER();
    return destroy(stream, STREAM);
}

CUresult cuStreamGetCtx(CUstream stream, CUcontext *context)
{
    ENTER();
    return find_stream(&stream, context);
}

CUresult cuStreamSynchronize(CUstream stream)
{
    ENTER();
    CUcontext context;
    TRY(find_stream(&stream, &context));
    if (!stream) TRY(check_legacy_stream(context, true));
    if (stream && stream->capture) return spoil_capture(stream->capture, ERROR_STREAM_CAPTURE_UNSUPPORTED);
    TRY(check_no_capture());
    return context->fault;
}

/* Waiting for a captured event draws the stream into that capture. */
CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags)
{
    ENTER();
    CUcontext context;
    TRY(find_stream(&stream, &context));
    TRY(check_handle(event, EVENT));
    if (flags) return ERROR_INVALID_VALUE;
    CUgraph own = stream ? stream->capture : NULL;
    if (!is_capturing(event->capture))
        return own && event->is_recorded ? spoil_capture(own, ERROR_STREAM_CAPTURE_ISOLATION) : CUDA_SUCCESS;
    if (!stream) return spoil_capture(event->capture, ERROR_STREAM_CAPTURE_IMPLICIT);
    if (own && own != event->capture) return spoil_capture(own, ERROR_STREAM_CAPTURE_MERGE);
    stream->capture = event->capture;
    return CUDA_SUCCESS;
}

CUresult cuEventCreate(CUevent *event, unsigned flags)
{
    ENTER();
    CUcontext context;
    TRY(current_context(&context));
    *event = create(EVENT, sizeof **event, context);
    (*event)->is_timed = !(flags & EVENT_DISABLE_TIMING);
    return CUDA_SUCCESS;
}

CUresult cuEventDestroy_v2(CUevent event)
{
    ENTER();
    return destroy(event, EVENT);
}

CUresult cuEventRecord(CUevent event, CUstream stream)
{
    ENTER();
    CUcontext context;
    TRY(find_stream(&stream, &context));
    TRY(check_handle(event, EVENT));
    if (event->object.context != context) return ERROR_INVALID_HANDLE;
    if (!stream) TRY(check_legacy_stream(context, true));
    event->is_recorded = true;
    event->time = machine.instructions;
    event->capture = stream ? stream->capture : NULL;
    return context->fault;
}

CUresult cuEventSynchronize(CUevent event)
{
    ENTER();
    TRY(check_handle(event, EVENT));
    if (is_capturing(event->capture)) return spoil_capture(event->capture, ERROR_CAPTURED_EVENT);
    return event->object.context->fault;
}

CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end)
{
    ENTER();
    TRY(cuEventSynchronize(start));
    TRY(cuEventSynchronize(end));
    if (!start->is_timed || !end->is_timed || !start->is_recorded || !end->is_recorded) return ERROR_INVALID_HANDLE;
    *milliseconds = (float)(end->time - start->time) * 1e-6F;
    return CUDA_SUCCESS;
}
