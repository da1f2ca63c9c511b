#include "core/status.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "core/log.h"

static _Thread_local ptxelem_error last = {.operation = "", .operand = ""};

const ptxelem_error *ptxelem_last_error(void) { return &last; }

const char *ptxelem_status_name(ptxelem_status status)
{
    static const char *const names[] = {
        [PTXELEM_OK] = "ok",
        [PTXELEM_MISALIGNED_OPERAND] = "misaligned operand",
        [PTXELEM_INVALID_PROBLEM] = "invalid problem",
        [PTXELEM_UNSUPPORTED] = "unsupported",
        [PTXELEM_WORKSPACE_TOO_SMALL] = "workspace too small",
        [PTXELEM_LAUNCH_FAILED] = "launch failed",
        [PTXELEM_OUT_OF_MEMORY] = "out of memory",
        [PTXELEM_NO_DRIVER] = "no driver",
        [PTXELEM_NO_DEVICE] = "no device",
        [PTXELEM_MODULE_LOAD_FAILED] = "module load failed",
    };
    return (unsigned)status < PXE_COUNT(names) ? names[status] : "unknown status";
}

static ptxelem_status status_of(ptxelem_reason reason)
{
    switch (reason) {
    case PTXELEM_REASON_MISALIGNED: return PTXELEM_MISALIGNED_OPERAND;
    case PTXELEM_REASON_WORKSPACE_TOO_SMALL: return PTXELEM_WORKSPACE_TOO_SMALL;
    case PTXELEM_REASON_UNSUPPORTED_TYPE:
    case PTXELEM_REASON_UNSUPPORTED_OPTION:
    case PTXELEM_REASON_UNSUPPORTED_DEVICE:
    case PTXELEM_REASON_GRID_TOO_LARGE:
    case PTXELEM_REASON_SHARED_MEMORY_EXCEEDED:
    case PTXELEM_REASON_NO_ATOMIC_ADD: return PTXELEM_UNSUPPORTED;
    default: return PTXELEM_INVALID_PROBLEM;
    }
}

__attribute__((format(printf, 1, 0))) static void append(const char *format, va_list values)
{
    size_t used = strlen(last.message);
    vsnprintf(last.message + used, sizeof last.message - used, format, values);
}

ptxelem_status pxe_refuse(ptxelem_reason reason, const char *operand, int64_t given, int64_t expected,
                          const char *format, ...)
{
    last = (ptxelem_error){status_of(reason), reason, "", operand, given, expected, 0, ""};
    va_list values;
    va_start(values, format);
    append(format, values);
    va_end(values);
    return last.status;
}

ptxelem_status pxe_fail(ptxelem_status status, ptxelem_reason reason, int cuda_result, const char *format, ...)
{
    last = (ptxelem_error){status, reason, "", "", 0, 0, cuda_result, ""};
    va_list values;
    va_start(values, format);
    append(format, values);
    va_end(values);
    return status;
}

void pxe_explain(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    append(format, values);
    va_end(values);
}

__attribute__((cold)) static void name_failure(const char *operation)
{
    char cause[sizeof last.message];
    memcpy(cause, last.message, sizeof cause);
    last.operation = operation;
    last.message[0] = '\0';
    pxe_explain("%s: %s", operation, cause);
    pxe_log(PXE_LOG_ERROR, "%s", last.message);
}

ptxelem_status pxe_report(const char *operation, ptxelem_status status)
{
    if (status != PTXELEM_OK) name_failure(operation);
    return status;
}
