/* Parses an instruction, and binds its operands as its row says. */
#include "ptxsim/ptx/parser.h"

enum { MAX_TERMS = 8, MAX_ITEMS = 128 };

typedef struct {
    enum { ITEM_REGISTER, ITEM_NUMBER, ITEM_SINK, ITEM_LABEL } kind;
    operand reg;
    number number;
    span name;
    bool is_shared; /* the number is the address of a shared variable */
} item;

/* An operand as written: x, {x, y}, [x+4], [x, {y, z}] or x|p. */
typedef struct {
    char shape; /* 0, or its punctuation */
    unsigned count;
    item items[MAX_ITEMS];
    int64_t offset;
} term;

static operand add_constant(parser *p, uint64_t value)
{
    return value ? add_register(p, p->text, (cell){.same = value, .written = UINT32_MAX, .bits = 64}) : REG_ZERO;
}

static item parse_item(parser *p)
{
    if (p->token != TOKEN_WORD || is_text(p->text, "WARP_SZ")) return (item){ITEM_NUMBER, .number = parse_number(p)};
    span name = p->text;
    symbol s;
    if (accept_word(p, "_")) return (item){.kind = ITEM_SINK};
    bool is_known = look_up(p, name, &s);
    if (!is_known && *name.at == '%') reject(p, "%.*s is not declared", SHOW(name));
    advance(p);
    if (!is_known || s.kind == SYMBOL_LABEL) return (item){ITEM_LABEL, .name = name};
    if (s.kind == SYMBOL_REGISTER) return (item){ITEM_REGISTER, .reg = (operand)s.value};
    if (accept(p, '+')) s.value += parse_number(p).bits;
    return (item){ITEM_NUMBER, .number = {NULL, s.value}, .is_shared = s.kind == SYMBOL_SHARED};
}

/* !p becomes an instruction of its own, ahead of the one that uses it. */
static item parse_negation(parser *p, const instruction *user)
{
    item given = parse_item(p);
    if (given.kind != ITEM_REGISTER || p->kernel->registers.at[given.reg].bits != 1) reject(p, "! needs a predicate");
    instruction *in = APPEND(p->kernel->code);
    *in = *user;
    in->form = find_form(SPAN("not.pred"));
    in->sources[in->source_count++] = given.reg;
    given.reg = in->destinations[in->destination_count++] = add_register(p, p->text, (cell){.bits = 1});
    return given;
}

static void parse_term(parser *p, term *t, const instruction *user)
{
    t->shape = (char)(p->token == '{' || p->token == '[' ? p->token : 0);
    t->count = 1;
    t->offset = 0;
    if (t->shape) advance(p);
    t->items[0] = accept(p, '!') ? parse_negation(p, user) : parse_item(p);
    if (t->shape == '{') {
        while (t->count < MAX_ITEMS && accept(p, ',')) t->items[t->count++] = parse_item(p);
        expect(p, '}');
    } else if (t->shape == '[') {
        if (accept(p, '+')) t->offset = (int64_t)parse_number(p).bits;
        if (accept(p, ',')) {
            expect(p, '{');
            do t->items[t->count++] = parse_item(p);
            while (t->count < MAX_ITEMS && accept(p, ','));
            expect(p, '}');
        }
        expect(p, ']');
    } else if (accept(p, '|')) {
        t->shape = '|';
        t->items[t->count++] = parse_item(p);
    }
}

typedef struct {
    parser *parser;
    instruction in;
    bool is_destination, is_fragment;
} binding;

static void add_operand(binding *b, operand reg)
{
    if (b->is_fragment)
        *APPEND(b->parser->kernel->fragments) = reg;
    else if (b->is_destination)
        b->in.destinations[b->in.destination_count++] = reg;
    else
        b->in.sources[b->in.source_count++] = reg;
}

static bool bind_item(binding *b, const item *given, const type *t, bool may_be_wider)
{
    parser *p = b->parser;
    uint64_t value = 0;
    if (given->kind == ITEM_REGISTER) {
        unsigned bits = p->kernel->registers.at[given->reg].bits;
        if (bits != t->bits && !(may_be_wider && bits > t->bits)) return false;
        if (b->is_destination && given->reg < FIRST_FREE_REGISTER) return false;
        add_operand(b, given->reg);
    } else if (given->kind == ITEM_SINK && b->is_destination) {
        add_operand(b, add_register(p, p->text, (cell){.bits = (uint8_t)t->bits}));
    } else if (given->kind == ITEM_NUMBER && !b->is_destination && number_as(&value, given->number, t)) {
        operand constant = add_constant(p, value);
        if (given->is_shared) *APPEND(p->kernel->shared_addresses) = constant;
        add_operand(b, constant);
    } else {
        return false;
    }
    return true;
}

