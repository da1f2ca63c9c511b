/* The CUDA driver, opened on first use so that a program starts on a machine without one. */
#ifndef PXE_DRIVER_H
#define PXE_DRIVER_H

#include <stdatomic.h>

#include "core/driver_types.h"
#include "core/status.h"

#define PXE_DECLARE_FUNCTION(name, ...) CUresult (*name)(__VA_ARGS__); /* NOLINT(bugprone-macro-parentheses) */
extern struct pxe_driver {
    PXE_DRIVER_FUNCTIONS(PXE_DECLARE_FUNCTION)
} pxe_driver;

/* Fills pxe_driver and initialises CUDA. After a failure, the next call tries again. */
__attribute__((cold)) ptxelem_status pxe_start_driver(void);
extern atomic_bool pxe_driver_has_started;

static inline ptxelem_status pxe_open_driver(void)
{
    return atomic_load_explicit(&pxe_driver_has_started, memory_order_acquire) ? PTXELEM_OK : pxe_start_driver();
}

const char *pxe_result_name(CUresult result);

/* Records a driver call's failure. */
__attribute__((cold)) ptxelem_status pxe_driver_failed(const char *function, CUresult result);

static inline ptxelem_status pxe_driver_status(const char *function, CUresult result)
{
    return result == CUDA_SUCCESS ? PTXELEM_OK : pxe_driver_failed(function, result);
}

/* Calls the driver and gives a status. */
#define PXE_CUDA(function, ...) pxe_driver_status(#function, pxe_driver.function(__VA_ARGS__))

#endif
