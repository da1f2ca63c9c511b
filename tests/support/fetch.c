#include "support/fetch.h"

#include <dlfcn.h>
#include <string.h>

#include "core/context.h"

enum { STAGE_BYTES = 16 << 20, MAX_FETCHES = 1024 };

static unsigned char *stage; /* pinned, since a copy to pageable memory waits */
static size_t staged_bytes;
static struct {
    void *host;
    size_t offset, bytes;
} fetches[MAX_FETCHES];
static int fetch_count;

static ptxelem_status make_stage(void)
{
    pxe_scope scope;
    PXE_TRY(pxe_enter_device(&scope, 0));
    CUresult (*allocate)(void **, size_t, unsigned) = NULL;
    *(void **)&allocate = dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuMemHostAlloc");
    ptxelem_status status = pxe_driver_status("cuMemHostAlloc", allocate((void **)&stage, STAGE_BYTES, 0));
    pxe_leave(&scope);
    return status;
}

static ptxelem_status start_over(ptxelem_status status)
{
    fetch_count = 0;
    staged_bytes = 0;
    return status;
}

ptxelem_status fetch_now(void)
{
    ptxelem_status status = ptxelem_stream_synchronize(NULL);
    for (int i = 0; i < fetch_count && status == PTXELEM_OK; i++)
        memcpy(fetches[i].host, stage + fetches[i].offset, fetches[i].bytes);
    return start_over(status);
}

ptxelem_status fetch_later(void *host, const void *device, size_t bytes)
{
    if (!stage) PXE_TRY(make_stage());
    if (fetch_count == MAX_FETCHES || staged_bytes + bytes > STAGE_BYTES) PXE_TRY(fetch_now());
    if (bytes > STAGE_BYTES) return ptxelem_memcpy(host, device, bytes, NULL);
    ptxelem_status status = ptxelem_memcpy_async(stage + staged_bytes, device, bytes, NULL);
    if (status != PTXELEM_OK) return start_over(status);
    fetches[fetch_count++] = (typeof(*fetches)){host, staged_bytes, bytes};
    staged_bytes += bytes;
    return PTXELEM_OK;
}
