/* Results, in one chunk of rows and in several. */
#include <string.h>

#include "trial.h"

const struct test_suite test_suite = {.name = "linear_loss"};

static ptxelem_dtype type_number(int n) { return (ptxelem_dtype)(PTXELEM_F16 + n % 4); }

/* With a workspace that is `share` of the way from the least to the preferred. Returns the launches. */
static int64_t check_with_workspace(trial *t, double share)
{
    ptxelem_plan plan = trial_plan(t);
    size_t bytes =
        plan.minimum_workspace + (size_t)(share * (double)(plan.preferred_workspace - plan.minimum_workspace));
    test_tensor room = test_output(PTXELEM_U8, 1, (int64_t[]){(int64_t)bytes}, NULL, 16);
    t->is.options.workspace = room.view.data;
    t->is.options.workspace_bytes = bytes;
    trial_check(t);
    plan = trial_plan(t);
    test_download(&room);
    test_free(&room);
    t->is.options.workspace = NULL;
    t->is.options.workspace_bytes = 0;
    return plan.launch_count;
}

TEST_LOOP(one_chunk, 48)
{
    test_seed((uint64_t)_i);
    recipe r = trial_draw(type_number(_i), test_between(1, 40), test_between(1, 40), test_between(1, 150));
    r.options.portable = _i % 5 == 0;
    trial t;
    trial_make(&t, &r);
    trial_check(&t);
    trial_free(&t);
}

TEST_LOOP(several_chunks, 40)
{
    test_seed((uint64_t)_i);
    recipe r = trial_draw(type_number(_i), test_between(257, 800), test_between(1, 8), test_between(2, 20));
    trial t;
    trial_make(&t, &r);
    check_with_workspace(&t, _i % 3 * 0.3);
    trial_free(&t);
}

TEST_LOOP(a_narrow_gradient_takes_the_classes_in_slabs, 2)
{
    test_seed((uint64_t)_i);
    recipe r = {type_number(_i), 515, 16, 130, .incoming = IMMEDIATE_INCOMING, .is_in_place = _i};
    trial t;
    trial_make(&t, &r);
    int64_t launches = check_with_workspace(&t, 0), slabs = 3, chunks = 3, in_each = 4;
    ck_assert_int_ge(launches, slabs * chunks * in_each);
    trial_free(&t);
}

/* Each row gives each class a gradient of 1/2 or -1/2. Sums kept in bf16 would lose the rows of the last chunks. */
TEST(narrow_gradients_are_rounded_once)
{
    enum { CHUNK = 256, ROWS = 4 * CHUNK };
    trial t;
    trial_make(&t, &(recipe){PTXELEM_BF16, ROWS, 1, 2, PTXELEM_LOSS_SUM, .absent = 1U << BIAS | 1U << WEIGHT});
    for (int64_t i = 0; i < ROWS; i++) {
        test_set(PTXELEM_BF16, test_at(&t.at[X], i), i < CHUNK ? 2 : 0x3p-9);
        test_set(PTXELEM_I32, test_at(&t.at[TARGETS], i), 1);
    }
    memset(t.at[W].host, 0, t.at[W].bytes);
    check_with_workspace(&t, 0);
    ck_assert_double_eq((double)test_get(PTXELEM_BF16, test_at(&t.at[DW], 0)), 258);
    trial_free(&t);
}

TEST_LOOP(whole_chunks_of_targets_are_ignored, 4)
{
    trial t;
    trial_make(&t, &(recipe){PTXELEM_F32, 600, 3, 5, .reduction = _i & 1 ? PTXELEM_LOSS_SUM : PTXELEM_LOSS_MEAN});
    for (int64_t i = 0; i < (_i & 2 ? 600 : 300); i++) test_set(PTXELEM_I32, test_at(&t.at[TARGETS], i), IGNORED);
    check_with_workspace(&t, 0);
    trial_free(&t);
}

TEST_LOOP(no_rows_no_features_or_no_classes, 9)
{
    recipe r = {PTXELEM_BF16, _i % 3 == 0 ? 0 : 4, _i % 3 == 1 ? 0 : 3, _i % 3 == 2 ? 0 : 5, .reduction = _i / 3};
    trial t;
    trial_make(&t, &r);
    for (int64_t i = 0; i < r.rows && !r.classes; i++) test_set(PTXELEM_I32, test_at(&t.at[TARGETS], i), IGNORED);
    trial_check(&t);
    trial_free(&t);
}

TEST_LOOP_IF(larger_problems, 2, test_on_gpu(), "needs a GPU")
{
    recipe r = {PTXELEM_BF16, 700, 8, 2049 - _i, .wide = _i ? ~0U : 0};
    trial t;
    trial_make(&t, &r);
    check_with_workspace(&t, 0.2);
    trial_free(&t);
}
