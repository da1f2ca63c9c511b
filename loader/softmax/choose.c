#include "softmax/choose.h"

enum {
    THREADS = PXE_SOFTMAX_THREADS,
    BUSY_BLOCKS = 1, /* for each SM. With fewer, rows get larger teams. */

    /* Rows that stay in registers */
    SHORT_BLOCKS = 4,        /* for each SM, at most; twice this if neither vectors nor tiles suit the rows */
    WIDE_SHORT_BLOCKS = 2,   /* the same, for teams of several warps, and where tiles suit the rows */
    SHORT_BYTES = 32 * 1024, /* of all tensors for each SM, at most, where vectors do */
    SPARE_SLOTS = 2,         /* so few elements for each thread cost little however narrow its team is */

    /* Rows that a warp holds */
    SHORTEST_NARROW_WARP = 96, /* elements of 16 bits */

    /* Rows with any step that stay in registers */
    STRIDED_SHORT_WORK = 1536, /* threads for each SM, times the size of a team, whose accesses narrow as it grows */
    FEW_THREADS = 2048,        /* up to which teams grow, or half of that in a gradient */

    /* Contiguous rows */
    THREAD_BYTES = 64,      /* a thread stages from this much to twice this much, if the row fits a block */
    PART_BYTES = 32 * 1024, /* a block stages this much of a longer row, or more if a cluster then holds it all */
    MAX_CLUSTER = 8,        /* the largest that every GPU with clusters has */
    RESIDENT_BLOCKS = 2,    /* the fewest on an SM, so that one loads while another stores */
    SHORTEST_ASTRAY = 128,  /* elements, twice that in a gradient, if an input's vectors start at other elements */
    SHORTEST_RAGGED = 48,   /* elements: a shorter row with a head or a tail is mostly those */

    /* Long contiguous rows */
    LINED_BYTES = 8 * 1024,      /* from this, vectors start at a cache line, so that warps share no sector or line */
    FULL_PART_BYTES = 64 * 1024, /* up to this, half as many parts spread a thread's fixed costs better */
    FULL_PART_BLOCKS = 16,       /* for each SM, at least, that those must leave */

    /* Contiguous rows that are not mapped */
    STREAM_BATCHES = 4, /* for each thread, to spread its fixed costs */
    STREAM_BLOCKS = 3,  /* for each SM, at least */

    /* Short rows that lie end to end */
    TILE_BYTES = 16 * 1024, /* of all tensors, if a row for each thread is less */
    MAX_TILE_BYTES = 47 * 1024,
    TILE_BLOCKS = 8,    /* for each SM: tiles shrink while one wave of this many covers the rows */
    LEAST_CROWDED = 40, /* per cent of a wave: tiles are halved between these */
    MOST_CROWDED = 67,
    SMALLEST_CROWDED = 13 * 1024, /* bytes: the threads that a smaller one would leave idle cost more */
    FEWEST_TILE_ROWS = 64,
    MANY_WIDE_ROWS = 2048, /* of two or four f64 elements, for each SM */

    /* Strips */
    NARROWEST_TEAM = 4,    /* threads along a row that has this many elements for each, for the sake of the stores */
    CROSSING_WIDTH = 8,    /* threads along the output's fastest axis, when an input's is another */
    FEWEST_SLOTS = 2,      /* for each thread of a team that has grown */
    SPLIT_ROUNDS = 4,      /* strips for each thread, from which a second launch pays */
    WIDEST_CLUSTERED = 64, /* threads of a team that grows so that a cluster holds its rows */
    SPLIT_BELOW = 3,       /* blocks for each SM, under which long rows are split */
    SPLIT_BLOCKS = 8,      /* for each SM, once they are */

    /* From these many elements in a column and in all, columns are read twice from memory however narrow a block is */
    UNCACHED_LENGTH = 1024,
    UNCACHED_COUNT = 1 << 22,

    OWN_MERGES = 2, /* states for each thread, up to which no launch is spent on merging them */
};

/* What the rules look at. */
typedef struct {
    pxe_sink *sink;
    const pxe_softmax_problem *problem;
    const pxe_layout *kept, *reduced;
    int64_t rows, pieces, length; /* the length of a piece, at most */
    int64_t forced_members;       /* or 0 */
    int64_t least_parts;
    int64_t busy_blocks;
} facts;

