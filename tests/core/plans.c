/* A plan says what a call would do, and launches nothing. */
#include <stdio.h>
#include <string.h>

#include "core/fixtures.h"

TEST(a_plan_names_the_kernel_and_writes_nothing)
{
    problem p = problem_new(5000);
    ptxelem_plan plan;
    memset(&plan, 0xff, sizeof plan);
    OK(problem_run(&p, &(ptxelem_options){.plan_only = &plan}));
    test_unchanged(&p.y);

    const ptxelem_launch *launch = &plan.launches[0];
    char file[sizeof launch->file];
    snprintf(file, sizeof file, "ptx/%s/map/fma_f32_flat.ptx", launch->target);
    ck_assert_int_eq(plan.launch_count, 1);
    ck_assert_str_eq(launch->kernel, "fma_f32_flat");
    ck_assert_str_eq(launch->file, file);
    ck_assert(launch->grid[0] > 1 && launch->grid[1] == 1 && launch->grid[2] == 1 && launch->threads % 32 == 0);
    ck_assert(plan.minimum_workspace == 0 && plan.preferred_workspace == 0 && !plan.launches[1].kernel);
    ck_assert(plan.accumulator == PTXELEM_F32 && plan.math == PTXELEM_MATH_DEFAULT && plan.bit_stable == 1);

    p.b.view = ptxelem_slice(&p.b.view, 0, 4999, -1, -1);
    OK(problem_run(&p, &(ptxelem_options){.plan_only = &plan}));
    ck_assert_str_eq(launch->kernel, "fma_f32_strided");
    problem_free(&p);
}

static ptxelem_plan plan_for(ptxelem_tensor x)
{
    ptxelem_plan plan;
    OK(ptxelem_addcmul(&x, &x, &x, &x, NULL, &(ptxelem_options){.plan_only = &plan}));
    return plan;
}

TEST(a_plan_needs_no_memory)
{
    ptxelem_plan plan = plan_for(ptxelem_vector(NULL, PTXELEM_BF16, 1000, 1));
    ck_assert_str_eq(plan.launches[0].kernel, "addcmul_bf16_flat");
    ck_assert_int_eq(plan.accumulator, PTXELEM_F32);
    ck_assert_int_eq(plan_for(ptxelem_vector(NULL, PTXELEM_F64, 1, 1)).accumulator, PTXELEM_F64);
    ck_assert_int_eq(plan_for(ptxelem_dense(NULL, PTXELEM_F32, 2, AXES(3, 0))).launch_count, 0);

    plan = plan_for(ptxelem_vector(NULL, PTXELEM_F16, (int64_t)1 << 35, 1));
    ck_assert_int_eq(plan.launch_count, 32);
    ck_assert_str_eq(plan.launches[PTXELEM_PLAN_LAUNCHES - 1].kernel, "addcmul_f16_flat");
}

TEST(a_refused_plan_is_left_as_it_was)
{
    ptxelem_plan plan = {.launch_count = 77};
    ptxelem_tensor y = ptxelem_vector(NULL, PTXELEM_F32, 4, 1), x = ptxelem_vector(NULL, PTXELEM_F32, 5, 1);
    REFUSED(ptxelem_fma(&y, &x, &x, &x, &(ptxelem_options){.plan_only = &plan}), PTXELEM_INVALID_PROBLEM,
            PTXELEM_REASON_SHAPE_MISMATCH, "a has extent 5");
    ck_assert_int_eq(plan.launch_count, 77);
}
