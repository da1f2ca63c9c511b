/* Every kernel, at sizes around its chunks, warps, strips and tiles, and random problems with every option. */
#include <math.h>
#include <string.h>

#include "problem.h"

static void try_with_kernel(ctc_shape shape, const char *part_of_name)
{
    ptxelem_plan plan;
    ctc_problem problem = ctc_make(shape);
    problem.options.plan_only = &plan;
    ctc_run(&problem);
    bool is_planned = false;
    for (int i = 0; i < plan.launch_count; i++) is_planned |= strstr(plan.launches[i].kernel, part_of_name) != NULL;
    ck_assert_msg(is_planned, "no kernel has %s in its name", part_of_name);
    problem.options.plan_only = NULL;
    ctc_check(&problem);
    ctc_free(&problem);
}

TEST_LOOP(every_kernel, 8)
{
    static const struct {
        int64_t frames, classes, labels;
        const char *kernel;
    } sizes[] = {{40, 24, 31, "recursion32"}, {80, 37, 60, "recursion128"}, {150, 40, 128, "recursion512"}};
    for (int k = 0; k < COUNT(sizes); k++)
        try_with_kernel((ctc_shape){ctc_types[_i / 2], sizes[k].frames, 2, sizes[k].classes, sizes[k].labels,
                                    .reduction = PTXELEM_LOSS_NONE, .concatenated = k == 1, .portable = _i % 2},
                        sizes[k].kernel);
}

TEST_LOOP(frames_around_a_chunk, 2)
{
    static const int64_t frames[] = {0, 1, 7, 8, 9, 15, 16, 17, 32};
    for (int k = 0; k < COUNT(frames); k++)
        ctc_try((ctc_shape){ctc_types[2 + _i], frames[k], 3, 5, frames[k] / 3, .reduction = PTXELEM_LOSS_NONE});
}

TEST_LOOP(labels_around_a_warp, 2)
{
    static const int64_t labels[] = {0, 1, 32, 33, 63, 64, 127};
    for (int k = 0; k < COUNT(labels); k++)
        ctc_try((ctc_shape){ctc_types[2 + _i], labels[k] + 20, 1, 30, labels[k], .reduction = PTXELEM_LOSS_SUM});
}

/* One long target among many short ones gets a narrow block. */
TEST_LOOP(strips_of_a_narrow_block, 2)
{
    ctc_shape shape = {ctc_types[2 + _i],    115, 12, 16, 96, .reduction = PTXELEM_LOSS_NONE, .concatenated = true,
                       .short_targets = true};
    try_with_kernel(shape, "recursion32");
    shape.frames = 290, shape.labels = 257, shape.samples = 6;
    try_with_kernel(shape, "recursion128");
}

TEST(strips_of_the_widest_block)
{
    try_with_kernel((ctc_shape){PTXELEM_F32, 590, 1, 20, .labels = 530}, "recursion512");
}

TEST_LOOP(classes_around_a_tile, 4)
{
    static const int64_t classes[] = {2, 8, 504, 513, 1024, 1025, 2600};
    for (int k = 0; k < COUNT(classes); k++)
        ctc_try((ctc_shape){ctc_types[_i], 5, 3, classes[k], 2, .blank = k % 2 ? classes[k] - 1 : classes[k] / 2,
                            .reduction = PTXELEM_LOSS_SUM, .zero_infinity = true, .in_place = k % 3 == 0});
}

TEST(more_samples_than_threads_find_their_targets)
{
    ctc_try((ctc_shape){PTXELEM_F32, 6, 601, 4, 3, .reduction = PTXELEM_LOSS_NONE, .concatenated = true});
}

TEST_LOOP(no_samples, 3)
{
    ctc_try((ctc_shape){PTXELEM_F32, 4, 0, 3, 2, .reduction = (ptxelem_loss_reduction)_i, .concatenated = _i % 2});
}

