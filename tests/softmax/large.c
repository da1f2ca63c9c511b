/* Sizes that take a GPU: clusters, merges of many states, and more than 2^31 elements. */
#include <math.h>

#include "cases.h"

TEST_LOOP_IF(rows_across_a_cluster, CELLS, test_has_clusters(), "needs clusters")
{
    static const int64_t lengths[] = {20000, 50257};
    softmax_case c = case_of_cell(_i);
    set_matrix(&c, 3, lengths[_i % 2], 1);
    c.offsets[1] = _i % 3 == 2;
    c.repeats = _i % TYPE_CHOICES ? 0 : 100;
    ptxelem_plan plan = check_case(&c);
    ck_assert_int_eq(plan.launch_count, 1);
    ck_assert_uint_ge(plan.launches[0].cluster, test_on_gpu() ? 8 : 2);
}

/* With a full GPU, a cluster is no larger than its row needs. */
TEST_LOOP_IF(small_clusters, 2, test_has_clusters(), "needs clusters")
{
    softmax_case c = case_of_cell(_i ? 15 : 3);
    set_matrix(&c, device_facts().multiprocessors / 2 + 1, 4201, 1);
    ck_assert_uint_eq(check_case(&c).launches[0].cluster, _i ? 4 : 2);
}

/* Long columns, in vectors and not, with the last block of rows partly empty. */
TEST_LOOP_IF(columns_across_a_cluster, CELLS, test_has_clusters(), "needs clusters")
{
    for (int64_t columns = 12; columns <= 13; columns++) {
        softmax_case c = case_of_cell(_i);
        set_matrix(&c, 2100 + _i, columns, 0);
        c.in_place = c.x_type == c.y_type && _i % 2;
        ptxelem_plan plan = check_case(&c);
        expect_variant(&plan, columns % 2 ? "strided" : "columns");
        ck_assert_int_eq(plan.launch_count, 1);
        ck_assert_uint_gt(plan.launches[0].cluster, 1);
    }
}

TEST_LOOP_IF(states_merged_in_a_launch_of_their_own, 3, test_on_gpu(), "needs a GPU")
{
    static const int64_t cases[][4] = {{15, 1, 1060001, 1}, {1, 20000, 32, 0}, {12, 40000, 33, 0}};
    softmax_case c = case_of_cell((int)cases[_i][0]);
    set_matrix(&c, cases[_i][1], cases[_i][2], (int)cases[_i][3]);
    ck_assert_int_eq(check_case(&c).launch_count, 3);
}

static long double element_at(const ptxelem_tensor *x, int64_t index)
{
    uint16_t bits = 0;
    OK(ptxelem_memcpy(&bits, (const uint16_t *)x->data + index, sizeof bits, NULL));
    return test_get(PTXELEM_BF16, &bits);
}

/* In place on zeros, with one higher logit at the very end. */
TEST_LOOP_IF(past_two_to_the_31, 5, test_on_gpu() && device_facts().memory_bytes > (size_t)6 << 30,
             "needs a GPU with 6 GB")
{
    enum { HIGH = 20, SAMPLES = 200 };
    static const int64_t count = ((int64_t)1 << 31) + 8192;
    static const struct {
        int64_t columns;
        int axis;
    } shapes[] = {{count, 1}, {1024, 1}, {2, 1}, {count / 2, 0}, {2, 0}};
    int64_t columns = shapes[_i].columns, rows = count / columns, length = shapes[_i].axis ? columns : rows;
    void *data = NULL;
    OK(ptxelem_malloc(&data, (size_t)count * sizeof(uint16_t), 0));
    ptxelem_tensor x = ptxelem_dense(data, PTXELEM_BF16, 2, (int64_t[]){rows, columns}), zero = ptxelem_real(0);
    ptxelem_tensor end = ptxelem_dense((uint16_t *)data + count - 1, PTXELEM_BF16, 0, NULL), high = ptxelem_real(HIGH);
    OK(ptxelem_fma(&x, &zero, &zero, &zero, NULL));
    OK(ptxelem_fma(&end, &zero, &zero, &high, NULL));
    OK(ptxelem_softmax(&x, &x, &(ptxelem_axes){1, {shapes[_i].axis}}, NULL, NULL));

    for (int n = 0; n < SAMPLES; n++) {
        int64_t index = n < SAMPLES / 4 ? count - 1 - n : test_between(0, count - 1);
        bool in_last_row = shapes[_i].axis ? index / columns == rows - 1 : index % columns == columns - 1;
        long double total = (long double)length + (in_last_row ? expl(HIGH) - 1 : 0);
        long double wanted = (index == count - 1 ? expl(HIGH) : 1) / total, got = element_at(&x, index);
        ck_assert_msg(fabsl(got - wanted) <= test_ulp(PTXELEM_BF16, wanted), "element %ld is %Lg; expected %Lg", index,
                      got, wanted);
    }
    OK(ptxelem_free(data));
}
