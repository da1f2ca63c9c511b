/* Branches, exits, barriers and dependent launch. */
#include "ptxsim/ops/ops.h"

static void meet(warp *w, const instruction *in, bool has_count, bool waits)
{
    unsigned lane = first_lane(w->live);
    uint64_t id = lane_of(source(w, in, 0), lane);
    if (id >= BARRIER_COUNT) fault(w, lane, FAULT_OTHER, "there is no barrier %u", (unsigned)id);
    if (in->destination_count) {
        barrier *at = &w->block->barriers[id];
        at->voters += (uint32_t)__builtin_popcount(w->live);
        at->votes += (uint32_t)__builtin_popcount(true_lanes(w, in->sources[in->source_count - 1], w->live));
    }
    arrive(w, (unsigned)id, has_count ? (uint32_t)lane_of(source(w, in, 1), lane) : 0, waits);
}

WHOLE(branch_by_index)
{
    uint32_t first = (uint32_t)in->offsets[0] + 1;
    uint32_t count = (uint32_t)w->block->launch->kernel->code.at[first - 1].offsets[0] - first;
    EACH_LANE (lane, mask) {
        uint32_t index = (uint32_t)lane_of(source(w, in, 0), lane);
        if (index >= count) fault(w, lane, FAULT_OTHER, "branches to target %u of %u", index, count);
        w->next[lane] = first + index;
    }
}

WHOLE(wait_for_all) { meet(w, in, false, true); }
WHOLE(wait_for_some) { meet(w, in, true, true); }
WHOLE(pass_barrier) { meet(w, in, true, false); }
WHOLE(synchronise_warp) { w->seen[w->agent] = w->time; }
WHOLE(await_grid) { w->waited |= mask; }
WHOLE(admit_grid) { w->admitted |= mask; }
WHOLE(trap) { fault(w, first_lane(mask), FAULT_OTHER, "trap"); }

#define BARRIERS(opcode, aligned)                                                                                      \
    {opcode " cta~ sync" aligned, "u", .whole = wait_for_all, .traits = GATHERS_WARP | NO_RESULT},                     \
        {opcode " cta~ sync" aligned, "uu", .whole = wait_for_some, .traits = GATHERS_WARP | NO_RESULT},               \
        {opcode " cta~ arrive" aligned, "uu", .whole = pass_barrier, .traits = GATHERS_WARP | NO_RESULT},              \
        {opcode " cta~ red popc" aligned " u32", "t=up", .whole = wait_for_all, .traits = GATHERS_WARP},               \
        {opcode " cta~ red popc" aligned " u32", "t=uup", .whole = wait_for_some, .traits = GATHERS_WARP},             \
        {opcode " cta~ red and|or" aligned " pred", "t=up", .whole = wait_for_all, .traits = GATHERS_WARP},            \
    {                                                                                                                  \
        opcode " cta~ red and|or" aligned " pred", "t=uup", .whole = wait_for_some, .traits = GATHERS_WARP             \
    }

const row flow_rows[] = {
    {"bra uni?", "l", .traits = BRANCHES | NO_RESULT},
    {"brx idx uni?", "ul", .whole = branch_by_index, .traits = BRANCHES | NO_RESULT},
    {"ret uni?", "", .traits = EXITS | NO_RESULT},
    {"exit", "", .traits = EXITS | NO_RESULT},
    {"trap", "", .whole = trap, .traits = NO_RESULT},
    {"nanosleep u32", "t", .traits = NO_RESULT},
    BARRIERS("bar", ""),
    BARRIERS("barrier", " aligned~"),
    {"bar warp sync", "M", .whole = synchronise_warp, .traits = GATHERS_MEMBERS | NO_RESULT},
    {"griddepcontrol wait", "", .whole = await_grid, .traits = AWAITS_GRID | NO_RESULT},
    {"griddepcontrol launch_dependents", "", .whole = admit_grid, .traits = NO_RESULT},
    {0},
};
