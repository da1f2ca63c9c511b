/* The matrix instructions of one warp. In every fragment, lane 4 g + t has a part of row g, which t picks. */
#include "ptxsim/ops/matrix.h"

#include <math.h>

const float *values_of(const type *t)
{
    static const type *const types[] = {&F16, &BF16, &E4M3, &E5M2};
    static float *tables[COUNT(types)];
    for (size_t i = 0; i < COUNT(types); i++) {
        if (t != types[i]) continue;
        if (tables[i]) return tables[i];
        tables[i] = needed(malloc(sizeof(float) << t->bits));
        for (uint64_t x = 0; x <= low_bits(t->bits); x++) tables[i][x] = (float)decode_narrow(t, x);
        return tables[i];
    }
    return NULL;
}

void need_whole_warp(const warp *w, uint32_t mask)
{
    if (mask != UINT32_MAX) fault(w, first_lane(mask), FAULT_OTHER, "needs a whole warp, but has the lanes %#x", mask);
}

/* Puts one register of every lane into 8 lines of a matrix, as their `part`th run along k. */
static void unpack(double *to, size_t line_stride, size_t k_stride, const warp *w, const type *t, operand reg,
                   size_t part)
{
    check_written(w, reg, UINT32_MAX);
    values given = read_register(w, reg);
    const float *table = values_of(t);
    size_t packed = t->bits < 32 ? 32 / t->bits : 1;
    for (unsigned lane = 0; lane < WARP_SIZE; lane++) {
        double *first = to + lane / 4 * line_stride + (4 * part + lane % 4) * packed * k_stride;
        for (size_t i = 0; i < packed; i++)
            first[i * k_stride] = element(t, table, lane_of(given, lane) >> i * t->bits);
    }
}

void read_a(factors *x, const warp *w, const form *f, const operand *a)
{
    size_t halves = f->m > 8 ? 2 : 1;
    for (size_t i = 0; i < fragment_size(f, 'A'); i++)
        unpack((double *)x->a + i % halves * 8 * MAX_DEPTH, MAX_DEPTH, 1, w, f->types[1], a[i], i / halves);
}

/* Tensor cores cut their sums towards zero: to an f32's 23 places, and to 13 when the factors are FP8. */
static uint64_t cut_sum(double sum, unsigned dropped)
{
    if (isnan(sum)) return default_nan(&F32);
    float nearest = (float)sum;
    bool has_grown = fabs((double)nearest) > fabs(sum), is_in_range = fabs(sum) < 0x1p128;
    return (f32_bits(nearest) - (has_grown & is_in_range)) >> dropped << dropped;
}

#ifdef __x86_64__
#define WIDE_VECTORS __attribute__((target_clones("fma", "default")))
#else
#define WIDE_VECTORS
#endif

/* 8 rows by 8 columns. A product of narrower factors is exact in a double. */
WIDE_VECTORS static void add_products(double sums[restrict 8][8], const form *f, const double (*a)[MAX_DEPTH],
                                      const double *b)
{
    for (size_t i = 0; i < 8; i++) {
        double *line = sums[i];
        if (f->type == &F64) {
            for (size_t k = 0; k < f->k; k++)
                for (size_t j = 0; j < 8; j++) line[j] = fma(a[i][k], b[k * f->n + j], line[j]);
            continue;
        }
        for (size_t k = 0; k < f->k; k++) {
#pragma GCC unroll 8
            for (size_t j = 0; j < 8; j++) line[j] += a[i][k] * b[k * f->n + j];
        }
    }
}

void multiply(warp *w, const form *f, const operand *d, const factors *x, const operand *c)
{
    static uint64_t results[MAX_COLUMNS / 2][WARP_SIZE];
    size_t count = fragment_size(f, 'D');
    bool is_f64 = f->type == &F64;
    unsigned dropped = f->types[1]->bits == 8 ? 10 : 0;
    for (size_t pair = 0; pair < count / 2; pair++) {
        double sums[8][8] = {{0}};
        for (size_t i = 0; c && i < 2; i++) {
            check_written(w, c[2 * pair + i], UINT32_MAX);
            values given = read_register(w, c[2 * pair + i]);
            for (unsigned lane = 0; lane < WARP_SIZE; lane++)
                sums[lane / 4][lane % 4 * 2 + i] = is_f64 ? as_f64(lane_of(given, lane)) : as_f32(lane_of(given, lane));
        }
        add_products(sums, f, x->a + pair % 2 * 8, x->b + pair / 2 * 8);
        for (size_t i = 0; i < 64; i++) {
            double sum = sums[i / 8][i % 8];
            results[2 * pair + i % 2][i / 2] = is_f64 ? f64_bits(sum) : cut_sum(sum, dropped);
        }
    }
    for (size_t i = 0; i < count; i++) write_lanes(w, d[i], UINT32_MAX, results[i]);
}

