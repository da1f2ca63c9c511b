/* A pointwise loss with the gradient of a broadcast input, such as one variance for each row. A few threads share
 * each element of that gradient. Their sums go to scratch, a reduction adds them, and a cast stores the result. */
#include <stdlib.h>
#include <string.h>

#include "loss/pointwise.h"
#include "reduce/reduce.h"
#include "tensor/dtype.h"

enum {
    THREADS_PER_SM = 2048, /* an element gets more shares until there are this many */
    SHORTEST_SHARE = 4,    /* indices */
    LONGEST_SHARE = 256,   /* they are added one after another */
};

extern const pxe_reduction pxe_reduction_sum;
extern const pxe_map_op pxe_map_cast;

typedef struct {
    int64_t elements, shares; /* there is a partial sum for each pair */
    bool shares_are_inner;    /* in scratch, and among the threads */
} sharing;

/* Whether the gradient is broadcast along the axis on which x moves least. */
static bool folds_fastest_axis(const ptxelem_tensor *x, const ptxelem_tensor *gradient)
{
    int fastest = -1;
    for (int axis = 0; axis < x->rank; axis++)
        if (x->shape[axis] > 1 && (fastest < 0 || llabs(x->strides[axis]) < llabs(x->strides[fastest]))) fastest = axis;
    int own = fastest - (x->rank - gradient->rank);
    return own < 0 || gradient->shape[own] == 1;
}

static sharing share_out(const pxe_sink *sink, const pxe_operand *x, const ptxelem_tensor *gradient)
{
    sharing s = {.elements = 1, .shares_are_inner = folds_fastest_axis(x->tensor, gradient)};
    for (int axis = 0; axis < gradient->rank; axis++) s.elements *= gradient->shape[axis];
    int64_t length = x->count / s.elements;
    int64_t wanted = pxe_max((int64_t)THREADS_PER_SM * sink->device->multiprocessors / s.elements,
                             pxe_max(length / LONGEST_SHARE, s.shares_are_inner ? WARP : 1));
    s.shares = pxe_min(pxe_min(wanted, pxe_ceil_div(length, SHORTEST_SHARE)), pxe_max(PXE_INDEX_LIMIT / s.elements, 1));
    return s;
}

static bool is_folded(const pxe_layout *layout, int gradient, int axis)
{
    return layout->operands[gradient].strides[axis] == 0;
}

static ptxelem_status emit_piece(const pxe_layout *piece, void *context)
{
    pxe_loss_pieces *pieces = context;
    const pxe_loss_group *group = pieces->problem->group;
    const pxe_map_problem *map = &pieces->problem->map;
    const sharing *s = pieces->context;
    int gradient = group->loss - 1, placed = 0;

    pxe_axis_order order;
    int64_t length = 1;
    for (int axis = 0; axis < piece->rank; axis++)
        if (is_folded(piece, gradient, axis)) length *= piece->extents[order.axes[placed++] = axis];
    for (int axis = 0; axis < piece->rank; axis++)
        if (!is_folded(piece, gradient, axis)) order.axes[placed++] = axis;

    pxe_loss_pointwise_arguments arguments;
    pxe_map_place_sources(&arguments.map, map, piece);
    memset(arguments.map.walks, 0, (size_t)map->op->argument_count * sizeof arguments.map.walks[0]);
    for (int k = 0; k < map->op->argument_count; k++)
        if (pxe_map_is_tensor(&map->sources[k])) pxe_map_describe_walk(&arguments.map, piece, k, &order, 1);

    int64_t elements = arguments.map.count / length, inner = s->shares_are_inner ? s->shares : elements;
    arguments.fold = (pxe_loss_fold){
        .length = (uint32_t)length,
        .shares = (uint32_t)s->shares,
        .threads = (uint32_t)(elements * s->shares),
        .inner = (uint32_t)inner,
        .by_inner = pxe_divisor_for(inner),
        .shares_are_inner = s->shares_are_inner,
        .adds = piece->operands[map->op->argument_count].address != 0,
        .share_bytes = (uint64_t)((s->shares_are_inner ? 1 : s->elements) * piece->operands[gradient].size),
    };
    const pxe_kernel *kernel = group->fold.kernels[map->row - map->op->rows];
    uint32_t blocks = (uint32_t)pxe_ceil_div(arguments.fold.threads, kernel->threads);
    return pxe_loss_emit_summed(pieces, &(pxe_launch){kernel, &arguments, .grid = {blocks}}, &arguments);
}

