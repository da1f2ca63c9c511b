/* Choosing the axes of tiles, for inputs whose fastest axes are not the output's. */
#ifndef PXE_MAP_TILING_H
#define PXE_MAP_TILING_H

#include "map/walk.h"

enum { PXE_MAP_RUN_VECTORS = 16 }; /* of a tile along x, where y is long enough to make up the rest */

/* The axes in three groups: x is the output's fastest, y is an input's fastest among the others, z is the rest. */
typedef struct {
    pxe_axis_order direct; /* x, y, z */
    pxe_axis_order staged; /* y, x, z */
    int64_t extent_x, extent_y;
    int64_t depth;              /* neighbouring blocks take this many values of z */
    uint32_t staged_operands;   /* a bit for each input that is read along y through shared memory */
    uint32_t gathered_operands; /* and for each that runs neither along x nor along y */
    int64_t saved_lines;        /* of the cache, for each warp of elements, beside gathering them all */
} pxe_tiling;

/* How many leading axes operand k shares with the leader before it turns away, or -1 if it has a good run by then. */
int pxe_map_shared_axes_before_turn(const pxe_layout *layout, int k, int64_t good_run_bytes);

/* False if the strided kernel serves the layout as well. */
bool pxe_map_find_tiling(pxe_tiling *tiling, const pxe_map_problem *problem, const pxe_layout *layout);

/* Whether they beat single elements. */
bool pxe_map_tiles_pay(const pxe_sink *sink, const pxe_map_problem *problem, const pxe_layout *layout,
                       const pxe_tiling *tiling);

#endif
