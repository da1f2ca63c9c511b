#include "support/coverage.h"

#include <pthread.h>
#include <search.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "catalog.h"
#include "core/context.h"
#include "support/support.h"

#define DECLARE(name) extern const pxe_kernel pxe_kernel_##name;
#define ADDRESS(name) &pxe_kernel_##name,
PXE_KERNELS(DECLARE)
static const pxe_kernel *const kernels[] = {PXE_KERNELS(ADDRESS)};

/* Fewer are compiled sooner than another process can start CUDA. */
enum { KERNELS_PER_PROCESS = 12 };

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

static void warm_share(const char *family, int share, int shares)
{
    pxe_scope scope;
    if (pxe_enter_device(&scope, 0) != PTXELEM_OK || !test_is_gpu(&scope.context->device)) return;
    for (int i = 0, seen = 0; i < COUNT(kernels); i++) {
        if (strcmp(kernels[i]->family, family) != 0 || seen++ / 4 % shares != share)
            continue; /* variants differ in cost */
        load(&scope, kernels[i], false);
        load(&scope, kernels[i], true);
    }
}

/* In processes, because within one the driver compiles a module at a time. */
void coverage_warm_up(const char *family)
{
    int members = 0, cores = (int)sysconf(_SC_NPROCESSORS_ONLN);
    for (int i = 0; i < COUNT(kernels); i++) members += strcmp(kernels[i]->family, family) == 0;
    int shares = members / KERNELS_PER_PROCESS < cores ? members / KERNELS_PER_PROCESS : cores;
    for (int share = 0; share < shares; share++) {
        if (fork() != 0) continue;
        warm_share(family, share, shares);
        _exit(0);
    }
    while (wait(NULL) > 0) continue;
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
