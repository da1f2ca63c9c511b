/* The operands of one product: where their elements lie, and what they hold. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "trial.h"

enum { GUARD_BYTES = 256, POISON = 0xff, PALETTE = 512 };

position shape_of(const recipe *r, role which)
{
    return (position){{r->batch_rank > 1 ? r->batch[OUTER] : 1, r->batch_rank > 0 ? r->batch[INNER] : 1,
                       which == RIGHT ? r->k : r->m, which == LEFT ? r->k : r->n}};
}

bool advance(position *at, const int64_t *shape)
{
    for (int axis = AXES - 1; axis >= 0; at->on[axis--] = 0)
        if (++at->on[axis] < shape[axis]) return true;
    return false;
}

size_t offset_of(const operand *x, position at)
{
    int64_t offset = (int64_t)x->origin;
    for (int axis = 0; axis < AXES; axis++) offset += at.on[axis] * x->steps[axis];
    return (size_t)offset;
}

number read_element(const operand *x, const unsigned char *element)
{
    if (x->parts == 1) return test_get(x->part, element);
    long double imaginary = test_get(x->part, element + x->part_bytes);
    return CMPLXL(test_get(x->part, element), x->view.conjugate ? -imaginary : imaginary);
}

number get(const operand *x, const unsigned char *copy, position at)
{
    return read_element(x, copy + offset_of(x, at));
}

void set(operand *x, position at, number value)
{
    unsigned char *element = x->host + offset_of(x, at);
    test_set(x->part, element, creall(value));
    if (x->parts == 2) test_set(x->part, element + x->part_bytes, x->view.conjugate ? -cimagl(value) : cimagl(value));
}

static void choose_strides(int64_t *strides, const int64_t *shape, const form *f)
{
    if (f->arrangement == SCATTERED) {
        test_scatter_strides(strides, AXES, shape);
        return;
    }
    int fast = f->arrangement == BY_ROWS ? COLUMN : ROW, slow = ROW + COLUMN - fast;
    int64_t unit = 16 / (int64_t)ptxelem_dtype_size(f->dtype), ld = shape[fast] ? shape[fast] : 1;
    if (f->spacing == ALIGNED || f->spacing == STAGGERED) ld = ((ld + unit - 1) / unit + test_between(0, 1)) * unit;
    if (f->spacing == SKEWED) ld = (ld + test_between(0, 4)) | 1;
    strides[fast] = 1;
    strides[slow] = ld;
    strides[INNER] = ld * (shape[slow] + (f->spacing == TIGHT ? 0 : test_between(0, 1))) + (f->spacing == STAGGERED);
    strides[OUTER] = strides[INNER] * (shape[INNER] + (f->spacing == TIGHT ? 0 : test_between(0, 1)));
}

/* An input's allocation ends with its last element, so that reading past it is a fault. */
static void lay_out(operand *x, const recipe *r, role which)
{
    const form *f = &r->of[which];
    position whole = shape_of(r, which), seen = whole;
    int64_t size = (int64_t)ptxelem_dtype_size(f->dtype), strides[AXES], lowest = 0, highest = 0;
    x->part = test_part(f->dtype);
    x->parts = is_complex(f->dtype) ? 2 : 1;
    x->part_bytes = size / x->parts;
    for (int axis = 0; axis < AXES; axis++) x->shape[axis] = f->shared_axes >> axis & 1 ? 1 : whole.on[axis];
    choose_strides(strides, x->shape, f);

    for (int axis = 0; axis < AXES; axis++) {
        bool is_shared = f->shared_axes >> axis & 1;
        if (is_shared) *(f->has_zero_strides ? &strides[axis] : &seen.on[axis]) = !f->has_zero_strides;
        x->steps[axis] = is_shared ? 0 : strides[axis] * size;
        if (x->shape[axis]) *(strides[axis] < 0 ? &lowest : &highest) += (x->shape[axis] - 1) * x->steps[axis];
    }
    int first = f->has_array ? ROW : ROW - r->batch_rank;
    int needed = which <= BEFORE ? first : which <= RIGHT || f->has_array ? ROW : AXES;
    if ((which == A_SCALE || which == B_SCALE) && f->shared_axes != ALL_AXES) needed = ROW;
    while (first < needed && !f->has_zero_strides && f->shared_axes >> first & 1) first++;
    x->view = ptxelem_strided(NULL, f->dtype, AXES - first, seen.on + first, strides + first);
    x->view.conjugate = f->conjugate;

    int64_t guard = which <= BEFORE ? GUARD_BYTES : 0, skew = f->spacing == SKEWED ? test_between(0, 1) * 2 + 1 : 0;
    x->origin = (size_t)(guard + skew * size - lowest);
    x->bytes = x->origin + (size_t)(highest + size + guard);
}

