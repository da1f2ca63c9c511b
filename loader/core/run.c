#include "core/run.h"

#include <string.h>

#include "core/log.h"
#include "core/pool.h"
#include "core/reach.h"
#include "tensor/overlap.h"

enum {
    KEPT_PARAMETER_BYTES = 4096,
    MAX_PARAMETERS = 255,
    WORKSPACE_ALIGNMENT = 16,
    MAX_GRID_YZ = 65535,
    CLUSTER_CAPABILITY = 90,
};

typedef struct {
    pxe_sink sink; /* first, so that a body's sink leads back here */
    pxe_context *context;
    bool live;
    size_t scratch_needed;
    int64_t launch_count;
    ptxelem_plan *plan; /* where a dry pass lists its launches, if anywhere */

    /* The dry pass's first launch, with a copy of its arguments. There is no function if they did not fit. */
    pxe_launch first;
    const pxe_function *first_function;
    void *first_parameters[MAX_PARAMETERS];
    char first_arguments[KEPT_PARAMETER_BYTES];
} pass;

static uint32_t at_least_one(uint32_t extent) { return extent ? extent : 1; }

static ptxelem_status start_kernel(const pass *p, const pxe_launch *launch, const pxe_function *function,
                                   void **parameters)
{
    CUlaunchAttribute attributes[2];
    CUlaunchConfig config = {
        .gridDimX = launch->grid[0],
        .gridDimY = at_least_one(launch->grid[1]),
        .gridDimZ = at_least_one(launch->grid[2]),
        .blockDimX = launch->kernel->threads,
        .blockDimY = 1,
        .blockDimZ = 1,
        .sharedMemBytes = launch->shared_bytes,
        .hStream = p->sink.options->stream,
        .attrs = attributes,
    };
    if (function->image->waits)
        attributes[config.numAttrs++] = (CUlaunchAttribute){CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
                                                            {.programmaticStreamSerializationAllowed = 1}};
    if (launch->cluster)
        attributes[config.numAttrs++] =
            (CUlaunchAttribute){CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, {.clusterDim = {launch->cluster, 1, 1}}};
    if (pxe_log_threshold >= PXE_LOG_TRACE)
        pxe_log(PXE_LOG_TRACE, "launch %s for %s, grid %u x %u x %u, %u threads", launch->kernel->name,
                function->image->target, config.gridDimX, config.gridDimY, config.gridDimZ, config.blockDimX);

    ptxelem_status status = PXE_CUDA(cuLaunchKernelEx, &config, function->handle, parameters, NULL);
    if (status != PTXELEM_OK) pxe_explain(" for %s", launch->kernel->name);
    return status;
}

static ptxelem_status check_launch(const ptxelem_device *device, const pxe_launch *launch)
{
    for (int axis = 0; axis < 3; axis++) {
        uint32_t most = axis == 0 ? INT32_MAX : MAX_GRID_YZ;
        if (launch->grid[axis] > most)
            return pxe_refuse(PTXELEM_REASON_GRID_TOO_LARGE, "", launch->grid[axis], most,
                              "%s needs %u blocks along %c, but a grid holds %u", launch->kernel->name,
                              launch->grid[axis], "xyz"[axis], most);
    }
    if (launch->shared_bytes > (uint32_t)device->shared_bytes_per_block)
        return pxe_refuse(PTXELEM_REASON_SHARED_MEMORY_EXCEEDED, "", launch->shared_bytes,
                          device->shared_bytes_per_block, "%s needs %u bytes of shared memory, but the device has %d",
                          launch->kernel->name, launch->shared_bytes, device->shared_bytes_per_block);
    return PTXELEM_OK;
}

static void describe(ptxelem_launch *entry, const pxe_launch *launch, const pxe_function *function)
{
    *entry = (ptxelem_launch){
        .kernel = launch->kernel->name,
        .target = function->image->target,
        .grid = {launch->grid[0], at_least_one(launch->grid[1]), at_least_one(launch->grid[2])},
        .threads = launch->kernel->threads,
        .cluster = launch->cluster,
        .shared_bytes = launch->shared_bytes,
    };
    pxe_function_path(entry->file, sizeof entry->file, function);
}

static void keep_first(pass *p, const pxe_launch *launch, const pxe_function *function)
{
    p->first = *launch;
    p->first_function = NULL;
    char *copy = p->first_arguments;
    for (int i = 0; i < launch->kernel->parameter_count; i++) {
        pxe_parameter parameter = launch->kernel->parameters[i];
        if (parameter.size > (size_t)(p->first_arguments + sizeof p->first_arguments - copy)) return;
        p->first_parameters[i] = memcpy(copy, (const char *)launch->arguments + parameter.offset, parameter.size);
        copy += parameter.size;
    }
    p->first_function = function;
}

static ptxelem_status load(const pxe_function **function, pxe_sink *sink, const pxe_kernel *kernel)
{
    return pxe_load(function, &((pass *)sink)->context->modules, sink->device, kernel, sink->options->portable);
}

