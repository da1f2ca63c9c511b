# The reference's inner loop is most of the suite's time on a GPU.
$(BUILD)/test-objects/gemm/reference.o: private TEST_FLAGS += -O3
