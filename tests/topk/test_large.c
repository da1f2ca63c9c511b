/* Sizes that only a GPU gets through. A sort would take too long, so results are held to their definition. */
#include <inttypes.h>
#include <stdlib.h>

#include "topk/problem.h"

static void *on_device(size_t bytes)
{
    void *pointer = NULL;
    OK(ptxelem_malloc(&pointer, bytes, 0));
    return pointer;
}

static void *fetched(const ptxelem_tensor *x)
{
    size_t bytes = (size_t)ptxelem_required_span(x);
    void *host = malloc(bytes);
    OK(ptxelem_memcpy(host, x->data, bytes, NULL));
    return host;
}

static bool beats(const float *row, int64_t a, int64_t b) { return row[a] > row[b] || (row[a] == row[b] && a < b); }

/* Each result beats the next, and only k - 1 elements beat the last. */
static void check_row(const float *row, int64_t length, const float *values, const int64_t *indices, int64_t k)
{
    for (int64_t rank = 0; rank < k; rank++) {
        int64_t index = indices[rank];
        if (index < 0 || index >= length || values[rank] != row[index] ||
            (rank && !beats(row, indices[rank - 1], index)))
            ck_abort_msg("rank %" PRId64 " has %g from %" PRId64, rank, values[rank], index);
    }
    int64_t better = 0;
    for (int64_t i = 0; i < length; i++) better += beats(row, i, indices[k - 1]);
    if (better != k - 1) ck_abort_msg("%" PRId64 " elements beat the last of %" PRId64 " results", better, k);
}

static const struct {
    int64_t rows, length, k;
    pattern pattern;
} large[] = {
    {1, 128256, 50, BELL},         {64, 128256, 50, BELL},       {65536, 256, 8, BELL},    {512, 131072, 2048, BELL},
    {1, 1 << 26, 100, BELL},       {1, 1 << 24, 100, ASCENDING}, {1, 1 << 24, 4096, BELL}, {3, 3000001, 1000001, BELL},
    {1, 1 << 22, 9000, ALL_EQUAL}, {2000, 2001, 8, BELL},
};

TEST_LOOP_IF(large_problems, COUNT(large), test_on_gpu(), "needs a GPU")
{
    int64_t rows = large[_i].rows, length = large[_i].length, k = large[_i].k;
    size_t count = (size_t)(rows * length), results = (size_t)(rows * k);
    float *host = malloc(count * sizeof *host);
    for (size_t i = 0; i < count; i++) {
        uint64_t bits = large[_i].pattern == BELL ? test_bits() : large[_i].pattern == ASCENDING ? i : 0;
        host[i] = (float)((int64_t)(bits & UINT32_MAX) - (int64_t)(bits >> 32));
    }
    ptxelem_tensor x = ptxelem_dense(on_device(count * sizeof *host), PTXELEM_F32, 2, (int64_t[]){rows, length});
    ptxelem_tensor values = ptxelem_dense(on_device(results * sizeof(float)), PTXELEM_F32, 2, (int64_t[]){rows, k});
    ptxelem_tensor indices = ptxelem_dense(on_device(results * sizeof(int64_t)), PTXELEM_I64, 2, (int64_t[]){rows, k});
    OK(ptxelem_memcpy(x.data, host, count * sizeof *host, NULL));
    OK(ptxelem_topk(&values, &indices, &x, 1, k, NULL, NULL));

    float *got_values = fetched(&values);
    int64_t *got_indices = fetched(&indices);
    for (int64_t row = 0; row < rows; row++)
        check_row(host + row * length, length, got_values + row * k, got_indices + row * k, k);
    free(host);
    free(got_values);
    free(got_indices);
    OK(ptxelem_free(x.data));
    OK(ptxelem_free(values.data));
    OK(ptxelem_free(indices.data));
}

/* Past 2^31, the longest with 32-bit entries, and past 2^32. */
static const int64_t huge_lengths[] = {((int64_t)1 << 31) + 8, ((int64_t)1 << 32) - 17, ((int64_t)1 << 32) + 8};

TEST_LOOP_IF(indices_beyond_32_bits, COUNT(huge_lengths) * 2, test_on_gpu(), "needs a GPU")
{
    int64_t length = huge_lengths[_i / 2], k = _i % 2 ? 5000 : 5;
    unsigned char *bytes = on_device((size_t)length + 15);
    ptxelem_tensor x = ptxelem_vector(bytes + 15, PTXELEM_U8, length, 1),
                   last = ptxelem_slice(&x, 0, length - 2, length, 1);
    ptxelem_tensor zero = ptxelem_integer(0), one = ptxelem_integer(1);
    OK(ptxelem_fill(&x, &zero, NULL));
    OK(ptxelem_fill(&last, &one, NULL));

    test_tensor values = test_output(PTXELEM_U8, 1, &k, NULL, 0), indices = test_output(PTXELEM_I64, 1, &k, NULL, 0);
    OK(ptxelem_topk(&values.view, &indices.view, &x, 0, k, NULL, NULL));
    test_download(&values);
    test_download(&indices);
    OK(ptxelem_free(bytes));
    for (int64_t rank = 0; rank < k; rank++) {
        ck_assert_int_eq(*(int64_t *)test_at(&indices, rank), rank < 2 ? length - 2 + rank : rank - 2);
        ck_assert_int_eq(*(uint8_t *)test_at(&values, rank), rank < 2);
    }
    test_free(&values);
    test_free(&indices);
}
