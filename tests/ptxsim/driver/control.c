/* The way into every driver function, the handles, and the interface that tests steer by. */
#include "ptxsim/driver/driver.h"
#include "ptxsim/ops/ops.h"

ptxsim_pose pose = {.devices = 1,
                    .capability = 90,
                    .multiprocessors = 4,
                    .ptx_version = 90,
                    .driver_version = 13000,
                    .clusters = true,
                    .memory_bytes = UINT64_C(8) << 30};
bool is_started, is_quiet;
object *objects[OBJECT_KINDS];

static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static _Thread_local int depth; /* one driver function may call another, which does not count */
#define LOCK() __attribute__((cleanup(leave), unused)) CUresult locked = take_lock()

#define NAME_FUNCTION(name, ...) {#name, 0, 0, 0},
static struct {
    const char *name;
    int64_t calls, failing_call;
    CUresult result;
} functions[] = {{"any", 0, 0, 0}, PXE_DRIVER_FUNCTIONS(NAME_FUNCTION) PTXSIM_FUNCTIONS(NAME_FUNCTION)};
static const char *last_failed;

__attribute__((constructor)) static void read_environment(void)
{
    const char *seed = getenv("PTXSIM_SEED"), *capability = getenv("PTXSIM_CAPABILITY");
    if (seed && *seed) machine.seed = strtoull(seed, NULL, 0);
    if (capability && *capability) pose.capability = (int)strtol(capability, NULL, 10);
    const char *multiprocessors = getenv("PTXSIM_MULTIPROCESSORS");
    if (multiprocessors && *multiprocessors) pose.multiprocessors = (int)strtol(multiprocessors, NULL, 10);
    const char *clusters = getenv("PTXSIM_CLUSTERS");
    if (clusters && *clusters) pose.clusters = *clusters != '0';
}

static CUresult take_lock(void)
{
    pthread_mutex_lock(&lock);
    depth++;
    return CUDA_SUCCESS;
}

void leave(const CUresult *entered)
{
    (void)entered;
    depth--;
    pthread_mutex_unlock(&lock);
}

static int slot_of(const char *function)
{
    if (!function) return 0;
    for (int i = 1; i < (int)COUNT(functions); i++)
        if (strcmp(functions[i].name, function) == 0) return i;
    return -1;
}

static CUresult count_call(int slot)
{
    return ++functions[slot].calls == functions[slot].failing_call ? functions[slot].result : CUDA_SUCCESS;
}

CUresult enter(const char *function, int *slot)
{
    take_lock();
    if (depth > 1) return CUDA_SUCCESS;
    if (!*slot) *slot = slot_of(function);
    bool names_errors = strcmp(function, "cuGetErrorName") == 0;
    CUresult own = count_call(*slot), any = names_errors ? CUDA_SUCCESS : count_call(0);
    if (own || any) {
        last_failed = function;
        return own ? own : any;
    }
    if (is_started || names_errors) return CUDA_SUCCESS;
    return strcmp(function, "cuInit") == 0 || strcmp(function, "cuDriverGetVersion") == 0 ? 0 : ERROR_NOT_INITIALIZED;
}

CUresult cuGetErrorName(CUresult result, const char **name)
{
    ENTER();
#define NAME_ERROR(error, value)                                                                                       \
    case value: *name = "CUDA_ERROR_" #error; return CUDA_SUCCESS;
    switch (result) {
        ERRORS(NAME_ERROR)
    case CUDA_SUCCESS: *name = "CUDA_SUCCESS"; return CUDA_SUCCESS;
    default: *name = NULL; return ERROR_INVALID_VALUE;
    }
}

void *create(object_kind kind, size_t size, CUcontext context)
{
    object *fresh = needed(calloc(1, size));
    *fresh = (object){.kind = kind, .is_alive = true, .context = context, .next = objects[kind]};
    return objects[kind] = fresh;
}

CUresult check_handle(const void *handle, object_kind kind)
{
    const object *o = handle;
    return (uintptr_t)handle >= 4096 && o->kind == kind && o->is_alive ? CUDA_SUCCESS : ERROR_INVALID_HANDLE;
}

CUresult destroy(void *handle, object_kind kind)
{
    TRY(check_handle(handle, kind));
    object *o = handle;
    o->is_alive = false;
    if (o->finish) o->finish(o);
    return CUDA_SUCCESS;
}

static bool fail(const char *function, int nth, unsigned result)
{
    LOCK();
    int slot = slot_of(function);
    if (slot < 0) return false;
    functions[slot].failing_call = functions[slot].calls + nth;
    functions[slot].result = result;
    last_failed = NULL;
    return true;
}

static const char *failed(void)
{
    LOCK();
    return last_failed;
}

static int64_t calls(const char *function)
{
    LOCK();
    int slot = slot_of(function);
    return slot < 0 ? -1 : functions[slot].calls;
}

static int64_t count_alive(object_kind kind)
{
    int64_t count = 0;
    for (const object *o = objects[kind]; o; o = o->next) count += o->is_alive;
    return count;
}

static ptxsim_counts counts(void)
{
    LOCK();
    return (ptxsim_counts){
        .allocations = heap_count(),
        .modules = count_alive(MODULE),
        .pools = count_alive(POOL),
        .streams = count_alive(STREAM),
        .events = count_alive(EVENT),
        .graphs = count_alive(GRAPH),
        .graph_execs = count_alive(GRAPH_EXEC),
        .contexts = count_alive(CONTEXT),
        .context_depth = context_depth(),
        .launches = machine.launches,
        .instructions = machine.instructions,
    };
}

static const char *last_fault(void) { return machine.fault; }

static void clear_fault(void)
{
    LOCK();
    machine.fault[0] = 0;
    EACH_OBJECT (CUcontext, context, CONTEXT) context->fault = CUDA_SUCCESS;
}

static void set_quiet(bool quiet)
{
    LOCK();
    is_quiet = quiet;
}

static void set_seed(uint64_t seed)
{
    LOCK();
    machine.seed = seed;
}

static void set_step_limit(uint64_t steps)
{
    LOCK();
    machine.step_limit = steps;
}

static void visit_form(void *visit, const char *spelling, const form *f)
{
    const row *r = f->row;
    if (r->traits & (NO_RESULT | ON_MATRICES)) return;
    ptxsim_form shown = {spelling, r->pattern, r->operands, {NULL, NULL}, (int)f->vector, r->estimate != NULL};
    for (int i = 0; i < 2 && f->types[i]; i++) shown.types[i] = f->types[i]->name;
    (*(void (**)(const ptxsim_form *))visit)(&shown);
}

static void list_forms(void (*visit)(const ptxsim_form *)) { each_form(visit_form, (void *)&visit); }

static bool allows(const char *spelling, uint64_t a, uint64_t b, uint64_t result)
{
    LOCK();
    const form *f = find_form(SPAN(spelling));
    return f && f->row->estimate && is_within_error(f, a, b, result);
}

EXPORTED const ptxsim_control ptxsim = {
    .pose = &pose,
    .fail = fail,
    .failed = failed,
    .calls = calls,
    .counts = counts,
    .fault = last_fault,
    .clear_fault = clear_fault,
    .set_quiet = set_quiet,
    .set_seed = set_seed,
    .set_step_limit = set_step_limit,
    .each_form = list_forms,
    .is_within_error = allows,
};
