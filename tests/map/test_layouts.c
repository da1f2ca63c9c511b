/* The boundaries of each template, for each element width, and random layouts for all operations. */
#include <string.h>

#include "map/problem.h"

/* Between them: every element width at its widest vector, masks at every narrower one, and widening and narrowing. */
static const ptxelem_dtype widths[] = {PTXELEM_U8, PTXELEM_BF16, PTXELEM_F32, PTXELEM_F64, PTXELEM_C128};

static problem where_problem(int width, int rank, const int64_t *shape, const char *variant)
{
    problem p = named_problem("where", widths[width], rank, shape);
    p.variant = variant;
    return p;
}

static int64_t lanes_of(int width) { return 16 / (int64_t)ptxelem_dtype_size(widths[width]); }

TEST_LOOP(flat_sizes_around_a_vector_and_a_block, COUNT(widths))
{
    int64_t lanes = lanes_of(_i), block = lanes * where_problem(_i, 0, NULL, NULL).row->flat->threads;
    int64_t sizes[] = {1, lanes + 1, 2 * lanes - 1, 2 * lanes, block - 1, block, block + 1, 2 * block, 4 * block + 3};
    for (int i = 0; i < COUNT(sizes); i++) {
        problem p = where_problem(_i, 1, &sizes[i], "flat");
        check_problem(&p);
    }
}

TEST_LOOP(every_misalignment_of_every_operand, COUNT(widths))
{
    int64_t lanes = lanes_of(_i);
    for (int k = 0; k < 4; k++) {
        for (int64_t offset = 1; offset < lanes; offset++) {
            problem p = where_problem(_i, 1, (int64_t[]){offset % 2 ? 5 * lanes + offset : lanes - 1}, NULL);
            p.operands[k].offset = offset;
            check_problem(&p);
            problem items[] = {p, p};
            items[1].shape[0] = 3 * lanes;
            check_as_lists(items, COUNT(items));

            /* An input ends with its allocation, so a vector that is loaded too near the end is a fault. */
            p.variant = "flat";
            for (p.shape[0] = 20 * lanes; p.shape[0] < 21 * lanes; p.shape[0] += 1 + lanes / 16) check_problem(&p);
        }
    }
}

TEST(misaligned_f16_operands_of_1001_elements)
{
    for (int64_t turn = 0; turn < 16; turn++) {
        problem p = named_problem("addcmul", PTXELEM_F16, 1, (int64_t[]){1001});
        for (int k = 0; k < 4; k++) p.operands[k].offset = turn < 8 ? turn : (turn * (k + 1) + k) % 8;
        check_problem(&p);
    }
}

/* The last of them is past the end for some threads. */
TEST_LOOP(small_problems_take_a_few_single_elements, COUNT(widths))
{
    ptxelem_device device;
    OK(ptxelem_device_facts(&device, 0));
    for (int64_t turn = 0; turn < 3; turn++) {
        problem p = where_problem(_i, 2, (int64_t[]){device.multiprocessors, 769 + 1000 * turn}, "strided");
        p.strategy = PTXELEM_STRATEGY_AUTO;
        p.operands[0].offset = 1;
        p.operands[1].strides[0] = 0;
        p.operands[3].form = (form[]){AS_TENSOR, AS_ELEMENT, AS_OUTPUT_ITSELF}[turn];
        check_problem(&p);
    }
}

/* The rows are no multiple of a patch's, nor the columns of its width, so there are more threads than it takes. */
TEST_LOOP(small_transposes_take_patches, 3 * COUNT(widths))
{
    ptxelem_device device;
    OK(ptxelem_device_facts(&device, 0));
    int width = _i / 3, turn = _i % 3;
    int64_t shape[] = {turn ? 2 : 1, device.multiprocessors * 12L + 1, 57};
    problem p = where_problem(width, 3, shape, "strided");
    p.strategy = PTXELEM_STRATEGY_AUTO;
    for (int k = 1; k < 4; k++) store_in_order(&p, k, turn == 2 ? (int[]){2, 1, 0} : (int[]){0, 2, 1});
    p.operands[0] = (operand_plan){AS_TENSOR, {shape[1] * 64, 64, 1}, .offset = turn};
    int64_t block = p.row->strided->threads * (lanes_of(width) < 4 ? lanes_of(width) : 4);
    ck_assert_int_gt((check_problem(&p).launches[0].grid[0] - 1) * block, shape[0] * shape[1] * shape[2]);
}

