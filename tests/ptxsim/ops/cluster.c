/* A cluster's barrier, and the addresses of its other blocks. */
#include "ptxsim/ops/ops.h"

/* A relaxed arrival releases only what the warp did before a fence. */
static void arrive_in_cluster(warp *w, bool releases)
{
    cluster *c = w->block->cluster;
    if (w->cluster_arrivals++ != w->cluster_waits)
        fault(w, first_lane(w->live), FAULT_OTHER, "arrives at the cluster's barrier twice with no wait between");
    if (releases) publish(w, c->gathered);
    c->gathered[w->agent] = (uint32_t)larger(c->gathered[w->agent], w->fenced);
    release_barriers(w->block);
}

WHOLE(arrive_releasing) { arrive_in_cluster(w, true); }
WHOLE(arrive_relaxed) { arrive_in_cluster(w, false); }

WHOLE(await_cluster)
{
    cluster *c = w->block->cluster;
    if (w->cluster_arrivals == w->cluster_waits)
        fault(w, first_lane(mask), FAULT_OTHER, "waits at the cluster's barrier, but has not arrived");
    if (c->phase == w->cluster_waits) {
        fall_asleep(w, mask, NULL);
        return;
    }
    w->cluster_waits++;
    learn(w->block, w->seen, c->completed);
}

WHOLE(map_address)
{
    uint64_t results[WARP_SIZE];
    EACH_LANE (lane, mask) {
        uint64_t address = lane_of(source(w, in, 0), lane), rank = lane_of(source(w, in, 1), lane);
        results[lane] = address >> 32 << 32 | address_in(smaller(rank, UINT8_MAX), address);
    }
    write_lanes(w, in->destinations[0], mask, results);
}

const row cluster_rows[] = {
    {"barrier cluster arrive release~ aligned~", "", .whole = arrive_releasing, .traits = GATHERS_WARP | NO_RESULT},
    {"barrier cluster arrive relaxed aligned~", "", .whole = arrive_relaxed, .traits = GATHERS_WARP | NO_RESULT},
    {"barrier cluster wait acquire~ aligned~", "", .whole = await_cluster, .traits = GATHERS_WARP | NO_RESULT},
    {"mapa shared::cluster? u32|u64", "t=tu", .whole = map_address, .traits = NO_RESULT},
    {0},
};
