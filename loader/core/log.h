/* The only output that the library ever makes: lines on stderr, when PTXELEM_LOG_LEVEL asks for them. */
#ifndef PXE_LOG_H
#define PXE_LOG_H

#include "core/status.h"

typedef enum { PXE_LOG_OFF, PXE_LOG_ERROR, PXE_LOG_INFO, PXE_LOG_TRACE } pxe_log_level;

/* Until the first pxe_log has read the variable, it lets everything through to there. */
extern _Atomic pxe_log_level pxe_log_threshold;

__attribute__((cold)) PXE_PRINTF(2) void pxe_log(pxe_log_level level, const char *format, ...);

#endif
