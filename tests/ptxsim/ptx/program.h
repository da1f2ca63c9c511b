/* A parsed module. */
#ifndef PTXSIM_PROGRAM_H
#define PTXSIM_PROGRAM_H

#include "ptxsim/ptx/forms.h"

/* Every operand is a register of its kernel. So are constants and special registers, which start out written. */
typedef uint16_t operand;

/* clang-format off */
#define SPECIAL_REGISTERS(X) \
    X(TID_X, "%tid.x") X(TID_Y, "%tid.y") X(TID_Z, "%tid.z") X(NTID_X, "%ntid.x") X(NTID_Y, "%ntid.y") \
    X(NTID_Z, "%ntid.z") X(CTAID_X, "%ctaid.x") X(CTAID_Y, "%ctaid.y") X(CTAID_Z, "%ctaid.z") \
    X(NCTAID_X, "%nctaid.x") X(NCTAID_Y, "%nctaid.y") X(NCTAID_Z, "%nctaid.z") X(LANEID, "%laneid") \
    X(LANEMASK_EQ, "%lanemask_eq") X(LANEMASK_LT, "%lanemask_lt") X(LANEMASK_LE, "%lanemask_le") \
    X(LANEMASK_GT, "%lanemask_gt") X(LANEMASK_GE, "%lanemask_ge") X(DYNAMIC_SMEM_SIZE, "%dynamic_smem_size") \
    X(CLUSTER_CTARANK, "%cluster_ctarank") X(CLUSTER_CTAID_X, "%cluster_ctaid.x") \
    X(CLUSTER_NCTARANK, "%cluster_nctarank") X(CLUSTER_NCTAID_X, "%cluster_nctaid.x") \
    X(CLUSTERID_X, "%clusterid.x") X(NCLUSTERID_X, "%nclusterid.x")
/* clang-format on */
#define NAME_SPECIAL(name, text) REG_##name,
enum { REG_ZERO, REG_CARRY, SPECIAL_REGISTERS(NAME_SPECIAL) FIRST_FREE_REGISTER };

struct instruction {
    const form *form;
    int32_t offsets[4]; /* of the sources that are addresses; or a branch's target */
    uint32_t position;  /* in the text */
    uint32_t fragments; /* where its matrices or coordinates start among the kernel's */
    operand guard;      /* REG_ZERO for none */
    bool guard_negated;
    uint8_t destination_count, source_count;
    operand destinations[4], sources[7];
};

/* A register in one warp. While all its written lanes agree, the value is kept here, once. */
typedef struct {
    uint64_t same;
    uint32_t written;
    uint8_t spread; /* 0 while the lanes agree, and 31 otherwise: lane & spread indexes the values */
    uint8_t bits;
    uint16_t lent; /* to so many unfinished wgmma, for which time it counts as unwritten */
} cell;

typedef struct {
    span name;
    space space;
    bool is_dynamic; /* .extern .shared */
    uint64_t address, size;
    uint8_t *bytes; /* of a .const variable */
} variable;

typedef struct {
    span name;
    const struct program *program;
    LIST(instruction) code;
    LIST(operand) fragments;
    LIST(operand) shared_addresses; /* the constants that a block adds its rank to */
    LIST(cell) registers;           /* as a warp starts */
    LIST(uint32_t) declared;        /* where in the text each register's name is */
    LIST(variable) variables;       /* parameters first */
    uint32_t parameter_count, static_shared_bytes, shared_end;
    uint32_t required_threads[3], most_threads, required_cluster;
    uint32_t least_blocks, most_registers; /* .minnctapersm and .maxnreg */
    bool awaits_grid, has_mbarriers;
} kernel;

typedef struct program {
    char *text;
    int version, capability; /* 78 for .version 7.8, and 90 for sm_90 */
    bool is_exact;           /* sm_90a */
    LIST(kernel) kernels;
    LIST(variable) variables;
} program;

/* The variables of a space lie apart, so that an access past the end of one reaches no other. */
enum { PARAMETER_STRIDE = 1 << 16, VARIABLE_GAP = 1024 };

/* Dynamic shared memory ends within the 18 bits of a wgmma descriptor. Static variables lie below it while they fit,
 * and then above. As on a GPU, the upper bits of a shared address are the block's rank in its cluster. */
enum { DYNAMIC_SHARED_ADDRESS = 25 << 10, HIGH_SHARED_ADDRESS = 1 << 18, RANK_SHIFT = 24 };

/* False, with a message, if the text is not PTX that the simulator knows. Free the program either way. */
bool parse_program(program *result, const char *text, int device, char *error, size_t error_size);
void free_program(program *p);

unsigned line_number(const program *p, uint32_t position);

#endif
