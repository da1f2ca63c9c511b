/* Preloading, releasing, cubins, and kernels from PTXELEM_PTX_DIR. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/source.h"
#include "loader/machine.h"

extern const pxe_kernel pxe_kernel_fma_f32_flat;

TEST(a_preloaded_kernel_is_not_loaded_again)
{
    OK(ptxelem_preload("fma_f32_*", 0));
    ck_assert_int_eq(sim()->counts().modules, 4);
    ck_assert_ptr_null(current_context());
    problem p = problem_new(8);
    OK(problem_run(&p, NULL));
    problem_check(&p, 1);
    ck_assert_int_eq(sim()->counts().modules, 4);
    problem_free(&p);
}

static void count_kernel(const ptxelem_kernel *kernel, void *count)
{
    ck_assert_str_eq(kernel->family, "ctc");
    *(int *)count += strcmp(kernel->target, pxe_kernel_fma_f32_flat.images[0].target) == 0;
}

TEST(a_family_is_preloaded_whole)
{
    int count = 0;
    OK(ptxelem_each_kernel("ctc", count_kernel, &count));
    OK(ptxelem_preload("ctc", 0));
    ck_assert_int_gt(count, 1);
    ck_assert_int_eq(sim()->counts().modules, count);
}

TEST(a_preload_that_can_load_nothing_says_why)
{
    sim()->pose->capability = 75;
    REFUSED(ptxelem_preload("mpa", 0), PTXELEM_INVALID_PROBLEM, PTXELEM_REASON_INVALID_ARGUMENT, "reduce, map");
    REFUSED(ptxelem_preload(NULL, 0), PTXELEM_INVALID_PROBLEM, PTXELEM_REASON_NULL_POINTER, "preload: which is NULL");
    REFUSED(ptxelem_preload("map", -1), PTXELEM_NO_DEVICE, PTXELEM_REASON_NONE, "no device -1");
    REFUSED(ptxelem_preload("map", 0), PTXELEM_UNSUPPORTED, PTXELEM_REASON_UNSUPPORTED_DEVICE, "capability 7.5");
    REFUSED(ptxelem_each_kernel("map", NULL, NULL), PTXELEM_INVALID_PROBLEM, PTXELEM_REASON_NULL_POINTER, "visit");
}

TEST(release_frees_one_device_and_later_calls_work)
{
    sim()->pose->devices = 2;
    OK(ptxelem_preload("fma_f32_flat", 1));
    problem p = problem_new(100);
    for (int round = 0; round < 3; round++) {
        OK(problem_run_staged(&p, NULL));
        ck_assert(sim()->counts().modules == 2 && sim()->counts().pools == 1);
        OK(ptxelem_release(0));
        ck_assert(sim()->counts().modules == 1 && sim()->counts().pools == 0);
        problem_check(&p, 2);
    }
    OK(ptxelem_release(0));
    ck_assert_ptr_null(current_context());
    REFUSED(ptxelem_release(2), PTXELEM_NO_DEVICE, PTXELEM_REASON_NONE, "release: there is no device 2");
    problem_free(&p);
}

static const char *const releasing[] = {"cuCtxSynchronize", "cuModuleUnload", "cuMemPoolDestroy"};

TEST_LOOP(a_release_that_fails_can_be_repeated, COUNT(releasing))
{
    problem p = problem_new(100);
    OK(problem_run_staged(&p, NULL));
    sim()->fail(releasing[_i], 1, CUDA_ERROR_OUT_OF_MEMORY);
    REFUSED(ptxelem_release(0), PTXELEM_OUT_OF_MEMORY, PTXELEM_REASON_NONE, releasing[_i]);
    OK(ptxelem_release(0));
    ck_assert_int_eq(sim()->counts().modules + sim()->counts().pools, 0);
    problem_free(&p);
}

/* The simulator reads only PTX, so here that stands for a cubin that is taken, and anything else for one refused. */
static const struct {
    int capability;
    bool is_good;
    int loads, loads_of_ptx;
} cubins[] = {{80, true, 1, 0}, {86, true, 1, 0}, {80, false, 2, 1}, {90, true, 1, 1}};

static int loads_of_ptx;
static CUresult (*real_load)(CUmodule *, const void *);
static pxe_image image_with_cubin;

static CUresult watched_load(CUmodule *module, const void *code)
{
    loads_of_ptx += code != image_with_cubin.cubin;
    return real_load(module, code);
}

static ptxelem_status load_kernel(pxe_sink *sink, const void *kernel) { return pxe_preload(sink, kernel); }

