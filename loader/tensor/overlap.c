#include "tensor/overlap.h"

#include <inttypes.h>
#include <stdlib.h>

#include "tensor/dtype.h"

enum { SEARCH_STEPS = 1 << 16 };

typedef enum { APART, OVERLAPPING, UNDECIDED } verdict;

/* The sums of stride * index, with each index from 0 to its `last`. Strides are in bytes, positive and ascending. */
typedef struct {
    int count;
    struct term {
        int64_t stride, last;
        int64_t reach, gcd; /* of this term and those before it */
    } terms[2 * PTXELEM_MAX_RANK];
    int64_t steps_left;
} sums;

static void add_axes(sums *s, const ptxelem_tensor *x)
{
    for (int axis = 0; axis < x->rank; axis++) {
        if (x->shape[axis] == 1) continue;
        struct term term = {.stride = llabs(x->strides[axis]) * pxe_dtypes[x->dtype].size, .last = x->shape[axis] - 1};
        int at = s->count++;
        for (; at > 0 && s->terms[at - 1].stride > term.stride; at--) s->terms[at] = s->terms[at - 1];
        s->terms[at] = term;
    }
}

static int64_t gcd(int64_t a, int64_t b) { return b ? gcd(b, a % b) : a; }

/* Drops terms that add nothing, and joins a term to the one before it where together they leave no gap. */
static void prepare(sums *s)
{
    int kept = 0;
    for (int i = 0; i < s->count; i++) {
        struct term term = s->terms[i], *before = kept ? &s->terms[kept - 1] : NULL;
        if (term.stride == 0) continue;
        if (before && term.stride % before->stride == 0 && term.stride / before->stride <= before->last + 1) {
            before->last += term.last * (term.stride / before->stride);
            before->reach += term.last * term.stride;
            continue;
        }
        term.reach = term.last * term.stride + (before ? before->reach : 0);
        term.gcd = gcd(term.stride, before ? before->gcd : 0);
        s->terms[kept++] = term;
    }
    s->count = kept;
}

/* Whether the first `count` terms can make a sum from `low` to `high`. */
static verdict search(sums *s, int count, int64_t low, int64_t high)
{
    if (high < 0) return APART;
    if (low <= 0) return OVERLAPPING;
    if (count == 0) return APART;
    const struct term *term = &s->terms[count - 1];
    if (low > term->reach || high / term->gcd * term->gcd < low) return APART;

    int64_t rest = count > 1 ? term[-1].reach : 0;
    int64_t first = low > rest ? (low - rest + term->stride - 1) / term->stride : 0;
    for (int64_t index = first; index <= term->last && index * term->stride <= high; index++) {
        if (--s->steps_left < 0) return UNDECIDED;
        verdict found = search(s, count - 1, low - index * term->stride, high - index * term->stride);
        if (found != APART) return found;
    }
    return APART;
}

static ptxelem_status refuse(verdict found, const pxe_operand *output, const char *other, int64_t distance)
{
    return pxe_refuse(PTXELEM_REASON_OVERLAP, output->name, distance, 0,
                      found == OVERLAPPING ? "%s overlaps %s"
                                           : "%s may overlap %s; the strides are too tangled to tell",
                      output->name, other);
}

/* Two indices collide if stepping forward on their highest differing axis can be undone on the axes below it. */
static verdict collides_on(const sums *axes, int highest, int64_t reach_below, int64_t *steps_left)
{
    sums s = {.count = highest + 1, .steps_left = *steps_left};
    for (int i = 0; i < highest; i++)
        s.terms[i] = (struct term){.stride = axes->terms[i].stride, .last = 2 * axes->terms[i].last};
    s.terms[highest] = (struct term){.stride = axes->terms[highest].stride, .last = axes->terms[highest].last - 1};
    int64_t target = reach_below - axes->terms[highest].stride;
    prepare(&s);
    verdict found = search(&s, s.count, target, target);
    *steps_left = s.steps_left;
    return found;
}

static bool is_row_major(const ptxelem_tensor *x)
{
    int64_t run = 1;
    for (int axis = x->rank - 1; axis >= 0; run *= x->shape[axis--])
        if (x->strides[axis] != run) return false;
    return true;
}

ptxelem_status pxe_check_distinct_elements(const pxe_operand *output)
{
    if (is_row_major(output->tensor)) return PTXELEM_OK;
    sums axes;
    axes.count = 0;
    add_axes(&axes, output->tensor);
    int64_t reach = 0, steps_left = SEARCH_STEPS;
    for (int i = 0; i < axes.count; i++) {
        int64_t stride = axes.terms[i].stride;
        verdict found = stride > reach ? APART : collides_on(&axes, i, reach, &steps_left);
        if (found != APART) {
            ptxelem_status status = refuse(found, output, "itself", 0);
            pxe_explain(" (on the axis of extent %" PRId64 " and stride %" PRId64 ")", axes.terms[i].last + 1,
                        stride / pxe_dtypes[output->tensor->dtype].size);
            return status;
        }
        reach += stride * axes.terms[i].last;
    }
    return PTXELEM_OK;
}