/* The least power of two that is not below `threads`, up to a block. */
static int64_t team_of(int64_t threads)
{
    int64_t members = 1;
    while (members < threads && members < THREADS) members *= 2;
    return members;
}

static int64_t blocks_for(int64_t rows, int64_t members) { return pxe_ceil_div(rows, THREADS / members); }

static int64_t grown_team(const facts *f, int64_t rows, int64_t members, int64_t most)
{
    while (members < most && blocks_for(rows, members) < f->busy_blocks) members *= 2;
    return members;
}

/* The largest team that is worth having. Rows that are added up stay in one block if they can, to spare a launch. */
static int64_t largest_team(const facts *f, int64_t rows, int64_t members, int64_t useful)
{
    bool stays = f->problem->adds_rows && blocks_for(rows, members) == 1;
    return stays ? pxe_min(useful, THREADS / team_of(rows)) : useful;
}

/* Along the first axis of `along`, the operand is nothing but aligned vectors. */
static bool is_aligned(const facts *f, int k, const pxe_layout *along, int lanes)
{
    const pxe_strides *outer = &f->kept->operands[k], *inner = &f->reduced->operands[k];
    int64_t bits = (int64_t)((outer->address + inner->address) / (uintptr_t)outer->size) | along->extents[0];
    for (int axis = along == f->kept; axis < f->kept->rank; axis++) bits |= outer->strides[axis];
    for (int axis = along == f->reduced; axis < f->reduced->rank; axis++) bits |= inner->strides[axis];
    return along->operands[k].strides[0] == 1 && (bits & (lanes - 1)) == 0;
}

/* The first `count` tensors have contiguous rows, whose vectors start at the same elements. */
static bool are_in_step(const facts *f, int count, int lanes)
{
    const pxe_strides *first = &f->kept->operands[0];
    for (int k = 0; k < count; k++) {
        const pxe_strides *own = &f->kept->operands[k];
        uintptr_t apart =
            own->address + f->reduced->operands[k].address - first->address - f->reduced->operands[0].address;
        int64_t bits = (int64_t)apart / own->size;
        for (int axis = 0; axis < f->kept->rank; axis++) bits |= own->strides[axis] - first->strides[axis];
        if (f->reduced->operands[k].strides[0] != 1 || bits & (lanes - 1)) return false;
    }
    return true;
}

static bool is_astray(const facts *f)
{
    return !are_in_step(f, f->problem->tensor_count, f->problem->cell->rows.lanes);
}

static bool runs_across_rows(const facts *f, int k)
{
    return pxe_finest_stride(f->kept, k) < pxe_finest_stride(f->reduced, k);
}

/* Some input runs along the rows where the output runs across them, or the reverse. */
static bool is_crossing(const facts *f)
{
    for (int k = 1; k < f->problem->tensor_count; k++) {
        bool moves_both_ways = pxe_max(pxe_finest_stride(f->kept, k), pxe_finest_stride(f->reduced, k)) < INT64_MAX;
        if (moves_both_ways && runs_across_rows(f, k) != runs_across_rows(f, 0)) return true;
    }
    return false;
}

static bool has_scratch_for(const facts *f, int64_t parts)
{
    size_t bytes = pxe_softmax_scratch_bytes(f->problem->cell, f->rows, f->pieces * parts);
    return f->sink->scratch_used + bytes <= f->sink->scratch_budget;
}

/* A row of one element has any stride. */
static bool are_rows_contiguous(const facts *f)
{
    for (int k = 0; k < f->problem->tensor_count; k++)
        if (f->reduced->operands[k].strides[0] != 1 && f->length > 1) return false;
    return f->reduced->rank == 1;
}

static bool is_gradient(const facts *f) { return f->problem->tensor_count > 2; }

/* A loss has other operands to read. */
static bool is_plain_map(const facts *f)
{
    return f->problem->maps && f->kept->operand_count == f->problem->tensor_count;
}

/* After a grid of about half a wave, the next one's blocks crowd onto the multiprocessors that fall free first. */
static bool would_crowd(const facts *f, int64_t tile_rows)
{
    const ptxelem_device *device = f->sink->device;
    int64_t bytes = tile_rows * f->length * pxe_softmax_element_bytes(f->problem), resident = TILE_BLOCKS;
    if (bytes < SMALLEST_CROWDED) return false;
    while (resident > 1 && pxe_shared_bytes_of_one(device, resident) < bytes) resident--;
    int64_t percent = 100 * pxe_ceil_div(f->rows, tile_rows) / (resident * device->multiprocessors);
    return percent >= LEAST_CROWDED && percent <= MOST_CROWDED;
}

