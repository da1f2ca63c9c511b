/* Results that can be written down. */
#include <math.h>

#include "trial.h"

static const ptxelem_dtype types[] = {PTXELEM_F16,  PTXELEM_BF16, PTXELEM_F32, PTXELEM_F64,
                                      PTXELEM_E4M3, PTXELEM_E5M2, PTXELEM_C64, PTXELEM_C128};

static void set_all(trial *t, role which, number value)
{
    operand *x = &t->products->x[which];
    position at = {0};
    do set(x, at, value);
    while (advance(&at, x->shape));
}

static long double result(const trial *t, role which, int64_t row, int64_t column)
{
    const operand *x = &t->products->x[which];
    return creall(get(x, x->after, (position){{0, 0, row, column}}));
}

static void expect_all(trial *t, long double wanted)
{
    try_trial(t);
    for (int64_t i = 0; i < t->is.m * t->is.n; i++) {
        long double got = result(t, OUT, i / t->is.n, i % t->is.n);
        if (got != wanted) ck_abort_msg("element %d is %.10Lg; expected %.10Lg", (int)i, got, wanted);
    }
    trial_free(t);
}

TEST_LOOP(ones_times_ones_over_nan, COUNT(types))
{
    recipe r = plain(types[_i], 33, 33, 33);
    add_scalar(&r, BETA, _i % 2);
    trial t;
    trial_make(&t, &r);
    set_all(&t, LEFT, 1);
    set_all(&t, RIGHT, 1);
    expect_all(&t, 33);
}

TEST_LOOP(k_0_gives_beta_times_c, COUNT(types))
{
    recipe r = plain(types[_i], 2, 2, 0);
    add_scalar(&r, BETA, _i % 2);
    r.beta = 2;
    trial t;
    trial_make(&t, &r);
    set_all(&t, OUT, 3);
    expect_all(&t, 6);
}

TEST_LOOP(alpha_0_hides_an_infinite_scale, 2)
{
    recipe r = plain(PTXELEM_BF16, 3, 3, 5);
    add_scalar(&r, ALPHA, _i);
    r.alpha = 0;
    r.of[A_SCALE] = (form){PTXELEM_F32, .shared_axes = BATCH_AXES | 1 << COLUMN};
    trial t;
    trial_make(&t, &r);
    set_all(&t, A_SCALE, INFINITY);
    expect_all(&t, 0);
}

TEST(f16_is_summed_and_scaled_in_f32)
{
    recipe r = plain(PTXELEM_F16, 3, 3, 4100);
    add_scalar(&r, ALPHA, true);
    r.alpha = 0x1p-16;
    trial t;
    trial_make(&t, &r);
    set_all(&t, LEFT, 256);
    set_all(&t, RIGHT, 256);
    expect_all(&t, 4100);
}

TEST(f32_inputs_are_not_narrowed_by_default)
{
    recipe r = plain(PTXELEM_F32, trials(512, 16), trials(512, 16), 2);
    trial t;
    r.data = UNIFORM;
    trial_make(&t, &r);
    set_all(&t, LEFT, 1 + 0x1p-23L);
    set_all(&t, RIGHT, 1);
    expect_all(&t, 2 + 0x1p-22L);
}

/* A column of values times 1, through the epilogue. */
static void pass_through(recipe r, int count, const long double *values, const long double *wanted)
{
    trial t;
    r.m = count;
    r.data = SPECIAL;
    trial_make(&t, &r);
    for (int i = 0; i < count; i++) set(&t.products->x[LEFT], (position){.on[ROW] = i}, values[i]);
    set_all(&t, RIGHT, 1);
    try_trial(&t);
    for (int i = 0; i < count; i++) {
        long double got = result(&t, OUT, i, 0);
        ck_assert_msg(got == wanted[i] || (isnan(got) && isnan(wanted[i])), "%Lg gave %Lg; expected %Lg", values[i],
                      got, wanted[i]);
    }
    trial_free(&t);
}

TEST_LOOP(fp8_outputs_saturate_but_show_infinity, 2)
{
    recipe r = plain(_i ? PTXELEM_F16 : PTXELEM_F32, 1, 1, 1);
    r.of[OUT].dtype = PTXELEM_E4M3;
    pass_through(r, 5, (long double[]){464, 465, -2000, INFINITY, NAN}, (long double[]){448, 448, -448, NAN, NAN});
    r.of[OUT].dtype = PTXELEM_E5M2;
    pass_through(r, 5, (long double[]){57344, 65504, -65504, -INFINITY, NAN},
                 (long double[]){57344, 57344, -57344, -INFINITY, NAN});
}

TEST_LOOP(relu_keeps_nan, 4)
{
    recipe r = plain(types[_i], 1, 1, 1);
    r.activation = PTXELEM_RELU;
    pass_through(r, 4, (long double[]){NAN, -3, 7, -INFINITY}, (long double[]){NAN, 0, 7, 0});
}

TEST_LOOP(subnormals_are_kept, 6)
{
    long double least = test_ulp(types[_i], 0), values[] = {least, -3 * least};
    pass_through(plain(types[_i], 1, 1, 1), 2, values, values);
}

TEST_LOOP(a_batch_may_exceed_the_grid, 3)
{
    int64_t side = _i == 2 ? 33 : 2;
    recipe r = plain(_i ? PTXELEM_BF16 : PTXELEM_F32, side, 2, 2);
    r.batch_rank = 1;
    r.batch[INNER] = trials(65536 + 3, 300);
    r.of[OUT].spacing = r.of[LEFT].spacing = r.of[RIGHT].spacing = TIGHT;
    try_recipe(r);
}

TEST(empty_operands_may_be_null)
{
    ptxelem_tensor d = ptxelem_dense(NULL, PTXELEM_F32, 2, (int64_t[]){3, 0});
    ptxelem_tensor a = ptxelem_dense(NULL, PTXELEM_F32, 2, (int64_t[]){3, 0});
    ptxelem_tensor b = ptxelem_dense(NULL, PTXELEM_F32, 2, (int64_t[]){0, 0});
    ptxelem_plan plan = {.launch_count = -1};
    OK(ptxelem_gemm(&d, NULL, &a, &b, NULL, NULL, NULL, NULL));
    OK(ptxelem_gemm(&d, NULL, &a, &b, NULL, NULL, NULL, &(ptxelem_options){.plan_only = &plan}));
    ck_assert_int_eq(plan.launch_count, 0);
    OK(ptxelem_gemm_grouped(0, NULL, NULL));
}
