/* Loads, stores, atomics and asynchronous copies. */
#include "ptxsim/ops/ops.h"

/* The bytes at the instruction's address, once every check has passed. */
static uint8_t *touch(warp *w, const instruction *in, unsigned lane, unsigned access, const uint8_t *stored,
                      space *where)
{
    const form *f = in->form;
    unsigned size = f->types[0]->bits / 8 * f->vector;
    uint64_t address = address_of(w, in, 0, lane);
    if (has(f, MOD_STRONG)) access |= ACCESS_STRONG;
    if (has(f, MOD_CLUSTER)) access |= ACCESS_REMOTE;
    *where = f->space;
    uint8_t *bytes = locate(w, lane, where, &address, size, size, access);
    if (*where == SPACE_SHARED) check_race(w, lane, address, size, access, stored);
    return bytes;
}

/* Constant sizes make each of these one move. */
static inline void copy_element(void *to, const void *from, unsigned size)
{
    switch (size) {
    case 1: memcpy(to, from, 1); break;
    case 2: memcpy(to, from, 2); break;
    case 4: memcpy(to, from, 4); break;
    default: memcpy(to, from, 8);
    }
}

static uint64_t fetch(const type *t, const uint8_t *bytes)
{
    uint16_t half = 0;
    uint32_t word = 0;
    uint64_t whole = 0;
    if (t->bits == 8) return *bytes;
    if (t->bits == 16) return copy_element(&half, bytes, 2), half;
    if (t->bits == 32) return copy_element(&word, bytes, 4), word;
    return copy_element(&whole, bytes, 8), whole;
}

WHOLE(load)
{
    const form *f = in->form;
    bool is_uniform = f->space >= SPACE_CONST && !source(w, in, 0).spread;
    uint64_t loaded[4][WARP_SIZE];
    space where;
    EACH_LANE (lane, is_uniform ? mask & -mask : mask) {
        const uint8_t *bytes = touch(w, in, lane, ACCESS_READ, NULL, &where);
        for (size_t n = 0; n < in->destination_count; n++)
            loaded[n][lane] = extend(f->type, fetch(f->type, bytes + n * f->type->bits / 8));
    }
    for (unsigned n = 0; n < in->destination_count; n++) {
        if (is_uniform)
            write_same(w, in->destinations[n], mask, loaded[n][first_lane(mask)]);
        else
            write_lanes(w, in->destinations[n], mask, loaded[n]);
    }
}

WHOLE(store)
{
    unsigned size = in->form->type->bits / 8, count = in->form->vector;
    space where;
    EACH_LANE (lane, mask) {
        uint8_t stored[16];
        for (unsigned n = 0; n < count; n++)
            copy_element(stored + (size_t)n * size, &(uint64_t){lane_of(source(w, in, 1 + n), lane)}, size);
        memcpy(touch(w, in, lane, ACCESS_WRITE, stored, &where), stored, (size_t)size * count);
    }
}

static uint64_t update(const form *f, space where, uint64_t old, uint64_t b, uint64_t c)
{
    if (f->operation == OP_CAS) return old == b ? c : old;
    if (f->type->kind != KIND_FLOAT) return combine(f, old, b);
    if (f->type == &F64 && where == SPACE_GLOBAL && (is_nan(&F64, old) || is_nan(&F64, b)))
        return is_nan(&F64, b) ? b : old; /* L2's adder does not quiet a NaN */
    form sum = {.type = f->type, .modifiers = f->type == &F32 && where == SPACE_GLOBAL ? MOD_FTZ : 0};
    if (f->type == f->types[0]) return add_floats(&sum, old, b);
    return add_floats(&sum, old & 0xffff, b & 0xffff) | add_floats(&sum, old >> 16, b >> 16) << 16;
}

/* The lanes take their turns in a shuffled order. */
WHOLE(atomic)
{
    const form *f = in->form;
    uint64_t olds[WARP_SIZE], order = next_random(w->block);
    for (unsigned turn = 0; turn < WARP_SIZE; turn++) {
        unsigned lane = (unsigned)(turn * (order | 1) + (order >> 32)) % WARP_SIZE;
        if (!(mask >> lane & 1)) continue;
        space where;
        uint8_t *bytes = touch(w, in, lane, ACCESS_READ | ACCESS_WRITE | ACCESS_STRONG, NULL, &where);
        olds[lane] = fetch(f->types[0], bytes);
        uint64_t next = update(f, where, olds[lane], lane_of(source(w, in, 1), lane), lane_of(source(w, in, 2), lane));
        copy_element(bytes, &next, f->types[0]->bits / 8);
    }
    if (in->destination_count) write_lanes(w, in->destinations[0], mask, olds);
}

