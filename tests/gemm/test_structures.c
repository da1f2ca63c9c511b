/* Operands that are written out before a plain kernel takes them. tests/level3 has the rest. */
#include "level3/level3.h"
#include "support/support.h"

static const ptxelem_dtype types[] = {PTXELEM_F16, PTXELEM_BF16, PTXELEM_F32, PTXELEM_F64};

static const pxe_gemm_variant *plain_variant(ptxelem_dtype dtype)
{
    for (const pxe_gemm_variant *v = pxe_gemm_variants; v < pxe_gemm_variants + pxe_gemm_variant_count; v++)
        if (v->a_type == dtype && v->loop == PXE_GEMM_SMALL && !v->is_grouped && !v->a_may_have_structure) return v;
    return NULL;
}

TEST_LOOP(one_triangle_of_a_symmetric_operand_gives_the_bits_of_both, 2 * COUNT(types))
{
    enum { ORDER = 67, COLUMNS = 3 };
    ptxelem_dtype dtype = types[_i / 2];
    test_tensor a = test_input(dtype, 2, (int64_t[]){ORDER, ORDER}, NULL, 0);
    test_tensor b = test_input(dtype, 2, (int64_t[]){ORDER, COLUMNS}, NULL, 0);
    for (int i = 0; i < b.count; i++) test_set(dtype, test_at(&b, i), test_uniform(-1, 1));
    test_upload(&b);

    test_tensor c[2];
    for (int is_full = 0; is_full < 2; is_full++) {
        test_seed(1);
        for (int row = 0; row < ORDER; row++)
            for (int column = 0; column <= row; column++) {
                double value = test_uniform(-1, 1);
                test_set(dtype, test_at(&a, row * ORDER + column), value);
                if (is_full) test_set(dtype, test_at(&a, column * ORDER + row), value);
            }
        test_upload(&a);
        a.view.fill = is_full ? PTXELEM_FULL : PTXELEM_LOWER;
        c[is_full] = test_output(dtype, 2, b.view.shape, NULL, 0);
        ptxelem_gemm_problem problem = {&c[is_full].view, .a = &a.view, .b = &b.view};
        OK(pxe_symm_forced(PTXELEM_LEFT, &problem, &(pxe_gemm_force){plain_variant(dtype), .splits = 1},
                           &(ptxelem_options){.portable = _i % 2}));
        test_download(&c[is_full]);
        ck_assert_ldouble_finite(test_get(dtype, test_at(&c[is_full], 0)));
    }
    ck_assert_mem_eq(c[0].host, c[1].host, c[0].bytes);
    for (int i = 0; i < COUNT(c); i++) test_free(&c[i]);
    test_free(&a);
    test_free(&b);
}
END_TEST
