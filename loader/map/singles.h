/* Launches in which a thread takes single elements. */
#ifndef PXE_MAP_SINGLES_H
#define PXE_MAP_SINGLES_H

#include "map/tiling.h"

enum {
    PXE_MAP_ONES_PER_SM = 512
}; /* elements, up to which a thread takes one. Such a launch is over before more pay. */

typedef struct {
    int64_t each;             /* for a thread, at most */
    const pxe_tiling *tiling; /* if there is one, a warp takes a patch of its x and y; otherwise neighbouring indices */
    int64_t width;            /* of that patch, along x */
} pxe_singles;

/* The walks of the operands that are not tensors must be zeros. */
pxe_launch pxe_map_singles_launch(const pxe_kernel *kernel, const pxe_map_problem *problem, const pxe_layout *layout,
                                  pxe_singles singles, pxe_map_strided *arguments);

#endif
