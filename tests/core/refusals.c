/* Bad input gets a status, a reason, the operand, the values and a message, and nothing is written. */
#include <pthread.h>
#include <string.h>

#include "core/fixtures.h"

enum { N = 256, BYTES = N * sizeof(float) };

#define REFUSES(p, options, status, reason, text)                                                                      \
    problem_refused(p, options, PTXELEM_##status, PTXELEM_REASON_##reason, text, __LINE__)

static void problem_refused(const problem *p, const ptxelem_options *options, ptxelem_status status,
                            ptxelem_reason reason, const char *text, int line)
{
    test_refused(problem_run(p, options), status, reason, text, __FILE__, line);
    ck_assert_str_eq(ptxelem_last_error()->operation, "fma");
    ck_assert_int_eq(strncmp(ptxelem_last_error()->message, "fma: ", 5), 0);
    test_unchanged(&p->y);
}

static int64_t address(const void *pointer) { return (int64_t)(uintptr_t)pointer; }

static void still_works(problem *p)
{
    OK(problem_run(p, NULL));
    problem_check(p, 1);
    problem_free(p);
}

/* A fault that any operand can have is tried on each in turn. */
static const char *const names[] = {"y", "a", "b", "c"};

static ptxelem_tensor *operand(problem *p, int k)
{
    return (ptxelem_tensor *[]){&p->y.view, &p->a.view, &p->b.view, &p->c.view}[k];
}

TEST_LOOP(views_filled_in_by_hand_are_checked, COUNT(names))
{
    problem good = problem_new(N), p = good;
    ptxelem_tensor *x = operand(&p, _i);
    x->shape[0] = -4;
    REFUSES(&p, NULL, INVALID_PROBLEM, NEGATIVE_EXTENT, "has an extent of -4; expected 0 or more");
    BLAMES(names[_i], -4, 0);

    p = good;
    x->rank = 17;
    REFUSES(&p, NULL, INVALID_PROBLEM, INVALID_RANK, "has rank 17; expected 0 to 16");
    BLAMES(names[_i], 17, 16);

    p = good;
    x->strides[0] = INT64_MAX / 2;
    REFUSES(&p, NULL, INVALID_PROBLEM, SIZE_OVERFLOW, "bytes or more; the limit is 1099511627776");
    BLAMES(names[_i], INT64_MAX, PTXELEM_MAX_SIZE);

    p = good;
    x->shape[0] = PTXELEM_MAX_SIZE + 1;
    REFUSES(&p, NULL, INVALID_PROBLEM, SIZE_OVERFLOW, "has 1099511627777 elements");
    BLAMES(names[_i], PTXELEM_MAX_SIZE + 1, PTXELEM_MAX_SIZE);

    p = good;
    x->fill = PTXELEM_LOWER;
    REFUSES(&p, NULL, INVALID_PROBLEM, INVALID_ARGUMENT, "is a triangle");
    BLAMES(names[_i], PTXELEM_LOWER, PTXELEM_FULL);

    *x = (ptxelem_tensor){0};
    REFUSES(&p, NULL, INVALID_PROBLEM, TYPE_MISMATCH, "has element type 0");
    BLAMES(names[_i], 0, PTXELEM_MASK);
    still_works(&good);
}

TEST_LOOP(bad_pointers_are_refused, COUNT(names))
{
    problem good = problem_new(N), p = good;
    ptxelem_tensor *x = operand(&p, _i);
    x->data = (char *)x->data + 2;
    REFUSES(&p, NULL, MISALIGNED_OPERAND, MISALIGNED, "expected a multiple of 4 for f32");
    BLAMES(names[_i], address(x->data), 4);

    x->data = NULL;
    REFUSES(&p, NULL, INVALID_PROBLEM, NULL_POINTER, "has 256 elements, but its data pointer is NULL");
    BLAMES(names[_i], 0, 0);

    x->data = (void *)4096;
    REFUSES(&p, NULL, INVALID_PROBLEM, UNREACHABLE_POINTER, "is at 0x1000, which the GPU cannot reach");
    BLAMES(names[_i], 4096, 0);

    x->data = (void *)(UINTPTR_MAX - 15);
    REFUSES(&p, NULL, INVALID_PROBLEM, UNREACHABLE_POINTER, "leaves the address space");
    BLAMES(names[_i], -16, 0);

    OK(ptxelem_malloc(&x->data, BYTES, 0));
    OK(ptxelem_free(x->data));
    REFUSES(&p, NULL, INVALID_PROBLEM, UNREACHABLE_POINTER, "freed");
    BLAMES(names[_i], address(x->data), 0);
    still_works(&good);
}

TEST_LOOP(spans_beyond_the_buffer_or_the_allocation_are_refused, COUNT(names))
{
    problem good = problem_new(N), p = good;
    ptxelem_tensor *x = operand(&p, _i);
    *x = ptxelem_bounded(x, x->data, BYTES - 1);
    REFUSES(&p, NULL, INVALID_PROBLEM, BUFFER_TOO_SMALL, "needs 1024 bytes of its buffer, which has 1023");
    BLAMES(names[_i], BYTES - 1, BYTES);

    *x = ptxelem_bounded(x, (char *)x->data + 8, BYTES);
    REFUSES(&p, NULL, INVALID_PROBLEM, BUFFER_TOO_SMALL, "reaches 8 bytes below the start of its buffer");
    BLAMES(names[_i], -8, 0);

    /* A large allocation, so that the bytes after it are not another operand's. */
    char *memory = NULL;
    OK(ptxelem_malloc((void **)&memory, 4 << 20, 0));
    *x = ptxelem_vector(memory + (4 << 20) - BYTES + 4, PTXELEM_F32, N, 1);
    REFUSES(&p, NULL, INVALID_PROBLEM, BUFFER_TOO_SMALL, "needs 4194308 bytes of its allocation, which has 4194304");
    BLAMES(names[_i], 4 << 20, (4 << 20) + 4);
    OK(ptxelem_free(memory));

    *operand(&good, _i) = ptxelem_bounded(operand(&good, _i), operand(&good, _i)->data, BYTES);
    still_works(&good);
}

TEST(mismatched_types_and_shapes_are_refused)
{
    problem good = problem_new(N), p = good;
    p.c.view.dtype = PTXELEM_F16;
    REFUSES(&p, NULL, INVALID_PROBLEM, TYPE_MISMATCH, "c has type f16; expected f32");
    BLAMES("c", PTXELEM_F16, PTXELEM_F32);

    p.y.view.dtype = PTXELEM_MASK;
    REFUSES(&p, NULL, UNSUPPORTED, UNSUPPORTED_TYPE, "y has type mask; expected one of f16, bf16, f32, f64");
    BLAMES("y", PTXELEM_MASK, 0);

    p = good;
    p.b.view = ptxelem_dense(p.b.view.data, PTXELEM_F32, 2, AXES(3, 5));
    REFUSES(&p, NULL, INVALID_PROBLEM, SHAPE_MISMATCH, "b has rank 2, but y has rank 1");
    BLAMES("b", 2, 1);

    p.y.view = ptxelem_dense(p.y.view.data, PTXELEM_F32, 2, AXES(3, 7));
    p.a.view = p.c.view = ptxelem_real(1);
    REFUSES(&p, NULL, INVALID_PROBLEM, SHAPE_MISMATCH, "fma: b has extent 5 on axis 1, but y has 7; expected 7 or 1");
    BLAMES("b", 5, 7);

    p = good;
    REFUSED(ptxelem_addcmul(&p.y.view, &p.a.view, &p.b.view, &p.c.view, &p.c.view, NULL), PTXELEM_INVALID_PROBLEM,
            PTXELEM_REASON_SHAPE_MISMATCH, "addcmul: scale has 256 elements; expected 1");
    BLAMES("scale", N, 1);
    REFUSED(ptxelem_where(&p.y.view, &p.a.view, &p.b.view, &p.c.view, NULL), PTXELEM_INVALID_PROBLEM,
            PTXELEM_REASON_TYPE_MISMATCH, "where: cond has type f32; expected mask");
    REFUSED(ptxelem_clamp(&p.y.view, &p.a.view, NULL, &p.c.view, NULL), PTXELEM_INVALID_PROBLEM,
            PTXELEM_REASON_NULL_POINTER, "clamp: lo is NULL");
    p.y.view = ptxelem_real(0);
    REFUSES(&p, NULL, INVALID_PROBLEM, INVALID_ARGUMENT, "expected one in memory");
    still_works(&good);
}

TEST(overlap_is_refused)
{
    problem good = problem_new(N), p = good;
    p.y.view.strides[0] = 0;
    REFUSES(&p, NULL, INVALID_PROBLEM, OVERLAP, "y overlaps itself (on the axis of extent 256 and stride 0)");
    BLAMES("y", 0, 0);

    p = good;
    p.c.view.data = (float *)p.y.view.data + 1;
    REFUSES(&p, NULL, INVALID_PROBLEM, OVERLAP, "y overlaps c");
    BLAMES("y", 4, 0);

    p.y.view = p.a.view = ptxelem_reshape(&good.y.view, 2, AXES(16, 16));
    p.b.view = ptxelem_real(1);
    p.c.view = ptxelem_transpose(&p.y.view, PTXELEM_TRANSPOSE);
    REFUSES(&p, NULL, INVALID_PROBLEM, OVERLAP, "y overlaps c");

    ptxelem_tensor scale = ptxelem_dense((float *)good.y.view.data + 9, PTXELEM_F32, 0, NULL);
    REFUSED(ptxelem_addcmul(&good.y.view, &good.a.view, &good.b.view, &good.c.view, &scale, NULL),
            PTXELEM_INVALID_PROBLEM, PTXELEM_REASON_OVERLAP, "y overlaps scale");
    test_unchanged(&good.y);
    still_works(&good);
}

TEST(bad_options_are_refused)
{
    problem p = problem_new(N);
    REFUSES(&p, &(ptxelem_options){.math = 3}, INVALID_PROBLEM, INVALID_ARGUMENT, "options.math is 3; expected 0 to 2");
    BLAMES("options", 3, 2);
    REFUSES(&p, &(ptxelem_options){.strategy = -1}, INVALID_PROBLEM, INVALID_ARGUMENT, "options.strategy is -1");
    REFUSES(&p, &(ptxelem_options){.strategy = PTXELEM_STRATEGY_WARP}, UNSUPPORTED, UNSUPPORTED_OPTION, "strategy");
    REFUSES(&p, &(ptxelem_options){.reserved[3] = 1}, INVALID_PROBLEM, INVALID_ARGUMENT, "reserved is not zero");
    REFUSES(&p, &(ptxelem_options){.workspace_bytes = 8}, INVALID_PROBLEM, NULL_POINTER, "workspace is NULL");
    still_works(&p);
}

static void *fail_in_another_way(void *was_clear)
{
    *(bool *)was_clear = ptxelem_last_error()->status == PTXELEM_OK && !*ptxelem_last_error()->message;
    ptxelem_device_count(NULL);
    return NULL;
}

TEST(the_last_error_is_per_thread_and_outlasts_success)
{
    problem p = problem_new(N);
    REFUSES(&p, &(ptxelem_options){.math = 3}, INVALID_PROBLEM, INVALID_ARGUMENT, "options.math");
    bool was_clear = false;
    pthread_t thread;
    ck_assert_int_eq(pthread_create(&thread, NULL, fail_in_another_way, &was_clear), 0);
    pthread_join(thread, NULL);
    still_works(&p);
    ck_assert(was_clear);
    BLAMES("options", 3, 2);
}
