/* Finds two accesses to a byte of shared memory, one of them a write, with no barrier between them. It goes by what
 * each warp has synchronised with, so a race shows whichever way the warps happened to run. */
#include "ptxsim/machine/machine.h"

static bool is_ordered(const warp *w, stamp earlier, stamp now)
{
    unsigned other = earlier.thread / WARP_SIZE;
    if (earlier.time < w->seen[other] || !earlier.time || earlier.thread == now.thread) return true;
    if (earlier.access & now.access & ACCESS_STRONG) return true;
    /* A shuffle or a vote orders no write, but a read before it is over. */
    return other == w->index && !(earlier.access & ACCESS_WRITE) && earlier.time < w->time;
}

static _Noreturn void report(const warp *w, unsigned lane, uint64_t address, stamp earlier, stamp now)
{
    fault(w, lane, FAULT_OTHER, "race on shared memory: %s address %#x, which thread %u %s with no barrier between",
          now.access & ACCESS_WRITE ? "writes" : "reads", (unsigned)address, earlier.thread,
          earlier.access & ACCESS_WRITE ? "wrote" : "read");
}

void check_race(warp *w, unsigned lane, uint64_t address, unsigned size, unsigned access, const uint8_t *stored)
{
    stamp now = {w->time, (uint16_t)thread_of(w, lane), (uint16_t)access};
    for (unsigned i = 0; i < size; i++) {
        history *h = &w->block->histories[address + i];
        if (h->write.access & ACCESS_IN_FLIGHT)
            fault(w, lane, FAULT_OTHER, "race on shared memory: a cp.async of thread %u to address %#x has not landed",
                  h->write.thread, (unsigned)(address + i));
        bool changes_nothing = stored && stored[i] == w->block->shared[address + i];
        if (!is_ordered(w, h->write, now) && !changes_nothing) report(w, lane, address + i, h->write, now);

        if (access & ACCESS_WRITE) {
            for (unsigned n = 0; n < COUNT(h->reads); n++)
                if (!is_ordered(w, h->reads[n], now)) report(w, lane, address + i, h->reads[n], now);
            h->write = now;
        } else {
            bool keeps_second = h->reads[0].thread / WARP_SIZE == w->index &&
                                h->reads[1].thread / WARP_SIZE != w->index && !is_ordered(w, h->reads[1], now);
            if (h->reads[0].thread != now.thread && !keeps_second) h->reads[1] = h->reads[0];
            h->reads[0] = now;
        }
    }
}
