#include "map/singles.h"

#include <stdlib.h>

enum {
    COLD_BYTES = 512 << 10, /* of an input, from which it may well come from memory */
    FAR_BYTES = 48,         /* between elements, from which a prefetch brings in more than the load would */
};

/* A transposed input would be asked for an element at a time, and unlike loads, those requests do not meet in L1. */
static bool is_worth_prefetching(const pxe_map_problem *problem, const pxe_layout *layout, int k, int64_t count)
{
    return count * layout->operands[k].size >= COLD_BYTES && pxe_map_may_prefetch(problem, layout, k) &&
           llabs(layout->operands[k].strides[0]) * layout->operands[k].size < FAR_BYTES &&
           pxe_map_shared_axes_before_turn(layout, k, LINE_BYTES) < 0;
}

pxe_launch pxe_map_singles_launch(const pxe_kernel *kernel, const pxe_map_problem *problem, const pxe_layout *layout,
                                  pxe_singles singles, pxe_map_strided *arguments)
{
    const pxe_tiling *tiling = singles.tiling;
    for (int k = 0; k < layout->operand_count; k++) {
        if (!pxe_map_is_tensor(&problem->sources[k])) continue;
        pxe_map_describe_elements(arguments, layout, k, tiling ? &tiling->direct : &pxe_map_in_order);
        if (is_worth_prefetching(problem, layout, k, arguments->count))
            arguments->sources[k].mode |= PXE_MAP_PREFETCHED;
    }

    int64_t each = pxe_min(singles.each, problem->row->lanes), length = tiling ? tiling->extent_x : kernel->threads;
    uint32_t bits = pxe_log2(tiling ? singles.width : WARP);
    int64_t patches = ((length - 1) >> bits) + 1,
            strips = pxe_ceil_div(arguments->count, (WARP >> bits) * each * length);
    arguments->singles = (uint32_t)each;
    arguments->lines =
        (pxe_map_lines){(uint32_t)length, (uint32_t)patches, pxe_divisor_for(patches), .patch_bits = bits};
    return (pxe_launch){kernel, arguments, .grid = {(uint32_t)pxe_ceil_div(strips * patches * WARP, kernel->threads)}};
}
