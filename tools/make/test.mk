# The tests. A fragment adds whatever else they need as a prerequisite of test-programs.

.PHONY: test test-programs

UNIT_SOURCES := $(foreach file,$(filter-out tests/cases/%,$(call files_under,tests,%.c)), \
                    $(if $(filter test_%,$(notdir $(file))),$(file)))
UNIT_TESTS := $(UNIT_SOURCES:%.c=$(BUILD)/%)
TEST_WORKERS ?= 2

$(UNIT_TESTS): private LIBS = -lcmocka $(DAEMON_LIBS)
$(UNIT_TESTS): $(BUILD)/%: $(BUILD)/obj/%.o $(ARCHIVES)
	$(link)

test-programs: all $(UNIT_TESTS)

test: export KILN_TEST_BUILD = $(BUILD)
test: test-programs
	@for program in $(UNIT_TESTS); do $$program || exit; done
	$(PYTHON) -m pytest --numprocesses=$(TEST_WORKERS) $(PYTEST_ARGS)
