/* Describing dense tensors to the flat kernels. */
#ifndef PXE_MAP_DENSE_H
#define PXE_MAP_DENSE_H

#include "map/map.h"
#include "tensor/layout.h"

/* Whether every tensor is dense, in the same order. */
bool pxe_map_is_dense(const pxe_layout *layout, const pxe_map_problem *problem);

/* The same, for the common case that can be told without a layout: no stride is negative. */
bool pxe_map_is_one_run(const pxe_map_problem *problem);

/* Whether the vectors of all outputs can be aligned at once. */
bool pxe_map_outputs_agree(const pxe_map_problem *problem, const pxe_map_source *sources);

/* Places as many vectors as fit among `count` elements. */
pxe_map_shares pxe_map_place_vectors(const pxe_map_problem *problem, const pxe_map_source *sources, int64_t count);

int64_t pxe_map_count_slots(const pxe_map_shares *shares, int lanes);

#endif
