#include "core/fixtures.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "map/map.h"

static test_tensor whole_numbers(int64_t n, int64_t largest)
{
    test_tensor x = test_input(PTXELEM_F32, 1, &n, NULL, 0);
    for (int64_t i = 0; i < n; i++) *(float *)test_at(&x, i) = (float)test_between(-largest, largest);
    test_upload(&x);
    return x;
}

problem problem_new(int64_t n)
{
    problem p = {.y = test_output(PTXELEM_F32, 1, &n, NULL, 0)};
    p.a = whole_numbers(n, 1000);
    p.b = whole_numbers(n, 1);
    p.c = whole_numbers(n, 1000);
    return p;
}

ptxelem_status problem_run(const problem *p, const ptxelem_options *options)
{
    return ptxelem_fma(&p->y.view, &p->a.view, &p->b.view, &p->c.view, options);
}

void problem_check(problem *p, int steps)
{
    test_download(&p->y);
    for (int64_t i = 0; i < p->y.count; i++) {
        float got = *(float *)test_at(&p->y, i), x = *(float *)test_at(&p->a, i);
        for (int step = 0; step < steps; step++) x = x * *(float *)test_at(&p->b, i) + *(float *)test_at(&p->c, i);
        REQUIRE(got == x, "y[%lld] is %g; expected %g", (long long)i, got, x);
    }
    memset(p->y.host, 0xff, p->y.bytes);
    test_upload(&p->y);
}

void problem_free(problem *p)
{
    test_free(&p->y);
    test_free(&p->a);
    test_free(&p->b);
    test_free(&p->c);
}

ptxelem_status problem_emit(pxe_sink *sink, const problem *p, const ptxelem_tensor *y, const ptxelem_tensor *x)
{
    extern const pxe_map_op pxe_map_fma;
    pxe_operand operands[] = {{.tensor = y}, {.tensor = x}, {.tensor = &p->b.view}, {.tensor = &p->c.view}};
    pxe_map_source sources[COUNT(operands)];
    pxe_map_problem step = {.op = &pxe_map_fma, .operands = operands, .sources = sources};
    PXE_TRY(pxe_map_check(&step, sink->options));
    return pxe_map_emit(sink, &step);
}

static ptxelem_status emit_staged(pxe_sink *sink, const void *staged)
{
    const problem *p = staged;
    size_t bytes = (size_t)p->y.count * sizeof(float), wanted = sink->scratch_budget >= 2 * bytes ? 2 * bytes : bytes;
    ptxelem_tensor between =
        ptxelem_vector((void *)(pxe_scratch(sink, wanted) + wanted - bytes), PTXELEM_F32, p->y.count, 1);
    PXE_TRY(problem_emit(sink, p, &between, &p->a.view));
    return problem_emit(sink, p, &p->y.view, &between);
}

static ptxelem_status run_staged(const problem *p, const ptxelem_options *options)
{
    pxe_operand operands[] = {{.tensor = &p->y.view, .name = "y", .written = true},
                              {.tensor = &p->a.view, .name = "a"},
                              {.tensor = &p->b.view, .name = "b"},
                              {.tensor = &p->c.view, .name = "c"}};
    PXE_TRY(pxe_check_options(&options));
    for (int k = 0; k < COUNT(operands); k++) PXE_TRY(pxe_check_operand(&operands[k], options));
    return pxe_run(&(pxe_job){.options = options,
                              .operands = operands,
                              .operand_count = COUNT(operands),
                              .body = emit_staged,
                              .problem = p,
                              .accumulator = PTXELEM_F32});
}

ptxelem_status problem_run_staged(const problem *p, const ptxelem_options *options)
{
    return pxe_report("staged", run_staged(p, options));
}

const whole_driver *driver(void)
{
    static whole_driver functions;
    if (functions.cuInit) return &functions;
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    if (!library) abort();
#define LOOK_UP(name, ...) functions.name = dlsym(library, #name);
    PXE_DRIVER_FUNCTIONS(LOOK_UP)
    EXTRA_DRIVER_FUNCTIONS(LOOK_UP)
    return &functions;
}

CUcontext current_context(void)
{
    CUcontext context = NULL;
    CU(cuCtxGetCurrent, &context);
    return context;
}

CUcontext use_primary_context(int device)
{
    CUcontext context = NULL;
    CU(cuInit, 0);
    CU(cuDevicePrimaryCtxRetain, &context, device);
    CU(cuCtxSetCurrent, context);
    return context;
}
