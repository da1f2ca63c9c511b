/* Bringing a matrix and its vectors into the form that the kernels stream. */
#include <stdlib.h>

#include "level2/level2.h"

/* Further from the diagonal than any element of a task. */
enum { UNBOUNDED = 1 << 30 };

/* How far apart an axis puts neighbouring elements. One that never moves is the worst to stream along. */
static int64_t spread(int64_t extent, int64_t stride) { return extent > 1 && stride ? llabs(stride) : INT64_MAX; }

pxe_level2_form pxe_level2_form_of(const ptxelem_tensor *a, ptxelem_triangle fill)
{
    const int64_t *shape = a->shape + a->rank - 2, *strides = a->strides + a->rank - 2;
    int64_t size = pxe_dtypes[a->dtype].size;
    int inner = spread(shape[1], strides[1]) <= spread(shape[0], strides[0]), outer = !inner;
    pxe_level2_form form = {.dtype = a->dtype, .address = (uintptr_t)a->data, .lines_are_rows = inner};
    pxe_level2_matrix *m = &form.matrix;
    m->lines = shape[outer];
    m->columns = shape[inner];
    if (m->lines && m->columns) {
        m->pitch = m->lines > 1 ? strides[outer] * size : 0;
        m->step = m->columns > 1 ? strides[inner] * size : size;
    }
    if (fill != PTXELEM_FULL) m->side = (fill == PTXELEM_LOWER) == form.lines_are_rows ? 1 : -1;

    if (m->step < 0) {
        form.is_reversed = true;
        form.address += (uint64_t)((m->lines - 1) * m->pitch + (m->columns - 1) * m->step);
        m->pitch = -m->pitch;
        m->step = -m->step;
        m->side = -m->side;
    }
    int32_t left_out = a->unit_diagonal != 0;
    m->below = m->side < 0 ? left_out : -UNBOUNDED;
    m->above = m->side > 0 ? 1 - left_out : UNBOUNDED;
    m->is_wide = m->step == size && (form.address | (uint64_t)m->pitch) % PXE_LEVEL2_VECTOR_BYTES == 0;
    return form;
}

pxe_level2_vector pxe_level2_vector_of(const ptxelem_tensor *x, bool is_reversed)
{
    int64_t n = x->shape[x->rank - 1], size = pxe_dtypes[x->dtype].size;
    int64_t stride = n > 1 ? x->strides[x->rank - 1] * size : size;
    if (!is_reversed) return (pxe_level2_vector){(uintptr_t)x->data, stride};
    return (pxe_level2_vector){(uintptr_t)x->data + (uint64_t)((n - 1) * stride), -stride};
}
