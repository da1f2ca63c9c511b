/* From partial sums to a loss. A kernel's blocks each deliver a sum, with templates/loss/total: a lone block straight
 * to the loss, and several to scratch, which pxe_loss_finish then adds up in a fixed order. */
#ifndef PXE_LOSS_TOTAL_H
#define PXE_LOSS_TOTAL_H

#include "core/run.h"
#include "loss_arguments.h"

/* Consecutive values in device memory, of the accumulator's type. */
typedef struct {
    uintptr_t address;
    int64_t count;
} pxe_loss_partials;

pxe_loss_partials pxe_loss_take_partials(pxe_sink *sink, ptxelem_dtype accumulator, int64_t count);

static inline pxe_loss_destination pxe_loss_destination_at(uintptr_t address, int32_t dtype, double divisor)
{
    uint32_t format = dtype == PTXELEM_F16 ? PXE_LOSS_AS_F16 : dtype == PTXELEM_BF16 ? PXE_LOSS_AS_BF16 : PXE_LOSS_WIDE;
    return (pxe_loss_destination){address, divisor, format};
}

/* Writes sum(terms) / to.divisor, and divides by sum(divisors) too if there are any. No terms sum to 0, so that with a
 * divisor of 0 the loss is NaN. Up to 32768 terms take one launch, and more take two and a little scratch. */
ptxelem_status pxe_loss_finish(pxe_sink *sink, pxe_loss_destination to, ptxelem_dtype accumulator,
                               pxe_loss_partials terms, pxe_loss_partials divisors);

typedef struct {
    const pxe_kernel *many, *few; /* the second is one warp, which needs no barrier */
} pxe_loss_finisher;

/* Generated: for f32 and for f64. */
extern const pxe_loss_finisher pxe_loss_finishers[2];

#endif
