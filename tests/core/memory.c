/* Kinds of memory that a kernel can reach, and cannot. */
#include <string.h>

#include "core/fixtures.h"

enum { N = 1000, BYTES = N * sizeof(float), ATTACH_GLOBAL = 1 };

/* Passes the problem through the memory, so that kernels both write and read it. */
static void can_be_written_and_read(void *memory)
{
    problem p = problem_new(N);
    ptxelem_tensor between = ptxelem_vector(memory, PTXELEM_F32, N, 1);
    OK(ptxelem_fma(&between, &p.a.view, &p.b.view, &p.c.view, NULL));
    OK(ptxelem_fma(&p.y.view, &between, &p.b.view, &p.c.view, NULL));
    problem_check(&p, 2);
    problem_free(&p);
}

static ptxelem_status write_to(uintptr_t address, size_t bytes)
{
    ptxelem_tensor y = ptxelem_vector((void *)address, PTXELEM_F32, (int64_t)(bytes / sizeof(float)), 1),
                   one = ptxelem_real(1);
    return ptxelem_fma(&y, &one, &one, &one, NULL);
}

TEST(managed_memory_is_reached)
{
    void *memory = NULL;
    use_primary_context(0);
    CU(cuMemAllocManaged, &memory, BYTES, ATTACH_GLOBAL);
    CU(cuCtxSetCurrent, NULL);
    can_be_written_and_read(memory);
    REFUSED(write_to((uintptr_t)memory, 1 << 30), PTXELEM_INVALID_PROBLEM, PTXELEM_REASON_BUFFER_TOO_SMALL, "y ");
    OK(ptxelem_free(memory));
}

TEST(pinned_memory_is_reached)
{
    void *memory = NULL;
    use_primary_context(0);
    CU(cuMemHostAlloc, &memory, BYTES, 0);
    can_be_written_and_read(memory);
    REFUSED(write_to((uintptr_t)memory, 1 << 30), PTXELEM_INVALID_PROBLEM, PTXELEM_REASON_BUFFER_TOO_SMALL, "y ");
    CU(cuMemFreeHost, memory);
    CU(cuCtxSetCurrent, NULL);
}

TEST(stream_ordered_memory_is_reached)
{
    void *memory = NULL;
    use_primary_context(0);
    CU(cuMemAllocAsync, &memory, BYTES, NULL);
    can_be_written_and_read(memory);
    CU(cuMemFreeAsync, (uintptr_t)memory, NULL);
    CU(cuCtxSetCurrent, NULL);
}

TEST(host_memory_is_reached_only_where_the_device_says_so)
{
    static float memory[N];
    ptxelem_device device;
    OK(ptxelem_device_facts(&device, 0));
    if (device.reaches_host_memory)
        can_be_written_and_read(memory);
    else
        REFUSED(write_to((uintptr_t)memory, BYTES), PTXELEM_INVALID_PROBLEM, PTXELEM_REASON_UNREACHABLE_POINTER,
                "it is host memory");
}

/* A reserved range of addresses, with a page for each letter: w is writable, r is read-only and - is a hole. */
typedef struct {
    const char *pages;
    CUdeviceptr start;
    size_t page_bytes, bytes;
} virtual_range;

static virtual_range map_pages(const char *pages)
{
    const allocation_properties properties = {.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                              .location_type = CU_MEM_LOCATION_TYPE_DEVICE};
    virtual_range range = {.pages = pages};
    use_primary_context(0);
    CU(cuMemGetAllocationGranularity, &range.page_bytes, &properties, 0);
    range.bytes = strlen(pages) * range.page_bytes;
    CU(cuMemAddressReserve, &range.start, range.bytes, 0, 0, 0);
    for (size_t i = 0; pages[i]; i++) {
        if (pages[i] == '-') continue;
        unsigned long long page = 0;
        access_description access = {CU_MEM_LOCATION_TYPE_DEVICE, 0,
                                     pages[i] == 'w' ? CU_POINTER_ATTRIBUTE_ACCESS_FLAG_READWRITE
                                                     : CU_POINTER_ATTRIBUTE_ACCESS_FLAG_READ};
        CU(cuMemCreate, &page, range.page_bytes, &properties, 0);
        CU(cuMemMap, range.start + i * range.page_bytes, range.page_bytes, 0, page, 0);
        CU(cuMemRelease, page);
        CU(cuMemSetAccess, range.start + i * range.page_bytes, range.page_bytes, &access, 1);
    }
    return range;
}

