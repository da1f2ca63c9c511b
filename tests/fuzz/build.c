/* Makes the arguments of a call that is right, or nearly always so, from the operation's recipe. */
#include <math.h>
#include <string.h>

#include "fuzz/call.h"

enum { MAX_WORK = 1 << 21, M = 0, N, K, LETTERS };

/* One word of a recipe. */
typedef struct {
    size_t field; /* its offset in an item */
    const char *axes, *end;
    bool is_output, is_optional, broadcasts, shares_batch, is_triangle;
    char type;
    int range; /* the extent that its integers stay below */
} word;

/* What the operands of one item share. */
typedef struct {
    call *call;
    int batch_rank, layout;
    int64_t extents[LETTERS + PTXELEM_MAX_RANK]; /* m, n and k, and then the batch */
    ptxelem_dtype type;
    bool is_wide, keeps_axes;
} plot;

static size_t field_named(const char *name, size_t length)
{
    /* clang-format off */
#define LOSS(field) {#field, offsetof(item, loss) + offsetof(ptxelem_loss_params, field)}
#define EPILOGUE(field) {#field, offsetof(item, epilogue) + offsetof(ptxelem_epilogue, field)}
    static const struct {
        const char *name;
        size_t offset;
    } fields[] = {
        LOSS(incoming), LOSS(weight), LOSS(pos_weight), LOSS(beta), LOSS(delta), LOSS(margin), LOSS(eps), LOSS(p),
        LOSS(label_smoothing), LOSS(ignore_index), LOSS(blank), LOSS(class_axis),
        EPILOGUE(a_scale), EPILOGUE(b_scale), EPILOGUE(bias), EPILOGUE(before), EPILOGUE(d_scale)};
    /* clang-format on */
    for (int i = 0; i < COUNT(fields); i++)
        if (strlen(fields[i].name) == length && !memcmp(fields[i].name, name, length)) return fields[i].offset;
    failed("the recipe has no such field: %s", name);
}

static bool skip(const char **text, char mark) { return **text == mark && ++*text; }

static int parse(word *words, const char *text)
{
    int count = 0;
    for (size_t positional = 0; *text; skip(&text, ' ')) {
        EXPECT(count < MAX_OPERANDS, "the recipe has too many operands");
        word *w = &words[count++];
        size_t length = strcspn(text, "= ");
        w->field = text[length] == '=' ? field_named(text, length) : positional++ * sizeof(void *);
        if (text[length] == '=') text += length + 1;
        w->is_output = skip(&text, '>');
        w->is_optional = skip(&text, '?');
        w->broadcasts = skip(&text, '~');
        w->shares_batch = skip(&text, '%');
        w->is_triangle = skip(&text, '^');
        w->axes = text;
        w->end = text += strcspn(text, ": ");
        w->type = skip(&text, ':') ? *text++ : 0;
        w->range = skip(&text, '<') ? *text++ == 'm' ? M : K : N;
    }
    return count;
}

/* ---- Shapes ---- */

static void insert(ptxelem_tensor *x, int axis, int64_t extent)
{
    for (int i = x->rank++; i > axis; i--) x->shape[i] = x->shape[i - 1];
    x->shape[axis] = extent;
}

static bool is_reduced(const call *c, int axis, int rank)
{
    for (int i = 0; i < c->axes.count; i++)
        if (c->axes.axes[i] == axis || c->axes.axes[i] == axis - rank) return true;
    return c->omits_structs;
}

static void add_batch(ptxelem_tensor *x, const plot *p, bool reduces)
{
    for (int axis = 0; axis < p->batch_rank; axis++) {
        bool is_gone = reduces && is_reduced(p->call, axis, p->batch_rank);
        if (!is_gone || p->keeps_axes) insert(x, x->rank, is_gone ? 1 : p->extents[LETTERS + axis]);
    }
}