/* A warp's patch would store a part of a sector in each of four lines that lie far apart. */
TEST(transposes_into_lines_under_a_sector_take_no_patches)
{
    ptxelem_device device;
    OK(ptxelem_device_facts(&device, 0));
    int64_t shape[] = {device.multiprocessors, 97, 31};
    problem p = where_problem(0, 3, shape, "strided");
    p.strategy = PTXELEM_STRATEGY_AUTO;
    for (int k = 2; k < 4; k++) store_in_order(&p, k, (int[]){0, 2, 1});
    int64_t block = p.row->strided->threads * 4L;
    ck_assert_int_lt((check_problem(&p).launches[0].grid[0] - 1) * block, shape[0] * shape[1] * shape[2]);
}

TEST_LOOP(broadcasts_with_rows_around_a_vector, COUNT(widths))
{
    int64_t lanes = lanes_of(_i);
    int64_t rows[] = {2, 3, lanes + 1, 2 * lanes - 1, 2 * lanes, 6 * lanes + 1};
    for (int i = 0; i < COUNT(rows); i++) {
        for (int broadcast = 1; broadcast < 8; broadcast++) { /* a bit for each axis that `a` is broadcast on */
            problem p = where_problem(_i, 3, (int64_t[]){3, 5, rows[i]}, NULL);
            for (int axis = 0; axis < 3; axis++) p.operands[broadcast >> axis & 1 ? 2 : 1].strides[axis] = 0;
            check_problem(&p);
        }
    }
}

TEST_LOOP(sliced_stepped_and_reversed_operands, COUNT(widths))
{
    int64_t lanes = lanes_of(_i), rows[] = {3, 2 * lanes - 1, 2 * lanes, 5 * lanes + 1}, steps[] = {1, 2, -1};
    for (int k = 0; k < 3; k++) {
        for (int i = 0; i < COUNT(rows) * COUNT(steps); i++) {
            int64_t row = rows[i % COUNT(rows)], step = steps[i / COUNT(rows)];
            problem p = where_problem(_i, 2, (int64_t[]){7, row}, "strided");
            p.operands[k].strides[0] = (2 * row + i % 3 + 1) * (i % 2 ? 1 : -1);
            p.operands[k].strides[1] = step;
            check_problem(&p);
        }
    }
}

TEST_LOOP(transposes_around_the_tile_sizes, COUNT(widths))
{
    int64_t lanes = lanes_of(_i);
    const int64_t shapes[][2] = {{64, 16 * lanes}, {129, 8 * lanes + 1}, {2, 300 * lanes + 1}, {3, 129 * lanes},
                                 {401, lanes + 1}, {17, 40 * lanes - 1}, {200, 2 * lanes}};
    for (int i = 0; i < 2 * COUNT(shapes); i++) {
        problem p = where_problem(_i, 2, shapes[i / 2], "tiled");
        store_in_order(&p, 2, (int[]){1, 0});
        if (i % 2) {
            store_in_order(&p, 1, (int[]){1, 0});
            p.operands[0].strides[0] += i % 4 == 1 ? 3 : 0;
            for (int k = 0; k < 4; k++) p.operands[k].offset = k + 1;
        }
        check_problem(&p);
    }
}

/* Planar channels become interleaved, so a vector covers several pixels. */
TEST_LOOP(transposes_whose_rows_are_shorter_than_a_vector, 3)
{
    int64_t lanes = lanes_of(_i);
    for (int64_t channels = 2; channels < lanes; channels += 1 + channels / 4) {
        for (int64_t turn = 0; turn < 4; turn++) {
            int64_t pixels = (turn % 2 ? 700 : 70) * lanes + turn / 2 * 3;
            problem p = where_problem(_i, 3, (int64_t[]){2, pixels, channels}, "tiled");
            store_in_order(&p, 2, (int[]){0, 2, 1});
            if (turn % 2) store_in_order(&p, 1, (int[]){0, 2, 1});
            for (int k = 0; k < 4 && turn; k++) p.operands[k].offset = lanes - turn - k % 2;
            check_problem(&p);

            p.operands[0].strides[1] = channels + 1;
            p.operands[0].strides[0] = pixels * (channels + 1);
            p.variant = "strided";
            check_problem(&p);
        }
    }
}

/* The vectors at a line's ends reach into the gaps of the sliced input, and at its first and last out of its span. */
TEST_LOOP(a_sliced_input_beside_a_transposed_one, COUNT(widths))
{
    int64_t lanes = lanes_of(_i);
    for (int64_t turn = 0; turn < 4; turn++) {
        problem p = where_problem(_i, 3, (int64_t[]){2, 19, 40 * lanes - 1}, "tiled");
        store_in_order(&p, 2, (int[]){0, 2, 1});
        p.operands[3].strides[1] = (40 * lanes + turn) * (turn % 2 ? -1 : 1);
        p.operands[3].strides[0] = 19 * (40 * lanes + 5);
        p.operands[0].offset = turn;
        p.operands[3].offset = turn / 2;
        check_problem(&p);
    }
}

