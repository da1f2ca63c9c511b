/* Stream capture and graphs. A graph is its nodes in the order that they were captured. */
#include "ptxsim/driver/driver.h"

enum { MODE_GLOBAL = 0, STATUS_ACTIVE = 1, STATUS_INVALIDATED = 2, AUTO_FREE_ON_LAUNCH = 1 };

struct CUgraph_st {
    object object;
    LIST(node) nodes;
    int users;       /* itself and its executable graphs */
    CUstream origin; /* while it is being captured */
    pthread_t thread;
    CUstreamCaptureMode mode;
    bool is_spoiled;
};

struct CUgraphExec_st {
    object object;
    CUgraph graph;
    bool frees_on_launch;
};

static _Thread_local CUstreamCaptureMode thread_mode = MODE_GLOBAL;

bool is_capturing(CUgraph capture) { return capture && capture->origin; }

CUresult spoil_capture(CUgraph capture, CUresult result)
{
    capture->is_spoiled = true;
    return result;
}

CUresult check_no_capture(void)
{
    if (thread_mode == CU_STREAM_CAPTURE_MODE_RELAXED) return CUDA_SUCCESS;
    EACH_OBJECT (CUgraph, graph, GRAPH) {
        if (!is_capturing(graph) || graph->mode == CU_STREAM_CAPTURE_MODE_RELAXED) continue;
        if (pthread_equal(graph->thread, pthread_self()) || (graph->mode == MODE_GLOBAL && thread_mode == MODE_GLOBAL))
            return spoil_capture(graph, ERROR_STREAM_CAPTURE_UNSUPPORTED);
    }
    return CUDA_SUCCESS;
}

CUresult check_legacy_stream(CUcontext context, bool spoils)
{
    EACH_OBJECT (CUstream, stream, STREAM) {
        if (stream->object.context != context || !stream->is_blocking || !stream->capture) continue;
        return spoils ? spoil_capture(stream->capture, ERROR_STREAM_CAPTURE_IMPLICIT) : ERROR_STREAM_CAPTURE_IMPLICIT;
    }
    return CUDA_SUCCESS;
}

static CUresult run(const node *work)
{
    TRY(work->context->fault);
    return work->kind == NODE_KERNEL ? run_launch(work) : run_memory_work(work);
}

/* One block of memory: the pointers, and then what they point to. */
static uint8_t **copy_parameters(const launch *l)
{
    const variable *parameters = l->kernel->variables.at;
    size_t count = l->kernel->parameter_count, size = count * sizeof(uint8_t *);
    for (size_t i = 0; i < count; i++) size += parameters[i].size;
    uint8_t **copies = needed(malloc(size + 1)), *next = (uint8_t *)(copies + count);
    for (size_t i = 0; i < count; next += parameters[i++].size)
        copies[i] = memcpy(next, l->parameters[i], parameters[i].size);
    return copies;
}

CUresult submit(CUstream stream, node work)
{
    TRY(find_stream(&stream, &work.context));
    if (!stream) TRY(check_legacy_stream(work.context, true));
    if (!stream || !stream->capture) return run(&work);
    if (stream->capture->is_spoiled) return ERROR_STREAM_CAPTURE_INVALIDATED;
    if (work.kind == NODE_KERNEL) work.launch.parameters = copy_parameters(&work.launch);
    *APPEND(stream->capture->nodes) = work;
    return CUDA_SUCCESS;
}

static void drop_user(CUgraph graph)
{
    if (--graph->users) return;
    for (uint32_t i = 0; i < graph->nodes.count; i++) {
        const node *work = &graph->nodes.at[i];
        allocation *a = work->kind == NODE_ALLOCATE ? heap_find(work->to) : NULL;
        if (a) a->graph = NULL;
        if (a && !a->bytes) heap_release(a);
        free(work->launch.parameters);
    }
    free(graph->nodes.at);
}

static void end_graph(object *o) { drop_user((CUgraph)o); }
static void end_graph_exec(object *o) { drop_user(((CUgraphExec)o)->graph); }

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode)
{
    ENTER();
    if (*mode > CU_STREAM_CAPTURE_MODE_RELAXED) return ERROR_INVALID_VALUE;
    CUstreamCaptureMode previous = thread_mode;
    thread_mode = *mode;
    *mode = previous;
    return CUDA_SUCCESS;
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus *status)
{
    ENTER();
    CUcontext context;
    TRY(find_stream(&stream, &context));
    if (!stream) TRY(check_legacy_stream(context, false));
    *status = CU_STREAM_CAPTURE_STATUS_NONE;
    if (stream && stream->capture) *status = stream->capture->is_spoiled ? STATUS_INVALIDATED : STATUS_ACTIVE;
    return CUDA_SUCCESS;
}

