/* Steps a warp. The lanes that are furthest behind run first, so lanes that part meet again at the first instruction
 * that both reach. */
#include <fenv.h>

#include "ptxsim/machine/machine.h"

static uint64_t by_halves(const form *f, uint64_t a, uint64_t b, uint64_t c, uint64_t d)
{
    lane_function *half = f->row->lane;
    return (half(f, a & 0xffff, b & 0xffff, c & 0xffff, d) & 0xffff) | half(f, a >> 16, b >> 16, c >> 16, d) << 16;
}

static void compute(warp *w, const instruction *in, uint32_t mask)
{
    static const int host_modes[] = {FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};
    const form *f = in->form;
    lane_function *functions[] = {f->by_halves ? by_halves : f->row->lane, f->row->second};
    values a = source(w, in, 0), b = source(w, in, 1), c = source(w, in, 2), d = source(w, in, 3);
    bool differs = a.spread | b.spread | c.spread | d.spread;
    unsigned count = in->destination_count > 1 ? 2 : 1;
    uint64_t results[2][WARP_SIZE];

    if (f->rounding) fesetround(host_modes[f->rounding]);
    for (unsigned n = 0; n < count; n++) {
        lane_function *function = functions[n];
        EACH_LANE (lane, differs ? mask : 1)
            results[n][lane] = function(f, lane_of(a, lane), lane_of(b, lane), lane_of(c, lane), lane_of(d, lane));
    }
    if (f->rounding) fesetround(FE_TONEAREST);

    for (unsigned n = 0; n < count; n++) {
        if (differs)
            write_lanes(w, in->destinations[n], mask, results[n]);
        else
            write_same(w, in->destinations[n], mask, results[n][0]);
    }
}

static void check_sources(const warp *w, const instruction *in, uint32_t mask)
{
    uint32_t written = mask;
    for (unsigned n = 0; n < in->source_count; n++) written &= w->cells[in->sources[n]].written;
    if (written == mask) return;

    unsigned traits = in->form->row->traits, first = traits & SELECTS ? 2 : traits & SHUFFLES ? 1 : 0;
    for (unsigned n = first; n < in->source_count; n++) check_written(w, in->sources[n], mask);
    if (traits & SELECTS) {
        uint32_t chosen = true_lanes(w, in->sources[2], mask);
        check_written(w, in->sources[0], chosen);
        check_written(w, in->sources[1], mask & ~chosen);
    }
}

/* The lanes that must be at the instruction before it runs. */
static uint32_t awaited_lanes(const warp *w, const instruction *in, uint32_t mask)
{
    if (in->form->row->traits & GATHERS_WARP) return w->live;
    values members = source(w, in, in->source_count - 1U);
    uint64_t awaited = 0;
    EACH_LANE (lane, mask) {
        uint64_t own = lane_of(members, lane);
        if (!(own >> lane & 1)) fault(w, lane, FAULT_OTHER, "is not in its own member mask, %#x", (unsigned)own);
        awaited |= own;
    }
    return (uint32_t)awaited & w->live;
}

static void move_to(warp *w, uint32_t mask, uint32_t next)
{
    EACH_LANE (lane, mask) w->next[lane] = next;
}

static void leave(warp *w, uint32_t mask)
{
    if (w->block->launch->kernel->awaits_grid && mask & ~w->waited)
        fault(w, first_lane(mask & ~w->waited), FAULT_OTHER, "exits without griddepcontrol.wait");
    for (uint32_t i = 0; i < w->stores.count; i++)
        if (mask >> w->stores.at[i].lane & 1)
            fault(w, w->stores.at[i].lane, FAULT_OTHER, "exits without waiting for its bulk store");
    if (w->products.count) fault(w, first_lane(mask), FAULT_OTHER, "exits without waiting for its wgmma");
    w->live &= ~mask;
    w->stalled = 0; /* they may have waited for these lanes */
}

/* Runs the `active` lanes from `next` until they reach `stop`, part or wait. Returns the steps taken. */
static uint32_t run_together(warp *w, uint32_t active, uint32_t next, uint32_t stop)
{
    const instruction *code = w->block->launch->kernel->code.at;
    uint32_t start = next, threads = (uint32_t)__builtin_popcount(active);
    while (next < stop) {
        const instruction *in = w->at = &code[next++];
        const row *r = in->form->row;
        uint32_t mask = active;
        if (in->guard) {
            check_written(w, in->guard, active);
            mask = true_lanes(w, in->guard, active) ^ (in->guard_negated ? active : 0);
            if (!mask) continue;
        }
        check_sources(w, in, mask);
        if (r->lane) {
            compute(w, in, mask);
            continue;
        }

        if (r->traits & (GATHERS_MEMBERS | GATHERS_WARP)) {
            if (awaited_lanes(w, in, mask) & ~mask) {
                w->stalled |= mask;
                move_to(w, mask, next - 1);
                active &= ~mask;
                break;
            }
            w->time++;
        }
        if (r->traits & BRANCHES) move_to(w, mask, (uint32_t)in->offsets[0]);
        if (r->whole) r->whole(w, in, mask);
        if (w->asleep & mask) {
            move_to(w, w->asleep & mask, next - 1);
            active &= ~w->asleep;
            break;
        }
        if (r->traits & EXITS) leave(w, mask);
        if (r->traits & (BRANCHES | EXITS)) active &= ~mask;
        if (r->traits & (BRANCHES | EXITS) || w->block->waiting >> w->index & 1) break;
    }
    move_to(w, active, next);
    machine.instructions += (int64_t)(next - start) * threads;
    return next - start;
}

void fall_asleep(warp *w, uint32_t mask, const mbarrier *awaited)
{
    w->asleep |= mask;
    w->awaited = awaited;
}

void wake(block *b)
{
    for (unsigned i = 0; i < b->warp_count; i++) b->warps[i].asleep = 0;
    b->idle = b->cluster->timeouts = 0;
}

void run_warp(warp *w, uint64_t steps)
{
    block *b = w->block;
    for (uint64_t end = b->steps + steps; b->steps < end && w->live && !(b->waiting >> w->index & 1);) {
        uint32_t runnable = w->live & ~w->stalled & ~w->asleep;
        if (!runnable && w->asleep) {
            b->idle |= lane_bit(w->index);
            return;
        }
        if (!runnable) {
            w->at = &b->launch->kernel->code.at[w->next[first_lane(w->live)]];
            fault(w, first_lane(w->live), FAULT_OTHER, "waits for lanes of its warp that never come");
        }
        uint32_t next = UINT32_MAX, active = 0;
        EACH_LANE (lane, runnable) next = (uint32_t)smaller(next, w->next[lane]);
        uint64_t stop = next + end - b->steps;
        EACH_LANE (lane, w->live) {
            if (w->next[lane] == next) active |= lane_bit(lane);
            if (w->next[lane] > next) stop = smaller(stop, w->next[lane]);
        }
        w->stalled &= ~active;
        w->asleep &= ~active;
        b->steps += run_together(w, active, next, (uint32_t)stop);
    }
}
