#include "topk/problem.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "topk/topk.h"

const struct test_suite test_suite = {"topk", .family = "topk"};

const ptxelem_dtype all_types[TYPE_COUNT] = {PTXELEM_F16, PTXELEM_BF16, PTXELEM_F32, PTXELEM_F64,
                                             PTXELEM_I8,  PTXELEM_I16,  PTXELEM_I32, PTXELEM_I64,
                                             PTXELEM_U8,  PTXELEM_U16,  PTXELEM_U32, PTXELEM_U64};

problem rows_of(ptxelem_dtype dtype, int64_t rows, int64_t length, int64_t k)
{
    return (problem){dtype, .rank = 2, .axis = 1, .shape = {rows, length}, .k = k};
}

bool launches(const ptxelem_plan *plan, const char *name)
{
    for (int i = 0; i < plan->launch_count && i < PTXELEM_PLAN_LAUNCHES; i++)
        if (strstr(plan->launches[i].kernel, name)) return true;
    return false;
}

/* ---- The reference ---- */

typedef struct {
    long double value;
    int64_t index;
    uint64_t bits;
} element;

static int compare_values(long double a, long double b)
{
    return isnan(a) || isnan(b) ? (isnan(a) != 0) - (isnan(b) != 0) : (a > b) - (a < b);
}

static int best_first(const void *first, const void *second, void *smallest)
{
    const element *a = first, *b = second;
    int order = *(bool *)smallest ? compare_values(a->value, b->value) : compare_values(b->value, a->value);
    return order ? order : (a->index > b->index) - (a->index < b->index);
}

static void sort_row(element *row, int64_t length, bool smallest)
{
    qsort_r(row, (size_t)length, sizeof *row, best_first, &smallest);
}

/* ---- Data ---- */

static bool is_unsigned(ptxelem_dtype dtype) { return dtype >= PTXELEM_U8 && dtype <= PTXELEM_U64; }

static uint64_t sign_bit(ptxelem_dtype dtype) { return (uint64_t)1 << (8 * ptxelem_dtype_size(dtype) - 1); }

static uint64_t bits_of(ptxelem_dtype dtype, long double value)
{
    uint64_t bits = 0;
    test_set(dtype, &bits, value);
    return bits;
}

static uint64_t extreme_bits(ptxelem_dtype dtype)
{
    uint64_t sign = sign_bit(dtype);
    uint64_t top = test_is_float(dtype) ? bits_of(dtype, INFINITY) : sign - 2;
    uint64_t magnitudes[] = {0, 0, 1, top - 1, top, top + 1, sign - 1};
    return magnitudes[test_between(0, COUNT(magnitudes) - 1)] | (test_bits() & sign);
}

static uint64_t worst_bits(ptxelem_dtype dtype, bool smallest)
{
    if (test_is_float(dtype)) return bits_of(dtype, smallest ? NAN : -INFINITY);
    uint64_t sign = sign_bit(dtype), lowest = is_unsigned(dtype) ? 0 : sign;
    return smallest ? lowest ^ (2 * sign - 1) : lowest;
}

static uint64_t draw_bits(const problem *p)
{
    double bell = test_uniform(-1, 1) + test_uniform(-1, 1) + test_uniform(-1, 1);
    switch (p->pattern) {
    case RANDOM_BITS: return test_bits() >> (64 - 8 * ptxelem_dtype_size(p->dtype));
    case ALL_EQUAL: return bits_of(p->dtype, 3);
    case FEW_DISTINCT: return bits_of(p->dtype, (long double)test_between(0, 3));
    case EXTREMES: return extreme_bits(p->dtype);
    case ALL_WORST: return worst_bits(p->dtype, p->params.smallest);
    default: return bits_of(p->dtype, test_is_float(p->dtype) ? bell : floor(20 * (bell + 3)));
    }
}

static void draw_row(element *row, const problem *p)
{
    int64_t length = p->shape[p->axis];
    for (int64_t i = 0; i < length; i++) {
        row[i] = (element){.index = i, .bits = draw_bits(p)};
        row[i].value = test_get(p->dtype, &row[i].bits);
    }
    if (p->pattern != ASCENDING && p->pattern != DESCENDING) return;
    sort_row(row, length, p->pattern == ASCENDING);
    for (int64_t i = 0; i < length; i++) row[i].index = i;
}

/* ---- Running ---- */

/* Element `index` of a row. Rows are numbered in row-major order of the other axes. */
static void *in_row(const test_tensor *t, int axis, int64_t row, int64_t index)
{
    int64_t inner = 1;
    for (int later = axis + 1; later < t->view.rank; later++) inner *= t->view.shape[later];
    return test_at(t, (row / inner * t->view.shape[axis] + index) * inner + row % inner);
}

