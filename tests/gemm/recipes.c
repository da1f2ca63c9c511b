/* Making recipes, and putting them into words. */
#include <inttypes.h>

#include "trial.h"

const char *const role_names[ROLES] = {"d",       "before",  "a",       "b",     "c",   "bias",
                                       "a_scale", "b_scale", "d_scale", "alpha", "beta"};

bool is_complex(ptxelem_dtype dtype) { return test_part(dtype) != dtype; }

ptxelem_dtype summed_in(ptxelem_dtype input) { return ptxelem_dtype_size(input) < 4 ? PTXELEM_F32 : input; }

bool chance(int percent) { return test_between(0, 99) < percent; }

recipe plain(ptxelem_dtype input, int64_t m, int64_t n, int64_t k)
{
    recipe r = {.m = m, .n = n, .k = k, .alpha = 1, .seed = test_bits()};
    r.of[LEFT].dtype = r.of[RIGHT].dtype = input;
    r.of[OUT].dtype = ptxelem_dtype_size(input) == 1 ? PTXELEM_BF16 : input;
    return r;
}

void add_scalar(recipe *r, role which, bool is_immediate)
{
    r->of[which] =
        (form){summed_in(r->of[LEFT].dtype), .spacing = SKEWED, .shared_axes = ALL_AXES, .is_immediate = is_immediate};
    r->of[which].conjugate = is_complex(r->of[which].dtype) && chance(30);
}

static void draw_layout(form *f)
{
    f->arrangement = chance(10) ? SCATTERED : (arrangement)test_between(BY_ROWS, BY_COLUMNS);
    f->spacing = chance(50) ? ALIGNED : (spacing)test_between(TIGHT, SKEWED);
    f->conjugate = is_complex(f->dtype) && chance(40);
}

void draw_layouts(recipe *r)
{
    draw_layout(&r->of[OUT]);
    draw_layout(&r->of[LEFT]);
    draw_layout(&r->of[RIGHT]);
}

static void draw_sharing(form *f, int among)
{
    f->shared_axes |= chance(50) ? (int)test_between(0, ALL_AXES) & among : 0;
    f->has_zero_strides = chance(30);
}

void draw_batch(recipe *r)
{
    r->batch_rank = (int)test_between(1, 2);
    r->batch[OUTER] = test_between(1, 2);
    r->batch[INNER] = test_between(2, 3);
    draw_sharing(&r->of[LEFT], BATCH_AXES);
    draw_sharing(&r->of[RIGHT], BATCH_AXES);
}

/* The first three are those that c and bias may have. */
static ptxelem_dtype draw_type(const recipe *r, bool is_output)
{
    static const ptxelem_dtype types[] = {PTXELEM_F16, PTXELEM_BF16, PTXELEM_F32, PTXELEM_E4M3, PTXELEM_E5M2};
    ptxelem_dtype sum = summed_in(r->of[LEFT].dtype);
    if (sum != PTXELEM_F32) return sum;
    return chance(40) ? r->of[OUT].dtype : types[test_between(0, is_output ? 4 : 2)];
}

/* Often laid out like d, which is what the fast paths expect. */
static void draw_beside_d(recipe *r, role which)
{
    form *f = &r->of[which];
    ptxelem_dtype dtype = draw_type(r, which == BEFORE);
    *f = r->of[OUT];
    f->dtype = which != BEFORE && ptxelem_dtype_size(dtype) == 1 ? PTXELEM_F32 : dtype;
    if (chance(40)) draw_layout(f);
}

static void draw_scale(recipe *r, role which, int axis)
{
    form *f = &r->of[which];
    bool is_vector = chance(60) && !is_complex(r->of[LEFT].dtype);
    add_scalar(r, which, !is_vector && chance(50));
    if (!is_vector) return;
    f->shared_axes = (chance(50) ? ALL_AXES : ALL_AXES & ~BATCH_AXES) & ~(1 << axis);
    draw_layout(f);
    if (chance(50)) f->spacing = TIGHT;
}

/* Eighths, so that integers stay exact. */
static number draw_factor(const recipe *r)
{
    long double real = (long double)(2 * test_between(-6, 5) + 1) / 8;
    return is_complex(r->of[LEFT].dtype) && chance(70) ? CMPLXL(real, (long double)test_between(-8, 8) / 8) : real;
}

