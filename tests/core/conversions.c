/* Names, conversions on the host, and immediates. */
#include <math.h>
#include <string.h>

#include "core/fixtures.h"

TEST(statuses_have_fixed_numbers_and_names)
{
    static const char *const names[] = {"ok",
                                        "misaligned operand",
                                        "invalid problem",
                                        "unsupported",
                                        "workspace too small",
                                        "launch failed",
                                        "out of memory",
                                        "no driver",
                                        "no device",
                                        "module load failed",
                                        "unknown status"};
    for (int i = 0; i < COUNT(names); i++) ck_assert_str_eq(ptxelem_status_name((ptxelem_status)i), names[i]);
    ck_assert_str_eq(ptxelem_status_name((ptxelem_status)-1), "unknown status");
}

TEST(types_have_fixed_numbers_names_and_sizes)
{
    static const struct {
        const char *name;
        size_t size;
    } types[] = {{"none", 0}, {"f16", 2},   {"bf16", 2}, {"f32", 4},  {"f64", 8}, {"e4m3", 1}, {"e5m2", 1},
                 {"c64", 8},  {"c128", 16}, {"i8", 1},   {"i16", 2},  {"i32", 4}, {"i64", 8},  {"u8", 1},
                 {"u16", 2},  {"u32", 4},   {"u64", 8},  {"mask", 1}, {"none", 0}};
    for (int i = 0; i < COUNT(types); i++) {
        ck_assert_str_eq(ptxelem_dtype_name((ptxelem_dtype)i), types[i].name);
        ck_assert_uint_eq(ptxelem_dtype_size((ptxelem_dtype)i), types[i].size);
    }
    ck_assert_uint_eq(ptxelem_dtype_size((ptxelem_dtype)-1), 0);
}

static const ptxelem_dtype narrow_types[] = {PTXELEM_F16, PTXELEM_BF16, PTXELEM_E4M3, PTXELEM_E5M2};

static bool is_same_number(long double a, long double b)
{
    return isnan(a) ? isnan(b) : a == b && !signbit(a) == !signbit(b);
}

static unsigned encode(ptxelem_dtype dtype, double value)
{
    uint16_t code = 0;
    OK(ptxelem_from_doubles(&code, dtype, &value, 1));
    return code;
}

static double decode(ptxelem_dtype dtype, unsigned code)
{
    double value = 0;
    OK(ptxelem_to_doubles(&value, &(uint16_t){(uint16_t)code}, dtype, 1));
    return value;
}

TEST_LOOP(every_narrow_code_converts_and_ties_go_to_even, COUNT(narrow_types))
{
    ptxelem_dtype dtype = narrow_types[_i];
    for (unsigned code = 0; code < 1U << 8 * ptxelem_dtype_size(dtype); code++) {
        double value = decode(dtype, code);
        REQUIRE(is_same_number(value, test_get(dtype, &code)), "code %#x is not %g", code, value);
        REQUIRE(is_same_number(decode(dtype, encode(dtype, value)), value), "code %#x does not come back", code);
        if (!isfinite(value) || !isfinite(decode(dtype, code + 1))) continue;
        double next = decode(dtype, code + 1), tie = (value + next) / 2;
        REQUIRE(encode(dtype, tie) == code + code % 2, "the tie after code %#x", code);
        REQUIRE(encode(dtype, nextafter(tie, value)) == code, "just below the tie after code %#x", code);
        REQUIRE(encode(dtype, nextafter(tie, next)) == code + 1, "just above the tie after code %#x", code);
    }
}

TEST(fp8_saturates_and_wider_types_overflow)
{
    static const struct {
        ptxelem_dtype dtype;
        double given, expected;
    } cases[] = {
        {PTXELEM_E4M3, 464, 448},          {PTXELEM_E4M3, 465, 448},       {PTXELEM_E4M3, -2000, -448},
        {PTXELEM_E4M3, INFINITY, NAN},     {PTXELEM_E5M2, 1e300, 57344},   {PTXELEM_E5M2, -INFINITY, -INFINITY},
        {PTXELEM_F16, 65519.99, 65504},    {PTXELEM_F16, 65520, INFINITY}, {PTXELEM_F16, -1e-300, -0.0},
        {PTXELEM_BF16, -1e300, -INFINITY}, {PTXELEM_F32, 1e39, INFINITY},  {PTXELEM_F32, 0.1, 0.1F},
        {PTXELEM_F64, 0.1, 0.1},
    };
    for (int i = 0; i < COUNT(cases); i++) {
        uint64_t elements[2];
        double got[2];
        OK(ptxelem_from_doubles(elements, cases[i].dtype, (double[]){1, cases[i].given}, 2));
        OK(ptxelem_to_doubles(got, elements, cases[i].dtype, 2));
        ck_assert_msg(got[0] == 1 && is_same_number(got[1], cases[i].expected), "case %d gives %g", i, got[1]);
    }
}

