/* Every kernel and strategy, at the sizes and in the layouts where they change course. */
#include "cases.h"

/* One cell of each operation, and between them each choice of types. */
static const int some_cells[] = {0, 7, 14, 3, 4, 23};

/* Rows enough that the choice of kernel is that for a busy GPU. */
static int64_t many_rows(int64_t block_rows) { return block_rows * device_facts().multiprocessors + 3; }

TEST_LOOP(every_kernel, 2 * CELLS)
{
    static const double scale = -0.75;
    static const struct {
        const char *variant;
        int64_t rows, columns;
        int axis;
        ptxelem_strategy strategy;
    } shapes[] = {
        {"rows", 3, 203, 1, PTXELEM_STRATEGY_WARP},
        {"tiles", 270, 5, 1, PTXELEM_STRATEGY_THREAD},
        {"columns", 67, 12, 0, PTXELEM_STRATEGY_AUTO},
        {"strided", 67, 7, 0, PTXELEM_STRATEGY_AUTO},
    };
    for (int s = 0; s < COUNT(shapes); s++) {
        softmax_case c = case_of_cell(_i / 2);
        set_matrix(&c, shapes[s].rows, shapes[s].columns, shapes[s].axis);
        c.options = (ptxelem_options){.portable = _i % 2, .strategy = (int32_t)shapes[s].strategy};
        c.scale = (s + _i) % 2 ? &scale : NULL;
        ptxelem_plan plan = check_case(&c);
        expect_variant(&plan, shapes[s].variant);
        ck_assert(plan.bit_stable);
        ck_assert_int_eq(plan.accumulator, c.x_type == PTXELEM_F64 ? PTXELEM_F64 : PTXELEM_F32);
    }
}

TEST_LOOP(a_few_short_rows, 2 * CELLS)
{
    static const double scale = -0.75;
    for (int64_t length = 2; length <= 4; length++) {
        softmax_case c = case_of_cell(_i / 2);
        set_matrix(&c, 255 + length, length, 1);
        c.offsets[length % 2] = length;
        c.options.portable = _i % 2;
        c.scale = length % 2 ? &scale : NULL;
        ptxelem_plan plan = check_case(&c);
        if (c.x_type == c.y_type) expect_variant(&plan, "short");
    }
}

TEST_LOOP(rows_of_one_element_count_as_contiguous, 4)
{
    softmax_case c = case_of_cell(some_cells[_i]);
    set_matrix(&c, 301, 1, 1);
    ptxelem_plan plan = check_case(&c);
    expect_variant(&plan, "short");
    set_matrix(&c, many_rows(4200), 1, 1);
    plan = check_case(&c);
    expect_variant(&plan, "tiles");
}

/* Few rows get a lane for each element, and many the fewest lanes that hold them. */
TEST_LOOP(short_rows_in_teams_of_every_size, COUNT(some_cells))
{
    static const int64_t lengths[] = {5, 9, 16, 31, 33, 97, 128};
    for (int n = 0; n < COUNT(lengths); n++) {
        softmax_case c = case_of_cell(some_cells[_i]);
        set_matrix(&c, n % 2 || n == 6 ? 3 : many_rows(256 / lengths[n]), lengths[n], 1);
        c.offsets[n % 2] = n;
        c.in_place = c.x_type == c.y_type && n == 4;
        ptxelem_plan plan = check_case(&c);
        if (c.x_type == c.y_type) expect_variant(&plan, "short");
    }
}

TEST_LOOP(short_rows_in_teams_of_several_warps, COUNT(some_cells))
{
    static const int64_t lengths[] = {129, 256, 257, 700, 1024};
    for (int n = 0; n < COUNT(lengths); n++) {
        softmax_case c = case_of_cell(some_cells[_i]);
        set_matrix(&c, 5, lengths[n], 1);
        c.offsets[n % 2] = n;
        ptxelem_plan plan = check_case(&c);
        bool takes_logarithm_in_f64 = c.op == LOG_SOFTMAX && c.x_type == PTXELEM_F64;
        expect_variant(&plan, c.x_type == c.y_type && !takes_logarithm_in_f64 ? "short" : "rows");
    }
}

TEST_LOOP(every_strategy, 2 * COUNT(some_cells))
{
    static const int64_t shapes[][3] = {{3, 1, 1}, {5, 9, 1}, {2, 704, 1}, {2, 2311, 1}, {150, 8, 0}, {150, 3, 0}};
    for (int strategy = PTXELEM_STRATEGY_THREAD; strategy <= PTXELEM_STRATEGY_SPLIT; strategy++)
        for (int s = 0; s < COUNT(shapes); s++) {
            softmax_case c = case_of_cell(some_cells[_i / 2]);
            set_matrix(&c, shapes[s][0], shapes[s][1], (int)shapes[s][2]);
            c.options = (ptxelem_options){.portable = _i % 2, .strategy = strategy};
            ck_assert_int_eq(check_case(&c).strategy, strategy);
        }
}

