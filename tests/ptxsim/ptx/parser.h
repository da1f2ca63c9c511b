/* What the parts of the parser share: tokens, names and errors. */
#ifndef PTXSIM_PARSER_H
#define PTXSIM_PARSER_H

#include <setjmp.h>

#include "ptxsim/ptx/program.h"

enum { TOKEN_END = 0, TOKEN_WORD = 'a', TOKEN_NUMBER = '0', TOKEN_STRING = '"' }; /* or the punctuation itself */

typedef enum { SYMBOL_REGISTER, SYMBOL_VARIABLE, SYMBOL_SHARED, SYMBOL_LABEL } symbol_kind;

typedef struct {
    span name;
    symbol_kind kind;
    uint32_t count;    /* 8 for %r<8>, and otherwise 0 */
    uint64_t value;    /* the register, address or instruction */
    uint32_t previous; /* in its bucket, counted from 1 */
} symbol;

typedef struct {
    span label;
    uint32_t instruction;
} jump;

typedef struct {
    program *program;
    kernel *kernel;
    int device;
    char token;
    span text; /* of the token */
    LIST(symbol) symbols;
    uint32_t buckets[1024];
    uint32_t scope;   /* the first symbol of the innermost scope */
    LIST(jump) jumps; /* whose labels are yet to be found */
    uint64_t const_end, shared_end, shared_bytes, parameter_bytes;
    char *error;
    size_t error_size;
    jmp_buf failed;
} parser;

typedef struct {
    const type *type; /* F32 for 0f..., F64 for 0d... and decimals, and NULL for integers */
    uint64_t bits;
} number;

_Noreturn void reject(parser *p, const char *format, ...) PRINTF(2, 3);
void advance(parser *p);
bool accept(parser *p, char token);
bool accept_word(parser *p, const char *word);
span expect(parser *p, char token);
number parse_number(parser *p);
uint32_t parse_count(parser *p);
/* False if the number cannot be of the type. */
bool number_as(uint64_t *bits, number n, const type *t);

void declare(parser *p, span name, symbol_kind kind, uint64_t value, uint32_t count);
/* False if there is no such name. */
bool look_up(const parser *p, span name, symbol *found);
/* Forgets the names of the innermost scope, and goes back to the one that starts at `outer`. */
void close_scope(parser *p, uint32_t outer);
operand add_register(parser *p, span name, cell start);

void parse_instruction(parser *p);

#endif
