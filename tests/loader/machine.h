/* The machine that a test of the loader runs on. Each test has a process of its own, in which CUDA has not started. */
#ifndef TEST_MACHINE_H
#define TEST_MACHINE_H

#include "core/fixtures.h"
#include "ptxsim/ptxsim.h"

#undef fail /* an old macro of Check's, which would hide the simulator's function */

const ptxsim_control *sim(void);

/* If set, the library that is opened in place of the driver. */
extern const char *driver_substitute;

/* If positive, the host allocation that is this many from now fails. */
extern int failing_allocation;

/* Whether the targets are sm_80 and sm_90a. */
bool is_default_build(void);

#endif
