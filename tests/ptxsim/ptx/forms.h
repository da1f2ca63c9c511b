/* The instruction set, as rows of a table. A form is one spelling that a row allows, such as add.rn.ftz.f32. */
#ifndef PTXSIM_FORMS_H
#define PTXSIM_FORMS_H

#include "ptxsim/ptx/types.h"

typedef struct form form;
typedef struct instruction instruction;
typedef struct warp warp;

/* One thread's result from its sources. On packed types it is called once for each half. */
typedef uint64_t lane_function(const form *f, uint64_t a, uint64_t b, uint64_t c, uint64_t d);
/* The whole instruction, for the lanes in `mask`. */
typedef void warp_function(warp *w, const instruction *in, uint32_t mask);

/* What an approximate instruction aims at, and how far from it the manual lets the result lie. */
typedef struct {
    double value, error;
} estimate;
typedef estimate estimate_function(const form *f, double a, double b);

enum {
    BRANCHES = 1 << 0,
    EXITS = 1 << 1,
    GATHERS_MEMBERS = 1 << 2, /* waits for the lanes in its last operand */
    GATHERS_WARP = 1 << 3,    /* waits for every lane that has not exited */
    SELECTS = 1 << 4,         /* reads only the source that its predicate picks */
    SHUFFLES = 1 << 5,        /* reads its first source in other lanes */
    AWAITS_GRID = 1 << 6,
    NO_RESULT = 1 << 7,   /* it orders, hints or stops, and leaves no value to compare with a GPU's */
    ON_MATRICES = 1 << 8, /* no one thread's operands make its result */
    STARTS_MBARRIER = 1 << 9,
};

/* `pattern` is the opcode and then groups of modifiers, with spaces between. A group is alternatives joined by |. It
 * may end in ? (optional) or ~ (optional, and without effect on the result). Only types must come in order.
 *
 * `operands` has a letter for each, with = after the destinations:
 *   t, s  of the first or second type       T, S  the same, or in a wider register      w  twice the first type
 *   p     a predicate                       u, q  32 or 64 bits                         k  a constant
 *   v     T, or a vector of them            2, 4  the first type in so many pieces      M  a member mask
 *   m     an address                        l     a label                               c  the carry flag, unwritten
 *   f     an f32                            |     an optional predicate after the first destination
 *   V     a vector of 32-bit registers      A, B, D  this thread's fragment of a matrix in D = A B + D
 *   h     16 bits                           x     the address of a tensor map, with coordinates */
typedef struct {
    const char *pattern, *operands;
    lane_function *lane, *second; /* for the first destination and the second */
    warp_function *whole;
    estimate_function *estimate;
    unsigned traits;
} row;

/* Each ends with an empty row. */
extern const row integer_rows[], bit_rows[], float_rows[], compare_rows[], approximate_rows[], convert_rows[],
    memory_rows[], warp_rows[], flow_rows[], matrix_rows[], cluster_rows[], mbarrier_rows[], bulk_rows[],
    warpgroup_rows[];

typedef enum { SPACE_GENERIC, SPACE_GLOBAL, SPACE_SHARED, SPACE_CONST, SPACE_PARAM } space;
typedef enum { OP_NONE, OP_ADD, OP_MIN, OP_MAX, OP_AND, OP_OR, OP_XOR, OP_INC, OP_DEC, OP_EXCH, OP_CAS } operation;
enum { IS_LESS = 1, IS_EQUAL = 2, IS_GREATER = 4, IS_UNORDERED = 8 };

enum {
    MOD_FTZ = 1 << 0,
    MOD_SAT = 1 << 1,
    MOD_SATFINITE = 1 << 2,
    MOD_RELU = 1 << 3,
    MOD_NAN = 1 << 4,
    MOD_XORSIGN = 1 << 5,
    MOD_INTEGRAL = 1 << 6, /* .rni and its kin */
    MOD_HI = 1 << 7,
    MOD_WIDE = 1 << 8,
    MOD_CLAMP = 1 << 9,
    MOD_SHIFTAMT = 1 << 10,
    MOD_STRONG = 1 << 11, /* an access that may meet others of its kind without a barrier */
    MOD_FULL = 1 << 12,
    MOD_TRANS = 1 << 13,
    MOD_CLUSTER = 1 << 14, /* the address may be in another block */
    MOD_MULTICAST = 1 << 15,
};

struct form {
    const row *row;
    const form *next;     /* the same spelling with other operands */
    const type *types[3]; /* as written */
    const type *type;     /* the first, or its element if it is packed */
    bool by_halves;
    unsigned modifiers, relations, vector;
    unsigned choice;  /* which alternative, in the pattern's first group that has several */
    unsigned m, n, k; /* of a matrix's shape */
    rounding rounding;
    space space;
    operation operation;
};

/* How many registers a thread has of the matrix 'A', 'B' or 'D'. A warp has 16 rows at most. */
static inline unsigned fragment_size(const form *f, char matrix)
{
    unsigned rows = f->m < 16 ? f->m : 16;
    if (matrix == 'D') return rows * f->n / 32;
    return (matrix == 'A' ? rows : f->n) * f->k * f->types[1]->bits / f->type->bits / 32;
}

/* NULL if no row allows the spelling. Forms live for ever. */
const form *find_form(span spelling);

/* Visits every form, but for ~ modifiers: each of those comes once for its row. */
void each_form(void (*visit)(void *state, const char *spelling, const form *f), void *state);

#endif
