/* Which PTX is loaded, when, and what is said if it does not load. */
#include <string.h>

#include "loader/machine.h"

#define DEFAULT_BUILD_TEST(name, count) TEST_LOOP_IF(name, count, is_default_build(), "needs SM=\"80 90a\"")

static void runs_on_target(const char *target, int32_t portable)
{
    problem p = problem_new(1000);
    ptxelem_plan plan;
    OK(problem_run(&p, &(ptxelem_options){.plan_only = &plan, .portable = portable}));
    ck_assert_str_eq(plan.launches[0].target, target);
    OK(problem_run(&p, &(ptxelem_options){.portable = portable}));
    problem_check(&p, 1);
    problem_free(&p);
}

static const struct {
    int capability;
    const char *target;
} choices[] = {{80, "sm_80"}, {86, "sm_80"}, {89, "sm_80"}, {90, "sm_90a"}, {100, "sm_80"}, {120, "sm_80"}};

DEFAULT_BUILD_TEST(hopper_alone_gets_its_own_kernels, COUNT(choices))
{
    sim()->pose->capability = choices[_i].capability;
    runs_on_target(choices[_i].target, 0);
    runs_on_target("sm_80", 1);
}

TEST(a_gpu_before_every_target_is_unsupported)
{
    sim()->pose->capability = 75;
    problem p = problem_new(8);
    REFUSED(problem_run(&p, NULL), PTXELEM_UNSUPPORTED, PTXELEM_REASON_UNSUPPORTED_DEVICE,
            "compute capability 7.5, but this build has fma_f32_flat only from sm_");
    ck_assert_int_eq(ptxelem_last_error()->given, 75);
    test_unchanged(&p.y);
    problem_free(&p);
}

DEFAULT_BUILD_TEST(ptx_too_new_for_the_driver_gives_way_to_the_portable_kernel, 1)
{
    sim()->pose->ptx_version = 78;
    runs_on_target("sm_80", 0);
}

DEFAULT_BUILD_TEST(a_driver_too_old_for_every_target_is_named_with_both_versions, 1)
{
    sim()->pose->ptx_version = 65;
    sim()->pose->driver_version = 10020;
    problem p = problem_new(8);
    REFUSED(problem_run(&p, NULL), PTXELEM_MODULE_LOAD_FAILED, PTXELEM_REASON_DRIVER_TOO_OLD,
            "it is PTX 7.0, which is too new for this driver (CUDA 10.2)");
    ck_assert_ptr_nonnull(strstr(ptxelem_last_error()->message, "ptx/sm_80/map/fma_f32_flat.ptx"));
    ck_assert_int_eq(ptxelem_last_error()->cuda_result, CUDA_ERROR_UNSUPPORTED_PTX_VERSION);
    test_unchanged(&p.y);
    problem_free(&p);
}

TEST(a_kernel_is_loaded_once_and_on_first_use)
{
    problem p = problem_new(8);
    ck_assert_int_eq(sim()->counts().modules, 0);
    for (int call = 0; call < 3; call++) OK(problem_run(&p, NULL));
    ck_assert_int_eq(sim()->calls("cuModuleLoadData"), 1);
    ck_assert_int_eq(sim()->counts().launches, 3);
    problem_free(&p);
}

static problem overtaking;

/* Stands for another thread, which loads the same kernel and finishes first. */
static CUresult load_and_be_overtaken(CUmodule *module, const void *text)
{
    pxe_driver.cuModuleLoadData = driver()->cuModuleLoadData;
    OK(problem_run(&overtaking, NULL));
    return pxe_driver.cuModuleLoadData(module, text);
}

