/* A plan without addresses stands for every alignment. */
#include <string.h>

#include "core/fixtures.h"

typedef ptxelem_status planned_call(const ptxelem_tensor *loss, const ptxelem_tensor *y, const ptxelem_tensor *x,
                                    const ptxelem_options *options);

static ptxelem_status copy(const ptxelem_tensor *loss, const ptxelem_tensor *y, const ptxelem_tensor *x,
                           const ptxelem_options *options)
{
    (void)loss;
    return ptxelem_copy(y, x, options);
}

static ptxelem_status sum(const ptxelem_tensor *loss, const ptxelem_tensor *y, const ptxelem_tensor *x,
                          const ptxelem_options *options)
{
    (void)y;
    return ptxelem_sum(loss, x, NULL, options);
}

static ptxelem_status split_softmax(const ptxelem_tensor *loss, const ptxelem_tensor *y, const ptxelem_tensor *x,
                                    const ptxelem_options *options)
{
    (void)loss;
    ptxelem_options split = *options;
    split.strategy = PTXELEM_STRATEGY_SPLIT;
    return ptxelem_softmax(y, x, &(ptxelem_axes){1, {0}}, NULL, &split);
}

static ptxelem_status l1(const ptxelem_tensor *loss, const ptxelem_tensor *y, const ptxelem_tensor *x,
                         const ptxelem_options *options)
{
    return ptxelem_l1_loss(loss, NULL, x, y, NULL, options);
}

static ptxelem_status entropy(const ptxelem_tensor *loss, const ptxelem_tensor *y, const ptxelem_tensor *x,
                              const ptxelem_options *options)
{
    return ptxelem_cross_entropy(loss, NULL, x, y, &(ptxelem_loss_params){0}, options);
}

static planned_call *const planned_calls[] = {copy, sum, split_softmax, l1, entropy};
static const struct {
    int64_t shape[2], strides[2];
} planned_layouts[] = {
    {{448, 796}, {-796, 1}}, {{300, 2056}, {2056, -1}}, {{5, 32768}, {32768, 1}}, {{2048, 40}, {1, 2048}}};

static CUresult refuse_to_load(CUmodule *module, const void *text)
{
    (void)module, (void)text;
    return CUDA_ERROR_OUT_OF_MEMORY;
}

TEST_LOOP(a_plan_without_addresses_loads_and_sizes_for_any, COUNT(planned_calls) * COUNT(planned_layouts))
{
    planned_call *call = planned_calls[_i / COUNT(planned_layouts)];
    const int64_t *shape = planned_layouts[_i % COUNT(planned_layouts)].shape;
    const int64_t *strides = planned_layouts[_i % COUNT(planned_layouts)].strides;
    ptxelem_plan blind, plan;
    ptxelem_tensor no_loss = ptxelem_dense(NULL, PTXELEM_F32, 0, NULL);
    ptxelem_tensor nowhere = ptxelem_strided(NULL, PTXELEM_F16, 2, shape, strides);
    OK(ptxelem_release(0));
    OK(call(&no_loss, &nowhere, &nowhere, &(ptxelem_options){.plan_only = &blind}));

    test_tensor loss = test_output(PTXELEM_F32, 0, NULL, NULL, 0);
    for (int offsets = 0; offsets < 4; offsets++) {
        test_tensor y = test_input(PTXELEM_F16, 2, shape, strides, offsets % 2);
        test_tensor x = test_input(PTXELEM_F16, 2, shape, strides, offsets / 2);
        pxe_driver.cuModuleLoadData = refuse_to_load;
        ptxelem_status status = call(&loss.view, &y.view, &x.view, &(ptxelem_options){.plan_only = &plan});
        pxe_driver.cuModuleLoadData = driver()->cuModuleLoadData;
        OK(status);
        ck_assert_uint_le(plan.minimum_workspace, blind.minimum_workspace);
        test_free(&y);
        test_free(&x);
    }
    test_free(&loss);
}

/* Top-k copies these rows to scratch. Only a capture takes an unknown pointer, as this low one is. */
TEST(scratch_that_is_only_planned_overlaps_nothing)
{
    ptxelem_plan plan;
    ptxelem_options options = {.plan_only = &plan};
    ptxelem_tensor y = ptxelem_dense(NULL, PTXELEM_F32, 3, AXES(8, 512, 1024));
    ptxelem_tensor x = ptxelem_strided(NULL, PTXELEM_F32, 3, AXES(8, 4096, 1024), AXES(-4096 * 1024, 1024, 1));
    OK(ptxelem_topk(&y, NULL, &x, 1, 512, NULL, &options));
    ck_assert_ptr_nonnull(strstr(plan.launches[0].kernel, "copy"));

    ptxelem_graph graph = NULL;
    x = ptxelem_dense((void *)4096, PTXELEM_F32, 3, x.shape);
    OK(ptxelem_stream_create(&options.stream, 0));
    OK(ptxelem_capture_begin(options.stream));
    ptxelem_status status = ptxelem_topk(&y, NULL, &x, 1, 512, NULL, &options);
    OK(ptxelem_capture_end(&graph, options.stream));
    OK(status);
    OK(ptxelem_graph_destroy(graph));
    OK(ptxelem_stream_destroy(options.stream));
}
