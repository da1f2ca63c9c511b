/* What the files of instructions share. */
#ifndef PTXSIM_OPS_H
#define PTXSIM_OPS_H

#include "ptxsim/machine/machine.h"

#define UNUSED __attribute__((unused))
#define LANE(name)                                                                                                     \
    static uint64_t name(UNUSED const form *f, UNUSED uint64_t a, UNUSED uint64_t b, UNUSED uint64_t c,                \
                         UNUSED uint64_t d)
#define WHOLE(name) static void name(UNUSED warp *w, UNUSED const instruction *in, UNUSED uint32_t mask)

#define BITS "b16|b32|b64"
#define UNSIGNED "u16|u32|u64"
#define SIGNED "s16|s32|s64"
#define INTEGERS UNSIGNED "|" SIGNED
#define HALVES "f16|f16x2"
#define BRAIN_HALVES "bf16|bf16x2"
#define ROUNDINGS "rn|rz|rm|rp"

static inline bool has(const form *f, unsigned modifier) { return f->modifiers & modifier; }

static inline uint64_t address_of(const warp *w, const instruction *in, unsigned n, unsigned lane)
{
    return lane_of(source(w, in, n), lane) + (uint64_t)(int64_t)in->offsets[n];
}

static inline const operand *fragments_of(const warp *w, const instruction *in)
{
    return w->block->launch->kernel->fragments.at + in->fragments;
}

static inline bool is_below(const type *t, uint64_t a, uint64_t b)
{
    return t->kind == KIND_SIGNED ? (int64_t)extend(t, a) < (int64_t)extend(t, b) : a < b;
}

/* A floating source, after .ftz. */
static inline uint64_t float_source(const form *f, const type *t, uint64_t x)
{
    return has(f, MOD_FTZ) ? flushed(t, x) : x;
}

/* A floating result, after .ftz, .sat and .relu. */
uint64_t float_result(const form *f, const type *t, uint64_t x);
/* Whether .ftz flushes this result: it does if it is subnormal when rounded to a normal number's digits. */
bool underflows(const form *f, const type *t, double value);
uint64_t add_floats(const form *f, uint64_t a, uint64_t b);
/* The smaller or larger float, as min and max have it. */
uint64_t pick_float(const form *f, uint64_t a, uint64_t b, bool wants_larger);
/* The form's .add, .min, .and and so on, as atom, redux and setp use them. */
uint64_t combine(const form *f, uint64_t a, uint64_t b);

/* To nearest, with ties to even. */
uint64_t round_to_tf32(uint64_t x);

/* Finishes the lanes' cp.async, but for their latest groups. They become visible to the thread, or else to those who
 * wait for the mbarrier. */
enum { ALL_COPIES = -1 };
void land_copies(warp *w, uint32_t mask, int64_t still_pending, const mbarrier *reported_to);

mbarrier *find_mbarrier(warp *w, unsigned lane, space where, uint64_t address, unsigned access);
/* A copy's bytes have come. */
void complete_bytes(warp *w, unsigned lane, mbarrier *m, uint32_t bytes);

/* Starts the record of a bulk store or a wgmma. */
void defer(deferred *work, warp *w, unsigned lane, uint32_t group);

/* Whether the manual allows this result of an approximate instruction. */
bool is_within_error(const form *f, uint64_t a, uint64_t b, uint64_t result);

#endif
