PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo docs test test-engines test-lowest lint

demo: .venv/demo.done
	$(BIN)/mclp demo

# Many tests start the command, which would compile the source each time where no bytecode is kept.
test: .venv/dev.done
	$(BIN)/python -m compileall -q mclp formulations solvers
	$(BIN)/pytest -q -n auto --dist worksteal

# Needs Java, and a PostgreSQL server's programs: on the PATH, or where Debian puts them.
test-engines: .venv/dev.done
	$(BIN)/pip install -q -e ".[engines]"
	$(BIN)/pytest -q -m engines

# Every "name>=version" in pyproject.toml becomes "name==version", in an environment of its own.
test-lowest:
	$(PYTHON) -m venv --clear .venv-lowest
	sed -E 's/\[[a-z,]+\]>=/>=/; s/>=/==/g' pyproject.toml \
		| grep -oE '[a-z0-9-]+==[0-9.]+' > .venv-lowest/constraints.txt
	.venv-lowest/bin/pip install -q -c .venv-lowest/constraints.txt -e ".[all,dev]"
	.venv-lowest/bin/pytest -q -n auto --dist worksteal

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
	$(BIN)/pip install -q --no-compile -e ".[all,dev]"
	-$(BIN)/python -m compileall -qq -j0 .venv/lib  # on every core, where pip takes one
	touch $@
