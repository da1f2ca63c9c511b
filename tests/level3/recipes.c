#include "trial.h"

const struct test_suite test_suite = {.name = "level3"};

const ptxelem_dtype types[4] = {PTXELEM_F16, PTXELEM_BF16, PTXELEM_F32, PTXELEM_F64};

bool chance(int percent) { return test_between(0, 99) < percent; }

bool is_update(routine which) { return which == SYRK || which == SYR2K; }

recipe plain(routine which, ptxelem_dtype dtype, int64_t order, int64_t other)
{
    return (recipe){which, dtype, order, other, {1, 1}, PTXELEM_LEFT, PTXELEM_LOWER, .alpha = 1};
}

void draw_structure(recipe *r)
{
    r->side = chance(50) ? PTXELEM_LEFT : PTXELEM_RIGHT;
    r->fill = r->routine != TRMM && chance(15) ? PTXELEM_FULL : chance(50) ? PTXELEM_UPPER : PTXELEM_LOWER;
    r->has_unit_diagonal = r->routine == TRMM && chance(50);
}

void draw_layouts(recipe *r)
{
    for (form *f = r->of; f < r->of + MATRICES; f++) {
        f->arrangement = chance(10) ? SCATTERED : chance(50) ? BY_ROWS : BY_COLUMNS;
        f->is_skewed = chance(25);
    }
}

void draw_batch(recipe *r)
{
    r->batch[0] = test_between(1, 2);
    r->batch[1] = test_between(2, 3);
    for (role x = A; x < MATRICES; x++) r->of[x].shared_axes = chance(50) ? 0 : (int)test_between(1, 3);
}

void draw_scalars(recipe *r)
{
    r->alpha = chance(5) ? 0 : chance(50) ? 1 : -0.75;
    r->beta = r->routine == TRMM || chance(40) ? 0 : chance(50) ? 1 : 1.5;
    r->has_device_scalars = chance(40);
}