/* In a tile, rows of whole vectors meet in the same banks, though with an odd number of f64 vectors only in pairs. The
 * other kernels are slower still on one misaligned vector of 16-bit elements, and on very many exponentials of f64. */
static bool suffers_bank_conflicts(const facts *f)
{
    int64_t lanes = f->problem->cell->rows.lanes, size = f->reduced->operands[0].size;
    if (f->length != lanes && f->length % pxe_max(lanes, 4) != 0) return false;
    if (!is_plain_map(f)) return true;
    if (size == 2) return f->length > lanes || is_aligned(f, 0, f->reduced, (int)lanes);
    return size == 4 || is_gradient(f) || f->length > 4 || f->rows < MANY_WIDE_ROWS * f->busy_blocks;
}

static bool choose_tiles(pxe_softmax_choice *choice, const facts *f)
{
    int64_t round_bytes = THREADS * f->length * pxe_softmax_element_bytes(f->problem);
    if (f->forced_members > 1 || f->least_parts > 1) return false;
    bool is_half = round_bytes > MAX_TILE_BYTES; /* then half of the threads only load and store */
    if (is_half && (round_bytes / 2 > MAX_TILE_BYTES || f->length >= SHORTEST_RAGGED)) return false;
    if (!f->problem->cell->tiles.kernel || f->kept->rank > 1 || !are_rows_contiguous(f)) return false;
    for (int k = 0; k < f->problem->tensor_count; k++)
        if (f->kept->operands[k].strides[0] != f->length) return false;

    if (!f->forced_members && (f->rows < THREADS * f->busy_blocks || suffers_bank_conflicts(f))) return false;
    int64_t wave_rows = (int64_t)THREADS * TILE_BLOCKS * f->sink->device->multiprocessors;
    int64_t rounds = pxe_min(pxe_ceil_div(TILE_BYTES, round_bytes), pxe_ceil_div(f->rows, wave_rows));
    int64_t tile_rows = THREADS * rounds >> is_half;
    while (is_plain_map(f) && tile_rows > FEWEST_TILE_ROWS && would_crowd(f, tile_rows))
        tile_rows = tile_rows > THREADS ? tile_rows / THREADS / 2 * THREADS : tile_rows / 2;
    *choice = (pxe_softmax_choice){&f->problem->cell->tiles, 1, .parts = 1, .tile_rows = tile_rows};
    return true;
}

static bool has_whole_vectors(const facts *f)
{
    return is_aligned(f, 0, f->reduced, f->problem->cell->rows.lanes) && !is_astray(f);
}

/* Single elements of 32 bits or more keep up with memory if they have little arithmetic and few idle slots. The rows
 * kernel's narrow teams do so only where rows are whole cache lines. */
static bool singles_keep_up(const facts *f, int64_t members)
{
    int64_t size = f->reduced->operands[1].size;
    bool is_whole = has_whole_vectors(f);
    if (!is_plain_map(f) || size < 4) return false;
    if (is_whole ? f->length * size % LINE_BYTES == 0 : f->length < SHORTEST_RAGGED) return false;
    if (size > 4) return is_gradient(f) || f->length < (is_whole ? WARP : SHORTEST_ASTRAY);
    int64_t sixteenths_busy = 16 * f->length / (members * f->problem->cell->short_rows.slots);
    return members <= WARP || (is_gradient(f) ? sixteenths_busy >= 10 : !is_whole && sixteenths_busy >= 14);
}

/* For teams of several warps. The more bytes an element has, the less vectors save. */
static int64_t most_wide_blocks(const facts *f)
{
    if (f->problem->cell->has_dear_finish) return 0;
    bool grows = f->problem->cell->input_type == PTXELEM_F64 ? is_gradient(f) : !has_whole_vectors(f);
    return is_plain_map(f) && grows ? pxe_softmax_element_bytes(f->problem) : WIDE_SHORT_BLOCKS;
}

