#include "trial.h"

#include <math.h>
#include <stdlib.h>

#include "level2/choose.h"

const struct test_suite test_suite = {.name = "level2", .family = "level2"};

/* Where an update must not write. It is finite, so that adding to it would show. */
#define UNTOUCHED 3

static bool is_complex(ptxelem_dtype dtype) { return test_part(dtype) != dtype; }

ptxelem_dtype real_arithmetic(ptxelem_dtype dtype)
{
    return test_part(dtype) == PTXELEM_F64 ? PTXELEM_F64 : PTXELEM_F32;
}

bool has_type(operation op, ptxelem_dtype dtype)
{
    if (op == TRSV) return dtype == PTXELEM_F32 || dtype == PTXELEM_F64;
    return !is_complex(dtype) || op == GEMV || op == TRMV;
}

bool is_stored(const recipe *r, int64_t row, int64_t column)
{
    if (row == column) return !r->unit_diagonal;
    ptxelem_triangle fill = r->op == SYMV && r->fill == PTXELEM_FULL ? PTXELEM_LOWER : r->fill;
    return fill == PTXELEM_FULL || (fill == PTXELEM_LOWER) == (row > column);
}

number get(const test_tensor *x, int64_t index)
{
    ptxelem_dtype part = test_part((ptxelem_dtype)x->view.dtype);
    const char *element = test_at(x, index);
    if ((int32_t)part == x->view.dtype) return test_get(part, element);
    long double imaginary = test_get(part, element + ptxelem_dtype_size(part));
    return CMPLXL(test_get(part, element), x->view.conjugate ? -imaginary : imaginary);
}

void set(const test_tensor *x, int64_t index, number value)
{
    ptxelem_dtype part = test_part((ptxelem_dtype)x->view.dtype);
    char *element = test_at(x, index);
    test_set(part, element, creall(value));
    if ((int32_t)part != x->view.dtype)
        test_set(part, element + ptxelem_dtype_size(part), x->view.conjugate ? -cimagl(value) : cimagl(value));
}

static long double draw_real(const recipe *r)
{
    return r->columns > MOST_ROUNDED_TERMS ? (long double)test_between(-8, 8) / 8 : test_uniform(-1, 1);
}

static number draw(const recipe *r)
{
    long double real = draw_real(r);
    return is_complex(r->dtype) ? CMPLXL(real, draw_real(r)) : real;
}

static test_tensor make(const recipe *r, bool is_output, int rank, const int64_t *shape, const int64_t *strides,
                        int64_t offset)
{
    int64_t scattered[PTXELEM_MAX_RANK];
    if (r->arrangement == SCATTERED) {
        test_scatter_strides(scattered, rank, shape);
        strides = scattered;
    }
    return (is_output ? test_output : test_input)(r->dtype, rank, shape, strides, offset);
}

static test_tensor make_vector(const recipe *r, bool is_output, int batch_rank, int64_t n, int64_t offset)
{
    int64_t shape[3] = {r->batch[0], r->batch[1]};
    shape[batch_rank] = n;
    return make(r, is_output, batch_rank + 1, shape, NULL, offset);
}

static test_tensor make_matrix(const recipe *r)
{
    int rank = r->batch_rank;
    bool by_rows = r->arrangement == BY_ROWS;
    int64_t shape[4] = {r->batch[0], r->batch[1]}, strides[4], ld = (by_rows ? r->columns : r->rows) + r->padding;
    if (r->shares_a && rank) shape[rank - 1] = 1;
    shape[rank] = r->rows;
    shape[rank + 1] = r->columns;
    strides[rank] = by_rows ? ld : 1;
    strides[rank + 1] = by_rows ? 1 : ld;
    int64_t stride = ld * (by_rows ? r->rows : r->columns);
    for (int axis = rank - 1; axis >= 0; stride *= shape[axis--]) strides[axis] = stride;
    return make(r, r->op >= GER, rank + 2, shape, strides, r->offset);
}

static test_tensor make_scalar(const recipe *r, number value)
{
    if (r->scalars == IMMEDIATE)
        return (test_tensor){.view = is_complex(r->dtype)
                                         ? ptxelem_complex((double)creall(value), (double)cimagl(value))
                                         : ptxelem_real((double)creall(value))};
    test_tensor scalar = test_input(r->scalars == IN_MEMORY ? r->dtype : real_arithmetic(r->dtype), 0, NULL, NULL, 1);
    scalar.view.conjugate = r->conjugates_scalars;
    set(&scalar, 0, value);
    return scalar;
}

