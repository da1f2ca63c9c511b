/* Parses a module: its directives, variables, kernels and scopes. */
#include "ptxsim/machine/heap.h"
#include "ptxsim/ptx/parser.h"

enum { MAX_STATIC_SHARED_BYTES = 48 << 10 };

static const type *parse_type(parser *p)
{
    const type *t = *p->text.at == '.' ? find_type((span){p->text.at + 1, p->text.length - 1}) : NULL;
    if (!t) reject(p, "found '%.*s'; expected a type", SHOW(p->text));
    advance(p);
    return t;
}

static void parse_registers(parser *p)
{
    cell start = {.bits = (uint8_t)parse_type(p)->bits};
    do {
        span name = expect(p, TOKEN_WORD);
        uint32_t count = 0;
        if (accept(p, '<')) {
            count = parse_count(p);
            expect(p, '>');
        }
        declare(p, name, SYMBOL_REGISTER, add_register(p, name, start), count);
        for (uint32_t i = 1; i < count; i++) add_register(p, name, start);
    } while (accept(p, ','));
    expect(p, ';');
}

/* The next address with this alignment and no better. */
static uint64_t place_after(uint64_t *end, uint64_t size, uint64_t alignment)
{
    uint64_t address = round_up(*end + VARIABLE_GAP, 2 * alignment) + alignment;
    *end = address + size;
    return address;
}

static void place(parser *p, variable *v, uint64_t alignment)
{
    if (v->space == SPACE_PARAM) {
        v->address = (uint64_t)++p->kernel->parameter_count * PARAMETER_STRIDE + alignment;
        p->parameter_bytes = round_up(p->parameter_bytes, alignment) + v->size;
        unsigned most = p->program->version < 81 ? 4096 : 32764;
        if (p->parameter_bytes > most) reject(p, "more than %u bytes of parameters", most);
    } else if (v->is_dynamic) {
        v->address = DYNAMIC_SHARED_ADDRESS;
    } else if (v->space == SPACE_SHARED) {
        v->address = place_after(&p->shared_end, v->size, alignment);
        if (v->address < HIGH_SHARED_ADDRESS && p->shared_end + VARIABLE_GAP > DYNAMIC_SHARED_ADDRESS) {
            p->shared_end = HIGH_SHARED_ADDRESS;
            v->address = place_after(&p->shared_end, v->size, alignment);
        }
        p->shared_bytes = round_up(p->shared_bytes, alignment) + v->size;
        if (p->shared_bytes > MAX_STATIC_SHARED_BYTES)
            reject(p, "more than %d bytes of static shared memory", MAX_STATIC_SHARED_BYTES);
    } else if (v->space == SPACE_CONST) {
        v->address = place_after(&p->const_end, v->size, alignment);
        v->bytes = needed(calloc(v->size + 1, 1));
    } else {
        allocation *memory = needed(heap_reserve(MEMORY_VARIABLE, v->size, p->device));
        heap_map(memory);
        v->address = memory->address;
        v->bytes = memset(needed(memory->bytes), 0, v->size);
    }
}

static void parse_values(parser *p, const variable *v, const type *t)
{
    bool is_list = accept(p, '{');
    uint64_t offset = 0, size = t->bits / 8, bits = 0;
    do {
        if (!v->bytes || offset + size > v->size || !number_as(&bits, parse_number(p), t))
            reject(p, "the values do not fit %.*s", SHOW(v->name));
        memcpy(v->bytes + offset, &bits, size);
        offset += size;
    } while (is_list && accept(p, ','));
    if (is_list) expect(p, '}');
}

/* The length of `name[] = {...}`, from its commas. */
static uint64_t count_values(parser *p)
{
    span start = p->text;
    uint64_t count = 1;
    for (; p->token != '}' && p->token != TOKEN_END; advance(p)) count += p->token == ',';
    p->text = (span){start.at, 0};
    advance(p);
    return count;
}

