/* Finds two accesses to a byte of shared memory, one of them a write, with no barrier between them. It goes by what
 * each warp has synchronised with, so a race shows whichever way the warps happened to run. */
#include "ptxsim/machine/machine.h"

void clear_clock(const block *b, uint32_t *seen) { memset(seen, 0, b->cluster->agents * sizeof *seen); }

void learn(const block *b, uint32_t *seen, const uint32_t *news)
{
    for (unsigned i = 0, count = b->cluster->agents; i < count; i++) seen[i] = seen[i] > news[i] ? seen[i] : news[i];
}

void publish(warp *w, uint32_t *seen)
{
    learn(w->block, seen, w->seen);
    seen[w->agent] = ++w->time;
}

static unsigned agent_of(stamp s) { return s.thread / WARP_SIZE; }

static bool is_ordered(stamp earlier, const accessor *by)
{
    if (earlier.time < by->seen[agent_of(earlier)] || !earlier.time) return true;
    if (earlier.access & by->now.access & ACCESS_STRONG) return true;
    if (earlier.thread == by->issued.thread) return earlier.time <= by->issued.time;
    /* A shuffle or a vote orders no write, but a read before it is over. */
    return agent_of(earlier) == agent_of(by->issued) && !(earlier.access & ACCESS_WRITE) &&
           earlier.time < by->issued.time;
}

/* The access under way. */
typedef struct {
    const warp *warp;
    unsigned lane;
    const accessor *by;
    uint64_t address;
} visit;

static _Noreturn void report(const visit *v, stamp earlier, const char *lack)
{
    const block *b = v->warp->block;
    unsigned rank = agent_of(earlier) / b->cluster->block_agents, agent = agent_of(earlier) % b->cluster->block_agents;
    char who[64];
    if (agent < b->warp_count)
        snprintf(who, sizeof who, "%sthread %u", earlier.access & ACCESS_ASYNC ? "a bulk store of " : "",
                 agent * WARP_SIZE + earlier.thread % WARP_SIZE);
    else if (agent < b->warp_count + group_count(b))
        snprintf(who, sizeof who, "a wgmma of warpgroup %u", agent - b->warp_count);
    else
        snprintf(who, sizeof who, "a copy with the mbarrier at %#x",
                 b->cluster->blocks[rank].mbarriers[agent - b->warp_count - group_count(b)].address);
    if (rank != b->rank) snprintf(who + strlen(who), sizeof who - strlen(who), " of rank %u", rank);
    fault(v->warp, v->lane, FAULT_OTHER, "race on shared memory: %s address %#x, which %s %s %s",
          v->by->now.access & ACCESS_WRITE ? "writes" : "reads", (unsigned)v->address, who,
          earlier.access & ACCESS_WRITE ? "wrote" : "read", lack);
}

static void check_history(const history *h, const visit *v, bool changes_nothing)
{
    unsigned access = v->by->now.access;
    if (h->write.access & ACCESS_IN_FLIGHT) report(v, h->write, "with a cp.async that has not landed");
    if (!is_ordered(h->write, v->by) && !changes_nothing) report(v, h->write, "with no barrier between");
    if (access & ACCESS_WRITE) {
        for (unsigned n = 0; n < COUNT(h->reads); n++)
            if (!is_ordered(h->reads[n], v->by)) report(v, h->reads[n], "with no barrier between");
    } else if (access & ACCESS_ASYNC && h->write.time && !(h->write.access & ACCESS_ASYNC) &&
               h->write.time >= v->warp->block->cluster->proxied[agent_of(h->write)]) {
        report(v, h->write, "with no fence.proxy.async between");
    }
}

static void record(history *h, const visit *v, bool changes_nothing)
{
    stamp now = v->by->now;
    if (!(now.access & ACCESS_LANDS)) check_history(h, v, changes_nothing);
    if (now.access & ACCESS_WRITE) {
        h->write = now;
        return;
    }
    bool keeps_second = agent_of(h->reads[0]) == agent_of(now) && agent_of(h->reads[1]) != agent_of(now) &&
                        !is_ordered(h->reads[1], v->by);
    if (h->reads[0].thread != now.thread && !keeps_second) h->reads[1] = h->reads[0];
    h->reads[0] = now;
}

void check_race_of(const warp *w, unsigned lane, uint64_t address, unsigned size, const accessor *by,
                   const uint8_t *stored)
{
    block *b = block_at(w, address);
    uint64_t offset = offset_in_block(address);
    chunk *c = &b->chunks[offset / CHUNK];
    visit v = {w, lane, by, address};
    if (size == CHUNK && !c->is_split) {
        record(&c->whole, &v, stored && memcmp(stored, b->shared + offset, CHUNK) == 0);
    } else {
        for (unsigned i = 0; i < CHUNK && !c->is_split; i++) b->histories[offset / CHUNK * CHUNK + i] = c->whole;
        c->is_split = true;
        for (unsigned i = 0; i < size; i++, v.address++)
            record(&b->histories[offset + i], &v, stored && stored[i] == b->shared[offset + i]);
    }
    /* Whatever comes after this write comes after the reads before it. */
    if (size == CHUNK && by->now.access & ACCESS_WRITE) *c = (chunk){.whole = {.write = by->now}};
}

void check_race(warp *w, unsigned lane, uint64_t address, unsigned size, unsigned access, const uint8_t *stored)
{
    stamp now = stamp_of(w->agent, lane, w->time, access);
    check_race_of(w, lane, address, size, &(accessor){now, now, w->seen}, stored);
}