static number draw_element(const recipe *r, int64_t row, int64_t column)
{
    if (!is_stored(r, row, column)) return r->op >= GER ? UNTOUCHED : NAN;
    if (r->op != TRSV) return draw(r);
    if (row == column) return test_uniform(1, 2) * (test_bits() & 1 ? 1 : -1);
    return r->ill_conditioned ? draw(r) : draw(r) / sqrtl((long double)r->rows);
}

static void fill_vector(const recipe *r, const test_tensor *x)
{
    for (int64_t i = 0; i < x->count; i++) set(x, i, draw(r));
}

void trial_make(trial *t, const recipe *given)
{
    *t = (trial){.is = *given};
    recipe *r = &t->is;
    bool is_update = r->op >= GER, is_in_place = r->op == TRMV || r->op == TRSV;
    if (is_in_place) r->alpha = 1;
    if (is_in_place || is_update) r->beta = 0;
    if (!is_complex(r->dtype) || r->scalars == IN_MEMORY_AS_REAL_ARITHMETIC) {
        r->alpha = creall(r->alpha);
        r->beta = creall(r->beta);
    }
    t->a = make_matrix(r);
    t->x = make_vector(r, is_in_place, r->shares_x ? 0 : r->batch_rank, is_update ? r->rows : r->columns, r->x_offset);
    t->y = make_vector(r, !is_update, r->batch_rank, is_update ? r->columns : r->rows, 0);
    t->alpha = make_scalar(r, r->alpha);
    t->beta = make_scalar(r, r->beta);
    t->output = is_update ? &t->a : is_in_place ? &t->x : &t->y;
    t->a.view.fill = (uint8_t)r->fill;
    t->a.view.unit_diagonal = r->unit_diagonal;
    t->a.view.conjugate = r->conjugates_a;
    t->x.view.conjugate = r->conjugates_x;
    t->y.view.conjugate = r->conjugates_y;

    if (is_update || r->alpha != 0)
        for (int64_t i = 0; i < t->a.count; i++)
            set(&t->a, i, draw_element(r, i / r->columns % r->rows, i % r->columns));
    if (r->alpha != 0) fill_vector(r, &t->x);
    if ((is_update ? r->alpha : r->beta) != 0) fill_vector(r, &t->y);
}

static route current_route;

__typeof__(pxe_level2_choose_singles) __real_pxe_level2_choose_singles, __wrap_pxe_level2_choose_singles;

bool __wrap_pxe_level2_choose_singles(pxe_level2_choice *choice, const pxe_sink *sink, const pxe_level2_form *a,
                                      int64_t entries)
{
    if (current_route == BY_VECTORS || !__real_pxe_level2_choose_singles(choice, sink, a, entries)) return false;
    choice->is_deep |= current_route == DEEPLY;
    return true;
}

ptxelem_status trial_call(const trial *t)
{
    current_route = t->is.route;
    const ptxelem_tensor *a = &t->a.view, *x = &t->x.view, *y = &t->y.view;
    const ptxelem_tensor *alpha = &t->alpha.view, *beta = &t->beta.view;
    const ptxelem_options *options = &t->is.options;
    switch (t->is.op) {
    case GEMV: return ptxelem_gemv(y, alpha, a, x, beta, options);
    case SYMV: return ptxelem_symv(y, alpha, a, x, beta, options);
    case TRMV: return ptxelem_trmv(x, a, options);
    case TRSV: return ptxelem_trsv(x, a, options);
    case GER: return ptxelem_ger(a, alpha, x, y, options);
    case SYR: return ptxelem_syr(a, alpha, x, options);
    default: return ptxelem_syr2(a, alpha, x, y, options);
    }
}

void trial_run(trial *t)
{
    test_tensor *all[] = {&t->a, &t->x, &t->y, &t->alpha, &t->beta};
    free(t->before);
    t->before = calloc((size_t)t->output->count + 1, sizeof *t->before);
    for (int64_t i = 0; i < t->output->count; i++) t->before[i] = get(t->output, i);
    for (int k = 0; k < COUNT(all); k++)
        if (all[k]->host) test_upload(all[k]);
    OK(trial_call(t));
    test_download(t->output);
    for (int k = 0; k < COUNT(all); k++)
        if (all[k]->host && all[k] != t->output) test_unchanged(all[k]);
}

void trial_free(trial *t)
{
    test_tensor *all[] = {&t->a, &t->x, &t->y, &t->alpha, &t->beta};
    for (int k = 0; k < COUNT(all); k++)
        if (all[k]->host) test_free(all[k]);
    free(t->before);
}

void try_recipe(const recipe *r)
{
    trial t;
    trial_make(&t, r);
    trial_run(&t);
    trial_check(&t);
    trial_free(&t);
}