static void unmap_pages(const virtual_range *range)
{
    OK(ptxelem_stream_synchronize(NULL));
    for (size_t i = 0; range->pages[i]; i++)
        if (range->pages[i] != '-') CU(cuMemUnmap, range->start + i * range->page_bytes, range->page_bytes);
    CU(cuMemAddressFree, range->start, range->bytes);
    CU(cuCtxSetCurrent, NULL);
}

GPU_TEST(virtual_memory_is_reached_across_mappings_but_not_holes)
{
    virtual_range range = map_pages("ww-w");
    can_be_written_and_read((void *)(uintptr_t)(range.start + range.page_bytes - BYTES / 2));
    can_be_written_and_read((void *)(uintptr_t)(range.start + range.bytes - BYTES));
    REFUSED(write_to(range.start, range.bytes), PTXELEM_INVALID_PROBLEM, PTXELEM_REASON_BUFFER_TOO_SMALL, "are mapped");
    BLAMES("y", 2 * (int64_t)range.page_bytes, (int64_t)range.bytes);
    ck_assert_int_eq(write_to(range.start + 2 * range.page_bytes, BYTES), PTXELEM_INVALID_PROBLEM);
    unmap_pages(&range);
}

/* A tile reaches far outside each matrix, and the arrays lie between the matrices with nothing mapped after them. */
GPU_TEST(arrays_of_pointers_reach_both_ways_and_no_further)
{
    enum { ENTRIES = 64, SIDE = 72, ELEMENTS = SIDE * SIDE, MATRIX_BYTES = ELEMENTS * 2 };
    virtual_range range = map_pages("-w-w-w-");
    char *start = (char *)(uintptr_t)range.start;
    void *pointers[2][ENTRIES];
    for (size_t i = 0; i < ENTRIES; i++) {
        pointers[0][i] = start + (i % 2 ? 2 : 6) * range.page_bytes - (i / 2 + 1) * MATRIX_BYTES;
        pointers[1][i] = start + (i % 3 ? 1 : 5) * range.page_bytes + i * MATRIX_BYTES;
        ptxelem_tensor x = ptxelem_vector(pointers[0][i], PTXELEM_F16, ELEMENTS, 1);
        ptxelem_tensor value = ptxelem_real((double)(i % 5));
        OK(ptxelem_fill(&x, &value, NULL));
    }
    void **arrays = (void **)(start + 4 * range.page_bytes - sizeof pointers);
    OK(ptxelem_memcpy((void *)arrays, (void *)pointers, sizeof pointers, NULL));

    ptxelem_tensor shape = ptxelem_matrix(NULL, PTXELEM_F16, SIDE, SIDE, SIDE, PTXELEM_ROW_MAJOR);
    const void *const *inputs = (const void *const *)arrays;
    OK(ptxelem_gemm_indirect(ENTRIES, &(ptxelem_gemm_problem){.d = &shape, .a = &shape, .b = &shape},
                             &(ptxelem_gemm_arrays){arrays + ENTRIES, inputs, inputs, NULL}, NULL));
    for (int i = 0; i < ENTRIES; i++) {
        uint16_t results[ELEMENTS];
        OK(ptxelem_memcpy(results, pointers[1][i], sizeof results, NULL));
        int wrong = 0;
        for (int j = 0; j < ELEMENTS; j++) wrong += test_get(PTXELEM_F16, &results[j]) != SIDE * (i % 5) * (i % 5);
        ck_assert_int_eq(wrong, 0);
    }
    unmap_pages(&range);
}

GPU_TEST(read_only_memory_is_not_written)
{
    virtual_range range = map_pages("wr");
    REFUSED(write_to(range.start, range.bytes), PTXELEM_INVALID_PROBLEM, PTXELEM_REASON_UNREACHABLE_POINTER,
            "no right to write");
    ptxelem_tensor y = ptxelem_vector((void *)(uintptr_t)range.start, PTXELEM_F32, N, 1), x = y;
    x.data = (char *)y.data + range.page_bytes;
    OK(ptxelem_fma(&y, &x, &x, &x, NULL));
    unmap_pages(&range);
}
