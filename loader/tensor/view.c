/* The public helpers that make and reshape views. */
#include <string.h>

#include "tensor/dtype.h"
#include "tensor/invalid.h"

static ptxelem_tensor invalid(pxe_cause cause, int64_t given, int64_t expected)
{
    return pxe_invalid_view((pxe_defect){cause, given, expected});
}

/* A copy of a view in memory, or the invalid view that says why not. */
static ptxelem_tensor checked(const ptxelem_tensor *x)
{
    if (!x) return invalid(PXE_NULL_ARGUMENT, 0, 0);
    pxe_span span;
    pxe_defect defect = pxe_measure(&span, x);
    return defect.cause == PXE_VALID ? *x : pxe_invalid_view(defect);
}

static int64_t element_count(const ptxelem_tensor *valid)
{
    pxe_span span = {0};
    pxe_measure(&span, valid);
    return span.count;
}

/* Strides of empty views and of extent-1 axes can be anything, so arithmetic on strides wraps. */
static int64_t times(int64_t a, int64_t b) { return (int64_t)((uint64_t)a * (uint64_t)b); }

static void advance(ptxelem_tensor *view, int axis, int64_t index)
{
    int64_t bytes = times(times(index, view->strides[axis]), pxe_dtypes[view->dtype].size);
    if (view->data) view->data = (void *)((uintptr_t)view->data + (uintptr_t)bytes);
}

/* `base` with another shape, and strides of 0. */
static ptxelem_tensor with_shape(ptxelem_tensor base, int rank, const int64_t *shape)
{
    if (base.kind == PTXELEM_INVALID) return base;
    if (rank < 0 || rank > PTXELEM_MAX_RANK) return invalid(PXE_BAD_RANK, rank, PTXELEM_MAX_RANK);
    if (rank > 0 && !shape) return invalid(PXE_NULL_ARGUMENT, 0, 0);
    base.rank = rank;
    memset(base.strides, 0, sizeof base.strides);
    for (int axis = 0; axis < PTXELEM_MAX_RANK; axis++) base.shape[axis] = axis < rank ? shape[axis] : 0;
    return base;
}

static ptxelem_tensor shaped(const void *data, ptxelem_dtype dtype, int rank, const int64_t *shape)
{
    return with_shape((ptxelem_tensor){.data = (void *)data, .dtype = (int32_t)dtype}, rank, shape);
}

ptxelem_tensor ptxelem_dense(const void *data, ptxelem_dtype dtype, int rank, const int64_t *shape)
{
    ptxelem_tensor view = shaped(data, dtype, rank, shape);
    int64_t stride = 1;
    for (int axis = view.rank - 1; axis >= 0; axis--) {
        view.strides[axis] = stride;
        stride = times(stride, view.shape[axis]);
    }
    return checked(&view);
}

ptxelem_tensor ptxelem_strided(const void *data, ptxelem_dtype dtype, int rank, const int64_t *shape,
                               const int64_t *strides)
{
    ptxelem_tensor view = shaped(data, dtype, rank, shape);
    if (view.kind == PTXELEM_INVALID) return view;
    if (rank > 0 && !strides) return invalid(PXE_NULL_ARGUMENT, 0, 0);
    for (int axis = 0; axis < rank; axis++) view.strides[axis] = strides[axis];
    return checked(&view);
}

ptxelem_tensor ptxelem_vector(const void *lowest, ptxelem_dtype dtype, int64_t n, int64_t inc)
{
    ptxelem_tensor view = ptxelem_strided(lowest, dtype, 1, &n, &inc);
    if (view.kind == PTXELEM_MEMORY && inc < 0 && n > 0) advance(&view, 0, 1 - n);
    return view;
}

ptxelem_tensor ptxelem_matrix(const void *data, ptxelem_dtype dtype, int64_t rows, int64_t cols, int64_t ld,
                              ptxelem_order order)
{
    if ((unsigned)order > PTXELEM_COLUMN_MAJOR) return invalid(PXE_BAD_CHOICE, order, PTXELEM_COLUMN_MAJOR);
    bool by_rows = order == PTXELEM_ROW_MAJOR;
    int64_t line = by_rows ? cols : rows;
    if (ld < line) return invalid(PXE_SMALL_LEADING_DIMENSION, ld, line);
    return ptxelem_strided(data, dtype, 2, (int64_t[]){rows, cols}, (int64_t[]){by_rows ? ld : 1, by_rows ? 1 : ld});
}

