# test-oldest builds Kiln with what Ubuntu 22.04 has, the oldest system that it supports, and runs
# smoke tests on that build. Each version is Ubuntu's, or a slightly earlier one that conda-forge
# or Debian 11 has. The compiler sees none of this machine's headers and libraries.

.PHONY: test-oldest

OLDEST_CONDA := .deps/oldest-conda
OLDEST_DEBIAN := .deps/oldest-debian
OLDEST_FETCHED := $(OLDEST_CONDA)/.complete $(OLDEST_DEBIAN)

# The sysroot has glibc 2.34 and the headers of Linux 5.14.
$(OLDEST_CONDA)/.complete:
	@tools/setup/fetch-conda.sh "$$PWD/$(@D)" gcc_impl_linux-64=11.4 sysroot_linux-64=2.34 \
	    libuv=1.43 libcurl=7.81 openssl=3.0.2 sqlite=3.37 python=3.10

# These are elfutils 0.183, hiredis 0.14.1, jansson 2.13.1, libseccomp 2.5.1, zstd 1.4.8, uthash 2.1.
$(OLDEST_DEBIAN):
	@tools/setup/fetch-bullseye.sh "$$PWD/$@" libelf1 libelf-dev libhiredis0.14 libhiredis-dev \
	    libjansson4 libjansson-dev libseccomp2 libseccomp-dev libzstd1 libzstd-dev uthash-dev

OLDEST_HEADERS := $(OLDEST_DEBIAN)/usr/include $(OLDEST_CONDA)/include
OLDEST_LIBRARIES := $(OLDEST_DEBIAN)/usr/lib/x86_64-linux-gnu $(OLDEST_CONDA)/lib

# Ubuntu's gcc fortifies by default, which makes glibc warn of results that are ignored.
OLDEST_BUILD := BUILD=build/oldest SANITIZE= REFERENCE_TARGETS= CFLAGS=-O2 WERROR=-Werror \
    CC=$(OLDEST_CONDA)/bin/x86_64-conda-linux-gnu-gcc \
    PYTHON_HEADERS='-isystem $(OLDEST_CONDA)/include/python3.10' \
    CPPFLAGS='-D_FORTIFY_SOURCE=2 $(addprefix -isystem ,$(OLDEST_HEADERS))' \
    LDFLAGS='$(foreach folder,$(OLDEST_LIBRARIES),-L$(folder) \
                 -Wl,-rpath-link,$(folder),-rpath,"$(CURDIR)/$(folder)")'

# The smoke set has a test file for the work of each library.
OLDEST_SMOKE := tests/tools/with_oldest.py tests/cache/remote/test_remote_s3.py \
                tests/cache/remote/test_remote_credentials.py tests/cache/test_store.py \
                tests/tools/prebuild/test_bundle_files.py tests/releases/test_migrations.py \
                tests/tools/inspect/test_show.py tests/daemon/test_protocol.py \
                tests/faults/test_confinement.py tests/client/hiprtc/test_hiprtc_exec.py

test-oldest: private BUILD = build/oldest
test-oldest: | $(OLDEST_FETCHED) .deps/servers .deps/minio/.complete $(call packages,test)
	$(MAKE) $(OLDEST_BUILD) all python $(BUILD)/tests/faults/prying_compiler.so
	$(PYTEST) $(call marked,not slow) $(OLDEST_SMOKE)
