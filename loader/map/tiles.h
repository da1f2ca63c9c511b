/* Shaping the launch of a tiled kernel. */
#ifndef PXE_MAP_TILES_H
#define PXE_MAP_TILES_H

#include "map/tiling.h"

/* `arguments` comes with its count and sources. */
pxe_launch pxe_map_tiled_launch(const pxe_sink *sink, const pxe_map_problem *problem, const pxe_layout *layout,
                                const pxe_tiling *tiling, pxe_map_strided *arguments);

#endif
