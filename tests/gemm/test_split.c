/* f32 in the TENSOR_CORE mode, beside DEFAULT on the same data. */
#include "variants.h"

static const struct {
    const char *name;
    data data;
    int a_exponent, b_exponent;
} families[] = {
    {"uniform", UNIFORM, 0, 0},       {"positive", POSITIVE, 0, 0},      {"wide", WIDE, 0, 0},
    {"huge a", POSITIVE, 127, -100},  {"tiny b", UNIFORM, 100, -120},    {"subnormal a", UNIFORM, -132, 100},
    {"tiny sums", UNIFORM, -60, -60}, {"wide and tiny", WIDE, -43, -43}, {"wide and huge", WIDE, 27, 27},
    {"special", SPECIAL, 0, 0},
};
static const int64_t depths[] = {1, 7, FEWEST_PIECE_TERMS, 200, 1000, 8192};

/* An FMA kernel of the kind that a large product has by default. */
static const pxe_gemm_variant *tiled_default(void)
{
    const pxe_gemm_variant *v = pxe_gemm_variants;
    while (v->a_type != PTXELEM_F32 || v->loop != PXE_GEMM_TILES || v->math || v->is_grouped) v++;
    return v;
}

/* Each has its own forced choice, or none. */
static void compare(const char *family, recipe r, pxe_gemm_force usual, pxe_gemm_force in_pieces)
{
    recipe sides[] = {r, r};
    sides[0].force = usual;
    sides[1].force = in_pieces;
    sides[1].math = PTXELEM_MATH_TENSOR_CORE;
    outcome errors[2];
    ck_assert_int_eq(try_all(sides, 2, errors), 2);
    ck_assert_msg(errors[1].worst <= 2 * errors[0].worst &&
                      errors[1].root_mean_square <= 2 * errors[0].root_mean_square,
                  "%s data, k %d, on %s: the worst error is %.3g and the rms %.3g; DEFAULT has %.3g and %.3g", family,
                  (int)r.k, in_pieces.variant ? in_pieces.variant->kernel->name : "any kernel", errors[1].worst,
                  errors[1].root_mean_square, errors[0].worst, errors[0].root_mean_square);
}

/* The cost model splits so small a product along k, or keeps it in f32. So both sides also run as a large one would. */
TEST_LOOP_IF(tensor_core_error_is_within_twice_the_default, COUNT(families), has_piece_kernels(), NO_PIECE_KERNELS)
{
    for (int depth = 0; depth < trials(COUNT(depths), 4); depth++) {
        recipe r = plain(PTXELEM_F32, trials(48, 24), trials(48, 24), depths[depth]);
        r.data = families[_i].data;
        r.of[LEFT].exponent = families[_i].a_exponent;
        r.of[RIGHT].exponent = families[_i].b_exponent;
        r.of[RIGHT].arrangement = BY_COLUMNS;
        compare(families[_i].name, r, (pxe_gemm_force){0}, (pxe_gemm_force){0});
        for (int i = 0; i < runnable_count() && r.k >= FEWEST_PIECE_TERMS; i++)
            if (runnable(i)->math == PTXELEM_MATH_TENSOR_CORE)
                compare(families[_i].name, r, (pxe_gemm_force){tiled_default(), .splits = 1},
                        (pxe_gemm_force){runnable(i), .splits = 1});
    }
}

/* At the least sizes for which the cost model takes pieces, DEFAULT may gain accuracy from splitting k. */
TEST_LOOP_IF(pieces_keep_up_with_a_split_default, 2, has_piece_kernels(), NO_PIECE_KERNELS)
{
    int64_t side = _i ? trials(256, 40) : trials(768, 130);
    recipe r = plain(PTXELEM_F32, side, side, _i ? 1536 : FEWEST_PIECE_TERMS);
    r.data = POSITIVE;
    int i = 0;
    while (runnable(i)->math != PTXELEM_MATH_TENSOR_CORE) i++;
    compare("positive", r, (pxe_gemm_force){0}, (pxe_gemm_force){.variant = runnable(i)});
}
