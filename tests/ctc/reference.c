#include "reference.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

static long double log_add(long double a, long double b)
{
    if (a == -INFINITY) return b;
    return a > b ? a + log1pl(expl(b - a)) : b + log1pl(expl(a - b));
}

/* Even states are blanks, and odd ones labels. */
static int64_t class_of(const ctc_sample *sample, int64_t state)
{
    return state % 2 ? sample->target[state / 2] : sample->blank;
}

/* The log-probability of arriving at a state from those at and before it, or with a `way` of -1, after it. */
static long double arriving(const ctc_sample *sample, const long double *from, int64_t state, int64_t way)
{
    long double sum = from[state];
    for (int64_t distance = 1; distance <= 2; distance++) {
        int64_t source = state - way * distance;
        if (source < 0 || source > 2 * sample->labels) break;
        if (distance == 1 || class_of(sample, source) != class_of(sample, state)) sum = log_add(sum, from[source]);
    }
    return sum;
}

long double ctc_by_recursion(long double *occupancy, const ctc_sample *sample)
{
    int64_t states = 2 * sample->labels + 1;
    long double *alpha = calloc((size_t)((sample->frames + 3) * states), sizeof *alpha); /* row 0 is before frame 0 */
    long double *after = alpha + (sample->frames + 1) * states, *beta = after + states;
    for (int64_t s = 1; s < states; s++) alpha[s] = after[s - 1] = -INFINITY;
    for (int64_t t = 0; t < sample->frames; t++)
        for (int64_t s = 0; s < states; s++)
            alpha[(t + 1) * states + s] = arriving(sample, alpha + t * states, s, 1) +
                                          sample->log_probs[t * sample->classes + class_of(sample, s)];
    long double loss = -arriving(sample, alpha + sample->frames * states, states - 1, 1);

    for (int64_t t = sample->frames - 1; t >= 0 && isfinite(loss); t--) {
        for (int64_t s = 0; s < states; s++) beta[s] = arriving(sample, after, s, -1);
        for (int64_t s = 0; s < states; s++) {
            int64_t at = t * sample->classes + class_of(sample, s);
            occupancy[at] += expl(alpha[(t + 1) * states + s] + beta[s] + loss);
            after[s] = beta[s] + sample->log_probs[at];
        }
    }
    free(alpha);
    return loss;
}

/* A path's classes are its digits. It has probability 0 unless merging repeats and dropping blanks gives the target. */
static long double probability_of(const ctc_sample *sample, int64_t path)
{
    long double sum = 0;
    int64_t matched = 0, previous = sample->blank;
    for (int64_t t = 0; t < sample->frames; t++, path /= sample->classes) {
        int64_t class = path % sample->classes;
        bool is_label = class != previous && class != sample->blank;
        if (is_label && (matched == sample->labels || sample->target[matched++] != class)) return 0;
        sum += sample->log_probs[t * sample->classes + class];
        previous = class;
    }
    return matched == sample->labels ? expl(sum) : 0;
}

long double ctc_by_enumeration(long double *occupancy, const ctc_sample *sample)
{
    int64_t paths = 1;
    long double total = 0;
    for (int64_t t = 0; t < sample->frames; t++) paths *= sample->classes;
    for (int64_t path = 0; path < paths; path++) total += probability_of(sample, path);
    for (int64_t path = 0; path < paths && total > 0; path++) {
        long double share = probability_of(sample, path) / total;
        for (int64_t t = 0, rest = path; t < sample->frames; t++, rest /= sample->classes)
            occupancy[t * sample->classes + rest % sample->classes] += share;
    }
    return -logl(total);
}
