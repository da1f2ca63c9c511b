/* The only output that the library ever makes: lines on stderr, when PTXELEM_LOG_LEVEL asks for them. */
#ifndef PXE_LOG_H
#define PXE_LOG_H

#include "core/status.h"

typedef enum { PXE_LOG_OFF, PXE_LOG_ERROR, PXE_LOG_INFO, PXE_LOG_TRACE } pxe_log_level;

PXE_PRINTF(2) void pxe_log(pxe_log_level level, const char *format, ...);

#endif
