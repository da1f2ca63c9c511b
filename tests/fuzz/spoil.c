/* Mistakes that a caller can make. Pointers to host memory stay good, since no library could check those. */
#include "fuzz/call.h"

static void *moved(const void *pointer, int64_t bytes) { return (void *)((uintptr_t)pointer + (uintptr_t)bytes); }

static int64_t nudged(int64_t value)
{
    return one_in(2) ? wild_integer()
                     : (int64_t)((uint64_t)value * PICK(uint64_t, 1, 1, 2, -1ULL) + PICK(uint64_t, 1, -1ULL, 0));
}

static void *bad_pointer(const void *good)
{
    static _Alignas(16) char on_the_host[64];
    if (!one_in(2)) return moved(good, one_in(2) ? wild_integer() : 16 * (below(9) - 4));
    return PICK(void *, NULL, machine.freed, on_the_host, moved(NULL, -16), moved(NULL, 4096));
}

static ptxelem_tensor any_immediate(void)
{
    switch (below(4)) {
    case 0: return ptxelem_real(wild_real());
    case 1: return ptxelem_complex(1, wild_real());
    case 2: return ptxelem_integer(wild_integer());
    default: return ptxelem_unsigned((uint64_t)wild_integer());
    }
}

void spoil_view(ptxelem_tensor *x)
{
    int axis = x->rank > 0 && x->rank <= PTXELEM_MAX_RANK && !one_in(16) ? below(x->rank) : below(PTXELEM_MAX_RANK);
    switch (below(16)) {
    case 0:
    case 1: x->shape[axis] = nudged(x->shape[axis]); break;
    case 2:
    case 3: x->strides[axis] = nudged(x->strides[axis]); break;
    case 4: x->strides[axis] = one_in(2) ? 0 : x->strides[below(PTXELEM_MAX_RANK)]; break;
    case 5: x->data = bad_pointer(x->data); break;
    case 6: x->dtype = wild_choice(PTXELEM_MASK + 2); break;
    case 7: x->rank = (int32_t)nudged(x->rank); break;
    case 8:
        x->kind = (uint8_t)wild_choice(PTXELEM_INVALID + 2);
        x->as.invalid.cause = x->kind == PTXELEM_LIST ? 0 : wild_integer(); /* a list's items are NULL */
        x->as.invalid.given = wild_integer();
        break;
    case 9: *PICK(uint8_t *, &x->conjugate, &x->fill, &x->unit_diagonal) = 1; break;
    case 10: x->fill = x->unit_diagonal = x->conjugate = (uint8_t)wild_integer(); break;
    case 11:
        x->buffer = one_in(2) ? bad_pointer(x->data) : x->data;
        x->buffer_bytes = (size_t)nudged(ptxelem_required_span(x));
        break;
    case 12: *x = any_immediate(); break;
    case 13: x->reserved = 1; break;
    default: *x = reshaped(x); break;
    }
}

void spoil_options(ptxelem_options *options)
{
    switch (below(8)) {
    case 0: options->workspace = bad_pointer(options->workspace); break;
    case 1: options->workspace_bytes = (size_t)nudged((int64_t)options->workspace_bytes); break;
    case 2: options->no_allocate = (int32_t)wild_integer(); break;
    case 3: options->math = wild_choice(4); break;
    case 4: options->strategy = wild_choice(6); break;
    case 5: options->portable = (int32_t)wild_integer(); break;
    case 6: options->reserved[below(COUNT(options->reserved))] = 1; break;
    default: options->stream = one_in(2) ? machine.dead_stream : machine.streams[below(DEVICES)]; break;
    }
}

/* A count may be too small, negative or absurd, but never just more than the host's array holds. */
static int64_t bad_count(int64_t good) { return PICK(int64_t, good - 1, 0, -1, INT64_MIN, INT64_MAX, 1LL << 32); }

static void spoil_parameters(call *c, item *some, const ptxelem_tensor *tensor)
{
    ptxelem_loss_params *loss = &c->items->loss;
    ptxelem_epilogue *epilogue = &some->epilogue;
    int which = below(4);
    switch (below(6)) {
    case 0:
        c->axes.count = (int)nudged(c->axes.count);
        c->k = nudged(c->k);
        c->count = c->operation->traits & INDIRECT ? nudged(c->count) : bad_count(c->item_count);
        loss->reduction = wild_choice(5);
        break;
    case 1:
        c->axis = c->axes.axes[which] = wild_choice(5);
        c->side = c->reduction = epilogue->activation = wild_choice(12);
        loss->flags = (uint32_t)wild_integer();
        break;
    case 2: loss->reserved[which] = c->topk.reserved[which % 3] = epilogue->reserved[which] = 1; break;
    case 3: c->omits_structs = !c->omits_structs; break;
    case 4:
        c->topk.smallest = c->topk.unsorted = (int32_t)wild_integer();
        c->arrays.d = bad_pointer((const void *)c->arrays.d);
        break;
    default:
        *PICK(const ptxelem_tensor **, &loss->incoming, &loss->weight, &loss->pos_weight, &loss->beta, &loss->delta,
              &loss->margin, &loss->eps, &loss->p, &loss->label_smoothing, &loss->ignore_index, &loss->blank,
              &loss->class_axis) = tensor;
        *PICK(const ptxelem_tensor **, &epilogue->a_scale, &epilogue->b_scale, &epilogue->bias, &epilogue->d_scale) =
            tensor;
        break;
    }
}

void call_spoil(call *c)
{
    int operand = below(c->operand_count), index = below(c->item_count), other_operand = below(c->operand_count);
    ptxelem_tensor *x = &c->views[operand][index], *other = &c->views[other_operand][below(c->item_count)];
    c->is_spoiled = true;
    switch (below(12)) {
    case 0: *c->slots[operand][c->is_list ? 0 : index] = one_in(2) ? NULL : other; break;
    case 1: x->data = moved(other->data, one_in(2) ? 0 : 4LL * wild_choice(64)); break;
    case 2:
        if (c->is_list)
            c->lists[operand].as.list.count = bad_count(c->item_count);
        else
            *x = ptxelem_list(other, below(2));
        break;
    case 3:
    case 4: spoil_parameters(c, &c->items[index], other); break;
    default: spoil_view(x); break;
    }
}
