#include "trial.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { OUTER, INNER, ROW, COLUMN, AXES };
enum { LARGEST_VALUE = 7, VALUES = 2 * LARGEST_VALUE + 1, TEXT_BYTES = 1024 };

static const char *describe(const trial *t)
{
    static const char *const routines[] = {"symm", "trmm", "syrk", "syr2k"}, *const fills[] = {"full", "upper",
                                                                                               "lower"};
    static char text[TEXT_BYTES];
    const recipe *r = &t->is;
    FILE *to = fmemopen(text, sizeof text, "w");
    fprintf(
        to,
        "%s %s %ld x %ld, batch %ld x %ld, %s %s%s, alpha %g, beta %g, math %d, workspace %d, splits %d, cluster %d,",
        routines[r->routine], ptxelem_dtype_name(r->dtype), r->order, r->other, r->batch[0], r->batch[1],
        r->side ? "right" : "left", fills[r->fill], r->has_unit_diagonal ? " unit" : "", r->alpha, r->beta, r->math,
        r->workspace, r->force.splits, r->force.cluster);
    for (const form *f = r->of; f < r->of + MATRICES; f++)
        fprintf(to, " %c%s/%d", "rcs"[f->arrangement], f -> is_skewed ? "+" : "", f->shared_axes);
    for (int i = 0; i < t->plan.launch_count && i < PTXELEM_PLAN_LAUNCHES; i++)
        fprintf(to, " %s<%u>", t->plan.launches[i].kernel, t->plan.launches[i].grid[0]);
    fclose(to);
    return text;
}

static bool is_square(const recipe *r, role x) { return x == (is_update(r->routine) ? OUT : A); }

static bool is_stored(const recipe *r, role x, int64_t row, int64_t column)
{
    if (!is_square(r, x) || r->fill == PTXELEM_FULL) return true;
    return row == column ? !r->has_unit_diagonal : (row > column) == (r->fill == PTXELEM_LOWER);
}

static test_tensor lay_out(const recipe *r, role x)
{
    const form *f = &r->of[x];
    bool is_wide = !is_update(r->routine) && r->side == PTXELEM_RIGHT;
    int64_t shape[AXES] = {r->batch[0], r->batch[1], r->order, r->order}, strides[AXES];
    if (!is_square(r, x)) shape[is_wide ? ROW : COLUMN] = r->other;
    for (int axis = OUTER; axis <= INNER; axis++)
        if (f->shared_axes >> axis & 1) shape[axis] = 1;

    int along = f->arrangement == BY_ROWS ? COLUMN : ROW, across = ROW + COLUMN - along;
    strides[along] = 1;
    strides[across] = f->is_skewed ? shape[along] | 1 : pxe_round_up(shape[along], 8);
    strides[INNER] = strides[across] * shape[across];
    strides[OUTER] = strides[INNER] * (shape[INNER] + f->is_skewed);
    if (f->arrangement == SCATTERED) test_scatter_strides(strides, AXES, shape);
    test_tensor made = (x == OUT ? test_output : test_input)(r->dtype, AXES, shape, strides, f->is_skewed);
    if (is_square(r, x)) {
        made.view.fill = (uint8_t)r->fill;
        made.view.unit_diagonal = r->has_unit_diagonal;
    }
    return made;
}

/* In the host's copy. */
static unsigned char *row_of(const test_tensor *x, int64_t row) { return test_at(x, row * x->view.shape[COLUMN]); }

static void fill(trial *t, role x)
{
    const recipe *r = &t->is;
    test_tensor *tensor = &t->x[x];
    int64_t rows = tensor->view.shape[ROW], columns = tensor->view.shape[COLUMN], size = pxe_dtypes[r->dtype].size;
    int16_t *values = t->values[x] = calloc((size_t)tensor->count + 1, sizeof *values);
    for (int64_t i = 0; i < tensor->count; i++) values[i] = (int16_t)((int)(test_bits() % VALUES) - LARGEST_VALUE);
    double elements[VALUES];
    for (int i = 0; i < VALUES; i++) test_set(r->dtype, &elements[i], i - LARGEST_VALUE);

    bool is_read = x != OUT || r->routine == TRMM ? r->alpha != 0 : r->beta != 0;
    for (int64_t line = 0, i = 0; i < tensor->count; line++) {
        unsigned char *first = row_of(tensor, line);
        for (int64_t row = line % rows, column = 0; column < columns; column++, i++) {
            bool is_kept = is_stored(r, x, row, column);
            if (x == A && is_square(r, x) && (r->fill == PTXELEM_FULL ? row < column : !is_kept))
                values[i] = (int16_t)(r->routine == SYMM ? values[i + (column - row) * (columns - 1)] : row == column);
            if (is_kept ? is_read : x == OUT && column % 2) /* a NaN would hide a stray update */
                memcpy(first + column * tensor->view.strides[COLUMN] * size, &elements[values[i] + LARGEST_VALUE],
                       (size_t)size);
        }
    }
    test_upload(tensor);
}

