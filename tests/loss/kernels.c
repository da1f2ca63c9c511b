/* Every kernel, reduction, option and choice of outputs. */
#include <string.h>

#include "loss/total.h"
#include "loss/trial.h"

static void run_on(const trial *t, const char *variant)
{
    ptxelem_plan plan = run_trial(t);
    ck_assert_msg(strstr(plan.launches[0].kernel, variant), "%s is not %s", plan.launches[0].kernel, variant);
    ck_assert(plan.bit_stable);
    ck_assert_int_eq(plan.accumulator, t->dtype == PTXELEM_F64 ? PTXELEM_F64 : PTXELEM_F32);
}

static void run_every_variant(trial t)
{
    bool is_narrow = ptxelem_dtype_size(t.dtype) == 2;
    for (int wide = 0; wide <= is_narrow; wide++) {
        bool widens = wide && t.reduction == PTXELEM_LOSS_NONE;
        trial u = t;
        u.places[LOSS].wide = u.places[INCOMING].wide = wide;
        run_on(&u, widens ? "to_f32_tiled" : "flat");
        trial skewed = u; /* long enough for vectors, with clusters or without */
        skewed.shape[0] *= 3;
        skewed.places[X].offset = 1;
        if (t.reduction == PTXELEM_LOSS_SUM) run_on(&skewed, "flat");
        u.places[SECOND].form = TRANSPOSED;
        run_on(&u, t.kind <= &kinds[BCE] && !widens ? "strided" : "tiled");
        u.places[INCOMING].form = u.places[WEIGHT].form = u.places[POS_WEIGHT].form = DENSE;
        run_on(&u, t.kind <= &kinds[HUBER] && t.reduction != PTXELEM_LOSS_NONE ? "strided" : "tiled");
        trial longer = u; /* too long for one element a thread, if it is summed */
        longer.shape[0] *= 3;
        if (t.reduction == PTXELEM_LOSS_SUM) run_on(&longer, "tiled");
        if (!t.kind->second_input) continue;
        u.places[t.kind->second_input].broadcast = 2;
        run_on(&u, widens ? "to_f32_folded" : "folded");
    }
}

TEST_LOOP(every_kernel_and_option, KINDS *COUNT(floats))
{
    trial t = dense_trial(_i / COUNT(floats), floats[_i % COUNT(floats)], 2, (int64_t[]){7, 19});
    int last_reduction = t.kind == &kinds[KL_DIV] ? PTXELEM_LOSS_BATCHMEAN : PTXELEM_LOSS_NONE;
    for (t.flags = 0; t.flags <= t.kind->flags; t.flags++) {
        if (t.flags & ~t.kind->flags) continue;
        for (t.reduction = 0; t.reduction <= last_reduction; t.reduction++) {
            for (int portable = 0; portable < 2; portable++) {
                t.portable = portable;
                t.parameter = portable ? 0.375 : 0;
                run_every_variant(t);
            }
        }
    }
}

TEST_LOOP(every_choice_of_outputs, KINDS)
{
    for (int absent = 0; absent < 7; absent++) {
        trial t = dense_trial(_i, floats[(_i + absent) % COUNT(floats)], 2, (int64_t[]){5, 27});
        if (absent % 4 == 3 && !t.kind->second_input) continue;
        for (int y = 0; y < X; y++) t.places[y].form = absent >> y & 1 ? ABSENT : DENSE;
        t.places[INCOMING].form = t.places[WEIGHT].form = t.places[POS_WEIGHT].form = IMMEDIATE;
        for (t.reduction = 0; t.reduction <= PTXELEM_LOSS_NONE; t.reduction++) {
            for (int form = 0; form < 4; form++) {
                t.in_place = form & 1;
                t.places[X].offset = form / 2;
                run_trial(&t);
            }
        }
    }
}

TEST_LOOP(a_loss_scale_in_device_memory_keeps_the_flat_kernel, COUNT(floats))
{
    trial t = dense_trial(BCE_WITH_LOGITS, floats[_i], 1, (int64_t[]){300});
    t.places[WEIGHT] = t.places[POS_WEIGHT] = (placing){DENSE, .broadcast = 1};
    for (int wide = 0; wide < 2; wide++) {
        t.places[INCOMING] = (placing){DENSE, .wide = wide};
        run_on(&t, "flat");
    }
}

/* Small whole numbers add exactly in any order. */
static test_tensor whole_numbers(ptxelem_dtype dtype, int64_t count, long double *sum)
{
    test_tensor x = test_input(dtype, 1, &count, NULL, 0);
    *sum = 0;
    for (int64_t i = 0; i < count; i++) {
        long double value = test_between(1, 9);
        test_set(dtype, test_at(&x, i), value);
        *sum += value;
    }
    test_upload(&x);
    return x;
}

static ptxelem_status finish(pxe_sink *sink, const void *problem)
{
    const test_tensor *t = problem;
    return pxe_loss_finish(sink, pxe_loss_destination_at((uintptr_t)t[0].view.data, t[0].view.dtype, 4),
                           t[0].view.dtype, (pxe_loss_partials){(uintptr_t)t[1].view.data, t[1].count},
                           (pxe_loss_partials){(uintptr_t)t[2].view.data, t[2].count});
}

TEST_LOOP(partial_sums_around_a_batch_and_a_block, 4)
{
    const int64_t counts[][2] = {{0, 0},    {1, 1},       {512, 33},  {2, 513},      {513, 0},
                                 {8192, 3}, {8193, 8193}, {32768, 0}, {32769, 40000}};
    ptxelem_dtype dtype = floats[2 + _i % 2];
    for (int n = 0; n < COUNT(counts); n++) {
        long double terms = 0, divisors = 0;
        test_tensor t[] = {test_output(dtype, 0, NULL, NULL, 0), whole_numbers(dtype, counts[n][0], &terms),
                           whole_numbers(dtype, counts[n][1], &divisors)};
        ptxelem_options options = {.portable = _i / 2};
        pxe_operand loss = {&t[0].view, "loss", .written = true};
        OK(pxe_check_operand(&loss, &options));
        OK(pxe_run(&(pxe_job){&options, &loss, 1, finish, .problem = t}));
        test_download(&t[0]);
        ck_assert_ldouble_eq(test_get(dtype, test_at(&t[0], 0)),
                             test_round(dtype, terms / (divisors ? divisors : 1) / 4));
        for (int k = 0; k < COUNT(t); k++) test_free(&t[k]);
    }
}
