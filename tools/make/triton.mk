# The Python hook that sends Triton's compiles through Kiln, and the tests that need a real Triton.

.PHONY: test-triton

HOOK_SOURCES := $(wildcard client/python/hook/*.py client/python/hook/*/*.py)
HOOK_FILES := $(HOOK_SOURCES:client/python/hook/%=$(BUILD)/share/kiln/python/%)

all: $(HOOK_FILES)

$(HOOK_FILES): $(BUILD)/share/kiln/python/%: client/python/hook/%
	$(call step,COPY)
	$(Q)cp $< $@

# TRITON_PYTHON may name a Python that has another Triton.
TRITON_PYTHON ?= $(CURDIR)/.deps/triton/bin/python
TRITON_FETCHED := $(if $(filter file,$(origin TRITON_PYTHON)),.deps/triton/.complete)

fetch-ahead: .deps/triton/.complete

.deps/triton/.complete:
	@tools/setup/fetch-conda.sh "$$PWD/$(@D)" triton=3.6 python=3.11

test-triton: test-programs | $(TRITON_FETCHED)
	KILN_TEST_TRITON='$(TRITON_PYTHON)' $(PYTEST) --dist=load $(call marked,not s3) \
	    $(wildcard tests/client/triton/with_*.py)

# `make bench` leaves its Triton suite out if there is no Triton, and no way to fetch one.
ifneq ($(or $(if $(TRITON_FETCHED),,given),$(wildcard $(TRITON_FETCHED)), \
            $(shell command -v micromamba || command -v mamba || command -v conda)),)
bench: export TRITON_PYTHON := $(TRITON_PYTHON)
bench: | $(TRITON_FETCHED)
endif
