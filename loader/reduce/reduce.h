/* Reductions. The generator describes each with a pxe_reduction, and this code runs them all. */
#ifndef PXE_REDUCE_H
#define PXE_REDUCE_H

#include "core/run.h"
#include "reduce/axes.h"

typedef struct {
    const pxe_kernel *kernel;
    uint8_t lanes;    /* elements in one load */
    uint8_t depth;    /* loads that a thread has in flight: a batch */
    uint8_t resident; /* blocks that a multiprocessor holds at once, at least */
    uint8_t held;     /* batches that a thread may load at once */
} pxe_reduce_variant;

/* The kernels of one element type. templates/reduce says what each does. */
typedef struct {
    uint8_t partial_bytes; /* of a state in scratch */
    pxe_reduce_variant rows, columns, skewed, gather, merge, staged, few;
} pxe_reduce_cell;

typedef struct {
    uint8_t dtype;        /* of x */
    uint8_t narrow, wide; /* the types that an output may have */
    uint8_t accumulator;
    bool needs_elements; /* an empty axis has no result */
    bool adds_narrow;    /* the narrow type has an atomic add */
    const pxe_reduce_cell *cell;
    uint64_t keep, flip, bias; /* as in pxe_reduce_constants */
} pxe_reduce_row;

typedef struct {
    bool indexed; /* the second output is indices */
    bool divides; /* by the number of elements, less the correction */
    bool adds;    /* to the output, atomically */
    int row_count;
    const pxe_reduce_row *rows;
} pxe_reduction;

enum { PXE_REDUCE_OUTPUTS = 2 };

typedef struct {
    const pxe_reduction *op;
    const ptxelem_tensor *outputs[PXE_REDUCE_OUTPUTS];
    const char *names[PXE_REDUCE_OUTPUTS]; /* NULL where the function has no such argument */
    const ptxelem_tensor *x;
    const ptxelem_axes *axes;
    double correction;
    const ptxelem_tensor *partner; /* of a paired reduction, where it and x are vectors of one type and length */
} pxe_reduce_call;

/* The whole of a public function, but for pxe_report. */
ptxelem_status pxe_reduce(const pxe_reduce_call *call, const ptxelem_options *options);

/* A checked call with at least one result. */
typedef struct {
    const pxe_reduction *op;
    const pxe_reduce_cell *cell;
    const ptxelem_tensor *x, *partner;
    pxe_axis_set axes;
    int64_t length;                             /* elements in a result */
    ptxelem_tensor outputs[PXE_REDUCE_OUTPUTS]; /* at the rank of x */
    pxe_reduce_delivery delivery;
    pxe_reduce_constants constants;
} pxe_reduce_problem;

/* The body of a problem. */
ptxelem_status pxe_reduce_emit(pxe_sink *sink, const void *problem);

#endif
