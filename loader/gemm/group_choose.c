/* Whether the members of a group share a launch, and of which kernel. */
#include <math.h>
#include <string.h>

#include "gemm/choose.h"

enum { REMEMBERED_GROUPS = 4, MOST_COPIES = 256 };

static double volume_of(const pxe_gemm_shape *shape)
{
    return (double)shape->entries * (double)(shape->a.rows + 64) * (double)(shape->b.rows + 64) *
           (double)(shape->k + 64);
}

/* Each member counts as its part of a batch of its like that is as large as the group. The launch also lasts as long as
 * any one of them would alone. The Hopper loop deals its items out in turn, so a block with a long one has no fewer. */
static double estimate_launch(const pxe_sink *sink, const pxe_gemm_shape *shapes, int count, double volume,
                              const pxe_gemm_variant *v)
{
    double clocks = 0, longest = 0, items = 0, item_clocks = 0, longest_item = 0;
    for (const pxe_gemm_shape *s = shapes; s < shapes + count; s++) {
        int64_t copies = llround(fmin(volume / volume_of(s), MOST_COPIES));
        pxe_gemm_shape batch = *s;
        batch.entries *= copies;
        batch.a.entries *= copies;
        batch.b.entries *= copies;
        pxe_gemm_choice alone, together;
        if (!pxe_gemm_choose_member(&alone, sink, s, v) || !pxe_gemm_choose_member(&together, sink, &batch, v))
            return INFINITY;
        clocks += together.clocks / (double)copies;
        longest = fmax(longest, alone.clocks);
        double item = together.clocks / (double)pxe_ceil_div(together.whole, together.slots);
        items += (double)alone.whole;
        item_clocks += (double)alone.whole * item;
        longest_item = fmax(longest_item, item);
    }
    if (v->loop == PXE_GEMM_HOPPER) clocks += longest_item - item_clocks / items;
    return fmax(clocks, longest);
}

static const pxe_gemm_variant *search_for_group(const pxe_sink *sink, const pxe_gemm_shape *shapes, int count)
{
    /* To search for each problem would take longer than to run it, so their times are taken to lie on a line between
     * those of the smallest and the largest. */
    const pxe_gemm_shape *smallest = shapes, *largest = shapes;
    double volume = 0;
    for (const pxe_gemm_shape *s = shapes; s < shapes + count; s++) {
        volume += volume_of(s);
        if (volume_of(s) < volume_of(smallest)) smallest = s;
        if (volume_of(s) > volume_of(largest)) largest = s;
    }
    pxe_gemm_choice small, c;
    if (pxe_gemm_choose(&small, sink, smallest, NULL) != PTXELEM_OK) return NULL;
    if (pxe_gemm_choose(&c, sink, largest, NULL) != PTXELEM_OK) return NULL;
    double slope = (c.clocks - small.clocks) / fmax(volume_of(largest) - volume_of(smallest), 1);
    double least = count * small.clocks + slope * (volume - count * volume_of(smallest));

    const pxe_gemm_variant *best = NULL;
    for (const pxe_gemm_variant *v = pxe_gemm_variants; v < pxe_gemm_variants + pxe_gemm_variant_count; v++) {
        if (!v->is_grouped) continue;
        double clocks = estimate_launch(sink, shapes, count, volume, v);
        if (clocks < least) best = v;
        least = fmin(least, clocks);
    }
    return best;
}

const pxe_gemm_variant *pxe_gemm_choose_group(const pxe_sink *sink, const pxe_gemm_shape *shapes, int count)
{
    static _Thread_local struct answer {
        int count;
        pxe_gemm_circumstances given;
        pxe_gemm_shape shapes[PXE_GEMM_GROUP];
        const pxe_gemm_variant *variant;
    } answers[REMEMBERED_GROUPS];
    static _Thread_local uint32_t searches;

    if (count < 2) return NULL;
    pxe_gemm_circumstances given = pxe_gemm_circumstances_of(sink);
    size_t bytes = (size_t)count * sizeof *shapes;
    for (const struct answer *a = answers; a < answers + REMEMBERED_GROUPS; a++)
        if (a->count == count && memcmp(a->shapes, shapes, bytes) == 0 && memcmp(&a->given, &given, sizeof given) == 0)
            return a->variant;

    struct answer *oldest = &answers[searches++ % REMEMBERED_GROUPS];
    oldest->count = count;
    oldest->given = given;
    memcpy(oldest->shapes, shapes, bytes);
    return oldest->variant = search_for_group(sink, shapes, count);
}
