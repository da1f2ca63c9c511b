/* Every kernel, forced, at sizes around its tile. */
#include <stdlib.h>
#include <string.h>

#include "variants.h"

enum { EDGES = 8, REDRAWS = 50, DEEPEST_PIPELINE = 16 };

static int64_t edge(int which, int64_t tile)
{
    int64_t under = test_between(1, tile), whole_vectors = (under + 15) / 16 * 16;
    int64_t sizes[EDGES] = {tile + 1,      tile > 1 ? tile - 1 : 1, tile,    under, tile + whole_vectors,
                            whole_vectors, 2 * tile + under,        2 * tile};
    return sizes[which % (test_on_gpu() ? EDGES : EDGES - 2)];
}

static int64_t any_edge(int64_t tile) { return edge((int)test_between(0, 3 * EDGES - 1), tile); }

/* Long enough to go round any pipeline. */
static int64_t long_k(const pxe_gemm_variant *v)
{
    return v->tile_k * (DEEPEST_PIPELINE + test_between(0, trials(7, 0))) + any_edge(v->tile_k);
}

static int32_t draw_trim(const pxe_gemm_variant *v)
{
    return v->most_trim && chance(50) ? (int32_t)test_between(1, v->most_trim) : 0;
}

/* Most keep the orders that the kernel reads; the others are packed for it. */
static void draw_layouts_for(recipe *r)
{
    recipe native = *r;
    draw_layouts(r);
    for (role which = LEFT; which <= RIGHT; which++) {
        int order = which == LEFT ? r->force.variant->a_order : r->force.variant->b_order;
        if (order == PXE_GEMM_ANY_ORDER || chance(30)) continue;
        r->of[which].arrangement = native.of[which].arrangement;
        if (chance(50)) r->of[which].spacing = ALIGNED;
    }
}

/* A variant's trials take as long as the slowest of them, so whole tiles are taken off one that costs too much. */
static void limit_work(recipe *r, const pxe_gemm_variant *v)
{
    enum { MOST_TERMS = 80 << 20, TERMS_PER_CHECK = 250 };
    position shape = shape_of(r, OUT);
    int64_t count = shape.on[OUTER] * shape.on[INNER] * (r->group ? (r->group + 1) / 2 : 1);
    int64_t each = count * (r->k + TERMS_PER_CHECK) * (int64_t)(ptxelem_dtype_size(summed_in(r->of[LEFT].dtype)) / 4);
    while (r->m * r->n * each > MOST_TERMS) {
        bool cuts_m = r->m * v->tile_n > r->n * v->tile_m;
        int64_t *side = cuts_m ? &r->m : &r->n, tile = cuts_m ? v->tile_m : v->tile_n;
        *side = *side > tile ? *side - tile : (*side + 1) / 2;
    }
}

/* The same work for the kernel, from the transposed product. */
static void transpose(recipe *r)
{
    recipe given = *r;
    r->m = given.n;
    r->n = given.m;
    r->of[LEFT] = given.of[RIGHT];
    r->of[RIGHT] = given.of[LEFT];
    for (form *f = r->of; f <= r->of + RIGHT; f++)
        if (f->arrangement != SCATTERED) f->arrangement = f->arrangement == BY_ROWS ? BY_COLUMNS : BY_ROWS;
    r->force.is_transposed = true;
}

/* The first attempts take m and n from the trial's number, so that every edge comes up. */
static recipe draw_trial(const pxe_gemm_variant *v, int turn, int attempt)
{
    bool is_planned = attempt < REDRAWS / 2, is_long = is_planned && turn % 3 == 0;
    int64_t m = is_planned ? edge(turn, v->tile_m) : any_edge(v->tile_m);
    int64_t n =
        is_planned ? edge(turn + (turn / EDGES + (int)(v - pxe_gemm_variants)) * 3, v->tile_n) : any_edge(v->tile_n);
    if (!test_on_gpu()) { /* too few trials for that, and a long one stays in one tile */
        m = is_long ? test_between(1, v->tile_m) : any_edge(v->tile_m);
        n = is_long ? test_between(1, v->tile_n) : any_edge(v->tile_n);
    }
    recipe r = forced(v, m, n, is_long ? long_k(v) : any_edge(v->tile_k));
    draw_layouts_for(&r);
    for (role which = LEFT; which <= RIGHT && v->a_type == PTXELEM_F16 && turn % 8 == 5; which++)
        r.of[which].dtype = chance(50) ? PTXELEM_E4M3 : PTXELEM_E5M2; /* which are widened for it */
    if (chance(trials(25, 15))) draw_batch(&r);
    if (v->is_grouped) r.group = (int)test_between(2, trials(6, 2));
    limit_work(&r, v);
    if (!v->is_grouped && chance(25)) transpose(&r);
    if (chance(60)) draw_epilogue(&r);
    draw_data(&r);
    if (v->is_grouped)
        r.vary = shrink;
    else if (chance(trials(10, 5)))
        draw_arrays(&r);
    r.force.splits = r.k > v->tile_k && chance(40) ? (int)test_between(2, trials(9, 3)) : 1;
    r.force.cluster = (int)test_between(1, PXE_GEMM_CLUSTER_FORMS);
    r.force.is_alone = chance(50);
    r.force.trim = draw_trim(v);
    r.workspace = chance(trials(90, 20)) ? PREFERRED : FROM_POOL;
    r.portable = turn % 2;
    r.repeats = chance(trials(25, 0));
    return r;
}

