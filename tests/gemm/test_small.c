/* What only the small kernels have: the plain epilogue, and vectors cut out of misaligned lines. */
#include <string.h>

#include "variants.h"

enum { NO_ADDEND, D_AS_C, OWN_C, ONLY_BIAS, ADDENDS };

static recipe draw_plain(const pxe_gemm_variant *v, int addend)
{
    recipe r = forced(v, test_between(1, v->tile_m + 2), test_between(1, v->tile_n + 2), test_between(1, 40));
    r.data = UNIFORM;
    r.force.splits = 1;
    r.portable = chance(50);
    draw_layouts(&r);
    r.of[OUT].conjugate = false;
    add_scalar(&r, ALPHA, true);
    r.alpha = chance(30) ? 1 : CMPLXL(0.375, is_complex(r.of[OUT].dtype) ? -1.625 : 0);
    if (addend == D_AS_C || addend == OWN_C) {
        add_scalar(&r, BETA, true);
        r.beta = CMPLXL(-0.625, is_complex(r.of[OUT].dtype) ? 0.125 : 0);
    }
    if (addend == OWN_C) r.of[ADDEND] = (form){r.of[OUT].dtype, BY_COLUMNS, .spacing = SKEWED};
    if (addend == ONLY_BIAS) r.of[BIAS] = (form){r.of[OUT].dtype, .shared_axes = ALL_AXES & ~(1 << COLUMN)};
    if (!is_complex(r.of[OUT].dtype)) r.activation = (ptxelem_activation)test_between(0, PTXELEM_GELU_TANH);
    if (chance(50)) draw_arrays(&r);
    return r;
}

/* An alpha in memory needs the whole epilogue. */
TEST_LOOP(the_plain_epilogue_gives_the_bits_of_the_whole_one, ADDENDS)
{
    test_seed((uint64_t)_i);
    int count = 0;
    for (int i = 0; i < runnable_count(); i++) {
        const pxe_gemm_variant *v = runnable(i);
        if (v->loop != PXE_GEMM_SMALL || v->is_grouped || count++ % ADDENDS != _i) continue;
        recipe r = draw_plain(v, _i);
        r.seed = (uint64_t)i;
        trial t[2];
        for (int is_immediate = 0; is_immediate < 2; is_immediate++) {
            r.of[ALPHA].is_immediate = is_immediate;
            trial_make(&t[is_immediate], &r);
            try_trial(&t[is_immediate]);
        }
        const operand *whole = &t[0].products->x[OUT], *plain = &t[1].products->x[OUT];
        ck_assert_msg(!memcmp(whole->after, plain->after, whole->bytes), "%s differs", v->kernel->name);
        trial_free(&t[0]);
        trial_free(&t[1]);
    }
}

/* Short, or about as long as a tile, so that its last vector is one of the panel's or the one that it spills into. */
static int64_t draw_odd_length(int64_t tile, bool is_near_tile)
{
    return (is_near_tile ? tile + test_between(-8, 8) : test_between(9, 40)) | 1;
}

/* Lines of odd lengths, whose padding is NaN, in operands that fill their allocations. */
TEST_LOOP(misaligned_lines_are_read_no_further_than_the_operand, 8)
{
    recipe recipes[PXE_GEMM_VARIANTS];
    int count = 0;
    test_seed((uint64_t)_i);
    for (int i = 0; i < runnable_count(); i++) {
        const pxe_gemm_variant *v = runnable(i);
        if (v->loop != PXE_GEMM_SMALL || ptxelem_dtype_size(v->a_type) != 2 || v->teams > 1 || !v->splits) continue;
        recipe *r = &recipes[count++];
        *r = forced(v, draw_odd_length(v->tile_m, _i / 4), draw_odd_length(v->tile_n, _i / 4),
                    draw_odd_length(v->tile_k, _i / 4) + v->tile_k * test_between(0, _i / 4 ? 3 : 1));
        r->portable = chance(50);
        r->force.splits = (int)test_between(1, v->is_grouped ? 1 : 2);
        for (role which = LEFT; which <= RIGHT; which++) {
            r->of[which].arrangement = _i >> (which - LEFT) & 1 ? BY_ROWS : BY_COLUMNS;
            r->of[which].spacing = chance(50) ? TIGHT : SKEWED;
        }
    }
    ck_assert_int_eq(try_all(recipes, count, NULL), count);
}
