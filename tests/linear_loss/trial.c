#include "trial.h"

#include <math.h>
#include <stdlib.h>

enum { IMMEDIATE_GAIN = 3 };

/* A value, and how far the arithmetic may be from it before the output is rounded. */
typedef struct {
    long double value, slack;
} estimate;

static ptxelem_dtype arithmetic(const recipe *r) { return r->dtype == PTXELEM_F64 ? PTXELEM_F64 : PTXELEM_F32; }

static bool has(const recipe *r, int index) { return !(r->absent >> index & 1); }

static long double get(const trial *t, int index, int64_t k)
{
    return test_get((ptxelem_dtype)t->at[index].view.dtype, test_at(&t->at[index], k));
}

recipe trial_draw(ptxelem_dtype dtype, int64_t rows, int64_t features, int64_t classes)
{
    recipe r = {dtype, rows, features, classes, .reduction = (ptxelem_loss_reduction)(test_between(0, 3) % 3)};
    r.incoming = (incoming_form)test_between(NO_INCOMING, INCOMING_IN_MEMORY);
    uint64_t bits = test_bits(), more = test_bits();
    r.smoothing = bits & 1 ? 0.25 : 0;
    r.has_probabilities = !(bits & 6);
    r.is_scattered = !(bits & 24);
    r.wide = (unsigned)(bits >> 32);
    r.absent = (unsigned)(more & (1U << BIAS | 1U << WEIGHT)) | (unsigned)(more >> 16 & more >> 32 & 15) % 15;
    r.is_in_place = !(bits & 96) && has(&r, DX);
    return r;
}

static void make(trial *t, int index, ptxelem_dtype dtype, int rank, const int64_t *shape, double low, double high)
{
    int64_t strides[2];
    bool is_scattered = t->is.is_scattered;
    if (is_scattered) test_scatter_strides(strides, rank, shape);
    test_tensor *x = &t->at[index];
    *x = (index <= X ? test_output : test_input)(dtype, rank, shape, is_scattered ? strides : NULL, is_scattered);
    for (int64_t k = 0; k < x->count && index >= OUTPUTS; k++) {
        double value = test_uniform(low, high);
        test_set(dtype, test_at(x, k), test_is_float(dtype) ? value : k % 7 == 5 ? IGNORED : floor(value));
    }
}

static ptxelem_dtype type_of(const recipe *r, int index) { return r->wide >> index & 1 ? arithmetic(r) : r->dtype; }

void trial_make(trial *t, const recipe *r)
{
    t->is = *r;
    const int64_t x[] = {r->rows, r->features}, w[] = {r->classes, r->features}, logits[] = {r->rows, r->classes};
    double reach = 2 / sqrt((double)r->features + 1), classes = (double)r->classes;
    int loss_rank = r->reduction == PTXELEM_LOSS_NONE;
    make(t, LOSS, type_of(r, LOSS), loss_rank, x, 0, 0);
    make(t, DX, type_of(r, DX), 2, x, 0, 0);
    make(t, DW, type_of(r, DW), 2, w, 0, 0);
    make(t, DBIAS, type_of(r, DBIAS), 1, w, 0, 0);
    make(t, X, r->dtype, 2, x, -1, 1);
    make(t, W, r->dtype, 2, w, -reach, reach);
    make(t, BIAS, type_of(r, BIAS), 1, w, -1, 1);
    make(t, WEIGHT, type_of(r, WEIGHT), 1, w, 0.5, 2);
    make(t, INCOMING, type_of(r, INCOMING), loss_rank, x, 1, 4);
    if (r->has_probabilities)
        make(t, TARGETS, r->dtype, 2, logits, 0, 2 / classes);
    else
        make(t, TARGETS, r->wide >> TARGETS & 1 ? PTXELEM_I64 : PTXELEM_I32, 1, x, 0, classes);
}

ptxelem_status trial_call(const trial *t)
{
    const recipe *r = &t->is;
    const ptxelem_tensor *v[TENSORS];
    for (int index = 0; index < TENSORS; index++) v[index] = has(r, index) ? &t->at[index].view : NULL;
    ptxelem_tensor gain = ptxelem_real(IMMEDIATE_GAIN), smoothing = ptxelem_real(r->smoothing);
    const ptxelem_tensor *incoming[] = {NULL, &gain, v[INCOMING]};
    ptxelem_loss_params params = {(int32_t)r->reduction, .incoming = incoming[r->incoming], .weight = v[WEIGHT],
                                  .label_smoothing = &smoothing};
    return ptxelem_linear_cross_entropy(v[LOSS], v[r->is_in_place ? X : DX], v[DW], v[DBIAS], v[X], v[W], v[BIAS],
                                        v[TARGETS], &params, &r->options);
}

ptxelem_plan trial_plan(const trial *t)
{
    ptxelem_plan plan;
    trial planned = *t;
    planned.is.options.plan_only = &plan;
    OK(trial_call(&planned));
    return plan;
}

static long double weight_of(const trial *t, int64_t j) { return has(&t->is, WEIGHT) ? get(t, WEIGHT, j) : 1; }

