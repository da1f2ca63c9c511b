#include "map/values.h"

#include <string.h>

static const double COMPLEX_ULPS = 3;

const reference *find_reference(const char *name)
{
    const reference *tables[] = {arithmetic_references, function_references};
    for (int i = 0; i < COUNT(tables); i++)
        for (const reference *r = tables[i]; r && r->name; r++)
            if (strcmp(r->name, name) == 0) return r;
    ck_abort_msg("%s has no reference formula", name);
    return NULL;
}

static bool is_complex(ptxelem_dtype dtype) { return test_part(dtype) != dtype; }

static real draw_real(ptxelem_dtype dtype, domain from)
{
    static const real specials[] = {0, -0.0L, 1, -1, INFINITY, -INFINITY, NAN};
    uint64_t bits = test_bits();
    int64_t kind = test_between(0, 7);
    if (!test_is_float(dtype) && kind < 4) bits = (uint64_t)test_between(dtype == PTXELEM_MASK ? 0 : -2, 1);
    if (!test_is_float(dtype) || (from == WHOLE_RANGE && kind >= 5)) return test_get(dtype, &bits);
    if (kind == 0) return test_round(dtype, specials[test_between(0, COUNT(specials) - (from == FINITE ? 4 : 1))]);
    if (kind == 1) return test_between(-3, 3);
    return test_round(dtype, ldexp(test_uniform(-4, 4), from == WHOLE_RANGE ? (int)test_between(-2, 16) : 0));
}

number draw_number(ptxelem_dtype dtype, domain from)
{
    real re = draw_real(test_part(dtype), from);
    if (!is_complex(dtype)) return re;
    real im = draw_real(test_part(dtype), from);
    return CMPLXL(re, re == 0 && im == 0 ? 1 : im); /* division by zero has a test of its own */
}

ptxelem_tensor as_immediate(ptxelem_dtype dtype, number value)
{
    if (is_complex(dtype)) return ptxelem_complex((double)creall(value), (double)cimagl(value));
    if (test_is_float(dtype)) return ptxelem_real((double)creall(value));
    return creall(value) < 0 ? ptxelem_integer((int64_t)creall(value)) : ptxelem_unsigned((uint64_t)creall(value));
}

number get_number(const test_tensor *x, int64_t index)
{
    ptxelem_dtype dtype = (ptxelem_dtype)x->view.dtype;
    const char *at = test_at(x, index);
    if (!is_complex(dtype)) return test_get(dtype, at);
    real im = test_get(dtype, at + ptxelem_dtype_size(dtype) / 2);
    return CMPLXL(test_get(dtype, at), x->view.conjugate ? -im : im);
}

void set_number(test_tensor *x, int64_t index, number value)
{
    ptxelem_dtype dtype = (ptxelem_dtype)x->view.dtype;
    char *at = test_at(x, index);
    test_set(dtype, at, creall(value));
    if (is_complex(dtype))
        test_set(dtype, at + ptxelem_dtype_size(dtype) / 2, x->view.conjugate ? -cimagl(value) : cimagl(value));
}

static real tolerance(const reference *r, ptxelem_dtype dtype, real exact, real scale)
{
    if (!test_is_float(test_part(dtype)) || !isfinite(exact)) return 0;
    real size = fmaxl(fabsl(exact), scale);
    if (is_complex(dtype)) return r->domain == WHOLE_RANGE ? 0 : (r->ulps + COMPLEX_ULPS) * test_ulp(dtype, size);
    /* The reference itself rounds, at 2^-11 ulp of an f64. */
    if (ptxelem_dtype_size(dtype) >= 4) return (r->ulps + 0x1p-10) * test_ulp(dtype, size);
    return (r->ulps + 0.5) * test_ulp(PTXELEM_F32, size) + r->narrow_ulps * test_ulp(dtype, size);
}

void expect(expectation *expected, const reference *r, const pxe_map_op *op, const pxe_map_row *row,
            const number *inputs)
{
    int outputs = 0;
    while (outputs < op->argument_count && op->arguments[outputs].role == PXE_MAP_OUTPUT) outputs++;
    real in[PXE_MAP_MAX_OPERANDS], out[PXE_MAP_MAX_OPERANDS], scale[PXE_MAP_MAX_OPERANDS];
    number complex_out[PXE_MAP_MAX_OPERANDS];
    for (int k = 0; k < outputs; k++) scale[k] = 0;
    for (int k = 0; k < op->argument_count - outputs; k++) in[k] = creall(inputs[k]);

    bool in_complex = is_complex(row->types[0]);
    if (in_complex)
        r->complex_formula((complex_element){inputs, complex_out, scale});
    else
        r->formula((element){in, out, scale, row->types[0], row->types[outputs]});
    for (int k = 0; k < outputs; k++) {
        expected[k].exact = in_complex ? complex_out[k] : out[k];
        expected[k].tolerance = tolerance(r, row->types[k], in_complex ? cabsl(complex_out[k]) : out[k], scale[k]);
    }
}

static bool is_part_acceptable(ptxelem_dtype dtype, real exact, real tolerance, real got)
{
    if (!test_is_float(dtype)) return got == exact;
    real lowest = test_round(dtype, exact - tolerance), highest = test_round(dtype, exact + tolerance);
    return isnan(lowest) ? isnan(got) : got >= lowest && got <= highest;
}

bool is_acceptable(const expectation *expected, ptxelem_dtype dtype, number got)
{
    return is_part_acceptable(test_part(dtype), creall(expected->exact), expected->tolerance, creall(got)) &&
           (!is_complex(dtype) ||
            is_part_acceptable(test_part(dtype), cimagl(expected->exact), expected->tolerance, cimagl(got)));
}