ptxelem_tensor ptxelem_real(double value)
{
    return (ptxelem_tensor){.kind = PTXELEM_IMMEDIATE, .dtype = PTXELEM_F64, .as.real = {value, 0}};
}

ptxelem_tensor ptxelem_complex(double real, double imaginary)
{
    return (ptxelem_tensor){.kind = PTXELEM_IMMEDIATE, .dtype = PTXELEM_C128, .as.real = {real, imaginary}};
}

ptxelem_tensor ptxelem_integer(int64_t value)
{
    return (ptxelem_tensor){.kind = PTXELEM_IMMEDIATE, .dtype = PTXELEM_I64, .as.integer = value};
}

ptxelem_tensor ptxelem_unsigned(uint64_t value)
{
    return (ptxelem_tensor){.kind = PTXELEM_IMMEDIATE, .dtype = PTXELEM_U64, .as.natural = value};
}

ptxelem_tensor ptxelem_list(const ptxelem_tensor *items, int64_t count)
{
    return (ptxelem_tensor){.kind = PTXELEM_LIST, .as.list = {items, count}};
}

ptxelem_tensor ptxelem_bounded(const ptxelem_tensor *x, const void *buffer, size_t bytes)
{
    ptxelem_tensor view = checked(x);
    view.buffer = buffer;
    view.buffer_bytes = bytes;
    return view;
}

ptxelem_tensor ptxelem_conjugate(const ptxelem_tensor *x)
{
    ptxelem_tensor view = x && x->kind == PTXELEM_IMMEDIATE ? *x : checked(x);
    view.conjugate = !view.conjugate;
    return view;
}

ptxelem_tensor ptxelem_permute(const ptxelem_tensor *x, const int *axes)
{
    ptxelem_tensor view = checked(x);
    if (view.rank > 0 && !axes) return invalid(PXE_NULL_ARGUMENT, 0, 0);
    bool taken[PTXELEM_MAX_RANK] = {false};
    for (int to = 0; to < view.rank; to++) {
        if (axes[to] < -view.rank || axes[to] >= view.rank) return invalid(PXE_BAD_AXIS, axes[to], view.rank);
        int from = (axes[to] + view.rank) % view.rank;
        if (taken[from]) return invalid(PXE_REPEATED_AXIS, from, 0);
        taken[from] = true;
        view.shape[to] = x->shape[from];
        view.strides[to] = x->strides[from];
        bool swaps_triangles = to == view.rank - 2 && from == view.rank - 1;
        if (swaps_triangles && view.fill != PTXELEM_FULL)
            view.fill = view.fill == PTXELEM_UPPER ? PTXELEM_LOWER : PTXELEM_UPPER;
    }
    return view;
}

ptxelem_tensor ptxelem_transpose(const ptxelem_tensor *x, ptxelem_transposition how)
{
    ptxelem_tensor view = checked(x);
    if (view.kind == PTXELEM_INVALID || how == PTXELEM_NO_TRANSPOSE) return view;
    if ((unsigned)how > PTXELEM_CONJUGATE_TRANSPOSE) return invalid(PXE_BAD_CHOICE, how, PTXELEM_CONJUGATE_TRANSPOSE);
    if (view.rank < 2) return invalid(PXE_NOT_A_MATRIX, view.rank, 2);
    if (how == PTXELEM_CONJUGATE_TRANSPOSE) view.conjugate = !view.conjugate;

    int axes[PTXELEM_MAX_RANK];
    for (int axis = 0; axis < view.rank; axis++) axes[axis] = axis;
    axes[view.rank - 2] = -1;
    axes[view.rank - 1] = -2;
    return ptxelem_permute(&view, axes);
}

