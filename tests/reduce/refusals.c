/* Bad input, and plans and workspace. */
#include <math.h>

#include "reduce/trial.h"

#define SHAPE(...)                                                                                                     \
    COUNT(((int64_t[]){__VA_ARGS__})), (int64_t[]) { __VA_ARGS__ }
#define AXES(...)                                                                                                      \
    &(ptxelem_axes)                                                                                                    \
    {                                                                                                                  \
        COUNT(((int[]){__VA_ARGS__})), { __VA_ARGS__ }                                                                 \
    }

/* x is 4 x 6 of f32. A view is made at the start of `room`, where nothing may be written. */
static test_tensor input, room;
static const ptxelem_tensor *const x = &input.view;

static void set_up(void)
{
    input = test_input(PTXELEM_F32, SHAPE(4, 6), NULL, 0);
    room = test_output(PTXELEM_I64, SHAPE(64), NULL, 0);
}

static void tear_down(void)
{
    test_unchanged(&input);
    test_unchanged(&room);
    test_free(&input);
    test_free(&room);
}

static ptxelem_tensor view(ptxelem_dtype dtype, int rank, const int64_t *shape)
{
    return ptxelem_dense(room.view.data, dtype, rank, shape);
}

static void check_values(int64_t given, int64_t expected)
{
    ck_assert_int_eq(ptxelem_last_error()->given, given);
    ck_assert_int_eq(ptxelem_last_error()->expected, expected);
}

#define INVALID(call, reason, text) REFUSED(call, PTXELEM_INVALID_PROBLEM, PTXELEM_REASON_##reason, text)
#define UNSUPPORTED(call, reason, text) REFUSED(call, PTXELEM_UNSUPPORTED, PTXELEM_REASON_##reason, text)

TEST(bad_axes)
{
    set_up();
    ptxelem_tensor y = view(PTXELEM_F32, SHAPE(4));
    INVALID(ptxelem_sum(&y, x, AXES(2), NULL), INVALID_AXIS,
            "sum: axis 2 is out of range for x, of rank 2; expected -2 to 1");
    check_values(2, 1);
    INVALID(ptxelem_sum(&y, x, AXES(-3), NULL), INVALID_AXIS, "axis -3 is out of range");
    INVALID(ptxelem_sum(&y, x, AXES(1, -1), NULL), INVALID_AXIS, "names axis 1 twice");
    INVALID(ptxelem_sum(&y, x, &(ptxelem_axes){.count = 17}, NULL), INVALID_AXIS, "axes.count is 17; expected 0 to 2");
    INVALID(ptxelem_sum(&y, x, &(ptxelem_axes){.count = -1}, NULL), INVALID_AXIS, "axes.count is -1");

    ptxelem_tensor empty = ptxelem_dense(NULL, PTXELEM_F32, SHAPE(4, 0)), indices = view(PTXELEM_I64, SHAPE(4));
    INVALID(ptxelem_reduce_max(&y, NULL, &empty, AXES(1), NULL), AXIS_SHORTER_THAN_K, "extent 0 on axis 1");
    INVALID(ptxelem_argmin(&indices, &empty, AXES(1), NULL), AXIS_SHORTER_THAN_K, "argmin: x has extent 0");
    check_values(0, 1);
    empty.dtype = PTXELEM_I64;
    INVALID(ptxelem_mean(&indices, &empty, AXES(1), NULL), AXIS_SHORTER_THAN_K, "mean: x has extent 0");
    tear_down();
}
END_TEST

TEST(bad_outputs)
{
    set_up();
    ptxelem_tensor y = view(PTXELEM_F32, SHAPE(6));
    INVALID(ptxelem_sum(&y, x, AXES(1), NULL), SHAPE_MISMATCH, "y has extent 6 on axis 0; expected 4");
    check_values(6, 4);
    INVALID(ptxelem_sum(&y, x, NULL, NULL), SHAPE_MISMATCH, "y has rank 1; expected 2, or 0 without the reduced axes");
    INVALID(ptxelem_shared_sum(&y, x, NULL), SHAPE_MISMATCH, "total has 6 elements; expected 1");
    y = view(PTXELEM_F32, SHAPE(4, 2));
    INVALID(ptxelem_var_mean(NULL, &y, x, AXES(1), 0, NULL), SHAPE_MISMATCH, "mean has extent 2 on axis 1; expected 1");

    y = view(PTXELEM_F64, SHAPE(4));
    ptxelem_tensor halves = ptxelem_dense(x->data, PTXELEM_F16, SHAPE(4, 6));
    INVALID(ptxelem_sum(&y, &halves, AXES(1), NULL), TYPE_MISMATCH, "y has type f64; expected f16 or f32");
    INVALID(ptxelem_any(&y, x, AXES(1), NULL), TYPE_MISMATCH, "expected mask");
    INVALID(ptxelem_sum(NULL, x, NULL, NULL), NULL_POINTER, "y is NULL");
    INVALID(ptxelem_argmax(NULL, x, NULL, NULL), NULL_POINTER, "indices is NULL");
    INVALID(ptxelem_var_mean(NULL, NULL, x, NULL, 0, NULL), NULL_POINTER, "var and mean are both NULL");

    y = ptxelem_slice(x, 1, 0, 1, 1);
    INVALID(ptxelem_sum(&y, x, AXES(1), NULL), OVERLAP, "y");
    y = view(PTXELEM_F32, SHAPE(4));
    INVALID(ptxelem_var_mean(&y, &y, x, AXES(1), 0, NULL), OVERLAP, "mean");
    tear_down();
}
END_TEST

