/* Holding results against a reference formula. */
#include <stdio.h>
#include <string.h>

#include "accuracy/accuracy.h"

const struct test_suite test_suite = {.name = "accuracy"};

#define REFERENCE_ULPS 0x1p-7L /* the formula's own error, in ulp of a double */

const reference *find_reference(const reference *table, const char *name)
{
    for (; table->name; table++)
        if (strcmp(table->name, name) == 0) return table;
    return NULL;
}

/* Infinity counts as the value after the largest, and so does all that lies beyond. */
static real distance(ptxelem_dtype type, real got, real exact)
{
    if (isnan(got) || isnan(exact)) return isnan(got) && isnan(exact) ? 0 : INFINITY;
    if (got == exact) return 0;
    if (isinf(exact)) return INFINITY;
    real edge = test_ulp(type, INFINITY) * 2 / test_ulp(type, 1);
    return fabsl(fmaxl(-edge, fminl(got, edge)) - fmaxl(-edge, fminl(exact, edge)));
}

/* Gives the error in ulp, and whether that is within the bound. */
static bool is_close(real *ulps, const reference *formula, ptxelem_dtype type, real got, real exact, real scale)
{
    real size = fmaxl(fabsl(exact), scale);
    if (ptxelem_dtype_size(type) == 2) {
        real error = distance(type, got, exact), unit = test_ulp(type, exact);
        *ulps = error / unit;
        return error <= (0.5L + formula->narrow_ulps) * unit + formula->ulps * test_ulp(PTXELEM_F32, size);
    }
    *ulps = distance(type, got, exact) / test_ulp(type, size);
    return *ulps <= formula->ulps + REFERENCE_ULPS;
}

double worst_error(samples *s, const reference *formula, const real scalars[2], const char **failure)
{
    static char message[256];
    ptxelem_dtype type = (ptxelem_dtype)s->y.view.dtype, input_type = (ptxelem_dtype)s->inputs[0].view.dtype;
    bool keeps_sign_of_zero = !strstr(formula->name, "_backward");
    real worst = 0, worst_failure = -1;
    test_download(&s->y);
    for (int64_t i = 0; i < s->y.count; i++) {
        real in[4] = {0}, exact = 0, scale = 0, ulps = 0, got = test_get(type, test_at(&s->y, i));
        for (int k = 0; k < s->input_count; k++) in[k] = test_get(input_type, test_at(&s->inputs[k], i));
        memcpy(&in[s->input_count], scalars, 2 * sizeof(real));
        formula->formula((element){in, &exact, &scale, type, input_type});

        bool is_right = got == exact || (isnan(got) && isnan(exact));
        if (!is_right && formula->ulps > 0) is_right = is_close(&ulps, formula, type, got, exact, scale);
        if (keeps_sign_of_zero && exact == 0 && (got != 0 || !signbit(got) != !signbit(exact))) is_right = false;
        worst = fmaxl(worst, ulps);
        if (is_right || ulps <= worst_failure) continue;
        worst_failure = ulps;
        *failure = message;
        snprintf(message, sizeof message, "%s in %s at (%.17Lg, %.17Lg) is %.17Lg; expected %.19Lg (%.3Lg ulp away)",
                 formula->name, ptxelem_dtype_name(type), in[0], in[1], got, exact, ulps);
    }
    test_free(&s->y);
    for (int k = 0; k < s->input_count; k++) test_free(&s->inputs[k]);
    return (double)worst;
}
