#include "netlib/shim/stage.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { TESTER_BYTES = 1 << 18, ALIGNMENT = 16, MAX_OPERANDS = 8, MAX_ROUTINES = 128 };

typedef struct {
    ptxelem_tensor view;
    char *home; /* its lowest byte in the tester's memory */
    size_t offset, bytes;
} operand;

static struct {
    const char *name;
    int calls;
} routines[MAX_ROUTINES];

static operand operands[MAX_OPERANDS];
static int operand_count, all_calls;
static char *mirror;
static void *arena;
static size_t used, capacity;

static void require(bool holds, const char *otherwise)
{
    if (holds) return;
    printf("shim: FATAL: %s\n", otherwise);
    exit(EXIT_FAILURE);
}

static void succeed(ptxelem_status status) { require(status == PTXELEM_OK, ptxelem_last_error()->message); }

__attribute__((destructor)) static void report(void)
{
    if (!getenv("SHIM_COUNTS_CALLS")) return;
    for (int k = 0; k < MAX_ROUTINES && routines[k].name; k++)
        printf("shim: %s %d calls\n", routines[k].name, routines[k].calls);
}

void reserve(size_t bytes)
{
    if (arena) return;
    succeed(ptxelem_malloc(&arena, bytes, 0));
    mirror = calloc(bytes, 1);
    require(mirror, "out of memory");
    capacity = bytes;
}

void begin(const char *routine)
{
    int k = 0;
    while (routines[k].name && routines[k].name != routine) require(++k < MAX_ROUTINES, "too many routines");
    routines[k].name = routine;
    routines[k].calls++;
    all_calls++;
    reserve(TESTER_BYTES);
    operand_count = 0;
    used = 0;
}

static operand *add(ptxelem_tensor view)
{
    require(operand_count < MAX_OPERANDS, "too many operands");
    operands[operand_count] = (operand){.view = view};
    return &operands[operand_count++];
}

const ptxelem_tensor *staged(ptxelem_tensor on_host)
{
    operand *x = add(on_host);
    int64_t span = ptxelem_required_span(&on_host), size = (int64_t)ptxelem_dtype_size((ptxelem_dtype)on_host.dtype);
    if (span <= 0) return &x->view; /* empty, or invalid, which the call will report */

    int64_t below = on_host.rank == 1 && on_host.strides[0] < 0 ? span - size : 0;
    x->home = (char *)on_host.data - below;
    x->bytes = (size_t)span;
    x->offset = (used + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT + (size_t)(all_calls / 2 % 3 * size);
    used = x->offset + x->bytes;
    require(used <= capacity, "the operands do not fit");
    memcpy(mirror + x->offset, x->home, x->bytes);
    x->view.data = (char *)arena + x->offset + below;
    return &x->view;
}

const ptxelem_tensor *vector(const void *x, ptxelem_dtype dtype, int n, int inc)
{
    return staged(ptxelem_vector(x, dtype, n > 0 ? n : 0, inc));
}

const ptxelem_tensor *element(const void *x, ptxelem_dtype dtype) { return staged(ptxelem_dense(x, dtype, 0, NULL)); }

const ptxelem_tensor *scalar(const void *value, ptxelem_dtype dtype)
{
    /* By the parity of the bits, since a tester's loops would keep step with a plain alternation. */
    if (__builtin_parity((unsigned)all_calls)) return element(value, dtype);
    const float *singles = value;
    const double *doubles = value;
    if (dtype == PTXELEM_C64) return &add(ptxelem_complex(singles[0], singles[1]))->view;
    if (dtype == PTXELEM_C128) return &add(ptxelem_complex(doubles[0], doubles[1]))->view;
    return &add(ptxelem_real(dtype == PTXELEM_F32 ? singles[0] : doubles[0]))->view;
}

const ptxelem_options *uploaded(void)
{
    succeed(ptxelem_memcpy_async(arena, mirror, used, NULL));
    return NULL;
}

void end(ptxelem_status status)
{
    succeed(status);
    if (getenv("SHIM_DROPS_RESULTS")) return;
    succeed(ptxelem_memcpy(mirror, arena, used, NULL));
    for (const operand *x = operands; x < operands + operand_count; x++)
        if (x->bytes && memcmp(x->home, mirror + x->offset, x->bytes) != 0) /* an input may be read-only */
            memcpy(x->home, mirror + x->offset, x->bytes);
}
