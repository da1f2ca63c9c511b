/* The view helpers, given good arguments. */
#include <string.h>

#include "core/brute_force.h"

enum { TRIALS = 3000 };

static void has_layout(ptxelem_tensor x, int64_t address, int rank, const int64_t *shape, const int64_t *strides)
{
    ck_assert_int_eq(x.kind, PTXELEM_MEMORY);
    ck_assert_int_eq(x.rank, rank);
    ck_assert_ptr_eq(x.data, NOWHERE + address);
    for (int axis = 0; axis < rank; axis++) {
        ck_assert_int_eq(x.shape[axis], shape[axis]);
        ck_assert_int_eq(x.strides[axis], strides[axis]);
    }
}

TEST(views_are_made_as_documented)
{
    has_layout(ptxelem_dense(NOWHERE, PTXELEM_F32, 3, AXES(2, 3, 4)), 0, 3, AXES(2, 3, 4), AXES(12, 4, 1));
    has_layout(ptxelem_dense(NOWHERE, PTXELEM_F32, 0, NULL), 0, 0, NULL, NULL);
    has_layout(ptxelem_strided(NOWHERE, PTXELEM_I8, 2, AXES(2, 3), AXES(0, -5)), 0, 2, AXES(2, 3), AXES(0, -5));
    has_layout(ptxelem_vector(NOWHERE, PTXELEM_F64, 5, 3), 0, 1, AXES(5), AXES(3));
    has_layout(ptxelem_vector(NOWHERE, PTXELEM_F64, 5, -3), 96, 1, AXES(5), AXES(-3));
    has_layout(ptxelem_vector(NOWHERE, PTXELEM_F64, 0, -3), 0, 1, AXES(0), AXES(-3));
    has_layout(ptxelem_matrix(NOWHERE, PTXELEM_F16, 3, 5, 8, PTXELEM_ROW_MAJOR), 0, 2, AXES(3, 5), AXES(8, 1));
    has_layout(ptxelem_matrix(NOWHERE, PTXELEM_F16, 3, 5, 3, PTXELEM_COLUMN_MAJOR), 0, 2, AXES(3, 5), AXES(1, 3));
}

TEST(transposing_swaps_axes_and_triangles)
{
    ptxelem_tensor x = ptxelem_dense(NOWHERE, PTXELEM_C64, 3, AXES(2, 3, 4));
    x.fill = PTXELEM_UPPER;
    ptxelem_tensor same = ptxelem_transpose(&x, PTXELEM_NO_TRANSPOSE), t = ptxelem_transpose(&x, PTXELEM_TRANSPOSE);
    ptxelem_tensor h = ptxelem_transpose(&x, PTXELEM_CONJUGATE_TRANSPOSE);
    ptxelem_tensor back = ptxelem_transpose(&h, PTXELEM_CONJUGATE_TRANSPOSE);
    has_layout(same, 0, 3, x.shape, x.strides);
    has_layout(t, 0, 3, AXES(2, 4, 3), AXES(12, 1, 4));
    has_layout(h, 0, 3, t.shape, t.strides);
    has_layout(back, 0, 3, x.shape, x.strides);
    ck_assert(same.fill == PTXELEM_UPPER && t.fill == PTXELEM_LOWER && back.fill == PTXELEM_UPPER);
    ck_assert(!t.conjugate && h.conjugate && !back.conjugate);
    ck_assert(ptxelem_conjugate(&x).conjugate && !ptxelem_conjugate(&h).conjugate);
    ck_assert_int_eq(ptxelem_diagonal(&x, 0).fill, PTXELEM_FULL);
}

TEST(derived_views_keep_their_bounds_and_a_null_pointer)
{
    ptxelem_tensor x = ptxelem_dense(NULL, PTXELEM_F32, 2, AXES(4, 6));
    x = ptxelem_bounded(&x, NOWHERE, 96);
    ptxelem_tensor derived[] = {
        ptxelem_conjugate(&x),
        ptxelem_transpose(&x, PTXELEM_TRANSPOSE),
        ptxelem_permute(&x, (int[]){1, 0}),
        ptxelem_slice(&x, 0, 2, 4, 1),
        ptxelem_reshape(&x, 1, AXES(24)),
        ptxelem_broadcast(&x, 3, AXES(2, 4, 6)),
        ptxelem_diagonal(&x, 1),
    };
    for (int i = 0; i < COUNT(derived); i++)
        ck_assert_msg(derived[i].buffer == NOWHERE && derived[i].buffer_bytes == 96 && !derived[i].data, "view %d", i);
}

