/* Writes the PTX that tries each form: load its sources, run it, store its results. */
#include <string.h>

#include "differential/differential.h"

enum { MAX_BATCHES = 400, TABLE_BYTES = 256 };

batch batches[MAX_BATCHES];
int batch_count;
static FILE *module; /* of the last batch */

typedef struct {
    trial *trial;
    int variant;
    bool is_destination;
    int address_count, register_count;
    char epilogue[1024];
} writer;

#define APPEND(text, ...) snprintf((text) + strlen(text), sizeof(text) - strlen(text), __VA_ARGS__)

static bool says(const trial *t, const char *text) { return strstr(t->spelling, text) != NULL; }
static bool starts(const trial *t, const char *text) { return strncmp(t->spelling, text, strlen(text)) == 0; }
static int copy_size(const writer *w) { return says(w->trial, ".cg") ? 16 : 4 << w->variant; }

/* Returns where the thread's value lies, from %operands. The manual leaves some operands' results open. */
static size_t take_source(const writer *w, const char *type)
{
    trial *t = w->trial;
    operand_kind kind = {.place = t->source_count};
    snprintf(kind.type, sizeof kind.type, "%s", type);
    kind.is_divisor = (starts(t, "div.") || starts(t, "rem.")) && *type != 'f' && kind.place == 1;
    if ((starts(t, "bfe.") && kind.place >= 1) || (starts(t, "bfi.") && kind.place >= 2)) kind.mask = 0xff;
    if (starts(t, "cp.") && strcmp(type, "b32") == 0) kind.mask = (uint64_t)copy_size(w) - 1;
    t->sources[t->source_count] = operand_column(kind);
    return (size_t)t->sources[t->source_count++] * sizeof(column);
}

static size_t take_result(const writer *w)
{
    return (size_t)(w->trial->first_result + w->trial->result_count++) * sizeof(column);
}

static void add_register(writer *w, const char *type, int bits)
{
    int n = w->register_count++;
    APPEND(w->trial->statement, "%%x%d", n);
    if (bits == 1) {
        fprintf(module, ".reg .pred %%x%d;\n", n);
        if (w->is_destination)
            APPEND(w->epilogue, "selp.b32 %%word, 1, 0, %%x%d;\nst.global.b32 [%%results+%zu], %%word;\n", n,
                   take_result(w));
        else
            fprintf(module, "ld.global.b32 %%word, [%%operands+%zu];\nsetp.ne.b32 %%x%d, %%word, 0;\n",
                    take_source(w, type), n);
        return;
    }
    fprintf(module, ".reg .b%d %%x%d;\n", bits, n);
    if (w->is_destination)
        APPEND(w->epilogue, "st.global.b%d [%%results+%zu], %%x%d;\n", bits, take_result(w), n);
    else
        fprintf(module, "ld.global.b%d %%x%d, [%%operands+%zu];\n", bits, n, take_source(w, type));
}

static void add_plain(writer *w, const char *type) { add_register(w, type, bits_of(type)); }

static void add_bits(writer *w, int bits)
{
    char type[16];
    snprintf(type, sizeof type, "b%d", bits);
    add_plain(w, type);
}

static bool is_short_integer(const char *type) { return type && strchr("us", *type) && bits_of(type) < 32; }

/* A short integer goes in a 16-bit register in one variant and in a 32-bit one in the other. */
static void add_widened(writer *w, const char *type)
{
    if (is_short_integer(type) || bits_of(type) == 8)
        add_bits(w, w->variant ? 32 : 16);
    else
        add_plain(w, type);
}

static void add_vector(writer *w, int count, bool is_split)
{
    const char *type = w->trial->form.types[0];
    for (int i = 0; i < count; i++) {
        APPEND(w->trial->statement, "%s", i ? ", " : count > 1 ? "{" : "");
        if (is_split)
            add_bits(w, bits_of(type) / count);
        else
            add_widened(w, type);
    }
    if (count > 1) APPEND(w->trial->statement, "}");
}

