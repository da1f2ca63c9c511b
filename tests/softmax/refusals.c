/* Bad input, empty tensors, and the workspace. */
#include "cases.h"

#define INVALID(call, reason, text) REFUSED(call, PTXELEM_INVALID_PROBLEM, PTXELEM_REASON_##reason, text)

static const ptxelem_axes last_axis = {1, {-1}};

static test_tensor matrix(ptxelem_dtype dtype, int64_t rows, int64_t columns)
{
    test_tensor x = test_output(dtype, 2, (int64_t[]){rows, columns}, NULL, 0);
    test_upload(&x);
    return x;
}

TEST(bad_operands_are_named_and_nothing_is_written)
{
    test_tensor output = matrix(PTXELEM_F32, 4, 4), input = matrix(PTXELEM_F32, 4, 4);
    for (int i = 0; i < 16; i++) test_set(PTXELEM_F32, test_at(&output, i), 7);
    test_upload(&output);
    const ptxelem_tensor *y = &output.view, *x = &input.view, one = ptxelem_real(1), turned = ptxelem_complex(0, 1);
    const ptxelem_tensor row = ptxelem_slice(x, 0, 0, 1, 1), transposed = ptxelem_transpose(y, PTXELEM_TRANSPOSE);
    const ptxelem_tensor corner = ptxelem_dense(y->data, PTXELEM_F32, 0, NULL);

    INVALID(ptxelem_softmax(NULL, x, NULL, NULL, NULL), NULL_POINTER, "softmax: y is NULL");
    INVALID(ptxelem_softmax_backward(y, NULL, x, NULL, NULL, NULL), NULL_POINTER, "dy is NULL");
    INVALID(ptxelem_softmax(y, &one, NULL, NULL, NULL), INVALID_ARGUMENT, "x is an immediate");
    INVALID(ptxelem_softmax(y, x, &(ptxelem_axes){1, {2}}, NULL, NULL), INVALID_AXIS, "expected -2 to 1");
    INVALID(ptxelem_softmax(y, x, &(ptxelem_axes){1, {-3}}, NULL, NULL), INVALID_AXIS, "axis -3");
    INVALID(ptxelem_log_softmax(y, x, &(ptxelem_axes){2, {1, -1}}, NULL, NULL), INVALID_AXIS, "axis 1 twice");
    INVALID(ptxelem_softmax(y, &row, NULL, NULL, NULL), SHAPE_MISMATCH, "y has extent 4 on axis 0, but x has 1");
    INVALID(ptxelem_softmax_backward(y, &row, x, NULL, NULL, NULL), SHAPE_MISMATCH, "dy has extent 1 on axis 0");
    INVALID(ptxelem_softmax(y, x, NULL, &row, NULL), SHAPE_MISMATCH, "scale has 4 elements; expected 1");
    INVALID(ptxelem_softmax(y, x, NULL, &turned, NULL), TYPE_MISMATCH, "scale");
    INVALID(ptxelem_softmax(y, &transposed, NULL, NULL, NULL), OVERLAP, "x");
    INVALID(ptxelem_softmax(y, x, NULL, &corner, NULL), OVERLAP, "scale");
    INVALID(ptxelem_softmax(y, x, NULL, NULL, &(ptxelem_options){.strategy = 5}), INVALID_ARGUMENT, "strategy is 5");

    ptxelem_tensor half = *x, integers = *x, half_scale = ptxelem_dense(x->data, PTXELEM_F16, 0, NULL), brain = *y;
    half.dtype = PTXELEM_F16;
    brain.dtype = PTXELEM_BF16;
    integers.dtype = PTXELEM_I32;
    REFUSED(ptxelem_softmax(y, &integers, NULL, NULL, NULL), PTXELEM_UNSUPPORTED, PTXELEM_REASON_UNSUPPORTED_TYPE,
            "x has type i32; expected one of f16, bf16, f32, f64");
    INVALID(ptxelem_softmax(&brain, &half, NULL, NULL, NULL), TYPE_MISMATCH, "y has type bf16; expected f16 or f32");
    INVALID(ptxelem_softmax_backward(y, &half, x, NULL, NULL, NULL), TYPE_MISMATCH, "dy has type f16; expected f32");
    INVALID(ptxelem_softmax(&brain, &brain, NULL, &half_scale, NULL), TYPE_MISMATCH, "expected bf16 or f32");

    const ptxelem_options no_room = {.strategy = PTXELEM_STRATEGY_SPLIT, .no_allocate = 1};
    REFUSED(ptxelem_softmax(y, x, &(ptxelem_axes){1, {0}}, NULL, &no_room), PTXELEM_WORKSPACE_TOO_SMALL,
            PTXELEM_REASON_WORKSPACE_TOO_SMALL, "has 0 bytes, but 96 are needed");
    test_unchanged(&output);
    test_free(&output);
    test_free(&input);
}

