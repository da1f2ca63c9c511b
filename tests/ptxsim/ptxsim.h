/* How a test steers the simulator, a stand-in libcuda.so.1. The real driver has no such symbol:
 *
 *     const ptxsim_control *sim = dlsym(dlopen("libcuda.so.1", RTLD_NOW), PTXSIM_SYMBOL);
 */
#ifndef PTXSIM_H
#define PTXSIM_H

#include <stdbool.h>
#include <stdint.h>

#define PTXSIM_SYMBOL "ptxsim"

/* The machine that the simulator pretends to be. The defaults are in brackets. */
typedef struct {
    int devices;           /* [1] up to 8; with 0, cuInit finds no device */
    int capability;        /* [90, or $PTXSIM_CAPABILITY] 86 for 8.6; it decides the shared memory too */
    int multiprocessors;   /* [4] */
    int ptx_version;       /* [90] the newest that the driver takes: 78 for 7.8 */
    int driver_version;    /* [13000] */
    bool clusters;         /* [true, or $PTXSIM_CLUSTERS] whether it has them, from 9.0 on */
    bool peer_access;      /* [false] whether cuCtxEnablePeerAccess can succeed */
    bool pageable_memory;  /* [false] whether kernels reach malloc memory */
    uint64_t memory_bytes; /* [8 GiB] for the allocations of all devices together; it may change at any time */
} ptxsim_pose;

/* What is alive now, for leak checks, and two totals. */
typedef struct {
    int64_t allocations, modules, pools, streams, events, graphs, graph_execs, contexts;
    int64_t context_depth; /* of the calling thread's stack of contexts */
    int64_t launches;      /* kernels run so far, in graphs too */
    int64_t instructions;  /* thread-instructions run so far */
} ptxsim_counts;

/* One spelling of an instruction that leaves a result, with one choice of operands. */
typedef struct {
    const char *spelling; /* "add.rn.f32" */
    const char *pattern;  /* of its row in the table */
    const char *operands; /* "t=tt"; ptx/forms.h has the key */
    const char *types[2]; /* "f32", NULL */
    int vector;
    bool is_approximate;
} ptxsim_form;

typedef struct {
    /* Change the fields before cuInit. */
    ptxsim_pose *pose;

    /* Makes the nth next call (1 is the very next) of a driver function, by its exported name, do nothing and return
     * `result`, once. NULL stands for calls of any function but cuGetErrorName. A new request replaces the function's
     * last one, and nth = 0 withdraws it. Returns false if there is no such function. */
    bool (*fail)(const char *function, int nth, unsigned result);
    /* The name of the last function to fail on request since `fail` was called, or NULL. */
    const char *(*failed)(void);
    /* How often a function has been called; NULL stands for all but cuGetErrorName. -1 if there is no such function. */
    int64_t (*calls)(const char *function);

    ptxsim_counts (*counts)(void);

    /* The last kernel fault, as "kernel, line 12: what happened ...", or "". As on a GPU, the launch itself succeeds,
     * and from then on the context's launches, copies and synchronisations fail. */
    const char *(*fault)(void);
    /* Forgets the fault, and makes every context usable again. */
    void (*clear_fault)(void);
    /* Faults are printed to stderr too, unless this is set. */
    void (*set_quiet)(bool quiet);

    /* [1, or $PTXSIM_SEED] Decides the order of blocks and warps, and the error of .approx instructions. */
    void (*set_seed)(uint64_t seed);
    /* [50 million] The warp-instructions that one block may take before it is deemed stuck. */
    void (*set_step_limit)(uint64_t steps);

    /* Visits every form in the simulator's table. `spelling` lasts only for the visit. */
    void (*each_form)(void (*visit)(const ptxsim_form *form));
    /* Whether the PTX manual allows this result of an approximate instruction. */
    bool (*is_within_error)(const char *spelling, uint64_t a, uint64_t b, uint64_t result);
} ptxsim_control;

#endif
