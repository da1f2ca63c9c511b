/* Runs hand-written PTX on the simulator. */
#ifndef TEST_SIMULATED_H
#define TEST_SIMULATED_H

#include "core/driver.h"
#include "ptxsim/ptxsim.h"
#include "support/support.h"

#undef fail /* an old macro of Check's, which would hide the simulator's function */

enum { WORDS = 256, SEEDS = 16 };

/* Makes a context current, and keeps faults off stderr. */
const ptxsim_control *start_simulator(void);

/* A kernel `probe` with this body, on line 7. It has the registers %p<2>, %h<2>, %r<4> and %d<4>; %thread, its index in
 * the block; %data, which points to WORDS words; %own, which points to the thread's word; and 256 bytes of shared
 * memory, `tile`, in which %slot points to the thread's word. Its parameter `map` shows the words as 16 rows
 * of 14, 16 apart, with boxes of 4 rows of 8. The text lasts until the next call. */
const char *probe_text(const char *body);

/* Runs the body on these words. Returns the fault, or "". */
const char *run_probe(const char *body, unsigned blocks, unsigned threads, uint32_t words[WORDS]);
/* The same, with the blocks as one cluster. */
const char *run_cluster_probe(const char *body, unsigned blocks, unsigned threads, uint32_t words[WORDS]);

/* A body that gives the fault with `wrong` in place of its ~, and none with `right`. */
typedef struct {
    const char *body, *wrong, *right, *fault;
} rule;

/* Runs both on one cluster, and returns with how many of the SEEDS the fault shows. */
int count_faults(const rule *r, unsigned blocks, unsigned threads);

#define CONTAINS(text, part) ck_assert_msg(strstr(text, part), "\"%s\" is not in \"%s\"", part, text)

#endif