TEST(bad_indices)
{
    set_up();
    ptxelem_tensor y = view(PTXELEM_F32, SHAPE(4)), indices = view(PTXELEM_I64, SHAPE(4, 1));
    indices.data = (int64_t *)room.view.data + 32;
    INVALID(ptxelem_reduce_max(&y, &indices, x, AXES(1), NULL), SHAPE_MISMATCH,
            "indices has rank 2, but values has rank 1");
    INVALID(ptxelem_reduce(&y, &indices, PTXELEM_REDUCE_SUM, x, AXES(1), NULL), NO_INDICES, "but sum has none");
    INVALID(ptxelem_argmax(&y, x, AXES(1), NULL), TYPE_MISMATCH, "indices has type f32; expected i64 or i32");

    ptxelem_tensor endless = ptxelem_strided(x->data, PTXELEM_F32, SHAPE(4, 2147483649), (int64_t[]){1, 0});
    indices = view(PTXELEM_I32, SHAPE(4));
    INVALID(ptxelem_argmax(&indices, &endless, AXES(1), NULL), SIZE_OVERFLOW, "must index 2147483649 elements");
    check_values(2147483649, 2147483648);
    tear_down();
}
END_TEST

TEST(bad_inputs)
{
    set_up();
    ptxelem_tensor y = view(PTXELEM_F32, SHAPE(1, 1)), one = ptxelem_real(1), triangle = *x;
    triangle.fill = PTXELEM_LOWER;
    INVALID(ptxelem_sum(&y, NULL, NULL, NULL), NULL_POINTER, "x is NULL");
    INVALID(ptxelem_sum(&y, &one, NULL, NULL), INVALID_ARGUMENT, "x is an immediate");
    INVALID(ptxelem_sum(&y, &triangle, NULL, NULL), INVALID_ARGUMENT, "expected a full tensor");
    INVALID(ptxelem_var_mean(&y, NULL, x, NULL, NAN, NULL), INVALID_ARGUMENT, "correction is nan");
    INVALID(ptxelem_reduce(&y, NULL, (ptxelem_reduction)11, x, NULL, NULL), INVALID_ARGUMENT,
            "op is 11; expected 0 to 10");

    for (operation op = SUM; op < OPERATIONS; op++) {
        for (ptxelem_dtype dtype = PTXELEM_F16; dtype <= PTXELEM_MASK; dtype++) {
            ptxelem_tensor typed = ptxelem_dense(x->data, dtype, SHAPE(2, 2));
            if (!takes(op, dtype))
                UNSUPPORTED(call(op, &y, NULL, &typed, NULL, NULL), UNSUPPORTED_TYPE, "one of f16, bf16");
        }
    }
    ptxelem_tensor bytes = ptxelem_dense(x->data, PTXELEM_I8, SHAPE(8)), total = view(PTXELEM_I8, SHAPE(1));
    UNSUPPORTED(ptxelem_shared_sum(&total, &bytes, NULL), NO_ATOMIC_ADD, "total has type i8, which has no atomic add");
    check_values(PTXELEM_I8, PTXELEM_I64);
    tear_down();
}
END_TEST

TEST(a_forced_split_needs_workspace)
{
    set_up();
    ptxelem_tensor y = view(PTXELEM_F32, SHAPE(4));
    ptxelem_options options = {.strategy = PTXELEM_STRATEGY_SPLIT, .no_allocate = 1};
    REFUSED(ptxelem_sum(&y, x, AXES(1), &options), PTXELEM_WORKSPACE_TOO_SMALL, PTXELEM_REASON_WORKSPACE_TOO_SMALL,
            "the workspace has 0 bytes, but 32 are needed");
    tear_down();
}
END_TEST

TEST(any_workspace_from_the_minimum_works)
{
    trial t = {MAX_INDEXED, PTXELEM_F32, .x = {"rk", .shape = {4000, 16}}};
    ptxelem_plan unbounded = run_trial(&t);
    ck_assert_uint_eq(unbounded.minimum_workspace, 0);
    ck_assert_int_eq(unbounded.launch_count, 2);

    t.options.no_allocate = 1;
    ck_assert_int_eq(run_trial(&t).launch_count, 1);
    for (size_t bytes = unbounded.preferred_workspace; bytes > 100; bytes = bytes * 2 / 3) {
        test_tensor workspace = test_output(PTXELEM_U8, SHAPE((int64_t)bytes), NULL, 0);
        t.options.workspace = workspace.view.data, t.options.workspace_bytes = bytes;
        run_trial(&t);
        test_download(&workspace);
        test_free(&workspace);
    }
}
END_TEST

TEST(a_long_axis_is_planned_in_pieces)
{
    ptxelem_plan plan;
    ptxelem_tensor huge = ptxelem_dense(NULL, PTXELEM_F16, SHAPE(2147483656)),
                   y = ptxelem_dense(NULL, PTXELEM_I64, 0, NULL);
    OK(ptxelem_argmax(&y, &huge, NULL, &(ptxelem_options){.plan_only = &plan}));
    ck_assert_int_eq(plan.launch_count, 4);
    ck_assert_uint_eq(plan.minimum_workspace, 48);
    ck_assert_int_eq(plan.accumulator, PTXELEM_F32);
    ck_assert(plan.bit_stable);
}
END_TEST
