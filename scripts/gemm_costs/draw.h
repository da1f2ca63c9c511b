/* Random products, from drand48. */
#ifndef GEMM_COSTS_DRAW_H
#define GEMM_COSTS_DRAW_H

#include "sample.h"

/* `progress` goes from 0 towards 1 and sets the type, so that the inputs need to be filled only a few times. */
product draw_product(double progress);

#endif
