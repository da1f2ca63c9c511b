/* Trials of the instructions that work on whole matrices and boxes. Their arithmetic is exact, or is cut only once. */
#include <stdarg.h>
#include <string.h>

#include "differential/differential.h"

tile_trial tile_trials[MAX_TILE_TRIALS];
int tile_trial_count;

static char body[1 << 15];
#define SAY(...) snprintf(body + strlen(body), sizeof body - strlen(body), __VA_ARGS__)

/* The kernel copies the image to shared memory, runs the body, and copies it back. %own is 128 bytes of the image for
 * each thread, and %row is a scattered row of 16. */
static tile_trial *__attribute__((format(printf, 2, 3))) add_trial(ptxelem_dtype dtype, const char *format, ...)
{
    ck_assert_int_lt(tile_trial_count, MAX_TILE_TRIALS);
    tile_trial *t = &tile_trials[tile_trial_count++];
    *t = (tile_trial){.dtype = dtype, .lowest = -4};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(t->name, sizeof t->name, format, arguments);
    va_end(arguments);

    size_t size = 0;
    FILE *module = open_memstream(&t->text, &size);
    fprintf(module,
            ".version 8.1\n.target sm_90a\n.address_size 64\n.extern .shared .align 1024 .b8 image[];\n"
            ".visible .entry trial(.param .align 64 .b8 map[128], .param .u64 memory) .reqntid %d {\n"
            ".reg .b64 %%memory, %%results, %%map, %%far, %%a, %%b;\n"
            ".reg .b32 %%thread, %%image, %%own, %%row, %%near, %%word<4>;\n"
            ".reg .pred %%leads, %%holds;\n"
            "mov.u32 %%thread, %%tid.x; setp.eq.u32 %%leads, %%thread, 0; mov.u32 %%image, image;\n"
            "mov.u64 %%map, map; cvta.param.u64 %%map, %%map; ld.param.u64 %%memory, [memory];\n"
            "mad.wide.u32 %%results, %%thread, %d, %%memory; add.u64 %%results, %%results, %d;\n"
            "mad.lo.u32 %%own, %%thread, 128, %%image; mad.lo.u32 %%row, %%thread, 208, %%image;\n",
            TILE_THREADS, RESULT_BYTES / TILE_THREADS, IMAGE_BYTES);
    for (int back = 0; back < 2; back++) {
        fprintf(module, "mad.wide.u32 %%far, %%thread, 16, %%memory; mad.lo.u32 %%near, %%thread, 16, %%image;\n");
        for (int at = 0; at < IMAGE_BYTES; at += 16 * TILE_THREADS)
            fprintf(module, "ld.%s.v2.b64 {%%a, %%b}, [%%%s+%d]; st.%s.v2.b64 [%%%s+%d], {%%a, %%b};\n",
                    back ? "shared" : "global", back ? "near" : "far", at, back ? "global" : "shared",
                    back ? "far" : "near", at);
        if (!back) fprintf(module, "fence.proxy.async; bar.sync 0;\n%s\nbar.sync 0;\n", body);
    }
    fprintf(module, "}\n");
    fclose(module);
    *body = 0;
    return t;
}

static void say_vector(const char *name, int first, int count)
{
    for (int i = 0; i < count; i++) SAY("%s%%%s%d", i ? ", " : "{", name, first + i);
    SAY("}");
}

static void load_factors(int bits)
{
    SAY(".reg .b%d %%x<16>;\n", bits);
    for (int i = 0; i < 16; i++) SAY("ld.shared.b%d %%x%d, [%%own+%d];\n", bits, i, i * bits / 8);
}

/* Thread t's sum i starts as (3 t + i) `unit`. */
static void start_sums(int bits, int count, const char *unit)
{
    SAY(".reg .b%d %%d<%d>;\n", bits, count);
    for (int i = 0; i < count; i++)
        SAY("mad.lo.u32 %%word0, %%thread, 3, %d; cvt.rn.f%d.u32 %%d%d, %%word0; mul.rn.f%d %%d%d, %%d%d, %s;\n", i,
            bits, i, bits, i, i, unit);
}

static void store_sums(int bits, int count)
{
    for (int i = 0; i < count; i++) SAY("st.global.b%d [%%results+%d], %%d%d;\n", bits, i * bits / 8, i);
}

