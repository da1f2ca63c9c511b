/* Special values, and the scale. */
#include <float.h>
#include <math.h>

#include "cases.h"

enum { FORWARD_CELLS = 2 * TYPE_CHOICES, SPECIAL_ROWS = 12 };

static int64_t last;     /* index in a row */
static long double huge; /* the type's greatest number */

static long double special_logit(int64_t row, int64_t index)
{
    long double plain = (long double)(index % 7);
    switch (row) {
    case 0: return index < last - 1 ? -INFINITY : 0; /* masked, but for two zeros at the end */
    case 1: return index == 0 ? 5 : -INFINITY;
    case 2: return -INFINITY;
    case 3: return index == last / 2 ? NAN : plain;
    case 4: return index == last ? -NAN : -INFINITY;
    case 5: return index == 0 ? INFINITY : plain;
    case 6: return huge;
    case 7: return -huge;
    case 8: return index % 2 ? huge : -huge;
    case 9: return index == 1 ? 0 : -88 - plain;  /* subnormal results in bf16 and f32 */
    case 10: return index == 1 ? 0 : -10 - plain; /* and in f16 */
    default: return fminl(3e8L, huge);
    }
}

static long double greatest(ptxelem_dtype dtype)
{
    if (dtype == PTXELEM_F16) return 65504;
    if (dtype == PTXELEM_BF16) return 0x1.fep127L;
    return dtype == PTXELEM_F32 ? FLT_MAX : DBL_MAX;
}

TEST_LOOP(special_logits, FORWARD_CELLS)
{
    static const double scales[] = {1, 0, -1, 0.3, 1e-38, 3e38, INFINITY, NAN};
    static const struct {
        int64_t length;
        int axis;
        ptxelem_strategy strategy;
    } shapes[] = {
        {2, 1, PTXELEM_STRATEGY_THREAD}, {21, 1, PTXELEM_STRATEGY_AUTO},  {75, 1, PTXELEM_STRATEGY_WARP},
        {75, 1, PTXELEM_STRATEGY_SPLIT}, {40, 0, PTXELEM_STRATEGY_SPLIT}, {40, 0, PTXELEM_STRATEGY_THREAD},
    };
    for (int s = 0; s < COUNT(shapes); s++)
        for (int k = 0; k < COUNT(scales); k++) {
            if (k > 0 && !test_on_gpu() && (k + s + _i) % 3) continue;
            softmax_case c = case_of_cell(_i);
            int64_t length = shapes[s].length;
            set_matrix(&c, shapes[s].axis ? SPECIAL_ROWS : length, shapes[s].axis ? length : SPECIAL_ROWS,
                       shapes[s].axis);
            last = length - 1;
            huge = greatest(c.x_type);
            c.logit = special_logit;
            c.scale = &scales[k];
            c.options.strategy = (int32_t)shapes[s].strategy;
            check_case(&c);
        }
}

TEST(masked_parts_of_a_long_row)
{
    softmax_case c = case_of_cell(TYPE_CHOICES + 1);
    set_matrix(&c, 1, 32768, 1);
    last = 32767;
    c.logit = special_logit;
    ck_assert_int_eq(check_case(&c).strategy, PTXELEM_STRATEGY_SPLIT);
}

TEST_LOOP(scale_in_device_memory, CELLS)
{
    static const double scale = -1.3;
    softmax_case c = case_of_cell(_i);
    c.scale = &scale;
    for (int axis = 0; axis < 2; axis++) {
        set_matrix(&c, 4, 64, axis);
        c.scale_type = axis ? c.x_type : PTXELEM_F32;
        check_case(&c);
    }
}

TEST(known_values)
{
    static const float logits[] = {3e8F, 3e8F, 0, -INFINITY}, incoming[] = {1, 0, 2, 3};
    const ptxelem_axes rows = {1, {-1}};
    test_tensor memory = test_input(PTXELEM_F32, 2, (int64_t[]){4, 2}, NULL, 0);
    ptxelem_tensor x = ptxelem_slice(&memory.view, 0, 0, 2, 1), dy = ptxelem_slice(&memory.view, 0, 2, 4, 1);
    float got[4];
    OK(ptxelem_memcpy(x.data, logits, sizeof logits, NULL));
    OK(ptxelem_memcpy(dy.data, incoming, sizeof incoming, NULL));

    OK(ptxelem_log_softmax(&x, &x, &rows, NULL, NULL));
    OK(ptxelem_memcpy(got, x.data, sizeof got, NULL));
    ck_assert_float_eq_tol(got[0], -0.693147F, 1e-6F);
    ck_assert_float_eq_tol(got[2], 0, 1e-6F);
    ck_assert(got[1] == got[0] && got[3] == -INFINITY);

    OK(ptxelem_log_softmax_backward(&x, &dy, &x, &rows, NULL, NULL));
    OK(ptxelem_memcpy(got, x.data, sizeof got, NULL));
    static const float gradient[] = {0.5F, -0.5F, -3, 3};
    for (int i = 0; i < COUNT(got); i++) ck_assert_float_eq_tol(got[i], gradient[i], 4e-6F);
    test_free(&memory);
}
