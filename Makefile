# A thin front to CMake. Each target installs the Debian or Ubuntu packages that it lacks.
PREFIX ?= /usr/local
BUILD ?= build
VENV := .venv/bin

C_FILES = $(shell find src tests examples bench -name '*.[ch]')

.PHONY: all demo test lint format bench install clean

all:
	@tools/install-packages build
	@test -f $(BUILD)/build.ninja || cmake -S . -B $(BUILD) -G Ninja
	@cmake --build $(BUILD)

demo: all
	@examples/demo $(BUILD)

$(VENV)/pytest: tools/requirements.txt
	@tools/install-packages test
	python3 -m venv .venv
	$(VENV)/pip install --quiet -r $<
	@touch $@

test: all $(VENV)/pytest
	@tools/install-packages test
	@cmake -S . -B $(BUILD)/sanitized -G Ninja -DHETMAP_SANITIZE=ON >/dev/null
	@cmake --build $(BUILD)/sanitized
	@HETMAP_BUILD=$(BUILD) $(VENV)/pytest

lint: all $(VENV)/pytest
	@tools/install-packages test lint
	@cmake -S . -B $(BUILD)/sanitized -G Ninja -DHETMAP_SANITIZE=ON >/dev/null
	clang-format-19 --dry-run --Werror $(C_FILES)
	tools/tidy $(BUILD)/sanitized
	$(VENV)/ruff check .
	$(VENV)/ruff format --check .
	$(VENV)/mypy

format: $(VENV)/pytest
	@tools/install-packages lint
	clang-format-19 -i $(C_FILES)
	$(VENV)/ruff format .

bench: all
	@tools/install-packages test
	bench/bench.py

install: all
	cmake --install $(BUILD) --prefix "$(PREFIX)"

clean:
	rm -rf $(BUILD)