/* For each SM. With more, the rows kernel spreads a thread's fixed costs better. */
static int64_t most_short_blocks(const facts *f, int64_t members)
{
    if (singles_keep_up(f, members)) return PXE_INDEX_LIMIT;
    if (members > WARP) return most_wide_blocks(f);
    if (has_whole_vectors(f)) {
        int64_t block_bytes = THREADS / members * f->length * pxe_softmax_element_bytes(f->problem);
        return f->problem->cell->has_dear_finish ? 1 : pxe_min(SHORT_BLOCKS, SHORT_BYTES / block_bytes);
    }
    if (f->length <= SPARE_SLOTS) return 4 * SHORT_BLOCKS;
    return f->rows < THREADS * f->busy_blocks ? 2 * SHORT_BLOCKS : WIDE_SHORT_BLOCKS;
}

/* A narrow team's stores each cover only a part of a sector, so it grows while the GPU has room. With little
 * arithmetic, it grows to half a sector in any case, or a whole one in a gradient. */
static int64_t widened_team(const facts *f, int64_t members, int64_t most)
{
    int64_t size = f->reduced->operands[0].size, room = (size + 1) * f->busy_blocks;
    bool must_grow = size > 2 && is_plain_map(f) && are_rows_contiguous(f) && (f->length > 3 || is_gradient(f));
    int64_t least_bytes = must_grow ? SECTOR_BYTES / 2 << is_gradient(f) : 0;
    while (members < most && members * size < least_bytes && 2 * members * SPARE_SLOTS <= f->length + 1) members *= 2;
    while (size > 2 && members < most && members * size < 2 * SECTOR_BYTES && members * SPARE_SLOTS < f->length &&
           blocks_for(f->rows, 2 * members) <= room)
        members *= 2;
    return members;
}

static bool allows_short(const facts *f)
{
    for (int k = 0; k < f->problem->tensor_count; k++)
        if (llabs(f->reduced->operands[k].strides[0]) > INT32_MAX / f->reduced->operands[k].size) return false;
    return f->problem->cell->short_rows.kernel && !f->forced_members && f->least_parts == 1 && f->reduced->rank == 1;
}

static bool can_number_threads(const facts *f, int64_t members) { return f->rows * members <= UINT32_MAX - THREADS; }

/* As a last resort it takes any number of rows, since strips are up to twice as slow on contiguous ones. */
static bool choose_short(pxe_softmax_choice *choice, const facts *f, bool is_last_resort)
{
    const pxe_softmax_variant *variant = &f->problem->cell->short_rows;
    if (!allows_short(f) || !are_rows_contiguous(f) || f->length > (int64_t)THREADS * variant->slots) return false;
    int64_t members = team_of(pxe_ceil_div(f->length, variant->slots));
    if (!can_number_threads(f, members)) return false;
    if (!is_last_resort && blocks_for(f->rows, members) > most_short_blocks(f, members) * f->busy_blocks) return false;
    int64_t most = largest_team(f, f->rows, members, pxe_min(team_of(f->length), WARP));
    members = widened_team(f, grown_team(f, f->rows, members, most), most);
    bool is_narrow = members < most && members * f->reduced->operands[0].size < SECTOR_BYTES;
    if (is_narrow && has_whole_vectors(f)) return false;
    *choice = (pxe_softmax_choice){variant, members, .parts = 1};
    return true;
}

/* A warp needs no barrier and no shared memory. With 16 bits, that is worth single elements only if the rows kernel
 * would have them too. */
static bool choose_warp(pxe_softmax_choice *choice, const facts *f)
{
    const pxe_softmax_cell *cell = f->problem->cell;
    const pxe_softmax_variant *variant = f->length <= (int64_t)WARP * cell->warp8.slots ? &cell->warp8 : &cell->warp16;
    if (f->length > (int64_t)WARP * variant->slots || !allows_short(f) || !are_rows_contiguous(f)) return false;
    if (blocks_for(f->rows, WARP) < f->busy_blocks || !can_number_threads(f, WARP)) return false;
    bool is_narrow = f->reduced->operands[0].size < 4;
    if (is_narrow ? f->length < SHORTEST_NARROW_WARP || !is_astray(f)
                  : f->length <= (int64_t)WARP * cell->short_rows.slots)
        return false;
    *choice = (pxe_softmax_choice){variant, WARP, .parts = 1};
    return true;
}

static bool fits_on_chip(const pxe_softmax_choice *choice, const facts *f)
{
    int64_t most = pxe_shared_bytes_of_one(f->sink->device, RESIDENT_BLOCKS);
    return pxe_softmax_staged_bytes(choice, f->length) <= most;
}

