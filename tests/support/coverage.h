/* Watching which kernels a suite launches. */
#ifndef TEST_COVERAGE_H
#define TEST_COVERAGE_H

#include "core/kernel.h"

void coverage_start(void);

/* For a kernel that loads, but that needs more than this device has. */
void coverage_leave_out(const pxe_kernel *kernel);

/* On a GPU, fills the driver's JIT cache with the family's kernels, using all cores. Call it before CUDA starts. */
void coverage_warm_up(const char *family);

/* Fails the test unless every kernel of the family has been launched, for every target that the device can run. */
void coverage_check(const char *family);

#endif
