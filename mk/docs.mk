# The parts of the manual that are generated. Both are committed.

.PHONY: docs chart lint-docs
docs: | $(JINJA2)
	@$(PYTHON) -m scripts.support_table >$(BUILD)/support.md && mv $(BUILD)/support.md docs/support.md

chart:
	@$(PYTHON) -m scripts.chart docs/results/h100.tsv docs/results/h100.svg

lint-docs: | $(JINJA2)
	@$(PYTHON) -m scripts.support_table | diff docs/support.md - || { echo "docs/support.md is stale; run make docs"; exit 1; }
