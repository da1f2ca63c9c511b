/* A blocked Cholesky factorisation in place, on sub-views of one matrix. */
#include <math.h>
#include <stdlib.h>

#include "support/support.h"

static ptxelem_tensor block_of(const ptxelem_tensor *a, int64_t top, int64_t bottom, int64_t left, int64_t right)
{
    ptxelem_tensor rows = ptxelem_slice(a, 0, top, bottom, 1);
    return ptxelem_slice(&rows, 1, left, right, 1);
}

static long double get(const test_tensor *a, int64_t i, int64_t j)
{
    return test_get((ptxelem_dtype)a->view.dtype, test_at(a, i * a->view.shape[1] + j));
}

static void factor_on_host(test_tensor *a, int64_t first, int64_t end)
{
    test_download(a);
    for (int64_t j = first; j < end; j++) {
        for (int64_t i = j; i < end; i++) {
            long double rest = get(a, i, j);
            for (int64_t k = first; k < j; k++) rest -= get(a, i, k) * get(a, j, k);
            test_set((ptxelem_dtype)a->view.dtype, test_at(a, i * a->view.shape[1] + j),
                     i == j ? sqrtl(rest) : rest / get(a, j, j));
        }
    }
    test_upload(a);
}

static void factor(test_tensor *a, int64_t width)
{
    int64_t n = a->view.shape[0];
    ptxelem_tensor one = ptxelem_real(1), minus_one = ptxelem_real(-1);
    for (int64_t first = 0; first < n; first += width) {
        int64_t end = first + width < n ? first + width : n;
        factor_on_host(a, first, end);
        ptxelem_tensor diagonal = block_of(&a->view, first, end, first, end);
        ptxelem_tensor panel = block_of(&a->view, end, n, first, end), rest = block_of(&a->view, end, n, end, n);
        diagonal.fill = rest.fill = PTXELEM_LOWER;
        ptxelem_tensor turned = ptxelem_transpose(&diagonal, PTXELEM_TRANSPOSE);
        OK(ptxelem_trsm(&panel, PTXELEM_RIGHT, NULL, &turned, NULL));
        OK(ptxelem_syrk(&rest, &minus_one, &panel, &one, NULL));
    }
    test_download(a);
}

/* The matrix is rho^|i - j| with scaled rows and columns. Its upper triangle is NaN, and stays so. */
TEST_LOOP(blocked_cholesky_reconstructs_its_input, 4)
{
    ptxelem_dtype dtype = _i & 1 ? PTXELEM_F64 : PTXELEM_F32;
    int64_t n = test_on_gpu() ? 601 : 171, width = (_i & 2 ? 70 : 48) * (test_on_gpu() ? 3 : 1), ld = n + 3;
    test_tensor a = test_output(dtype, 2, (int64_t[]){n, n}, _i & 2 ? (int64_t[]){ld, 1} : (int64_t[]){1, ld}, 0);
    long double *given = calloc((size_t)(2 * n * n), sizeof *given), *l = given + n * n;
    for (int64_t i = 0; i < n; i++) {
        for (int64_t j = 0; j <= i; j++) {
            given[i * n + j] = test_round(dtype, pow(0.99, (double)(i - j)) * (double)((1 + i % 7) * (1 + j % 7)));
            test_set(dtype, test_at(&a, i * n + j), given[i * n + j]);
        }
    }
    test_upload(&a);
    factor(&a, width);

    for (int64_t k = 0; k < n * n; k++) l[k] = get(&a, k / n, k % n);
    for (int64_t i = 0; i < n; i++) {
        for (int64_t j = 0; j < n; j++) {
            long double error = given[i * n + j], size = 0;
            for (int64_t k = 0; k <= j && j <= i; k++) {
                error -= l[i * n + k] * l[j * n + k];
                size += fabsl(l[i * n + k] * l[j * n + k]);
            }
            if (j > i ? !isnan(l[i * n + j]) : !(fabsl(error) <= (j + 4) * test_ulp(dtype, size)))
                ck_abort_msg("element %ld, %ld is %Lg, and l*l' is off by %Lg", i, j, l[i * n + j], error);
        }
    }
    free(given);
    test_free(&a);
}