TEST(permute_moves_each_element)
{
    for (int trial = 0; trial < TRIALS; trial++) {
        ptxelem_tensor x = random_view((int)test_between(0, 4), 4, 20);
        int from[PTXELEM_MAX_RANK] = {0}, axes[PTXELEM_MAX_RANK] = {0};
        for (int axis = 0; axis < x.rank; axis++) {
            int other = (int)test_between(0, axis);
            from[axis] = from[other];
            from[other] = axis;
        }
        for (int axis = 0; axis < x.rank; axis++) axes[axis] = from[axis] - (int)test_between(0, 1) * x.rank;
        ptxelem_tensor y = ptxelem_permute(&x, axes);
        REQUIRE(y.kind == PTXELEM_MEMORY && count_of(&y) == count_of(&x), "trial %d", trial);
        for (int64_t i = 0; i < count_of(&y); i++) {
            int64_t index[PTXELEM_MAX_RANK] = {0}, source[PTXELEM_MAX_RANK] = {0};
            index_of(index, &y, i);
            for (int axis = 0; axis < x.rank; axis++) source[from[axis]] = index[axis];
            REQUIRE(address_of(&y, i) == address_at(&x, source), "trial %d", trial);
        }
    }
}

TEST(slice_takes_the_indices_of_a_for_loop)
{
    for (int trial = 0; trial < TRIALS; trial++) {
        ptxelem_tensor x = random_view((int)test_between(1, 3), 7, 20);
        int axis = (int)test_between(0, x.rank - 1);
        int64_t step = test_between(1, 4) * (test_between(0, 1) ? 1 : -1), length = 0;
        int64_t start = test_between(0, x.shape[axis]) - (step < 0), stop = test_between(0, x.shape[axis]) - (step < 0);
        for (int64_t i = start; step > 0 ? i < stop : i > stop; i += step) length++;
        ptxelem_tensor y = ptxelem_slice(&x, axis - (int)test_between(0, 1) * x.rank, start, stop, step);
        REQUIRE(y.kind == PTXELEM_MEMORY && count_of(&y) == count_of(&x) / x.shape[axis] * length, "trial %d", trial);
        for (int64_t i = 0; i < count_of(&y); i++) {
            int64_t index[PTXELEM_MAX_RANK] = {0};
            index_of(index, &y, i);
            index[axis] = start + index[axis] * step;
            REQUIRE(address_of(&y, i) == address_at(&x, index), "trial %d", trial);
        }
    }
}

static bool has_same_elements(const ptxelem_tensor *x, const ptxelem_tensor *y)
{
    for (int64_t i = 0; i < count_of(x); i++)
        if (address_of(x, i) != address_of(y, i)) return false;
    return count_of(x) == count_of(y);
}

/* A random shape for x's elements, with the only strides that could work: those of one step along each axis. */
static ptxelem_tensor random_reshape(const ptxelem_tensor *x)
{
    ptxelem_tensor y = *x;
    y.rank = (int)test_between(1, 5);
    for (int64_t axis = y.rank - 1, inside = 1; axis >= 0; inside *= y.shape[axis--]) {
        int64_t left = count_of(x) / inside, extent = axis == 0 ? left : test_between(1, 8);
        while (left % extent) extent--;
        y.shape[axis] = extent;
        y.strides[axis] = extent > 1 ? (address_of(x, inside) - address_of(x, 0)) / size_of(x) : 0;
    }
    return y;
}

TEST(reshape_succeeds_exactly_when_strides_exist)
{
    int possible_count = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        ptxelem_tensor x = random_view((int)test_between(0, 4), 4, 9), wanted = random_reshape(&x);
        bool possible = has_same_elements(&x, &wanted);
        int64_t shape[PTXELEM_MAX_RANK];
        memcpy(shape, wanted.shape, sizeof shape);
        if (test_between(0, 1)) shape[test_between(0, wanted.rank - 1)] = -1;
        ptxelem_tensor y = ptxelem_reshape(&x, wanted.rank, shape);
        REQUIRE((y.kind == PTXELEM_MEMORY) == possible, "trial %d", trial);
        if (!possible) continue;
        REQUIRE(!memcmp(y.shape, wanted.shape, (size_t)wanted.rank * sizeof(int64_t)), "trial %d", trial);
        REQUIRE(has_same_elements(&x, &y), "trial %d", trial);
        possible_count++;
    }
    ck_assert(possible_count > TRIALS / 10 && possible_count < TRIALS * 9 / 10);
}

