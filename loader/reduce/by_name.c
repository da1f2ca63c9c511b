/* The one function that refers to every reduction. It is alone in its file, so that other programs do not link it. */
#include "reduce/reduce.h"

extern const pxe_reduction pxe_reduction_sum, pxe_reduction_prod, pxe_reduction_mean, pxe_reduction_reduce_max,
    pxe_reduction_reduce_min, pxe_reduction_argmax, pxe_reduction_argmin, pxe_reduction_max_abs, pxe_reduction_any,
    pxe_reduction_all, pxe_reduction_norm_l1, pxe_reduction_norm_l2, pxe_reduction_logsumexp;

static const struct {
    const char *name;
    const pxe_reduction *plain, *indexed;
} reductions[] = {
    [PTXELEM_REDUCE_SUM] = {"sum", &pxe_reduction_sum, NULL},
    [PTXELEM_REDUCE_PROD] = {"prod", &pxe_reduction_prod, NULL},
    [PTXELEM_REDUCE_MEAN] = {"mean", &pxe_reduction_mean, NULL},
    [PTXELEM_REDUCE_MAX] = {"max", &pxe_reduction_reduce_max, &pxe_reduction_argmax},
    [PTXELEM_REDUCE_MIN] = {"min", &pxe_reduction_reduce_min, &pxe_reduction_argmin},
    [PTXELEM_REDUCE_MAX_ABS] = {"max_abs", &pxe_reduction_max_abs, NULL},
    [PTXELEM_REDUCE_ANY] = {"any", &pxe_reduction_any, NULL},
    [PTXELEM_REDUCE_ALL] = {"all", &pxe_reduction_all, NULL},
    [PTXELEM_REDUCE_NORM_L1] = {"norm_l1", &pxe_reduction_norm_l1, NULL},
    [PTXELEM_REDUCE_NORM_L2] = {"norm_l2", &pxe_reduction_norm_l2, NULL},
    [PTXELEM_REDUCE_LOGSUMEXP] = {"logsumexp", &pxe_reduction_logsumexp, NULL},
};

static ptxelem_status run(pxe_reduce_call *call, ptxelem_reduction op, const ptxelem_options *options)
{
    const int last = (int)PXE_COUNT(reductions) - 1;
    if ((int)op < 0 || (int)op > last)
        return pxe_refuse(PTXELEM_REASON_INVALID_ARGUMENT, "op", (int)op, last, "op is %d; expected 0 to %d", (int)op,
                          last);
    call->op = call->outputs[1] ? reductions[op].indexed : reductions[op].plain;
    if (!call->op)
        return pxe_refuse(PTXELEM_REASON_NO_INDICES, "indices", op, PTXELEM_REDUCE_MAX,
                          "indices is given, but %s has none; expected NULL, or max or min", reductions[op].name);
    return pxe_reduce(call, options);
}

ptxelem_status ptxelem_reduce(const ptxelem_tensor *values, const ptxelem_tensor *indices, ptxelem_reduction op,
                              const ptxelem_tensor *x, const ptxelem_axes *axes, const ptxelem_options *options)
{
    pxe_reduce_call call = {NULL, {values, indices}, {"values", "indices"}, x, axes, 0, NULL};
    return pxe_report("reduce", run(&call, op, options));
}
