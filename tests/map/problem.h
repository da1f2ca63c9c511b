/* One elementwise call: describing its operands, running it, and checking every element against the reference. */
#ifndef TEST_MAP_PROBLEM_H
#define TEST_MAP_PROBLEM_H

#include "map/map.h"
#include "support/support.h"

/* Every operation of the catalog. */
extern const pxe_map_op *const map_ops[];
extern const int map_op_count;

typedef enum { AS_TENSOR, AS_IMMEDIATE, AS_ELEMENT, AS_OTHER_TYPE, AS_OUTPUT_ITSELF, LEFT_OUT } form;

typedef struct {
    form form;
    int64_t strides[PTXELEM_MAX_RANK]; /* over the problem's shape; 0 broadcasts */
    int64_t offset;
    bool conjugate;
} operand_plan;

typedef struct {
    const pxe_map_op *op;
    const pxe_map_row *row;
    int rank;
    int64_t shape[PTXELEM_MAX_RANK];
    operand_plan operands[PXE_MAP_MAX_OPERANDS];
    bool portable;
    ptxelem_strategy strategy; /* BLOCK at first, so that small tensors take the paths of large ones */
    const char *variant;       /* if set, the kernel that must be chosen: "flat", "strided" or "tiled" */
} problem;

/* Row-major, aligned tensors and immediate scalars. */
problem plain_problem(const pxe_map_op *op, const pxe_map_row *row, int rank, const int64_t *shape);

/* The same, for an operation by name, in the first row whose main type is `dtype`. */
problem named_problem(const char *name, ptxelem_dtype dtype, int rank, const int64_t *shape);

/* Stores an operand densely, with its axes in this order, slowest first. */
void store_in_order(problem *p, int k, const int *axes);

/* Gives one input or scalar a form at random, from those that it may have. */
void vary_form(problem *p, int k);

ptxelem_plan check_problem(const problem *p);

/* Runs problems of one operation as a single call on lists. Gives the number of launches. */
int64_t check_as_lists(const problem *problems, int count);

#endif
