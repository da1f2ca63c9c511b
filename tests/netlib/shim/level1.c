/* CBLAS level 1 on ptxelem. For an increment of 0 or less, netlib's scal, asum and iamax do nothing. */
#include "netlib/shim/stage.h"

typedef const ptxelem_tensor *tensor;
typedef ptxelem_status of_one(tensor, tensor, const ptxelem_options *);
typedef ptxelem_status of_two(tensor, tensor, tensor, const ptxelem_options *);

#define X vector(x, dtype, n, incx)
#define Y vector(y, dtype, n, incy)

static void axpy(ptxelem_dtype dtype, int n, const void *alpha, const void *x, int incx, void *y, int incy)
{
    tensor v[] = {Y, scalar(alpha, dtype), X};
    end(ptxelem_axpy(v[0], v[1], v[2], uploaded()));
}

static void scal(ptxelem_dtype dtype, int n, tensor alpha, void *x, int incx)
{
    if (incx <= 0) return;
    tensor v = X;
    end(ptxelem_scal(v, alpha, uploaded()));
}

static void move(of_one *routine, ptxelem_dtype dtype, int n, const void *x, int incx, void *y, int incy)
{
    tensor v[] = {Y, X};
    end(routine(v[0], v[1], uploaded()));
}

static void rot(ptxelem_dtype dtype, int n, void *x, int incx, void *y, int incy, const void *c, const void *s)
{
    ptxelem_dtype real = dtype == PTXELEM_F32 || dtype == PTXELEM_C64 ? PTXELEM_F32 : PTXELEM_F64;
    tensor v[] = {X, Y, scalar(c, real), scalar(s, real)};
    end(ptxelem_rot(v[0], v[1], v[2], v[3], uploaded()));
}

static void dot(of_two *routine, void *result, ptxelem_dtype dtype, int n, const void *x, int incx, const void *y,
                int incy)
{
    tensor v[] = {element(result, dtype), X, Y};
    end(routine(v[0], v[1], v[2], uploaded()));
}

static void reduce(of_one *routine, tensor result, ptxelem_dtype dtype, int n, const void *x, int incx)
{
    if (incx <= 0 && routine != ptxelem_nrm2) return;
    tensor v = X;
    end(routine(result, v, uploaded()));
}

/* NOLINTBEGIN(bugprone-macro-parentheses): some arguments are types */
#define REDUCTION(name, routine, result, result_dtype, dtype)                                                          \
    CBLAS(result, name, int n, const void *x, int incx)                                                                \
    {                                                                                                                  \
        result value = 0;                                                                                              \
        begin(__func__);                                                                                               \
        reduce(routine, element(&value, result_dtype), dtype, n, x, incx);                                             \
        return value;                                                                                                  \
    }

#define EVERY_TYPE(t, norm_prefix, dtype, real, real_dtype)                                                            \
    CBLAS(void, t##copy, int n, const void *x, int incx, void *y, int incy)                                            \
    {                                                                                                                  \
        begin(__func__);                                                                                               \
        move(ptxelem_copy, dtype, n, x, incx, y, incy);                                                                \
    }                                                                                                                  \
    CBLAS(void, t##swap, int n, void *x, int incx, void *y, int incy)                                                  \
    {                                                                                                                  \
        begin(__func__);                                                                                               \
        move(ptxelem_swap, dtype, n, x, incx, y, incy);                                                                \
    }                                                                                                                  \
    REDUCTION(norm_prefix##nrm2, ptxelem_nrm2, real, real_dtype, dtype)                                                \
    REDUCTION(norm_prefix##asum, ptxelem_asum, real, real_dtype, dtype)                                                \
    REDUCTION(i##t##amax, ptxelem_iamax, size_t, PTXELEM_I64, dtype)

#define SCAL_BY_REAL(name, dtype, real, real_dtype)                                                                    \
    CBLAS(void, name, int n, real alpha, void *x, int incx)                                                            \
    {                                                                                                                  \
        begin(__func__);                                                                                               \
        scal(dtype, n, scalar(&alpha, real_dtype), x, incx);                                                           \
    }

#define ROT(name, dtype, real)                                                                                         \
    CBLAS(void, name, int n, void *x, int incx, void *y, int incy, real c, real s)                                     \
    {                                                                                                                  \
        begin(__func__);                                                                                               \
        rot(dtype, n, x, incx, y, incy, &c, &s);                                                                       \
    }

#define REAL_TYPE(t, dtype, real)                                                                                      \
    EVERY_TYPE(t, t, dtype, real, dtype)                                                                               \
    SCAL_BY_REAL(t##scal, dtype, real, dtype)                                                                          \
    CBLAS(void, t##axpy, int n, real alpha, const void *x, int incx, void *y, int incy)                                \
    {                                                                                                                  \
        begin(__func__);                                                                                               \
        axpy(dtype, n, &alpha, x, incx, y, incy);                                                                      \
    }                                                                                                                  \
    ROT(t##rot, dtype, real)                                                                                           \
    CBLAS(real, t##dot, int n, const void *x, int incx, const void *y, int incy)                                       \
    {                                                                                                                  \
        real value = 0;                                                                                                \
        begin(__func__);                                                                                               \
        dot(ptxelem_dot, &value, dtype, n, x, incx, y, incy);                                                          \
        return value;                                                                                                  \
    }

#define COMPLEX_DOT(name, routine, dtype)                                                                              \
    CBLAS(void, name, int n, const void *x, int incx, const void *y, int incy, void *result)                           \
    {                                                                                                                  \
        begin(__func__);                                                                                               \
        dot(routine, result, dtype, n, x, incx, y, incy);                                                              \
    }

#define COMPLEX_TYPE(t, r, dtype, real, real_dtype)                                                                    \
    EVERY_TYPE(t, r##t, dtype, real, real_dtype)                                                                       \
    SCAL_BY_REAL(t##r##scal, dtype, real, real_dtype)                                                                  \
    ROT(t##r##rot, dtype, real)                                                                                        \
    COMPLEX_DOT(t##dotu_sub, ptxelem_dotu, dtype)                                                                      \
    COMPLEX_DOT(t##dotc_sub, ptxelem_dotc, dtype)                                                                      \
    CBLAS(void, t##axpy, int n, const void *alpha, const void *x, int incx, void *y, int incy)                         \
    {                                                                                                                  \
        begin(__func__);                                                                                               \
        axpy(dtype, n, alpha, x, incx, y, incy);                                                                       \
    }                                                                                                                  \
    CBLAS(void, t##scal, int n, const void *alpha, void *x, int incx)                                                  \
    {                                                                                                                  \
        begin(__func__);                                                                                               \
        scal(dtype, n, scalar(alpha, dtype), x, incx);                                                                 \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

REAL_TYPE(s, PTXELEM_F32, float)
REAL_TYPE(d, PTXELEM_F64, double)
COMPLEX_TYPE(c, s, PTXELEM_C64, float, PTXELEM_F32)
COMPLEX_TYPE(z, d, PTXELEM_C128, double, PTXELEM_F64)

/* xccblat1 tests cblas_cscal by calling the Fortran routine. */
void cscal_(const int *n, const void *alpha, void *x, const int *incx);
void cscal_(const int *n, const void *alpha, void *x, const int *incx) { cblas_cscal(*n, alpha, x, *incx); }
