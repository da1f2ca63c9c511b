/* Recording failures. Inner code says what is wrong; the public function adds its name with pxe_report. */
#ifndef PXE_STATUS_H
#define PXE_STATUS_H

#include <stdbool.h>

#include "ptxelem/status.h"

#define PXE_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define PXE_COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* Returns from the calling function unless the call succeeds. */
#define PXE_TRY(call)                                                                                                  \
    do {                                                                                                               \
        ptxelem_status tried = (call);                                                                                 \
        if (tried != PTXELEM_OK) return tried;                                                                         \
    } while (0)

/* The caller's arguments are at fault. Returns the status that goes with the reason. */
__attribute__((cold)) PXE_PRINTF(5) ptxelem_status
    pxe_refuse(ptxelem_reason reason, const char *operand, int64_t given, int64_t expected, const char *format, ...);

/* The driver or the machine is at fault. Returns `status`. */
__attribute__((cold)) PXE_PRINTF(4) ptxelem_status
    pxe_fail(ptxelem_status status, ptxelem_reason reason, int cuda_result, const char *format, ...);

/* Continues the message of the failure just recorded. */
__attribute__((cold)) PXE_PRINTF(1) void pxe_explain(const char *format, ...);

/* Every public function returns through this. */
ptxelem_status pxe_report(const char *operation, ptxelem_status status);

/* Refuses a NULL argument. */
static inline ptxelem_status pxe_require(const void *pointer, const char *name)
{
    if (pointer) return PTXELEM_OK;
    pxe_refuse(PTXELEM_REASON_NULL_POINTER, name, 0, 0, "%s is NULL", name);
    return PTXELEM_INVALID_PROBLEM;
}

#endif
