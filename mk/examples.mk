# An example is built as a user's program would be: from the public headers and the static library alone.

EXAMPLE ?= classifier
EXAMPLE_NAMES := $(basename $(notdir $(wildcard examples/*.c)))
EXAMPLES := $(EXAMPLE_NAMES:%=$(BUILD)/examples/%)

define link_example
@mkdir -p $(@D)
@echo "CC $<"
@$(CC) -std=c99 $(WARNINGS) -Iinclude $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) $(filter-out %.h,$^) $1 $(SYSTEM_LIBS) -o $@
endef

$(EXAMPLES): $(BUILD)/%: %.c $(wildcard examples/*.h) $(BUILD)/libptxelem.a
	$(link_example)

NCCL_FLAGS = -DWITH_NCCL -idirafter '$(CUDA_HOME)/include' -L'$(CUDA_HOME)/lib' -L'$(CUDA_HOME)/lib64' -lnccl
$(BUILD)/examples/classifier-nccl: examples/classifier.c examples/example.h $(BUILD)/libptxelem.a
	$(call link_example,$(NCCL_FLAGS))

DEMO := $(if $(filter 1,$(NCCL)),classifier-nccl,$(EXAMPLE))
ifneq ($(filter demo,$(MAKECMDGOALS)),)
ifneq ($(words $(EXAMPLE) $(filter $(EXAMPLE_NAMES),$(EXAMPLE))),2)
$(error EXAMPLE is "$(EXAMPLE)"; expected one of: $(EXAMPLE_NAMES))
endif
endif

.PHONY: demo
demo: $(BUILD)/examples/$(DEMO) $(SIMULATOR)
	@$(PYTHON) -m scripts.device $(DEVICE_OPTIONS) $<
