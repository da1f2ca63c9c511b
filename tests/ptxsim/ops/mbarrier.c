/* Barriers in shared memory. Their 8 bytes hold only a mark, so that it shows when one is missing or overwritten. */
#include "ptxsim/ops/ops.h"

enum { MOST = (1 << 20) - 1 }; /* arrivals or bytes */
static const char MARK[8] = "mbarrie";

static mbarrier *look_up(block *b, uint64_t address)
{
    mbarrier *m = b->mbarriers;
    while (m < b->mbarriers + b->mbarrier_count && m->address != address) m++;
    return m;
}

static uint8_t *touch(warp *w, unsigned lane, space where, uint64_t *address, unsigned access)
{
    uint8_t *bytes = locate(w, lane, &where, address, sizeof MARK, sizeof MARK, access);
    if (where != SPACE_SHARED) fault(w, lane, FAULT_ADDRESS, "names an mbarrier that is not in shared memory");
    check_race(w, lane, *address, sizeof MARK, access, NULL);
    return bytes;
}

mbarrier *find_mbarrier(warp *w, unsigned lane, space where, uint64_t address, unsigned access)
{
    if (memcmp(touch(w, lane, where, &address, access | ACCESS_READ), MARK, sizeof MARK) != 0)
        fault(w, lane, FAULT_OTHER, "uses the mbarrier at %#x, which is not initialised", (unsigned)address);
    return look_up(block_at(w, address), address);
}

static mbarrier *named_by(warp *w, const instruction *in, unsigned lane)
{
    unsigned access = has(in->form, MOD_CLUSTER) ? ACCESS_REMOTE : 0;
    return find_mbarrier(w, lane, in->form->space, address_of(w, in, 0, lane), access);
}

static uint32_t count_of(const warp *w, const instruction *in, unsigned lane, uint32_t least)
{
    uint32_t count = in->source_count > 1 ? (uint32_t)lane_of(source(w, in, 1), lane) : 1;
    if (count < least || count > MOST) fault(w, lane, FAULT_OTHER, "counts %u; expected %u to %d", count, least, MOST);
    return count;
}

WHOLE(initialise)
{
    block *b = w->block;
    EACH_LANE (lane, mask) {
        uint64_t address = address_of(w, in, 0, lane);
        memcpy(touch(w, lane, in->form->space, &address, ACCESS_WRITE), MARK, sizeof MARK);
        mbarrier *m = look_up(b, address);
        unsigned index = (unsigned)(m - b->mbarriers);
        if (index == MAX_MBARRIERS)
            fault(w, lane, FAULT_OTHER, "the simulator has only %d mbarriers in a block", MAX_MBARRIERS);
        if (index == b->mbarrier_count) {
            b->mbarrier_count++;
            m->address = (uint32_t)address;
            m->agent = b->warps->agent + b->warp_count + group_count(b) + index;
            m->time = m->copied = 0;
        }
        m->time++;
        m->expected = m->pending = count_of(w, in, lane, 1);
        m->parity = 0;
        m->bytes = 0;
        clear_clock(b, m->gathered);
        clear_clock(b, m->completed);
    }
}

WHOLE(invalidate)
{
    EACH_LANE (lane, mask) {
        uint64_t address = named_by(w, in, lane)->address;
        memset(touch(w, lane, SPACE_SHARED, &address, ACCESS_WRITE), POISON, sizeof MARK);
    }
}

static void update(warp *w, unsigned lane, mbarrier *m, uint32_t arrivals, int32_t bytes)
{
    if (arrivals > m->pending)
        fault(w, lane, FAULT_OTHER, "makes %u arrivals at the mbarrier at %#x, which lacks %u, and %d bytes", arrivals,
              m->address, m->pending, m->bytes);
    m->pending -= arrivals;
    m->bytes += bytes;
    if (m->pending || m->bytes) return;
    m->pending = m->expected;
    m->parity ^= 1;
    m->gathered[m->agent] = ++m->time;
    learn(w->block, m->completed, m->gathered);
    wake(block_at(w, m->address));
}

void complete_bytes(warp *w, unsigned lane, mbarrier *m, uint32_t bytes)
{
    m->copied = m->time;
    update(w, lane, m, 0, -(int32_t)bytes);
}