TEST_LOOP(row_lengths, COUNT(some_cells))
{
    static const int64_t lengths[] = {1,  2,   7,   8,   9,    16,   24,   47,   48,   49,   63,   64,
                                      65, 255, 256, 257, 1023, 1024, 1025, 2047, 2056, 4099, 8192, 8201};
    for (int n = 0; n < COUNT(lengths); n++) {
        softmax_case c = case_of_cell(some_cells[_i]);
        set_matrix(&c, lengths[n] < 300 ? 9 : 2, lengths[n], 1);
        check_case(&c);
    }
}

/* A full GPU gets small teams, whose members each take several vectors. */
TEST_LOOP(many_short_rows, 3)
{
    static const struct {
        const char *variant;
        int64_t length, block_rows;
    } shapes[] = {{"tiles", 2, 4200}, {"tiles", 7, 512}, {"rows", 8, 512}, {"rows", 32, 128}, {"rows", 135, 32}};
    for (int s = 0; s < COUNT(shapes); s++) {
        if (_i > 0 && s % 2 != _i % 2) continue;
        softmax_case c = case_of_cell(some_cells[_i]);
        set_matrix(&c, many_rows(shapes[s].block_rows), shapes[s].length, 1);
        ptxelem_plan plan = check_case(&c);
        expect_variant(&plan, shapes[s].variant);
    }
}

/* They are too short for vectors, and a tile with a row for each thread would not fit in shared memory. */
TEST_LOOP(many_ragged_rows_take_half_tiles_or_registers, OPERATIONS)
{
    softmax_case c = case_of_cell(_i * TYPE_CHOICES + 1);
    bool has_two_inputs = c.op != SOFTMAX && c.op != LOG_SOFTMAX;
    set_matrix(&c, many_rows(256), has_two_inputs ? 21 : 31, 1);
    ptxelem_plan plan = check_case(&c);
    expect_variant(&plan, "tiles");
    ck_assert_int_eq(plan.launches[0].grid[0], 2 * device_facts().multiprocessors + 1);
    set_matrix(&c, many_rows(200), 47, 1);
    plan = check_case(&c);
    expect_variant(&plan, "short");
}

/* Five tiles with a row for each thread would fit a multiprocessor, and there are rows for half as many. */
TEST(half_a_wave_takes_smaller_tiles)
{
    softmax_case c = case_of_cell(LOG_SOFTMAX_BACKWARD * TYPE_CHOICES + 1);
    int64_t rows = many_rows(256 * 5 / 2);
    set_matrix(&c, rows, 13, 1);
    c.offsets[1] = 3;
    ptxelem_plan plan = check_case(&c);
    expect_variant(&plan, "tiles");
    ck_assert_int_eq(plan.launches[0].grid[0], (rows + 63) / 64);
}

TEST_LOOP(an_odd_number_of_f64_vectors_takes_tiles, OPERATIONS)
{
    softmax_case c = case_of_cell(_i * TYPE_CHOICES + 3);
    set_matrix(&c, many_rows(2048), 6, 1);
    ptxelem_plan plan = check_case(&c);
    expect_variant(&plan, "tiles");
}

static ptxelem_plan plan_rows(ptxelem_dtype dtype, int64_t rows, int64_t length)
{
    ptxelem_tensor x = ptxelem_dense(NULL, dtype, 2, (int64_t[]){rows, length});
    ptxelem_plan plan;
    OK(ptxelem_softmax(&x, &x, &(ptxelem_axes){1, {1}}, NULL, &(ptxelem_options){.plan_only = &plan}));
    return plan;
}

TEST(registers_take_f32_rows_that_cut_cache_lines_unless_threads_would_pass_32_bits)
{
    ptxelem_plan plan = plan_rows(PTXELEM_F32, (1 << 27) - 16, 100);
    expect_variant(&plan, "short");
    plan = plan_rows(PTXELEM_F32, (1 << 27) + 1, 100);
    expect_variant(&plan, "rows");
    plan = plan_rows(PTXELEM_F32, 1 << 20, 128);
    expect_variant(&plan, "rows");
}

TEST_LOOP(many_f32_rows_out_of_step_stay_in_registers, OPERATIONS)
{
    softmax_case c = case_of_cell(_i * TYPE_CHOICES + 1);
    set_matrix(&c, many_rows(150), _i % 2 ? 49 : 127, 1);
    c.offsets[1] = 3;
    ptxelem_plan plan = check_case(&c);
    expect_variant(&plan, "short");
}

