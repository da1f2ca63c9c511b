/* Applying an operation to lists of tensors in a few launches. */
#ifndef PXE_MAP_LIST_H
#define PXE_MAP_LIST_H

#include "map/map.h"

/* Argument `first_list` is a list, and sets the number of items. */
ptxelem_status pxe_map_lists(const pxe_map_op *op, const ptxelem_tensor *const *tensors, int first_list,
                             const ptxelem_options *options);

#endif
