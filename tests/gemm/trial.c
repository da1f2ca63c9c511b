/* Taking a trial to the device and back. */
#include "trial.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "support/fetch.h"

const struct test_suite test_suite = {.name = "gemm", .family = "gemm"};

enum { WORKSPACE_GUARD = 256, ALLOCATION_ALIGNMENT = 256 };

bool fail_trial(trial *t, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    if (!t->failure[0]) vsnprintf(t->failure, sizeof t->failure, format, values);
    va_end(values);
    return false;
}

static bool succeeds(trial *t, ptxelem_status status)
{
    return status == PTXELEM_OK || fail_trial(t, "%s: %s", ptxelem_status_name(status), ptxelem_last_error()->message);
}

void trial_lay_out(trial *t, const recipe *r)
{
    *t = (trial){.is = *r, .count = r->group ? r->group : 1, .options = {.math = r->math, .portable = r->portable}};
    t->products = calloc((size_t)t->count, sizeof *t->products);
    test_seed(r->seed);
    for (int i = 0; i < t->count; i++) {
        recipe own = *r;
        if (i > 0 && r->vary) r->vary(&own);
        product_lay_out(&t->products[i], &own);
    }
}

void trial_make(trial *t, const recipe *r)
{
    trial_lay_out(t, r);
    for (int i = 0; i < t->count; i++) product_fill(&t->products[i]);
}

static bool allocate(trial *t, void **device, size_t bytes)
{
    if (t->arena.used + bytes > t->arena.bytes) return succeeds(t, ptxelem_malloc(device, bytes, 0));
    *device = t->arena.start + t->arena.used;
    t->arena.used += (size_t)pxe_round_up((int64_t)bytes, ALLOCATION_ALIGNMENT);
    return true;
}

static void release(trial *t, void *device)
{
    if ((uintptr_t)device - (uintptr_t)t->arena.start >= t->arena.bytes) succeeds(t, ptxelem_free(device));
}

static bool copy_to_device(trial *t, void **device, const void *host, size_t bytes)
{
    return (*device || allocate(t, device, bytes)) && succeeds(t, ptxelem_memcpy_async(*device, host, bytes, NULL));
}

static bool upload_array(trial *t, operand *x, bool points_nowhere)
{
    size_t count = (size_t)t->is.batch[INNER];
    void **addresses = malloc(count * sizeof *addresses);
    for (size_t i = 0; i < count; i++) addresses[i] = x->device + offset_of(x, (position){.on[INNER] = (int64_t)i});
    if (points_nowhere) memset((void *)addresses, 0, count * sizeof *addresses);
    bool is_done = copy_to_device(t, (void **)&x->array, addresses, count * sizeof *addresses);
    free(addresses);
    return is_done;
}

bool trial_upload(trial *t)
{
    for (product *p = t->products; p < t->products + t->count; p++)
        for (role which = 0; which < ROLES; which++) {
            operand *x = &p->x[which];
            if (!x->host || p->is.of[which].is_immediate) continue;
            if (!copy_to_device(t, (void **)&x->device, x->host, x->bytes)) return false;
            if (!p->is.of[which].has_array)
                x->view.data = x->device + x->origin;
            else if (!upload_array(t, x, p->is.of[which].points_nowhere))
                return false;
        }
    return true;
}

static bool fetch(trial *t, const operand *x, unsigned char **copy)
{
    if (!x->device) return true;
    if (!*copy) *copy = malloc(x->bytes);
    return succeeds(t, fetch_later(*copy, x->device, x->bytes));
}

bool trial_download(trial *t)
{
    for (product *p = t->products; p < t->products + t->count; p++)
        for (operand *x = p->x; x < p->x + ROLES; x++)
            if (!fetch(t, x, &x->after)) return false;
    return succeeds(t, fetch_now());
}

static bool download_outputs_again(trial *t)
{
    for (product *p = t->products; p < t->products + t->count; p++)
        for (operand *x = p->x; x <= p->x + BEFORE; x++)
            if (!fetch(t, x, &x->again)) return false;
    return succeeds(t, fetch_now());
}

ptxelem_gemm_problem problem_of(product *p)
{
    const ptxelem_tensor *v[ROLES];
    for (role which = 0; which < ROLES; which++) v[which] = p->is.of[which].dtype ? &p->x[which].view : NULL;
    p->epilogue = (ptxelem_epilogue){v[A_SCALE], v[B_SCALE], v[BIAS], v[BEFORE], v[D_SCALE], p->is.activation, {0}};
    bool has_any = v[A_SCALE] || v[B_SCALE] || v[BIAS] || v[BEFORE] || v[D_SCALE] || p->is.activation;
    const ptxelem_epilogue *epilogue = has_any || p->is.seed % 2 ? &p->epilogue : NULL;
    return (ptxelem_gemm_problem){v[OUT], v[ALPHA], v[LEFT], v[RIGHT], v[BETA], v[ADDEND], epilogue};
}

static bool is_forced(const recipe *r) { return r->force.variant || r->force.splits || r->force.cluster; }

