#include "map/map.h"

#include "map/list.h"

static ptxelem_status check_options(const ptxelem_options **options)
{
    PXE_TRY(pxe_check_options(options));
    return pxe_check_strategy(*options, 1U << PTXELEM_STRATEGY_THREAD | 1U << PTXELEM_STRATEGY_BLOCK);
}

ptxelem_status pxe_map_single(const pxe_map_op *op, const ptxelem_tensor *const *tensors, bool has_effect,
                              const ptxelem_options *options)
{
    PXE_TRY(check_options(&options));
    pxe_operand operands[PXE_MAP_MAX_OPERANDS];
    pxe_map_source sources[PXE_MAP_MAX_OPERANDS];
    for (int k = 0; k < op->argument_count; k++) operands[k].tensor = tensors[k];
    pxe_map_problem problem = {.op = op, .operands = operands, .sources = sources};
    PXE_TRY(pxe_map_check(&problem, options));
    problem.is_one_piece = !options->plan_only && pxe_map_is_one_piece(&problem); /* a plan may lack spans */
    return pxe_run(&(pxe_job){
        .options = options,
        .operands = operands,
        .operand_count = (size_t)op->argument_count,
        .body = has_effect && operands[problem.leader].count ? pxe_map_emit : NULL,
        .problem = &problem,
        .accumulator = problem.row->accumulator,
        .is_one_launch = problem.is_one_piece && !operands[1].written,
    });
}

static ptxelem_status run(const pxe_map_op *op, const ptxelem_tensor *const *tensors, const ptxelem_options *options)
{
    for (int k = 0; k < op->argument_count; k++) {
        if (!tensors[k] || tensors[k]->kind != PTXELEM_LIST) continue;
        PXE_TRY(check_options(&options));
        return pxe_map_lists(op, tensors, k, options);
    }
    return pxe_map_single(op, tensors, true, options);
}

ptxelem_status pxe_map(const pxe_map_op *op, const ptxelem_tensor *const *tensors, const ptxelem_options *options)
{
    return pxe_report(op->name, run(op, tensors, options));
}

ptxelem_status pxe_map_emit_step(pxe_sink *sink, const pxe_map_op *op, const ptxelem_tensor *y, const ptxelem_tensor *x)
{
    pxe_operand operands[PXE_MAP_MAX_OPERANDS] = {{.tensor = y}, {.tensor = x}};
    pxe_map_source sources[PXE_MAP_MAX_OPERANDS];
    pxe_map_problem problem = {.op = op, .operands = operands, .sources = sources};
    PXE_TRY(pxe_map_check_step(&problem, sink->options));
    return pxe_map_emit(sink, &problem);
}
