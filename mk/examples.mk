# An example is built as a user's program would be: from the public headers and the static library alone.

EXAMPLES := $(patsubst %.c,$(BUILD)/%,$(wildcard examples/*.c))

$(EXAMPLES): $(BUILD)/%: %.c $(BUILD)/libptxelem.a
	@mkdir -p $(@D)
	@echo "CC $<"
	@$(CC) -std=c99 $(WARNINGS) -Iinclude $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) $^ $(SYSTEM_LIBS) -o $@

.PHONY: demo
demo: $(BUILD)/examples/demo $(SIMULATOR)
	@$(PYTHON) -m scripts.device $(DEVICE_OPTIONS) $<
