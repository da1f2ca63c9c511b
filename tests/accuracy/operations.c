/* Every function, activation and gradient, in every type. Prints a table of the worst errors in ulp. */
#include <stdio.h>
#include <string.h>

#include "accuracy/accuracy.h"
#include "map/map.h"

/* Each with the values that its scalars have when they are left out. */
/* clang-format off */
#define OPERATIONS(X) \
    X(abs, 0) X(ceil, 0) X(floor, 0) X(is_finite, 0) X(sqrt, 0) X(rsqrt, 0) X(exp, 0) X(log, 0) X(pow, 0) \
    X(relu, 0) X(leaky_relu, 0.01) X(hard_sigmoid, 0) X(hard_swish, 0) X(tanh, 0) X(sigmoid, 0) X(silu, 0) \
    X(gelu, 0) X(gelu_tanh, 0) X(softplus, 1, 20) \
    X(relu_backward, 0) X(leaky_relu_backward, 0.01) X(hard_sigmoid_backward, 0) X(hard_swish_backward, 0) \
    X(tanh_backward, 0) X(sigmoid_backward, 0) X(silu_backward, 0) X(gelu_backward, 0) X(gelu_tanh_backward, 0) \
    X(softplus_backward, 1, 20)
/* clang-format on */

#define DECLARE(name, ...) extern const pxe_map_op pxe_map_##name;
#define ENTRY(name, ...) {&pxe_map_##name, {__VA_ARGS__}},
OPERATIONS(DECLARE)

static const struct {
    const pxe_map_op *op;
    real defaults[2];
} operations[] = {OPERATIONS(ENTRY)};

static const ptxelem_dtype types[] = {PTXELEM_F16, PTXELEM_BF16, PTXELEM_F32, PTXELEM_F64};

TEST(every_reference_is_measured)
{
    int count = 0;
    while (function_references[count].name) count++;
    ck_assert_int_eq(count, COUNT(operations));
}

TEST_LOOP(operations_keep_their_bounds, COUNT(operations))
{
    const pxe_map_op *op = operations[_i].op;
    const reference *formula = find_reference(function_references, op->name);
    ck_assert_ptr_nonnull(formula);
    signature takes = op == &pxe_map_pow ? OF_BASE_AND_POWER : strstr(op->name, "_backward") ? OF_DY_AND_X : OF_X;

    const char *failure = NULL;
    double worst[COUNT(types)];
    for (int k = 0; k < COUNT(types); k++) {
        samples s = draw_samples(takes, types[k], op == &pxe_map_is_finite ? PTXELEM_MASK : types[k], dense_count());
        const ptxelem_tensor *arguments[5] = {&s.y.view, &s.inputs[0].view, takes == OF_X ? NULL : &s.inputs[1].view};
        OK(pxe_map(op, arguments, NULL));
        ptxelem_dtype arithmetic = types[k] == PTXELEM_F64 ? PTXELEM_F64 : PTXELEM_F32;
        const real *defaults = operations[_i].defaults;
        real scalars[] = {test_round(arithmetic, defaults[0]), test_round(arithmetic, defaults[1])};
        worst[k] = worst_error(&s, formula, scalars, &failure);
    }
    if (_i == 0) printf("| Operation | f16 | bf16 | f32 | f64 | Bound in f32 and f64 |\n|---|---|---|---|---|---|\n");
    printf("| %s | %.2f | %.2f | %.2f | %.2f | %g |\n", op->name, worst[0], worst[1], worst[2], worst[3],
           formula->ulps);
    ck_assert_msg(!failure, "%s", failure);
}

/* Within its bound, pow could make 3^2 a little less than 9. */
TEST_LOOP(small_integer_powers_are_exact, COUNT(types))
{
    enum { BASES = 200, POWERS = 54 };
    ptxelem_dtype type = types[_i];
    int64_t count = (int64_t)BASES * POWERS;
    test_tensor y = test_output(type, 1, &count, NULL, 0);
    test_tensor a = test_input(type, 1, &count, NULL, 0), b = test_input(type, 1, &count, NULL, 0);
    for (int64_t i = 0; i < count; i++) {
        int64_t base = i / POWERS - BASES / 2;
        test_set(type, test_at(&a, i), (real)base);
        test_set(type, test_at(&b, i), (real)(i % POWERS));
    }
    test_upload(&a);
    test_upload(&b);
    OK(ptxelem_pow(&y.view, &a.view, &b.view, NULL));
    test_download(&y);
    real exact = 1;
    for (int64_t i = 0; i < count; i++) {
        real base = test_get(type, test_at(&a, i)), got = test_get(type, test_at(&y, i));
        exact = i % POWERS ? exact * base : 1;
        if (test_ulp(type, exact) <= 1 && got != exact)
            ck_abort_msg("%Lg^%d is %.17Lg; expected %.17Lg", base, (int)(i % POWERS), got, exact);
    }
    test_free(&y);
    test_free(&a);
    test_free(&b);
}
