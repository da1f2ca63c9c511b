#include <inttypes.h>

#include "level2/choose.h"

ptxelem_status pxe_level2_launch(pxe_sink *sink, const pxe_kernel *kernel, const void *arguments, pxe_level2_deal *deal,
                                 const pxe_level2_choice *choice)
{
    int64_t tasks = choice->entries * choice->tiles * choice->splits, team = choice->width * choice->height;
    if (tasks > INT32_MAX)
        return pxe_refuse(PTXELEM_REASON_GRID_TOO_LARGE, "", tasks, INT32_MAX,
                          "%s needs %" PRId64 " teams of threads, but a launch holds %d", kernel->name, tasks,
                          INT32_MAX);
    *deal = (pxe_level2_deal){
        .tasks = (uint32_t)tasks,
        .tiles = (uint32_t)choice->tiles,
        .by_tiles = pxe_divisor_for(choice->tiles),
        .splits = (uint32_t)choice->splits,
        .by_splits = pxe_divisor_for(choice->splits),
        .chunk = (uint32_t)choice->chunk,
        .team_bits = pxe_log2(team),
        .width_bits = pxe_log2(choice->width),
    };
    uint32_t blocks = (uint32_t)pxe_ceil_div(tasks * team, kernel->threads);
    return pxe_emit(sink, &(pxe_launch){.kernel = kernel, .arguments = arguments, .grid = {blocks}});
}
