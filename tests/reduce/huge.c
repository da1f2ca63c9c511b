/* Tensors past 32-bit indices, made on the device. */
#include <math.h>

#include "reduce/trial.h"

#define PAST_32_BITS (((int64_t)1 << 31) + 8)

static ptxelem_tensor filled(ptxelem_dtype dtype, int64_t n, int64_t value)
{
    void *data = NULL;
    OK(ptxelem_malloc(&data, (size_t)n * ptxelem_dtype_size(dtype), 0));
    ptxelem_tensor x = ptxelem_vector(data, dtype, n, 1), immediate = ptxelem_integer(value);
    OK(ptxelem_fill(&x, &immediate, NULL));
    return x;
}

static void put(const ptxelem_tensor *x, int64_t index, int64_t value)
{
    ptxelem_tensor element = ptxelem_slice(x, 0, index, index + 1, 1), immediate = ptxelem_integer(value);
    OK(ptxelem_fill(&element, &immediate, NULL));
}

static long double reduce_all(operation op, const ptxelem_tensor *x)
{
    ptxelem_dtype dtype = is_indexed(op) ? PTXELEM_I64 : output_type(op, (ptxelem_dtype)x->dtype, true);
    test_tensor y = test_output(dtype, 0, NULL, NULL, 0);
    OK(call(op, is_indexed(op) ? NULL : &y.view, is_indexed(op) ? &y.view : NULL, x, NULL, NULL));
    test_download(&y);
    long double value = test_get(dtype, test_at(&y, 0));
    test_free(&y);
    return value;
}

GPU_TEST(an_index_past_32_bits)
{
    ptxelem_tensor x = filled(PTXELEM_F16, PAST_32_BITS, 0);
    put(&x, PAST_32_BITS - 1, 1);
    ck_assert_ldouble_eq(reduce_all(MAX_INDEXED, &x), 2147483655.0L);
    put(&x, 1234567890, 1);
    ck_assert_ldouble_eq(reduce_all(MAX_INDEXED, &x), 1234567890);
    OK(ptxelem_free(x.data));
}
END_TEST

GPU_TEST(the_first_index_in_pieces_of_a_transposed_tensor)
{
    const int64_t shape[] = {2048, 384, 2048}, strides[] = {384, 1, 2048 * 384};
    ptxelem_tensor memory = filled(PTXELEM_U8, shape[0] * shape[1] * shape[2], 0);
    ptxelem_tensor x = ptxelem_strided(memory.data, PTXELEM_U8, 3, shape, strides);
    const int64_t places[][3] = {{2047, 383, 0}, {2000, 7, 2047}, {2000, 7, 5}, {11, 200, 1999}}; /* ever earlier */
    for (int i = 0; i < COUNT(places); i++) {
        const int64_t *at = places[i];
        put(&memory, at[0] * strides[0] + at[1] + at[2] * strides[2], 1);
        ck_assert_ldouble_eq(reduce_all(MAX_INDEXED, &x), (at[0] * shape[1] + at[1]) * shape[2] + at[2]);
    }
    OK(ptxelem_free(memory.data));
}
END_TEST

GPU_TEST(narrow_columns_in_pieces)
{
    const int64_t rows = ((int64_t)1 << 30) + 21;
    ptxelem_tensor memory = filled(PTXELEM_U8, 3 * rows, 1), x = ptxelem_reshape(&memory, 2, (int64_t[]){rows, 3});
    for (int64_t column = 0; column < 3; column++) put(&memory, 3 * (rows - 1 - 10 * column) + column, 2 + column);
    test_tensor y = test_output(PTXELEM_U64, 1, (int64_t[]){3}, NULL, 0);
    OK(ptxelem_sum(&y.view, &x, &(ptxelem_axes){1, {0}}, NULL));
    test_download(&y);
    for (int64_t column = 0; column < 3; column++) ck_assert_int_eq(*(int64_t *)test_at(&y, column), rows + 1 + column);
    test_free(&y);
    OK(ptxelem_free(memory.data));
}
END_TEST

GPU_TEST(more_than_2_to_the_32_elements)
{
    ptxelem_tensor x = filled(PTXELEM_U8, 2 * PAST_32_BITS, 3), y = filled(PTXELEM_U8, PAST_32_BITS, 0);
    put(&x, 2 * PAST_32_BITS - 1, 4);
    ck_assert_ldouble_eq(reduce_all(SUM, &x), 6 * PAST_32_BITS + 1);

    for (int axis = 0; axis < 2; axis++) {
        ptxelem_tensor pairs = ptxelem_reshape(&x, 2, axis ? (int64_t[]){-1, 2} : (int64_t[]){2, -1});
        put(&y, PAST_32_BITS - 1, 0);
        OK(ptxelem_sum(&y, &pairs, &(ptxelem_axes){1, {axis}}, NULL));
        ck_assert_ldouble_eq(reduce_all(MIN, &y), 6);
        ck_assert_ldouble_eq(reduce_all(MAX_INDEXED, &y), PAST_32_BITS - 1);
    }
    OK(ptxelem_free(x.data));
    OK(ptxelem_free(y.data));
}
END_TEST

GPU_TEST(a_sum_of_2_to_the_30_values_is_accurate)
{
    const int64_t shape[] = {1021, 1051657}; /* repeats of a row that no launch shape divides */
    test_tensor row = test_input(PTXELEM_F32, 1, &shape[1], NULL, 0);
    long double exact = 0;
    for (int64_t i = 0; i < shape[1]; i++) exact += *(float *)test_at(&row, i) = (float)test_uniform(0, 1);
    exact *= shape[0];
    test_upload(&row);
    ptxelem_tensor x = filled(PTXELEM_F32, shape[0] * shape[1], 0), rows = ptxelem_reshape(&x, 2, shape);
    OK(ptxelem_copy(&rows, &row.view, NULL));
    ck_assert_ldouble_le(fabsl(reduce_all(SUM, &x) - exact), 2 * test_ulp(PTXELEM_F32, exact));
    OK(ptxelem_free(x.data));
    test_free(&row);
}
END_TEST
