/* Faults planted in the library's own kernels, on their way to the driver. */
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/kernel.h"
#include "sim/simulated.h"

typedef struct {
    bool is_transposed;  /* which takes the kernel that goes through shared memory */
    const char *pattern; /* each match is replaced; %1$s stands for its first group */
    const char *replacement;
    const char *fault; /* NULL if only the results show it */
} plant;

static const plant plants[] = {
    /* A wrong tail bound */
    {false, "ld\\.param\\.u32 (%\\w+), \\[shares\\];", "ld.param.u32 %1$s, [shares]; add.u32 %1$s, %1$s, 1;",
     "out of bounds"},
    {false, "ld\\.param\\.u32 (%\\w+), \\[shares\\];", "ld.param.u32 %1$s, [shares]; sub.u32 %1$s, %1$s, 1;", NULL},
    /* A missing barrier, and a missing wait for the copies */
    {true, "bar\\.sync 0;", "", "race on shared memory"},
    {true, "cp\\.async\\.wait_all;", "", "has not landed"},
    /* A misaligned vector */
    {false, "(ld\\.global[^;]*\\.v4[^;]*)\\];", "%1$s+4];", "misaligned"},
    /* A wrong formula */
    {false, "fma\\.rn\\.f32 ([^;]*), [^,;]*;", "mul.rn.f32 %1$s;", NULL},
    /* A missing load */
    {false, "ld\\.global[^;]*\\.v4[^;]*;", "membar.cta;", "unwritten"},
};

/* The wait for the kernel ahead, skipped. */
static const plant skipped_wait = {false, "griddepcontrol\\.wait;", "{ bra skipped; griddepcontrol.wait; skipped: }",
                                   "griddepcontrol.wait"};
extern const pxe_kernel pxe_kernel_fma_f32_flat;

static const plant *planted;
static int match_count;
static CUresult (*load_unchanged)(CUmodule *, const void *);

static CUresult load_changed(CUmodule *module, const void *image)
{
    regex_t pattern;
    ck_assert_int_eq(regcomp(&pattern, planted->pattern, REG_EXTENDED), 0);
    char *text = NULL;
    size_t size = 0;
    FILE *changed = open_memstream(&text, &size);
    const char *rest = image;
    for (regmatch_t found[2]; regexec(&pattern, rest, 2, found, 0) == 0; rest += found[0].rm_eo, match_count++) {
        char *group =
            strndup(found[1].rm_so < 0 ? "" : rest + found[1].rm_so, (size_t)(found[1].rm_eo - found[1].rm_so));
        fprintf(changed, "%.*s", (int)found[0].rm_so, rest);
        fprintf(changed, planted->replacement, group);
        free(group);
    }
    fputs(rest, changed);
    fclose(changed);
    CUresult result = load_unchanged(module, text);
    free(text);
    regfree(&pattern);
    return result;
}

/* Runs y = a * b + c, and returns how many elements are wrong, or -1 after a fault. */
static int count_wrong(const ptxsim_control *sim, bool is_transposed)
{
    const int64_t shape[] = {is_transposed ? 128 : 1, is_transposed ? 96 : 1030}, transposed[] = {1, shape[0]};
    test_tensor y = test_output(PTXELEM_F32, 2, shape, NULL, 0), inputs[3];
    for (int n = 0; n < COUNT(inputs); n++) {
        inputs[n] = test_input(PTXELEM_F32, 2, shape, is_transposed && n == 0 ? transposed : NULL, 0);
        for (int64_t i = 0; i < y.count; i++) *(float *)test_at(&inputs[n], i) = (float)test_between(1, 100);
        test_upload(&inputs[n]);
    }
    OK(ptxelem_fma(&y.view, &inputs[0].view, &inputs[1].view, &inputs[2].view,
                   &(ptxelem_options){.strategy = PTXELEM_STRATEGY_BLOCK}));
    if (*sim->fault()) return -1;

    test_download(&y);
    int wrong = 0;
    for (int64_t i = 0; i < y.count; i++) {
        float a = *(float *)test_at(&inputs[0], i), b = *(float *)test_at(&inputs[1], i);
        wrong += *(float *)test_at(&y, i) != a * b + *(float *)test_at(&inputs[2], i);
    }
    return wrong;
}

TEST_LOOP(unchanged_kernels_pass, 2) { ck_assert_int_eq(count_wrong(start_simulator(), _i), 0); }

static void check_caught(const plant *fault)
{
    const ptxsim_control *sim = start_simulator();
    planted = fault;
    load_unchanged = pxe_driver.cuModuleLoadData;
    pxe_driver.cuModuleLoadData = load_changed;
    int wrong = count_wrong(sim, planted->is_transposed);
    ck_assert_msg(match_count, "the kernel has nothing like %s", planted->pattern);
    if (planted->fault) {
        CONTAINS(sim->fault(), planted->fault);
        CONTAINS(sim->fault(), planted->is_transposed ? "fma_f32_tiled, line " : "fma_f32_flat, line ");
    } else {
        ck_assert_int_gt(wrong, 0);
    }
}

TEST_LOOP(planted_faults_are_caught, COUNT(plants)) { check_caught(&plants[_i]); }

static bool has_hopper_kernels(void)
{
    const pxe_kernel *kernel = &pxe_kernel_fma_f32_flat;
    for (int i = 0; i < kernel->image_count; i++)
        if (kernel->images[i].capability == 90) return true;
    return false;
}

TEST_IF(a_skipped_wait_is_caught, has_hopper_kernels(), "needs a build for sm_90") { check_caught(&skipped_wait); }
