/* CTC for one sample, in long double. */
#ifndef CTC_REFERENCE_H
#define CTC_REFERENCE_H

#include <stdint.h>

typedef struct {
    int64_t frames, classes, labels, blank;
    const long double *log_probs; /* [frames][classes] */
    const int64_t *target;
} ctc_sample;

/* Both return the loss. If it is finite, they add to occupancy[frame][class] the share of the target's probability
 * that is in alignments with that class at that frame. */
long double ctc_by_recursion(long double *occupancy, const ctc_sample *sample);
long double ctc_by_enumeration(long double *occupancy, const ctc_sample *sample); /* of classes^frames paths */

#endif
