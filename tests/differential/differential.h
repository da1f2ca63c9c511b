/* Runs every instruction form that the simulator knows on it and on a GPU, with the same operands. */
#ifndef TEST_DIFFERENTIAL_H
#define TEST_DIFFERENTIAL_H

#include <stdio.h>
#include <stdlib.h>

#include "ptxsim/driver/api.h"
#include "ptxsim/ptxsim.h"
#include "support/support.h"

enum { BLOCK_THREADS = 256, THREADS = 16 * BLOCK_THREADS, MAX_SOURCES = 6, MAX_RESULTS = 4 };

/* A value for each thread. */
typedef uint64_t column[THREADS];

/* ---- operands.c ---- */

typedef struct {
    char type[8];    /* "f16x2" */
    int place;       /* among the instruction's sources; places 0 and 1 between them make every pair of edge values */
    uint64_t mask;   /* if not 0, the only bits that may be set */
    bool is_divisor; /* never zero */
} operand_kind;

int bits_of(const char *type);
/* The index of the column, which is made on first use. */
int operand_column(operand_kind kind);
extern column operand_columns[];
extern int operand_column_count;

/* ---- trials.c ---- */

/* One instruction in a kernel. */
typedef struct {
    char spelling[96], statement[192];
    ptxsim_form form;
    int source_count, sources[MAX_SOURCES]; /* columns of operands */
    int result_count, first_result;         /* columns of its batch's results */
} trial;

enum { BATCH_TRIALS = 32, BATCH_RESULTS = BATCH_TRIALS * MAX_RESULTS };

/* A module whose kernel, `trials`, takes the operands, the results and a scratch cell of 16 bytes for each thread. */
typedef struct {
    char *text;
    size_t text_size;
    int trial_count, result_count;
    trial trials[BATCH_TRIALS];
} batch;

extern batch batches[];
extern int batch_count;
void make_batches(const ptxsim_control *simulator);

/* ---- tiles.c ---- */

/* A trial's memory is an image of shared memory, the threads' results, and a tensor. */
enum { IMAGE_BYTES = 32 << 10, RESULT_BYTES = 64 << 10, TILE_BYTES = 2 * IMAGE_BYTES + RESULT_BYTES };
enum { TILE_THREADS = 128, MAX_TILE_TRIALS = 96 };

typedef struct {
    unsigned data_type, element_bytes, rank, swizzle;
    uint64_t extents[5], strides[4];
    uint32_t box[5];
} tensor_shape;

/* A module whose kernel, `trial`, takes a tensor map and the memory. */
typedef struct {
    char name[96], *text;
    ptxelem_dtype
        dtype; /* a float type's memory starts as whole numbers from `lowest` to 4, and any other's as noise */
    int lowest;
    tensor_shape shape;
} tile_trial;

extern tile_trial tile_trials[];
extern int tile_trial_count;
void make_tile_trials(void);

/* ---- devices.c ---- */

#define DECLARE_POINTER(name, ...) CUresult (*name)(__VA_ARGS__); /* NOLINT(bugprone-macro-parentheses) */
typedef struct {
    PXE_DRIVER_FUNCTIONS(DECLARE_POINTER)
    PTXSIM_FUNCTIONS(DECLARE_POINTER)
    const ptxsim_control *control; /* NULL for a GPU */
    int major;                     /* of its compute capability */
    CUcontext context;
    CUdeviceptr operands;
} device;

/* False if there is no such library, or it has no device of compute capability 9.0 or later. */
bool open_device(device *d, const char *library);
void upload_operands(device *d);
/* False, with a message, if the driver or the kernel fails. Any thread may call it. */
bool run_batch(const device *d, const batch *b, column *results);
bool run_tile_trial(const device *d, const tile_trial *t, uint8_t memory[TILE_BYTES]);

#endif
