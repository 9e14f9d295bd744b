# The demo, and the benchmark in tools/bench/host with the three programs that it drives.

.PHONY: demo bench

BENCH_TIMER := $(BUILD)/bench/kiln-timer
BENCH_FILL := $(BUILD)/bench/kiln-fill
PLAIN_HIPRTC := $(BUILD)/bench/plain-hiprtc
BENCH_PROGRAMS := $(BENCH_TIMER) $(BENCH_FILL) $(PLAIN_HIPRTC)

# libkiln.so comes before the archive, so that the timed calls go to the shared library.
$(BENCH_TIMER): private LIBS = $(CLIENT_LIBS) -Wl,-rpath,'$$ORIGIN/../lib'
$(BENCH_TIMER): $(call objects,tools/bench/timer.c) $(LIBKILN) $(call archives,client)
	$(link)

$(BENCH_FILL): private LIBS = $(CACHE_LIBS)
$(BENCH_FILL): $(call objects,tools/bench/fill.c) $(call archives,cache arch client)
	$(link)

$(PLAIN_HIPRTC): private LIBS = $(CLIENT_LIBS)
$(PLAIN_HIPRTC): $(call objects,tools/bench/plain/*.c) $(call archives,client)
	$(link)

test-programs: $(BENCH_PROGRAMS)

# A test runs the benchmark, so its packages take their turn between those of two other jobs.
$(call packages,bench): | $(call packages,deb)
$(call packages,test): | $(call packages,bench)

bench: all $(BENCH_PROGRAMS) | $(call packages,bench) \
                               $(if $(shell command -v hipcc),,.deps/hipcc/.complete)
	@$(PYTHON) -m tools.bench.host --build $(BUILD) $(BENCH_ARGS)

demo: all
	@PATH="$(abspath $(BUILD))/bin:$$PATH" tools/demo.sh
