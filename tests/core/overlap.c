/* The overlap decision, against marking every byte. */
#include "tensor/overlap.h"

#include <string.h>

#include "core/brute_force.h"

enum { TRIALS = 20000, REACH = 1 << 17 };

/* The stamp of the last view to cover each byte around NOWHERE. */
static int stamps[2 * REACH];

/* Stamps the view's bytes, and says whether any bore `sought`. */
static bool stamp(const ptxelem_tensor *x, int with, int sought)
{
    bool met = false;
    for (int64_t i = 0; i < count_of(x); i++) {
        int64_t at = address_of(x, i);
        REQUIRE(at >= -REACH && at + size_of(x) <= REACH, "the view leaves the stamps");
        for (int64_t byte = at; byte < at + size_of(x); byte++) {
            met |= stamps[REACH + byte] == sought;
            stamps[REACH + byte] = with;
        }
    }
    return met;
}

/* As an input, so that it may overlap itself. */
static pxe_operand measured(const ptxelem_tensor *x)
{
    pxe_operand operand = {.tensor = x, .name = "x"};
    OK(pxe_check_operand(&operand, &(ptxelem_options){0}));
    return operand;
}

TEST(self_overlap_is_decided_exactly)
{
    int overlapping = 0;
    memset(stamps, 0, sizeof stamps);
    for (int trial = 1; trial <= TRIALS; trial++) {
        ptxelem_tensor x = random_view((int)test_between(1, 4), 4, 14);
        pxe_operand operand = measured(&x);
        bool overlaps = stamp(&x, trial, trial);
        REQUIRE((pxe_check_distinct_elements(&operand) != PTXELEM_OK) == overlaps, "trial %d", trial);
        overlapping += overlaps;
    }
    ck_assert(overlapping > TRIALS / 10 && overlapping < TRIALS * 9 / 10);
}

TEST(overlap_of_two_views_is_decided_exactly)
{
    int overlapping = 0, interleaved = 0;
    memset(stamps, 0, sizeof stamps);
    for (int trial = 1; trial <= TRIALS; trial++) {
        ptxelem_tensor y = random_view((int)test_between(0, 3), 4, 30), x = random_view((int)test_between(0, 3), 4, 30);
        pxe_operand output = measured(&y), input = measured(&x);
        stamp(&y, trial, trial);
        bool overlaps = stamp(&x, 0, trial);
        REQUIRE((pxe_check_apart(&output, &input) != PTXELEM_OK) == overlaps, "trial %d", trial);
        overlapping += overlaps;
        interleaved += !overlaps && output.low < input.high && input.low < output.high;
    }
    ck_assert(overlapping > TRIALS / 10 && interleaved > TRIALS / 10);
}

static ptxelem_status check_pair(ptxelem_tensor y, ptxelem_tensor x)
{
    pxe_operand output = measured(&y), input = measured(&x);
    return pxe_check_apart_or_same(&output, &input);
}

TEST(large_views_that_share_a_buffer_are_told_apart)
{
    const int64_t n = 100000;
    ptxelem_tensor x = ptxelem_dense(NOWHERE, PTXELEM_F32, 2, AXES(n, n));
    for (int axis = 0; axis < 2; axis++) {
        OK(check_pair(ptxelem_slice(&x, axis, 0, n / 2, 1), ptxelem_slice(&x, axis, n / 2, n, 1)));
        OK(check_pair(ptxelem_slice(&x, axis, 0, n, 2), ptxelem_slice(&x, axis, 1, n, 2)));
        OK(check_pair(ptxelem_slice(&x, axis, n - 1, -1, -2), ptxelem_slice(&x, axis, 0, n, 2)));
        REFUSED(check_pair(ptxelem_slice(&x, axis, 0, n / 2 + 1, 1), ptxelem_slice(&x, axis, n / 2, n, 1)),
                PTXELEM_INVALID_PROBLEM, PTXELEM_REASON_OVERLAP, "overlaps");
    }
    OK(check_pair(ptxelem_diagonal(&x, 1), ptxelem_diagonal(&x, -1)));

    /* Rows of odd length: the even columns of one row lie at odd offsets in the next. */
    x = ptxelem_dense(NOWHERE, PTXELEM_F32, 2, AXES(n, 101));
    OK(check_pair(ptxelem_slice(&x, 1, 0, 100, 2), ptxelem_slice(&x, 1, 1, 101, 2)));
}

TEST(only_the_very_same_view_counts_as_in_place)
{
    ptxelem_tensor y = ptxelem_strided(NOWHERE, PTXELEM_F32, 3, AXES(1, 4, 4), AXES(99, 4, 1));
    OK(check_pair(y, y));
    OK(check_pair(y, ptxelem_dense(NOWHERE, PTXELEM_F32, 2, AXES(4, 4))));
    ptxelem_tensor others[] = {
        ptxelem_transpose(&y, PTXELEM_TRANSPOSE),
        ptxelem_slice(&y, 1, 0, 1, 1),
        ptxelem_slice(&y, 2, 3, -1, -1),
        ptxelem_dense(NOWHERE, PTXELEM_F16, 2, AXES(4, 4)),
    };
    for (int i = 0; i < COUNT(others); i++) ck_assert_int_eq(check_pair(y, others[i]), PTXELEM_INVALID_PROBLEM);
}

TEST(a_search_that_runs_out_of_steps_refuses)
{
    /* All 2^16 sums differ, thanks to the low bits, but the strides are so close that no bound cuts the search. */
    int64_t shape[PTXELEM_MAX_RANK], strides[PTXELEM_MAX_RANK];
    for (int axis = 0; axis < PTXELEM_MAX_RANK; axis++) {
        shape[axis] = 2;
        strides[axis] = (test_between(1000, 2000) << 16) + (1 << axis);
    }
    ptxelem_tensor x = ptxelem_strided(NOWHERE, PTXELEM_U8, PTXELEM_MAX_RANK, shape, strides);
    pxe_operand operand = measured(&x);
    REFUSED(pxe_check_distinct_elements(&operand), PTXELEM_INVALID_PROBLEM, PTXELEM_REASON_OVERLAP, "too tangled");
}
