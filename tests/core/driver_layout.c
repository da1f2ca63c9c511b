/* Our declarations and cuda.h use the same names, so they cannot meet in one file. */
#include "core/driver_layout.h"

#include "core/driver_types.h"

size_t our_layout_fact(int number)
{
#define VALUE(fact) fact,
    return (const size_t[]){DRIVER_LAYOUT(VALUE)}[number];
}
