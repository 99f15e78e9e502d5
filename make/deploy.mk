IMAGE ?= codesearch

.PHONY: image e2e e2e-local test-install settings-doc

image: ## Build the container image, named IMAGE
	docker build --tag $(IMAGE) $(ARGS) .

e2e: ## Deploy to a new kind cluster and test it; needs Docker
	@scripts/e2e-kind $(ARGS)

e2e-local: install ## The same suite on plain processes, started from the manifests and the wheel
	scripts/get-tools nats-server kustomize grpcurl
	$(BIN)/pytest tests/deploy/deployed_suite.py $(ARGS)

test-install: install ## Install from the wheel and from git, each in a fresh environment, and search
	$(BIN)/pytest --numprocesses 2 tests/deploy/installed_suite.py $(ARGS)

settings-doc: install ## Write docs/settings.md from the code
	$(BIN)/python scripts/write_settings_doc.py
