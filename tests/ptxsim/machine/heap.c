#include "ptxsim/machine/heap.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

enum { GRANULE = 1 << 16 }; /* a whole number of pages, and the least gap between allocations */
static const uint64_t ARENA_BYTES = UINT64_C(1) << 30;

static LIST(allocation *) allocations; /* by address */
static uint64_t arena_next, arena_end;

static void *reserve(uint64_t address, uint64_t size, int protection)
{
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (address ? MAP_FIXED : 0);
    void *start = mmap((void *)(uintptr_t)address, size, protection, flags, -1, 0);
    return start == MAP_FAILED ? NULL : start;
}

/* How many allocations start at or before the address. */
static uint32_t rank_of(uint64_t address)
{
    uint32_t low = 0, high = allocations.count;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (allocations.at[middle]->address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

allocation *heap_reserve(memory_kind kind, uint64_t size, int device)
{
    uint64_t extent = round_up(size, GRANULE) + GRANULE;
    if (extent > arena_end - arena_next) {
        uint64_t bytes = larger(extent, ARENA_BYTES), start = (uintptr_t)reserve(0, bytes + GRANULE, PROT_NONE);
        if (!start) return NULL;
        arena_next = start + GRANULE;
        arena_end = arena_next + bytes;
    }
    allocation *fresh = needed(malloc(sizeof *fresh));
    *fresh = (allocation){.address = arena_next, .size = size, .kind = kind, .device = device};
    arena_next += extent;

    uint32_t rank = rank_of(fresh->address);
    allocation **last = APPEND(allocations), **slot = &allocations.at[rank];
    memmove(slot + 1, slot, (size_t)(last - slot) * sizeof(allocation *));
    return *slot = fresh;
}

static bool is_on_host(const allocation *a) { return a->kind == MEMORY_MANAGED || a->kind == MEMORY_PINNED; }

bool heap_map(allocation *a)
{
    a->bytes = is_on_host(a) ? reserve(a->address, a->size, PROT_READ | PROT_WRITE) : malloc(a->size);
    if (a->bytes) memset(a->bytes, POISON, a->size);
    return a->bytes != NULL;
}

void heap_unmap(allocation *a)
{
    if (is_on_host(a))
        reserve(a->address, a->size, PROT_NONE);
    else
        free(a->bytes);
    a->bytes = NULL;
}

void heap_release(allocation *a)
{
    if (!a) return;
    uint32_t rank = rank_of(a->address);
    memmove(&allocations.at[rank - 1], &allocations.at[rank], (allocations.count-- - rank) * sizeof(allocation *));
    heap_unmap(a);
    free(a);
}

void heap_release_context(const void *context)
{
    for (uint32_t i = allocations.count; i-- > 0;)
        if (allocations.at[i]->context == context) heap_release(allocations.at[i]);
}

allocation *heap_find_before(uint64_t address)
{
    uint32_t rank = rank_of(address);
    return rank ? allocations.at[rank - 1] : NULL;
}

allocation *heap_find(uint64_t address)
{
    allocation *a = heap_find_before(address);
    return a && address - a->address < a->size ? a : NULL;
}

int64_t heap_count(void)
{
    int64_t count = 0;
    for (uint32_t i = 0; i < allocations.count; i++)
        count += allocations.at[i]->bytes && allocations.at[i]->kind != MEMORY_VARIABLE;
    return count;
}

uint64_t heap_bytes(void)
{
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < allocations.count; i++) bytes += allocations.at[i]->bytes ? allocations.at[i]->size : 0;
    return bytes;
}

bool host_can_read(uint64_t address)
{
    char byte = 0;
    struct iovec here = {&byte, 1}, there = {(void *)(uintptr_t)address, 1};
    return process_vm_readv(getpid(), &here, 1, &there, 1, 0) == 1 || errno != EFAULT;
}
