/* The instructions of four warps together. A wgmma is done, for all four, when the first of them waits for it. */
#include "ptxsim/ops/matrix.h"

enum { DEPTH_BYTES = 32 }; /* of every shape */

/* The sources that follow A, which is either a descriptor or in registers. */
enum { B_DESCRIPTOR, SCALE_D, SCALE_A, SCALE_B, FIRST_TRANSPOSE };

static bool describes_a(const instruction *in) { return !strchr(in->form->row->operands, 'A'); }
static uint64_t constant(const warp *w, const instruction *in, unsigned n)
{
    return lane_of(source(w, in, describes_a(in) + n), 0);
}

static warp *group_of(warp *w, uint32_t mask)
{
    need_whole_warp(w, mask);
    if (w->index / GROUP_WARPS >= group_count(w->block)) fault(w, 0, FAULT_OTHER, "is not in a whole warpgroup");
    return w - w->index % GROUP_WARPS;
}

static uint64_t uniform_source(const warp *w, const instruction *in, unsigned n)
{
    values given = source(w, in, n);
    for (unsigned lane = 1; lane <= given.spread; lane++)
        if (given.at[lane] != given.at[0]) fault(w, lane, FAULT_OTHER, "has other operands than lane 0");
    return given.at[0];
}

static void check_untouched(const warp *w, const cell *accumulator)
{
    if (accumulator->written) fault(w, 0, FAULT_OTHER, "an accumulator was written while a wgmma had it");
}

WHOLE(fence_registers) { w->may_multiply = true; }

WHOLE(start_product)
{
    group_of(w, mask);
    if (!w->may_multiply) fault(w, 0, FAULT_OTHER, "has not run wgmma.fence");
    deferred *work = APPEND(w->products);
    defer(work, w, 0, w->product_groups);
    work->seen[w->agent] = w->time;
    work->descriptors[0] = uniform_source(w, in, 0);
    work->descriptors[1] = uniform_source(w, in, describes_a(in) + B_DESCRIPTOR);
    work->accumulates = uniform_source(w, in, describes_a(in) + SCALE_D);
    const operand *d = fragments_of(w, in);
    for (unsigned i = 0; i < fragment_size(in->form, 'D'); i++) {
        cell *c = &w->cells[d[i]];
        if (c->lent) check_untouched(w, c);
        if (!c->lent++ && work->accumulates) check_written(w, d[i], UINT32_MAX);
        c->written = 0;
    }
}

WHOLE(commit_products)
{
    w->product_groups++;
    wake(w->block);
}

/* A matrix in shared memory, as lines along k: the rows of A or the columns of B. */
typedef struct {
    uint64_t descriptor;
    const type *type;
    bool is_transposed; /* neighbours in memory are in neighbouring lines */
    double sign;
} tile;

/* Where the 16 bytes lie that start at this line, and so many bytes along k. This is the manual's table of canonical
 * layouts: 8 rows as wide as the swizzle make an atom, and the descriptor's two offsets lead to the next atoms. */
static uint64_t chunk_address(const tile *t, uint64_t line, uint64_t along)
{
    uint32_t width = (uint32_t[]){16, 128, 64, 32}[t->descriptor >> 62];
    uint64_t address = (t->descriptor & 0x3fff) << 4, leading = (t->descriptor >> 16 & 0x3fff) << 4,
             stride = (t->descriptor >> 32 & 0x3fff) << 4;
    if (!t->is_transposed) {
        address += line % 8 * width + line / 8 * stride + (width == 16 ? along / 16 * leading : along);
    } else {
        uint64_t across = 2 * line, k = along / 2;
        address += across % width + k % 8 * width + across / width * (width == 16 ? stride : leading) +
                   k / 8 * (width == 16 ? leading : stride);
    }
    return swizzled(address, width);
}

