/* Choosing how to read transposed inputs: in tiles, or as single elements, in patches or in the output's order. */
#ifndef PXE_MAP_COSTS_H
#define PXE_MAP_COSTS_H

#include "map/singles.h"

/* The nanoseconds of a multiprocessor that a kernel takes beyond a map's. */
typedef struct {
    double vector, element; /* of a tile, and a single one */
} pxe_overheads;

/* The quickest way. If that is tiles, `each` is 0. Addresses play no part, so a plan without them chooses the same. */
pxe_singles pxe_map_weigh_tiles(const pxe_sink *sink, const pxe_map_problem *problem, const pxe_layout *layout,
                                const pxe_tiling *tiling, pxe_overheads overheads);

#endif
