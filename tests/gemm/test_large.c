/* Products too large to repeat on the host: d*v must equal a*(b*v), for a random v. The data makes that exact. */
#include <stdlib.h>

#include "trial.h"

static const struct {
    ptxelem_dtype dtype;
    int64_t m, n, k, batch;
    ptxelem_math math;
} large[] = {
    {PTXELEM_BF16, 4096, 4096, 4096, 1, 0},
    {PTXELEM_BF16, 4095, 4097, 4093, 1, 0},
    {PTXELEM_F16, 520, 50257, 768, 1, 0},
    {PTXELEM_BF16, 1, 7168, 4096, 1, 0},
    {PTXELEM_BF16, 128, 2048, 14336, 1, 0},
    {PTXELEM_BF16, 64, 64, 1 << 18, 1, 0},
    {PTXELEM_BF16, 8, 8, 8, 1 << 17, 0},
    {PTXELEM_F16, 500, 300, 200, 70, 0},
    {PTXELEM_E4M3, 4096, 4096, 4096, 1, 0},
    {PTXELEM_E4M3, 16, 4096, 4096, 1, 0},
    {PTXELEM_E5M2, 3001, 2999, 1999, 1, PTXELEM_MATH_MAX_PERFORMANCE},
    {PTXELEM_F32, 3000, 3000, 3000, 1, 0},
    {PTXELEM_F32, 1 << 19, 16, 16, 1, 0},
    {PTXELEM_F32, 3000, 2999, 3000, 1, PTXELEM_MATH_TENSOR_CORE},
    {PTXELEM_F32, 3001, 3000, 3000, 1, PTXELEM_MATH_MAX_PERFORMANCE},
    {PTXELEM_F64, 2048, 2048, 2048, 1, 0},
    {PTXELEM_F64, 16, 16, 1 << 19, 1, 0},
    {PTXELEM_C64, 2047, 2048, 1000, 1, 0},
    {PTXELEM_C128, 2048, 1501, 1024, 1, 0},
};

GPU_TEST(large_products)
{
    recipe recipes[COUNT(large)];
    for (int i = 0; i < COUNT(large); i++) {
        recipe r = plain(large[i].dtype, large[i].m, large[i].n, large[i].k);
        r.batch_rank = large[i].batch > 1;
        r.batch[INNER] = large[i].batch;
        r.math = large[i].math;
        r.of[OUT].spacing = r.of[LEFT].spacing = r.of[RIGHT].spacing = TIGHT;
        r.of[RIGHT].arrangement = i % 3 == 2 ? BY_ROWS : BY_COLUMNS;
        r.data = SPARSE;
        r.checks_by_vector = true;
        recipes[i] = r;
    }
    try_all(recipes, COUNT(recipes), NULL);
}

/* Of -1, 0 and 1. */
static test_tensor signs(int64_t rows, int64_t columns)
{
    test_tensor x = test_input(PTXELEM_BF16, 2, (int64_t[]){rows, columns}, NULL, 0);
    uint16_t *bits = (uint16_t *)x.host;
    for (int64_t i = 0; i < x.count; i++) bits[i] = (uint16_t[]){0xbf80, 0, 0x3f80}[test_bits() % 3];
    test_upload(&x);
    return x;
}

static double entry(const test_tensor *x, int64_t index)
{
    return (double)test_get((ptxelem_dtype)x->view.dtype, test_at(x, index));
}

/* The output of one product is the input of the next, which multiplies it by a few vectors. */
GPU_TEST(more_than_2_to_the_32_elements)
{
    enum { M = 66001, N = 66000, K = 16, VECTORS = 2 };
    test_tensor a = signs(M, K), b = signs(K, N), v = signs(N, VECTORS);
    test_tensor dv = test_output(PTXELEM_F32, 2, (int64_t[]){M, VECTORS}, NULL, 0);
    double bv[K][VECTORS] = {0};
    for (int64_t i = 0; i < b.count * VECTORS; i++)
        bv[i / VECTORS / N][i % VECTORS] += entry(&b, i / VECTORS) * entry(&v, i % v.count);

    ptxelem_tensor d = ptxelem_dense(NULL, PTXELEM_BF16, 2, (int64_t[]){M, N}), poison = ptxelem_real(1000);
    OK(ptxelem_malloc(&d.data, (size_t)ptxelem_required_span(&d), 0));
    for (int portable = 0; portable < 2; portable++) {
        ptxelem_options options = {.portable = portable};
        OK(ptxelem_fill(&d, &poison, NULL));
        OK(ptxelem_fill(&dv.view, &poison, NULL));
        OK(ptxelem_gemm(&d, NULL, &a.view, &b.view, NULL, NULL, NULL, &options));
        OK(ptxelem_gemm(&dv.view, NULL, &d, &v.view, NULL, NULL, NULL, &options));
        test_download(&dv);
        for (int64_t i = 0; i < dv.count; i++) {
            double wanted = 0;
            for (int l = 0; l < K; l++) wanted += entry(&a, i / VECTORS * K + l) * bv[l][i % VECTORS];
            if (entry(&dv, i) != wanted)
                ck_abort_msg("row %d gives %g, with portable %d; expected %g", (int)(i / VECTORS), entry(&dv, i),
                             portable, wanted);
        }
    }
    OK(ptxelem_free(d.data));
    test_tensor *all[] = {&a, &b, &v, &dv};
    for (int i = 0; i < COUNT(all); i++) test_free(all[i]);
}