CUresult cuStreamBeginCapture_v2(CUstream stream, CUstreamCaptureMode mode)
{
    ENTER();
    CUcontext context;
    TRY(find_stream(&stream, &context));
    if (!stream) return ERROR_STREAM_CAPTURE_UNSUPPORTED;
    if (stream->capture) return ERROR_ILLEGAL_STATE;
    if (mode > CU_STREAM_CAPTURE_MODE_RELAXED) return ERROR_INVALID_VALUE;
    CUgraph graph = stream->capture = create(GRAPH, sizeof *graph, NULL);
    graph->object.finish = end_graph;
    graph->users = 1;
    graph->origin = stream;
    graph->thread = pthread_self();
    graph->mode = mode;
    return CUDA_SUCCESS;
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph *result)
{
    ENTER();
    CUcontext context;
    TRY(find_stream(&stream, &context));
    if (!stream || !stream->capture) return ERROR_ILLEGAL_STATE;
    CUgraph graph = stream->capture;
    if (graph->origin != stream) return ERROR_STREAM_CAPTURE_UNMATCHED;
    if (graph->mode != CU_STREAM_CAPTURE_MODE_RELAXED && !pthread_equal(graph->thread, pthread_self()))
        return ERROR_STREAM_CAPTURE_WRONG_THREAD;
    EACH_OBJECT (CUstream, joined, STREAM)
        if (joined->capture == graph) joined->capture = NULL;
    stream->capture = NULL;
    graph->origin = NULL;
    *result = graph->is_spoiled ? NULL : graph;
    if (*result) return CUDA_SUCCESS;
    destroy(graph, GRAPH);
    return ERROR_STREAM_CAPTURE_INVALIDATED;
}

CUresult cuGraphGetNodes(CUgraph graph, node **nodes, size_t *count)
{
    ENTER();
    if (check_handle(graph, GRAPH)) return ERROR_INVALID_VALUE;
    for (size_t i = 0; nodes && i < *count; i++) nodes[i] = i < graph->nodes.count ? &graph->nodes.at[i] : NULL;
    *count = nodes ? smaller(*count, graph->nodes.count) : graph->nodes.count;
    return CUDA_SUCCESS;
}

CUresult cuGraphNodeGetType(node *work, unsigned *kind)
{
    ENTER();
    if (!work) return ERROR_INVALID_VALUE;
    *kind = work->kind;
    return CUDA_SUCCESS;
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *exec, CUgraph graph, unsigned long long flags)
{
    ENTER();
    if (check_handle(graph, GRAPH)) return ERROR_INVALID_VALUE;
    *exec = create(GRAPH_EXEC, sizeof **exec, NULL);
    (*exec)->object.finish = end_graph_exec;
    (*exec)->graph = graph;
    (*exec)->frees_on_launch = flags & AUTO_FREE_ON_LAUNCH;
    graph->users++;
    return CUDA_SUCCESS;
}

CUresult cuGraphLaunch(CUgraphExec exec, CUstream stream)
{
    ENTER();
    CUcontext context;
    TRY(find_stream(&stream, &context));
    if (check_handle(exec, GRAPH_EXEC)) return ERROR_INVALID_VALUE;
    if (stream && stream->capture) return spoil_capture(stream->capture, ERROR_STREAM_CAPTURE_UNSUPPORTED);
    TRY(context->fault);
    for (uint32_t i = 0; i < exec->graph->nodes.count && !context->fault; i++) {
        const node *work = &exec->graph->nodes.at[i];
        if (work->kind == NODE_ALLOCATE && exec->frees_on_launch) heap_unmap(heap_find(work->to));
        TRY(run(work));
    }
    return CUDA_SUCCESS;
}

CUresult cuGraphExecDestroy(CUgraphExec exec)
{
    ENTER();
    return destroy(exec, GRAPH_EXEC) ? ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

CUresult cuGraphDestroy(CUgraph graph)
{
    ENTER();
    return destroy(graph, GRAPH) ? ERROR_INVALID_VALUE : CUDA_SUCCESS;
}