static int64_t cluster_for(const facts *f, int64_t row_bytes, int64_t parts)
{
    if (f->rows * parts < f->busy_blocks) return MAX_CLUSTER;
    int64_t blocks = pxe_min(team_of(parts), MAX_CLUSTER), half = blocks / 2;
    bool has_many = half >= f->least_parts && f->rows * half >= FULL_PART_BLOCKS * f->busy_blocks;
    return has_many && row_bytes <= half * FULL_PART_BYTES ? half : blocks;
}

/* For rows that are too long for one part, or must be split. */
static bool share_rows(pxe_softmax_choice *choice, const facts *f, int64_t row_bytes)
{
    int64_t parts = pxe_max(pxe_ceil_div(row_bytes, PART_BYTES), f->least_parts);
    choice->members = THREADS; /* a cluster merges one state for each block */
    if (f->pieces == 1) {
        if (pxe_can_cluster(f->sink, choice->variant->kernel)) choice->parts = cluster_for(f, row_bytes, parts);
        choice->clustered = choice->parts > 1;
        if (choice->parts >= f->least_parts && fits_on_chip(choice, f)) return true;
    }
    choice->clustered = false;
    choice->parts = parts;
    return has_scratch_for(f, parts);
}

/* With nothing to map, a row passes through in batches, and a smaller team can take it whatever its length. */
static bool stream_rows(pxe_softmax_choice *choice, const facts *f, int64_t row_bytes)
{
    int64_t batch = 2 * THREAD_BYTES / choice->variant->input_bytes, blocks = STREAM_BLOCKS * f->busy_blocks;
    int64_t members =
        team_of(pxe_max(row_bytes / (2 * THREAD_BYTES * STREAM_BATCHES), pxe_min(choice->members, WARP / 2)));
    while (members < choice->members && blocks_for(f->rows, members) < blocks) members *= 2;
    if (f->problem->maps || f->least_parts > 1 || blocks_for(f->rows, members) < blocks) return false;
    if (is_astray(f)) return false;
    choice->members = members;
    choice->batch = pxe_min(batch, pxe_softmax_rounds(choice, f->length / choice->variant->lanes));
    return true;
}

/* The rows kernel would stage such inputs an element at a time, in teams too narrow to share a sector. Its vectors make
 * up for that in rows of 16-bit elements with ragged ends, and in rows of one, two or four vectors. */
static bool are_short_and_astray(const facts *f, bool is_ragged)
{
    int64_t size = f->reduced->operands[0].size, bytes = f->length * size;
    int64_t most_bytes = is_gradient(f) && size > 2 ? 2 * VECTOR_BYTES : 4 * VECTOR_BYTES;
    if (is_ragged ? size == 2 : bytes <= most_bytes && bytes == pxe_power_of_two_from(bytes)) return false;
    return is_plain_map(f) && allows_short(f) && are_rows_contiguous(f) &&
           f->length < SHORTEST_ASTRAY << is_gradient(f) && is_astray(f);
}

static bool choose_rows(pxe_softmax_choice *choice, const facts *f)
{
    const pxe_softmax_variant *variant = &f->problem->cell->rows;
    if (f->reduced->rank > 1 || !are_in_step(f, f->problem->output_count, variant->lanes) || is_crossing(f))
        return false;
    bool is_ragged = !is_aligned(f, 0, f->reduced, variant->lanes);
    if ((is_ragged && f->length < SHORTEST_RAGGED) || are_short_and_astray(f, is_ragged)) return false;

    int64_t vectors = f->length / variant->lanes, row_bytes = vectors * variant->input_bytes;
    int64_t fewest = is_ragged ? variant->lanes : pxe_min(vectors, 2);
    int64_t members = team_of(pxe_max(row_bytes / THREAD_BYTES / 2 + 1, fewest));
    int64_t most = largest_team(f, f->rows, members, team_of(vectors));
    members = grown_team(f, f->rows, members, most);
    bool is_uneven = 2 * blocks_for(f->rows, members) < 3 * f->busy_blocks; /* some SMs would have twice the work */
    if (is_uneven && members < most) members *= 2;
    *choice = (pxe_softmax_choice){variant, f->forced_members ? f->forced_members : members, .parts = 1};

    if (f->forced_members) return (!is_ragged || choice->members >= fewest) && fits_on_chip(choice, f);
    if (stream_rows(choice, f, row_bytes)) return true;
    int64_t element_bytes = f->reduced->operands[0].size;
    if (f->length * element_bytes >= LINED_BYTES) choice->boundary = pxe_min(LINE_BYTES / element_bytes, members);
    return (row_bytes <= PART_BYTES && f->least_parts == 1) || share_rows(choice, f, row_bytes);
}

