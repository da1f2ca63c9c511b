/* y = alpha*a*x + beta*y: what gemv, symv and trmv share. */
#ifndef PXE_LEVEL2_PRODUCT_H
#define PXE_LEVEL2_PRODUCT_H

#include "level2/choose.h"

/* A checked call. */
typedef struct {
    const ptxelem_tensor *y, *a, *x;
    pxe_level2_scalar alpha, beta;
} pxe_product_call;

typedef struct {
    pxe_level2_form a;
    int64_t entries;
    bool x_is_wide;               /* x is made of aligned vectors, if the lines are */
    pxe_level2_product arguments; /* without the deal, and with no partial sums */
} pxe_product;

/* The whole of gemv or symv. `tensors` are y, a, x, alpha and beta, and the body gets a pxe_product_call. */
ptxelem_status pxe_product_run(const ptxelem_tensor *const tensors[5], pxe_level2_structure structure,
                               const pxe_level2_kernels kernels,
                               ptxelem_status (*body)(pxe_sink *sink, const void *call),
                               const ptxelem_options *options);

void pxe_product_describe(pxe_product *product, const pxe_product_call *call, ptxelem_triangle fill);

/* Takes scratch for partial sums. Every result has every slot, until the caller says otherwise. */
pxe_level2_partials *pxe_product_reserve(pxe_sink *sink, pxe_product *product, int64_t slots);

/* Launches the kernel, and then the merge if there are partial sums. */
ptxelem_status pxe_product_launch(pxe_sink *sink, pxe_product *product, const pxe_level2_kernels kernels,
                                  const pxe_level2_choice *choice);

/* The same for a product by single elements, whose scratch it takes too. */
ptxelem_status pxe_product_launch_singles(pxe_sink *sink, pxe_product *product, const pxe_level2_kernels kernels,
                                          const pxe_level2_choice *choice);

#endif
