/* Operations of several launches: scratch from the pool or a workspace, and refusals before the first write. */
#include "core/fixtures.h"
#include "map/map.h"

enum { N = 1000, BYTES = N * sizeof(float) };

static ptxelem_options with_workspace(void *workspace, size_t bytes)
{
    return (ptxelem_options){.workspace = workspace, .workspace_bytes = bytes};
}

TEST(scratch_comes_from_the_pool)
{
    problem p = problem_new(N);
    for (int call = 0; call < 3; call++) {
        OK(problem_run_staged(&p, NULL));
        problem_check(&p, 2);
    }
    problem_free(&p);
}

TEST_LOOP(scratch_stays_within_the_workspace, 2)
{
    problem p = problem_new(N);
    int64_t bytes = _i ? 2 * BYTES : BYTES;
    test_tensor workspace = test_output(PTXELEM_U8, 1, &bytes, NULL, 16);
    ptxelem_options options = with_workspace(workspace.view.data, (size_t)bytes);
    OK(problem_run_staged(&p, &options));
    problem_check(&p, 2);
    test_download(&workspace);
    ck_assert_mem_ne(test_at(&workspace, bytes - 4), "\xff\xff\xff\xff", 4);
    test_free(&workspace);
    problem_free(&p);
}

TEST(a_plan_sizes_the_workspace)
{
    problem p = problem_new(N);
    ptxelem_plan plan;
    OK(problem_run_staged(&p, &(ptxelem_options){.plan_only = &plan, .no_allocate = 1}));
    ck_assert_int_eq(plan.launch_count, 2);
    ck_assert_uint_eq(plan.minimum_workspace, BYTES);
    ck_assert_uint_eq(plan.preferred_workspace, 2 * (size_t)BYTES);
    test_unchanged(&p.y);
    problem_free(&p);
}

#define WORKSPACE_REFUSED(options, status, reason, text)                                                               \
    REFUSED(problem_run_staged(&p, (ptxelem_options[]){options}), PTXELEM_##status, PTXELEM_REASON_##reason, text)

TEST(bad_workspaces_are_refused)
{
    problem p = problem_new(N);
    test_tensor room = test_output(PTXELEM_U8, 1, AXES(BYTES + 16), NULL, 0);
    char *start = room.view.data;
    WORKSPACE_REFUSED(with_workspace(start, BYTES - 1), WORKSPACE_TOO_SMALL, WORKSPACE_TOO_SMALL,
                      "the workspace has 3999 bytes, but 4000 are needed");
    BLAMES("workspace", BYTES - 1, BYTES);
    WORKSPACE_REFUSED((ptxelem_options){.no_allocate = 1}, WORKSPACE_TOO_SMALL, WORKSPACE_TOO_SMALL, "has 0 bytes");
    BLAMES("workspace", 0, BYTES);
    WORKSPACE_REFUSED(with_workspace(start + 8, BYTES), MISALIGNED_OPERAND, MISALIGNED, "expected a multiple of 16");
    WORKSPACE_REFUSED(with_workspace(p.y.view.data, BYTES), INVALID_PROBLEM, OVERLAP, "workspace overlaps y");
    WORKSPACE_REFUSED(with_workspace(p.c.view.data, BYTES), INVALID_PROBLEM, OVERLAP, "workspace overlaps c");
    WORKSPACE_REFUSED(with_workspace((void *)4096, BYTES), INVALID_PROBLEM, UNREACHABLE_POINTER, "workspace is at");

    char *large = NULL;
    OK(ptxelem_malloc((void **)&large, 4 << 20, 0));
    WORKSPACE_REFUSED(with_workspace(large + (4 << 20) - BYTES + 16, BYTES), INVALID_PROBLEM, BUFFER_TOO_SMALL,
                      "of its allocation");
    OK(ptxelem_free(large));
    test_unchanged(&p.y);
    test_unchanged(&p.c);
    test_unchanged(&room);

    OK(problem_run(&p, &(ptxelem_options){.no_allocate = 1})); /* it needs no scratch */
    problem_check(&p, 1);
    test_free(&room);
    problem_free(&p);
}

static ptxelem_status run_body(ptxelem_status (*body)(pxe_sink *, const void *), const void *data, ptxelem_plan *plan)
{
    return pxe_run(&(pxe_job){
        .options = &(ptxelem_options){.plan_only = plan}, .body = body, .problem = data, .order_dependent = true});
}

typedef struct {
    const problem *first;
    pxe_launch second;
} two_launches;

static ptxelem_status emit_two_launches(pxe_sink *sink, const void *data)
{
    const two_launches *launches = data;
    PXE_TRY(problem_emit(sink, launches->first, &launches->first->y.view, &launches->first->a.view));
    return pxe_emit(sink, &launches->second);
}

TEST(a_later_launch_is_refused_before_the_first_is_made)
{
    extern const pxe_kernel pxe_kernel_fma_f32_flat;
    static const pxe_map_flat arguments;
    problem p = problem_new(N);
    two_launches job = {&p, {.kernel = &pxe_kernel_fma_f32_flat, .arguments = &arguments, .grid = {1, 65536}}};
    REFUSED(run_body(emit_two_launches, &job, NULL), PTXELEM_UNSUPPORTED, PTXELEM_REASON_GRID_TOO_LARGE, "along y");
    BLAMES("", 65536, 65535);

    ptxelem_device device;
    OK(ptxelem_device_facts(&device, 0));
    job.second.grid[1] = 1;
    job.second.shared_bytes = 1 << 20;
    REFUSED(run_body(emit_two_launches, &job, NULL), PTXELEM_UNSUPPORTED, PTXELEM_REASON_SHARED_MEMORY_EXCEEDED,
            "fma_f32_flat needs 1048576 bytes");
    BLAMES("", 1 << 20, device.shared_bytes_per_block);
    test_unchanged(&p.y);
    problem_free(&p);
}

static ptxelem_status take_and_reuse_scratch(pxe_sink *sink, const void *data)
{
    (void)data;
    uintptr_t first = pxe_scratch(sink, 100);
    size_t mark = sink->scratch_used;
    uintptr_t second = pxe_scratch(sink, 5000);
    sink->scratch_used = mark;
    ck_assert(first % 16 == 0 && second % 16 == 0 && second >= first + 100 && pxe_scratch(sink, 10) == second);
    sink->strategy = PTXELEM_STRATEGY_SPLIT;
    return PTXELEM_OK;
}

TEST(scratch_can_be_used_again)
{
    ptxelem_plan plan;
    OK(run_body(take_and_reuse_scratch, NULL, NULL));
    OK(run_body(take_and_reuse_scratch, NULL, &plan));
    ck_assert_uint_eq(plan.preferred_workspace, 256 + 5000);
    ck_assert(plan.strategy == PTXELEM_STRATEGY_SPLIT && !plan.bit_stable);
}
