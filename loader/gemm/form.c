#include "gemm/form.h"

#include <inttypes.h>
#include <stdlib.h>

#define SWAP(type, x, y)                                                                                               \
    do {                                                                                                               \
        type held = (x);                                                                                               \
        (x) = (y);                                                                                                     \
        (y) = held;                                                                                                    \
    } while (0)

ptxelem_status pxe_gemm_each_piece(pxe_sink *sink, const pxe_gemm_call *call, pxe_gemm_visitor *visit,
                                   const void *context)
{
    const pxe_layout *batch = &call->batch;
    int axes[2] = {0, -1};
    for (int axis = 1; axis < batch->rank; axis++) {
        bool replaces_inner = axes[1] >= 0 && batch->extents[axes[0]] < batch->extents[axes[1]];
        if (axes[1] >= 0 && batch->extents[axis] <= batch->extents[axes[!replaces_inner]]) continue;
        if (replaces_inner) axes[0] = axes[1];
        axes[1] = axis;
    }
    int64_t inner = batch->extents[axes[0]], outer = axes[1] < 0 ? 1 : batch->extents[axes[1]];
    if (inner * outer > INT32_MAX)
        return pxe_refuse(PTXELEM_REASON_SIZE_OVERFLOW, "d", inner * outer, INT32_MAX,
                          "d is a batch of %" PRId64 " matrices; the limit is %d", inner * outer, INT32_MAX);

    pxe_gemm_problem p = call->problem;
    p.inner = (uint32_t)inner;
    p.outer = (uint32_t)outer;
    for (int64_t piece = 0, pieces = pxe_layout_count(batch) / (inner * outer); piece < pieces; piece++) {
        for (int slot = 0; slot < PXE_GEMM_MATRICES; slot++) {
            const pxe_strides *from = &batch->operands[slot];
            pxe_gemm_matrix *x = pxe_gemm_matrix_at(&p, slot);
            x->address = from->address;
            for (int i = 0; i < 2; i++) x->batch_strides[i] = axes[i] < 0 ? 0 : from->strides[axes[i]];
            for (int64_t axis = 0, rest = piece; rest; axis++) {
                if (axis == axes[0] || axis == axes[1]) continue;
                x->address += (uint64_t)(rest % batch->extents[axis] * from->strides[axis]);
                rest /= batch->extents[axis];
            }
        }
        PXE_TRY(visit(sink, &p, context));
    }
    return PTXELEM_OK;
}

void pxe_gemm_transpose(pxe_gemm_problem *p)
{
    SWAP(uint32_t, p->m, p->n);
    SWAP(pxe_gemm_matrix, p->a, p->b);
    for (int slot = 2; slot < PXE_GEMM_MATRICES; slot++) {
        pxe_gemm_matrix *x = pxe_gemm_matrix_at(p, slot);
        SWAP(int64_t, x->row_stride, x->column_stride);
    }
    int64_t below = p->below;
    p->below = p->above == INT32_MAX ? INT32_MIN : 1 - p->above;
    p->above = below == INT32_MIN ? INT32_MAX : (int32_t)(1 - below);
}

/* Entries that share b, and follow each other like rows in everything else, are more rows of one product. */
static void fold_into_rows(pxe_gemm_problem *p, int axis)
{
    uint32_t *extent = axis ? &p->outer : &p->inner;
    bool is_full = p->below == INT32_MIN && p->above == INT32_MAX && !p->a.fill;
    if (p->a.relation) return; /* either may stand in for the other, so they must keep their shapes */
    if (*extent == 1 || p->b.batch_strides[axis] || !is_full || (int64_t)p->m * *extent > PXE_GEMM_MAX_EXTENT) return;
    for (int slot = 0; slot < PXE_GEMM_MATRICES; slot++) {
        const pxe_gemm_matrix *x = pxe_gemm_matrix_at(p, slot);
        if (x != &p->b && (x->is_indirect || (p->m > 1 && x->batch_strides[axis] != x->row_stride * p->m))) return;
    }
    for (int slot = 0; slot < PXE_GEMM_MATRICES; slot++) {
        pxe_gemm_matrix *x = pxe_gemm_matrix_at(p, slot);
        if (x != &p->b && p->m == 1) x->row_stride = x->batch_strides[axis];
        x->batch_strides[axis] = 0;
    }
    p->m *= *extent;
    *extent = 1;
}

/* An axis that never moves is the contiguous one, unless the other is; then it is a whole number of vectors. */
static void choose_idle_strides(pxe_gemm_matrix *x, int64_t rows, int64_t columns)
{
    int64_t size = pxe_dtypes[x->dtype].size;
    if (columns == 1)
        x->column_stride = rows > 1 && x->row_stride == size ? pxe_round_up(rows * size, PXE_GEMM_VECTOR_BYTES) : size;
    if (rows == 1)
        x->row_stride = x->column_stride == size ? pxe_round_up(columns * size, PXE_GEMM_VECTOR_BYTES) : size;
}

void pxe_gemm_normalise(pxe_gemm_problem *p)
{
    for (int side = 0; side < 2 && (p->inner > 1 || p->outer > 1 || side); side++) {
        fold_into_rows(p, 0);
        fold_into_rows(p, 1);
        pxe_gemm_transpose(p);
    }
    choose_idle_strides(&p->a, p->m, p->k);
    choose_idle_strides(&p->b, p->n, p->k);
    choose_idle_strides(&p->d, p->m, p->n);
}

