/* What all operations stand on, through the public API where it can be reached that way. */
#include "support/support.h"

const struct test_suite test_suite = {.name = "core", .leaves_the_null_stream = true};
