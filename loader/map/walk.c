#include "map/walk.h"

#include <string.h>

_Static_assert((int)PXE_MAP_MAX_OPERANDS <= (int)PXE_MAX_OPERANDS, "a layout holds all operands of a map");

const pxe_axis_order pxe_map_in_order = {{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}};

void pxe_map_lay_out(pxe_layout *layout, const pxe_map_problem *problem)
{
    pxe_layout_start(layout, problem->operands[problem->leader].tensor);
    for (int k = 0; k < problem->op->argument_count; k++)
        pxe_layout_add(layout, pxe_map_is_tensor(&problem->sources[k]) ? problem->operands[k].tensor : NULL);
    pxe_layout_simplify(layout, problem->leader);
}

void pxe_map_place_sources(pxe_map_strided *arguments, const pxe_map_problem *problem, const pxe_layout *piece)
{
    arguments->count = (uint32_t)pxe_layout_count(piece);
    for (int k = 0; k < problem->op->argument_count; k++) {
        arguments->sources[k] = problem->sources[k];
        if (pxe_map_is_tensor(&problem->sources[k])) arguments->sources[k].value = piece->operands[k].address;
    }
}

/* Links the terms of walk k, from the last. A later one that an earlier walk has too is stored once. */
static void link_terms(pxe_map_strided *arguments, int k, pxe_map_term *terms, int count)
{
    size_t stored = 0;
    for (int earlier = 0; earlier < k && count > 1; earlier++)
        stored = (size_t)pxe_max((int64_t)stored, arguments->walks[earlier].first_term.next / sizeof *terms);
    for (int n = count - 1; n > 0; n--) {
        size_t place = 0;
        while (place < stored && memcmp(&arguments->later_terms[place], &terms[n], sizeof *terms) != 0) place++;
        if (place == stored) arguments->later_terms[stored++] = terms[n];
        terms[n - 1].next = (uint16_t)((place + 1) * sizeof *terms);
    }
    arguments->walks[k].first_term = terms[0];
}

/* An axis that carries on where the one before it ended needs no term, so each operand merges axes for itself. */
static void describe_terms(pxe_map_strided *arguments, const pxe_layout *layout, int k, const pxe_axis_order *order)
{
    pxe_map_walk *walk = &arguments->walks[k];
    pxe_map_term terms[PTXELEM_MAX_RANK];
    int count = 0;
    int64_t period = 1, carried_on = 0;
    walk->step = 1;
    walk->row = INT32_MAX;
    terms[0] = (pxe_map_term){0};
    for (int position = 0; position < layout->rank; position++) {
        int axis = order->axes[position];
        int64_t extent = layout->extents[axis], stride = layout->operands[k].strides[axis];
        if (extent == 1) continue;
        if (period == 1) {
            walk->step = (int32_t)stride;
        } else if (stride != carried_on) {
            if (count == 0) walk->row = (uint32_t)period;
            /* The kernel's sum wraps at 32 bits, so a jump may too. */
            pxe_divisor by_period = pxe_divisor_for(period);
            terms[count++] =
                (pxe_map_term){by_period.magic, (int32_t)(uint32_t)(stride - carried_on), (uint16_t)by_period.shift, 0};
        }
        period *= extent;
        carried_on = stride * extent;
    }
    link_terms(arguments, k, terms, count);
}

void pxe_map_describe_elements(pxe_map_strided *arguments, const pxe_layout *layout, int k, const pxe_axis_order *order)
{
    describe_terms(arguments, layout, k, order);
    arguments->walks[k].origin = 0;
    arguments->sources[k].value = layout->operands[k].address;
}

/* Two inputs are often broadcast alike, a scale and a bias for example, and then the kernel finds their offsets once.
 */
