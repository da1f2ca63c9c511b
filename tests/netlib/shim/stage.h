/* Running one CBLAS call on the device. Its operands go there in one copy, and all come back in another, so that the
 * tester also sees a write to an input or between elements. */
#ifndef NETLIB_STAGE_H
#define NETLIB_STAGE_H

#include "ptxelem.h"

/* Sets the room for a call's operands, if it comes before the first call. The default suits the testers. */
void reserve(size_t bytes);

/* Starts a call, and counts it. SHIM_COUNTS_CALLS prints the counts at exit, as "shim: cblas_sdot 48 calls". */
void begin(const char *routine);

/* The same view of a copy on the device. */
const ptxelem_tensor *staged(ptxelem_tensor on_host);
const ptxelem_tensor *vector(const void *x, ptxelem_dtype dtype, int n, int inc);
const ptxelem_tensor *element(const void *x, ptxelem_dtype dtype);

/* An immediate in half of the calls, and in device memory in the others. */
const ptxelem_tensor *scalar(const void *value, ptxelem_dtype dtype);

/* Uploads what has been staged, and gives the options. It must come after all the staging. */
const ptxelem_options *uploaded(void);

/* Ends the program if the call failed. Otherwise it downloads, unless SHIM_DROPS_RESULTS is set. */
void end(ptxelem_status status);

/* Defines a CBLAS function, which no header here declares. */
#define CBLAS(result, name, ...)                                                                                       \
    result cblas_##name(__VA_ARGS__);                                                                                  \
    result cblas_##name(__VA_ARGS__)

#endif
