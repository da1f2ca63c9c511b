#include "loss/reference.h"

#include <math.h>

static estimate product(long double value) { return (estimate){value, fabsl(value)}; }
static estimate sum(long double a, long double b) { return (estimate){a + b, fabsl(a) + fabsl(b)}; }
static long double sign(long double x) { return (x > 0) - (x < 0); }
static long double softplus(long double x) { return fmaxl(x, 0) + log1pl(expl(-fabsl(x))); }
static long double sigmoid(long double x) { return 1 / (1 + expl(-x)); }

static void mse(estimate *y, const point *p)
{
    long double d = p->at[X] - p->at[SECOND];
    y[LOSS] = product(d * d);
    y[GRADIENT] = product(2 * d);
}

static void l1(estimate *y, const point *p)
{
    long double d = p->at[X] - p->at[SECOND];
    y[LOSS] = product(fabsl(d));
    y[GRADIENT] = product(sign(d));
}

static void smooth_l1(estimate *y, const point *p)
{
    long double d = p->at[X] - p->at[SECOND], beta = p->parameter;
    y[LOSS] = product(fabsl(d) < beta ? d * d / (2 * beta) : fabsl(d) - beta / 2);
    y[GRADIENT] = product(fabsl(d) < beta ? d / beta : sign(d));
}

static void huber(estimate *y, const point *p)
{
    long double d = p->at[X] - p->at[SECOND], delta = p->parameter;
    y[LOSS] = product(fabsl(d) < delta ? d * d / 2 : delta * (fabsl(d) - delta / 2));
    y[GRADIENT] = product(fabsl(d) < delta ? d : delta * sign(d));
}

static void bce(estimate *y, const point *p)
{
    long double x = p->at[X], t = p->at[SECOND];
    y[LOSS] = sum(-t * fmaxl(logl(x), -100), (t - 1) * fmaxl(log1pl(-x), -100));
    y[GRADIENT] = product((x - t) / fmaxl(x * (1 - x), 1e-12F));
}

static void bce_with_logits(estimate *y, const point *p)
{
    long double x = p->at[X], positive = p->at[POS_WEIGHT] * p->at[SECOND], negative = 1 - p->at[SECOND];
    y[LOSS] = sum(positive * softplus(-x), negative * softplus(x));
    y[GRADIENT] = sum(-positive * sigmoid(-x), negative * sigmoid(x));
}

static void kl_div(estimate *y, const point *p)
{
    bool is_log = p->flags & PTXELEM_LOSS_LOG_TARGET;
    long double t = is_log ? expl(p->at[SECOND]) : p->at[SECOND];
    y[LOSS] = t == 0 ? product(0) : sum(t * (is_log ? p->at[SECOND] : logl(t)), -t * p->at[X]);
    y[GRADIENT] = product(-t);
}

static void poisson_nll(estimate *y, const point *p)
{
    long double x = p->at[X], t = p->at[SECOND];
    if (p->flags & PTXELEM_LOSS_RATE_INPUT) {
        y[LOSS] = sum(x, -t * logl(x + p->parameter));
        y[LOSS].size += t; /* from rounding x + eps */
        y[GRADIENT] = sum(1, -t / (x + p->parameter));
    } else {
        y[LOSS] = sum(expl(x), -t * x);
        y[GRADIENT] = sum(expl(x), -t);
    }
    if (!(p->flags & PTXELEM_LOSS_FULL) || t <= 1) return;
    y[LOSS].value += t * logl(t) - t + logl(2 * M_PIl * t) / 2;
    y[LOSS].size += t * logl(t) + t;
}

static void gaussian_nll(estimate *y, const point *p)
{
    long double d = p->at[X] - p->at[SECOND], v = fmaxl(p->at[THIRD], p->parameter);
    long double constant = p->flags & PTXELEM_LOSS_FULL ? logl(2 * M_PIl) / 2 : 0;
    y[LOSS] = sum(logl(v) / 2, d * d / (2 * v) + constant);
    y[GRADIENT] = product(d / v);
    y[SECOND_GRADIENT] = sum(1 / (2 * v), -d * d / (2 * v * v));
}

static void margin_ranking(estimate *y, const point *p)
{
    long double t = p->at[THIRD];
    y[LOSS] = sum(p->parameter, -t * (p->at[X] - p->at[SECOND]));
    y[GRADIENT] = product(y[LOSS].value >= 0 ? -t : 0);
    y[SECOND_GRADIENT] = product(-y[GRADIENT].value);
    y[LOSS].value = fmaxl(y[LOSS].value, 0);
}

