/* A rig is a stream and the memory that a chain of dependent calls works on.
 *
 * The other suites show that a call is right when it runs alone. Here a chain is run under stress, and again calmly,
 * with a wait after each call. The two must leave the same bits. */
#ifndef TEST_RIG_H
#define TEST_RIG_H

#include "core/fixtures.h"

/* Unlike CU, for any thread and for inner loops. */
#define DRIVER(function, ...)                                                                                          \
    do {                                                                                                               \
        CUresult result = driver()->function(__VA_ARGS__);                                                             \
        REQUIRE(result == CUDA_SUCCESS, #function " gave %u", result);                                                 \
    } while (0)

typedef struct {
    int64_t n;
    ptxelem_options options;
    bool is_calm;

    /* A step reads x and writes y, which then change places. Some use the other three too. */
    ptxelem_tensor x, y;   /* f32 [n, n] */
    ptxelem_tensor half;   /* bf16 [n, n] */
    ptxelem_tensor picks;  /* i32 [n], each below n */
    ptxelem_tensor scalar; /* f32 */
    /* These two never change. */
    ptxelem_tensor weights; /* f32 [n, n], within 1/n */
    int32_t *counting;      /* 0 to n - 1 */

    char *memory;
    size_t state_bytes; /* from x to the scalar; as many again hold a digest of their history */
    CUcontext context;
    CUmodule module;
    CUfunction stir;
} rig;

/* One call of the library. */
typedef struct {
    const char *name;
    ptxelem_status (*call)(const rig *r);
} step;

extern const step steps[];
extern const int step_count;

/* Starts CUDA. */
int64_t sized(int64_t on_a_gpu, int64_t on_the_simulator);
/* The n at which launches cost more than their work, and one at which kernels fill the device. */
int64_t small_n(void);
int64_t large_n(void);

rig rig_new(int64_t n, bool has_workspace);
void rig_reset(rig *r);
void rig_free(rig *r);

/* Another library's kernel, launched plainly. It adds the state to the digest, and refills x and y from that. */
void rig_stir(const rig *r);
void rig_fill_workspace(const rig *r, unsigned char byte);
void rig_step(rig *r, int which);
/* Every step once, in an order that the seed picks, with a stir after every few. */
void rig_round(rig *r, uint64_t seed);

/* Waits for the stream, and hashes the state and the digest. */
uint64_t rig_hash(const rig *r);
/* The hash after the rounds of `count` seeds from `seed` on, run calmly from the start. */
uint64_t calm_hash(rig *r, uint64_t seed, int count);

/* Runs work(0) to work(count - 1) in new threads that start together. */
void in_threads(int count, void (*work)(int index));
/* Among those threads, waits for all the others. */
void meet(void);

#endif