TEST(random_options_and_layouts)
{
    for (int trial = 0; trial < 160; trial++) {
        ctc_shape shape = {.dtype = ctc_types[trial % 4], .scattered = trial % 3 != 0, .unbatched = trial % 7 == 0};
        shape.frames = test_between(1, 40);
        shape.samples = shape.unbatched ? 1 : test_between(1, 5);
        shape.classes = trial % 10 == 9 ? test_between(130, 300) : test_between(2, 16);
        shape.labels = test_between(0, shape.frames / 2);
        shape.blank = test_between(0, shape.classes - 1);
        shape.reduction = (ptxelem_loss_reduction)test_between(PTXELEM_LOSS_MEAN, PTXELEM_LOSS_NONE);
        shape.incoming = (ctc_incoming)test_between(NO_INCOMING, PER_SAMPLE);
        shape.outputs = (ctc_outputs)test_between(BOTH, GRAD_ALONE);
        bool *flags[] = {&shape.concatenated, &shape.zero_infinity, &shape.in_place, &shape.portable, &shape.wide_loss};
        for (int k = 0; k < COUNT(flags); k++) *flags[k] = test_bits() % 2;
        ctc_try(shape);
    }
}

/* Few classes, so that many labels meet in each sum. */
TEST(repeats_give_the_same_bits)
{
    ctc_problem problem = ctc_make((ctc_shape){PTXELEM_F32, 100, 3, 3, 40, .zero_infinity = true});
    ctc_check(&problem);
    for (int repeat = 0; repeat < 3; repeat++) {
        ptxelem_loss_params params = {.flags = PTXELEM_LOSS_ZERO_INFINITY};
        OK(ptxelem_ctc_loss(&problem.loss.view, &problem.grad.view, &problem.log_probs.view, &problem.targets.view,
                            &problem.input_lengths.view, &problem.target_lengths.view, &params, NULL));
        test_unchanged(&problem.loss);
        test_unchanged(&problem.grad);
    }
    ctc_free(&problem);
}

/* Enough blocks to fill the GPU, each launch overlapping the one before it. */
GPU_TEST(large_batches)
{
    ctc_try((ctc_shape){PTXELEM_F32, 30, 2500, 8, 9, .concatenated = true, .zero_infinity = true, .in_place = true});
    ctc_try((ctc_shape){PTXELEM_BF16, 60, 16, 2000, 20, .reduction = PTXELEM_LOSS_NONE, .incoming = PER_SAMPLE});
    ctc_try((ctc_shape){PTXELEM_F64, 1200, 1, 50, 1100, .reduction = PTXELEM_LOSS_SUM});
}

/* On a GPU, the last row lies past 2^32 elements. Of the three alignments, two have the label in the last frame. */
TEST(the_most_classes)
{
    enum { FRAMES = 2, SAMPLES = 3 };
    int64_t classes = test_on_gpu() ? (1 << 30) - 1 : 3001, count = classes * FRAMES * SAMPLES;
    const int64_t shape[] = {FRAMES, SAMPLES, classes}, zeros[] = {0, 0, 0};
    const long double values[] = {-1, classes - 1, FRAMES, 1};
    test_tensor inputs[] = {
        test_input(PTXELEM_F16, 3, shape, zeros, 0),
        test_input(PTXELEM_I32, 2, (int64_t[]){SAMPLES, 1}, zeros, 0),
        test_input(PTXELEM_I32, 1, shape + 1, zeros, 0),
        test_input(PTXELEM_I32, 1, shape + 1, zeros, 0),
    };
    for (int k = 0; k < COUNT(inputs); k++) {
        ctc_set(&inputs[k], 0, values[k]);
        test_upload(&inputs[k]);
    }
    uint16_t *memory = NULL, element = 0;
    OK(ptxelem_malloc((void **)&memory, (size_t)count * sizeof element, 0));
    ptxelem_tensor grad = ptxelem_dense(memory, PTXELEM_F16, 3, shape);
    OK(ptxelem_ctc_loss(NULL, &grad, &inputs[0].view, &inputs[1].view, &inputs[2].view, &inputs[3].view,
                        &(ptxelem_loss_params){.reduction = PTXELEM_LOSS_SUM}, NULL));
    const int64_t places[] = {count - classes, count - 2, count - 1};
    const long double occupancies[] = {1.0L / 3, 0, 2.0L / 3};
    for (int k = 0; k < COUNT(places); k++) {
        OK(ptxelem_memcpy(&element, memory + places[k], sizeof element, NULL));
        ck_assert_ldouble_eq_tol(test_get(PTXELEM_F16, &element), expl(-1) - occupancies[k], 0x1p-12L);
    }
    OK(ptxelem_free(memory));
    for (int k = 0; k < COUNT(inputs); k++) test_free(&inputs[k]);
}
