/* What a product must give, and how far off its arithmetic may leave it. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "trial.h"

/* The FP8 tensor core drops what lies 13 bits below its largest term, and is relieved of its sum every 128 terms. */
#define FP8_UNIT 0x1p-13
enum { FP8_TERMS = 128, FP8_SPARE = 8 /* for its results, and since it takes a subnormal for larger than it is */ };

static double unit_roundoff(const recipe *r) { return test_part(r->of[LEFT].dtype) == PTXELEM_F64 ? 0x1p-53 : 0x1p-24; }

static bool is_exact(const recipe *r) { return r->data <= SPECIAL; }

/* The error of a*b, as a share of the sum of the magnitudes of its terms. */
static double sum_error(const recipe *r)
{
    ptxelem_dtype input = r->of[LEFT].dtype;
    double terms = (double)r->k * (is_complex(input) ? 2 : 1), rounded = (terms + 2) * unit_roundoff(r);
    double truncated = 2 * rounded;
    bool is_fastest = r->math == PTXELEM_MATH_MAX_PERFORMANCE;
    if (is_exact(r)) return 0;
    if (ptxelem_dtype_size(input) == 1)
        return truncated + FP8_UNIT * (FP8_SPARE + (is_fastest ? terms : fmin(terms, FP8_TERMS)));
    if (ptxelem_dtype_size(input) == 2) return truncated;
    if (test_part(input) == PTXELEM_F64 || r->math == PTXELEM_MATH_DEFAULT) return rounded;
    return is_fastest ? truncated + 2 * 0x1p-10 : truncated;
}

/* One matrix of a batch as real numbers, by rows. A complex a is [re im], and a complex b is [re im; -im re]. */
static double *widen(const product *p, role which, position at)
{
    const operand *x = &p->x[which];
    position shape = shape_of(&p->is, which);
    int64_t height = which == RIGHT ? x->parts : 1, width = shape.on[COLUMN] * x->parts;
    double *values = calloc((size_t)(shape.on[ROW] * height * width) + 1, sizeof *values);
    for (at.on[ROW] = 0; at.on[ROW] < shape.on[ROW]; at.on[ROW]++)
        for (at.on[COLUMN] = 0; at.on[COLUMN] < shape.on[COLUMN]; at.on[COLUMN]++) {
            number value = get(x, x->host, at);
            double *to = values + at.on[ROW] * height * width + at.on[COLUMN] * x->parts;
            to[0] = (double)creall(value);
            if (x->parts == 2) to[1] = (double)cimagl(value);
            if (height == 2) to[width] = -to[1], to[width + 1] = to[0];
        }
    return values;
}

/* A row of a*b, and of |a|*|b|. */
static void multiply(double *restrict sums, double *restrict sizes, const double *a, const double *b, int64_t k,
                     int64_t n)
{
    for (int64_t j = 0; j < n; j++) sums[j] = sizes[j] = 0;
    for (int64_t l = 0; l < k; l++)
        for (int64_t j = 0; j < n; j++) {
            double term = a[l] * b[l * n + j];
            sums[j] += term;
            sizes[j] += fabs(term);
        }
}

static long double long_dot(const double *a, const double *b, int64_t k, int64_t n)
{
    long double sum = 0;
    for (int64_t l = 0; l < k; l++) sum += (long double)a[l] * b[l * n];
    return sum;
}

static number value_or(const product *p, role which, position at, number absent)
{
    return p->x[which].host ? get(&p->x[which], p->x[which].host, at) : absent;
}

static long double magnitude(number z) { return fabsl(creall(z)) + fabsl(cimagl(z)); }

/* Without the NaN that an infinity would make of a zero imaginary part. */
static number times(number factor, number z) { return cimagl(factor) == 0 ? creall(factor) * z : factor * z; }

static long double activate(ptxelem_activation activation, long double x)
{
    if (activation == PTXELEM_RELU) return x < 0 ? 0 : x;
    if (activation == PTXELEM_GELU) return x * erfcl(-x * (long double)M_SQRT1_2l) / 2;
    return x / (1 + expl(-2 * M_2_SQRTPIl * M_SQRT1_2l * (x + 0.044715L * x * x * x)));
}

/* Some number within `allowed` of `wanted` rounds to `got`. */
static bool is_near(ptxelem_dtype dtype, long double got, long double wanted, long double allowed)
{
    if (isfinite(wanted) && fabsl(got - wanted) <= allowed) return true;
    long double nearest = test_round(dtype, isfinite(wanted) ? wanted + copysignl(allowed, got - wanted) : wanted);
    return got == nearest || (isnan(got) && isnan(nearest));
}

