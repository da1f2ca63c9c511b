/* Choosing a reduction's kernel and launch shape. Everything that can be tuned is at the top. */
#include <math.h>
#include <stdlib.h>

#include "reduce/measures.h"

enum {
    THREADS = PXE_REDUCE_THREADS,
    LINE_VECTORS = 8, /* in a cache line */

    /* Which kernel. */
    SHORTEST_RUN_BYTES = 32,   /* for rows */
    SHORTEST_OF_RUNS = 8,      /* elements, which will do too if a result has several runs */
    LONGEST_STAGED = 128,      /* bytes of x for each result */
    LONGEST_STAGED_RUN = 512,  /* the same for a run of 16- or 32-bit elements, in a large problem */
    LONGEST_STAGED_BYTES = 64, /* and for a run of 8-bit ones */
    FEWEST_STAGED = 512,       /* results */
    FEW_RESULTS = 768,         /* for each multiprocessor, which are done sooner than they could be staged */
    FEW_SHORT_RESULTS = 1700,  /* the same, if each has up to SHORTEST_OF_RUNS elements */
    FEW_BYTES = 48 << 10,      /* of x for each multiprocessor, under which that holds */
    FEWEST_UNSHARED = 512,     /* results for each multiprocessor, for a thread to take several batches of one */
    MOST_UNSTAGED = 10000,     /* and up to which that beats staging them */
    TINY_WAVES = 2,            /* of threads, within which gathering beats skewed vectors */
    TINY_BYTES = 1 << 10,      /* of x for each multiprocessor, under which runs with edges may be gathered */
    MODEST_BYTES = 64 << 10,   /* and under which narrow tiles are better than a second kernel */
    LARGE_BYTES = 128 << 10,   /* and from which longer runs are staged */
    FAR_BYTES = 256 << 10,     /* between steps, from which a batch spans many pages */

    /* The shape of a block. */
    ROUNDS = 4,            /* batches for each thread, where there is a choice and work enough */
    UNSHARED_BATCHES = 2,  /* of aligned columns, which one thread takes sooner than two could merge their results */
    WIDE_TILE = 32,        /* neighbouring items in a block, where the kept axis is the fastest */
    NARROW_TILE = 4,       /* the same, in a modest problem */
    FAR_TILE = 64,         /* the same, where steps are FAR_BYTES apart, so that fewer blocks visit each page */
    TINY_TILE = 8,         /* the same, for single elements in a tiny one, or a sector if that is more */
    LATE_ROUNDS = 6,       /* the fewest for blocks with vectors of results, if splitting makes more than two waves */
    LONE_WAVE_ROUNDS = 10, /* up to which one wave of blocks side by side beats several shorter ones */
    MOST_WAVES = 16,       /* of blocks that splitting makes */

    /* What splitting costs and saves, in nanoseconds. These are estimates for an H100. */
    BYTES_PER_NS = 23,        /* for each multiprocessor */
    ROUND_NS = 650,           /* a batch's loads, when memory is not busy */
    WAVE_NS = 50,             /* starting and ending a wave of blocks */
    ONE_WAVE_TAIL_NS = 80,    /* for each round of a block: how long the last blocks outlast the others */
    ONE_TILE_TAIL_NS = 300,   /* the same for a single tile, whose many blocks are cheap to merge */
    MANY_WAVES_TAIL_NS = 250, /* the same, when the last ones also start late */
    DRIFT_NS = 250,           /* for each round past ROUNDS, once blocks are out of step */
    STEADY_ROUNDS = 32,       /* for which a full wave stays in step */
    CLUSTER_NS = 900,
    SECOND_KERNEL_NS = 1000, /* besides its rounds */
    MERGE_ROUND_NS = 400,
};

static pxe_deal start_deal(const pxe_task *task)
{
    int64_t items = pxe_layout_count(&task->kept), steps = pxe_layout_count(&task->reduced);
    return (pxe_deal){.items = items, .steps = steps, .parts = 1, .splits = 1, .chunk = steps, .width = 1};
}

/* ---- Which kernel ---- */

/* There is a thread in `waves` for every batch of single elements, and a block covers `neighbours` results in `rounds`.
 * Vectors would save no time then, and their edges and their several results for each thread would cost some. */
