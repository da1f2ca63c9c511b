/* What only the tiled loop has: a last step that is cut short, and misaligned lines in and out. */
#include "variants.h"

enum { LONGEST_STEP = 64 };

/* The sums are of integers, so a term that is left out or added twice shows exactly. */
TEST(a_last_step_may_have_any_length)
{
    int count = 0;
    for (int i = 0; i < runnable_count(); i++) {
        const pxe_gemm_variant *v = runnable(i);
        if (!v->part_k || (!test_on_gpu() && v->a_order == v->b_order)) continue;
        ck_assert_int_le(v->tile_k, LONGEST_STEP);
        recipe recipes[LONGEST_STEP];
        int made = 0;
        for (int last = v->tile_k; last > 0; last -= trials(1, v->part_k + 3)) {
            recipe *r = &recipes[made++];
            *r = forced(v, 5, 7, v->tile_k * test_between(0, trials(5, 1)) + last);
            r->data = INTEGERS;
            r->force.splits = 1;
        }
        ck_assert_int_eq(try_all(recipes, made, NULL), made);
        count++;
    }
    ck_assert_int_gt(count, 0);
}

/* Whole steps and a short one, with no line of a, b or d on a vector's boundary. */
TEST(misaligned_lines_are_copied_and_stored)
{
    recipe recipes[PXE_GEMM_VARIANTS];
    int count = 0;
    for (int i = 0; i < runnable_count(); i++) {
        const pxe_gemm_variant *v = runnable(i);
        bool is_across = v->a_order == PXE_GEMM_ACROSS_K && v->b_order == PXE_GEMM_ACROSS_K;
        if (v->loop != PXE_GEMM_TILES || !(test_on_gpu() || is_across)) continue;
        recipe *r = &recipes[count++];
        *r = forced(v, v->tile_m - 1, v->tile_n - 1, v->tile_k * trials(9, 2) + 3);
        r->data = SPARSE;
        r->force.splits = 1;
        r->of[LEFT].spacing = r->of[RIGHT].spacing = r->of[OUT].spacing = SKEWED;
    }
    ck_assert_int_gt(count, 0);
    ck_assert_int_eq(try_all(recipes, count, NULL), count);
}
