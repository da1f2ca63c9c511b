# Each folder of C files in tests/ is a suite, and links with tests/support into one program.

DEVICE ?= auto
DEVICE_OPTIONS = --device $(DEVICE) --simulator $(SIMULATOR)

folders_of = $(sort $(notdir $(patsubst %/,%,$(dir $(wildcard $1)))))
C_SUITES := $(filter-out support ptxsim,$(call folders_of,tests/*/*.c))
ALL_SUITES := $(C_SUITES) $(call folders_of,tests/*/test_*.py)
SUITES ?= $(ALL_SUITES)
ifneq ($(filter-out $(ALL_SUITES),$(SUITES)),)
$(error SUITES has $(filter-out $(ALL_SUITES),$(SUITES)); expected some of: $(ALL_SUITES))
endif

objects_of = $(patsubst tests/%.c,$(BUILD)/test-objects/%.o,$(wildcard $(1:%=tests/%/*.c)))
TEST_OBJECTS := $(call objects_of,support $(C_SUITES))
CUDA_HOME ?= /usr/local/cuda
TEST_FLAGS = -std=gnu11 -ffp-contract=off -Itests $(CHECK_FLAGS) -idirafter '$(CUDA_HOME)/include'

$(TEST_OBJECTS): $(BUILD)/test-objects/%.o: tests/%.c | $(CHECK)
	@mkdir -p $(@D)
	@echo "CC $<"
	@$(COMPILE) $(TEST_FLAGS) $(SANITIZE) -c $< -o $@

.SECONDEXPANSION:
$(C_SUITES:%=$(BUILD)/tests/%): $(BUILD)/tests/%: $$(call objects_of,support $$*) $(BUILD)/libptxelem.a
	@mkdir -p $(@D)
	@echo "LD $@"
	@$(CC) $(CFLAGS) $(SANITIZE) $(LDFLAGS) $(SUITE_LDFLAGS) $(filter %.o,$^) $(BUILD)/libptxelem.a $(CHECK_LIBS) $(SYSTEM_LIBS) -o $@

-include $(wildcard tests/*/rules.mk) $(TEST_OBJECTS:.o=.d)

.PHONY: test test-programs
test-programs: $(addprefix $(BUILD)/tests/,$(filter $(C_SUITES),$(SUITES))) $(BUILD)/libptxelem.a $(SIMULATOR)

test: export TESTED_BUILD := $(BUILD)
test: export RUNNER := $(RUNNER)
test: test-programs
	@$(PYTHON) -m scripts.run_tests $(DEVICE_OPTIONS) --programs $(BUILD)/tests --runner="$$RUNNER" $(SUITES)