/* Runs the loss with the first share's partial sums in the place of the gradient. */
static ptxelem_status emit_shares(pxe_sink *sink, const pxe_loss_problem *given, const sharing *s, void *partials)
{
    int count = given->map.op->argument_count, gradient = given->group->loss - 1;
    ptxelem_tensor view =
        ptxelem_dense(partials, given->map.row->accumulator, given->folded->rank, given->folded->shape);
    for (int axis = 0; axis < view.rank && s->shares_are_inner; axis++) view.strides[axis] *= s->shares;

    pxe_operand operands[PXE_MAP_MAX_OPERANDS];
    pxe_map_source sources[PXE_MAP_MAX_OPERANDS];
    pxe_loss_problem problem = *given;
    problem.map.operands = memcpy(operands, given->map.operands, (size_t)count * sizeof operands[0]);
    problem.map.sources = memcpy(sources, given->map.sources, (size_t)count * sizeof sources[0]);
    operands[gradient].tensor = &view;
    sources[gradient].mode = PXE_MAP_TENSOR;
    pxe_layout layout;
    pxe_map_lay_out(&layout, &problem.map);

    /* One more operand, whose address stays 0 only in the pieces that start every folded axis. */
    pxe_strides *marker = &layout.operands[layout.operand_count++];
    *marker = (pxe_strides){.size = 1};
    for (int axis = 0; axis < layout.rank; axis++) marker->strides[axis] = is_folded(&layout, gradient, axis);
    return pxe_loss_emit_pieces(sink, &problem, &layout, emit_piece, s);
}

static ptxelem_status emit_sum(pxe_sink *sink, const ptxelem_tensor *sums, const sharing *s, const void *partials)
{
    const pxe_reduce_row *row = pxe_reduction_sum.rows;
    while (row->dtype != sums->dtype) row++;
    ptxelem_dtype dtype = (ptxelem_dtype)sums->dtype;
    ptxelem_tensor matrix =
        ptxelem_strided(partials, dtype, 2, (int64_t[]){s->elements, s->shares},
                        s->shares_are_inner ? (int64_t[]){s->shares, 1} : (int64_t[]){1, s->elements});
    return pxe_reduce_emit(sink, &(pxe_reduce_problem){
                                     .op = &pxe_reduction_sum,
                                     .cell = row->cell,
                                     .x = &matrix,
                                     .axes = 1U << 1,
                                     .length = s->shares,
                                     .outputs = {ptxelem_dense(sums->data, dtype, 2, (int64_t[]){s->elements, 1})},
                                     .delivery.modes = {PXE_REDUCE_WIDE},
                                     .constants = {row->keep, row->flip, row->bias, .divisor = 1},
                                 });
}

ptxelem_status pxe_loss_emit_folded(pxe_sink *sink, const void *context)
{
    const pxe_loss_problem *problem = context;
    const ptxelem_tensor *gradient = problem->folded;
    ptxelem_dtype accumulator = problem->map.row->accumulator;
    sharing s = share_out(sink, &problem->map.operands[problem->group->loss + 1], gradient);
    void *partials = (void *)pxe_loss_take_partials(sink, accumulator, s.elements * s.shares).address;
    ptxelem_tensor sums = ptxelem_dense((void *)pxe_loss_take_partials(sink, accumulator, s.elements).address,
                                        accumulator, gradient->rank, gradient->shape);

    PXE_TRY(s.shares ? emit_shares(sink, problem, &s, partials) : pxe_loss_emit(sink, problem));
    PXE_TRY(emit_sum(sink, &sums, &s, partials));
    PXE_TRY(pxe_map_emit_step(sink, &pxe_map_cast, gradient, &sums));
    sink->strategy = PTXELEM_STRATEGY_AUTO;
    return PTXELEM_OK;
}
