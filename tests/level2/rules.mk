# A trial can overrule the choice of kernel.
$(BUILD)/tests/level2: private SUITE_LDFLAGS := -Wl,--wrap=pxe_level2_choose_singles
