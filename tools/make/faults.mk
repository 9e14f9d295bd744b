# The helper library of tests/faults/, the long runs of those tests, and ThreadSanitizer.

PRYING_COMPILER := $(BUILD)/tests/faults/prying_compiler.so

# This library is built without a sanitizer, because Python loads it too.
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

# test-threads runs the most concurrent tests under ThreadSanitizer, and FULL=1 adds more. Reports
# go to a folder of their own, since tests delete caches and the daemons' logs with them. A
# worker has one thread, so the plain build's takes the place of the slower, sanitized one.
RACES := build/thread/races
THREADED_TESTS := tests/faults/test_soak.py tests/daemon/test_lifecycle.py \
                  tests/cache/remote/test_remote_leases.py tests/daemon/test_client_leases.py \
                  $(if $(FULL),tests/faults/test_store_faults.py tests/tools/inspect/test_tidy.py)

ifeq ($(SANITIZE),thread)
$(KILND): $(BUILD)/obj/tests/faults/visible_close.o
endif

test-threads: private BUILD = build/thread
test-threads: export TSAN_OPTIONS = log_path=$(CURDIR)/$(RACES)/report exitcode=0
test-threads: | .deps/servers
	$(MAKE) SANITIZE= all
	$(MAKE) SANITIZE=thread all $(BUILD)/tests/client/test_client
	cp build/libexec/kiln/kiln-worker $(BUILD)/libexec/kiln/
	rm -rf $(RACES) && mkdir $(RACES)
	$(BUILD)/tests/client/test_client
	$(PYTEST) $(call marked,not s3) $(THREADED_TESTS)
	! grep -r '' $(RACES)