WHOLE(multiply_fragments)
{
    static factors x;
    const form *f = in->form;
    const operand *d = fragments_of(w, in), *a = d + fragment_size(f, 'D'), *b = a + fragment_size(f, 'A');
    need_whole_warp(w, mask);
    read_a(&x, w, f, a);
    for (size_t i = 0; i < fragment_size(f, 'B'); i++) unpack(x.b, 1, f->n, w, f->types[1], b[i], i);
    multiply(w, f, d, &x, b + fragment_size(f, 'B'));
}

typedef uint16_t square[8][8];

static void write_square(warp *w, operand reg, square from, bool transposes)
{
    uint64_t lanes[WARP_SIZE];
    for (unsigned lane = 0; lane < WARP_SIZE; lane++) {
        unsigned i = lane / 4, j = lane % 4 * 2;
        lanes[lane] =
            transposes ? from[j][i] | (uint64_t)from[j + 1][i] << 16 : from[i][j] | (uint64_t)from[i][j + 1] << 16;
    }
    write_lanes(w, reg, UINT32_MAX, lanes);
}

static void read_square(square to, values given, bool transposes)
{
    for (unsigned n = 0; n < 64; n++)
        *(transposes ? &to[n % 8][n / 8] : &to[n / 8][n % 8]) = (uint16_t)(lane_of(given, n / 2) >> n % 2 * 16);
}

/* The 16 bytes that a lane names. */
static uint8_t *touch_row(warp *w, const instruction *in, unsigned lane, unsigned access, const void *stored)
{
    space where = in->form->space;
    uint64_t address = address_of(w, in, 0, lane);
    uint8_t *bytes = locate(w, lane, &where, &address, 16, 16, access);
    if (where != SPACE_SHARED) fault(w, lane, FAULT_ADDRESS, "names a row that is not in shared memory");
    check_race(w, lane, address, 16, access, stored);
    return bytes;
}

WHOLE(load_squares)
{
    square loaded[4];
    need_whole_warp(w, mask);
    for (unsigned lane = 0; lane < 8 * in->form->vector; lane++)
        memcpy(loaded[lane / 8][lane % 8], touch_row(w, in, lane, ACCESS_READ, NULL), 16);
    for (unsigned n = 0; n < in->form->vector; n++)
        write_square(w, in->destinations[n], loaded[n], has(in->form, MOD_TRANS));
}

WHOLE(store_squares)
{
    need_whole_warp(w, mask);
    for (unsigned n = 0; n < in->form->vector; n++) {
        square stored;
        read_square(stored, source(w, in, 1 + n), has(in->form, MOD_TRANS));
        for (unsigned i = 0; i < 8; i++) memcpy(touch_row(w, in, 8 * n + i, ACCESS_WRITE, stored[i]), stored[i], 16);
    }
}

WHOLE(transpose_square)
{
    square given;
    need_whole_warp(w, mask);
    read_square(given, source(w, in, 0), false);
    write_square(w, in->destinations[0], given, true);
}

#define TOGETHER (GATHERS_WARP | ON_MATRICES)
#define MMA(shapes, types)                                                                                             \
    {                                                                                                                  \
        "mma sync aligned " shapes " row col " types, "D=ABD", .whole = multiply_fragments, .traits = TOGETHER         \
    }

const row matrix_rows[] = {
    {"ldmatrix sync aligned m8n8 x1|x2|x4 trans? shared? b16", "V=m", .whole = load_squares, .traits = TOGETHER},
    {"stmatrix sync aligned m8n8 x1|x2|x4 trans? shared? b16", "mV", .whole = store_squares, .traits = TOGETHER},
    {"movmatrix sync aligned m8n8 trans b16", "u=u", .whole = transpose_square, .traits = GATHERS_WARP},
    MMA("m16n8k8|m16n8k16", "f32 f16 f16 f32"),
    MMA("m16n8k8|m16n8k16", "f32 bf16 bf16 f32"),
    MMA("m16n8k4|m16n8k8", "f32 tf32 tf32 f32"),
    MMA("m8n8k4|m16n8k4|m16n8k8|m16n8k16", "rn~ f64 f64 f64 f64"),
    {0},
};