static bool is_tiny(const pxe_sink *sink, const pxe_task *task, int64_t waves, int64_t neighbours, int64_t rounds)
{
    const pxe_reduce_variant *gather = &task->cell->gather;
    int64_t batches = pxe_ceil_div(pxe_layout_count(&task->reduced), gather->depth);
    int64_t threads = waves * sink->device->multiprocessors * gather->resident * THREADS;
    return sink->options->strategy == PTXELEM_STRATEGY_AUTO && batches * neighbours <= rounds * THREADS &&
           batches * pxe_layout_count(&task->kept) <= threads;
}

static int64_t tiny_tile(const pxe_task *task) { return pxe_max(SECTOR_BYTES / element_size(task), TINY_TILE); }

static bool has_tiny_columns(const pxe_sink *sink, const pxe_task *task, int64_t waves)
{
    return is_tiny(sink, task, waves, pxe_min(task->kept.extents[0], tiny_tile(task)), ROUNDS);
}

static bool is_gathered_tiny(const pxe_sink *sink, const pxe_task *task, const pxe_deal *deal)
{
    return deal->variant == &task->cell->gather && has_tiny_columns(sink, task, TINY_WAVES);
}

/* In bytes of x for each result. Where it could be a run for rows, staging costs more for each element but less for
 * each result, and takes longer to start. */
static int64_t longest_staged(const pxe_sink *sink, const pxe_task *task)
{
    int64_t size = element_size(task);
    if (reduced_stride(task, 0) != 1 || size > 4) return LONGEST_STAGED;
    if (size == 1) return LONGEST_STAGED_BYTES;
    return is_under(sink, task, LARGE_BYTES) ? LONGEST_STAGED : LONGEST_STAGED_RUN;
}

static bool has_few_results(const pxe_sink *sink, const pxe_task *task, const pxe_deal *deal)
{
    int64_t most = deal->steps <= SHORTEST_OF_RUNS ? FEW_SHORT_RESULTS : FEW_RESULTS;
    return sink->options->strategy == PTXELEM_STRATEGY_AUTO && deal->items <= most * sink->device->multiprocessors &&
           is_under(sink, task, FEW_BYTES);
}

/* A tile is a whole number of indices of the last kept axis, and its elements end before the next tile starts.
 * Axes that only the outputs keep apart count as one. */
static bool try_staged(pxe_deal *deal, const pxe_sink *sink, const pxe_task *task)
{
    int last = task->kept.rank - 1;
    int64_t inner = deal->items / task->kept.extents[last];
    while (last > 0 && kept_stride(task, last) == kept_stride(task, last - 1) * task->kept.extents[last - 1])
        inner /= task->kept.extents[--last];
    int64_t size = element_size(task), pitch = kept_stride(task, last);
    bool ascends = reduced_stride(task, 0) > 0 || deal->steps == 1;
    if (task->reduced.rank > 1 || !ascends || deal->items < FEWEST_STAGED) return false;
    int64_t reach = (deal->steps - 1) * reduced_stride(task, 0);
    for (int axis = 0; axis < last; axis++) reach += (task->kept.extents[axis] - 1) * kept_stride(task, axis);
    if (reach >= pitch || pitch * size > pxe_min(longest_staged(sink, task) * inner, PXE_REDUCE_STAGE_BYTES / 4))
        return false;
    if (inner > THREADS && sink->options->strategy == PTXELEM_STRATEGY_AUTO && is_under(sink, task, SMALL_BYTES))
        return false;                                                                       /* too few blocks */
    if (pitch > 2 * inner * deal->steps && pitch * size > SHORTEST_RUN_BYTES) return false; /* mostly gaps */
    int64_t gap = pitch - reach - 1;
    if (inner > 1 && gap * size >= NARROW_BYTES && 3 * gap > pitch) return false; /* which lines would leave out */

    deal->variant = &task->cell->staged;
    int64_t results = (PXE_REDUCE_STAGE_BYTES - VECTOR_BYTES) / (pitch * size) * inner;
    int64_t share = pxe_ceil_div(deal->items, resident_blocks(sink, deal)), teams = THREADS;
    while (sink->options->strategy == PTXELEM_STRATEGY_AUTO && teams / 2 >= pxe_min(2 * results, share) &&
           deal->parts < WARP && 2 * deal->parts * deal->variant->depth <= deal->steps)
        deal->parts *= 2, teams /= 2;
    results = pxe_min(results, pxe_round_up(share, teams));
    if (results > teams) results -= results % teams;
    deal->tile = pxe_max(results / inner, 1) * inner;
    deal->stretch_bytes = deal->tile / inner * pitch * size;
    return true;
}

