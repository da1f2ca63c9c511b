/* Sizes, strides and broadcasts. A sum shows an element that is counted twice or not at all, as a store cannot. */
#include <string.h>

#include "loss/trial.h"

static int64_t lanes_of(ptxelem_dtype dtype) { return 16 / (int64_t)ptxelem_dtype_size(dtype); }

static trial summed(int kind, ptxelem_dtype dtype, int rank, const int64_t *shape)
{
    trial t = dense_trial(kind, dtype, rank, shape);
    t.reduction = PTXELEM_LOSS_SUM;
    t.places[LOSS].wide = true;
    return t;
}

TEST_LOOP(sizes_around_a_vector_a_block_and_a_cluster, 6)
{
    ptxelem_dtype dtype = floats[1 + _i / 2];
    const int64_t vectors[] = {1, 256, 512, 1024, 2048, 6144};
    for (int n = 0; n < COUNT(vectors); n++) {
        for (int64_t extra = -1; extra <= 1; extra++) {
            trial t = summed(HUBER, dtype, 1, (int64_t[]){vectors[n] * lanes_of(dtype) + extra});
            t.portable = _i % 2;
            t.places[GRADIENT].form = extra ? DENSE : ABSENT;
            ptxelem_plan plan = run_trial(&t);
            if (t.shape[0] <= 1024 * lanes_of(dtype))
                ck_assert(plan.launch_count == 1 && plan.preferred_workspace == 0);
        }
    }
}

TEST(blocks_that_take_several_turns)
{
    ptxelem_device device;
    OK(ptxelem_device_facts(&device, 0));
    trial t = summed(MSE, PTXELEM_F64, 1, (int64_t[]){device.multiprocessors * 48L * 512 + 515});
    t.places[GRADIENT].form = ABSENT;
    ck_assert_int_lt(run_trial(&t).launches[0].grid[0], t.shape[0] / 512);
}

TEST_LOOP(every_misalignment_of_every_operand, 8)
{
    for (int place = GRADIENT; place <= SECOND; place++) {
        trial t = summed(MSE, PTXELEM_F16, 1, (int64_t[]){1001});
        t.places[place].offset = _i;
        ck_assert_str_eq(run_trial(&t).launches[0].kernel, "distance_loss_f16_flat");
        t.places[GRADIENT].form = ABSENT;
        run_trial(&t);
    }
}

TEST_LOOP(small_tiles_and_few_elements_count_each_once, 3)
{
    const int64_t shapes[][2] = {{3, 700}, {700, 3}, {130, 17}, {67, 131}, {128, 128}, {33, 300}};
    for (int n = 0; n < COUNT(shapes); n++) {
        for (int form = 0; form < 6; form++) {
            trial t = summed(L1, floats[1 + _i], 2, shapes[n]);
            t.places[SECOND].form = form % 3 ? TRANSPOSED : PADDED;
            t.places[X] = (placing){form % 3 == 1 ? DENSE : PADDED, .offset = n};
            t.places[GRADIENT] = form < 3 ? t.places[X] : (placing){.form = ABSENT};
            run_trial(&t);
        }
    }
}

/* In place, the pass that overwrites x must come second. With gaussian_nll there is a sum beside the two gradients. */
TEST_LOOP(outputs_in_different_orders_take_a_pass_each, 8)
{
    ptxelem_device device;
    OK(ptxelem_device_facts(&device, 0));
    bool is_summed = _i & 4;
    trial t = summed(is_summed ? GAUSSIAN : HUBER, PTXELEM_F32, 2, (int64_t[]){device.multiprocessors * 16L + 1, 67});
    if (!is_summed) t.reduction = PTXELEM_LOSS_NONE;
    t.in_place = _i & 1;
    if (_i & 2)
        t.places[X].form = t.places[GRADIENT].form = TRANSPOSED;
    else
        t.places[is_summed ? SECOND_GRADIENT : LOSS].form = TRANSPOSED;
    ptxelem_plan plan = run_trial(&t);
    bool sums_in_cluster = plan.launches[0].cluster > 1 || plan.launches[1].cluster > 1;
    ck_assert_int_eq(plan.launch_count, 2 + (is_summed && !sums_in_cluster));
}

/* The last size at which a thread takes one element, and the first at which it takes more. */
TEST_LOOP(sizes_around_one_element_each, 6)
{
    ptxelem_device device;
    OK(ptxelem_device_facts(&device, 0));
    int64_t blocks = device.multiprocessors * 2L;
    for (int64_t extra = 0; extra <= 1; extra++) {
        trial t = summed(HUBER, floats[1 + _i / 2], 2, (int64_t[]){4 * blocks + extra, 64});
        t.reduction = _i < 2 ? PTXELEM_LOSS_NONE : PTXELEM_LOSS_SUM;
        t.places[X].offset = 1;
        t.places[SECOND] = (placing){_i % 2 ? TRANSPOSED : PADDED, .offset = 3};
        int64_t grid = run_trial(&t).launches[0].grid[0];
        ck_assert(extra ? grid < blocks : grid == blocks || blocks <= lanes_of(t.dtype));
    }
}

/* The rows are no multiple of a patch's, nor the columns of its width, so there are more threads than it takes. */
TEST_LOOP(patches_count_each_element_once, 6)
{
    ptxelem_device device;
    OK(ptxelem_device_facts(&device, 0));
    int64_t rows = 35, columns = device.multiprocessors * 32L + 1;
    if (_i < 2) rows = 33, columns = device.multiprocessors * 48L; /* ragged rows of bf16 are better taken in order */
    trial t = summed(_i % 2 ? L1 : HINGE, floats[1 + _i / 2], 2, (int64_t[]){rows, columns});
    t.places[X].form = t.places[SECOND].form = TRANSPOSED;
    ptxelem_plan plan = run_trial(&t);
    ck_assert(strstr(plan.launches[0].kernel, _i % 2 ? "strided" : "tiled"));
    int64_t block = plan.launches[0].threads * (t.dtype == PTXELEM_F64 ? 2L : 4L);
    ck_assert_int_gt((plan.launches[0].grid[0] - 1) * block, t.shape[0] * t.shape[1]);
}

