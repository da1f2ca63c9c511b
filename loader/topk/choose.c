/* Choosing the method and the launch shapes. Every number that is a matter of tuning is here. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "topk/topk.h"

enum { KEPT_GRAIN = 16 };

enum {
    /* Teams */
    ONE_CHUNK = WARP * PXE_TOPK_NETWORK, /* also the greatest k */
    FEWEST_LANES_ALONG = 4,              /* on a row whose elements are neighbours */
    BUSY_THREADS = 1024,                 /* on a multiprocessor; teams grow until there are this many */

    /* Sieves */
    SHORTEST_SIEVED = 512,     /* when k fits one lane of a team, which is then at its best */
    LONGEST_SIEVED = 1 << 15,  /* for each wave of BUSY_THREADS that the rows make, as the last leaves the GPU idle */
    MOST_SIEVED_WAVES = 32,    /* that count */
    LONGEST_FEW_SIEVED = 4096, /* when they are fewer, but more than blocks could take at once */

    /* Blocks */
    MOST_BUFFERED = 4096,     /* the greatest k, unless forced */
    MOST_FROM_BEST = 192,     /* the greatest k for which the threads' best entries give a useful threshold */
    SMALL_CAPACITY = 1024,    /* entries in the buffer up to that k */
    LARGE_CAPACITY = 4096,    /* and the fewest beyond it */
    CAPACITY_QUARTERS = 11,   /* times k/4: at k = 2048, four blocks still leave a multiprocessor some L1 cache */
    FEWEST_SPLIT_BATCHES = 6, /* a shorter row is done sooner than a second launch is */
    LEAST_SHRINKAGE = 8,      /* a part has this many times the entries that it hands on */

    /* Radix selection */
    SELECTED_RATIO = 4,       /* it is worth its launches if the row is this many times k */
    FEWEST_DROPPED = 1 << 18, /* or if it saves sorting this many entries */
    SPARE_RATIO = 16,         /* it may stop with k/this entries too many */
    UNSORTED_RATIO = 16,      /* up to this many times k, exact passes always cost less than an unwanted sort */
    MOST_RESELECTED = 1536,   /* k times the stages after the first, from which it beats a split */
    MOST_REREAD = 1 << 24,    /* elements, up to which its further passes do not undo that */
    MOST_BATCHES = 1 << 18,   /* in a part, so that 32 bits count its items */

    /* Reading across rows is slower than a launch from this many elements on. */
    FEWEST_PACKED = 1 << 16,
    FEWEST_UNPACKED = 1 << 19, /* and so is writing across them from this many results */
};

/* When there are rows enough to fill the GPU, a team beats a block up to these lengths. */
static const struct {
    int64_t k, length;
} team_limits[] = {{8, 2048}, {32, 1024}, {ONE_CHUNK, 512}};

/* Radix selection beats a single block's sort if k is above one of these, on rows that are so long and so few. */
static const struct {
    bool needs_unsorted;
    int64_t k, length;
    double rows; /* for each multiprocessor */
} radix_limits[] = {{true, 1024, 2049, 4}, {true, 2048, 0, INFINITY}, {false, 1024, 12288, 0.5}, {false, 2048, 0, 0.5}};

typedef struct {
    const pxe_topk_kernels *kernels;
    const ptxelem_device *device;
    int64_t rows, length, k;
    int64_t step, row_step; /* bytes to the next element of the row, and to the nearest other row; never negative */
    bool starts_aligned;    /* every row starts a vector */
} shape;

static int64_t resident_blocks(const shape *s)
{
    return (int64_t)s->device->multiprocessors * s->kernels->resident_blocks;
}

static bool reads_across(const shape *s)
{
    return s->step >= SECTOR_BYTES && s->row_step > 0 && s->row_step < SECTOR_BYTES;
}

static bool start_aligned(const pxe_layout *rows)
{
    const pxe_strides *x = &rows->operands[PXE_TOPK_X];
    uint64_t bits = x->address;
    for (int axis = 0; axis < rows->rank; axis++) bits |= (uint64_t)(x->strides[axis] * x->size);
    return bits % VECTOR_BYTES == 0;
}

/* ---- Teams ---- */

static bool suits_team(const shape *s)
{
    if (s->length <= ONE_CHUNK) return true;
    for (size_t i = 0; i < PXE_COUNT(team_limits); i++)
        if (s->k <= team_limits[i].k) return s->length <= team_limits[i].length && s->rows > resident_blocks(s);
    return false;
}

static int64_t run_lanes(const shape *s) { return pxe_power_of_two_from(pxe_ceil_div(s->k, PXE_TOPK_NETWORK)); }