void draw_epilogue(recipe *r)
{
    r->of[OUT].dtype = draw_type(r, true);
    if (chance(60)) {
        add_scalar(r, ALPHA, chance(50));
        r->alpha = chance(6) ? 0 : draw_factor(r);
    }
    if (chance(50)) {
        add_scalar(r, BETA, chance(50));
        r->beta = chance(20) ? 0 : chance(20) ? 1 : draw_factor(r);
        if (chance(50) || ptxelem_dtype_size(r->of[OUT].dtype) == 1) draw_beside_d(r, ADDEND);
        if (chance(40)) draw_sharing(&r->of[ADDEND], ALL_AXES);
    }
    if (chance(50)) {
        draw_beside_d(r, BIAS);
        r->of[BIAS].shared_axes = chance(80) ? ALL_AXES & ~(1 << test_between(ROW, COLUMN)) : 0;
        if (!r->of[BIAS].shared_axes) draw_sharing(&r->of[BIAS], ALL_AXES);
        if (chance(50)) r->of[BIAS].spacing = TIGHT;
    }
    if (chance(25)) draw_beside_d(r, BEFORE);
    if (chance(30)) draw_scale(r, A_SCALE, ROW);
    if (chance(30)) draw_scale(r, B_SCALE, COLUMN);
    if (chance(25)) add_scalar(r, D_SCALE, chance(50));
    if (chance(50) && !is_complex(r->of[LEFT].dtype))
        r->activation = (ptxelem_activation)test_between(PTXELEM_RELU, PTXELEM_GELU_TANH);
}

void draw_data(recipe *r)
{
    static const data kinds[] = {INTEGERS, INTEGERS, INTEGERS, INTEGERS, UNIFORM, UNIFORM, SPECIAL, WIDE};
    r->data = kinds[test_between(0, COUNT(kinds) - 1)];
    if (r->data == SPECIAL && r->activation > PTXELEM_RELU) r->activation = PTXELEM_RELU;
}

/* After the rest, since an operand with an array is a whole matrix. */
void draw_arrays(recipe *r)
{
    r->is_indirect = true;
    r->batch_rank = 1;
    r->batch[INNER] = test_between(1, 4);
    static const role roles[] = {OUT, LEFT, RIGHT, ADDEND};
    for (int i = 0; i < COUNT(roles); i++) {
        form *f = &r->of[roles[i]];
        f->has_array = f->dtype && chance(75);
        if (f->has_array) f->shared_axes &= BATCH_AXES;
        if (f->has_array && f->spacing == ALIGNED && chance(30)) f->spacing = STAGGERED;
    }
}

void shrink(recipe *r)
{
    r->m = chance(5) ? 0 : test_between(1, r->m);
    if (chance(50)) r->n = test_between(1, r->n);
    if (chance(50)) r->k = chance(10) ? 0 : test_between(1, r->k);
}

static void describe_form(FILE *to, const recipe *r, role which)
{
    static const char *const arrangements[] = {"by rows", "by columns", "scattered"};
    static const char *const spacings[] = {"aligned", "tight", "skewed", "staggered"};
    const form *f = &r->of[which];
    fprintf(to, "; %s %s", role_names[which], ptxelem_dtype_name(f->dtype));
    if (which >= ALPHA) {
        number value = which == ALPHA ? r->alpha : r->beta;
        fprintf(to, cimagl(value) != 0 ? " %Lg%+Lgi" : " %Lg", creall(value), cimagl(value));
    }
    if (f->shared_axes == ALL_AXES && !f->has_zero_strides) {
        fputs(f->is_immediate ? " immediate" : " in memory", to);
        return;
    }
    fprintf(to, " %s %s", arrangements[f->arrangement], spacings[f->spacing]);
    for (int axis = ROW - r->batch_rank; axis < AXES; axis++)
        if (f->shared_axes >> axis & 1) fprintf(to, " shared(%d)", axis - AXES);
    if (f->conjugate) fputs(" conjugate", to);
    if (f->has_array) fputs(" by array", to);
    if (f->exponent) fprintf(to, " times 2^%d", f->exponent);
}

void describe(FILE *to, const recipe *r)
{
    static const char *const kinds[] = {"integer", "sparse", "special", "uniform", "positive", "wide", "lopsided"};
    fprintf(to, "m %" PRId64 " n %" PRId64 " k %" PRId64, r->m, r->n, r->k);
    for (int axis = ROW - r->batch_rank; axis < ROW; axis++) fprintf(to, " batch %" PRId64, r->batch[axis]);
    fprintf(to, ", %s data", kinds[r->data]);
    const struct {
        const char *name;
        int value;
    } settings[] = {{"group", r->group},         {"indirect", r->is_indirect},  {"activation", r->activation},
                    {"splits", r->force.splits}, {"cluster", r->force.cluster}, {"transposed", r->force.is_transposed},
                    {"math", r->math},           {"workspace", r->workspace},   {"portable", r->portable},
                    {"captured", r->captures}};
    for (int i = 0; i < COUNT(settings); i++)
        if (settings[i].value) fprintf(to, ", %s %d", settings[i].name, settings[i].value);
    for (role which = 0; which < ROLES; which++)
        if (r->of[which].dtype) describe_form(to, r, which);
}
