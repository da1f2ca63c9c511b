/* The three public functions. */
#include "gemm/gemm.h"

#include <inttypes.h>
#include <stdlib.h>

#include "tensor/overlap.h"

enum { MAX_GROUP = 1 << 16, ARRAYS = 4 };

typedef struct {
    const pxe_gemm_call *calls;
    size_t count;
    const pxe_gemm_force *force;
} work;

static ptxelem_status emit(pxe_sink *sink, const void *context)
{
    const work *w = context;
    const pxe_gemm_variant *forced = w->force ? w->force->variant : NULL;
    if (forced ? forced->is_grouped : w->count > 1) return pxe_gemm_emit_group(sink, w->calls, w->count, forced);
    for (size_t i = 0; i < w->count; i++)
        if (!w->calls[i].is_empty) PXE_TRY(pxe_gemm_each_piece(sink, &w->calls[i], pxe_gemm_emit, w->force));
    return PTXELEM_OK;
}

static ptxelem_status run(const work *w, const pxe_operand *operands, size_t operand_count,
                          const ptxelem_options *options)
{
    bool has_work = false;
    for (size_t i = 0; i < w->count; i++) has_work |= !w->calls[i].is_empty;
    return pxe_run(&(pxe_job){
        .options = options,
        .operands = operands,
        .operand_count = operand_count,
        .body = has_work ? emit : NULL,
        .problem = w,
        .accumulator = w->count ? pxe_gemm_sum_type(w->calls->problem.a.dtype) : PTXELEM_NO_DTYPE,
    });
}

static ptxelem_status run_single(const ptxelem_gemm_problem *problem, const ptxelem_gemm_arrays *arrays, int64_t count,
                                 const pxe_gemm_force *force, const ptxelem_options *options)
{
    pxe_gemm_call call;
    pxe_operand operands[PXE_GEMM_OPERANDS + ARRAYS];
    ptxelem_tensor views[ARRAYS];
    size_t used = PXE_GEMM_OPERANDS;
    PXE_TRY(pxe_gemm_check(&call, operands, problem, arrays, count, options));
    for (int i = 0; arrays && i < ARRAYS; i++) {
        static const char *const names[] = {"arrays.d", "arrays.a", "arrays.b", "arrays.c"};
        const void *addresses[] = {(const void *)arrays->d, (const void *)arrays->a, (const void *)arrays->b,
                                   (const void *)arrays->c};
        if (!addresses[i]) continue;
        views[i] = ptxelem_vector(addresses[i], PTXELEM_U64, count, 1);
        pxe_operand *array = &operands[used++];
        *array = (pxe_operand){.tensor = &views[i], .name = names[i]};
        PXE_TRY(pxe_check_operand(array, options));
        PXE_TRY(pxe_check_apart(&operands[PXE_GEMM_D], array));
        PXE_TRY(pxe_check_apart(&operands[PXE_GEMM_BEFORE], array));
    }
    return run(&(work){&call, 1, force}, operands, used, options);
}

static ptxelem_status run_group(size_t count, const ptxelem_gemm_problem *problems, const pxe_gemm_force *force,
                                const ptxelem_options *options)
{
    size_t operand_count = count * PXE_GEMM_OPERANDS;
    pxe_gemm_call *calls =
        malloc(1 + count * sizeof *calls + operand_count * (sizeof(pxe_operand) + PXE_SORTING_BYTES));
    if (!calls) return pxe_fail(PTXELEM_OUT_OF_MEMORY, PTXELEM_REASON_NONE, 0, "out of host memory");
    pxe_operand *operands = (pxe_operand *)(calls + count);

    ptxelem_status status = PTXELEM_OK;
    for (size_t i = 0; i < count && status == PTXELEM_OK; i++) {
        status = pxe_gemm_check(&calls[i], operands + i * PXE_GEMM_OPERANDS, &problems[i], NULL, 0, options);
        if (status != PTXELEM_OK) pxe_explain(" (item %zu)", i);
    }
    if (status == PTXELEM_OK)
        status = pxe_check_items_apart(operands, count, PXE_GEMM_OPERANDS, operands + operand_count);
    if (status == PTXELEM_OK) status = run(&(work){calls, count, force}, operands, operand_count, options);
    free(calls);
    return status;
}

ptxelem_status pxe_gemm_forced(int64_t count, const ptxelem_gemm_problem *problems, const ptxelem_gemm_arrays *arrays,
                               const pxe_gemm_force *force, const ptxelem_options *options)
{
    PXE_TRY(pxe_check_options(&options));
    PXE_TRY(pxe_check_strategy(options, 0));
    int64_t most = arrays ? INT32_MAX : MAX_GROUP;
    if (count < 0 || count > most)
        return pxe_refuse(count < 0 ? PTXELEM_REASON_NEGATIVE_EXTENT : PTXELEM_REASON_SIZE_OVERFLOW, "count", count,
                          count < 0 ? 0 : most, "count is %" PRId64 "; expected 0 to %" PRId64, count, most);
    if (count || arrays) PXE_TRY(pxe_require(problems, arrays ? "problem" : "problems"));
    return count == 1 || arrays ? run_single(problems, arrays, count, force, options)
                                : run_group((size_t)count, problems, force, options);
}

ptxelem_status ptxelem_gemm(const ptxelem_tensor *d, const ptxelem_tensor *alpha, const ptxelem_tensor *a,
                            const ptxelem_tensor *b, const ptxelem_tensor *beta, const ptxelem_tensor *c,
                            const ptxelem_epilogue *epilogue, const ptxelem_options *options)
{
    ptxelem_gemm_problem problem = {d, alpha, a, b, beta, c, epilogue};
    return pxe_report("gemm", pxe_gemm_forced(1, &problem, NULL, NULL, options));
}

ptxelem_status ptxelem_gemm_grouped(int64_t count, const ptxelem_gemm_problem *problems, const ptxelem_options *options)
{
    return pxe_report("gemm_grouped", pxe_gemm_forced(count, problems, NULL, NULL, options));
}

ptxelem_status ptxelem_gemm_indirect(int64_t count, const ptxelem_gemm_problem *problem,
                                     const ptxelem_gemm_arrays *arrays, const ptxelem_options *options)
{
    ptxelem_status status = pxe_require(arrays, "arrays");
    if (status == PTXELEM_OK) status = pxe_gemm_forced(count, problem, arrays, NULL, options);
    return pxe_report("gemm_indirect", status);
}
