/* The rules of mbarriers, bulk copies, wgmma and clusters, each beside the nearest thing that is allowed. */
#include "sim/simulated.h"

/* %p0 is true in thread 0, which makes `full` for so many arrivals. %d0 points to the tensor map. */
#define START_WITH(sync, arrivals)                                                                                     \
    ".shared .align 1024 .b8 box[8192]; .shared .b64 full; setp.eq.u32 %p0, %thread, 0; cvta.param.u64 %d0, map;"      \
    "@%p0 mbarrier.init.shared.b64 [full], " #arrivals ";" sync
#define START(arrivals) START_WITH("bar.sync 0;", arrivals)
#define WAIT(parity) "{ again: mbarrier.try_wait.parity.shared::cta.b64 %p1, [full], " #parity "; @!%p1 bra again; }"
#define ARRIVE "mbarrier.arrive.shared.b64 _, [full];"
#define EXPECT(bytes) "@%p0 mbarrier.arrive.expect_tx.shared.b64 _, [full], " #bytes ";"
#define TENSOR_LOAD "@%p0 cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
#define LOAD TENSOR_LOAD " [box], [%d0, {8, 14}], [full];"
#define STORE_AT(corner)                                                                                               \
    "@%p0 cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%d0, {" corner "}], [box]; "                          \
    "cp.async.bulk.commit_group;"
#define STORE STORE_AT("8, 14")
#define STORED "cp.async.bulk.wait_group.read 0;"
#define READ "ld.shared.u32 %r0, [box];"
#define WRITE "@%p0 st.shared.u32 [box], 5;"
#define PROXY "fence.proxy.async.shared::cta;"

#define SUMS "{%r0, %r1, %r2, %r3}"
#define DESCRIBE "mov.u64 %d1, box; bfe.u64 %d1, %d1, 4, 14; or.b64 %d1, %d1, 0x4000004000000000;"
#define PRODUCT                                                                                                        \
    "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 " SUMS                                                          \
    ", %d1, %d1, 0, 1, 1, 0, 0; wgmma.commit_group.sync.aligned;"
#define MULTIPLY DESCRIBE "wgmma.fence.sync.aligned;" PRODUCT
#define MULTIPLIED(pending) "wgmma.wait_group.sync.aligned " #pending ";"
#define FIRST_GROUP "setp.ge.u32 %p1, %thread, 128; @%p1 bra second;"

