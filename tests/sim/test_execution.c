/* Control flow, the seed, and results worked out by hand. The differential suite holds every form against a GPU. */
#include <math.h>
#include <stdio.h>

#include "sim/simulated.h"

/* Runs the body, and leaves each thread's %r0 in its word. */
static void run(const char *body, unsigned threads, uint32_t words[WORDS])
{
    char text[1024];
    snprintf(text, sizeof text, "%s st.global.b32 [%%own], %%r0;", body);
    ck_assert_str_eq(run_probe(text, 1, threads, words), "");
}

#define WIDENED "cvt.u32.u16 %r0, %h0;"
#define UPPER "mov.b64 {_, %r0}, %d0;"

static const struct {
    const char *body;
    uint32_t result;
} answers[] = {
    {"mul.hi.s64 %d0, -3, 5;" UPPER, 0xffffffff},
    {"mul.hi.u64 %d0, -1, -1; cvt.u32.u64 %r0, %d0;", 0xfffffffe},
    {"sub.cc.u32 %r1, 1, 2; subc.u32 %r0, 7, 3;", 3},
    {"rem.s32 %r0, -7, 3;", 0xffffffff},
    {"bfe.s32 %r0, 0x00000a00, 8, 4;", 0xfffffffa},
    {"bfind.s32 %r0, -5;", 2},
    {"prmt.b32 %r0, 0x33228100, 0x77665544, 0x7190;", 0x7781ff00},
    {"shl.b32 %r0, 1, 32;", 0},
    {"dp4a.s32.u32 %r0, 0x000002ff, 0x000003ff, 1000;", 751},
    {"add.rp.f32 %r0, 1.0, 0f00000001;", 0x3f800001},
    {"add.rm.f32 %r0, 1.0, -1.0;", 0x80000000},
    {"mul.rn.f32 %r0, 0f7f800000, 0.0;", 0x7fffffff},
    {"mul.rn.f32 %r0, 0f3f7fffff, 0f00800000;", 0x00800000},
    {"mul.rn.ftz.f32 %r0, 0f3f7fffff, 0f00800000;", 0},
    {"mul.rn.ftz.f32 %r0, 0f3f7ffffe, 0f00800001;", 0x00800000},
    {"min.f32 %r0, 0.0, -0.0;", 0x80000000},
    {"max.f32 %r0, 0f7fc00000, 2.0;", 0x40000000},
    {"max.NaN.f32 %r0, 0f7fc00000, 2.0;", 0x7fffffff},
    /* 1.5 * (1 + 3 * 2^-7) is a tie, which the tiny addend breaks. */
    {"mov.b32 %r1, 0x3fc03fc0; mov.b32 %r2, 0x3f833f83; mov.b32 %r3, 0x00018001; fma.rn.bf16x2 %r0, %r1, %r2, %r3;",
     0x3fc53fc4},
    {"cvt.rn.f16x2.f32 %r0, 65520.0, 65519.0;", 0x7c007bff},
    {"cvt.rn.satfinite.e4m3x2.f32 %h0, 1e9, 0.001953125;" WIDENED, 0x7e01},
    {"cvt.rz.f32.u64 %r0, -1;", 0x5f7fffff},
    {"cvt.rni.s32.f32 %r0, 2.5;", 2},
    {"cvt.rzi.s8.f32 %r0, -1e9;", 0xffffff80},
    {"cvt.rzi.s32.f32 %r0, 0f7fc00000;", 0},
    {"setp.ltu.f32 %p0|%p1, 0f7fc00000, 1.0; setp.eq.and.u32 %p0, 1, 1, !%p1; selp.u32 %r0, 5, 6, %p0;", 5},
    {"{ .reg .u32 %r0; mov.u32 %r0, 1; } mov.u32 %r0, 2; { .reg .u32 %r<1>; mov.u32 %r0, 3; }", 2},
    {"ld.shared.u32 %r0, [tile];", 0xffffffff},
};

TEST_LOOP(results_are_right, COUNT(answers))
{
    uint32_t words[WORDS] = {0};
    run(answers[_i].body, 1, words);
    ck_assert_msg(words[0] == answers[_i].result, "%s gave %#x", answers[_i].body, words[0]);
}