TEST(empty_tensors_launch_nothing)
{
    for (int axis = 0; axis < 2; axis++) {
        ptxelem_tensor x = ptxelem_dense(NULL, PTXELEM_BF16, 2, (int64_t[]){3, 0});
        ptxelem_plan plan;
        OK(ptxelem_softmax(&x, &x, &(ptxelem_axes){1, {axis}}, NULL, NULL));
        OK(ptxelem_softmax(&x, &x, &(ptxelem_axes){1, {axis}}, NULL, &(ptxelem_options){.plan_only = &plan}));
        ck_assert_int_eq(plan.launch_count, 0);
    }
}

static ptxelem_status plan_rows(ptxelem_plan *plan, int64_t rows, int64_t length, ptxelem_strategy strategy)
{
    ptxelem_tensor x = ptxelem_dense(NULL, PTXELEM_F16, 2, (int64_t[]){rows, length});
    return ptxelem_softmax(&x, &x, &last_axis, NULL,
                           &(ptxelem_options){.plan_only = plan, .strategy = (int32_t)strategy});
}

TEST(strategies_that_cannot_run_are_refused)
{
    ptxelem_plan plan;
    const int64_t limit = (int64_t)1 << 30;
    OK(plan_rows(&plan, 1, limit, PTXELEM_STRATEGY_BLOCK));
    REFUSED(plan_rows(&plan, 1, limit + 1, PTXELEM_STRATEGY_BLOCK), PTXELEM_UNSUPPORTED,
            PTXELEM_REASON_UNSUPPORTED_OPTION, "a row has 1073741825 elements; expected 1073741824 at most");
    OK(plan_rows(&plan, 1, limit + 1, PTXELEM_STRATEGY_AUTO));
    ck_assert_int_eq(plan.strategy, PTXELEM_STRATEGY_SPLIT);
    ck_assert_uint_gt(plan.minimum_workspace, 0);
}

TEST_LOOP(any_workspace_is_enough, 2)
{
    softmax_case c = case_of_cell(1);
    set_matrix(&c, _i ? 1 : 8000, _i ? 32000 : 4, _i);
    c.options.portable = 1;
    ptxelem_plan preferred = check_case(&c);
    ck_assert_uint_eq(preferred.minimum_workspace, 0);
    ck_assert_uint_gt(preferred.preferred_workspace, 0);

    c.options.no_allocate = 1;
    ck_assert_int_eq(check_case(&c).launch_count, 1);
    for (size_t lacking = 0; lacking < 2; lacking++) {
        c.options.workspace_bytes = preferred.preferred_workspace - lacking;
        test_tensor workspace = matrix(PTXELEM_U8, 1, (int64_t)c.options.workspace_bytes);
        c.options.workspace = workspace.view.data;
        ptxelem_plan plan = check_case(&c);
        ck_assert_int_eq(plan.launches[0].grid[0] == preferred.launches[0].grid[0], !lacking);
        test_download(&workspace);
        test_free(&workspace);
    }
}
