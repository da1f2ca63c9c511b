/* The public calls about the library itself. */
#include "ptxelem/library.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "core/pool.h"
#include "core/source.h"

const char *ptxelem_version(void) { return PTXELEM_VERSION; }

static ptxelem_status refuse_which(const char *which)
{
    ptxelem_status status = pxe_refuse(PTXELEM_REASON_INVALID_ARGUMENT, "which", 0, 0,
                                       "no kernel or family matches \"%.100s\"; this program has", which);
    if (!pxe_units) pxe_explain(" no kernels");
    for (const pxe_unit *unit = pxe_units; unit; unit = unit->next) {
        const pxe_unit *first = pxe_units;
        while (strcmp(first->family, unit->family) != 0) first = first->next;
        if (first == unit) pxe_explain("%s %s", unit == pxe_units ? "" : ",", unit->family);
    }
    return status;
}

static ptxelem_status for_each(const char *which, ptxelem_status (*act)(const pxe_kernel *, void *), void *context)
{
    PXE_TRY(pxe_require(which, "which"));
    bool found = false;
    for (const pxe_unit *unit = pxe_units; unit; unit = unit->next) {
        for (const pxe_kernel *const *kernel = unit->kernels; *kernel; kernel++) {
            if (strcmp(which, unit->family) != 0 && fnmatch(which, (*kernel)->name, 0) != 0) continue;
            found = true;
            PXE_TRY(act(*kernel, context));
        }
    }
    return found ? PTXELEM_OK : refuse_which(which);
}

typedef struct {
    pxe_context *context;
    const pxe_kernel *passed_over;
    bool has_loaded;
} preloading;

static ptxelem_status load(const pxe_kernel *kernel, pxe_context *context)
{
    const pxe_function *function = NULL;
    return pxe_load(&function, &context->modules, &context->device, kernel, false);
}

static ptxelem_status load_if_it_fits(const pxe_kernel *kernel, void *data)
{
    preloading *p = data;
    if (!pxe_has_image(kernel, &p->context->device, false)) {
        p->passed_over = kernel;
        return PTXELEM_OK;
    }
    p->has_loaded = true;
    return load(kernel, p->context);
}

static ptxelem_status preload(const char *which, pxe_context *context)
{
    preloading p = {.context = context};
    PXE_TRY(for_each(which, load_if_it_fits, &p));
    return p.has_loaded ? PTXELEM_OK : load(p.passed_over, context); /* which says why none fits */
}

ptxelem_status ptxelem_preload(const char *which, int device)
{
    PXE_RETURN_IN_SCOPE(pxe_enter_named_device(&scope, device), preload(which, scope.context));
}

static ptxelem_status release(pxe_context *context)
{
    PXE_TRY(pxe_driver_status("cuCtxSynchronize", pxe_driver.cuCtxSynchronize()));
    PXE_TRY(pxe_unload_modules(&context->modules));
    return pxe_pool_release(context->device.ordinal);
}

ptxelem_status ptxelem_release(int device)
{
    PXE_RETURN_IN_SCOPE(pxe_enter_named_device(&scope, device), release(scope.context));
}

typedef struct {
    void (*visit)(const ptxelem_kernel *, void *);
    void *context;
} visitor;

static ptxelem_status visit_images(const pxe_kernel *kernel, void *data)
{
    const visitor *v = data;
    if (!v->visit) return pxe_require(NULL, "visit");
    for (const pxe_image *image = kernel->images; image < kernel->images + kernel->image_count; image++) {
        char *text = NULL;
        PXE_TRY(pxe_embedded_text(&text, kernel, image));
        v->visit(&(ptxelem_kernel){kernel->name, kernel->family, image->target, text, image->cubin != NULL},
                 v->context);
        free(text);
    }
    return PTXELEM_OK;
}

ptxelem_status ptxelem_each_kernel(const char *which, void (*visit)(const ptxelem_kernel *, void *), void *context)
{
    return pxe_report("each_kernel", for_each(which, visit_images, &(visitor){visit, context}));
}