static bool is_ignored(const trial *t, int64_t i) { return !t->is.has_probabilities && get(t, TARGETS, i) == IGNORED; }

static long double divisor_of(const trial *t)
{
    long double sum = 0;
    for (int64_t i = 0; i < t->is.rows; i++)
        sum += t->is.has_probabilities ? 1 : is_ignored(t, i) ? 0 : weight_of(t, (int64_t)get(t, TARGETS, i));
    return t->is.reduction == PTXELEM_LOSS_MEAN ? sum : 1;
}

/* Gives a row's logits, and returns the most that one may be off by, once it is stored. */
static long double find_logits(long double *logits, const trial *t, int64_t i)
{
    const recipe *r = &t->is;
    long double worst = 0;
    for (int64_t j = 0; j < r->classes; j++) {
        logits[j] = has(r, BIAS) ? get(t, BIAS, j) : 0;
        long double size = fabsl(logits[j]);
        for (int64_t k = 0; k < r->features; k++) {
            long double term = get(t, X, i * r->features + k) * get(t, W, j * r->features + k);
            logits[j] += term;
            size += fabsl(term);
        }
        worst = fmaxl(worst, test_ulp(r->dtype, logits[j]) / 2 + (r->features + 1) * test_ulp(arithmetic(r), size));
    }
    return worst;
}

static void add(estimate *sum, estimate term, long double factor)
{
    sum->value += term.value * factor;
    sum->slack += term.slack * fabsl(factor);
}

/* `expected` has an array for each output. */
static void add_row(estimate **expected, long double *logits, const trial *t, int64_t i, long double share)
{
    const recipe *r = &t->is;
    int64_t own = r->reduction == PTXELEM_LOSS_NONE ? i : 0, n = r->classes;
    long double epsilon = test_ulp(arithmetic(r), 1), *targets = logits + n, exponentials = 0, mass = 0;
    long double drift = 2 * find_logits(logits, t, i) + (r->rows + n + 128) * epsilon;
    long double gain = share * (long double[]){1, IMMEDIATE_GAIN, get(t, INCOMING, own)}[r->incoming];
    for (int64_t j = 0; j < n; j++) {
        long double given = r->has_probabilities ? get(t, TARGETS, i * n + j) : get(t, TARGETS, i) == j;
        targets[j] = weight_of(t, j) * ((1 - (long double)r->smoothing) * given + (long double)r->smoothing / n);
        mass += targets[j];
        exponentials += expl(logits[j]);
    }
    for (int64_t j = 0; j < n; j++) {
        long double surprise = logl(exponentials) - logits[j], odds = mass * expl(-surprise);
        add(&expected[LOSS][own], (estimate){surprise, drift * (1 + surprise)}, share * targets[j]);
        estimate g = {gain * (odds - targets[j]), gain * (drift * odds + (r->rows + n + 128) * epsilon * targets[j])};
        g.slack += test_ulp(r->dtype, g.value) / 2;
        add(&expected[DBIAS][j], g, 1);
        for (int64_t k = 0; k < r->features; k++) {
            add(&expected[DX][i * r->features + k], g, get(t, W, j * r->features + k));
            add(&expected[DW][j * r->features + k], g, get(t, X, i * r->features + k));
        }
    }
}

static void compare(trial *t, int index, const estimate *expected)
{
    const recipe *r = &t->is;
    int place = index == DX && r->is_in_place ? X : index;
    test_download(&t->at[place]);
    for (int64_t k = 0; k < t->at[place].count; k++) {
        long double got = get(t, place, k), value = expected[k].value;
        long double bound = expected[k].slack + test_ulp((ptxelem_dtype)t->at[place].view.dtype, value);
        if (isnan(value) ? !isnan(got) : !(fabsl(got - value) <= bound))
            ck_abort_msg("%s %ld x %ld x %ld, reduction %d, absent %#x, workspace %zu: element %ld of output %d is "
                         "%Lg; expected %Lg within %Lg",
                         ptxelem_dtype_name(r->dtype), r->rows, r->features, r->classes, r->reduction, r->absent,
                         r->options.workspace_bytes, k, index, got, value, bound);
    }
}

void trial_check(trial *t)
{
    estimate *expected[OUTPUTS];
    for (int index = 0; index < OUTPUTS; index++)
        expected[index] = calloc((size_t)t->at[index].count + 1, sizeof(estimate));
    long double divisor = divisor_of(t), *logits = calloc(2 * (size_t)t->is.classes + 1, sizeof *logits);
    for (int64_t i = 0; i < t->is.rows; i++)
        if (!is_ignored(t, i)) add_row(expected, logits, t, i, 1 / divisor);
    if (divisor == 0) expected[LOSS]->value = NAN;
    free(logits);

    for (int index = 0; index < TENSORS; index++) test_upload(&t->at[index]);
    OK(trial_call(t));
    for (int index = 0; index < OUTPUTS; index++) {
        if (has(&t->is, index)) compare(t, index, expected[index]);
        free(expected[index]);
    }
    for (int index = 0; index < TENSORS; index++) test_unchanged(&t->at[index]);
}

void trial_free(trial *t)
{
    for (int index = 0; index < TENSORS; index++) test_free(&t->at[index]);
}
