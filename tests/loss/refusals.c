/* Bad calls name their cause and write nothing. */
#include "loss/literals.h"

#define INVALID(call, reason, text) REFUSED(call, PTXELEM_INVALID_PROBLEM, PTXELEM_REASON_##reason, text)

static test_tensor memory;
static ptxelem_tensor total, each, dx, x, target;

/* A view of part `part` of the memory. */
static ptxelem_tensor view(int part, ptxelem_dtype dtype, int rank, int64_t rows, int64_t cols)
{
    return ptxelem_dense((char *)memory.view.data + 256L * part, dtype, rank, (int64_t[]){rows, cols});
}

static void begin(void)
{
    memory = test_output(PTXELEM_U8, 1, (int64_t[]){2048}, NULL, 0);
    total = view(0, PTXELEM_F32, 0, 0, 0);
    ptxelem_tensor *matrices[] = {&each, &dx, &x, &target};
    for (int n = 0; n < COUNT(matrices); n++) *matrices[n] = view(1 + n, PTXELEM_F16, 2, 4, 4);
    for (int i = 0; i < 2048; i++) test_set(PTXELEM_U8, test_at(&memory, i), i % 7);
    test_upload(&memory);
}

static void end(void)
{
    test_unchanged(&memory);
    test_free(&memory);
}

#define WITH(function, ...) ptxelem_##function##_loss(&total, &dx, &x, &target, PARAMS(__VA_ARGS__), NULL)

TEST(bad_parameters)
{
    begin();
    INVALID(WITH(huber, .delta = REAL(-1)), INVALID_ARGUMENT,
            "huber_loss: delta is -1; expected a finite number above");
    INVALID(WITH(huber, .delta = REAL(0)), INVALID_ARGUMENT, "delta is 0");
    INVALID(WITH(huber, .delta = REAL(NAN)), INVALID_ARGUMENT, "delta is nan");
    INVALID(WITH(smooth_l1, .beta = REAL(-0.5)), INVALID_ARGUMENT, "beta is -0.5");
    INVALID(WITH(poisson_nll, .eps = REAL(-1)), INVALID_ARGUMENT, "eps is -1");
    INVALID(WITH(hinge_embedding, .margin = REAL(INFINITY)), INVALID_ARGUMENT, "margin is inf");
    INVALID(WITH(huber, .delta = &total), INVALID_ARGUMENT, "delta is not an immediate");
    ptxelem_tensor complex_number = ptxelem_complex(1, 1);
    INVALID(WITH(huber, .delta = &complex_number), TYPE_MISMATCH, "delta is complex");
    INVALID(WITH(mse, .incoming = &complex_number), TYPE_MISMATCH, "incoming is complex");
    INVALID(WITH(huber, .beta = REAL(1)), INVALID_ARGUMENT, "takes no beta");
    INVALID(WITH(mse, .weight = &target), INVALID_ARGUMENT, "takes no weight");
    INVALID(WITH(bce, .pos_weight = &target), INVALID_ARGUMENT, "takes no pos_weight");
    INVALID(WITH(bce, .ignore_index = REAL(0)), INVALID_ARGUMENT, "takes no ignore_index");
    INVALID(WITH(mse, .flags = PTXELEM_LOSS_FULL), INVALID_ARGUMENT, "params.flags is 0x4");
    INVALID(WITH(mse, .reduction = PTXELEM_LOSS_BATCHMEAN), INVALID_ARGUMENT, "params.reduction is 3; expected 0 to 2");
    INVALID(WITH(kl_div, .reduction = -1), INVALID_ARGUMENT, "params.reduction is -1; expected 0 to 3");
    INVALID(WITH(mse, .reserved = {0, 0, 0, 1}), INVALID_ARGUMENT, "params.reserved");
    REFUSED(ptxelem_mse_loss(&total, &dx, &x, &target, NULL, &(ptxelem_options){.strategy = PTXELEM_STRATEGY_WARP}),
            PTXELEM_UNSUPPORTED, PTXELEM_REASON_UNSUPPORTED_OPTION, "options.strategy");
    end();
}