static int64_t team_lanes(const shape *s)
{
    int64_t useful = pxe_min(WARP, pxe_power_of_two_from(pxe_ceil_div(s->length, PXE_TOPK_NETWORK)));
    int64_t busy = pxe_power_of_two_from(pxe_ceil_div((int64_t)s->device->multiprocessors * BUSY_THREADS, s->rows));
    int64_t coalesced = s->step < s->row_step ? FEWEST_LANES_ALONG : 1;
    return pxe_max(run_lanes(s), pxe_min(useful, pxe_max(busy, coalesced)));
}

static ptxelem_status choose_team(pxe_topk_choice *choice, const shape *s, int64_t lanes)
{
    const char *name = lanes == 1 ? "thread" : "warp";
    int64_t most_k = lanes * PXE_TOPK_NETWORK, longest = INT32_MAX;
    if (s->k > most_k)
        return pxe_refuse(PTXELEM_REASON_UNSUPPORTED_OPTION, "options", s->k, most_k,
                          "k is %" PRId64 ", but the registers of one %s hold %" PRId64 " results", s->k, name, most_k);
    if (s->length > longest)
        return pxe_refuse(PTXELEM_REASON_UNSUPPORTED_OPTION, "options", s->length, longest,
                          "the axis has %" PRId64 " elements, but one %s takes %" PRId64 " at most", s->length, name,
                          longest);
    choice->method = PXE_TOPK_TEAM;
    choice->strategy = lanes == 1 ? PTXELEM_STRATEGY_THREAD : PTXELEM_STRATEGY_WARP;
    choice->team = (pxe_topk_team){pxe_log2(lanes), (uint32_t)run_lanes(s)};
    return PTXELEM_OK;
}

/* ---- Blocks ---- */

static int64_t batch_items(const shape *s) { return (int64_t)s->kernels->items * s->kernels->select->threads; }

/* A row of x may start anywhere in a vector. */
static int64_t row_batches(const shape *s) { return pxe_ceil_div(s->length + s->kernels->lanes - 1, batch_items(s)); }