/* A lane releases what its whole warp has done. The state that it gets is the phase's parity. */
static void arrive_with(warp *w, const instruction *in, uint32_t mask, bool expects_bytes)
{
    uint64_t states[WARP_SIZE];
    uint32_t last = 0;
    EACH_LANE (lane, mask) {
        mbarrier *m = named_by(w, in, lane);
        uint32_t count = count_of(w, in, lane, !expects_bytes);
        if (m->address != last) publish(w, m->gathered);
        last = m->address;
        states[lane] = m->parity;
        update(w, lane, m, expects_bytes ? 1 : count, expects_bytes ? (int32_t)count : 0);
    }
    write_lanes(w, in->destinations[0], mask, states);
}

WHOLE(arrive_plainly) { arrive_with(w, in, mask, false); }
WHOLE(arrive_expecting) { arrive_with(w, in, mask, true); }

WHOLE(expect_bytes)
{
    EACH_LANE (lane, mask) update(w, lane, named_by(w, in, lane), 0, (int32_t)count_of(w, in, lane, 0));
}

static void report_copies(warp *w, const instruction *in, uint32_t mask, uint32_t arrivals)
{
    EACH_LANE (lane, mask) {
        mbarrier *m = named_by(w, in, lane);
        land_copies(w, lane_bit(lane), ALL_COPIES, m);
        update(w, lane, m, arrivals, 0);
    }
}

WHOLE(hold_for_copies) { report_copies(w, in, mask, 0); }
WHOLE(arrive_after_copies) { report_copies(w, in, mask, 1); }

/* A try_wait sleeps, but one in eight gives up at once. */
WHOLE(await_phase)
{
    enum { TEST, TRY };
    bool sleeps = in->form->choice == TRY && !w->has_timed_out && next_random(w->block) % 8;
    uint64_t is_over[WARP_SIZE], last_address = 0;
    const mbarrier *m = NULL, *learnt = NULL;
    w->has_timed_out = false;
    EACH_LANE (lane, mask) {
        uint64_t address = address_of(w, in, 0, lane), parity = lane_of(source(w, in, 1), lane);
        if (parity > 1) fault(w, lane, FAULT_OTHER, "waits for parity %u; expected 0 or 1", (unsigned)parity);
        if (!m || address != last_address) m = named_by(w, in, lane);
        last_address = address;
        is_over[lane] = m->parity != parity;
        if (!is_over[lane] && sleeps) fall_asleep(w, lane_bit(lane), m);
        if (!is_over[lane] || m == learnt) continue;
        learn(w->block, w->seen, m->completed);
        learnt = m;
    }
    write_lanes(w, in->destinations[0], mask & ~w->asleep, is_over);
}

#define ARRIVE "release~ cta|cluster~ shared|shared::cluster? b64"
#define WAIT "acquire~ cta|cluster~ shared? b64"

const row mbarrier_rows[] = {
    {"mbarrier init shared? b64", "mu", .whole = initialise, .traits = STARTS_MBARRIER | NO_RESULT},
    {"mbarrier inval shared? b64", "m", .whole = invalidate, .traits = NO_RESULT},
    {"mbarrier arrive " ARRIVE, "t=m", .whole = arrive_plainly, .traits = NO_RESULT},
    {"mbarrier arrive " ARRIVE, "t=mu", .whole = arrive_plainly, .traits = NO_RESULT},
    {"mbarrier arrive expect_tx " ARRIVE, "t=mu", .whole = arrive_expecting, .traits = NO_RESULT},
    {"mbarrier expect_tx relaxed~ cta|cluster~ shared|shared::cluster? b64", "mu", .whole = expect_bytes,
     .traits = NO_RESULT},
    {"mbarrier test_wait|try_wait " WAIT, "p=mt", .whole = await_phase, .traits = NO_RESULT},
    {"mbarrier test_wait|try_wait parity " WAIT, "p=mu", .whole = await_phase, .traits = NO_RESULT},
    {"mbarrier test_wait|try_wait parity " WAIT, "p=muu", .whole = await_phase, .traits = NO_RESULT},
    {"cp async mbarrier arrive shared? b64", "m", .whole = hold_for_copies, .traits = NO_RESULT},
    {"cp async mbarrier arrive noinc shared? b64", "m", .whole = arrive_after_copies, .traits = NO_RESULT},
    {0},
};
