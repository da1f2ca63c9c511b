/* Large and odd sizes: the same CBLAS call goes to shim/ in each type, and to netlib's BLAS in double precision. */
#include <dlfcn.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "support/support.h"

enum { ROW_MAJOR = 101, NO_TRANSPOSE = 111, UPPER = 121, NON_UNIT = 131 };
enum { ARENA_BYTES = 80 << 20, SMALL = 67, LONG_VECTOR_FACTOR = 17 };
enum { S, D, C, Z };
enum { X, Y, A, SCALARS, RESULT, OPERANDS };

enum { COPY, SWAP, IAMAX, SCAL, REAL_SCAL, AXPY, ROT, DOT, ASUM, NRM2, GEMV, SYMV, TRMV, TRSV, GER, SYR, SYR2 };

typedef struct {
    int kind, variants;
    const char *names[4]; /* by type */
} routine;

static const routine routines[] = {
    {COPY, 4, {"scopy", "dcopy", "ccopy", "zcopy"}},
    {SWAP, 4, {"sswap", "dswap", "cswap", "zswap"}},
    {IAMAX, 4, {"isamax", "idamax", "icamax", "izamax"}},
    {SCAL, 4, {"sscal", "dscal", "cscal", "zscal"}},
    {REAL_SCAL, 4, {NULL, NULL, "csscal", "zdscal"}},
    {AXPY, 4, {"saxpy", "daxpy", "caxpy", "zaxpy"}},
    {ROT, 4, {"srot", "drot", "csrot", "zdrot"}},
    {DOT, 4, {"sdot", "ddot", "cdotu_sub", "zdotu_sub"}},
    {DOT, 4, {NULL, NULL, "cdotc_sub", "zdotc_sub"}},
    {ASUM, 4, {"sasum", "dasum", "scasum", "dzasum"}},
    {NRM2, 4, {"snrm2", "dnrm2", "scnrm2", "dznrm2"}},
    {GEMV, 6, {"sgemv", "dgemv", "cgemv", "zgemv"}},
    {SYMV, 4, {"ssymv", "dsymv"}},
    {TRMV, 16, {"strmv", "dtrmv"}},
    {TRSV, 16, {"strsv", "dtrsv"}},
    {GER, 4, {"sger", "dger"}},
    {SYR, 4, {"ssyr", "dsyr"}},
    {SYR2, 4, {"ssyr2", "dsyr2"}},
};

typedef struct {
    int kind, parts; /* an element has 2 parts if it is complex */
    int order, uplo, trans, diag, m, n, lda, incx, incy;
} problem;

