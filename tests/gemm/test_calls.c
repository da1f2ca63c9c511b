/* The public calls, with the kernels that the cost model chooses. */
#include <stdlib.h>

#include "trial.h"

static const struct {
    ptxelem_dtype a, b;
} pairs[] = {{PTXELEM_F16, PTXELEM_F16},   {PTXELEM_BF16, PTXELEM_BF16}, {PTXELEM_E4M3, PTXELEM_E4M3},
             {PTXELEM_E4M3, PTXELEM_E5M2}, {PTXELEM_E5M2, PTXELEM_E4M3}, {PTXELEM_E5M2, PTXELEM_E5M2},
             {PTXELEM_F32, PTXELEM_F32},   {PTXELEM_F64, PTXELEM_F64},   {PTXELEM_C64, PTXELEM_C64},
             {PTXELEM_C128, PTXELEM_C128}};

static recipe of_pair(int pair, int64_t m, int64_t n, int64_t k)
{
    recipe r = plain(pairs[pair].a, m, n, k);
    r.of[RIGHT].dtype = pairs[pair].b;
    return r;
}

/* Log-uniform, roughly, and a third of the time a multiple of 8. */
static int64_t draw_size(int most_bits)
{
    int64_t size = test_between(1, (int64_t)1 << test_between(0, most_bits));
    return chance(33) ? (size + 7) / 8 * 8 : size;
}

static recipe draw_call(int pair)
{
    int bits = trials(8, 5);
    recipe r = of_pair(pair, draw_size(bits), draw_size(bits), draw_size(bits + 1));
    draw_layouts(&r);
    if (chance(70)) draw_epilogue(&r);
    draw_data(&r);
    r.math = (ptxelem_math)test_between(PTXELEM_MATH_DEFAULT, PTXELEM_MATH_MAX_PERFORMANCE);
    r.workspace = (workspace_size)test_between(FROM_POOL, PREFERRED);
    r.portable = chance(25);
    r.captures = chance(10);
    r.repeats = chance(20);
    return r;
}

static void try_drawn(int pair, int count, void (*change)(recipe *))
{
    recipe *recipes = calloc((size_t)count, sizeof *recipes);
    test_seed(test_bits() + (uint64_t)pair + 100 * (uint64_t)count);
    for (int i = 0; i < count; i++) {
        recipes[i] = draw_call(pair);
        if (change) change(&recipes[i]);
    }
    try_all(recipes, count, NULL);
    free(recipes);
}

TEST_LOOP(single_products, COUNT(pairs)) { try_drawn(_i, trials(100, 12), NULL); }

TEST_LOOP(batches_broadcast, COUNT(pairs)) { try_drawn(_i, trials(30, 3), draw_batch); }

TEST_LOOP(arrays_of_pointers, COUNT(pairs)) { try_drawn(_i, trials(24, 2), draw_arrays); }

static void draw_any_call(recipe *r)
{
    *r = draw_call((int)test_between(0, COUNT(pairs) - 1));
    if (chance(20)) draw_batch(r);
}

/* The math mode belongs to the call. */
static void redraw_product(recipe *r)
{
    ptxelem_math math = r->math;
    draw_any_call(r);
    r->math = math;
}

static void draw_group(recipe *r)
{
    r->group = (int)test_between(1, trials(8, 3));
    r->vary = chance(75) ? shrink : redraw_product;
}

TEST_LOOP(groups, COUNT(pairs)) { try_drawn(_i, trials(16, 2), draw_group); }

/* More than one launch has room for in its parameters. */
TEST_LOOP(long_groups, 2)
{
    recipe r = plain(_i ? PTXELEM_F32 : PTXELEM_BF16, trials(70, 6), 16, 24);
    r.group = trials(700, 70);
    r.vary = shrink;
    r.captures = _i == 0;
    try_recipe(r);
}

/* Rows or columns of a and b repeat, by a stride of 0. */
static void repeat_lines(recipe *r)
{
    form *f = &r->of[chance(50) ? LEFT : RIGHT];
    f->shared_axes = (int)test_between(1, 3) << ROW;
    f->has_zero_strides = true;
    r->data = INTEGERS;
}