ptxelem_status pxe_check_apart(const pxe_operand *output, const pxe_operand *other)
{
    if (!pxe_spans_meet(output, other)) return PTXELEM_OK;

    /* Walk up from the output's first byte and down from the other's last, until only the two elements are left. */
    sums s = {.steps_left = SEARCH_STEPS};
    add_axes(&s, output->tensor);
    add_axes(&s, other->tensor);
    prepare(&s);
    int64_t distance = (int64_t)(other->high - 1 - output->low);
    int64_t slack = pxe_dtypes[output->tensor->dtype].size + pxe_dtypes[other->tensor->dtype].size - 2;
    verdict found = search(&s, s.count, distance - slack, distance);
    if (found == APART) return PTXELEM_OK;

    int64_t offset = (int64_t)((uintptr_t)other->tensor->data - (uintptr_t)output->tensor->data);
    ptxelem_status status = refuse(found, output, other->name, offset);
    pxe_explain(" (%s is at %p and %s at %p)", output->name, output->tensor->data, other->name, other->tensor->data);
    return status;
}

/* Whether broadcasting x against y gives every index the same bytes in both. */
static bool is_same_view(const ptxelem_tensor *y, const ptxelem_tensor *x)
{
    if (x->data != y->data || pxe_dtypes[x->dtype].size != pxe_dtypes[y->dtype].size) return false;
    for (int back = 1; back <= y->rank || back <= x->rank; back++) {
        int64_t extent = back <= y->rank ? y->shape[y->rank - back] : 1;
        if (extent != (back <= x->rank ? x->shape[x->rank - back] : 1)) return false;
        if (extent > 1 && x->strides[x->rank - back] != y->strides[y->rank - back]) return false;
    }
    return true;
}

ptxelem_status pxe_check_apart_or_same(const pxe_operand *output, const pxe_operand *other)
{
    if (!pxe_spans_meet(output, other) || (!other->written && is_same_view(output->tensor, other->tensor)))
        return PTXELEM_OK;
    return pxe_check_apart(output, other);
}

ptxelem_status pxe_check_outputs_apart(const pxe_operand *operands, int count, uint32_t outputs, uint32_t inputs)
{
    for (int y = 0; y < count; y++) {
        if (!operands[y].tensor || !operands[y].written) continue;
        for (int k = 0; k < count; k++) {
            if (k == y || !operands[k].tensor || !pxe_spans_meet(&operands[y], &operands[k])) continue;
            bool may_be_same = (outputs >> y & 1) && (inputs >> k & 1);
            PXE_TRY((may_be_same ? pxe_check_apart_or_same : pxe_check_apart)(&operands[y], &operands[k]));
        }
    }
    return PTXELEM_OK;
}

static int by_address(const void *a, const void *b)
{
    uintptr_t first = (*(const pxe_operand *const *)a)->low, second = (*(const pxe_operand *const *)b)->low;
    return (first > second) - (first < second);
}

ptxelem_status pxe_check_items_apart(const pxe_operand *operands, size_t items, size_t width, void *room)
{
    const pxe_operand **outputs = (const pxe_operand **)room;
    uintptr_t *highest_so_far = (uintptr_t *)(outputs + items * width);
    size_t count = 0;
    bool is_sorted = true;
    for (const pxe_operand *x = operands; x < operands + items * width; x++) {
        if (!x->written || !pxe_has_address(x)) continue;
        is_sorted = is_sorted && (count == 0 || outputs[count - 1]->low <= x->low);
        outputs[count++] = x;
    }
    if (!is_sorted) qsort((void *)outputs, count, sizeof(const pxe_operand *), by_address);
    for (size_t i = 0; i < count; i++)
        highest_so_far[i] = i && highest_so_far[i - 1] > outputs[i]->high ? highest_so_far[i - 1] : outputs[i]->high;

    for (size_t index = 0; index < items * width && count; index++) {
        const pxe_operand *x = &operands[index];
        size_t first = 0; /* the first output at or after which one may reach x */
        for (size_t left = count; left > 1; left -= left / 2)
            first += highest_so_far[first + left / 2 - 1] <= x->low ? left / 2 : 0;
        for (size_t i = first; i < count && outputs[i]->low < x->high; i++) {
            size_t output_item = (size_t)(outputs[i] - operands) / width;
            ptxelem_status status = output_item == index / width ? PTXELEM_OK : pxe_check_apart(outputs[i], x);
            if (status == PTXELEM_OK) continue;
            pxe_explain(" (items %zu and %zu)", output_item, index / width);
            return status;
        }
    }
    return PTXELEM_OK;
}