/* NOLINTBEGIN(bugprone-macro-parentheses): some arguments are types */
#define AS(result, ...) ((result(*)(__VA_ARGS__))function)
#define ARRAY void *, int
#define XS v[X], p.incx
#define YS v[Y], p.incy
#define MATRIX v[A], p.lda
#define CALLER(name, real, scalar, address_of)                                                                         \
    static void name(void *function, problem p, void **v)                                                              \
    {                                                                                                                  \
        real *s = v[SCALARS], *result = v[RESULT];                                                                     \
        scalar alpha = address_of s[0];                                                                                \
        scalar beta = address_of s[2];                                                                                 \
        switch (p.kind) {                                                                                              \
        case COPY:                                                                                                     \
        case SWAP: return AS(void, int, ARRAY, ARRAY)(p.n, XS, YS);                                                    \
        case IAMAX: *result = (real)AS(size_t, int, ARRAY)(p.n, XS); return;                                           \
        case ASUM:                                                                                                     \
        case NRM2: *result = AS(real, int, ARRAY)(p.n, XS); return;                                                    \
        case SCAL: return AS(void, int, scalar, ARRAY)(p.n, alpha, XS);                                                \
        case REAL_SCAL: return AS(void, int, real, ARRAY)(p.n, s[0], XS);                                              \
        case AXPY: return AS(void, int, scalar, ARRAY, ARRAY)(p.n, alpha, XS, YS);                                     \
        case ROT: return AS(void, int, ARRAY, ARRAY, real, real)(p.n, XS, YS, s[0], s[1]);                             \
        case DOT:                                                                                                      \
            if (p.parts == 2) return AS(void, int, ARRAY, ARRAY, void *)(p.n, XS, YS, result);                         \
            *result = AS(real, int, ARRAY, ARRAY)(p.n, XS, YS);                                                        \
            return;                                                                                                    \
        case GEMV:                                                                                                     \
            return AS(void, int, int, int, int, scalar, ARRAY, ARRAY, scalar, ARRAY)(p.order, p.trans, p.m, p.n,       \
                                                                                     alpha, MATRIX, XS, beta, YS);     \
        case SYMV:                                                                                                     \
            return AS(void, int, int, int, real, ARRAY, ARRAY, real, ARRAY)(p.order, p.uplo, p.n, s[0], MATRIX, XS,    \
                                                                            s[1], YS);                                 \
        case TRMV:                                                                                                     \
        case TRSV:                                                                                                     \
            return AS(void, int, int, int, int, int, ARRAY, ARRAY)(p.order, p.uplo, p.trans, p.diag, p.n, MATRIX, XS); \
        case SYR: return AS(void, int, int, int, real, ARRAY, ARRAY)(p.order, p.uplo, p.n, s[0], XS, MATRIX);          \
        default:                                                                                                       \
            return AS(void, int, int, int, real, ARRAY, ARRAY, ARRAY)(p.order, p.kind == GER ? p.m : p.uplo, p.n,      \
                                                                      s[0], XS, YS, MATRIX);                           \
        }                                                                                                              \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

CALLER(call_s, float, float, )
CALLER(call_d, double, double, )
CALLER(call_c, float, void *, &)
CALLER(call_z, double, void *, &)
static void (*const callers[])(void *, problem, void **) = {call_s, call_d, call_c, call_z};

static void *symbol(const char *library, const char *prefix, const char *name)
{
    char whole[32];
    snprintf(whole, sizeof whole, "%s%s", prefix, name);
    void *handle = dlopen(library, RTLD_NOW), *found = handle ? dlsym(handle, whole) : NULL;
    ck_assert_msg(found, "%s", dlerror());
    return found;
}

/* The variant's bits choose the options, so that counting through them gives every combination. */
static problem pose(int kind, int type, int variant, int n)
{
    static const int increments[][2] = {{1, 1}, {-1, 2}, {3, -2}, {-1, -1}, {-2, 1}};
    const int *inc = increments[variant % COUNT(increments)];
    problem p = {.kind = kind, .parts = type < C ? 1 : 2, .m = n, .n = n, .incx = inc[0], .incy = inc[1]};
    p.order = ROW_MAJOR + variant % 2;
    p.uplo = UPPER + variant / 2 % 2;
    p.trans = NO_TRANSPOSE + (kind == GEMV ? variant / 2 : variant / 4 % 2);
    p.diag = NON_UNIT + variant / 8;
    if (kind == GEMV || kind == GER) p.m = n * 2 / 3 | 1;
    p.lda = (p.order == ROW_MAJOR ? p.n : p.m) + 2 * (int)test_between(0, 3);
    if (kind == IAMAX || kind == SCAL || kind == REAL_SCAL || kind == ASUM) p.incx = abs(p.incx); /* as netlib needs */
    return p;
}

/* No part of an input exceeds 1. So a result that sums t products is at most t, and with 3 roundings for its products
 * and scalars it is off by at most (t + 3) t u. That holds for each side, with its own unit roundoff u. */
static double bound(problem p, double u)
{
    if (p.kind <= IAMAX) return 0;
    bool sums = p.kind >= DOT && p.kind <= TRSV;
    double terms = sums ? p.n * p.parts * (p.kind == GEMV ? p.parts : 1) + p.parts : 3;
    /* trsv's diagonal is at least 1/2 and the rest of a row sums to at most 1/4: |A^-1| |A| |x| <= 4 * 5/4 * 4. */
    double size = p.kind == TRSV ? 20 : p.kind == NRM2 ? sqrt(terms) : terms;
    return (terms + 3) * size * (u + DBL_EPSILON / 2);
}

/* Between 1/2 and 1 in magnitude, so that every term matters. The sum of two is exact, so iamax has one answer. */
static double draw(bool single)
{
    uint64_t bits = test_bits();
    double magnitude = 0.5 + (single ? (double)(bits >> 42) * 0x1p-23 : (double)(bits >> 13) * 0x1p-52);
    return magnitude * (1 - 2 * (int)(bits & 1));
}

/* How many numbers are out of bounds, in all the operands and their gaps. The first is described. */
static long mismatches(const routine *r, int type, int variant, int n, char *first, size_t size)
{
    problem p = pose(r->kind, type, variant, n);
    bool single = type == S || type == C;
    int lines = p.kind < GEMV ? 1 : p.order == ROW_MAJOR ? p.m : p.n;
    const int counts[] = {n * abs(p.incx) * p.parts, n * abs(p.incy) * p.parts, lines * p.lda * p.parts, 4, 2};
    void *ours[OPERANDS], *theirs[OPERANDS];
    for (int k = 0; k < OPERANDS; k++) {
        double *wide = theirs[k] = malloc((size_t)counts[k] * sizeof(double));
        ours[k] = malloc((size_t)counts[k] * sizeof(double));
        ck_assert(wide && ours[k]);
        for (int i = 0; i < counts[k]; i++) {
            wide[i] = draw(single);
            if (p.kind == TRSV && k == A && i % (p.lda + 1)) wide[i] /= 4 * n;
            if (single)
                wide[i] = ((float *)ours[k])[i] = (float)wide[i];
            else
                ((double *)ours[k])[i] = wide[i];
        }
    }

    int wide_type = type < C ? D : Z;
    ((void (*)(size_t))symbol(NETLIB_SHIM, "", "reserve"))(ARENA_BYTES);
    callers[type](symbol(NETLIB_SHIM, "cblas_", r->names[type]), p, ours);
    callers[wide_type](symbol(NETLIB_FOLDER "/libblas.so.3", "cblas_", r->names[wide_type]), p, theirs);

    long wrong = 0;
    double allowed = bound(p, (single ? FLT_EPSILON : DBL_EPSILON) / 2);
    for (int k = 0; k < OPERANDS; k++) {
        for (int i = 0; i < counts[k]; i++) {
            double got = single ? ((float *)ours[k])[i] : ((double *)ours[k])[i], want = ((double *)theirs[k])[i];
            if (!(fabs(got - want) <= allowed) && !wrong++)
                snprintf(first, size, "%s, variant %d, n %d: operand %d has %.17g at %d, expected %.17g within %g",
                         r->names[type], variant, n, k, got, i, want, allowed);
        }
        free(ours[k]);
        free(theirs[k]);
    }
    return wrong;
}

/* One variant of each routine and type is at the largest size. */
static int size_for(const routine *r, int type, int variant)
{
    int largest = test_on_gpu() ? 2203 : 1031;
    if (r->kind < GEMV) return variant % 2 ? largest : largest * LONG_VECTOR_FACTOR;
    return variant == type ? largest : (int)test_between(largest / 4, largest / 2) | 1;
}

TEST_LOOP(large_sizes_agree_with_netlib_in_double, COUNT(routines))
{
    const routine *r = &routines[_i];
    char first[256];
    for (int type = S; type <= Z; type++)
        for (int variant = 0; r->names[type] && variant < r->variants; variant++) {
            long wrong = mismatches(r, type, variant, size_for(r, type, variant), first, sizeof first);
            ck_assert_msg(wrong == 0, "%ld wrong; %s", wrong, first);
        }
}
END_TEST

TEST_LOOP(the_comparison_fails_if_results_stay_on_the_device, COUNT(routines))
{
    const routine *r = &routines[_i];
    char first[256];
    int unnoticed = 0;
    setenv("SHIM_DROPS_RESULTS", "1", 1);
    for (int type = S; type <= Z; type++)
        if (r->names[type]) unnoticed += mismatches(r, type, 0, SMALL, first, sizeof first) == 0;
    unsetenv("SHIM_DROPS_RESULTS");
    ck_assert_int_eq(unnoticed, 0);
}
END_TEST
