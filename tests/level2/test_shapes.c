/* Every kernel, at the sizes and in the layouts where the launch changes course. */
#include <string.h>

#include "trial.h"

static const ptxelem_dtype types[] = {PTXELEM_F32, PTXELEM_F64, PTXELEM_F16, PTXELEM_BF16, PTXELEM_C64, PTXELEM_C128};

static bool toss(void) { return test_bits() & 1; }

/* Any structure that the operation takes. A square one has `rows` columns. */
static recipe plain(operation op, ptxelem_dtype dtype, int64_t rows, int64_t columns)
{
    recipe r = {op, dtype, rows, columns, .alpha = CMPLXL(-0.75, 0.5), .beta = CMPLXL(1.5, -0.25)};
    if (op == GEMV || op == GER) return r;
    bool is_triangular = op == TRMV || op == TRSV;
    r.columns = rows;
    r.fill = (ptxelem_triangle)test_between(is_triangular ? PTXELEM_UPPER : PTXELEM_FULL, PTXELEM_LOWER);
    r.unit_diagonal = is_triangular && toss();
    return r;
}

static void try_every_route(recipe r)
{
    for (r.route = AS_CHOSEN; r.route < (r.op <= SYMV ? ROUTES : DEEPLY); r.route++) try_recipe(&r);
}

TEST_LOOP(every_kernel, OPERATIONS * 2)
{
    for (int k = 0; k < COUNT(types); k++)
        for (int way = 0; way < 4 && has_type((operation)(_i / 2), types[k]); way++) {
            recipe r = plain((operation)(_i / 2), types[k], way < 2 ? 136 : 43, way < 2 ? 40 : 75);
            r.arrangement = (arrangement)(way % 2);
            r.options.portable = _i % 2;
            try_every_route(r);
        }
}

static int64_t some_extent(void)
{
    int64_t power = (int64_t)1 << test_between(0, 7);
    return toss() ? test_between(1, power) : power + test_between(0, 2) - (power > 1);
}

static void vary(recipe *r)
{
    r->arrangement = (arrangement)test_between(BY_ROWS, SCATTERED);
    int64_t length = r->arrangement == BY_ROWS ? r->columns : r->rows;
    bool is_aligned = toss();
    r->padding = is_aligned ? -length & 7 : test_between(0, 3);
    r->offset = is_aligned ? 0 : test_between(0, 7);
    r->x_offset = test_between(0, 3) == 0;
    r->conjugates_a = toss();
    r->conjugates_x = toss();
    r->conjugates_y = toss();
    r->conjugates_scalars = toss();
    r->scalars = (scalar_place)test_between(IMMEDIATE, IN_MEMORY_AS_REAL_ARITHMETIC);
    if (test_between(0, 7) == 0) r->alpha = 0;
    if (test_between(0, 2) == 0) r->beta = 0;
    r->options.portable = toss();
}

static ptxelem_dtype some_type(operation op)
{
    ptxelem_dtype dtype = PTXELEM_NO_DTYPE;
    do dtype = types[test_between(0, COUNT(types) - 1)];
    while (!has_type(op, dtype));
    return dtype;
}

TEST_LOOP(random_calls, OPERATIONS)
{
    test_seed((uint64_t)_i + 1);
    for (int turn = 0; turn < 120; turn++) {
        ptxelem_dtype dtype = some_type((operation)_i);
        int64_t rows = some_extent();
        recipe r = plain((operation)_i, dtype, rows, some_extent());
        vary(&r);
        try_every_route(r);
    }
}

TEST(random_batches)
{
    for (int turn = 0; turn < 120; turn++) {
        ptxelem_dtype dtype = some_type(GEMV);
        int64_t rows = some_extent() % 40 + 1;
        recipe r = plain(GEMV, dtype, rows, some_extent() % 40 + 1);
        vary(&r);
        r.batch_rank = (int)test_between(1, 2);
        for (int axis = 0; axis < r.batch_rank; axis++) r.batch[axis] = test_between(1, r.batch_rank == 1 ? 40 : 6);
        r.shares_a = toss();
        r.shares_x = toss();
        try_every_route(r);
    }
}

static int64_t multiprocessors(void)
{
    ptxelem_device device;
    OK(ptxelem_device_facts(&device, 0));
    return device.multiprocessors;
}

