/* Views taken element by element, as the reference for the code that reasons about their strides. */
#ifndef TEST_BRUTE_FORCE_H
#define TEST_BRUTE_FORCE_H

#include "core/fixtures.h"

/* An address for views whose elements are never touched. */
#define NOWHERE ((char *)0x7000000000)

static inline int64_t count_of(const ptxelem_tensor *x)
{
    int64_t count = 1;
    for (int axis = 0; axis < x->rank; axis++) count *= x->shape[axis];
    return count;
}

static inline int64_t size_of(const ptxelem_tensor *x) { return (int64_t)ptxelem_dtype_size((ptxelem_dtype)x->dtype); }

/* The index of element number `number`, counted in row-major order. */
static inline void index_of(int64_t *index, const ptxelem_tensor *x, int64_t number)
{
    for (int axis = x->rank - 1; axis >= 0; axis--) {
        index[axis] = number % x->shape[axis];
        number /= x->shape[axis];
    }
}

/* In bytes from NOWHERE. */
static inline int64_t address_at(const ptxelem_tensor *x, const int64_t *index)
{
    int64_t offset = 0;
    for (int axis = 0; axis < x->rank; axis++) offset += index[axis] * x->strides[axis];
    return (int64_t)((uintptr_t)x->data - (uintptr_t)NOWHERE) + offset * size_of(x);
}

static inline int64_t address_of(const ptxelem_tensor *x, int64_t number)
{
    int64_t index[PTXELEM_MAX_RANK] = {0};
    index_of(index, x, number);
    return address_at(x, index);
}

/* Not empty. Half of the strides continue the axis after them, so that merging and reshaping have work to do. */
static inline ptxelem_tensor random_view(int rank, int64_t longest, int64_t widest_stride)
{
    static const ptxelem_dtype types[] = {PTXELEM_U8, PTXELEM_F16, PTXELEM_F32, PTXELEM_F64, PTXELEM_C128};
    int64_t shape[PTXELEM_MAX_RANK] = {0}, strides[PTXELEM_MAX_RANK] = {0}, run = 1;
    for (int axis = rank - 1; axis >= 0; axis--) {
        shape[axis] = test_between(1, longest);
        strides[axis] = test_between(0, 1) ? run : test_between(-widest_stride, widest_stride);
        run = strides[axis] * shape[axis];
    }
    ptxelem_dtype dtype = types[test_between(0, COUNT(types) - 1)];
    return ptxelem_strided(NOWHERE + test_between(0, 24) * (int64_t)ptxelem_dtype_size(dtype), dtype, rank, shape,
                           strides);
}

#endif
