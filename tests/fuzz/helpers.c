/* A row for each exported function that is not an operation. */
#include <string.h>

#include "fuzz/call.h"

enum { BYTES = 256 };

/* Drawn before the call, since C leaves open the order in which arguments are evaluated. */
static struct {
    const ptxelem_tensor *x;
    int64_t numbers[3], shape[PTXELEM_MAX_RANK], strides[PTXELEM_MAX_RANK];
    int axes[PTXELEM_MAX_RANK], small, rank, device;
    ptxelem_dtype dtype;
    bool omits;
} a;

#define MAYBE(pointer) (a.omits ? NULL : (pointer))

static void draw_arguments(const ptxelem_tensor *x)
{
    a.omits = one_in(16);
    a.x = one_in(32) ? NULL : x;
    a.small = wild_choice(3);
    a.device = wild_choice(DEVICES);
    a.dtype = (ptxelem_dtype)wild_choice(PTXELEM_MASK + 1);
    a.rank = one_in(2) ? wild_choice(6) : x->rank;
    for (int i = 0; i < COUNT(a.numbers); i++) a.numbers[i] = one_in(3) ? wild_integer() : below(6) - 1;
    for (int i = 0; i < PTXELEM_MAX_RANK; i++) {
        bool differs = i < a.rank && one_in(3);
        a.shape[i] = differs ? wild_integer() : x->shape[i];
        a.strides[i] = differs ? wild_integer() : x->strides[i];
        a.axes[i] = differs ? wild_choice(4) : (int)((unsigned)x->rank - 1 - (unsigned)i);
    }
}

static const ptxelem_tensor *some_view(void)
{
    static ptxelem_tensor x;
    x = (ptxelem_tensor){.dtype = 1 + below(PTXELEM_MASK), .rank = below(5)};
    for (int axis = 0; axis < x.rank; axis++) x.shape[axis] = PICK(int64_t, 4, 1, 2, 6, 9, 0);
    place(&x, any_layout(), 1);
    if (one_in(4)) spoil_view(&x);
    draw_arguments(&x);
    return &x;
}

static uintptr_t lowest_address(const ptxelem_tensor *x)
{
    uintptr_t lowest = (uintptr_t)x->data, size = ptxelem_dtype_size((ptxelem_dtype)x->dtype);
    for (int axis = 0; axis < x->rank; axis++)
        if (x->strides[axis] < 0) lowest += (uintptr_t)(x->shape[axis] - 1) * (uintptr_t)x->strides[axis] * size;
    return lowest;
}

static bool is_valid(ptxelem_tensor made)
{
    int64_t span = ptxelem_required_span(&made);
    EXPECT(span <= PTXELEM_MAX_SIZE && (made.kind != PTXELEM_MEMORY || span >= 0), "a view spans %lld",
           (long long)span);
    return made.kind != PTXELEM_INVALID;
}

static bool is_within(ptxelem_tensor made, const ptxelem_tensor *x)
{
    int64_t span = ptxelem_required_span(&made), room = ptxelem_required_span(x) - span;
    if (span > 0 && x->data)
        EXPECT(room >= 0 && lowest_address(&made) - lowest_address(x) <= (uintptr_t)room, "a view leaves its source");
    return is_valid(made);
}

/* ---- The runtime and the library ---- */

static ptxelem_stream some_stream(void) { return PICK(ptxelem_stream, machine.streams[0], NULL, machine.dead_stream); }

static const char *some_pattern(void)
{
    return PICK(const char *, "add_f32_flat", "dot_f6?_*", "", "[", "\\", "%s%n", "*nothing*", NULL);
}

static void visit(const ptxelem_kernel *kernel, void *context)
{
    EXPECT(strstr(kernel->ptx, kernel->name) && context == &a, "a visit has the wrong text or context");
}

static bool copies(ptxelem_status (*copy)(void *, const void *, size_t, ptxelem_stream))
{
    uint8_t *host = NULL;
    char *from = buffer_new(BYTES, &host), *to = buffer_new(BYTES, &host);
    to = PICK(char *, to, to + 1, NULL, machine.freed);
    size_t bytes = (size_t)wild_integer();
    return check_status(copy(to, MAYBE(from), bytes, some_stream()));
}

static bool allocates(void)
{
    void *pointer = NULL;
    size_t bytes = a.numbers[0] >> 16 && !(a.numbers[0] >> 28) ? BYTES : (size_t)a.numbers[0];
    bool accepted = check_status(ptxelem_malloc(MAYBE(&pointer), bytes, a.device));
    if (pointer && one_in(2)) EXPECT(!check_status(ptxelem_free((char *)pointer + 1)), "a bad pointer was freed");
    return check_status(ptxelem_free(pointer)) && accepted;
}

/* The life of a stream, of an event and of a graph, with any step left out or given a bad handle. */
static bool uses_handles(void)
{
    ptxelem_stream stream = NULL;
    ptxelem_event event = NULL;
    ptxelem_graph graph = NULL;
    double seconds = 0;
    bool accepted = check_status(ptxelem_stream_create(MAYBE(&stream), a.device));
#define STREAM (one_in(12) ? PICK(ptxelem_stream, NULL, machine.dead_stream) : stream)
#define STEP(call) accepted &= one_in(12) || check_status(call)
    STEP(ptxelem_event_create(one_in(12) ? NULL : &event, a.device));
    STEP(ptxelem_event_record(event, STREAM));
    STEP(ptxelem_stream_wait(STREAM, event));
    STEP(ptxelem_event_elapsed(MAYBE(&seconds), event, event));
    STEP(ptxelem_capture_begin(STREAM));
    accepted &= check_status(ptxelem_capture_end(&graph, stream));
    STEP(ptxelem_graph_launch(graph, STREAM));
    STEP(ptxelem_stream_synchronize(STREAM));
    accepted &= check_status(ptxelem_graph_destroy(graph));
    accepted &= check_status(ptxelem_event_destroy(event));
    return check_status(ptxelem_stream_destroy(stream)) && accepted;
}

