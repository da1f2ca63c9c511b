/* The barriers of a block and of a cluster. They count whole warps, as the hardware does. */
#include "ptxsim/machine/machine.h"

/* What bar.red gives. */
static uint64_t tally(const barrier *at, const form *f)
{
    return f->operation == OP_AND ? at->votes == at->voters : f->operation == OP_OR ? at->votes != 0 : at->votes;
}

static void release_if_full(block *b, barrier *at)
{
    uint32_t threads = (uint32_t)__builtin_popcount(at->arrived) * WARP_SIZE;
    if (!at->arrived || (at->expected ? threads < at->expected : (b->live & ~at->arrived) != 0)) return;
    for (unsigned i = 0; i < b->warp_count && !at->expected; i++)
        if (!b->warps[i].live) at->seen[b->warps[i].agent] = UINT32_MAX;
    EACH_LANE (index, at->waiting) {
        warp *w = &b->warps[index];
        learn(b, w->seen, at->seen);
        if (w->at->destination_count) write_same(w, w->at->destinations[0], w->live, tally(at, w->at->form));
    }
    b->waiting &= ~at->waiting;
    at->arrived = at->waiting = at->voters = at->votes = 0;
}

void arrive(warp *w, unsigned id, uint32_t threads, bool waits)
{
    block *b = w->block;
    barrier *at = &b->barriers[id];
    unsigned lane = first_lane(w->live);
    if (threads % WARP_SIZE) fault(w, lane, FAULT_OTHER, "a barrier for %u threads; expected whole warps", threads);
    if (at->arrived && at->expected != threads)
        fault(w, lane, FAULT_OTHER, "barrier %u is for %u threads here, but for %u in another warp", id, threads,
              at->expected);
    if (at->arrived >> w->index & 1) fault(w, lane, FAULT_OTHER, "arrives at barrier %u twice", id);
    if (!at->arrived) clear_clock(b, at->seen);
    at->expected = threads;
    at->arrived |= lane_bit(w->index);
    if (waits) at->waiting |= lane_bit(w->index);
    b->waiting |= at->waiting;
    w->seen[w->agent] = w->time;
    learn(b, at->seen, w->seen);
    release_if_full(b, at);
}

static void release_cluster_if_full(cluster *c)
{
    bool has_arrivals = false;
    for (const block *b = c->blocks; b < c->blocks + c->size; b++) {
        EACH_LANE (index, b->live) {
            if (b->warps[index].cluster_arrivals == c->phase) return;
            has_arrivals = true;
        }
    }
    if (!has_arrivals) return;
    c->phase++;
    learn(c->blocks, c->completed, c->gathered);
    for (unsigned rank = 0; rank < c->size; rank++) wake(&c->blocks[rank]);
}

void release_barriers(block *b)
{
    for (unsigned id = 0; id < BARRIER_COUNT; id++) release_if_full(b, &b->barriers[id]);
    release_cluster_if_full(b->cluster);
}
