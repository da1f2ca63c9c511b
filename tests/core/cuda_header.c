/* Our declarations of the driver, held against cuda.h. make looks for it in $(CUDA_HOME)/include. */
#include "core/driver_api.h"
#include "core/driver_layout.h"
#include "support/support.h"

#if __has_include(<cuda.h>)
#include <cuda.h>

#define SAME_CONSTANT(name, value) ck_assert_int_eq(name, value);
#define SAME_FUNCTION(name, ...)                                                                                       \
    ck_assert_msg(__builtin_types_compatible_p(__typeof__(name), CUresult(__VA_ARGS__)), "%s differs", #name);
#define SAME_FACT(fact) ck_assert_msg((fact) == our_layout_fact(number++), "%s differs", #fact);

TEST(driver_declarations_agree_with_cuda_h)
{
    int number = 0;
    PXE_DRIVER_CONSTANTS(SAME_CONSTANT)
    PXE_DRIVER_FUNCTIONS(SAME_FUNCTION)
    DRIVER_LAYOUT(SAME_FACT)
}

#else

TEST_IF(driver_declarations_agree_with_cuda_h, false, "needs cuda.h; set CUDA_HOME") { ck_abort(); }

#endif