TEST_LOOP_IF(a_cubin_is_used_where_it_can_be_and_the_ptx_elsewhere, COUNT(cubins), is_default_build(), "needs sm_80")
{
    sim()->pose->capability = cubins[_i].capability;
    OK(pxe_open_driver());
    real_load = pxe_driver.cuModuleLoadData;
    pxe_driver.cuModuleLoadData = watched_load;

    pxe_kernel kernel = pxe_kernel_fma_f32_flat;
    char *text = NULL;
    image_with_cubin = kernel.images[1];
    OK(pxe_embedded_text(&text, &kernel, &image_with_cubin));
    image_with_cubin.cubin = cubins[_i].is_good ? text : "\177ELF";
    kernel.images = &image_with_cubin;
    kernel.image_count = 1;
    OK(pxe_run(&(pxe_job){.options = &(ptxelem_options){0}, .body = load_kernel, .problem = &kernel}));
    ck_assert_int_eq(sim()->calls("cuModuleLoadData"), cubins[_i].loads);
    ck_assert_int_eq(loads_of_ptx, cubins[_i].loads_of_ptx);
    free(text);
}

/* ---- PTXELEM_PTX_DIR ---- */

static const struct {
    const char *old, *new, *message;
} edits[] = {
    {".entry fma_f32_flat(", "/* (\xcf\x80\n */ .entry  fma_f32_flat ( // \xcf\x80)", NULL},
    {"fma.rn.f32", "fmma.rn.f32", "/sm_90a/map/fma_f32_flat.ptx did not load"},
    {"shares[16]", "shares[20]", "the entry's name or parameters differ"},
    {".entry", "// .entry", "the entry's name or parameters differ"},
    {"griddepcontrol.wait", "// griddepcontrol.wait", "it has no griddepcontrol.wait"},
};

static void write_edited(const char *path, const char *old, const char *new)
{
    char *text = NULL;
    OK(pxe_embedded_text(&text, &pxe_kernel_fma_f32_flat, pxe_kernel_fma_f32_flat.images));
    FILE *file = fopen(path, "w");
    REQUIRE(strstr(text, old) && file, "could not replace %s", old);
    fputs("\xef\xbb\xbf", file);
    const char *rest = text;
    for (const char *at; (at = strstr(rest, old)); rest = at + strlen(old))
        fprintf(file, "%.*s%s", (int)(at - rest), rest, new);
    fputs(rest, file);
    fclose(file);
    free(text);
}

TEST_LOOP_IF(a_file_in_the_ptx_folder_is_checked_and_loaded, COUNT(edits), is_default_build(), "needs sm_90a")
{
    static const char path[] = "./sm_90a/map/fma_f32_flat.ptx";
    char folder[] = "/tmp/ptxelem-XXXXXX";
    REQUIRE(mkdtemp(folder) && !chdir(folder) && !mkdir("sm_90a", 0700) && !mkdir("sm_90a/map", 0700), "no folder");
    write_edited(path, edits[_i].old, edits[_i].new);
    setenv("PTXELEM_PTX_DIR", ".", 1);

    problem p = problem_new(8);
    ptxelem_plan plan, portable_plan;
    OK(problem_run(&p, &(ptxelem_options){.plan_only = &portable_plan, .portable = 1}));
    ptxelem_status status = problem_run(&p, &(ptxelem_options){.plan_only = &plan});
    REQUIRE(!unlink(path) && !rmdir("sm_90a/map") && !rmdir("sm_90a") && !rmdir(folder), "could not tidy up");

    ck_assert_str_eq(portable_plan.launches[0].file, "ptx/sm_80/map/fma_f32_flat.ptx");
    if (edits[_i].message) {
        REFUSED(status, PTXELEM_MODULE_LOAD_FAILED, PTXELEM_REASON_NONE, edits[_i].message);
    } else {
        OK(status);
        ck_assert_str_eq(plan.launches[0].file, path);
        OK(problem_run(&p, NULL));
        problem_check(&p, 1);
    }
    problem_free(&p);
}

TEST(a_ptx_folder_that_is_not_there_is_an_error)
{
    setenv("PTXELEM_PTX_DIR", "no such folder", 1);
    problem p = problem_new(8);
    REFUSED(problem_run(&p, NULL), PTXELEM_MODULE_LOAD_FAILED, PTXELEM_REASON_NONE,
            "fma: PTXELEM_PTX_DIR: no such folder: No such file");
    test_unchanged(&p.y);
    problem_free(&p);
}
