/* Zeros, NaN, ties and the ends of the range. */
#include <math.h>

#include "level1/trial.h"

static const number ones[] = {1, 1, 1, 1, 1};

static number reduce(routine r, ptxelem_dtype dtype, int64_t n, int64_t inc, const number *values)
{
    test_tensor x = vector_of(dtype, n, inc, values), result = element_of(result_type(r, dtype, true), 77);
    OK(call(r, (operands){.result = &result.view, .x = &x.view, .y = &x.view}, NULL));
    test_download(&result);
    number value = get(&result, 0);
    test_free(&x);
    test_free(&result);
    return value;
}

#define REDUCE(r, dtype, inc, ...) reduce(r, dtype, COUNT(((number[]){__VA_ARGS__})), inc, (number[]){__VA_ARGS__})

TEST_LOOP(axpy_with_alpha_0_ignores_x, TYPES)
{
    ptxelem_dtype dtype = types[_i];
    test_tensor zero = element_of(dtype, -0.0L);
    const ptxelem_tensor alphas[] = {zero.view, ptxelem_real(0), ptxelem_integer(0)};
    for (int64_t inc = 1; inc <= 2; inc++) {
        test_tensor x = vector_of(dtype, 5, inc, (number[]){NAN, INFINITY, -INFINITY, 1, -1});
        test_tensor y = vector_of(dtype, 5, 1, (number[]){1, 2, 3, -0.0L, -0.0L});
        for (int k = 0; k < COUNT(alphas); k++) {
            ptxelem_plan plan;
            OK(ptxelem_axpy(&y.view, &alphas[k], &x.view, &(ptxelem_options){.plan_only = &plan}));
            ck_assert_int_eq(plan.launch_count, alphas[k].kind == PTXELEM_MEMORY);
            OK(ptxelem_axpy(&y.view, &alphas[k], &x.view, NULL));
            test_unchanged(&y);
        }
        test_free(&x);
        test_free(&y);
    }
    test_free(&zero);
}
END_TEST

/* The graph outlives x, so on the simulator any load of it is a fault. The sizes reach each kernel's paths. */
TEST_LOOP_IF(axpy_with_alpha_0_in_memory_never_reads_x, TYPES, !test_on_gpu(), "needs the simulator")
{
    static const struct {
        int64_t n, inc;
    } cases[] = {{100, 1}, {100, 2}, {5000, 2}};
    test_tensor zero = element_of(types[_i], 0);
    ptxelem_stream stream = NULL;
    OK(ptxelem_stream_create(&stream, 0));
    for (int k = 0; k < COUNT(cases); k++) {
        test_tensor x = test_input(types[_i], 1, &cases[k].n, &cases[k].inc, 0);
        test_tensor y = test_output(types[_i], 1, &cases[k].n, NULL, 0);
        test_upload(&y);
        ptxelem_graph graph = NULL;
        OK(ptxelem_capture_begin(stream));
        OK(ptxelem_axpy(&y.view, &zero.view, &x.view, &(ptxelem_options){.stream = stream}));
        OK(ptxelem_capture_end(&graph, stream));
        test_free(&x);
        OK(ptxelem_graph_launch(graph, stream));
        OK(ptxelem_stream_synchronize(stream));
        test_unchanged(&y);
        OK(ptxelem_graph_destroy(graph));
        test_free(&y);
    }
    OK(ptxelem_stream_destroy(stream));
    test_free(&zero);
}
END_TEST

TEST(axpy_takes_a_null_and_an_imaginary_alpha)
{
    test_tensor x = vector_of(PTXELEM_C64, 1, 1, (number[]){CMPLXL(2, 3)}), y = vector_of(PTXELEM_C64, 1, 1, ones);
    ptxelem_tensor i = ptxelem_complex(0, 1);
    OK(ptxelem_axpy(&y.view, NULL, &x.view, NULL));
    OK(ptxelem_axpy(&y.view, &i, &x.view, NULL));
    test_download(&y);
    ck_assert(get(&y, 0) == CMPLXL(0, 5));
    test_free(&x);
    test_free(&y);
}
END_TEST

TEST_LOOP(scal_by_0_keeps_nan, TYPES)
{
    test_tensor x = vector_of(types[_i], 2, 1, (number[]){NAN, 1});
    ptxelem_tensor zero = ptxelem_real(0);
    OK(ptxelem_scal(&x.view, &zero, NULL));
    test_download(&x);
    ck_assert(isnan(creall(get(&x, 0))) && get(&x, 1) == 0);
    test_free(&x);
}
END_TEST

static void check_norm(ptxelem_dtype dtype, long double unit)
{
    ptxelem_dtype part = test_part(dtype);
    long double a = test_round(part, 3 * unit), b = test_round(part, 4 * unit), exact = hypotl(a, b);
    number got = part == dtype ? REDUCE(NRM2, dtype, 1, a, b) : REDUCE(NRM2, dtype, 1, CMPLXL(a, b));
    ck_assert_msg(cabsl(got - exact) <= 2 * test_ulp(part, exact), "got %Lg, expected %Lg", creall(got), exact);
}

