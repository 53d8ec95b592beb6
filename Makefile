PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo docs test test-engines lint

demo: .venv/demo.done
	$(BIN)/mclp demo

test: .venv/dev.done
	$(BIN)/pytest -q -n auto --dist worksteal

# Needs Java, and a PostgreSQL server's programs: on the PATH, or where Debian puts them.
test-engines: .venv/dev.done
	$(BIN)/pip install -q -e ".[engines]"
	$(BIN)/pytest -q -m engines

# Always from nothing, so that no old page stays and no warning is skipped.
docs: .venv/dev.done
	rm -rf site
	$(BIN)/sphinx-build -q --fail-on-warning --doctree-dir site/.doctrees docs site

lint: .venv/dev.done
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/demo.done: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q -e .
	touch $@

.venv/dev.done: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q -e ".[all,dev]"
	touch $@
