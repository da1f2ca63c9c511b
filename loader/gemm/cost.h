/* The cost model: how long a choice takes, in clocks of an H100. codegen/catalog/gemm/costs.tsv has its figures. */
#ifndef PXE_GEMM_COST_H
#define PXE_GEMM_COST_H

#include "gemm/choose.h"

typedef struct {
    const pxe_gemm_rates *rates;
    const pxe_gemm_cost *costs; /* by a variant's cost_row */
    double multiprocessors;
} pxe_gemm_model;

extern const pxe_gemm_rates pxe_gemm_fitted_rates;
extern const pxe_gemm_cost pxe_gemm_fitted_costs[PXE_GEMM_COST_ROWS];

static inline pxe_gemm_model pxe_gemm_model_of(const ptxelem_device *device)
{
    return (pxe_gemm_model){&pxe_gemm_fitted_rates, pxe_gemm_fitted_costs, device->multiprocessors};
}

/* All of the choice's launches but an expansion. The shape is the way round that the kernel takes it. */
double pxe_gemm_estimate(const pxe_gemm_model *model, const pxe_gemm_shape *shape, const pxe_gemm_choice *choice);

/* No choice of this kernel and these copies takes less. */
double pxe_gemm_estimate_least(const pxe_gemm_model *model, const pxe_gemm_shape *shape, const pxe_gemm_choice *choice);

/* Writing out a triangular or symmetric operand. */
double pxe_gemm_estimate_expansion(const pxe_gemm_model *model, const pxe_gemm_side *side);

#endif
