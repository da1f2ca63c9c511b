#include "map/calls.h"

static test_tensor recent[32];

static test_tensor *make(ptxelem_dtype dtype, int64_t count)
{
    static int made;
    test_tensor *x = &recent[made++ % COUNT(recent)];
    if (x->device) test_free(x);
    *x = test_output(dtype, 1, &count, NULL, 0);
    return x;
}

static char *part_at(const test_tensor *x, int index)
{
    return (char *)test_at(x, 0) + (size_t)index * ptxelem_dtype_size(test_part((ptxelem_dtype)x->view.dtype));
}

const ptxelem_tensor *blank(ptxelem_dtype dtype, int64_t count) { return &make(dtype, count)->view; }

const ptxelem_tensor *vector_of(ptxelem_dtype dtype, const long double *values, int count)
{
    test_tensor *x = make(dtype, test_part(dtype) == dtype ? count : count / 2);
    for (int i = 0; i < count; i++) test_set(dtype, part_at(x, i), values[i]);
    test_upload(x);
    return &x->view;
}

void holds(const ptxelem_tensor *x, const long double *values, int count, const char *file, int line)
{
    test_tensor *owner = (test_tensor *)x; /* the view is its first member */
    ptxelem_dtype part = test_part((ptxelem_dtype)x->dtype);
    ck_assert_int_eq(count, owner->count * (part == (ptxelem_dtype)x->dtype ? 1 : 2));
    test_download(owner);
    for (int i = 0; i < count; i++) {
        long double got = test_get(part, part_at(owner, i));
        long double wanted = test_is_float(part) ? test_round(part, values[i]) : values[i];
        if (isnan(wanted) ? !isnan(got) : got != wanted || signbit(got) != signbit(wanted))
            ck_abort_msg("%s:%d: %s value %d is %.20Lg; expected %.20Lg", file, line, ptxelem_dtype_name(part), i, got,
                         wanted);
    }
}
