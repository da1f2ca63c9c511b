# Benchmarks and parity tests. They need a GPU and PyTorch; docs/benchmarks.md lists their settings.

.PHONY: bench bench-sweep bench-scaling bench-stream bench-start bench-host parity

# A setting counts only on make's command line: GROUP, LIBS and the like mean other things in an environment.
setting = $(if $(filter command line,$(origin $1)),$($1))
word_flag = $(if $(call setting,$1),--$2 $($1))
text_flag = $(if $(call setting,$1),--$2 '$($1)')

BENCH_LIBS = $(or $(call setting,LIBS),$(BUILD)/libptxelem.so)
BENCH_PYTHON = $(if $(call setting,NCU),ncu --profile-from-start off --clock-control none $(NCU)) $(PYTHON) -u
BENCH_FLAGS = --libs $(BENCH_LIBS) $(call word_flag,GROUP,group) $(call text_flag,RESULTS,results) \
	$(if $(call setting,NCU),--once)
DRAW_FLAGS = $(call word_flag,SEED,seed) $(call word_flag,COUNT,count) $(call word_flag,OP,op) $(call word_flag,CASE,case)

bench: $(BENCH_LIBS)
	@$(BENCH_PYTHON) -m scripts.bench.fixed $(BENCH_FLAGS) $(call text_flag,CASE,case) $(call word_flag,PEERS,peers) \
		$(if $(call setting,ORDERS),--orders)

bench-sweep: $(BENCH_LIBS)
	@$(BENCH_PYTHON) -m scripts.bench.sweep $(BENCH_FLAGS) $(DRAW_FLAGS) $(call word_flag,WORST,worst) \
		$(call word_flag,MIN_BYTES,min-bytes) $(call word_flag,MAX_BYTES,max-bytes) \
		$(if $(call setting,EVERY_TYPE),--every-type)

bench-scaling: $(BENCH_LIBS)
	@$(PYTHON) -u -m scripts.bench.scaling $(BENCH_FLAGS) $(call text_flag,CASE,case)

$(BUILD)/bench/repeat.so: scripts/bench/repeat.c
	@mkdir -p $(@D)
	@echo "CC $<"
	@$(COMPILE) $(LDFLAGS) -shared -fPIC $< -o $@

bench-stream: $(BUILD)/bench/repeat.so $(BENCH_LIBS)
	@$(PYTHON) -u -m scripts.bench.stream --loop $< $(BENCH_FLAGS) $(call text_flag,CASE,case)

parity: $(BUILD)/libptxelem.so
	@PYTHONPATH=.:$$PYTHONPATH $(PYTHON) -u tests/parity --lib $< $(call word_flag,GROUP,group) $(DRAW_FLAGS)

$(BUILD)/bench/host: scripts/bench/host.c $(BUILD)/libptxelem.a
	@mkdir -p $(@D)
	@echo "CC $<"
	@$(COMPILE) $(LDFLAGS) $< $(BUILD)/libptxelem.a $(SYSTEM_LIBS) -o $@

# The first run leaves the kernels in the driver's JIT cache for the last.
bench-start: $(BUILD)/bench/host lint-size
	@CUDA_CACHE_DISABLE=0 $< first >/dev/null
	@printf 'JIT cache off: ' && CUDA_CACHE_DISABLE=1 $< first
	@printf 'JIT cache on:  ' && CUDA_CACHE_DISABLE=0 $< first

bench-host: $(BUILD)/bench/host bench-start
	@$<
	@$(PYTHON) -m scripts.bench.host_list $(BUILD)/libptxelem.so
