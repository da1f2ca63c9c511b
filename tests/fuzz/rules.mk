# The suite has the names that the library exports. `make fuzz` builds the same entries with clang and libFuzzer.

EXPORTED_NAMES := $(BUILD)/test-objects/fuzz/exported_names.inc
TEST_FLAGS += -I$(dir $(EXPORTED_NAMES))

$(EXPORTED_NAMES): $(BUILD)/libptxelem.a
	@mkdir -p $(@D)
	@nm -g $< 2>/dev/null | sed -n 's/.* T ptxelem_\(.*\)/"\1",/p' >$@

$(BUILD)/test-objects/fuzz/test_entries.o: $(EXPORTED_NAMES)

FUZZ_LDFLAGS := -Wl,--wrap=pxe_load
$(BUILD)/tests/fuzz: private SUITE_LDFLAGS := $(FUZZ_LDFLAGS)

CLANG ?= clang
FUZZ_SECONDS ?= 60
FUZZ_SEED ?= 1
FUZZ := $(BUILD)/fuzz
FUZZ_SOURCES := $(wildcard loader/*/*.c tests/fuzz/libfuzzer/*.c) tests/support/random.c \
	$(filter-out tests/fuzz/test_%,$(wildcard tests/fuzz/*.c))
FUZZ_OBJECTS := $(FUZZ_SOURCES:%.c=$(FUZZ)/objects/%.o)
FUZZ_CHECKS := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all

# The search is guided by the loader's coverage alone.
$(FUZZ)/objects/loader/%.o: private FUZZ_GUIDE := -fsanitize=fuzzer-no-link -fno-sanitize-coverage=trace-cmp \
	-fprofile-instr-generate -fcoverage-mapping
$(FUZZ_OBJECTS): $(FUZZ)/objects/%.o: %.c | $(CHECK)
	@mkdir -p $(@D)
	@echo "CLANG $<"
	@$(CLANG) $(C_DIALECT) $(TEST_FLAGS) -MMD -MP $(FUZZ_CHECKS) $(FUZZ_GUIDE) -c $< -o $@

$(FUZZ)/fuzzer: $(FUZZ_OBJECTS) $(UNITS:%=$(GEN)/%.o)
	@echo "LD $@"
	@$(CLANG) $(FUZZ_CHECKS) -fsanitize=fuzzer -fprofile-instr-generate $(FUZZ_LDFLAGS) $^ $(SYSTEM_LIBS) -o $@

FUZZ_RUN = LD_LIBRARY_PATH=$(dir $(SIMULATOR)) LLVM_PROFILE_FILE=$(FUZZ)/last.profraw $(FUZZ)/fuzzer
# Leaks are looked for once, at the end. The bytes are choices, so the values that the code compares are no help.
FUZZ_OPTIONS := -detect_leaks=0 -use_cmp=0 -use_memmem=0 -max_len=512 -entropic_scale_per_exec_time=1 -timeout=120 \
	-rss_limit_mb=4096 -verbosity=0 -print_funcs=0 -artifact_prefix=$(FUZZ)/

.PHONY: fuzz fuzz-coverage
fuzz: $(FUZZ)/fuzzer $(SIMULATOR)
ifdef FUZZ_INPUT
	@FUZZ_DESCRIBE=1 $(FUZZ_RUN) $(FUZZ_INPUT)
else
	@mkdir -p $(FUZZ)/corpus
	@$(FUZZ_RUN) $(FUZZ_OPTIONS) -seed=$(FUZZ_SEED) -max_total_time=$(FUZZ_SECONDS) $(FUZZ)/corpus
endif

fuzz-coverage:
	@llvm-profdata merge $(FUZZ)/last.profraw -o $(FUZZ)/last.profdata
	@llvm-cov report $(FUZZ)/fuzzer -instr-profile=$(FUZZ)/last.profdata loader

-include $(FUZZ_OBJECTS:.o=.d)
