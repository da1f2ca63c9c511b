/* Optional: views of DLPack tensors. It needs DLPack's own header, of version 0.6 or later, so ptxelem.h leaves it out.
 * If your copy is not <dlpack/dlpack.h>, include it first. */
#ifndef PTXELEM_DLPACK_H
#define PTXELEM_DLPACK_H

#ifndef DLPACK_DLPACK_H_
#include <dlpack/dlpack.h>
#endif

#include "tensor.h"

/* PTXELEM_NO_DTYPE if the library has no such type. */
static inline ptxelem_dtype ptxelem_dtype_from_dlpack(DLDataType type)
{
    enum { DL_BOOL = 6, DL_E4M3FN = 10, DL_E5M2 = 12 }; /* older headers lack these codes */
    static const struct {
        unsigned code;
        ptxelem_dtype dtype;
    } types[] = {
        {kDLFloat, PTXELEM_F16},    {kDLBfloat, PTXELEM_BF16}, {kDLFloat, PTXELEM_F32}, {kDLFloat, PTXELEM_F64},
        {DL_E4M3FN, PTXELEM_E4M3},  {DL_E5M2, PTXELEM_E5M2},   {DL_BOOL, PTXELEM_MASK}, {kDLComplex, PTXELEM_C64},
        {kDLComplex, PTXELEM_C128}, {kDLInt, PTXELEM_I8},      {kDLInt, PTXELEM_I16},   {kDLInt, PTXELEM_I32},
        {kDLInt, PTXELEM_I64},      {kDLUInt, PTXELEM_U8},     {kDLUInt, PTXELEM_U16},  {kDLUInt, PTXELEM_U32},
        {kDLUInt, PTXELEM_U64},
    };
    for (size_t i = 0; i < sizeof types / sizeof types[0]; i++)
        if (type.code == types[i].code && type.bits == 8 * ptxelem_dtype_size(types[i].dtype) && type.lanes == 1)
            return types[i].dtype;
    return PTXELEM_NO_DTYPE;
}

/* The view owns nothing: keep the tensor's memory until the GPU is done with it. A type or a rank that the library
 * lacks gives an invalid view, and memory that the GPU cannot reach is refused by the call that gets it. */
static inline ptxelem_tensor ptxelem_from_dlpack(const DLTensor *x)
{
    if (!x) return ptxelem_conjugate(NULL); /* every helper gives the same invalid view for NULL */
    const void *data = x->data ? (const char *)x->data + x->byte_offset : NULL;
    ptxelem_dtype dtype = ptxelem_dtype_from_dlpack(x->dtype);
    return x->strides ? ptxelem_strided(data, dtype, x->ndim, x->shape, x->strides)
                      : ptxelem_dense(data, dtype, x->ndim, x->shape);
}

#endif
