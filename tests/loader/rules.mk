# The suite shares the core suite's fixtures, and stands between the loader and some of the C library.
$(BUILD)/tests/loader: $(BUILD)/test-objects/core/fixtures.o
$(BUILD)/tests/loader: private SUITE_LDFLAGS := -Wl,--wrap=dlopen,--wrap=malloc,--wrap=calloc,--wrap=open_memstream
