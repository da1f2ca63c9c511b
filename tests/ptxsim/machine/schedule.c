/* Gives the blocks of a cluster and their warps their turns, in an order that the seed picks, and finds deadlocks. */
#include "ptxsim/machine/machine.h"

enum { MAX_TIMEOUTS = 64 };

static uint32_t ready_warps(const block *b) { return b->live & ~b->waiting & ~b->idle; }

static unsigned pick(uint32_t choices, uint64_t random)
{
    for (uint64_t skipped = random % (unsigned)__builtin_popcount(choices); skipped; skipped--) choices &= choices - 1;
    return first_lane(choices);
}

static unsigned stuck_lane(const warp *w) { return first_lane(w->asleep ? w->asleep : w->live); }

/* Tells of one warp for each place at which some wait. */
static _Noreturn void report_deadlock(cluster *c)
{
    char places[900] = "";
    const warp *first = NULL, *last = NULL;
    for (block *b = c->blocks; b < c->blocks + c->size; b++) {
        EACH_LANE (index, b->live) {
            warp *w = &b->warps[index];
            const mbarrier *m = w->asleep ? w->awaited : NULL;
            if (w->asleep) w->at = &b->launch->kernel->code.at[w->next[stuck_lane(w)]];
            if (last && last->at == w->at && last->awaited == w->awaited) continue;
            last = w;
            if (!first) first = w;
            size_t used = strlen(places);
            snprintf(places + used, sizeof places - used, "; thread %u of rank %u is at line %u",
                     thread_of(w, stuck_lane(w)), b->rank, line_number(b->launch->kernel->program, w->at->position));
            used = strlen(places);
            if (m)
                snprintf(places + used, sizeof places - used,
                         ", where phase %u of the mbarrier at %#x lacks %u arrivals and %d bytes", m->time - 1,
                         m->address, m->pending, m->bytes);
        }
    }
    fault(needed((void *)first), stuck_lane(first), FAULT_OTHER, "waits at a barrier that can never fill%s", places);
}

/* A try_wait gives up in the end, and its thread may have other work. */
static void time_out(cluster *c)
{
    uint32_t timeouts = c->timeouts;
    if (timeouts == MAX_TIMEOUTS) report_deadlock(c);
    for (block *b = c->blocks; b < c->blocks + c->size; b++) {
        EACH_LANE (index, b->idle) b->warps[index].has_timed_out = true;
        wake(b);
    }
    c->timeouts = timeouts + 1;
}

/* The block's shared memory goes to another when its last warp exits. */
static void check_copies_over(const warp *last)
{
    const block *b = last->block;
    for (const mbarrier *m = b->mbarriers; m < b->mbarriers + b->mbarrier_count; m++) {
        bool is_over = !m->copied;
        for (unsigned i = 0; i < b->warp_count; i++) is_over |= m->copied < b->warps[i].seen[m->agent];
        if (!is_over)
            fault(last, 0, FAULT_OTHER, "the block exits without waiting for a copy with the mbarrier at %#x",
                  m->address);
    }
}

static void take_turn(block *b)
{
    uint64_t choice = next_random(b);
    warp *w = &b->warps[pick(ready_warps(b), choice)];
    run_warp(w, UINT64_C(32) << (choice >> 61));
    if (!w->live) {
        b->live &= ~lane_bit(w->index);
        release_barriers(b);
        if (!b->live) check_copies_over(w);
    } else if (b->steps > machine.step_limit) {
        fault(w, first_lane(w->live), FAULT_TIMEOUT, "the block has passed the step limit");
    }
}

/* A block has up to 128 turns in a row, so that blocks drift apart. */
void run_cluster(cluster *c)
{
    for (;;) {
        uint32_t live = 0, ready = 0;
        for (unsigned rank = 0; rank < c->size; rank++) {
            live |= c->blocks[rank].live;
            if (ready_warps(&c->blocks[rank])) ready |= lane_bit(rank);
        }
        if (!live) return;
        if (!ready) {
            time_out(c);
            continue;
        }
        uint64_t choice = next_random(c->blocks);
        block *b = &c->blocks[pick(ready, choice)];
        for (unsigned turns = 1U << (choice >> 61); turns && ready_warps(b); turns--) take_turn(b);
    }
}
