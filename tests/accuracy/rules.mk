# The accuracy suite shares the map suite's formulas, and has kernels of its own for the math library.

PROBES := $(GEN)/accuracy_probes.h

$(PROBES): tests/accuracy/probes.py tests/accuracy/probe.ptx.j2 $(wildcard codegen/templates/common/math.* codegen/templates/common/math/*) | $(JINJA2)
	@$(PYTHON) -m tests.accuracy.probes $@

$(BUILD)/test-objects/accuracy/library.o: $(PROBES)
$(BUILD)/tests/accuracy: $(BUILD)/test-objects/map/reference_functions.o
