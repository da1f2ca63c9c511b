#include "map/dense.h"

#include "tensor/dtype.h"

enum {
    LINE_VECTORS = 8, /* the leader's vectors start at a multiple of this, so that a warp covers whole cache lines */
};

bool pxe_map_is_one_run(const pxe_map_problem *problem)
{
    const pxe_operand *leader = &problem->operands[problem->leader];
    const ptxelem_tensor *y = leader->tensor;
    for (int k = problem->leader + 1; k < problem->op->argument_count; k++) {
        if (problem->operands[k].is_like_output || !pxe_map_is_tensor(&problem->sources[k])) continue;
        const ptxelem_tensor *x = problem->operands[k].tensor;
        if (problem->operands[k].count != leader->count) return false;
        for (int axis = 0; axis < x->rank; axis++)
            if (x->shape[axis] != 1 && x->strides[axis] != y->strides[axis + y->rank - x->rank]) return false;
    }
    return leader->is_packed;
}

bool pxe_map_is_dense(const pxe_layout *layout, const pxe_map_problem *problem)
{
    for (int k = 0; k < layout->operand_count; k++)
        if (pxe_map_is_tensor(&problem->sources[k]) && !pxe_layout_is_dense(layout, k)) return false;
    return true;
}

/* The tensor's address, in elements. */
static int64_t start_of(const pxe_map_problem *problem, const pxe_map_source *sources, int k)
{
    return (int64_t)(sources[k].value >> pxe_log2(pxe_dtypes[problem->row->types[k]].size));
}

/* Whether the tensors before argument `end` have their aligned vectors at the same indices. */
static bool are_in_step(const pxe_map_problem *problem, const pxe_map_source *sources, int end)
{
    int64_t leader = start_of(problem, sources, problem->leader), differences = 0;
    for (int k = problem->leader + 1; k < end; k++)
        if (pxe_map_is_tensor(&sources[k])) differences |= start_of(problem, sources, k) ^ leader;
    return (differences & (problem->row->lanes - 1)) == 0;
}

bool pxe_map_outputs_agree(const pxe_map_problem *problem, const pxe_map_source *sources)
{
    int outputs = 1;
    while (problem->operands[outputs].written) outputs++;
    return outputs == 1 || are_in_step(problem, sources, outputs);
}

/* A misaligned vector may be cut from the aligned ones around it, so there must be a vector's room at both ends. */
pxe_map_shares pxe_map_place_vectors(const pxe_map_problem *problem, const pxe_map_source *sources, int64_t count)
{
    int64_t lanes = problem->row->lanes, line = LINE_VECTORS * lanes;
    int64_t head = -start_of(problem, sources, problem->leader) & (line - 1);
    int64_t margin = are_in_step(problem, sources, problem->op->argument_count) ? 0 : lanes;
    if (head < margin) head += line;
    int64_t vectors = lanes > 1 ? pxe_max(count - head - margin, 0) >> pxe_log2(lanes) : 0;
    return (pxe_map_shares){(uint32_t)count, (uint32_t)head, (uint32_t)vectors, margin > 0};
}

int64_t pxe_map_count_slots(const pxe_map_shares *shares, int lanes)
{
    int64_t singles = shares->count - (int64_t)shares->vectors * lanes;
    return singles ? pxe_round_up(shares->vectors, WARP) + singles : shares->vectors;
}