/* Their length is a whole number of vectors, but the input starts within one, and in odd cases the output too. */
TEST_LOOP(many_short_misaligned_rows_stay_in_registers, 8)
{
    softmax_case c = case_of_cell(_i / 2);
    set_matrix(&c, many_rows(2048), 24, 1);
    c.offsets[0] = _i % 2;
    c.offsets[1] = 1;
    c.y_type = c.x_type;
    ptxelem_plan plan = check_case(&c);
    expect_variant(&plan, "short");
}

TEST_LOOP(column_lengths, COUNT(some_cells))
{
    static const int64_t lengths[] = {2, 3, 8, 9, 16, 17, 127, 129, 700};
    for (int n = 0; n < COUNT(lengths); n++)
        for (int64_t columns = 19; columns <= 20; columns++) {
            softmax_case c = case_of_cell(some_cells[_i]);
            set_matrix(&c, lengths[n], columns, 0);
            const char *strips = columns % 4 ? "strided" : "columns";
            ptxelem_plan plan = check_case(&c);
            expect_variant(&plan, c.x_type == c.y_type && lengths[n] <= 64 ? "short" : strips);
            c.options.strategy = PTXELEM_STRATEGY_THREAD;
            plan = check_case(&c);
            expect_variant(&plan, strips);
        }
}

/* However many there are, unless they have vectors of 16-bit elements. */
TEST_LOOP(many_columns_of_two_stay_in_registers, 4)
{
    softmax_case c = case_of_cell(some_cells[_i]);
    set_matrix(&c, 2, many_rows(1600) + 1, 0);
    ptxelem_plan plan = check_case(&c);
    expect_variant(&plan, ptxelem_dtype_size(c.x_type) == 2 ? "columns" : "short");
    c.offsets[1] = 13;
    plan = check_case(&c);
    expect_variant(&plan, "short");
}

/* Rows of one or two vectors, with the input and then the output out of step. */
TEST_LOOP(many_rows_of_a_vector_or_two, 2 * COUNT(some_cells))
{
    softmax_case c = case_of_cell(some_cells[_i / 2]);
    c.offsets[_i % 2] = 1;
    for (int64_t vectors = 1; vectors <= 2; vectors++) {
        set_matrix(&c, many_rows(2100), vectors * 16 / (int64_t)ptxelem_dtype_size(c.x_type), 1);
        check_case(&c);
    }
}

TEST(registers_take_no_step_past_32_bits)
{
    for (int64_t step = (1 << 29) - 1; step <= 1 << 29; step++) {
        ptxelem_tensor x = ptxelem_strided(NULL, PTXELEM_F32, 2, (int64_t[]){2, 5}, (int64_t[]){step, 1});
        ptxelem_plan plan;
        OK(ptxelem_softmax(&x, &x, &(ptxelem_axes){1, {0}}, NULL, &(ptxelem_options){.plan_only = &plan}));
        expect_variant(&plan, step < 1 << 29 ? "short" : "strided");
    }
}

/* Every cell that has such a kernel, with its last slot part empty and full. */
TEST_LOOP(a_warp_for_each_row, 2 * CELLS)
{
    static const int64_t lengths[] = {131, 256, 257, 512};
    softmax_case c = case_of_cell(_i / 2);
    size_t bytes = ptxelem_dtype_size(c.x_type) * (c.op < SOFTMAX_BACKWARD ? 1 : 2);
    c.options.portable = _i % 2;
    c.offsets[1] = 1;
    for (int n = 0; n < COUNT(lengths); n++) {
        set_matrix(&c, many_rows(8), lengths[n], 1);
        ptxelem_plan plan = check_case(&c);
        if (c.x_type == c.y_type && bytes <= (n < 2 ? 8 : 4)) expect_variant(&plan, n < 2 ? "warp8" : "warp16");
    }
}

TEST_LOOP(every_misalignment, COUNT(some_cells))
{
    for (int64_t offset = 0; offset < 8; offset++)
        for (int shifted = 0; shifted < 2; shifted++) {
            softmax_case c = case_of_cell(some_cells[_i]);
            c.offsets[shifted] = offset;
            c.offsets[2] = offset / 2;
            set_matrix(&c, 2, 133, 1);
            check_case(&c);
            c.options.strategy = PTXELEM_STRATEGY_WARP;
            ptxelem_plan plan = check_case(&c);
            expect_variant(&plan, "rows");
            set_matrix(&c, offset + 1, 3, 1);
            c.options.strategy = PTXELEM_STRATEGY_THREAD;
            plan = check_case(&c);
            if (offset > 0) expect_variant(&plan, "tiles");
        }
}