static test_tensor make(const problem *p, ptxelem_dtype dtype, bool is_output)
{
    int64_t shape[MAX_TEST_RANK], strides[MAX_TEST_RANK];
    memcpy(shape, p->shape, sizeof shape);
    if (is_output) shape[p->axis] = p->k;
    if (p->scattered) test_scatter_strides(strides, p->rank, shape);
    return (is_output ? test_output : test_input)(dtype, p->rank, shape, p->scattered ? strides : NULL, p->offset);
}

static ptxelem_status call(const problem *p, const test_tensor *values, const test_tensor *indices,
                           const test_tensor *x, const ptxelem_options *options)
{
    const ptxelem_tensor *v = p->no_values ? NULL : &values->view, *i = p->no_indices ? NULL : &indices->view;
    return p->as_if_long ? pxe_topk(v, i, &x->view, p->axis, p->k, &p->params, options, 0)
                         : ptxelem_topk(v, i, &x->view, p->axis, p->k, &p->params, options);
}

static void fail_at(const problem *p, const ptxelem_plan *plan, int64_t row, int64_t rank, const element *got,
                    const element *wanted)
{
    ck_abort_msg(
        "%s, length %" PRId64 ", k %" PRId64 ", pattern %d, smallest %d, by %s and %" PRId64 " more: row %" PRId64
        " has %#" PRIx64 " from %" PRId64 " at rank %" PRId64 "; expected %#" PRIx64 " from %" PRId64,
        ptxelem_dtype_name(p->dtype), p->shape[p->axis], p->k, p->pattern, p->params.smallest, plan->launches[0].kernel,
        plan->launch_count - 1, row, got->bits, got->index, rank, wanted->bits, wanted->index);
}

/* `sorted` is the row by the reference. What an output that was left out would have said is taken from there. */
static void check_row(const problem *p, const ptxelem_plan *plan, const test_tensor *values, const test_tensor *indices,
                      int64_t row, const element *sorted)
{
    size_t size = ptxelem_dtype_size(p->dtype);
    element *got = calloc((size_t)p->k, sizeof *got);
    for (int64_t rank = 0; rank < p->k; rank++) {
        got[rank] = sorted[rank];
        if (!p->no_values) memcpy(&got[rank].bits, in_row(values, p->axis, row, rank), size);
        if (!p->no_indices)
            got[rank].index = (int64_t)test_get(indices->view.dtype, in_row(indices, p->axis, row, rank));
        got[rank].value = test_get(p->dtype, &got[rank].bits);
    }
    if (p->params.unsorted) sort_row(got, p->k, p->params.smallest);
    for (int64_t rank = 0; rank < p->k; rank++)
        if (got[rank].index != sorted[rank].index || got[rank].bits != sorted[rank].bits)
            fail_at(p, plan, row, rank, &got[rank], &sorted[rank]);
    free(got);
}

ptxelem_plan solve(const problem *p)
{
    test_tensor x = make(p, p->dtype, false), values = make(p, p->dtype, true);
    test_tensor indices = make(p, p->narrow_indices ? PTXELEM_I32 : PTXELEM_I64, true);
    int64_t length = p->shape[p->axis], rows = x.count / length;
    element *elements = calloc((size_t)x.count, sizeof *elements);
    for (int64_t row = 0; row < rows; row++) {
        element *own = elements + row * length;
        draw_row(own, p);
        for (int64_t i = 0; i < length; i++)
            memcpy(in_row(&x, p->axis, row, i), &own[i].bits, ptxelem_dtype_size(p->dtype));
        sort_row(own, length, p->params.smallest);
    }
    test_upload(&x);

    ptxelem_plan plan;
    ptxelem_options planning = p->options;
    planning.plan_only = &plan;
    OK(call(p, &values, &indices, &x, &planning));
    OK(call(p, &values, &indices, &x, &p->options));
    if (!p->no_values) test_download(&values);
    if (!p->no_indices) test_download(&indices);
    for (int64_t row = 0; row < rows; row++) check_row(p, &plan, &values, &indices, row, elements + row * length);

    for (int run = 0; run <= p->repeats; run++) {
        if (run) OK(call(p, &values, &indices, &x, &p->options));
        test_unchanged(&values);
        test_unchanged(&indices);
    }
    test_unchanged(&x);
    free(elements);
    test_free(&x);
    test_free(&values);
    test_free(&indices);
    return plan;
}
