#include "map/passes.h"

#include "map/tiling.h"

enum {
    FEWEST_PER_SM = 1024, /* elements, under which scattered stores cost less than a launch */
    GOOD_RUN_BYTES = 32,  /* stores of whole sectors */
};

/* Sets of outputs, with a bit for each. */
typedef struct {
    uint32_t wanted;
    uint32_t turned;   /* they run another way than the leader */
    uint32_t in_place; /* they overwrite an input */
} outputs;

static outputs sort_outputs(const pxe_map_problem *problem, const pxe_layout *layout)
{
    outputs found = {0, 0, 0};
    const pxe_operand *operands = problem->operands;
    for (int y = 0; operands[y].written; y++) {
        if (!pxe_map_is_tensor(&problem->sources[y])) continue;
        found.wanted |= 1U << y;
        if (pxe_map_shared_axes_before_turn(layout, y, GOOD_RUN_BYTES) >= 0) found.turned |= 1U << y;
        for (int x = y + 1; x < layout->operand_count; x++)
            if (operands[x].tensor && pxe_has_address(&operands[y]) && operands[x].low == operands[y].low)
                found.in_place |= 1U << y;
    }
    return found;
}

typedef struct {
    int64_t fewest; /* elements in a problem that may take several passes */
    pxe_map_pass_visitor *visit;
    void *context;
} visitor;

static pxe_map_problem with_outputs(const pxe_map_problem *problem, uint32_t chosen, pxe_map_source *sources)
{
    for (int k = 0; k < problem->op->argument_count; k++) {
        bool is_left_out = problem->operands[k].written && !(chosen >> k & 1);
        sources[k] = is_left_out ? (pxe_map_source){.mode = PXE_MAP_IMMEDIATE} : problem->sources[k];
    }
    pxe_map_problem pass = *problem;
    pass.sources = sources;
    pass.leader = __builtin_ctz(chosen);
    return pass;
}

static ptxelem_status visit_passes(const visitor *v, const pxe_map_problem *problem, bool is_last)
{
    pxe_layout layout;
    pxe_map_lay_out(&layout, problem);
    outputs all = {0, 0, 0};
    if (layout.rank > 1 && pxe_layout_count(&layout) >= v->fewest) all = sort_outputs(problem, &layout);

    /* Every pass reads the inputs, so only the last may overwrite any. */
    uint32_t late = all.in_place & all.turned ? all.turned : all.wanted ^ all.turned, early = all.wanted ^ late;
    if (!all.turned || all.in_place & early) return v->visit(problem, &layout, is_last, v->context);
    pxe_map_source sources[PXE_MAP_MAX_OPERANDS];
    pxe_map_problem part = with_outputs(problem, early, sources);
    PXE_TRY(visit_passes(v, &part, false));
    part = with_outputs(problem, late, sources);
    return visit_passes(v, &part, is_last);
}

ptxelem_status pxe_map_visit_passes(const pxe_sink *sink, const pxe_map_problem *problem, pxe_map_pass_visitor *visit,
                                    void *context)
{
    int64_t fewest = (int64_t)FEWEST_PER_SM * sink->device->multiprocessors;
    return visit_passes(&(visitor){fewest, visit, context}, problem, true);
}
