/* Running an operation whose operands have been checked.
 *
 * An operation is written once, as a body that asks a sink for scratch and emits launches. A dry pass over the body
 * sizes the scratch and loads the modules, so that every refusal comes before the first write. A live pass then
 * launches. When the dry pass saw a single launch and no scratch, that launch is made with no second pass. */
#ifndef PXE_RUN_H
#define PXE_RUN_H

#include "core/kernel.h"
#include "core/status.h"
#include "ptxelem/runtime.h"
#include "tensor/check.h"

typedef struct {
    const ptxelem_device *device;
    const ptxelem_options *options; /* never NULL */
    uintptr_t scratch;              /* where it starts */
    size_t scratch_budget;          /* a body that can work with less scratch stays within this */
    size_t scratch_used;            /* a body may lower this to an earlier value, to use that scratch again */
    ptxelem_strategy strategy;      /* set by the body, for the plan */
    ptxelem_math math;              /* likewise */
    bool only_loads;                /* set by the body while it emits what it would at another alignment */
    bool varies_alignments;         /* set by the body while it goes through those, so that its parts need not */
    bool lacks_addresses;           /* this is a plan, and some operand has no data */
} pxe_sink;

typedef struct {
    const pxe_kernel *kernel;
    const void *arguments; /* the kernel's generated argument struct */
    uint32_t grid[3];      /* 0 counts as 1 in y and z */
    uint32_t shared_bytes;
    uint32_t cluster; /* blocks per cluster along x, or 0 */
} pxe_launch;

ptxelem_status pxe_emit(pxe_sink *sink, const pxe_launch *launch);

/* The most that each of so many blocks on a multiprocessor can ask for. The driver takes 1 KB more for each. */
static inline int64_t pxe_shared_bytes_of_one(const ptxelem_device *device, int64_t blocks)
{
    return (device->shared_bytes_per_block + 1024) / blocks - 1024;
}

/* What each block asks for so that a multiprocessor holds no more than so many. */
static inline int64_t pxe_shared_bytes_to_admit(const ptxelem_device *device, int64_t blocks)
{
    enum { GRANULE = 256 }; /* no GPU hands out shared memory in larger units */
    return pxe_shared_bytes_of_one(device, blocks + 1) + GRANULE;
}

enum { PXE_SCRATCH_ALIGNMENT = 256 }; /* each piece starts a multiple of this from the first */

/* Device memory with any contents, 16-byte aligned. In a dry pass the address is not real. */
uintptr_t pxe_scratch(pxe_sink *sink, size_t bytes);

/* An address as a choice may see it. One in scratch counts from the start, so that every pass chooses alike. */
static inline uintptr_t pxe_steady_address(const pxe_sink *sink, uintptr_t address)
{
    return address - sink->scratch < sink->scratch_used ? address - sink->scratch : address;
}

/* Loads a kernel that the same call would use at another alignment. For plans made without addresses. */
ptxelem_status pxe_preload(pxe_sink *sink, const pxe_kernel *kernel);

/* Whether the kernel may be launched in clusters. The device has them, and so has the target that it loads for. */
bool pxe_can_cluster(pxe_sink *sink, const pxe_kernel *kernel);

/* Whether the kernel has a target that the device, its driver and the options allow. Loads nothing. */
bool pxe_can_run(const pxe_sink *sink, const pxe_kernel *kernel);

typedef struct {
    const ptxelem_options *options; /* from pxe_check_options */
    const pxe_operand *operands;    /* outputs first */
    size_t operand_count;
    ptxelem_status (*body)(pxe_sink *sink, const void *problem); /* NULL if there is nothing to do */
    const void *problem;
    ptxelem_dtype accumulator;
    bool order_dependent; /* the result's bits depend on the order in which blocks run */
    bool needs_slack;     /* to make the choices that take the preferred workspace, it must be offered more */
    bool is_one_launch;   /* and takes no scratch, which spares the dry pass */
} pxe_job;

ptxelem_status pxe_run(const pxe_job *job);

/* Refuses bad options, and replaces NULL with the defaults. */
ptxelem_status pxe_check_options(const ptxelem_options **options);

/* Refuses a forced strategy unless `allowed` has its bit, 1 << strategy. */
ptxelem_status pxe_check_strategy(const ptxelem_options *options, unsigned allowed);

#endif
