/* A round is one batch for each thread of a team. Rounds follow each other, so each costs a trip to memory. */
#include "level2/choose.h"

enum {
    THREADS = PXE_LEVEL2_THREADS,
    DEPTH = PXE_LEVEL2_DEPTH,
    USUAL_WIDTH = 64,    /* 1 KiB of each line at a time */
    AXPYS_WIDTH = 32,    /* for a full matrix, where that halves the partial sums */
    STREAM_WIDTH = 16,   /* the least that streams well from lines that are far apart */
    LINE_WIDTH = 8,      /* a cache line */
    LEAST_WIDTH = 4,     /* two sectors */
    FEW_ROUNDS = 4,      /* these pay for a task's fixed cost */
    MANY_ROUNDS = 16,    /* longer tasks leave the GPU idle at the end of a launch of several waves */
    MANY_WAVES = 8,      /* unless there are this many */
    MERGE_ROUNDS = 4,    /* what a split costs: one round, and the second launch */
    LONE_ROUNDS = 2,     /* the most for a triangle that one block takes alone */
    MANY_RESULTS = 1024, /* enough for a merge to fill the GPU with whole sectors */
    MOST_TERMS = 1 << 29 /* in a split, so that a task counts in 32 bits */
};

_Static_assert(PXE_LEVEL2_LINE_SUMS / DEPTH / (THREADS / WARP) >= MANY_ROUNDS, "symv has room for its line sums");

typedef struct {
    pxe_level2_choice choice;
    const pxe_level2_form *a;
    bool is_dots;
    int64_t lanes, results, terms;
    int64_t round, rounds; /* terms in a round; rounds for all terms */
    int64_t blocks;        /* without splits */
} draft;

static draft start(const pxe_level2_form *a, bool is_dots, int64_t entries)
{
    const pxe_level2_matrix *m = &a->matrix;
    return (draft){.choice = {.entries = entries},
                   .a = a,
                   .is_dots = is_dots,
                   .lanes = PXE_LEVEL2_VECTOR_BYTES / pxe_dtypes[a->dtype].size,
                   .results = is_dots ? m->lines : m->columns,
                   .terms = is_dots ? m->columns : m->lines};
}

static int64_t width_for(const draft *d, int64_t most)
{
    return pxe_level2_power_for(pxe_ceil_div(d->a->matrix.columns, d->lanes), most);
}

/* Narrower, if over a quarter of the threads would lie past the end of a line. */
static int64_t snug_width_for(const draft *d, int64_t most)
{
    int64_t vectors = pxe_ceil_div(d->a->matrix.columns, d->lanes), width = width_for(d, most);
    while (width > STREAM_WIDTH && 3 * pxe_round_up(vectors, width) > 4 * vectors) width /= 2;
    return width;
}

static void shape(draft *d, int64_t width, int64_t height)
{
    pxe_level2_choice *c = &d->choice;
    c->width = width;
    c->height = height;
    c->tile = d->is_dots ? height * DEPTH : width * d->lanes;
    c->tiles = pxe_ceil_div(d->results, c->tile);
    d->round = d->is_dots ? width * d->lanes : height * DEPTH;
    d->rounds = pxe_max(1, pxe_ceil_div(d->terms, d->round));
    d->blocks = pxe_ceil_div(c->tiles * c->entries, THREADS / (width * height));
}

/* As high as the lines can use. */
static void shape_by_width(draft *d, int64_t width)
{
    shape(d, width, pxe_level2_power_for(pxe_ceil_div(d->a->matrix.lines, DEPTH), THREADS / width));
}

static void split(draft *d, int64_t rounds)
{
    d->choice.chunk = pxe_min(rounds * d->round, MOST_TERMS);
    d->choice.splits = pxe_max(1, pxe_ceil_div(d->terms, d->choice.chunk));
}

/* The blocks that run at once. */
static int64_t wave(const pxe_sink *sink, const draft *d)
{
    bool is_plain = d->a->dtype == PTXELEM_F32 || d->a->dtype == PTXELEM_F64;
    return (int64_t)sink->device->multiprocessors * (PXE_LEVEL2_RESIDENT - !is_plain);
}

int64_t pxe_level2_affordable_splits(const pxe_sink *sink, const pxe_level2_form *a, int64_t entries)
{
    int64_t sums = entries * pxe_level2_slot_pitch(a->lines_are_rows ? a->matrix.lines : a->matrix.columns);
    size_t slot_bytes = (size_t)sums * pxe_dtypes[pxe_level2_arithmetic(a->dtype)].size;
    return pxe_max(1, (int64_t)(sink->scratch_budget / slot_bytes));
}

/* Where there is work to spare, fewer threads share a sum, and each takes more rounds. */
static void share_less(const pxe_sink *sink, draft *d)
{
    const pxe_level2_choice *c = &d->choice;
    while (d->rounds < FEW_ROUNDS && d->blocks >= 4 * wave(sink, d)) {
        if (d->is_dots && c->width > LINE_WIDTH)
            shape_by_width(d, c->width / 2);
        else if (!d->is_dots && c->height > 1 && c->width * c->height > WARP)
            shape(d, c->width, c->height / 2);
        else
            break;
    }
}

/* This many blocks, if they do nothing but load, keep memory busy. */
static int64_t enough_blocks(const pxe_sink *sink) { return 3 * (int64_t)sink->device->multiprocessors / 2; }