void trial_make(trial *t, const recipe *r)
{
    *t = (trial){.is = *r, .options = {.math = r->math, .portable = r->portable}};
    for (role x = OUT; x < (r->routine == SYMM || r->routine == SYR2K ? MATRICES : B); x++) {
        t->x[x] = lay_out(r, x);
        fill(t, x);
    }
    for (int i = 0; i < COUNT(t->scalars); i++) {
        double value = i ? r->beta : r->alpha;
        t->scalars[i].view = ptxelem_real(value);
        if (!r->has_device_scalars) continue;
        t->scalars[i] = test_input(pxe_gemm_sum_type(r->dtype), 0, NULL, NULL, 0);
        test_set(pxe_gemm_sum_type(r->dtype), test_at(&t->scalars[i], 0), value);
        test_upload(&t->scalars[i]);
    }
}

ptxelem_status trial_call(const trial *t, const ptxelem_options *options)
{
    const recipe *r = &t->is;
    ptxelem_gemm_problem p = {&t->x[OUT].view, &t->scalars[0].view, &t->x[A].view, &t->x[B].view,
                              .beta = &t->scalars[1].view};
    if (r->routine == SYRK) p.b = NULL;
    if (r->force.variant && is_update(r->routine)) return pxe_syrk_forced(p.b != NULL, &p, &r->force, options);
    if (r->force.variant)
        return (r->routine == SYMM ? pxe_symm_forced : pxe_trmm_forced)(r->side, &p, &r->force, options);
    switch (r->routine) {
    case SYMM: return ptxelem_symm(p.d, r->side, p.alpha, p.a, p.b, p.beta, options);
    case TRMM: return ptxelem_trmm(p.d, r->side, p.alpha, p.a, options);
    case SYRK: return ptxelem_syrk(p.d, p.alpha, p.a, p.beta, options);
    default: return ptxelem_syr2k(p.d, p.alpha, p.a, p.b, p.beta, options);
    }
}

/* A copy of one entry of the batch, or of its transpose. */
static int16_t *entry_of(const trial *t, role x, int64_t entry, bool is_transposed)
{
    const int64_t *shape = t->x[x].view.shape, size = shape[ROW] * shape[COLUMN];
    int64_t own =
        (shape[OUTER] > 1 ? entry / t->is.batch[1] * shape[INNER] : 0) + (shape[INNER] > 1 ? entry % shape[INNER] : 0);
    int16_t *copy = calloc((size_t)size + 1, sizeof *copy);
    for (int64_t row = 0, i = own * size; row < shape[ROW]; row++)
        for (int64_t column = 0; column < shape[COLUMN]; column++, i++)
            copy[is_transposed ? column * shape[ROW] + row : row * shape[COLUMN] + column] = t->values[x][i];
    return copy;
}

static int32_t dot(const int16_t *x, const int16_t *y, int64_t length)
{
    int32_t sum = 0;
    for (int64_t i = 0; i < length; i++) sum += x[i] * y[i];
    return sum;
}

