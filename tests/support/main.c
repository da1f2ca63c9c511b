/* The runner that every suite links. */
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/coverage.h"
#include "support/support.h"

enum { MAX_TESTS = 1024, FORKED_TEST_SECONDS = 300, LARGEST_HEAP_BLOCK = 32 << 20 };

static void (*enrolled[MAX_TESTS])(void);
static int enrolled_count, skipped_count;
static Suite *suite;
static bool on_gpu;

bool test_is_gpu(const ptxelem_device *device) { return !strstr(device->name, "ptxsim"); }

bool test_on_gpu(void) { return on_gpu; }

void test_enrol(void (*add)(void))
{
    if (enrolled_count == MAX_TESTS) abort();
    enrolled[enrolled_count++] = add;
}

static void reset_seed(void) { test_seed(1); }

void test_add(const TTest *test, int count, bool can_run, const char *reason)
{
    const char *only = getenv("CK_RUN_CASE");
    if (only && strcmp(only, test->name) != 0) return;
    if (!can_run) {
        printf("%s: skipped %s: %s\n", test_suite.name, test->name, reason);
        skipped_count += count;
        return;
    }
    TCase *tcase = tcase_create(test->name);
    tcase_add_checked_fixture(tcase, reset_seed, NULL);
    tcase_add_loop_test(tcase, test, 0, count);
    tcase_set_timeout(tcase, FORKED_TEST_SECONDS);
    suite_add_tcase(suite, tcase);
}

void test_refused(ptxelem_status got, ptxelem_status status, ptxelem_reason reason, const char *text, const char *file,
                  int line)
{
    const ptxelem_error *error = ptxelem_last_error();
    ck_assert_msg(got == status, "%s:%d: got \"%s\", expected \"%s\"; last error: %s", file, line,
                  ptxelem_status_name(got), ptxelem_status_name(status), error->message);
    ck_assert_msg(error->status == status && error->reason == reason, "%s:%d: got reason %d, expected %d: %s", file,
                  line, error->reason, reason, error->message);
    ck_assert_msg(strstr(error->message, text), "%s:%d: \"%s\" is not in: %s", file, line, text, error->message);
}

START_TEST(every_kernel_was_launched) { coverage_check(test_suite.family); }

/* On a GPU, mapping memory and unmapping it would take longer than the tests, on the device and on the host. */
static bool keep_memory(void)
{
    static void *anchor; /* holds the block that the driver cuts small allocations from */
    mallopt(M_MMAP_THRESHOLD, LARGEST_HEAP_BLOCK);
    mallopt(M_TOP_PAD, 2 * LARGEST_HEAP_BLOCK);
    mallopt(M_TRIM_THRESHOLD, INT32_MAX);
    return ptxelem_malloc(&anchor, 1, 0) == PTXELEM_OK;
}

static bool start_device(void)
{
    ptxelem_device device;
    if (ptxelem_device_facts(&device, 0) != PTXELEM_OK || (test_is_gpu(&device) && !keep_memory())) {
        printf("%s: %s\n", test_suite.name, ptxelem_last_error()->message);
        return false;
    }
    on_gpu = test_is_gpu(&device);
    printf("%s: running on %s: %s\n", test_suite.name, on_gpu ? "the GPU" : "the simulator", device.name);
    return true;
}

int main(void)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    bool covers = test_suite.family && !getenv("CK_RUN_CASE");
    if (covers) coverage_warm_up(test_suite.family);
    if (!test_suite.forks && !start_device()) return EXIT_FAILURE;
    suite = suite_create(test_suite.name);
    for (int i = 0; i < enrolled_count; i++) enrolled[i]();
    if (covers) {
        coverage_start();
        test_add(every_kernel_was_launched, 1, true, "");
    }

    SRunner *runner = srunner_create(suite);
    srunner_set_fork_status(runner, test_suite.forks ? CK_FORK : CK_NOFORK);
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    printf("%s: %d passed, %d failed, %d skipped\n", test_suite.name, srunner_ntests_run(runner) - failed, failed,
           skipped_count);
    srunner_free(runner);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