/* A vector covers several rows, and the first and the last lie partly outside the tensor. */
TEST_LOOP(tiles_of_rows_shorter_than_a_vector_count_each_element_once, 6)
{
    trial t = summed(_i & 1 ? L1 : HINGE, PTXELEM_BF16, 2, (int64_t[]){1601 / (3 + _i / 2 * 2), 3 + _i / 2 * 2});
    t.places[X].offset = t.places[GRADIENT].offset = 5;
    t.places[SECOND] = (placing){TRANSPOSED, .offset = 3};
    ptxelem_plan plan = run_trial(&t);
    ck_assert(strstr(plan.launches[0].kernel, "tiled"));
    ck_assert_int_eq(plan.launches[0].grid[0], 1);
    ck_assert_int_gt(plan.launches[0].shared_bytes, 2 * t.shape[0] * t.shape[1]);
}

/* Only a tile gives a block more than four elements for each thread. */
TEST_LOOP(large_problems_of_narrow_types_take_tiles, 8)
{
    ptxelem_device device;
    OK(ptxelem_device_facts(&device, 0));
    trial t = summed(_i & 1 ? L1 : HINGE, PTXELEM_BF16, 2, (int64_t[]){device.multiprocessors * 16L, 1027});
    t.places[SECOND] = (placing){_i & 2 ? TRANSPOSED : PADDED, .offset = 3};
    t.places[LOSS].wide = false;
    if (_i & 4) t.reduction = PTXELEM_LOSS_NONE;
    ptxelem_plan plan = run_trial(&t);
    ck_assert(strstr(plan.launches[0].kernel, "tiled"));
    ck_assert_int_lt(plan.launches[0].grid[0] * 4L * plan.launches[0].threads, t.shape[0] * t.shape[1]);
}

TEST_LOOP(the_gradient_of_a_broadcast_variance, 8)
{
    const int64_t shapes[][3] = {{2, 3, 5}, {9, 1, 300}, {150, 11, 3}, {4, 0, 3}};
    for (int n = 0; n < COUNT(shapes); n++) {
        trial t = summed(GAUSSIAN, floats[(_i + n) % COUNT(floats)], 3, shapes[n]);
        t.places[THIRD].broadcast = (uint32_t)_i;
        t.places[SECOND_GRADIENT].form = n % 2 ? SCATTERED : DENSE;
        run_trial(&t);
    }
}

TEST_LOOP(empty_inputs_and_single_elements, KINDS)
{
    for (int reduction = 0; reduction <= (_i == KL_DIV ? PTXELEM_LOSS_BATCHMEAN : PTXELEM_LOSS_NONE); reduction++) {
        trial trials[] = {dense_trial(_i, floats[_i % 4], 2, (int64_t[]){3, 0}),
                          dense_trial(_i, floats[_i % 4], 2, (int64_t[]){0, 3}),
                          dense_trial(_i, floats[_i % 4], 0, NULL)};
        for (int n = 0; n < COUNT(trials); n++) {
            trials[n].reduction = reduction;
            run_trial(&trials[n]);
            if (n < 2) continue;
            trials[n].places[GRADIENT].form = ABSENT;
            run_trial(&trials[n]);
        }
    }
}

static placing random_placing(int place, int rank)
{
    const int forms[] = {DENSE, DENSE, DENSE, SCATTERED, TRANSPOSED, PADDED};
    placing how = {forms[test_between(0, COUNT(forms) - 1)], .offset = (int)(test_between(0, 1) * test_between(0, 7))};
    if (place > X && test_between(0, 2) == 0) how.broadcast = (uint32_t)test_between(0, (1 << rank) - 1);
    if (place >= WEIGHT && test_between(0, 1)) how.form = test_between(0, 1) ? ABSENT : IMMEDIATE;
    return how;
}

TEST_LOOP(random_problems, 30 * KINDS)
{
    test_seed((uint64_t)_i);
    int rank = (int)test_between(1, 4);
    const int64_t longest[] = {0, 5000, 90, 18, 8};
    int64_t shape[4];
    for (int axis = 0; axis < rank; axis++) shape[axis] = test_between(1, longest[rank]);
    trial t = dense_trial(_i % KINDS, floats[test_between(0, 3)], rank, shape);
    t.reduction = (int)test_between(0, _i % KINDS == KL_DIV ? PTXELEM_LOSS_BATCHMEAN : PTXELEM_LOSS_NONE);
    t.flags = (uint32_t)test_bits() & t.kind->flags;
    t.parameter = (double)test_between(0, 8) / 4;
    t.portable = test_between(0, 1);
    t.in_place = test_between(0, 3) == 0;
    for (int place = 0; place < PLACES; place++) t.places[place] = random_placing(place, rank);
    t.places[LOSS].wide = t.places[INCOMING].wide = test_between(0, 1);
    if (t.kind->second_input != SECOND && test_between(0, 7) == 0) t.places[SECOND].form = IMMEDIATE;
    int absent = (int)test_between(0, 5);
    if (absent < X) t.places[absent].form = ABSENT;
    if (absent == GRADIENT && test_between(0, 1)) t.places[SECOND_GRADIENT].form = ABSENT;
    run_trial(&t);
}
