/* The pointwise losses. Each is a map whose outputs are the gradients and the unreduced loss, with a sum on top. */
#ifndef PXE_LOSS_POINTWISE_H
#define PXE_LOSS_POINTWISE_H

#include "loss/params.h"
#include "loss/total.h"
#include "map/walk.h"

/* Losses that share kernels. The arguments are the gradients, the loss, the inputs, the weights and `incoming`. */
typedef struct {
    pxe_map_op map;
    int loss;           /* its number among the arguments; the next is the input that gives the shape */
    int first_optional; /* the first weight, or else `incoming` */
    int storing_turns;  /* the most for a block of the flat kernel that stores */

    /* With two gradients: how to sum the second where its input is broadcast. */
    struct {
        ptxelem_status (*emit)(pxe_sink *sink, const void *problem);
        int input;
        const pxe_kernel *const *kernels; /* for each row */
    } fold;
} pxe_loss_group;

typedef struct {
    const pxe_loss_group *group;
    pxe_loss_takes takes;
    uint32_t formula; /* its number in the group's kernels. A flag other than FULL selects the next. */
    size_t parameter; /* the offset in pxe_loss_settings of the number that it takes, or 0 */
} pxe_loss_kind;

/* The whole of a public function, but for pxe_report. There is a tensor for each argument. */
ptxelem_status pxe_loss_pointwise(const pxe_loss_kind *kind, const ptxelem_tensor *const *tensors,
                                  const ptxelem_loss_params *params, const ptxelem_options *options);

/* A checked call. The map has only the outputs with an element for each index; if there are none, an input leads. */
typedef struct {
    const pxe_loss_group *group;
    pxe_map_problem map;
    pxe_loss_formula formula;
    const ptxelem_tensor *total;  /* a reduced loss, or NULL */
    double divisor;               /* of that */
    const ptxelem_tensor *folded; /* the gradient of a broadcast input, or NULL */
} pxe_loss_problem;

/* The bodies of a problem without and with a folded gradient. */
ptxelem_status pxe_loss_emit(pxe_sink *sink, const void *problem);
ptxelem_status pxe_loss_emit_folded(pxe_sink *sink, const void *context);

/* ---- What the two bodies share ---- */

typedef struct {
    pxe_sink *sink;
    const pxe_loss_problem *problem;
    pxe_loss_destination to; /* of the next piece's sum */
    const void *context;
} pxe_loss_pieces;

/* Visits the pieces of the problem's layout with a pxe_loss_pieces, and adds their sums. An empty problem has none. */
ptxelem_status pxe_loss_emit_pieces(pxe_sink *sink, const pxe_loss_problem *problem, const pxe_layout *layout,
                                    pxe_piece_visitor *visit, const void *context);

/* Completes the arguments of a piece's launch, makes it, and adds its blocks' sums. */
ptxelem_status pxe_loss_emit_summed(pxe_loss_pieces *pieces, const pxe_launch *launch,
                                    pxe_loss_pointwise_arguments *arguments);

#endif
