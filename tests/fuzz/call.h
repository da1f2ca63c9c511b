/* One call of an operation: its recipe, and the arguments that are made from that. */
#ifndef TEST_CALL_H
#define TEST_CALL_H

#include "fuzz/fuzz.h"

enum { MAX_OPERANDS = 16, MAX_ITEMS = 100, MAX_ELEMENTS = 1 << 17 };

typedef enum {
    /* The low bits are the ptxelem_loss_flags that it takes. */
    TAKES_LISTS = 1 << 8,
    GROUPED = 1 << 9,
    INDIRECT = 1 << 10,
    TAKES_STRATEGIES = 1 << 11,
    QUADRATIC = 1 << 12, /* its work grows with the square of a row */
} trait;

/* The tensors of a call, or of one item of its lists or its group. */
typedef struct {
    const ptxelem_tensor *t[MAX_OPERANDS]; /* those with no field */
    ptxelem_loss_params loss;
    ptxelem_epilogue epilogue;
} item;

typedef struct call call;

typedef struct {
    const char *name;
    uint32_t dtypes; /* a bit for each that the main type may be */
    unsigned traits;
    const char *recipe; /* operations.c has the key */
    ptxelem_status (*make)(const call *c, const ptxelem_tensor *const *t, const ptxelem_options *o);
} operation;

extern const operation operations[];
extern const int operation_count;

struct call {
    const operation *operation;
    int operand_count, item_count;
    bool is_output[MAX_OPERANDS];
    const ptxelem_tensor **slots[MAX_OPERANDS][MAX_ITEMS]; /* where in `items` each operand is passed */
    ptxelem_tensor views[MAX_OPERANDS][MAX_ITEMS];
    item items[MAX_ITEMS];

    /* From here on, all starts as zero. */
    bool is_list, is_spoiled, has_aliases;
    ptxelem_tensor lists[MAX_OPERANDS];
    ptxelem_tensor pointed_to; /* the outputs behind arrays.d */

    /* Each operation takes a few of these. */
    ptxelem_options options;
    ptxelem_axes axes;
    ptxelem_topk_params topk;
    ptxelem_gemm_arrays arrays;
    int axis, side, reduction;
    int64_t k, count;
    double correction;
    bool omits_structs; /* NULL is passed for axes, parameters, epilogues and arrays */
};

void call_build(call *c, const operation *op);
void call_spoil(call *c);
void spoil_view(ptxelem_tensor *x);
void spoil_options(ptxelem_options *options);

/* Gives a view that has a type and a shape its strides, its memory and its values. Integers stay near `range`. */
void place(ptxelem_tensor *x, int layout, int64_t range);
/* A layout for that. */
int any_layout(void);
double element_count(const ptxelem_tensor *x);

#endif
