#include "support/coverage.h"

#include <pthread.h>
#include <search.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "catalog.h"
#include "core/context.h"
#include "support/support.h"

#define DECLARE(name) extern const pxe_kernel pxe_kernel_##name;
#define ADDRESS(name) &pxe_kernel_##name,
PXE_KERNELS(DECLARE)
static const pxe_kernel *const kernels[] = {PXE_KERNELS(ADDRESS)};

/* A load that computes for longer did not come from the JIT cache. A few of those take as long as starting CUDA. */
enum { COMPILING_MS = 10, COMPILES_PER_HELPER = 4 };

static void *launched; /* a search tree of CUfunctions */
static void *left_out; /* and one of kernels */
static pthread_mutex_t recording = PTHREAD_MUTEX_INITIALIZER;
static CUresult (*real_launch)(const CUlaunchConfig *, CUfunction, void **, void **);

static int compare(const void *a, const void *b)
{
    return ((uintptr_t)a > (uintptr_t)b) - ((uintptr_t)a < (uintptr_t)b);
}

static CUresult watched_launch(const CUlaunchConfig *config, CUfunction function, void **parameters, void **extra)
{
    pthread_mutex_lock(&recording);
    tsearch(function, &launched, compare);
    pthread_mutex_unlock(&recording);
    return real_launch(config, function, parameters, extra);
}

void coverage_start(void)
{
    real_launch = pxe_driver.cuLaunchKernelEx;
    pxe_driver.cuLaunchKernelEx = watched_launch;
}

void coverage_leave_out(const pxe_kernel *kernel) { tsearch(kernel, &left_out, compare); }

/* NULL if the device cannot run the kernel that way. */
static const pxe_function *load(const pxe_scope *scope, const pxe_kernel *kernel, bool portable)
{
    const pxe_function *function = NULL;
    pxe_context *context = scope->context;
    return pxe_load(&function, &context->modules, &context->device, kernel, portable) == PTXELEM_OK ? function : NULL;
}

bool test_has_clusters(void)
{
    pxe_scope scope;
    if (pxe_enter_device(&scope, 0) != PTXELEM_OK) return false;
    const pxe_function *any = scope.context->device.has_clusters ? load(&scope, kernels[0], false) : NULL;
    pxe_leave(&scope);
    return any && any->image->capability >= 90;
}

static int64_t cpu_milliseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* Loads the kernels that no other process has taken. While they have to be compiled, it rings for more help. */
static void load_some(const char *family, atomic_int *next, int bell)
{
    pxe_scope scope;
    if (pxe_enter_device(&scope, 0) != PTXELEM_OK) return;
    for (int i, compiles = 0; test_is_gpu(&scope.context->device) && (i = (*next)++) < COUNT(kernels);) {
        if (strcmp(kernels[i]->family, family) != 0) continue;
        int64_t start = cpu_milliseconds();
        load(&scope, kernels[i], false);
        load(&scope, kernels[i], true);
        if (cpu_milliseconds() - start > COMPILING_MS && ++compiles % COMPILES_PER_HELPER == 0 &&
            write(bell, "", 1) != 1)
            break;
    }
    pxe_leave(&scope);
}

/* In processes, because within one the driver compiles a module at a time. A helper starts CUDA only if it is rung for,
 * because the driver makes the whole machine's contexts one at a time. */
void coverage_warm_up(const char *family)
{
    int bell[2], helpers = (int)sysconf(_SC_NPROCESSORS_ONLN) - 1;
    atomic_int *next = mmap(NULL, sizeof *next, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (next == MAP_FAILED || pipe(bell) != 0) return;
    for (int i = 0; i < helpers; i++) {
        if (fork() != 0) continue;
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        setenv("CUDA_DEVICE_MAX_CONNECTIONS", "1", 1); /* a context with one queue is made sooner */
        if (read(bell[0], &(char){0}, 1) == 1 && *next < COUNT(kernels)) load_some(family, next, bell[1]);
        _exit(0);
    }
    load_some(family, next, bell[1]);
    *next = COUNT(kernels);
    for (int i = 0; i < helpers; i++)
        if (write(bell[1], "", 1) != 1) abort();
    while (wait(NULL) > 0) continue;
    close(bell[0]);
    close(bell[1]);
    munmap(next, sizeof *next);
    ptxelem_release(0); /* so that a test's first use of a kernel still loads it */
}

static bool was_launched(const pxe_function *function)
{
    return function && tfind(function->handle, &launched, compare);
}

void coverage_check(const char *family)
{
    pxe_scope scope;
    OK(pxe_enter_device(&scope, 0));
    int images = 0, missed = 0;
    for (int i = 0; i < COUNT(kernels); i++) {
        const pxe_kernel *kernel = kernels[i];
        if (strcmp(kernel->family, family) != 0 || tfind(kernel, &left_out, compare)) continue;

        const pxe_function *best = load(&scope, kernel, false), *portable = load(&scope, kernel, true);
        if (kernel->images[kernel->image_count - 1].portable) ck_assert_msg(best && portable, "%s", kernel->name);
        bool is_one_image = best && portable && best->image == portable->image;
        int run = was_launched(best) + was_launched(portable), wanted = !!best + !!portable - is_one_image;
        images += wanted;
        if (run >= wanted) continue;
        if (missed < 20) printf("never launched: %s%s\n", kernel->name, run ? ", on one of its targets" : "");
        missed += wanted - run;
    }
    pxe_leave(&scope);
    printf("%s: launched %d of %d kernels\n", family, images - missed, images);
    ck_assert_int_gt(images, 0);
    ck_assert_int_eq(missed, 0);
}
