/* What the examples share: stopping on a failure, tensors on a device, and a stopwatch. */
#ifndef EXAMPLE_H
#define EXAMPLE_H

#include <ptxelem.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A rank and a shape, as two arguments. */
#define SHAPE(...) (int)(sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t)), ((int64_t[]){__VA_ARGS__})
/* A pointer to an immediate, which lasts until the end of the block. */
#define REAL(value) ((ptxelem_tensor[]){ptxelem_real(value)})

static inline void require(ptxelem_status status)
{
    if (status == PTXELEM_OK) return;
    fprintf(stderr, "%s: %s\n", ptxelem_status_name(status), ptxelem_last_error()->message);
    exit(EXIT_FAILURE);
}

static inline void *host_memory(int64_t count, size_t size)
{
    void *memory = calloc((size_t)count, size);
    if (memory) return memory;
    perror("calloc");
    exit(EXIT_FAILURE);
}

/* Names device 0, and tells whether it is the simulator, which wants small problems and whose times mean nothing. */
static inline bool greet(void)
{
    ptxelem_device device;
    require(ptxelem_device_facts(&device, 0));
    printf("device: %s, compute capability %d.%d\n", device.name, device.capability / 10, device.capability % 10);
    return strstr(device.name, "ptxsim") != NULL;
}

/* From -1 to 1, and the same on every run. */
static inline double noise(uint64_t *seed)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (double)(*seed >> 11) * 0x1p-52 - 1;
}

/* ---- Dense tensors. The examples keep theirs until they exit. ---- */

static inline ptxelem_tensor new_tensor(int device, ptxelem_dtype dtype, int rank, const int64_t *shape)
{
    ptxelem_tensor x = ptxelem_dense(NULL, dtype, rank, shape);
    require(ptxelem_malloc(&x.data, (size_t)ptxelem_required_span(&x), device));
    return x;
}

static inline int64_t element_count(const ptxelem_tensor *x)
{
    return ptxelem_required_span(x) / (int64_t)ptxelem_dtype_size((ptxelem_dtype)x->dtype);
}

/* These two take any real floating type. They use the NULL stream, which waits for the streams made by the library. */
static inline void upload(const ptxelem_tensor *x, const double *values)
{
    void *elements = host_memory(ptxelem_required_span(x), 1);
    require(ptxelem_from_doubles(elements, (ptxelem_dtype)x->dtype, values, (size_t)element_count(x)));
    require(ptxelem_memcpy(x->data, elements, (size_t)ptxelem_required_span(x), NULL));
    free(elements);
}

static inline void download(double *values, const ptxelem_tensor *x)
{
    void *elements = host_memory(ptxelem_required_span(x), 1);
    require(ptxelem_memcpy(elements, x->data, (size_t)ptxelem_required_span(x), NULL));
    require(ptxelem_to_doubles(values, elements, (ptxelem_dtype)x->dtype, (size_t)element_count(x)));
    free(elements);
}

static inline void upload_noise(const ptxelem_tensor *x, double size, uint64_t *seed)
{
    int64_t count = element_count(x);
    double *values = host_memory(count, sizeof *values);
    for (int64_t i = 0; i < count; i++) values[i] = size * noise(seed);
    upload(x, values);
    free(values);
}

static inline double value_of(const ptxelem_tensor *scalar)
{
    double value = 0;
    download(&value, scalar);
    return value;
}

/* ---- Timing a stream's work ---- */

static inline ptxelem_event start_clock(int device, ptxelem_stream stream)
{
    ptxelem_event start = NULL;
    require(ptxelem_event_create(&start, device));
    require(ptxelem_event_record(start, stream));
    return start;
}

/* Waits for the work, and gives microseconds. */
static inline double stop_clock(ptxelem_event start, int device, ptxelem_stream stream)
{
    ptxelem_event end = start_clock(device, stream);
    double seconds = 0;
    require(ptxelem_event_elapsed(&seconds, start, end));
    require(ptxelem_event_destroy(start));
    require(ptxelem_event_destroy(end));
    return seconds * 1e6;
}

#endif
