/* Elementwise operations. The generator describes each with a pxe_map_op, and this code runs them all. */
#ifndef PXE_MAP_H
#define PXE_MAP_H

#include "core/run.h"
#include "map_arguments.h"

typedef enum { PXE_MAP_OUTPUT, PXE_MAP_INPUT, PXE_MAP_SCALAR } pxe_map_role;

/* Arguments with the same key have the same element type. T and U choose the row. */
typedef enum { PXE_MAP_KEY_T, PXE_MAP_KEY_U, PXE_MAP_KEY_MASK } pxe_map_key;

typedef struct {
    const char *name;
    uint8_t role;  /* a pxe_map_role */
    uint8_t key;   /* a pxe_map_key */
    bool optional; /* it may be NULL: an output is then not written, and a scalar has its default */
    double default_value;
} pxe_map_argument;

/* One choice of element types. The arrays hold a ptxelem_dtype per argument. */
typedef struct {
    uint8_t types[PXE_MAP_MAX_OPERANDS];           /* none: these types do not take the argument */
    uint8_t immediate_types[PXE_MAP_MAX_OPERANDS]; /* what the kernel takes an immediate as */
    uint8_t other_types[PXE_MAP_MAX_OPERANDS];     /* a second type that one value in memory may have, or none */
    uint8_t keys[2];                               /* T, and U or none */
    uint8_t accumulator;
    uint8_t lanes;        /* elements per thread */
    uint16_t table_words; /* of pxe_map_list.table that the list kernel takes */
    const pxe_kernel *flat, *strided, *tiled, *list;
} pxe_map_row;

typedef struct {
    const char *name;
    int argument_count, row_count;
    const pxe_map_argument *arguments; /* outputs, inputs, scalars */
    const pxe_map_row *rows;
} pxe_map_op;

/* The whole of a public elementwise function. */
ptxelem_status pxe_map(const pxe_map_op *op, const ptxelem_tensor *const *tensors, const ptxelem_options *options);

/* ---- The parts, for operations that are built on maps ---- */

/* pxe_map without lists and without pxe_report. A call that has no effect is checked, and launches nothing. */
ptxelem_status pxe_map_single(const pxe_map_op *op, const ptxelem_tensor *const *tensors, bool has_effect,
                              const ptxelem_options *options);

/* A checked call on single tensors. The caller provides both arrays, with an entry per argument. */
typedef struct {
    const pxe_map_op *op;
    const pxe_map_row *row;
    pxe_operand *operands;
    pxe_map_source *sources; /* a tensor's has the address of its element 0 */
    int leader;              /* the first output that is wanted */
    bool is_one_piece;       /* if that is known */
} pxe_map_problem;

/* Needs `op`, `sources` and each operand's tensor, and fills in the rest. */
ptxelem_status pxe_map_check(pxe_map_problem *problem, const ptxelem_options *options);

/* The same for a step of another operation, without looking for overlap: a dry pass's scratch has a made-up address. */
ptxelem_status pxe_map_check_step(pxe_map_problem *problem, const ptxelem_options *options);

/* The end of the first: types, shapes, overlap and the sources, once there are checked operands, a row and a leader. */
ptxelem_status pxe_map_describe(const pxe_map_problem *problem);

/* The body of a pxe_map_problem that is not empty. */
ptxelem_status pxe_map_emit(pxe_sink *sink, const void *context);

/* True only if its layout need not be split. */
bool pxe_map_is_one_piece(const pxe_map_problem *problem);

/* The launches of an operation with one output, which is not empty, and one input, as a step of another. */
ptxelem_status pxe_map_emit_step(pxe_sink *sink, const pxe_map_op *op, const ptxelem_tensor *y,
                                 const ptxelem_tensor *x);

/* The launches of a copy that is not empty. */
ptxelem_status pxe_map_emit_copy(pxe_sink *sink, const ptxelem_tensor *to, const ptxelem_tensor *from);

/* The launches that set a tensor, which is not empty, to zero. */
ptxelem_status pxe_map_emit_zeros(pxe_sink *sink, const ptxelem_tensor *y);

/* Takes scratch for a copy of `x` that is dense, with its axes in the order and the directions of the model's.
 * It is false, and takes none, if the budget has no room. */
bool pxe_map_take_copy(pxe_sink *sink, ptxelem_tensor *copy, const ptxelem_tensor *x, const ptxelem_tensor *model);

static inline bool pxe_map_is_tensor(const pxe_map_source *source)
{
    return (source->mode & PXE_MAP_OTHER) == PXE_MAP_TENSOR;
}

#endif