/* The source is read at once, and the destination is out of bounds to all until the copy is waited for. */
static void start_copy(warp *w, const instruction *in, unsigned lane, uint64_t read_size)
{
    unsigned size = (unsigned)lane_of(source(w, in, 2), lane);
    if ((size != 4 && size != 8 && size != 16) || read_size > size)
        fault(w, lane, FAULT_OTHER, "copies %u bytes of %u; expected no more than 4, 8 or 16", (unsigned)read_size,
              size);
    uint64_t to = address_of(w, in, 0, lane), from = address_of(w, in, 1, lane);
    locate(w, lane, &(space){SPACE_SHARED}, &to, size, size, ACCESS_WRITE);
    check_race(w, lane, to, size, ACCESS_WRITE | ACCESS_IN_FLIGHT, NULL);
    async_copy copy = {(uint32_t)to, size, lane, w->groups[lane], {0}};
    /* As for compute-sanitizer, a copy that reads anything must lie whole inside its allocation. */
    if (read_size)
        memcpy(copy.bytes, locate(w, lane, &(space){SPACE_GLOBAL}, &from, size, size, ACCESS_READ), read_size);
    *APPEND(w->copies) = copy;
}

WHOLE(copy_whole)
{
    EACH_LANE (lane, mask) start_copy(w, in, lane, lane_of(source(w, in, 2), lane));
}
WHOLE(copy_part)
{
    EACH_LANE (lane, mask) start_copy(w, in, lane, lane_of(source(w, in, 3), lane));
}

WHOLE(copy_unless)
{
    EACH_LANE (lane, mask)
        start_copy(w, in, lane, lane_of(source(w, in, 3), lane) ? 0 : lane_of(source(w, in, 2), lane));
}

WHOLE(commit_copies)
{
    EACH_LANE (lane, mask) w->groups[lane]++;
}

void land_copies(warp *w, uint32_t mask, int64_t still_pending, const mbarrier *reported_to)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < w->copies.count; i++) {
        const async_copy *copy = &w->copies.at[i];
        if (!(mask >> copy->lane & 1) || copy->group + still_pending >= w->groups[copy->lane]) {
            w->copies.at[kept++] = *copy;
            continue;
        }
        memcpy(w->block->shared + offset_in_block(copy->address), copy->bytes, copy->size);
        accessor by = {.now = stamp_of(w->agent, copy->lane, w->time, ACCESS_WRITE | ACCESS_LANDS)};
        if (reported_to) by.now = stamp_of(reported_to->agent, 0, reported_to->time, by.now.access);
        check_race_of(w, copy->lane, copy->address, copy->size, &by, NULL);
    }
    w->copies.count = kept;
}

WHOLE(await_copies) { land_copies(w, mask, (int64_t)lane_of(source(w, in, 0), 0), NULL); }
WHOLE(await_all_copies) { land_copies(w, mask, ALL_COPIES, NULL); }

WHOLE(fence) { w->fenced = ++w->time; }

WHOLE(fence_proxy)
{
    fence(w, in, mask);
    publish(w, w->block->cluster->proxied);
}

LANE(no_policy) { return 0; }

#define NARROW "b32|u32|s32|f32|b16|u16|s16|b8|u8|s8"
#define WIDE "b64|u64|s64|f64"
#define SCOPES "gpu|cta|sys"
#define FENCE_SCOPES SCOPES "|cluster"
#define EVICTIONS "L1::evict_normal|L1::evict_unchanged|L1::evict_first|L1::evict_last|L1::no_allocate"
#define PREFETCHES "L2::64B|L2::128B|L2::256B"
#define POLICIES "L2::evict_last|L2::evict_normal|L2::evict_first|L2::evict_unchanged"

/* A vector has 16 bytes at most. */
#define VECTORS(pattern, operands, function)                                                                           \
    {pattern " v2|v4? " NARROW, operands, .whole = (function)}, { pattern " v2? " WIDE, operands, .whole = (function) }

