# make            the libraries, in build/
# make SM=89      the same for other GPUs
# make demo       an example that computes, checks and times one operation
# make test       the test suites, on the GPU if there is one and otherwise on the simulator
# make lint       formatters, linters, sanitizers, ptxas and size limits
# make ptx-reset  move edited PTX files to ptx/backup and generate them afresh

SM ?= 80 90a
BUILD ?= build
PYTHON ?= python3
CFLAGS ?= -O2 -g

MAKEFLAGS += --no-builtin-rules --no-print-directory $(if $(filter 0,$(MAKELEVEL)),-j$(shell nproc))
.DELETE_ON_ERROR:
.PHONY: all generate ptx-reset clean
export SM

ifneq ($(words $(BUILD))$(wildcard $(BUILD)/Makefile),1)
$(error BUILD is "$(BUILD)"; expected a folder of its own, with no spaces in its name)
endif

GEN := $(BUILD)/gen
WARNINGS := -Wall -Wextra -Wshadow -Wconversion -Wstrict-prototypes
C_DIALECT = -std=c11 -D_GNU_SOURCE -Iinclude -Iloader -I$(GEN) $(CPPFLAGS)
COMPILE = $(CC) $(C_DIALECT) $(WARNINGS) -MMD -MP $(CFLAGS)
LIBRARY_FLAGS := -fPIC -fvisibility=hidden -ffunction-sections -fdata-sections
SYSTEM_LIBS := -ldl -lpthread -lm

all: $(BUILD)/libptxelem.a $(BUILD)/libptxelem.so

include mk/dependencies.mk

# The generator knows best what is out of date, and touches nothing else, so it runs once before every build.
ifneq ($(filter-out clean ptx-reset,$(or $(MAKECMDGOALS),all)),)
include $(GEN)/units.mk
ifndef MAKE_RESTARTS
$(GEN)/units.mk: generate ;
endif
endif

generate: | $(JINJA2) $(filter clean,$(firstword $(MAKECMDGOALS)))
	@$(PYTHON) -m codegen generate --sm "$$SM" --out $(GEN)

OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard loader/*/*.c)) $(UNITS:%=$(GEN)/%.o)

$(BUILD)/loader/%.o: loader/%.c
	@mkdir -p $(@D)
	@echo "CC $<"
	@$(COMPILE) $(LIBRARY_FLAGS) $(SANITIZE) -c $< -o $@

$(GEN)/%.o: $(GEN)/%.c $(GEN)/%.lines
	@echo "CC $<"
	@$(COMPILE) $(LIBRARY_FLAGS) -g0 -Wa,-I$(GEN) -c $< -o $@

$(BUILD)/libptxelem.a: $(OBJECTS) $(GEN)/units.mk
	@echo "AR $@"
	@rm -f $@ && $(AR) qcs $@ $(OBJECTS)

$(BUILD)/libptxelem.so: $(OBJECTS) $(GEN)/units.mk
	@echo "LD $@"
	@$(CC) -shared $(CFLAGS) $(LDFLAGS) $(OBJECTS) $(SYSTEM_LIBS) -o $@

ptx-reset: | $(JINJA2)
	@$(PYTHON) -m codegen reset
	@$(MAKE) all

# In `make clean all`, this has already run, before the generator, when make restarts.
clean:
	$(if $(MAKE_RESTARTS),@:,rm -rf $(filter-out $(DEPS),$(wildcard $(BUILD)/*)))

-include $(OBJECTS:.o=.d)
include mk/test.mk mk/examples.mk mk/lint.mk
-include scripts/bench/rules.mk