ptxelem_status trial_call(trial *t, const ptxelem_options *options)
{
    const recipe *r = &t->is;
    const operand *x = t->products->x;
    ptxelem_gemm_arrays arrays = {x[OUT].array, (const void **)x[LEFT].array, (const void **)x[RIGHT].array,
                                  (const void **)x[ADDEND].array};
    ptxelem_gemm_problem *p = calloc((size_t)t->count, sizeof *p);
    for (int i = 0; i < t->count; i++) p[i] = problem_of(&t->products[i]);
    int64_t count = r->is_indirect ? r->batch[INNER] : t->count;
    ptxelem_status status;
    if (is_forced(r))
        status = pxe_gemm_forced(count, p, r->is_indirect ? &arrays : NULL, &r->force, options);
    else if (r->is_indirect)
        status = ptxelem_gemm_indirect(count, p, &arrays, options);
    else if (r->group)
        status = ptxelem_gemm_grouped(count, p, options);
    else
        status = ptxelem_gemm(p->d, p->alpha, p->a, p->b, p->beta, p->c, p->epilogue, options);
    free(p);
    return status;
}

static ptxelem_status plan(trial *t)
{
    ptxelem_options options = t->options;
    options.plan_only = &t->plan;
    return trial_call(t, &options);
}

ptxelem_status plan_recipe(ptxelem_plan *result, const recipe *r)
{
    uint64_t resumed = test_bits();
    recipe strided = *r;
    strided.is_indirect = false;
    for (role which = 0; which < ROLES; which++) strided.of[which].has_array = false;
    trial t;
    trial_lay_out(&t, &strided);
    ptxelem_status status = plan(&t);
    *result = t.plan;
    trial_free(&t);
    test_seed(resumed);
    return status;
}

static bool replay(trial *t, ptxelem_options options)
{
    ptxelem_graph graph = NULL;
    if (!succeeds(t, ptxelem_stream_create(&options.stream, 0))) return false;
    if (succeeds(t, ptxelem_capture_begin(options.stream))) {
        succeeds(t, trial_call(t, &options));
        succeeds(t, ptxelem_capture_end(&graph, options.stream));
    }
    if (!t->failure[0]) succeeds(t, ptxelem_graph_launch(graph, options.stream));
    succeeds(t, ptxelem_stream_synchronize(options.stream));
    if (graph) succeeds(t, ptxelem_graph_destroy(graph));
    return succeeds(t, ptxelem_stream_destroy(options.stream)) && !t->failure[0];
}

static bool fill_bytes(trial *t, void *device, size_t bytes, int contents)
{
    ptxelem_tensor all = ptxelem_vector(device, PTXELEM_U8, (int64_t)bytes, 1), value = ptxelem_integer(contents);
    return succeeds(t, ptxelem_fill(&all, &value, NULL));
}

static bool launch(trial *t, const ptxelem_options *options)
{
    return t->is.captures ? replay(t, *options) : succeeds(t, trial_call(t, options));
}

/* A workspace that is given is just as large as the plan says, starts with `contents`, and has a guard band. */
static bool call(trial *t, int contents, bool (*download)(trial *))
{
    ptxelem_options options = t->options;
    if (t->is.workspace == FROM_POOL) return launch(t, &options) && download(t);

    size_t bytes = t->is.workspace == MINIMUM ? t->plan.minimum_workspace : t->plan.preferred_workspace;
    unsigned char guard[WORKSPACE_GUARD];
    options.workspace_bytes = bytes;
    options.no_allocate = 1;
    if (allocate(t, &options.workspace, bytes + WORKSPACE_GUARD) &&
        fill_bytes(t, options.workspace, bytes + WORKSPACE_GUARD, contents) && launch(t, &options) &&
        succeeds(t, fetch_later(guard, (char *)options.workspace + bytes, WORKSPACE_GUARD)) && download(t))
        for (int i = 0; i < WORKSPACE_GUARD; i++)
            if (guard[i] != contents) fail_trial(t, "it wrote %d bytes past a workspace of %zu", i, bytes);
    release(t, options.workspace);
    return !t->failure[0];
}

static bool repeat(trial *t)
{
    if (!trial_upload(t) || !call(t, 0x01, download_outputs_again)) return false;
    for (product *p = t->products; p < t->products + t->count; p++)
        for (role which = OUT; which <= BEFORE; which++) {
            const operand *x = &p->x[which];
            if (x->device && memcmp(x->again, x->after, x->bytes) != 0)
                return fail_trial(t, "a second call gave other bits in %s", role_names[which]);
        }
    return true;
}

bool trial_run(trial *t)
{
    if (!trial_upload(t)) return false;
    ptxelem_status status = plan(t);
    t->was_refused = status == PTXELEM_UNSUPPORTED && is_forced(&t->is);
    return succeeds(t, status) && call(t, 0xff, trial_download) && (!t->is.repeats || repeat(t));
}

void trial_free(trial *t)
{
    for (product *p = t->products; p < t->products + t->count; p++)
        for (operand *x = p->x; x < p->x + ROLES; x++) {
            release(t, x->device);
            release(t, x->array);
            free(x->host);
            free(x->after);
            free(x->again);
        }
    free(t->products);
}