TEST_LOOP(skinny_matrices, 2 * COUNT(types))
{
    static const int64_t shapes[][2] = {{1, 9001}, {9001, 1}, {3, 5000}, {5000, 3}, {8, 6000}, {6000, 8}};
    for (int s = 0; s < COUNT(shapes); s++) {
        operation op = has_type(GER, types[_i / 2]) && s == _i % COUNT(shapes) ? GER : GEMV;
        recipe r = plain(op, types[_i / 2], shapes[s][0], shapes[s][1]);
        r.arrangement = (arrangement)(_i % 2);
        try_every_route(r);
    }
}

TEST_LOOP(several_waves, 2)
{
    recipe r = plain(GEMV, PTXELEM_F32, 1100 * multiprocessors() + 5, 32);
    r.arrangement = (arrangement)_i;
    try_every_route(r);
    r = plain(GEMV, PTXELEM_F64, 16, 32);
    r.arrangement = (arrangement)_i;
    r.batch_rank = 1;
    r.batch[0] = 300;
    try_every_route(r);
}

TEST_LOOP(long_sums_in_a_batch, 2)
{
    recipe r = plain(GEMV, PTXELEM_C64, 5, 7001);
    r.arrangement = (arrangement)_i;
    r.batch_rank = 1;
    r.batch[0] = 2;
    r.conjugates_a = r.conjugates_y = true;
    try_every_route(r);
}

TEST_LOOP(more_entries_than_a_grid_is_high, 2)
{
    recipe r = plain(GEMV, PTXELEM_F32, 2, 2);
    r.arrangement = (arrangement)_i;
    r.batch_rank = 1;
    r.batch[0] = 65536 + 3;
    try_every_route(r);
}

/* Each triangle either way round, in several tiles and several splits. */
TEST_LOOP(large_matrices, OPERATIONS * 4)
{
    const int64_t n = 523;
    recipe r = plain((operation)(_i / 4), _i % 3 ? PTXELEM_F64 : PTXELEM_F32, n, n + 1);
    r.arrangement = (arrangement)(_i % 2);
    r.padding = _i % 5 < 3;
    if (r.op != GEMV && r.op != GER) r.fill = _i & 2 ? PTXELEM_UPPER : PTXELEM_LOWER;
    try_every_route(r);
}

TEST_LOOP(ill_conditioned_solves, 4)
{
    recipe r = plain(TRSV, types[_i % 2], 270, 0);
    r.arrangement = (arrangement)(_i / 2);
    r.ill_conditioned = true;
    r.unit_diagonal = false;
    try_recipe(&r);
}

TEST_LOOP(repeats_give_the_same_bits, OPERATIONS * 2)
{
    recipe r = plain((operation)(_i / 2), PTXELEM_F32, _i / 2 == GEMV ? 4 : 260, MOST_ROUNDED_TERMS);
    r.route = _i % 2 ? BY_VECTORS : AS_CHOSEN;
    r.arrangement = BY_COLUMNS;
    trial runs[2];
    for (int k = 0; k < COUNT(runs); k++) {
        test_seed(5);
        trial_make(&runs[k], &r);
        trial_run(&runs[k]);
    }
    ck_assert(memcmp(runs[0].output->host, runs[1].output->host, runs[0].output->bytes) == 0);
    for (int k = 0; k < COUNT(runs); k++) trial_free(&runs[k]);
}

TEST_LOOP(the_least_workspace_is_enough, TRSV + 2)
{
    bool by_singles = _i > TRSV;
    recipe r =
        by_singles ? plain(GEMV, PTXELEM_F64, 1, 40000) : plain((operation)_i, PTXELEM_F64, _i == GEMV ? 4 : 300, 9000);
    r.route = by_singles ? AS_CHOSEN : BY_VECTORS;
    ptxelem_plan plan;
    trial t;
    trial_make(&t, &r);
    t.is.options.plan_only = &plan;
    OK(trial_call(&t));
    ck_assert_uint_gt(plan.preferred_workspace, 0);
    ck_assert_int_eq(plan.minimum_workspace == 0, r.op == GEMV);
    ck_assert(plan.bit_stable);

    int64_t bytes = (int64_t)plan.minimum_workspace;
    test_tensor workspace = test_output(PTXELEM_U8, 1, &bytes, NULL, 0);
    for (int64_t i = 0; i < bytes; i++) set(&workspace, i, 0x7f);
    test_upload(&workspace);
    t.is.options = (ptxelem_options){.workspace = workspace.view.data, .workspace_bytes = plan.minimum_workspace};
    trial_run(&t);
    trial_check(&t);
    test_download(&workspace);
    test_free(&workspace);
    trial_free(&t);
}