/* One is gathered, and the planes that share its cache lines do not fill the last layer of blocks. */
TEST_LOOP(inputs_transposed_in_two_ways, COUNT(widths))
{
    for (int64_t planes = 3; planes < 70; planes += 64) {
        problem p = where_problem(_i, 3, (int64_t[]){planes, planes > 3 ? 17 : 67, 9 * lanes_of(_i) + 8}, "tiled");
        store_in_order(&p, 2, (int[]){0, 2, 1});
        store_in_order(&p, 3, (int[]){1, 2, 0});
        check_problem(&p);
    }
}

/* For a copy in which the first two axes change places. */
static bool takes_tiles(ptxelem_dtype dtype, int64_t rows, int64_t columns, int64_t run, int64_t output_step)
{
    const int64_t shape[] = {rows, columns, run}, gap = run * output_step;
    ptxelem_tensor y = ptxelem_strided(NULL, dtype, 3, shape, (int64_t[]){columns * gap, gap, output_step});
    ptxelem_tensor x = ptxelem_strided(NULL, dtype, 3, shape, (int64_t[]){run, rows * run, 1});
    ptxelem_plan plan;
    OK(ptxelem_copy(&y, &x, &(ptxelem_options){.plan_only = &plan}));
    return strstr(plan.launches[0].kernel, "tiled");
}

TEST(tiles_are_for_transposes_whose_gather_would_touch_many_cache_lines)
{
    ptxelem_device device;
    OK(ptxelem_device_facts(&device, 0));
    ck_assert(takes_tiles(PTXELEM_F32, 1 << 18, 256, 1, 1));
    ck_assert(takes_tiles(PTXELEM_C128, 1 << 16, 256, 1, 1));
    ck_assert(takes_tiles(PTXELEM_F32, 1 << 16, 1024, 2, 1));
    ck_assert(takes_tiles(PTXELEM_F32, 1 << 16, 256, 16, 1));
    ck_assert(takes_tiles(PTXELEM_BF16, 2001, device.l2_bytes / 4096 | 1, 1, 1));
    ck_assert(!takes_tiles(PTXELEM_F32, 1 << 16, 256, 32, 1));
    ck_assert(!takes_tiles(PTXELEM_F32, 1 << 24, 4, 1, 1));
    ck_assert(!takes_tiles(PTXELEM_F32, device.multiprocessors * 4L, 256, 1, 1));
    ck_assert(!takes_tiles(PTXELEM_BF16, 1 << 18, 256, 1, 3));
}

TEST_LOOP(permutations_of_small_and_odd_extents, COUNT(widths))
{
    static const struct {
        int rank, order[PTXELEM_MAX_RANK];
        int64_t shape[PTXELEM_MAX_RANK];
    } cases[] = {
        {4, {0, 3, 1, 2}, {2, 9, 11, 32}}, /* NCHW to NHWC */
        {4, {0, 2, 3, 1}, {2, 3, 31, 33}}, /* and back, with three channels */
        {3, {1, 0, 2}, {37, 41, 3}},       /* the same fastest axis, but a short one */
        {5, {4, 3, 2, 1, 0}, {5, 6, 7, 6, 5}},
        {4, {3, 1, 2, 0}, {33, 2, 3, 65}},
        {16, {15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0}, {2, 2, 2, 1, 2, 2, 2, 2, 3, 2, 2, 2, 1, 2, 2, 2}},
    };
    for (int i = 0; i < COUNT(cases); i++) {
        problem p = named_problem("copy", widths[_i], cases[i].rank, cases[i].shape);
        store_in_order(&p, 1, cases[i].order);
        check_problem(&p);
    }
}

TEST(every_tile_fits_the_smallest_gpu)
{
    for (int turn = 0; turn < 20000; turn++) {
        ptxelem_dtype dtype = widths[turn % COUNT(widths)];
        int64_t shape[] = {512, 2, 2};
        for (int axis = 1; axis < 3; axis++) shape[axis] += test_between(0, 1 << test_between(1, 13));
        int64_t plane = shape[1] * (shape[2] + 1);
        if (plane > 1 << 20) continue;
        ptxelem_tensor y = ptxelem_strided(NULL, dtype, 3, shape, (int64_t[]){plane, shape[2] + turn % 2, 1});
        ptxelem_tensor x = ptxelem_strided(NULL, dtype, 3, shape, (int64_t[]){plane, 1, shape[1]}), cond = x;
        cond.dtype = PTXELEM_MASK;
        ptxelem_plan plan;
        OK(ptxelem_where(&y, &cond, &x, &x, &(ptxelem_options){.plan_only = &plan}));
        if (plan.launches[0].shared_bytes > 99 << 10) /* what compute capability 8.6 has */
            ck_abort_msg("%ld x %ld takes %u bytes", shape[1], shape[2], plan.launches[0].shared_bytes);
    }
}

