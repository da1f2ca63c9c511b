/* The kernels that no call of gemm reaches, against those that it does. tests/level3 has the rest. */
#include "level3/level3.h"
#include "support/coverage.h"
#include "support/support.h"

static const ptxelem_dtype types[] = {PTXELEM_F16, PTXELEM_BF16, PTXELEM_F32, PTXELEM_F64};

static const pxe_gemm_variant *plain_variant(ptxelem_dtype dtype)
{
    for (const pxe_gemm_variant *v = pxe_gemm_variants; v < pxe_gemm_variants + pxe_gemm_variant_count; v++)
        if (v->a_type == dtype && v->loop == PXE_GEMM_SMALL && !v->is_grouped && !v->a_may_have_structure &&
            !v->is_gram)
            return v;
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

static void compare_gram_with_gemm(const pxe_gemm_variant *v, bool portable)
{
    ptxelem_dtype dtype = (ptxelem_dtype)v->a_type;
    int64_t order = v->tile_m - 3;
    test_tensor a = test_input(dtype, 2, (int64_t[]){order, 2 * v->tile_k + 4}, NULL, 0);
    for (int i = 0; i < a.count; i++) test_set(dtype, test_at(&a, i), (long double)test_between(-9, 9));
    test_upload(&a);
    test_tensor c[2];
    for (int i = 0; i < COUNT(c); i++) c[i] = test_output(dtype, 2, (int64_t[]){order, order}, NULL, 0);
    ptxelem_tensor turned = ptxelem_transpose(&a.view, PTXELEM_TRANSPOSE);
    OK(ptxelem_gemm(&c[0].view, NULL, &a.view, &turned, NULL, NULL, NULL, NULL));
    OK(pxe_syrk_forced(false, &(ptxelem_gemm_problem){&c[1].view, .a = &a.view}, &(pxe_gemm_force){.variant = v},
                       &(ptxelem_options){.portable = portable}));
    for (int i = 0; i < COUNT(c); i++) test_download(&c[i]);
    for (int i = 0; i < c[0].count; i++)
        ck_assert(test_get(dtype, test_at(&c[0], i)) == test_get(dtype, test_at(&c[1], i)));
    for (int i = 0; i < COUNT(c); i++) test_free(&c[i]);
    test_free(&a);
}

TEST_LOOP(a_matrix_times_its_own_transpose_is_what_gemm_gives, 2)
{
    ptxelem_device device;
    OK(ptxelem_device_facts(&device, 0));
    for (const pxe_gemm_variant *v = pxe_gemm_variants; v < pxe_gemm_variants + pxe_gemm_variant_count; v++) {
        if (v->is_gram && v->shared_bytes > device.shared_bytes_per_block)
            coverage_leave_out(v->kernel);
        else if (v->is_gram)
            compare_gram_with_gemm(v, _i);
    }
}
END_TEST