TEST(losing_a_race_to_load_unloads_nothing_until_the_release)
{
    problem p = problem_new(8);
    overtaking = problem_new(8);
    pxe_driver.cuModuleLoadData = load_and_be_overtaken;
    for (int call = 0; call < 2; call++) OK(problem_run(&p, NULL));
    problem_check(&p, 1);
    ck_assert_int_eq(sim()->calls("cuModuleLoadData"), 2);
    ck_assert_int_eq(sim()->calls("cuModuleUnload"), 0);
    OK(ptxelem_release(0));
    ck_assert_int_eq(sim()->counts().modules, 0);
    problem_free(&p);
    problem_free(&overtaking);
}

TEST(after_a_plan_without_addresses_a_call_loads_nothing_and_never_waits)
{
    ptxelem_plan plan;
    ptxelem_tensor x = ptxelem_vector(NULL, PTXELEM_F32, 100, 1);
    OK(ptxelem_fma(&x, &x, &x, &x, &(ptxelem_options){.plan_only = &plan}));
    ck_assert_int_eq(sim()->counts().launches, 0);

    problem p = problem_new(101);
    int64_t loads = sim()->calls("cuModuleLoadData"), waits = sim()->calls("cuStreamSynchronize");
    for (int offset = 0; offset < 2; offset++) {
        x.data = (float *)p.a.view.data + offset;
        OK(ptxelem_fma(&x, &x, &x, &x, NULL));
    }
    ck_assert_int_eq(sim()->calls("cuModuleLoadData"), loads);
    ck_assert_int_eq(sim()->calls("cuStreamSynchronize"), waits);
    problem_free(&p);
}

TEST(a_workspace_keeps_the_pool_from_being_made)
{
    problem p = problem_new(100);
    ptxelem_options options = {.workspace_bytes = 400};
    OK(ptxelem_malloc(&options.workspace, options.workspace_bytes, 0));
    OK(problem_run_staged(&p, &options));
    ck_assert_int_eq(sim()->counts().pools, 0);
    for (int call = 0; call < 2; call++) OK(problem_run_staged(&p, NULL));
    ck_assert_int_eq(sim()->counts().pools, 1);
    problem_free(&p);
}

static ptxelem_status emit_good_then_broken(pxe_sink *sink, const void *data)
{
    static struct {
        uint32_t starts[5];
        char text[128];
    } lines = {.text =
                   ".version 7.0\n.target sm_80\n.address_size 64\n.visible .entry broken() {\nfrobnicate.b32; }\n"};
    const char *line = lines.text;
    for (int i = 0; i < COUNT(lines.starts); i++, line = strchr(line, '\n') + 1)
        lines.starts[i] = (uint32_t)(line - (char *)&lines);

    static const pxe_image image = {
        .target = "sm_80", .capability = 80, .ptx_version = 70, .portable = true, .line_count = COUNT(lines.starts)};
    static const uint16_t numbers[] = {0, 1, 2, 3, 4};
    static const pxe_kernel broken = {.name = "broken",
                                      .family = "test",
                                      .lines = lines.starts,
                                      .line_numbers = numbers,
                                      .images = &image,
                                      .image_count = 1,
                                      .threads = 32};
    const problem *p = data;
    PXE_TRY(problem_emit(sink, p, &p->y.view, &p->a.view));
    return pxe_emit(sink, &(pxe_launch){.kernel = &broken, .grid = {1}});
}

TEST(a_module_that_fails_brings_the_compilers_log_and_nothing_is_written)
{
    problem p = problem_new(8);
    REFUSED(pxe_run(&(pxe_job){.options = &(ptxelem_options){0}, .body = emit_good_then_broken, .problem = &p}),
            PTXELEM_MODULE_LOAD_FAILED, PTXELEM_REASON_NONE,
            "ptx/sm_80/test/broken.ptx did not load: CUDA_ERROR_INVALID_PTX");
    const char *message = ptxelem_last_error()->message;
    ck_assert_msg(strstr(message, "line 5") && strstr(message, "frobnicate"), "%s", message);
    ck_assert_int_eq(sim()->counts().modules, 1);
    test_unchanged(&p.y);
    problem_free(&p);
}
