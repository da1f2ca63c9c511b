#include "level2/level2.h"

enum { X, A, OPERANDS };

/* The kernel solves a lower triangle. An upper one is that with its rows and columns in reverse. */
static pxe_level2_solve describe(const ptxelem_tensor *x, const ptxelem_tensor *a)
{
    pxe_level2_form form = pxe_level2_form_of(a, (ptxelem_triangle)a->fill);
    const pxe_level2_matrix *m = &form.matrix;
    bool is_upper = (m->side > 0) != form.lines_are_rows;
    int64_t direction = is_upper ? -1 : 1, corner = is_upper ? (m->lines - 1) * (m->pitch + m->step) : 0;
    pxe_level2_vector unknowns = pxe_level2_vector_of(x, form.is_reversed != is_upper);
    return (pxe_level2_solve){
        .a = form.address + (uint64_t)corner,
        .row_stride = direction * (form.lines_are_rows ? m->pitch : m->step),
        .column_stride = direction * (form.lines_are_rows ? m->step : m->pitch),
        .x = unknowns.address,
        .x_stride = unknowns.stride,
        .n = (uint32_t)m->lines,
        .has_unit_diagonal = a->unit_diagonal != 0,
        .is_row_major = form.lines_are_rows,
    };
}

ptxelem_status pxe_level2_take_board(pxe_sink *sink, uint64_t *board, int64_t bytes)
{
    *board = pxe_scratch(sink, (size_t)bytes);
    pxe_level2_solve arguments = {.board = *board, .board_vectors = (uint32_t)(bytes / PXE_LEVEL2_VECTOR_BYTES)};
    uint32_t grid = (uint32_t)pxe_ceil_div(arguments.board_vectors, PXE_LEVEL2_THREADS);
    return pxe_emit(sink, &(pxe_launch){&pxe_kernel_trsv_b128_clear, &arguments, .grid = {grid}});
}

static ptxelem_status emit(pxe_sink *sink, const void *problem)
{
    const pxe_operand *operands = problem;
    int32_t dtype = operands[A].tensor->dtype;
    pxe_level2_solve arguments = describe(operands[X].tensor, operands[A].tensor);
    int64_t blocks = pxe_ceil_div(arguments.n, PXE_LEVEL2_SOLVE_ROWS);
    int64_t bytes = PXE_LEVEL2_BOARD_HEAD + blocks * PXE_LEVEL2_SOLVE_ROWS * pxe_dtypes[dtype].size;
    if (blocks > 1) PXE_TRY(pxe_level2_take_board(sink, &arguments.board, bytes));
    uint32_t shared_bytes = dtype == PTXELEM_F32 ? PXE_LEVEL2_SOLVE_SHARED_F32 : PXE_LEVEL2_SOLVE_SHARED_F64;
    return pxe_emit(sink, &(pxe_launch){pxe_trsv_kernels[dtype], &arguments, .grid = {(uint32_t)blocks},
                                        .shared_bytes = shared_bytes});
}

static ptxelem_status trsv(const ptxelem_tensor *x, const ptxelem_tensor *a, const ptxelem_options *options)
{
    pxe_operand operands[OPERANDS] = {{.tensor = x, .name = "x", .written = true}, {.tensor = a, .name = "a"}};
    PXE_TRY(pxe_level2_check_matrix(&operands[A], PXE_LEVEL2_TRIANGULAR, pxe_trsv_kernels, &options));
    PXE_TRY(pxe_level2_check_vector(&operands[X], &operands[A], PXE_LEVEL2_ROWS, false, options));
    return pxe_level2_run(operands, OPERANDS, emit, operands, options);
}

ptxelem_status ptxelem_trsv(const ptxelem_tensor *x, const ptxelem_tensor *a, const ptxelem_options *options)
{
    return pxe_report("trsv", trsv(x, a, options));
}
