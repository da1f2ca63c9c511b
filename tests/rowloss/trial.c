#include "trial.h"

#include <math.h>
#include <string.h>

const struct test_suite test_suite = {.name = "rowloss", .family = "rowloss"};

problem problem_of(int cell, int64_t outer, int64_t classes, int64_t inner)
{
    static const formula formulas[FORMULAS] = {
        {.kind = NLL},
        {.kind = CROSS_ENTROPY},
        {CROSS_ENTROPY, .smoothing = 0.25},
        {SOFT_CROSS_ENTROPY, .smoothing = 0.125},
        {COSINE, .margin = -0.03125},
        {TRIPLET, .margin = 0.25, .p = 2, .eps = 0x1p-6},
        {TRIPLET, .margin = 0.25, .p = 2, .swap = true},
        {TRIPLET, .margin = 2, .p = 1},
        {TRIPLET, .margin = 0.25, .p = 2.5, .swap = true},
        {TRIPLET, .margin = 0.25, .p = INFINITY, .swap = true},
        {MULTI_MARGIN, .margin = 0.5, .p = 1},
        {MULTI_MARGIN, .margin = 1.5, .p = 2},
        {.kind = MULTILABEL_MARGIN},
        {.kind = MULTILABEL_SOFT_MARGIN},
    };
    return (problem){formulas[cell / TYPES], (ptxelem_dtype)(PTXELEM_F16 + cell % TYPES), outer, classes,
                     .inner = inner};
}

int gradient_count(loss_kind kind) { return kind == TRIPLET ? 3 : kind == COSINE ? 2 : 1; }
bool has_class_indices(loss_kind kind) { return kind == NLL || kind == CROSS_ENTROPY || kind == MULTI_MARGIN; }
bool has_strategies(loss_kind kind) { return kind != NLL && kind != MULTILABEL_MARGIN; }
static bool has_probabilities(loss_kind kind) { return kind == SOFT_CROSS_ENTROPY || kind == MULTILABEL_SOFT_MARGIN; }
static bool has_class_axis(loss_kind kind) { return kind <= SOFT_CROSS_ENTROPY; }

void draw_options(problem *p)
{
    loss_kind kind = p->f.kind;
    p->reduction = (ptxelem_loss_reduction)test_between(0, 2);
    p->incoming = (incoming_form)test_between(0, p->reduction == PTXELEM_LOSS_NONE ? ROW_INCOMING : SCALAR_INCOMING);
    p->weighted = (has_class_indices(kind) || has_probabilities(kind)) && test_between(0, 1);
    p->short_indices = test_between(0, 1);
    p->wide = test_between(0, 1);
    p->in_place = test_between(0, 2) == 0;
    p->unwanted = test_between(0, 1) ? 0 : (unsigned)test_between(0, (2 << gradient_count(kind)) - 2);
}

long double element(const test_tensor *x, int64_t index)
{
    return test_get((ptxelem_dtype)x->view.dtype, test_at(x, index));
}

void set_element(test_tensor *x, int64_t index, long double value)
{
    test_set((ptxelem_dtype)x->view.dtype, test_at(x, index), value);
}

static test_tensor make(const problem *p, bool is_output, ptxelem_dtype dtype, int rank, const int64_t *shape)
{
    int64_t strides[3];
    bool scatters = p->scattered && test_between(0, 2) > 0;
    if (scatters) test_scatter_strides(strides, rank, shape);
    int64_t offset = p->scattered ? test_between(0, 7) : rank == 3 ? p->offset : 0;
    return (is_output ? test_output : test_input)(dtype, rank, shape, scatters ? strides : NULL, offset);
}

static test_tensor filled(test_tensor x, double low, double high)
{
    for (int64_t i = 0; i < x.count; i++) set_element(&x, i, test_uniform(low, high));
    return x;
}

