/* Bad input is refused with its values, and nothing is written. */
#include "trial.h"

static trial start(operation op)
{
    bool is_general = op == GEMV || op == GER;
    trial t;
    trial_make(&t, &(recipe){op, PTXELEM_F32, 6, is_general ? 4 : 6, .fill = is_general ? 0 : PTXELEM_UPPER, .alpha = 1,
                             .beta = 1, .scalars = IN_MEMORY});
    test_tensor *all[] = {&t.a, &t.x, &t.y, &t.alpha, &t.beta};
    for (int k = 0; k < COUNT(all); k++) test_upload(all[k]);
    return t;
}

static void finish(trial *t)
{
    test_unchanged(&t->a);
    test_unchanged(&t->x);
    test_unchanged(&t->y);
    trial_free(t);
}

TEST_LOOP(every_operation_checks_its_operands, OPERATIONS)
{
    trial t = start((operation)_i);
    REFUSED_AFTER(bad.x.view.shape[0] = 3, INVALID_PROBLEM, SHAPE_MISMATCH, "x has length 3, but a has");
    REFUSED_AFTER(bad.a.view.rank = 1, INVALID_PROBLEM, INVALID_RANK, "a has rank 1; expected 2");
    REFUSED_AFTER(bad.a.view.data = NULL, INVALID_PROBLEM, NULL_POINTER, "data pointer is NULL");
    REFUSED_AFTER(bad.a.view.dtype = PTXELEM_I32, UNSUPPORTED, UNSUPPORTED_TYPE, "a has type i32; expected one of f");
    REFUSED_AFTER(bad.x.view.dtype = PTXELEM_F16, INVALID_PROBLEM, TYPE_MISMATCH, "x has type f16; expected f32");
    REFUSED_AFTER(bad.x.view.data = (char *)t.x.view.data + 2, MISALIGNED_OPERAND, MISALIGNED, "a multiple of 4");
    REFUSED_AFTER(bad.a.view = ptxelem_bounded(&t.a.view, t.a.view.data, 90), INVALID_PROBLEM, BUFFER_TOO_SMALL,
                  "of its buffer, which has 90");
    REFUSED_AFTER(bad.x.view = ptxelem_bounded(&t.x.view, t.x.view.data, 15), INVALID_PROBLEM, BUFFER_TOO_SMALL,
                  "of its buffer, which has 15");
    REFUSED_AFTER(bad.a.view = ptxelem_matrix(t.a.view.data, PTXELEM_F32, 6, 6, 5, PTXELEM_ROW_MAJOR), INVALID_PROBLEM,
                  STRIDE_MISMATCH, "5");
    REFUSED_AFTER(bad.is.options.strategy = PTXELEM_STRATEGY_WARP, UNSUPPORTED, UNSUPPORTED_OPTION, "only AUTO");
    if (_i <= SYMV)
        REFUSED_AFTER(bad.x.view.data = t.y.view.data, INVALID_PROBLEM, OVERLAP, "x");
    else
        REFUSED_AFTER(bad.x.view.data = t.a.view.data, INVALID_PROBLEM, OVERLAP, "x");
    finish(&t);
}

TEST_LOOP(structure_is_checked, OPERATIONS)
{
    trial t = start((operation)_i);
    if (_i == GEMV || _i == GER) {
        REFUSED_AFTER(bad.a.view.fill = PTXELEM_LOWER, INVALID_PROBLEM, INVALID_ARGUMENT, "expected a full tensor");
        REFUSED_AFTER(bad.y.view.shape[0] = 2, INVALID_PROBLEM, SHAPE_MISMATCH, "y has length 2, but a has");
    } else {
        REFUSED_AFTER(bad.a.view.shape[1] = 5, INVALID_PROBLEM, SHAPE_MISMATCH, "6 rows and 5 columns");
        REFUSED_AFTER(bad.a.view.fill = 3, INVALID_PROBLEM, INVALID_ARGUMENT, "a has fill 3");
    }
    if (_i == TRMV || _i == TRSV) {
        REFUSED_AFTER(bad.a.view.fill = PTXELEM_FULL, INVALID_PROBLEM, INVALID_ARGUMENT, "a is a full matrix");
        REFUSED_AFTER(bad.x.view.strides[0] = 0, INVALID_PROBLEM, OVERLAP, "x");
    } else {
        REFUSED_AFTER(bad.a.view.unit_diagonal = 1, INVALID_PROBLEM, INVALID_ARGUMENT, "unit diagonal");
    }
    finish(&t);
}

TEST_LOOP(scalars_and_y_are_checked, SYMV + 1)
{
    trial t = start((operation)_i);
    REFUSED_AFTER(bad.y.view.strides[0] = 0, INVALID_PROBLEM, OVERLAP, "y");
    REFUSED_AFTER(bad.beta.view.data = t.y.view.data, INVALID_PROBLEM, OVERLAP, "beta");
    REFUSED_AFTER(bad.alpha.view = t.a.view; bad.alpha.view.fill = 0, INVALID_PROBLEM, SHAPE_MISMATCH, "; expected 1");
    REFUSED_AFTER(bad.beta.view.dtype = PTXELEM_F16, INVALID_PROBLEM, TYPE_MISMATCH, "beta has type f16; expected f32");
    REFUSED_AFTER(bad.alpha.view = ptxelem_complex(1, 1), INVALID_PROBLEM, TYPE_MISMATCH, "alpha is a complex number");
    REFUSED(ptxelem_gemv(&t.y.view, NULL, NULL, &t.x.view, NULL, NULL), PTXELEM_INVALID_PROBLEM,
            PTXELEM_REASON_NULL_POINTER, "gemv: a is NULL");
    finish(&t);
}

TEST(batches_must_broadcast)
{
    trial t = start(GEMV);
    REFUSED_AFTER(bad.a.view = ptxelem_broadcast(&t.a.view, 3, (int64_t[]){2, 6, 4}), INVALID_PROBLEM, SHAPE_MISMATCH,
                  "a has rank 1, but y has rank 0, in the axes of the batch");
    t.y.view = ptxelem_reshape(&t.y.view, 2, (int64_t[]){1, 6});
    REFUSED_AFTER(bad.x.view = ptxelem_broadcast(&t.x.view, 2, (int64_t[]){3, 4}), INVALID_PROBLEM, SHAPE_MISMATCH,
                  "x has extent 3 on axis 0, but y has 1");
    finish(&t);
}

TEST_LOOP(scratch_is_asked_for_before_any_write, 3)
{
    trial t;
    trial_make(&t,
               &(recipe){(operation)(SYMV + _i), PTXELEM_F32, 300, 300, .fill = PTXELEM_LOWER, .route = BY_VECTORS});
    test_tensor *all[] = {&t.a, &t.x, &t.y};
    for (int k = 0; k < COUNT(all); k++) test_upload(all[k]);
    REFUSED_AFTER(bad.is.options.no_allocate = 1, WORKSPACE_TOO_SMALL, WORKSPACE_TOO_SMALL,
                  "the workspace has 0 bytes");
    finish(&t);
}
