/* Runs a kernel. One runs at a time, to its end. */
#ifndef PTXSIM_LAUNCH_H
#define PTXSIM_LAUNCH_H

#include "ptxsim/ptx/program.h"

enum { MAX_CLUSTER = 8 };

typedef struct {
    const kernel *kernel;
    uint32_t grid[3], threads[3], cluster, dynamic_shared_bytes;
    uint8_t **parameters;
    uint32_t reachable_devices; /* a bit for each */
    bool reaches_pageable_memory;
} launch;

/* The driver's codes for them. */
typedef enum {
    FAULT_NONE = 0,
    FAULT_ADDRESS = 700,
    FAULT_TIMEOUT = 702,
    FAULT_ALIGNMENT = 716,
    FAULT_OTHER = 719,
} fault_kind;

typedef struct {
    uint64_t seed, step_limit;
    int64_t launches, instructions;
    char fault[2048];
} machine_state;

extern machine_state machine;

fault_kind run_kernel(const launch *l);

#endif