typedef struct {
    trial *t;
    product *p;
    int64_t checked, wrong;
    position lowest, highest; /* of the wrong elements */
    double squares;
    char first[256];
} tally;

static void accept_element(operand *x, position at)
{
    size_t offset = offset_of(x, at);
    test_copy(x->host + offset, x->after + offset, (size_t)(x->parts * x->part_bytes));
}

static number compare(tally *s, role which, position at, number wanted, long double allowed)
{
    operand *x = &s->p->x[which];
    number got = get(x, x->after, at);
    accept_element(x, at);
    if (is_near(x->part, creall(got), creall(wanted), allowed) &&
        (x->parts == 1 || is_near(x->part, cimagl(got), cimagl(wanted), allowed)))
        return got;

    if (s->wrong++ == 0) {
        s->lowest = s->highest = at;
        snprintf(s->first, sizeof s->first,
                 "%s[%" PRId64 ",%" PRId64 "] of matrix %" PRId64 ",%" PRId64
                 " is %.10Lg%+.10Lgi; expected %.10Lg%+.10Lgi within %.3Lg",
                 role_names[which], at.on[ROW], at.on[COLUMN], at.on[OUTER], at.on[INNER], creall(got), cimagl(got),
                 creall(wanted), x->parts == 2 ? cimagl(wanted) : 0, allowed);
    }
    for (int axis = ROW; axis < AXES; axis++) {
        if (at.on[axis] < s->lowest.on[axis]) s->lowest.on[axis] = at.on[axis];
        if (at.on[axis] > s->highest.on[axis]) s->highest.on[axis] = at.on[axis];
    }
    return got;
}

static void check_element(tally *s, position at, number sum, long double size, double error_share)
{
    const product *p = s->p;
    const recipe *r = &p->is;
    long double unit = unit_roundoff(r), rounding = is_exact(r) ? 0 : unit * (long double)p->x[OUT].parts;
    number factor = r->alpha == 0 ? 0 : r->alpha * value_or(p, A_SCALE, at, 1) * value_or(p, B_SCALE, at, 1);
    number c = r->beta == 0 ? 0 : times(r->beta, value_or(p, r->of[ADDEND].dtype ? ADDEND : OUT, at, 0));
    number bias = value_or(p, BIAS, at, 0), value = times(factor, sum) + c + bias;
    size = isfinite(size) ? size * magnitude(factor) : 0;

    /* Three factors and two addends may each be rounded, and so may their results. */
    long double allowed = error_share * size + 8 * rounding * (size + magnitude(c) + magnitude(bias));
    if (r->of[BEFORE].dtype) compare(s, BEFORE, at, value, allowed);
    if (r->activation) {
        long double x = creall(value), y = activate(r->activation, x);
        /* gelu's slope is under 1.13. It may be a few ulps off itself, or half of one in a narrow d. */
        if (r->activation != PTXELEM_RELU)
            allowed = 1.13L * allowed + 8 * unit * fabsl(x) + test_ulp(p->x[OUT].part, y) / 2;
        value = y;
    }
    if (r->of[D_SCALE].dtype) {
        number scale = value_or(p, D_SCALE, at, 1);
        value = times(scale, value);
        allowed = allowed * magnitude(scale) + rounding * magnitude(value);
    }
    number got = compare(s, OUT, at, value, allowed);

    double error = size > 0 ? (double)(magnitude(got - value) / size) : 0;
    if (error > s->t->worst) s->t->worst = error;
    s->squares += error * error;
    s->checked++;
}

static void check_matrix(tally *s, position at)
{
    const recipe *r = &s->p->is;
    int64_t parts = s->p->x[LEFT].parts, n = r->n * parts, k = r->alpha == 0 ? 0 : r->k * parts;
    bool needs_long = s->p->x[LEFT].part == PTXELEM_F64 && !is_exact(r);
    double *a = widen(s->p, LEFT, at), *b = widen(s->p, RIGHT, at), error_share = sum_error(r);
    double *sums = calloc(2 * (size_t)n, sizeof *sums), *sizes = sums + n;
    for (at.on[ROW] = 0; at.on[ROW] < r->m; at.on[ROW]++) {
        const double *row = a + at.on[ROW] * k;
        multiply(sums, sizes, row, b, k, n);
        for (at.on[COLUMN] = 0; at.on[COLUMN] < r->n; at.on[COLUMN]++) {
            long double sum[2] = {0}, size = 0;
            for (int64_t part = 0, j = at.on[COLUMN] * parts; part < parts; part++, j++) {
                sum[part] = needs_long ? long_dot(row, b + j, k, n) : sums[j];
                size += sizes[j];
            }
            check_element(s, at, CMPLXL(sum[0], sum[1]), size, error_share);
        }
    }
    free(a);
    free(b);
    free(sums);
}

