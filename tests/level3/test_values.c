/* Values that are not small integers. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "trial.h"

TEST_LOOP(the_same_call_gives_the_same_bits, ROUTINES)
{
    recipe r =
        is_update((routine)_i) ? plain((routine)_i, PTXELEM_F32, 40, 900) : plain((routine)_i, PTXELEM_F32, 300, 5);
    trial t;
    trial_make(&t, &r);
    for (role x = r.routine == TRMM ? OUT : A; x < MATRICES && t.x[x].device; x++) {
        for (int64_t i = 0; i < t.x[x].count; i++) test_set(r.dtype, test_at(&t.x[x], i), test_uniform(-1, 1));
        test_upload(&t.x[x]);
    }
    test_tensor *out = &t.x[OUT], first = *out;
    first.host = memcpy(malloc(out->bytes), out->host, out->bytes);
    OK(trial_call(&t, NULL));
    test_download(&first);
    ck_assert_ldouble_finite(test_get(r.dtype, test_at(&first, 0)));
    for (int round = 0; round < trials(10, 1); round++) {
        test_upload(out);
        OK(trial_call(&t, NULL));
        test_unchanged(&first);
    }
    free(first.host);
    trial_free(&t);
}
END_TEST

TEST_LOOP(a_nan_in_trmm_reaches_its_sums_and_keeps_to_its_column, COUNT(types))
{
    enum { ORDER = 150, COLUMNS = 9, ROW = 70, COLUMN = 4 };
    recipe r = plain(TRMM, types[_i], ORDER, COLUMNS);
    trial t;
    trial_make(&t, &r);
    test_set(r.dtype, test_at(&t.x[OUT], ROW * COLUMNS + COLUMN), NAN);
    test_upload(&t.x[OUT]);
    OK(trial_call(&t, NULL));
    test_download(&t.x[OUT]);
    for (int i = 0; i < ORDER * COLUMNS; i++) {
        long double value = test_get(r.dtype, test_at(&t.x[OUT], i));
        if (i % COLUMNS != COLUMN) ck_assert_ldouble_finite(value);
        if (i % COLUMNS == COLUMN && i / COLUMNS >= ROW) ck_assert_ldouble_nan(value);
    }
    trial_free(&t);
}
END_TEST

TEST(absent_scalars_are_one_and_zero)
{
    recipe r = plain(SYMM, PTXELEM_F32, 9, 4);
    trial t;
    trial_make(&t, &r);
    OK(ptxelem_symm(&t.x[OUT].view, PTXELEM_LEFT, NULL, &t.x[A].view, &t.x[B].view, NULL, NULL));
    trial_check(&t);
    trial_free(&t);
}
END_TEST
