/* Modules, functions and launches. */
#include "ptxsim/driver/driver.h"

enum { DEFAULT_SHARED_BYTES = 48 << 10, MAX_GRID_YZ = 65535, MAX_THREADS_Z = 64, LOG_SIZE = 512 };

struct CUmod_st {
    object object;
    program program;
    CUfunction *functions; /* for each kernel, once it is asked for */
};

struct CUfunc_st {
    object object;
    const kernel *kernel;
    uint32_t most_dynamic_shared_bytes;
};

static void end_module(object *o)
{
    CUmodule module = (CUmodule)o;
    for (uint32_t i = 0; module->functions && i < module->program.kernels.count; i++)
        destroy(module->functions[i], FUNCTION);
    free(module->functions);
    free_program(&module->program);
}

static CUresult compile(program *p, const char *text, int device, char log[LOG_SIZE])
{
    bool parsed = parse_program(p, text, device, log, LOG_SIZE);
    if (p->version > pose.ptx_version) {
        snprintf(log, LOG_SIZE, "ptxsim: unsupported .version %d.%d; the newest is %d.%d", p->version / 10,
                 p->version % 10, pose.ptx_version / 10, pose.ptx_version % 10);
        return ERROR_UNSUPPORTED_PTX_VERSION;
    }
    if (!parsed) return ERROR_INVALID_PTX;
    if (p->is_exact ? p->capability == pose.capability : p->capability <= pose.capability) return CUDA_SUCCESS;
    snprintf(log, LOG_SIZE, "ptxsim: .target sm_%d%s does not run on compute capability %d.%d", p->capability,
             p->is_exact ? "a" : "", pose.capability / 10, pose.capability % 10);
    return ERROR_INVALID_PTX;
}

static void give_log(const char *log, unsigned count, const CUjit_option *options, void **values)
{
    char *buffer = NULL;
    void **size = NULL;
    for (unsigned i = 0; i < count; i++) {
        if (options[i] == CU_JIT_ERROR_LOG_BUFFER) buffer = values[i];
        if (options[i] == CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES) size = &values[i];
    }
    if (!buffer || !size || !*size) return;
    snprintf(buffer, (uintptr_t)*size, "%s", log);
    *size = (void *)strlen(buffer);
}

CUresult cuModuleLoadDataEx(CUmodule *module, const void *text, unsigned count, CUjit_option *options, void **values)
{
    ENTER();
    CUcontext context;
    TRY(current_context(&context));
    TRY(context->fault);
    if (!text) return ERROR_INVALID_VALUE;

    char log[LOG_SIZE] = "";
    CUmodule fresh = create(MODULE, sizeof *fresh, context);
    fresh->object.finish = end_module;
    CUresult result = compile(&fresh->program, text, context->device, log);
    give_log(log, count, options, values);
    if (result) {
        destroy(fresh, MODULE);
        return result;
    }
    fresh->functions = needed(calloc(fresh->program.kernels.count + 1, sizeof(CUfunction)));
    *module = fresh;
    return CUDA_SUCCESS;
}

CUresult cuModuleLoadData(CUmodule *module, const void *text)
{
    ENTER();
    return cuModuleLoadDataEx(module, text, 0, NULL, NULL);
}

CUresult cuModuleUnload(CUmodule module)
{
    ENTER();
    return destroy(module, MODULE);
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name)
{
    ENTER();
    TRY(check_handle(module, MODULE));
    for (uint32_t i = 0; i < module->program.kernels.count; i++) {
        const kernel *k = &module->program.kernels.at[i];
        if (!is_text(k->name, name)) continue;
        if (!module->functions[i]) {
            module->functions[i] = create(FUNCTION, sizeof **function, module->object.context);
            module->functions[i]->kernel = k;
            module->functions[i]->most_dynamic_shared_bytes = DEFAULT_SHARED_BYTES - k->static_shared_bytes;
        }
        *function = module->functions[i];
        return CUDA_SUCCESS;
    }
    return ERROR_NOT_FOUND;
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value)
{
    ENTER();
    TRY(check_handle(function, FUNCTION));
    if (attribute != CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES || value < 0 ||
        value > shared_bytes_per_block() - (int)function->kernel->static_shared_bytes)
        return ERROR_INVALID_VALUE;
    function->most_dynamic_shared_bytes = (uint32_t)value;
    return CUDA_SUCCESS;
}

