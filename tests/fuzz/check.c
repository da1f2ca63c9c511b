/* Makes a call, and holds it to what every function promises. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "fuzz/call.h"

enum { MAX_ENTRIES = 512, MAX_WORKSPACE = 16 << 20, CALLS_BETWEEN_RELEASES = 20000, UNWRITTEN = 0x5a };

static call the_call;
static tally tallies[MAX_ENTRIES], *current;

int entry_count(void) { return operation_count + helper_count; }

const tally *tally_of(int entry)
{
    tallies[entry].name = entry < operation_count ? operations[entry].name : helpers[entry - operation_count].name;
    return &tallies[entry];
}

void print_tallies(void)
{
    tally all = {0};
    for (const tally *t = tallies; t < tallies + operation_count; t++)
        all = (tally){NULL, all.calls + t->calls, all.accepted + t->accepted, all.run + t->run};
    if (!all.calls) return;
    printf("fuzz: of %" PRId64 " calls of operations, %" PRId64 "%% were accepted and %" PRId64 "%% ran kernels\n",
           all.calls, 100 * all.accepted / all.calls, 100 * all.run / all.calls);
}

static void describe_view(const ptxelem_tensor *x)
{
    fprintf(stderr, "kind %d, %s at %p, fill %d, [", x->kind, ptxelem_dtype_name((ptxelem_dtype)x->dtype), x->data,
            x->fill);
    for (int axis = 0; axis < x->rank && axis < PTXELEM_MAX_RANK; axis++)
        fprintf(stderr, "%s%" PRId64 " by %" PRId64, axis ? ", " : "", x->shape[axis], x->strides[axis]);
    fprintf(stderr, "], value %g\n", x->as.real[0]);
}

static void describe_call(const call *c)
{
    const ptxelem_options *o = &c->options;
    fprintf(stderr,
            "%s on device %d: %s\n  strategy %d, math %d, portable %d, workspace of %zu, axis %d, count %" PRId64 "\n",
            c->operation->name, machine.device, c->operation->recipe, o->strategy, o->math, o->portable,
            o->workspace_bytes, c->axis, c->count);
    for (int index = 0; index < c->item_count; index++) {
        for (int i = 0; i < c->operand_count; i++) {
            if (!*c->slots[i][index]) continue;
            fprintf(stderr, "  item %d, operand %d: ", index, i);
            describe_view(&c->views[i][index]);
        }
    }
}

void failed(const char *format, ...)
{
    char message[1024];
    int length = snprintf(message, sizeof message, "%s: ", current ? current->name : "fuzz");
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message + length, sizeof message - (size_t)length, format, arguments);
    va_end(arguments);
    fuzz_failed(message);
}

void forget_error(void) { ptxelem_capture_begin(NULL); }

bool check_status(ptxelem_status status)
{
    const ptxelem_error *error = ptxelem_last_error();
    if (status == PTXELEM_OK) return true;
    EXPECT(error->status == status && error->operation && error->operand, "status %d is not the last error", status);
    EXPECT(strlen(error->message) > strlen(error->operation) + 2, "a refusal has no message");
    EXPECT(status != PTXELEM_NO_DRIVER && status < PTXELEM_MODULE_LOAD_FAILED, "%s", error->message);
    return false;
}

static ptxelem_status make(const call *c, const ptxelem_options *options)
{
    static const ptxelem_options defaults;
    forget_error();
    machine.launches = machine.threads = machine.requests = 0;
    ptxelem_status status =
        c->operation->make(c, c->items->t, memcmp(options, &defaults, sizeof defaults) ? options : NULL);
    const ptxelem_error *error = ptxelem_last_error();
    EXPECT(!*machine.sim->fault(), "%s", machine.sim->fault());
    EXPECT(!machine.launches || (status == PTXELEM_OK && !options->plan_only), "it launched, with: %s", error->message);
    if (check_status(status)) return status;
    EXPECT(strcmp(error->operation, "capture_begin") != 0, "a refusal left an earlier error");
    EXPECT(status != PTXELEM_LAUNCH_FAILED || options->stream == machine.dead_stream, "%s", error->message);
    return status;
}

static ptxelem_status make_plan(const call *c, ptxelem_plan *plan)
{
    ptxelem_plan unwritten;
    memset(&unwritten, UNWRITTEN, sizeof unwritten);
    memcpy(plan, &unwritten, sizeof unwritten);
    ptxelem_options options = c->options;
    options.plan_only = plan;
    machine.is_impatient = true;
    ptxelem_status status = make(c, &options);
    machine.is_impatient = false;
    EXPECT(status == PTXELEM_OK || plan->launch_count == unwritten.launch_count, "a refusal wrote the plan");
    EXPECT(status != PTXELEM_OK || plan->minimum_workspace <= plan->preferred_workspace,
           "the minimum workspace is %zu, but %zu is preferred", plan->minimum_workspace, plan->preferred_workspace);
    return status;
}

/* Of exactly the size that is promised to do, so that the simulator sees a byte too many. */
static void give_workspace(ptxelem_options *options, const ptxelem_plan *plan)
{
    size_t least = plan->minimum_workspace, most = plan->preferred_workspace;
    size_t bytes = PICK(size_t, most, least, least, least + (most - least) / 2, least + (most - least) / 16);
    if (bytes > (machine.is_imaginary ? (size_t)PTXELEM_MAX_SIZE : MAX_WORKSPACE)) return;
    uint8_t *host = NULL;
    size_t slack = one_in(2) ? 16 : 0;
    options->no_allocate = !bytes;
    options->workspace = bytes ? (void *)((uintptr_t)buffer_new(slack + bytes, &host) + slack) : NULL;
    options->workspace_bytes = bytes;
    if (host) memset(host, below(256), slack + bytes);
}