TEST(bad_shapes)
{
    begin();
    ptxelem_tensor narrow = view(5, PTXELEM_F16, 2, 4, 3), column = view(6, PTXELEM_F16, 2, 4, 1);
    INVALID(ptxelem_mse_loss(NULL, NULL, &x, &target, NULL, NULL), NULL_POINTER, "every output is NULL");
    INVALID(ptxelem_mse_loss(&total, &dx, NULL, &target, NULL, NULL), NULL_POINTER, "x is NULL");
    INVALID(ptxelem_mse_loss(&total, &dx, &x, NULL, NULL, NULL), NULL_POINTER, "target is NULL");
    INVALID(ptxelem_mse_loss(&total, NULL, REAL(1), REAL(1), NULL, NULL), INVALID_ARGUMENT, "x ");
    INVALID(ptxelem_mse_loss(&total, &dx, &x, &narrow, NULL, NULL), SHAPE_MISMATCH,
            "target has extent 3 on axis 1, but x has 4");
    INVALID(ptxelem_mse_loss(&total, NULL, &column, &target, NULL, NULL), SHAPE_MISMATCH, "target has extent 4");
    INVALID(ptxelem_mse_loss(&total, &column, &x, &target, NULL, NULL), SHAPE_MISMATCH, "dx has extent 1");
    INVALID(ptxelem_mse_loss(&each, &dx, &x, &target, NULL, NULL), SHAPE_MISMATCH, "loss has 16 elements; expected 1");
    INVALID(WITH(mse, .reduction = PTXELEM_LOSS_NONE), SHAPE_MISMATCH, "loss has rank 0, but x has rank 2");
    INVALID(WITH(mse, .incoming = &each), SHAPE_MISMATCH, "incoming has 16 elements; expected 1");
    INVALID(WITH(bce, .weight = &narrow), SHAPE_MISMATCH, "weight has extent 3");
    INVALID(ptxelem_gaussian_nll_loss(&total, &dx, &each, &x, &target, &column, NULL, NULL), SHAPE_MISMATCH,
            "dvar has extent 4 on axis 1, but var has 1");
    end();
}

TEST(bad_types)
{
    begin();
    ptxelem_tensor integers = view(5, PTXELEM_I16, 2, 4, 4), wide = view(6, PTXELEM_F32, 2, 4, 4);
    ptxelem_tensor wider = view(7, PTXELEM_F64, 0, 0, 0);
    REFUSED(ptxelem_mse_loss(&total, NULL, &integers, &integers, NULL, NULL), PTXELEM_UNSUPPORTED,
            PTXELEM_REASON_UNSUPPORTED_TYPE, "x has type i16; expected one of f16, bf16, f32, f64");
    ptxelem_tensor one = ptxelem_real(1);
    INVALID(ptxelem_mse_loss(&total, NULL, &one, &one, NULL, NULL), INVALID_ARGUMENT, "x is an immediate");
    INVALID(ptxelem_mse_loss(&total, &dx, &x, &wide, NULL, NULL), TYPE_MISMATCH, "target has type f32; expected f16");
    INVALID(ptxelem_mse_loss(&total, &wide, &x, &target, NULL, NULL), TYPE_MISMATCH, "dx has type f32; expected f16");
    INVALID(ptxelem_mse_loss(&wider, &dx, &x, &target, NULL, NULL), TYPE_MISMATCH,
            "loss has type f64; expected f16 or f32");
    INVALID(WITH(mse, .incoming = &wider), TYPE_MISMATCH, "incoming has type f64");
    INVALID(ptxelem_mse_loss(&each, &dx, &x, &target, PARAMS(.reduction = PTXELEM_LOSS_NONE, .incoming = &wide), NULL),
            TYPE_MISMATCH, "incoming has type f32; expected f16");
    end();
}

TEST(bad_overlap)
{
    begin();
    ptxelem_tensor turned = ptxelem_transpose(&x, PTXELEM_TRANSPOSE), in_x = view(3, PTXELEM_F32, 0, 0, 0);
    ptxelem_tensor in_dx = view(2, PTXELEM_F16, 2, 4, 1), column = view(6, PTXELEM_F16, 2, 4, 1);
    INVALID(ptxelem_mse_loss(&total, &turned, &x, &target, NULL, NULL), OVERLAP, "dx");
    INVALID(ptxelem_mse_loss(&in_x, &dx, &x, &target, NULL, NULL), OVERLAP, "loss");
    INVALID(ptxelem_mse_loss(&dx, &dx, &x, &target, PARAMS(.reduction = PTXELEM_LOSS_NONE), NULL), OVERLAP, "loss");
    INVALID(ptxelem_mse_loss(&total, &x, &x, &target, PARAMS(.incoming = &in_x), NULL), OVERLAP, "incoming");
    INVALID(ptxelem_gaussian_nll_loss(&total, &dx, &in_dx, &x, &target, &column, NULL, NULL), OVERLAP, "dvar");
    end();
}

TEST(too_little_workspace)
{
    begin();
    ptxelem_tensor many = ptxelem_broadcast(&x, 3, (int64_t[]){100000, 4, 4});
    REFUSED(ptxelem_mse_loss(&total, NULL, &many, &target, NULL, &(ptxelem_options){.no_allocate = true}),
            PTXELEM_WORKSPACE_TOO_SMALL, PTXELEM_REASON_WORKSPACE_TOO_SMALL, "are needed");
    end();
}
