#include "reduce/reference.h"

#include <float.h>
#include <math.h>

const char *const operation_names[OPERATIONS] = {
    "sum",     "mean", "prod", "max",      "min",     "max with indices", "min with indices",
    "max_abs", "any",  "all",  "var_mean", "norm_l1", "norm_l2",          "logsumexp",
};

bool takes(operation op, ptxelem_dtype dtype)
{
    if (dtype == PTXELEM_E4M3 || dtype == PTXELEM_E5M2) return op == MAX_ABS;
    if (dtype == PTXELEM_MASK) return op == SUM || op == ANY || op == ALL;
    if (is_complex(dtype)) return op == SUM || op == MEAN;
    return test_is_float(dtype) || op < VAR_MEAN;
}

ptxelem_dtype output_type(operation op, ptxelem_dtype dtype, bool wide)
{
    if (op == ANY || op == ALL) return PTXELEM_MASK;
    if (dtype == PTXELEM_MASK) return PTXELEM_I64;
    if (!wide || is_complex(dtype) || dtype == PTXELEM_F64) return dtype;
    if (test_is_float(dtype)) return PTXELEM_F32;
    return dtype <= PTXELEM_I64 ? PTXELEM_I64 : PTXELEM_U64;
}

ptxelem_status call(operation op, const ptxelem_tensor *first, const ptxelem_tensor *second, const ptxelem_tensor *x,
                    const ptxelem_axes *axes, const ptxelem_options *options)
{
    switch (op) {
    case SUM: return ptxelem_sum(first, x, axes, options);
    case MEAN: return ptxelem_mean(first, x, axes, options);
    case PROD: return ptxelem_prod(first, x, axes, options);
    case MAX:
    case MAX_INDEXED:
        return first ? ptxelem_reduce_max(first, second, x, axes, options) : ptxelem_argmax(second, x, axes, options);
    case MIN:
    case MIN_INDEXED:
        return first ? ptxelem_reduce_min(first, second, x, axes, options) : ptxelem_argmin(second, x, axes, options);
    case MAX_ABS: return ptxelem_max_abs(first, x, axes, options);
    case ANY: return ptxelem_any(first, x, axes, options);
    case ALL: return ptxelem_all(first, x, axes, options);
    case VAR_MEAN: return ptxelem_var_mean(first, second, x, axes, 1, options);
    case NORM_L1: return ptxelem_norm_l1(first, x, axes, options);
    case NORM_L2: return ptxelem_norm_l2(first, x, axes, options);
    default: return ptxelem_logsumexp(first, x, axes, options);
    }
}

static long double integer_result(operation op, ptxelem_dtype dtype, const long double *x, int64_t n)
{
    uint64_t total = op == PROD;
    for (int64_t i = 0; i < n; i++) {
        uint64_t bits = x[i] < 0 ? (uint64_t)(int64_t)x[i] : (uint64_t)x[i];
        total = op == PROD ? total * bits : total + (dtype == PTXELEM_MASK ? bits != 0 : bits);
    }
    if (op != MEAN) return total;
    uint64_t unsigned_mean = total / (uint64_t)n;
    int64_t signed_mean = (int64_t)total / n;
    return dtype > PTXELEM_I64 ? (long double)unsigned_mean : (long double)signed_mean;
}

static int64_t first_best(const long double *x, int64_t n, int sign)
{
    int64_t best = 0;
    for (int64_t i = 1; i < n && !isnan(x[best]); i++)
        if (isnan(x[i]) || sign * x[i] > sign * x[best]) best = i;
    return best;
}

static long double sum_of(const long double *x, int64_t n, long double (*term)(long double), long double shift)
{
    long double total = 0;
    for (int64_t i = 0; i < n; i++) total += term(x[i] - shift);
    return total;
}

static long double itself(long double x) { return x; }
static long double square(long double x) { return x * x; }
static long double truth(long double x) { return x != 0; }

void expect(expectation results[2], operation op, ptxelem_dtype dtype, const long double *x, int64_t n)
{
    /* The trials' sums are exact. Other rounding errors add up like a random walk, along a chain of n/4 at most. */
    long double epsilon = test_part(dtype) == PTXELEM_F64 ? DBL_EPSILON : FLT_EPSILON;
    long double drift = epsilon * (4 + sqrtl(n) / 2), y = 0, bound = 0;
    if (op <= PROD && !test_is_float(test_part(dtype))) {
        results[0] = (expectation){integer_result(op, dtype, x, n), 0};
        return;
    }
    switch (op) {
    case SUM: y = sum_of(x, n, itself, 0); break;
    case MEAN: y = sum_of(x, n, itself, 0) / n, bound = epsilon * fabsl(y); break;
    case PROD:
        y = 1;
        for (int64_t i = 0; i < n; i++) y *= x[i];
        bound = 8 * epsilon * fabsl(y);
        break;
    case MAX:
    case MIN:
    case MAX_INDEXED:
    case MIN_INDEXED:
        results[1] = (expectation){first_best(x, n, op == MAX || op == MAX_INDEXED ? 1 : -1), 0};
        y = x[(int64_t)results[1].value];
        break;
    case MAX_ABS:
        y = fabsl(x[first_best(x, n, 1)]);
        if (-x[first_best(x, n, -1)] > y) y = -x[first_best(x, n, -1)];
        break;
    case ANY: y = sum_of(x, n, truth, 0) > 0; break;
    case ALL: y = sum_of(x, n, truth, 0) == n; break;
    case VAR_MEAN: {
        long double mean = sum_of(x, n, itself, 0) / n, squares = sum_of(x, n, square, mean);
        results[1] = (expectation){mean, epsilon * fabsl(mean) + drift * sqrtl(squares / n)};
        y = squares / (n - 1), bound = 8 * drift * y; /* the first pivot is an element, and may be an outlier */
        break;
    }
    case NORM_L1: y = sum_of(x, n, fabsl, 0); break;
    case NORM_L2: y = sqrtl(sum_of(x, n, square, 0)), bound = drift * y; break;
    default: {
        long double peak = x[first_best(x, n, 1)];
        y = isfinite(peak) ? peak + logl(sum_of(x, n, expl, peak)) : peak;
        bound = 2 * drift + 2 * epsilon * (fabsl(y) + fabsl(peak));
    }
    }
    results[0] = (expectation){y, bound};
}