#define EACH_VIEW(c, i, x)                                                                                             \
    for (int i = 0; i < (c)->operand_count; i++) /* NOLINT(bugprone-macro-parentheses) */                              \
        for (__typeof__(&(c)->views[0][0]) x = (c)->views[i]; x < (c)->views[i] + (c)->item_count; x++) /* NOLINT */

static bool is_too_large(const call *c)
{
    int most = c->operation->traits & QUADRATIC ? MAX_ELEMENTS / 32 : MAX_ELEMENTS;
    EACH_VIEW(c, i, x) if (x->kind == PTXELEM_MEMORY && element_count(x) > most) return true;
    return false;
}

static void excuse_outputs(const call *c)
{
    for (int i = 0; i < c->operand_count; i++) {
        for (int index = 0; c->is_output[i] && index < (c->is_list ? 1 : c->item_count); index++) {
            if (c->omits_structs && c->slots[i][index] == &c->items[index].epilogue.before) continue; /* not passed */
            const ptxelem_tensor *x = *c->slots[i][index];
            if (x && x->kind != PTXELEM_LIST) buffers_excuse(x);
            for (int64_t j = 0; x && x->kind == PTXELEM_LIST && j < x->as.list.count; j++)
                buffers_excuse(&x->as.list.items[j]);
        }
    }
    buffers_excuse(&c->pointed_to);
}

/* A plan that is made without addresses promises the workspace and the kernels for any. */
static ptxelem_status plan_without_addresses(call *c, ptxelem_plan *plan)
{
    static void *addresses[MAX_OPERANDS][MAX_ITEMS];
    EACH_VIEW(c, i, x) addresses[i][x - c->views[i]] = x->data, x->data = NULL;
    note_loads();
    ptxelem_status status = make_plan(c, plan);
    EACH_VIEW(c, i, x) x->data = addresses[i][x - c->views[i]];
    return status;
}

static bool try_operation(call *c, const operation *op)
{
    int spoils = one_in(3) ? 1 + below(3) : 0;
    bool wants_workspace = one_in(2), spoils_options = one_in(24), hides_addresses = one_in(4);
    machine.is_imaginary = one_in(8);
    call_build(c, op);
    for (; spoils > 0; spoils--) call_spoil(c);
    hides_addresses &= !c->is_spoiled && !c->has_aliases;
    if (machine.is_imaginary || hides_addresses) c->options.stream = machine.streams[machine.device];
    bool has_arrays = c->arrays.d || c->arrays.a || c->arrays.b || c->arrays.c;
    machine.drops_launches = machine.is_imaginary || is_too_large(c) || (has_arrays && c->is_spoiled);
    if (getenv("FUZZ_DESCRIBE")) describe_call(c);

    ptxelem_plan plan, blind;
    bool is_planned = make_plan(c, &plan) == PTXELEM_OK;
    bool is_planned_blind = is_planned && hides_addresses && plan_without_addresses(c, &blind) == PTXELEM_OK;
    if (machine.requests > MAX_REQUESTS) return false;
    EXPECT(is_planned_blind == (is_planned && hides_addresses), "%s", ptxelem_last_error()->message);
    if (is_planned && wants_workspace) give_workspace(&c->options, hides_addresses ? &blind : &plan);
    if (spoils_options) spoil_options(&c->options);
    buffers_upload();

    machine.loads = machine.loads == NOTED_LOADS && !wants_workspace && !spoils_options ? NO_NEW_LOADS : ANY_LOADS;
    ptxelem_status status = make(c, &c->options);
    machine.loads = ANY_LOADS;
    bool is_accepted = status == PTXELEM_OK, is_sound = !c->is_spoiled && !spoils_options;
    EXPECT(is_planned || !is_accepted || spoils_options, "the call was accepted, but its plan was not");
    EXPECT(!is_planned || is_accepted || !is_sound || status == PTXELEM_OUT_OF_MEMORY,
           "the plan was accepted, but not the call: %s", ptxelem_last_error()->message);
    if (is_accepted && is_sound && !wants_workspace)
        EXPECT(machine.launches == plan.launch_count, "%" PRId64 " launches were planned, and %" PRId64 " made",
               plan.launch_count, machine.launches);
    if (!is_accepted && is_sound && getenv("FUZZ_DESCRIBE")) fprintf(stderr, "  %s\n", ptxelem_last_error()->message);

    buffers_download();
    if (is_accepted && machine.threads) {
        current->run += !machine.drops_launches;
        excuse_outputs(c);
        buffers_excuse_bytes(c->options.workspace, c->options.workspace_bytes);
    }
    buffers_compare();
    return is_accepted;
}

void fuzz_one(const uint8_t *bytes, size_t size)
{
    static int64_t calls;
    if (!machine.sim) machine_start();
    if (++calls % CALLS_BETWEEN_RELEASES == 0) /* the simulator's modules are large */
        for (int device = 0; device < DEVICES; device++) ptxelem_release(device);

    choices_start(bytes, size);
    int entry = below(entry_count());
    EXPECT(entry < MAX_ENTRIES, "there are too many entries");
    current = (tally *)tally_of(entry);
    machine.device = one_in(3);
    machine.is_imaginary = machine.drops_launches = false;
    machine.loads = ANY_LOADS;
    current->calls++;
    current->accepted +=
        entry < operation_count ? try_operation(&the_call, &operations[entry]) : helpers[entry - operation_count].try();
    buffers_free();
    EXPECT(machine.sim->calls("cuCtxPushCurrent_v2") == machine.sim->calls("cuCtxPopCurrent_v2"),
           "a context was left current");
}