static bool converts(void)
{
    double values[4], elements[COUNT(values)];
    for (int i = 0; i < COUNT(values); i++) values[i] = wild_real();
    size_t count = (size_t)below(COUNT(values) + 1);
    memset(elements, below(256), sizeof elements);
    return one_in(2) ? check_status(ptxelem_from_doubles(MAYBE(elements), a.dtype, values, count))
                     : check_status(ptxelem_to_doubles(values, MAYBE(elements), a.dtype, count));
}

static bool calls_by_name(void)
{
    const ptxelem_tensor *operands[MAX_OPERANDS];
    for (int i = 0; i < MAX_OPERANDS; i++) operands[i] = a.x;
    return check_status(ptxelem_custom(some_pattern(), a.small, MAYBE(operands), NULL));
}

/* clang-format off */
#define RESHAPERS(X) \
    X(bounded, a.x, MAYBE(&a), (size_t)a.numbers[0]) \
    X(conjugate, a.x) \
    X(transpose, a.x, (ptxelem_transposition)a.small) \
    X(permute, a.x, MAYBE(a.axes)) \
    X(slice, a.x, a.small, a.numbers[0], a.numbers[1], a.numbers[2]) \
    X(reshape, a.x, a.rank, MAYBE(a.shape)) \
    X(broadcast, a.x, a.rank, MAYBE(a.shape)) \
    X(diagonal, a.x, a.numbers[0])
#define RESHAPER(name, ...) X(name, is_within(ptxelem_##name(__VA_ARGS__), x))
#define MAKER(name, ...) X(name, is_valid(ptxelem_##name(__VA_ARGS__)))
#define STATUS(name, ...) X(name, check_status(ptxelem_##name(__VA_ARGS__)))

#define HELPERS \
    RESHAPERS(RESHAPER) \
    MAKER(dense, x->data, a.dtype, a.rank, MAYBE(a.shape)) \
    MAKER(strided, x->data, a.dtype, a.rank, a.shape, MAYBE(a.strides)) \
    MAKER(vector, x->data, a.dtype, a.numbers[0], a.numbers[1]) \
    MAKER(matrix, x->data, a.dtype, a.numbers[0], a.numbers[1], a.numbers[2], (ptxelem_order)a.small) \
    MAKER(real, wild_real()) \
    MAKER(complex, 0, wild_real()) \
    MAKER(integer, a.numbers[0]) \
    MAKER(unsigned, (uint64_t)a.numbers[0]) \
    MAKER(list, a.x, a.numbers[0]) \
    X(required_span, ptxelem_required_span(a.x) >= 0) \
    X(dtype_size, ptxelem_dtype_size(a.dtype) > 0) \
    X(dtype_name, strlen(ptxelem_dtype_name(a.dtype))) \
    X(status_name, strlen(ptxelem_status_name((ptxelem_status)a.dtype))) \
    X(last_error, strlen(ptxelem_last_error()->message)) \
    X(version, strlen(ptxelem_version())) \
    X(from_doubles, converts()) X(to_doubles, converts()) \
    X(custom, calls_by_name()) \
    STATUS(preload, some_pattern(), a.device) \
    STATUS(release, one_in(16) ? a.device : DEVICES) \
    STATUS(each_kernel, some_pattern(), MAYBE(visit), &a) \
    STATUS(device_count, MAYBE(&a.small)) \
    STATUS(device_facts, MAYBE(&(ptxelem_device){0}), a.device) \
    X(malloc, allocates()) X(free, allocates()) \
    X(memcpy, copies(ptxelem_memcpy)) X(memcpy_async, copies(ptxelem_memcpy_async)) \
    X(stream_create, uses_handles()) X(stream_synchronize, uses_handles()) X(stream_wait, uses_handles()) \
    X(stream_destroy, uses_handles()) X(event_create, uses_handles()) X(event_record, uses_handles()) \
    X(event_elapsed, uses_handles()) X(event_destroy, uses_handles()) X(capture_begin, uses_handles()) \
    X(capture_end, uses_handles()) X(graph_launch, uses_handles()) X(graph_destroy, uses_handles())

#define X(name, is_accepted) \
    static bool try_##name(void) \
    { \
        const ptxelem_tensor *x = some_view(); \
        (void)x; \
        return is_accepted; \
    }
HELPERS
#undef X

#define X(name, is_accepted) {#name, try_##name},
const helper helpers[] = {HELPERS};
/* clang-format on */
const int helper_count = COUNT(helpers);

ptxelem_tensor reshaped(const ptxelem_tensor *x)
{
    draw_arguments(x);
#define RESULT(name, ...) ptxelem_##name(__VA_ARGS__),
    ptxelem_tensor results[] = {RESHAPERS(RESULT)};
    return results[below(COUNT(results))];
}