static void parse_variable(parser *p, space where, bool is_extern)
{
    uint64_t alignment = accept_word(p, ".align") ? parse_count(p) : 0;
    const type *t = parse_type(p);
    while (where == SPACE_PARAM && (*p->text.at == '.' || p->token == TOKEN_NUMBER)) advance(p); /* .ptr and so on */
    do {
        variable v = {.name = expect(p, TOKEN_WORD), .space = where, .is_dynamic = is_extern, .size = t->bits / 8};
        while (accept(p, '[')) {
            v.size *= p->token != ']' ? parse_number(p).bits : is_extern ? 0 : count_values(p);
            expect(p, ']');
        }
        place(p, &v, larger(larger(alignment, t->bits / 8), 1));
        *(p->kernel ? APPEND(p->kernel->variables) : APPEND(p->program->variables)) = v;
        declare(p, v.name, where == SPACE_SHARED ? SYMBOL_SHARED : SYMBOL_VARIABLE, v.address, 0);
        if (accept(p, '=')) parse_values(p, &v, t);
    } while (where != SPACE_PARAM && accept(p, ','));
}

/* What may stand both inside a kernel and outside. */
static bool accept_declaration(parser *p)
{
    bool is_extern = accept_word(p, ".extern");
    if (accept_word(p, ".shared"))
        parse_variable(p, SPACE_SHARED, is_extern);
    else if (is_extern)
        reject(p, "only .shared may be .extern");
    else if (accept_word(p, ".const"))
        parse_variable(p, SPACE_CONST, false);
    else if (accept_word(p, ".global"))
        parse_variable(p, SPACE_GLOBAL, false);
    else if (accept_word(p, ".pragma"))
        expect(p, TOKEN_STRING);
    else
        return false;
    expect(p, ';');
    return true;
}

/* Settles the jumps from `first` on whose labels are in the innermost scope. */
static void resolve_jumps(parser *p, uint32_t first)
{
    uint32_t kept = first;
    for (uint32_t i = first; i < p->jumps.count; i++) {
        jump j = p->jumps.at[i];
        const symbol *s = p->symbols.at + p->scope, *end = p->symbols.at + p->symbols.count;
        while (s < end && !(s->kind == SYMBOL_LABEL && same_text(s->name, j.label))) s++;
        if (s < end)
            p->kernel->code.at[j.instruction].offsets[0] = (int32_t)s->value;
        else
            p->jumps.at[kept++] = j;
    }
    p->jumps.count = kept;
}

/* They become a branch to each, after a branch over them all. */
static void parse_branch_targets(parser *p)
{
    kernel *k = p->kernel;
    instruction branch = {.form = find_form(SPAN("bra")), .position = (uint32_t)(p->text.at - p->program->text)};
    uint32_t first = k->code.count;
    *APPEND(k->code) = branch;
    do {
        *APPEND(p->jumps) = (jump){expect(p, TOKEN_WORD), k->code.count};
        *APPEND(k->code) = branch;
    } while (accept(p, ','));
    expect(p, ';');
    k->code.at[first].offsets[0] = (int32_t)k->code.count;
}

static void parse_scope(parser *p)
{
    uint32_t outer = p->scope, first_jump = p->jumps.count;
    p->scope = p->symbols.count;
    expect(p, '{');
    while (!accept(p, '}')) {
        if (p->token == '{') {
            parse_scope(p);
        } else if (accept_word(p, ".reg")) {
            parse_registers(p);
        } else if (*p->text.at == '.') {
            if (!accept_declaration(p)) reject(p, "unknown directive '%.*s'", SHOW(p->text));
        } else if (p->token == TOKEN_WORD && p->text.at[p->text.length] == ':') {
            declare(p, expect(p, TOKEN_WORD), SYMBOL_LABEL, p->kernel->code.count, 0);
            expect(p, ':');
            if (accept_word(p, ".branchtargets")) parse_branch_targets(p);
        } else {
            parse_instruction(p);
        }
    }
    resolve_jumps(p, first_jump);
    close_scope(p, outer);
}

static void parse_extents(parser *p, uint32_t extents[3])
{
    for (int axis = 0; axis < 3; axis++) extents[axis] = axis == 0 || accept(p, ',') ? parse_count(p) : 1;
}

static void parse_kernel_directives(parser *p)
{
    for (uint32_t most[3]; p->token != '{';) {
        if (accept_word(p, ".reqntid")) {
            parse_extents(p, p->kernel->required_threads);
        } else if (accept_word(p, ".maxntid")) {
            parse_extents(p, most);
            p->kernel->most_threads = most[0] * most[1] * most[2];
        } else if (accept_word(p, ".reqnctapercluster")) {
            parse_extents(p, most);
            if (most[1] * most[2] != 1) reject(p, "a cluster must lie along x");
            p->kernel->required_cluster = most[0];
        } else if (accept_word(p, ".minnctapersm")) {
            p->kernel->least_blocks = parse_count(p);
        } else if (accept_word(p, ".maxnreg")) {
            p->kernel->most_registers = parse_count(p);
        } else if (!accept_declaration(p)) {
            reject(p, "unknown directive '%.*s'", SHOW(p->text));
        }
    }
}

