#include "support/support.h"

static _Thread_local uint64_t state;

void test_seed(uint64_t seed) { state = seed * 0x2545f4914f6cdd1dULL; }

/* SplitMix64 */
uint64_t test_bits(void)
{
    uint64_t z = state += 0x9e3779b97f4a7c15ULL;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9ULL;
    z = (z ^ z >> 27) * 0x94d049bb133111ebULL;
    return z ^ z >> 31;
}

int64_t test_between(int64_t low, int64_t high) { return low + (int64_t)(test_bits() % (uint64_t)(high - low + 1)); }

double test_uniform(double low, double high) { return low + (high - low) * (double)(test_bits() >> 11) * 0x1p-53; }

void test_scatter_strides(int64_t *strides, int rank, const int64_t *shape)
{
    int order[PTXELEM_MAX_RANK];
    bool shuffles = test_between(0, 1);
    for (int i = 0; i < rank; i++) {
        int j = shuffles ? (int)test_between(0, i) : i;
        order[i] = j == i ? 0 : order[j];
        order[j] = rank - 1 - i;
    }
    int64_t stride = test_between(0, 7) ? 1 : test_between(2, 3);
    for (int i = 0; i < rank; i++) {
        strides[order[i]] = test_between(0, 7) ? stride : -stride;
        stride *= shape[order[i]] > 1 ? shape[order[i]] : 1;
        if (test_between(0, 2 + rank / 2) == 0) stride += test_between(1, 9);
    }
}
