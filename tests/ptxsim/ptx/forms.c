#include "ptxsim/ptx/forms.h"

#include <ctype.h>

enum { MAX_WORDS = 12, MAX_SPELLING = 192 };

static const row *const tables[] = {integer_rows, bit_rows,      float_rows, compare_rows,  approximate_rows,
                                    convert_rows, memory_rows,   warp_rows,  flow_rows,     matrix_rows,
                                    cluster_rows, mbarrier_rows, bulk_rows,  warpgroup_rows};

/* What each modifier says. Those not here only pick a row or a choice. */
static const struct {
    const char *word;
    form says;
} meanings[] = {
    {"rz", {.rounding = ROUND_TO_ZERO}},
    {"rm", {.rounding = ROUND_DOWN}},
    {"rp", {.rounding = ROUND_UP}},
    {"rni", {.modifiers = MOD_INTEGRAL}},
    {"rzi", {.modifiers = MOD_INTEGRAL, .rounding = ROUND_TO_ZERO}},
    {"rmi", {.modifiers = MOD_INTEGRAL, .rounding = ROUND_DOWN}},
    {"rpi", {.modifiers = MOD_INTEGRAL, .rounding = ROUND_UP}},
    {"ftz", {.modifiers = MOD_FTZ}},
    {"sat", {.modifiers = MOD_SAT}},
    {"satfinite", {.modifiers = MOD_SATFINITE}},
    {"relu", {.modifiers = MOD_RELU}},
    {"NaN", {.modifiers = MOD_NAN}},
    {"xorsign", {.modifiers = MOD_XORSIGN}},
    {"wide", {.modifiers = MOD_WIDE}},
    {"clamp", {.modifiers = MOD_CLAMP}},
    {"shiftamt", {.modifiers = MOD_SHIFTAMT}},
    {"full", {.modifiers = MOD_FULL}},
    {"volatile", {.modifiers = MOD_STRONG}},
    {"relaxed", {.modifiers = MOD_STRONG}},
    {"acquire", {.modifiers = MOD_STRONG}},
    {"release", {.modifiers = MOD_STRONG}},
    {"eq", {.relations = IS_EQUAL}},
    {"ne", {.relations = IS_LESS | IS_GREATER}},
    {"lt", {.relations = IS_LESS}},
    {"le", {.relations = IS_LESS | IS_EQUAL}},
    {"gt", {.relations = IS_GREATER}},
    {"ge", {.relations = IS_GREATER | IS_EQUAL}},
    {"lo", {.relations = IS_LESS}},
    {"ls", {.relations = IS_LESS | IS_EQUAL}},
    {"hi", {.relations = IS_GREATER, .modifiers = MOD_HI}},
    {"hs", {.relations = IS_GREATER | IS_EQUAL}},
    {"equ", {.relations = IS_UNORDERED | IS_EQUAL}},
    {"neu", {.relations = IS_UNORDERED | IS_LESS | IS_GREATER}},
    {"ltu", {.relations = IS_UNORDERED | IS_LESS}},
    {"leu", {.relations = IS_UNORDERED | IS_LESS | IS_EQUAL}},
    {"gtu", {.relations = IS_UNORDERED | IS_GREATER}},
    {"geu", {.relations = IS_UNORDERED | IS_GREATER | IS_EQUAL}},
    {"num", {.relations = IS_LESS | IS_EQUAL | IS_GREATER}},
    {"nan", {.relations = IS_UNORDERED}},
    {"v2", {.vector = 2}},
    {"v4", {.vector = 4}},
    {"x2", {.vector = 2}},
    {"x4", {.vector = 4}},
    {"2d", {.vector = 2}},
    {"3d", {.vector = 3}},
    {"4d", {.vector = 4}},
    {"5d", {.vector = 5}},
    {"trans", {.modifiers = MOD_TRANS}},
    {"global", {.space = SPACE_GLOBAL}},
    {"shared", {.space = SPACE_SHARED}},
    {"shared::cluster", {.space = SPACE_SHARED, .modifiers = MOD_CLUSTER}},
    {"multicast::cluster", {.modifiers = MOD_MULTICAST}},
    {"const", {.space = SPACE_CONST}},
    {"param", {.space = SPACE_PARAM}},
    {"add", {.operation = OP_ADD}},
    {"min", {.operation = OP_MIN}},
    {"max", {.operation = OP_MAX}},
    {"and", {.operation = OP_AND}},
    {"or", {.operation = OP_OR}},
    {"xor", {.operation = OP_XOR}},
    {"inc", {.operation = OP_INC}},
    {"dec", {.operation = OP_DEC}},
    {"exch", {.operation = OP_EXCH}},
    {"cas", {.operation = OP_CAS}},
};

typedef struct {
    span at[MAX_WORDS];
    unsigned count;
} words;

/* Takes the text up to the next separator off the front. */
static span take(span *text, char separator)
{
    const char *end = memchr(text->at, separator, text->length);
    span first = {text->at, end ? (uint32_t)(end - text->at) : text->length};
    uint32_t used = first.length + (end != NULL);
    *text = (span){text->at + used, text->length - used};
    return first;
}

/* Takes a group's ? or ~ off its end. */
static char take_mark(span *group)
{
    char mark = group->at[group->length - 1];
    if (mark != '?' && mark != '~') return 0;
    group->length--;
    return mark;
}

static int place_in(span group, span word)
{
    for (int place = 0; group.length; place++)
        if (same_text(take(&group, '|'), word)) return place;
    return -1;
}

