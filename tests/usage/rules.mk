# The suite tries the whole build as a user would.

ifneq ($(filter usage,$(SUITES)),)
test-programs: all $(EXAMPLES)
test: export CUDA_HOME := $(CUDA_HOME)
test: | $(DLPACK)
endif