ptxelem_status pxe_emit(pxe_sink *sink, const pxe_launch *launch)
{
    pass *p = (pass *)sink;
    const pxe_function *function = NULL;
    PXE_TRY(check_launch(sink->device, launch));
    PXE_TRY(load(&function, sink, launch->kernel));
    if (sink->only_loads) return PTXELEM_OK;
    if (p->live) {
        void *parameters[MAX_PARAMETERS];
        for (int i = 0; i < launch->kernel->parameter_count; i++)
            parameters[i] = (char *)launch->arguments + launch->kernel->parameters[i].offset;
        return start_kernel(p, launch, function, parameters);
    }
    if (p->launch_count == 0) keep_first(p, launch, function);
    if (p->plan && p->launch_count < PTXELEM_PLAN_LAUNCHES)
        describe(&p->plan->launches[p->launch_count], launch, function);
    p->launch_count++;
    return PTXELEM_OK;
}

ptxelem_status pxe_preload(pxe_sink *sink, const pxe_kernel *kernel)
{
    const pxe_function *function = NULL;
    return load(&function, sink, kernel);
}

bool pxe_can_cluster(pxe_sink *sink, const pxe_kernel *kernel)
{
    const pxe_function *function = NULL;
    return sink->device->has_clusters && load(&function, sink, kernel) == PTXELEM_OK &&
           function->image->capability >= CLUSTER_CAPABILITY;
}

bool pxe_can_run(const pxe_sink *sink, const pxe_kernel *kernel)
{
    return pxe_has_image(kernel, sink->device, sink->options->portable);
}

uintptr_t pxe_scratch(pxe_sink *sink, size_t bytes)
{
    pass *p = (pass *)sink;
    size_t start = (sink->scratch_used + PXE_SCRATCH_ALIGNMENT - 1) / PXE_SCRATCH_ALIGNMENT * PXE_SCRATCH_ALIGNMENT;
    sink->scratch_used = start + bytes;
    if (sink->scratch_used > p->scratch_needed) p->scratch_needed = sink->scratch_used;
    return sink->scratch + start;
}

static bool lacks_addresses(const pxe_job *job)
{
    for (const pxe_operand *x = job->operands; x < job->operands + job->operand_count; x++)
        if (x->tensor && x->tensor->kind == PTXELEM_MEMORY && x->count && !x->tensor->data) return true;
    return false;
}

static ptxelem_status dry_pass(pass *p, const pxe_job *job, size_t scratch_budget, ptxelem_plan *plan)
{
    p->sink = (pxe_sink){.device = &p->context->device, .options = job->options, .scratch_budget = scratch_budget};
    p->sink.lacks_addresses = job->options->plan_only && lacks_addresses(job);
    p->sink.scratch = PXE_SCRATCH_ALIGNMENT;
    p->live = false;
    p->scratch_needed = 0;
    p->launch_count = 0;
    p->plan = plan;
    return job->body(&p->sink, job->problem);
}

static ptxelem_status live_pass(pass *p, const pxe_job *job, uintptr_t scratch)
{
    p->sink.scratch_used = 0;
    p->sink.scratch = scratch;
    p->live = true;
    return job->body(&p->sink, job->problem);
}

static bool may_allocate(const ptxelem_options *options) { return !options->workspace && !options->no_allocate; }

/* With the preferred workspace, a call makes the same launches as with the pool. */
static ptxelem_status budgeted_pass(pass *p, const pxe_job *job, ptxelem_plan *plan)
{
    size_t budget = may_allocate(job->options) ? SIZE_MAX : job->options->workspace_bytes;
    if (job->needs_slack && budget > 0 && budget < SIZE_MAX) {
        PXE_TRY(dry_pass(p, job, SIZE_MAX, NULL));
        if (p->scratch_needed <= budget && !plan) return PTXELEM_OK;
        if (p->scratch_needed <= budget) budget = SIZE_MAX;
    }
    return dry_pass(p, job, budget, plan);
}

static ptxelem_status make_plan(pass *p, const pxe_job *job, ptxelem_plan *plan)
{
    PXE_TRY(dry_pass(p, job, SIZE_MAX, NULL));
    plan->preferred_workspace = p->scratch_needed;
    PXE_TRY(dry_pass(p, job, 0, NULL));
    plan->minimum_workspace = p->scratch_needed;
    PXE_TRY(budgeted_pass(p, job, plan));
    plan->launch_count = p->launch_count;
    plan->strategy = p->sink.strategy;
    plan->math = p->sink.math;
    return PTXELEM_OK;
}

