/* Compares the results, and reports every form that differs. */
#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "differential/differential.h"

const struct test_suite test_suite = {.name = "differential", .forks = true};

enum { EXAMPLES = 3, MAX_WORKERS = 16 };

static device simulator, other;

/* A line about each trial that failed. */
typedef char *verdicts[BATCH_TRIALS];

static uint64_t source_of(const trial *t, int n, int thread)
{
    return n < t->source_count ? operand_columns[t->sources[n]][thread] : 0;
}

static bool is_f64_nan(uint64_t x) { return x << 1 > UINT64_C(0x7ff) << 53; }

/* Which of two f64 NaNs is passed on depends on the order that the assembler gives the sources. */
static bool may_pass_either_nan(const trial *t, int thread)
{
    int nans = 0;
    for (int n = 0; n < t->source_count; n++) nans += is_f64_nan(source_of(t, n, thread));
    return nans > 1 && strcmp(t->form.types[0] ? t->form.types[0] : "", "f64") == 0;
}

static bool agrees(const trial *t, int thread, uint64_t simulated, uint64_t real)
{
    if (!t->form.is_approximate)
        return simulated == real || (is_f64_nan(simulated) && is_f64_nan(real) && may_pass_either_nan(t, thread));
    uint64_t a = source_of(t, 0, thread), b = source_of(t, 1, thread);
    return simulator.control->is_within_error(t->spelling, a, b, simulated) &&
           (real == simulated || simulator.control->is_within_error(t->spelling, a, b, real));
}

/* NULL if all is well. The examples are the first, the middle and the last. */
static char *judge(const trial *t, column *simulated, column *real)
{
    int wrong[MAX_RESULTS * THREADS], count = 0;
    for (int n = t->first_result; n < t->first_result + t->result_count; n++) {
        if (!t->form.is_approximate && memcmp(simulated[n], real[n], sizeof(column)) == 0) continue;
        for (int thread = 0; thread < THREADS; thread++)
            if (!agrees(t, thread, simulated[n][thread], real[n][thread])) wrong[count++] = n * THREADS + thread;
    }
    if (!count) return NULL;

    char *text = NULL;
    size_t size = 0;
    FILE *line = open_memstream(&text, &size);
    fprintf(line, "%s: %d differ", t->statement, count);
    for (int i = 0; i < EXAMPLES && i < count; i++) {
        int example = wrong[count > EXAMPLES ? i * (count - 1) / (EXAMPLES - 1) : i];
        int n = example / THREADS, thread = example % THREADS;
        fprintf(line, "; lane %d (", thread % 32);
        for (int s = 0; s < t->source_count; s++) fprintf(line, "%s%" PRIx64, s ? " " : "", source_of(t, s, thread));
        fprintf(line, ") result %d: sim %" PRIx64 " gpu %" PRIx64, n - t->first_result, simulated[n][thread],
                real[n][thread]);
    }
    fclose(line);
    return text;
}

/* A batch that faults on the simulator is kept from the GPU, where a fault would end all the others too. */
static bool compare(const batch *b, const device *d, const batch *its_batch, verdicts found)
{
    column *simulated = malloc(2 * sizeof(column) * (size_t)b->result_count), *real = simulated + b->result_count;
    bool ran = run_batch(&simulator, b, simulated) && (!d || run_batch(d, its_batch, real));
    for (int i = 0; ran && i < b->trial_count; i++) found[i] = judge(&b->trials[i], simulated, d ? real : simulated);
    free(simulated);
    return ran;
}

static verdicts *all_verdicts;
static atomic_int next_batch, broken_batches;

static void *compare_some(void *d)
{
    for (int i = next_batch++; i < batch_count; i = next_batch++)
        broken_batches += !compare(&batches[i], d, &batches[i], all_verdicts[i]);
    return NULL;
}

/* Returns how many trials failed. */
static int print_verdicts(bool only_first_of_row)
{
    int failed = 0;
    const char *last_row = NULL;
    for (int i = 0; i < batch_count * BATCH_TRIALS; i++) {
        const char *verdict = all_verdicts[i / BATCH_TRIALS][i % BATCH_TRIALS];
        const char *row = batches[i / BATCH_TRIALS].trials[i % BATCH_TRIALS].form.pattern;
        if (!verdict) continue;
        if (!only_first_of_row || row != last_row) puts(verdict);
        last_row = row;
        failed++;
    }
    return failed;
}

/* With no device, only runs the simulator. The workers are there because the driver compiles slowly. */
static void compare_all(device *d)
{
    pthread_t workers[MAX_WORKERS];
    int count = 0;
    all_verdicts = calloc((size_t)batch_count, sizeof(verdicts));
    while (d && count < MAX_WORKERS && pthread_create(&workers[count], NULL, compare_some, d) == 0) count++;
    compare_some(d);
    while (count) pthread_join(workers[--count], NULL);

    int failed = print_verdicts(false);
    if (failed) puts("The first of each row of the table:");
    print_verdicts(true);
    printf("%d trials of %d operands each on the simulator%s; %d differ\n",
           (batch_count - 1) * BATCH_TRIALS + batches[batch_count - 1].trial_count, THREADS, d ? " and the GPU" : "",
           failed);
    ck_assert_int_eq(broken_batches, 0);
    ck_assert_int_eq(failed, 0);
}

static void prepare(void)
{
    ck_assert_msg(open_device(&simulator, getenv("PTXSIM_LIBRARY")) && simulator.control,
                  "PTXSIM_LIBRARY must be the path of the simulator");
    make_batches(simulator.control);
    upload_operands(&simulator);
}

