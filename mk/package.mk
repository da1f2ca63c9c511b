# Installing, and the source tarball. Folders reach the script through the environment, so they may have spaces.

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
INCLUDEDIR ?= $(PREFIX)/include
LIBDIR ?= $(PREFIX)/lib
$(foreach name,DESTDIR BINDIR INCLUDEDIR LIBDIR,$(eval install uninstall: export $(name) := $$($(name))))

.PHONY: install uninstall dist
install: all
install uninstall:
	@scripts/install.sh $@ $(BUILD) $(VERSION) $(SONAME) "$(SYSTEM_LIBS)"

TARBALL := $(BUILD)/ptxelem-$(VERSION).tar.gz

dist:
	@test -e .git || { echo "error: make dist packs the last commit, but this is not a git checkout" >&2; exit 1; }
	@git diff --quiet HEAD || echo "warning: changes that are not committed are left out" >&2
	@mkdir -p $(BUILD)
	@git archive --prefix=ptxelem-$(VERSION)/ -o $(TARBALL) HEAD
	@echo $(TARBALL)
