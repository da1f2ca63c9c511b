/* Strides, memory and values for an operand. */
#include <string.h>

#include "fuzz/call.h"

enum { DENSE, TRANSPOSED, PADDED, PADDED_TRANSPOSED, FIRST_SCATTERED, LAYOUTS = 64 };

int any_layout(void) { return one_in(2) ? one_in(2) ? below(LAYOUTS) : below(FIRST_SCATTERED) : DENSE; }

double element_count(const ptxelem_tensor *x)
{
    double count = 1;
    for (int axis = 0; axis < x->rank && axis < PTXELEM_MAX_RANK; axis++) count *= (double)x->shape[axis];
    return count;
}

static void lay_out(ptxelem_tensor *x, int layout)
{
    test_seed((uint64_t)layout);
    if (layout >= FIRST_SCATTERED) {
        test_scatter_strides(x->strides, x->rank, x->shape);
        return;
    }
    int64_t stride = 1;
    for (int i = 0; i < x->rank; i++) {
        int axis = x->rank - 1 - (layout % 2 && x->rank > 1 && i < 2 ? 1 - i : i);
        x->strides[axis] = stride;
        stride *= x->shape[axis] ? x->shape[axis] : 1;
        if (layout >= PADDED && i == 0) stride = (stride + 16) / 16 * 16;
    }
}

/* Indices and lengths live in device memory, where the library's checks cannot see them. */
static void fill_integers(uint8_t *host, size_t bytes, size_t size, int64_t range)
{
    int style = below(4);
    int64_t outlier = style == 3 ? wild_integer() : 0;
    for (size_t at = 0; at < bytes; at += size) {
        int64_t value = style == 0 ? test_between(range > 1, range - 1) : test_between(-1, range);
        if (style == 2) value = range;
        if (style == 3 && test_between(0, 3) == 0) value = outlier;
        memcpy(host + at, &value, size);
    }
}

static void fill_floats(uint8_t *host, size_t bytes, size_t size)
{
    enum { BELOW_TWO, ANY_BITS, ALL_THE_SAME } style = below(3);
    if (style == ALL_THE_SAME) {
        memset(host, PICK(int, 0, 0x3c, 0xff, 0x7f, 0xfb), bytes);
        return;
    }
    for (size_t at = 0; at < bytes; at += sizeof(uint64_t)) {
        uint64_t bits = test_bits();
        memcpy(host + at, &bits, bytes - at < sizeof bits ? bytes - at : sizeof bits);
    }
    for (size_t top = size - 1; style == BELOW_TWO && top < bytes; top += size) host[top] = (host[top] & 0x80) | 0x3f;
}

void place(ptxelem_tensor *x, int layout, int64_t range)
{
    lay_out(x, layout);
    int64_t size = (int64_t)ptxelem_dtype_size((ptxelem_dtype)x->dtype), span = ptxelem_required_span(x);
    int64_t slack = one_in(5) ? (1 + below(15)) * size : 0, lowest = 0;
    if (span <= 0) return;
    for (int axis = 0; axis < x->rank; axis++)
        if (x->strides[axis] < 0) lowest += (x->shape[axis] - 1) * x->strides[axis] * size;

    uint8_t *host = NULL;
    size_t bytes = (size_t)(slack + span);
    x->data = (void *)((uintptr_t)buffer_new(bytes, &host) + (uintptr_t)(slack - lowest));
    if (host && x->dtype >= PTXELEM_I8) fill_integers(host, bytes, (size_t)size, range > 0 ? range : 1);
    if (host && x->dtype < PTXELEM_I8) fill_floats(host, bytes, (size_t)size);

    /* The stride of an axis with one element means nothing. */
    if (!one_in(8)) return;
    for (int axis = 0; axis < x->rank; axis++)
        if (x->shape[axis] == 1) x->strides[axis] = wild_integer();
}
