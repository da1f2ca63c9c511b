#include "variants.h"

#include <fnmatch.h>
#include <stdlib.h>

#include "support/coverage.h"

static const pxe_gemm_variant *chosen[PXE_GEMM_VARIANTS + 1];
static int chosen_count = -1, left_out;

recipe forced(const pxe_gemm_variant *v, int64_t m, int64_t n, int64_t k)
{
    if (v->math == PTXELEM_MATH_TENSOR_CORE && k < FEWEST_PIECE_TERMS) k += FEWEST_PIECE_TERMS;
    recipe r = plain((ptxelem_dtype)v->a_type, m, n, k);
    r.of[RIGHT].dtype = (ptxelem_dtype)v->b_type;
    r.of[LEFT].arrangement = v->a_order == PXE_GEMM_ACROSS_K ? BY_COLUMNS : BY_ROWS;
    r.of[RIGHT].arrangement = v->b_order == PXE_GEMM_ACROSS_K ? BY_ROWS : BY_COLUMNS;
    r.math = (ptxelem_math)v->math;
    r.group = v->is_grouped ? 2 : 0;
    r.force.variant = v;
    return r;
}

bool is_allowed(const recipe *r)
{
    ptxelem_plan plan;
    ptxelem_status status = plan_recipe(&plan, r);
    if (status == PTXELEM_OK || status == PTXELEM_UNSUPPORTED) return status == PTXELEM_OK;
    describe(stdout, r);
    putchar('\n');
    ck_abort_msg("%s", ptxelem_last_error()->message);
    return false;
}

static void choose(void)
{
    if (chosen_count >= 0) return;
    chosen_count = 0;
    ptxelem_device device;
    if (ptxelem_device_facts(&device, 0) != PTXELEM_OK) abort();
    pxe_sink sink = {.device = &device, .options = &(ptxelem_options){0}};
    const char *pattern = getenv("GEMM_KERNELS");
    for (const pxe_gemm_variant *v = pxe_gemm_variants; v < pxe_gemm_variants + pxe_gemm_variant_count; v++) {
        if (!v->kernel || v->is_gram || (pattern && fnmatch(pattern, v->kernel->name, FNM_EXTMATCH) != 0)) continue;
        bool fits = v->shared_bytes <= device.shared_bytes_per_block;
        if (!fits) coverage_leave_out(v->kernel);
        if (fits && pxe_can_run(&sink, v->kernel))
            chosen[chosen_count++] = v;
        else
            left_out++;
    }
}

int runnable_count(void)
{
    choose();
    return chosen_count;
}

int unrunnable_count(void)
{
    choose();
    return left_out;
}

const pxe_gemm_variant *runnable(int index) { return chosen[index]; }

bool has_piece_kernels(void)
{
    for (int i = 0; i < runnable_count(); i++)
        if (chosen[i]->math == PTXELEM_MATH_TENSOR_CORE) return true;
    return false;
}
