/* Bad input is refused with its values, and nothing is written. */
#include <inttypes.h>
#include <string.h>

#include "trial.h"

enum { BATCH = 3, M = 6, N = 10, K = 14 };

/* Every operand is there, and in memory. */
static recipe everything(ptxelem_dtype dtype)
{
    recipe r = plain(dtype, M, N, K);
    r.batch_rank = 1;
    r.batch[INNER] = BATCH;
    r.of[BEFORE] = r.of[ADDEND] = r.of[BIAS] = r.of[OUT];
    r.of[BIAS].shared_axes = ALL_AXES & ~(1 << COLUMN);
    for (role which = A_SCALE; which < ROLES; which++) add_scalar(&r, which, false);
    r.beta = 1;
    if (is_complex(dtype)) return r;
    r.of[A_SCALE].shared_axes &= ~(1 << ROW);
    r.of[B_SCALE].shared_axes &= ~(1 << COLUMN);
    return r;
}

static trial start(recipe r)
{
    trial t;
    trial_make(&t, &r);
    ck_assert(trial_upload(&t));
    return t;
}

/* The call was good but for what was done to it. */
static void finish(trial *t)
{
    ck_assert_msg(trial_download(t) && trial_is_unchanged(t), "%s", t->failure);
    try_trial(t);
    trial_free(t);
}

