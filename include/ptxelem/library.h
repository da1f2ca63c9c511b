/* The library itself: its version, its kernels, and what it holds on a device. No program needs to call any of this.
 *
 * `which` is a family such as "softmax", or a shell pattern for kernel names such as "addcmul_bf16_*". It is matched
 * against the kernels that the program has: all of the shared library's, or those of the operations that it takes from
 * the static one. A `which` that matches none is refused. `device` is as in runtime.h. */
#ifndef PTXELEM_LIBRARY_H
#define PTXELEM_LIBRARY_H

#include "status.h"

#define PTXELEM_VERSION "0.1.0"

/* The PTXELEM_VERSION that the library was built with. */
PTXELEM_API const char *ptxelem_version(void);

/* Loads now the kernels that would otherwise be loaded on first use. Those for other GPUs are passed over. */
PTXELEM_API ptxelem_status ptxelem_preload(const char *which, int device);

/* Waits for the context's work, unloads the kernels in it, and frees the device's scratch pool. Later calls load what
 * they need again. No other thread may be calling the library on that device, and graphs that hold its kernels must not
 * be launched afterwards. */
PTXELEM_API ptxelem_status ptxelem_release(int device);

typedef struct ptxelem_kernel {
    const char *name;   /* "addcmul_bf16_flat" */
    const char *family; /* "map" */
    const char *target; /* "sm_90a" */
    const char *ptx;    /* as embedded, without comments; it lasts only for the visit */
    int has_cubin;      /* from make AOT=1 */
} ptxelem_kernel;

/* Visits each kernel once for each of its targets. Needs no GPU. */
PTXELEM_API ptxelem_status ptxelem_each_kernel(const char *which, void (*visit)(const ptxelem_kernel *, void *context),
                                               void *context);

#endif
