#include "loss/total.h"

#include "tensor/dtype.h"
#include "tensor/layout.h"

enum { MOST_FOR_ONE_BLOCK = 32768 };

pxe_loss_partials pxe_loss_take_partials(pxe_sink *sink, ptxelem_dtype accumulator, int64_t count)
{
    return (pxe_loss_partials){count ? pxe_scratch(sink, (size_t)count * pxe_dtypes[accumulator].size) : 0, count};
}

/* At another alignment the same call may have more partials, or fewer. */
static ptxelem_status preload(pxe_sink *sink, ptxelem_dtype accumulator)
{
    const pxe_loss_finisher *kernels = &pxe_loss_finishers[accumulator == PTXELEM_F64];
    PXE_TRY(pxe_preload(sink, kernels->many));
    return pxe_preload(sink, kernels->few);
}

static ptxelem_status emit(pxe_sink *sink, ptxelem_dtype accumulator, const pxe_loss_sums *arguments, int64_t blocks)
{
    const pxe_loss_finisher *kernels = &pxe_loss_finishers[accumulator == PTXELEM_F64];
    if (sink->options->plan_only) PXE_TRY(preload(sink, accumulator));
    bool has_few = pxe_max(arguments->terms.count, arguments->divisors.count) <= PXE_LOSS_FINISH_FEW;
    const pxe_kernel *kernel = has_few ? kernels->few : kernels->many;
    return pxe_emit(sink, &(pxe_launch){kernel, arguments, .grid = {(uint32_t)blocks}});
}

/* Replaces the partials by fewer with the same sum, until one block can add them. */
static ptxelem_status shorten(pxe_sink *sink, ptxelem_dtype accumulator, pxe_loss_partials *partials)
{
    while (partials->count > MOST_FOR_ONE_BLOCK) {
        int64_t blocks = pxe_ceil_div(partials->count, PXE_LOSS_FINISH_BATCH);
        pxe_loss_partials fewer = pxe_loss_take_partials(sink, accumulator, blocks);
        pxe_loss_sums arguments = {
            .to = pxe_loss_destination_at(fewer.address, accumulator, 1),
            .terms = {partials->address, partials->count},
        };
        PXE_TRY(emit(sink, accumulator, &arguments, blocks));
        *partials = fewer;
    }
    return PTXELEM_OK;
}

ptxelem_status pxe_loss_finish(pxe_sink *sink, pxe_loss_destination to, ptxelem_dtype accumulator,
                               pxe_loss_partials terms, pxe_loss_partials divisors)
{
    PXE_TRY(shorten(sink, accumulator, &terms));
    PXE_TRY(shorten(sink, accumulator, &divisors));
    return emit(sink, accumulator,
                &(pxe_loss_sums){to, {terms.address, terms.count}, {divisors.address, divisors.count}}, 1);
}