static ptxelem_status check_workspace(const pxe_scope *scope, const pxe_job *job, size_t needed)
{
    const ptxelem_options *options = job->options;
    if (needed > options->workspace_bytes)
        return pxe_refuse(PTXELEM_REASON_WORKSPACE_TOO_SMALL, "workspace", (int64_t)options->workspace_bytes,
                          (int64_t)needed, "the workspace has %zu bytes, but %zu are needed", options->workspace_bytes,
                          needed);
    if ((uintptr_t)options->workspace % WORKSPACE_ALIGNMENT)
        return pxe_refuse(PTXELEM_REASON_MISALIGNED, "workspace", (int64_t)(uintptr_t)options->workspace,
                          WORKSPACE_ALIGNMENT, "the workspace is at %p; expected a multiple of %d", options->workspace,
                          WORKSPACE_ALIGNMENT);

    ptxelem_tensor bytes = ptxelem_vector(options->workspace, PTXELEM_U8, (int64_t)needed, 1);
    pxe_operand workspace = {.tensor = &bytes, .name = "workspace", .written = true};
    PXE_TRY(pxe_check_operand(&workspace, options));
    for (size_t i = 0; i < job->operand_count; i++) PXE_TRY(pxe_check_apart(&workspace, &job->operands[i]));
    return pxe_reach(scope, options->stream, &workspace);
}

static ptxelem_status execute(pass *p, const pxe_scope *scope, const pxe_job *job)
{
    const ptxelem_options *options = job->options;
    if (job->is_one_launch) {
        p->sink = (pxe_sink){.device = &p->context->device, .options = options};
        p->scratch_needed = 0;
        return live_pass(p, job, 0);
    }
    PXE_TRY(budgeted_pass(p, job, NULL));
    if (p->scratch_needed == 0)
        return p->launch_count == 1 && p->first_function
                   ? start_kernel(p, &p->first, p->first_function, p->first_parameters)
                   : live_pass(p, job, 0);
    if (!may_allocate(options)) {
        PXE_TRY(check_workspace(scope, job, p->scratch_needed));
        return live_pass(p, job, (uintptr_t)options->workspace);
    }

    uintptr_t scratch = 0;
    PXE_TRY(pxe_pool_take(&scratch, p->scratch_needed, p->sink.device->ordinal, options->stream));
    ptxelem_status status = live_pass(p, job, scratch);
    CUresult returned = pxe_pool_give_back(scratch, options->stream);
    return status != PTXELEM_OK ? status : pxe_driver_status("cuMemFreeAsync", returned);
}

/* With a plan, launches nothing. */
static ptxelem_status run_in_context(const pxe_job *job, ptxelem_plan *plan)
{
    if (!job->body) return PTXELEM_OK;
    pxe_scope scope;
    PXE_TRY(pxe_enter_and_reach(&scope, job->options->stream, job->operands, job->operand_count));
    pass p;
    p.context = scope.context;
    ptxelem_status status = plan ? make_plan(&p, job, plan) : execute(&p, &scope, job);
    pxe_leave(&scope);
    return status;
}

ptxelem_status pxe_run(const pxe_job *job)
{
    if (!job->options->plan_only) return run_in_context(job, NULL);
    ptxelem_plan plan = {.accumulator = job->accumulator, .bit_stable = !job->order_dependent};
    PXE_TRY(run_in_context(job, &plan));
    *job->options->plan_only = plan;
    return PTXELEM_OK;
}

static ptxelem_status check_choice(const char *name, int32_t given, int32_t highest)
{
    if (given >= 0 && given <= highest) return PTXELEM_OK;
    return pxe_refuse(PTXELEM_REASON_INVALID_ARGUMENT, "options", given, highest, "options.%s is %d; expected 0 to %d",
                      name, given, highest);
}

ptxelem_status pxe_check_options(const ptxelem_options **options)
{
    static const ptxelem_options defaults;
    if (!*options) *options = &defaults;
    const ptxelem_options *given = *options;
    PXE_TRY(check_choice("math", given->math, PTXELEM_MATH_MAX_PERFORMANCE));
    PXE_TRY(check_choice("strategy", given->strategy, PTXELEM_STRATEGY_SPLIT));
    if (memcmp(given->reserved, defaults.reserved, sizeof defaults.reserved) != 0)
        return pxe_refuse(PTXELEM_REASON_INVALID_ARGUMENT, "options", 0, 0, "options.reserved is not zero");
    if (!given->workspace && given->workspace_bytes)
        return pxe_refuse(PTXELEM_REASON_NULL_POINTER, "workspace", (int64_t)given->workspace_bytes, 0,
                          "the workspace is NULL, but has %zu bytes", given->workspace_bytes);
    return PTXELEM_OK;
}

ptxelem_status pxe_check_strategy(const ptxelem_options *options, unsigned allowed)
{
    static const char *const names[] = {"AUTO", "THREAD", "WARP", "BLOCK", "SPLIT"};
    if (options->strategy == PTXELEM_STRATEGY_AUTO || allowed >> options->strategy & 1) return PTXELEM_OK;
    ptxelem_status status =
        pxe_refuse(PTXELEM_REASON_UNSUPPORTED_OPTION, "options", options->strategy, PTXELEM_STRATEGY_AUTO,
                   "options.strategy is %s, but this operation takes only AUTO", names[options->strategy]);
    for (size_t strategy = 1; strategy < PXE_COUNT(names); strategy++)
        if (allowed >> strategy & 1) pxe_explain(", %s", names[strategy]);
    return status;
}