static bool try_rows(pxe_deal *deal, const pxe_sink *sink, const pxe_task *task)
{
    int64_t length = task->reduced.extents[0], size = element_size(task), lanes = task->cell->rows.lanes;
    bool is_long = length * size >= SHORTEST_RUN_BYTES || (task->reduced.rank > 1 && length >= SHORTEST_OF_RUNS);
    if (reduced_stride(task, 0) != 1 || !is_long) return false;
    if (pxe_task_is_paired(task)) {
        pxe_reduce_partner partner = pxe_task_partner(task);
        if (partner.stride != size || partner.offset % VECTOR_BYTES) return false;
    }
    int64_t alignment = VECTOR_BYTES;
    while (!pxe_task_is_aligned(task, 0, 1, alignment)) alignment /= 2;
    bool has_edges = alignment < VECTOR_BYTES || length % lanes;
    int64_t rounds = size < 4 && task->reduced.rank == 1 ? 2 : 1; /* an edge is loaded a lane at a time */
    if (has_edges && is_under(sink, task, TINY_BYTES) && is_tiny(sink, task, 1, 1, rounds)) return false;
    deal->variant = &task->cell->rows;
    deal->run_steps = pxe_ceil_div(length + lanes - alignment / size, lanes);
    deal->steps = deal->steps / length * deal->run_steps;
    deal->parts_first = true;
    return true;
}

static bool try_columns(pxe_deal *deal, const pxe_sink *sink, const pxe_task *task)
{
    int64_t width = 1, lanes = task->cell->columns.lanes, bytes = lanes * element_size(task);
    int axes = 0;
    while (axes < task->kept.rank && kept_stride(task, axes) == width) width *= task->kept.extents[axes++];
    if (width < pxe_max(lanes, 2) || task->span.bytes < (uint64_t)(3 * bytes)) return false;
    bool is_aligned = width % lanes == 0 && pxe_task_is_aligned(task, axes, 0, bytes);
    bool merges_many = element_size(task) == 2 && deal->steps > UNSHARED_BATCHES * task->cell->columns.depth;
    if (lanes > 1 && has_tiny_columns(sink, task, is_aligned && !merges_many ? 1 : TINY_WAVES)) return false;
    bool is_small = sink->options->strategy == PTXELEM_STRATEGY_AUTO && is_under(sink, task, SMALL_BYTES);
    if (!is_aligned && is_small && element_size(task) > 1 && width >= WARP) return false; /* too few threads */
    deal->variant = is_aligned ? &task->cell->columns : &task->cell->skewed;
    deal->items = deal->items / width * pxe_ceil_div(width, lanes);
    deal->width = width;
    deal->is_aligned = is_aligned;
    deal->parts_first = width == lanes && reduced_stride(task, 0) == width;
    return true;
}

static void choose_variant(pxe_deal *deal, const pxe_sink *sink, const pxe_task *task, bool is_final)
{
    /* Whole vectors need no staging, and their pitch would put a warp's reads on a few banks. */
    int64_t size = element_size(task), run_bytes = reduced_stride(task, 0) == 1 ? task->reduced.extents[0] * size : 0;
    int64_t line_bytes = kept_stride(task, 0) == 1 ? task->kept.extents[0] * size : 0;
    bool has_vectors = (run_bytes >= SHORTEST_RUN_BYTES && run_bytes % VECTOR_BYTES == 0) ||
                       (line_bytes >= NARROW_BYTES && deal->steps > 1);
    bool is_led = task->kept.rank > 1 && kept_stride(task, 0) > kept_stride(task, 1);
    bool may_stage = is_final && sink->options->strategy <= PTXELEM_STRATEGY_THREAD && !has_vectors &&
                     !has_few_results(sink, task, deal) && !(is_led && is_under(sink, task, SMALL_BYTES));
    if ((may_stage && try_staged(deal, sink, task)) || try_rows(deal, sink, task) || try_columns(deal, sink, task))
        return;

    deal->variant = &task->cell->gather;
    deal->parts_first = reduced_stride(task, 0) != 0 &&
                        (kept_stride(task, 0) == 0 || llabs(reduced_stride(task, 0)) < kept_stride(task, 0));
}

