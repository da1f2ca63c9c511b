/* The stand-in driver's state. One lock guards all of it, and work is done when it is submitted. */
#ifndef PTXSIM_DRIVER_H
#define PTXSIM_DRIVER_H

#include <pthread.h>

#include "ptxsim/driver/api.h"
#include "ptxsim/machine/heap.h"
#include "ptxsim/machine/launch.h"
#include "ptxsim/ptxsim.h"

#define EXPORTED __attribute__((visibility("default")))
#define DECLARE_FUNCTION(name, ...) EXPORTED CUresult name(__VA_ARGS__);
PXE_DRIVER_FUNCTIONS(DECLARE_FUNCTION)
PTXSIM_FUNCTIONS(DECLARE_FUNCTION)

/* clang-format off */
#define ERRORS(X) \
    X(INVALID_VALUE, 1) X(OUT_OF_MEMORY, 2) X(NOT_INITIALIZED, 3) X(DEINITIALIZED, 4) X(STUB_LIBRARY, 34) \
    X(NO_DEVICE, 100) X(INVALID_DEVICE, 101) X(INVALID_IMAGE, 200) X(INVALID_CONTEXT, 201) X(NO_BINARY_FOR_GPU, 209) \
    X(PEER_ACCESS_UNSUPPORTED, 217) X(INVALID_PTX, 218) X(JIT_COMPILER_NOT_FOUND, 221) X(UNSUPPORTED_PTX_VERSION, 222) \
    X(INVALID_HANDLE, 400) X(ILLEGAL_STATE, 401) X(NOT_FOUND, 500) X(NOT_READY, 600) X(ILLEGAL_ADDRESS, 700) \
    X(LAUNCH_OUT_OF_RESOURCES, 701) X(LAUNCH_TIMEOUT, 702) X(PEER_ACCESS_ALREADY_ENABLED, 704) \
    X(CONTEXT_IS_DESTROYED, 709) X(MISALIGNED_ADDRESS, 716) X(LAUNCH_FAILED, 719) X(NOT_PERMITTED, 800) \
    X(NOT_SUPPORTED, 801) X(SYSTEM_DRIVER_MISMATCH, 803) X(STREAM_CAPTURE_UNSUPPORTED, 900) \
    X(STREAM_CAPTURE_INVALIDATED, 901) X(STREAM_CAPTURE_MERGE, 902) X(STREAM_CAPTURE_UNMATCHED, 903) \
    X(STREAM_CAPTURE_ISOLATION, 905) X(STREAM_CAPTURE_IMPLICIT, 906) X(CAPTURED_EVENT, 907) \
    X(STREAM_CAPTURE_WRONG_THREAD, 908) X(INVALID_CLUSTER_SIZE, 912) X(UNKNOWN, 999)
/* clang-format on */
#define DEFINE_ERROR(name, value) ERROR_##name = (value),
enum { ERRORS(DEFINE_ERROR) };

#define TRY(call)                                                                                                      \
    do {                                                                                                               \
        CUresult tried = (call);                                                                                       \
        if (tried) return tried;                                                                                       \
    } while (0)

/* Starts every exported function: takes the lock until it returns, and fails it on request or before cuInit. */
#define ENTER()                                                                                                        \
    static int slot;                                                                                                   \
    __attribute__((cleanup(leave))) CUresult entered = enter(__func__, &slot);                                         \
    if (entered) return entered

CUresult enter(const char *function, int *slot);
void leave(const CUresult *entered);

enum { MAX_DEVICES = 8 };

extern ptxsim_pose pose;
extern bool is_started, is_quiet;

/* Every handle points to one of these. They are never freed, so a stale handle is refused. */
typedef enum { CONTEXT, MODULE, FUNCTION, STREAM, EVENT, POOL, GRAPH, GRAPH_EXEC, OBJECT_KINDS } object_kind;

typedef struct object {
    object_kind kind;
    bool is_alive;
    CUcontext context; /* that it ends with, if any */
    void (*finish)(struct object *);
    struct object *next; /* of its kind */
} object;

extern object *objects[OBJECT_KINDS];
#define EACH_OBJECT(type, name, kind) for (type name = (type)objects[kind]; name; name = (type)name->object.next)

void *create(object_kind kind, size_t size, CUcontext context);
CUresult check_handle(const void *handle, object_kind kind);
CUresult destroy(void *handle, object_kind kind);

struct CUctx_st {
    object object;
    int device, retains;
    unsigned long long id;
    uint32_t reachable_devices;
    CUresult fault;
};

CUresult check_device(CUdevice device);
CUresult current_context(CUcontext *context);
int context_depth(void);
int shared_bytes_per_block(void);
bool has_clusters(void);

/* One piece of a stream's work. The kinds have the values of CUgraphNodeType. */
typedef struct CUgraphNode_st {
    enum { NODE_KERNEL = 0, NODE_COPY = 1, NODE_FILL = 2, NODE_ALLOCATE = 10, NODE_FREE = 11 } kind;
    CUcontext context;
    CUfunction function;
    launch launch;
    uint64_t to, from, size; /* `from` is a fill's byte */
} node;

struct CUstream_st {
    object object;
    bool is_blocking;
    CUgraph capture;
};

/* The stream that a handle stands for. NULL in `*stream` is the legacy stream. */
CUresult find_stream(CUstream *stream, CUcontext *context);
/* Refuses what would make a capture wrong, and spoils that capture. */
CUresult check_no_capture(void);
CUresult check_legacy_stream(CUcontext context, bool spoils);
CUresult spoil_capture(CUgraph capture, CUresult result);
bool is_capturing(CUgraph capture);
/* Does the work, or adds it to the stream's capture. */
CUresult submit(CUstream stream, node work);

CUresult run_launch(const node *work);
CUresult run_memory_work(const node *work);

#endif
