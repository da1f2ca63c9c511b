# Each part of `make lint` is a target of its own.

CLANG_FORMAT ?= clang-format
CLANG_TIDY ?= clang-tidy
RUFF ?= ruff
MYPY ?= mypy
PTXAS_CACHE ?= $(BUILD)/lint/ptxas
KERNELS ?= *

LINT_PARTS := $(addprefix lint-,format python c headers docs size sanitizers threads kernels)
.PHONY: lint $(LINT_PARTS)
lint: all
	@$(MAKE) --keep-going $(LINT_PARTS)
	@echo "lint passed"

C_SOURCES := $(shell find loader tests examples scripts -name '*.c')
C_HEADERS := $(shell find include loader tests examples scripts -name '*.h')

lint-format:
	@$(CLANG_FORMAT) --dry-run --Werror $(C_SOURCES) $(C_HEADERS)

lint-python: | $(JINJA2)
	@$(RUFF) check --quiet .
	@$(RUFF) format --quiet --diff .
	@$(MYPY) --no-error-summary codegen scripts

# Before version 15, clang knows _Float16 on x86 only with this feature. glibc gives CMPLX only to gcc 4.7 and later.
TIDY_FLAGS := -fgnuc-version=4.7 $(if $(filter x86_64,$(shell uname -m)),-mavx512fp16)
LINTED := $(C_SOURCES:%.c=$(BUILD)/lint/%.o)

# A suite's own rules say which generated headers a file needs.
$(TEST_OBJECTS:$(BUILD)/test-objects/%=$(BUILD)/lint/tests/%): $(BUILD)/lint/tests/%: | $(BUILD)/test-objects/%

$(LINTED): $(BUILD)/lint/%.o: %.c .clang-tidy | $(CHECK) $(DLPACK)
	@mkdir -p $(@D)
	@echo "LINT $<"
	@$(COMPILE) $(if $(filter loader/%,$<),,$(TEST_FLAGS)) $(DLPACK_FLAGS) -Werror -g0 -c $< -o $@
	@$(CLANG_TIDY) --quiet $< -- $(C_DIALECT) $(TEST_FLAGS) $(DLPACK_FLAGS) $(TIDY_FLAGS) -fno-caret-diagnostics

lint-c: $(LINTED)
	@$(CC) $(C_DIALECT) $(WARNINGS) -Werror -fsyntax-only $(UNITS:%=$(GEN)/%.c)

lint-headers: | $(DLPACK)
	@$(CC) $(DLPACK_FLAGS) -std=c99 -pedantic $(WARNINGS) -Werror -fsyntax-only -x c $(filter include/%,$(C_HEADERS))
	@$(CXX) $(DLPACK_FLAGS) -std=c++11 -pedantic -Wall -Wextra -Werror -fsyntax-only -x c++ $(filter include/%,$(C_HEADERS))

lint-size: all $(BUILD)/examples/addcmul
	@$(PYTHON) -m scripts.check_sizes $(GEN)/ptx_files.txt $(BUILD)

# Only the loader and the tests are instrumented. The kernel tables and the simulator are the ordinary build's.
lint-sanitizers: all $(SIMULATOR) | $(CHECK)
	@$(MAKE) test SUITES="$(filter-out sim differential netlib,$(filter $(C_SUITES),$(SUITES)))" DEVICE=sim \
		BUILD=$(BUILD)/sanitized GEN=$(GEN) SIMULATOR=$(SIMULATOR) --old-file=$(SIMULATOR) \
		SANITIZE="-fsanitize=address,undefined -fno-sanitize-recover=all"

lint-kernels:
	@$(PYTHON) -m scripts.check_kernels --ptxas $(PTXAS) --cache "$(PTXAS_CACHE)" --only '$(KERNELS)' $(GEN)/ptx_files.txt

-include $(LINTED:.o=.d)