static void declare_special_registers(parser *p)
{
#define SPELL_SPECIAL(name, text) text,
    static const char *const names[] = {SPECIAL_REGISTERS(SPELL_SPECIAL)};
    add_register(p, p->text, (cell){.written = UINT32_MAX, .bits = 64}); /* REG_ZERO */
    add_register(p, p->text, (cell){.bits = 1});                         /* REG_CARRY */
    for (size_t i = 0; i < COUNT(names); i++)
        declare(p, SPAN(names[i]), SYMBOL_REGISTER, add_register(p, p->text, (cell){.bits = 32}), 0);
}

static void parse_kernel(parser *p)
{
    uint64_t shared_end = p->shared_end, shared_bytes = p->shared_bytes;
    kernel *k = p->kernel = APPEND(p->program->kernels);
    *k = (kernel){.program = p->program, .most_threads = 1024, .least_blocks = 1, .most_registers = 256};
    p->parameter_bytes = 0;
    k->name = expect(p, TOKEN_WORD);
    p->scope = p->symbols.count;
    declare_special_registers(p);
    if (accept(p, '(')) {
        while (accept_word(p, ".param")) {
            parse_variable(p, SPACE_PARAM, false);
            if (!accept(p, ',')) break;
        }
        expect(p, ')');
    }
    parse_kernel_directives(p);
    parse_scope(p);
    if (p->jumps.count) {
        p->text = p->jumps.at[0].label;
        reject(p, "there is no label %.*s", SHOW(p->text));
    }
    uint32_t position = k->code.count ? k->code.at[k->code.count - 1].position : 0;
    *APPEND(k->code) = (instruction){.form = find_form(SPAN("ret")), .position = position};
    close_scope(p, 0);

    k->shared_end = (uint32_t)p->shared_end;
    k->static_shared_bytes = (uint32_t)p->shared_bytes;
    p->shared_end = shared_end;
    p->shared_bytes = shared_bytes;
    p->kernel = NULL;
}

static void parse_header(parser *p)
{
    if (!accept_word(p, ".version")) reject(p, "a module starts with .version");
    number version = parse_number(p);
    p->program->version = (int)(as_f64(version.bits) * 10 + 0.5);
    if (!accept_word(p, ".target") || strncmp(p->text.at, "sm_", 3) != 0) reject(p, "expected .target sm_...");
    char *end = NULL;
    p->program->capability = (int)strtol(expect(p, TOKEN_WORD).at + 3, &end, 10);
    p->program->is_exact = *end == 'a';
    if (!accept_word(p, ".address_size") || parse_count(p) != 64) reject(p, "expected .address_size 64");
}

static bool parse_module(parser *p)
{
    if (setjmp(p->failed)) return false;
    advance(p);
    parse_header(p);
    while (p->token != TOKEN_END) {
        accept_word(p, ".visible");
        if (accept_word(p, ".entry"))
            parse_kernel(p);
        else if (!accept_declaration(p))
            reject(p, "unknown directive '%.*s'", SHOW(p->text));
    }
    return true;
}

bool parse_program(program *result, const char *text, int device, char *error, size_t error_size)
{
    *result = (program){.text = needed(strdup(text))};
    parser p = {.program = result, .device = device, .text = {result->text, 0}, .error_size = error_size};
    p.error = error;
    bool parsed = parse_module(&p);
    free(p.symbols.at);
    free(p.jumps.at);
    return parsed;
}

static void free_variables(variable *variables, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        if (variables[i].space == SPACE_GLOBAL)
            heap_release(heap_find(variables[i].address));
        else
            free(variables[i].bytes);
    }
    free(variables);
}

void free_program(program *p)
{
    for (uint32_t i = 0; i < p->kernels.count; i++) {
        kernel *k = &p->kernels.at[i];
        free(k->code.at);
        free(k->fragments.at);
        free(k->shared_addresses.at);
        free(k->registers.at);
        free(k->declared.at);
        free_variables(k->variables.at, k->variables.count);
    }
    free(p->kernels.at);
    free_variables(p->variables.at, p->variables.count);
    free(p->text);
    *p = (program){0};
}