static int64_t spread(int64_t stride) { return stride ? llabs(stride) : INT64_MAX; }

bool pxe_gemm_is_across(const pxe_gemm_matrix *x) { return spread(x->row_stride) < spread(x->column_stride); }

bool pxe_gemm_is_aligned(const pxe_gemm_matrix *x, int64_t rows, int64_t columns)
{
    bool is_across = pxe_gemm_is_across(x);
    int64_t step = is_across ? x->row_stride : x->column_stride, pitch = is_across ? x->column_stride : x->row_stride;
    if (step != pxe_dtypes[x->dtype].size || pitch < step * (is_across ? rows : columns)) return false;
    int64_t batch = x->is_indirect ? 0 : x->batch_strides[0] | x->batch_strides[1] | (int64_t)x->address;
    return batch >= 0 && (batch | pitch) % PXE_GEMM_VECTOR_BYTES == 0;
}

uint8_t pxe_gemm_fill_of_d(const pxe_gemm_problem *p)
{
    if (p->m != p->n) return PTXELEM_FULL;
    if (p->below == 0 && p->above == INT32_MAX) return PTXELEM_UPPER;
    return p->below == INT32_MIN && p->above == 1 ? PTXELEM_LOWER : PTXELEM_FULL;
}

ptxelem_tensor pxe_gemm_view_of(const pxe_gemm_problem *p, const pxe_gemm_matrix *x, int64_t rows)
{
    int64_t size = pxe_dtypes[x->dtype].size;
    return (ptxelem_tensor){
        .data = (void *)(uintptr_t)x->address,
        .dtype = x->dtype,
        .rank = 4,
        .shape = {pxe_gemm_entries(p, x, 1), pxe_gemm_entries(p, x, 0), rows, p->k},
        .strides = {x->batch_strides[1] / size, x->batch_strides[0] / size, x->row_stride / size,
                    x->column_stride / size},
    };
}

static int64_t pitch_of(const pxe_gemm_matrix *x) { return pxe_gemm_is_across(x) ? x->column_stride : x->row_stride; }

static uint8_t skew_of(int64_t pitch, uint64_t address)
{
    if (pitch % SECTOR_BYTES) return PXE_GEMM_CUT_SKEW;
    if (address % SECTOR_BYTES) return PXE_GEMM_SHIFTED_SKEW;
    return (uint8_t)(pitch % 64 ? 2 : pitch % LINE_BYTES != 0);
}

static int16_t gap_of(const pxe_gemm_matrix *x, int64_t rows, int64_t columns)
{
    int64_t line = (pxe_gemm_is_across(x) ? rows : columns) * pxe_dtypes[x->dtype].size;
    return (int16_t)(pxe_min(rows, columns) > 1 ? pxe_min(pxe_max(llabs(pitch_of(x)) - line, 0), LINE_BYTES) : 0);
}

static pxe_gemm_side side_of(const pxe_sink *sink, const pxe_gemm_problem *p, const pxe_gemm_matrix *x, int64_t rows)
{
    return (pxe_gemm_side){
        .rows = rows,
        .entries = pxe_gemm_entries(p, x, 0) * pxe_gemm_entries(p, x, 1),
        .gap = gap_of(x, rows, p->k),
        .type = x->dtype,
        .order = pxe_gemm_is_across(x) ? PXE_GEMM_ACROSS_K : PXE_GEMM_ALONG_K,
        .skew = skew_of(pitch_of(x), x->is_indirect ? 0 : pxe_steady_address(sink, x->address)),
        .is_aligned = pxe_gemm_is_aligned(x, rows, p->k),
        .is_indirect = x->is_indirect,
        .fill = x->fill,
        .structure = x->structure,
        .is_output = x->is_output,
    };
}

pxe_gemm_shape pxe_gemm_shape_of(const pxe_sink *sink, const pxe_gemm_problem *p, ptxelem_math math)
{
    int vectors = 0;
    for (int i = 0; i < p->term_count; i++) vectors += p->terms[i].role != PXE_GEMM_TIMES_BETA;
    return (pxe_gemm_shape){
        .a = side_of(sink, p, &p->a, p->m),
        .b = side_of(sink, p, &p->b, p->n),
        .k = p->k,
        .entries = (int64_t)p->inner * p->outer,
        .d_size = pxe_dtypes[p->d.dtype].size,
        .d_is_across = pxe_gemm_is_across(&p->d),
        .d_is_aligned = pxe_gemm_is_aligned(&p->d, p->m, p->n),
        .d_skew = skew_of(pitch_of(&p->d), 0),
        .d_gap = gap_of(&p->d, p->m, p->n),
        .vectors = vectors,
        .terms = (uint8_t)(p->term_count - vectors + (p->before.dtype != 0)),
        .has_gelu = p->activation >= PTXELEM_GELU,
        .math = (uint8_t)math,
        .relation = p->a.relation,
        .d_fill = pxe_gemm_fill_of_d(p),
    };
}

pxe_gemm_shape pxe_gemm_transposed_shape(const pxe_gemm_shape *shape)
{
    pxe_gemm_shape turned = *shape;
    SWAP(pxe_gemm_side, turned.a, turned.b);
    turned.d_is_across = !turned.d_is_across;
    turned.d_fill = pxe_gemm_other_fill(turned.d_fill);
    return turned;
}