void product_lay_out(product *p, const recipe *r)
{
    *p = (product){.is = *r};
    for (role which = 0; which < ROLES; which++) {
        if (!r->of[which].dtype) continue;
        lay_out(&p->x[which], r, which);
        if (r->of[which].is_immediate) p->x[which].view = ptxelem_real(1);
    }
}

static int64_t count_of(const operand *x)
{
    return x->shape[OUTER] * x->shape[INNER] * x->shape[ROW] * x->shape[COLUMN];
}

static long double draw_value(const recipe *r, role which)
{
    long double sign = chance(50) ? 1 : -1;
    bool is_exact = r->data <= SPECIAL || r->data == LOPSIDED;
    if (which >= A_SCALE) return is_exact ? ldexpl(sign, (int)test_between(-2, 1)) : sign * test_uniform(0.5, 2);
    int reach = ptxelem_dtype_size(r->of[which].dtype) == 1 || r->of[which].dtype == PTXELEM_F16 ? 5 : 20;
    switch (r->data) {
    case UNIFORM: return test_uniform(-1, 1);
    case POSITIVE: return test_uniform(0, 1);
    case WIDE: return ldexpl(sign * test_uniform(1, 2), (int)test_between(-reach, reach));
    case LOPSIDED: return 1;
    default: return (long double)test_between(-3, 3);
    }
}

/* As many of 1 as of -1, and so many zeros that a sum has about 256 terms that are not. */
static long double sparse_value(const recipe *r, uint64_t colour)
{
    if ((double)(colour - colour % 2) * sqrt((double)r->k) >= 16 * PALETTE) return 0;
    return colour % 2 ? -1 : 1;
}

/* Rounding a value takes long, so the elements are drawn from a few that are rounded once. */
static void fill(operand *x, const recipe *r, role which)
{
    uint64_t palette[PALETTE], colours = count_of(x) == 1 ? 2 : PALETTE;
    for (uint64_t i = 0; i < colours; i++) {
        long double value = r->data == SPARSE ? sparse_value(r, i) : draw_value(r, which);
        test_set(x->part, &palette[i], ldexpl(value, r->of[which].exponent));
    }
    position at = {0}, rows = {{x->shape[OUTER], x->shape[INNER], x->shape[ROW], 1}};
    do {
        unsigned char *element = x->host + offset_of(x, at);
        for (int64_t column = 0; column < x->shape[COLUMN]; column++, element += x->steps[COLUMN])
            for (int64_t part = 0; part < x->parts; part++)
                test_copy(element + part * x->part_bytes, &palette[test_bits() & (colours - 1)], (size_t)x->part_bytes);
    } while (advance(&at, rows.on));
}

/* Half of them at the end of an axis, where a tile's padding begins. */
static void plant_specials(operand *x)
{
    for (int i = 0; i < 3; i++) {
        position at;
        for (int axis = 0; axis < AXES; axis++)
            at.on[axis] = chance(50) ? x->shape[axis] - 1 : test_between(0, x->shape[axis] - 1);
        set(x, at, x->parts == 2 || i == 0 ? NAN : chance(50) ? INFINITY : -INFINITY);
    }
}

static void plant_large_terms(operand *x, int k_axis)
{
    position at = {0};
    do {
        if (at.on[k_axis] == 0) set(x, at, 128);
    } while (advance(&at, x->shape));
}

static bool is_read(const recipe *r, role which)
{
    if (which == LEFT || which == RIGHT) return r->alpha != 0;
    if (which == OUT) return r->beta != 0 && !r->of[ADDEND].dtype;
    return which == ADDEND ? r->beta != 0 : which != BEFORE;
}

void product_fill(product *p)
{
    const recipe *r = &p->is;
    for (role which = 0; which < ROLES; which++) {
        operand *x = &p->x[which];
        if (!r->of[which].dtype) continue;
        x->host = memset(malloc(x->bytes), POISON, x->bytes);
        if (which >= ALPHA)
            set(x, (position){0}, which == ALPHA ? r->alpha : r->beta);
        else if (is_read(r, which) && count_of(x) > 0)
            fill(x, r, which);
        if (!r->of[which].is_immediate) continue;
        number value = get(x, x->host, (position){0});
        double real = (double)creall(value), imaginary = (double)cimagl(value);
        x->view = imaginary != 0 ? ptxelem_complex(real, imaginary) : ptxelem_real(real);
    }
    for (role which = LEFT; which <= RIGHT; which++) {
        if (count_of(&p->x[which]) == 0) continue;
        if (r->data == SPECIAL) plant_specials(&p->x[which]);
        if (r->data == LOPSIDED) plant_large_terms(&p->x[which], which == LEFT ? COLUMN : ROW);
    }
}
