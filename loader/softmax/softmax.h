/* Operations that reduce each row to a small state, then map the row with that state. */
#ifndef PXE_SOFTMAX_H
#define PXE_SOFTMAX_H

#include "core/run.h"
#include "reduce/axes.h"
#include "softmax_arguments.h"

typedef struct {
    const pxe_kernel *kernel;
    int lanes;       /* elements in a vector */
    int slots;       /* vectors in a strip */
    int input_bytes; /* of one vector of each input */
} pxe_softmax_variant;

/* One choice of element types. Only `rows` and `strided` always have a kernel. */
typedef struct {
    ptxelem_dtype input_type, output_type, accumulator;
    int state_bytes;                /* of one row */
    bool has_dear_finish;           /* each thread of a team spends long on the finished state */
    pxe_softmax_variant rows;       /* rows that are contiguous in the output */
    pxe_softmax_variant tiles;      /* short rows that lie end to end */
    pxe_softmax_variant short_rows; /* rows of one axis that fit a block's registers */
    pxe_softmax_variant warp8;      /* contiguous rows that fit a warp's, with 8 slots */
    pxe_softmax_variant warp16;     /* and with 16 */
    pxe_softmax_variant columns;    /* rows that lie side by side, in aligned vectors */
    pxe_softmax_variant strided;    /* anything */
} pxe_softmax_cell;

typedef struct {
    const char *name;
    int tensor_count;
    const char *tensor_names[PXE_SOFTMAX_MAX_TENSORS]; /* the output first */
    int cell_count;
    const pxe_softmax_cell *cells;
} pxe_softmax_op;

/* A checked call that is not empty. Both layouts are simplified, with the first output leading. Their operands are
 * the outputs, the inputs, and then any that have one element for each row. */
typedef struct {
    const pxe_softmax_cell *cell;
    pxe_level2_scalar scale;
    int output_count, tensor_count; /* the second counts outputs and inputs */
    bool maps;                      /* false if the outputs only stand in for ones that are not wanted */
    bool adds_rows;                 /* so several blocks need a further launch */
    pxe_layout kept, reduced;
} pxe_softmax_problem;

ptxelem_status pxe_softmax(const pxe_softmax_op *op, const ptxelem_tensor *const *tensors, const ptxelem_axes *axes,
                           const ptxelem_tensor *scale, const ptxelem_options *options);

/* The body of the operation. */
ptxelem_status pxe_softmax_emit(pxe_sink *sink, const void *problem);

/* A problem, and the tensors that it is laid out from. */
typedef struct {
    pxe_softmax_problem problem;
    const ptxelem_tensor *tensors[PXE_SOFTMAX_MAX_TENSORS];
    int count;
    pxe_axis_set set;
} pxe_softmax_call;

void pxe_softmax_lay_out(pxe_softmax_call *call);

/* The same body for a call, after copying any inputs that run another way than the output. */
ptxelem_status pxe_softmax_emit_call(pxe_sink *sink, const void *context);

#endif