/* A cluster shares rows in one launch, if its threads have few strips each. */
static bool cluster_strips(pxe_softmax_choice *choice, const facts *f, int64_t rows, int64_t strips)
{
    if (f->pieces > 1 || !pxe_can_cluster(f->sink, choice->variant->kernel)) return false;
    int64_t members = choice->members;
    while (members < WIDEST_CLUSTERED && members * MAX_CLUSTER < strips &&
           blocks_for(rows, members) * MAX_CLUSTER < f->busy_blocks)
        members *= 2;
    int64_t wanted = pxe_ceil_div(SPLIT_BLOCKS * f->busy_blocks, blocks_for(rows, members));
    int64_t parts = pxe_min(team_of(pxe_min(wanted, pxe_ceil_div(strips, members))), pxe_min(members, MAX_CLUSTER));
    if (parts == 1 || strips > SPLIT_ROUNDS * parts * members) return false;
    choice->members = members;
    choice->parts = parts;
    choice->clustered = true;
    return true;
}

/* Few rows get larger teams, up to `most`. If they are long they are split instead, which keeps accesses wide. */
static void fill_device(pxe_softmax_choice *choice, const facts *f, int64_t most)
{
    int64_t rows = f->rows / choice->variant->lanes, strips = pxe_ceil_div(f->length, choice->variant->slots);
    if (strips <= choice->members) most = largest_team(f, rows, choice->members, most);
    int64_t members = grown_team(f, rows, choice->members, most), blocks = blocks_for(rows, choice->members);
    int64_t multiprocessors = f->sink->device->multiprocessors, parts = 1;
    bool is_idle = blocks < SPLIT_BELOW * multiprocessors;
    bool is_long = strips > (blocks < multiprocessors ? 1 : SPLIT_ROUNDS - 1) * members;
    if (is_idle && is_long && cluster_strips(choice, f, rows, strips)) return;
    if (is_idle && pxe_ceil_div(strips, members) >= SPLIT_ROUNDS)
        parts = pxe_min(pxe_ceil_div(strips, choice->members), pxe_ceil_div(SPLIT_BLOCKS * multiprocessors, blocks));
    while (parts > 1 && !has_scratch_for(f, parts)) parts /= 2;
    if (parts == 1) choice->members = members;
    choice->parts = pxe_max(parts, f->least_parts);
}

static bool outgrows_cache(const facts *f)
{
    return f->length >= UNCACHED_LENGTH && f->rows * f->length >= UNCACHED_COUNT;
}

static bool has_column_vectors(const facts *f)
{
    const pxe_softmax_variant *columns = &f->problem->cell->columns;
    for (int k = 0; columns->kernel && k < f->problem->tensor_count; k++)
        if (!is_aligned(f, k, f->kept, columns->lanes)) return false;
    return columns->kernel;
}

/* For any number of rows. The dearer an element's arithmetic, the less do narrow accesses cost beside it. */
static int64_t largest_strided_team(const facts *f)
{
    int64_t size = f->reduced->operands[0].size;
    if (size < 4 && has_column_vectors(f)) return 0;
    if (!is_plain_map(f)) return 1;
    return size > 4 ? 4 : is_gradient(f) || has_column_vectors(f) ? 1 : 2;
}

/* Rows with any step, whose few elements would not pay for finding a strip. */
static bool choose_short_strided(pxe_softmax_choice *choice, const facts *f)
{
    const pxe_softmax_variant *variant = &f->problem->cell->short_rows;
    if (!allows_short(f)) return false;
    int64_t members = team_of(pxe_ceil_div(f->length, variant->slots));
    bool is_small = members < WARP && f->rows * members * members <= STRIDED_SHORT_WORK * f->busy_blocks;
    if ((!is_small && members > largest_strided_team(f)) || !can_number_threads(f, members)) return false;
    if (f->problem->adds_rows && f->rows <= THREADS && blocks_for(f->rows, members) > 1) return false;
    int64_t most = largest_team(f, f->rows, members, pxe_min(team_of(f->length), WARP));
    if (!runs_across_rows(f, 0)) members = widened_team(f, grown_team(f, f->rows, members, most), most);
    while (members < most && f->rows * members <= FEW_THREADS >> is_gradient(f)) members *= 2;
    *choice = (pxe_softmax_choice){variant, members, .parts = 1};
    return true;
}