/* Spoils a copy of the trial's last product, whose views the statement knows as VIEW(role). */
#define VIEW(which) (t.products[t.count - 1].x[which].view)
#define REFUSED_WITH(statement, status, reason, text)                                                                  \
    do {                                                                                                               \
        product good = t.products[t.count - 1];                                                                        \
        ptxelem_options options = {0};                                                                                 \
        statement;                                                                                                     \
        REFUSED(trial_call(&t, &options), PTXELEM_##status, PTXELEM_REASON_##reason, text);                            \
        t.products[t.count - 1] = good;                                                                                \
    } while (0)

static void require_values(int64_t given, int64_t expected)
{
    const ptxelem_error *error = ptxelem_last_error();
    ck_assert_msg(error->given == given && error->expected == expected,
                  "the values are %" PRId64 " and %" PRId64 "; expected %" PRId64 " and %" PRId64 ": %s", error->given,
                  error->expected, given, expected, error->message);
    for (int i = 0; i < 2; i++) {
        char digits[24];
        snprintf(digits, sizeof digits, " %" PRId64, i ? given : expected);
        ck_assert_msg(strstr(error->message, digits), "%s is not in: %s", digits, error->message);
    }
}

TEST_LOOP(every_operand_is_checked, ROLES)
{
    trial t = start(everything(PTXELEM_F32));
    const char *name = role_names[_i];
    REFUSED_WITH(VIEW(_i).data = NULL, INVALID_PROBLEM, NULL_POINTER, name);
    ck_assert_str_eq(ptxelem_last_error()->operand, name);
    ck_assert_str_eq(ptxelem_last_error()->operation, "gemm");
    REFUSED_WITH(VIEW(_i).data = (char *)VIEW(_i).data + 2, MISALIGNED_OPERAND, MISALIGNED, "a multiple of 4");
    REFUSED_WITH(VIEW(_i) = ptxelem_bounded(&VIEW(_i), VIEW(_i).data, 3), INVALID_PROBLEM, BUFFER_TOO_SMALL,
                 "of its buffer, which has 3");
    REFUSED_WITH(VIEW(_i).data = (void *)0x1000, INVALID_PROBLEM, UNREACHABLE_POINTER, name);
    if (_i < D_SCALE) REFUSED_WITH(VIEW(_i).fill = PTXELEM_LOWER, INVALID_PROBLEM, INVALID_ARGUMENT, "a full tensor");
    if (_i <= RIGHT) REFUSED_WITH(VIEW(_i) = ptxelem_real(1), INVALID_PROBLEM, INVALID_ARGUMENT, "immediate");
    if (_i != OUT) REFUSED_WITH(VIEW(_i).data = (float *)VIEW(OUT).data + 1, INVALID_PROBLEM, OVERLAP, name);
    if (_i > BEFORE) REFUSED_WITH(VIEW(_i).data = (float *)VIEW(BEFORE).data + 1, INVALID_PROBLEM, OVERLAP, name);
    finish(&t);
}

TEST(required_operands_may_not_be_null)
{
    trial t = start(plain(PTXELEM_F32, M, N, K));
    REFUSED_WITH(t.products->is.of[OUT].dtype = 0, INVALID_PROBLEM, NULL_POINTER, "gemm: d is NULL");
    REFUSED_WITH(t.products->is.of[LEFT].dtype = 0, INVALID_PROBLEM, NULL_POINTER, "gemm: a is NULL");
    REFUSED_WITH(t.products->is.of[RIGHT].dtype = 0, INVALID_PROBLEM, NULL_POINTER, "gemm: b is NULL");
    finish(&t);
}

TEST(shapes_must_agree)
{
    trial t = start(everything(PTXELEM_BF16));
    static const struct {
        role which;
        int axis;
        int64_t expected;
    } axes[] = {{RIGHT, -2, K},      {LEFT, -2, M},    {RIGHT, -1, N},  {LEFT, -3, BATCH},   {RIGHT, -3, BATCH},
                {ADDEND, -3, BATCH}, {ADDEND, -2, M},  {ADDEND, -1, N}, {BEFORE, -3, BATCH}, {BEFORE, -1, N},
                {BIAS, -1, N},       {A_SCALE, -2, M}, {B_SCALE, -1, N}};
    for (int i = 0; i < COUNT(axes); i++) {
        ptxelem_tensor *x = &VIEW(axes[i].which);
        REFUSED_WITH(x->shape[x->rank + axes[i].axis] = 2, INVALID_PROBLEM, SHAPE_MISMATCH, role_names[axes[i].which]);
        require_values(2, axes[i].expected);
    }
    REFUSED_WITH(VIEW(LEFT).shape[1] = 1, INVALID_PROBLEM, SHAPE_MISMATCH, " 1");
    REFUSED_WITH(VIEW(BEFORE).shape[0] = 1, INVALID_PROBLEM, SHAPE_MISMATCH, "before");
    REFUSED_WITH(VIEW(A_SCALE) = VIEW(B_SCALE), INVALID_PROBLEM, SHAPE_MISMATCH, "a_scale");
    REFUSED_WITH(VIEW(B_SCALE) = VIEW(A_SCALE), INVALID_PROBLEM, SHAPE_MISMATCH, "b_scale");
    for (role which = D_SCALE; which < ROLES; which++)
        REFUSED_WITH(VIEW(which) = VIEW(A_SCALE), INVALID_PROBLEM, SHAPE_MISMATCH, "6 elements; expected 1");
    REFUSED_WITH(VIEW(LEFT) = ptxelem_broadcast(&VIEW(LEFT), 4, (int64_t[]){2, BATCH, M, K}), INVALID_PROBLEM,
                 SHAPE_MISMATCH, "a has rank");
    REFUSED_WITH(VIEW(OUT).rank = 1, INVALID_PROBLEM, INVALID_RANK, "d has rank 1; expected 2");
    REFUSED_WITH(VIEW(LEFT).rank = 1, INVALID_PROBLEM, INVALID_RANK, "a has rank 1; expected 2");
    REFUSED_WITH(VIEW(RIGHT).rank = 0, INVALID_PROBLEM, INVALID_RANK, "b has rank 0; expected 2");
    finish(&t);
}

TEST(leading_dimensions_must_hold_a_row)
{
    trial t = start(plain(PTXELEM_F64, M, N, K));
    REFUSED_WITH(VIEW(LEFT) = ptxelem_matrix(VIEW(LEFT).data, PTXELEM_F64, M, K, K - 1, PTXELEM_ROW_MAJOR),
                 INVALID_PROBLEM, STRIDE_MISMATCH, "gemm: a ");
    require_values(K - 1, K);
    REFUSED_WITH(VIEW(OUT).strides[0] = N - 1, INVALID_PROBLEM, OVERLAP, "gemm: ");
    REFUSED_WITH(VIEW(OUT).strides[1] = 0, INVALID_PROBLEM, OVERLAP, "gemm: ");
    finish(&t);
}

TEST(only_c_may_be_the_output)
{
    recipe r = everything(PTXELEM_F32);
    r.m = r.n = r.k = 8;
    trial t = start(r);
    REFUSED_WITH(VIEW(LEFT) = VIEW(OUT), INVALID_PROBLEM, OVERLAP, "a");
    REFUSED_WITH(VIEW(RIGHT) = VIEW(OUT), INVALID_PROBLEM, OVERLAP, "b");
    REFUSED_WITH(VIEW(BEFORE) = VIEW(OUT), INVALID_PROBLEM, OVERLAP, "before");
    REFUSED_WITH(VIEW(ADDEND) = ptxelem_transpose(&VIEW(OUT), PTXELEM_TRANSPOSE), INVALID_PROBLEM, OVERLAP, "c");
    finish(&t);
}

/* Either status will do, so long as the message has the operand and its type. */
static void refuse_type(trial *t, role which, ptxelem_dtype dtype)
{
    ptxelem_tensor *x = &t->products->x[which].view, good = *x;
    x->dtype = dtype;
    ptxelem_status status = trial_call(t, NULL);
    bool is_unsupported = status == PTXELEM_UNSUPPORTED;
    REFUSED(status, is_unsupported ? status : PTXELEM_INVALID_PROBLEM,
            is_unsupported ? PTXELEM_REASON_UNSUPPORTED_TYPE : PTXELEM_REASON_TYPE_MISMATCH, ptxelem_dtype_name(dtype));
    *x = good;
}

TEST(types_must_be_a_combination_that_exists)
{
    static const struct {
        ptxelem_dtype input;
        role which;
        ptxelem_dtype given;
    } wrong[] = {
        {PTXELEM_F16, RIGHT, PTXELEM_BF16},  {PTXELEM_BF16, RIGHT, PTXELEM_E4M3}, {PTXELEM_F32, RIGHT, PTXELEM_F16},
        {PTXELEM_F32, LEFT, PTXELEM_I32},    {PTXELEM_E4M3, RIGHT, PTXELEM_U8},   {PTXELEM_F32, OUT, PTXELEM_I32},
        {PTXELEM_F64, OUT, PTXELEM_F32},     {PTXELEM_C64, OUT, PTXELEM_F64},     {PTXELEM_C128, RIGHT, PTXELEM_F64},
        {PTXELEM_F32, ADDEND, PTXELEM_E4M3}, {PTXELEM_F32, BIAS, PTXELEM_E5M2},   {PTXELEM_F64, BIAS, PTXELEM_F32},
        {PTXELEM_F64, BEFORE, PTXELEM_BF16}, {PTXELEM_F16, ALPHA, PTXELEM_F16},   {PTXELEM_F64, BETA, PTXELEM_F32},
        {PTXELEM_F16, A_SCALE, PTXELEM_F16}, {PTXELEM_C64, B_SCALE, PTXELEM_F16}, {PTXELEM_F32, D_SCALE, PTXELEM_I32}};
    for (int i = 0; i < COUNT(wrong); i++) {
        trial t = start(everything(wrong[i].input));
        refuse_type(&t, wrong[i].which, wrong[i].given);
        finish(&t);
    }
    trial t = start(everything(PTXELEM_F32));
    REFUSED_WITH(VIEW(LEFT).dtype = VIEW(RIGHT).dtype = PTXELEM_I8, UNSUPPORTED, UNSUPPORTED_TYPE, "a has type i8");
    REFUSED_WITH(VIEW(ALPHA) = ptxelem_complex(1, 1), INVALID_PROBLEM, TYPE_MISMATCH, "alpha is a complex number");
    finish(&t);
}

TEST(settings_are_checked)
{
    trial t = start(everything(PTXELEM_C64));
    REFUSED_WITH(t.products->is.activation = 4, INVALID_PROBLEM, INVALID_ARGUMENT, "activation");
    ck_assert_int_eq(ptxelem_last_error()->given, 4);
    REFUSED_WITH(t.products->is.activation = PTXELEM_RELU, UNSUPPORTED, UNSUPPORTED_TYPE, "activation");
    REFUSED_WITH(VIEW(B_SCALE) = VIEW(BIAS), UNSUPPORTED, UNSUPPORTED_TYPE, "c64 takes no scale for each row");
    REFUSED_WITH(options.math = 3, INVALID_PROBLEM, INVALID_ARGUMENT, "math");
    REFUSED_WITH(options.strategy = PTXELEM_STRATEGY_WARP, UNSUPPORTED, UNSUPPORTED_OPTION, "AUTO");
    ptxelem_gemm_problem p = problem_of(t.products);
    t.products->epilogue.reserved[4] = 1;
    REFUSED(ptxelem_gemm(p.d, p.alpha, p.a, p.b, p.beta, p.c, p.epilogue, NULL), PTXELEM_INVALID_PROBLEM,
            PTXELEM_REASON_INVALID_ARGUMENT, "reserved");
    finish(&t);
}

TEST(the_workspace_is_checked)
{
    recipe r = everything(PTXELEM_F32);
    r.k = 2048;
    r.force.splits = 4;
    trial t = start(r);
    ptxelem_plan plan;
    void *workspace;
    OK(trial_call(&t, &(ptxelem_options){.plan_only = &plan}));
    ck_assert_uint_gt(plan.minimum_workspace, 0);
    OK(ptxelem_malloc(&workspace, plan.minimum_workspace + t.products->x[RIGHT].bytes, 0));
    REFUSED_WITH(options.no_allocate = 1, WORKSPACE_TOO_SMALL, WORKSPACE_TOO_SMALL, "the workspace has 0 bytes");
    REFUSED_WITH(options.workspace = workspace; options.workspace_bytes = plan.minimum_workspace - 1,
                                                WORKSPACE_TOO_SMALL, WORKSPACE_TOO_SMALL, "workspace");
    require_values((int64_t)plan.minimum_workspace - 1, (int64_t)plan.minimum_workspace);
    for (role which = 0; which < ROLES; which++)
        REFUSED_WITH(options.workspace = VIEW(which).data = workspace;
                     options.workspace_bytes = plan.minimum_workspace, INVALID_PROBLEM, OVERLAP, role_names[which]);
    OK(ptxelem_free(workspace));
    finish(&t);
}

TEST(one_bad_product_stops_its_whole_group)
{
    recipe r = plain(PTXELEM_BF16, 16, 16, 16);
    r.group = 38;
    trial t = start(r);
    const operand *first = t.products->x;
    REFUSED_WITH(VIEW(RIGHT).shape[0] = 2, INVALID_PROBLEM, SHAPE_MISMATCH, "37");
    require_values(2, 16);
    ck_assert_str_eq(ptxelem_last_error()->operation, "gemm_grouped");
    REFUSED_WITH(VIEW(OUT) = first[OUT].view, INVALID_PROBLEM, OVERLAP, "37");
    REFUSED_WITH(VIEW(OUT) = first[RIGHT].view, INVALID_PROBLEM, OVERLAP, "37");
    REFUSED_WITH(VIEW(LEFT) = first[OUT].view, INVALID_PROBLEM, OVERLAP, "37");
    REFUSED_WITH(VIEW(LEFT).data = (void *)0x1000, INVALID_PROBLEM, UNREACHABLE_POINTER, "a");
    ptxelem_gemm_problem p = problem_of(t.products);
    REFUSED(ptxelem_gemm_grouped(-1, &p, NULL), PTXELEM_INVALID_PROBLEM, PTXELEM_REASON_NEGATIVE_EXTENT, "-1");
    REFUSED(ptxelem_gemm_grouped(1, NULL, NULL), PTXELEM_INVALID_PROBLEM, PTXELEM_REASON_NULL_POINTER, "problems");
    finish(&t);
}

TEST(arrays_are_checked)
{
    recipe r = everything(PTXELEM_F32);
    r.is_indirect = r.of[OUT].has_array = r.of[LEFT].has_array = true;
    trial t = start(r);
    operand *x = t.products->x;
    REFUSED_WITH(VIEW(LEFT) = VIEW(RIGHT), INVALID_PROBLEM, INVALID_RANK, "a has rank 3; expected 2");
    ck_assert_str_eq(ptxelem_last_error()->operation, "gemm_indirect");
    REFUSED_WITH(VIEW(RIGHT).shape[0] = 2, INVALID_PROBLEM, SHAPE_MISMATCH, "b");
    require_values(2, BATCH);
    REFUSED_WITH(VIEW(BEFORE).shape[0] = 1, INVALID_PROBLEM, SHAPE_MISMATCH, "before");
    REFUSED_WITH(VIEW(OUT).strides[0] = 1, INVALID_PROBLEM, OVERLAP, "d");
    REFUSED_WITH(x[LEFT].array = (void **)((char *)x[LEFT].array + 4), MISALIGNED_OPERAND, MISALIGNED, "of 8");
    REFUSED_WITH(x[OUT].array = (void **)0x1000, INVALID_PROBLEM, UNREACHABLE_POINTER, "d");
    ptxelem_gemm_problem p = problem_of(t.products);
    ptxelem_gemm_arrays arrays = {.d = x[OUT].array, .a = (const void **)x[LEFT].array};
    REFUSED(ptxelem_gemm_indirect(-1, &p, &arrays, NULL), PTXELEM_INVALID_PROBLEM, PTXELEM_REASON_NEGATIVE_EXTENT,
            "-1");
    REFUSED(ptxelem_gemm_indirect(BATCH, NULL, &arrays, NULL), PTXELEM_INVALID_PROBLEM, PTXELEM_REASON_NULL_POINTER,
            "problem");
    REFUSED(ptxelem_gemm_indirect(BATCH, &p, NULL, NULL), PTXELEM_INVALID_PROBLEM, PTXELEM_REASON_NULL_POINTER,
            "arrays");
    finish(&t);
}