static const rule block_rules[] = {
    {START(~) ARRIVE WAIT(0), "257", "256", "lacks 1 arrivals and 0 bytes"},
    {START(1) WAIT(~), "0", "1", "can never fill"},
    {START(1) WAIT(~), "3", "1", "parity 3"},
    {START(1) "@%p0 mbarrier.arrive.shared.b64 _, [full], ~;", "2", "1", "makes 2 arrivals"},
    {START(1) "@%p0 st.shared.u32 [~], 0; @%p0 " ARRIVE, "full", "box", "not initialised"},
    {START(1) WRITE "@%p0 " ARRIVE "~" READ, "", WAIT(0), "race"},
    {START(1) "@!%p0 ret; mbarrier.try_wait.parity.shared.b64 %p1, [full], 0; ~" WAIT(0), "", ARRIVE, "can never fill"},
    {START(1) "@%p0 cp.async.ca.shared.global [box], [%data], 4; @%p0 cp.async.mbarrier.arrive.noinc.shared.b64 [full];"
              "bar.sync 0; ~" READ,
     "", WAIT(0), "race"},

    {START(1) EXPECT(~) LOAD WAIT(0) READ, "144", "128", "0 arrivals and 16 bytes"},
    {START(1) EXPECT(128) LOAD "bar.sync 0; ~" READ, "", WAIT(0), "which a copy with the mbarrier at"},
    {START(1) EXPECT(128) LOAD "~", "", WAIT(0), "exits without waiting for a copy"},
    {START(1) EXPECT(128) LOAD WAIT(0) "bar.sync 0;" READ "~" EXPECT(128) LOAD WAIT(1), "", "bar.sync 0;", "race"},
    {START(1) EXPECT(128) TENSOR_LOAD " [box+~], [%d0, {0, 0}], [full];" WAIT(0), "64", "128", "misaligned"},
    {START(1) EXPECT(128) TENSOR_LOAD " [box], [%d0, {~, 0}], [full];" WAIT(0), "2", "-4", "misaligned"},
    {START(1) EXPECT(128) TENSOR_LOAD " [box], [~, {0, 0}], [full];" WAIT(0), "%data", "%d0", "no tensor map"},
    {START(1) EXPECT(32) "@%p0 cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [box], [%data+~], 32, "
                         "[full];" WAIT(0),
     "1008", "992", "offset 1024"},
    {"cp.async.bulk.prefetch.L2.global [%data+~], 32;", "1008", "992", "offset 1008"},
    {"cp.async.bulk.prefetch.L2.global [%data], ~;", "24", "32", "multiple of 16"},
    {START(1) WRITE "~" STORE STORED, "", PROXY, "no fence.proxy.async"},
    {START(1) STORE "~" WRITE STORED, "", STORED, "race"},
    {START(1) STORE "~", "", STORED, "exits without waiting for its bulk store"},
    {START(1) STORE_AT("0, ~") STORED, "-1", "0", "negative"},

    {START(1) DESCRIBE "~" PRODUCT MULTIPLIED(0), "", "wgmma.fence.sync.aligned;", "wgmma.fence"},
    {START(1) MULTIPLY "~", "", MULTIPLIED(0), "exits without waiting for its wgmma"},
    {START(1) MULTIPLY PRODUCT MULTIPLIED(~) "add.u32 %slot, %r2, 1;" MULTIPLIED(0), "1", "0",
     "%r2, which a wgmma has"},
    {START(1) MULTIPLY "mov.u32 ~, 0;" MULTIPLIED(0), "%r3", "%slot", "accumulator was written"},
    {START(1) WRITE "~ bar.sync 0;" MULTIPLY MULTIPLIED(0), "", PROXY, "no fence.proxy.async"},
    {START(1) MULTIPLY "~ bar.sync 0;" WRITE MULTIPLIED(0), "", MULTIPLIED(0), "race"},
    /* One thread's wait and arrival speak for its whole warpgroup. */
    {START(1) FIRST_GROUP MULTIPLY "~ @%p0 " ARRIVE MULTIPLIED(0) "ret; second:" WAIT(0) "st.shared.u32 [box], 5;", "",
     MULTIPLIED(0), "race"},
    {START(1) FIRST_GROUP "setmaxnreg.dec.sync.aligned.u32 ~; second:", "20", "24", "asks for 20 registers"},
};

TEST_LOOP(faults_in_a_block_show_with_every_seed, COUNT(block_rules))
{
    ck_assert_int_eq(count_faults(&block_rules[_i], 1, 256), SEEDS);
}

TEST(warpgroups_share_the_registers_of_a_block)
{
    rule r = {"setp.lt.u32 %p0, %thread, 128; @%p0 setmaxnreg.dec.sync.aligned.u32 40; @!%p0 "
              "setmaxnreg.inc.sync.aligned.u32 ~;",
              "240", "232", "can never fill"};
    ck_assert_int_eq(count_faults(&r, 1, 384), SEEDS);
}

#define MEET "barrier.cluster.arrive; barrier.cluster.wait;"
#define MEET_RELAXED "barrier.cluster.arrive.relaxed; barrier.cluster.wait;"
/* %r1 is the variable in the other block. */
#define OTHER(variable) "xor.b32 %r1, %cluster_ctarank, 1; mapa.shared::cluster.u32 %r1, " #variable ", %r1;"
#define SEND OTHER(box) "@%p0 st.shared::cluster.u32 [%r1], 5;"

