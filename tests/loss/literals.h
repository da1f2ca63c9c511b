/* Calls on a few values that are written out. */
#ifndef TEST_LOSS_LITERALS_H
#define TEST_LOSS_LITERALS_H

#include <math.h>

#include "loss/trial.h"

#define REAL(value) (&(ptxelem_tensor[]){ptxelem_real(value)}[0])
#define PARAMS(...) (&(ptxelem_loss_params){__VA_ARGS__})

#endif
