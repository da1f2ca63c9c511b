/* Instructions that pass values between the lanes of a warp. */
#include "ptxsim/ops/ops.h"

/* The lanes that take part along with this one. */
static uint32_t members_of(const warp *w, const instruction *in, unsigned lane, uint32_t mask)
{
    return (uint32_t)lane_of(source(w, in, in->source_count - 1U), lane) & mask;
}

/* A value from a lane that takes no part, or that never wrote it, leaves the result unwritten. */
WHOLE(shuffle)
{
    enum { UP, DOWN, BUTTERFLY, INDEX };
    unsigned mode = in->form->choice;
    uint64_t results[WARP_SIZE], in_range[WARP_SIZE];
    uint32_t undefined = 0, written = w->cells[in->sources[0]].written;
    EACH_LANE (lane, mask) {
        int own = (int)lane, b = (int)(lane_of(source(w, in, 1), lane) & 31), c = (int)lane_of(source(w, in, 2), lane);
        int segment = c >> 8 & 31, limit = (own & segment) | (c & 31 & ~segment);
        int from = (int[]){own - b, own + b, own ^ b, (own & segment) | (b & ~segment)}[mode];
        in_range[lane] = mode == UP ? from >= limit : from <= limit;
        if (!in_range[lane]) from = own;
        results[lane] = lane_of(source(w, in, 0), (unsigned)from);
        if (!((members_of(w, in, lane, mask) & written) >> from & 1)) undefined |= lane_bit(lane);
    }
    write_lanes(w, in->destinations[0], mask, results);
    w->cells[in->destinations[0]].written &= ~undefined;
    if (in->destination_count > 1) write_lanes(w, in->destinations[1], mask, in_range);
}

WHOLE(vote)
{
    uint32_t ayes = true_lanes(w, in->sources[0], mask);
    uint64_t results[WARP_SIZE];
    EACH_LANE (lane, mask) {
        uint32_t members = members_of(w, in, lane, mask), ballot = ayes & members;
        bool all = ballot == members;
        results[lane] = in->form->type == &PRED ? (bool[]){all, ballot != 0, all || !ballot}[in->form->choice] : ballot;
    }
    write_lanes(w, in->destinations[0], mask, results);
}

WHOLE(match)
{
    values given = source(w, in, 0);
    uint64_t results[WARP_SIZE], all_agree[WARP_SIZE];
    EACH_LANE (lane, mask) {
        uint32_t members = members_of(w, in, lane, mask), alike = 0;
        EACH_LANE (other, members) alike |= (uint32_t)(lane_of(given, other) == lane_of(given, lane)) << other;
        all_agree[lane] = alike == members;
        results[lane] = all_agree[lane] || strchr(in->form->row->operands, '|') == NULL ? alike : 0;
    }
    write_lanes(w, in->destinations[0], mask, results);
    if (in->destination_count > 1) write_lanes(w, in->destinations[1], mask, all_agree);
}

WHOLE(reduce)
{
    values given = source(w, in, 0);
    uint64_t results[WARP_SIZE], total = 0;
    uint32_t reduced = 0;
    EACH_LANE (lane, mask) {
        uint32_t members = members_of(w, in, lane, mask);
        if (members != reduced) {
            total = lane_of(given, first_lane(members));
            EACH_LANE (other, members & (members - 1)) total = combine(in->form, total, lane_of(given, other));
            reduced = members;
        }
        results[lane] = total;
    }
    write_lanes(w, in->destinations[0], mask, results);
}

/* The manual does not say which lane, only that it is the same each time. */
WHOLE(elect)
{
    uint64_t leaders[WARP_SIZE], leads[WARP_SIZE];
    EACH_LANE (lane, mask) {
        leaders[lane] = first_lane(members_of(w, in, lane, mask));
        leads[lane] = leaders[lane] == lane;
    }
    write_lanes(w, in->destinations[0], mask, leaders);
    if (in->destination_count > 1) write_lanes(w, in->destinations[1], mask, leads);
}

WHOLE(active_mask) { write_same(w, in->destinations[0], mask, mask); }

const row warp_rows[] = {
    {"shfl sync up|down|bfly|idx b32", "t|=tuuM", .whole = shuffle, .traits = GATHERS_MEMBERS | SHUFFLES},
    {"vote sync all|any|uni pred", "p=pM", .whole = vote, .traits = GATHERS_MEMBERS},
    {"vote sync ballot b32", "t=pM", .whole = vote, .traits = GATHERS_MEMBERS},
    {"match any sync b32|b64", "u=tM", .whole = match, .traits = GATHERS_MEMBERS},
    {"match all sync b32|b64", "u|=tM", .whole = match, .traits = GATHERS_MEMBERS},
    {"redux sync add|min|max u32|s32", "t=tM", .whole = reduce, .traits = GATHERS_MEMBERS},
    {"redux sync and|or|xor b32", "t=tM", .whole = reduce, .traits = GATHERS_MEMBERS},
    {"elect sync", "u|=M", .whole = elect, .traits = GATHERS_MEMBERS | NO_RESULT},
    {"activemask b32", "t=", .whole = active_mask},
    {0},
};