static void add_squares(int count, const char *trans)
{
    SAY(".reg .b32 %%d<4>; ldmatrix.sync.aligned.m8n8.x%d%s.shared.b16 ", count, trans);
    say_vector("d", 0, count);
    SAY(", [%%row];\n");
    store_sums(32, count);
    add_trial(PTXELEM_U8, "ldmatrix.x%d%s", count, trans);

    load_factors(32);
    SAY("bar.sync 0; stmatrix.sync.aligned.m8n8.x%d%s.shared.b16 [%%row], ", count, trans);
    say_vector("x", 0, count);
    SAY(";");
    add_trial(PTXELEM_U8, "stmatrix.x%d%s", count, trans);
}

typedef struct {
    const char *name;
    ptxelem_dtype dtype;
    int bits;
} factor;

static const factor F16 = {"f16", PTXELEM_F16, 16}, BF16 = {"bf16", PTXELEM_BF16, 16}, TF32 = {"tf32", PTXELEM_F32, 32},
                    F64 = {"f64", PTXELEM_F64, 64}, E4M3 = {"e4m3", PTXELEM_E4M3, 8}, E5M2 = {"e5m2", PTXELEM_E5M2, 8};

/* With no negative terms and one fraction, a sum is cut the same way however its terms are aligned. */
#define FRACTION "0.0031"

static void add_mma(factor f, int m, int k, bool is_cut)
{
    int bits = f.bits == 64 ? 64 : 32, sums = m / 4, a = m * k * f.bits / bits / 32;
    load_factors(bits);
    start_sums(bits, sums, is_cut ? FRACTION : "1.0");
    SAY("mma.sync.aligned.m%dn8k%d.row.col.f%d.%s.%s.f%d ", m, k, bits, f.name, f.name, bits);
    say_vector("d", 0, sums), SAY(", "), say_vector("x", 0, a), SAY(", "), say_vector("x", a, a * 8 / m), SAY(", ");
    say_vector("d", 0, sums), SAY(";\n");
    store_sums(bits, sums);
    add_trial(f.dtype, "mma.m%dn8k%d.%s%s", m, k, f.name, is_cut ? ", cut" : "")->lowest = is_cut ? 0 : -4;
}

typedef struct {
    factor a, b;
    int n, swizzle; /* as a descriptor codes it */
    bool transposes_a, transposes_b, a_in_registers, negates, starts_afresh, is_cut;
} product;

/* The offsets are ones that no dense layout has. A swizzled matrix starts some way along k. */
static void describe(const char *reg, int start, int swizzle, bool transposes)
{
    unsigned long long leading = 3072, stride = 1024, layout = (unsigned)swizzle;
    if (!transposes && (swizzle == 1 || swizzle == 2)) start += 32;
    SAY("add.u32 %%word0, %%image, %d; bfe.u32 %%word0, %%word0, 4, 14; cvt.u64.u32 %s, %%word0; or.b64 %s, %s, "
        "%#llx;\n",
        start, reg, reg, reg, leading >> 4 << 16 | stride >> 4 << 32 | layout << 62);
}

static void add_wgmma(product p)
{
    load_factors(32);
    start_sums(32, p.n / 2, p.is_cut ? FRACTION : "1.0");
    describe("%a", 2048, p.swizzle, p.transposes_a);
    describe("%b", 0, p.swizzle, p.transposes_b);
    SAY("setp.lt.u32 %%holds, %%thread, %d; wgmma.fence.sync.aligned;\n", p.starts_afresh ? 0 : TILE_THREADS);
    SAY("wgmma.mma_async.sync.aligned.m64n%dk%d.f32.%s.%s ", p.n, 256 / p.a.bits, p.a.name, p.b.name);
    say_vector("d", 0, p.n / 2);
    SAY(", %s, %%b, %%holds, 1, %d", p.a_in_registers ? "{%x0, %x1, %x2, %x3}" : "%a", p.negates ? -1 : 1);
    if (p.a.bits == 16 && !p.a_in_registers) SAY(", %d", p.transposes_a);
    if (p.a.bits == 16) SAY(", %d", p.transposes_b);
    SAY(";\nwgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;\n");
    store_sums(32, p.n / 2);
    add_trial(p.b.dtype, "wgmma.n%d.%s.%s, swizzle %d, transposes %d %d%s%s", p.n, p.a.name, p.b.name, p.swizzle,
              p.transposes_a, p.transposes_b, p.a_in_registers ? ", A in registers" : "", p.is_cut ? ", cut" : "")
        ->lowest = p.is_cut ? 0 : -4;
}

