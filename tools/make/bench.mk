# The demo and the benchmarks.

.PHONY: demo bench

BENCH := $(BUILD)/bench/kiln-bench
PLAIN_HIPRTC := $(BUILD)/bench/plain-hiprtc
BENCH_OBJECTS = $(call objects,tools/bench/*.c tools/kiln/cli/table.c)

# The shared library stands before the archives, so that it is what serves the timed calls.
$(BENCH): private LIBS = $(CACHE_LIBS) -Wl,-rpath,'$$ORIGIN/../lib'
$(BENCH): $$(call tracked,BENCH_OBJECTS) $(LIBKILN) $(call archives,cache templates arch client)
	$(link)

$(PLAIN_HIPRTC): private LIBS = $(CLIENT_LIBS)
$(PLAIN_HIPRTC): $(call objects,tools/bench/plain/*.c) $(call archives,client)
	$(link)

test-programs: $(BENCH) $(PLAIN_HIPRTC)

bench: all $(BENCH) $(PLAIN_HIPRTC)
	@$(BENCH) $(BENCH_ARGS)

demo: all
	@PATH="$(abspath $(BUILD))/bin:$$PATH" tools/demo.sh
