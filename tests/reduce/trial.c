#include "reduce/trial.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const struct test_suite test_suite = {.name = "reduce", .family = "reduce"};

/* The byte offsets, in row-major order, of the indices along the axes with one letter. */
typedef struct {
    int64_t count, *offsets;
} index_space;

static index_space space_of(const ptxelem_tensor *x, const char *axes, char letter)
{
    index_space space = {1, NULL};
    for (int axis = 0; axis < x->rank; axis++) space.count *= axes[axis] == letter ? x->shape[axis] : 1;
    space.offsets = calloc((size_t)space.count, sizeof *space.offsets);
    int64_t size = (int64_t)ptxelem_dtype_size((ptxelem_dtype)x->dtype), filled = 1;
    for (int axis = x->rank - 1; axis >= 0; axis--) {
        if (axes[axis] != letter) continue;
        for (int64_t i = filled; i < filled * x->shape[axis]; i++)
            space.offsets[i] = space.offsets[i - filled] + x->strides[axis] * size;
        filled *= x->shape[axis];
    }
    return space;
}

/* Sixteenths, which add up exactly and often tie. Factors are mostly 1 or -1, so that products stay in range. */
static long double ordinary_float(operation op, int64_t n)
{
    static const long double factors[] = {0.5, 2, 1.5, 0.75};
    long double sign = test_bits() & 1 ? 1 : -1;
    if (op == PROD) return sign * (test_between(0, n) < 6 ? factors[test_between(0, 3)] : 1);
    bool stands_out = op >= MAX && op <= MAX_ABS && test_between(0, n) < 3;
    int64_t sixteenths = stands_out ? test_between(33, 36) : test_between(1, n < 400000 ? 32 : 2);
    return sign * (long double)sixteenths / 16;
}

static void set_element(const trial *t, unsigned char *element, int64_t n, bool is_true)
{
    static const long double specials[] = {NAN, -NAN, INFINITY, -INFINITY, -INFINITY, 0.0L, -0.0L};
    size_t size = ptxelem_dtype_size(t->dtype), part = ptxelem_dtype_size(test_part(t->dtype));
    bool is_special = t->specials && test_between(0, n) < 2, is_float = test_is_float(test_part(t->dtype));
    uint64_t bits = test_bits(), top = (uint64_t)1 << (8 * part - 1);
    if (t->op == ANY || t->op == ALL) {
        bits = is_true ? (uint64_t)1 << test_between(0, 8 * (int64_t)size - 1 - is_float) : bits & top * is_float;
    } else if (t->zero_wins) {
        long double loser = t->op == MAX_INDEXED ? -1 : 1, zero = bits & 1 ? 0.0L : -0.0L;
        test_set(t->dtype, element, test_between(0, n) < 4 ? zero : loser);
        return;
    } else if (is_float) {
        for (size_t at = 0; at < size; at += part)
            test_set(t->dtype, element + at,
                     is_special ? specials[test_between(0, COUNT(specials) - 1)] : ordinary_float(t->op, n));
        return;
    } else if (is_special) {
        bits = (bits & top) - (bits & 1);
    } else if (t->dtype == PTXELEM_MASK) {
        bits = bits & 0x100 ? bits : 0;
    } else if (t->op == PROD) {
        bits |= 1; /* even factors would soon make the product 0 */
    }
    memcpy(element, &bits, size);
}

/* For any and all, one element decides half of the results. */
static void fill(const trial *t, const test_tensor *x, index_space kept, index_space reduced)
{
    unsigned char *origin = test_at(x, 0);
    for (int64_t r = 0; r < kept.count; r++) {
        int64_t odd_one = test_between(0, 2 * reduced.count - 1);
        for (int64_t i = 0; i < reduced.count; i++)
            set_element(t, origin + kept.offsets[r] + reduced.offsets[i], reduced.count,
                        (i == odd_one) == (t->op == ANY));
    }
    test_upload(x);
}

static test_tensor make_output(const trial *t, ptxelem_dtype dtype)
{
    int64_t shape[MOST_AXES], strides[MOST_AXES];
    int rank = 0;
    for (int axis = 0; t->x.axes[axis]; axis++)
        if (t->x.axes[axis] == 'k' || !t->drops) shape[rank++] = t->x.axes[axis] == 'k' ? t->x.shape[axis] : 1;
    if (t->scatters) test_scatter_strides(strides, rank, shape);
    return test_output(dtype, rank, shape, t->scatters ? strides : NULL, t->scatters);
}

static bool agrees(ptxelem_dtype dtype, long double got, expectation expected)
{
    if (!test_is_float(dtype)) {
        uint64_t wrapped = 0;
        test_set(dtype, &wrapped, expected.value);
        return got == test_get(dtype, &wrapped);
    }
    if (!isfinite(expected.value)) return isnan(expected.value) ? isnan(got) : got == expected.value;
    return got >= test_round(dtype, expected.value - expected.bound) &&
           got <= test_round(dtype, expected.value + expected.bound);
}

