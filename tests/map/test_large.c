/* Tensors past the limits of a grid's y axis and of 32-bit indices. */
#include <stdlib.h>

#include "map/calls.h"

static void *allocate(int64_t bytes)
{
    void *pointer = NULL;
    OK(ptxelem_malloc(&pointer, (size_t)bytes, 0));
    return pointer;
}

/* A vector whose element i is i modulo the period, in a type that holds such values. */
static test_tensor ramp(ptxelem_dtype dtype, int64_t count, int64_t period)
{
    test_tensor x = test_input(dtype, 1, &count, NULL, 0);
    for (int64_t i = 0; i < count; i++) test_set(dtype, test_at(&x, i), i % period);
    test_upload(&x);
    return x;
}

/* Element (row, col) of a dense f16 matrix is factor*(row % 251 + col % 241), in a sample of rows and the last. */
static void check_rows(const _Float16 *matrix, int64_t rows, int64_t cols, int factor, int64_t row_step)
{
    _Float16 *line = malloc((size_t)cols * sizeof *line);
    for (int64_t next = 0; next < rows + row_step - 1; next += row_step) {
        int64_t row = next < rows ? next : rows - 1;
        OK(ptxelem_memcpy(line, matrix + row * cols, (size_t)cols * sizeof *line, NULL));
        for (int64_t col = 0; col < cols; col++)
            if ((float)line[col] != (float)(factor * (row % 251 + col % 241)))
                ck_abort_msg("element (%ld, %ld) is %g", row, col, (double)line[col]);
    }
    free(line);
}

static void write_pattern(const ptxelem_tensor *y, int64_t row_period, int64_t col_period)
{
    test_tensor column = ramp(PTXELEM_F16, y->shape[0], row_period), row = ramp(PTXELEM_F16, y->shape[1], col_period);
    ptxelem_tensor upright = ptxelem_reshape(&column.view, 2, (int64_t[]){-1, 1});
    OK(ptxelem_fma(y, &upright, REAL(1), &row.view, NULL));
    OK(ptxelem_stream_synchronize(NULL));
    test_free(&column);
    test_free(&row);
}

GPU_TEST(more_rows_than_a_grid_has_in_y)
{
    const int64_t rows = 300000, cols = 64;
    test_tensor y = test_output(PTXELEM_F16, 2, (int64_t[]){rows, cols}, NULL, 0);
    write_pattern(&y.view, 251, 241);
    test_download(&y);
    const _Float16 *got = test_at(&y, 0);
    for (int64_t i = 0; i < y.count; i++)
        if ((float)got[i] != (float)(i / cols % 251 + i % cols)) ck_abort_msg("element %ld is %g", i, (double)got[i]);
    test_free(&y);
}

GPU_TEST(more_than_2_to_the_32_elements)
{
    const int64_t rows = 65543, cols = 65537, count = rows * cols, step = 509;
    _Float16 *first = allocate(2 * count), *second = allocate(2 * count + 2);
    ptxelem_tensor x = ptxelem_dense(first, PTXELEM_F16, 2, (int64_t[]){rows, cols});
    ptxelem_tensor y = ptxelem_dense(second, PTXELEM_F16, 2, x.shape), shifted = y;
    shifted.data = second + 1;

    write_pattern(&x, 251, 241); /* strided */
    check_rows(first, rows, cols, 1, step);
    OK(ptxelem_addcmul(&y, &x, &x, REAL(1), NULL, NULL)); /* flat */
    check_rows(second, rows, cols, 2, step);
    ptxelem_tensor outputs = ptxelem_list(&shifted, 1);
    OK(ptxelem_scale(&outputs, &x, REAL(3), NULL)); /* misaligned, and too long for a list's table */
    check_rows(second + 1, rows, cols, 3, step);

    ptxelem_tensor stored = ptxelem_dense(first, PTXELEM_F16, 2, (int64_t[]){cols, rows});
    ptxelem_tensor turned = ptxelem_transpose(&stored, PTXELEM_TRANSPOSE);
    write_pattern(&stored, 241, 251);
    OK(ptxelem_copy(&y, &turned, NULL)); /* tiled */
    check_rows(second, rows, cols, 1, step);
    OK(ptxelem_free(first));
    OK(ptxelem_free(second));
}

TEST(a_huge_tensor_is_planned_in_pieces)
{
    ptxelem_tensor x = ptxelem_vector(NULL, PTXELEM_BF16, (1LL << 33) + 5, 1);
    ptxelem_plan plan;
    OK(ptxelem_clamp(&x, &x, REAL(0), REAL(6), &(ptxelem_options){.plan_only = &plan}));
    ck_assert_int_gt(plan.launch_count, 8);
    for (int i = 0; i < PTXELEM_PLAN_LAUNCHES; i++) ck_assert_str_eq(plan.launches[i].kernel, "clamp_bf16_flat");
}
