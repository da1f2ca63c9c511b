/* An embedded kernel, as the generator describes it, and the sizes that every GPU has. */
#ifndef PXE_KERNEL_H
#define PXE_KERNEL_H

#include <stdbool.h>
#include <stdint.h>

enum {
    WARP = 32,
    VECTOR_BYTES = 16, /* the widest access that a thread can make */
    SECTOR_BYTES = 32, /* the least that memory moves */
    LINE_BYTES = 128,  /* of the caches */
};

/* The kernel's PTX for one target. An operation's kernels have most lines in common, so each line is stored once. */
typedef struct {
    char target[8];      /* "sm_90a" */
    uint16_t capability; /* 90 */
    uint8_t ptx_version; /* 80 for `.version 8.0` */
    bool exact;          /* it compiles for that compute capability alone */
    bool portable;       /* it is for the build's lowest target */
    bool waits;          /* it has griddepcontrol.wait, so it may start before the kernel ahead of it ends */
    uint32_t first_line; /* where its lines are listed in pxe_kernel.line_numbers */
    uint32_t line_count;
    const void *cubin; /* the same, assembled ahead of time, or NULL */
} pxe_image;

/* Where a kernel parameter lies in the kernel's argument struct. */
typedef struct {
    uint32_t offset, size;
} pxe_parameter;

typedef struct {
    const char *name;
    const char *family;
    const uint32_t *lines;        /* byte offsets, from this same address, of lines that end in '\n' */
    const uint16_t *line_numbers; /* indices into `lines` */
    const pxe_image *images;      /* the most specific first */
    const pxe_parameter *parameters;
    uint8_t image_count;
    uint8_t parameter_count;
    uint16_t threads;
    bool large_shared; /* it may be launched with more than 48 KiB of dynamic shared memory */
} pxe_kernel;

/* The kernels of one object file. */
typedef struct pxe_unit {
    const char *family;
    const pxe_kernel *const *kernels; /* the last is NULL */
    struct pxe_unit *next;
} pxe_unit;

/* Each unit adds itself before main, so this lists what the program has linked, and makes it link nothing more. */
extern pxe_unit *pxe_units;

#endif
