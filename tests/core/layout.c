/* The layout simplifier, the split into 32-bit pieces, and division by multiplying. */
#include "tensor/layout.h"

#include <stdlib.h>
#include <string.h>

#include "core/brute_force.h"

enum { TRIALS = 3000, OPERANDS = 3, MOST_ELEMENTS = 256 };

typedef struct {
    int64_t of[OPERANDS];
} addresses;

static int by_bytes(const void *a, const void *b) { return memcmp(a, b, sizeof(addresses)); }

static addresses addresses_in_layout(const pxe_layout *layout, int64_t number)
{
    addresses at = {{0}};
    for (int k = 0; k < OPERANDS; k++) {
        const pxe_strides *operand = &layout->operands[k];
        at.of[k] = (int64_t)(operand->address - (uintptr_t)NOWHERE);
        for (int64_t axis = 0, rest = number; axis < layout->rank; rest /= layout->extents[axis++])
            at.of[k] += rest % layout->extents[axis] * operand->strides[axis] * operand->size;
    }
    return at;
}

/* y with some strides changed, some extents made 1 and perhaps the first axis dropped. */
static ptxelem_tensor random_companion(const ptxelem_tensor *y)
{
    ptxelem_tensor x = *y;
    for (int axis = 0; axis < x.rank; axis++) {
        if (test_between(0, 5) == 0) x.strides[axis] = test_between(-9, 9);
        if (test_between(0, 5) == 0) x.shape[axis] = 1;
    }
    int dropped = x.rank > 0 && test_between(0, 3) == 0;
    return ptxelem_strided(x.data, PTXELEM_U8, x.rank - dropped, x.shape + dropped, x.strides + dropped);
}

static void is_as_simple_as_can_be(const pxe_layout *layout, int leader, int trial)
{
    const int64_t *order = layout->operands[leader].strides;
    REQUIRE(layout->rank >= 1 && order[0] >= 0, "trial %d", trial);
    for (int axis = 1; axis < layout->rank; axis++) {
        bool merges = true;
        for (int k = 0; k < OPERANDS; k++)
            merges &=
                layout->operands[k].strides[axis] == layout->operands[k].strides[axis - 1] * layout->extents[axis - 1];
        REQUIRE(!merges && order[axis] >= order[axis - 1], "trial %d", trial);
        REQUIRE(layout->extents[axis] > 1 && layout->extents[axis - 1] > 1, "trial %d", trial);
    }
}

static void knows_reach_and_density(const pxe_layout *layout, int k, int trial)
{
    int64_t lowest = 0, highest = 0, first = addresses_in_layout(layout, 0).of[k];
    bool dense = true;
    for (int64_t i = 0; i < pxe_layout_count(layout); i++) {
        int64_t offset = (addresses_in_layout(layout, i).of[k] - first) / layout->operands[k].size;
        lowest = pxe_min(lowest, offset);
        highest = pxe_max(highest, offset);
        dense &= offset == i;
    }
    int64_t low = 0, high = 0;
    pxe_layout_reach(layout, k, &low, &high);
    REQUIRE(low == lowest && high == highest && pxe_layout_is_dense(layout, k) == dense, "trial %d", trial);
}

TEST(simplifying_keeps_the_elements_that_go_together)
{
    for (int trial = 0; trial < TRIALS; trial++) {
        ptxelem_tensor views[OPERANDS] = {random_view((int)test_between(0, 4), 4, 30)};
        pxe_layout layout;
        pxe_layout_start(&layout, &views[0]);
        for (int k = 1; k < OPERANDS; k++) views[k] = random_companion(&views[0]);
        for (int k = 0; k < OPERANDS; k++) pxe_layout_add(&layout, &views[k]);
        int leader = (int)test_between(0, OPERANDS - 1);
        pxe_layout_simplify(&layout, leader);

        int64_t count = count_of(&views[0]);
        addresses expected[MOST_ELEMENTS], got[MOST_ELEMENTS];
        REQUIRE(pxe_layout_count(&layout) == count, "trial %d", trial);
        for (int k = 0; k < OPERANDS; k++) {
            ptxelem_tensor whole = ptxelem_broadcast(&views[k], views[0].rank, views[0].shape);
            for (int64_t i = 0; i < count; i++) expected[i].of[k] = address_of(&whole, i);
            knows_reach_and_density(&layout, k, trial);
        }
        for (int64_t i = 0; i < count; i++) got[i] = addresses_in_layout(&layout, i);
        qsort(expected, (size_t)count, sizeof(addresses), by_bytes);
        qsort(got, (size_t)count, sizeof(addresses), by_bytes);
        REQUIRE(!memcmp(expected, got, (size_t)count * sizeof(addresses)), "trial %d", trial);
        is_as_simple_as_can_be(&layout, leader, trial);
    }
}

/* Pieces are too large to walk. The first operand is dense, so its address says which box of indices a piece is; the
 * boxes must add up to the whole, and a sample of indices must each lie in exactly one. */
enum { RANK = 3, SAMPLES = 32 };

typedef struct {
    const pxe_layout *whole;
    int64_t covered, samples[SAMPLES][RANK];
    int hits[SAMPLES];
} cover;

