/* Describing a layout to the strided and tiled kernels. */
#ifndef PXE_MAP_WALK_H
#define PXE_MAP_WALK_H

#include "map/map.h"
#include "tensor/layout.h"

/* The layout's axes in the order in which an operand is indexed, fastest first. */
typedef struct {
    int axes[PTXELEM_MAX_RANK];
} pxe_axis_order;

extern const pxe_axis_order pxe_map_in_order;

/* Describes operand k to threads that take single elements. For this and the next, the walks start as zeros, and the
 * operands come in turn. */
void pxe_map_describe_elements(pxe_map_strided *arguments, const pxe_layout *layout, int k,
                               const pxe_axis_order *order);

/* Describes operand k, and sets the source's address to the aligned one that the offsets count from. */
void pxe_map_describe_walk(pxe_map_strided *arguments, const pxe_layout *layout, int k, const pxe_axis_order *order,
                           int lanes);

/* Whether operand k is an input that is not broadcast. */
bool pxe_map_may_prefetch(const pxe_map_problem *problem, const pxe_layout *layout, int k);

/* The bitwise or of operand k's strides from one line of `length` indices to another. */
int64_t pxe_map_line_offsets(const pxe_layout *layout, int k, const pxe_axis_order *order, int64_t length);

/* Whether every line of `length` indices starts on a vector boundary of the operand. */
bool pxe_map_lines_are_aligned(const pxe_layout *layout, int k, const pxe_axis_order *order, int64_t length, int lanes);

/* The simplified layout of a problem, with an operand for each argument. */
void pxe_map_lay_out(pxe_layout *layout, const pxe_map_problem *problem);

/* Sets the count and the sources for one piece of the problem's layout. */
void pxe_map_place_sources(pxe_map_strided *arguments, const pxe_map_problem *problem, const pxe_layout *piece);

/* Of operand k's walk. */
int pxe_map_count_terms(const pxe_layout *layout, int k, const pxe_axis_order *order);

/* How many indices, in that order, operand k takes before its first gap. */
int64_t pxe_map_contiguous_run(const pxe_layout *layout, int k, const pxe_axis_order *order);

#endif
