/* What a call returns, and the details of the last failure. */
#ifndef PTXELEM_STATUS_H
#define PTXELEM_STATUS_H

#include <stdint.h>

#ifdef __cplusplus
#define PTXELEM_API extern "C" __attribute__((visibility("default")))
#else
#define PTXELEM_API __attribute__((visibility("default")))
#endif

/* The numbers are fixed. A call that is refused has written nothing. */
typedef enum ptxelem_status {
    PTXELEM_OK = 0,
    PTXELEM_MISALIGNED_OPERAND = 1,
    PTXELEM_INVALID_PROBLEM = 2,
    PTXELEM_UNSUPPORTED = 3,
    PTXELEM_WORKSPACE_TOO_SMALL = 4,
    PTXELEM_LAUNCH_FAILED = 5, /* also any other driver call that failed */
    PTXELEM_OUT_OF_MEMORY = 6,
    PTXELEM_NO_DRIVER = 7,
    PTXELEM_NO_DEVICE = 8,
    PTXELEM_MODULE_LOAD_FAILED = 9
} ptxelem_status;

/* The finer cause of a failure. The numbers are fixed. */
typedef enum ptxelem_reason {
    PTXELEM_REASON_NONE = 0, /* the status says it all */
    PTXELEM_REASON_NULL_POINTER = 1,
    PTXELEM_REASON_INVALID_ARGUMENT = 2,
    PTXELEM_REASON_INVALID_RANK = 3,
    PTXELEM_REASON_INVALID_AXIS = 4,
    PTXELEM_REASON_NEGATIVE_EXTENT = 5,
    PTXELEM_REASON_SIZE_OVERFLOW = 6,
    PTXELEM_REASON_SHAPE_MISMATCH = 7,
    PTXELEM_REASON_STRIDE_MISMATCH = 8,
    PTXELEM_REASON_TYPE_MISMATCH = 9,
    PTXELEM_REASON_BUFFER_TOO_SMALL = 10,
    PTXELEM_REASON_OVERLAP = 11,
    PTXELEM_REASON_UNREACHABLE_POINTER = 12,
    PTXELEM_REASON_WRONG_DEVICE = 13,
    PTXELEM_REASON_AXIS_SHORTER_THAN_K = 14,
    PTXELEM_REASON_NO_INDICES = 15,
    PTXELEM_REASON_MISALIGNED = 16,
    PTXELEM_REASON_UNSUPPORTED_TYPE = 17,
    PTXELEM_REASON_UNSUPPORTED_OPTION = 18,
    PTXELEM_REASON_UNSUPPORTED_DEVICE = 19,
    PTXELEM_REASON_GRID_TOO_LARGE = 20,
    PTXELEM_REASON_SHARED_MEMORY_EXCEEDED = 21,
    PTXELEM_REASON_NO_ATOMIC_ADD = 22,
    PTXELEM_REASON_WORKSPACE_TOO_SMALL = 23,
    PTXELEM_REASON_DRIVER_TOO_OLD = 24
} ptxelem_reason;

typedef struct ptxelem_error {
    ptxelem_status status;
    ptxelem_reason reason;
    const char *operation; /* "addcmul" */
    const char *operand;   /* the argument at fault, as the header names it, or "" */
    int64_t given;         /* the values that the message quotes, or 0 */
    int64_t expected;
    int cuda_result;    /* the CUresult, if a driver call failed */
    char message[2048]; /* "addcmul: b has extent 5 on axis 1, but y has 7; expected 7 or 1" */
} ptxelem_error;

/* "invalid problem", for example. Never NULL. */
PTXELEM_API const char *ptxelem_status_name(ptxelem_status status);

/* This thread's most recent failure. Calls that succeed leave it as it is. Never NULL. */
PTXELEM_API const ptxelem_error *ptxelem_last_error(void);

#endif
