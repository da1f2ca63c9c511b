/* Views of tensors that DLPack's own header describes. */
#include <ptxelem/dlpack.h>

#include "../../support/program.h"

static void check_types(void)
{
    static const struct {
        DLDataType type;
        const char *name;
    } types[] = {
        {{kDLFloat, 16, 1}, "f16"}, {{kDLBfloat, 16, 1}, "bf16"}, {{kDLFloat, 32, 1}, "f32"},
        {{kDLFloat, 64, 1}, "f64"}, {{kDLComplex, 64, 1}, "c64"}, {{kDLComplex, 128, 1}, "c128"},
        {{kDLInt, 8, 1}, "i8"},     {{kDLInt, 16, 1}, "i16"},     {{kDLInt, 32, 1}, "i32"},
        {{kDLInt, 64, 1}, "i64"},   {{kDLUInt, 8, 1}, "u8"},      {{kDLUInt, 16, 1}, "u16"},
        {{kDLUInt, 32, 1}, "u32"},  {{kDLUInt, 64, 1}, "u64"},    {{6, 8, 1}, "mask"},
        {{10, 8, 1}, "e4m3"},       {{12, 8, 1}, "e5m2"},
    };
    for (size_t i = 0; i < sizeof types / sizeof types[0]; i++)
        expect(!strcmp(ptxelem_dtype_name(ptxelem_dtype_from_dlpack(types[i].type)), types[i].name), types[i].name);

    /* A vector type, 4 bits, a complex half, and the e4m3 that has infinities. */
    static const DLDataType lacking[] = {{kDLFloat, 32, 4}, {kDLInt, 4, 1}, {kDLComplex, 32, 1}, {8, 8, 1}};
    for (size_t i = 0; i < sizeof lacking / sizeof lacking[0]; i++)
        expect(ptxelem_from_dlpack(&(DLTensor){.dtype = lacking[i]}).kind == PTXELEM_INVALID, "a type that is lacking");
}

int main(void)
{
    check_types();
    double values[12] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11};
    ptxelem_tensor memory = new_tensor(0, PTXELEM_F32, SHAPE(12));
    upload(&memory, values);

    DLTensor dense = {memory.data, {kDLCUDA, 0}, 2, {kDLFloat, 32, 1}, (int64_t[]){2, 3}, NULL, 0}, strided = dense;
    strided.strides = (int64_t[]){1, 2};
    strided.byte_offset = 6 * sizeof(float);
    ptxelem_tensor y = ptxelem_from_dlpack(&dense), x = ptxelem_from_dlpack(&strided);
    require(ptxelem_copy(&y, &x, NULL));
    download(values, &memory);
    for (int i = 0; i < 6; i++) expect(values[i] == (double[]){6, 8, 10, 7, 9, 11}[i], "the transposed copy");

    x = ptxelem_from_dlpack(NULL);
    expect(ptxelem_copy(&y, &x, NULL) == PTXELEM_INVALID_PROBLEM, "NULL");
    dense.ndim = PTXELEM_MAX_RANK + 1;
    expect(ptxelem_from_dlpack(&dense).kind == PTXELEM_INVALID, "too many axes");
    return EXIT_SUCCESS;
}
