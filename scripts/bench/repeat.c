/* Calls any operation from a C loop, so that stream.py times no Python. */
#include <stdint.h>

/* On x86-64 and AArch64 a double travels apart from words, and a function ignores the words that it does not take. */
typedef int operation(uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t,
                      uint64_t, uint64_t, uint64_t, double);

enum { WORDS = 12 };

typedef struct {
    uint64_t words[WORDS];
    double real;
} arguments;

/* Takes the sets of arguments in turn, and stops at the first status that is not ok. */
int repeat(operation *function, const arguments *sets, int set_count, int calls)
{
    int status = 0;
    for (int n = 0; n < calls && !status; n++) {
        const arguments *set = &sets[n % set_count];
        const uint64_t *w = set->words;
        status = function(w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8], w[9], w[10], w[11], set->real);
    }
    return status;
}
