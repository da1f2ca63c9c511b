/* Elementwise operations of your own, which `make OPS=folder` adds. docs/custom.md shows how to write one. */
#ifndef PTXELEM_CUSTOM_H
#define PTXELEM_CUSTOM_H

#include "options.h"

/* Runs the operation of that name, under the rules of map.h. `operands` has its outputs, its inputs and its scalars, in
 * the order of its row, with NULL for an optional one that is left out. */
PTXELEM_API ptxelem_status ptxelem_custom(const char *name, int count, const ptxelem_tensor *const *operands,
                                          const ptxelem_options *options);

#endif
