/* The fuzzer's entries, on seeded bytes and with no guidance. `make fuzz` is the real search. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "fuzz/call.h"

const struct test_suite test_suite = {.name = "fuzz", .forks = true};

enum { INPUT_BYTES = 512, TRIES = 24 };

void fuzz_failed(const char *message)
{
    ck_abort_msg("%s", message);
    abort();
}

static bool has_entry(const char *name)
{
    for (int entry = 0; entry < entry_count(); entry++)
        if (!strcmp(tally_of(entry)->name, name)) return true;
    return false;
}

TEST(every_exported_function_has_an_entry)
{
    static const char *const exported[] = {
#include "exported_names.inc"
    };
    ck_assert_int_gt(COUNT(exported), 100);
    for (int i = 0; i < COUNT(exported); i++)
        ck_assert_msg(has_entry(exported[i]), "ptxelem_%s needs a row in tests/fuzz/operations.c or helpers.c",
                      exported[i]);
}

TEST(every_entry_keeps_its_promises_and_every_operation_runs)
{
    for (int entry = 0; entry < entry_count(); entry++) {
        for (int try = 0; try < TRIES; try++) {
            uint8_t bytes[INPUT_BYTES] = {(uint8_t)entry, (uint8_t)(entry >> 8)};
            test_seed((uint64_t)entry * TRIES + (uint64_t)try);
            for (int i = 2; i < INPUT_BYTES; i++) bytes[i] = (uint8_t)test_bits();
            fuzz_one(bytes, sizeof bytes);
        }
        const tally *t = tally_of(entry);
        if (entry < operation_count) ck_assert_msg(t->run, "the recipe of %s made no call that ran", t->name);
    }
    print_tallies();
}