ptxelem_tensor ptxelem_slice(const ptxelem_tensor *x, int axis, int64_t start, int64_t stop, int64_t step)
{
    ptxelem_tensor view = checked(x);
    if (view.kind == PTXELEM_INVALID) return view;
    if (axis < -view.rank || axis >= view.rank) return invalid(PXE_BAD_AXIS, axis, view.rank);
    if (step == 0) return invalid(PXE_ZERO_STEP, 0, 1);
    if (axis < 0) axis += view.rank;

    int64_t extent = view.shape[axis];
    int64_t lowest = step > 0 ? 0 : -1, highest = extent + lowest;
    if (start < lowest || start > highest) return invalid(PXE_BAD_START, start, extent);
    if (stop < lowest || stop > highest) return invalid(PXE_BAD_STOP, stop, extent);
    if (step > 0)
        view.shape[axis] = stop > start ? (stop - start - 1) / step + 1 : 0;
    else
        view.shape[axis] = stop < start ? (stop - start + 1) / step + 1 : 0;
    if (view.shape[axis] > 0) advance(&view, axis, start);
    view.strides[axis] = times(view.strides[axis], step);
    return view;
}

/* Replaces the first extent of -1 by what gives `count` elements, if any does. */
static void infer_extent(ptxelem_tensor *view, int64_t count)
{
    for (int axis = 0; axis < view->rank; axis++) {
        if (view->shape[axis] != -1) continue;
        view->shape[axis] = 1;
        int64_t others = element_count(view);
        if (others > 0 && count % others == 0) view->shape[axis] = count / others;
        return;
    }
}

ptxelem_tensor ptxelem_reshape(const ptxelem_tensor *x, int rank, const int64_t *shape)
{
    ptxelem_tensor view = with_shape(checked(x), rank, shape);
    if (view.kind == PTXELEM_INVALID) return view;
    int64_t count = element_count(x);
    infer_extent(&view, count);
    view = checked(&view);
    if (view.kind == PTXELEM_INVALID) return view;
    if (element_count(&view) != count) return invalid(PXE_RESHAPE_COUNT, element_count(&view), count);
    if (count == 0) return view;

    /* From the last axis up, deal out runs of x. A new axis that outgrows the run needs x's next axis to continue it.
     */
    int from = x->rank;
    int64_t run = 1, stride = 1;
    for (int to = rank - 1; to >= 0; to--) {
        while (run % view.shape[to] != 0) {
            if (x->shape[--from] == 1) continue;
            if (run == 1) stride = x->strides[from];
            if (x->strides[from] != run * stride)
                return invalid(PXE_RESHAPE_NEEDS_COPY, x->strides[from], run * stride);
            run *= x->shape[from];
        }
        view.strides[to] = stride;
        stride *= view.shape[to];
        run /= view.shape[to];
    }
    return view;
}

ptxelem_tensor ptxelem_broadcast(const ptxelem_tensor *x, int rank, const int64_t *shape)
{
    if (x && x->kind == PTXELEM_IMMEDIATE) return *x; /* it already stands for any shape */
    ptxelem_tensor view = with_shape(checked(x), rank, shape);
    if (view.kind == PTXELEM_INVALID) return view;
    if (rank < x->rank) return invalid(PXE_BROADCAST_RANK, rank, x->rank);
    for (int from = 0, to = rank - x->rank; to < rank; from++, to++) {
        if (x->shape[from] == 1) continue;
        if (x->shape[from] != view.shape[to]) return invalid(PXE_BROADCAST_EXTENT, x->shape[from], view.shape[to]);
        view.strides[to] = x->strides[from];
    }
    return checked(&view);
}

ptxelem_tensor ptxelem_diagonal(const ptxelem_tensor *x, int64_t offset)
{
    ptxelem_tensor view = checked(x);
    if (view.kind == PTXELEM_INVALID) return view;
    if (view.rank < 2) return invalid(PXE_NOT_A_MATRIX, view.rank, 2);

    int row = view.rank - 2, col = view.rank - 1;
    int64_t rows = view.shape[row] + (offset < 0 ? offset : 0), cols = view.shape[col] - (offset > 0 ? offset : 0);
    int64_t length = rows < cols ? rows : cols;
    if (length > 0) advance(&view, offset < 0 ? row : col, offset < 0 ? -offset : offset);
    view.shape[row] = length > 0 ? length : 0;
    view.strides[row] = (int64_t)((uint64_t)view.strides[row] + (uint64_t)view.strides[col]);
    view.shape[col] = view.strides[col] = 0;
    view.rank--;
    view.fill = PTXELEM_FULL;
    return view;
}

int64_t ptxelem_required_span(const ptxelem_tensor *x)
{
    if (x && x->kind == PTXELEM_IMMEDIATE) return 0;
    pxe_span span;
    return pxe_measure(&span, x).cause == PXE_VALID ? span.high - span.low : -1;
}
