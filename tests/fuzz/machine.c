/* The simulator's devices and memory. It faults at the first byte outside an allocation, so each operand has its own.
 */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "core/module.h"
#include "fuzz/fuzz.h"

enum { MAX_BUFFERS = 2048, MAX_LOADED = 1024, MAX_THREADS = 1 << 18, DEVICE_BYTES = 256 << 20, CAPTURE_ACTIVE = 1 };

struct machine machine;

static struct {
    char *device;
    uint8_t *before, *after;
    size_t bytes;
} buffers[MAX_BUFFERS];
static int buffer_count;
static struct pxe_driver real;

static CUresult launch(const CUlaunchConfig *config, CUfunction function, void **parameters, void **extra)
{
    machine.launches++;
    EXPECT(config->gridDimX, "a launch has no blocks");
    double threads = (double)config->gridDimX * config->gridDimY * config->gridDimZ * config->blockDimX;
    machine.drops_launches |= (double)machine.threads + threads > MAX_THREADS;
    if (machine.drops_launches) return CUDA_SUCCESS;
    machine.threads += (int64_t)threads;
    return real.cuLaunchKernelEx(config, function, parameters, extra);
}

static CUresult is_capturing(CUstream stream, CUstreamCaptureStatus *status)
{
    CUresult result = real.cuStreamIsCapturing(stream, status);
    if (machine.is_imaginary) *status = CAPTURE_ACTIVE;
    return result;
}

static const pxe_kernel *loaded[MAX_LOADED];
static int loaded_count;

ptxelem_status __real_pxe_load(const pxe_function **, pxe_modules *, const ptxelem_device *, const pxe_kernel *, bool);

/* The linker puts this before the loader's own, which is asked for a kernel whether or not it has it already. */
ptxelem_status __wrap_pxe_load(const pxe_function **function, pxe_modules *modules, const ptxelem_device *device,
                               const pxe_kernel *kernel, bool portable)
{
    if (machine.is_impatient && ++machine.requests > MAX_REQUESTS)
        return pxe_fail(PTXELEM_OUT_OF_MEMORY, PTXELEM_REASON_NONE, 0, "this takes too long");
    int i = 0;
    while (machine.loads != ANY_LOADS && i < loaded_count && loaded[i] != kernel) i++;
    EXPECT(machine.loads != NO_NEW_LOADS || i < loaded_count, "the plan did not load %s", kernel->name);
    if (machine.loads == NOTED_LOADS && i == loaded_count && i < MAX_LOADED) loaded[loaded_count++] = kernel;
    return __real_pxe_load(function, modules, device, kernel, portable);
}

void note_loads(void)
{
    machine.loads = NOTED_LOADS;
    loaded_count = 0;
}

#define MUST(call) EXPECT((call) == PTXELEM_OK, "%s: %s", #call, ptxelem_last_error()->message)

void machine_start(void)
{
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    machine.sim = library ? dlsym(library, PTXSIM_SYMBOL) : NULL;
    EXPECT(machine.sim, "this needs the simulator; run it through make");
    machine.sim->pose->devices = DEVICES;
    machine.sim->pose->memory_bytes = DEVICE_BYTES;
    MUST(ptxelem_stream_create(&machine.streams[0], 0));
    machine.sim->pose->multiprocessors = 132; /* the library asks once for each context */
    MUST(ptxelem_stream_create(&machine.streams[1], 1));
    MUST(ptxelem_stream_create(&machine.dead_stream, 0));
    MUST(ptxelem_stream_destroy(machine.dead_stream));
    MUST(ptxelem_malloc(&machine.freed, 4096, 0));
    MUST(ptxelem_free(machine.freed));
    real = pxe_driver;
    pxe_driver.cuLaunchKernelEx = launch;
    pxe_driver.cuStreamIsCapturing = is_capturing;
}

char *buffer_new(size_t bytes, uint8_t **host)
{
    EXPECT(buffer_count < MAX_BUFFERS, "there are too many buffers");
    int i = buffer_count++;
    buffers[i].bytes = bytes;
    buffers[i].before = buffers[i].after = *host = NULL;
    buffers[i].device = NULL;
    if (machine.is_imaginary) return (char *)(((uintptr_t)1 << 48) + ((uintptr_t)i << 41));
    if (!bytes) return NULL;
    MUST(ptxelem_malloc((void **)&buffers[i].device, bytes, machine.device));
    *host = buffers[i].before = calloc(2, bytes);
    buffers[i].after = *host + bytes;
    return buffers[i].device;
}

#define EACH_BUFFER(b)                                                                                                 \
    for (__typeof__(&buffers[0]) b = buffers; b < buffers + buffer_count; b++) /* NOLINT */                            \
        if ((b)->device)

void buffers_upload(void) { EACH_BUFFER(b) MUST(ptxelem_memcpy(b->device, b->before, b->bytes, NULL)); }

void buffers_download(void) { EACH_BUFFER(b) MUST(ptxelem_memcpy(b->after, b->device, b->bytes, NULL)); }

/* Copies the elements from `axis` on, which start `offset` bytes into the buffer. `row` is the index on the axis
 * before. */
static void excuse(int buffer, const ptxelem_tensor *x, int axis, uint64_t offset, int64_t row)
{
    uint64_t size = ptxelem_dtype_size((ptxelem_dtype)x->dtype);
    if (axis == x->rank) {
        EXPECT(offset <= buffers[buffer].bytes - size, "an output that was accepted leaves its allocation");
        memcpy(buffers[buffer].before + offset, buffers[buffer].after + offset, size);
        return;
    }
    int fill = axis > 0 && axis == x->rank - 1 ? x->fill : PTXELEM_FULL;
    for (int64_t i = fill == PTXELEM_UPPER ? row : 0; i < x->shape[axis] && (fill != PTXELEM_LOWER || i <= row); i++)
        excuse(buffer, x, axis + 1, offset + (uint64_t)i * (uint64_t)x->strides[axis] * size, i);
}

void buffers_excuse(const ptxelem_tensor *written)
{
    if (ptxelem_required_span(written) <= 0) return;
    EACH_BUFFER(b)
    {
        uint64_t offset = (uintptr_t)written->data - (uintptr_t)b->device;
        if (offset < b->bytes) excuse((int)(b - buffers), written, 0, offset, 0);
    }
}

void buffers_excuse_bytes(const void *start, size_t bytes)
{
    EACH_BUFFER(b)
    {
        size_t offset = (uintptr_t)start - (uintptr_t)b->device, rest = b->bytes - offset;
        if (offset < b->bytes) memcpy(b->before + offset, b->after + offset, bytes < rest ? bytes : rest);
    }
}

void buffers_compare(void)
{
    EACH_BUFFER(b)
    {
        if (memcmp(b->before, b->after, b->bytes) == 0) continue;
        size_t same = 0;
        while (b->before[same] == b->after[same]) same++;
        failed("byte %zu of the allocation at %p changed, and is no element of an output", same, (void *)b->device);
    }
}

void buffers_free(void)
{
    EACH_BUFFER(b)
    {
        MUST(ptxelem_free(b->device));
        free(b->before);
    }
    buffer_count = 0;
}
