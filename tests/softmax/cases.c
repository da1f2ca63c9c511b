#include "cases.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

const struct test_suite test_suite = {.name = "softmax", .family = "softmax"};

softmax_case case_of_cell(int cell)
{
    static const ptxelem_dtype types[TYPE_CHOICES][2] = {
        {PTXELEM_BF16, PTXELEM_BF16}, {PTXELEM_F32, PTXELEM_F32},  {PTXELEM_F16, PTXELEM_F16},
        {PTXELEM_F64, PTXELEM_F64},   {PTXELEM_BF16, PTXELEM_F32}, {PTXELEM_F16, PTXELEM_F32},
    };
    const ptxelem_dtype *choice = types[cell % TYPE_CHOICES];
    return (softmax_case){.op = (operation)(cell / TYPE_CHOICES), .x_type = choice[0], .y_type = choice[1]};
}

void set_matrix(softmax_case *c, int64_t rows, int64_t columns, int axis)
{
    c->rank = 2;
    c->shape[0] = rows;
    c->shape[1] = columns;
    c->axes = 1U << axis;
}

ptxelem_device device_facts(void)
{
    ptxelem_device facts;
    OK(ptxelem_device_facts(&facts, 0));
    return facts;
}

void expect_variant(const ptxelem_plan *plan, const char *variant)
{
    ck_assert_int_gt(plan->launch_count, 0);
    ck_assert_str_eq(strrchr(plan->launches[0].kernel, '_') + 1, variant);
}

static bool is_backward(const softmax_case *c) { return c->op >= SOFTMAX_BACKWARD; }

/* The row-major positions that are 0 on every axis outside the set. */
typedef struct {
    int64_t count, *at;
} positions;

static positions positions_of(const softmax_case *c, unsigned set)
{
    int64_t count = 1;
    for (int axis = 0; axis < c->rank; axis++) count *= set >> axis & 1 ? c->shape[axis] : 1;
    positions found = {count, calloc((size_t)count, sizeof(int64_t))};
    for (int64_t i = 0; i < count; i++) {
        int64_t rest = i, stride = 1;
        for (int axis = c->rank - 1; axis >= 0; stride *= c->shape[axis--]) {
            if (!(set >> axis & 1)) continue;
            found.at[i] += rest % c->shape[axis] * stride;
            rest /= c->shape[axis];
        }
    }
    return found;
}

/* One row: its inputs, and what each result should be. */
typedef struct {
    long double first, second, exact, bound;
} element;

/* The arithmetic's unit roundoff, and the relative error that it may leave in a sum of n terms. */
typedef struct {
    long double unit, sum, narrow_exp;
} errors;

static errors errors_of(const softmax_case *c, int64_t n, ptxelem_dtype output_type)
{
    long double unit = c->x_type == PTXELEM_F64 ? 0x1p-53L : 0x1p-24L;
    bool may_be_serial = c->options.strategy != PTXELEM_STRATEGY_AUTO || c->options.no_allocate;
    long double run = may_be_serial ? (long double)n : fminl((long double)n, 64);
    return (errors){unit, (8 + sqrtl(run)) * unit, ptxelem_dtype_size(output_type) == 2 ? 0x1p-17L : 0};
}

static void forward_reference(element *row, int64_t n, operation op, long double scale, errors e)
{
    long double peak = scale < 0 ? INFINITY : -INFINITY, total = 0;
    for (int64_t i = 0; i < n; i++) peak = (scale < 0 ? fminl : fmaxl)(peak, row[i].first);
    for (int64_t i = 0; i < n; i++) total += row[i].exact = expl(scale * (row[i].first - peak));
    long double log_total = logl(total);
    for (int64_t i = 0; i < n; i++) {
        long double gap = scale * (row[i].first - peak), error = e.sum + 2 * fabsl(gap) * e.unit;
        row[i].exact = op == SOFTMAX ? row[i].exact / total : gap - log_total;
        if (op == SOFTMAX)
            row[i].bound = row[i].exact == 0 ? 0 : row[i].exact * (error + e.narrow_exp);
        else
            row[i].bound = error + log_total * (2 * e.unit + e.narrow_exp);
    }
}

static void backward_reference(element *row, int64_t n, operation op, long double scale, errors e)
{
    long double total = 0, magnitude = 0;
    for (int64_t i = 0; i < n; i++) {
        long double term = row[i].first * (op == SOFTMAX_BACKWARD ? row[i].second : 1);
        total += term;
        magnitude += fabsl(term);
    }
    for (int64_t i = 0; i < n; i++) {
        long double dy = row[i].first, p = op == SOFTMAX_BACKWARD ? row[i].second : expl(row[i].second);
        row[i].exact = scale * (op == SOFTMAX_BACKWARD ? p * (dy - total) : dy - p * total);
        row[i].bound = fabsl(scale * p) * (magnitude * e.sum + fabsl(total) * e.narrow_exp);
        row[i].bound += 3 * e.unit * fabsl(row[i].exact);
    }
}

/* Rows differ in level, so that one that takes another's state is seen. */
static void fill_inputs(const softmax_case *c, test_tensor *inputs, positions rows, positions along)
{
    ptxelem_dtype dtype = (ptxelem_dtype)inputs[0].view.dtype;
    for (int64_t r = 0; r < rows.count; r++) {
        double level = test_uniform(-20, 20);
        for (int64_t i = 0; i < along.count; i++) {
            int64_t at = rows.at[r] + along.at[i];
            if (!is_backward(c)) {
                test_set(dtype, test_at(&inputs[0], at), c->logit ? c->logit(r, i) : level + test_uniform(-4, 4));
                continue;
            }
            double p = test_uniform(0.1, 1.9) / (double)along.count;
            test_set(dtype, test_at(&inputs[0], at), level / 10 + test_uniform(-1, 1));
            test_set(dtype, test_at(&inputs[1], at), c->op == SOFTMAX_BACKWARD ? p : log(p));
        }
    }
}