static const char *describe(const trial *t, const test_tensor *x, const ptxelem_plan *plan)
{
    static char text[512];
    int used = snprintf(text, sizeof text, "%s %s by %s for %s, %" PRId64 " launches, strategy %d, offset %" PRId64 ",",
                        operation_names[t->op], ptxelem_dtype_name(t->dtype), plan->launches[0].kernel,
                        plan->launches[0].target, plan->launch_count, t->options.strategy, t->x.offset);
    for (int axis = 0; axis < x->view.rank; axis++)
        used += snprintf(text + used, sizeof text - (size_t)used, " %c%" PRId64 ":%" PRId64, t->x.axes[axis],
                         x->view.shape[axis], x->view.strides[axis]);
    return text;
}

static void compare(const trial *t, const test_tensor *x, const test_tensor y[2], index_space kept, index_space reduced,
                    const ptxelem_plan *plan)
{
    size_t size = ptxelem_dtype_size(t->dtype), part = ptxelem_dtype_size(test_part(t->dtype));
    long double *elements = malloc((size_t)reduced.count * sizeof *elements);
    const unsigned char *origin = test_at(x, 0);
    for (int64_t r = 0; r < kept.count; r++) {
        for (size_t at = 0; at < size; at += part) {
            for (int64_t i = 0; i < reduced.count; i++)
                elements[i] = test_get(t->dtype, origin + kept.offsets[r] + reduced.offsets[i] + at);
            expectation expected[2] = {{0, 0}, {0, 0}};
            expect(expected, t->op, t->dtype, elements, reduced.count);
            for (int k = 0; k < 2; k++) {
                if (!y[k].host) continue;
                ptxelem_dtype dtype = test_part((ptxelem_dtype)y[k].view.dtype);
                long double got = test_get(dtype, (unsigned char *)test_at(&y[k], r) + at);
                bool has_sign = k == 0 && is_indexed(t->op) && got == 0;
                if (!agrees(dtype, got, expected[k]) || (has_sign && !signbit(got) != !signbit(expected[k].value)))
                    ck_abort_msg("%s: output %d, result %" PRId64 " is %.20Lg; expected %.20Lg within %.3Lg",
                                 describe(t, x, plan), k, r, got, expected[k].value, expected[k].bound);
            }
        }
    }
    free(elements);
}

ptxelem_plan run_trial(const trial *t)
{
    int rank = (int)strlen(t->x.axes);
    ptxelem_axes axes = {0};
    bool is_strided = false;
    for (int axis = rank - 1; axis >= 0; axis--) {
        if (t->x.axes[axis] == 'r') axes.axes[axes.count++] = test_bits() & 1 ? axis : axis - rank;
        is_strided |= t->x.strides[axis] != 0;
    }
    test_tensor x = test_input(t->dtype, rank, t->x.shape, is_strided ? t->x.strides : NULL, t->x.offset);
    index_space kept = space_of(&x.view, t->x.axes, 'k'), reduced = space_of(&x.view, t->x.axes, 'r');
    fill(t, &x, kept, reduced);

    test_tensor y[2] = {0};
    ptxelem_dtype dtype = output_type(t->op, t->dtype, !t->narrow);
    if (t->op == VAR_MEAN) y[1] = make_output(t, dtype);
    if (is_indexed(t->op)) y[1] = make_output(t, t->narrow ? PTXELEM_I32 : PTXELEM_I64);
    if (!y[1].host || !t->second_alone) y[0] = make_output(t, dtype);
    const ptxelem_tensor *first = y[0].host ? &y[0].view : NULL, *second = y[1].host ? &y[1].view : NULL;

    ptxelem_plan plan;
    ptxelem_options planning = t->options;
    planning.plan_only = &plan;
    OK(call(t->op, first, second, &x.view, &axes, &planning));
    for (int repeat = 0; repeat <= t->repeats; repeat++) {
        if (call(t->op, first, second, &x.view, &axes, &t->options) || ptxelem_stream_synchronize(NULL))
            ck_abort_msg("%s: %s", describe(t, &x, &plan), ptxelem_last_error()->message);
        for (int k = 0; k < 2; k++)
            if (y[k].host) repeat ? test_unchanged(&y[k]) : test_download(&y[k]);
    }
    compare(t, &x, y, kept, reduced, &plan);

    for (int k = 0; k < 2; k++)
        if (y[k].host) test_free(&y[k]);
    test_free(&x);
    free(kept.offsets);
    free(reduced.offsets);
    return plan;
}

static bool takes_singles(const char *variant) { return !strcmp(variant, "gather") || !strcmp(variant, "few"); }

ptxelem_plan run_on(const char *variant, const trial *t)
{
    ptxelem_plan plan = run_trial(t);
    const char *chosen = strrchr(plan.launches[0].kernel, '_') + 1;
    if (t->options.strategy == PTXELEM_STRATEGY_AUTO && takes_singles(chosen) && !takes_singles(variant)) {
        trial forced = *t;
        forced.options.strategy = PTXELEM_STRATEGY_WARP;
        return run_on(variant, &forced);
    }
    ck_assert_str_eq(chosen, variant);
    return plan;
}

ptxelem_device device_facts(void)
{
    ptxelem_device facts;
    OK(ptxelem_device_facts(&facts, 0));
    return facts;
}
