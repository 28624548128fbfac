# A thin front to CMake. Each target installs the Debian or Ubuntu packages that it lacks.
PREFIX ?= /usr/local
BUILD ?= build
VENV := .venv/bin

C_FILES = $(shell find src include tests examples bench -name '*.[ch]')

.PHONY: all sanitized demo test lint format bench install deb clean

all:
	@tools/install-packages build
	@test -f $(BUILD)/build.ninja || cmake -S . -B $(BUILD) -G Ninja
	@cmake --build $(BUILD)

demo: all
	@tools/install-packages demo
	@examples/demo $(BUILD)

$(VENV)/pytest: tools/requirements.txt
	@tools/install-packages test
	python3 -m venv .venv
	$(VENV)/pip install --quiet -r $<
	@touch $@

# AddressSanitizer takes malloc over, so the runtime's heap and page protection need a build without it.
sanitized:
	@tools/install-packages build test
	@cmake -S . -B $(BUILD)/asan -G Ninja -DHETMAP_SANITIZE=address,undefined -DHETMAP_TESTS=ON >/dev/null
	@cmake -S . -B $(BUILD)/ubsan -G Ninja -DHETMAP_SANITIZE=undefined >/dev/null
	@cmake -S . -B $(BUILD)/tsan -G Ninja -DHETMAP_SANITIZE=thread >/dev/null
	@cmake --build $(BUILD)/asan
	@cmake --build $(BUILD)/tsan --target runtime
	@cmake --build $(BUILD)/ubsan --target runtime

test: all sanitized $(VENV)/pytest
	@HETMAP_BUILD=$(BUILD) $(VENV)/pytest

lint: sanitized $(VENV)/pytest
	@tools/install-packages lint
	clang-format-19 --dry-run --Werror $(C_FILES)
	tools/tidy $(BUILD)/asan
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

deb: all
	@tools/install-packages deb
	cd $(BUILD) && cpack -G DEB

clean:
	rm -rf $(BUILD)
