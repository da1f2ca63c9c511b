#include "reference.h"

#include <math.h>

static void add(estimate *sum, long double term)
{
    sum->value += term;
    sum->size += fabsl(term);
}

static void nll(reference_row *r, const formula *f)
{
    (void)f;
    int64_t t = r->targets[0];
    add(&r->loss, -r->weights[t] * r->x[0][t]);
    add(&r->gradients[0][t], -r->weights[t]);
}

static void cross_entropy(reference_row *r, const formula *f)
{
    long double peak = -INFINITY, total = 0, mass = 0;
    for (int64_t i = 0; i < r->n; i++) peak = fmaxl(peak, r->x[0][i]);
    for (int64_t i = 0; i < r->n; i++) total += expl(r->x[0][i] - peak);
    for (int64_t i = 0; i < r->n; i++) {
        long double q = f->kind == SOFT_CROSS_ENTROPY ? r->x[1][i] : i == r->targets[0];
        long double stake = r->weights[i] * (q * (1 - f->smoothing) + f->smoothing / (long double)r->n);
        if (stake != 0) add(&r->loss, stake * (peak - r->x[0][i] + logl(total)));
        add(&r->gradients[0][i], -stake);
        mass += stake;
    }
    r->loss.size += mass; /* the total's rounding passes through the logarithm */
    for (int64_t i = 0; i < r->n; i++) add(&r->gradients[0][i], mass * expl(r->x[0][i] - peak) / total);
}

static void cosine(reference_row *r, const formula *f)
{
    long double product = 0, squares[2] = {1e-12F, 1e-12F};
    for (int64_t i = 0; i < r->n; i++) {
        product += r->x[0][i] * r->x[1][i];
        for (int k = 0; k < 2; k++) squares[k] += r->x[k][i] * r->x[k][i];
    }
    long double lengths = sqrtl(squares[0] * squares[1]), cos = product / lengths;
    int slope = r->targets[0] == 1 ? -1 : r->targets[0] == -1 && cos >= f->margin;
    r->loss = (estimate){slope * (cos - (slope < 0 ? 1 : f->margin)), 1};
    for (int k = 0; k < 2; k++)
        for (int64_t i = 0; i < r->n; i++) {
            long double toward = r->x[1 - k][i] / lengths, own = r->x[k][i] / squares[k];
            r->gradients[k][i] = (estimate){slope * (toward - cos * own), fabsl(toward) + fabsl(own)};
        }
}

static long double difference(const reference_row *r, const formula *f, int from, int to, int64_t i)
{
    return r->x[from][i] - r->x[to][i] + f->eps;
}

static long double distance(const reference_row *r, const formula *f, int from, int to)
{
    long double sum = 0;
    for (int64_t i = 0; i < r->n; i++) {
        long double d = fabsl(difference(r, f, from, to, i));
        sum = isinf(f->p) ? fmaxl(sum, d) : sum + powl(d, f->p);
    }
    return isinf(f->p) ? sum : powl(sum, 1 / (long double)f->p);
}

/* Adds `share` times the gradient of a distance. */
static void pull(reference_row *r, const formula *f, int from, int to, long double share)
{
    long double whole = distance(r, f, from, to), ties = 0;
    for (int64_t i = 0; i < r->n; i++) ties += fabsl(difference(r, f, from, to, i)) == whole;
    for (int64_t i = 0; i < r->n; i++) {
        long double d = difference(r, f, from, to, i);
        if (d == 0) continue;
        long double slope = isinf(f->p) ? (fabsl(d) == whole) / ties : powl(fabsl(d) / whole, f->p - 1);
        add(&r->gradients[from][i], share * copysignl(slope, d));
        add(&r->gradients[to][i], -share * copysignl(slope, d));
    }
}

static void triplet(reference_row *r, const formula *f)
{
    long double near = distance(r, f, 0, 1), far = distance(r, f, 0, 2),
                across = f->swap ? distance(r, f, 1, 2) : INFINITY;
    long double excess = near + f->margin - fminl(far, across), swapped = across == far ? 0.5L : across < far;
    r->loss = (estimate){fmaxl(excess, 0), near + far + f->margin};
    if (excess < 0) return;
    pull(r, f, 0, 1, 1);
    pull(r, f, 0, 2, swapped - 1);
    pull(r, f, 1, 2, -swapped);
}

/* weight*max(0, margin - x[t] + x[i])^p */
static void add_pair(reference_row *r, int64_t t, int64_t i, long double margin, bool is_squared, long double weight)
{
    long double excess = margin - r->x[0][t] + r->x[0][i], size = margin + fabsl(r->x[0][t]) + fabsl(r->x[0][i]);
    if (excess <= 0) return;
    r->loss.value += weight * excess * (is_squared ? excess : 1);
    r->loss.size += weight * size * (is_squared ? size : 1);
    estimate slope = is_squared ? (estimate){2 * weight * excess, 2 * weight * size} : (estimate){weight, weight};
    r->gradients[0][i].value += slope.value;
    r->gradients[0][t].value -= slope.value;
    r->gradients[0][i].size += slope.size;
    r->gradients[0][t].size += slope.size;
}

static void multi_margin(reference_row *r, const formula *f)
{
    int64_t t = r->targets[0];
    for (int64_t i = 0; i < r->n; i++)
        if (i != t) add_pair(r, t, i, f->margin, f->p == 2, r->weights[t] / (long double)r->n);
}

static void multilabel_margin(reference_row *r, const formula *f)
{
    (void)f;
    int64_t labels = 0;
    while (labels < r->n && r->targets[labels] != -1) labels++;
    for (int64_t i = 0; i < r->n; i++) {
        bool is_target = false;
        for (int64_t j = 0; j < labels; j++) is_target |= r->targets[j] == i;
        for (int64_t j = 0; j < labels && !is_target; j++)
            add_pair(r, r->targets[j], i, 1, false, 1 / (long double)r->n);
    }
}

static void multilabel_soft_margin(reference_row *r, const formula *f)
{
    (void)f;
    for (int64_t i = 0; i < r->n; i++) {
        long double x = r->x[0][i], q = r->x[1][i], weight = r->weights[i] / (long double)r->n;
        add(&r->loss, weight * (q * log1pl(expl(-x)) + (1 - q) * log1pl(expl(x))));
        add(&r->gradients[0][i], weight / (1 + expl(-x)));
        add(&r->gradients[0][i], -weight * q);
    }
}

void reference(reference_row *row, const formula *f)
{
    static void (*const by_kind[])(reference_row *, const formula *) = {
        [NLL] = nll,
        [CROSS_ENTROPY] = cross_entropy,
        [SOFT_CROSS_ENTROPY] = cross_entropy,
        [COSINE] = cosine,
        [TRIPLET] = triplet,
        [MULTI_MARGIN] = multi_margin,
        [MULTILABEL_MARGIN] = multilabel_margin,
        [MULTILABEL_SOFT_MARGIN] = multilabel_soft_margin,
    };
    by_kind[f->kind](row, f);
}