static int64_t greatest_common_divisor(int64_t a, int64_t b)
{
    while (b) {
        int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

/* Hops of the golden section spread the visits most evenly. */
static pxe_topk_parts deal(int64_t batches, int64_t wanted_parts, int64_t fewest_parts)
{
    int64_t each = pxe_ceil_div(batches, pxe_max(wanted_parts, fewest_parts));
    int64_t count = pxe_max(pxe_ceil_div(batches, each), fewest_parts), hop = each * 618 / 1000;
    while (greatest_common_divisor(each, hop) != 1) hop++;
    return (pxe_topk_parts){(uint32_t)count, pxe_divisor_for(count), (uint32_t)each, (uint32_t)hop};
}

/* Stopping a selection a little above k saves it passes. */
static int64_t trimmed(int64_t k) { return k + k / 8 + 2; }

/* What the threads' best entries let pass, so that it needs no trimming. */
static int64_t roomy(int64_t k) { return k <= MOST_FROM_BEST ? k + k / 2 + 8 : trimmed(k); }

static int64_t capacity(const shape *s)
{
    return s->k <= MOST_FROM_BEST ? SMALL_CAPACITY : pxe_max(LARGE_CAPACITY, s->k * CAPACITY_QUARTERS / 4);
}

static int64_t shared_bytes(const shape *s, int64_t entries)
{
    return (int64_t)sizeof(pxe_topk_header) + (entries + s->kernels->items) * s->kernels->entry_size;
}

static void add_stage(pxe_topk_choice *choice, const shape *s, pxe_topk_parts parts, int64_t items)
{
    int64_t threads = s->kernels->select->threads, kept = pxe_round_up(roomy(s->k), KEPT_GRAIN);
    if (parts.count == 1) kept = pxe_power_of_two_from(pxe_max(s->k, pxe_min(kept, threads)));
    int64_t crowd = s->k <= MOST_FROM_BEST ? pxe_min(roomy(s->k), threads - 1) : threads;
    int64_t room = pxe_min(capacity(s), pxe_max(items, pxe_max(kept, trimmed(s->k) + 1)));
    pxe_topk_stage *stage = &choice->stages[choice->stage_count++];
    *stage = (pxe_topk_stage){
        .parts = parts,
        .limits = {(uint32_t)room, (uint32_t)trimmed(s->k), (uint32_t)crowd, (uint32_t)kept},
        .shared_bytes = (uint32_t)shared_bytes(s, room),
        .handed_on = parts.count > 1 ? parts.count * kept : 0,
    };
    choice->method_bytes += s->rows * stage->handed_on * s->kernels->entry_size;
}

static void choose_stages(pxe_topk_choice *choice, const shape *s, ptxelem_strategy strategy)
{
    *choice = (pxe_topk_choice){.method = PXE_TOPK_SELECT};
    int64_t items = s->length, batches = row_batches(s), fewest = strategy == PTXELEM_STRATEGY_SPLIT ? 2 : 1;
    while (items) {
        bool may_split = strategy != PTXELEM_STRATEGY_BLOCK && batches >= FEWEST_SPLIT_BATCHES &&
                         choice->stage_count + 1 < PXE_TOPK_MAX_STAGES;
        int64_t parts = pxe_min(resident_blocks(s) / s->rows, items / (LEAST_SHRINKAGE * roomy(s->k)));
        add_stage(choice, s, deal(batches, may_split ? parts : 1, fewest), items);
        items = choice->stages[choice->stage_count - 1].handed_on;
        batches = pxe_ceil_div(items, batch_items(s));
        fewest = 1;
    }
    choice->strategy = choice->stage_count > 1 ? PTXELEM_STRATEGY_SPLIT : PTXELEM_STRATEGY_BLOCK;
}

/* ---- Sieves ---- */

static bool suits_sieve(const shape *s)
{
    int64_t waves = s->rows * WARP / ((int64_t)s->device->multiprocessors * BUSY_THREADS);
    int64_t shortest = s->k <= PXE_TOPK_NETWORK ? SHORTEST_SIEVED : ONE_CHUNK + 1;
    if (s->k > WARP || s->rows <= resident_blocks(s) || (reads_across(s) && suits_team(s))) return false;
    return s->length >= shortest &&
           s->length <= (waves ? pxe_min(waves, MOST_SIEVED_WAVES) * LONGEST_SIEVED : LONGEST_FEW_SIEVED);
}

static void choose_sieve(pxe_topk_choice *choice, const shape *s)
{
    choice->method = PXE_TOPK_SIEVE;
    choice->strategy = PTXELEM_STRATEGY_WARP;
    int64_t skew = s->starts_aligned ? 0 : s->kernels->lanes - 1;
    choice->stages[0].parts = deal(pxe_ceil_div(s->length + skew, (int64_t)s->kernels->items * WARP), 1, 1);
}

/* ---- Radix selection ---- */

/* The digits of a key, and those of a tail that are not always 0. */
static int digit_count(const pxe_topk_order *order)
{
    return (int)(8 * order->size + order->highest_tail_digit) / PXE_TOPK_DIGIT_BITS + 1;
}

static int64_t entries_to_sort(const shape *s)
{
    int64_t selected = pxe_round_up(pxe_max(s->k + s->k / SPARE_RATIO, PXE_TOPK_TILE + 1), PXE_TOPK_TILE);
    bool selects = s->length > SELECTED_RATIO * s->k || s->rows * (s->length - selected) >= FEWEST_DROPPED;
    return selects ? selected : pxe_round_up(s->length, PXE_TOPK_TILE);
}

static bool may_reread(const shape *s) { return s->rows * s->length <= MOST_REREAD; }

static void choose_radix(pxe_topk_choice *choice, const shape *s, const pxe_topk_problem *problem)
{
    bool sorts = !problem->unsorted || (s->length > UNSORTED_RATIO * s->k && !may_reread(s));
    int64_t batches = row_batches(s);
    pxe_topk_parts parts = deal(batches, resident_blocks(s) / s->rows, pxe_ceil_div(batches, MOST_BATCHES));
    choice->method = sorts ? PXE_TOPK_RADIX : PXE_TOPK_UNSORTED;
    choice->strategy = PTXELEM_STRATEGY_SPLIT;
    choice->stages[0].parts = parts;
    choice->gathered = sorts ? entries_to_sort(s) : s->k;
    choice->counting_passes = choice->gathered < s->length ? digit_count(&problem->order) : 0;
    int64_t ledger_bytes = (choice->counting_passes + 1) * (int64_t)sizeof(pxe_topk_ledger);
    int64_t later_bytes =
        sorts ? 2 * choice->gathered * s->kernels->entry_size : parts.count * (int64_t)sizeof(uint64_t);
    choice->method_bytes = s->rows * (ledger_bytes + later_bytes);
}

/* ---- All together ---- */

static bool has_slow_sort(const shape *s, bool unsorted)
{
    for (size_t i = 0; i < PXE_COUNT(radix_limits); i++)
        if ((unsorted || !radix_limits[i].needs_unsorted) && s->k > radix_limits[i].k &&
            s->length >= radix_limits[i].length && (double)s->rows <= radix_limits[i].rows * s->device->multiprocessors)
            return true;
    return false;
}

/* Later stages have few blocks, each with several times k entries to go through. The last sorts its results alone. */
static void replace_slow_stages(pxe_topk_choice *choice, const pxe_sink *sink, const shape *s,
                                const pxe_topk_problem *problem)
{
    bool is_slow = s->k * (choice->stage_count - 1) >= MOST_RESELECTED || has_slow_sort(s, problem->unsorted);
    if (!is_slow || !may_reread(s)) return;
    pxe_topk_choice radix = {0};
    choose_radix(&radix, s, problem);
    if ((size_t)radix.method_bytes <= sink->scratch_budget) *choice = radix;
}

static ptxelem_status choose_for_blocks(pxe_topk_choice *choice, const pxe_sink *sink, const shape *s,
                                        const pxe_topk_problem *problem)
{
    ptxelem_strategy strategy = (ptxelem_strategy)sink->options->strategy;
    int64_t needed = shared_bytes(s, capacity(s)), available = s->device->shared_bytes_per_block;
    if (strategy == PTXELEM_STRATEGY_BLOCK && needed > available)
        return pxe_refuse(PTXELEM_REASON_SHARED_MEMORY_EXCEEDED, "options", needed, available,
                          "a block needs %" PRId64 " bytes of shared memory for k = %" PRId64
                          ", but the device has %" PRId64,
                          needed, s->k, available);
    if (strategy != PTXELEM_STRATEGY_BLOCK && (needed > available || s->k > MOST_BUFFERED))
        choose_radix(choice, s, problem);
    else
        choose_stages(choice, s, strategy);
    if (strategy == PTXELEM_STRATEGY_AUTO) replace_slow_stages(choice, sink, s, problem);
    if (strategy == PTXELEM_STRATEGY_AUTO && needed <= available && (size_t)choice->method_bytes > sink->scratch_budget)
        choose_stages(choice, s, PTXELEM_STRATEGY_BLOCK);
    return PTXELEM_OK;
}

static bool writes_across(const pxe_topk_problem *problem, const pxe_layout *rows, int k)
{
    const pxe_strides *along = &problem->axis.operands[k];
    if (llabs(along->strides[0]) * along->size < SECTOR_BYTES) return false;
    for (int axis = 0; axis < rows->rank; axis++)
        if (llabs(rows->operands[k].strides[axis]) == 1) return true;
    return false;
}

static void try_packing(pxe_topk_choice *choice, const pxe_sink *sink, const pxe_layout *rows, int k, int64_t length)
{
    int64_t size = rows->operands[k].size, pitch = pxe_round_up(length, VECTOR_BYTES / size);
    int64_t bytes = choice->packed_bytes + pxe_layout_count(rows) * pitch * size;
    if ((size_t)(choice->method_bytes + bytes) > sink->scratch_budget) return;
    choice->pitches[k] = pitch;
    choice->packed_bytes = bytes;
}

ptxelem_status pxe_topk_choose(pxe_topk_choice *choice, const pxe_sink *sink, const pxe_topk_problem *problem,
                               const pxe_layout *rows)
{
    int64_t size = problem->order.size;
    shape s = {
        .kernels = problem->kernels,
        .device = sink->device,
        .rows = pxe_layout_count(rows),
        .length = problem->length,
        .k = problem->k,
        .step = llabs(problem->axis.operands[PXE_TOPK_X].strides[0]) * size,
        .row_step = rows->operands[PXE_TOPK_X].strides[0] * size,
        .starts_aligned = start_aligned(rows),
    };
    int32_t strategy = sink->options->strategy;
    *choice = (pxe_topk_choice){0};
    if (strategy == PTXELEM_STRATEGY_THREAD) return choose_team(choice, &s, 1);
    if (strategy == PTXELEM_STRATEGY_WARP) return choose_team(choice, &s, WARP);
    if (strategy == PTXELEM_STRATEGY_AUTO && suits_sieve(&s))
        choose_sieve(choice, &s);
    else if (strategy == PTXELEM_STRATEGY_AUTO && suits_team(&s))
        return choose_team(choice, &s, team_lanes(&s));
    else
        PXE_TRY(choose_for_blocks(choice, sink, &s, problem));

    if (reads_across(&s) && s.rows * s.length >= FEWEST_PACKED) try_packing(choice, sink, rows, PXE_TOPK_X, s.length);
    for (int k = PXE_TOPK_VALUES; k <= PXE_TOPK_INDICES; k++)
        if (s.rows * s.k >= FEWEST_UNPACKED && writes_across(problem, rows, k)) try_packing(choice, sink, rows, k, s.k);
    return PTXELEM_OK;
}
