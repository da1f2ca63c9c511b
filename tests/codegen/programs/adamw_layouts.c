/* The AdamW of examples/ops in every type and kernel, against the textbook's formula. Prints the kernels that ran. */
#include <math.h>

#include "../../support/program.h"

enum { ROWS = 37, COLS = 44, COUNT = ROWS * COLS, OPERANDS = 13, STEP = 7 };
typedef enum { DENSE, REVERSED, TRANSPOSED, LISTED, LAYOUTS } layout;

static void check_values(double before[4][COUNT], const ptxelem_tensor *x, layout how, double tolerance)
{
    static double after[3][COUNT];
    for (int k = 0; k < 3; k++) download(after[k], &x[k]);
    for (int i = 0; i < COUNT; i++) {
        int row = i / COLS, col = i % COLS;
        double g = before[3][how == TRANSPOSED ? col * ROWS + row : how == REVERSED ? row * COLS + COLS - 1 - col : i];
        double m = 0.9 * before[1][i] + 0.1 * g, v = 0.999 * before[2][i] + 0.001 * g * g;
        double update = m / (1 - pow(0.9, STEP)) / (sqrt(v / (1 - pow(0.999, STEP))) + 0.125);
        expect(fabs(after[0][i] - (before[0][i] * (1 - 0.5 * 0.01) - 0.5 * update)) <= 10 * tolerance, "p");
        expect(fabs(after[1][i] - m) <= tolerance && fabs(after[2][i] - v) <= tolerance, "m or v");
    }
}

static void check(ptxelem_dtype dtype, ptxelem_dtype gradient_type, layout how)
{
    static double before[4][COUNT];
    ptxelem_tensor x[4], views[4], halves[4][2], step = new_tensor(0, PTXELEM_F32, 0, NULL);
    upload(&step, &(double){STEP});
    for (int k = 0; k < 4; k++) {
        views[k] = x[k] = new_tensor(0, k == 3 ? gradient_type : dtype, SHAPE(ROWS, COLS));
        upload_noise(&x[k], 1, &(uint64_t){(uint64_t)k + 1});
        download(before[k], &x[k]);
        halves[k][0] = ptxelem_slice(&x[k], 0, 0, 5, 1);
        halves[k][1] = ptxelem_slice(&x[k], 0, 5, ROWS, 1);
        if (how == LISTED) views[k] = ptxelem_list(halves[k], 2);
    }
    for (int i = 0; i < COUNT; i++) before[2][i] = fabs(before[2][i]);
    upload(&x[2], before[2]);
    if (how == REVERSED) views[3] = ptxelem_slice(&x[3], 1, COLS - 1, -1, -1);
    if (how == TRANSPOSED) views[3] = ptxelem_matrix(x[3].data, gradient_type, ROWS, COLS, ROWS, PTXELEM_COLUMN_MAJOR);

    const ptxelem_tensor *operands[OPERANDS] = {
        views, views + 1, views + 2, views, views + 1, views + 2, views + 3, &step, REAL(0.5), NULL, NULL, REAL(0.125),
    };
    ptxelem_plan plan;
    ptxelem_options options = {.plan_only = &plan, .strategy = PTXELEM_STRATEGY_BLOCK};
    require(ptxelem_custom("adamw", OPERANDS, operands, &options));
    puts(plan.launches[0].kernel);
    options.plan_only = NULL;
    require(ptxelem_custom("adamw", OPERANDS, operands, &options));
    check_values(before, x, how, dtype == PTXELEM_F64 ? 2e-14 : 2e-6); /* 1 - beta2 has the error of beta2 */
}

static void is_refused(const char *name, int count, const ptxelem_tensor *const *operands, const char *message)
{
    ptxelem_status status = ptxelem_custom(name, count, operands, NULL);
    expect(status == PTXELEM_INVALID_PROBLEM && strstr(ptxelem_last_error()->message, message), message);
}

int main(void)
{
    for (layout how = DENSE; how < LAYOUTS; how++) {
        check(PTXELEM_F32, PTXELEM_BF16, how);
        check(PTXELEM_F32, PTXELEM_F16, how);
        check(PTXELEM_F32, PTXELEM_F32, how);
        check(PTXELEM_F64, PTXELEM_F64, how);
    }
    const ptxelem_tensor *none[OPERANDS] = {NULL};
    is_refused("adam", OPERANDS, none, "custom: there is no operation \"adam\"; this build has adamw");
    is_refused("adamw", 3, none, "count is 3, but adamw takes 13: p m v old_p old_m old_v g step rate");
    is_refused(NULL, OPERANDS, none, "name is NULL");
    is_refused("adamw", OPERANDS, NULL, "operands is NULL");
    is_refused("adamw", OPERANDS, none, "adamw: p is NULL");
    return EXIT_SUCCESS;
}
