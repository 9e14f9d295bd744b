# `make lint` runs the linters, and `make format` mends what a formatter can. To give clang-tidy more
# flags for a C file, write `$(BUILD)/lint/FILE.tidy: TIDY_FLAGS = ...`.

.PHONY: lint lint-format lint-tidy lint-python lint-includes lint-packages format

LINTED := $(filter-out tests/cases/% client/python/build/%, \
              $(call files_under,client arch templates cache daemon tools tests docs,%))
FORMATTED := $(filter %.c %.h %.cpp %.hpp %.hip %.cu %.cuh,$(LINTED))
TIDIED := $(patsubst %,$(BUILD)/lint/%.tidy,$(filter %.c,$(LINTED)))
TYPED := $(filter-out tests/%,$(filter %.py,$(LINTED)))
RUFF ?= $(or $(shell command -v ruff),.deps/ruff/bin/ruff)

lint: lint-format lint-includes lint-python lint-tidy
lint-packages lint-format lint-includes lint-python format $(TIDIED): | $(call packages,lint)
lint-python format: | $$(filter .deps/%,$$(RUFF))

lint-format:
	$(Q)clang-format --dry-run --Werror $(FORMATTED)

lint-includes:
	$(Q)$(PYTHON) tools/lint/includes.py $(FORMATTED)

lint-python:
	$(Q)$(RUFF) check --quiet
	$(Q)$(RUFF) format --quiet --diff $(filter %.py,$(LINTED))
	$(Q)$(PYTHON) -m mypy --no-error-summary --scripts-are-modules $(TYPED)

lint-tidy: $(TIDIED)

# The analyser's default budget for each function takes three times as long.
TIDY_BUDGET := -Xclang -analyzer-config -Xclang max-nodes=50000

$(TIDIED): $(BUILD)/lint/%.tidy: % .clang-tidy
	$(call step,TIDY)
	$(Q)$(CC) $(LANGUAGE) $(TIDY_FLAGS) -MM -MP -MT $@ -MF $@.d $<
	$(Q)clang-tidy --quiet $< -- $(LANGUAGE) $(TIDY_FLAGS) $(TIDY_BUDGET) -fno-caret-diagnostics
	@touch $@

format:
	$(Q)clang-format -i $(FORMATTED)
	$(Q)$(RUFF) check --quiet --fix-only
	$(Q)$(RUFF) format --quiet $(filter %.py,$(LINTED))

-include $(wildcard $(TIDIED:=.d))
