/* Choosing the axes of tiles, for inputs whose fastest axes are not the output's. */
#ifndef PXE_MAP_TILING_H
#define PXE_MAP_TILING_H

#include "map/walk.h"

enum {
    PXE_MAP_RUN_VECTORS = 16, /* of a tile along x, where y is long enough to make up the rest */
    PXE_MAP_ASYNC_BYTES = 4,  /* the least that an asynchronous copy takes */
};

/* The axes in three groups: x is the output's fastest, y is an input's fastest among the others, z is the rest. */
typedef struct {
    pxe_axis_order direct; /* x, y, z */
    pxe_axis_order staged; /* y, x, z */
    int axes_in_x;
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

/* Indices that are accessed together: about so many neighbours along each axis. */
typedef struct {
    int64_t indices, extents[PTXELEM_MAX_RANK];
} pxe_box;

/* Neighbours in the output's order, and those along x in each of several lines. */
pxe_box pxe_map_run_of(const pxe_layout *layout, int64_t indices);
pxe_box pxe_map_patch_of(const pxe_layout *layout, const pxe_tiling *tiling, int64_t width, int64_t height);

/* The pieces of memory, of `grain` bytes, that operand k has in the box. */
int64_t pxe_map_pieces_in(const pxe_box *box, const pxe_layout *layout, int k, int64_t grain);

#endif