static void add_carry(writer *w)
{
    if (w->is_destination)
        APPEND(w->epilogue, "addc.u32 %%word, 0, 0;\nst.global.b32 [%%results+%zu], %%word;\n", take_result(w));
    else
        fprintf(module, "ld.global.b32 %%word, [%%operands+%zu];\nadd.cc.u32 %%word, %%word, -1;\n",
                take_source(w, "pred"));
}

/* What is only read comes from a table. What is written goes to the thread's cell, which is a result. */
static void add_address(writer *w)
{
    trial *t = w->trial;
    bool is_load = starts(t, "ld."), is_shared = says(t, ".shared") && w->address_count++ == 0;
    if (!is_shared && (is_load || starts(t, "cp."))) {
        APPEND(t->statement, says(t, ".const") ? "[%%in_const]" : says(t, ".param") ? "[%%in_param]" : "[%%in_global]");
        return;
    }
    const char *space = is_shared ? "shared" : "global", *cell = is_shared ? "%shared_cell" : "%global_cell";
    bool is_atomic = starts(t, "atom.") || starts(t, "red.");
    fprintf(module, "ld.global.b64 %%low, [%%operands+%zu];\nnot.b64 %%high, %%low;\n",
            take_source(w, is_atomic ? t->form.types[0] : "b64"));
    fprintf(module, "st.volatile.%s.v2.b64 [%s], {%%low, %%high};\n", space, cell);
    APPEND(t->statement, "[%s]", cell);
    if (is_load) return;
    if (starts(t, "cp.")) APPEND(w->epilogue, "cp.async.wait_all;\n");
    APPEND(w->epilogue, "ld.volatile.%s.v2.b64 {%%low, %%high}, [%s];\n", space, cell);
    APPEND(w->epilogue, "st.global.b64 [%%results+%zu], %%low;\n", take_result(w));
    APPEND(w->epilogue, "st.global.b64 [%%results+%zu], %%high;\n", take_result(w));
}

static void add_operand(writer *w, const char *letter)
{
    static const int truth_tables[] = {0xca, 0x96, 0x2d};
    trial *t = w->trial;
    const char *const *types = t->form.types;
    if (starts(t, "bar") && *letter == 'u') { /* the barrier's number, and then its threads */
        APPEND(t->statement, "%d", letter[-1] == 'u' ? BLOCK_THREADS : letter[1] == 'u');
        return;
    }
    switch (*letter) {
    case 't':
    case 's': add_plain(w, types[*letter == 's']); break;
    case 'T':
    case 'S': add_widened(w, types[*letter == 'S']); break;
    case 'w': add_bits(w, 2 * bits_of(types[0])); break;
    case 'u': add_bits(w, 32); break;
    case 'p':
    case '|': add_plain(w, "pred"); break;
    case 'v': add_vector(w, t->form.vector, false); break;
    case '2':
    case '4': add_vector(w, *letter - '0', true); break;
    case 'm': add_address(w); break;
    case 'q': APPEND(t->statement, "%%policy"); break;
    case 'k': APPEND(t->statement, "%d", starts(t, "cp.") ? copy_size(w) : truth_tables[w->variant]); break;
    case 'M': APPEND(t->statement, w->variant ? "%%quarter" : "-1"); break;
    default: ck_abort_msg("%s has an operand '%c', which the test cannot make", t->spelling, *letter);
    }
}

static void write_trial(trial *t, int variant)
{
    writer w = {.trial = t, .variant = variant, .is_destination = strchr(t->form.operands, '=') != NULL};
    fprintf(module, "{\n");
    APPEND(t->statement, "%s", t->spelling);
    for (const char *letter = t->form.operands; *letter; letter++) {
        if (*letter == '=') {
            w.is_destination = false;
        } else if (*letter == 'c') {
            add_carry(&w);
        } else {
            APPEND(t->statement, letter == t->form.operands ? " " : *letter == '|' ? "|" : ", ");
            add_operand(&w, letter);
        }
    }
    /* On the GPU, lanes that have parted in a loop or a slow path need not meet again unless they are told to. */
    if (starts(t, "activemask")) fprintf(module, "bar.warp.sync -1;\n");
    fprintf(module, "%s;\n%s}\n", t->statement, w.epilogue);
}

