/* Sizes that take a GPU. */
#include <math.h>

#include "trial.h"

static bool has_memory(size_t bytes)
{
    ptxelem_device device;
    return test_on_gpu() && ptxelem_device_facts(&device, 0) == PTXELEM_OK && device.memory_bytes > bytes;
}

TEST_LOOP_IF(vocabularies, 2 * 3, test_on_gpu(), "needs a GPU")
{
    test_seed((uint64_t)_i);
    problem p = problem_of((1 + _i / 2) * TYPES + 1, 5, _i % 2 ? 128256 : 50257, 1);
    p.in_place = p.wide = true;
    check_problem(&p);
}

/* Rows of 68 KB take four blocks each if they are few, and two if they are many. */
TEST_LOOP_IF(fuller_parts, 2, test_on_gpu(), "needs a GPU")
{
    ptxelem_device device;
    OK(ptxelem_device_facts(&device, 0));
    int64_t rows = (int64_t)(_i ? 8 : 1) * device.multiprocessors;
    problem p = problem_of(TYPES + 3, rows, 8501, 1);
    p.reduction = PTXELEM_LOSS_SUM;
    ptxelem_plan plan = check_problem(&p);
    if (plan.launches[0].cluster > 1) ck_assert_int_eq(plan.launches[0].grid[0], rows * (_i ? 2 : 4));
}

/* The rows are so long that their states are merged in a launch of their own. */
TEST_LOOP_IF(many_parts, 2, test_on_gpu(), "needs a GPU")
{
    problem p = problem_of((_i ? 10 : 2) * TYPES + 3, 1, 20000, 33);
    p.in_place = true;
    ck_assert_int_ge(check_problem(&p).launch_count, 3);
}

/* In place on zeros, with every target 0 and one huge logit at the very end. The last shape has over 2^30 rows. */
TEST_LOOP_IF(more_than_two_to_the_32_logits, 4, has_memory((size_t)12 << 30), "needs a GPU with 12 GB")
{
    enum { SAMPLES = 200, HUGE_LOGIT = 1 << 30 };
    static const int64_t shapes[][3] = {{33500, 128256, 1}, {430000000, 10, 1}, {431, 19, 1 << 19}, {1432000000, 3, 1}};
    const int64_t *shape = shapes[_i], classes = shape[1], inner = shape[2], rows = shape[0] * inner,
                  count = rows * classes;
    void *data = NULL;
    OK(ptxelem_malloc(&data, (size_t)count * sizeof(uint16_t), 0));
    ptxelem_tensor x = ptxelem_dense(data, PTXELEM_BF16, 3, shape), zero = ptxelem_real(0),
                   huge = ptxelem_real(HUGE_LOGIT);
    ptxelem_tensor end = ptxelem_dense((uint16_t *)data + count - 1, PTXELEM_BF16, 0, NULL);
    test_tensor target = test_input(PTXELEM_I64, 0, NULL, NULL, 0), loss = test_output(PTXELEM_F32, 0, NULL, NULL, 0);
    set_element(&target, 0, 0);
    test_upload(&target);
    test_upload(&loss);
    OK(ptxelem_fill(&x, &zero, NULL));
    OK(ptxelem_fill(&end, &huge, NULL));
    OK(ptxelem_cross_entropy(&loss.view, &x, &x, &target.view, NULL, NULL));

    test_download(&loss);
    long double mean = ((rows - 1) * logl(classes) + HUGE_LOGIT) / rows;
    ck_assert_ldouble_eq_tol(element(&loss, 0), mean, 1e-5L * mean);
    for (int n = 0; n < SAMPLES; n++) {
        int64_t index = n < SAMPLES / 4 ? count - 1 - n : test_between(0, count - 1);
        if (n % 4 == 3) index -= index / inner % classes * inner; /* its row's target */
        bool in_last_row = index / inner / classes == shape[0] - 1 && index % inner == inner - 1;
        long double share = in_last_row ? index == count - 1 : 1 / (long double)classes;
        long double wanted = (share - (index / inner % classes == 0)) / rows;
        uint16_t bits = 0;
        OK(ptxelem_memcpy(&bits, (uint16_t *)data + index, sizeof bits, NULL));
        long double got = test_get(PTXELEM_BF16, &bits);
        ck_assert_msg(fabsl(got - wanted) <= test_ulp(PTXELEM_BF16, wanted), "element %ld is %Lg; expected %Lg", index,
                      got, wanted);
    }
    OK(ptxelem_free(data));
    test_free(&target);
    test_free(&loss);
}
