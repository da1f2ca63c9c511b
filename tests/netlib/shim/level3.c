/* CBLAS level 3 on ptxelem. */
#include "netlib/shim/matrices.h"

/* The matrix that has these rows and columns once it is transposed as `trans` says. */
static ptxelem_tensor factor(ptxelem_dtype dtype, int order, int trans, int rows, int columns, const void *a, int lda)
{
    if (trans == NO_TRANSPOSE) return general(dtype, order, rows, columns, a, lda);
    return transposed(general(dtype, order, columns, rows, a, lda), trans);
}

static ptxelem_side side_of(int side) { return side == LEFT ? PTXELEM_LEFT : PTXELEM_RIGHT; }

typedef ptxelem_status in_place(tensor, ptxelem_side, tensor, tensor, const ptxelem_options *);

static void apply_triangle(in_place *routine, ptxelem_tensor b, int side, const void *alpha, ptxelem_tensor a, int diag)
{
    a.unit_diagonal = diag == UNIT;
    tensor v[] = {staged(b), scalar(alpha, (ptxelem_dtype)b.dtype), staged(a)};
    end(routine(v[0], side_of(side), v[1], v[2], uploaded()));
}

/* syrk if there is no b. */
static void update(ptxelem_tensor c, const void *alpha, ptxelem_tensor a, tensor b, const void *beta)
{
    ptxelem_dtype dtype = (ptxelem_dtype)c.dtype;
    tensor v[] = {staged(c), scalar(alpha, dtype), staged(a), b ? staged(*b) : NULL, scalar(beta, dtype)};
    end(b ? ptxelem_syr2k(v[0], v[1], v[2], v[3], v[4], uploaded()) : ptxelem_syrk(v[0], v[1], v[2], v[4], uploaded()));
}

/* NOLINTBEGIN(bugprone-macro-parentheses): some arguments are types */
#define GEMM(t, dtype, number, address_of)                                                                             \
    CBLAS(void, t##gemm, int order, int transa, int transb, int m, int n, int k, number alpha, const void *a, int lda, \
          const void *b, int ldb, number beta, void *c, int ldc)                                                       \
    {                                                                                                                  \
        begin(__func__);                                                                                               \
        tensor v[] = {staged(general(dtype, order, m, n, c, ldc)), scalar(address_of alpha, dtype),                    \
                      staged(factor(dtype, order, transa, m, k, a, lda)),                                              \
                      staged(factor(dtype, order, transb, k, n, b, ldb)), scalar(address_of beta, dtype)};             \
        end(ptxelem_gemm(v[0], v[1], v[2], v[3], v[4], NULL, NULL, uploaded()));                                       \
    }

#define TRIANGULAR(name, routine, dtype, real)                                                                         \
    CBLAS(void, name, int order, int side, int uplo, int trans, int diag, int m, int n, real alpha, const void *a,     \
          int lda, void *b, int ldb)                                                                                   \
    {                                                                                                                  \
        begin(__func__);                                                                                               \
        ptxelem_tensor square = transposed(triangle(dtype, order, uplo, side == LEFT ? m : n, a, lda), trans);         \
        apply_triangle(routine, general(dtype, order, m, n, b, ldb), side, &alpha, square, diag);                      \
    }

#define REAL_TYPE(t, dtype, real)                                                                                      \
    GEMM(t, dtype, real, &)                                                                                            \
    TRIANGULAR(t##trsm, ptxelem_trsm, dtype, real)                                                                     \
    TRIANGULAR(t##trmm, ptxelem_trmm, dtype, real)                                                                     \
    CBLAS(void, t##symm, int order, int side, int uplo, int m, int n, real alpha, const void *a, int lda,              \
          const void *b, int ldb, real beta, void *c, int ldc)                                                         \
    {                                                                                                                  \
        begin(__func__);                                                                                               \
        tensor v[] = {staged(general(dtype, order, m, n, c, ldc)), scalar(&alpha, dtype),                              \
                      staged(triangle(dtype, order, uplo, side == LEFT ? m : n, a, lda)),                              \
                      staged(general(dtype, order, m, n, b, ldb)), scalar(&beta, dtype)};                              \
        end(ptxelem_symm(v[0], side_of(side), v[1], v[2], v[3], v[4], uploaded()));                                    \
    }                                                                                                                  \
    CBLAS(void, t##syrk, int order, int uplo, int trans, int n, int k, real alpha, const void *a, int lda, real beta,  \
          void *c, int ldc)                                                                                            \
    {                                                                                                                  \
        begin(__func__);                                                                                               \
        update(triangle(dtype, order, uplo, n, c, ldc), &alpha, factor(dtype, order, trans, n, k, a, lda), NULL,       \
               &beta);                                                                                                 \
    }                                                                                                                  \
    CBLAS(void, t##syr2k, int order, int uplo, int trans, int n, int k, real alpha, const void *a, int lda,            \
          const void *b, int ldb, real beta, void *c, int ldc)                                                         \
    {                                                                                                                  \
        begin(__func__);                                                                                               \
        ptxelem_tensor second = factor(dtype, order, trans, n, k, b, ldb);                                             \
        update(triangle(dtype, order, uplo, n, c, ldc), &alpha, factor(dtype, order, trans, n, k, a, lda), &second,    \
               &beta);                                                                                                 \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

REAL_TYPE(s, PTXELEM_F32, float)
REAL_TYPE(d, PTXELEM_F64, double)
GEMM(c, PTXELEM_C64, const void *, )
GEMM(z, PTXELEM_C128, const void *, )
