/* Bulk copies, of plain bytes and of the boxes of tensors. A load is done at once, but is visible only to those who
 * wait for its mbarrier. A store is done when its thread waits for it. */
#include "ptxsim/ops/ops.h"

static bool is_of_tensor(const instruction *in) { return strchr(in->form->row->operands, 'x') != NULL; }

static void read_tensor(transfer *t, warp *w, const instruction *in, unsigned lane, uint64_t map)
{
    space where = SPACE_GENERIC;
    memcpy(&t->map, locate(w, lane, &where, &map, TENSOR_MAP_BYTES, TENSOR_MAP_ALIGNMENT, ACCESS_READ), sizeof t->map);
    if (t->map.mark != TENSOR_MAP_MARK || where == SPACE_SHARED)
        fault(w, lane, FAULT_OTHER, "names no tensor map in parameter, constant or global memory");
    if (t->map.swizzle > CHUNK && t->map.box[0] * t->map.strides[0] != t->map.swizzle)
        fault(w, lane, FAULT_OTHER,
              "has a box that is narrower than its swizzle, whose layout the manual does not give");
    unsigned rank = 0;
    while (rank < MAX_RANK && t->map.box[rank]) rank++;
    if (rank != in->form->vector)
        fault(w, lane, FAULT_OTHER, "has %u coordinates for a tensor of %u", in->form->vector, rank);
    for (unsigned axis = 0; axis < rank; axis++) {
        operand reg = fragments_of(w, in)[axis];
        check_written(w, reg, lane_bit(lane));
        t->corner[axis] = (int32_t)lane_of(read_register(w, reg), lane);
    }
    if ((uint64_t)t->corner[0] * t->map.strides[0] % CHUNK)
        fault(w, lane, FAULT_ALIGNMENT,
              "starts its box at element %d, which is misaligned; expected a multiple of 16 bytes", t->corner[0]);
}

/* `global` is the source that has the address in global memory. Plain bytes are a tensor with one axis. */
static transfer read_transfer(warp *w, const instruction *in, unsigned lane, unsigned global)
{
    transfer t = {.address = (uint32_t)address_of(w, in, !global, lane)};
    uint64_t address = address_of(w, in, global, lane);
    if (is_of_tensor(in)) {
        read_tensor(&t, w, in, lane, address);
        if (t.address % 128)
            fault(w, lane, FAULT_ALIGNMENT,
                  "has its box at the misaligned shared address %#x; expected a multiple of 128", t.address);
        return t;
    }
    uint32_t size = (uint32_t)lane_of(source(w, in, 2), lane);
    if (size % CHUNK) fault(w, lane, FAULT_OTHER, "copies %u bytes; expected a multiple of 16", size);
    t.map = (tensor_map){.address = address, .extents = {size}, .strides = {1}, .box = {size}, .swizzle = CHUNK};
    return t;
}

static uint32_t bytes_of(const tensor_map *map)
{
    uint32_t bytes = map->box[0] * (uint32_t)map->strides[0];
    for (unsigned axis = 1; axis < MAX_RANK && map->box[axis]; axis++) bytes *= map->box[axis];
    return bytes;
}

/* How many of the 16 bytes at this offset in the box lie within the tensor, and where. */
static unsigned find_in_tensor(uint64_t *address, const transfer *t, uint32_t offset)
{
    const tensor_map *map = &t->map;
    uint64_t size = CHUNK;
    uint32_t rest = offset / (uint32_t)map->strides[0];
    *address = map->address;
    for (unsigned axis = 0; axis < MAX_RANK && map->box[axis]; rest /= map->box[axis++]) {
        uint64_t index = (uint64_t)((int64_t)t->corner[axis] + rest % map->box[axis]);
        if (index >= map->extents[axis]) return 0;
        if (axis == 0) size = smaller(size, (map->extents[0] - index) * map->strides[0]);
        *address += index * map->strides[axis];
    }
    return (unsigned)size;
}

static void round_chunk(uint8_t *bytes)
{
    uint32_t words[CHUNK / 4];
    memcpy(words, bytes, CHUNK);
    for (size_t i = 0; i < COUNT(words); i++) words[i] = (uint32_t)round_to_tf32(words[i]);
    memcpy(bytes, words, CHUNK);
}

/* The accessor says which way. */
static void move_box(warp *w, unsigned lane, const transfer *t, const accessor *by)
{
    bool loads = by->now.access & ACCESS_WRITE;
    for (uint32_t offset = 0, end = bytes_of(&t->map); offset < end; offset += CHUNK) {
        uint64_t near = swizzled(t->address + offset, t->map.swizzle), far = 0;
        uint8_t *shared = locate(w, lane, &(space){SPACE_SHARED}, &near, CHUNK, CHUNK, by->now.access);
        check_race_of(w, lane, near, CHUNK, by, NULL);
        if (loads) memset(shared, 0, CHUNK);
        unsigned size = find_in_tensor(&far, t, offset);
        if (loads && size < CHUNK) /* an H100 faults if there is nothing at the map's own address */
            locate(w, lane, &(space){SPACE_GLOBAL}, &(uint64_t){t->map.address}, 1, 1, ACCESS_READ);
        if (!size) continue;
        if (!loads) size = CHUNK; /* an H100 clips a store only to whole vectors */
        uint8_t *global =
            locate(w, lane, &(space){SPACE_GLOBAL}, &far, size, CHUNK, loads ? ACCESS_READ : ACCESS_WRITE);
        memcpy(loads ? shared : global, loads ? global : shared, size);
        if (loads && t->map.is_tf32) round_chunk(shared);
    }
}