/* In place of a kernel that gains little from vectors. Results of several batches must be too many to share. */
static bool try_few(pxe_deal *deal, const pxe_sink *sink, const pxe_task *task)
{
    const pxe_reduce_variant *few = &task->cell->few;
    int64_t steps = deal->steps, most = (int64_t)few->held * few->depth;
    if (task->reduced.rank > 1 || steps > most) return false;
    bool is_gathered = deal->variant == &task->cell->gather;
    bool is_narrow = deal->variant == &task->cell->skewed && deal->width * element_size(task) < NARROW_BYTES;
    if (!is_gathered && !is_narrow && deal->variant != &task->cell->staged) return false;
    int64_t share = pxe_layout_count(&task->kept) / sink->device->multiprocessors;
    if (steps > few->depth && (share < FEWEST_UNSHARED || (!is_gathered && share > MOST_UNSTAGED))) return false;
    *deal = start_deal(task);
    deal->variant = few;
    deal->chunk = pxe_power_of_two_from(pxe_max(steps, few->depth));
    int64_t waves = pxe_ceil_div(deal->items, resident_blocks(sink, deal) * THREADS);
    deal->tile = THREADS * pxe_min(waves, most / deal->chunk);
    return true;
}

/* ---- The shape of a block ---- */

/* A line's items. With vectors, also those of the other lines that lie within one step of it. */
static int64_t close_items(const pxe_task *task, const pxe_deal *deal)
{
    if (deal->width == 1) return task->kept.extents[0];
    int64_t results = 1;
    for (int axis = 0; axis < task->kept.rank && kept_stride(task, axis) < llabs(reduced_stride(task, 0)); axis++)
        results *= task->kept.extents[axis];
    return pxe_ceil_div(deal->width, deal->variant->lanes) * pxe_max(results / deal->width, 1);
}

static int64_t widest_tile(const pxe_sink *sink, const pxe_task *task, const pxe_deal *deal)
{
    if (deal->variant == &task->cell->gather) return is_gathered_tiny(sink, task, deal) ? tiny_tile(task) : WIDE_TILE;
    if (is_under(sink, task, MODEST_BYTES)) return NARROW_TILE;
    return llabs(reduced_stride(task, 0)) * element_size(task) >= FAR_BYTES ? FAR_TILE : WIDE_TILE;
}

/* A few blocks more than fit would leave most of the GPU waiting for them. Blocks of rows become shorter, and others
 * become few enough if they can, unless they are aligned columns and short already. */
static int64_t avoid_late_blocks(const pxe_deal *deal, const pxe_sink *sink, int64_t parts, int64_t batches)
{
    int64_t threads = resident_blocks(sink, deal) * THREADS, fewer = parts;
    if (parts * deal->items <= threads) return parts;
    if (deal->parts_first) {
        bool are_few = 3 * parts * deal->items < 4 * threads && parts >= LINE_VECTORS;
        return are_few && parts < pxe_min(batches, THREADS) ? 2 * parts : parts;
    }
    if (deal->is_aligned && batches < parts * ROUNDS) return parts;
    while (fewer > 1 && fewer * deal->items > threads) fewer /= 2;
    return fewer * deal->items <= threads && batches <= fewer * LONE_WAVE_ROUNDS ? fewer : parts;
}

/* `neighbours` items side by side make a warp's loads wide, unless the parts do. */
static void shape_block(pxe_deal *deal, const pxe_sink *sink, int64_t neighbours)
{
    int64_t batches = pxe_ceil_div(deal->steps, deal->variant->depth), threads = resident_blocks(sink, deal) * THREADS;
    int64_t parts = 1, side_by_side = deal->variant->lanes > 1 ? LINE_VECTORS : WARP;
    while (parts < batches && 2 * parts * neighbours <= THREADS &&
           (parts * ROUNDS < batches || parts * deal->items < threads || (deal->parts_first && parts < side_by_side)))
        parts *= 2;
    parts = avoid_late_blocks(deal, sink, parts, batches);

    deal->parts = parts;
    deal->tile = THREADS / parts;
    if (deal->parts_first) return;
    deal->tile = pxe_min(deal->tile - deal->tile % neighbours, deal->items);
    deal->parts = pxe_max(pxe_min(THREADS / deal->tile, batches), 1);
}

/* Each thread delivers a vector of results, so half blocks spread them better, unless those make too many waves. */
static bool try_unshared_columns(pxe_deal *deal, const pxe_sink *sink, const pxe_task *task)
{
    const pxe_reduce_variant *columns = &task->cell->columns;
    if (deal->variant != columns || columns->lanes == 1 || deal->parts_first) return false;
    if (deal->steps > UNSHARED_BATCHES * columns->depth) return false;
    int64_t halves = resident_blocks(sink, deal) * (element_size(task) > 1 ? 3 : 2) / 2;
    deal->tile = pxe_min(deal->items <= halves * THREADS / 2 ? THREADS / 2 : THREADS, deal->items);
    return true;
}

