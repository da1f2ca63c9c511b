#include "loader/machine.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

const struct test_suite test_suite = {.name = "loader", .forks = true, .leaves_the_null_stream = true};

const char *driver_substitute;
int failing_allocation;

void *__real_dlopen(const char *name, int flags);
void *__real_malloc(size_t bytes);
void *__real_calloc(size_t count, size_t size);
FILE *__real_open_memstream(char **text, size_t *size);

static bool allocation_fails(void) { return failing_allocation > 0 && --failing_allocation == 0; }

void *__wrap_dlopen(const char *name, int flags)
{
    return __real_dlopen(driver_substitute ? driver_substitute : name, flags);
}
void *__wrap_malloc(size_t bytes) { return allocation_fails() ? NULL : __real_malloc(bytes); }
void *__wrap_calloc(size_t count, size_t size) { return allocation_fails() ? NULL : __real_calloc(count, size); }
FILE *__wrap_open_memstream(char **text, size_t *size)
{
    return allocation_fails() ? NULL : __real_open_memstream(text, size);
}

const ptxsim_control *sim(void)
{
    void *library = __real_dlopen("libcuda.so.1", RTLD_NOW);
    const ptxsim_control *control = library ? dlsym(library, PTXSIM_SYMBOL) : NULL;
    REQUIRE(control, "this suite needs the simulator; run it with `make test SUITES=loader`");
    return control;
}

bool is_default_build(void)
{
    extern const pxe_kernel pxe_kernel_fma_f32_flat;
    const pxe_kernel *kernel = &pxe_kernel_fma_f32_flat;
    return kernel->image_count == 2 && !strcmp(kernel->images[0].target, "sm_90a") &&
           !strcmp(kernel->images[1].target, "sm_80");
}
