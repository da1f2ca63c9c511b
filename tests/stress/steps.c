/* Calls of every family, with a leaning to those that take several launches or scratch. None lets the values grow by
 * much, so a few in a row stay finite. */
#include "stress/rig.h"

static const ptxelem_axes down_columns = {1, {0}}, along_rows = {1, {1}};

static ptxelem_tensor rows(const ptxelem_tensor *x, int64_t start, int64_t stop)
{
    return ptxelem_slice(x, 0, start, stop, 1);
}

static ptxelem_tensor columns(const ptxelem_tensor *x, int64_t count) { return ptxelem_slice(x, 1, 0, count, 1); }

/* The first `count` elements. */
static ptxelem_tensor flat(const ptxelem_tensor *x, int64_t count)
{
    return ptxelem_vector(x->data, (ptxelem_dtype)x->dtype, count, 1);
}

static ptxelem_tensor lower(const ptxelem_tensor *x, bool unit_diagonal)
{
    ptxelem_tensor triangle = *x;
    triangle.fill = PTXELEM_LOWER;
    triangle.unit_diagonal = unit_diagonal;
    return triangle;
}

/* ---- Maps ---- */

static ptxelem_status addcmul(const rig *r)
{
    return ptxelem_addcmul(&r->y, &r->x, &r->x, &r->weights, &r->scalar, &r->options);
}

static ptxelem_status transpose(const rig *r)
{
    ptxelem_tensor turned = ptxelem_transpose(&r->x, PTXELEM_TRANSPOSE);
    return ptxelem_copy(&r->y, &turned, &r->options);
}

static ptxelem_status gelu_of_a_list(const rig *r)
{
    ptxelem_tensor xs[] = {rows(&r->x, 0, 1), rows(&r->x, 1, 6), rows(&r->x, 6, r->n)};
    ptxelem_tensor ys[] = {rows(&r->y, 0, 1), rows(&r->y, 1, 6), rows(&r->y, 6, r->n)};
    ptxelem_tensor x = ptxelem_list(xs, COUNT(xs)), y = ptxelem_list(ys, COUNT(ys));
    return ptxelem_gelu(&y, &x, &r->options);
}

static ptxelem_status narrow(const rig *r) { return ptxelem_cast(&r->half, &r->x, NULL, &r->options); }

/* ---- Reductions, softmax and top-k ---- */

static ptxelem_status column_means(const rig *r)
{
    ptxelem_tensor means = flat(&r->y, r->n);
    return ptxelem_mean(&means, &r->x, &down_columns, &r->options);
}

static ptxelem_status split_variance(const rig *r)
{
    ptxelem_options options = r->options;
    options.strategy = PTXELEM_STRATEGY_SPLIT;
    return ptxelem_var_mean(&r->scalar, NULL, &r->x, NULL, 1, &options);
}

static ptxelem_status argmax(const rig *r) { return ptxelem_argmax(&r->picks, &r->x, &along_rows, &r->options); }

static ptxelem_status row_softmax(const rig *r)
{
    return ptxelem_softmax(&r->y, &r->x, &along_rows, NULL, &r->options);
}

static ptxelem_status whole_log_softmax(const rig *r)
{
    return ptxelem_log_softmax(&r->y, &r->x, NULL, NULL, &r->options);
}

static ptxelem_status row_topk(const rig *r)
{
    ptxelem_tensor best = columns(&r->y, 8);
    return ptxelem_topk(&best, NULL, &r->x, 1, 8, NULL, &r->options);
}

static ptxelem_status whole_topk(const rig *r)
{
    ptxelem_tensor best = flat(&r->y, r->n), all = flat(&r->x, r->n * r->n);
    return ptxelem_topk(&best, NULL, &all, 0, r->n, NULL, &r->options);
}

/* ---- Losses ---- */

static ptxelem_status huber(const rig *r)
{
    ptxelem_tensor delta = ptxelem_real(0.5);
    return ptxelem_huber_loss(&r->scalar, &r->y, &r->x, &r->weights, &(ptxelem_loss_params){.delta = &delta},
                              &r->options);
}

static ptxelem_status cross_entropy(const rig *r)
{
    return ptxelem_cross_entropy(&r->scalar, &r->y, &r->x, &r->picks, NULL, &r->options);
}

static ptxelem_status linear_cross_entropy(const rig *r)
{
    return ptxelem_linear_cross_entropy(&r->scalar, &r->y, NULL, NULL, &r->x, &r->weights, NULL, &r->picks, NULL,
                                        &r->options);
}

static ptxelem_status ctc(const rig *r)
{
    int64_t batch = 4, frames = r->n / batch, labels = r->n / 16;
    ptxelem_tensor log_probs = ptxelem_reshape(&r->x, 3, AXES(frames, batch, r->n));
    ptxelem_tensor grad = ptxelem_reshape(&r->y, 3, AXES(frames, batch, r->n));
    ptxelem_tensor targets = ptxelem_strided(r->counting + 1, PTXELEM_I32, 2, AXES(batch, labels), AXES(1, 1));
    ptxelem_tensor input_lengths = ptxelem_vector(r->counting + frames, PTXELEM_I32, batch, 0);
    ptxelem_tensor target_lengths = ptxelem_vector(r->counting + labels, PTXELEM_I32, batch, 0);
    return ptxelem_ctc_loss(&r->scalar, &grad, &log_probs, &targets, &input_lengths, &target_lengths, NULL,
                            &r->options);
}

/* ---- BLAS levels 1 and 2 ---- */