static void describe_broadcast(pxe_map_strided *arguments, int k, const pxe_strides *operand, int64_t highest)
{
    pxe_map_walk *walk = &arguments->walks[k];
    arguments->sources[k].value = operand->address;
    walk->origin = 0;
    walk->ahead_limit = (uint32_t)pxe_max(highest + 1 - PXE_MAP_AHEAD_BYTES / operand->size, 0);
    walk->broadcasts = 1;
    while (--k >= 0 && !arguments->walks[k].broadcasts) continue;
    if (k >= 0 && memcmp(&arguments->walks[k].first_term, &walk->first_term, sizeof walk->first_term) == 0)
        walk->broadcasts = 2;
}

void pxe_map_describe_walk(pxe_map_strided *arguments, const pxe_layout *layout, int k, const pxe_axis_order *order,
                           int lanes)
{
    const pxe_strides *operand = &layout->operands[k];
    pxe_map_walk *walk = &arguments->walks[k];
    describe_terms(arguments, layout, k, order);

    int64_t lowest = 0, highest = 0;
    pxe_layout_reach(layout, k, &lowest, &highest);
    int64_t misalignment = (int64_t)(operand->address >> __builtin_ctzll((uint64_t)operand->size)) & (lanes - 1);
    int64_t first_aligned = lowest + (-(misalignment + lowest) & (lanes - 1));
    int64_t in_whole_vectors = (highest + 1 - first_aligned) & -(int64_t)lanes;
    arguments->sources[k].value = operand->address + (uintptr_t)(first_aligned * operand->size);
    walk->origin = (int32_t)-first_aligned;
    walk->wide_limit = walk->step == 1 || lanes == 1 ? (uint32_t)pxe_max(in_whole_vectors - lanes + 1, 0) : 0;
    bool is_dense = walk->step == 1 && !walk->first_term.magic;
    walk->dense_vectors = is_dense ? (uint32_t)pxe_max(in_whole_vectors, 0) >> __builtin_ctz((unsigned)lanes) : 0;
    if (walk->step == 0 && walk->row >= (uint32_t)lanes && lanes > 1)
        describe_broadcast(arguments, k, operand, highest);
}

/* A broadcast input is mostly in the cache, and many blocks that ask for one line at once wait for each other. */
bool pxe_map_may_prefetch(const pxe_map_problem *problem, const pxe_layout *layout, int k)
{
    for (int axis = 0; axis < layout->rank; axis++)
        if (layout->extents[axis] > 1 && layout->operands[k].strides[axis] == 0) return false;
    return pxe_map_is_tensor(&problem->sources[k]) && !problem->operands[k].written;
}

int pxe_map_count_terms(const pxe_layout *layout, int k, const pxe_axis_order *order)
{
    const int64_t *strides = layout->operands[k].strides;
    int terms = 0;
    for (const int *axis = order->axes + 1; axis < order->axes + layout->rank; axis++)
        terms += strides[axis[0]] != strides[axis[-1]] * layout->extents[axis[-1]];
    return terms;
}

int64_t pxe_map_contiguous_run(const pxe_layout *layout, int k, const pxe_axis_order *order)
{
    int64_t run = 1;
    for (int position = 0; position < layout->rank; position++) {
        int axis = order->axes[position];
        if (layout->extents[axis] > 1 && layout->operands[k].strides[axis] != run) break;
        run *= layout->extents[axis];
    }
    return run;
}

int64_t pxe_map_line_offsets(const pxe_layout *layout, int k, const pxe_axis_order *order, int64_t length)
{
    int64_t inside = 1, offsets = 0;
    for (int position = 0; position < layout->rank; position++) {
        int axis = order->axes[position];
        if (inside >= length && layout->extents[axis] > 1) offsets |= layout->operands[k].strides[axis];
        inside *= layout->extents[axis];
    }
    return offsets;
}

bool pxe_map_lines_are_aligned(const pxe_layout *layout, int k, const pxe_axis_order *order, int64_t length, int lanes)
{
    const pxe_strides *operand = &layout->operands[k];
    int64_t offsets = pxe_map_line_offsets(layout, k, order, length);
    return ((operand->address | (uintptr_t)(offsets * operand->size)) & (uintptr_t)(lanes * operand->size - 1)) == 0;
}
