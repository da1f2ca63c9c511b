#include "core/pool.h"

#include <pthread.h>

/* What a pool keeps when idle. It saves the 10 ms that fresh memory from the system costs. */
static const unsigned long long HELD_BACK_BYTES = 32ULL << 20;

/* Per device and not per context, because a pool's memory outlives the context that made it. */
static _Atomic(CUmemoryPool) pools[PXE_MAX_DEVICES];
static pthread_mutex_t creating = PTHREAD_MUTEX_INITIALIZER;

static ptxelem_status create_pool(int device)
{
    CUmemPoolProps properties = {.allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
                                 .location = {CU_MEM_LOCATION_TYPE_DEVICE, device}};
    CUmemoryPool fresh = NULL;
    unsigned long long threshold = HELD_BACK_BYTES;
    PXE_TRY(PXE_CUDA(cuMemPoolCreate, &fresh, &properties));
    ptxelem_status status = PXE_CUDA(cuMemPoolSetAttribute, fresh, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &threshold);
    if (status == PTXELEM_OK)
        pools[device] = fresh;
    else
        pxe_driver.cuMemPoolDestroy(fresh);
    return status;
}

static ptxelem_status find_pool(CUmemoryPool *pool, int device)
{
    ptxelem_status status = PTXELEM_OK;
    if (!pools[device]) {
        pthread_mutex_lock(&creating);
        if (!pools[device]) status = create_pool(device);
        pthread_mutex_unlock(&creating);
    }
    *pool = pools[device];
    return status;
}

ptxelem_status pxe_pool_release(int device)
{
    if (pools[device]) PXE_TRY(PXE_CUDA(cuMemPoolDestroy, pools[device]));
    pools[device] = NULL;
    return PTXELEM_OK;
}

/* Both functions relax this thread's capture mode: otherwise another thread's capture can make pool calls fail. */

ptxelem_status pxe_pool_take(uintptr_t *address, size_t bytes, int device, ptxelem_stream stream)
{
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    PXE_TRY(PXE_CUDA(cuThreadExchangeStreamCaptureMode, &mode));
    CUmemoryPool pool = NULL;
    CUdeviceptr taken = 0;
    ptxelem_status status = find_pool(&pool, device);
    if (status == PTXELEM_OK) status = PXE_CUDA(cuMemAllocFromPoolAsync, &taken, bytes, pool, stream);
    if (status != PTXELEM_OK) pxe_explain(" for %zu bytes of scratch", bytes);
    pxe_driver.cuThreadExchangeStreamCaptureMode(&mode);
    *address = taken;
    return status;
}

CUresult pxe_pool_give_back(uintptr_t address, ptxelem_stream stream)
{
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    bool relaxed = pxe_driver.cuThreadExchangeStreamCaptureMode(&mode) == CUDA_SUCCESS;
    CUresult result = pxe_driver.cuMemFreeAsync(address, stream);
    if (relaxed) pxe_driver.cuThreadExchangeStreamCaptureMode(&mode);
    return result;
}
