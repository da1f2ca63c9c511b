#include <stdlib.h>
#include <string.h>

#include "support/support.h"

enum { GUARD_BYTES = 256, POISON = 0xff };

static test_tensor make(ptxelem_tensor view, int64_t offset, size_t guard)
{
    ck_assert_int_eq(view.kind, PTXELEM_MEMORY);
    test_tensor x = {.view = view, .count = 1};
    int64_t size = (int64_t)ptxelem_dtype_size((ptxelem_dtype)view.dtype), lowest = 0, highest = 0;
    for (int axis = 0; axis < view.rank; axis++) {
        x.count *= view.shape[axis];
        if (view.shape[axis])
            *(view.strides[axis] < 0 ? &lowest : &highest) += (view.shape[axis] - 1) * view.strides[axis];
    }
    x.bytes = 2 * guard + (size_t)((offset + highest - lowest + 1) * size);
    x.host = malloc(x.bytes);
    memset(x.host, POISON, x.bytes);
    OK(ptxelem_malloc((void **)&x.device, x.bytes, 0));
    x.view.data = x.device + guard + (offset - lowest) * size;
    test_upload(&x);
    return x;
}

static ptxelem_tensor unplaced(ptxelem_dtype dtype, int rank, const int64_t *shape, const int64_t *strides)
{
    return strides ? ptxelem_strided(NULL, dtype, rank, shape, strides) : ptxelem_dense(NULL, dtype, rank, shape);
}

test_tensor test_input(ptxelem_dtype dtype, int rank, const int64_t *shape, const int64_t *strides, int64_t offset)
{
    return make(unplaced(dtype, rank, shape, strides), offset, 0);
}

test_tensor test_output(ptxelem_dtype dtype, int rank, const int64_t *shape, const int64_t *strides, int64_t offset)
{
    return make(unplaced(dtype, rank, shape, strides), offset, GUARD_BYTES);
}

void *test_at(const test_tensor *x, int64_t index)
{
    int64_t offset = 0;
    for (int axis = x->view.rank - 1; axis >= 0 && index; axis--) {
        offset += index % x->view.shape[axis] * x->view.strides[axis];
        index /= x->view.shape[axis];
    }
    int64_t size = (int64_t)ptxelem_dtype_size((ptxelem_dtype)x->view.dtype);
    return x->host + ((unsigned char *)x->view.data - x->device) + offset * size;
}

/* Where suites share a GPU, each wait for it costs a turn. The driver has read pageable memory when it returns. */
void test_upload(const test_tensor *x)
{
    OK((test_suite.leaves_the_null_stream ? ptxelem_memcpy : ptxelem_memcpy_async)(x->device, x->host, x->bytes, NULL));
}

/* Brings the first `count` elements into the host's copy, and requires all other bytes to match it already. */
static void compare_with_device(const test_tensor *x, int64_t count)
{
    unsigned char *fresh = malloc(x->bytes);
    OK(ptxelem_memcpy(fresh, x->device, x->bytes, NULL));
    size_t size = ptxelem_dtype_size((ptxelem_dtype)x->view.dtype);
    for (int64_t i = 0; i < count; i++) {
        unsigned char *element = test_at(x, i);
        test_copy(element, fresh + (element - x->host), size);
    }
    size_t same = memcmp(fresh, x->host, x->bytes) == 0 ? x->bytes : 0;
    while (same < x->bytes && fresh[same] == x->host[same]) same++;
    free(fresh);
    if (same < x->bytes)
        ck_abort_msg("a byte that must not change did, %td bytes from element 0",
                     x->device + same - (unsigned char *)x->view.data);
}

void test_download(test_tensor *x) { compare_with_device(x, x->count); }

void test_unchanged(const test_tensor *x) { compare_with_device(x, 0); }

void test_free(test_tensor *x)
{
    OK(ptxelem_free(x->device));
    free(x->host);
    *x = (test_tensor){0};
}