TEST(empty_views_reshape)
{
    ptxelem_tensor x = ptxelem_dense(NOWHERE, PTXELEM_F32, 2, AXES(3, 0)), y = ptxelem_reshape(&x, 2, AXES(-1, 5));
    ck_assert(y.kind == PTXELEM_MEMORY && y.shape[0] == 0 && y.shape[1] == 5);
    ck_assert_int_eq(ptxelem_required_span(&y), 0);
}

TEST(broadcast_repeats_elements)
{
    ptxelem_tensor x = ptxelem_strided(NOWHERE, PTXELEM_F32, 3, AXES(3, 1, 2), AXES(7, 99, -1));
    has_layout(ptxelem_broadcast(&x, 4, AXES(5, 3, 4, 2)), 0, 4, AXES(5, 3, 4, 2), AXES(0, 7, 0, -1));
    has_layout(ptxelem_broadcast(&x, 3, AXES(3, 0, 2)), 0, 3, AXES(3, 0, 2), AXES(7, 0, -1));
    ptxelem_tensor two = ptxelem_real(2), many = ptxelem_broadcast(&two, 1, AXES(9));
    ck_assert(many.kind == PTXELEM_IMMEDIATE && many.as.real[0] == 2);
}

TEST(diagonal_takes_the_elements_at_its_offset)
{
    for (int trial = 0; trial < TRIALS; trial++) {
        ptxelem_tensor x = random_view((int)test_between(2, 4), 5, 20);
        int64_t offset = test_between(-6, 6), taken = 0;
        ptxelem_tensor y = ptxelem_diagonal(&x, offset);
        for (int64_t i = 0; i < count_of(&x); i++) {
            int64_t index[PTXELEM_MAX_RANK] = {0};
            index_of(index, &x, i);
            if (index[x.rank - 1] - index[x.rank - 2] != offset) continue;
            REQUIRE(taken < count_of(&y) && address_of(&y, taken++) == address_of(&x, i), "trial %d", trial);
        }
        REQUIRE(y.rank == x.rank - 1 && taken == count_of(&y), "trial %d", trial);
    }
}

TEST(required_span_runs_from_the_lowest_element_to_the_highest)
{
    for (int trial = 0; trial < TRIALS; trial++) {
        ptxelem_tensor x = random_view((int)test_between(0, 4), 4, 20);
        int64_t lowest = INT64_MAX, highest = INT64_MIN;
        for (int64_t i = 0; i < count_of(&x); i++) {
            if (address_of(&x, i) < lowest) lowest = address_of(&x, i);
            if (address_of(&x, i) > highest) highest = address_of(&x, i);
        }
        REQUIRE(ptxelem_required_span(&x) == highest - lowest + size_of(&x), "trial %d", trial);
    }
    ptxelem_tensor one = ptxelem_real(1);
    ck_assert_int_eq(ptxelem_required_span(&one), 0);
    ck_assert_int_eq(ptxelem_required_span(NULL), -1);
}

TEST(extreme_arguments_do_not_overflow)
{
    ptxelem_tensor x = ptxelem_strided(NOWHERE, PTXELEM_F64, 3, AXES(1, 4, 4), AXES(INT64_MIN, 4, 1));
    ck_assert_int_eq(ptxelem_required_span(&x), 128);
    ck_assert_int_eq(ptxelem_slice(&x, 1, 0, 4, INT64_MAX).shape[1], 1);
    ck_assert_int_eq(ptxelem_slice(&x, 1, 3, -1, INT64_MIN).shape[1], 1);
    ck_assert_int_eq(ptxelem_diagonal(&x, INT64_MAX).shape[1], 0);
    ck_assert_int_eq(ptxelem_diagonal(&x, INT64_MIN).shape[1], 0);
    has_layout(ptxelem_reshape(&x, 1, AXES(-1)), 0, 1, AXES(16), AXES(1));
    ptxelem_tensor empty = ptxelem_dense(NOWHERE, PTXELEM_F64, 3, AXES(INT64_MAX, INT64_MAX, 0));
    ck_assert_int_eq(ptxelem_required_span(&empty), 0);
}
