PYTHON ?= python3
BIN := .venv/bin
export PATH := $(CURDIR)/$(BIN):$(CURDIR)/.tools/bin:$(PATH)

.PHONY: install lock run test test-integration test-faults soak lint generate bench bench-docs
.PHONY: test-cluster programs parity porchctl-transcripts interop

## Creates .venv/bin/lanai.
install: .venv/installed

.venv/installed: pyproject.toml requirements.lock
	test -x $(BIN)/uv || { $(PYTHON) -m venv .venv && $(BIN)/pip install --quiet uv; }
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode -r requirements.lock -e .
	$(BIN)/python -m compileall -q libs services clients/lanai_sdk clients/lanai_cli
	touch $@

## Brings requirements.lock in line with pyproject.toml.
lock:
	$(BIN)/uv pip compile --quiet pyproject.toml --extra dev --no-header --no-annotate -o requirements.lock

## Starts a server with a blueprint repository and an empty deployment repository.
run: install
	@tools/programs.sh git
	@$(BIN)/python tools/demo.py $(ARGS)

programs:
	@tools/programs.sh git curl redis-server grpcurl

test: install programs
	$(BIN)/pytest -n 2 --dist loadfile $(ARGS)

## Installs, real Git hosts and generated clients.
test-integration: install programs
	@tools/programs.sh gitea go node
	$(BIN)/pytest -n 2 --dist loadfile tests/integration $(ARGS)

## The history checker for one minute, and the directed fault tests.
test-faults: install programs
	$(BIN)/pytest tests/faults $(ARGS)

soak: install programs
	$(BIN)/python -m tests.faults $(ARGS)

lint: install
	$(BIN)/python tools/generate.py --check
	$(BIN)/python tools/openapi.py --check
	$(BIN)/buf lint
	$(BIN)/python tools/breaking.py
	$(BIN)/buf format protos --diff --exit-code
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

## Regenerates what comes from protos/.
generate: install
	$(BIN)/python tools/generate.py
	$(BIN)/python tools/openapi.py
	$(BIN)/python tools/breaking.py --update

bench: install programs
	$(BIN)/python -m tests.bench $(ARGS)

## Writes the last results into docs/performance.md and docs/limits.md.
bench-docs: install
	$(BIN)/python -m tests.bench.publish

test-cluster: install programs
	$(BIN)/python -m tests.cluster $(ARGS)

## The comparisons below take the paths of peers that you have built.
## KPT is the kpt binary, and FUNCTIONS a directory of function binaries.
parity: install
	$(BIN)/python -m tests.peers.render --kpt $(KPT) --functions $(FUNCTIONS)
	$(BIN)/python -m tests.peers.upgrade --kpt $(KPT) --functions $(FUNCTIONS)

## PORCH is a checkout of Porch.
porchctl-transcripts: install
	$(BIN)/python -m tests.peers.porchctl $(PORCH)

## PORCH_CR and PORCH_DB are kubeconfigs of Porch servers with those caches.
interop: install
	$(BIN)/python -m tests.peers.interop --porch-cr $(PORCH_CR) $(if $(PORCH_DB),--porch-db $(PORCH_DB)) \
		--kpt $(KPT) --functions $(FUNCTIONS)