static pxe_softmax_choice choose_strips(const facts *f)
{
    const pxe_softmax_cell *cell = f->problem->cell;
    bool has_vectors = has_column_vectors(f), is_across = runs_across_rows(f, 0) && f->forced_members != WARP;
    const pxe_softmax_variant *variant = has_vectors ? &cell->columns : &cell->strided;
    pxe_softmax_choice choice = {variant, f->forced_members, is_across, .parts = 1};
    if (f->forced_members) return choice;

    /* A team holds its whole row, if that leaves wide enough accesses. */
    int64_t members = team_of(pxe_ceil_div(f->length, variant->slots)), most = team_of(f->length);
    if (is_across) {
        int64_t slot_bytes = variant->lanes * f->kept->operands[0].size;
        int64_t side_by_side = team_of(f->kept->extents[0] / variant->lanes);
        int64_t best = is_crossing(f) ? CROSSING_WIDTH : pxe_min(LINE_BYTES / slot_bytes, WARP);
        if (!has_vectors && !is_crossing(f) && outgrows_cache(f)) best = THREADS; /* to share fewer sectors */
        choice.members = pxe_min(members, THREADS / pxe_min(best, side_by_side));
        most = pxe_min(most, THREADS / pxe_min(SECTOR_BYTES / slot_bytes, side_by_side));
    } else {
        members = pxe_max(members, pxe_min(most / NARROWEST_TEAM, NARROWEST_TEAM));
        choice.members = is_crossing(f) ? pxe_min(members, CROSSING_WIDTH) : members;
    }
    fill_device(&choice, f, pxe_min(most, team_of(f->length / FEWEST_SLOTS)));
    return choice;
}

static ptxelem_strategy strategy_of(const pxe_softmax_choice *choice, int64_t pieces)
{
    if (pieces * choice->parts > 1) return PTXELEM_STRATEGY_SPLIT;
    if (choice->members == 1) return PTXELEM_STRATEGY_THREAD;
    return choice->members <= WARP && !choice->interleaved ? PTXELEM_STRATEGY_WARP : PTXELEM_STRATEGY_BLOCK;
}

pxe_softmax_choice pxe_softmax_choose(pxe_sink *sink, const pxe_softmax_problem *problem, const pxe_layout *kept,
                                      int64_t pieces)
{
    static const int64_t forced_members[PTXELEM_STRATEGY_SPLIT + 1] = {
        [PTXELEM_STRATEGY_THREAD] = 1, [PTXELEM_STRATEGY_WARP] = WARP, [PTXELEM_STRATEGY_BLOCK] = THREADS};
    facts f = {
        .sink = sink,
        .problem = problem,
        .kept = kept,
        .reduced = &problem->reduced,
        .rows = pxe_layout_count(kept),
        .pieces = pieces,
        .length = pxe_min(pxe_layout_count(&problem->reduced), PXE_INDEX_LIMIT),
        .forced_members = forced_members[sink->options->strategy],
        .least_parts = sink->options->strategy == PTXELEM_STRATEGY_SPLIT ? 2 : 1,
        .busy_blocks = (int64_t)BUSY_BLOCKS * sink->device->multiprocessors,
    };
    pxe_softmax_choice choice = {&problem->cell->strided, 1, .parts = 1};
    if (f.length > 0 && !choose_warp(&choice, &f) && !choose_short(&choice, &f, false) && !choose_tiles(&choice, &f) &&
        !choose_rows(&choice, &f) && !choose_short(&choice, &f, true) && !choose_short_strided(&choice, &f))
        choice = choose_strips(&f);
    sink->strategy = strategy_of(&choice, pieces);
    return choice;
}

pxe_softmax_choice pxe_softmax_choose_merge(const pxe_softmax_choice *choice, int64_t count)
{
    bool pays = count > OWN_MERGES * choice->members;
    return (pxe_softmax_choice){pays ? choice->variant : NULL, team_of(count), .parts = 1};
}
