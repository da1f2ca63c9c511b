/* One module per kernel and context, loaded on first use. */
#ifndef PXE_MODULE_H
#define PXE_MODULE_H

#include "core/driver.h"
#include "core/kernel.h"
#include "ptxelem/runtime.h"

typedef struct pxe_function {
    const pxe_kernel *kernel;
    bool portable;          /* as asked for */
    const pxe_image *image; /* as loaded */
    bool is_override;       /* it is from PTXELEM_PTX_DIR */
    CUmodule module;
    CUfunction handle;
    struct pxe_function *next;
} pxe_function;

/* A hash table that only grows while it is in use, so it takes no lock. */
typedef struct {
    _Atomic(pxe_function *) buckets[251];
} pxe_modules;

/* The kernel, ready to launch in the current context, which owns `modules`. */
ptxelem_status pxe_load(const pxe_function **function, pxe_modules *modules, const ptxelem_device *device,
                        const pxe_kernel *kernel, bool portable);

/* Whether there is an image for the device in a PTX version that its driver is known to take. */
bool pxe_has_image(const pxe_kernel *kernel, const ptxelem_device *device, bool portable);

/* Empties the table of the current context, which nothing else may be using. */
ptxelem_status pxe_unload_modules(pxe_modules *modules);

/* Empties the table of a context that no longer exists. */
void pxe_forget_modules(pxe_modules *modules);

/* The file that a function was loaded or embedded from. */
void pxe_function_path(char *path, size_t size, const pxe_function *function);

#endif
