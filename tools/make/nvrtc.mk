# The tests that need NVRTC, which nothing else does. They get the oldest CUDA that Kiln supports,
# unless CUDA names another.

.PHONY: test-nvrtc

CUDA ?= $(CURDIR)/.deps/nvrtc
CUDA_HEADERS := targets/x86_64-linux/include

.deps/nvrtc/$(CUDA_HEADERS):
	@tools/setup/fetch-conda.sh "$$PWD/.deps/nvrtc" cuda-nvrtc=12.0
	@tools/setup/fetch-conda.sh "$$PWD/.deps/cuda-headers" cuda-cudart-dev=12.0
	@ln -sfn ../../../cuda-headers/$(CUDA_HEADERS) $@

test-nvrtc: test-programs | $(if $(filter file,$(origin CUDA)),.deps/nvrtc/$(CUDA_HEADERS))
	KILN_TEST_CUDA='$(CUDA)' $(PYTEST) tests/daemon/with_nvrtc.py
