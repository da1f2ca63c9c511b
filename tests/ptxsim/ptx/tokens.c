/* Splits PTX into words, numbers and punctuation. */
#include <stdarg.h>

#include "ptxsim/ptx/parser.h"

unsigned line_number(const program *p, uint32_t position)
{
    unsigned line = 1;
    for (uint32_t i = 0; i < position; i++) line += p->text[i] == '\n';
    return line;
}

void reject(parser *p, const char *format, ...)
{
    char message[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    unsigned line = line_number(p->program, (uint32_t)(p->text.at - p->program->text));
    snprintf(p->error, p->error_size, "ptxsim, line %u; error: %s", line, message);
    longjmp(p->failed, 1);
}

static bool is_digit(char c) { return c >= '0' && c <= '9'; }

static bool is_in_word(char c)
{
    return ((c | 32) >= 'a' && (c | 32) <= 'z') || is_digit(c) || c == '_' || c == '.' || c == '%' || c == '$';
}

static const char *skip_blanks(const char *at)
{
    for (;;) {
        while (*at == ' ' || *at == '\n' || *at == '\t' || *at == '\r') at++;
        if (at[0] != '/' || (at[1] != '/' && at[1] != '*')) return at;
        const char *end = at[1] == '/' ? strchrnul(at, '\n') : strstr(at + 2, "*/");
        if (!end) return at;
        at = at[1] == '/' ? end : end + 2;
    }
}

void advance(parser *p)
{
    const char *start = skip_blanks(p->text.at + p->text.length), *end = start;
    p->token = *start;
    if (is_in_word(*start)) {
        p->token = is_digit(*start) ? TOKEN_NUMBER : TOKEN_WORD;
        for (;; end += 2) {
            while (is_in_word(*end)) end++;
            if (end[0] != ':' || end[1] != ':') break;
        }
    } else if (*start == '"') {
        end = strchrnul(start + 1, '"');
        end += *end != 0;
    } else {
        end += *start != 0;
    }
    p->text = (span){start, (uint32_t)(end - start)};
}

bool accept(parser *p, char token)
{
    if (p->token != token) return false;
    advance(p);
    return true;
}

bool accept_word(parser *p, const char *word) { return is_text(p->text, word) && accept(p, TOKEN_WORD); }

span expect(parser *p, char token)
{
    span text = p->text;
    if (accept(p, token)) return text;
    if (token == TOKEN_WORD || token == TOKEN_NUMBER)
        reject(p, "found '%.*s'; expected a %s", SHOW(text), token == TOKEN_WORD ? "name" : "number");
    reject(p, "found '%.*s'; expected '%c'", SHOW(text), token);
}

static number parse_literal(parser *p)
{
    if (accept_word(p, "WARP_SZ")) return (number){NULL, 32};
    if (p->token != TOKEN_NUMBER) expect(p, TOKEN_NUMBER);
    const char *start = p->text.at, *last = start + p->text.length;
    int base = *start == '0' ? start[1] | 32 : 0;
    char *end = NULL;
    number n = {base == 'f' ? &F32 : base == 'd' ? &F64 : NULL, 0};
    n.bits = n.type || base == 'b' ? strtoull(start + 2, &end, n.type ? 16 : 2) : strtoull(start, &end, 0);
    if (!n.type && (*end == '.' || (*end | 32) == 'e')) n = (number){&F64, f64_bits(strtod(start, &end))};
    end += *end == 'U';
    if (end < last) reject(p, "'%.*s' is not a number", SHOW(p->text));
    p->text.length = (uint32_t)(end - start);
    advance(p);
    return n;
}

static number parse_product(parser *p)
{
    number n;
    if (accept(p, '-')) {
        n = parse_product(p);
        n.bits = n.type ? n.bits ^ sign_bit(n.type) : -n.bits;
        return n;
    }
    bool inverted = accept(p, '~');
    if (accept(p, '(')) {
        n = parse_number(p);
        expect(p, ')');
    } else {
        n = parse_literal(p);
    }
    if (inverted) n.bits = ~n.bits;
    if (!n.type && accept(p, '*')) n.bits *= parse_product(p).bits;
    return n;
}

number parse_number(parser *p)
{
    number n = parse_product(p);
    while (!n.type && (accept(p, '+') || p->token == '-')) n.bits += parse_product(p).bits;
    return n;
}

uint32_t parse_count(parser *p)
{
    number n = parse_literal(p);
    if (n.type || n.bits > INT32_MAX) reject(p, "expected a count");
    return (uint32_t)n.bits;
}

bool number_as(uint64_t *bits, number n, const type *t)
{
    *bits = t == &PRED ? n.bits != 0 : n.bits & low_bits(t->bits);
    if (!n.type) return t->kind != KIND_FLOAT;
    if (t != &F32 && t != &F64) return t->kind == KIND_BITS && t->bits == n.type->bits;
    if (t != n.type) *bits = encode(t, decode(n.type, n.bits), ROUND_NEAREST);
    return true;
}
