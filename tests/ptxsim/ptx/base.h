/* Small tools that every part of the simulator uses. */
#ifndef PTXSIM_BASE_H
#define PTXSIM_BASE_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define PRINTF(string, first) __attribute__((format(printf, string, first)))

/* A growing array. APPEND gives the new item, which is not cleared. */
#define LIST(item)                                                                                                     \
    struct {                                                                                                           \
        item *at;                                                                                                      \
        uint32_t count, capacity;                                                                                      \
    }
#define APPEND(list)                                                                                                   \
    ((list).at = make_room((list).at, (list).count, &(list).capacity, sizeof *(list).at), &(list).at[(list).count++])

/* The simulator cannot go on without memory for its own records. */
static inline void *needed(void *memory)
{
    if (memory) return memory;
    fputs("ptxsim: out of host memory\n", stderr);
    abort();
}

static inline void *make_room(void *items, uint32_t count, uint32_t *capacity, size_t size)
{
    if (count < *capacity) return items;
    *capacity = count + count / 2 + 16;
    return needed(realloc(items, *capacity * size));
}

typedef struct {
    const char *at;
    uint32_t length;
} span;

#define SPAN(text) ((span){(text), (uint32_t)strlen(text)})
#define SHOW(text) (int)(text).length, (text).at /* for "%.*s" */

static inline bool same_text(span a, span b) { return a.length == b.length && memcmp(a.at, b.at, a.length) == 0; }
static inline bool is_text(span a, const char *b) { return same_text(a, SPAN(b)); }

static inline uint32_t hash_text(span text)
{
    uint32_t hash = 0;
    for (uint32_t i = 0; i < text.length; i++) hash = hash * 33 + (uint8_t)text.at[i];
    return hash ^ hash >> 13;
}

static inline uint64_t scramble(uint64_t x)
{
    x = (x + 0x9e3779b97f4a7c15U) * 0xbf58476d1ce4e5b9U;
    x = (x ^ x >> 29) * 0x94d049bb133111ebU;
    return x ^ x >> 32;
}

static inline uint64_t low_bits(unsigned count) { return count >= 64 ? UINT64_MAX : (UINT64_C(1) << count) - 1; }
static inline uint64_t smaller(uint64_t a, uint64_t b) { return a < b ? a : b; }
static inline uint64_t larger(uint64_t a, uint64_t b) { return a > b ? a : b; }
static inline uint64_t round_up(uint64_t x, uint64_t unit) { return (x + unit - 1) / unit * unit; }

#endif