TEST(an_input_that_is_broadcast_along_long_rows_needs_no_tiles)
{
    problem p = named_problem("add", PTXELEM_F16, 3, (int64_t[]){8, 4, 1024});
    p.variant = "strided";
    store_in_order(&p, 2, (int[]){2, 1, 0});
    p.operands[2].strides[2] = 0;
    check_problem(&p);
}

/* The last is long enough for its inputs to be prefetched. */
TEST_LOOP(an_output_with_gaps_takes_single_elements, 3)
{
    const int64_t counts[] = {4099, 4099, (1 << 19) + 1}, steps[] = {3, -9, 2};
    problem p = named_problem("where_backward", PTXELEM_F32, 1, &counts[_i]);
    p.operands[_i > 0].strides[0] = steps[_i];
    check_problem(&p);
}

/* Six blocks for each multiprocessor, of the eight that would fit. */
TEST(a_part_of_a_wave_with_gaps_leaves_no_room_to_crowd)
{
    ptxelem_device device;
    OK(ptxelem_device_facts(&device, 0));
    const int64_t count = (int64_t)device.multiprocessors * 6 * 256;
    ptxelem_tensor y = ptxelem_vector(NULL, PTXELEM_F64, count, 9), x = ptxelem_vector(NULL, PTXELEM_F64, count, 1);
    ptxelem_plan plan;
    OK(ptxelem_copy(&y, &x, &(ptxelem_options){.plan_only = &plan}));
    ck_assert_int_eq(plan.launches[0].grid[0], (int64_t)device.multiprocessors * 6);
    int64_t blocks = (device.shared_bytes_per_block + 1024L) / (plan.launches[0].shared_bytes + 1024L);
    if (device.capability >= 90) ck_assert_int_eq(blocks, 6);
}

/* A tile of two vectors' width would leave half of the threads idle. */
TEST(tiles_are_no_wider_than_a_narrow_output)
{
    ptxelem_tensor y = ptxelem_dense(NULL, PTXELEM_F16, 2, (int64_t[]){1 << 24, 8});
    ptxelem_tensor x = ptxelem_matrix(NULL, PTXELEM_F16, 1 << 24, 8, 1 << 24, PTXELEM_COLUMN_MAJOR);
    ptxelem_plan plan;
    OK(ptxelem_copy(&y, &x, &(ptxelem_options){.plan_only = &plan}));
    uint64_t staged_bytes = (uint64_t)plan.launches[0].shared_bytes * plan.launches[0].grid[0];
    ck_assert_uint_lt(staged_bytes, (uint64_t)ptxelem_required_span(&x) * 9 / 8);
}

/* Three orders among the outputs, with and without the first. */
TEST_LOOP(outputs_in_different_orders, 2)
{
    ptxelem_device device;
    OK(ptxelem_device_facts(&device, 0));
    problem p = named_problem("fma_backward", PTXELEM_F16, 3, (int64_t[]){device.multiprocessors * 2L + 1, 17, 33});
    if (_i) p.operands[0].form = LEFT_OUT;
    store_in_order(&p, 1, (int[]){0, 2, 1});
    store_in_order(&p, 2, (int[]){2, 1, 0});
    check_problem(&p);
}

TEST_LOOP(an_output_whose_rows_are_one_vector, COUNT(widths))
{
    problem p = where_problem(_i, 2, (int64_t[]){300, lanes_of(_i)}, "strided");
    p.operands[0].strides[0] *= 3;
    check_problem(&p);
}

/* Walks share the terms that they end in. Here all, some or none of those are alike, up to the most that there can be.
 */
TEST_LOOP(inputs_whose_orders_differ_from_some_axis_on, 3)
{
    enum { RANK = PTXELEM_MAX_RANK };
    int64_t shape[RANK];
    for (int axis = 0; axis < RANK; axis++) shape[axis] = 2;
    for (int alike = 0; alike <= RANK; alike += 4) {
        problem p = named_problem("addcmul", PTXELEM_F32, RANK, shape);
        p.strategy = (ptxelem_strategy[]){PTXELEM_STRATEGY_AUTO, PTXELEM_STRATEGY_THREAD, PTXELEM_STRATEGY_BLOCK}[_i];
        for (int k = 1; k < 4; k++)
            for (int axis = 0; axis < RANK; axis++)
                p.operands[k].strides[axis] = 1 + 3 * axis + (axis < alike ? 0 : 5 * k * axis);
        check_problem(&p);
    }
}