static void read_tile(double *to, size_t line_stride, size_t k_stride, warp *w, const tile *t, size_t first,
                      size_t lines, const accessor *by)
{
    if (t->descriptor & 0x3fffc000c000c000U)
        fault(w, 0, FAULT_OTHER, "has the descriptor %#llx; expected no base offset or reserved bits",
              (unsigned long long)t->descriptor);
    const float *table = values_of(t->type);
    size_t size = t->type->bits / 8, count = CHUNK / size, step = t->is_transposed ? line_stride : k_stride;
    for (size_t line = 0; line < lines; line += t->is_transposed ? count : 1) {
        for (size_t along = 0; along < DEPTH_BYTES; along += t->is_transposed ? size : CHUNK) {
            uint64_t address = address_in(w->block->rank, chunk_address(t, first + line, along)), halves[2];
            memcpy(halves, locate(w, 0, &(space){SPACE_SHARED}, &address, CHUNK, CHUNK, ACCESS_READ), CHUNK);
            check_race_of(w, 0, address, CHUNK, by, NULL);
            double *run = to + line * line_stride + along / size * k_stride;
            for (size_t i = 0; i < count; i++)
                run[i * step] = t->sign * element(t->type, table, halves[i * size / 8] >> i * size % 8 * 8);
        }
    }
}

static tile tile_of(const warp *w, const deferred *work, unsigned which)
{
    const instruction *in = work->in;
    bool may_transpose = in->form->types[1]->bits == 16;
    return (tile){
        .descriptor = work->descriptors[which],
        .type = in->form->types[1 + which],
        .is_transposed = may_transpose && constant(w, in, FIRST_TRANSPOSE + (describes_a(in) ? which : 0)),
        .sign = which && constant(w, in, SCALE_A) != constant(w, in, SCALE_B) ? -1 : 1,
    };
}

static deferred *next_product(const warp *w) { return &w->products.at[w->products_done]; }
static unsigned group_agent(const warp *w)
{
    return w->block->warps->agent + w->block->warp_count + w->index / GROUP_WARPS;
}

/* One warp's 16 rows, once B is in `x`. */
static void compute_share(warp *w, factors *x, stamp now)
{
    deferred *work = next_product(w);
    const form *f = work->in->form;
    const operand *d = fragments_of(w, work->in);
    unsigned count = fragment_size(f, 'D');
    if (describes_a(work->in)) {
        tile a = tile_of(w, work, 0);
        read_tile((double *)x->a, MAX_DEPTH, 1, w, &a, (size_t)(w->index % GROUP_WARPS) * MAX_ROWS, MAX_ROWS,
                  &(accessor){now, now, work->seen});
    } else {
        read_a(x, w, f, d + count);
    }
    for (unsigned i = 0; i < count; i++) {
        check_untouched(w, &w->cells[d[i]]);
        w->cells[d[i]].written = UINT32_MAX;
    }
    multiply(w, f, d, x, work->accumulates ? d : NULL);
    for (unsigned i = 0; i < count; i++) w->cells[d[i]].written = 0;
    work->time = now.time;
    w->products_done++;
}

/* False if a warp has yet to issue it. All four read B, so it must be visible to each. */
static bool compute_product(warp *group)
{
    static factors x;
    vector_clock seen;
    for (warp *w = group; w < group + GROUP_WARPS; w++)
        if (w->products_done == w->products.count) return false;
    const deferred *first = next_product(group);
    const instruction *places[GROUP_WARPS];
    for (unsigned n = 0; n < GROUP_WARPS; n++) {
        const deferred *work = next_product(group + n);
        places[n] = group[n].at;
        group[n].at = work->in;
        if (work->in != first->in || memcmp(work->descriptors, first->descriptors, sizeof work->descriptors) != 0)
            fault(group + n, 0, FAULT_OTHER, "has another wgmma or other descriptors than the first warp of its group");
        for (unsigned i = 0; i < group->block->cluster->agents; i++)
            seen[i] = n && seen[i] < work->seen[i] ? seen[i] : work->seen[i];
    }
    stamp now = stamp_of(group_agent(group), 0, ++group->block->products[group->index / GROUP_WARPS],
                         ACCESS_READ | ACCESS_ASYNC);
    tile b = tile_of(group, first, 1);
    read_tile(x.b, 1, first->in->form->n, group, &b, 0, first->in->form->n, &(accessor){now, now, seen});
    for (unsigned n = 0; n < GROUP_WARPS; n++) {
        compute_share(group + n, &x, now);
        group[n].at = places[n];
    }
    return true;
}