static ptxelem_tensor shape_of(const word *w, const plot *p)
{
    const call *c = p->call;
    ptxelem_tensor x = {0};
    bool is_per_row = c->items->loss.reduction == PTXELEM_LOSS_NONE;
    int axis = (c->axis + p->batch_rank + 1) % (p->batch_rank + 1);
    for (const char *letter = w->axes; letter < w->end; letter++) {
        switch (*letter) {
        case '*': add_batch(&x, p, false); break;
        case 'r': add_batch(&x, p, true); break;
        case '(': letter += is_per_row ? 0 : strcspn(letter, ")"); break;
        case 'm': insert(&x, x.rank, p->extents[M]); break;
        case 'n': insert(&x, x.rank, p->extents[N]); break;
        case 'k': insert(&x, x.rank, p->extents[K]); break;
        case 'b': insert(&x, x.rank, p->extents[LETTERS]); break;
        case 's': insert(&x, x.rank, p->extents[c->side ? N : M]); break;
        case '1': insert(&x, x.rank, 1); break;
        case 'N': insert(&x, axis, p->extents[N]); break;
        case 'K': insert(&x, axis, p->extents[K]); break;
        default: break;
        }
    }
    return x;
}

static int64_t any_extent(void)
{
    switch (below(machine.is_imaginary ? 12 : 8)) {
    case 0:
    case 1: return 1 + below(8);
    case 2: return one_in(4) ? 0 : 1 + below(40);
    case 3: return 1 + below(600);
    case 4:
    case 5: return 8 * (1 + below(40));
    case 6:
    case 7: return (1 << below(18)) + PICK(int, 0, 0, -1, 1, 8);
    case 8: return 1 + below(60000);
    default: return ((int64_t)1 << (10 + below(28))) + PICK(int, 0, 0, -1, 1, 8);
    }
}

/* Halves the largest extent until the operands and the work fit. An extent of 0 counts as 1, as it does in strides. */
static void shrink(plot *p, const word *words, int count)
{
    double most = machine.is_imaginary ? 0x1p37 : (one_in(8) ? MAX_ELEMENTS : MAX_ELEMENTS / 16.0);
    most = fmax(1, most / p->call->item_count);
    for (;;) {
        plot filled = *p;
        double work = 1, elements = 1;
        int64_t *largest = p->extents;
        for (int i = 0; i < COUNT(p->extents); i++) {
            filled.extents[i] += !p->extents[i];
            work *= (double)filled.extents[i];
            if (p->extents[i] > *largest) largest = &p->extents[i];
        }
        for (int i = 0; i < count; i++) {
            ptxelem_tensor x = shape_of(&words[i], &filled);
            elements = fmax(elements, element_count(&x));
        }
        if (elements <= most && work <= most * (machine.is_imaginary ? 0x1p20 : MAX_WORK * 4.0 / MAX_ELEMENTS)) return;
        *largest /= 2;
    }
}

static bool uses(const word *words, int count, const char *letters)
{
    for (const word *w = words; w < words + count; w++)
        if (strcspn(w->axes, letters) < (size_t)(w->end - w->axes)) return true;
    return false;
}

/* ---- Types ---- */

static ptxelem_dtype one_of(uint32_t dtypes)
{
    for (int skipped = below(__builtin_popcount(dtypes)); skipped > 0; skipped--) dtypes &= dtypes - 1;
    return (ptxelem_dtype)__builtin_ctz(dtypes);
}

static ptxelem_dtype arithmetic_type(ptxelem_dtype type)
{
    if (type >= PTXELEM_I8) return type >= PTXELEM_U8 && type <= PTXELEM_U64 ? PTXELEM_U64 : PTXELEM_I64;
    return ptxelem_dtype_size(type) < sizeof(float) ? PTXELEM_F32 : type;
}

static ptxelem_dtype type_of(const word *w, const plot *p)
{
    ptxelem_dtype type = p->type, wide = arithmetic_type(type);
    bool is_fp8 = type == PTXELEM_E4M3 || type == PTXELEM_E5M2;
    switch (w->type) {
    case 'a': return wide;
    case 'r':
        if (type == PTXELEM_C64 || type == PTXELEM_C128) return type == PTXELEM_C64 ? PTXELEM_F32 : PTXELEM_F64;
        return p->is_wide ? wide : type;
    case 'w': return p->is_wide ? wide : type;
    case 'i': return one_in(2) ? PTXELEM_I32 : PTXELEM_I64;
    case 'm': return PTXELEM_MASK;
    case 'x': return (ptxelem_dtype)(1 + below(PTXELEM_MASK));
    case 'p': return is_fp8 ? PICK(ptxelem_dtype, PTXELEM_E4M3, PTXELEM_E5M2) : type;
    case 'd':
        if (wide == PTXELEM_F32 && one_in(8)) return PICK(ptxelem_dtype, PTXELEM_E4M3, PTXELEM_E5M2);
        /* fall through */
    case 'c': return wide == PTXELEM_F32 ? PICK(ptxelem_dtype, PTXELEM_F32, PTXELEM_BF16, PTXELEM_F16) : type;
    default: return type;
    }
}

