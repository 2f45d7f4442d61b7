PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check
COMPILE := CUSTOM_COMPILE_COMMAND="make lock" $(BIN)/pip-compile --quiet --generate-hashes \
	--allow-unsafe --strip-extras --no-emit-index-url --no-emit-find-links --no-emit-trusted-host

.PHONY: run test test-slow test-frameworks bench docs lint lock

run: $(VENV)/run.installed
	@$(BIN)/probe diff

# One more than the cores, as many tests wait on a server or a process. The slow ones are neighbours,
# so an idle runner must be able to take them over.
test: lint
	$(BIN)/pytest -q -n 3 --dist worksteal -m "not frameworks and not slow"

test-slow: $(VENV)/dev.installed
	$(BIN)/pytest -q -n 2 -m slow

test-frameworks: $(VENV)/dev.installed
	$(BIN)/pytest -q -m frameworks

bench: $(VENV)/dev.installed
	$(BIN)/python -m benchmarks

docs: $(VENV)/dev.installed
	$(BIN)/python -m tests.docs.facts_page
	$(BIN)/python -c "from probe.watch.workflow import for_probe; print(for_probe(), end='')" \
		> .github/workflows/watch.yml

lint: $(VENV)/dev.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/zizmor --offline --quiet action.yml .github

lock: $(VENV)/dev.installed
	$(COMPILE) -o requirements/run.txt pyproject.toml requirements/run.in
	$(COMPILE) -o requirements/dev.txt --all-extras pyproject.toml requirements/dev.in

$(VENV)/%.installed: requirements/%.txt pyproject.toml
	@echo "Setting up $(VENV) from $<" >&2
	@test -x $(BIN)/python || $(PYTHON) -m venv $(VENV)
	@$(INSTALL) --require-hashes -r $<
	@$(INSTALL) --no-deps --no-build-isolation -e .
	@touch $@
