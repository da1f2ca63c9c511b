/* CBLAS's matrix arguments as views. */
#ifndef NETLIB_MATRICES_H
#define NETLIB_MATRICES_H

#include "netlib/shim/stage.h"

enum { ROW_MAJOR = 101, NO_TRANSPOSE = 111, UPPER = 121, UNIT = 132, LEFT = 141 };

typedef const ptxelem_tensor *tensor;

static inline ptxelem_tensor general(ptxelem_dtype dtype, int order, int m, int n, const void *a, int lda)
{
    return ptxelem_matrix(a, dtype, m, n, lda, order == ROW_MAJOR ? PTXELEM_ROW_MAJOR : PTXELEM_COLUMN_MAJOR);
}

static inline ptxelem_tensor triangle(ptxelem_dtype dtype, int order, int uplo, int n, const void *a, int lda)
{
    ptxelem_tensor view = general(dtype, order, n, n, a, lda);
    view.fill = uplo == UPPER ? PTXELEM_UPPER : PTXELEM_LOWER;
    return view;
}

static inline ptxelem_tensor transposed(ptxelem_tensor a, int trans)
{
    return ptxelem_transpose(&a, (ptxelem_transposition)(trans - NO_TRANSPOSE));
}

#endif