WHOLE(await_products)
{
    warp *group = group_of(w, mask);
    uint32_t count = 0;
    while (count < w->products.count && w->products.at[count].group + lane_of(source(w, in, 0), 0) < w->product_groups)
        count++;
    while (w->products_done < count) {
        if (compute_product(group)) continue;
        fall_asleep(w, mask, NULL);
        return;
    }
    if (!count) return;
    for (const deferred *work = w->products.at; work < w->products.at + count; work++) {
        for (unsigned i = 0; i < fragment_size(work->in->form, 'D'); i++) {
            cell *c = &w->cells[fragments_of(w, work->in)[i]];
            check_untouched(w, c);
            if (!--c->lent) c->written = UINT32_MAX;
        }
        w->seen[group_agent(w)] = (uint32_t)larger(w->seen[group_agent(w)], work->time + 1);
    }
    w->products.count -= count;
    w->products_done -= count;
    memmove(w->products.at, w->products.at + count, w->products.count * sizeof(deferred));
}

/* A warp starts with as many registers as the kernel's directives allow, and sleeps until the block can spare more. */
WHOLE(set_registers)
{
    uint32_t wanted = (uint32_t)lane_of(source(w, in, 0), 0), *spare = &w->block->spare_registers;
    group_of(w, mask);
    if (wanted % 8 || wanted < 24 || wanted > 256)
        fault(w, 0, FAULT_OTHER, "asks for %u registers; expected a multiple of 8 from 24 to 256", wanted);
    if (wanted > w->registers + *spare) {
        fall_asleep(w, mask, NULL);
        return;
    }
    *spare += w->registers - wanted;
    w->registers = wanted;
    wake(w->block);
}

/* clang-format off */
#define SHAPES(k) \
    "m64n8" k "|m64n16" k "|m64n24" k "|m64n32" k "|m64n40" k "|m64n48" k "|m64n56" k "|m64n64" k \
    "|m64n72" k "|m64n80" k "|m64n88" k "|m64n96" k "|m64n104" k "|m64n112" k "|m64n120" k "|m64n128" k \
    "|m64n136" k "|m64n144" k "|m64n152" k "|m64n160" k "|m64n168" k "|m64n176" k "|m64n184" k "|m64n192" k \
    "|m64n200" k "|m64n208" k "|m64n216" k "|m64n224" k "|m64n232" k "|m64n240" k "|m64n248" k "|m64n256" k
/* clang-format on */
#define TOGETHER (GATHERS_WARP | NO_RESULT)

/* With A by its descriptor, and in registers. */
#define WGMMA(k, types, transposes_a, transposes_b)                                                                    \
    {"wgmma mma_async sync aligned " SHAPES(k) " f32 " types, "D=qqpkk" transposes_a transposes_b,                     \
     .whole = start_product, .traits = TOGETHER},                                                                      \
    {                                                                                                                  \
        "wgmma mma_async sync aligned " SHAPES(k) " f32 " types, "D=Aqpkk" transposes_b, .whole = start_product,       \
                                                                                         .traits = TOGETHER            \
    }

const row warpgroup_rows[] = {
    WGMMA("k16", "f16 f16", "k", "k"),
    WGMMA("k16", "bf16 bf16", "k", "k"),
    WGMMA("k8", "tf32 tf32", "", ""),
    WGMMA("k32", "e4m3|e5m2 e4m3|e5m2", "", ""),
    {"wgmma fence sync aligned", "", .whole = fence_registers, .traits = TOGETHER},
    {"wgmma commit_group sync aligned", "", .whole = commit_products, .traits = TOGETHER},
    {"wgmma wait_group sync aligned", "k", .whole = await_products, .traits = TOGETHER},
    {"setmaxnreg inc|dec sync aligned u32", "k", .whole = set_registers, .traits = TOGETHER},
    {0},
};