static bool fits(const launch *l, CUfunction function)
{
    const kernel *k = l->kernel;
    uint64_t threads = 1;
    for (int axis = 0; axis < 3; axis++) {
        if (!l->grid[axis] || l->grid[axis] > (axis ? MAX_GRID_YZ : INT32_MAX)) return false;
        if (k->required_threads[axis] && l->threads[axis] != k->required_threads[axis]) return false;
        threads *= smaller(l->threads[axis], k->most_threads + 1);
    }
    return threads && threads <= k->most_threads && l->threads[2] <= MAX_THREADS_Z &&
           l->dynamic_shared_bytes <= function->most_dynamic_shared_bytes && (l->parameters || !k->parameter_count);
}

static bool apply(launch *l, const CUlaunchAttribute *attribute)
{
    if (attribute->id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION) {
        l->cluster = attribute->value.clusterDim.x;
        return has_clusters() && attribute->value.clusterDim.y == 1 && attribute->value.clusterDim.z == 1;
    }
    /* A GPU would start a kernel that never waits too early, and give wrong answers only now and then. */
    return attribute->id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION &&
           (l->kernel->awaits_grid || !attribute->value.programmaticStreamSerializationAllowed);
}

static bool fits_cluster(const launch *l)
{
    return l->cluster && l->cluster <= (has_clusters() ? MAX_CLUSTER : 1) && l->grid[0] % l->cluster == 0 &&
           (!l->kernel->required_cluster || l->cluster == l->kernel->required_cluster);
}

CUresult cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction function, void **parameters, void **extra)
{
    ENTER();
    CUcontext context;
    CUstream stream = config->hStream;
    TRY(find_stream(&stream, &context));
    TRY(check_handle(function, FUNCTION));
    if (function->object.context != context) return ERROR_INVALID_HANDLE;
    launch l = {
        .kernel = function->kernel,
        .grid = {config->gridDimX, config->gridDimY, config->gridDimZ},
        .threads = {config->blockDimX, config->blockDimY, config->blockDimZ},
        .cluster = (uint32_t)larger(function->kernel->required_cluster, 1),
        .dynamic_shared_bytes = config->sharedMemBytes,
        .parameters = (uint8_t **)parameters,
    };
    if (extra || !fits(&l, function)) return ERROR_INVALID_VALUE;
    for (unsigned i = 0; i < config->numAttrs; i++)
        if (!apply(&l, &config->attrs[i])) return ERROR_INVALID_VALUE;
    if (!fits_cluster(&l)) return ERROR_INVALID_CLUSTER_SIZE;
    return submit(config->hStream, (node){NODE_KERNEL, .function = function, .launch = l});
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned threads_x,
                        unsigned threads_y, unsigned threads_z, unsigned shared_bytes, CUstream stream,
                        void **parameters, void **extra)
{
    ENTER();
    CUlaunchConfig config = {grid_x, grid_y, grid_z, threads_x, threads_y, threads_z, shared_bytes, stream, NULL, 0};
    return cuLaunchKernelEx(&config, function, parameters, extra);
}

CUresult run_launch(const node *work)
{
    TRY(check_handle(work->function, FUNCTION));
    launch l = work->launch;
    l.reachable_devices = work->context->reachable_devices;
    l.reaches_pageable_memory = pose.pageable_memory;
    work->context->fault = run_kernel(&l);
    if (work->context->fault && !is_quiet) fprintf(stderr, "ptxsim: %s\n", machine.fault);
    return CUDA_SUCCESS;
}
