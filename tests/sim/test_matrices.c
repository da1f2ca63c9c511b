/* The matrix instructions, on values worked out by hand. The differential suite holds their layouts against a GPU. */
#include <stdio.h>

#include "sim/simulated.h"

/* Element n of `tile` is n, and lane i names its row i. */
#define COUNTING_TILE                                                                                                  \
    "mad.lo.u32 %r0, %thread, 0x20002, 0x10000; st.shared.u32 [%slot], %r0;"                                           \
    "add.u32 %r0, %r0, 0x400040; st.shared.u32 [%slot+128], %r0; bar.warp.sync -1;"                                    \
    "mov.u32 %r3, tile; mad.lo.u32 %r3, %thread, 16, %r3;"
#define MMA_8(type) "mma.sync.aligned.m16n8k8.row.col.f32." type "." type ".f32 {%r0, %r1, %r2, %r3}, "

/* What lane 6 has in %r0. It is in row 1, and has columns 4 and 5. */
static const struct {
    const char *body;
    uint32_t result;
} answers[] = {
    {COUNTING_TILE "ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%r1, %r0}, [%r3];", 77 << 16 | 76},
    {COUNTING_TILE "ldmatrix.sync.aligned.m8n8.x1.trans.shared.b16 {%r0}, [%r3];", 41 << 16 | 33},
    {COUNTING_TILE "movmatrix.sync.aligned.m8n8.trans.b16 %r0, %r0;", 105 << 16 | 97},
    {COUNTING_TILE "stmatrix.sync.aligned.m8n8.x1.trans.shared.b16 [%r3], {%r0}; bar.warp.sync -1;"
                   "ld.shared.u32 %r0, [%slot];",
     105 << 16 | 97},
    /* 2 (4 * 16 + 5 * 17 + 6 * 18 + 7 * 19) */
    {"cvt.rn.f32.u32 %r1, %thread; cvt.rn.f16x2.f32 %r1, %r1, %r1;" MMA_8(
         "f16") "{%r1, %r1}, {%r1}, {0.0, 0.0, 0.0, 0.0};"
                "cvt.rni.u32.f32 %r0, %r0;",
     780},
    /* The low bits of a tf32 do not count, and the sum is cut: 8 + 0.75 ulp stays 8. */
    {"mov.b32 %r1, 0x3f801fff; mov.b32 %r2, 0x35400000;" MMA_8("tf32") "{%r1, %r1, %r1, %r1}, {%r1, %r1},"
                                                                       "{%r2, %r2, %r2, %r2};",
     0x41000000},
    {"cvt.rna.tf32.f32 %r0, 0f3f801000;", 0x3f802000},
    {"cvt.rn.tf32.f32 %r0, 0f3f801000;", 0x3f800000},
    {"and.b32 %r1, %thread, 1; mov.u32 %r0, 1; ways: .branchtargets even, odd; brx.idx %r1, ways;"
     "even: add.u32 %r0, %r0, 10; odd: add.u32 %r0, %r0, 100; shfl.sync.bfly.b32 %r1, %r0, 1, 31, -1;"
     "mad.lo.u32 %r0, %r0, 1000, %r1;",
     111101},
};

TEST_LOOP(lanes_get_their_parts, COUNT(answers))
{
    char text[1024];
    uint32_t words[WORDS] = {0};
    snprintf(text, sizeof text, "%s st.global.b32 [%%own], %%r0;", answers[_i].body);
    ck_assert_str_eq(run_probe(text, 1, 32, words), "");
    ck_assert_msg(words[6] == answers[_i].result, "%s gave %#x", answers[_i].body, words[6]);
}
