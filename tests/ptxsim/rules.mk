# The simulator: a stand-in for the driver, for tests only. It is optimised whatever CFLAGS says.

PTXSIM_OBJECTS := $(patsubst tests/%.c,$(BUILD)/%.o,$(wildcard tests/ptxsim/*/*.c))
PTXSIM_FLAGS := -O2 -g -fPIC -fvisibility=hidden -ffp-contract=off -frounding-math -fno-math-errno

$(PTXSIM_OBJECTS): $(BUILD)/%.o: tests/%.c
	@mkdir -p $(@D)
	@echo "CC $<"
	@$(CC) -std=c11 -D_GNU_SOURCE $(WARNINGS) -Itests -Iloader -MMD -MP $(PTXSIM_FLAGS) -c $< -o $@

# -Bsymbolic keeps its calls to itself from reaching the real driver when both are loaded.
$(SIMULATOR): $(PTXSIM_OBJECTS)
	@echo "LD $@"
	@$(CC) -shared -Wl,-soname,libcuda.so.1,-Bsymbolic,-z,defs $^ -lpthread -lm -o $@

-include $(PTXSIM_OBJECTS:.o=.d)