/* ---- Operands ---- */

static ptxelem_tensor immediate(ptxelem_dtype type)
{
    if (type >= PTXELEM_I8) return ptxelem_integer(below(3));
    bool is_complex = (type == PTXELEM_C64 || type == PTXELEM_C128) && one_in(2);
    return is_complex ? ptxelem_complex(wild_real(), 1) : ptxelem_real(wild_real());
}

static void broadcast(ptxelem_tensor *x, int axes)
{
    for (int axis = 0; axis < axes; axis++)
        if (one_in(2)) x->shape[axis] = 1;
    for (; axes > 0 && x->shape[0] == 1 && one_in(2); axes--)
        memmove(x->shape, x->shape + 1, (size_t)--x->rank * sizeof(int64_t));
}

static bool has_form_of(const ptxelem_tensor *x, const ptxelem_tensor *y)
{
    return y->kind == PTXELEM_MEMORY && x->dtype == y->dtype && x->rank == y->rank &&
           !memcmp(x->shape, y->shape, (size_t)x->rank * sizeof *x->shape);
}

static ptxelem_tensor operand(const word *w, const plot *p, int index, int item_index)
{
    const call *c = p->call;
    if (*w->axes == '#') return ptxelem_real(one_in(8) ? wild_real() : PICK(double, 1, 1, 1, 0.5, 2));
    if (*w->axes == '$') return ptxelem_integer(one_in(4) ? below(4) : 0);
    if (*w->axes == '@') return ptxelem_integer(c->axis);

    ptxelem_tensor x = shape_of(w, p);
    x.dtype = (int32_t)type_of(w, p);
    if (w->broadcasts && !w->shares_batch && one_in(w->axes == w->end ? 2 : 12)) return immediate(x.dtype);
    if ((w->broadcasts || w->shares_batch) && one_in(4)) broadcast(&x, w->broadcasts ? x.rank : p->batch_rank);
    if (index && one_in(12)) {
        const ptxelem_tensor *earlier = &c->views[below(index)][item_index];
        p->call->has_aliases |= has_form_of(&x, earlier);
        if (has_form_of(&x, earlier)) return *earlier;
    }
    place(&x, one_in(4) ? any_layout() : p->layout, p->extents[w->range]);
    x.conjugate = (x.dtype == PTXELEM_C64 || x.dtype == PTXELEM_C128) && one_in(6);
    if (w->is_triangle)
        x.fill = PICK(uint8_t, PTXELEM_LOWER, PTXELEM_UPPER, PTXELEM_LOWER, PTXELEM_UPPER, PTXELEM_FULL);
    if (w->is_triangle) x.unit_diagonal = one_in(6);
    return x;
}

static void choose_axes(call *c, int rank)
{
    for (int axis = 0; axis < rank; axis++)
        if (!one_in(2)) c->axes.axes[c->axes.count++] = one_in(4) ? axis - rank : axis;
    c->axis = below(2 * (rank + 1)) - (rank + 1);
}

static void build_item(call *c, int index, const word *words, ptxelem_dtype type, uint32_t left_out)
{
    int count = c->operand_count;
    plot p = {.call = c, .type = type, .layout = any_layout(), .is_wide = one_in(3), .keeps_axes = one_in(2)};
    if (uses(words, count, "*")) p.batch_rank = one_in(16) ? below(PTXELEM_MAX_RANK + 1) : below(5);
    if (uses(words, count, "mnkNK")) p.batch_rank = p.batch_rank > 4 ? p.batch_rank - 2 : (p.batch_rank + 1) / 2;
    if (uses(words, count, "b") || c->operation->traits & INDIRECT) p.batch_rank = 1;
    for (int i = 0; i < COUNT(p.extents); i++) {
        bool is_used =
            i < LETTERS ? uses(words, count, (const char *[]){"m", "nN", "kK"}[i]) : i - LETTERS < p.batch_rank;
        p.extents[i] = !is_used ? 1 : i > LETTERS + 3 ? 1 + below(3) : any_extent();
    }
    if (index == 0) choose_axes(c, p.batch_rank);
    shrink(&p, words, count);
    if (uses(words, count, "K") && p.extents[K] > p.extents[N]) p.extents[K] = p.extents[N];
    c->k = p.extents[K];
    if (c->operation->traits & INDIRECT) c->count = p.extents[LETTERS];

    for (int i = 0; i < count; i++) {
        c->slots[i][index] = (const ptxelem_tensor **)((char *)&c->items[index] + words[i].field);
        c->views[i][index] = left_out >> i & 1 ? (ptxelem_tensor){0} : operand(&words[i], &p, i, index);
        *c->slots[i][index] = left_out >> i & 1 ? NULL : &c->views[i][index];
    }
    c->items[index].epilogue.activation = one_in(4) ? below(PTXELEM_GELU_TANH + 1) : 0;
}