static int64_t draw_index(const problem *p, int64_t position)
{
    const int64_t bad[] = {p->classes, -2, INT32_MIN, p->short_indices ? INT32_MAX : (int64_t)1 << 32};
    if (p->has_bad_targets && test_between(0, 3) == 0) return bad[test_between(0, COUNT(bad) - 1)];
    if (p->f.kind == MULTILABEL_MARGIN && test_between(0, 12) <= position) return -1;
    if (has_class_axis(p->f.kind) && test_between(0, 7) == 0) return IGNORED;
    return test_between(0, 3) ? test_between(0, p->classes - 1) : test_between(0, 1) * (p->classes - 1);
}

static test_tensor make_targets(const problem *p)
{
    int64_t outer = p->broadcasts ? 1 : p->outer;
    ptxelem_dtype dtype = p->short_indices ? PTXELEM_I32 : PTXELEM_I64;
    bool has_lists = p->f.kind == MULTILABEL_MARGIN, has_signs = p->f.kind == COSINE;
    if (has_signs && !p->wide) dtype = p->dtype;
    test_tensor targets = has_lists ? make(p, false, dtype, 3, (int64_t[]){outer, p->classes, p->inner})
                                    : make(p, false, dtype, 2, (int64_t[]){outer, p->inner});
    for (int64_t i = 0; i < targets.count; i++)
        set_element(&targets, i, has_signs ? test_between(0, 4) % 3 * 2 - 1 : draw_index(p, i / p->inner % p->classes));
    return targets;
}

trial trial_make(const problem *p)
{
    trial t = {.p = *p};
    loss_kind kind = p->f.kind;
    int inputs = gradient_count(kind) + has_probabilities(kind);
    const int64_t rows[] = {p->outer, p->inner};
    ptxelem_dtype small = p->wide && p->dtype != PTXELEM_F64 ? PTXELEM_F32 : p->dtype;
    for (int k = 0; k < inputs; k++) {
        bool is_broadcast = p->broadcasts && k > 0 && k == inputs - 1;
        const int64_t shape[] = {is_broadcast ? 1 : p->outer, p->classes, p->inner};
        bool is_wanted = k < gradient_count(kind) && !(p->unwanted >> (k + 1) & 1) && !is_broadcast;
        test_tensor x = make(p, is_wanted && p->in_place, p->dtype, 3, shape);
        t.inputs[k] = k >= gradient_count(kind) ? filled(x, 0, 1 / sqrt((double)p->classes)) : filled(x, -2, 2);
        if (is_wanted) t.gradients[k] = p->in_place ? t.inputs[k] : make(p, true, p->dtype, 3, shape);
    }
    if (kind != TRIPLET && !has_probabilities(kind)) t.targets = make_targets(p);
    if (!(p->unwanted & 1) || !t.gradients[0].host)
        t.loss = make(p, true, small, p->reduction == PTXELEM_LOSS_NONE ? 2 : 0, rows);
    if (p->weighted) t.weights = filled(make(p, false, small, 1, &p->classes), 0.25, 2);
    if (p->incoming >= SCALAR_INCOMING)
        t.incoming = filled(make(p, false, small, p->incoming == ROW_INCOMING ? 2 : 0, rows), -2, 2);
    return t;
}

static const ptxelem_tensor *view_of(const test_tensor *x) { return x->host ? &x->view : NULL; }

/* With the classes where the kind expects them. */
static const ptxelem_tensor *rows_of(ptxelem_tensor *view, const trial *t, const test_tensor *x)
{
    if (!x->host || has_class_axis(t->p.f.kind) || x->view.rank < 3) return view_of(x);
    *view = ptxelem_permute(&x->view, (int[]){0, 2, 1});
    return view;
}

