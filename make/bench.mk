.PHONY: bench

RELEVANCE ?= ../shared/relevance

bench: install ## Measure quality and speed against the peers, and write docs/benchmarks.md (STAGES=... for some)
	scripts/get-tools rg
	PATH="$(CURDIR)/.tools/bin:$$PATH" $(BIN)/python -m bench.run $(RELEVANCE) $(STAGES)
