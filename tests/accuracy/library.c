/* The math library's macros on their own, with the result in the input's register. The narrow forms get any f32, as
 * they do in a kernel that rounds only its final result. */
#include <stdio.h>
#include <string.h>

#include "accuracy/accuracy.h"
#include "core/context.h"

static const struct {
    const char *name;
    ptxelem_dtype type;
    bool is_narrow;
    const char *ptx;
} probes[] = {
#include "accuracy_probes.h"
};

/* In ulp of an f32. The error of pow's logarithm is magnified by up to 104. */
enum { NARROW_ULPS = 256, NARROW_POW_ULPS = 8192 };

static void expm1_formula(element e) { e.out[0] = expm1l(e.in[0]); }
static void log1p_formula(element e) { e.out[0] = log1pl(e.in[0]); }
static void erf_formula(element e) { e.out[0] = erfl(e.in[0]); }
static void erfc_formula(element e) { e.out[0] = erfcl(e.in[0]); }
static void log1p_exp_minus_abs_formula(element e) { e.out[0] = log1pl(expl(-fabsl(e.in[0]))); }

/* The functions that are no operation. */
static const reference library_references[] = {
    {.name = "expm1", .formula = expm1_formula, .ulps = 2},
    {.name = "log1p", .formula = log1p_formula, .ulps = 2},
    {.name = "erf", .formula = erf_formula, .ulps = 2},
    {.name = "erfc", .formula = erfc_formula, .ulps = 2},
    {.name = "log1p_exp_minus_abs", .formula = log1p_exp_minus_abs_formula, .ulps = 3},
    {0},
};

static void run_probe(const char *ptx, samples *s)
{
    pxe_scope scope;
    CUmodule module;
    CUfunction function;
    CUlaunchConfig config = {(unsigned)(s->y.count / SAMPLE_MULTIPLE), 1, 1, SAMPLE_MULTIPLE, 1, 1, 0, NULL, NULL, 0};
    void *parameters[] = {&s->y.view.data, &s->inputs[0].view.data, &s->inputs[1].view.data};
    OK(pxe_enter_device(&scope, 0));
    OK(PXE_CUDA(cuModuleLoadData, &module, ptx));
    OK(PXE_CUDA(cuModuleGetFunction, &function, module, "probe"));
    OK(PXE_CUDA(cuLaunchKernelEx, &config, function, parameters, NULL));
    OK(ptxelem_stream_synchronize(NULL));
    OK(PXE_CUDA(cuModuleUnload, module));
    pxe_leave(&scope);
}

TEST_LOOP(library_keeps_its_bounds, COUNT(probes))
{
    const char *name = probes[_i].name, *failure = NULL;
    ptxelem_dtype type = probes[_i].type;
    const reference *own = find_reference(library_references, name);
    const reference *found = own ? own : find_reference(function_references, name);
    ck_assert_ptr_nonnull(found);
    reference formula = *found;
    bool is_pow = strcmp(name, "pow") == 0;
    if (probes[_i].is_narrow) formula.ulps = is_pow ? NARROW_POW_ULPS : NARROW_ULPS;

    samples s = draw_samples(is_pow ? OF_BASE_AND_POWER : OF_X, type, type, dense_count());
    run_probe(probes[_i].ptx, &s);
    double worst = worst_error(&s, &formula, (real[2]){0}, &failure);
    if (_i == 0) printf("| Macro | Form | Worst error | Bound |\n|---|---|---|---|\n");
    printf("| %s | %s | %.2f | %g |\n", name, probes[_i].is_narrow ? "narrow" : ptxelem_dtype_name(type), worst,
           formula.ulps);
    ck_assert_msg(!failure, "%s", failure);
}