static const rule cluster_rules[] = {
    {START(1) MEET SEND "~" READ MEET, MEET_RELAXED, MEET, "race"},
    {START(1) MEET OTHER(box) "ld.~.u32 %r0, [%r1];" MEET, "shared", "shared::cluster", "not in its block"},
    {START(1) MEET "mapa.shared::cluster.u32 %r1, box, ~; ld.shared::cluster.u32 %r0, [%r1];" MEET, "2", "1",
     "not in its cluster"},
    {START(1) "~" MEET_RELAXED OTHER(full) "@%p0 mbarrier.arrive.release.cluster.shared::cluster.b64 _, [%r1];" WAIT(0),
     "", "fence.mbarrier_init.release.cluster;", "race"},
    {"~ barrier.cluster.wait;", "", "barrier.cluster.arrive;", "has not arrived"},
    {"barrier.cluster.arrive; ~" MEET, "", "barrier.cluster.wait;", "twice"},
    {"and.b32 %r1, %slot, ~; setp.eq.u32 %p0, %thread, 0; @%p0 ld.shared.u8 %r0, [%r1];", "0xffffff", "-1",
     "not in its block"},
};

TEST_LOOP(faults_in_a_cluster_show_with_every_seed, COUNT(cluster_rules))
{
    ck_assert_int_eq(count_faults(&cluster_rules[_i], 2, 128), SEEDS);
}

/* These depend on which block is ahead. */
static const rule lifetimes[] = {
    {START(1) MEET SEND "~", "", MEET, "which has exited"},
    {START(1) "~" SEND MEET, "", MEET, "which has not started"},
};

TEST_LOOP(a_block_is_reached_only_while_it_runs, COUNT(lifetimes))
{
    ck_assert_int_ge(count_faults(&lifetimes[_i], 2, 128), SEEDS / 4);
}

/* The box at (8, 14) hangs over two edges. Block 0 sends it to both, and block 1 stores it at (0, 0) and at (8, 2).
 * That also overwrites the two words that fill each row's last vector. */
TEST(a_box_is_filled_multicast_and_stored)
{
    uint32_t words[WORDS];
    for (uint32_t i = 0; i < WORDS; i++) words[i] = 1000 + i;
    ck_assert_str_eq(
        run_cluster_probe(
            START(1) MEET EXPECT(
                128) "setp.eq.and.u32 %p0, %cluster_ctarank, 0, %p0;" TENSOR_LOAD
                     ".multicast::cluster [box], [%d0, {8, 14}], [full], 3;" WAIT(
                         0) "elect.sync _|%p0, -1; setp.eq.and.u32 %p0, %cluster_ctarank, 1, %p0;" STORE_AT("0, 0")
                         STORE_AT("8, 2") STORED,
            2, 32, words),
        "");
    for (uint32_t i = 0; i < WORDS; i++) {
        uint32_t x = i % 16, y = i / 16, row = x < 8 ? y : y - 2,
                 boxed = x % 8 < 6 && row < 2 ? 1232 + 16 * row + x % 8 : 0;
        ck_assert_uint_eq(words[i], row < 4 ? boxed : 1000 + i);
    }
}

TEST(a_tensor_map_is_checked)
{
    static const struct arguments {
        unsigned map_offset, data_type, rank, address, swizzle;
        uint64_t extents[2], stride;
        uint32_t box[2], steps[2];
    } right = {0, 6, 2, 16, 3, {1, UINT64_C(1) << 32}, 16, {64, 256}, {1, 1}};
    struct arguments cases[14];
    for (int i = 0; i < COUNT(cases); i++) cases[i] = right;
    cases[1].map_offset = 32;
    cases[2].data_type = 16;
    cases[3].rank = 0;
    cases[4].address = 8;
    cases[5].swizzle = 2;
    cases[6].extents[0] = 0;
    cases[7].extents[1]++;
    cases[8].stride = 24;
    cases[9].stride = UINT64_C(1) << 40;
    cases[10].box[0] = 60;
    cases[11].box[1] = 257;
    cases[12].steps[1] = 0;
    cases[13].steps[1] = 9;
    start_simulator();
    _Alignas(64) uint8_t map[256];
    for (const struct arguments *a = cases; a < cases + COUNT(cases); a++) {
        CUresult result = pxe_driver.cuTensorMapEncodeTiled((void *)(map + a->map_offset), a->data_type, a->rank,
                                                            (void *)(uintptr_t)a->address, a->extents, &a->stride,
                                                            a->box, a->steps, 0, a->swizzle, 0, 0);
        ck_assert_str_eq(pxe_result_name(result), a == cases ? "CUDA_SUCCESS" : "CUDA_ERROR_INVALID_VALUE");
    }
}