static void hinge_embedding(estimate *y, const point *p)
{
    long double x = p->at[X], t = p->at[SECOND];
    y[LOSS] = sum(t != -1 ? x : 0, t != 1 ? fmaxl(p->parameter - x, 0) : 0);
    y[GRADIENT] = product((t != -1) - (t != 1 && x <= p->parameter));
}

/* ---- Inputs. One in eight is a whole number, so that corners and ends are met exactly. ---- */

static double within(double low, double high)
{
    return test_between(0, 7) ? test_uniform(low, high) : (double)test_between((int64_t)ceil(low), (int64_t)high);
}

static double either_sign(void) { return test_between(0, 1) ? 1 : -1; }

#define DRAW(name, value)                                                                                              \
    static double name(__attribute__((unused)) int place, __attribute__((unused)) uint32_t flags) { return value; }

DRAW(numbers, within(-2, 2))
DRAW(fractions, within(0, 1))
DRAW(logits, place == X ? within(-12, 12) : within(0, 1))
DRAW(distributions, place == X || flags ? within(-8, 0) : within(0, 1))
DRAW(counts, place != X ? within(0, 6) : flags & PTXELEM_LOSS_RATE_INPUT ? within(0.01, 5) : within(-4, 3))
DRAW(normals, place == THIRD ? within(0.1, 3) : within(-2, 2))
DRAW(rankings, place == THIRD ? either_sign() : within(-2, 2))
DRAW(distances, place == X ? within(-2, 2) : test_between(0, 15) ? either_sign() : 0)

#define TAKES(field, value) .parameter = offsetof(ptxelem_loss_params, field), .default_parameter = (value)

const loss_kind kinds[KINDS] = {
    {"mse", ptxelem_mse_loss, .formula = mse, .draw = numbers},
    {"l1", ptxelem_l1_loss, .formula = l1, .draw = numbers},
    {"smooth_l1", ptxelem_smooth_l1_loss, .formula = smooth_l1, .draw = numbers, TAKES(beta, 1)},
    {"huber", ptxelem_huber_loss, .formula = huber, .draw = numbers, TAKES(delta, 1)},
    {"bce", ptxelem_bce_loss, .formula = bce, .draw = fractions, .weights = 1},
    {"bce_with_logits", ptxelem_bce_with_logits_loss, .formula = bce_with_logits, .draw = logits, .weights = 2},
    {"kl_div", ptxelem_kl_div_loss, .formula = kl_div, .draw = distributions, .flags = PTXELEM_LOSS_LOG_TARGET},
    {"poisson_nll", ptxelem_poisson_nll_loss, .formula = poisson_nll, .draw = counts, TAKES(eps, 1e-8),
     .flags = PTXELEM_LOSS_RATE_INPUT | PTXELEM_LOSS_FULL},
    {"gaussian_nll", NULL, ptxelem_gaussian_nll_loss, gaussian_nll, normals, TAKES(eps, 1e-6),
     .flags = PTXELEM_LOSS_FULL, .second_input = THIRD},
    {"margin_ranking", NULL, ptxelem_margin_ranking_loss, margin_ranking, rankings, TAKES(margin, 0),
     .second_input = SECOND},
    {"hinge_embedding", ptxelem_hinge_embedding_loss, .formula = hinge_embedding, .draw = distances, TAKES(margin, 1)},
};

bool has_place(const loss_kind *kind, int place)
{
    if (place == SECOND_GRADIENT || place == THIRD) return kind->with_two_gradients;
    return place == WEIGHT || place == POS_WEIGHT ? place - WEIGHT < kind->weights : true;
}

ptxelem_status call_loss(const loss_kind *kind, const ptxelem_tensor *const t[PLACES], const ptxelem_tensor *parameter,
                         ptxelem_loss_params params, const ptxelem_options *options)
{
    params.weight = t[WEIGHT];
    params.pos_weight = t[POS_WEIGHT];
    params.incoming = t[INCOMING];
    if (kind->parameter) *(const ptxelem_tensor **)((char *)&params + kind->parameter) = parameter;
    if (kind->with_one_gradient)
        return kind->with_one_gradient(t[LOSS], t[GRADIENT], t[X], t[SECOND], &params, options);
    return kind->with_two_gradients(t[LOSS], t[GRADIENT], t[SECOND_GRADIENT], t[X], t[SECOND], t[THIRD], &params,
                                    options);
}
