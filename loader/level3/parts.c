#include "level3/level3.h"

enum { FEWEST_COLUMNS = 64 };

/* Leaves the first half in `first`. False if the problem cannot be cut. */
static bool halve(pxe_gemm_problem *first, pxe_gemm_problem *second, bool cuts_columns)
{
    *second = *first;
    int axis = first->outer > 1;
    uint32_t *kept = axis ? &first->outer : &first->inner;
    if (*kept > 1) {
        *kept /= 2;
        *(axis ? &second->outer : &second->inner) -= *kept;
        for (int slot = 0; slot < PXE_GEMM_MATRICES; slot++) {
            pxe_gemm_matrix *x = pxe_gemm_matrix_at(second, slot);
            x->address += (uint64_t)(*kept * x->batch_strides[axis]);
        }
        return true;
    }
    if (!cuts_columns || first->n <= FEWEST_COLUMNS) return false;
    first->n = (uint32_t)pxe_round_up(first->n / 2, FEWEST_COLUMNS);
    second->n -= first->n;
    second->b.address += (uint64_t)(first->n * second->b.row_stride);
    second->d.address += (uint64_t)(first->n * second->d.column_stride);
    return true;
}

/* NOLINTNEXTLINE(misc-no-recursion): each level halves an extent */
ptxelem_status pxe_level3_emit_in_parts(pxe_sink *sink, const pxe_gemm_problem *problem, const void *context)
{
    const pxe_level3_parts *parts = context;
    size_t needed = sink->scratch_budget == SIZE_MAX ? 0 : parts->scratch_of(sink, problem);
    pxe_gemm_problem first = *problem, second;
    if (needed <= PXE_LEVEL3_LEAST_SCRATCH || needed <= sink->scratch_budget ||
        !halve(&first, &second, parts->cuts_columns))
        return parts->emit(sink, problem, parts->context);
    PXE_TRY(pxe_level3_emit_in_parts(sink, &first, parts));
    return pxe_level3_emit_in_parts(sink, &second, parts);
}