static bool bind_items(binding *b, const term *given, unsigned count, const type *t, bool may_be_wider)
{
    if (given->count != count || given->shape == '[' || given->shape == '|') return false;
    for (unsigned i = 0; i < count; i++)
        if (!bind_item(b, &given->items[i], t, may_be_wider)) return false;
    return true;
}

static bool bind_address(binding *b, const term *given, unsigned coordinates)
{
    b->in.offsets[b->in.source_count] = (int32_t)given->offset;
    if (given->shape != '[' || given->count != 1 + coordinates || given->offset != (int32_t)given->offset) return false;
    if (!bind_item(b, given->items, given->items->kind == ITEM_REGISTER ? &B32 : &B64, true)) return false;
    b->is_fragment = true;
    for (unsigned i = 1; i <= coordinates; i++)
        if (!bind_item(b, &given->items[i], &B32, false)) return false;
    return true;
}

static bool bind_term(binding *b, const term *given, char letter)
{
    const form *f = b->in.form;
    const item *first = &given->items[0];
    b->is_fragment = strchr("ABD", letter) != NULL;
    if (b->is_fragment) return given->shape == '{' && bind_items(b, given, fragment_size(f, letter), f->type, false);
    switch (letter) {
    case 'V': return bind_items(b, given, f->vector, &B32, false);
    case 't':
    case 'T': return bind_items(b, given, 1, f->types[0], letter == 'T');
    case 's':
    case 'S': return bind_items(b, given, 1, f->types[1], letter == 'S');
    case 'w': return bind_items(b, given, 1, &(type){.bits = 2 * f->type->bits}, false);
    case 'p': return bind_items(b, given, 1, &PRED, false);
    case 'h': return bind_items(b, given, 1, &(type){.bits = 16}, false);
    case 'q': return bind_items(b, given, 1, &B64, false);
    case 'f': return bind_items(b, given, 1, &F32, false);
    case 'k': return first->kind == ITEM_NUMBER && bind_items(b, given, 1, &U32, false);
    case 'v': return bind_items(b, given, f->vector, f->types[0], true);
    case '2': return bind_items(b, given, 2, &(type){.bits = f->type->bits / 2}, false);
    case '4': return bind_items(b, given, 4, &(type){.bits = f->type->bits / 4}, false);
    case 'l':
        if (first->kind != ITEM_LABEL) return false;
        *APPEND(b->parser->jumps) = (jump){first->name, b->parser->kernel->code.count};
        return true;
    case 'm': return bind_address(b, given, 0);
    case 'x': return bind_address(b, given, f->vector);
    default: return bind_items(b, given, 1, &B32, false);
    }
}

static bool bind_terms(binding *b, const term *terms, unsigned count)
{
    const char *letters = b->in.form->row->operands;
    unsigned used = 0;
    for (b->is_destination = strchr(letters, '=') != NULL; *letters; letters++) {
        if (*letters == '=') b->is_destination = false;
        if (*letters == 'c') add_operand(b, REG_CARRY);
        if (*letters == '=' || *letters == 'c' || *letters == '|') continue;
        if (used == count) return false;
        const term *given = &terms[used++];
        if (given->shape == '|' && letters[1] == '|') {
            if (!bind_term(b, &(term){.count = 1, .items = {given->items[0]}}, *letters)) return false;
            if (!bind_item(b, &given->items[1], &PRED, false)) return false;
        } else if (!bind_term(b, given, *letters)) {
            return false;
        }
    }
    return used == count;
}

void parse_instruction(parser *p)
{
    instruction in = {.position = (uint32_t)(p->text.at - p->program->text)};
    if (accept(p, '@')) {
        in.guard_negated = accept(p, '!');
        item guard = parse_item(p);
        in.guard = guard.reg;
        if (p->kernel->registers.at[in.guard].bits != 1) reject(p, "@ needs a predicate");
    }
    span spelling = p->text;
    const form *f = find_form(spelling);
    if (!f) reject(p, "unknown instruction '%.*s'", SHOW(spelling));
    advance(p);

    term terms[MAX_TERMS];
    unsigned count = 0;
    if (p->token != ';') {
        do parse_term(p, &terms[count++], &in);
        while (count < MAX_TERMS && accept(p, ','));
    }
    if (p->token != ';') expect(p, ';');
    for (; f; f = f->next) {
        in.form = f;
        in.fragments = p->kernel->fragments.count;
        binding b = {.parser = p, .in = in};
        if (!bind_terms(&b, terms, count)) continue;
        *APPEND(p->kernel->code) = b.in;
        p->kernel->awaits_grid |= (f->row->traits & AWAITS_GRID) != 0;
        p->kernel->has_mbarriers |= (f->row->traits & STARTS_MBARRIER) != 0;
        advance(p);
        return;
    }
    reject(p, "the operands do not fit '%.*s'", SHOW(spelling));
}
