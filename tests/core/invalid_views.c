/* The view helpers, given bad arguments: the view is invalid, stays so, and the next call says why. */
#include "core/brute_force.h"

#define INVALID(view, reason, given, expected, text)                                                                   \
    is_reported(view, PTXELEM_REASON_##reason, given, expected, text, __LINE__)

static void is_reported(ptxelem_tensor x, ptxelem_reason reason, int64_t given, int64_t expected, const char *text,
                        int line)
{
    ck_assert_msg(x.kind == PTXELEM_INVALID && ptxelem_required_span(&x) == -1, "line %d: the view is valid", line);
    ptxelem_tensor y = ptxelem_dense(NOWHERE, PTXELEM_F32, 0, NULL), one = ptxelem_real(1);
    ptxelem_tensor derived[] = {
        x,
        ptxelem_bounded(&x, NOWHERE, 4),
        ptxelem_conjugate(&x),
        ptxelem_transpose(&x, PTXELEM_TRANSPOSE),
        ptxelem_permute(&x, (int[]){0}),
        ptxelem_slice(&x, 0, 0, 1, 1),
        ptxelem_reshape(&x, 1, AXES(1)),
        ptxelem_broadcast(&x, 1, AXES(1)),
        ptxelem_diagonal(&x, 0),
    };
    for (int i = 0; i < COUNT(derived); i++) {
        test_refused(ptxelem_fma(&y, &one, &derived[i], &one, NULL), PTXELEM_INVALID_PROBLEM, reason, text, __FILE__,
                     line);
        BLAMES("b", given, expected);
    }
}

TEST(bad_shapes_and_types_make_invalid_views)
{
    const int64_t huge = (int64_t)1 << 32, limit = PTXELEM_MAX_SIZE;
    INVALID(ptxelem_dense(NOWHERE, PTXELEM_F32, 17, AXES(1)), INVALID_RANK, 17, 16, "b has rank 17; expected 0 to 16");
    INVALID(ptxelem_dense(NOWHERE, PTXELEM_F32, -1, AXES(1)), INVALID_RANK, -1, 16, "b has rank -1");
    INVALID(ptxelem_dense(NOWHERE, PTXELEM_F32, 2, NULL), NULL_POINTER, 0, 0, "NULL view, shape");
    INVALID(ptxelem_dense(NOWHERE, PTXELEM_F32, 2, AXES(0, -3)), NEGATIVE_EXTENT, -3, 0, "an extent of -3");
    INVALID(ptxelem_dense(NOWHERE, PTXELEM_NO_DTYPE, 1, AXES(1)), TYPE_MISMATCH, 0, 17, "element type 0");
    INVALID(ptxelem_dense(NOWHERE, (ptxelem_dtype)18, 1, AXES(1)), TYPE_MISMATCH, 18, 17, "element type 18");
    INVALID(ptxelem_dense(NOWHERE, PTXELEM_F32, 2, AXES(huge, huge)), SIZE_OVERFLOW, INT64_MAX, limit, "elements");
    INVALID(ptxelem_strided(NOWHERE, PTXELEM_F32, 1, AXES(2), NULL), NULL_POINTER, 0, 0, "NULL");
    INVALID(ptxelem_strided(NOWHERE, PTXELEM_F32, 17, AXES(2), AXES(1)), INVALID_RANK, 17, 16, "rank 17");
    INVALID(ptxelem_vector(NOWHERE, PTXELEM_F32, -1, 1), NEGATIVE_EXTENT, -1, 0, "an extent of -1");
    INVALID(ptxelem_vector(NOWHERE, PTXELEM_F32, 2, INT64_MAX), SIZE_OVERFLOW, INT64_MAX, limit, "bytes");
    INVALID(ptxelem_vector(NOWHERE, PTXELEM_U8, 2, INT64_MIN), SIZE_OVERFLOW, INT64_MAX, limit, "bytes");
    INVALID(ptxelem_vector(NOWHERE, PTXELEM_U8, 2, limit), SIZE_OVERFLOW, limit + 1, limit, "bytes");
    INVALID(ptxelem_matrix(NOWHERE, PTXELEM_F32, 3, 5, 4, PTXELEM_ROW_MAJOR), STRIDE_MISMATCH, 4, 5, "dimension 4");
    INVALID(ptxelem_matrix(NOWHERE, PTXELEM_F32, 3, 5, 2, PTXELEM_COLUMN_MAJOR), STRIDE_MISMATCH, 2, 3, "dimension 2");
    INVALID(ptxelem_matrix(NOWHERE, PTXELEM_F32, 3, 5, 5, (ptxelem_order)101), INVALID_ARGUMENT, 101, 1, "order");
}

TEST(bad_reshaping_makes_invalid_views)
{
    ptxelem_tensor x = ptxelem_matrix(NOWHERE, PTXELEM_F32, 3, 4, 5, PTXELEM_ROW_MAJOR), one = ptxelem_real(1);
    ptxelem_tensor line = ptxelem_vector(NOWHERE, PTXELEM_F32, 4, 1);
    INVALID(ptxelem_transpose(&x, (ptxelem_transposition)3), INVALID_ARGUMENT, 3, 2, "transposition 3");
    INVALID(ptxelem_transpose(&line, PTXELEM_TRANSPOSE), INVALID_RANK, 1, 2, "a view of rank 1");
    INVALID(ptxelem_diagonal(&line, 0), INVALID_RANK, 1, 2, "a view of rank 1");
    INVALID(ptxelem_permute(&x, NULL), NULL_POINTER, 0, 0, "NULL");
    INVALID(ptxelem_permute(&x, (int[]){0, 2}), INVALID_AXIS, 2, 2, "axis 2 of a view of rank 2");
    INVALID(ptxelem_permute(&x, (int[]){1, -1}), INVALID_AXIS, 1, 0, "axis 1 twice");
    INVALID(ptxelem_slice(&x, -3, 0, 1, 1), INVALID_AXIS, -3, 2, "axis -3");
    INVALID(ptxelem_slice(&x, 0, 0, 1, 0), INVALID_ARGUMENT, 0, 1, "step 0");
    INVALID(ptxelem_slice(&x, 0, -1, 1, 1), INVALID_ARGUMENT, -1, 3, "starts at -1");
    INVALID(ptxelem_slice(&x, 0, 3, 0, -1), INVALID_ARGUMENT, 3, 3, "starts at 3");
    INVALID(ptxelem_slice(&x, 1, 0, 5, 1), INVALID_ARGUMENT, 5, 4, "stops at 5");
    INVALID(ptxelem_slice(&one, 0, 0, 1, 1), INVALID_ARGUMENT, PTXELEM_IMMEDIATE, PTXELEM_MEMORY, "kind 1");
    INVALID(ptxelem_reshape(&x, 1, AXES(13)), SHAPE_MISMATCH, 13, 12, "13 elements of a view with 12");
    INVALID(ptxelem_reshape(&x, 2, AXES(5, -1)), SHAPE_MISMATCH, 5, 12, "a view with 12");
    INVALID(ptxelem_reshape(&x, 2, AXES(-1, -1)), NEGATIVE_EXTENT, -1, 0, "an extent of -1");
    INVALID(ptxelem_reshape(&x, 1, AXES(12)), STRIDE_MISMATCH, 5, 4, "would take a copy");
    INVALID(ptxelem_broadcast(&x, 1, AXES(4)), INVALID_RANK, 1, 2, "to rank 1");
    INVALID(ptxelem_broadcast(&x, 2, AXES(6, 4)), SHAPE_MISMATCH, 3, 6, "extent 3 to extent 6");
    INVALID(ptxelem_broadcast(&x, 3, AXES(-2, 3, 4)), NEGATIVE_EXTENT, -2, 0, "an extent of -2");
}

TEST(a_null_view_makes_invalid_views)
{
    ptxelem_tensor views[] = {
        ptxelem_bounded(NULL, NOWHERE, 4),
        ptxelem_conjugate(NULL),
        ptxelem_transpose(NULL, PTXELEM_NO_TRANSPOSE),
        ptxelem_permute(NULL, NULL),
        ptxelem_slice(NULL, 0, 0, 1, 1),
        ptxelem_reshape(NULL, 1, AXES(1)),
        ptxelem_broadcast(NULL, 1, AXES(1)),
        ptxelem_diagonal(NULL, 0),
    };
    for (int i = 0; i < COUNT(views); i++) INVALID(views[i], NULL_POINTER, 0, 0, "made from a NULL view");
}
