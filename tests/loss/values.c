/* Values at the edges, and gradients against finite differences of the library's own losses. */
#include "loss/literals.h"

enum { POINTS = 64 };

/* Runs `count` elements of each input that there is, without a reduction. */
static void evaluate(double values[X][POINTS], int kind, ptxelem_dtype dtype, double inputs[PLACES][POINTS],
                     int64_t count, uint32_t flags, const ptxelem_tensor *parameter)
{
    test_tensor tensors[INCOMING];
    const ptxelem_tensor *views[PLACES] = {NULL};
    for (int place = 0; place < INCOMING; place++) {
        tensors[place] = (place < X ? test_output : test_input)(dtype, 1, &count, NULL, 0);
        for (int i = 0; place >= X && i < count; i++) test_set(dtype, test_at(&tensors[place], i), inputs[place][i]);
        test_upload(&tensors[place]);
        if (has_place(&kinds[kind], place)) views[place] = &tensors[place].view;
    }
    OK(call_loss(&kinds[kind], views, parameter, *PARAMS(.reduction = PTXELEM_LOSS_NONE, .flags = flags), NULL));
    for (int place = 0; place < INCOMING; place++) {
        if (place < X) test_download(&tensors[place]);
        for (int i = 0; place < X && i < count; i++)
            values[place][i] = (double)test_get(dtype, test_at(&tensors[place], i));
        test_free(&tensors[place]);
    }
}

static const struct {
    int kind;
    uint32_t flags;
    double inputs[3], loss, gradient;
    bool with_zero_parameter;
} edges[] = {
    {BCE_WITH_LOGITS, .inputs = {150, 0}, 150, 1},
    {BCE_WITH_LOGITS, .inputs = {-150, 1}, 150, -1},
    {BCE_WITH_LOGITS, .inputs = {800, 1}, 0, 0},
    {BCE_WITH_LOGITS, .inputs = {-INFINITY, 0}, 0, 0},
    {BCE_WITH_LOGITS, .inputs = {INFINITY, 1}, 0, 0},
    {BCE_WITH_LOGITS, .inputs = {INFINITY, 0.5}, INFINITY, 0.5},
    {KL_DIV, .inputs = {0, 1}, 0, -1},
    {KL_DIV, .inputs = {-INFINITY, 0}, 0, 0},
    {KL_DIV, .inputs = {-INFINITY, 0.5}, INFINITY, -0.5},
    {KL_DIV, .inputs = {NAN, 0}, NAN, 0},
    {KL_DIV, .inputs = {0, -1}, NAN, 1},
    {KL_DIV, PTXELEM_LOSS_LOG_TARGET, .inputs = {0, 0}, 0, -1},
    {KL_DIV, PTXELEM_LOSS_LOG_TARGET, .inputs = {-INFINITY, -INFINITY}, 0, 0},
    {BCE, .inputs = {0, 0}, 0, 0},
    {BCE, .inputs = {1, 1}, 0, 0},
    {BCE, .inputs = {0, 1}, 100, -1 / (double)1e-12F},
    {BCE, .inputs = {1.5, 1}, NAN, NAN},
    {BCE, .inputs = {-0.5, 0}, NAN, NAN},
    {BCE, .inputs = {0.5, 2}, NAN, NAN},
    {BCE, .inputs = {0.5, -1}, NAN, NAN},
    {POISSON, .inputs = {-INFINITY, 0}, 0, 0},
    {POISSON, PTXELEM_LOSS_FULL, .inputs = {0, 1}, 1, 0},
    {POISSON, PTXELEM_LOSS_RATE_INPUT, .inputs = {0, 0}, 0, 1, true},
    {POISSON, PTXELEM_LOSS_RATE_INPUT, .inputs = {-1, 0}, NAN, 1},
    {GAUSSIAN, .inputs = {1, 0, -1}, NAN, NAN},
    {MSE, .inputs = {INFINITY, 1}, INFINITY, INFINITY},
    {L1, .inputs = {2, 2}, 0, 0},
    {SMOOTH_L1, .inputs = {2, 2}, 0, 0, true},
    {SMOOTH_L1, .inputs = {1, 2}, 1, -1, true},
    {SMOOTH_L1, .inputs = {-INFINITY, 2}, INFINITY, -1},
    {HUBER, .inputs = {-INFINITY, 2}, INFINITY, -1},
    {RANKING, .inputs = {1, 1, 1}, 0, -1},
    {HINGE, .inputs = {1, -1}, 0, -1},
    {HINGE, .inputs = {INFINITY, -1}, 0, 0},
};

static bool same(ptxelem_dtype dtype, double got, double expected)
{
    return isnan(expected) ? isnan(got) : got == test_round(dtype, expected);
}

TEST_LOOP(edges_of_the_domains, COUNT(edges))
{
    double inputs[PLACES][POINTS] = {[WEIGHT] = {1}, [POS_WEIGHT] = {1}}, y[X][POINTS];
    for (int k = 0; k < 3; k++) inputs[X + k][0] = edges[_i].inputs[k];
    for (int n = 0; n < COUNT(floats); n++) {
        evaluate(y, edges[_i].kind, floats[n], inputs, 1, edges[_i].flags,
                 edges[_i].with_zero_parameter ? REAL(0) : NULL);
        ck_assert_msg(same(floats[n], y[LOSS][0], edges[_i].loss) &&
                          same(floats[n], y[GRADIENT][0], edges[_i].gradient),
                      "%s: loss %g, gradient %g", ptxelem_dtype_name(floats[n]), y[LOSS][0], y[GRADIENT][0]);
    }
}

