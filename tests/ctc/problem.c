#include "problem.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "reference.h"

const struct test_suite test_suite = {.name = "ctc", .family = "ctc"};
const ptxelem_dtype ctc_types[4] = {PTXELEM_F16, PTXELEM_BF16, PTXELEM_F32, PTXELEM_F64};

static const double IMMEDIATE_INCOMING = -2.5;

static test_tensor tensor(const ctc_shape *shape, bool is_output, ptxelem_dtype dtype, int rank, const int64_t *extents)
{
    int64_t strides[3], offset = shape->scattered ? test_between(0, 3) : 0;
    if (shape->scattered) test_scatter_strides(strides, rank, extents);
    return (is_output ? test_output : test_input)(dtype, rank, extents, shape->scattered ? strides : NULL, offset);
}

static test_tensor indices(const ctc_shape *shape, int rank, const int64_t *extents)
{
    return tensor(shape, false, shape->scattered && test_bits() % 2 ? PTXELEM_I32 : PTXELEM_I64, rank, extents);
}

/* Padding is left at -1. */
static void make_targets(ctc_problem *p)
{
    const ctc_shape *shape = &p->shape;
    int64_t total = 0;
    p->input_lengths = indices(shape, !shape->unbatched, &shape->samples);
    p->target_lengths = indices(shape, !shape->unbatched, &shape->samples);
    for (int64_t n = 0; n < shape->samples; n++) {
        int64_t labels = n ? test_between(0, shape->short_targets ? 1 : shape->labels) : shape->labels;
        ctc_set(&p->input_lengths, n, n ? test_between(shape->frames / 2, shape->frames) : shape->frames);
        ctc_set(&p->target_lengths, n, labels);
        total += labels;
    }
    bool is_vector = shape->concatenated || shape->unbatched;
    p->targets = is_vector ? indices(shape, 1, &total) : indices(shape, 2, (int64_t[]){shape->samples, shape->labels});
    for (int64_t n = 0, at = 0; n < shape->samples; n++) {
        if (!is_vector) at = n * shape->labels;
        for (int64_t i = 0; i < ctc_get(&p->target_lengths, n); i++)
            ctc_set(&p->targets, at++, (shape->blank + test_between(1, shape->classes - 1)) % shape->classes);
    }
}

ctc_problem ctc_make(ctc_shape shape)
{
    ctc_problem p = {.shape = shape, .options.portable = shape.portable};
    int64_t extents[] = {shape.frames, shape.unbatched ? shape.classes : shape.samples, shape.classes};
    p.log_probs = tensor(&shape, shape.in_place, shape.dtype, 3 - shape.unbatched, extents);
    p.grad = tensor(&shape, true, shape.dtype, 3 - shape.unbatched, extents);
    for (int64_t i = 0; i < p.log_probs.count; i++)
        ctc_set(&p.log_probs, i, test_uniform(-4, 1) - log((double)shape.classes));
    make_targets(&p);

    ptxelem_dtype type = shape.wide_loss && shape.dtype != PTXELEM_F64 ? PTXELEM_F32 : shape.dtype;
    int rank = shape.reduction == PTXELEM_LOSS_NONE && !shape.unbatched;
    p.loss = tensor(&shape, true, type, rank, &shape.samples);
    p.incoming = tensor(&shape, false, type, rank && shape.incoming == PER_SAMPLE, &shape.samples);
    for (int64_t n = 0; n < p.incoming.count; n++) ctc_set(&p.incoming, n, test_uniform(-3, 3));
    return p;
}

void ctc_free(ctc_problem *p)
{
    test_tensor *all[] = {&p->loss,          &p->grad,           &p->log_probs, &p->targets,
                          &p->input_lengths, &p->target_lengths, &p->incoming};
    for (int k = 0; k < COUNT(all); k++) test_free(all[k]);
}

static test_tensor *grad_of(ctc_problem *p) { return p->shape.in_place ? &p->log_probs : &p->grad; }

