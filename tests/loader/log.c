/* The library prints nothing unless PTXELEM_LOG_LEVEL asks. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "loader/machine.h"

static const struct {
    const char *level;
    int detail; /* how many of the texts below appear */
} levels[] = {{NULL, 0},    {"", 0},  {"0", 0},    {"off", 0}, {"1", 1},
              {"error", 1}, {"2", 2}, {"INFO", 2}, {"3", 3},   {"trace", 3}};

static const char *const texts[] = {"ptxelem: fma: options.math is 9", "ptxelem: loaded ptx/",
                                    "ptxelem: launch fma_f32_flat"};

static const char *output_at(const char *level)
{
    ck_assert_int_eq(level ? setenv("PTXELEM_LOG_LEVEL", level, 1) : unsetenv("PTXELEM_LOG_LEVEL"), 0);
    FILE *file = tmpfile();
    REQUIRE(file && dup2(fileno(file), STDERR_FILENO) >= 0 && dup2(fileno(file), STDOUT_FILENO) >= 0, "no file");
    problem p = problem_new(8);
    OK(problem_run(&p, NULL));
    ck_assert_int_eq(problem_run(&p, &(ptxelem_options){.math = 9}), PTXELEM_INVALID_PROBLEM);
    problem_free(&p);

    static char output[4096];
    fflush(NULL);
    ck_assert_int_ge(pread(fileno(file), output, sizeof output - 1, 0), 0);
    fclose(file);
    return output;
}

TEST_LOOP(each_log_level_adds_to_the_one_below, COUNT(levels))
{
    const char *output = output_at(levels[_i].level);
    if (levels[_i].detail == 0) ck_assert_str_eq(output, "");
    for (int i = 0; i < COUNT(texts); i++)
        ck_assert_msg((strstr(output, texts[i]) != NULL) == (i < levels[_i].detail), "\"%s\" in: %s", texts[i], output);
}

TEST(an_unknown_log_level_is_pointed_out_once)
{
    ck_assert_str_eq(output_at("loud"),
                     "ptxelem: PTXELEM_LOG_LEVEL is \"loud\"; expected off, error, info or trace, or 0 to 3\n");
}