/* Gives up what a variant may lack before it gives up the rest of the draw. */
static bool fit(recipe *r)
{
    for (int given_up = 0; given_up < 8; given_up++) {
        recipe simpler = *r;
        if (given_up & 1) simpler.force.cluster = 1;
        if (given_up & 2) simpler.portable = false;
        if (given_up & 4) simpler.force.splits = 1;
        if (!is_allowed(&simpler)) continue;
        *r = simpler;
        return true;
    }
    return false;
}

static void require_launch_of(const pxe_gemm_variant *v, const recipe *r)
{
    ptxelem_plan plan;
    OK(plan_recipe(&plan, r));
    bool is_launched = false;
    for (int i = 0; i < plan.launch_count && i < PTXELEM_PLAN_LAUNCHES; i++)
        is_launched |= strcmp(plan.launches[i].kernel, v->kernel->name) == 0;
    ck_assert_msg(is_launched, "%s was forced, but is not in the plan", v->kernel->name);
}

TEST_LOOP(every_variant_is_right_around_its_tile, runnable_count())
{
    const pxe_gemm_variant *v = runnable(_i);
    const char *asked = getenv("GEMM_TRIALS");
    int wanted = asked ? (int)strtol(asked, NULL, 10) : trials(16, 4), count = 0;
    recipe *recipes = calloc((size_t)wanted + 2, sizeof *recipes);
    test_seed((uint64_t)(v - pxe_gemm_variants));

    for (int portable = 0; portable < 2; portable++) {
        recipe r = forced(v, v->tile_m, v->tile_n, v->tile_k);
        r.data = portable ? UNIFORM : INTEGERS;
        r.portable = portable;
        if (portable && !is_allowed(&r)) continue;
        require_launch_of(v, &r);
        recipes[count++] = r;
    }
    int plain_count = count;
    for (int turn = 0; turn < wanted; turn++)
        for (int attempt = 0; attempt < REDRAWS; attempt++) {
            recipes[count] = draw_trial(v, turn, attempt);
            if (!fit(&recipes[count])) continue;
            count++;
            break;
        }
    int run = try_all(recipes, count, NULL) - plain_count;
    free(recipes);
    ck_assert_msg(2 * run >= wanted, "%s took only %d of %d trials", v->kernel->name, run, wanted);
}

TEST_LOOP_IF(variants_for_other_devices, unrunnable_count(), unrunnable_count() == 0, "this device cannot run them") {}

/* One recipe from each variant that `make` gives one for, all run together. The simulator takes every tenth. */
static int try_across_variants(bool (*make)(recipe *, const pxe_gemm_variant *))
{
    recipe *recipes = calloc((size_t)runnable_count() + 1, sizeof *recipes);
    int count = 0, made = 0;
    for (int i = 0; i < runnable_count(); i++)
        if (make(&recipes[count], runnable(i)) && fit(&recipes[count]) && (test_on_gpu() || made++ % 10 == 0)) count++;
    int run = try_all(recipes, count, NULL);
    free(recipes);
    return run;
}

static int64_t multiprocessors(void)
{
    ptxelem_device device;
    OK(ptxelem_device_facts(&device, 0));
    return device.multiprocessors;
}

static bool many_tiles(recipe *r, const pxe_gemm_variant *v, int64_t m, int64_t n)
{
    *r = forced(v, m, n, v->tile_k * test_between(0, 2) + 16);
    r->force.splits = 1;
    r->force.cluster = (int)test_between(1, PXE_GEMM_CLUSTER_FORMS);
    r->force.trim = draw_trim(v);
    r->data = SPARSE;
    r->checks_by_vector = true;
    return true;
}

static bool in_a_strip(recipe *r, const pxe_gemm_variant *v)
{
    int64_t tiles = 3 * multiprocessors() + 1;
    if (v->tile_m < v->tile_n || (v->tile_m == v->tile_n && chance(50)))
        return many_tiles(r, v, tiles * v->tile_m - 1, v->tile_n < 8 ? v->tile_n : 8);
    return many_tiles(r, v, v->tile_m < 8 ? v->tile_m : 8, tiles * v->tile_n - 8);
}