/* It must come before the simulator, which has the same name. */
static bool open_gpu(void) { return open_device(&other, "libcuda.so.1") && !other.control; }

/* Asks a child, since the driver does not work after a fork. */
static bool has_gpu(bool of_hopper)
{
    int status = 1;
    pid_t child = fork();
    if (child == 0) _exit(!open_gpu() || (of_hopper && other.major != 9));
    return waitpid(child, &status, 0) == child && status == 0;
}

TEST_IF(the_gpu_agrees, has_gpu(false), "needs a GPU of compute capability 9.0 or later")
{
    ck_assert(open_gpu());
    prepare();
    upload_operands(&other);
    compare_all(&other);
}

TEST(every_form_runs_on_the_simulator)
{
    prepare();
    compare_all(NULL);
}

/* Stands in for a GPU on which one instruction does something else. */
static void expect_difference(const char *spelling, const char *other_spelling)
{
    int i = 0;
    while (i < batch_count && !strstr(batches[i].text, spelling)) i++;
    ck_assert_int_lt(i, batch_count);
    batch changed = batches[i];
    changed.text = strdup(changed.text);
    memcpy(strstr(changed.text, spelling), other_spelling, strlen(spelling));

    verdicts found = {NULL};
    ck_assert(compare(&batches[i], &simulator, &changed, found));
    for (int n = 0; n < changed.trial_count; n++)
        ck_assert_int_eq(found[n] != NULL, strncmp(changed.trials[n].statement, spelling, strlen(spelling)) == 0);
    free(changed.text);
}

TEST(a_difference_is_found)
{
    prepare();
    expect_difference("fma.rz.f32 ", "fma.rm.f32 ");
    expect_difference("mul.ftz.f16 ", "mul.f16     ");
    expect_difference("setp.lt.s64 ", "setp.le.s64 ");
    expect_difference("cvt.rn.bf16.f64 ", "cvt.rz.bf16.f64 ");
    expect_difference("red.shared.max.s32 ", "red.shared.max.u32 ");
    expect_difference("ex2.approx.f32 ", "lg2.approx.f32 ");
}

static bool assembles(const char *text, const char *name)
{
    char path[] = "/tmp/ptxsim-XXXXXX", command[128];
    FILE *file = fdopen(mkstemp(path), "w");
    ck_assert(file && fputs(text, file) >= 0 && fclose(file) == 0);
    snprintf(command, sizeof command, "ptxas -arch=sm_90a -Werror -o /dev/null %s", path);
    bool assembled = system(command) == 0;
    if (!assembled) printf("in the module of %s\n", name);
    unlink(path);
    return assembled;
}

static bool has_ptxas(void) { return system("command -v ptxas >/dev/null") == 0; }

TEST_IF(every_module_assembles, has_ptxas(), "needs ptxas")
{
    prepare();
    int refused = 0;
    for (int i = 0; i < batch_count; i++) refused += !assembles(batches[i].text, batches[i].trials[0].spelling);
    ck_assert_int_eq(refused, 0);
}

static void fill(uint8_t memory[TILE_BYTES], const tile_trial *t)
{
    size_t size = test_is_float(t->dtype) ? (size_t)ptxelem_dtype_size(t->dtype) : 0;
    for (size_t at = 0; at < TILE_BYTES; at++) memory[at] = (uint8_t)test_bits();
    for (size_t at = 0; size && at < IMAGE_BYTES; at += size)
        test_set(t->dtype, memory + at, test_between(t->lowest, 4));
}

/* With no device, only asks that the trial changes something on the simulator. */
static bool tile_agrees(const tile_trial *t, const device *d)
{
    static uint32_t before[TILE_BYTES / 4], simulated[TILE_BYTES / 4], real[TILE_BYTES / 4];
    fill((uint8_t *)before, t);
    if (!run_tile_trial(&simulator, t, memcpy(simulated, before, TILE_BYTES))) return false;
    if (!d) return memcmp(before, simulated, TILE_BYTES) != 0;
    if (!run_tile_trial(d, t, memcpy(real, before, TILE_BYTES))) return false;
    int count = 0;
    for (int i = 0; i < COUNT(real); i++)
        if (simulated[i] != real[i] && count++ < EXAMPLES)
            printf("byte %d: was %x, sim %x, gpu %x; ", 4 * i, before[i], simulated[i], real[i]);
    if (count) printf("%d words differ\n", count);
    return !count;
}

static void compare_tiles(const device *d)
{
    int failed = 0;
    make_tile_trials();
    for (const tile_trial *t = tile_trials; t < tile_trials + tile_trial_count; t++) {
        if (tile_agrees(t, d)) continue;
        printf("in the trial of %s\n", t->name);
        failed++;
    }
    printf("%d trials of tiles on the simulator%s; %d differ\n", tile_trial_count, d ? " and the GPU" : "", failed);
    ck_assert_int_eq(failed, 0);
}

TEST_IF(the_gpu_agrees_on_tiles, has_gpu(true), "needs a GPU of compute capability 9.0")
{
    ck_assert(open_gpu());
    prepare();
    upload_operands(&other);
    compare_tiles(&other);
}

TEST(every_tile_runs_on_the_simulator)
{
    prepare();
    compare_tiles(NULL);
}

TEST_IF(every_tile_assembles, has_ptxas(), "needs ptxas")
{
    int refused = 0;
    make_tile_trials();
    for (int i = 0; i < tile_trial_count; i++) refused += !assembles(tile_trials[i].text, tile_trials[i].name);
    ck_assert_int_eq(refused, 0);
}