TEST(a_saturated_sigmoid)
{
    double inputs[PLACES][POINTS] = {
        [X] = {150, 150, -150}, [SECOND] = {1, 0, 1}, [WEIGHT] = {1, 1, 1}, [POS_WEIGHT] = {1, 1, 1}};
    double y[X][POINTS];
    evaluate(y, BCE_WITH_LOGITS, PTXELEM_F32, inputs, 3, 0, NULL);
    ck_assert(y[LOSS][0] == 0 && y[LOSS][1] == 150 && y[LOSS][2] == 150);
}

TEST(confident_logits_keep_their_relative_accuracy)
{
    double inputs[PLACES][POINTS], y[X][POINTS];
    for (int i = 0; i < POINTS; i++) {
        inputs[X][i] = 20 + i;
        inputs[SECOND][i] = inputs[WEIGHT][i] = inputs[POS_WEIGHT][i] = inputs[THIRD][i] = 1;
    }
    evaluate(y, BCE_WITH_LOGITS, PTXELEM_F32, inputs, POINTS, 0, NULL);
    for (int i = 0; i < POINTS; i++) {
        double expected = exp(-inputs[X][i]), bound = 2 * (double)test_ulp(PTXELEM_F32, expected);
        ck_assert_double_eq_tol(y[LOSS][i], expected, bound);
        ck_assert_double_eq_tol(y[GRADIENT][i], -expected, bound);
    }
}

TEST_LOOP(nan_in_any_input_reaches_the_loss, KINDS)
{
    for (int place = X; place < INCOMING; place++) {
        if (!has_place(&kinds[_i], place) || (_i == HINGE && place == SECOND)) continue; /* that is only compared */
        double inputs[PLACES][POINTS], y[X][POINTS];
        for (int other = X; other < PLACES; other++)
            for (int i = 0; i < 2; i++) inputs[other][i] = other == place ? (double)NAN : i;
        for (int n = 0; n < 2 * COUNT(floats); n++) {
            evaluate(y, _i, floats[n / 2], inputs, 2, n % 2 ? kinds[_i].flags : 0, NULL);
            ck_assert_msg(isnan(y[LOSS][0]) && isnan(y[LOSS][1]), "input %d, %s", place,
                          ptxelem_dtype_name(floats[n / 2]));
        }
    }
}

static void check_slopes(int kind, uint32_t flags, double inputs[PLACES][POINTS], int gradient, int input)
{
    const double step = 0x1p-20;
    double y[3][X][POINTS];
    for (int side = 0; side < 3; side++) {
        for (int i = 0; i < POINTS; i++) inputs[input][i] += side ? step : -step;
        evaluate(y[side], kind, PTXELEM_F64, inputs, POINTS, flags, REAL(0.0625));
    }
    for (int i = 0; i < POINTS; i++) {
        double slope = (y[2][LOSS][i] - y[0][LOSS][i]) / (2 * step);
        ck_assert_double_eq_tol(y[1][gradient][i], slope, 1e-6 * (1 + fabs(slope)));
    }
}

TEST_LOOP(gradients_match_finite_differences, 2 * KINDS)
{
    const loss_kind *kind = &kinds[_i / 2];
    uint32_t flags = _i % 2 ? kind->flags : 0;
    double inputs[PLACES][POINTS];
    for (int i = 0; i < POINTS; i++) {
        for (int place = X; place < PLACES; place++)
            inputs[place][i] = place < WEIGHT ? kind->draw(place, flags) : test_uniform(0.5, 2);
        inputs[X][i] = 0.9 * inputs[X][i] + test_uniform(0.04, 0.06); /* off the corners */
    }
    check_slopes(_i / 2, flags, inputs, GRADIENT, X);
    if (kind->second_input) check_slopes(_i / 2, flags, inputs, SECOND_GRADIENT, kind->second_input);
}

/* The sum, 70000, is beyond f16, and so is the scale, 2^16; the mean and the gradients are not. */
TEST(a_mean_divides_before_it_narrows)
{
    const int64_t count = 70000;
    test_tensor one = test_input(PTXELEM_F16, 0, NULL, NULL, 0), loss = test_output(PTXELEM_F16, 0, NULL, NULL, 0);
    test_tensor dx = test_output(PTXELEM_F16, 1, &count, NULL, 0);
    test_set(PTXELEM_F16, test_at(&one, 0), 1);
    test_upload(&one);
    ptxelem_tensor x = ptxelem_broadcast(&one.view, 1, &count);
    for (int with_gradient = 0; with_gradient < 2; with_gradient++) {
        OK(ptxelem_mse_loss(&loss.view, with_gradient ? &dx.view : NULL, &x, REAL(0), PARAMS(.incoming = REAL(65536)),
                            NULL));
        test_download(&loss);
        ck_assert_ldouble_eq(test_get(PTXELEM_F16, test_at(&loss, 0)), 1);
    }
    test_download(&dx);
    ck_assert_ldouble_eq(test_get(PTXELEM_F16, test_at(&dx, count - 1)), test_round(PTXELEM_F16, 131072.0L / count));
    test_free(&one);
    test_free(&loss);
    test_free(&dx);
}
