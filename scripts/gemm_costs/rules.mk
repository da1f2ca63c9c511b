# make gemm-costs times the GEMM kernels on random products and those of products.txt, and fits the cost model to them.
# It needs an H100.

.PHONY: gemm-costs
GEMM_COSTS := $(BUILD)/gemm_costs

$(GEMM_COSTS)/%: scripts/gemm_costs/%.c scripts/gemm_costs/sample.c $(BUILD)/libptxelem.a
	@mkdir -p $(@D)
	@echo "CC $<"
	@$(COMPILE) $(LDFLAGS) $(filter %.c,$^) $(BUILD)/libptxelem.a $(SYSTEM_LIBS) -o $@

$(GEMM_COSTS)/measure: scripts/gemm_costs/draw.c

gemm-costs: $(GEMM_COSTS)/measure $(GEMM_COSTS)/fit
	cat $(foreach weight,$(shell seq 24),scripts/gemm_costs/products.txt) | $(GEMM_COSTS)/measure 1 6000 > $(GEMM_COSTS)/samples.txt
	$(GEMM_COSTS)/fit < $(GEMM_COSTS)/samples.txt > $(GEMM_COSTS)/costs.tsv
	mv $(GEMM_COSTS)/costs.tsv codegen/catalog/gemm/costs.tsv
