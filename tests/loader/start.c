/* Machines on which CUDA does not start. */
#include "loader/machine.h"

static ptxelem_status call_on(int64_t n)
{
    static float y[1];
    ptxelem_tensor view = ptxelem_vector(y, PTXELEM_F32, n, 1);
    return ptxelem_fma(&view, &view, &view, &view, NULL);
}

TEST(a_missing_driver_is_a_status)
{
    driver_substitute = "libptxelem-no-such-driver.so";
    int count = 7;
    void *memory = NULL;
    REFUSED(call_on(1), PTXELEM_NO_DRIVER, PTXELEM_REASON_NONE, "fma: no NVIDIA driver: libptxelem-no-such-driver.so");
    REFUSED(ptxelem_malloc(&memory, 4, 0), PTXELEM_NO_DRIVER, PTXELEM_REASON_NONE, "malloc: no NVIDIA driver");
    REFUSED(ptxelem_device_count(&count), PTXELEM_NO_DRIVER, PTXELEM_REASON_NONE, "no NVIDIA driver");
    ck_assert_int_eq(count, 0);

    /* Checks need no driver, and nor does an empty problem. */
    REFUSED(call_on(-1), PTXELEM_INVALID_PROBLEM, PTXELEM_REASON_NEGATIVE_EXTENT, "an extent of -1");
    OK(call_on(0));

    driver_substitute = NULL;
    OK(ptxelem_device_count(&count));
    ck_assert_int_eq(count, 1);
}

TEST(a_driver_that_lacks_a_function_is_too_old)
{
    driver_substitute = "libm.so.6";
    REFUSED(call_on(1), PTXELEM_NO_DRIVER, PTXELEM_REASON_DRIVER_TOO_OLD, "lacks cuInit; r525 (CUDA 12.0) or later");
}

TEST(a_missing_gpu_is_a_status)
{
    sim()->pose->devices = 0;
    REFUSED(call_on(1), PTXELEM_NO_DEVICE, PTXELEM_REASON_NONE, "fma: the NVIDIA driver finds no GPU");
    ck_assert_int_eq(ptxelem_last_error()->cuda_result, CUDA_ERROR_NO_DEVICE);
}
