#include "trial.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

enum { MOST_TERMS_CHECKED = 20000000 }; /* beyond this, columns are checked at intervals */

static test_tensor make_matrices(const recipe *r, bool is_a)
{
    int64_t shape[5], strides[5];
    int rank = 0;
    for (; rank < COUNT(r->batch) && r->batch[rank]; rank++) shape[rank] = r->batch[rank];
    if (is_a && r->shares_a) shape[0] = 1;
    shape[rank++] = r->m;
    shape[rank++] = is_a ? r->m : r->n;
    layout order = is_a ? r->a_layout : r->b_layout;
    int64_t span = 1;
    for (int n = 0; n < rank; n++) {
        int axis = rank - 1 - (n < 2 && order == BY_COLUMNS ? 1 - n : n);
        strides[axis] = span;
        span *= shape[axis];
    }
    if (order == SCATTERED) test_scatter_strides(strides, rank, shape);
    return (is_a ? test_input : test_output)(r->dtype, rank, shape, strides, r->offset);
}

/* Of the lower triangle. */
static double coefficient(const recipe *r, int64_t i, int64_t j)
{
    double sign = test_bits() & 1 ? 1 : -1, huge = r->dtype == PTXELEM_F32 ? FLT_MAX : DBL_MAX;
    double tame = i == j ? sign * test_uniform(1, 2) : sign * test_uniform(0, 1) / sqrt((double)r->m);
    if (r->kind == GRADED) return tame * pow(10, (double)(i * 5 % 13 - 6));
    if (r->kind == RANDOM) return i == j ? tame : sign * test_uniform(0, 20) / sqrt((double)r->m);
    if (r->kind == KAHAN) return i == j ? 1 + test_uniform(0, 0.01) : -40 / (double)r->m;
    if (r->kind == EXTREME && i % 40 == 3) return tame / 2 * (i % 80 == 3 ? 1 / huge : huge);
    return tame;
}

/* The index of a row or a column, in the order of substitution. */
static int64_t in_order(const recipe *r, int64_t i) { return r->is_upper ? r->m - 1 - i : i; }

static void *element_of_a(const trial *t, int64_t entry, int64_t i, int64_t j)
{
    int64_t m = t->is.m;
    return test_at(&t->a, ((entry * m + in_order(&t->is, i)) * m + in_order(&t->is, j)) % t->a.count);
}

static int64_t index_in_b(const recipe *r, int64_t entry, int64_t i, int64_t column)
{
    return (entry * r->m + in_order(r, i)) * r->n + column;
}

static double alpha_of(const recipe *r) { return r->has_alpha ? r->alpha : 1; }

void trial_make(trial *t, const recipe *r)
{
    *t = (trial){*r, .a = make_matrices(r, true), make_matrices(r, false), test_input(r->dtype, 0, NULL, NULL, 0)};
    t->entries = t->b.count / (r->m * r->n);
    t->a.view.fill = r->is_upper ? PTXELEM_UPPER : PTXELEM_LOWER;
    t->a.view.unit_diagonal = r->is_unit;
    test_set(r->dtype, test_at(&t->alpha, 0), r->alpha);
    for (int64_t entry = 0; entry < t->a.count / (r->m * r->m); entry++)
        for (int64_t i = 0; i < r->m; i++)
            for (int64_t j = 0; j < i + !r->is_unit; j++)
                test_set(r->dtype, element_of_a(t, entry, i, j), coefficient(r, i, j));

    t->given = malloc((size_t)t->b.count * sizeof *t->given);
    for (int64_t k = 0; k < t->b.count; k++) {
        int64_t i = in_order(r, k / r->n % r->m);
        double size = r->kind == EXTREME || r->kind == GRADED ? coefficient(r, i, i) / 8 : 1;
        t->given[k] = (double)test_round(r->dtype, size * test_uniform(-1, 1));
        test_set(r->dtype, test_at(&t->b, k), t->given[k]);
    }
}

void trial_upload(const trial *t)
{
    test_upload(&t->a);
    test_upload(&t->b);
    test_upload(&t->alpha);
}

ptxelem_status trial_call(const trial *t)
{
    const recipe *r = &t->is;
    ptxelem_tensor a = r->is_right ? ptxelem_transpose(&t->a.view, PTXELEM_TRANSPOSE) : t->a.view;
    ptxelem_tensor b = r->is_right ? ptxelem_transpose(&t->b.view, PTXELEM_TRANSPOSE) : t->b.view;
    ptxelem_tensor value = r->is_alpha_in_memory ? t->alpha.view : ptxelem_real(r->alpha);
    const ptxelem_tensor *alpha = r->has_alpha ? &value : NULL;
    ptxelem_side side = r->is_right ? PTXELEM_RIGHT : PTXELEM_LEFT;
    if (!r->force.variant && !r->force.most_rows) return ptxelem_trsm(&b, side, alpha, &a, &r->options);
    return pxe_trsm_forced(&b, side, alpha, &a, &r->force, &r->options);
}

