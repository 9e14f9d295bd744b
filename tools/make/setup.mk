# What must be on the machine before a build: system packages, and a compiler for the daemon.
# A rule that runs the daemon takes `toolchain` as an order-only prerequisite.

.PHONY: toolchain fetch-ahead

toolchain: | $(call packages,build)
	@tools/setup/toolchain.sh $(BUILD)/libexec/kiln/rocm $${ROCM_PATH:+"$$ROCM_PATH"} /opt/rocm /usr

$(call packages,build bench python deb test lint): $(call packages,%): tools/setup/packages.txt
	@CC='$(CC)' CPPFLAGS='$(CPPFLAGS)' PYTHON='$(PYTHON)' tools/setup/packages.sh $*
	@mkdir -p $(@D) && touch $@

# apt can run only one install at a time, so the jobs take turns.
$(call packages,bench python): | $(call packages,build)
$(call packages,deb): | $(call packages,python)
$(call packages,test): | $(call packages,deb)
$(call packages,lint): | $(call packages,test)

# Fetches ahead of time what test-rocm6, test-s3, test-nvrtc and test-oldest need.
fetch-ahead: .deps/rocm-conda/.complete .deps/minio/.complete .deps/nvrtc/$$(CUDA_HEADERS) \
             $$(OLDEST_FETCHED)

.deps/ruff/bin/ruff:
	@tools/setup/fetch-conda.sh "$$PWD/.deps/ruff" ruff

.deps/rocm-conda/.complete:
	@. tools/setup/common.sh && tools/setup/fetch-conda.sh "$$PWD/$(@D)" $$conda_rocm
