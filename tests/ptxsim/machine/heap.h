/* Global memory. Its addresses are reserved from the host, which cannot read them unless the memory is managed or
 * pinned. No address is used twice. */
#ifndef PTXSIM_HEAP_H
#define PTXSIM_HEAP_H

#include "ptxsim/ptx/base.h"

enum { POISON = 0xff }; /* a NaN in every floating type */

typedef enum { MEMORY_DEVICE, MEMORY_MANAGED, MEMORY_PINNED, MEMORY_VARIABLE } memory_kind;

typedef struct {
    uint64_t address, size;
    uint8_t *bytes; /* NULL while it is not mapped */
    memory_kind kind;
    int device;
    const void *context; /* that it ends with; NULL for memory from a pool */
    const void *graph;   /* that maps it, if any */
} allocation;

/* Addresses alone. NULL if there are none. */
allocation *heap_reserve(memory_kind kind, uint64_t size, int device);
/* Gives it poisoned bytes. */
bool heap_map(allocation *a);
void heap_unmap(allocation *a);
void heap_release(allocation *a);
void heap_release_context(const void *context);

/* The allocation, mapped or not, that holds the address. */
allocation *heap_find(uint64_t address);
/* The last allocation that starts at or before the address. */
allocation *heap_find_before(uint64_t address);
/* How many allocations are mapped, leaving out the variables of modules. */
int64_t heap_count(void);
/* The size of all that are mapped. */
uint64_t heap_bytes(void);

bool host_can_read(uint64_t address);

#endif