TEST_LOOP(nrm2_neither_overflows_nor_underflows, 2)
{
    check_norm(_i ? PTXELEM_C64 : PTXELEM_F32, 1e25L);
    check_norm(_i ? PTXELEM_C64 : PTXELEM_F32, 1e-30L);
    check_norm(_i ? PTXELEM_C64 : PTXELEM_F32, 1e-42L);
    check_norm(_i ? PTXELEM_C128 : PTXELEM_F64, 1e200L);
    check_norm(_i ? PTXELEM_C128 : PTXELEM_F64, 1e-200L);
}
END_TEST

TEST_LOOP(nan_wins_and_ties_go_to_the_lowest_index, TYPES)
{
    ptxelem_dtype dtype = types[_i];
    for (int64_t inc = -1; inc <= 1; inc += 2) {
        for (routine r = IAMAX; r <= IAMIN; r++) {
            ck_assert(REDUCE(r, dtype, inc, 1, NAN, 3) == 1);
            ck_assert(REDUCE(r, dtype, inc, INFINITY, 0, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, -NAN, NAN) == 14);
            ck_assert(REDUCE(r, dtype, inc, -0.0L, 0) == 0);
            ck_assert(REDUCE(r, dtype, inc, -INFINITY, INFINITY) == 0);
        }
        ck_assert(REDUCE(IAMAX, dtype, inc, 1, -3, 3, -3) == 1);
        ck_assert(REDUCE(IAMIN, dtype, inc, -3, 1, -1, 1) == 1);
        for (routine r = DOT; r <= ASUM; r++) ck_assert(isnan(creall(REDUCE(r, dtype, inc, 1, NAN, 3))));
    }
}
END_TEST

TEST_LOOP(complex_numbers_rank_by_the_sum_of_their_parts, 2)
{
    ptxelem_dtype dtype = _i ? PTXELEM_C128 : PTXELEM_C64;
    ck_assert(REDUCE(IAMAX, dtype, 1, 5, CMPLXL(-3, 3)) == 1);
    ck_assert(REDUCE(IAMIN, dtype, 1, CMPLXL(3, -3), 5) == 1);
    ck_assert(REDUCE(IAMAX, dtype, 1, INFINITY, CMPLXL(1, NAN)) == 1);
    ck_assert(REDUCE(ASUM, dtype, 1, CMPLXL(-3, 4)) == 7);
    ck_assert(REDUCE(DOTU, dtype, 1, CMPLXL(3, 4)) == CMPLXL(-7, 24));
    ck_assert(REDUCE(DOTC, dtype, 1, CMPLXL(3, 4)) == 25);
}
END_TEST

TEST(a_negative_increment_starts_at_the_far_end)
{
    test_tensor stored = vector_of(PTXELEM_F32, 3, 1, (number[]){1, 2, 3}), result = element_of(PTXELEM_F32, 0);
    test_tensor y = vector_of(PTXELEM_F32, 3, 1, (number[]){1, 10, 100});
    ptxelem_tensor x = ptxelem_vector(stored.view.data, PTXELEM_F32, 3, -1);
    OK(ptxelem_dot(&result.view, &x, &y.view, NULL));
    test_download(&result);
    ck_assert(get(&result, 0) == 123);
    OK(ptxelem_asum(&result.view, &x, NULL));
    test_download(&result);
    ck_assert(get(&result, 0) == 6);
    test_free(&stored);
    test_free(&y);
    test_free(&result);
}
END_TEST

TEST(products_of_16_bit_types_are_formed_in_f32)
{
    ck_assert(REDUCE(DOT, PTXELEM_F16, 1, 1024, 1) == 1048577);
    ck_assert(REDUCE(DOT, PTXELEM_BF16, 1, 255, 1) == 65026);
}
END_TEST

TEST_LOOP(empty_vectors_need_no_address_and_give_0, ROUTINES)
{
    ptxelem_tensor empty = ptxelem_vector(NULL, PTXELEM_C64, 0, 1), two = ptxelem_real(2);
    test_tensor result = element_of(result_type((routine)_i, PTXELEM_C64, false), 77);
    OK(call((routine)_i, (operands){&result.view, &empty, &empty, &two, &two}, NULL));
    test_download(&result);
    ck_assert(get(&result, 0) == (_i <= ROT ? 77 : 0));
    test_free(&result);
}
END_TEST

/* Each call takes its scalar or its vector from the one before. */
TEST(a_captured_chain_normalises_a_vector)
{
    test_tensor x = vector_of(PTXELEM_F64, 4, 1, (number[]){2, -2, 2, 2}), norm = element_of(PTXELEM_F64, 0);
    ptxelem_options options = {0};
    ptxelem_graph graph;
    OK(ptxelem_stream_create(&options.stream, 0));
    OK(ptxelem_capture_begin(options.stream));
    OK(ptxelem_nrm2(&norm.view, &x.view, &options));
    OK(ptxelem_reciprocal(&norm.view, &norm.view, &options));
    OK(ptxelem_scal(&x.view, &norm.view, &options));
    OK(ptxelem_dot(&norm.view, &x.view, &x.view, &options));
    OK(ptxelem_capture_end(&graph, options.stream));
    OK(ptxelem_graph_launch(graph, options.stream));
    OK(ptxelem_stream_synchronize(options.stream));
    test_download(&x);
    test_download(&norm);
    ck_assert(get(&x, 1) == -0.5 && get(&norm, 0) == 1);
    OK(ptxelem_graph_destroy(graph));
    OK(ptxelem_stream_destroy(options.stream));
    test_free(&x);
    test_free(&norm);
}
END_TEST
