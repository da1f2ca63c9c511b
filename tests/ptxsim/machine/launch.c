/* Runs the blocks of a grid one after another, and the warps of a block by turns, both in an order that the seed picks.
 */
#include <fenv.h>
#include <stdarg.h>

#include "ptxsim/machine/machine.h"

machine_state machine = {.seed = 1, .step_limit = 50000000};

void fault(const warp *w, unsigned lane, fault_kind kind, const char *format, ...)
{
    char cause[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);

    block *b = w->block;
    const kernel *k = b->launch->kernel;
    const char *text = k->program->text + w->at->position;
    snprintf(machine.fault, sizeof machine.fault, "%.*s, line %u: %s (sm_%d%s, block %u,%u,%u, thread %u, at `%.*s`)",
             SHOW(k->name), line_number(k->program, w->at->position), cause, k->program->capability,
             k->program->is_exact ? "a" : "", b->index[0], b->index[1], b->index[2], thread_of(w, lane),
             (int)strcspn(text, ";\n"), text);
    longjmp(b->faulted, (int)kind);
}

/* Memory that is kept from launch to launch, since fresh pages cost more than most kernels. */
typedef struct {
    void *bytes;
    size_t size;
} buffer;

static void *at_least(buffer *kept, size_t size)
{
    if (size > kept->size) {
        free(kept->bytes);
        *kept = (buffer){needed(malloc(size)), size};
    }
    return kept->bytes;
}

static void set_special_registers(warp *w)
{
    const launch *l = w->block->launch;
    uint64_t lanes[WARP_SIZE];
    for (unsigned axis = 0, below = 1; axis < 3; below *= l->threads[axis++]) {
        for (unsigned lane = 0; lane < WARP_SIZE; lane++)
            lanes[lane] = l->threads[axis] > 1 ? thread_of(w, lane) / below % l->threads[axis] : 0;
        write_lanes(w, (operand)(REG_TID_X + axis), UINT32_MAX, lanes);
        write_same(w, (operand)(REG_NTID_X + axis), UINT32_MAX, l->threads[axis]);
        write_same(w, (operand)(REG_CTAID_X + axis), UINT32_MAX, w->block->index[axis]);
        write_same(w, (operand)(REG_NCTAID_X + axis), UINT32_MAX, l->grid[axis]);
    }
    write_same(w, REG_DYNAMIC_SMEM_SIZE, UINT32_MAX, l->dynamic_shared_bytes);
    for (unsigned reg = REG_LANEID; reg <= REG_LANEMASK_GE; reg++) {
        for (unsigned lane = 0; lane < WARP_SIZE; lane++) {
            uint32_t own = lane_bit(lane), lower = own - 1;
            lanes[lane] = (uint32_t[]){lane, own, lower, lower | own, ~(lower | own), ~lower}[reg - REG_LANEID];
        }
        write_lanes(w, (operand)reg, UINT32_MAX, lanes);
    }
}

static void start_warps(block *b)
{
    static buffer cells, lanes;
    const launch *l = b->launch;
    size_t registers = l->kernel->registers.count;
    unsigned threads = l->threads[0] * l->threads[1] * l->threads[2];
    b->warp_count = (threads + WARP_SIZE - 1) / WARP_SIZE;
    b->live = (uint32_t)low_bits(b->warp_count);
    at_least(&cells, b->warp_count * registers * sizeof(cell));
    at_least(&lanes, b->warp_count * registers * sizeof(uint64_t[WARP_SIZE]));
    for (unsigned i = 0; i < b->warp_count; i++) {
        warp *w = &b->warps[i];
        *w = (warp){
            .block = b,
            .index = i,
            .cells = memcpy((cell *)cells.bytes + i * registers, l->kernel->registers.at, registers * sizeof(cell)),
            .lanes = (uint64_t(*)[WARP_SIZE])lanes.bytes + i * registers,
            .live = (uint32_t)low_bits(threads - i * WARP_SIZE),
            .time = 1,
            .copies = {w->copies.at, 0, w->copies.capacity},
        };
        set_special_registers(w);
    }
}

static void clear_shared(block *b, size_t address, size_t size)
{
    memset(b->shared + address, POISON, size);
    memset(b->histories + address, 0, size * sizeof(history));
}

static void run_block(block *b)
{
    start_warps(b);
    clear_shared(b, 0, b->launch->kernel->shared_end);
    clear_shared(b, DYNAMIC_SHARED_ADDRESS, b->launch->dynamic_shared_bytes);
    memset(b->barriers, 0, sizeof b->barriers);
    b->waiting = 0;
    b->steps = 0;
    while (b->live) {
        uint32_t ready = b->live & ~b->waiting;
        if (!ready) {
            const warp *stuck = &b->warps[first_lane(b->live)];
            fault(stuck, first_lane(stuck->live), FAULT_OTHER, "waits at a barrier that can never fill");
        }
        uint64_t choice = next_random(b);
        for (uint64_t skipped = choice % (unsigned)__builtin_popcount(ready); skipped; skipped--) ready &= ready - 1;
        warp *w = &b->warps[first_lane(ready)];
        run_warp(w, UINT64_C(32) << (choice >> 61));
        if (!w->live) {
            b->live &= ~lane_bit(w->index);
            release_barriers(b);
        } else if (b->steps > machine.step_limit) {
            fault(w, first_lane(w->live), FAULT_TIMEOUT, "the block has passed the step limit");
        }
    }
}

static uint64_t common_divisor(uint64_t a, uint64_t b) { return b ? common_divisor(b, a % b) : a; }

static void run_grid(block *b)
{
    const uint32_t *grid = b->launch->grid;
    uint64_t count = (uint64_t)grid[0] * grid[1] * grid[2];
    uint64_t place = next_random(b) % count, stride = next_random(b) % count;
    while (common_divisor(count, stride) != 1) stride++;
    for (uint64_t i = 0; i < count; i++, place = (place + stride) % count) {
        b->index[0] = (uint32_t)(place % grid[0]);
        b->index[1] = (uint32_t)(place / grid[0] % grid[1]);
        b->index[2] = (uint32_t)(place / grid[0] / grid[1]);
        run_block(b);
    }
}

fault_kind run_kernel(const launch *l)
{
    static block b;
    static buffer shared, histories;
    size_t shared_end = (size_t)DYNAMIC_SHARED_ADDRESS + l->dynamic_shared_bytes;
    b.launch = l;
    b.shared = at_least(&shared, shared_end);
    b.histories = at_least(&histories, shared_end * sizeof(history));
    b.random = scramble(machine.seed) ^ scramble((uint64_t)machine.launches++) << 1;
    memset(b.recent, 0, sizeof b.recent);

    fenv_t callers;
    fegetenv(&callers);
    fesetenv(FE_DFL_ENV);
    int kind = setjmp(b.faulted);
    if (!kind) run_grid(&b);
    fesetenv(&callers);
    return (fault_kind)kind;
}