/* y += x*v, for one matrix of an operand. It goes through x as that lies in memory. */
static void apply(number *y, const product *p, role which, position at, const number *v)
{
    const operand *x = &p->x[which];
    position shape = shape_of(&p->is, which);
    int fast = llabs(x->steps[ROW]) < llabs(x->steps[COLUMN]) ? ROW : COLUMN, slow = ROW + COLUMN - fast;
    for (at.on[slow] = at.on[fast] = 0; at.on[slow] < shape.on[slow]; at.on[slow]++) {
        const unsigned char *element = x->after + offset_of(x, at);
        for (int64_t i = 0; i < shape.on[fast]; i++, element += x->steps[fast]) {
            number *sum = &y[fast == ROW ? i : at.on[ROW]];
            const number *factor = &v[fast == ROW ? at.on[COLUMN] : i];
            if (x->parts == 2)
                *sum += times(*factor, read_element(x, element));
            else
                __real__ *sum += creall(*factor) * test_get(x->part, element);
        }
    }
}

/* d*v = a*(b*v), exactly, for a vector of random integers. */
static void check_by_vector(tally *s, position at)
{
    const recipe *r = &s->p->is;
    number *v = calloc((size_t)(r->n + r->k + 2 * r->m), sizeof *v), *bv = v + r->n, *abv = bv + r->k, *dv = abv + r->m;
    for (int64_t j = 0; j < r->n; j++) v[j] = (long double)test_between(1, 1 << 20);
    apply(bv, s->p, RIGHT, at, v);
    apply(abv, s->p, LEFT, at, bv);
    apply(dv, s->p, OUT, at, v);
    for (at.on[ROW] = 0; at.on[ROW] < r->m; at.on[ROW]++) {
        int64_t i = at.on[ROW];
        if (dv[i] != abv[i])
            fail_trial(s->t, "row %" PRId64 " of matrix %" PRId64 " times a vector is %.20Lg; expected %.20Lg", i,
                       at.on[INNER], creall(dv[i]), creall(abv[i]));
        for (at.on[COLUMN] = 0; at.on[COLUMN] < r->n; at.on[COLUMN]++) accept_element(&s->p->x[OUT], at);
    }
    free(v);
}

bool trial_is_unchanged(trial *t)
{
    for (int i = 0; i < t->count; i++)
        for (role which = 0; which < ROLES; which++) {
            const operand *x = &t->products[i].x[which];
            if (!x->device || memcmp(x->host, x->after, x->bytes) == 0) continue;
            int64_t byte = 0;
            while (x->host[byte] == x->after[byte]) byte++;
            return fail_trial(t,
                              "a stray write to %s of product %d, %" PRId64
                              " bytes from element 0; rows step by %" PRId64 " bytes and columns by %" PRId64,
                              role_names[which], i, byte - (int64_t)x->origin, x->steps[ROW], x->steps[COLUMN]);
        }
    return true;
}

bool trial_check(trial *t)
{
    for (int i = 0; i < t->count; i++) {
        tally s = {.t = t, .p = &t->products[i]};
        const recipe *r = &s.p->is;
        position at = {0}, batch = shape_of(r, OUT);
        if (batch.on[OUTER] * batch.on[INNER] * r->m * r->n == 0) continue;
        batch.on[ROW] = batch.on[COLUMN] = 1;
        do (r->checks_by_vector ? check_by_vector : check_matrix)(&s, at);
        while (advance(&at, batch.on));
        if (s.checked) t->root_mean_square = sqrt(s.squares / (double)s.checked);
        if (s.wrong)
            return fail_trial(t,
                              "%s. %" PRId64 " are wrong, in rows %" PRId64 " to %" PRId64 " and columns %" PRId64
                              " to %" PRId64 " of product %d, which is %" PRId64 "x%" PRId64 "x%" PRId64,
                              s.first, s.wrong, s.lowest.on[ROW], s.highest.on[ROW], s.lowest.on[COLUMN],
                              s.highest.on[COLUMN], i, r->m, r->n, r->k);
    }
    return trial_is_unchanged(t) && !t->failure[0];
}
