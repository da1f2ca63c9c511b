/* netlib's CBLAS testers, with shim/ in front of their BLAS. They exit with 0 whatever they find, so their output is
 * read. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/support.h"

const struct test_suite test_suite = {.name = "netlib"};

enum { MAX_ROUTINES = 10, TEXT_BYTES = 1024 };

typedef struct {
    char type;
    int level;
    const char *routines[MAX_ROUTINES + 1];
} tester;

static const tester testers[] = {
    {'s', 1, {"sdot", "saxpy", "srot", "scopy", "sswap", "snrm2", "sasum", "sscal", "isamax"}},
    {'d', 1, {"ddot", "daxpy", "drot", "dcopy", "dswap", "dnrm2", "dasum", "dscal", "idamax"}},
    {'c', 1, {"cdotc", "cdotu", "caxpy", "ccopy", "cswap", "scnrm2", "scasum", "cscal", "csscal", "icamax"}},
    {'z', 1, {"zdotc", "zdotu", "zaxpy", "zcopy", "zswap", "dznrm2", "dzasum", "zscal", "zdscal", "izamax"}},
    {'s', 2, {"sgemv", "ssymv", "strmv", "strsv", "sger", "ssyr", "ssyr2"}},
    {'d', 2, {"dgemv", "dsymv", "dtrmv", "dtrsv", "dger", "dsyr", "dsyr2"}},
    {'c', 2, {"cgemv"}},
    {'z', 2, {"zgemv"}},
    {'s', 3, {"sgemm", "ssymm", "ssyrk", "ssyr2k", "strmm", "strsm"}},
    {'d', 3, {"dgemm", "dsymm", "dsyrk", "dsyr2k", "dtrmm", "dtrsm"}},
    {'c', 3, {"cgemm"}},
    {'z', 3, {"zgemm"}},
};

/* Edits to a tester's own input. Level 3 takes sizes up to 65. */
#define SIZES(count, values) "-e '/NUMBER OF VALUES OF N/{s/^[0-9]+/" #count "/;n;s/.*/" values "/}' "
#define LAST_ALPHA_ONLY "-e '/NUMBER OF VALUES OF ALPHA/{s/^3/1/;n;s/^\\S+ \\S+ //}' "
static const char *const all_sizes[] = {[2] = "", [3] = SIZES(6, "0 1 2 9 31 65")};
static const char *const few_sizes[] = {[2] = SIZES(3, "0 2 9"), [3] = SIZES(2, "2 9") LAST_ALPHA_ONLY};

/* A command that prints the input for our routines alone. Error exits would test only the shim. */
static void edit_input(char *command, const tester *t, bool quick)
{
    int length = snprintf(command, TEXT_BYTES, "sed -E %s -e '/ERROR EXITS/s/^T/F/' -e '/^cblas_/s/ T / F /'",
                          (quick ? few_sizes : all_sizes)[t->level]);
    for (const char *const *routine = t->routines; *routine; routine++)
        length += snprintf(command + length, (size_t)(TEXT_BYTES - length), " -e '/^cblas_%s /s/ F / T /'", *routine);
    snprintf(command + length, (size_t)(TEXT_BYTES - length), " %s/%cin%d", NETLIB_FOLDER, t->type, t->level);
}

static FILE *start(const tester *t, const char *variables, bool quick)
{
    char input[TEXT_BYTES] = "true", command[2 * TEXT_BYTES];
    if (t->level > 1) edit_input(input, t, quick);
    snprintf(command, sizeof command,
             "%s | LD_LIBRARY_PATH=%s${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} LD_PRELOAD=%s SHIM_COUNTS_CALLS=1 "
             "CUDA_DEVICE_MAX_CONNECTIONS=1 %s %s/x%ccblat%d 2>&1",
             input, NETLIB_FOLDER, NETLIB_SHIM, variables, NETLIB_FOLDER, t->type, t->level);
    FILE *pipe = popen(command, "r");
    ck_assert_ptr_nonnull(pipe);
    return pipe;
}

/* All that it printed, in lower case and with single spaces for any white space. */
static char *finish(FILE *pipe)
{
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    ck_assert_ptr_nonnull(stream);
    for (int c, last = 0; (c = getc(pipe)) != EOF; last = c)
        if (!isspace(c) || !isspace(last)) putc(isspace(c) ? ' ' : tolower(c), stream);
    fclose(stream);
    int status = pclose(pipe);
    ck_assert_msg(status == 0, "wait status %#x: %.1500s", status, text);
    return text;
}

/* What follows the words, or NULL if they are not there. */
static const char *after(const char *output, const char *format, const char *routine)
{
    char words[TEXT_BYTES];
    int length = snprintf(words, sizeof words, format, routine);
    const char *found = strstr(output, words);
    return found ? found + length : NULL;
}

static long number_after(const char *output, const char *format, const char *routine)
{
    const char *digits = after(output, format, routine);
    return digits ? strtol(digits, NULL, 10) : 0;
}

/* The calls that a tester of level 2 or 3 says passed, or 0 unless both layouts did. */
static long calls_passed(const char *output, const char *routine)
{
    long calls = 0;
    for (int layout = 0; layout < 2; layout++) {
        output = after(output, "cblas_%s passed the ", routine);
        if (output) output = after(output, "%s tests (", "computational");
        if (!output) return 0;
        calls += strtol(output, NULL, 10);
    }
    return calls;
}

static bool passed(const tester *t, const char *output, const char *routine)
{
    return t->level > 1 ? calls_passed(output, routine) > 0 : after(output, "cblas_%s ----- pass", routine) != NULL;
}

static long calls_to_the_shim(const char *output, const char *routine)
{
    return number_after(output, "shim: cblas_%s ", routine) + number_after(output, "shim: cblas_%s_sub ", routine);
}

/* Starts all the testers at once, the first time that one is asked for. */
static char *output_of(int index, FILE **pipes, const char *variables, bool quick)
{
    for (int k = 0; index == 0 && k < COUNT(testers); k++) pipes[k] = start(&testers[k], variables, quick);
    return finish(pipes[index]);
}

TEST_LOOP(every_routine_passes, COUNT(testers))
{
    static FILE *pipes[COUNT(testers)];
    const tester *t = &testers[_i];
    /* Side by side on a GPU, every call would wait for a switch of context, which takes several times as long. */
    char *output = test_on_gpu() ? finish(start(t, "", false)) : output_of(_i, pipes, "", true);
    long total = 0;
    for (const char *const *routine = t->routines; *routine; routine++) {
        ck_assert_msg(passed(t, output, *routine), "%s did not pass: %.3000s", *routine, output);
        long calls = calls_to_the_shim(output, *routine);
        ck_assert_msg(calls > 0, "%s never reached the shim", *routine);
        if (t->level > 1) ck_assert_int_eq(calls, calls_passed(output, *routine));
        total += calls;
    }
    printf("x%ccblat%d: %ld calls passed\n", t->type, t->level, total);
    free(output);
}
END_TEST

/* So what the testers pass are ptxelem's results, and this file can tell a failure. */
TEST_LOOP(every_routine_fails_if_its_results_stay_on_the_device, COUNT(testers))
{
    static FILE *pipes[COUNT(testers)];
    const tester *t = &testers[_i];
    char *output = output_of(_i, pipes, "SHIM_DROPS_RESULTS=1", true);
    for (const char *const *routine = t->routines; *routine; routine++) {
        ck_assert_msg(calls_to_the_shim(output, *routine) > 0, "%s never reached the shim", *routine);
        ck_assert_msg(!passed(t, output, *routine), "%s passed", *routine);
    }
    free(output);
}
END_TEST
