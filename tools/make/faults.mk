# What the tests of faults need, and their runs that are too long for CI.

PRYING_COMPILER := $(BUILD)/tests/faults/prying_compiler.so

# Python loads it too, so it has no sanitizer.
$(PRYING_COMPILER): private SANITIZERS =
$(PRYING_COMPILER): private LIBS = -shared -ldl
$(PRYING_COMPILER): $(BUILD)/obj/tests/faults/prying_compiler.o
	$(link)

$(BUILD)/obj/tests/faults/prying_compiler.o: private SANITIZERS =

test-programs: $(PRYING_COMPILER)

.PHONY: test-kills test-soak test-threads

LONG_TEST = KILN_TEST_BUILD=$(BUILD) $(PYTHON) -m pytest --capture=no

test-kills: all | $(call packages,test)
	KILL_ROUNDS=$${KILL_ROUNDS:-201} $(LONG_TEST) tests/faults/test_kills.py

test-soak: all | $(call packages,test)
	SOAK_REQUESTS=$${SOAK_REQUESTS:-1000000} $(LONG_TEST) tests/faults/test_soak.py

# ThreadSanitizer, over the tests in which the client's and the daemon's threads meet most. Reports
# go to a folder of their own, since tests delete caches and the daemons' logs with them.
RACES := build/thread/races
THREADED_TESTS := tests/faults/test_soak.py tests/faults/test_store_faults.py \
                  tests/daemon/test_lifecycle.py tests/cache/remote/test_remote_leases.py

test-threads: export TSAN_OPTIONS = suppressions=$(CURDIR)/tests/faults/threads.supp \
                                    log_path=$(CURDIR)/$(RACES)/report exitcode=0
test-threads: | .deps/servers
	$(MAKE) SANITIZE=thread all build/thread/tests/client/test_client
	rm -rf $(RACES) && mkdir $(RACES)
	build/thread/tests/client/test_client
	KILN_TEST_BUILD=build/thread $(PYTHON) -m pytest -m 'not s3' $(THREADED_TESTS)
	! grep -r '' $(RACES)