void ctc_run(ctc_problem *p)
{
    const ctc_shape *shape = &p->shape;
    const test_tensor *inputs[] = {&p->log_probs, &p->targets, &p->input_lengths, &p->target_lengths, &p->incoming};
    for (int k = 0; k < COUNT(inputs); k++) test_upload(inputs[k]);
    ptxelem_tensor blank = ptxelem_integer(shape->blank), immediate = ptxelem_real(IMMEDIATE_INCOMING);
    const ptxelem_tensor *incoming[] = {NULL, &immediate, &p->incoming.view, &p->incoming.view};
    ptxelem_loss_params params = {
        .reduction = (int32_t)shape->reduction,
        .flags = shape->zero_infinity ? PTXELEM_LOSS_ZERO_INFINITY : 0,
        .incoming = incoming[shape->incoming],
        .blank = shape->blank ? &blank : NULL,
    };
    bool has_loss = shape->outputs != GRAD_ALONE, has_grad = shape->outputs != LOSS_ALONE;
    OK(ptxelem_ctc_loss(has_loss ? &p->loss.view : NULL, has_grad ? &grad_of(p)->view : NULL, &p->log_probs.view,
                        &p->targets.view, &p->input_lengths.view, &p->target_lengths.view, &params, &p->options));
    if (p->options.plan_only) return;
    if (has_loss) test_download(&p->loss);
    if (has_grad) test_download(grad_of(p));
    for (int k = 0; k < COUNT(inputs); k++) test_unchanged(inputs[k]);
}

typedef struct {
    long double value, slack;
} bounded;

/* Each frame rounds a probability a few times, either way, so that its relative error grows as a square root. */
static long double drift(const ctc_shape *shape)
{
    return (4 + 2 * sqrtl(shape->frames)) * (shape->dtype == PTXELEM_F64 ? DBL_EPSILON : FLT_EPSILON);
}

/* The sample's target starts at `*start`, which moves on. False if a length or a label is out of range. */
static bool read_sample(ctc_sample *sample, int64_t *target, const ctc_problem *p, int64_t n, long double *start)
{
    const ctc_shape *shape = &p->shape;
    long double frames = ctc_get(&p->input_lengths, n), labels = ctc_get(&p->target_lengths, n);
    long double first = shape->concatenated ? *start : n * shape->labels;
    *start += labels < 0 ? INFINITY : labels;
    if (frames < 0 || frames > shape->frames || labels < 0) return false;
    if (shape->concatenated ? *start > p->targets.count : labels > shape->labels) return false;
    *sample = (ctc_sample){(int64_t)frames, shape->classes, (int64_t)labels, shape->blank, .target = target};
    for (int64_t i = 0; i < labels; i++) {
        target[i] = (int64_t)ctc_get(&p->targets, (int64_t)first + i);
        if (target[i] < 0 || target[i] >= shape->classes || target[i] == shape->blank) return false;
    }
    return true;
}

static long double incoming_of(const ctc_problem *p, int64_t n)
{
    if (p->shape.incoming >= ONE_IN_MEMORY) return ctc_get(&p->incoming, n % p->incoming.count);
    return p->shape.incoming == IMMEDIATE ? IMMEDIATE_INCOMING : 1;
}

/* Only the alignments that cross the fewest masks count, so a smaller mask gives the same occupancies. Returns the
 * error of logarithms of that size in f64. */
static long double find_masked_occupancies(long double *occupancy, long double *log_probs, const ctc_sample *sample)
{
    for (int64_t i = 0; i < sample->frames * sample->classes; i++) {
        log_probs[i] = fmaxl(log_probs[i], -4000);
        occupancy[i] = 0;
    }
    return ctc_by_recursion(occupancy, sample) * DBL_EPSILON;
}

