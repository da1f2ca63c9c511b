/* Bad input is refused with its values, and nothing is written. */
#include "level1/trial.h"

#define INVALID(r, given, reason, text)                                                                                \
    REFUSED(call(r, given, NULL), PTXELEM_INVALID_PROBLEM, PTXELEM_REASON_##reason, text)

/* Good operands, for a test to spoil one of. */
typedef struct {
    test_tensor xs, ys, results;
    ptxelem_tensor x, y, result, scalar;
} scene;

static operands set_up(scene *s, routine r)
{
    const number values[] = {1, 2, 3, 4, 5, 6};
    s->xs = vector_of(PTXELEM_F32, COUNT(values), 1, values);
    s->ys = vector_of(PTXELEM_F32, COUNT(values), 1, values);
    s->results = vector_of(result_type(r, PTXELEM_F32, false), 2, 1, values);
    s->x = s->xs.view;
    s->y = s->ys.view;
    s->result = ptxelem_slice(&s->results.view, 0, 0, 1, 1);
    s->scalar = ptxelem_real(2);
    return (operands){&s->result, &s->x, &s->y, &s->scalar, &s->scalar};
}

static void nothing_was_written(scene *s)
{
    test_tensor *all[] = {&s->xs, &s->ys, &s->results};
    for (int k = 0; k < COUNT(all); k++) {
        test_unchanged(all[k]);
        test_free(all[k]);
    }
}

TEST_LOOP(bad_vectors, ROUTINES)
{
    routine r = (routine)_i;
    scene s;
    operands given = set_up(&s, r);
    s.x = ptxelem_bounded(&s.xs.view, s.xs.view.data, 20);
    INVALID(r, given, BUFFER_TOO_SMALL, "x needs 24 bytes of its buffer, which has 20");
    ptxelem_tensor backwards = ptxelem_vector(s.xs.view.data, PTXELEM_F32, 6, -2);
    s.x = ptxelem_bounded(&backwards, s.xs.view.data, 40);
    INVALID(r, given, BUFFER_TOO_SMALL, "x needs 44 bytes of its buffer, which has 40");
    s.x = ptxelem_vector(NULL, PTXELEM_F32, 6, 1);
    INVALID(r, given, NULL_POINTER, "x has 6 elements, but its data pointer is NULL");
    if (r != COPY) { /* which takes any tensor */
        s.x = ptxelem_reshape(&s.xs.view, 2, (int64_t[]){2, 3});
        INVALID(r, given, INVALID_RANK, "x has rank 2; expected a vector");
        s.x = ptxelem_vector(s.xs.view.data, PTXELEM_I32, 6, 1);
        REFUSED(call(r, given, NULL), PTXELEM_UNSUPPORTED, PTXELEM_REASON_UNSUPPORTED_TYPE, "x has type i32; expected");
    }
    given.x = NULL;
    INVALID(r, given, NULL_POINTER, "x is NULL");
    nothing_was_written(&s);
}
END_TEST

static const routine of_two_vectors[] = {AXPY, SWAP, ROT, DOT, DOTU, DOTC};

TEST_LOOP(vectors_that_do_not_match, COUNT(of_two_vectors))
{
    routine r = of_two_vectors[_i];
    scene s;
    operands given = set_up(&s, r);
    s.x.shape[0] = 1; /* which a map would broadcast */
    INVALID(r, given, SHAPE_MISMATCH, r == AXPY ? "x has 1 elements, but y has 6" : "y has 6 elements, but x has 1");
    s.x = ptxelem_vector(s.xs.view.data, PTXELEM_F16, 6, 1);
    INVALID(r, given, TYPE_MISMATCH, r == AXPY ? "x has type f16; expected f32" : "y has type f32; expected f16");
    nothing_was_written(&s);
}
END_TEST

TEST_LOOP(outputs_that_overlap, ROT + 1)
{
    routine r = (routine)_i;
    scene s;
    operands given = set_up(&s, r);
    (writes_y(r) ? &s.y : &s.x)->strides[0] = 0;
    INVALID(r, given, OVERLAP, "itself");

    s.x = ptxelem_slice(&s.xs.view, 0, 0, 5, 1);
    s.y = ptxelem_slice(&s.xs.view, 0, 1, 6, 1);
    if (takes_y(r)) INVALID(r, given, OVERLAP, "overlap");
    s.y = s.x;
    if (writes_x(r) && writes_y(r)) INVALID(r, given, OVERLAP, "overlap");

    s.x = s.xs.view;
    s.y = s.ys.view;
    s.scalar = ptxelem_slice(writes_x(r) ? &s.x : &s.y, 0, 2, 3, 1);
    if (r != COPY && r != SWAP) {
        INVALID(r, given, OVERLAP, "overlap");
        ck_assert_str_eq(ptxelem_last_error()->operand, writes_x(r) ? "x" : "y");
    }
    nothing_was_written(&s);
}
END_TEST

TEST(rows_of_one_matrix_may_be_swapped)
{
    test_tensor a = vector_of(PTXELEM_F32, 6, 1, (number[]){0, 1, 2, 3, 4, 5});
    ptxelem_tensor even = ptxelem_slice(&a.view, 0, 0, 6, 2), odd = ptxelem_slice(&a.view, 0, 1, 6, 2);
    OK(ptxelem_swap(&even, &odd, NULL));
    test_download(&a);
    for (int i = 0; i < 6; i++) ck_assert(get(&a, i) == (i ^ 1));
    test_free(&a);
}
END_TEST

TEST_LOOP(bad_results, ROUTINES - DOT)
{
    routine r = (routine)(DOT + _i);
    scene s;
    operands given = set_up(&s, r);
    s.result.dtype = PTXELEM_F16;
    INVALID(r, given, TYPE_MISMATCH,
            r >= IAMAX ? "index has type f16; expected i64" : "result has type f16; expected f32");
    s.result = s.results.view;
    INVALID(r, given, SHAPE_MISMATCH, "has 2 elements; expected 1");
    s.result = ptxelem_dense((float *)(takes_y(r) ? s.y : s.x).data + 3, (ptxelem_dtype)s.result.dtype, 0, NULL);
    INVALID(r, given, OVERLAP, "overlap");
    given.result = NULL;
    INVALID(r, given, NULL_POINTER, r >= IAMAX ? "index is NULL" : "result is NULL");
    nothing_was_written(&s);
}
END_TEST

TEST(bad_scalars)
{
    scene s;
    operands given = set_up(&s, AXPY);
    s.scalar = s.results.view;
    INVALID(AXPY, given, SHAPE_MISMATCH, "alpha has 2 elements; expected 1");
    s.scalar = ptxelem_complex(1, 1);
    INVALID(ROT, given, TYPE_MISMATCH, "c is");
    given.first = NULL;
    INVALID(SCAL, given, NULL_POINTER, "alpha is NULL");

    /* An alpha of 0 launches nothing, but is no way round the checks. */
    s.scalar = ptxelem_real(0);
    s.x = ptxelem_slice(&s.y, 0, 5, -1, -1);
    given.first = &s.scalar;
    INVALID(AXPY, given, OVERLAP, "overlap");
    nothing_was_written(&s);
}
END_TEST