/* A partial batch takes far more instructions than a whole one, so many short rows get a team that leaves none. */
static void fill_batches(pxe_deal *deal, const pxe_sink *sink)
{
    int64_t parts = deal->parts;
    if (parts > LINE_VECTORS || 2 * deal->items < resident_blocks(sink, deal) * THREADS) return;
    while (parts > 1 && deal->steps % (parts * deal->variant->depth)) parts /= 2;
    if (parts == 1) return;
    deal->parts = parts;
    deal->tile = THREADS / parts;
}

/* Evens out the tiles of lines that have no alignment to lose, and makes a block's loads of a narrow line end with a
 * cache line. */
static void trim_block(pxe_deal *deal, const pxe_task *task)
{
    if (deal->parts_first || rounds_of(deal, 1) <= ROUNDS) return;
    if (deal->variant == &task->cell->skewed) {
        deal->tile = pxe_ceil_div(deal->items, pxe_ceil_div(deal->items, deal->tile));
        deal->parts = THREADS / deal->tile;
    }
    if (deal->parts > WARP) deal->parts -= deal->parts % LINE_VECTORS;
}

static void force_block(pxe_deal *deal, int32_t strategy)
{
    deal->parts = strategy == PTXELEM_STRATEGY_THREAD ? 1 : strategy == PTXELEM_STRATEGY_BLOCK ? THREADS : WARP;
    deal->tile = THREADS / deal->parts;
}

/* ---- Splitting ---- */

/* A wave is bound by latency when it has few blocks and by bandwidth when it has many, with a soft knee between. */
static double wave_cost(int64_t rounds, double bandwidth_ns)
{
    double latency_ns = (double)(rounds * ROUND_NS);
    return WAVE_NS + sqrt(latency_ns * latency_ns + bandwidth_ns * bandwidth_ns);
}

/* The blocks of a lone wave of columns fall out of step if it is long, or if it leaves room for them to crowd onto some
 * multiprocessors. Neighbours then no longer read the same pages together. */
static double drift_cost(const pxe_deal *deal, int64_t rounds, int64_t blocks, int64_t resident)
{
    bool drifts = deal->width > 1 && blocks <= resident && (rounds > STEADY_ROUNDS || 5 * blocks < 4 * resident);
    return drifts ? (double)(pxe_max(rounds - ROUNDS, 0) * DRIFT_NS) : 0;
}

static double split_cost(const pxe_sink *sink, const pxe_task *task, const pxe_deal *deal, int64_t splits)
{
    int64_t rounds = rounds_of(deal, splits), resident = resident_blocks(sink, deal);
    int64_t blocks = pxe_ceil_div(deal->items, deal->tile) * splits, full_waves = (blocks - 1) / resident;
    double bytes = (double)(bytes_per_index(task) * deal->variant->lanes * deal->steps * deal->items);
    double block_ns = bytes / (double)blocks / (BYTES_PER_NS * sink->device->multiprocessors);
    return drift_cost(deal, rounds, blocks, resident) +
           (double)full_waves * wave_cost(rounds, block_ns * (double)resident) +
           wave_cost(rounds, block_ns * (double)(blocks - full_waves * resident)) +
           (double)(rounds * (full_waves                  ? MANY_WAVES_TAIL_NS
                              : deal->items <= deal->tile ? ONE_TILE_TAIL_NS
                                                          : ONE_WAVE_TAIL_NS));
}

static double merge_cost(const pxe_sink *sink, const pxe_task *task, pxe_partials partials, int64_t splits)
{
    int64_t traffic = 2 * pxe_layout_count(&task->kept) * splits * task->cell->partial_bytes;
    int64_t traffic_ns = traffic / ((int64_t)BYTES_PER_NS * sink->device->multiprocessors);
    int64_t rounds = pxe_ceil_div(splits * pxe_max(partials.unsplit, 1), (int64_t)THREADS * task->cell->merge.depth);
    return (double)(SECOND_KERNEL_NS + rounds * MERGE_ROUND_NS + traffic_ns);
}

