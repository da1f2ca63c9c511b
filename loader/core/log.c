#include "core/log.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

_Atomic pxe_log_level pxe_log_threshold = PXE_LOG_TRACE;

static pxe_log_level wanted_level(void)
{
    static const char *const spellings[][2] = {{"0", "off"}, {"1", "error"}, {"2", "info"}, {"3", "trace"}};
    const char *wanted = getenv("PTXELEM_LOG_LEVEL");
    if (!wanted || !*wanted) return PXE_LOG_OFF;
    for (size_t level = 0; level < PXE_COUNT(spellings); level++) {
        if (!strcasecmp(wanted, spellings[level][0]) || !strcasecmp(wanted, spellings[level][1]))
            return (pxe_log_level)level;
    }
    fprintf(stderr, "ptxelem: PTXELEM_LOG_LEVEL is \"%s\"; expected off, error, info or trace, or 0 to 3\n", wanted);
    return PXE_LOG_OFF;
}

static void read_threshold(void) { pxe_log_threshold = wanted_level(); }

void pxe_log(pxe_log_level level, const char *format, ...)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_threshold);
    if (level > pxe_log_threshold) return;

    char line[sizeof(ptxelem_error)];
    va_list values;
    va_start(values, format);
    vsnprintf(line, sizeof line, format, values);
    va_end(values);
    fprintf(stderr, "ptxelem: %s\n", line);
}