/* Odd counts of tiles, so that the last pair and the last band of the tile order are partial. */
static bool in_a_grid(recipe *r, const pxe_gemm_variant *v)
{
    int64_t rows = trials(19, 3), columns = (multiprocessors() / rows + 2) | 1;
    return many_tiles(r, v, (rows - 1) * v->tile_m + 3, (columns - 1) * v->tile_n + 8);
}

static bool in_a_batch(recipe *r, const pxe_gemm_variant *v)
{
    many_tiles(r, v, v->tile_m < 9 ? v->tile_m : 9, v->tile_n < 16 ? v->tile_n : 16);
    r->checks_by_vector = false;
    r->batch_rank = 1;
    r->batch[INNER] = 5 * multiprocessors() + 3;
    r->k = r->k < 80 ? r->k : 80;
    draw_epilogue(r);
    return true;
}

TEST_LOOP(blocks_take_several_tiles, 3)
{
    bool (*const shapes[])(recipe *, const pxe_gemm_variant *) = {in_a_strip, in_a_grid, in_a_batch};
    ck_assert_int_gt(try_across_variants(shapes[_i]), 0);
}

static bool has_staging_kernels(void)
{
    for (int i = 0; i < runnable_count(); i++)
        if (runnable(i)->staged) return true;
    return false;
}

/* Its warpgroups finish a long item one after the other. The second has no rows in some of these, and the splits of
 * the last round are too short for that. */
static bool with_long_and_short_items(recipe *r, const pxe_gemm_variant *v)
{
    if (v->loop != PXE_GEMM_HOPPER || v->tile_m <= PXE_GEMM_GROUP_ROWS) return false;
    many_tiles(r, v, v->tile_m + 8, 8);
    r->k = v->tile_k * test_between(5, 12) - 16;
    r->checks_by_vector = false;
    r->batch_rank = 1;
    r->batch[INNER] = multiprocessors() + 1;
    r->force.cluster = (int)test_between(1, v->is_grouped ? 1 : 2);
    r->force.splits = v->is_grouped ? 1 : 3;
    return true;
}

TEST_IF(warpgroups_keep_step_through_long_and_short_items, has_staging_kernels(), "this build has no Hopper kernels")
{
    ck_assert_int_gt(try_across_variants(with_long_and_short_items), 0);
}

/* Large enough to be prefetched, and with a k that ends within a run and within a vector. */
static bool with_cold_operands(recipe *r, const pxe_gemm_variant *v)
{
    enum { BYTES = 2 << 20 };
    if (!v->can_fetch_early) return false;
    int64_t m = 2 * v->tile_m - 8, n = v->tile_n - 8;
    many_tiles(r, v, m, n);
    r->k = BYTES / (m + n) / (int64_t)ptxelem_dtype_size((ptxelem_dtype)v->a_type) + test_between(1, 99);
    r->force.cluster = (int)test_between(1, 2);
    r->force.trim = 0;
    return true;
}

TEST_IF(early_prefetches_stay_within_the_operands, has_staging_kernels(), "this build has no Hopper kernels")
{
    ck_assert_int_gt(try_across_variants(with_cold_operands), 0);
}

/* An aligned d, and a c or a bias of its type, pass through shared memory in either order, in later tiles too. */
static bool with_aligned_addend(recipe *r, const pxe_gemm_variant *v)
{
    if (!v->staged) return false;
    *r = forced(v, v->tile_m + 8 * test_between(1, 4), v->tile_n + 8 * test_between(1, v->tile_n / 8), v->tile_k + 16);
    r->of[OUT].arrangement = chance(50) ? BY_ROWS : BY_COLUMNS;
    *(r->of[OUT].arrangement == BY_ROWS ? &r->m : &r->n) -= test_between(0, 7);
    r->force.splits = 1;
    r->force.cluster = v->is_grouped ? 1 : (int)test_between(1, PXE_GEMM_CLUSTER_FORMS);
    r->force.trim = draw_trim(v);
    if (chance(4)) { /* so that each block has several tiles */
        r->m = 24;
        r->k = 16;
        r->batch_rank = 1;
        r->batch[INNER] = multiprocessors() + 1;
    }
    r->data = SPARSE;
    int addends = (int)test_between(1, 3);
    if (addends & 1) {
        r->of[ADDEND] = r->of[OUT];
        if (chance(25)) r->of[ADDEND].arrangement = r->of[OUT].arrangement == BY_ROWS ? BY_COLUMNS : BY_ROWS;
        r->beta = 2 * chance(85);
        add_scalar(r, BETA, chance(50));
    }
    int shared_axis = r->of[OUT].arrangement == BY_ROWS ? ROW : COLUMN;
    if (addends & 2)
        r->of[BIAS] = (form){r->of[OUT].dtype, r->of[OUT].arrangement, .shared_axes = BATCH_AXES | 1 << shared_axis};
    return true;
}

