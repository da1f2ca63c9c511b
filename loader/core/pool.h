/* Scratch memory for calls that bring no workspace: one stream-ordered pool per device. */
#ifndef PXE_POOL_H
#define PXE_POOL_H

#include "core/context.h"

ptxelem_status pxe_pool_take(uintptr_t *address, size_t bytes, int device, ptxelem_stream stream);

/* The memory is free again once the stream's work so far is done. */
CUresult pxe_pool_give_back(uintptr_t address, ptxelem_stream stream);

/* Destroys the device's pool. What is taken from it stays valid until it is given back. */
ptxelem_status pxe_pool_release(int device);

#endif
