/* Asking the driver whether a kernel can touch an operand, so that a bad pointer costs a status and not the context. */
#ifndef PXE_REACH_H
#define PXE_REACH_H

#include "core/context.h"
#include "tensor/check.h"

/* Enters the context of the stream, or for a default stream of the first operand, and checks every operand in it. */
ptxelem_status pxe_enter_and_reach(pxe_scope *scope, ptxelem_stream stream, const pxe_operand *operands, size_t count);

/* Checks one more operand in the context already entered. */
ptxelem_status pxe_reach(const pxe_scope *scope, ptxelem_stream stream, const pxe_operand *operand);

/* The device whose memory the address is in, or PXE_ANY_DEVICE for host, managed and unknown memory. */
ptxelem_status pxe_device_of(int *device, const void *address);

#endif