/* An input that is a scalar in the first item may serve them all. */
static void make_lists(call *c)
{
    for (int i = 0; i < c->operand_count; i++) {
        c->lists[i] = ptxelem_list(c->views[i], c->item_count);
        bool serves_all = !c->is_output[i] && c->views[i]->rank == 0 && !one_in(4);
        if (*c->slots[i][0] && !serves_all) *c->slots[i][0] = &c->lists[i];
    }
}

/* Moves the batch axis of an operand into an array of addresses. */
static const void *make_array(call *c, int index)
{
    ptxelem_tensor *x = c->views[index];
    if (!*c->slots[index][0] || x->rank != 3 || x->shape[0] != c->count || !c->count || one_in(4)) return NULL;
    if (c->is_output[index]) c->pointed_to = *x;
    uint8_t *host = NULL;
    const void *array = buffer_new((size_t)c->count * sizeof(uint64_t), &host);
    uint64_t step = (uint64_t)x->strides[0] * ptxelem_dtype_size((ptxelem_dtype)x->dtype);
    for (uint64_t i = 0; host && i < (uint64_t)c->count; i++) ((uint64_t *)host)[i] = (uintptr_t)x->data + i * step;
    *x = ptxelem_strided(NULL, (ptxelem_dtype)x->dtype, 2, x->shape + 1, x->strides + 1);
    return array;
}

static void choose_parameters(call *c, unsigned traits)
{
    c->options.stream = one_in(2) ? machine.streams[machine.device] : NULL;
    c->options.portable = one_in(4);
    c->options.math = one_in(2) ? below(PTXELEM_MATH_MAX_PERFORMANCE + 1) : 0;
    c->options.strategy = traits & TAKES_STRATEGIES && one_in(3) ? 1 + below(PTXELEM_STRATEGY_SPLIT) : 0;
    c->omits_structs = !(traits & INDIRECT) && one_in(12);
    c->items->loss.reduction = c->omits_structs ? 0 : one_in(24) ? PTXELEM_LOSS_BATCHMEAN : below(3);
    c->items->loss.flags = (unsigned)below(32) & traits;
    c->topk = (ptxelem_topk_params){.smallest = one_in(2), .unsorted = one_in(3)};
    c->side = below(2);
    c->reduction = below(PTXELEM_REDUCE_LOGSUMEXP + 1);
    c->correction = one_in(8) ? wild_real() : below(2);
}

void call_build(call *c, const operation *op)
{
    word words[MAX_OPERANDS];
    memset(&c->is_list, 0, sizeof *c - offsetof(call, is_list));
    c->operation = op;
    c->operand_count = parse(words, op->recipe);
    c->is_list = op->traits & TAKES_LISTS && one_in(5);
    c->count = c->item_count = c->is_list || op->traits & GROUPED ? 1 + below(one_in(12) ? MAX_ITEMS : 5) : 1;
    memset(c->items, 0, (size_t)c->item_count * sizeof *c->items);
    choose_parameters(c, op->traits);

    uint32_t left_out = 0;
    for (int i = 0; i < c->operand_count; i++) {
        c->is_output[i] = words[i].is_output;
        bool is_field = words[i].field >= sizeof c->items->t;
        if (words[i].is_optional && (is_field ? !one_in(3) : one_in(4))) left_out |= 1U << i;
    }
    ptxelem_dtype type = one_of(op->dtypes);
    for (int i = 0; i < c->item_count; i++) build_item(c, i, words, one_in(16) ? one_of(op->dtypes) : type, left_out);
    if (c->is_list) make_lists(c);
    if (!(op->traits & INDIRECT)) return;
    c->arrays.d = make_array(c, 0);
    c->arrays.a = make_array(c, 2);
    c->arrays.b = make_array(c, 3);
    c->arrays.c = make_array(c, 5);
}