void trial_solve(trial *t)
{
    trial_upload(t);
    OK(trial_call(t));
    test_download(&t->b);
}

static double rounded(const recipe *r, double value) { return r->dtype == PTXELEM_F32 ? (float)value : value; }

static void substitute(double *x, const recipe *r, const double *a, const double *b)
{
    for (int64_t i = 0; i < r->m; i++) {
        double residual = rounded(r, alpha_of(r) * b[i]);
        for (int64_t j = 0; j < i; j++) residual = rounded(r, residual - rounded(r, a[i * r->m + j] * x[j]));
        x[i] = rounded(r, residual / a[i * r->m + i]);
    }
}

/* The worst residual of a column, as a share of its terms' magnitudes and what underflow may lose. */
static double backward_error(const recipe *r, const double *a, const double *b, const double *x)
{
    double worst = 0;
    for (int64_t i = 0; i < r->m && !isnan(worst); i++) {
        long double residual = (long double)alpha_of(r) * b[i], size = r->dtype == PTXELEM_F32 ? FLT_MIN : DBL_MIN;
        for (int64_t j = 0; j <= i; j++) {
            long double term = (long double)a[i * r->m + j] * x[j];
            residual -= term;
            size += fabsl(term);
        }
        double error = (double)(fabsl(residual) / size);
        if (!(error <= worst)) worst = error;
    }
    return worst;
}

static void read_triangle(double *a, const trial *t, int64_t entry)
{
    for (int64_t i = 0; i < t->is.m; i++)
        for (int64_t j = 0; j <= i; j++)
            a[i * t->is.m + j] =
                i == j && t->is.is_unit ? 1 : (double)test_get(t->is.dtype, element_of_a(t, entry, i, j));
}

double trial_check(const trial *t)
{
    const recipe *r = &t->is;
    int64_t m = r->m, interval = (t->entries * r->n * m * m / 2 / MOST_TERMS_CHECKED) | 1;
    double *a = calloc((size_t)((m + 2) * m), sizeof *a), *b = a + m * m, *x = b + m, ours = 0, theirs = 0;
    double unit = (r->dtype == PTXELEM_F32 ? FLT_EPSILON : DBL_EPSILON) / 2, bound = (double)(m + 3) * unit;
    if (r->dtype == PTXELEM_F32 && r->options.math == PTXELEM_MATH_MAX_PERFORMANCE) bound += 0x1p-9;
    for (int64_t k = t->entries * r->n - 1, loaded = -1; k >= 0; k -= interval) {
        int64_t entry = k / r->n, column = k % r->n;
        if (entry != loaded) read_triangle(a, t, loaded = entry);
        for (int64_t i = 0; i < m; i++) {
            b[i] = t->given[index_in_b(r, entry, i, column)];
            x[i] = (double)test_get(r->dtype, test_at(&t->b, index_in_b(r, entry, i, column)));
        }
        double error = backward_error(r, a, b, x);
        if (!(error <= bound))
            ck_abort_msg("%s %ld x %ld, kind %d, upper %d, unit %d, right %d, layouts %d and %d, %s: column %ld of "
                         "entry %ld has a residual of %g; the bound is %g",
                         ptxelem_dtype_name(r->dtype), m, r->n, r->kind, r->is_upper, r->is_unit, r->is_right,
                         r->a_layout, r->b_layout, r->force.variant ? r->force.variant->kernel->name : "any kernel",
                         column, entry, error, bound);
        ours = fmax(ours, error);
        substitute(x, r, a, b);
        theirs = fmax(theirs, backward_error(r, a, b, x));
    }
    free(a);
    return ours / theirs;
}

void trial_free(trial *t)
{
    test_free(&t->a);
    test_free(&t->b);
    test_free(&t->alpha);
    free(t->given);
}

double trial_run(const recipe *r)
{
    trial t;
    trial_make(&t, r);
    trial_solve(&t);
    double ratio = trial_check(&t);
    trial_free(&t);
    return ratio;
}

recipe trial_draw(ptxelem_dtype dtype, int64_t m, int64_t n)
{
    uint64_t bits = test_bits();
    recipe r = {dtype, m, n, .is_upper = bits & 1, .is_unit = (bits & 6) == 0, .is_right = bits & 8};
    r.has_alpha = bits & 48;
    r.is_alpha_in_memory = bits & 64;
    r.alpha = (double)test_round(dtype, test_uniform(-2, 2));
    r.a_layout = (layout)test_between(0, LAYOUTS - 1);
    r.b_layout = (layout)test_between(0, LAYOUTS - 1);
    r.offset = bits & 128 ? test_between(1, 3) : 0;
    return r;
}
