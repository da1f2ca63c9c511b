/* Holding a trial's results against the reference, row by row. */
#include <math.h>
#include <stdlib.h>

#include "trial.h"

typedef struct {
    estimate *losses, *gradients[MOST_INPUTS]; /* before the gain and the mean */
    bool *is_ignored;
    long double divisor;
} expectation;

static void *zeros(int64_t count, size_t size)
{
    void *memory = calloc((size_t)count + 1, size);
    ck_assert_ptr_nonnull(memory);
    return memory;
}

static int64_t index_of(const problem *p, int64_t row, int64_t class)
{
    return (row / p->inner * p->classes + class) * p->inner + row % p->inner;
}

/* Reads the row's targets. */
static bool has_bad_target(reference_row *r, const trial *t, int64_t row)
{
    const test_tensor *targets = &t->targets;
    if (t->p.f.kind != MULTILABEL_MARGIN) {
        if (targets->host) r->targets[0] = (int64_t)element(targets, row % targets->count);
        return has_class_indices(t->p.f.kind) && (r->targets[0] < 0 || r->targets[0] >= r->n);
    }
    for (int64_t i = 0; i < r->n; i++) {
        r->targets[i] = (int64_t)element(targets, index_of(&t->p, row, i) % targets->count);
        if (r->targets[i] == -1) break;
        if (r->targets[i] < 0 || r->targets[i] >= r->n) return true;
    }
    return false;
}

static void expect_row(expectation *e, reference_row *r, const trial *t, int64_t row)
{
    const problem *p = &t->p;
    bool ignores = p->f.kind == NLL || p->f.kind == CROSS_ENTROPY;
    for (int k = 0; k < MOST_INPUTS; k++) {
        r->gradients[k] = e->gradients[k] + row * r->n;
        for (int64_t i = 0; i < r->n && t->inputs[k].host; i++)
            r->x[k][i] = element(&t->inputs[k], index_of(p, row, i) % t->inputs[k].count);
    }
    r->loss = (estimate){0, 0};
    bool is_bad = has_bad_target(r, t, row);
    e->is_ignored[row] = ignores && r->targets[0] == IGNORED;
    e->divisor += !ignores ? 1 : is_bad ? 0 : r->weights[r->targets[0]];
    if (e->is_ignored[row]) return;
    if (is_bad) {
        r->loss.value = NAN;
        for (int64_t i = 0; i < r->n; i++) r->gradients[0][i].value = NAN;
    } else {
        reference(r, &p->f);
    }
    e->losses[row] = r->loss;
}

static expectation expect(const trial *t, int64_t rows)
{
    int64_t n = t->p.classes;
    expectation e = {zeros(rows, sizeof(estimate)), .is_ignored = zeros(rows, sizeof(bool))};
    reference_row r = {n, .weights = zeros(n, sizeof(long double)), .targets = zeros(n, sizeof(int64_t))};
    for (int k = 0; k < MOST_INPUTS; k++) {
        e.gradients[k] = zeros(rows * n, sizeof(estimate));
        r.x[k] = zeros(n, sizeof(long double));
    }
    for (int64_t i = 0; i < n; i++) r.weights[i] = t->weights.host ? element(&t->weights, i) : 1;
    for (int64_t row = 0; row < rows; row++) expect_row(&e, &r, t, row);
    if (t->p.reduction != PTXELEM_LOSS_MEAN) e.divisor = 1;
    for (int k = 0; k < MOST_INPUTS; k++) free(r.x[k]);
    free(r.weights);
    free(r.targets);
    return e;
}

/* Half an ulp of the output, and some roundings of the terms. A narrow result may come from the cheaper functions. */
static void compare(const trial *t, const test_tensor *y, int64_t index, estimate wanted, long double scale)
{
    ptxelem_dtype dtype = (ptxelem_dtype)y->view.dtype;
    long double roundings = 16 + sqrtl((long double)t->p.classes) / 2;
    long double slack = dtype == PTXELEM_F64   ? roundings * 0x1p-53L
                        : dtype == PTXELEM_F32 ? roundings * 0x1p-24L
                                               : 0x1p-15L;
    long double value = wanted.value * scale, got = element(y, index);
    long double bound = test_ulp(dtype, value) / 2 + slack * fabsl(wanted.size * scale);
    if (fabsl(got - value) <= bound || got == test_round(dtype, value) || (isnan(got) && isnan(value))) return;
    ck_abort_msg("kind %d, %s [%ld, %ld, %ld]: element %ld of %s is %.18Lg; expected %.18Lg within %Lg", t->p.f.kind,
                 ptxelem_dtype_name(t->p.dtype), t->p.outer, t->p.classes, t->p.inner, index,
                 y == &t->loss ? "the loss" : "a gradient", got, value, bound);
}

static void compare_gradients(const trial *t, const expectation *e, int64_t row)
{
    const problem *p = &t->p;
    long double gain = p->incoming == IMMEDIATE_INCOMING ? IMMEDIATE_GAIN : 1;
    if (t->incoming.host) gain = element(&t->incoming, row % t->incoming.count);
    gain = e->is_ignored[row] ? 0 : gain / e->divisor;
    for (int k = 0; k < MOST_INPUTS; k++)
        for (int64_t i = 0; i < p->classes && t->gradients[k].host; i++)
            compare(t, &t->gradients[k], index_of(p, row, i), e->gradients[k][row * p->classes + i], gain);
}

void trial_check(trial *t)
{
    int64_t rows = t->p.outer * t->p.inner;
    expectation e = expect(t, rows);
    trial_run(t);
    estimate total = {0, 0};
    for (int64_t row = 0; row < rows; row++) {
        compare_gradients(t, &e, row);
        total = (estimate){total.value + e.losses[row].value, total.size + e.losses[row].size};
        if (t->loss.host && t->p.reduction == PTXELEM_LOSS_NONE) compare(t, &t->loss, row, e.losses[row], 1);
    }
    if (t->loss.host && t->p.reduction != PTXELEM_LOSS_NONE) compare(t, &t->loss, 0, total, 1 / e.divisor);
    for (int k = 0; k < MOST_INPUTS; k++) free(e.gradients[k]);
    free(e.losses);
    free(e.is_ignored);
}