static void add_products(void)
{
    for (int k = 8; k <= 16; k += 8)
        add_mma(F16, 16, k, false), add_mma(BF16, 16, k, false), add_mma(TF32, 16, k / 2, false);
    for (int k = 4; k <= 16; k *= 2) add_mma(F64, 16, k, false);
    add_mma(F64, 8, 4, false);
    add_mma(F16, 16, 16, true);
    add_mma(TF32, 16, 8, true);

    for (int swizzle = 0; swizzle < 4; swizzle++) {
        add_wgmma((product){F16, F16, 128, swizzle, .transposes_a = true});
        add_wgmma((product){BF16, BF16, 128, swizzle, .transposes_b = true});
    }
    add_wgmma((product){BF16, BF16, 256, 1, .starts_afresh = true});
    add_wgmma((product){F16, F16, 24, 1, .a_in_registers = true, .transposes_b = true, .negates = true});
    add_wgmma((product){F16, F16, 8, 1, .is_cut = true});
    for (int in_registers = 0; in_registers < 2; in_registers++) {
        add_wgmma((product){TF32, TF32, 40, 1, .a_in_registers = in_registers});
        add_wgmma((product){E4M3, E4M3, 16, 1, .a_in_registers = in_registers});
    }
    add_wgmma((product){E4M3, E5M2, 16, 2, .starts_afresh = true});
    add_wgmma((product){E4M3, E4M3, 16, 1, .is_cut = true});
}

/* The box lies 384 bytes into the image, so that a swizzle shows whether it goes by addresses. */
static void add_box(const char *name, tensor_shape shape, const char *corner, bool stores)
{
    unsigned bytes = shape.element_bytes;
    for (unsigned axis = 0; axis < shape.rank; axis++) bytes *= shape.box[axis];
    if (stores)
        SAY("@%%leads cp.async.bulk.tensor.%ud.global.shared::cta.bulk_group [%%map, {%s}], [%%image+384];\n"
            "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;",
            shape.rank, corner);
    else
        SAY("add.u32 %%near, %%image, %d; @%%leads mbarrier.init.shared.b64 [%%near], 1; fence.proxy.async; bar.sync "
            "0;\n"
            "@%%leads mbarrier.arrive.expect_tx.shared.b64 _, [%%near], %u;\n"
            "@%%leads cp.async.bulk.tensor.%ud.shared::cluster.global.mbarrier::complete_tx::bytes [%%image+384], "
            "[%%map, {%s}], [%%near];\n"
            "again: mbarrier.try_wait.parity.shared.b64 %%holds, [%%near], 0; @!%%holds bra again;",
            IMAGE_BYTES, bytes, shape.rank, corner);
    add_trial(PTXELEM_U8, "%s of %s, swizzle %u, at %s", stores ? "store" : "load", name, shape.swizzle, corner)
        ->shape = shape;
}

static void add_boxes(void)
{
    enum { U8 = 0, F16_MAP = 6, F32_MAP = 7, F64_MAP = 8, TF32_MAP = 11 };
    for (unsigned swizzle = 0; swizzle < 4; swizzle++) {
        tensor_shape matrix = {F16_MAP, 2, 2, swizzle, {104, 50}, {240}, {swizzle ? 8U << swizzle : 24, 20}};
        add_box("f16", matrix, "-8, -3", false);
        add_box("f16", matrix, "96, 41", false);
        add_box("f16", matrix, "96, 41", true);
    }
    for (int stores = 0; stores < 2; stores++) {
        add_box("f16 rows that end within 16 bytes", (tensor_shape){F16_MAP, 2, 2, 3, {101, 50}, {240}, {64, 20}},
                "64, 41", stores);
        add_box("f32", (tensor_shape){F32_MAP, 4, 3, 3, {40, 9, 5}, {176, 2048}, {32, 8, 3}}, "12, 4, 3", stores);
        add_box("f64", (tensor_shape){F64_MAP, 8, 4, 0, {6, 3, 4, 2}, {1024, 64, 8192}, {6, 2, 3, 2}}, "2, 2, 1, 0",
                stores);
        add_box("u8", (tensor_shape){U8, 1, 5, 1, {48, 3, 3, 3, 3}, {48, 160, 512, 2048}, {32, 2, 3, 1, 2}},
                "32, 0, 1, 2, 2", stores);
        add_box("tf32", (tensor_shape){TF32_MAP, 4, 2, 0, {64, 120}, {256}, {64, 120}}, "0, 0", stores);
    }
    add_box("f32 with a stride of 0", (tensor_shape){F32_MAP, 4, 3, 0, {40, 9, 5}, {176, 0}, {32, 8, 3}}, "12, 4, 1",
            false);
}

void make_tile_trials(void)
{
    for (int count = 1; count <= 4; count *= 2) add_squares(count, ""), add_squares(count, ".trans");
    add_products();
    add_boxes();
}
