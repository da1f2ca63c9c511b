#include "level1/trial.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

const ptxelem_dtype types[TYPES] = {PTXELEM_F16, PTXELEM_BF16, PTXELEM_F32, PTXELEM_F64, PTXELEM_C64, PTXELEM_C128};

ptxelem_status call(routine r, operands given, const ptxelem_options *options)
{
    switch (r) {
    case AXPY: return ptxelem_axpy(given.y, given.first, given.x, options);
    case SCAL: return ptxelem_scal(given.x, given.first, options);
    case COPY: return ptxelem_copy(given.y, given.x, options);
    case SWAP: return ptxelem_swap(given.x, given.y, options);
    case ROT: return ptxelem_rot(given.x, given.y, given.first, given.second, options);
    case DOT: return ptxelem_dot(given.result, given.x, given.y, options);
    case DOTU: return ptxelem_dotu(given.result, given.x, given.y, options);
    case DOTC: return ptxelem_dotc(given.result, given.x, given.y, options);
    case NRM2: return ptxelem_nrm2(given.result, given.x, options);
    case ASUM: return ptxelem_asum(given.result, given.x, options);
    case IAMAX: return ptxelem_iamax(given.result, given.x, options);
    default: return ptxelem_iamin(given.result, given.x, options);
    }
}

bool writes_x(routine r) { return r == SCAL || r == SWAP || r == ROT; }
bool writes_y(routine r) { return r <= ROT && r != SCAL; }
bool takes_y(routine r) { return r <= DOTC && r != SCAL; }

static bool is_complex(ptxelem_dtype dtype) { return test_part(dtype) != dtype; }

static ptxelem_dtype computed_in(ptxelem_dtype dtype)
{
    return test_part(dtype) == PTXELEM_F64 ? PTXELEM_F64 : PTXELEM_F32;
}

ptxelem_dtype result_type(routine r, ptxelem_dtype dtype, bool wide)
{
    if (r >= IAMAX) return wide ? PTXELEM_I64 : PTXELEM_I32;
    if (is_complex(dtype)) return r >= NRM2 ? test_part(dtype) : dtype;
    return wide ? computed_in(dtype) : dtype;
}

number get(const test_tensor *x, int64_t index)
{
    ptxelem_dtype dtype = (ptxelem_dtype)x->view.dtype, part = test_part(dtype);
    const char *at = test_at(x, index);
    long double im = is_complex(dtype) ? test_get(part, at + ptxelem_dtype_size(part)) : 0;
    return CMPLXL(test_get(part, at), x->view.conjugate ? -im : im);
}

void set(test_tensor *x, int64_t index, number value)
{
    ptxelem_dtype dtype = (ptxelem_dtype)x->view.dtype, part = test_part(dtype);
    char *at = test_at(x, index);
    test_set(part, at, creall(value));
    if (is_complex(dtype)) test_set(part, at + ptxelem_dtype_size(part), cimagl(value) * (x->view.conjugate ? -1 : 1));
}

test_tensor vector_of(ptxelem_dtype dtype, int64_t n, int64_t inc, const number *values)
{
    test_tensor x = test_output(dtype, 1, &n, &inc, 0);
    for (int64_t i = 0; i < n; i++) set(&x, i, values[i]);
    test_upload(&x);
    return x;
}

test_tensor element_of(ptxelem_dtype dtype, number value)
{
    test_tensor x = test_output(dtype, 0, NULL, NULL, 0);
    set(&x, 0, value);
    test_upload(&x);
    return x;
}

static number draw(ptxelem_dtype dtype)
{
    long double re = test_round(test_part(dtype), test_uniform(-1, 1));
    return CMPLXL(re, is_complex(dtype) ? test_round(test_part(dtype), test_uniform(-1, 1)) : 0);
}

static test_tensor random_vector(const trial *t, placement place, bool written)
{
    test_tensor x = (written ? test_output : test_input)(t->dtype, 1, &t->n, &place.inc, place.offset);
    x.view.conjugate = place.conjugate;
    for (int64_t i = 0; i < t->n; i++) set(&x, i, draw(t->dtype));
    test_upload(&x);
    return x;
}

/* A value, and the error that the arithmetic may make before the last rounding, in epsilons. */
typedef struct {
    number value;
    long double slack;
} expected;

static expected sum_of(number a, number b) { return (expected){a + b, 2 * (cabsl(a) + cabsl(b))}; }