TEST_LOOP(inputs_stepped_reversed_broadcast_and_transposed, COUNT(some_cells))
{
    static const int64_t strides[][2] = {{400, 3}, {120, -1}, {0, 1}, {1, 0}, {1, 5}};
    for (int s = 0; s < COUNT(strides); s++) {
        softmax_case c = case_of_cell(some_cells[_i]);
        set_matrix(&c, 5, 120, 1);
        c.strides[1] = strides[s];
        check_case(&c);
    }
}

/* Into the output if it is free and of their type, otherwise into scratch, and not at all if there is none. */
TEST_LOOP(large_transposed_inputs_are_copied_first, 5)
{
    static const struct {
        int cell, copies;
        bool in_place, no_allocate, wants_scratch;
    } ways[] = {
        {0, 1, false, false, false}, {4, 1, false, false, true}, {4, 0, false, true, true},
        {13, 2, false, false, true}, {13, 1, true, false, true},
    };
    static const int64_t reversed[] = {520, -1}, transposed[] = {1, 512};
    softmax_case c = case_of_cell(ways[_i].cell);
    set_matrix(&c, 512, 513, 1);
    c.in_place = ways[_i].in_place;
    c.options.no_allocate = ways[_i].no_allocate;
    c.strides[0] = _i == 1 ? reversed : NULL;
    c.strides[1] = c.in_place ? NULL : transposed;
    c.strides[2] = transposed;
    ptxelem_plan plan = check_case(&c);
    ck_assert_int_eq(plan.launch_count, ways[_i].copies + 1);
    ck_assert_uint_eq(plan.minimum_workspace, 0);
    ck_assert_int_eq(plan.preferred_workspace > 0, ways[_i].wants_scratch);
}

/* Past a part, past a block, and past what the states of one team's merge can be. */
TEST_LOOP(long_rows_and_columns, 3)
{
    static const int64_t shapes[][3] = {{2, 17001, 1}, {1, 60001, 1}, {9000, 8, 0}, {9000, 5, 0}};
    for (int s = 0; s < COUNT(shapes); s++) {
        softmax_case c = case_of_cell(some_cells[_i]);
        set_matrix(&c, shapes[s][0], shapes[s][1], (int)shapes[s][2]);
        c.options.portable = _i == 1;
        c.in_place = _i == 2;
        ptxelem_plan plan = check_case(&c);
        if (s > 0) ck_assert_int_eq(plan.strategy, PTXELEM_STRATEGY_SPLIT);
    }
}

TEST(long_unaligned_columns_are_taken_abreast)
{
    softmax_case c = case_of_cell(14);
    set_matrix(&c, 113401, 37, 0);
    ptxelem_plan plan = check_case(&c);
    expect_variant(&plan, "strided");
}

TEST(random_layouts)
{
    for (int turn = 0; turn < (test_on_gpu() ? 600 : 200); turn++) {
        test_seed((uint64_t)turn);
        softmax_case c = case_of_cell((int)test_between(0, CELLS - 1));
        c.rank = (int)test_between(0, MOST_AXES);
        c.axes = (unsigned)test_between(0, (1 << c.rank) - 1);
        for (int64_t axis = 0, room = 1500; axis < c.rank; room /= c.shape[axis++]) {
            int64_t longest = test_between(0, 2) ? 6 : 130;
            c.shape[axis] = test_between(1, longest < room ? longest : room);
        }
        int64_t strides[3][MOST_AXES];
        for (int k = 0; k < 3; k++) {
            test_scatter_strides(strides[k], c.rank, c.shape);
            c.strides[k] = turn % 3 == 0 ? NULL : strides[turn % 3 == 1 ? 0 : k];
            c.offsets[k] = turn % 2 ? test_between(0, 7) : 0;
        }
        double scale = test_uniform(-2, 2);
        c.scale = turn % 4 ? &scale : NULL;
        c.in_place = c.x_type == c.y_type && turn % 5 == 0;
        c.options.strategy = test_between(0, 1) ? (int32_t)test_between(1, PTXELEM_STRATEGY_SPLIT) : 0;
        c.options.portable = (int32_t)test_between(0, 1);
        if (c.options.strategy == PTXELEM_STRATEGY_BLOCK || c.options.strategy == PTXELEM_STRATEGY_SPLIT)
            c.axes |= (unsigned)test_between(0, (1 << c.rank) - 1); /* fewer rows, as each takes whole blocks */
        check_case(&c);
    }
}

TEST_LOOP(repeats_give_the_same_bits, PTXELEM_STRATEGY_SPLIT + 1)
{
    for (int axis = 0; axis < 2; axis++) {
        softmax_case c = case_of_cell(some_cells[1]);
        set_matrix(&c, axis ? 4 : 2500, axis ? 2500 : 4, axis);
        c.options.strategy = _i;
        c.repeats = test_on_gpu() ? 100 : 2;
        check_case(&c);
    }
}