/* Also brings the elements that are right into `expected`, a copy of all the output's bytes before the call. */
static void check_entry(const trial *t, int64_t entry, unsigned char *expected)
{
    const recipe *r = &t->is;
    role other = r->routine == TRMM ? OUT : r->routine == SYRK ? A : B;
    bool is_right = !is_update(r->routine) && r->side == PTXELEM_RIGHT;
    int16_t *left = entry_of(t, is_right ? other : A, entry, false);
    int16_t *right = entry_of(t, is_right ? A : other, entry, !is_update(r->routine));
    const test_tensor *out = &t->x[OUT];
    size_t size = pxe_dtypes[r->dtype].size;
    int64_t rows = out->view.shape[ROW], columns = out->view.shape[COLUMN],
            k = is_update(r->routine) ? r->other : r->order;
    for (int64_t row = 0, i = entry * rows * columns; row < rows; row++) {
        const unsigned char *first = row_of(out, entry * rows + row);
        for (int64_t column = 0; column < columns; column++, i++) {
            if (!is_stored(r, OUT, row, column)) continue;
            int32_t sum = dot(left + row * k, right + column * k, k);
            if (r->routine == SYR2K) sum += dot(right + row * k, left + column * k, k);
            const unsigned char *element = first + column * out->view.strides[COLUMN] * (int64_t)size;
            long double wanted = test_round(r->dtype, r->alpha * sum + r->beta * t->values[OUT][i]);
            if (test_get(r->dtype, element) != wanted)
                ck_abort_msg("element %ld, %ld of entry %ld is %Lg; expected %Lg, in %s", row, column, entry,
                             test_get(r->dtype, element), wanted, describe(t));
            memcpy(expected + (element - out->host), element, size);
        }
    }
    free(left);
    free(right);
}

void trial_check(trial *t)
{
    test_tensor *out = &t->x[OUT];
    unsigned char *expected = memcpy(malloc(out->bytes), out->host, out->bytes);
    if (ptxelem_memcpy(out->host, out->device, out->bytes, NULL) != PTXELEM_OK)
        ck_abort_msg("%s, in %s", ptxelem_last_error()->message, describe(t));
    for (int64_t entry = 0; out->count && entry < t->is.batch[0] * t->is.batch[1]; entry++)
        check_entry(t, entry, expected);
    bool is_intact = memcmp(expected, out->host, out->bytes) == 0;
    free(expected);
    if (!is_intact) ck_abort_msg("a byte outside the output changed, in %s", describe(t));
    for (role x = A; x < MATRICES && t->x[x].device; x++) test_unchanged(&t->x[x]);
}

void trial_free(trial *t)
{
    for (role x = OUT; x < MATRICES; x++) {
        if (t->x[x].device) test_free(&t->x[x]);
        free(t->values[x]);
    }
    for (int i = 0; i < COUNT(t->scalars) && t->is.has_device_scalars; i++) test_free(&t->scalars[i]);
}

static void plan_or_fail(trial *t, ptxelem_status *status)
{
    ptxelem_options options = t->options;
    options.plan_only = &t->plan;
    *status = trial_call(t, &options);
    if (*status != PTXELEM_OK && !(t->is.force.variant && *status == PTXELEM_UNSUPPORTED))
        ck_abort_msg("%s, in %s", ptxelem_last_error()->message, describe(t));
}

bool try_recipe(recipe r, ptxelem_plan *plan)
{
    trial t;
    trial_make(&t, &r);
    ptxelem_status status;
    plan_or_fail(&t, &status);
    test_tensor workspace = {0};
    if (status == PTXELEM_OK && r.workspace != FROM_POOL) {
        int64_t bytes = (int64_t)(r.workspace == MINIMUM ? t.plan.minimum_workspace : t.plan.preferred_workspace);
        if (bytes) workspace = test_input(PTXELEM_U8, 1, &bytes, NULL, 0);
        t.options.workspace = workspace.view.data;
        t.options.workspace_bytes = (size_t)bytes;
        t.options.no_allocate = true;
        plan_or_fail(&t, &status);
    }
    if (status == PTXELEM_OK) {
        if (getenv("LEVEL3_TRACE")) puts(describe(&t));
        if (trial_call(&t, &t.options) != PTXELEM_OK)
            ck_abort_msg("%s, in %s", ptxelem_last_error()->message, describe(&t));
        trial_check(&t);
    }
    if (plan) *plan = t.plan;
    if (workspace.device) test_free(&workspace);
    trial_free(&t);
    return status == PTXELEM_OK;
}

bool launches(const ptxelem_plan *plan, const char *text)
{
    for (int i = 0; i < plan->launch_count && i < PTXELEM_PLAN_LAUNCHES; i++)
        if (strstr(plan->launches[i].kernel, text)) return true;
    return false;
}