TEST(sixteen_axes_that_do_not_merge)
{
    problem p = named_problem("addcmul", PTXELEM_F32, 16, (int64_t[]){2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2});
    for (int axis = 0; axis < 16; axis++) {
        p.operands[1 + axis % 2].strides[axis] = 0;
        p.operands[0].strides[axis] += 15 - axis > 1 ? p.operands[0].strides[axis] - 1 : 0;
        p.operands[3].strides[axis] = axis % 2 ? 16 - axis : axis - 17;
    }
    check_problem(&p);
}

static problem random_problem(const pxe_map_op *op, int64_t most_elements)
{
    int rank = (int)test_between(0, 5);
    int64_t shape[5], room = most_elements;
    for (int axis = 0; axis < rank; axis++) {
        shape[axis] = test_between(1, test_between(0, 1) && room > 9 ? 9 : room / (axis + 1 < rank ? 16 : 1) + 1);
        room /= shape[axis];
    }
    problem p = plain_problem(op, &op->rows[test_between(0, op->row_count - 1)], rank, shape);
    p.portable = test_between(0, 1);
    if (test_between(0, 3) == 0) p.strategy = PTXELEM_STRATEGY_AUTO;
    int outputs = 0;
    while (outputs < op->argument_count && op->arguments[outputs].role == PXE_MAP_OUTPUT) outputs++;
    int kept_output = (int)test_between(0, outputs - 1);
    for (int k = 0; k < op->argument_count; k++) {
        operand_plan *plan = &p.operands[k];
        if (test_between(0, 1)) test_scatter_strides(plan->strides, rank, shape);
        plan->offset = test_between(0, 1) ? test_between(0, 17) : 0;
        plan->conjugate = test_between(0, 1);
        if (k < outputs && k != kept_output && test_between(0, 1)) plan->form = LEFT_OUT;
        if (k < outputs) continue;
        for (int axis = 0; axis < rank; axis++)
            if (test_between(0, 5) == 0) plan->strides[axis] = 0;
        if (op->arguments[k].role == PXE_MAP_SCALAR || test_between(0, 3) == 0) vary_form(&p, k);
    }
    return p;
}

TEST_LOOP(random_layouts_and_forms, map_op_count)
{
    test_seed((uint64_t)_i);
    for (int turn = 0; turn < (test_on_gpu() ? 16 : 8); turn++) {
        problem p = random_problem(map_ops[_i], 3000);
        check_problem(&p);
    }
}

TEST_LOOP(random_large_copies, 8)
{
    test_seed((uint64_t)_i);
    for (int turn = 0; turn < 12; turn++) {
        problem p = random_problem(named_problem("copy", PTXELEM_U8, 0, NULL).op, test_on_gpu() ? 300000 : 40000);
        p.operands[1].form = AS_TENSOR;
        check_problem(&p);
    }
}

TEST(a_list_of_items_in_any_layout_and_type)
{
    problem items[24];
    for (int i = 0; i < COUNT(items); i++) {
        items[i] = random_problem(named_problem("addcmul", PTXELEM_F32, 0, NULL).op, 1000);
        items[i].operands[4].form = i % 2 ? AS_IMMEDIATE : AS_ELEMENT;
    }
    items[3].shape[0] = 0;
    check_as_lists(items, COUNT(items));
}

TEST(a_long_list_takes_few_launches)
{
    static problem items[400];
    for (int i = 0; i < COUNT(items); i++) {
        items[i] = named_problem("addcdiv", PTXELEM_F32, 1, (int64_t[]){i % 50 ? test_between(1, 40) : 2500});
        items[i].operands[0].offset = i % 3;
        items[i].operands[1].form = AS_OUTPUT_ITSELF;
    }
    ck_assert_int_le(check_as_lists(items, COUNT(items)), 6);
}

TEST(a_list_of_gradients_without_the_first)
{
    problem items[3];
    for (int i = 0; i < COUNT(items); i++) {
        items[i] = named_problem("fma_backward", PTXELEM_BF16, 1, (int64_t[]){2047 + i});
        items[i].operands[0].form = LEFT_OUT;
        items[i].operands[1].offset = 3 * (int64_t)i;
    }
    ck_assert_int_eq(check_as_lists(items, COUNT(items)), 1);
}