/* Fills in one sample's part of the gradient, and gives its part of the loss. */
static bounded expect_sample(bounded *grad, const ctc_problem *p, int64_t n, const ctc_sample *sample)
{
    const ctc_shape *shape = &p->shape;
    int64_t count = shape->frames * shape->classes;
    long double *log_probs = calloc((size_t)(2 * count + 1), sizeof *log_probs), *occupancy = log_probs + count;
    for (int64_t i = 0; i < count; i++)
        log_probs[i] = ctc_get(&p->log_probs, ctc_index(shape, i / shape->classes, n, i % shape->classes));
    ctc_sample whole = *sample;
    whole.log_probs = log_probs;
    long double loss = (shape->enumerated ? ctc_by_enumeration : ctc_by_recursion)(occupancy, &whole);

    bool is_zeroed = shape->zero_infinity && loss == INFINITY;
    long double weight = shape->reduction == PTXELEM_LOSS_MEAN ? 1 / (shape->samples * fmaxl(sample->labels, 1)) : 1;
    long double factor = isfinite(loss) ? weight * incoming_of(p, n) : NAN;
    long double exp_error = ptxelem_dtype_size(shape->dtype) == 2 ? 0x1p-17L : drift(shape);
    long double own_error = fabsl(loss) * sqrtl(shape->frames) * LDBL_EPSILON;
    if (shape->has_masks) own_error = find_masked_occupancies(occupancy, log_probs, &whole);
    for (int64_t i = 0; i < (is_zeroed ? 0 : sample->frames * shape->classes); i++) {
        long double probability = expl(log_probs[i]);
        bool is_summed = occupancy[i] > 0 || i % shape->classes == shape->blank;
        grad[ctc_index(shape, i / shape->classes, n, i % shape->classes)] = (bounded){
            factor * (probability - occupancy[i]),
            fabsl(factor) * (exp_error * probability + (is_summed ? drift(shape) + own_error : 0)),
        };
    }
    free(log_probs);
    long double epsilon = shape->dtype == PTXELEM_F64 ? DBL_EPSILON : FLT_EPSILON;
    long double roundings = shape->has_masks ? shape->frames : 4;
    return is_zeroed ? (bounded){0, 0}
                     : (bounded){weight * loss, weight * (drift(shape) + roundings * epsilon * fabsl(loss))};
}

static void compare(const char *name, const test_tensor *x, const bounded *expected)
{
    ptxelem_dtype dtype = (ptxelem_dtype)x->view.dtype;
    for (int64_t i = 0; i < x->count; i++) {
        long double got = ctc_get(x, i), value = expected[i].value;
        if (got == test_round(dtype, value) || (isnan(got) && isnan(value))) continue;
        if (!isfinite(value) || !(fabsl(got - value) <= expected[i].slack + test_ulp(dtype, value) / 2))
            ck_abort_msg("%s %s[%ld] is %.17Lg; expected %.17Lg within %.3Lg", ptxelem_dtype_name(dtype), name, (long)i,
                         got, value, expected[i].slack);
    }
}

void ctc_check(ctc_problem *p)
{
    const ctc_shape *shape = &p->shape;
    bounded *loss = calloc((size_t)(p->loss.count + p->grad.count + 1), sizeof *loss), *grad = loss + p->loss.count;
    int64_t *target = calloc((size_t)p->targets.count + 1, sizeof *target);
    long double start = 0;
    if (shape->samples == 0 && shape->reduction == PTXELEM_LOSS_MEAN) loss->value = NAN;
    for (int64_t n = 0; n < shape->samples; n++) {
        ctc_sample sample;
        bool is_valid = read_sample(&sample, target, p, n, &start);
        bounded part = is_valid ? expect_sample(grad, p, n, &sample) : (bounded){NAN, 0};
        for (int64_t i = 0; !is_valid && i < shape->frames * shape->classes; i++)
            grad[ctc_index(shape, i / shape->classes, n, i % shape->classes)].value = NAN;
        bounded *sum = &loss[shape->reduction == PTXELEM_LOSS_NONE ? n : 0];
        *sum = (bounded){sum->value + part.value, sum->slack + part.slack};
    }
    ctc_run(p);
    if (shape->outputs != GRAD_ALONE) compare("loss", &p->loss, loss);
    if (shape->outputs != LOSS_ALONE) compare("grad", grad_of(p), grad);
    free(target);
    free(loss);
}

void ctc_try(ctc_shape shape)
{
    ctc_problem problem = ctc_make(shape);
    ctc_check(&problem);
    ctc_free(&problem);
}