static void compare(const trial *t, const char *name, const test_tensor *got, int64_t index, expected wanted)
{
    ptxelem_dtype part = test_part((ptxelem_dtype)got->view.dtype);
    long double bound = 0, error = cabsl(get(got, index) - wanted.value);
    if (wanted.slack > 0)
        bound = test_ulp(part, cabsl(wanted.value)) / 2 + wanted.slack * test_ulp(computed_in(t->dtype), 1);
    if (!(error <= bound))
        ck_abort_msg("routine %d on %s, n %" PRId64 ", x %" PRId64 "+%" PRId64 ", y %" PRId64 "+%" PRId64
                     ": %s[%" PRId64 "] is %Lg, expected %Lg; the error is %Lg and the bound %Lg",
                     t->routine, ptxelem_dtype_name(t->dtype), t->n, t->x.inc, t->x.offset, t->y.inc, t->y.offset, name,
                     index, creall(get(got, index)), creall(wanted.value), error, bound);
}

static void update(routine r, expected *x, expected *y, number first, number second)
{
    number a = x->value, b = y->value;
    if (r == AXPY) *y = sum_of(b, first * a);
    if (r == SCAL) *x = sum_of(0, first * a);
    if (r == COPY || r == SWAP) y->value = a;
    if (r == SWAP) x->value = b;
    if (r == ROT) *x = sum_of(first * a, second * b), *y = sum_of(first * b, -second * a);
}

static long double magnitude(number x) { return fabsl(creall(x)) + fabsl(cimagl(x)); }

static expected best_index(const trial *t, const test_tensor *x)
{
    int64_t index = 0;
    long double best = -INFINITY;
    for (int64_t i = 0; i < t->n; i++) {
        long double key = test_round(computed_in(t->dtype), magnitude(get(x, i))) * (t->routine == IAMAX ? 1 : -1);
        if (key > best) best = key, index = i;
    }
    return (expected){(long double)index, 0};
}

static expected total(const trial *t, const test_tensor *x, const test_tensor *y)
{
    expected sum = {0, 0};
    for (int64_t i = 0; i < t->n; i++) {
        number a = get(x, i), term = (t->routine == DOTC ? conjl(a) : a) * get(y, i);
        if (t->routine >= NRM2) term = t->routine == NRM2 ? a * conjl(a) : magnitude(a);
        sum.value += term;
        sum.slack += cabsl(term);
    }
    if (t->routine == NRM2) sum.value = sum.slack = sqrtl(sum.slack);
    sum.slack *= 3 + log2l((long double)t->n + 1) / 2; /* half an epsilon for each level of a tree */
    return sum;
}

static test_tensor snapshot(const test_tensor *x)
{
    test_tensor copy = *x;
    copy.host = malloc(x->bytes + 1);
    ck_assert_ptr_nonnull(copy.host);
    memcpy(copy.host, x->host, x->bytes);
    return copy;
}

static void check_updates(const trial *t, test_tensor *x, test_tensor *y, number first, number second)
{
    test_tensor old_x = snapshot(x), old_y = snapshot(y);
    test_download(x);
    test_download(y);
    for (int64_t i = 0; i < t->n; i++) {
        expected new_x = {get(&old_x, i), 0}, new_y = {get(&old_y, i), 0};
        update(t->routine, &new_x, &new_y, first, second);
        compare(t, "x", x, i, new_x);
        compare(t, "y", y, i, new_y);
    }
    free(old_x.host);
    free(old_y.host);
}

ptxelem_plan run_trial(const trial *t)
{
    routine r = t->routine;
    test_tensor x = random_vector(t, t->x, writes_x(r)), y = random_vector(t, t->y, writes_y(r));
    test_tensor result = test_output(result_type(r, t->dtype, t->wide), 0, NULL, NULL, 0);
    result.view.conjugate = t->conjugate_result;
    test_upload(&result);

    ptxelem_dtype scalar_type = r == ROT ? test_part(t->dtype) : t->dtype;
    number values[2];
    test_tensor scalars[2];
    ptxelem_tensor views[2];
    for (int k = 0; k < 2; k++) {
        values[k] = draw(scalar_type);
        scalars[k] = element_of(scalar_type, values[k]);
        double re = (double)creall(values[k]), im = (double)cimagl(values[k]);
        views[k] = t->device_scalars ? scalars[k].view : im != 0 ? ptxelem_complex(re, im) : ptxelem_real(re);
    }

    operands given = {&result.view, &x.view, &y.view, &views[0], &views[1]};
    ptxelem_plan plan;
    ptxelem_options planning = t->options;
    planning.plan_only = &plan;
    OK(call(r, given, &planning));
    OK(call(r, given, &t->options));
    if (r <= ROT) {
        check_updates(t, &x, &y, values[0], values[1]);
    } else {
        test_download(&result);
        compare(t, "result", &result, 0, r >= IAMAX ? best_index(t, &x) : total(t, &x, &y));
        test_unchanged(&x);
        test_unchanged(&y);
    }

    test_tensor *all[] = {&x, &y, &result, &scalars[0], &scalars[1]};
    for (int k = 0; k < COUNT(all); k++) test_free(all[k]);
    return plan;
}
