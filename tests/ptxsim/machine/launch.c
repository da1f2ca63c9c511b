/* Starts the clusters of a grid one after another, in an order that the seed picks. */
#include <fenv.h>
#include <stdarg.h>

#include "ptxsim/machine/machine.h"

machine_state machine = {.seed = 1, .step_limit = 50000000};

void fault(const warp *w, unsigned lane, fault_kind kind, const char *format, ...)
{
    char cause[1024];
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
    longjmp(b->cluster->faulted, (int)kind);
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
    for (unsigned n = 0; n < 2; n++) {
        write_same(w, (operand)(REG_CLUSTER_CTARANK + n), UINT32_MAX, w->block->rank);
        write_same(w, (operand)(REG_CLUSTER_NCTARANK + n), UINT32_MAX, l->cluster);
    }
    write_same(w, REG_CLUSTERID_X, UINT32_MAX, w->block->index[0] / l->cluster);
    write_same(w, REG_NCLUSTERID_X, UINT32_MAX, l->grid[0] / l->cluster);
    for (unsigned reg = REG_LANEID; reg <= REG_LANEMASK_GE; reg++) {
        for (unsigned lane = 0; lane < WARP_SIZE; lane++) {
            uint32_t own = lane_bit(lane), lower = own - 1;
            lanes[lane] = (uint32_t[]){lane, own, lower, lower | own, ~(lower | own), ~lower}[reg - REG_LANEID];
        }
        write_lanes(w, (operand)reg, UINT32_MAX, lanes);
    }
}

static struct {
    buffer cells, lanes, clocks, shared, chunks, histories;
} buffers[MAX_CLUSTER];

static unsigned thread_count(const launch *l) { return l->threads[0] * l->threads[1] * l->threads[2]; }

static void start_warp(block *b, unsigned index)
{
    const kernel *k = b->launch->kernel;
    size_t count = k->registers.count;
    warp *w = &b->warps[index];
    *w = (warp){
        .block = b,
        .index = index,
        .agent = b->rank * b->cluster->block_agents + index,
        .cells = memcpy((cell *)buffers[b->rank].cells.bytes + index * count, k->registers.at, count * sizeof(cell)),
        .lanes = (uint64_t(*)[WARP_SIZE])buffers[b->rank].lanes.bytes + index * count,
        .seen = ((vector_clock *)buffers[b->rank].clocks.bytes)[index],
        .live = (uint32_t)low_bits(thread_count(b->launch) - index * WARP_SIZE),
        .time = 1,
        .registers = (uint32_t)smaller(k->most_registers, 65536 / WARP_SIZE / b->warp_count / k->least_blocks) / 8 * 8,
        .copies = {w->copies.at, 0, w->copies.capacity},
        .stores = {w->stores.at, 0, w->stores.capacity},
        .products = {w->products.at, 0, w->products.capacity},
    };
    clear_clock(b, w->seen);
    set_special_registers(w);
    for (uint32_t i = 0; i < k->shared_addresses.count; i++)
        w->cells[k->shared_addresses.at[i]].same += address_in(b->rank, 0);
}

static void clear_shared(block *b, size_t address, size_t end)
{
    if (end <= address) return;
    memset(b->shared + address, POISON, end - address);
    memset(b->chunks + address / CHUNK, 0, round_up(end - address, CHUNK) / CHUNK * sizeof(chunk));
}

static void start_block(block *b)
{
    const launch *l = b->launch;
    for (unsigned i = 0; i < b->warp_count; i++) start_warp(b, i);
    clear_shared(b, 0, smaller(l->kernel->shared_end, DYNAMIC_SHARED_ADDRESS));
    clear_shared(b, DYNAMIC_SHARED_ADDRESS, DYNAMIC_SHARED_ADDRESS + l->dynamic_shared_bytes);
    clear_shared(b, HIGH_SHARED_ADDRESS, l->kernel->shared_end);
    for (barrier *at = b->barriers; at < b->barriers + BARRIER_COUNT; at++)
        at->arrived = at->waiting = at->voters = at->votes = 0;
    memset(b->products, 0, sizeof b->products);
    b->live = (uint32_t)low_bits(b->warp_count);
    b->steps = b->waiting = b->idle = b->mbarrier_count = b->spare_registers = 0;
}

/* `place` counts the blocks of the grid. */
static void start_cluster(cluster *c, const uint32_t grid[3], uint64_t place)
{
    for (block *b = c->blocks; b < c->blocks + c->size; b++, place++) {
        b->index[0] = (uint32_t)(place % grid[0]);
        b->index[1] = (uint32_t)(place / grid[0] % grid[1]);
        b->index[2] = (uint32_t)(place / grid[0] / grid[1]);
        start_block(b);
    }
    c->phase = c->timeouts = 0;
    clear_clock(c->blocks, c->gathered);
    clear_clock(c->blocks, c->completed);
    clear_clock(c->blocks, c->proxied);
}

static uint64_t common_divisor(uint64_t a, uint64_t b) { return b ? common_divisor(b, a % b) : a; }

static void run_grid(cluster *c, const uint32_t grid[3])
{
    uint64_t count = (uint64_t)grid[0] / c->size * grid[1] * grid[2];
    uint64_t place = next_random(c->blocks) % count, stride = next_random(c->blocks) % count;
    while (common_divisor(count, stride) != 1) stride++;
    for (uint64_t i = 0; i < count; i++, place = (place + stride) % count) {
        start_cluster(c, grid, place * c->size);
        run_cluster(c);
    }
}

/* What stays the same for every block of this rank. */
static void prepare_block(cluster *c, unsigned rank, const launch *l)
{
    block *b = &c->blocks[rank];
    b->launch = l;
    b->cluster = c;
    b->rank = rank;
    b->warp_count = (thread_count(l) + WARP_SIZE - 1) / WARP_SIZE;
    memset(b->recent, 0, sizeof b->recent);

    size_t registers = (size_t)b->warp_count * l->kernel->registers.count;
    size_t shared_end =
        round_up(larger(DYNAMIC_SHARED_ADDRESS + l->dynamic_shared_bytes, l->kernel->shared_end), CHUNK);
    at_least(&buffers[rank].cells, registers * sizeof(cell));
    at_least(&buffers[rank].lanes, registers * sizeof(uint64_t[WARP_SIZE]));
    at_least(&buffers[rank].clocks, b->warp_count * sizeof(vector_clock));
    b->shared = at_least(&buffers[rank].shared, shared_end);
    b->chunks = at_least(&buffers[rank].chunks, shared_end / CHUNK * sizeof(chunk));
    b->histories = at_least(&buffers[rank].histories, shared_end * sizeof(history));
}

fault_kind run_kernel(const launch *l)
{
    static cluster c;
    c.size = l->cluster;
    for (unsigned rank = 0; rank < c.size; rank++) prepare_block(&c, rank, l);
    c.block_agents = c.blocks->warp_count + group_count(c.blocks) + (l->kernel->has_mbarriers ? MAX_MBARRIERS : 0);
    c.agents = c.size * c.block_agents;
    c.random = scramble(machine.seed) ^ scramble((uint64_t)machine.launches++) << 1;

    fenv_t callers;
    fegetenv(&callers);
    fesetenv(FE_DFL_ENV);
    int kind = setjmp(c.faulted);
    if (!kind) run_grid(&c, l->grid);
    fesetenv(&callers);
    return (fault_kind)kind;
}
