/* Turns addresses into bytes, and refuses those that are out of bounds, misaligned or too early. */
#include <inttypes.h>

#include "ptxsim/machine/machine.h"

enum { PAGE = 4096, NEARBY = 1 << 15 };

static const char *const space_names[] = {"generic", "global", "shared", "const", "param"};

uint64_t window_of(space where) { return where <= SPACE_GLOBAL ? 0 : (uint64_t)where << 56; }

static bool holds(const region *r, uint64_t address, unsigned size)
{
    return address - r->address < r->size && address - r->address + size <= r->size;
}

/* The variable of the space that starts last, at or before the address. */
static const variable *variable_before(const kernel *k, space where, uint64_t address)
{
    if (where == SPACE_PARAM && address / PARAMETER_STRIDE - 1 < k->parameter_count)
        return &k->variables.at[address / PARAMETER_STRIDE - 1];
    const variable *best = NULL;
    for (uint32_t i = 0; i < k->variables.count + k->program->variables.count; i++) {
        const variable *v =
            i < k->variables.count ? &k->variables.at[i] : &k->program->variables.at[i - k->variables.count];
        if (v->space == where && v->address <= address && (!best || v->address > best->address)) best = v;
    }
    return best;
}

static region find_variable(const warp *w, unsigned lane, space where, uint64_t address, unsigned size,
                            const char *verb)
{
    const launch *l = w->block->launch;
    uint64_t base = where == SPACE_SHARED ? address - offset_in_block(address) : 0;
    const variable *v = variable_before(l->kernel, where, address - base);
    if (!v)
        fault(w, lane, FAULT_ADDRESS, "%s %u bytes out of bounds, at %s address %#" PRIx64, verb, size,
              space_names[where], address);
    region found = {base + v->address, v->is_dynamic ? l->dynamic_shared_bytes : v->size, v->bytes, true};
    if (where == SPACE_SHARED) found.bytes = block_at(w, address)->shared + v->address;
    if (where == SPACE_PARAM) found.bytes = l->parameters[v - l->kernel->variables.at];
    if (!holds(&found, address, size))
        fault(w, lane, FAULT_ADDRESS, "%s %u bytes out of bounds, at offset %" PRIu64 " of %.*s, which has %" PRIu64,
              verb, size, address - found.address, SHOW(v->name), found.size);
    return found;
}

static region find_allocation(const warp *w, unsigned lane, uint64_t address, unsigned size, const char *verb)
{
    const launch *l = w->block->launch;
    const allocation *a = heap_find_before(address);
    if (a && a->bytes && address - a->address < a->size + NEARBY) {
        region found = {a->address, a->size, a->bytes, a->kind == MEMORY_VARIABLE};
        if (!holds(&found, address, size))
            fault(w, lane, FAULT_ADDRESS,
                  "%s %u bytes out of bounds, at offset %" PRIu64 " of an allocation of %" PRIu64, verb, size,
                  address - a->address, a->size);
        if (a->kind == MEMORY_DEVICE && !(l->reachable_devices >> a->device & 1))
            fault(w, lane, FAULT_ADDRESS, "%s memory of device %d without peer access", verb, a->device);
        return found;
    }
    uint64_t page = address / PAGE * PAGE;
    if (l->reaches_pageable_memory && host_can_read(address))
        return (region){page, PAGE, (uint8_t *)(uintptr_t)page, false};
    a = heap_find_before(address + NEARBY);
    if (a && a->address > address)
        fault(w, lane, FAULT_ADDRESS, "%s %u bytes out of bounds, at offset -%" PRIu64 " of an allocation of %" PRIu64,
              verb, size, a->address - address, a->size);
    fault(w, lane, FAULT_ADDRESS, "%s %u bytes out of bounds, at %#" PRIx64 ", which is not allocated", verb, size,
          address);
}

/* A thread that has admitted the next kernel may instead do all its work first, and wait at its end. */
static void check_waited(warp *w, unsigned lane, const char *verb)
{
    uint32_t own = lane_bit(lane);
    if (w->waited & w->early & own)
        fault(w, lane, FAULT_OTHER, "%s global memory after griddepcontrol.wait, but also used it before", verb);
    if (w->waited & own) return;
    if (!(w->admitted & own)) fault(w, lane, FAULT_OTHER, "%s global memory before griddepcontrol.wait", verb);
    w->early |= own;
}

static void check_remote(const warp *w, unsigned lane, uint64_t address, unsigned access, const char *verb)
{
    if (!(access & ACCESS_REMOTE) || address >> RANK_SHIFT >= w->block->cluster->size)
        fault(w, lane, FAULT_ADDRESS, "%s out of bounds, at shared address %#" PRIx64 ", which is not in its %s", verb,
              address, access & ACCESS_REMOTE ? "cluster" : "block");
    const block *other = block_at(w, address);
    if (!other->live || !other->steps)
        fault(w, lane, FAULT_ADDRESS, "%s shared memory of the block of rank %u, which has %s", verb, other->rank,
              other->live ? "not started" : "exited");
}

uint8_t *locate(warp *w, unsigned lane, space *where, uint64_t *address, unsigned size, unsigned alignment,
                unsigned access)
{
    if (*where == SPACE_GENERIC) {
        uint64_t window = *address >> 56;
        *where = window > SPACE_GLOBAL && window <= SPACE_PARAM ? (space)window : SPACE_GLOBAL;
        *address -= window_of(*where);
        access |= ACCESS_REMOTE;
    }
    if (*where != SPACE_GLOBAL) *address &= UINT32_MAX;
    const char *verb = access & ACCESS_WRITE ? "writes" : "reads";
    if (*address & (alignment - 1))
        fault(w, lane, FAULT_ALIGNMENT, "%s %u bytes at the misaligned %s address %#" PRIx64, verb, alignment,
              space_names[*where], *address);
    if (access & ACCESS_WRITE && *where >= SPACE_CONST)
        fault(w, lane, FAULT_ADDRESS, "writes to %s memory", space_names[*where]);
    if (*where == SPACE_SHARED && *address >> RANK_SHIFT != w->block->rank)
        check_remote(w, lane, *address, access, verb);

    region *r = &w->block->recent[*where];
    if (!holds(r, *address, size))
        *r = *where == SPACE_GLOBAL ? find_allocation(w, lane, *address, size, verb)
                                    : find_variable(w, lane, *where, *address, size, verb);
    if (!r->is_variable && !(access & ACCESS_AHEAD) && w->block->launch->kernel->awaits_grid)
        check_waited(w, lane, verb);
    return r->bytes + (*address - r->address);
}
