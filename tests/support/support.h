/* What every suite shares: declaring tests, seeded numbers, element values, and tensors with a copy on the host. */
#ifndef TEST_SUPPORT_H
#define TEST_SUPPORT_H

#include <check.h>
#include <stdbool.h>
#include <string.h>

#include "ptxelem.h"

#define COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))

/* ---- Suites and tests ---- */

/* Each suite defines this once. */
extern const struct test_suite {
    const char *name;
    const char *family; /* if set, the suite fails unless it launches every kernel of the family, on every target */
    bool forks;         /* each test gets its own process, and CUDA is not started before it */
    bool leaves_the_null_stream; /* for work that is not ordered after it, so an upload must be waited for */
} test_suite;

/* TEST(name) { ... } declares a test and adds it to the suite. CK_RUN_CASE=name runs it alone. */
#define TEST(name) TEST_LOOP_IF(name, 1, true, "")
/* Runs `count` times, with _i from 0. */
#define TEST_LOOP(name, count) TEST_LOOP_IF(name, count, true, "")
/* Where the condition is false, the test is reported as skipped, with the reason. */
#define TEST_IF(name, condition, reason) TEST_LOOP_IF(name, 1, condition, reason)
#define GPU_TEST(name) TEST_IF(name, test_on_gpu(), "needs a GPU")

#define TEST_LOOP_IF(name, count, condition, reason)                                                                   \
    static const TTest *name; /* NOLINT(bugprone-macro-parentheses) */                                                 \
    static void name##_add(void) { test_add(name, count, condition, reason); }                                         \
    __attribute__((constructor)) static void name##_enrol(void) { test_enrol(name##_add); }                            \
    START_TEST(name)

void test_enrol(void (*add)(void));
void test_add(const TTest *test, int count, bool can_run, const char *reason);

/* False on the simulator. */
bool test_on_gpu(void);
bool test_is_gpu(const ptxelem_device *device);

/* Both the device and the build's target for it have clusters. */
bool test_has_clusters(void);

/* Fails the test with the library's message unless the call succeeds. */
#define OK(call)                                                                                                       \
    do {                                                                                                               \
        if ((call) != PTXELEM_OK) ck_abort_msg("%s: %s", #call, ptxelem_last_error()->message);                        \
    } while (0)

/* The call fails with this status and reason, and its message contains `text`. */
#define REFUSED(call, wanted_status, wanted_reason, text)                                                              \
    test_refused((call), wanted_status, wanted_reason, text, __FILE__, __LINE__)
void test_refused(ptxelem_status got, ptxelem_status status, ptxelem_reason reason, const char *text, const char *file,
                  int line);

/* For suites with a `trial` and a trial_call. Spoils a copy of `t`, which the statement knows as `bad`. */
#define REFUSED_AFTER(statement, status, reason, text)                                                                 \
    do {                                                                                                               \
        trial bad = t;                                                                                                 \
        statement;                                                                                                     \
        REFUSED(trial_call(&bad), PTXELEM_##status, PTXELEM_REASON_##reason, text);                                    \
    } while (0)

/* ---- Seeded numbers. Every test, and every turn of a loop test, starts from the same seed until it sets one. ---- */

void test_seed(uint64_t seed);
uint64_t test_bits(void);
int64_t test_between(int64_t low, int64_t high); /* both included */
double test_uniform(double low, double high);

/* ---- Elements, by hand and not through the library. A complex element is two of its real type. ---- */

long double test_get(ptxelem_dtype dtype, const void *element);
void test_set(ptxelem_dtype dtype, void *element, long double value); /* floats round to nearest even */
long double test_round(ptxelem_dtype dtype, long double value);
long double test_ulp(ptxelem_dtype dtype, long double value); /* the spacing of a float type at that value */
bool test_is_float(ptxelem_dtype dtype);                      /* real, FP8 included */
ptxelem_dtype test_part(ptxelem_dtype dtype);                 /* f32 for c64, f64 for c128, else the type itself */

/* memcpy, without a call for each element. */
static inline void test_copy(void *to, const void *from, size_t bytes)
{
    switch (bytes) {
    case 1: memcpy(to, from, 1); break;
    case 2: memcpy(to, from, 2); break;
    case 4: memcpy(to, from, 4); break;
    case 8: memcpy(to, from, 8); break;
    default: memcpy(to, from, bytes);
    }
}

/* ---- Tensors ---- */

typedef struct {
    ptxelem_tensor view; /* on the device */
    int64_t count;
    unsigned char *device, *host; /* the whole allocation, and its copy */
    size_t bytes;
} test_tensor;

/* The view's lowest element is `offset` elements past an aligned address. NULL strides mean row-major. All bytes start
 * as 0xff, which is NaN in every float type. An input's allocation ends with its last element, so that reading past it
 * is a fault; an output has guard bands. */
test_tensor test_input(ptxelem_dtype dtype, int rank, const int64_t *shape, const int64_t *strides, int64_t offset);
test_tensor test_output(ptxelem_dtype dtype, int rank, const int64_t *shape, const int64_t *strides, int64_t offset);

/* The host's copy of element number `index`, counted in row-major order. */
void *test_at(const test_tensor *x, int64_t index);

void test_upload(const test_tensor *x);
/* Also fails the test if any byte that is not an element of the view has changed. */
void test_download(test_tensor *x);
/* Fails the test if any byte at all differs from the host's copy. */
void test_unchanged(const test_tensor *x);
void test_free(test_tensor *x);

/* Random strides for the shape that overlap nothing: axes in any order, with gaps, some reversed. */
void test_scatter_strides(int64_t *strides, int rank, const int64_t *shape);

#endif
