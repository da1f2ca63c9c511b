# Jinja2, Check and DLPack's header: the machine's own if it has them, and otherwise unpacked into DEPS.
# A fetched folder depends on nothing, so it can be copied to a machine with no network.

DEPS ?= build/deps

ifneq ($(shell $(PYTHON) -c 'import importlib.util as u; print(bool(u.find_spec("jinja2")))'),True)
JINJA2 := $(DEPS)/jinja2/jinja2/__init__.py
export PYTHONPATH := $(abspath $(DEPS)/jinja2)$(if $(PYTHONPATH),:$(PYTHONPATH))
$(JINJA2):
	@scripts/fetch-dependency.sh jinja2 $(DEPS)/jinja2
endif

CHECK_LIBS := $(shell pkg-config --libs check 2>/dev/null)
ifdef CHECK_LIBS
CHECK_FLAGS := $(shell pkg-config --cflags check)
else
CHECK := $(DEPS)/check/check.h
CHECK_FLAGS := -isystem $(DEPS)/check
CHECK_LIBS := $(DEPS)/check/libcheck_pic.a $(DEPS)/check/libsubunit.a -lrt
$(CHECK):
	@scripts/fetch-dependency.sh check $(DEPS)/check
endif

# One test and one lint need this. Without a network the test is skipped.
ifeq ($(wildcard /usr/include/dlpack/dlpack.h),)
DLPACK := $(DEPS)/dlpack/dlpack/dlpack.h
export DLPACK_FLAGS := -isystem $(DEPS)/dlpack
$(DLPACK):
	-@scripts/fetch-dependency.sh dlpack $(DEPS)/dlpack
endif