TEST(conversions_refuse_bad_arguments)
{
    double value = 1;
    int32_t element = 7;
    REFUSED(ptxelem_from_doubles(&element, PTXELEM_I32, &value, 1), PTXELEM_UNSUPPORTED,
            PTXELEM_REASON_UNSUPPORTED_TYPE, "from_doubles: dtype is i32");
    REFUSED(ptxelem_to_doubles(&value, NULL, PTXELEM_F32, 1), PTXELEM_INVALID_PROBLEM, PTXELEM_REASON_NULL_POINTER,
            "to_doubles: elements is NULL");
    REFUSED(ptxelem_from_doubles(&element, PTXELEM_F32, NULL, 1), PTXELEM_INVALID_PROBLEM, PTXELEM_REASON_NULL_POINTER,
            "values is NULL");
    ck_assert(value == 1 && element == 7);
    OK(ptxelem_to_doubles(NULL, NULL, PTXELEM_F16, 0));
}

/* `where` stores an immediate as it is, in any type. */
static ptxelem_status store(const test_tensor *y, ptxelem_tensor immediate)
{
    ptxelem_tensor yes = ptxelem_integer(1), zero = ptxelem_integer(0);
    return ptxelem_where(&y->view, &yes, &immediate, &zero, NULL);
}

static void is_stored_as(ptxelem_tensor immediate, ptxelem_dtype dtype, const void *expected)
{
    test_tensor y = test_output(dtype, 0, NULL, NULL, 0);
    OK(store(&y, immediate));
    test_download(&y);
    ck_assert_msg(!memcmp(test_at(&y, 0), expected, ptxelem_dtype_size(dtype)), "as %s", ptxelem_dtype_name(dtype));
    test_free(&y);
}

TEST(immediates_take_the_type_of_their_operand)
{
    const int64_t odd = ((int64_t)1 << 53) + 1;
    ptxelem_tensor z = ptxelem_complex(1.5, 2);
    is_stored_as(ptxelem_integer(odd), PTXELEM_I64, &odd);
    is_stored_as(ptxelem_integer(INT64_MIN), PTXELEM_I64, &(int64_t){INT64_MIN});
    is_stored_as(ptxelem_unsigned(UINT64_MAX), PTXELEM_U64, &(uint64_t){UINT64_MAX});
    is_stored_as(ptxelem_real(-128), PTXELEM_I8, &(int8_t){-128});
    is_stored_as(ptxelem_real(0.25), PTXELEM_MASK, &(uint8_t){1});
    is_stored_as(z, PTXELEM_C64, (float[]){1.5F, 2});
    is_stored_as(ptxelem_conjugate(&z), PTXELEM_C128, (double[]){1.5, -2});
    is_stored_as(ptxelem_integer(3), PTXELEM_C128, (double[]){3, 0});

    /* Rounding twice, through f32 or through f64, would take each of these to a tie and then down. */
    is_stored_as(ptxelem_real(1 + 0x1p-11 + 0x1p-40), PTXELEM_F16, &(uint16_t){0x3c01});
    is_stored_as(ptxelem_integer(0x1000001000000001), PTXELEM_F32, &(float){0x1.000002p60F});
}

TEST(immediates_that_do_not_fit_are_refused)
{
    const struct {
        ptxelem_tensor immediate;
        ptxelem_dtype dtype;
        const char *text;
    } cases[] = {
        {ptxelem_integer(128), PTXELEM_I8, "a is 128, which i8 cannot hold; expected a whole number from -128 to 127"},
        {ptxelem_integer(-1), PTXELEM_U64, "a is -1, which u64 cannot hold"},
        {ptxelem_unsigned(UINT64_MAX), PTXELEM_I64, "a is 18446744073709551615, which i64 cannot hold"},
        {ptxelem_real(0x1p63), PTXELEM_I64, "a is 9223372036854775808, which i64 cannot hold"},
        {ptxelem_real(1.5), PTXELEM_I32, "a is 1.5"},
        {ptxelem_real(NAN), PTXELEM_I32, "a is nan"},
        {ptxelem_complex(1, 2), PTXELEM_F32, "a is a complex number; expected f32"},
    };
    for (int i = 0; i < COUNT(cases); i++) {
        test_tensor y = test_output(cases[i].dtype, 0, NULL, NULL, 0);
        REFUSED(store(&y, cases[i].immediate), PTXELEM_INVALID_PROBLEM, PTXELEM_REASON_TYPE_MISMATCH, cases[i].text);
        test_unchanged(&y);
        test_free(&y);
    }
}
