/* A running block and its warps, as instructions see them. */
#ifndef PTXSIM_MACHINE_H
#define PTXSIM_MACHINE_H

#include <setjmp.h>

#include "ptxsim/machine/heap.h"
#include "ptxsim/machine/launch.h"

enum { WARP_SIZE = 32, MAX_WARPS = 32, BARRIER_COUNT = 16 };

static inline unsigned first_lane(uint32_t mask) { return (unsigned)__builtin_ctz(mask); }
static inline uint32_t lane_bit(unsigned lane) { return UINT32_C(1) << lane; }

#define EACH_LANE(lane, mask)                                                                                          \
    for (uint32_t lane##_left = (mask), lane; lane##_left && (lane = first_lane(lane##_left), true);                   \
         lane##_left &= lane##_left - 1)

typedef enum { ACCESS_READ = 1, ACCESS_WRITE = 2, ACCESS_STRONG = 4, ACCESS_IN_FLIGHT = 8 } access_flag;

/* An access to shared memory: by whom, and when by the clock of that thread's warp. Time 0 is never. */
typedef struct {
    uint32_t time;
    uint16_t thread, access;
} stamp;

/* Of one byte. The second read is the latest by another thread, and of another warp if there is one. */
typedef struct {
    stamp write, reads[2];
} history;

/* A cp.async that has not landed. */
typedef struct {
    uint32_t address, size, lane, group;
    uint8_t bytes[16];
} async_copy;

typedef struct {
    uint32_t arrived, waiting; /* a bit for each warp */
    uint32_t expected;         /* threads; 0 for all that have not exited */
    uint32_t voters, votes;
    uint32_t seen[MAX_WARPS];
} barrier;

/* Addresses that have passed the checks. */
typedef struct {
    uint64_t address, size;
    uint8_t *bytes;
    bool is_variable;
} region;

typedef struct block block;

struct warp {
    block *block;
    unsigned index;
    cell *cells;
    uint64_t (*lanes)[WARP_SIZE];
    const instruction *at;
    uint32_t next[WARP_SIZE];   /* each lane's next instruction */
    uint32_t live, stalled;     /* stalled lanes wait for others to reach their instruction */
    uint32_t waited, admitted;  /* have run griddepcontrol.wait and .launch_dependents */
    uint32_t early;             /* have used global memory before the wait */
    uint32_t time;              /* counts the times that its lanes have met */
    uint32_t seen[MAX_WARPS];   /* what each warp did before this time of its own is visible here */
    uint32_t groups[WARP_SIZE]; /* of cp.async, committed so far */
    LIST(async_copy) copies;
};

struct block {
    const launch *launch;
    uint32_t index[3];
    unsigned warp_count;
    uint32_t live, waiting; /* a bit for each warp */
    warp warps[MAX_WARPS];
    barrier barriers[BARRIER_COUNT];
    uint8_t *shared;
    history *histories;
    region recent[SPACE_PARAM + 1];
    uint64_t random, steps;
    jmp_buf faulted;
};

static inline uint64_t next_random(block *b) { return scramble(b->random++); }
static inline unsigned thread_of(const warp *w, unsigned lane) { return w->index * WARP_SIZE + lane; }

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

/* Runs about so many instructions, or until the warp waits at a barrier or has exited. */
void run_warp(warp *w, uint64_t steps);

/* barrier.c */

void arrive(warp *w, unsigned id, uint32_t threads, bool waits);
void release_barriers(block *b);

/* access.c */

/* Where a space lies among generic addresses. */
uint64_t window_of(space where);
/* The checked bytes at an address. A generic address is changed to one in the space that it points into. */
uint8_t *locate(warp *w, unsigned lane, space *where, uint64_t *address, unsigned size, unsigned alignment,
                unsigned access);

/* races.c */

/* Records an access to shared memory. `stored` is what a write puts there, if that is known. */
void check_race(warp *w, unsigned lane, uint64_t address, unsigned size, unsigned access, const uint8_t *stored);

#endif
