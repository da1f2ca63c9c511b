/* The one operand type, and the helpers that make and reshape it. None of them touches the GPU. */
#ifndef PTXELEM_TENSOR_H
#define PTXELEM_TENSOR_H

#include <stddef.h>
#include <stdint.h>

#include "status.h"

#define PTXELEM_MAX_RANK 16

/* No tensor has more elements than this, or spans more bytes. */
#define PTXELEM_MAX_SIZE ((int64_t)1 << 40)

typedef enum ptxelem_dtype {
    PTXELEM_NO_DTYPE = 0,
    PTXELEM_F16 = 1,
    PTXELEM_BF16 = 2,
    PTXELEM_F32 = 3,
    PTXELEM_F64 = 4,
    PTXELEM_E4M3 = 5,
    PTXELEM_E5M2 = 6,
    PTXELEM_C64 = 7, /* two f32: real, imaginary */
    PTXELEM_C128 = 8,
    PTXELEM_I8 = 9,
    PTXELEM_I16 = 10,
    PTXELEM_I32 = 11,
    PTXELEM_I64 = 12,
    PTXELEM_U8 = 13,
    PTXELEM_U16 = 14,
    PTXELEM_U32 = 15,
    PTXELEM_U64 = 16,
    PTXELEM_MASK = 17 /* one byte; anything but 0 is true */
} ptxelem_dtype;

typedef enum ptxelem_kind {
    PTXELEM_MEMORY = 0,    /* elements that the GPU can reach, at `data` */
    PTXELEM_IMMEDIATE = 1, /* one value held in the view */
    PTXELEM_LIST = 2,      /* many tensors, for one call to work through */
    PTXELEM_INVALID = 3    /* made from bad arguments; the operation that gets it says which */
} ptxelem_kind;

typedef enum ptxelem_triangle { PTXELEM_FULL = 0, PTXELEM_UPPER = 1, PTXELEM_LOWER = 2 } ptxelem_triangle;
typedef enum ptxelem_order { PTXELEM_ROW_MAJOR = 0, PTXELEM_COLUMN_MAJOR = 1 } ptxelem_order;
typedef enum ptxelem_transposition {
    PTXELEM_NO_TRANSPOSE = 0,
    PTXELEM_TRANSPOSE = 1,
    PTXELEM_CONJUGATE_TRANSPOSE = 2
} ptxelem_transposition;

/* A view: it owns nothing. Use the helpers below, or zero one and fill in data, dtype, rank, shape and strides. */
typedef struct ptxelem_tensor {
    void *data;            /* element 0; not the lowest address if a stride is negative */
    int32_t dtype;         /* a ptxelem_dtype */
    int32_t rank;          /* 0 to PTXELEM_MAX_RANK */
    uint8_t kind;          /* a ptxelem_kind */
    uint8_t conjugate;     /* complex elements are conjugated as they are read or written */
    uint8_t fill;          /* a ptxelem_triangle: the part of a matrix that is stored */
    uint8_t unit_diagonal; /* the diagonal is 1 and is not stored */
    uint32_t reserved;
    const void *buffer; /* optional: the bounds that the view must stay within */
    size_t buffer_bytes;
    union {
        double real[2];   /* an immediate of dtype F64 or C128 */
        int64_t integer;  /* an immediate of dtype I64 */
        uint64_t natural; /* an immediate of dtype U64 */
        struct {
            const struct ptxelem_tensor *items;
            int64_t count;
        } list;
        struct {
            int64_t cause, given, expected;
        } invalid;
    } as;
    int64_t shape[PTXELEM_MAX_RANK];
    int64_t strides[PTXELEM_MAX_RANK]; /* in elements; zero and negative are allowed */
} ptxelem_tensor;

/* ---- Making views ---- */

/* Row-major with no gaps. Rank 0 gives a scalar in device memory. */
PTXELEM_API ptxelem_tensor ptxelem_dense(const void *data, ptxelem_dtype dtype, int rank, const int64_t *shape);
PTXELEM_API ptxelem_tensor ptxelem_strided(const void *data, ptxelem_dtype dtype, int rank, const int64_t *shape,
                                           const int64_t *strides);
/* As in BLAS, `lowest` is the lowest address, so a negative `inc` starts at the far end. */
PTXELEM_API ptxelem_tensor ptxelem_vector(const void *lowest, ptxelem_dtype dtype, int64_t n, int64_t inc);
PTXELEM_API ptxelem_tensor ptxelem_matrix(const void *data, ptxelem_dtype dtype, int64_t rows, int64_t cols, int64_t ld,
                                          ptxelem_order order);

/* Immediates. Each takes the type of the operand that it stands for; integers never pass through a double. */
PTXELEM_API ptxelem_tensor ptxelem_real(double value);
PTXELEM_API ptxelem_tensor ptxelem_complex(double real, double imaginary);
PTXELEM_API ptxelem_tensor ptxelem_integer(int64_t value);
PTXELEM_API ptxelem_tensor ptxelem_unsigned(uint64_t value);

/* A list for an elementwise operation. `items` is read during each call that gets the list, and not after. */
PTXELEM_API ptxelem_tensor ptxelem_list(const ptxelem_tensor *items, int64_t count);

/* ---- Reshaping views. A negative axis counts from the last. ---- */

/* The same view, refused by any call if it leaves [buffer, buffer + bytes). Views made from it keep the bounds. */
PTXELEM_API ptxelem_tensor ptxelem_bounded(const ptxelem_tensor *x, const void *buffer, size_t bytes);
PTXELEM_API ptxelem_tensor ptxelem_conjugate(const ptxelem_tensor *x);
/* Swaps the last two axes, and upper with lower. */
PTXELEM_API ptxelem_tensor ptxelem_transpose(const ptxelem_tensor *x, ptxelem_transposition how);
/* Axis i of the result is axis axes[i] of x. */
PTXELEM_API ptxelem_tensor ptxelem_permute(const ptxelem_tensor *x, const int *axes);
/* Indices start, start + step, ... up to but not including stop. To reverse n elements: n - 1, -1, -1. */
PTXELEM_API ptxelem_tensor ptxelem_slice(const ptxelem_tensor *x, int axis, int64_t start, int64_t stop, int64_t step);
/* The same elements in row-major order. One extent may be -1. Invalid if it would take a copy. */
PTXELEM_API ptxelem_tensor ptxelem_reshape(const ptxelem_tensor *x, int rank, const int64_t *shape);
PTXELEM_API ptxelem_tensor ptxelem_broadcast(const ptxelem_tensor *x, int rank, const int64_t *shape);
/* Replaces the last two axes by a diagonal: the main one, or `offset` above it. */
PTXELEM_API ptxelem_tensor ptxelem_diagonal(const ptxelem_tensor *x, int64_t offset);

/* The bytes from a view's lowest element to the end of its highest: what a buffer for it must hold. -1 if invalid. */
PTXELEM_API int64_t ptxelem_required_span(const ptxelem_tensor *x);

/* ---- Element types ---- */

PTXELEM_API size_t ptxelem_dtype_size(ptxelem_dtype dtype);      /* 0 if there is no such type */
PTXELEM_API const char *ptxelem_dtype_name(ptxelem_dtype dtype); /* "bf16", for example. Never NULL. */

/* Convert `count` elements of a real floating type in host memory, with the rounding that the kernels use. */
PTXELEM_API ptxelem_status ptxelem_from_doubles(void *elements, ptxelem_dtype dtype, const double *values,
                                                size_t count);
PTXELEM_API ptxelem_status ptxelem_to_doubles(double *values, const void *elements, ptxelem_dtype dtype, size_t count);

#endif
