# make            the libraries, in build/
# make SM=89      the same for other GPUs
# make OPS=dir    the same with elementwise operations of your own
# make AOT=1      the same with cubins beside the PTX
# make demo       trains a classifier
# make install    into PREFIX; also uninstall, and dist for a tarball
# make test       the test suites, on the GPU if there is one and otherwise on the simulator
# make lint       formatters, linters, sanitizers, ptxas and size limits
# make ptx-reset  move edited PTX files to ptx/backup and generate them afresh

BUILD ?= build
GEN := $(BUILD)/gen

# `make SM=89` and then `make install` installs what was built.
ifeq ($(MAKECMDGOALS),install)
$(foreach file,$(wildcard $(GEN)/settings/*),$(eval $(notdir $(file)) ?= $$(shell cat $(file))))
endif

SM ?= 80 90a
PTXAS ?= ptxas
PYTHON ?= python3
CFLAGS ?= -O2 -g

MAKEFLAGS += --no-builtin-rules --no-print-directory $(if $(filter 0,$(MAKELEVEL)),-j$(shell nproc))
.DELETE_ON_ERROR:
.PHONY: all generate ptx-reset clean
export SM AOT
export PTXELEM_OPS := $(OPS)

ifneq ($(words $(BUILD))$(wildcard $(BUILD)/Makefile),1)
$(error BUILD is "$(BUILD)"; expected a folder of its own, with no spaces in its name)
endif

VERSION := $(shell sed -n 's/.*define PTXELEM_VERSION "\(.*\)"/\1/p' include/ptxelem/library.h)
SONAME := libptxelem.so.$(basename $(basename $(VERSION)))
SIMULATOR ?= $(BUILD)/ptxsim/libcuda.so.1
WARNINGS := -Wall -Wextra -Wshadow -Wconversion -Wstrict-prototypes
C_DIALECT = -std=c11 -D_GNU_SOURCE -Iinclude -Iloader -I$(GEN) $(CPPFLAGS)
COMPILE = $(CC) $(C_DIALECT) $(WARNINGS) -MMD -MP $(CFLAGS)
LIBRARY_FLAGS := -fPIC -fvisibility=hidden -ffunction-sections -fdata-sections
SYSTEM_LIBS := -ldl -lpthread -lm

ifneq ($(filter-out 0,$(AOT)),)
ifneq ($(shell command -v $(PTXAS)),)
AOT_KERNELS := $(patsubst 1,*,$(AOT))
else ifndef MAKE_RESTARTS
$(warning AOT is set, but there is no $(PTXAS), so only the PTX is embedded)
endif
endif

all: $(BUILD)/libptxelem.a $(BUILD)/libptxelem.so $(BUILD)/ptxelem-info

include mk/dependencies.mk

# The generator knows best what is out of date, and touches nothing else, so it runs once before every build.
ifneq ($(filter-out clean ptx-reset uninstall dist,$(or $(MAKECMDGOALS),all)),)
include $(GEN)/units.mk
ifndef MAKE_RESTARTS
$(GEN)/units.mk: generate ;
endif
endif

generate: | $(JINJA2) $(filter clean,$(firstword $(MAKECMDGOALS)))
	@$(PYTHON) -m codegen generate --sm "$$SM" --aot '$(AOT_KERNELS)' --out $(GEN)
	@mkdir -p $(GEN)/settings && cd $(GEN)/settings && echo "$$SM" >SM && echo "$$AOT" >AOT && echo "$$PTXELEM_OPS" >OPS

OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard loader/*/*.c)) $(UNITS:%=$(GEN)/%.o)

$(BUILD)/loader/%.o: loader/%.c
	@mkdir -p $(@D)
	@echo "CC $<"
	@$(COMPILE) $(LIBRARY_FLAGS) $(SANITIZE) -c $< -o $@

$(GEN)/%.o: $(GEN)/%.c $(GEN)/%.lines
	@echo "CC $<"
	@$(COMPILE) $(LIBRARY_FLAGS) -g0 -Wa,-I$(GEN) -c $< -o $@

$(GEN)/cubins/%.cubin: ptx/%.ptx
	@mkdir -p $(@D)
	@echo "PTXAS $<"
	@$(PTXAS) -arch=$(firstword $(subst /, ,$*)) $< -o $@

$(BUILD)/libptxelem.a: $(OBJECTS) $(GEN)/units.mk
	@echo "AR $@"
	@rm -f $@ && $(AR) qcs $@ $(OBJECTS)

$(BUILD)/libptxelem.so: $(OBJECTS) $(GEN)/units.mk
	@echo "LD $@"
	@$(CC) -shared -Wl,-soname,$(SONAME) $(CFLAGS) $(LDFLAGS) $(OBJECTS) $(SYSTEM_LIBS) -o $@
	@ln -sf $(@F) $(@D)/$(SONAME)

# It finds the library beside itself, or as installed.
$(BUILD)/ptxelem-info: scripts/info.c $(BUILD)/libptxelem.so
	@echo "CC $<"
	@$(CC) -std=c99 $(WARNINGS) -Iinclude $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) $^ -o $@ \
		-Wl,-rpath,'$$ORIGIN:$$ORIGIN/../lib:$$ORIGIN/../lib64'

ptx-reset: | $(JINJA2)
	@$(PYTHON) -m codegen reset
	@$(MAKE) all

# In `make clean all`, this has already run, before the generator, when make restarts.
clean:
	$(if $(MAKE_RESTARTS),@:,rm -rf $(filter-out $(DEPS),$(wildcard $(BUILD)/*)))

-include $(OBJECTS:.o=.d)
include mk/examples.mk mk/test.mk mk/package.mk mk/docs.mk mk/lint.mk
-include scripts/bench/rules.mk scripts/gemm_costs/rules.mk