static ptxelem_status add_piece(const pxe_layout *piece, void *context)
{
    cover *c = context;
    int64_t corner[RANK], rest = (int64_t)(piece->operands[0].address - c->whole->operands[0].address);
    for (int axis = 0; axis < RANK; rest /= c->whole->extents[axis++]) {
        corner[axis] = rest % c->whole->extents[axis];
        REQUIRE(piece->extents[axis] > 0 && corner[axis] + piece->extents[axis] <= c->whole->extents[axis], "outside");
    }
    for (int k = 0; k < piece->operand_count; k++) {
        const pxe_strides *operand = &c->whole->operands[k];
        int64_t offset = 0, span = 0;
        for (int axis = 0; axis < RANK; axis++) {
            offset += corner[axis] * operand->strides[axis] * operand->size;
            span += (piece->extents[axis] - 1) * llabs(piece->operands[k].strides[axis]);
        }
        REQUIRE(piece->operands[k].address == operand->address + (uintptr_t)offset, "operand %d is misplaced", k);
        REQUIRE(span < PXE_INDEX_LIMIT && pxe_layout_count(piece) <= PXE_INDEX_LIMIT, "the piece is too large");
    }
    for (int s = 0; s < SAMPLES; s++) {
        bool inside = true;
        for (int axis = 0; axis < RANK; axis++)
            inside &= (uint64_t)(c->samples[s][axis] - corner[axis]) < (uint64_t)piece->extents[axis];
        c->hits[s] += inside;
    }
    c->covered += pxe_layout_count(piece);
    return PTXELEM_OK;
}

TEST(the_strides_of_an_empty_tensor_are_not_used)
{
    ptxelem_tensor x = ptxelem_strided(NULL, PTXELEM_F64, 2, (int64_t[]){3, 0}, (int64_t[]){INT64_MIN, INT64_MAX});
    pxe_layout layout;
    pxe_layout_start(&layout, &x);
    pxe_layout_add(&layout, &x);
    ck_assert(layout.operands[0].strides[0] == 0 && layout.operands[0].strides[1] == 0);
}

TEST(splitting_covers_every_index_once_within_32_bits)
{
    int over_the_limit = 0;
    for (int trial = 0; trial < TRIALS / 10; trial++) {
        pxe_layout whole = {
            .rank = RANK, .operand_count = 2, .operands = {{(uintptr_t)NOWHERE, 1, {0}}, {(uintptr_t)NOWHERE, 8, {0}}}};
        cover c = {.whole = &whole};
        for (int64_t axis = 0, run = 1; axis < RANK; run *= whole.extents[axis++]) {
            int64_t room = pxe_max(1, (PXE_INDEX_LIMIT * 16) / run),
                    longest = room >> test_between(0, axis < RANK - 1 ? 34 : 4);
            int64_t extent = whole.extents[axis] = test_between(1, pxe_max(1, longest));
            whole.operands[0].strides[axis] = run;
            whole.operands[1].strides[axis] = test_between(-4, 4) * pxe_max(1, PXE_INDEX_LIMIT / extent);
            for (int s = 0; s < SAMPLES; s++) c.samples[s][axis] = s == 0 ? extent - 1 : test_between(0, extent - 1);
        }
        OK(pxe_layout_split(&whole, add_piece, &c));
        REQUIRE(c.covered == pxe_layout_count(&whole), "trial %d", trial);
        for (int s = 0; s < SAMPLES; s++) REQUIRE(c.hits[s] == 1, "trial %d", trial);
        over_the_limit += c.covered > PXE_INDEX_LIMIT;
    }
    ck_assert_int_gt(over_the_limit, TRIALS / 100);
}

static ptxelem_status count_aligned_piece(const pxe_layout *piece, void *count)
{
    ++*(int64_t *)count;
    return piece->operands[0].address % 256 == 0 ? PTXELEM_OK : PTXELEM_MISALIGNED_OPERAND;
}

TEST(pieces_of_a_long_vector_keep_its_alignment)
{
    pxe_layout whole = {1, 1, {3 * PXE_INDEX_LIMIT + 12345}, {{(uintptr_t)NOWHERE, 1, {1}}}};
    int64_t pieces = 0;
    ck_assert_int_eq(pxe_layout_split(&whole, count_aligned_piece, &pieces), PTXELEM_OK);
    ck_assert_int_eq(pieces, 4);

    whole.operands[0].address++; /* the first piece now fails, and that ends the visit */
    ck_assert_int_eq(pxe_layout_split(&whole, count_aligned_piece, &pieces), PTXELEM_MISALIGNED_OPERAND);
    ck_assert_int_eq(pieces, 5);
}

/* If any quotient is wrong, so is one of those around the last multiple. */
static void divides_exactly(int64_t divisor)
{
    pxe_divisor by = pxe_divisor_for(divisor);
    int64_t last = INT32_MAX / divisor * divisor;
    const int64_t values[] = {0, divisor - 1, pxe_max(last - 1, 0), last, INT32_MAX, test_between(0, INT32_MAX)};
    for (int i = 0; i < COUNT(values); i++)
        REQUIRE((int64_t)((uint64_t)values[i] * by.magic >> by.shift) == values[i] / divisor, "%lld / %lld",
                (long long)values[i], (long long)divisor);
}

TEST(divisors_are_exact_below_2_to_the_31)
{
    for (int64_t divisor = 1; divisor < 100000; divisor++) divides_exactly(divisor);
    for (int bits = 1; bits <= 31; bits++) {
        int64_t power = (int64_t)1 << bits;
        divides_exactly(power);
        divides_exactly(power - 1);
        divides_exactly(power / 2 + 1);
        for (int trial = 0; trial < TRIALS; trial++) divides_exactly(test_between(power / 2, power));
    }
}
