/* A running cluster, its blocks and their warps, as instructions see them. */
#ifndef PTXSIM_MACHINE_H
#define PTXSIM_MACHINE_H

#include <setjmp.h>

#include "ptxsim/machine/heap.h"
#include "ptxsim/machine/launch.h"
#include "ptxsim/machine/tensor_map.h"

enum { WARP_SIZE = 32, MAX_WARPS = 32, BARRIER_COUNT = 16, GROUP_WARPS = 4, MAX_MBARRIERS = 64 };

static inline unsigned first_lane(uint32_t mask) { return (unsigned)__builtin_ctz(mask); }
static inline uint32_t lane_bit(unsigned lane) { return UINT32_C(1) << lane; }

#define EACH_LANE(lane, mask)                                                                                          \
    for (uint32_t lane##_left = (mask), lane; lane##_left && (lane = first_lane(lane##_left), true);                   \
         lane##_left &= lane##_left - 1)

typedef enum {
    ACCESS_READ = 1,
    ACCESS_WRITE = 2,
    ACCESS_STRONG = 4,
    ACCESS_IN_FLIGHT = 8, /* the start of a cp.async */
    ACCESS_LANDS = 16,    /* and its end */
    ACCESS_ASYNC = 32,    /* through the async proxy: by a bulk copy or a wgmma */
    ACCESS_REMOTE = 64,   /* may be to another block */
    ACCESS_AHEAD = 128,   /* a prefetch, which may come before griddepcontrol.wait */
} access_flag;

/* An agent touches shared memory and counts its own time. It is a warp, a warpgroup for its wgmma, or an mbarrier for
 * the copies that report to it. A clock says, for each agent, before which time its accesses are known to be over. */
enum { MAX_AGENTS = MAX_CLUSTER * (MAX_WARPS + MAX_WARPS / GROUP_WARPS + MAX_MBARRIERS) };
typedef uint32_t vector_clock[MAX_AGENTS];

/* An access to shared memory: by which lane of which agent, and when. Time 0 is never. */
typedef struct {
    uint32_t time;
    uint16_t thread, access;
} stamp;

/* The second read is the latest by another thread, and of another warp if there is one. */
typedef struct {
    stamp write, reads[2];
} history;

/* 16 bytes share one history until an access takes only some of them. */
enum { CHUNK = 16 };
typedef struct {
    history whole;
    bool is_split;
} chunk;

/* A cp.async that has not landed. */
typedef struct {
    uint32_t address, size, lane, group;
    uint8_t bytes[16];
} async_copy;

typedef struct {
    uint32_t arrived, waiting; /* a bit for each warp */
    uint32_t expected;         /* threads; 0 for all that have not exited */
    uint32_t voters, votes;
    vector_clock seen;
} barrier;

typedef struct {
    uint32_t address, agent;
    uint32_t time, copied; /* of the current phase, and of the last that a copy reported to */
    uint32_t expected, pending, parity;
    int32_t bytes;
    vector_clock gathered, completed;
} mbarrier;

/* A box of a tensor and its place in shared memory. */
typedef struct {
    tensor_map map;
    int32_t corner[MAX_RANK];
    uint32_t address;
} transfer;

/* A bulk store or a wgmma. It is done when it is waited for, with what was visible when it was issued. */
typedef struct {
    const instruction *in;
    uint32_t lane, group, time;
    transfer transfer;
    uint64_t descriptors[2];
    bool accumulates;
    vector_clock seen;
} deferred;

/* Addresses that have passed the checks. */
typedef struct {
    uint64_t address, size;
    uint8_t *bytes;
    bool is_variable;
} region;

typedef struct block block;
typedef struct cluster cluster;

struct warp {
    block *block;
    unsigned index, agent;
    cell *cells;
    uint64_t (*lanes)[WARP_SIZE];
    uint32_t *seen; /* its clock */
    const instruction *at;
    uint32_t next[WARP_SIZE];  /* each lane's next instruction */
    uint32_t live, stalled;    /* stalled lanes wait for others to reach their instruction */
    uint32_t asleep;           /* will try their instruction again when something has changed */
    bool has_timed_out;        /* was woken only because nothing else could run */
    const mbarrier *awaited;   /* by those lanes, if any */
    uint32_t waited, admitted; /* have run griddepcontrol.wait and .launch_dependents */
    uint32_t early;            /* have used global memory before the wait */
    uint32_t time, fenced; /* counts the times that its lanes have met or released; and the time of its last fence */
    uint32_t cluster_arrivals, cluster_waits, registers;
    uint32_t groups[WARP_SIZE], store_groups[WARP_SIZE], product_groups; /* committed so far */
    uint32_t products_done;                                              /* of those in its list */
    bool may_multiply;                                                   /* has run wgmma.fence */
    LIST(async_copy) copies;
    LIST(deferred) stores, products;
};

struct block {
    const launch *launch;
    cluster *cluster;
    uint32_t index[3], rank;
    unsigned warp_count, mbarrier_count;
    uint32_t live, waiting, idle; /* a bit for each warp; an idle one has only lanes that sleep or wait for those */
    uint32_t spare_registers;     /* for each lane of one warp */
    uint32_t products[MAX_WARPS / GROUP_WARPS]; /* each warpgroup's time */
    uint8_t *shared;
    chunk *chunks;
    history *histories; /* of each byte of the split chunks */
    region recent[SPACE_PARAM + 1];
    uint64_t steps;
    warp warps[MAX_WARPS];
    barrier barriers[BARRIER_COUNT];
    mbarrier mbarriers[MAX_MBARRIERS];
};

struct cluster {
    unsigned size, block_agents, agents; /* a block's agents are its warps, its warpgroups and then its mbarriers */
    uint32_t phase;                      /* of its barrier */
    uint32_t timeouts;                   /* since a sleeper last had cause to wake */
    vector_clock gathered, completed;    /* by its barrier */
    vector_clock proxied;                /* what fence.proxy.async has made visible to the async proxy */
    uint64_t random;
    jmp_buf faulted;
    block blocks[MAX_CLUSTER];
};

static inline uint64_t next_random(block *b) { return scramble(b->cluster->random++); }
static inline unsigned thread_of(const warp *w, unsigned lane) { return w->index * WARP_SIZE + lane; }
static inline unsigned group_count(const block *b) { return b->warp_count / GROUP_WARPS; }

static inline uint64_t offset_in_block(uint64_t address) { return address & low_bits(RANK_SHIFT); }
static inline uint64_t address_in(uint64_t rank, uint64_t address)
{
    return rank << RANK_SHIFT | offset_in_block(address);
}
static inline block *block_at(const warp *w, uint64_t address)
{
    return &w->block->cluster->blocks[address >> RANK_SHIFT];
}

_Noreturn void fault(const warp *w, unsigned lane, fault_kind kind, const char *format, ...) PRINTF(4, 5);

/* registers.c */

typedef struct {
    const uint64_t *at;
    unsigned spread;
} values;

static inline values read_register(const warp *w, operand reg)
{
    const cell *c = &w->cells[reg];
    return (values){c->spread ? w->lanes[reg] : &c->same, c->spread};
}

static inline values source(const warp *w, const instruction *in, unsigned n)
{
    return read_register(w, in->sources[n]);
}
static inline uint64_t lane_of(values v, unsigned lane) { return v.at[lane & v.spread]; }

/* The lanes of `mask` in which the register is not zero. */
uint32_t true_lanes(const warp *w, operand reg, uint32_t mask);
/* Both cut the values to the register's width. */
void write_same(warp *w, operand reg, uint32_t mask, uint64_t value);
void write_lanes(warp *w, operand reg, uint32_t mask, const uint64_t lanes[WARP_SIZE]);
void check_written(const warp *w, operand reg, uint32_t mask);

/* warp.c */

/* Runs about so many instructions, or until the warp waits or has exited. */
void run_warp(warp *w, uint64_t steps);
/* The lanes stay at their instruction. */
void fall_asleep(warp *w, uint32_t mask, const mbarrier *awaited);
/* Has the block's sleeping lanes try again. */
void wake(block *b);

/* schedule.c */

/* Runs the blocks, whose indices are set, to their end. */
void run_cluster(cluster *c);

/* barrier.c */

void arrive(warp *w, unsigned id, uint32_t threads, bool waits);
/* Lets go of the barriers, the cluster's among them, that have filled. */
void release_barriers(block *b);

/* access.c */

/* Where a space lies among generic addresses. */
uint64_t window_of(space where);
/* The checked bytes at an address. A generic address is changed to one in the space that it points into. */
uint8_t *locate(warp *w, unsigned lane, space *where, uint64_t *address, unsigned size, unsigned alignment,
                unsigned access);

/* races.c */

void clear_clock(const block *b, uint32_t *seen);
void learn(const block *b, uint32_t *seen, const uint32_t *news);
/* Adds all that the warp has done or seen to a clock. */
void publish(warp *w, uint32_t *seen);

static inline stamp stamp_of(unsigned agent, unsigned lane, uint32_t time, unsigned access)
{
    return (stamp){time, (uint16_t)(agent * WARP_SIZE + lane), (uint16_t)access};
}

/* An access, and what it comes after: all in `seen`, and what `issued`'s thread did before that time. */
typedef struct {
    stamp now, issued;
    const uint32_t *seen;
} accessor;

/* Records an access to shared memory. `stored` is what a write puts there, if that is known. */
void check_race(warp *w, unsigned lane, uint64_t address, unsigned size, unsigned access, const uint8_t *stored);
/* The same, for an access that the thread has left to something else. */
void check_race_of(const warp *w, unsigned lane, uint64_t address, unsigned size, const accessor *by,
                   const uint8_t *stored);

#endif
