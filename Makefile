REPO ?= .
BIN := .venv/bin
UV := $(BIN)/uv
INSTALLED := .venv/.installed
PROTOS := $(shell find proto -name '*.proto')
STUBS ?= lib
PYTEST := $(BIN)/pytest --numprocesses 3 --dist loadgroup --no-loadscope-reorder

.DEFAULT_GOAL := help
.PHONY: help install lock run run-nats tools test test-all lint lint-python proto proto-check wheel

help: ## List the targets
	@grep -hE '^[a-z0-9-]+:.*## ' $(MAKEFILE_LIST) | sort | awk -F':.*## ' '{printf "%-14s %s\n", $$1, $$2}'

# An environment is made anew when its Python is gone, is unsupported, or is not the one that PYTHON names.
ifneq ($(shell { $(BIN)/python scripts/check_python.py $(PYTHON) && echo ok; } 2>/dev/null),ok)
.PHONY: $(UV) $(INSTALLED)
endif

$(UV):
	@$(or $(PYTHON),python3) scripts/check_python.py
	$(or $(PYTHON),python3) -m venv --clear .venv
	$(BIN)/pip install --quiet 'uv>=0.13,<0.14'

$(INSTALLED): pyproject.toml requirements.lock | $(UV)
	$(UV) pip install --quiet --python .venv --compile-bytecode --constraint requirements.lock --editable '.[dev]'
	$(BIN)/python -m compileall -q lib services cli
	@touch $@

install: $(INSTALLED) ## Install into .venv; the command is .venv/bin/codesearch

lock: | $(UV) ## Rewrite requirements.lock from pyproject.toml
	$(UV) pip compile --quiet --universal --python-version 3.11 --extra dev --no-header --no-annotate \
		--output-file requirements.lock pyproject.toml

run: install ## Index REPO (default: this checkout) and serve it, all in one command
	$(BIN)/codesearch up $(REPO) $(ARGS)

run-nats: install ## The same as three processes on nats-server and a Chroma server
	scripts/get-tools nats-server
	PATH="$(CURDIR)/.tools/bin:$$PATH" $(BIN)/python scripts/run_nats.py $(REPO) $(ARGS)

tools: ## Fetch the programs that tests run against into .tools
	scripts/get-tools nats-server
	scripts/get-tools --optional rg grpcurl gitea kustomize kubectl kube-apiserver etcd actionlint valgrind nvim

test: install tools ## Run the tests, without the slowest repetitions
	$(PYTEST) -m 'not thorough' $(ARGS)

test-all: install tools ## The same, with faults under codesearch up too, Firefox, and a hundred pushes
	$(PYTEST) $(ARGS)

lint: lint-python ## Lint and type-check

lint-python: install proto-check
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/buf lint proto
	$(BIN)/buf format --diff --exit-code proto

proto: install ## Generate the Python stubs from proto/
	PATH="$(CURDIR)/$(BIN):$$PATH" $(BIN)/python -m grpc_tools.protoc --proto_path=proto \
		--python_out=$(STUBS) --mypy_out=quiet:$(STUBS) $(PROTOS)
	PATH="$(CURDIR)/$(BIN):$$PATH" $(BIN)/python -m grpc_tools.protoc --proto_path=proto \
		--grpc_python_out=$(STUBS) --mypy_grpc_out=quiet:$(STUBS) $$(grep -l '^service ' $(PROTOS))

proto-check: install ## Fail if the committed stubs are stale
	@fresh=$$(mktemp -d) && trap 'rm -rf "$$fresh"' EXIT && $(MAKE) --silent proto STUBS="$$fresh" && \
		for package in v1 storage/v1; do \
			diff -r -x __pycache__ -x __init__.py "$$fresh/codesearch/$$package" "lib/codesearch/$$package" || \
			{ echo "The stubs are stale: run make proto"; exit 1; }; \
		done

wheel: | $(UV) ## Build the wheel into dist/
	$(UV) build --quiet --wheel

include $(wildcard make/*.mk)
