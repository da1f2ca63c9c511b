/* Enough of CUDA for a plain C program without the toolkit. Pointers, streams and events from elsewhere mix freely.
 * `device` means the caller's current context if that is on the device, and otherwise the device's primary context. */
#ifndef PTXELEM_RUNTIME_H
#define PTXELEM_RUNTIME_H

#include "options.h"

typedef struct CUevent_st *ptxelem_event;
typedef struct CUgraphExec_st *ptxelem_graph;

typedef struct ptxelem_device {
    char name[128];
    int ordinal;
    int capability;     /* 90 for compute capability 9.0 */
    int driver_version; /* 13000 for CUDA 13.0 */
    int multiprocessors;
    int shared_bytes_per_block; /* the most that a kernel can ask for */
    int l2_bytes;
    int has_clusters;
    int reaches_host_memory; /* kernels can use ordinary malloc memory */
    size_t memory_bytes;
    uint64_t reserved[4];
} ptxelem_device;

PTXELEM_API ptxelem_status ptxelem_device_count(int *count);
PTXELEM_API ptxelem_status ptxelem_device_facts(ptxelem_device *facts, int device);

/* Zero bytes gives NULL, and freeing NULL does nothing. */
PTXELEM_API ptxelem_status ptxelem_malloc(void **pointer, size_t bytes, int device);
PTXELEM_API ptxelem_status ptxelem_free(void *pointer);
/* Copies between any two of host and device memory, after the stream's earlier work. The first form waits for it. */
PTXELEM_API ptxelem_status ptxelem_memcpy(void *to, const void *from, size_t bytes, ptxelem_stream stream);
PTXELEM_API ptxelem_status ptxelem_memcpy_async(void *to, const void *from, size_t bytes, ptxelem_stream stream);

PTXELEM_API ptxelem_status ptxelem_stream_create(ptxelem_stream *stream, int device);
PTXELEM_API ptxelem_status ptxelem_stream_synchronize(ptxelem_stream stream);
/* The stream's later work waits for the event. */
PTXELEM_API ptxelem_status ptxelem_stream_wait(ptxelem_stream stream, ptxelem_event event);
PTXELEM_API ptxelem_status ptxelem_stream_destroy(ptxelem_stream stream);

PTXELEM_API ptxelem_status ptxelem_event_create(ptxelem_event *event, int device);
PTXELEM_API ptxelem_status ptxelem_event_record(ptxelem_event event, ptxelem_stream stream);
/* Waits for `end`, then gives the time since `start`. */
PTXELEM_API ptxelem_status ptxelem_event_elapsed(double *seconds, ptxelem_event start, ptxelem_event end);
PTXELEM_API ptxelem_status ptxelem_event_destroy(ptxelem_event event);

/* Between these two, calls on the stream are recorded and not run. CUDA cannot capture the NULL stream. */
PTXELEM_API ptxelem_status ptxelem_capture_begin(ptxelem_stream stream);
PTXELEM_API ptxelem_status ptxelem_capture_end(ptxelem_graph *graph, ptxelem_stream stream);
PTXELEM_API ptxelem_status ptxelem_graph_launch(ptxelem_graph graph, ptxelem_stream stream);
PTXELEM_API ptxelem_status ptxelem_graph_destroy(ptxelem_graph graph);

#endif
