/* Two devices. */
#include "loader/machine.h"

typedef struct {
    ptxelem_tensor on[2]; /* one f32 each, which starts as 3 */
} pair;

static pair on_two_devices(void)
{
    sim()->pose->devices = 2;
    pair p;
    for (int device = 0; device < 2; device++) {
        void *data = NULL;
        OK(ptxelem_malloc(&data, sizeof(float), device));
        OK(ptxelem_memcpy(data, &(float){3}, sizeof(float), NULL));
        p.on[device] = ptxelem_vector(data, PTXELEM_F32, 1, 1);
    }
    return p;
}

static void holds(const ptxelem_tensor *x, float expected)
{
    float value = 0;
    OK(ptxelem_memcpy(&value, x->data, sizeof value, NULL));
    ck_assert_float_eq(value, expected);
}

static ptxelem_status square_and_add(const ptxelem_tensor *y, const ptxelem_tensor *x, ptxelem_stream stream)
{
    return ptxelem_fma(y, y, y, x, &(ptxelem_options){.stream = stream});
}

TEST_LOOP(a_call_on_the_default_stream_follows_its_output, 3)
{
    pair p = on_two_devices();
    CUcontext current = _i < 2 ? use_primary_context(_i) : NULL;
    for (int device = 0; device < 2; device++) {
        OK(square_and_add(&p.on[device], &p.on[device], NULL));
        holds(&p.on[device], 12);
        ck_assert_ptr_eq(current_context(), current);
    }
    ck_assert_int_eq(sim()->counts().modules, 2);
}

TEST(an_operand_on_another_device_is_refused)
{
    pair p = on_two_devices();
    REFUSED(square_and_add(&p.on[1], &p.on[0], NULL), PTXELEM_INVALID_PROBLEM, PTXELEM_REASON_WRONG_DEVICE,
            "c is on device 0, but the call runs on device 1");
    BLAMES("c", 0, 1);
    ck_assert_ptr_null(current_context());
    holds(&p.on[1], 3);
}

TEST(a_stream_on_another_device_is_refused)
{
    pair p = on_two_devices();
    ptxelem_stream stream = NULL;
    OK(ptxelem_stream_create(&stream, 1));
    REFUSED(square_and_add(&p.on[0], &p.on[0], stream), PTXELEM_INVALID_PROBLEM, PTXELEM_REASON_WRONG_DEVICE,
            "y is on device 0, but the call runs on device 1");
    holds(&p.on[0], 3);
    OK(square_and_add(&p.on[1], &p.on[1], stream));
    holds(&p.on[1], 12);
}

TEST(peer_access_makes_another_device_reachable_in_one_direction)
{
    sim()->pose->peer_access = true;
    pair p = on_two_devices();
    CUcontext peer = use_primary_context(1);
    use_primary_context(0);
    CU(cuCtxEnablePeerAccess, peer, 0);
    REFUSED(square_and_add(&p.on[1], &p.on[0], NULL), PTXELEM_INVALID_PROBLEM, PTXELEM_REASON_WRONG_DEVICE,
            "no peer access");
    OK(square_and_add(&p.on[0], &p.on[1], NULL));
    holds(&p.on[0], 12);
}

TEST(a_device_that_reaches_host_memory_still_refuses_freed_memory)
{
    sim()->pose->pageable_memory = true;
    pair p = on_two_devices();
    float host = 5;
    ptxelem_tensor x = ptxelem_vector(&host, PTXELEM_F32, 1, 1);
    OK(square_and_add(&p.on[0], &x, NULL));
    holds(&p.on[0], 14);
    OK(ptxelem_free(p.on[1].data));
    REFUSED(square_and_add(&p.on[0], &p.on[1], NULL), PTXELEM_INVALID_PROBLEM, PTXELEM_REASON_UNREACHABLE_POINTER,
            "freed");
}
