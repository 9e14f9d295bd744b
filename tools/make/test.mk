# The targets that run tests. Any fragment can add a prerequisite to test-programs, which builds
# all that the tests need. .pytest.ini explains the marks by which these targets choose tests.

.PHONY: test test-all test-programs test-rocm6

UNIT_SOURCES := $(foreach file,$(filter-out tests/cases/%,$(call files_under,tests,%.c)), \
                    $(if $(filter test_%,$(notdir $(file))),$(file)))
UNIT_TESTS := $(UNIT_SOURCES:%.c=$(BUILD)/%)

# A third process keeps two cores busy while a test sleeps. Each test file runs in one process, so
# that what its tests share is built once.
TEST_WORKERS ?= 3
PYTEST = KILN_TEST_BUILD=$(BUILD) $(PYTHON) -m pytest --numprocesses=$(TEST_WORKERS) \
         --dist=loadfile $(PYTEST_ARGS)

# $(call marked,EXPRESSION): the pytest option that chooses tests by their marks. MARKS narrows the
# choice, and FULL=1 adds the cells of cross products that are otherwise left out.
marked = -m '$1$(if $(MARKS), and ($(MARKS)))$(if $(FULL),, and not matrix)'

$(UNIT_TESTS): private LIBS = -lcmocka $(DAEMON_LIBS)
$(UNIT_TESTS): $(BUILD)/%: $(BUILD)/obj/%.o $(ARCHIVES)
	$(link)

$(UNIT_SOURCES:%.c=$(BUILD)/obj/%.o): | $(call packages,test)

test-programs: all $(UNIT_TESTS) | $(call packages,test)

test: test-programs
	@for program in $(UNIT_TESTS); do $$program || exit; done
	$(PYTEST) $(call marked,not s3$(if $(SANITIZE), and not once))

# ROCm 6.3 is the oldest toolchain that Kiln supports. Its smoke set has a test file for each part
# that depends on the toolchain's release. FULL=1 runs every test that is marked `core`.
ROCM6 ?= $(CURDIR)/.deps/rocm-conda
ROCM6_SMOKE := tests/daemon/test_compile.py tests/daemon/test_ladder.py \
               tests/daemon/test_diagnose.py tests/daemon/test_verbatim.py \
               tests/faults/test_confinement.py tests/client/hiprtc/test_hiprtc_exec.py \
               tests/client/hiprtc/test_hiprtc_drop_in.py tests/arch/shims/test_shim_sources.py \
               tests/templates/test_targets.py tests/tools/inspect/test_show.py

test-rocm6: test-programs | $(if $(filter file,$(origin ROCM6)),.deps/rocm-conda/.complete)
	KILN_ROCM='$(ROCM6)' $(PYTEST) $(call marked,core) $(if $(FULL),,$(ROCM6_SMOKE))

# Every test runs in every build and on every toolchain that it applies to.
test-all:
	$(MAKE) FULL=1 test
	$(MAKE) FULL=1 test SANITIZE=address,undefined
	$(MAKE) FULL=1 test-threads
	$(MAKE) FULL=1 test-rocm6
	$(MAKE) test-oldest
	$(MAKE) FULL=1 test-triton
	$(MAKE) test-torch
	$(MAKE) FULL=1 test-s3 SANITIZE=address,undefined
	$(MAKE) FULL=1 test-nvrtc SANITIZE=address,undefined