TEST_LOOP_IF(aligned_addends_are_staged, 6, has_staging_kernels(), "this build has no Hopper kernels")
{
    test_seed((uint64_t)_i);
    ck_assert_int_gt(try_across_variants(with_aligned_addend), 0);
}

/* The Hopper loop has a short way for these, and applies a gelu box by box. */
static bool as_a_layer(recipe *r, const pxe_gemm_variant *v)
{
    if (!with_aligned_addend(r, v)) return false;
    r->activation = (ptxelem_activation)test_between(0, PTXELEM_GELU_TANH);
    if (r->of[BIAS].dtype) {
        r->of[ADDEND] = r->of[BETA] = (form){0};
        r->beta = 0;
    }
    if (chance(30)) {
        add_scalar(r, ALPHA, chance(50));
        r->alpha = 0.375 * chance(75);
    }
    return true;
}

TEST_LOOP_IF(layers_get_their_bias_and_activation, 8, has_staging_kernels(), "this build has no Hopper kernels")
{
    test_seed((uint64_t)_i);
    ck_assert_int_gt(try_across_variants(as_a_layer), 0);
}

static bool with_lopsided_terms(recipe *r, const pxe_gemm_variant *v)
{
    *r = forced(v, v->tile_m < 8 ? v->tile_m : 8, v->tile_n < 16 ? v->tile_n : 16, 2048);
    r->of[OUT].dtype = summed_in((ptxelem_dtype)v->a_type);
    r->data = LOPSIDED;
    r->force.splits = 1;
    return true;
}

TEST(a_large_term_does_not_drown_the_rest) { ck_assert_int_gt(try_across_variants(with_lopsided_terms), 0); }

/* Only the kernel can see that some of the pointers are misaligned. */
static bool with_staggered_arrays(recipe *r, const pxe_gemm_variant *v)
{
    if (v->loop != PXE_GEMM_HOPPER || v->is_grouped) return false;
    *r = forced(v, v->tile_m + 16, v->tile_n + 16, 2 * v->tile_k + 16);
    r->is_indirect = true;
    r->batch_rank = 1;
    r->batch[INNER] = trials(17, 2);
    r->force.cluster = (int)test_between(1, PXE_GEMM_CLUSTER_FORMS);
    r->force.trim = draw_trim(v);
    r->data = SPARSE;
    static const role roles[] = {OUT, LEFT, RIGHT};
    int aligned = (int)test_between(0, 5);
    for (int i = 0; i < COUNT(roles); i++) {
        r->of[roles[i]].has_array = true;
        r->of[roles[i]].spacing = i == aligned ? ALIGNED : STAGGERED;
    }
    return true;
}

TEST_IF(pointers_in_arrays_have_any_alignment, has_staging_kernels(), "this build has no Hopper kernels")
{
    ck_assert_int_gt(try_across_variants(with_staggered_arrays), 0);
}

static bool with_null_addends(recipe *r, const pxe_gemm_variant *v)
{
    if (v->is_grouped) return false;
    *r = forced(v, 16, 16, 16);
    r->is_indirect = true;
    r->batch_rank = 1;
    r->batch[INNER] = 2;
    r->of[ADDEND] = r->of[OUT];
    r->of[ADDEND].has_array = r->of[ADDEND].points_nowhere = true;
    add_scalar(r, BETA, false);
    return true;
}

TEST(c_is_not_read_if_a_beta_in_memory_is_0) { ck_assert_int_gt(try_across_variants(with_null_addends), 0); }

/* A kernel that wants the other order gets a copy, made through the array. */
TEST(operands_in_arrays_are_gathered)
{
    for (int i = 0, seen = 0; i < runnable_count(); i++) {
        const pxe_gemm_variant *v = runnable(i);
        int kind = 1 << (2 * v->a_type + v->a_order);
        if (v->loop != PXE_GEMM_TILES || v->is_grouped || !pxe_gemm_gathers[v->a_type] || seen & kind) continue;
        seen |= kind;
        for (int portable = 0; portable < 2; portable++) {
            recipe r = forced(v, 70, 9, 67);
            r.batch_rank = 1;
            r.batch[INNER] = 3;
            r.is_indirect = r.of[LEFT].has_array = true;
            r.of[LEFT].arrangement = r.of[LEFT].arrangement == BY_ROWS ? BY_COLUMNS : BY_ROWS;
            r.of[LEFT].spacing = portable ? SKEWED : ALIGNED;
            r.portable = portable;
            try_recipe(r);
        }
    }
}