static void load_box(warp *w, unsigned lane, const transfer *t, uint64_t mbarrier_address, unsigned access)
{
    mbarrier *m = find_mbarrier(w, lane, SPACE_SHARED, mbarrier_address, access);
    if (m->address >> RANK_SHIFT != t->address >> RANK_SHIFT)
        fault(w, lane, FAULT_OTHER, "copies to one block, but reports to an mbarrier of another");
    accessor by = {stamp_of(m->agent, 0, m->time, access | ACCESS_WRITE | ACCESS_ASYNC),
                   stamp_of(w->agent, lane, w->time, 0), w->seen};
    move_box(w, lane, t, &by);
    complete_bytes(w, lane, m, bytes_of(&t->map));
}

WHOLE(load)
{
    unsigned reports_to = is_of_tensor(in) ? 2 : 3;
    EACH_LANE (lane, mask) {
        transfer t = read_transfer(w, in, lane, 1);
        uint64_t address = address_of(w, in, reports_to, lane);
        if (!has(in->form, MOD_MULTICAST)) {
            load_box(w, lane, &t, address, has(in->form, MOD_CLUSTER) ? ACCESS_REMOTE : 0);
            continue;
        }
        EACH_LANE (rank, (uint32_t)lane_of(source(w, in, reports_to + 1), lane)) {
            t.address = (uint32_t)address_in(rank, t.address);
            load_box(w, lane, &t, address_in(rank, address), ACCESS_REMOTE);
        }
    }
}

void defer(deferred *work, warp *w, unsigned lane, uint32_t group)
{
    work->in = w->at;
    work->lane = lane;
    work->group = group;
    work->time = w->time++;
    memcpy(work->seen, w->seen, w->block->cluster->agents * sizeof *w->seen);
}

WHOLE(store)
{
    EACH_LANE (lane, mask) {
        deferred *work = APPEND(w->stores);
        defer(work, w, lane, w->store_groups[lane]);
        work->transfer = read_transfer(w, in, lane, 0);
        for (unsigned axis = 0; axis < MAX_RANK; axis++)
            if (work->transfer.corner[axis] < 0) fault(w, lane, FAULT_OTHER, "stores a box at a negative coordinate");
    }
}

WHOLE(commit_stores)
{
    EACH_LANE (lane, mask) w->store_groups[lane]++;
}

WHOLE(await_stores)
{
    uint64_t still_pending = lane_of(source(w, in, 0), 0);
    uint32_t kept = 0;
    for (const deferred *work = w->stores.at; work < w->stores.at + w->stores.count; work++) {
        if (!(mask >> work->lane & 1) || work->group + still_pending >= w->store_groups[work->lane]) {
            w->stores.at[kept++] = *work;
            continue;
        }
        accessor by = {stamp_of(w->agent, work->lane, w->time, ACCESS_READ | ACCESS_ASYNC),
                       stamp_of(w->agent, work->lane, work->time, 0), work->seen};
        w->at = work->in;
        move_box(w, work->lane, &work->transfer, &by);
    }
    w->stores.count = kept;
    w->at = in;
}

/* The manual does not say that an address with nothing at it is harmless, as it is for a plain prefetch. */
WHOLE(prefetch_bytes)
{
    EACH_LANE (lane, mask) {
        uint64_t address = address_of(w, in, 0, lane);
        uint32_t size = (uint32_t)lane_of(source(w, in, 1), lane);
        if (size % CHUNK) fault(w, lane, FAULT_OTHER, "prefetches %u bytes; expected a multiple of 16", size);
        locate(w, lane, &(space){SPACE_GLOBAL}, &address, size, CHUNK, ACCESS_READ | ACCESS_AHEAD);
    }
}

WHOLE(prefetch_box)
{
    EACH_LANE (lane, mask) read_tensor(&(transfer){0}, w, in, lane, address_of(w, in, 0, lane));
}

#define TENSOR "tensor 1d|2d|3d|4d|5d tile~ "
#define REPORTS " global mbarrier::complete_tx::bytes"

/* With a cache policy and without. */
#define BULK(pattern, operands, function)                                                                              \
    {"cp async bulk " pattern, operands, .whole = (function), .traits = NO_RESULT},                                    \
    {                                                                                                                  \
        "cp async bulk " pattern " L2::cache_hint", operands "q", .whole = (function), .traits = NO_RESULT             \
    }

const row bulk_rows[] = {
    BULK("shared|shared::cluster" REPORTS, "mmum", load),
    BULK("shared::cluster" REPORTS " multicast::cluster", "mmumh", load),
    BULK("global shared bulk_group", "mmu", store),
    BULK("prefetch L2 global", "mu", prefetch_bytes),
    BULK(TENSOR "shared|shared::cluster" REPORTS, "mxm", load),
    BULK(TENSOR "shared::cluster" REPORTS " multicast::cluster", "mxmh", load),
    BULK(TENSOR "global shared bulk_group", "xm", store),
    BULK("prefetch " TENSOR "L2 global", "x", prefetch_box),
    {"cp async bulk commit_group", "", .whole = commit_stores, .traits = NO_RESULT},
    {"cp async bulk wait_group read~", "k", .whole = await_stores, .traits = NO_RESULT},
    {0},
};
