#include <stdio.h>
#include <stdlib.h>

#include "fuzz/fuzz.h"

void fuzz_failed(const char *message)
{
    fprintf(stderr, "fuzz: %s\n", message);
    abort();
}

int LLVMFuzzerInitialize(int *count, char ***arguments)
{
    (void)count, (void)arguments;
    return atexit(print_tallies);
}

size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t most);

/* Bytes that are all random make a good call, and one that is far from those in the corpus. */
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t most, unsigned seed)
{
    if (seed % 3) return LLVMFuzzerMutate(bytes, size, most);
    test_seed(seed);
    for (size_t i = 0; i < most; i++) bytes[i] = (uint8_t)test_bits();
    return most;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    fuzz_one(bytes, size);
    return 0;
}
