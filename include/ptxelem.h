/* ptxelem: GPU primitives in hand-tuned PTX. One function per operation, no handle, safe from any thread. */
#ifndef PTXELEM_H
#define PTXELEM_H

#include "ptxelem/custom.h"
#include "ptxelem/gemm.h"
#include "ptxelem/level1.h"
#include "ptxelem/level2.h"
#include "ptxelem/level3.h"
#include "ptxelem/library.h"
#include "ptxelem/loss.h"
#include "ptxelem/map.h"
#include "ptxelem/options.h"
#include "ptxelem/reduce.h"
#include "ptxelem/runtime.h"
#include "ptxelem/softmax.h"
#include "ptxelem/status.h"
#include "ptxelem/tensor.h"
#include "ptxelem/topk.h"

#endif
