# The Python hook that sends Triton's compiles through Kiln, and the tests that need a real Triton.

.PHONY: triton test-triton

HOOK_SOURCES := $(wildcard client/python/hook/*.py client/python/hook/*/*.py)
HOOK_FILES := $(HOOK_SOURCES:client/python/hook/%=$(BUILD)/share/kiln/python/%)

all: $(HOOK_FILES)

$(HOOK_FILES): $(BUILD)/share/kiln/python/%: client/python/hook/%
	$(call step,COPY)
	$(Q)cp $< $@

# TRITON_PYTHON may name a Python that has another Triton.
TRITON_PYTHON ?= $(CURDIR)/.deps/triton/bin/python

triton: .deps/triton/.complete
fetch-ahead: .deps/triton/.complete

.deps/triton/.complete:
	@tools/setup/fetch-conda.sh "$$PWD/$(@D)" triton=3.6 python=3.11

test-triton: test-programs | $(if $(filter file,$(origin TRITON_PYTHON)),.deps/triton/.complete)
	KILN_TEST_TRITON='$(TRITON_PYTHON)' $(PYTEST) --dist=load $(call marked,not s3) \
	    $(wildcard tests/client/triton/with_*.py)