static element *read_inputs(const softmax_case *c, const test_tensor *inputs, positions rows, positions along)
{
    ptxelem_dtype dtype = (ptxelem_dtype)inputs[0].view.dtype;
    element *elements = calloc((size_t)inputs[0].count, sizeof *elements), *next = elements;
    for (int64_t r = 0; r < rows.count; r++)
        for (int64_t i = 0; i < along.count; i++, next++) {
            next->first = test_get(dtype, test_at(&inputs[0], rows.at[r] + along.at[i]));
            if (is_backward(c)) next->second = test_get(dtype, test_at(&inputs[1], rows.at[r] + along.at[i]));
        }
    return elements;
}

static bool is_close(ptxelem_dtype dtype, long double got, const element *wanted)
{
    if (isnan(wanted->exact)) return isnan(got);
    if (isinf(got)) return got == test_round(dtype, wanted->exact);
    long double rounding = test_ulp(dtype, got) * (ptxelem_dtype_size(dtype) == 2 ? 0.5L : 1);
    return isfinite(wanted->exact) && fabsl(got - wanted->exact) <= wanted->bound + rounding;
}

static void compare(const softmax_case *c, const ptxelem_plan *plan, const test_tensor *output, element *row,
                    positions rows, positions along)
{
    ptxelem_dtype dtype = (ptxelem_dtype)output->view.dtype;
    long double scale = test_round(c->scale_type ? c->scale_type : plan->accumulator, c->scale ? *c->scale : 1);
    for (int64_t r = 0; r < rows.count; r++, row += along.count) {
        (is_backward(c) ? backward_reference : forward_reference)(row, along.count, c->op, scale,
                                                                  errors_of(c, along.count, dtype));
        for (int64_t i = 0; i < along.count; i++) {
            long double got = test_get(dtype, test_at(output, rows.at[r] + along.at[i]));
            if (is_close(dtype, got, &row[i])) continue;
            ck_abort_msg("%s for %s, %ld launches, strategy %d, scale %Lg: row %ld of %ld, element %ld of %ld, is "
                         "%.17Lg; expected %.17Lg within %Lg",
                         plan->launches[0].kernel, plan->launches[0].target, plan->launch_count, plan->strategy, scale,
                         r, rows.count, i, along.count, got, row[i].exact, row[i].bound);
        }
    }
}

static void call(const softmax_case *c, const test_tensor *output, const test_tensor *inputs,
                 const ptxelem_tensor *scale, const ptxelem_options *options)
{
    ptxelem_axes named = {0};
    for (int axis = c->rank - 1; axis >= 0; axis--)
        if (c->axes >> axis & 1) named.axes[named.count++] = axis % 2 ? axis - c->rank : axis;
    const ptxelem_axes *axes = named.count == c->rank ? NULL : &named;
    const ptxelem_tensor *y = &output->view, *first = &inputs[0].view, *second = &inputs[1].view;
    if (is_backward(c))
        OK((c->op == SOFTMAX_BACKWARD ? ptxelem_softmax_backward : ptxelem_log_softmax_backward)(y, first, second, axes,
                                                                                                 scale, options));
    else
        OK((c->op == SOFTMAX ? ptxelem_softmax : ptxelem_log_softmax)(y, first, axes, scale, options));
}

ptxelem_plan check_case(const softmax_case *c)
{
    ptxelem_dtype input_type = is_backward(c) ? c->y_type : c->x_type;
    test_tensor own =
        test_output(is_backward(c) ? c->x_type : c->y_type, c->rank, c->shape, c->strides[0], c->offsets[0]);
    test_tensor inputs[2], *output = c->in_place ? &inputs[0] : &own;
    for (int k = 0; k < 2; k++)
        inputs[k] = test_input(input_type, c->rank, c->shape, c->strides[k + 1], c->offsets[k + 1]);
    positions rows = positions_of(c, ~c->axes), along = positions_of(c, c->axes);
    fill_inputs(c, inputs, rows, along);
    element *elements = read_inputs(c, inputs, rows, along);
    for (int k = 0; k < 2; k++) test_upload(&inputs[k]);
    test_upload(&own);

    test_tensor stored = test_input(c->scale_type ? c->scale_type : PTXELEM_F32, 0, NULL, NULL, 0);
    test_set((ptxelem_dtype)stored.view.dtype, test_at(&stored, 0), c->scale ? *c->scale : 1);
    test_upload(&stored);
    ptxelem_tensor immediate = ptxelem_real(c->scale ? *c->scale : 1);
    const ptxelem_tensor *scale = c->scale_type ? &stored.view : c->scale ? &immediate : NULL;

    ptxelem_plan plan;
    ptxelem_options planning = c->options;
    planning.plan_only = &plan;
    call(c, output, inputs, scale, &planning);
    if (plan.launches[0].cluster && strstr(plan.launches[0].kernel, "_rows"))
        ck_assert_int_eq(plan.launches[0].grid[0], rows.count * plan.launches[0].cluster);
    call(c, output, inputs, scale, &c->options);
    test_download(output);
    compare(c, &plan, output, elements, rows, along);
    for (int k = c->in_place; k < 2; k++) test_unchanged(&inputs[k]);
    for (int n = 0; n < c->repeats; n++) {
        call(c, output, inputs, scale, &c->options);
        test_unchanged(output);
    }

    free(elements);
    free(rows.at);
    free(along.at);
    for (int k = 0; k < 2; k++) test_free(&inputs[k]);
    test_free(&stored);
    test_free(&own);
    return plan;
}
