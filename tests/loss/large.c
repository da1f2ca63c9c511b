/* Problems that take several launches. */
#include "loss/literals.h"

static void *allocate(int64_t bytes)
{
    void *pointer = NULL;
    OK(ptxelem_malloc(&pointer, (size_t)bytes, 0));
    return pointer;
}

static double element(const ptxelem_tensor *x, int64_t offset)
{
    size_t size = ptxelem_dtype_size(x->dtype);
    double bytes = 0;
    OK(ptxelem_memcpy(&bytes, (char *)x->data + offset * (int64_t)size, size, NULL));
    return (double)test_get(x->dtype, &bytes);
}

/* Every difference is 1, but for the last, which is 2^15. */
GPU_TEST(more_than_2_to_the_32_elements)
{
    const int64_t count = (1LL << 32) + 9;
    char *memory = allocate(4 * count + 256);
    ptxelem_tensor loss = ptxelem_dense(memory, PTXELEM_F32, 0, NULL);
    for (int64_t misalignment = 0; misalignment < 2; misalignment++) {
        ptxelem_tensor x = ptxelem_vector(memory + 16, PTXELEM_BF16, count, 1);
        ptxelem_tensor target = ptxelem_vector(memory + 16 + 2 * (count + 7 + misalignment), PTXELEM_BF16, count, 1);
        ptxelem_tensor last = ptxelem_slice(&x, 0, count - 1, count, 1);
        OK(ptxelem_fill(&x, REAL(1), NULL));
        OK(ptxelem_fill(&last, REAL(32768), NULL));
        OK(ptxelem_fill(&target, REAL(0), NULL));
        OK(ptxelem_mse_loss(&loss, &x, &x, &target, NULL, NULL));
        ck_assert_double_eq_tol(element(&loss, 0), 1.25, 1e-6);
        for (int64_t i = 0; i < count - 1; i += (1 << 28) + 1) ck_assert_double_eq(element(&x, i), 0x1p-31);
        ck_assert_double_eq(element(&x, count - 2), 0x1p-31);
        ck_assert_double_eq(element(&x, count - 1), 0x1p-16);
    }
    OK(ptxelem_free(memory));
}

/* Rows 2^30 elements apart are too far for one launch. Each axis in turn is the one that the variance lacks. */
TEST_LOOP_IF(a_wide_span_is_summed_in_pieces, 2, test_on_gpu(), "needs 2 GB of device memory")
{
    const int64_t apart = 1 << 30, shape[] = {2, 40};
    char *memory = allocate(2 * apart + 4096);
    ptxelem_tensor x = ptxelem_strided(memory + 1024, PTXELEM_F16, 2, shape, (int64_t[]){apart, 1});
    ptxelem_tensor second_row = ptxelem_slice(&x, 0, 1, 2, 1), loss = ptxelem_dense(memory, PTXELEM_F32, 0, NULL);
    const int64_t *var_shape = _i ? (int64_t[]){2, 1} : (int64_t[]){1, 40};
    ptxelem_tensor var = ptxelem_dense(memory + 256, PTXELEM_F16, 2, var_shape);
    ptxelem_tensor dvar = ptxelem_dense(memory + 512, PTXELEM_F16, 2, var_shape);
    OK(ptxelem_fill(&x, REAL(2), NULL));
    OK(ptxelem_fill(&second_row, REAL(4), NULL));
    OK(ptxelem_fill(&var, REAL(1), NULL));

    OK(ptxelem_l1_loss(&loss, NULL, &x, REAL(0), NULL, NULL));
    ck_assert_double_eq(element(&loss, 0), 3);
    OK(ptxelem_gaussian_nll_loss(&loss, NULL, &dvar, &x, REAL(0), &var, PARAMS(.reduction = PTXELEM_LOSS_SUM), NULL));
    ck_assert_double_eq(element(&loss, 0), 40 * (2 + 8));
    ck_assert_double_eq(element(&dvar, 0), _i ? 40 * -1.5 : -1.5 - 7.5);
    ck_assert_double_eq(element(&dvar, 1), _i ? 40 * -7.5 : -1.5 - 7.5);
    OK(ptxelem_free(memory));
}

TEST(workspace_grows_with_the_blocks)
{
    ptxelem_tensor x = ptxelem_vector(NULL, PTXELEM_BF16, (1LL << 33) + 5, 1);
    ptxelem_tensor loss = ptxelem_dense(NULL, PTXELEM_F32, 0, NULL);
    ptxelem_plan plan;
    OK(ptxelem_mse_loss(&loss, &x, &x, &x, NULL, &(ptxelem_options){.plan_only = &plan}));
    ck_assert_int_gt(plan.launch_count, 16);
    ck_assert_str_eq(plan.launches[0].kernel, "distance_loss_bf16_flat");
    ck_assert_uint_lt(plan.preferred_workspace, 1 << 20);
}

TEST_LOOP(a_plan_without_addresses_covers_any_alignment, 3)
{
    const int64_t count = (int64_t[]){2048, 8192, 65536}[_i];
    ptxelem_tensor x = ptxelem_vector(NULL, PTXELEM_F16, count, 1), loss = ptxelem_dense(NULL, PTXELEM_F16, 0, NULL);
    ptxelem_plan plan;
    OK(ptxelem_mse_loss(&loss, &x, &x, &x, NULL, &(ptxelem_options){.plan_only = &plan}));
    for (int offset = 0; offset < 3; offset++) {
        trial t = dense_trial(MSE, PTXELEM_F16, 1, &count);
        t.places[offset == 1 ? GRADIENT : X].offset = offset;
        ck_assert_uint_le(run_trial(&t).minimum_workspace, plan.minimum_workspace);
    }
}