TEST_LOOP(zero_strides, COUNT(pairs)) { try_drawn(_i, trials(12, 1), repeat_lines); }

static void scatter(recipe *r)
{
    draw_batch(r);
    for (role which = 0; which < ROLES; which++) r->of[which].arrangement = SCATTERED;
}

TEST_LOOP(any_strides, COUNT(pairs)) { try_drawn(_i, trials(20, 4), scatter); }

static void take_no_terms(recipe *r) { r->k = 0; }

TEST_LOOP(k_0_leaves_the_epilogue, COUNT(pairs)) { try_drawn(_i, trials(10, 3), take_no_terms); }

/* a and b are then all NaN. */
static void take_alpha_0(recipe *r)
{
    add_scalar(r, ALPHA, chance(50));
    r->alpha = 0;
}

TEST_LOOP(alpha_0_hides_a_and_b, COUNT(pairs)) { try_drawn(_i, trials(11, 2), take_alpha_0); }

/* c is then all NaN. */
static void take_beta_0(recipe *r)
{
    add_scalar(r, BETA, chance(50));
    r->beta = 0;
    if (ptxelem_dtype_size(r->of[OUT].dtype) == 1) r->of[OUT].dtype = PTXELEM_F16;
}

TEST_LOOP(beta_0_hides_c, COUNT(pairs)) { try_drawn(_i, trials(9, 2), take_beta_0); }

static void take_nothing(recipe *r)
{
    draw_batch(r);
    int64_t *extents[] = {&r->m, &r->n, &r->batch[INNER]};
    *extents[test_between(0, 2)] = 0;
}

TEST_LOOP(empty_products_write_nothing, COUNT(pairs)) { try_drawn(_i, 4, take_nothing); }

/* The shapes that tiles serve badly: few rows, few columns, tall, deep, and many and tiny. */
static void stretch(recipe *r)
{
    int64_t far = test_between(1, 4) * trials(5000, 100) + (chance(50) ? 0 : test_between(1, 9));
    int64_t wide = draw_size(trials(11, 7));
    r->m = draw_size(4), r->n = draw_size(4), r->k = draw_size(4);
    switch (test_between(0, 4)) {
    case 0: r->n = wide, r->k = far / 20; break;
    case 1: r->m = wide, r->k = far / 20; break;
    case 2: *(chance(50) ? &r->m : &r->n) = far; break;
    case 3: r->k = 4 * far, r->data = INTEGERS; break;
    default: r->batch_rank = 1, r->batch[INNER] = far / 10;
    }
}

TEST_LOOP(extreme_shapes, COUNT(pairs)) { try_drawn(_i, trials(32, 3), stretch); }

TEST(every_combination_of_types)
{
    static const ptxelem_dtype outputs[] = {PTXELEM_F16, PTXELEM_BF16, PTXELEM_F32, PTXELEM_E4M3, PTXELEM_E5M2};
    static recipe recipes[COUNT(pairs) * COUNT(outputs) * 3];
    int count = 0;
    for (int pair = 0; summed_in(pairs[pair].a) == PTXELEM_F32; pair++)
        for (int d = 0; d < COUNT(outputs); d++)
            for (int c = 0; c < 3; c++) {
                if (!test_on_gpu() && c != (pair + d) % 3) continue;
                recipe r = of_pair(pair, trials(150, 9), trials(136, 8), 48);
                r.of[OUT].dtype = outputs[d];
                r.of[BEFORE].dtype = outputs[(d + c + pair) % COUNT(outputs)];
                r.of[ADDEND].dtype = outputs[c];
                r.of[BIAS] = (form){outputs[(c + d) % 3], .shared_axes = ALL_AXES & ~(1 << COLUMN)};
                add_scalar(&r, BETA, true);
                r.beta = -0.5;
                r.math = (ptxelem_math)c;
                recipes[count++] = r;
            }
    try_all(recipes, count, NULL);
}
