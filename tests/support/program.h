/* For the programs that the Python suites compile, which are written as the examples are. */
#ifndef TEST_PROGRAM_H
#define TEST_PROGRAM_H

#include "../../examples/example.h"

static inline void expect(bool holds, const char *what)
{
    if (holds) return;
    printf("wrong: %s; the last error is: %s\n", what, ptxelem_last_error()->message);
    exit(EXIT_FAILURE);
}

#endif
