/* Turns any string of bytes into one call of the library on the simulator, and checks what the call does.
 *
 * The bytes are a series of choices. They build a call that is right, and then perhaps spoil it. A zero, as there are
 * past the end, makes the plainest choice. */
#ifndef TEST_FUZZ_H
#define TEST_FUZZ_H

#include "ptxsim/ptxsim.h"
#include "support/support.h"

#undef fail /* an old macro of Check's, which would hide the simulator's function */

/* ---- For the two programs: the suite, and libFuzzer's ---- */

typedef struct {
    const char *name;
    int64_t calls, accepted, run; /* `run` counts those whose kernels the simulator ran */
} tally;

void fuzz_one(const uint8_t *bytes, size_t size);
/* The first two bytes pick the entry, low byte first. Operations come before helpers. */
int entry_count(void);
const tally *tally_of(int entry);
void print_tallies(void);

/* Each program defines this. */
_Noreturn void fuzz_failed(const char *message);

/* ---- Choices ---- */

void choices_start(const uint8_t *bytes, size_t size);
int below(int count);
bool one_in(int count);
/* Small, or near a power of two, or near a limit; of either sign. */
int64_t wild_integer(void);
double wild_real(void);
/* Often from 0 to count - 1, and otherwise wild. */
int wild_choice(int count);
#define PICK(type, ...) (((type[]){__VA_ARGS__})[below(COUNT(((type[]){__VA_ARGS__})))])

/* ---- The simulated machine ---- */

enum { DEVICES = 2 }; /* a small one, and one with as many multiprocessors as an H100 */
enum { MAX_REQUESTS = 3000 };

extern struct machine {
    const ptxsim_control *sim;
    int device; /* that this call is made for */
    ptxelem_stream streams[DEVICES], dead_stream;
    void *freed;
    int64_t launches, threads; /* that the call has asked for, and that have run */
    bool drops_launches;       /* the call is too large to run, or has pointers that the library cannot check */
    bool is_imaginary;         /* its memory is made up too, and the library is told that a graph is being captured */
    enum { ANY_LOADS, NOTED_LOADS, NO_NEW_LOADS } loads;
    bool is_impatient; /* a call that makes over MAX_REQUESTS for kernels is cut short */
    int64_t requests;
} machine;

void machine_start(void);
/* Starts a new list of the kernels that the library asks for. */
void note_loads(void);

/* An allocation of exactly this size, which lasts for one call. Its contents are to be put in `*host`. */
char *buffer_new(size_t bytes, uint8_t **host);
void buffers_upload(void);
/* After the call: download, excuse the elements that it may write, and then require that nothing else has changed. */
void buffers_download(void);
void buffers_excuse(const ptxelem_tensor *written);
void buffers_excuse_bytes(const void *start, size_t bytes); /* as far as the allocation goes */
void buffers_compare(void);
void buffers_free(void);

__attribute__((format(printf, 1, 2))) _Noreturn void failed(const char *format, ...);
#define EXPECT(condition, ...) ((condition) ? (void)0 : failed(__VA_ARGS__))

/* ---- The functions that are not operations ---- */

typedef struct {
    const char *name;
    bool (*try)(void); /* whether it was accepted */
} helper;

extern const helper helpers[];
extern const int helper_count;

/* What one of the helpers that reshape views makes of x, with any arguments. */
ptxelem_tensor reshaped(const ptxelem_tensor *x);

/* Makes the last error a known one, and later requires that a refusal has replaced it. */
void forget_error(void);
bool check_status(ptxelem_status status);

#endif
