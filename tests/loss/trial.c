#include "loss/trial.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

const struct test_suite test_suite = {"loss", .family = "loss"};

const ptxelem_dtype floats[4] = {PTXELEM_F16, PTXELEM_BF16, PTXELEM_F32, PTXELEM_F64};

enum { FORMULA_ROUNDINGS = 8, SUM_ROUNDINGS = 16 };
static const long double narrow_math_error = 0x1p-16L;

typedef struct {
    const trial *t;
    test_tensor tensors[PLACES];
    ptxelem_tensor immediates[PLACES];
    const ptxelem_tensor *views[PLACES];
    estimate *expected[X];
    int64_t count;
} operands;

trial dense_trial(int kind, ptxelem_dtype dtype, int rank, const int64_t *shape)
{
    trial t = {&kinds[kind], dtype, .rank = rank};
    for (int axis = 0; axis < rank; axis++) t.shape[axis] = shape[axis];
    t.places[WEIGHT].form = t.places[POS_WEIGHT].form = t.places[INCOMING].form = ABSENT;
    return t;
}

static void choose_strides(int64_t *strides, int rank, const int64_t *shape, const placing *how)
{
    int64_t stride = 1;
    for (int n = 0; n < rank; n++) {
        int axis = how->form == TRANSPOSED ? n : rank - 1 - n;
        strides[axis] = stride;
        stride *= shape[axis] + (how->form == PADDED ? 3 : 0);
    }
    if (how->form == SCATTERED) test_scatter_strides(strides, rank, shape);
}

static double draw(const trial *t, int place)
{
    return place < WEIGHT ? t->kind->draw(place, t->flags) : test_uniform(place == INCOMING ? -2 : 0.25, 2);
}

static void make_operand(operands *o, int place)
{
    const trial *t = o->t;
    const placing *how = &t->places[place];
    if (how->form == ABSENT || !has_place(t->kind, place)) return;
    if (how->form == IMMEDIATE) {
        o->immediates[place] = ptxelem_real((float)draw(t, place));
        o->views[place] = &o->immediates[place];
        return;
    }

    uint32_t broadcast = t->places[place == SECOND_GRADIENT ? t->kind->second_input : place].broadcast;
    int rank = (place == LOSS || place == INCOMING) && t->reduction != PTXELEM_LOSS_NONE ? 0 : t->rank;
    int64_t shape[PTXELEM_MAX_RANK], strides[PTXELEM_MAX_RANK];
    for (int axis = 0; axis < rank; axis++) shape[axis] = broadcast >> axis & 1 ? 1 : t->shape[axis];
    choose_strides(strides, rank, shape, how);
    ptxelem_dtype dtype = how->wide && t->dtype != PTXELEM_F64 ? PTXELEM_F32 : t->dtype;
    test_tensor *x = &o->tensors[place];
    *x = (place <= X ? test_output : test_input)(dtype, rank, shape, strides, how->offset);
    for (int64_t i = 0; place >= X && i < x->count; i++) test_set(dtype, test_at(x, i), draw(t, place));
    test_upload(x);
    o->views[place] = &x->view;
}

/* The number of the view's element that an index of the whole shape broadcasts from. */
static int64_t element_for(const trial *t, const ptxelem_tensor *view, int64_t index)
{
    int64_t element = 0, stride = 1;
    for (int axis = view->rank - 1; axis >= 0; index /= t->shape[axis--]) {
        element += index % t->shape[axis] % view->shape[axis] * stride;
        stride *= view->shape[axis];
    }
    return element;
}

static long double value_for(const operands *o, int place, int64_t index)
{
    const ptxelem_tensor *view = o->views[place];
    if (!view) return 1;
    if (view->kind == PTXELEM_IMMEDIATE) return view->as.real[0];
    return test_get(view->dtype, test_at(&o->tensors[place], element_for(o->t, view, index)));
}

