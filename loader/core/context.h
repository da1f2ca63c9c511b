/* Finding the CUDA context that a call runs in, and what the library remembers about each. */
#ifndef PXE_CONTEXT_H
#define PXE_CONTEXT_H

#include <stdatomic.h>

#include "core/driver.h"
#include "core/module.h"
#include "ptxelem/runtime.h"

enum { PXE_MAX_DEVICES = 64 };

typedef struct pxe_context {
    atomic_ullong id; /* from cuCtxGetId: a context that is reset keeps its handle but not its id */
    CUcontext handle;
    ptxelem_device device;
    pxe_modules modules;
    struct pxe_context *next;
} pxe_context;

/* A context made current for the length of one call. After a failure to enter there is nothing to leave. */
typedef struct {
    pxe_context *context;
    bool pushed;
} pxe_scope;

#define PXE_ANY_DEVICE (-1)

/* The current context if it is on the device, else the device's primary one. Any device means the current, else 0. */
ptxelem_status pxe_enter_device(pxe_scope *scope, int device);

/* The same for a number that the caller gave, which cannot mean any device. */
ptxelem_status pxe_enter_named_device(pxe_scope *scope, int device);

/* A real stream's own context. For a default stream, as pxe_enter_device. */
ptxelem_status pxe_enter_stream(pxe_scope *scope, ptxelem_stream stream, int device);

void pxe_leave(const pxe_scope *scope);

/* Defines the body of a public function: enters a context, does `work`, and leaves. */
#define PXE_RETURN_IN_SCOPE(entering, work)                                                                            \
    do {                                                                                                               \
        pxe_scope scope;                                                                                               \
        ptxelem_status status = (entering);                                                                            \
        if (status == PTXELEM_OK) {                                                                                    \
            status = (work);                                                                                           \
            pxe_leave(&scope);                                                                                         \
        }                                                                                                              \
        return pxe_report(__func__ + sizeof "ptxelem", status);                                                        \
    } while (0)

static inline bool pxe_is_default_stream(ptxelem_stream stream)
{
    return (uintptr_t)stream <= (uintptr_t)CU_STREAM_PER_THREAD;
}

ptxelem_status pxe_query_device(ptxelem_device *facts, int device);

#endif