static void choose_splits(pxe_deal *deal, pxe_sink *sink, const pxe_task *task, pxe_partials partials)
{
    int64_t rounds = rounds_of(deal, 1), tiles = pxe_ceil_div(deal->items, deal->tile);
    bool has_sparse_partner = pxe_task_is_paired(task) && llabs(pxe_task_partner(task).stride) >= SECTOR_BYTES;
    if (rounds <= 1 || (is_gathered_tiny(sink, task, deal) && !is_sparse(task, deal) && !has_sparse_partner)) return;
    double best = split_cost(sink, task, deal, 1) + (partials.unsplit ? merge_cost(sink, task, partials, 1) : 0);

    /* Clusters cannot fill every multiprocessor, so they take half of the room at most. */
    int64_t resident = resident_blocks(sink, deal),
            largest_cluster = pxe_min(resident / 2 / tiles, PXE_REDUCE_MAX_CLUSTER);
    bool has_clusters = deal->variant == &task->cell->rows && deal->parts == THREADS && !partials.unsplit &&
                        pxe_can_cluster(sink, deal->variant->kernel);
    for (int64_t splits = 2; has_clusters && splits <= largest_cluster; splits *= 2) {
        double cost = split_cost(sink, task, deal, splits) + CLUSTER_NS;
        if (cost < best) best = cost, deal->splits = splits, deal->clustered = true;
    }
    for (int64_t blocks = resident; blocks <= MOST_WAVES * resident; blocks *= 2) {
        int64_t splits = pxe_min(blocks / tiles, partials.most_splits);
        if (splits < 2) continue;
        splits = pxe_ceil_div(rounds, pxe_ceil_div(rounds, splits)); /* none is left without work */
        /* A block with a vector of results to each thread takes long to merge them. */
        int64_t fewest_rounds = blocks > 2 * resident ? LATE_ROUNDS : ROUNDS;
        if (blocks > resident && deal->width > 1 && rounds_of(deal, splits) < fewest_rounds) break;
        double cost = split_cost(sink, task, deal, splits) + merge_cost(sink, task, partials, splits);
        if (cost < best) best = cost, deal->splits = splits, deal->clustered = false;
        if (splits == rounds) break;
    }
}

/* Where each element has a sector to itself, a wave of blocks of one round is slower than fewer and longer ones. */
static void thin_out(pxe_deal *deal, const pxe_sink *sink, const pxe_task *task)
{
    int64_t multiprocessors = sink->device->multiprocessors;
    if (!is_sparse(task, deal) || deal->splits < 2 * ROUNDS || rounds_of(deal, deal->splits) > 1) return;
    if (pxe_task_is_paired(task) && deal->splits >= 3 * multiprocessors / 4)
        deal->splits = pxe_ceil_div(deal->splits, ROUNDS);
    else if (deal->splits > multiprocessors && deal->splits <= resident_blocks(sink, deal))
        deal->splits = pxe_ceil_div(deal->splits, 2);
}

pxe_deal pxe_choose_deal(pxe_sink *sink, const pxe_task *task, pxe_partials partials)
{
    int32_t strategy = sink->options->strategy;
    pxe_deal deal = start_deal(task);
    bool is_final = !partials.unsplit; /* `staged` and `few` cannot leave partial states */
    choose_variant(&deal, sink, task, is_final);
    if (strategy == PTXELEM_STRATEGY_AUTO && is_final && try_few(&deal, sink, task)) return deal;
    if (deal.variant == &task->cell->staged) return deal;

    if (strategy != PTXELEM_STRATEGY_AUTO) {
        force_block(&deal, strategy);
    } else if (!try_unshared_columns(&deal, sink, task)) {
        int64_t neighbours = deal.parts_first ? 1 : pxe_min(close_items(task, &deal), widest_tile(sink, task, &deal));
        shape_block(&deal, sink, neighbours);
        trim_block(&deal, task);
        if (deal.variant == &task->cell->rows) fill_batches(&deal, sink);
    }
    if (strategy == PTXELEM_STRATEGY_AUTO || strategy == PTXELEM_STRATEGY_SPLIT)
        choose_splits(&deal, sink, task, partials);
    if (strategy == PTXELEM_STRATEGY_AUTO) thin_out(&deal, sink, task);
    deal.chunk = rounds_of(&deal, deal.splits) * deal.parts * deal.variant->depth;
    if (strategy == PTXELEM_STRATEGY_SPLIT && deal.splits == 1) deal.splits = 2, deal.chunk = (deal.steps + 1) / 2;
    pxe_choose_prefetch(&deal, sink, task);
    return deal;
}

pxe_deal pxe_choose_merge(const pxe_sink *sink, const pxe_task *task)
{
    pxe_deal deal = start_deal(task);
    deal.variant = &task->cell->merge;
    shape_block(&deal, sink, deal.items >= resident_blocks(sink, &deal) ? NARROW_TILE : 1);
    return deal;
}