ptxelem_status trial_call(const trial *t, const ptxelem_options *options)
{
    const formula *f = &t->p.f;
    ptxelem_tensor views[2 * MOST_INPUTS + 1], immediate = ptxelem_real(IMMEDIATE_GAIN);
    ptxelem_tensor smoothing = ptxelem_real(f->smoothing), margin = ptxelem_real(f->margin), p = ptxelem_real(f->p),
                   eps = ptxelem_real(f->eps);
    const ptxelem_tensor *dx[MOST_INPUTS], *x[MOST_INPUTS], *loss = view_of(&t->loss);
    const ptxelem_tensor *targets = rows_of(&views[COUNT(views) - 1], t, &t->targets);
    for (int k = 0; k < MOST_INPUTS; k++) {
        dx[k] = rows_of(&views[k], t, &t->gradients[k]);
        x[k] = rows_of(&views[MOST_INPUTS + k], t, &t->inputs[k]);
    }
    ptxelem_loss_params params = {
        .reduction = t->p.reduction,
        .flags = f->swap ? PTXELEM_LOSS_SWAP : 0,
        .incoming = t->p.incoming == IMMEDIATE_INCOMING ? &immediate : view_of(&t->incoming),
        .weight = view_of(&t->weights),
        .label_smoothing = f->smoothing != 0 ? &smoothing : NULL,
        .margin = f->margin != 0 ? &margin : NULL,
        .p = f->p != 0 ? &p : NULL,
        .eps = f->kind == TRIPLET ? &eps : NULL,
    };
    switch (f->kind) {
    case NLL: return ptxelem_nll_loss(loss, dx[0], x[0], targets, &params, options);
    case CROSS_ENTROPY: return ptxelem_cross_entropy(loss, dx[0], x[0], targets, &params, options);
    case SOFT_CROSS_ENTROPY: return ptxelem_cross_entropy(loss, dx[0], x[0], x[1], &params, options);
    case COSINE: return ptxelem_cosine_embedding_loss(loss, dx[0], dx[1], x[0], x[1], targets, &params, options);
    case TRIPLET: return ptxelem_triplet_margin_loss(loss, dx[0], dx[1], dx[2], x[0], x[1], x[2], &params, options);
    case MULTI_MARGIN: return ptxelem_multi_margin_loss(loss, dx[0], x[0], targets, &params, options);
    case MULTILABEL_MARGIN: return ptxelem_multilabel_margin_loss(loss, dx[0], x[0], targets, &params, options);
    default: return ptxelem_multilabel_soft_margin_loss(loss, dx[0], x[0], x[1], &params, options);
    }
}

/* Each allocation once. */
static void for_each_tensor(trial *t, void (*visit)(test_tensor *))
{
    test_tensor *all[] = {&t->loss,      &t->targets,   &t->weights,      &t->incoming,     &t->inputs[0],
                          &t->inputs[1], &t->inputs[2], &t->gradients[0], &t->gradients[1], &t->gradients[2]};
    for (int k = 0; k < COUNT(all) - (t->p.in_place ? MOST_INPUTS : 0); k++)
        if (all[k]->host) visit(all[k]);
}

static void upload(test_tensor *x) { test_upload(x); }

void trial_run(trial *t)
{
    for_each_tensor(t, upload);
    OK(trial_call(t, &t->p.options));
    if (t->loss.host) test_download(&t->loss);
    for (int k = 0; k < MOST_INPUTS; k++) {
        if (t->gradients[k].host) test_download(&t->gradients[k]);
        if (t->inputs[k].host) test_unchanged(&t->inputs[k]);
    }
}

void trial_free(trial *t) { for_each_tensor(t, test_free); }

ptxelem_plan check_problem(const problem *p)
{
    trial t = trial_make(p);
    ptxelem_plan plan;
    ptxelem_options planning = p->options;
    planning.plan_only = &plan;
    OK(trial_call(&t, &planning));
    trial_check(&t);
    trial_free(&t);
    return plan;
}

bool plan_has(const ptxelem_plan *plan, const char *variant)
{
    for (int64_t n = 0; n < plan->launch_count && n < PTXELEM_PLAN_LAUNCHES; n++)
        if (strcmp(strrchr(plan->launches[n].kernel, '_') + 1, variant) == 0) return true;
    return false;
}
