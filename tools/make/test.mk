# The tests. A fragment adds whatever else they need as a prerequisite of test-programs.

.PHONY: test test-programs test-rocm6

UNIT_SOURCES := $(foreach file,$(filter-out tests/cases/%,$(call files_under,tests,%.c)), \
                    $(if $(filter test_%,$(notdir $(file))),$(file)))
UNIT_TESTS := $(UNIT_SOURCES:%.c=$(BUILD)/%)
TEST_WORKERS ?= 2
PYTEST = KILN_TEST_BUILD=$(BUILD) $(PYTHON) -m pytest --numprocesses=$(TEST_WORKERS) $(PYTEST_ARGS)

$(UNIT_TESTS): private LIBS = -lcmocka $(DAEMON_LIBS)
$(UNIT_TESTS): $(BUILD)/%: $(BUILD)/obj/%.o $(ARCHIVES)
	$(link)

$(UNIT_SOURCES:%.c=$(BUILD)/obj/%.o): | $(call packages,test)

test-programs: all $(UNIT_TESTS) | $(call packages,test)

test: test-programs
	@for program in $(UNIT_TESTS); do $$program || exit; done
	$(PYTEST) -m 'not s3$(if $(SANITIZE), and not once)'

# The core tests, on the oldest toolchain that Kiln supports.
ROCM6 ?= $(CURDIR)/.deps/rocm-conda
test-rocm6: test-programs | $(if $(filter file,$(origin ROCM6)),.deps/rocm-conda/.complete)
	KILN_ROCM='$(ROCM6)' $(PYTEST) -m core
