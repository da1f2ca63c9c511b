/* The kernel variants that this device runs, and a recipe that suits each. */
#ifndef TEST_GEMM_VARIANTS_H
#define TEST_GEMM_VARIANTS_H

#include "trial.h"

/* The TENSOR_CORE kernels take no shorter sum. */
enum { FEWEST_PIECE_TERMS = 128 };

/* Of those that take any product, and that GEMM_KERNELS matches. */
int runnable_count(void);
int unrunnable_count(void);
const pxe_gemm_variant *runnable(int index);

/* Whether one of them is for the TENSOR_CORE mode. */
bool has_piece_kernels(void);
#define NO_PIECE_KERNELS "no kernel here is for the TENSOR_CORE mode"

/* d = a*b on that variant, with a and b in the orders that it reads. */
recipe forced(const pxe_gemm_variant *v, int64_t m, int64_t n, int64_t k);

/* False if the library will not force the recipe's choice. Any other refusal fails the test. */
bool is_allowed(const recipe *r);

#endif