/* Fewer wait for memory, round after round, for longer than a merge would take. */
static bool is_starved(const pxe_sink *sink, const draft *d)
{
    int64_t enough = enough_blocks(sink);
    return d->blocks < enough && d->rounds * (enough - d->blocks) > MERGE_ROUNDS * enough;
}

/* A small matrix needs no split if narrow tiles are enough to spread it. */
static void try_narrow_tiles(const pxe_sink *sink, draft *d)
{
    draft narrow = *d;
    while (narrow.rounds > 1 && narrow.choice.width > LEAST_WIDTH &&
           narrow.blocks < (narrow.choice.width > STREAM_WIDTH ? enough_blocks(sink) : sink->device->multiprocessors))
        shape_by_width(&narrow, narrow.choice.width / 2);
    bool streams_well =
        narrow.choice.width >= STREAM_WIDTH && narrow.rounds <= MANY_ROUNDS && !is_starved(sink, &narrow);
    if (narrow.rounds <= FEW_ROUNDS || streams_well) *d = narrow;
}

/* An early start lets the next kernel prefetch, which counts for little after long tasks. After a grid that leaves a
 * good part of the wave free, it would crowd the next one's blocks together. */
static bool admits_late(const pxe_sink *sink, const draft *d)
{
    int64_t blocks = d->blocks * d->choice.splits, room = wave(sink, d);
    return 2 * blocks > room && (8 * blocks < 7 * room || d->choice.chunk >= FEW_ROUNDS * d->round);
}

static void choose_full(const pxe_sink *sink, draft *d)
{
    shape_by_width(d, snug_width_for(d, d->is_dots ? THREADS : AXPYS_WIDTH));
    share_less(sink, d);
    if (!d->is_dots) try_narrow_tiles(sink, d);

    int64_t blocks = wave(sink, d), splits = 1;
    if (is_starved(sink, d) || (d->blocks <= blocks && d->rounds > MANY_ROUNDS))
        splits = blocks / d->blocks;
    else if (d->rounds > MANY_ROUNDS)
        splits = pxe_min(pxe_ceil_div(MANY_WAVES * blocks, d->blocks), pxe_ceil_div(d->rounds, MANY_ROUNDS));
    split(d, pxe_ceil_div(d->rounds, pxe_min(splits, pxe_level2_affordable_splits(sink, d->a, d->choice.entries))));
    if (d->is_dots && d->rounds == 1 && d->choice.tiles > 2 * blocks && !pxe_level2_has_stray_lines(&d->a->matrix))
        d->choice.ahead = enough_blocks(sink);
    d->choice.admits_late = admits_late(sink, d);
}

/* One task if that is quick, one wave of short tasks if that covers it, and else at least two waves. */
static void choose_triangle(const pxe_sink *sink, draft *d, int64_t width)
{
    shape(d, width, THREADS / width);
    int64_t rounds =
        pxe_level2_power_for(pxe_ceil_div(d->blocks * d->rounds / 2, wave(sink, d)), (int64_t)2 * MANY_ROUNDS);
    if (rounds > FEW_ROUNDS) rounds /= 2;
    split(d, d->blocks == 1 && d->rounds <= LONE_ROUNDS ? LONE_ROUNDS : rounds);
}

pxe_level2_choice pxe_level2_choose_product(const pxe_sink *sink, const pxe_level2_form *a, int64_t entries)
{
    draft d = start(a, a->lines_are_rows, entries);
    if (!a->matrix.side) {
        choose_full(sink, &d);
        return d.choice;
    }
    choose_triangle(sink, &d, width_for(&d, USUAL_WIDTH));
    while (d.choice.splits > pxe_level2_affordable_splits(sink, a, entries)) split(&d, 2 * d.choice.chunk / d.round);
    return d.choice;
}

pxe_level2_choice pxe_level2_choose_symv(const pxe_sink *sink, const pxe_level2_form *a)
{
    draft d = start(a, false, 1);
    choose_triangle(sink, &d, pxe_max(WARP, width_for(&d, USUAL_WIDTH)));
    return d.choice;
}

pxe_level2_choice pxe_level2_choose_merge(int64_t results, int64_t slots, int64_t entries)
{
    int64_t least_width = pxe_level2_power_for(results, results * entries < MANY_RESULTS ? LEAST_WIDTH : LINE_WIDTH);
    int64_t height = pxe_level2_power_for(pxe_ceil_div(slots, PXE_LEVEL2_MERGE_DEPTH), THREADS / least_width);
    int64_t width = pxe_level2_power_for(results, THREADS / height);
    return (pxe_level2_choice){width, height, width, pxe_ceil_div(results, width), .splits = 1, .entries = entries};
}

pxe_level2_choice pxe_level2_choose_update(const pxe_level2_form *a)
{
    const pxe_level2_matrix *m = &a->matrix;
    draft d = start(a, false, 1);
    /* A cut vector is stored by elements, and a thread would write to the same sector for each. */
    d.choice.is_wide = m->is_wide && (m->columns % d.lanes == 0 || m->columns >= LEAST_WIDTH * d.lanes);
    int64_t width = snug_width_for(&d, m->lines < (int64_t)DEPTH * THREADS / USUAL_WIDTH ? THREADS : USUAL_WIDTH);
    /* One element at a time, it takes more threads side by side to write whole sectors. */
    if (!d.choice.is_wide) width = pxe_max(width, pxe_level2_power_for(m->columns, LINE_WIDTH));
    shape(&d, width, THREADS / width);
    split(&d, 1);
    return d.choice;
}
