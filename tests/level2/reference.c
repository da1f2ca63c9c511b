/* What each operation must give, with the error that its arithmetic allows. */
#include <inttypes.h>
#include <math.h>

#include "trial.h"

typedef struct {
    number value;
    long double magnitude; /* of the terms */
} sum;

static long double size_of(number z) { return fabsl(creall(z)) + fabsl(cimagl(z)); }

static void add(sum *s, number term)
{
    s->value += term;
    s->magnitude += size_of(term);
}

static void compare(const trial *t, int64_t index, number got, sum wanted, int64_t roundings)
{
    const recipe *r = &t->is;
    long double bound = (long double)roundings * test_ulp(real_arithmetic(r->dtype), 1) * wanted.magnitude;
    if (ptxelem_dtype_size(r->dtype) == 2 && roundings) bound += test_ulp(r->dtype, creall(wanted.value)) / 2;
    if (size_of(got - wanted.value) <= bound) return;
    ck_abort_msg(
        "operation %d, %s, %" PRId64 " x %" PRId64 ", batch rank %d, arrangement %d, padding %" PRId64
        ", offset %" PRId64 ", fill %d, unit %d: element %" PRId64 " is %Lg%+Lgi; expected %Lg%+Lgi within %Lg",
        r->op, ptxelem_dtype_name(r->dtype), r->rows, r->columns, r->batch_rank, r->arrangement, r->padding, r->offset,
        r->fill, r->unit_diagonal, index, creall(got), cimagl(got), creall(wanted.value), cimagl(wanted.value), bound);
}

/* A row of one entry's matrix, whatever its structure, times the vector. */
static sum row_product(const trial *t, int64_t entry, int64_t row)
{
    const recipe *r = &t->is;
    int64_t a_entry = r->shares_a && r->batch_rank ? entry / r->batch[r->batch_rank - 1] : entry;
    int64_t a_first = a_entry * r->rows * r->columns, x_first = r->shares_x ? 0 : entry * r->columns;
    sum s = {0, 0};
    for (int64_t column = 0; column < r->columns; column++) {
        number x = r->op == TRMV ? t->before[column] : get(&t->x, x_first + column);
        if (is_stored(r, row, column))
            add(&s, get(&t->a, a_first + row * r->columns + column) * x);
        else if (r->op == SYMV)
            add(&s, get(&t->a, column * r->columns + row) * x);
        else if (row == column)
            add(&s, x);
    }
    return s;
}

static void check_product(const trial *t, int64_t index)
{
    const recipe *r = &t->is;
    sum wanted = {0, 0};
    if (r->alpha != 0) wanted = row_product(t, index / r->rows, index % r->rows);
    wanted = (sum){r->alpha * wanted.value, size_of(r->alpha) * wanted.magnitude};
    if (r->beta != 0) add(&wanted, r->beta * t->before[index]);
    compare(t, index, get(t->output, index), wanted, 4 + (r->columns > MOST_ROUNDED_TERMS ? 0 : 2 * r->columns));
}

/* Substitution leaves a small residual in every row, however ill-conditioned the matrix. */
static void check_solve(const trial *t, int64_t row) { compare(t, row, t->before[row], row_product(t, 0, row), 24); }

static void check_update(const trial *t, int64_t index)
{
    const recipe *r = &t->is;
    int64_t row = index / r->columns, column = index % r->columns;
    const test_tensor *y = r->op == SYR ? &t->x : &t->y;
    bool changes = is_stored(r, row, column) && r->alpha != 0;
    sum wanted = {0, 0};
    add(&wanted, t->before[index]);
    if (changes) add(&wanted, r->alpha * get(&t->x, row) * get(y, column));
    if (changes && r->op == SYR2) add(&wanted, r->alpha * get(y, row) * get(&t->x, column));
    compare(t, index, get(&t->a, index), wanted, changes ? 2 : 0);
}

void trial_check(const trial *t)
{
    void (*check)(const trial *, int64_t) = t->is.op >= GER    ? check_update
                                            : t->is.op == TRSV ? check_solve
                                                               : check_product;
    for (int64_t i = 0; i < t->output->count; i++) check(t, i);
}