#define ATOMICS(opcode, orders, operands)                                                                              \
    {opcode " " orders "~ " SCOPES "~ global|shared? add u32|s32|u64|f32|f64", operands, .whole = atomic},             \
        {opcode " " orders "~ " SCOPES "~ global|shared? add noftz " HALVES "|" BRAIN_HALVES, operands,                \
         .whole = atomic},                                                                                             \
        {opcode " " orders "~ " SCOPES "~ global|shared? min|max u32|s32|u64|s64", operands, .whole = atomic},         \
        {opcode " " orders "~ " SCOPES "~ global|shared? inc|dec u32", operands, .whole = atomic},                     \
    {                                                                                                                  \
        opcode " " orders "~ " SCOPES "~ global|shared? and|or|xor b32|b64", operands, .whole = atomic                 \
    }
#define ANY_ORDER "relaxed|acquire|release|acq_rel"

const row memory_rows[] = {
    VECTORS("ld shared|shared::cluster|const|param?", "v=m", load),
    VECTORS("ld weak~ global ca|cg|cs|lu|cv~ nc~ " EVICTIONS "~ " PREFETCHES "~", "v=m", load),
    VECTORS("ld global ca|cg|cs~ nc~ " EVICTIONS "~ L2::cache_hint " PREFETCHES "~", "v=mq", load),
    VECTORS("ld volatile global|shared", "v=m", load),
    VECTORS("ld relaxed|acquire " SCOPES " global|shared", "v=m", load),
    VECTORS("st shared|shared::cluster?", "mv", store),
    VECTORS("st weak~ global wb|cg|cs|wt~ " EVICTIONS "~", "mv", store),
    VECTORS("st global wb|cg|cs|wt~ " EVICTIONS "~ L2::cache_hint", "mvq", store),
    VECTORS("st volatile global|shared", "mv", store),
    VECTORS("st relaxed|release " SCOPES " global|shared", "mv", store),
    ATOMICS("atom", ANY_ORDER, "t=mt"),
    ATOMICS("red", "relaxed|release", "mt"),
    {"atom " ANY_ORDER "~ " SCOPES "~ global|shared? exch b32|b64", "t=mt", .whole = atomic},
    {"atom " ANY_ORDER "~ " SCOPES "~ global|shared? cas " BITS, "t=mtt", .whole = atomic},
    {"cp async ca|cg shared global " PREFETCHES "~", "mmk", .whole = copy_whole},
    {"cp async ca|cg shared global " PREFETCHES "~", "mmku", .whole = copy_part},
    {"cp async ca|cg shared global " PREFETCHES "~", "mmkp", .whole = copy_unless},
    {"cp async ca|cg shared global L2::cache_hint " PREFETCHES "~", "mmkq", .whole = copy_whole},
    {"cp async ca|cg shared global L2::cache_hint " PREFETCHES "~", "mmkuq", .whole = copy_part},
    {"cp async ca|cg shared global L2::cache_hint " PREFETCHES "~", "mmkpq", .whole = copy_unless},
    {"cp async commit_group", "", .whole = commit_copies, .traits = NO_RESULT},
    {"cp async wait_group", "k", .whole = await_copies, .traits = NO_RESULT},
    {"cp async wait_all", "", .whole = await_all_copies, .traits = NO_RESULT},
    {"createpolicy fractional " POLICIES " b64", "t=", .lane = no_policy, .traits = NO_RESULT},
    {"createpolicy fractional " POLICIES " b64", "t=f", .lane = no_policy, .traits = NO_RESULT},
    {"prefetch global? L1|L2", "m", .traits = NO_RESULT},
    {"prefetch global L2::evict_last|L2::evict_normal", "m", .traits = NO_RESULT},
    {"prefetch const|param? tensormap", "m", .traits = NO_RESULT},
    {"membar cta|gl|sys", "", .whole = fence, .traits = NO_RESULT},
    {"fence sc|acq_rel? " FENCE_SCOPES, "", .whole = fence, .traits = NO_RESULT},
    {"fence mbarrier_init release cluster", "", .whole = fence, .traits = NO_RESULT},
    {"fence proxy async shared|shared::cluster?", "", .whole = fence_proxy, .traits = NO_RESULT},
    {"fence proxy async global", "", .traits = NO_RESULT},
    {"fence proxy tensormap::generic release " SCOPES, "", .traits = NO_RESULT},
    {"fence proxy tensormap::generic acquire " SCOPES, "mk", .traits = NO_RESULT},
    {0},
};
