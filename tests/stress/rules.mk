# The suite shares the core suite's fixtures.
$(BUILD)/tests/stress: $(BUILD)/test-objects/core/fixtures.o

# Only the loader and the tests are instrumented, as in lint-sanitizers.
.PHONY: lint-threads
lint-threads: all $(SIMULATOR) | $(CHECK)
	@$(MAKE) test SUITES=stress DEVICE=sim BUILD=$(BUILD)/threads GEN=$(GEN) SIMULATOR=$(SIMULATOR) \
		--old-file=$(SIMULATOR) SANITIZE=-fsanitize=thread TSAN_OPTIONS=halt_on_error=1
