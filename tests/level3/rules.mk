# The reference's inner loop is most of the suite's time on a GPU.
$(BUILD)/test-objects/level3/trial.o: private TEST_FLAGS += -O3