/* m16n8k8 or m8n8. */
static void read_shape(form *f, span word)
{
    char *end = NULL;
    f->m = (unsigned)strtoul(word.at + 1, &end, 10);
    f->n = (unsigned)strtoul(end + 1, &end, 10);
    if (*end == 'k') f->k = (unsigned)strtoul(end + 1, NULL, 10);
}

static void add_meaning(form *f, span word)
{
    const type *t = find_type(word);
    if (t && !f->types[2]) f->types[(f->types[0] != NULL) + (f->types[1] != NULL)] = t;
    if (*word.at == 'm' && isdigit(word.at[1])) read_shape(f, word);
    for (size_t i = 0; i < COUNT(meanings) && !t; i++) {
        if (!is_text(word, meanings[i].word)) continue;
        const form *says = &meanings[i].says;
        f->modifiers |= says->modifiers;
        f->relations |= says->relations;
        if (says->vector) f->vector = says->vector;
        if (says->rounding) f->rounding = says->rounding;
        if (says->space) f->space = says->space;
        if (says->operation) f->operation = says->operation;
    }
}

/* Moves the first word that the group allows into the form. A type may not be taken ahead of another. */
static int consume(form *f, words *left, span group)
{
    bool passed_type = false;
    for (unsigned i = 0; i < left->count; i++) {
        bool is_type = find_type(left->at[i]) != NULL;
        int place = is_type && passed_type ? -1 : place_in(group, left->at[i]);
        passed_type |= is_type;
        if (place < 0) continue;
        add_meaning(f, left->at[i]);
        memmove(&left->at[i], &left->at[i + 1], (--left->count - i) * sizeof(span));
        return place;
    }
    return -1;
}

static bool match(form *f, const row *r, span spelling)
{
    span opcode = take(&spelling, '.');
    if (strncmp(r->pattern, opcode.at, opcode.length) != 0) return false;
    span pattern = SPAN(r->pattern);
    if (!same_text(take(&pattern, ' '), opcode)) return false;

    words left = {.count = 0};
    while (spelling.length && left.count < MAX_WORDS) {
        span word = take(&spelling, '.');
        left.at[left.count++] = is_text(word, "shared::cta") ? SPAN("shared") : word;
    }
    *f = (form){.row = r, .vector = 1};
    for (bool has_chosen = false; pattern.length;) {
        span group = take(&pattern, ' ');
        char mark = take_mark(&group);
        int place = consume(f, &left, group);
        if (place < 0 && !mark) return false;
        if (has_chosen || !memchr(group.at, '|', group.length)) continue;
        f->choice = (unsigned)place;
        has_chosen = true;
    }
    f->type = f->types[0] ? element_of(f->types[0]) : NULL;
    f->by_halves = f->type != f->types[0] && !f->types[1] && *r->operands == 't';
    return left.count == 0;
}

typedef struct entry {
    struct entry *next;
    const form *form;
    span spelling;
} entry;

const form *find_form(span spelling)
{
    static entry *buckets[1024];
    entry **bucket = &buckets[hash_text(spelling) % COUNT(buckets)];
    for (const entry *e = *bucket; e; e = e->next)
        if (same_text(e->spelling, spelling)) return e->form;

    entry *fresh = needed(malloc(sizeof *fresh));
    *fresh = (entry){*bucket, NULL, {needed(strndup(spelling.at, spelling.length)), spelling.length}};
    *bucket = fresh;
    const form **last = &fresh->form;
    for (size_t i = 0; i < COUNT(tables); i++) {
        for (const row *r = tables[i]; r->pattern; r++) {
            form found;
            if (!match(&found, r, spelling)) continue;
            form *kept = memcpy(needed(malloc(sizeof found)), &found, sizeof found);
            *last = kept;
            last = &kept->next;
        }
    }
    return fresh->form;
}

typedef struct {
    void (*visit)(void *, const char *, const form *);
    void *state;
    const row *row;
    const char *hint; /* where in the pattern the one ~ modifier to use lies; with it, only one form is visited */
    char spelling[MAX_SPELLING];
} listing;

static void list_rest(listing *l, span pattern, size_t length)
{
    if (!pattern.length) {
        form f;
        l->spelling[length] = 0;
        if (match(&f, l->row, SPAN(l->spelling + 1))) l->visit(l->state, l->spelling + 1, &f);
        return;
    }
    span group = take(&pattern, ' ');
    char mark = take_mark(&group);
    bool has_hint = l->hint && l->hint >= group.at && l->hint < group.at + group.length;
    if (mark && !has_hint) {
        list_rest(l, pattern, length);
        if (mark == '~' || l->hint) return;
    }
    while (group.length) {
        span word = take(&group, '|');
        if (has_hint && word.at != l->hint) continue;
        int added = snprintf(l->spelling + length, MAX_SPELLING - length, ".%.*s", SHOW(word));
        list_rest(l, pattern, length + (size_t)added);
        if (l->hint) return;
    }
}

void each_form(void (*visit)(void *state, const char *spelling, const form *f), void *state)
{
    for (size_t i = 0; i < COUNT(tables); i++) {
        for (const row *r = tables[i]; r->pattern; r++) {
            listing l = {.visit = visit, .state = state, .row = r};
            list_rest(&l, SPAN(r->pattern), 0);
            for (span pattern = SPAN(r->pattern); pattern.length;) {
                span group = take(&pattern, ' ');
                if (take_mark(&group) != '~') continue;
                while (group.length) {
                    l.hint = take(&group, '|').at;
                    list_rest(&l, SPAN(r->pattern), 0);
                }
            }
        }
    }
}