static void expect(operands *o)
{
    const trial *t = o->t;
    long double divisor = t->reduction == PTXELEM_LOSS_MEAN        ? o->count
                          : t->reduction == PTXELEM_LOSS_BATCHMEAN ? (t->rank ? t->shape[0] : 1)
                                                                   : 1;
    for (int y = 0; y < X; y++) o->expected[y] = calloc((size_t)o->tensors[y].count + 1, sizeof(estimate));
    point p = {.parameter = t->parameter ? t->parameter : t->kind->default_parameter, .flags = t->flags};
    for (int64_t i = 0; i < o->count; i++) {
        for (int place = X; place < PLACES; place++) p.at[place] = value_for(o, place, i);
        estimate terms[X];
        t->kind->formula(terms, &p);
        for (int y = 0; y < X; y++) {
            if (!o->views[y]) continue;
            long double factor = p.at[WEIGHT] * (y == LOSS ? 1 : p.at[INCOMING]) / divisor;
            estimate *sum = &o->expected[y][element_for(t, o->views[y], i)];
            sum->value += factor * terms[y].value;
            sum->size += fabsl(factor) * terms[y].size;
        }
    }
    if (divisor == 0) o->expected[LOSS]->value = NAN;
}

static void compare(const operands *o, int place, const test_tensor *y)
{
    const trial *t = o->t;
    ptxelem_dtype dtype = y->view.dtype;
    long double unit = t->dtype == PTXELEM_F64 ? 0x1p-53L : 0x1p-24L;
    long double error = unit * (FORMULA_ROUNDINGS + (y->count < o->count ? SUM_ROUNDINGS : 0));
    bool is_wide_loss = place == LOSS && dtype == PTXELEM_F32 && t->reduction == PTXELEM_LOSS_NONE;
    if (ptxelem_dtype_size(t->dtype) == 2 && !is_wide_loss) error += narrow_math_error;
    for (int64_t i = 0; i < y->count; i++) {
        estimate want = o->expected[place][i];
        long double got = test_get(dtype, test_at(y, i)), slack = error * want.size;
        if (got == test_round(dtype, want.value) || (isnan(got) && isnan(want.value))) continue;
        if (!(fabsl(got - want.value) <= test_ulp(dtype, fabsl(want.value) + slack) / 2 + slack))
            ck_abort_msg("%s, %s, %ld elements, reduction %d, flags %u: element %ld of output %d is %.18Lg, not %.18Lg",
                         t->kind->name, ptxelem_dtype_name(t->dtype), o->count, t->reduction, t->flags, i, place, got,
                         want.value);
    }
}

static void call(const operands *o, const ptxelem_options *options)
{
    const trial *t = o->t;
    ptxelem_tensor parameter = ptxelem_real(t->parameter);
    ptxelem_loss_params params = {.reduction = t->reduction, .flags = t->flags};
    OK(call_loss(t->kind, o->views, t->parameter ? &parameter : NULL, params, options));
}

static void run_and_compare(operands *o, const ptxelem_options *options)
{
    call(o, options);
    for (int y = 0; y < X; y++) {
        if (!o->views[y]) continue;
        test_tensor *output = &o->tensors[y == GRADIENT && o->t->in_place ? X : y];
        test_download(output);
        compare(o, y, output);
    }
    for (int turn = 0; turn < 2; turn++) {
        for (int place = 0; place < PLACES; place++)
            if (o->tensors[place].bytes) test_unchanged(&o->tensors[place]);
        if (turn || o->t->in_place) return;
        call(o, options);
    }
}

ptxelem_plan run_trial(const trial *t)
{
    operands o = {t, .count = 1};
    for (int axis = 0; axis < t->rank; axis++) o.count *= t->shape[axis];
    for (int place = 0; place < PLACES; place++) make_operand(&o, place);
    if (t->in_place && o.views[GRADIENT]) o.views[GRADIENT] = o.views[X];
    expect(&o);

    ptxelem_plan plan;
    call(&o, &(ptxelem_options){.plan_only = &plan, .portable = t->portable});
    test_tensor workspace = test_output(PTXELEM_U8, 1, (int64_t[]){(int64_t)plan.preferred_workspace}, NULL, 0);
    run_and_compare(&o, &(ptxelem_options){.workspace = workspace.view.data,
                                           .workspace_bytes = plan.preferred_workspace,
                                           .no_allocate = true,
                                           .portable = t->portable});
    test_download(&workspace);
    test_free(&workspace);
    for (int place = 0; place < PLACES; place++)
        if (o.tensors[place].bytes) test_free(&o.tensors[place]);
    for (int y = 0; y < X; y++) free(o.expected[y]);
    return plan;
}
