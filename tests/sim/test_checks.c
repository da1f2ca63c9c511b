/* What the simulator refuses, each beside the nearest thing that it allows. */
#include "sim/simulated.h"

#define NEIGHBOUR(distance) "xor.b32 %r1, %thread, " #distance "; mov.u32 %r2, tile; mad.lo.u32 %r1, %r1, 4, %r2;"
#define WRITE_OWN "st.shared.u32 [%slot], %thread;"
#define COPY "cp.async.ca.shared.global [%slot], [%own], 4;"
#define IN_FIRST(threads) "setp.lt.u32 %p0, %thread, " #threads ";"

static const rule checks[] = {
    {"ld.global.u8 %r0, [%data+~];", "1024", "1023", "reads 1 bytes out of bounds, at offset 1024"},
    {"st.global.u8 [%data+~], %thread;", "-1", "0", "writes 1 bytes out of bounds, at offset -1"},
    {"ld.global.v2.u32 {%r0, %r1}, [%data+~];", "4", "8", "misaligned"},
    {"ld.shared.u32 %r0, [%slot+~];", "4", "0", "offset 256 of tile"},
    {"mov.u32 %r0, data; ld.param.u32 %r0, [%r0+~];", "8", "4", "offset 8 of data"},
    {".const .b32 table[] = {1, 2}; ld.const.u32 %r0, [table+~];", "8", "4", "offset 8 of table"},
    {".shared .align ~ .b8 odd[8]; ld.shared.u64 %d0, [odd];", "4", "8", "misaligned"},
    {"cvta.shared.u64 %d0, tile; ld.u32 %r0, [%d0+~];", "256", "252", "offset 256 of tile"},

    {IN_FIRST(5) "@%p0 mov.u32 %r2, 1; ~ add.u32 %r0, %r2, 1;", "", "@%p0", "reads %r2, which is unwritten"},
    {IN_FIRST(5) "@%p0 mov.u32 %r2, 1; selp.u32 %r0, ~, %p0;", "0, %r2", "%r2, 0", "unwritten"},
    {"~ @%p1 ret;", "", "mov.pred %p1, 0;", "reads %p1"},
    {"add~.u32 %r0, 1, 2; addc.u32 %r0, 0, 0;", "", ".cc", "carry"},
    {IN_FIRST(5) "@!%p0 ret; shfl.sync.idx.b32 %r0, %thread, ~, 31, -1; add.u32 %r0, %r0, 1;", "5", "4", "reads %r0"},

    {WRITE_OWN NEIGHBOUR(32) "~ ld.shared.u32 %r0, [%r1];", "bar.warp.sync -1;", "bar.sync 0;", "race"},
    {WRITE_OWN NEIGHBOUR(1) "~ ld.shared.u32 %r0, [%r1];", "", "bar.warp.sync -1;", "race"},
    {WRITE_OWN NEIGHBOUR(32) "bar.sync 0; ld.shared.u32 %r0, [%r1]; ~" WRITE_OWN, "", "bar.sync 0;", "race"},
    {WRITE_OWN NEIGHBOUR(32) "shr.u32 %r0, %thread, 5; bar.sync ~; ld.shared.u32 %r0, [%r1];", "%r0, 32", "1, 64",
     "race"},
    {"st.shared.u32 [tile], ~;", "%thread", "7", "race"},
    {"red.shared.add.u32 [tile], 1; ~ ld.shared.u32 %r0, [tile];", "", "bar.sync 0;", "race"},
    {COPY "~ ld.shared.u32 %r0, [%slot];", "bar.sync 0;", "cp.async.wait_all;", "has not landed"},
    {COPY "cp.async.commit_group; cp.async.wait_group ~; ld.shared.u32 %r0, [%slot];", "1", "0", "has not landed"},
    {COPY NEIGHBOUR(32) "cp.async.wait_all; ~ ld.shared.u32 %r0, [%r1];", "", "bar.sync 0;", "race"},

    {"bar.sync 0, ~;", "96", "64", "can never fill"},
    {IN_FIRST(40) "@%p0 bar.sync 0; ~", "@!%p0 bar.sync 0;", "", "never come"},
    {"vote.sync.any.pred %p0, 1, ~;", "0xffff", "-1", "member mask"},
    {"again: ~ again;", "bra", "mov.pred %p0, 0; @%p0 bra", "step limit"},
    {"ways: .branchtargets one, two; brx.idx ~, ways; one: two:", "2", "1", "target 2 of 2"},
    {IN_FIRST(~) "@!%p0 ret; movmatrix.sync.aligned.m8n8.trans.b16 %r0, %thread;", "48", "32", "whole warp"},
    {"ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%r0}, [tile+~];", "8", "16", "misaligned"},
    {WRITE_OWN "~ ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%r0}, [tile];", "", "bar.sync 0;", "race"},
    {IN_FIRST(0) "~ trap;", "", "@%p0", "trap"},

    {"~ ld.global.u32 %r0, [%own]; griddepcontrol.wait;", "", "griddepcontrol.launch_dependents;", "before griddep"},
    {"griddepcontrol.launch_dependents; ~ griddepcontrol.wait; st.global.u32 [%own], 0;", "ld.global.u32 %r0, [%own];",
     "", "also used it before"},
    {IN_FIRST(5) "~ griddepcontrol.wait;", "@%p0 ret;", "", "exits without"},
};

TEST_LOOP(faults_show_with_every_seed, COUNT(checks)) { ck_assert_int_eq(count_faults(&checks[_i], 1, 64), SEEDS); }

static const struct {
    const char *body, *error;
} mistakes[] = {
    {"frobnicate.u32 %r0, %r1;", "unknown instruction 'frobnicate.u32'"},
    {"add.rn.u32 %r0, %r1, %r2;", "unknown instruction"},
    {"add.ftz.ftz.f32 %r0, %r1, %r2;", "unknown instruction"},
    {"cvt.f32.f64 %r0, %d0;", "unknown instruction"},
    {"add.u32 %r0, %r1;", "do not fit"},
    {"add.u32 %r0, %r1, %d0;", "do not fit"},
    {"add.f32 %r0, %r1, 1;", "do not fit"},
    {"mov.u32 %tid.x, 0;", "do not fit"},
    {"mov.u32 %r4, 0;", "%r4 is not declared"},
    {"{ .reg .u32 %inner; } mov.u32 %inner, 0;", "%inner is not declared"},
    {".reg .u32 %slot;", "declared twice"},
    {"{ inner: } bra inner;", "no label inner"},
    {"@%r0 ret;", "needs a predicate"},
    {"mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%d0}, {%d1}, {%d2}, {%d0};", "do not fit"},
    {".local .b8 stack[4];", "unknown directive"},
    {".shared .b8 large[49000];", "static shared memory"},
};

TEST_LOOP(bad_ptx_is_refused, COUNT(mistakes))
{
    const ptxsim_control *sim = start_simulator();
    char log[256] = "";
    CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    CUmodule module = NULL;
    CUresult result = pxe_driver.cuModuleLoadDataEx(&module, probe_text(mistakes[_i].body), COUNT(options), options,
                                                    (void *[]){log, (void *)sizeof log});
    ck_assert_str_eq(pxe_result_name(result), "CUDA_ERROR_INVALID_PTX");
    CONTAINS(log, mistakes[_i].error);
    CONTAINS(log, "line 7");
    ck_assert_int_eq(sim->counts().modules, 0);
}
