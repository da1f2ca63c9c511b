/* Names in nested scopes. */
#include "ptxsim/ptx/parser.h"

static uint32_t bucket_of(const parser *p, span name) { return hash_text(name) % COUNT(p->buckets); }

static const symbol *innermost(const parser *p, span name, bool is_range)
{
    for (uint32_t i = p->buckets[bucket_of(p, name)]; i; i = p->symbols.at[i - 1].previous) {
        const symbol *s = &p->symbols.at[i - 1];
        if ((s->count != 0) == is_range && same_text(s->name, name)) return s;
    }
    return NULL;
}

void declare(parser *p, span name, symbol_kind kind, uint64_t value, uint32_t count)
{
    const symbol *earlier = innermost(p, name, count != 0);
    if (earlier && earlier >= p->symbols.at + p->scope) reject(p, "%.*s is declared twice", SHOW(name));
    uint32_t *bucket = &p->buckets[bucket_of(p, name)];
    *APPEND(p->symbols) = (symbol){name, kind, count, value, *bucket};
    *bucket = p->symbols.count;
}

bool look_up(const parser *p, span name, symbol *found)
{
    const symbol *best = innermost(p, name, false);
    if (best) *found = *best;

    uint64_t index = 0, place = 1; /* %r12 may be of %r<16> or of %r1<4> */
    for (span stem = name; stem.length > 1 && (unsigned)(stem.at[stem.length - 1] - '0') < 10; place *= 10) {
        index += place * (uint64_t)(stem.at[--stem.length] - '0');
        const symbol *range = innermost(p, stem, true);
        if (!range || index >= range->count || (best && best > range)) continue;
        best = range;
        *found = *range;
        found->value += index;
    }
    return best != NULL;
}

void close_scope(parser *p, uint32_t outer)
{
    while (p->symbols.count > p->scope) {
        const symbol *s = &p->symbols.at[--p->symbols.count];
        p->buckets[bucket_of(p, s->name)] = s->previous;
    }
    p->scope = outer;
}

operand add_register(parser *p, span name, cell start)
{
    kernel *k = p->kernel;
    if (k->registers.count > UINT16_MAX) reject(p, "more than %d registers and constants", UINT16_MAX);
    *APPEND(k->declared) = (uint32_t)(name.at - p->program->text);
    *APPEND(k->registers) = start;
    return (operand)(k->registers.count - 1);
}
