# netlib's testers are the machine's own if it has them, and are otherwise unpacked into DEPS with their libraries.

NETLIB := $(patsubst %/,%,$(dir $(firstword $(wildcard /usr/lib/*/blas/xscblat3))))
ifeq ($(NETLIB),)
NETLIB := $(DEPS)/netlib
$(NETLIB)/xscblat3:
	@scripts/fetch-dependency.sh netlib $(NETLIB)
endif

SHIM := $(BUILD)/tests/netlib-shim.so
TEST_FLAGS += -DNETLIB_FOLDER='"$(NETLIB)"' -DNETLIB_SHIM='"$(SHIM)"'

$(SHIM): $(wildcard tests/netlib/shim/*) $(BUILD)/libptxelem.a
	@mkdir -p $(@D)
	@echo "LD $@"
	@$(CC) $(C_DIALECT) $(WARNINGS) $(CFLAGS) $(LDFLAGS) -Itests -shared -fPIC -Wl,--no-undefined \
		$(filter-out %.h,$^) $(SYSTEM_LIBS) -o $@

$(BUILD)/tests/netlib: | $(SHIM) $(NETLIB)/xscblat3
