/* CBLAS level 3 on ptxelem. */
#include "netlib/shim/matrices.h"

/* The matrix that has these rows and columns once it is transposed as `trans` says. */
static ptxelem_tensor factor(ptxelem_dtype dtype, int order, int trans, int rows, int columns, const void *a, int lda)
{
    if (trans == NO_TRANSPOSE) return general(dtype, order, rows, columns, a, lda);
    return transposed(general(dtype, order, columns, rows, a, lda), trans);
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
/* NOLINTEND(bugprone-macro-parentheses) */

GEMM(s, PTXELEM_F32, float, &)
GEMM(d, PTXELEM_F64, double, &)
GEMM(c, PTXELEM_C64, const void *, )
GEMM(z, PTXELEM_C128, const void *, )