static ptxelem_status axpy(const rig *r)
{
    ptxelem_tensor x = flat(&r->x, r->n * r->n), y = flat(&r->y, r->n * r->n), alpha = ptxelem_real(-0.5);
    return ptxelem_axpy(&y, &alpha, &x, &r->options);
}

static ptxelem_status dot(const rig *r)
{
    ptxelem_tensor x = flat(&r->x, r->n * r->n), weights = flat(&r->weights, r->n * r->n);
    return ptxelem_dot(&r->scalar, &x, &weights, &r->options);
}

static ptxelem_status gemv(const rig *r)
{
    ptxelem_tensor a = ptxelem_transpose(&r->x, PTXELEM_TRANSPOSE), x = flat(&r->weights, r->n), y = flat(&r->y, r->n);
    return ptxelem_gemv(&y, NULL, &a, &x, NULL, &r->options);
}

static ptxelem_status symv(const rig *r)
{
    ptxelem_tensor a = lower(&r->x, false), x = flat(&r->weights, r->n), y = flat(&r->y, r->n);
    return ptxelem_symv(&y, NULL, &a, &x, NULL, &r->options);
}

static ptxelem_status trsv(const rig *r)
{
    ptxelem_tensor a = lower(&r->weights, true), y = flat(&r->y, r->n);
    return ptxelem_trsv(&y, &a, &r->options);
}

static ptxelem_status ger(const rig *r)
{
    ptxelem_tensor x = flat(&r->x, r->n), weights = flat(&r->weights, r->n);
    return ptxelem_ger(&r->y, NULL, &x, &weights, &r->options);
}

/* ---- Matrix products ---- */

static ptxelem_status gemm(const rig *r)
{
    return ptxelem_gemm(&r->y, NULL, &r->x, &r->weights, &r->scalar, &r->weights, NULL, &r->options);
}

static ptxelem_status gemm_in_pieces(const rig *r)
{
    ptxelem_options options = r->options;
    options.math = PTXELEM_MATH_TENSOR_CORE;
    return ptxelem_gemm(&r->y, NULL, &r->x, &r->weights, NULL, NULL, NULL, &options);
}

static ptxelem_status gemm_with_epilogue(const rig *r)
{
    ptxelem_tensor alpha = ptxelem_real(0.01 / (double)r->n), bias = flat(&r->x, r->n);
    ptxelem_epilogue epilogue = {.bias = &bias, .activation = PTXELEM_RELU};
    return ptxelem_gemm(&r->y, &alpha, &r->half, &r->half, NULL, NULL, &epilogue, &r->options);
}

static ptxelem_status deep_gemm(const rig *r)
{
    ptxelem_tensor a = ptxelem_reshape(&r->x, 2, AXES(16, -1)), b = ptxelem_reshape(&r->weights, 2, AXES(-1, 16));
    ptxelem_tensor d = ptxelem_dense(r->y.data, PTXELEM_F32, 2, AXES(16, 16));
    return ptxelem_gemm(&d, NULL, &a, &b, NULL, NULL, NULL, &r->options);
}

static ptxelem_status grouped_gemm(const rig *r)
{
    ptxelem_tensor a[] = {rows(&r->half, 0, 5), rows(&r->half, 5, r->n)}, alpha = ptxelem_real(0.01 / (double)r->n);
    ptxelem_tensor d[] = {rows(&r->y, 0, 5), rows(&r->y, 5, r->n)};
    ptxelem_gemm_problem problems[] = {{.d = &d[0], .alpha = &alpha, .a = &a[0], .b = &r->half},
                                       {.d = &d[1], .alpha = &alpha, .a = &a[1], .b = &r->half}};
    return ptxelem_gemm_grouped(COUNT(problems), problems, &r->options);
}

/* ---- The rest of level 3 ---- */

static ptxelem_status trsm(const rig *r)
{
    ptxelem_tensor a = lower(&r->weights, true);
    return ptxelem_trsm(&r->y, PTXELEM_LEFT, NULL, &a, &r->options);
}

static ptxelem_status trmm(const rig *r)
{
    ptxelem_tensor a = lower(&r->weights, true);
    return ptxelem_trmm(&r->y, PTXELEM_RIGHT, NULL, &a, &r->options);
}

static ptxelem_status symm(const rig *r)
{
    ptxelem_tensor a = lower(&r->x, false);
    return ptxelem_symm(&r->y, PTXELEM_LEFT, NULL, &a, &r->weights, NULL, &r->options);
}

static ptxelem_status syr2k(const rig *r)
{
    ptxelem_tensor c = lower(&r->y, false);
    return ptxelem_syr2k(&c, NULL, &r->x, &r->weights, NULL, &r->options);
}

/* clang-format off */
#define STEP(call) {#call, call}
const step steps[] = {
    STEP(addcmul), STEP(transpose), STEP(gelu_of_a_list), STEP(narrow),
    STEP(column_means), STEP(split_variance), STEP(argmax),
    STEP(row_softmax), STEP(whole_log_softmax), STEP(row_topk), STEP(whole_topk),
    STEP(huber), STEP(cross_entropy), STEP(linear_cross_entropy), STEP(ctc),
    STEP(axpy), STEP(dot), STEP(gemv), STEP(symv), STEP(trsv), STEP(ger),
    STEP(gemm), STEP(gemm_in_pieces), STEP(gemm_with_epilogue), STEP(deep_gemm), STEP(grouped_gemm),
    STEP(trsm), STEP(trmm), STEP(symm), STEP(syr2k),
};
/* clang-format on */
const int step_count = COUNT(steps);