TEST(lanes_part_in_a_loop_and_meet_after_it)
{
    uint32_t words[WORDS] = {0};
    run("mov.u32 %r0, 0; mov.u32 %r1, %thread;"
        "again: add.u32 %r0, %r0, %r1; sub.u32 %r1, %r1, 1; setp.gt.s32 %p0, %r1, 0; @%p0 bra again;"
        "activemask.b32 %r2; popc.b32 %r2, %r2; mad.lo.u32 %r0, %r0, 100, %r2;",
        40, words);
    for (uint32_t i = 0; i < 40; i++) ck_assert_uint_eq(words[i], i * (i + 1) / 2 * 100 + (i < 32 ? 32 : 8));
}

TEST(a_shuffle_waits_for_lanes_that_branched_past_it)
{
    uint32_t words[WORDS] = {0};
    run("mov.u32 %r1, %thread; setp.lt.u32 %p0, %thread, 16; @%p0 bra aside;"
        "back: shfl.sync.bfly.b32 %r0, %r1, 16, 31, -1; bra done;"
        "aside: add.u32 %r1, %r1, 100; bra back; done:",
        32, words);
    for (uint32_t i = 0; i < 32; i++) ck_assert_uint_eq(words[i], i < 16 ? i + 16 : i + 84);
}

TEST(a_barrier_leaves_out_threads_that_have_exited)
{
    uint32_t words[WORDS] = {0};
    run("setp.ge.u32 %p0, %thread, 45; @%p0 ret; bar.red.popc.u32 %r0, 0, !%p0;", 128, words);
    for (uint32_t i = 0; i < 128; i++) ck_assert_uint_eq(words[i], i < 45 ? 45 : 0);
}

/* Word n + 1 tells which warp of which block came nth. */
static void record_order(uint32_t words[WORDS])
{
    memset(words, 0, WORDS * sizeof *words);
    ck_assert_str_eq(run_probe("setp.ne.u32 %p0, %laneid, 0; @%p0 ret; atom.global.inc.u32 %r0, [%data], 999;"
                               "mad.lo.u32 %r1, %ctaid.x, 256, %thread; mad.wide.u32 %d0, %r0, 4, %data;"
                               "st.global.u32 [%d0+4], %r1;",
                               12, 256, words),
                     "");
}

TEST(blocks_and_warps_all_run_once_in_a_shuffled_order)
{
    uint32_t words[WORDS], first_blocks = 0, first_warps = 0;
    for (uint64_t seed = 0; seed < 16; seed++) {
        start_simulator()->set_seed(seed);
        record_order(words);
        bool came[96] = {false};
        ck_assert_uint_eq(words[0], 96);
        for (int i = 0; i < 96; i++) came[words[i + 1] / 32] = true;
        ck_assert(!memchr(came, false, sizeof came));
        first_blocks |= 1U << words[1] / 256;
        first_warps |= 1U << words[1] % 256 / 32;
    }
    ck_assert_int_gt(__builtin_popcount(first_blocks), 3);
    ck_assert_int_gt(__builtin_popcount(first_warps), 3);
}

TEST(approximations_use_their_error_and_repeat)
{
    static const char body[] = "cvt.rn.f32.u32 %r0, %thread; fma.rn.f32 %r0, %r0, 0.00390625, 0.00390625;"
                               "ex2.approx.ftz.f32 %r0, %r0;";
    uint32_t words[WORDS] = {0}, again[WORDS] = {0};
    run(body, WORDS, words);
    run(body, WORDS, again);
    ck_assert_mem_eq(words, again, sizeof words);
    start_simulator()->set_seed(12345);
    run(body, WORDS, again);
    ck_assert_mem_ne(words, again, sizeof words);

    float results[WORDS];
    double lowest = 0, highest = 0;
    memcpy(results, words, sizeof words);
    for (int i = 0; i < WORDS; i++) {
        double ulps = (results[i] - (float)exp2((i + 1) / 256.0)) * 0x1p23;
        lowest = fmin(lowest, ulps);
        highest = fmax(highest, ulps);
    }
    ck_assert(lowest == -2 && highest == 2);
}
