/* CBLAS level 2 on ptxelem. */
#include "netlib/shim/matrices.h"

typedef ptxelem_status product(tensor, tensor, tensor, tensor, tensor, const ptxelem_options *);
typedef ptxelem_status in_place(tensor, tensor, const ptxelem_options *);

static void multiply(product *routine, ptxelem_tensor a, const void *alpha, const void *x, int incx, const void *beta,
                     void *y, int incy)
{
    ptxelem_dtype dtype = (ptxelem_dtype)a.dtype;
    int m = (int)a.shape[0], k = (int)a.shape[1];
    if (a.kind == PTXELEM_MEMORY && k == 0) return; /* netlib leaves y as it is, where ptxelem scales it by beta */
    tensor v[] = {vector(y, dtype, m, incy), scalar(alpha, dtype), staged(a), vector(x, dtype, k, incx),
                  scalar(beta, dtype)};
    end(routine(v[0], v[1], v[2], v[3], v[4], uploaded()));
}

static void apply_triangle(in_place *routine, ptxelem_tensor a, int trans, int diag, void *x, int incx)
{
    a.unit_diagonal = diag == UNIT;
    tensor v[] = {vector(x, (ptxelem_dtype)a.dtype, (int)a.shape[0], incx), staged(transposed(a, trans))};
    end(routine(v[0], v[1], uploaded()));
}

/* syr if there is no y, and otherwise ger or syr2. */
static void update(ptxelem_tensor a, const void *alpha, const void *x, int incx, const void *y, int incy)
{
    ptxelem_dtype dtype = (ptxelem_dtype)a.dtype;
    tensor v[] = {staged(a), scalar(alpha, dtype), vector(x, dtype, (int)a.shape[0], incx),
                  y ? vector(y, dtype, (int)a.shape[1], incy) : NULL};
    if (y)
        end((a.fill == PTXELEM_FULL ? ptxelem_ger : ptxelem_syr2)(v[0], v[1], v[2], v[3], uploaded()));
    else
        end(ptxelem_syr(v[0], v[1], v[2], uploaded()));
}

/* NOLINTBEGIN(bugprone-macro-parentheses): some arguments are types */
#define GEMV(t, dtype, number, address_of)                                                                             \
    CBLAS(void, t##gemv, int order, int trans, int m, int n, number alpha, const void *a, int lda, const void *x,      \
          int incx, number beta, void *y, int incy)                                                                    \
    {                                                                                                                  \
        begin(__func__);                                                                                               \
        ptxelem_tensor view = transposed(general(dtype, order, m, n, a, lda), trans);                                  \
        multiply(ptxelem_gemv, view, address_of alpha, x, incx, address_of beta, y, incy);                             \
    }

#define TRIANGULAR(name, routine, dtype)                                                                               \
    CBLAS(void, name, int order, int uplo, int trans, int diag, int n, const void *a, int lda, void *x, int incx)      \
    {                                                                                                                  \
        begin(__func__);                                                                                               \
        apply_triangle(routine, triangle(dtype, order, uplo, n, a, lda), trans, diag, x, incx);                        \
    }

#define REAL_TYPE(t, dtype, real)                                                                                      \
    GEMV(t, dtype, real, &)                                                                                            \
    TRIANGULAR(t##trmv, ptxelem_trmv, dtype)                                                                           \
    TRIANGULAR(t##trsv, ptxelem_trsv, dtype)                                                                           \
    CBLAS(void, t##symv, int order, int uplo, int n, real alpha, const void *a, int lda, const void *x, int incx,      \
          real beta, void *y, int incy)                                                                                \
    {                                                                                                                  \
        begin(__func__);                                                                                               \
        multiply(ptxelem_symv, triangle(dtype, order, uplo, n, a, lda), &alpha, x, incx, &beta, y, incy);              \
    }                                                                                                                  \
    CBLAS(void, t##ger, int order, int m, int n, real alpha, const void *x, int incx, const void *y, int incy,         \
          void *a, int lda)                                                                                            \
    {                                                                                                                  \
        begin(__func__);                                                                                               \
        update(general(dtype, order, m, n, a, lda), &alpha, x, incx, y, incy);                                         \
    }                                                                                                                  \
    CBLAS(void, t##syr, int order, int uplo, int n, real alpha, const void *x, int incx, void *a, int lda)             \
    {                                                                                                                  \
        begin(__func__);                                                                                               \
        update(triangle(dtype, order, uplo, n, a, lda), &alpha, x, incx, NULL, 0);                                     \
    }                                                                                                                  \
    CBLAS(void, t##syr2, int order, int uplo, int n, real alpha, const void *x, int incx, const void *y, int incy,     \
          void *a, int lda)                                                                                            \
    {                                                                                                                  \
        begin(__func__);                                                                                               \
        update(triangle(dtype, order, uplo, n, a, lda), &alpha, x, incx, y, incy);                                     \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

REAL_TYPE(s, PTXELEM_F32, float)
REAL_TYPE(d, PTXELEM_F64, double)
GEMV(c, PTXELEM_C64, const void *, )
GEMV(z, PTXELEM_C128, const void *, )
