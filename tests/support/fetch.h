/* Many downloads on the NULL stream for one wait, since on a shared GPU each wait costs a turn. For one thread at a
 * time. A failure drops the downloads that have not arrived. */
#ifndef TEST_FETCH_H
#define TEST_FETCH_H

#include "ptxelem.h"

/* Takes the bytes as they are at this point of the stream. They are in `host` after the next fetch_now. */
ptxelem_status fetch_later(void *host, const void *device, size_t bytes);
ptxelem_status fetch_now(void);

#endif
