/* Plans and refusals. */
#include "trial.h"

static ptxelem_plan plan_language_model(ptxelem_dtype dw_type, size_t workspace_bytes)
{
    enum { ROWS = 8192, FEATURES = 2048, CLASSES = 128256 };
    ptxelem_tensor x = ptxelem_dense(NULL, PTXELEM_BF16, 2, (int64_t[]){ROWS, FEATURES});
    ptxelem_tensor w = ptxelem_dense(NULL, PTXELEM_BF16, 2, (int64_t[]){CLASSES, FEATURES}), dw = w;
    ptxelem_tensor loss = ptxelem_dense(NULL, PTXELEM_F32, 0, NULL),
                   targets = ptxelem_vector(NULL, PTXELEM_I64, ROWS, 1);
    dw.dtype = (int32_t)dw_type;
    ptxelem_plan plan;
    ptxelem_options options = {.workspace = workspace_bytes ? &plan : NULL, workspace_bytes, .plan_only = &plan};
    OK(ptxelem_linear_cross_entropy(&loss, &x, &dw, NULL, &x, &w, NULL, &targets, NULL, &options));
    return plan;
}

TEST_LOOP(the_workspace_is_bounded, 2)
{
    ptxelem_dtype dw_type = _i ? PTXELEM_BF16 : PTXELEM_F32;
    ptxelem_plan plan = plan_language_model(dw_type, 0);
    ck_assert_uint_le(plan.preferred_workspace, 1000000000);
    ck_assert_uint_le(plan.minimum_workspace, _i ? 200000000 : 67000000);
    ck_assert_int_eq(plan_language_model(dw_type, plan.preferred_workspace).launch_count, plan.launch_count);
    ck_assert_int_gt(plan_language_model(dw_type, plan.preferred_workspace / 2).launch_count, plan.launch_count);
    ck_assert_int_lt(plan_language_model(dw_type, 3000000000).launch_count, plan.launch_count);
}

TEST(bad_input_is_refused_and_nothing_is_written)
{
    trial t;
    trial_make(&t, &(recipe){PTXELEM_BF16, 6, 4, .classes = 5});
    for (int index = 0; index < TENSORS; index++) test_upload(&t.at[index]);
    REFUSED_AFTER(bad.is.absent = 15, INVALID_PROBLEM, NULL_POINTER, "linear_cross_entropy: every output is NULL");
    REFUSED_AFTER(bad.is.absent = 1U << W, INVALID_PROBLEM, NULL_POINTER, "w is NULL");
    REFUSED_AFTER(bad.is.absent = 1U << TARGETS, INVALID_PROBLEM, NULL_POINTER, "targets is NULL");
    REFUSED_AFTER(bad.at[X].view.rank = 1, INVALID_PROBLEM, INVALID_RANK, "x has rank 1; expected 2");
    REFUSED_AFTER(bad.at[X].view.dtype = PTXELEM_I16, UNSUPPORTED, UNSUPPORTED_TYPE, "x has type i16");
    REFUSED_AFTER(bad.at[W].view.dtype = PTXELEM_F16, INVALID_PROBLEM, TYPE_MISMATCH, "w has type f16; expected bf16");
    REFUSED_AFTER(bad.at[DW].view.dtype = PTXELEM_F16, INVALID_PROBLEM, TYPE_MISMATCH, "expected bf16 or f32");
    REFUSED_AFTER(bad.at[W].view.shape[1] = 3, INVALID_PROBLEM, SHAPE_MISMATCH, "w has 3 columns, but x has 4");
    REFUSED_AFTER(bad.at[BIAS].view.shape[0] = 4, INVALID_PROBLEM, SHAPE_MISMATCH, "bias has extent 4");
    REFUSED_AFTER(bad.at[DX].view.shape[0] = 1, INVALID_PROBLEM, SHAPE_MISMATCH, "dx has extent 1");
    REFUSED_AFTER(bad.at[TARGETS].view.shape[0] = 5, INVALID_PROBLEM, SHAPE_MISMATCH, "targets has extent 5");
    REFUSED_AFTER(bad.at[DW].view = t.at[W].view, INVALID_PROBLEM, OVERLAP, "dw");
    REFUSED_AFTER(bad.at[DBIAS].view = t.at[WEIGHT].view, INVALID_PROBLEM, OVERLAP, "weight");
    REFUSED_AFTER(bad.at[LOSS].view.data = t.at[X].view.data, INVALID_PROBLEM, OVERLAP, "loss");
    REFUSED_AFTER(bad.is.smoothing = 2, INVALID_PROBLEM, INVALID_ARGUMENT, "label_smoothing is 2");
    REFUSED_AFTER(bad.is.options.no_allocate = 1, WORKSPACE_TOO_SMALL, WORKSPACE_TOO_SMALL, "the workspace has 0");
    for (int index = 0; index < TENSORS; index++) test_unchanged(&t.at[index]);
    trial_free(&t);
}