static void start_module(batch *b)
{
    module = open_memstream(&b->text, &b->text_size);
    fprintf(module, ".version 8.1\n.target sm_90\n.address_size 64\n.const .align 16 .b8 constants[] = {");
    for (int i = 0; i < TABLE_BYTES; i++) fprintf(module, "%s%d", i ? ", " : "", (int)test_between(0, 255));
    fprintf(module,
            "};\n"
            ".visible .entry trials(.param .align 16 .b8 table[%d], .param .u64 operands, .param .u64 results,\n"
            "    .param .u64 cells)\n"
            ".reqntid %d\n"
            "{\n"
            ".shared .align 16 .b8 shared_cells[%d];\n"
            ".reg .b64 %%operands, %%results, %%global_cell, %%in_global, %%policy, %%low, %%high;\n"
            ".reg .b32 %%thread, %%word, %%shared_cell, %%in_const, %%in_param, %%quarter;\n"
            "mov.u32 %%thread, %%tid.x;\n"
            "mov.u32 %%shared_cell, shared_cells;\n"
            "mad.lo.u32 %%shared_cell, %%thread, 16, %%shared_cell;\n"
            "and.b32 %%word, %%thread, 3;\n"
            "shl.b32 %%quarter, 0x11111111, %%word;\n"
            "and.b32 %%word, %%thread, %d;\n"
            "mov.u32 %%in_const, constants;\n"
            "mad.lo.u32 %%in_const, %%word, 16, %%in_const;\n"
            "mov.u32 %%in_param, table;\n"
            "mad.lo.u32 %%in_param, %%word, 16, %%in_param;\n"
            "mov.u32 %%word, %%ctaid.x;\n"
            "mad.lo.u32 %%thread, %%word, %d, %%thread;\n"
            "ld.param.u64 %%operands, [operands];\n"
            "mad.wide.u32 %%in_global, %%thread, 16, %%operands;\n"
            "mad.wide.u32 %%operands, %%thread, 8, %%operands;\n"
            "ld.param.u64 %%results, [results];\n"
            "mad.wide.u32 %%results, %%thread, 8, %%results;\n"
            "ld.param.u64 %%global_cell, [cells];\n"
            "mad.wide.u32 %%global_cell, %%thread, 16, %%global_cell;\n"
            "createpolicy.fractional.L2::evict_first.b64 %%policy;\n",
            TABLE_BYTES, BLOCK_THREADS, 16 * BLOCK_THREADS, TABLE_BYTES / 16 - 1, BLOCK_THREADS);
}

static void finish_module(void)
{
    fprintf(module, "ret;\n}\n");
    fclose(module);
}

static int count_variants(const ptxsim_form *form)
{
    if (strchr(form->operands, 'k')) return strstr(form->spelling, ".cg") ? 1 : 3;
    if (strchr(form->operands, 'M')) return strstr(form->spelling, "shfl") ? 1 : 2;
    bool may_widen = strpbrk(form->operands, "TSv") && form->vector == 1;
    return may_widen && (is_short_integer(form->types[0]) || is_short_integer(form->types[1])) ? 2 : 1;
}

static void add_form(const ptxsim_form *form)
{
    for (int variant = 0; variant < count_variants(form); variant++) {
        if (!batch_count || batches[batch_count - 1].trial_count == BATCH_TRIALS) {
            if (batch_count) finish_module();
            ck_assert_int_lt(batch_count, MAX_BATCHES);
            start_module(&batches[batch_count++]);
        }
        batch *b = &batches[batch_count - 1];
        trial *t = &b->trials[b->trial_count++];
        *t = (trial){.form = *form, .first_result = b->result_count};
        snprintf(t->spelling, sizeof t->spelling, "%s", form->spelling);
        t->form.spelling = t->spelling;
        write_trial(t, variant);
        b->result_count += t->result_count;
    }
}

void make_batches(const ptxsim_control *simulator)
{
    for (int place = 0; place < 2; place++) operand_column((operand_kind){"b64", .place = place}); /* %in_global */
    simulator->each_form(add_form);
    finish_module();
}
